//! The compiled engine, with each shortcut on and off, against the reference search.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::random_spec::{
    random_defining_spec, random_mixed_spec, random_spec, random_target_spec, random_walker_spec,
};
use super::reference::{Truth, truth};
use super::{are_seeds_usual, families, for_seeds};
use crate::engine::solve::{Answer, Method, Proof, Shortcut, Solver, Tuning, with_space};
use crate::host::{Limits, Resources};
use crate::language::spec::Spec;
use crate::puzzle::rules::{self, Game};
use crate::search::{BreadthFirst, Finding, Successors};
use crate::text::diagnostic::Code;
use crate::text::source::Source;

/// The default; all shortcuts at once; none; a random half; and each alone. The audit tries the other methods.
fn tunings(random: &mut Rng) -> Vec<Tuning> {
    let eager = |disabled| Tuning {
        disabled,
        methods: Some(vec![Method::Pushes, Method::Walks, Method::Layers, Method::Informed, Method::Sums]),
        is_eager: true,
    };
    let but = |one| Shortcut::ALL.into_iter().filter(|&other| other != one && other != Shortcut::Compiling).collect();
    let alone = Shortcut::ALL.map(|one| eager(but(one)));
    let half = Shortcut::ALL.into_iter().filter(|_| random.bool()).collect();
    let others = [Tuning::default(), eager(Vec::new()), Tuning::plain(), eager(half), eager(vec![Shortcut::Compiling])];
    others.into_iter().chain(alone).collect()
}

/// What the comparisons met, so that a test can tell that it was not idle.
#[derive(Default)]
struct Coverage(BTreeSet<String>);

impl Coverage {
    fn compare(&mut self, text: &str, most_states: usize, random: &mut Rng) {
        let spec = Spec::load(&Source::new("random.puz", text), None);
        let Some(setup) = spec.own_levels().pop().and_then(|level| level.setup).filter(|_| !spec.has_errors()) else {
            return;
        };
        let game = spec.game(&setup);
        let Some(truth) = truth(game, most_states) else { return };
        for (nth, tuning) in tunings(random).into_iter().enumerate() {
            let mut solver = Solver::new(Resources::new(Limits { threads: Some(1), ..Limits::default() }));
            solver.tuning = tuning.clone();
            let report = solver.solve(game);
            let context = || format!("\n{text}\n{tuning:?}\n{truth:?}\n{report:#?}");
            match (&truth, &report.result) {
                // A search may end before it meets the error. The plain one meets it, unless a goal is no further.
                (Truth::Faulty, Err(fault)) if fault.code != Code::Internal => {}
                (Truth::Faulty, Ok(Answer::Solved(found))) => {
                    assert!(found.states(game).last().is_some_and(|end| game.is_goal(&end).unwrap()), "{}", context());
                }
                (Truth::Faulty, Ok(Answer::Unsolvable(_))) if tuning.allows(Shortcut::Compiling) => {
                    assert!(!has_faultless_way(game, most_states), "{}", context());
                }
                (Truth::Graph { best, .. }, Ok(Answer::Solved(found))) => {
                    assert_eq!(*best, Some((found.cost, found.moves.len())), "{}", context());
                    assert!(nth > 0 || reads_back(game, &found.texts(game).join(";"), found.cost), "{}", context());
                    assert!(
                        nth > 0 || reads_back(game, &crate::render::answers::short(game, found), found.cost),
                        "{}",
                        context()
                    );
                }
                (Truth::Graph { best: None, .. }, Ok(Answer::Unsolvable(proof))) => {
                    self.0.extend(matches!(proof, Proof::Invariant(..)).then(|| proof.sentence(game)));
                }
                _ => panic!("{}", context()),
            }
            self.0.extend(crate::render::notes::lines(&report.notes, game));
            if nth >= 5 {
                continue;
            }
            match (&truth, solver.explore(game).result) {
                (Truth::Faulty, Err(fault)) if fault.code != Code::Internal => {
                    self.0.extend([fault.code.name().to_owned()])
                }
                (Truth::Graph { layers, goals, .. }, Ok(census))
                    if (layers, *goals) == (&census.layers, census.goals) => {}
                (_, found) => panic!("\n{text}\n{tuning:?}\n{truth:?}\n{found:#?}"),
            }
        }
    }

