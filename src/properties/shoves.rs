//! Bit planes against the plain rules, and `until blocked` against its definition.

use fastrand::Rng;
use itertools::Itertools;

use super::{for_seeds, pick};
use crate::app::shove::{LargeGrid, Plan};
use crate::host::{Limits, Resources};
use crate::language::levels;
use crate::language::spec::Spec;
use crate::puzzle::board::State;
use crate::puzzle::rules::{self, Game, Request};
use crate::text::source::Source;

fn played(game: Game, requests: &[Request]) -> State {
    requests.iter().fold(game.setup.start.clone(), |state, request| game.resolve(&state, request, 1).unwrap().state)
}

fn grid(random: &mut Rng, glyphs: &[&str], sizes: &[usize]) -> String {
    let (rows, columns) = (*random.choice(sizes).unwrap(), *random.choice(sizes).unwrap());
    // Most grids lack some glyphs, and so have long stretches without a wall.
    let used: Vec<&str> = (0..6).map(|_| pick(random, glyphs)).collect();
    (0..rows).map(|_| (0..columns).map(|_| pick(random, &used)).join("") + "\n").join("")
}

#[test]
fn bit_planes_agree_with_the_plain_rules() {
    for_seeds(0..150, |random| {
        let (declarations, glyphs): (&str, &[&str]) = [
            ("piece T \"T\"", &["T", "."][..]),
            ("piece T \"T\"\npiece Wall \"#\"", &["T", "T", ".", ".", "#"]),
            ("piece T \"a\" \"b\" \"c\" alike\nvoid \"#\"\nfloor F \"_\"", &["a", "b", "c", ".", ".", "_", "#"]),
            ("piece T \"a\"..\"k\"\npiece Wall \"#\"", &["a", "e", "k", ".", ".", "#"]),
            ("piece T \"🟥\" \"é\"\nempty \"⬜\"", &["🟥", "é", "⬜"]),
            ("piece T \"[]\"\nempty \"..\"", &["[]", ".."]),
        ][random.usize(..6)];
        let text = format!(
            "{declarations}\nmove shove: slide all T {}",
            pick(random, &["", "until blocked", "until blocked"])
        );
        let spec = Spec::load(&Source::new("shove.puz", &text), None);
        let drawing = grid(random, glyphs, &[1, 2, 7, 63, 64, 65, 130]);
        let moves = (0..random.usize(1..4)).map(|_| pick(random, &["1", "2", "left", "shove right"])).join(";");
        let requests = rules::requests(&spec.puzzle, &Source::new("moves", &moves));
        let setup =
            levels::find(&spec.puzzle, &Source::new("grid", &drawing))[0].read(&spec.puzzle, &mut Vec::new()).unwrap();
        let wanted = spec.puzzle.draw(&setup.layout, &played(spec.game(&setup), &requests)).join("\n") + "\n";

        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, drawing.replace('\n', pick(random, &["\n", "\r\n", " \n"]))).unwrap();
        let (plan, mut found) = (Plan::new(&spec.puzzle, &requests).unwrap(), Vec::new());
        let mut large = LargeGrid::read(&plan, file.path(), &Resources::new(Limits::default())).unwrap().unwrap();
        large.shove();
        large.draw(&mut found).unwrap();
        assert_eq!(String::from_utf8(found).unwrap(), wanted, "{text}\n{moves}\n{drawing}");
    });
}

#[test]
fn until_blocked_is_single_steps_until_nothing_moves() {
    let rules = "piece T \"a\" \"b\"\npiece W \"w\"\nvoid \"#\"\nmove far orthogonal diagonal: slide all T until blocked\nmove near orthogonal diagonal: slide all T";
    let spec = Spec::load(&Source::new("shove.puz", rules), None);
    for_seeds(0..200, |random| {
        let drawing = grid(random, &["a", "b", ".", ".", "w", "#"], &[1, 3, 6]);
        let setup =
            levels::find(&spec.puzzle, &Source::new("grid", &drawing))[0].read(&spec.puzzle, &mut Vec::new()).unwrap();
        let way = pick(random, &["up", "down", "left", "right", "up-left", "down-left"]);
        let play =
            |moves: String| played(spec.game(&setup), &rules::requests(&spec.puzzle, &Source::new("moves", &moves)));
        assert_eq!(play(format!("far {way}")), play(format!("near {way};").repeat(6)), "{way}\n{drawing}");
    });
}
