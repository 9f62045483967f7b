//! Each machine, move by move against the plain rules, on random walks.

mod specs;

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use itertools::Itertools;

use super::random_spec::{random_defining_spec, random_mixed_spec, random_scored_spec, random_spec};
use super::{are_seeds_usual, chance, for_seeds, pick};
use crate::engine::analysis::Counts;
use crate::engine::core::{Class, Program, Survey};
use crate::engine::ground::{Effort, ground, relax};
use crate::engine::machine::{Build, Lowered, Machine};
use crate::engine::model::{Model, Op, Var};
use crate::engine::solve::{Facts, LevelSpace, Tuning};
use crate::host::{Budget, Limits, Resources, Stop};
use crate::language::spec::Spec;
use crate::puzzle::board::State;
use crate::puzzle::rules::{Game, Position};
use crate::search::{Seen, Successors};
use crate::text::diagnostic::Code;
use crate::text::source::Source;
use specs::{chasers, heaps, roamers, sliders};

/// For each way of running a level, the moves that were compared.
#[derive(Debug, Default)]
struct Compared(BTreeMap<&'static str, usize>);

fn walk(game: Game, level: &LevelSpace, budget: &Budget, random: &mut Rng) -> usize {
    let (words, mut expander) = (level.space().words(), level.space().expander(budget));
    let (mut packed, mut state, mut compared) = (level.start.clone(), game.setup.start.clone(), 0);
    for _ in 0..12 {
        assert_eq!(expander.is_goal(&packed), game.is_goal(&state).map_err(|_| Stop::Fault));
        assert_eq!(expander.score(&packed), game.score(&state).map_err(|_| Stop::Fault));
        let mut found = Successors { origins: Some(Vec::new()), ..Successors::priced() };
        let (expanded, plain) = (expander.expand(&packed, &mut found), game.moves(&state));
        // The plain rules take more tries for the same moves, and so may reach their limit alone.
        let is_limit = plain.as_ref().is_err_and(|mistake| mistake.code == Code::Limit);
        assert!(expanded.is_ok() == plain.is_ok() || is_limit, "{plain:?}");
        let Some(plain) = plain.ok().filter(|plain| !plain.is_empty() || !found.sources.is_empty()) else { break };
        let changed = |after: &[u64]| {
            let mut changed = state.clone();
            level.difference(&packed, after).into_iter().for_each(|change| change.apply(&mut changed));
            changed
        };
        let named = found.with_prices(words).zip(found.origins.iter().flatten());
        let moves: Vec<(State, u64, usize)> =
            named.map(|((after, price), &origin)| (changed(after), price.cost, origin as usize)).collect();
        let wanted: Vec<_> =
            plain.into_iter().map(|outcome| (outcome.state, outcome.cost, outcome.play.index)).collect();
        let sketch = |state: &State| format!("{}\n{:?}", game.puzzle.sketch(game.layout(), state), state.counters);
        for (one, other, word) in [(&moves, &wanted, "makes up"), (&wanted, &moves, "misses")] {
            if let Some((after, cost, index)) = one.iter().find(|own| !other.contains(own)) {
                panic!("it {word} move {index} at cost {cost}, from\n{}\nto\n{}", sketch(&state), sketch(after));
            }
        }
        assert_eq!(found.states.chunks(words).unique().count(), moves.iter().map(|own| &own.0).unique().count());
        let next = random.usize(..moves.len());
        (packed, state) = (found.states[next * words..][..words].to_vec(), moves[next].0.clone());
        compared += moves.len();
    }
    compared
}

struct Met {
    words: usize,
    states: HashSet<Vec<u64>>,
}

impl Seen for Met {
    fn members(&self, states: &[u64], into: &mut Vec<usize>) {
        into.extend(states.chunks(self.words).positions(|state| self.states.contains(state)));
    }
}

/// Through the first layers: a search misses no successor but those that it has, and no goal. Tells how many it was spared.
fn leave_out_the_seen(level: &LevelSpace, budget: &Budget) -> usize {
    const MOST_STATES: usize = 40;
    let (words, mut expander) = (level.space().words(), level.space().expander(budget));
    let (mut met, mut layer) = (Met { words, states: HashSet::from([level.start.clone()]) }, level.start.clone());
    let mut spared = 0;
    for _ in 0..6 {
        let (mut all, mut unseen) = (Successors::default(), Successors::default());
        let (whole, expansion) = (expander.expand(&layer, &mut all), expander.expand_unseen(&layer, &met, &mut unseen));
        assert_eq!(whole.is_ok(), expansion.is_ok());
        let Ok(expansion) = expansion else { break };
        let new = |found: &Successors| {
            let pairs = found.states.chunks(words).map(<[u64]>::to_vec).zip(found.sources.clone());
            pairs.filter(|own| !met.states.contains(&own.0)).unique_by(|own| own.0.clone()).collect_vec()
        };
        let fresh = new(&unseen);
        assert_eq!(fresh, new(&all));
        assert_eq!(unseen.sources.len() + expansion.left_out, all.sources.len());
        assert!(expansion.may_have_goals || fresh.iter().all(|own| expander.is_goal(&own.0) == Ok(false)));
        spared += expansion.left_out;
        met.states.extend(fresh.iter().map(|own| own.0.clone()));
        layer = fresh.into_iter().map(|own| own.0).take(MOST_STATES).flatten().collect();
    }
    spared
}

fn play_in_place(game: Game, random: &mut Rng) -> usize {
    let (mut position, mut compared) = (Position::new(game), 0);
    for _ in 0..6 {
        let (edits, plain) = (position.moves(&|_| true), game.moves(position.state()));
        assert_eq!(edits.is_ok(), plain.is_ok(), "{plain:?}");
        let Some((edits, plain)) = edits.ok().zip(plain.ok()) else { break };
        assert_eq!(edits.len(), plain.len());
        for (edit, outcome) in edits.iter().zip(plain) {
            let mut after = position.state().clone();
            edit.rewrite.apply(&mut after);
            assert_eq!((&edit.play, edit.cost, after), (&outcome.play, outcome.cost, outcome.state));
        }
        let Some(edit) = random.choice(&edits) else { break };
        position.make(edit);
        compared += edits.len();
    }
    compared
}

/// Goes through the first states of a level that has a coding.
fn code_and_decode(level: &LevelSpace, budget: &Budget) -> usize {
    let Some(coding) = level.space().coding() else { return 0 };
    let (words, mut expander, mut states) =
        (level.space().words(), level.space().expander(budget), level.start.clone());
    let mut compared = 0;
    for _ in 0..12 {
        let (mut codes, mut decoded, mut next) = (Vec::new(), Vec::new(), Successors::default());
        coding.encode(&states, &mut codes);
        coding.decode(&codes, &mut decoded);
        assert_eq!(decoded, states);
        compared += states.len() / words;
        if expander.expand(&states, &mut next).is_err() {
            break;
        }
        states = next.states.chunks(words).unique().take(20).flatten().copied().collect();
    }
    compared
}

/// From each successor of the start to the next, a machine names just the variables that differ.
fn read_siblings(model: &Model, machine: &dyn Machine, budget: &Budget) -> usize {
    let (start, mut found, mut values) = (machine.pack(&model.start), Successors::default(), model.start.clone());
    let _ = machine.expander(budget).expand(&start, &mut found);
    for (old, new) in [&start[..]].into_iter().chain(found.states.chunks_exact(start.len())).tuple_windows() {
        let (before, mut changed) = (values.clone(), Vec::new());
        machine.read_changes(old, new, &mut values, &mut changed);
        assert_eq!(values, machine.unpack(new));
        let differing = before.iter().zip(&values).positions(|(a, b)| a != b).map(|var| var as Var);
        assert_eq!(changed.into_iter().sorted().collect_vec(), differing.collect_vec());
    }
    found.sources.len()
}

/// The states that some ops make of a state, each with its cost. An op that meets an error makes none.
fn results(ops: &[Op], model: &Model, state: &[u64]) -> Vec<(Vec<u64>, u64)> {
    let result = |op: &Op| {
        let (outcome, mut after) = (op.outcome(&model.vocabulary, &|var| state[var as usize]).ok()?, state.to_vec());
        op.writes.iter().zip(outcome.written).for_each(|(write, value)| after[write.0 as usize] = value);
        Some((after, outcome.cost))
    };
    ops.iter().filter_map(result).collect()
}

/// Along a random walk: the survey's bounds hold, and the relaxation can make each move at no greater cost. Tells how
/// many moves it was seen to make.
fn check_relaxation(
    program: &Program,
    model: &Model,
    machine: &dyn Machine,
    budget: &Budget,
    random: &mut Rng,
) -> usize {
    const MOST_STATES: usize = 200;
    let (survey, later) = (Survey::of(program), &model.later.as_ref().unwrap().ops);
    let (mut state, mut expander, mut covered) = (machine.pack(&model.start), machine.expander(budget), 0);
    for _ in 0..4 {
        let mut found = Successors::priced();
        if expander.expand(&state, &mut found).is_err() || found.sources.is_empty() {
            break;
        }
        let (next, price) = found.with_prices(machine.words()).nth(random.usize(..found.sources.len())).unwrap();
        let (before, after) = (machine.unpack(&state), machine.unpack(next));
        assert_eq!(machine.pack(&after), next);
        assert!((0..).zip(&after).all(|(var, &value)| model.foresees(var, value)));

        let background = program.alphabet.background().map(|symbol| symbol as usize);
        let class: Class = program.alphabet.class(program.alphabet.symbols().filter(|_| random.bool()));
        let held =
            after[..model.vocabulary.counter_var(0) as usize].iter().filter(|&&value| class.contains(value as usize));
        let is_weighable = !background.into_iter().chain([1]).any(|symbol| class.contains(symbol));
        assert!(survey.most(&class).is_none_or(|most| is_weighable && held.count() <= most));

        let first = results(&model.moves, model, &before).into_iter().filter(|own| own.1 <= price.cost);
        let mut reached = first.map(|own| own.0).unique().collect_vec();
        let (mut seen, mut done) = (HashSet::<_>::from_iter(reached.clone()), 0);
        while done < reached.len().min(MOST_STATES) && !seen.contains(&after) {
            let more = results(later, model, &reached[done]).into_iter().map(|own| own.0);
            reached.extend(more.filter(|own| seen.insert(own.clone())));
            done += 1;
        }
        assert!(seen.contains(&after) || done == MOST_STATES, "the relaxation lacks a move");
        covered += usize::from(seen.contains(&after));
        state = next.to_vec();
    }
    covered
}

impl Compared {
    fn compare(&mut self, text: &str, random: &mut Rng) {
        // Shown if the test fails.
        println!("{text}");
        let spec = Spec::load(&Source::new("random.puz", text), None);
        let Some(setup) = spec.own_levels().pop().and_then(|level| level.setup).filter(|_| !spec.has_errors()) else {
            return;
        };
        let (game, budget) = (spec.game(&setup), Resources::new(Limits::default()).budget());
        let lowered = Lowered::new(game, &budget);
        let program = lowered.program().unwrap();
        assert!(lowered.interpreter(&budget).is_some());
        let level = LevelSpace::uncompiled(game, &Tuning::default(), &budget);
        *self.0.entry("interpreted").or_default() += walk(game, &level, &budget, random);
        *self.0.entry("spared").or_default() += leave_out_the_seen(&level, &budget);
        // With little memory, even a small level is run in the large room.
        let scarce = Resources::new(Limits { max_memory: Some(8 << 20), ..Limits::default() }).budget();
        let large = LevelSpace::uncompiled(game, &Tuning::default(), &scarce);
        *self.0.entry("in the large room").or_default() += walk(game, &large, &budget, random);
        *self.0.entry("in place").or_default() += play_in_place(game, random);

        let flat = ground(program, Effort::default(), &budget).ok();
        let relaxed = relax(program, Effort::default(), &budget).ok();
        for (model, _) in flat.iter().chain(&relaxed) {
            let (counts, cells_per_piece) = (Counts::new(model), chance(random, 70).then_some(0));
            let build = Build { model, counts: &counts, lowered: Some(&lowered), may_rank: true, cells_per_piece };
            let machine = build.machines(false, &budget).unwrap().forward;
            let level = LevelSpace::compiled(model, &*machine);
            let way = match model.flat() {
                None => "relaxed",
                Some(_) if program.has_later_steps() => "fused",
                Some(_) => "ground",
            };
            println!("{way}");
            *self.0.entry("read").or_default() += read_siblings(model, &*machine, &budget);
            *self.0.entry("coded").or_default() += code_and_decode(&level, &budget);
            *self.0.entry(way).or_default() += walk(game, &level, &budget, random);
            if model.flat().is_none() {
                *self.0.entry("covered").or_default() += check_relaxation(program, model, &*machine, &budget, random);
            }
        }
    }

    fn assert_reached(&self, ways: &[&str], least: usize) {
        assert!(
            !are_seeds_usual() || ways.iter().all(|way| self.0.get(way).is_some_and(|&moves| moves >= least)),
            "{self:?}"
        );
    }
}

/// A condition that always holds keeps a slide from being a template, and changes none of its ops.
#[test]
fn templates_stand_for_the_ops_that_are_ground_one_by_one() {
    let (mut compared, mut stamped) = (Compared::default(), 0);
    let model_of = |text: &str| {
        let spec = Spec::load(&Source::new("sliders.puz", text), None);
        let setup = spec.own_levels().pop()?.setup.filter(|_| !spec.has_errors())?;
        let budget = Resources::new(Limits::default()).budget();
        Some(ground(Lowered::new(spec.game(&setup), &budget).program()?, Effort::default(), &budget).ok()?.0)
    };
    for_seeds(0..120, |random| {
        let text = sliders(random);
        let (bare, guarded) = (text.replace("IF", ""), text.replace("IF", "if row(x) + column(x) > 1"));
        compared.compare(&bare, random);
        let Some((mut own, mut twin)) = model_of(&bare).zip(model_of(&guarded)) else { return };
        assert_eq!(twin.moves.stamps().count(), twin.moves.len());
        stamped += usize::from(own.moves.stamps().count() < own.moves.len());

        let [facts, twin_facts] = [&mut own, &mut twin].map(|model| {
            let facts = Facts::derive(model, &Tuning::default(), &mut Vec::new()).ok()?;
            let estimate = |piece| facts.distances.as_ref().map(|own| own.estimate([piece].into_iter()));
            let pieces = (0..model.start.len() as Var).cartesian_product(0..12);
            Some((facts.counts.conserved, pieces.map(estimate).collect_vec()))
        });
        assert_eq!((facts, &own.domains, &own.moves[..]), (twin_facts, &twin.domains, &twin.moves[..]));
    });
    assert!(!are_seeds_usual() || (20..100).contains(&stamped), "{stamped}");
    compared.assert_reached(&["ground"], 1000);
}

#[test]
fn machines_make_the_moves_of_random_specs() {
    let mut compared = Compared::default();
    for_seeds(0..150, |random| compared.compare(&random_spec(random), random));
    for_seeds(0..150, |random| compared.compare(&random_defining_spec(random), random));
    for_seeds(0..100, |random| compared.compare(&random_mixed_spec(random), random));
    for_seeds(0..50, |random| compared.compare(&random_scored_spec(random), random));
    compared.assert_reached(&["interpreted", "in place", "ground", "fused", "relaxed", "covered"], 20);
}

#[test]
fn machines_make_the_moves_of_pieces_that_roam() {
    let mut compared = Compared::default();
    for_seeds(0..120, |random| compared.compare(&roamers(random), random));
    let roomy = format!("abc{}", [".".repeat(9).as_str(); 9].join("\\n").split_off(3));
    let walkers = format!("piece P \"a\" \"b\" \"c\"\nmove go: slide P\ngoal P at (9, 9)\nlevel: \"{roomy}\"");
    for_seeds(0..16, |random| compared.compare(&walkers, random));
    for rest in ["", " then set n = n + 1", "\nmove push: slide Bar"] {
        let rules =
            "piece P 1..4\npiece Bar \"=\" rigid\ncounter n 0..3\nmove turn fixed: repeat (cycle (1 2 3) (4 5))";
        let turning = format!("{rules}{rest}\ngoal P at (2, 1)\nlevel: \"12.\\n3..\\n==4\"");
        assert!(!Spec::load(&Source::new("turning.puz", &turning), None).has_errors());
        for_seeds(0..4, |random| compared.compare(&turning, random));
    }
    compared
        .assert_reached(&["interpreted", "ground", "in place", "fused", "relaxed", "covered", "coded", "read"], 100);
    compared.assert_reached(&["spared", "in the large room"], 100);
}

#[test]
fn whatever_can_fall_is_found_from_the_gaps() {
    let mut compared = Compared::default();
    for_seeds(0..150, |random| compared.compare(&heaps(random), random));
    compared.assert_reached(&["interpreted", "in the large room"], 2000);
}

#[test]
fn conditions_on_places_follow_all_that_they_read() {
    let mut compared = Compared::default();
    for_seeds(0..100, |random| compared.compare(&chasers(random), random));
    compared.assert_reached(&["interpreted", "in the large room", "fused"], 500);
}

#[test]
fn sums_of_any_length_are_worked_out_in_order() {
    const TERMS: [&str; 7] =
        ["row(h)", "column(h) * n", "6 / (column(h) - 2)", "abs(row(h) - column(Ball))", "max(n, row(h))", "b", "3"];
    let mut compared = Compared::default();
    for_seeds(0..40, |random| {
        let mut sum = || {
            let terms = 1 << random.usize(..6);
            let signed = |_| format!(" {} {}", pick(random, &["+", "-"]), pick(random, &TERMS));
            format!("n{}", String::from_iter((0..terms).map(signed)))
        };
        let text = format!(
            "piece Hero \"h\"\npiece Ball 1..3\ncounter n 0..2\nmove go: [h:Hero b:any] -> [b h] if {} <= {}\n\
             goal n == 1\nlevel: \"1.2\\n.3h\"",
            sum(),
            sum(),
        );
        compared.compare(&text, random);
    });
    compared.assert_reached(&["interpreted"], 100);
}

#[test]
fn a_pattern_that_names_its_row_matches_nowhere_without_a_board() {
    let text = "piece Hero \"h\"\ncounter n 0..3\nmove add: set n = n + 1\n\
                move take: [x:Hero] -> [.] if row(x) == n\ngoal n == 3\nlevel \"none\": with n = 0";
    let mut compared = Compared::default();
    compared.compare(text, &mut Rng::with_seed(0));
    compared.assert_reached(&["interpreted"], 1);
}
