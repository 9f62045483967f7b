//! The audit: every claim of every shortcut, against the whole graph of a small level.
//!
//! A new row of strategies or a new candidate estimate is audited without a line here. Another kind of claim needs a
//! line in [`claims::CLAIMS`].

mod answers;
mod claims;
mod families;
mod fills;
pub mod graph;
mod programs;
mod scores;
mod twists;
mod walkers;

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;

use super::random_spec::{random_defining_spec, random_game, random_spec, random_target_spec, random_walker_spec};
use super::reference::{Truth, reachable, truth};
use super::{are_seeds_usual, for_seeds};
use crate::engine::solve::{Note, Solver};
use crate::host::{Limits, Resources};
use crate::language::spec::Spec;
use crate::puzzle::rules::Game;
use crate::text::source::Source;

const MOST_STATES: usize = 1500;
/// A level is worth auditing if its solution has so many moves.
const LONG: usize = 3;

/// What the audit met, and in how many levels.
#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<String, usize>,
    of_level: Vec<String>,
}

impl Tally {
    pub fn met(&mut self, what: impl Into<String>) {
        self.of_level.push(what.into());
    }

    fn close_level(&mut self) {
        self.of_level.sort();
        self.of_level.dedup();
        self.of_level.drain(..).for_each(|what| *self.counts.entry(what).or_default() += 1);
    }

    fn assert_met(&self, wanted: &[(&str, usize)]) {
        let count =
            |phrase: &str| self.counts.iter().filter(|met| met.0.contains(phrase)).map(|met| *met.1).sum::<usize>();
        let short: Vec<_> = wanted.iter().filter(|(phrase, least)| count(phrase) < *least).collect();
        assert!(short.is_empty(), "too few levels met {short:?}: {:#?}", self.counts);
    }
}

fn with_game<T>(text: &str, work: impl FnOnce(Game) -> Option<T>) -> Option<T> {
    let spec = Spec::load(&Source::new("random.puz", text), None);
    let setup = spec.own_levels().pop()?.setup.filter(|_| !spec.has_errors())?;
    work(spec.game(&setup))
}

/// The same spec with one of its furthest states for a goal, if that is far.
fn with_far_goal(text: &str, random: &mut Rng) -> Option<String> {
    let drawing = with_game(text, |game| {
        let states = reachable(game, MOST_STATES)?;
        let (state, depth) = &states[states.len() - 1 - random.usize(..states.len().div_ceil(4))];
        (*depth >= LONG).then(|| game.puzzle.draw(game.layout(), state).join("\\n"))
    })?;
    let rules: Vec<&str> = text.lines().filter(|line| !line.starts_with("goal ")).collect();
    Some(format!("goal board == \"{drawing}\"\n{}", rules.join("\n")))
}

fn audit(seeds: u64, family: fn(&mut Rng) -> String, wanted: &[(&str, usize)]) {
    audit_seeds(0..seeds, family, wanted);
}

/// Audits levels of a family. Half of those without a long solution are given a goal that has one.
fn audit_seeds(seeds: Range<u64>, family: fn(&mut Rng) -> String, wanted: &[(&str, usize)]) {
    const TRIES: usize = 40;
    let mut tally = Tally::default();
    for_seeds(seeds, |random| {
        let is_busy = |text: &String| {
            with_game(text, |game| reachable(game, MOST_STATES)?.last().filter(|last| last.1 >= LONG).map(drop))
                .is_some()
        };
        let Some(text) = std::iter::repeat_with(|| family(random)).take(TRIES).find(is_busy) else { return };
        let is_long = |truth: &Truth| matches!(truth, Truth::Graph { best: Some((_, LONG..)), .. });
        let is_kept =
            with_game(&text, |game| truth(game, MOST_STATES)).is_some_and(|truth| is_long(&truth)) || random.bool();
        let text = if is_kept { text } else { with_far_goal(&text, random).unwrap_or(text) };
        // Shown if the test fails.
        println!("{text}");
        with_game(&text, |game| {
            let truth = truth(game, MOST_STATES)?;
            let Truth::Graph { best, .. } = truth else { return None };
            tally.met(if is_long(&truth) {
                "long solution"
            } else if best.is_none() {
                "no solution"
            } else {
                "short solution"
            });
            claims::check(game, &text, &mut tally);
            answers::check(game, best, &text, random, &mut tally);
            Some(())
        });
        tally.close_level();
    });
    if are_seeds_usual() {
        tally.assert_met(wanted);
    }
}

