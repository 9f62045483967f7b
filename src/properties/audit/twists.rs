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
            ("move go: [t:Tile .] -> [. t] cost (if facing is up then 1 + t else column(t))", 3, 6),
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
            "after once set n = 1 if row(2) == 1 and column(1) != 2\nnever n == 0 and 3 at (1, 1)",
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

/// Presses that add up, with others that a counter allows only a few times, or seems to.
pub fn lights(random: &mut Rng) -> String {
    let twist = pick(
        random,
        &[
            "move tap fixed: [x] -> [(next(x))] set n = n + 1",
            "move tap fixed: [x] -> [(next(x))] set n = n + 1",
            "move tap fixed: [x] -> [(next(x))] set n = n + 1 cost row(x) - 1",
            "move tap right: [x y] -> [(next(x)) (next(y))] set n = n + 1",
            "move tap fixed: [x] -> [(next(x))] set n = 1",
            "move tap fixed: [x] -> [(next(x))] set n = n + 1\nmove rest: set n = n - 1",
            "move tap fixed: [x] -> [(next(x))] set n = n + 1\nmove dear fixed: [x] -> [(next(x))] if row(x) == 1 cost 3",
            "move tap fixed: [x] -> [(next(x))] set n = n + 1\nnever 1 at (1, 1) and 1 at (1, 2)",
        ],
    );
    let (modulus, columns) = *pick_one(random, &[(2, 4), (2, 4), (2, 3), (3, 2)]);
    let cells: Vec<_> = (0..2 * columns).map(|_| ["0", "1", "2"][random.usize(..modulus)]).collect();
    format!(
        "piece Light 0..{}\ncounter n 0..{}\nlet next(x) = (x + 1) % {modulus}\n\
         move press fixed: [_ u? _ / l? c r? / _ d? _] -> [_ (next(u)) _ / (next(l)) (next(c)) (next(r)) / _ (next(d)) _]\n\
         {twist}\ngoal no([x] if x != 0)\nlevel: \"{}\"",
        modulus - 1,
        random.usize(1..=2),
        drawing(&cells, columns)
    )
}

/// Ball sorts whose moves have later steps, which leave the balls alone or do not.
pub fn racks_with_steps() -> impl Iterator<Item = String> {
    let steps = [
        "after once set n = 1 if some(right [edge a a edge])\nnever n == 0 and some(Ball on Mark)",
        "after each right [1 2] -> [2 1]",
        "after once down [x .] -> [. x] if n == 0 and column(x) == 2",
        "after settle right [x . on Mark] -> [_ x]",
    ];
    steps.into_iter().map(|steps| {
        format!(
            "allow unused\npiece Ball 1..3\nfloor Mark \"m\"\ncounter n 0..1\n\
             move pour right: [top .|edge] [below? .] -> [. _] [_ top] if below is edge or below == top\n{steps}\n\
             goal no(right [a b:any] if a != b)\nlevel: \"12\\n21\\n..\\nmm\""
        )
    })
}

/// Tiles with one hop. By parity a level must make it or cannot, unless something else changes the parity too.
pub fn hops() -> impl Iterator<Item = String> {
    let rules = ["", "move swap right: [1 x:Tile] -> [x 1] cost 4", "move cross up-left down-right: slide Tile"];
    let levels = [r"351\n.42", r"315\n.42"];
    rules.into_iter().flat_map(move |rule| {
        levels.map(|level| {
            format!(
                "piece Tile 1..5\ncounter n 0..1\nmove go: slide Tile\n{rule}\n\
                 move hop: [x:Tile y:Tile .] -> [. y x] set n = n + 1\ngoal board == \"123\\n45.\"\nlevel: \"{level}\""
            )
        })
    })
}
