//! Classic puzzles with a twist: a budget, a forbidden pair, a switch. Their estimates come from projections.

use fastrand::Rng;

use super::families::{drawing, scattered};
use crate::properties::pick;

/// Moves that rearrange tiles, beside a counter, a floor, a condition or a `never`.
pub fn rearrangement(random: &mut Rng) -> String {
    const SLIDE: &str = "move go: slide Tile";
    let (moves, columns, cells) = *pick_one(
        random,
        &[
            (SLIDE, 3, 6),
            (SLIDE, 3, 6),
            ("move go: [t:Tile .] -> [. t] cost t", 3, 6),
            ("move flip right: [edge top:any+] -> [edge reverse(top)]", 5, 5),
            ("move flip right: [edge top:any+] -> [edge reverse(top)] cost length(top)", 5, 5),
            ("grid wrap\nmove swap right: [a:any b:any] -> [b a]", 5, 5),
            ("grid wrap\nmove swap right: [a:any b:any] -> [b a] set n = n + (if column(b) == 1 then 1 else 0)", 5, 5),
            ("move swap right: [a:any b:any] -> [b a] set n = 1 - n if n == 0 or column(a) != 2", 5, 5),
            ("move swap right: [a:any b:any] -> [b a] if a != 1 or b != 3", 5, 5),
            ("move swap right: [a:any b:any] -> [b a] cost 1 + n", 5, 5),
            ("move swap right: [a:any b:any] -> [b on Mark a]", 4, 4),
        ],
    );
    let twist = pick(
        random,
        &[
            "move hop: [x:Tile y:Tile .] -> [. y x] set n = n + 1",
            "move hop: [x:Tile y:Tile .] -> [. y x] set n = n + 1 cost 2",
            "move hop: [x:Tile y:Tile .] -> [. y x] set n = 1 if n == 0",
            "move hop: [x:Tile y:Tile .] -> [. y x] set n = 1",
            "move hop: [x:Tile y:Tile .] -> [. y x] set n = n + 1\nmove rest: set n = n - 1",
            "move turn right: [run:any+] -> [reverse(run)] set n = n + 1",
            "move turn right: [a:any b:any c:any] -> [c a b] set n = n + 2",
            "move switch: set n = 1 - n\nmove cross diagonal horizontal: [t:Tile .] -> [. t] if n == 1",
            "move switch: set n = 1 cost 0",
            "never some(right [1 3])",
            "never some([3 4]) and n == 0\nmove switch: set n = 1",
            "never 1 at (1, 2)",
            "after once set n = 1 if some(right [1 2])\nnever n == 0 and 3 at (1, 1)",
            "after each [1 on plain] -> [_ on Mark]",
            "never 2 at (1, 3) and 1 at (1, 1)",
        ],
    );
    let goal = pick(random, &["", "", "", " and n == 0", " and n == 1", " or n == 2 and 1 at (1, 1)"]);
    let glyphs = &[".", "1", "2", "3", pick(random, &["4", "4", "4", "3"]), "5"][..cells];
    let [start, target] = [(); 2].map(|()| drawing(&scattered(random, cells, ".", glyphs), columns));
    format!(
        "allow unused\npiece Tile 1..5\nfloor Mark \"m\"\ncounter n 0..{}\n{moves}\n{twist}\ngoal board == target{goal}\n\
         level: \"{start}\" target \"{target}\"",
        if cells == 6 { 1 } else { 2 }
    )
}

fn pick_one<'a, T>(random: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[random.usize(..choices.len())]
}

/// Pushing boxes, with moves that a counter allows.
pub fn boxes(random: &mut Rng) -> String {
    let twist = pick(
        random,
        &[
            "move pull: [Box Player .] -> [. Box Player] set n = n + 1",
            "move pull: [Box Player .] -> [. Box Player] set n = n + 1",
            "move pull: [Box Player .] -> [. Box Player] set n = n + 1 cost 3",
            "move swap: [Player Box] -> [Box Player] set n = n + 1 cost 0",
            "move kick: [Player Box . .] -> [Player . . Box] set n = n + 1",
            "move pull: [Box Player .] -> [. Box Player] set n = 1 - n",
            "move pull: [Box Player .] -> [. Box Player] if n == 1\nmove kick up: [Player Box .] -> [Player . Box] set n = 1",
            "move hop: [Player Box .] -> [. _ Player] set n = n + 1",
            "move trample: [Player . on Store] -> [. Player on plain]",
        ],
    );
    let columns = random.usize(3..=4);
    let cells = scattered(random, 3 * columns, "-", &["@", "$", "$", ".", ".", "#", "#"]);
    format!(
        "allow unused\npiece Player \"@\"\npiece Box \"$\"\nfloor Store \".\"\nempty \"-\"\nvoid \"#\"\ncounter n 0..{}\n\
         move walk: slide Player cost {}\nmove push: [Player Box .] -> [. Player Box]\n{twist}\n\
         goal all(Box on Store)\nlevel: \"{}\"",
        random.usize(1..=2),
        pick(random, &["0", "0", "1"]),
        drawing(&cells, columns)
    )
}