#[test]
fn free_specs() {
    audit(60, random_spec, &[("long solution", 15), ("Defects", 3)]);
}

#[test]
fn specs_with_a_walker() {
    audit(60, random_walker_spec, &[("long solution", 15), ("solved by Walks", 3)]);
}

#[test]
fn specs_with_a_target() {
    audit(60, random_target_spec, &[("long solution", 20), ("Placements", 3), ("landmarks", 10)]);
}

#[test]
fn specs_with_definitions() {
    audit(12, random_defining_spec, &[("long solution", 3)]);
}

#[test]
fn games_with_bodies_and_tables() {
    audit(20, random_game, &[("long solution", 8), ("Defects", 1), ("Placements", 1)]);
}

#[test]
fn estimates_bear_a_move_that_was_dropped_from_the_relaxation() {
    audit_seeds(200_890..200_891, random_game, &[("solution", 1)]);
}

#[test]
fn paths_that_are_priced_where_they_end() {
    audit(12, families::paths, &[("long solution", 3), ("NearestPlaces", 4)]);
}

#[test]
fn boxes_on_uneven_ground() {
    audit(120, families::boxes, &[("long solution", 40), ("deadlock table", 10), ("solved by Walks", 20)]);
}

#[test]
fn placements_bear_a_sampled_state_with_a_piece_too_many() {
    audit_seeds(1_000_700..1_000_701, families::boxes, &[("Placements", 1)]);
}

#[test]
fn warehouses() {
    let claims = ["frozen", "dead corral", "deadlock table", "matching", "macro pushes", "no pushing"];
    let solved =
        [("long solution", 40), ("solved by Pushes", 30), ("solved by Features", 30), ("refuted by Features", 1)];
    audit(100, walkers::warehouse, &[&claims.map(|claim| (claim, 3))[..], &solved].concat());
}

#[test]
fn a_forgotten_box_still_takes_the_walker_across_mud() {
    for text in [
        include_str!("../../../tests/specs/shortcuts/walks-mud.puz"),
        include_str!("../../../tests/specs/shortcuts/walks-mud-one-way.puz"),
    ] {
        // The boxes that start at home only make the graph large.
        let text = text.replace("...*....*....", "-------------").replace(".*....*....*.", "#############");
        let mut tally = Tally::default();
        with_game(&text, |game| {
            claims::check(game, &text, &mut tally);
            Some(())
        });
        tally.close_level();
        tally.assert_met(&[("deadlock table", 1)]);
    }
}

#[test]
fn the_specs_for_deadlock_tables_reach_them_unaided() {
    let limits = || Limits { max_states: Some(300_000), ..Limits::default() };
    for text in [
        include_str!("../../../tests/specs/shortcuts/pushes-tables.puz"),
        include_str!("../../../tests/specs/shortcuts/pushes-tables-pull.puz"),
        include_str!("../../../tests/specs/shortcuts/walks-mud.puz"),
    ] {
        let notes = with_game(text, |game| Some(Solver::new(Resources::new(limits())).solve(game).notes));
        assert!(notes.unwrap().iter().any(|note| matches!(note, Note::DeadlockTable { .. })), "{text}");
    }
}

fn audit_each(texts: impl Iterator<Item = String>, wanted: &[(&str, usize)]) {
    let (mut tally, mut random) = (Tally::default(), Rng::with_seed(0));
    for text in texts {
        let checked = with_game(&text, |game| {
            let Truth::Graph { best, .. } = truth(game, MOST_STATES)? else { return None };
            claims::check(game, &text, &mut tally);
            answers::check(game, best, &text, &mut random, &mut tally);
            Some(())
        });
        assert!(checked.is_some(), "{text}");
        tally.close_level();
    }
    tally.assert_met(wanted);
}

#[test]
fn near_misses_with_a_walker() {
    audit_each(walkers::near_misses(), &[("corral first", 1)]);
}

#[test]
fn doors() {
    audit(40, walkers::doors, &[("long solution", 15), ("gates removed", 8), ("no gates", 8)]);
    audit_each(walkers::false_gates(), &[("gates removed", 1), ("no gates", 8)]);
}

#[test]
fn dungeons() {
    audit(
        80,
        walkers::dungeon,
        &[("long solution", 30), ("guarded walks", 20), ("last walks", 10), ("corridors", 20), ("solved by Walks", 20)],
    );
}

