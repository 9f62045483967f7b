//! Labels as values, definitions, bodies and pushes: compiled, they make the same moves as the plain rules, and cost
//! nothing more than what they stand for.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use super::random_spec::{random_defining_spec, random_game, random_mixed_spec};
use super::{are_seeds_usual, for_seeds};
use crate::engine::solve::{LevelSpace, Shortcut, Solver, Tuning, with_space};
use crate::host::{Budget, Limits, Resources};
use crate::language::spec::Spec;
use crate::puzzle::board::State;
use crate::puzzle::rules::Game;
use crate::render::notes;
use crate::search::Successors;
use crate::text::source::Source;

const MOST_STATES: usize = 40;
/// A level with so many states has put its rules to work.
const BUSY: usize = 6;

/// The other states that moves lead to, each with the least cost.
fn cheapest(from: &State, moves: impl Iterator<Item = (State, u64)>) -> HashMap<State, u64> {
    let mut least = HashMap::new();
    for (state, cost) in moves.filter(|(state, _)| state != from) {
        least.entry(state).and_modify(|known| *known = cost.min(*known)).or_insert(cost);
    }
    least
}

/// Compares the first states of a space with the plain rules, move by move, and tells how many there were.
fn compare(game: Game, level: &LevelSpace, budget: &Budget, text: &str) -> usize {
    let board = |packed: &[u64]| {
        let mut state = game.setup.start.clone();
        level.difference(&level.start, packed).into_iter().for_each(|change| change.apply(&mut state));
        state
    };
    let (mut expander, words) = (level.space().expander(budget), level.space().words());
    let (mut states, mut seen, mut done) = (vec![level.start.clone()], HashSet::from([level.start.clone()]), 0);
    while let Some(packed) = states.get(done).cloned().filter(|_| done < MOST_STATES) {
        let (state, mut next) = (board(&packed), Successors::priced());
        let context = || format!("\n{text}\nin\n{}", game.puzzle.sketch(game.layout(), &state));
        assert_eq!(expander.is_goal(&packed).ok(), game.is_goal(&state).ok(), "{}", context());
        let compiled = expander
            .expand(&packed, &mut next)
            .ok()
            .map(|()| cheapest(&state, next.with_prices(words).map(|(packed, price)| (board(packed), price.cost))));
        let plain =
            game.moves(&state).ok().map(|moves| cheapest(&state, moves.into_iter().map(|one| (one.state, one.cost))));
        assert_eq!(compiled, plain, "{}", context());
        if plain.is_some() {
            states.extend(next.states.chunks(words).map(<[u64]>::to_vec).filter(|packed| seen.insert(packed.clone())));
        }
        done += 1;
    }
    done
}

/// How many states were compared.
fn check_one(text: &str, random: &mut Rng) -> usize {
    let spec = Spec::load(&Source::new("random.puz", text), None);
    let Some(setup) = spec.own_levels().pop().and_then(|level| level.setup).filter(|_| !spec.has_errors()) else {
        return 0;
    };
    let (game, budget) = (spec.game(&setup), Resources::new(Limits::default()).budget());
    let half = Shortcut::ALL.into_iter().filter(|_| random.bool()).collect();
    let (mut notes, mut states) = (Vec::new(), 0);
    for tuning in [Tuning { disabled: half, is_eager: true, ..Tuning::default() }, Tuning::default()] {
        notes.clear();
        states = with_space(game, &tuning, &budget, &mut notes, |level| compare(game, level, &budget, text));
    }
    states
}

/// `shares` gives, for some words, how many in a thousand levels must at least use them and be busy.
fn check(seeds: u64, family: fn(&mut Rng) -> String, shares: &[(&str, usize)]) {
    let (mut met, mut levels) = (vec![0; shares.len()], 0);
    for_seeds(0..seeds, |random| {
        let text = family(random);
        levels += 1;
        if check_one(&text, random) >= BUSY {
            let uses = text.lines().filter(|line| !["table", "let", "step"].iter().any(|word| line.starts_with(word)));
            for ((word, _), count) in shares.iter().zip(&mut met) {
                *count += usize::from(uses.clone().any(|line| line.contains(word)));
            }
        }
    });
    let found: Vec<_> = shares.iter().zip(met).map(|(&(word, _), count)| (word, count * 1000 / levels)).collect();
    assert!(!are_seeds_usual() || found.iter().zip(shares).all(|(found, wanted)| found.1 >= wanted.1), "{found:?}");
}

#[test]
fn games_make_the_same_moves_compiled() {
    let shares = [
        ("move", 400),
        ("joined [", 150),
        ("joined(", 80),
        ("bodies(", 100),
        ("pushing", 120),
        ("to q", 100),
        ("any path", 30),
        ("slide all", 30),
        ("facing", 100),
        ("other(", 100),
        ("(if ", 30),
        (" on (", 30),
        ("start ", 40),
        (".*", 5),
        ("fall", 60),
    ];
    check(300, random_game, &shares);
}