    fn assert_met(&self, phrases: &[&str]) {
        for phrase in phrases {
            assert!(self.0.iter().any(|met| met.contains(phrase)), "no case met `{phrase}`");
        }
    }
}

/// Whether a goal is among the states that can be reached without an error.
fn has_faultless_way(game: Game, most_states: usize) -> bool {
    let (mut open, mut seen) = (vec![game.setup.start.clone()], std::collections::HashSet::new());
    while let Some(state) = open.pop().filter(|_| seen.len() < most_states) {
        if game.is_goal(&state).unwrap_or(false) {
            return true;
        }
        let next = game.moves(&state).into_iter().flatten().map(|outcome| outcome.state);
        open.extend(next.filter(|next| seen.insert(next.clone())));
    }
    false
}

fn reads_back(game: Game, moves: &str, cost: u64) -> bool {
    let requests = rules::requests(game.puzzle, &Source::new("moves", moves));
    let end = requests.iter().try_fold((game.setup.start.clone(), 0), |(state, paid), request| {
        game.resolve(&state, request, 1).map(|outcome| (outcome.state, paid + outcome.cost))
    });
    end.is_ok_and(|(state, paid)| paid == cost && game.is_goal(&state).unwrap())
}

fn check(seeds: u64, most_states: usize, family: fn(&mut Rng) -> String, phrases: &[&str]) {
    let mut coverage = Coverage::default();
    for_seeds(0..seeds, |random| coverage.compare(&family(random), most_states, random));
    if are_seeds_usual() {
        coverage.assert_met(phrases);
    }
}

fn check_one(text: &str, phrases: &[&str]) {
    let mut coverage = Coverage::default();
    coverage.compare(text, 100, &mut Rng::with_seed(0));
    coverage.assert_met(phrases);
}

#[test]
fn random_specs_agree_with_plain_search() {
    let phrases = [
        "endless",
        "arithmetic",
        "negative-cost",
        "both ends: yes",
        "compression: yes",
        "places of the pieces",
        "step by step",
        "The number of",
    ];
    check(1500, 300, random_spec, &phrases);
}

#[test]
fn random_specs_with_definitions_agree_with_plain_search() {
    check(200, 300, random_defining_spec, &["compiled"]);
}

#[test]
fn random_specs_that_mix_the_constructs_agree_with_plain_search() {
    check(150, 300, random_mixed_spec, &["compiled"]);
}

#[test]
fn random_specs_with_a_walker_agree_with_plain_search() {
    check(1000, 300, random_walker_spec, &["compression: yes", "a walk can change whether a `never` holds"]);
}

#[test]
fn random_specs_with_a_target_agree_with_plain_search() {
    check(700, 300, random_target_spec, &["both ends: yes"]);
}

#[test]
fn an_error_in_joined_is_met_by_the_slide_of_a_piece_that_joins_nothing() {
    let rules = "piece A \"a\"\npiece W \"w\"\njoined [x:A y:A] if 3 / (row(x) - row(y)) > 0\nmove walk: slide W";
    check_one(&format!("{rules}\ngoal W at (1, 5)\nlevel: \"aaw..\""), &["arithmetic"]);
}

#[test]
fn a_rigid_piece_that_is_fenced_in_at_one_end_stays_whole() {
    let rules = "grid fenced\npiece Ball \"b\"\npiece Bar \"T\" rigid\nmove tilt horizontal: slide all Ball | Bar until blocked";
    let level = r"+-+-+-+\n|. .|T|\n+ + + +\n|b . T|\n+-+-+-+";
    check_one(&format!("{rules}\ngoal Ball at (2, 3)\nlevel: \"{level}\""), &["step by step"]);
}