#[test]
fn rearrangements() {
    let estimates = [("Gaps", 3), ("are_added: true", 5), ("are_added: false", 3), ("views", 2)];
    let searches = [("LastTwo", 5), ("solved by Deepening", 8), ("solved by Sharing", 4), ("on several threads", 12)];
    audit(36, families::rearrangement, &[&[("long solution", 12)][..], &estimates, &searches].concat());
}

#[test]
fn costs_that_no_one_piece_decides() {
    let spec = |cost| {
        format!(
            "piece Tile 1..5\npiece Card \"a\"..\"e\"\nallow unused\n\
             move swap right: [x:Card y:Card] -> [y x] cost {cost}\ngoal board == \"abcde\"\nlevel: \"ecadb\""
        )
    };
    let costs = ["(if sorted then 3 else 1)", "(if x is \"a\" or y is \"b\" then 3 else 1)"];
    audit_each(costs.map(spec).into_iter(), &[("solved by Deepening", 2)]);
}

#[test]
fn costs_and_counts_that_look_at_the_whole_board_are_not_taken_for_illegal() {
    let spec = |hop| {
        format!(
            "allow unused\npiece A \"a\"\npiece B \"b\"\npiece N 1..3\nfloor F \"f\"\ncounter n 0..3\n\
             move go: [A . on F] -> [. A on plain]\nmove hop: {hop}\ngoal board == \"b.b\\n.a.\"\nlevel: \"bb.\\naf.\""
        )
    };
    let hops = ["slide B cost bodies(B)", "slide B cost (if sorted then 2 else 1)", "[B .] -> [. B] set n = bodies(B)"];
    audit_each(hops.map(spec).into_iter(), &[("solved by", 3)]);
}

#[test]
fn near_misses_with_tiles() {
    audit_each(families::lopsided_rows(), &[("symmetry Turns", 1), ("no symmetry", 5)]);
}

#[test]
fn chains_of_jumps() {
    let (symmetric, lopsided) = families::chains();
    audit_each(symmetric.iter().cloned(), &[("symmetry of a program", symmetric.len())]);
    audit_each(lopsided.iter().cloned(), &[("no symmetry", lopsided.len())]);
}

#[test]
fn floods() {
    audit(30, programs::flood, &[("long solution", 15), ("estimate Rounds", 8)]);
    audit_each([programs::FLOOD_AND_LEAP.to_owned()].into_iter(), &[("estimate Rounds", 1)]);
}

#[test]
fn pieces_with_names() {
    audit(60, programs::named_pieces, &[("long solution", 15), ("labels merged", 8), ("labels kept", 8)]);
}

#[test]
fn tubes_with_forced_rules() {
    let (impartial, partial) = programs::tubes();
    audit_each(impartial.iter().cloned(), &[("symmetry of a program", impartial.len())]);
    audit_each(partial.iter().cloned(), &[("no symmetry", partial.len())]);
}

#[test]
fn racks() {
    let shortcuts = [("Stacks", 5), ("symmetry Lines", 8), ("no symmetry", 3), ("reversible", 2), ("LastTwo", 2)];
    audit(30, families::rack, &[&[("long solution", 10), ("goals by constraints", 5)][..], &shortcuts].concat());
}

#[test]
fn ratchets() {
    audit(12, families::ratchets, &[("long solution", 6), ("Stacks", 6), ("symmetry Lines", 4)]);
}

#[test]
fn lights() {
    let wanted = [
        ("long solution", 15),
        ("estimate Equations", 8),
        ("solved by Equations", 12),
        ("refuted by Equations", 3),
        ("weights", 3),
    ];
    audit(60, families::lights, &wanted);
}

#[test]
fn painted_floors() {
    audit(
        24,
        families::painting,
        &[("long solution", 8), ("FloorDefects", 8), ("cost partitions", 8), ("dead by mutexes", 1)],
    );
}

#[test]
fn atoms() {
    audit(24, families::atoms, &[("long solution", 8), ("Placements", 8), ("solved by Informed", 6)]);
}

#[test]
fn tours_and_pegs() {
    let wanted = [
        ("long solution", 20),
        ("solved by Beams", 20),
        ("refuted by Sums", 5),
        ("symmetry Turns", 5),
        ("Never", 20),
        ("least length without a steady count", 1),
        ("dead even when relaxed", 20),
        ("solved by Stored", 20),
        ("dead by mutexes", 20),
        ("solved by Informed", 20),
        ("estimate by counts", 3),
        ("narrowed", 1),
    ];
    audit(100, families::countdown, &wanted);
}

#[test]
fn costs_that_can_miss() {
    audit(40, families::tolls, &[("long solution", 8), ("one way", 10), ("reversible", 2)]);
}