#[test]
fn free_specs_with_definitions_make_the_same_moves_compiled() {
    check(400, random_defining_spec, &[("move", 100), ("joined ", 30), ("pushing", 10), ("to q", 15), ("facing", 10)]);
}

#[test]
fn mixed_constructs_make_the_same_moves_compiled() {
    let words = ["choose", "cycle", "sum(", "link(", "linked(", "grid hex", "{wear = w", "aim(", "wet(", "joined ["];
    check(200, random_mixed_spec, &words.map(|word| (word, 15)));
}

#[test]
fn a_condition_on_bodies_sees_each_cell_that_an_earlier_step_has_written() {
    let rules =
        "piece A \"a\"\npiece B \"b\"\njoined [A A]\nmove go right: [B .] -> [A B] then [B] -> [B] if bodies(A) == 1";
    assert_eq!(check_one(&format!("{rules}\nlevel: \"ab..\""), &mut Rng::with_seed(0)), 3);
}

/// All that the planner says of its work on a level, the count of states included.
fn method(text: &str) -> (Vec<String>, u64) {
    let spec = Spec::load(&Source::new("pair.puz", text), None);
    assert!(!spec.has_errors(), "{text}");
    let setup = spec.own_levels().remove(0).setup.unwrap();
    let mut solver = Solver::new(Resources::new(Limits { threads: Some(1), ..Limits::default() }));
    solver.tuning.is_eager = true;
    let report = solver.solve(spec.game(&setup));
    (notes::lines(&report.notes, spec.game(&setup)).collect(), report.states)
}

#[test]
fn definitions_earn_what_they_would_written_out() {
    const BOXES: &str = "piece Man \"@\"\npiece Box \"a\" \"b\"\nfloor Store \"*\"\nlevel: \".....\\n.@ab.\\n*...*\"";
    const TILES: &str = "piece Tile 1..5\nlevel: \"412\\n53.\"";
    const LIGHTS: &str = "piece Light 0..1\nlevel: \"101\\n011\"\ngoal no(1)";
    let pairs = [
        (
            BOXES,
            "step shove: [Man x:Box .] -> [. Man x]\nlet is_done = all(Box on Store)\nmove walk: slide Man\nmove push: shove\ngoal is_done",
            "move walk: slide Man\nmove push: [Man x:Box .] -> [. Man x]\ngoal all(Box on Store)",
        ),
        (
            BOXES,
            "table weight: \"a\" -> 1, \"b\" -> 3\nlet twice(n) = n + n\nmove walk: slide Man\n\
             move push: [Man x:Box .] -> [. Man x] cost twice(weight(x))\ngoal all(Box on Store)",
            "move walk: slide Man\nmove push: [Man \"a\" .] -> [. Man \"a\"] cost 2\n\
             move push: [Man \"b\" .] -> [. Man \"b\"] cost 6\ngoal all(Box on Store)",
        ),
        (
            BOXES,
            "move walk: slide Man pushing Box\ngoal all(Box on Store)",
            "move walk: [Man train:Box* .] -> [. Man train]\ngoal all(Box on Store)",
        ),
        (
            TILES,
            "table effort: left -> 2, right -> 2 else 1\nmove go: slide Tile cost effort(facing)\ngoal sorted",
            "move go horizontal: slide Tile cost 2\nmove go vertical: slide Tile\ngoal sorted",
        ),
        (
            TILES,
            "let is_at(x, r, c) = row(x) == r and column(x) == c\nlet is_home(x) = is_at(x, (x + 2) / 3, (x + 2) % 3 + 1)\n\
             move go: slide Tile\ngoal no([x] if not is_home(x))",
            "move go: slide Tile\ngoal no([x] if not (row(x) == (x + 2) / 3 and column(x) == (x + 2) % 3 + 1))",
        ),
        (
            LIGHTS,
            "table flip: \"0\" -> \"1\", \"1\" -> \"0\"\nmove press: [a b] -> [(flip(a)) (flip(b))]",
            "move press: [a b] -> [(1 - a) (1 - b)]",
        ),
    ];
    for (common, defined, written_out) in pairs {
        assert_eq!(method(&format!("{common}\n{defined}")), method(&format!("{common}\n{written_out}")), "{defined}");
    }
}

#[test]
fn a_walker_that_is_part_of_no_body_is_left_out_of_the_search() {
    let rules = "piece Man \"@\"\npiece Box \"b\"\njoined [Box Box]\nmove walk: slide Man\nmove push: [Man Box .] -> [. Man Box]";
    let is_compressed = |never: &str| {
        let (notes, _) = method(&format!("{rules}\nnever {never}\ngoal Box at (1, 3)\nlevel: \"@b..b.\\n......\""));
        notes.iter().any(|note| note.contains("compression: yes"))
    };
    assert_eq!((is_compressed("bodies(Box) == 1"), is_compressed("bodies(Box | Man) == 2")), (true, false));
}