#[test]
fn a_goal_sees_a_walker_on_a_cell_that_it_cannot_walk_to() {
    let rules = "piece A \"a\"\npiece B \"b\"\npiece C \"c\"\npiece W \"w\"\nmove walk: slide W cost 2\nmove swap down: [x:any W] -> [W x]";
    let level = r".ca.\nb..c\ncwb.";
    check_one(&format!("{rules}\ngoal . at (3, column(.|A))\nlevel: \"{level}\""), &["compression: yes"]);
}

#[test]
fn a_shared_name_on_a_move_that_changes_a_floor_reads_back() {
    let rules = "piece W \"w\"\nfloor F \"f\"\nmove go: [W .] -> [. on F W]\nmove go: [W _ .] -> [. _ W] cost 2\nmove wait: [W] -> [W]";
    check_one(&format!("{rules}\ngoal W at (2, 1)\nlevel: \"w\\n.\""), &["compiled"]);
}

#[test]
fn frames_agree_with_plain_search() {
    check(70, 3000, families::frame, &["compression: yes", "without fixing where"]);
}

#[test]
fn strings_agree_with_plain_search() {
    check(100, 3000, families::string, &["both ends: yes", "The number of"]);
}

#[test]
fn boxes_agree_with_plain_search() {
    check(
        200,
        3000,
        families::boxes,
        &["compression: yes", "some 2 of the pieces", "some 3 of the pieces", "dropped for putting"],
    );
}

#[test]
fn errands_agree_with_plain_search() {
    check(250, 1500, families::errands, &["compression: yes", "step by step"]);
}

#[test]
fn permutations_agree_with_plain_search() {
    check(80, 3000, families::permutation, &["chessboard", "even number of exchanges"]);
}

#[test]
fn pegs_and_lights_agree_with_plain_search() {
    check(80, 3000, families::toggles, &["so any one is optimal", "Parity: count"]);
}

/// What a search does once memory has run out, from one end and from both.
#[test]
fn overshooting_finds_optimal_paths_and_true_bounds() {
    let mut found = 0;
    for_seeds(0..150, |random| {
        let spec = Spec::load(&Source::new("string.puz", &families::string(random)), None);
        let setup = spec.own_levels().remove(0).setup.unwrap();
        let (game, resources) = (spec.game(&setup), Resources::new(Limits::default()));
        let Some(Truth::Graph { best: Some((cost @ 1.., _)), .. }) = truth(game, 3000) else { return };
        with_space(game, &Tuning::default(), &resources.budget(), &mut Vec::new(), |level| {
            let (space, sharding, budget) = (level.space(), Tuning::default().sharding(), resources.budget());
            let whole = BreadthFirst::new((space, &level.start), None, 1, sharding, &budget).unwrap().run(u64::MAX);
            let Ok(Finding::Path(path, _)) = whole else { panic!("it has a solution") };
            // The moves of this puzzle are their own inverses.
            for reversed in [None, Some((space, &path[path.len() - 1][..]))] {
                let budget = resources.budget();
                let mut search = BreadthFirst::new((space, &level.start), reversed, 1, sharding, &budget).unwrap();
                if let Ok(Finding::Unfinished) = search.run(random.u64(3..60))
                    && let Ok(Finding::Path(path, price)) = search.overshoot()
                {
                    let is_step = |pair: &[Vec<u64>]| {
                        let mut next = Successors::default();
                        space.expander(&budget).expand(&pair[0], &mut next).unwrap();
                        next.states.chunks(space.words()).any(|state| state == pair[1])
                    };
                    assert!(path[0] == level.start && path.windows(2).all(is_step));
                    assert_eq!((price.cost, space.expander(&budget).is_goal(&path[path.len() - 1])), (cost, Ok(true)));
                    found += 1;
                }
                assert!(budget.progress.bound() <= cost);
            }
        });
    });
    assert!(found > 20, "{found}");
}