#[test]
fn a_move_whose_cost_has_no_value_undoes_nothing() {
    let text = "piece Block \"X\" rigid\ntable price: right 1 -> 1, right 4 -> 1\n\
                move go: slide Block any distance to q cost price(facing, length(q))\n\
                goal Block at (1, 5)\nlevel: \"XX....\"";
    audit_each([text.to_owned()].into_iter(), &[("one way", 1), ("solved by Stored", 1)]);
}

#[test]
fn no_search_meets_an_error_that_no_play_reaches() {
    // Each divisor is 0 only while a box keeps the player from where the goal wants it.
    let goals = [
        "P at (1, 4) and 6 / (column(B) - 3) > 1",
        "P at (1, 3) and 6 / (column(B) - 2) > 1",
        "(P at (1, 4) or P at (1, 5)) and 6 / (column(B) - 3) > 1",
    ];
    let texts = goals.map(|goal| {
        format!(
            "piece P \"@\"\npiece B \"$\"\nmove walk: slide P\nmove push: [P B .] -> [. P B]\ngoal {goal}\nlevel: \"@$...\""
        )
    });
    audit_each(texts.into_iter(), &[("solved by Pushes", 2), ("solved by Walks", 2)]);
}

#[test]
fn rearrangements_with_a_twist() {
    let wanted = [
        ("long solution", 30),
        ("checked moves", 25),
        ("rationed moves", 6),
        ("steps projected away", 3),
        ("never by cases", 1),
        ("solved by Deepening", 20),
    ];
    audit(60, twists::rearrangement, &wanted);
}

#[test]
fn a_hop_that_parity_rules_out() {
    audit_each(twists::hops(), &[("a ration ruled out", 1), ("rationed moves", 5)]);
}

#[test]
fn lights_with_a_twist() {
    audit(20, twists::lights, &[("equations by rations", 3), ("solved by Equations", 8)]);
}

#[test]
fn racks_whose_moves_are_programs() {
    audit_each(twists::racks_with_steps(), &[("Stacks of a program", 1)]);
}

#[test]
fn never_is_asked_only_of_what_a_move_changes() {
    let nevers = [
        "some(right [4 2])",
        "some(right [a b] if a - b == 3)",
        "some(right [4 _ 1]) or 5 at (1, 1)",
        "count(right [a b] if a > b) == 3",
        "some(right [4 2]) and some(right [1 3])",
        "some(right [4 2]) and not some(right [3 5])",
    ];
    let texts = nevers.map(|never| {
        format!("piece Tile 1..5\nmove swap right: [a b] -> [b a]\nnever {never}\ngoal sorted\nlevel: \"23145\"")
    });
    audit_each(texts.into_iter(), &[("never by cases", 2), ("never by parts of a case", 1)]);
}

#[test]
fn boxes_with_a_twist() {
    let wanted = [("Pushes { rations: 0 }", 3), ("Pushes { rations: 1 }", 3), ("Pushes { rations: 2 }", 2)];
    audit(50, twists::boxes, &wanted);
}

#[test]
fn towers_with_a_counter_are_searched_from_both_ends() {
    let twists = ["uses + (if row(top) == 2 then 1 else 0)", "uses + (if top == 3 then 1 else 0)", "2 - uses"];
    let texts = twists.map(|uses| {
        format!(
            "piece Disc 1..3\ncounter uses 0..2\n\
             move carry right: [top .|edge] [below? .] -> [. _] [_ top] set uses = {uses} if below is edge or below > top\n\
             goal no([d] if row(d) != rows)\nlevel: \"321\\n...\\n...\""
        )
    });
    audit_each(texts.into_iter(), &[("neighbours spelled out", 3), ("solved by Layers", 2)]);
}

#[test]
fn pieces_that_go_in_pairs_or_keep_to_orbits() {
    let cases = [
        // Each tile of an odd column takes its neighbour along.
        ("move turn right: [edge top:any+] -> [edge reverse(top)] if length(top) % 2 == 0", "65213487"),
        // Tiles keep to their row, and the start has them there or not.
        ("move turn right: [edge top:any+] -> [edge reverse(top)]", r"3142\n8576"),
        ("move turn right: [edge top:any+] -> [edge reverse(top)]", r"3152\n8476"),
    ];
    let texts = cases.map(|(rule, level)| format!("piece Tile 1..8\n{rule}\ngoal sorted\nlevel: \"{level}\""));
    audit_each(texts.into_iter(), &[("are_added: false", 2), ("solved by Deepening", 2)]);
}
