//! Moves that run as programs: floods, pours and named pieces, each with rules that keep a shortcut or spoil it.

use fastrand::Rng;
use itertools::Itertools;

use super::families::{drawing, scattered};
use crate::properties::pick;

/// A flood whose colour is handed on in a register or a counter, and rules that let one move do the work of two.
pub fn flood(random: &mut Rng) -> String {
    let flood = pick(
        random,
        &[
            "move flood fixed: choose c in Colour then settle orthogonal [Flood c] -> [Flood Flood]",
            "move flood: [Flood c:Colour] -> [Flood Flood] then settle orthogonal [Flood c] -> [Flood Flood]",
            "move flood: [Flood c:Colour] -> [Flood Flood] set n = c\n\
             after settle orthogonal [Flood c:Colour] -> [Flood Flood] if c == n",
            "move flood: [Flood c:Colour] -> [Flood Flood] cost c then each orthogonal [Flood c] -> [Flood Flood]",
            "move flood fixed: choose c in Colour then settle orthogonal [Flood d:Colour] -> [Flood Flood] if d <= c",
        ],
    );
    let twist = pick(
        random,
        &[
            "",
            "",
            "after once right [Flood 1] -> [Flood Flood]",
            "after each down [2 3] -> [2 2]",
            "after once set n = n + 1 if n < 3",
            "after settle down [x:Colour Flood] -> [Flood x]",
            "move bleach fixed: [3] -> [1] cost 0",
            "move drain fixed: [Flood] -> [2] if count(Flood) > 1",
            "never count(1) == 0 and some(2)",
            "move sink: slide Flood until blocked\nmove dry fixed: [3] -> [.]",
        ],
    );
    let goal = pick(random, &["no(Colour)", "no(Colour)", "no(1) and no(2)", "count(Colour) < 3", "no(1) and n != 2"]);
    let mut cells = (0..12).map(|_| pick(random, &["1", "2", "3"])).collect_vec();
    cells[0] = "@";
    format!(
        "allow unused\npiece Colour 1..3\npiece Flood \"@\"\ncounter n 0..3\n{flood}\n{twist}\ngoal {goal}\nlevel: \"{}\"",
        drawing(&cells, random.usize(1..=2) * 2 + 2)
    )
}

/// A slide along any path that ends where it may not stop on the way, once a flood is over.
pub const FLOOD_AND_LEAP: &str = "piece Colour 1..3\npiece Flood \"@\"\npiece Frog \"F\"\nvoid \"#\"\n\
    move flood fixed: choose c in Colour then settle orthogonal [Flood c] -> [Flood Flood]\n\
    move leap: slide Frog any path to q if column(q) == 4 and no(Colour)\n\
    goal no(Colour) and Frog at (4, 4)\nlevel: \"@123\\n3121\\n####\\nF...\"";

/// Pieces with labels of their own, and a rule that tells them apart or only seems to.
pub fn named_pieces(random: &mut Rng) -> String {
    let moves = pick(
        random,
        &[
            "move go: slide Ball | Hero",
            "move go: slide Ball | Hero until blocked",
            "move go: [Hero x:any] -> [x Hero]",
            "move go: [Hero x:Ball .] -> [. Hero x]\nmove walk: slide Hero",
            "move tilt: slide all Ball | Hero until blocked",
            "grid wrap\nmove tilt: slide all Ball\nmove walk: slide Hero",
        ],
    );
    let twist = pick(
        random,
        &[
            "",
            "",
            "after settle down [x:Ball .] -> [. x]",
            "after once right [x:Ball y:Ball] -> [y x] else right [Hero .] -> [. Hero]",
            "after once right [x:Ball y:Ball] -> [y x] set n = 1",
            "after settle (once right [x:Ball .] -> [. x] then once down [x:Ball .] -> [. x])",
            "move melt: [x:Ball x] -> [x .]",
            "move melt: [x:Ball y:Ball] -> [x .] if x != y",
            "move melt: [\"a\" Hero] -> [. Hero]",
            "move paint fixed: [Ball] -> [\"b\"] set n = 1 if n == 0\nnever count(\"b\") == 2 and Hero at (1, 1)",
            "never some(right [\"c\" Hero])",
            "joined [x:Ball x]",
            "joined [Ball Ball]",
        ],
    );
    let goal = pick(random, &["", "", "", " and n == 0", " and \"a\" at (1, 1)", " and some(down [Ball Ball])"]);
    let cells = scattered(random, 8, ".", &["@", "a", "b", "c"]);
    format!(
        "allow unused\npiece Hero \"@\"\npiece Ball \"a\" \"b\" \"c\" {}\ncounter n 0..1\n{moves}\n{twist}\n\
         goal Hero at (2, 4){goal}\nlevel: \"{}\"",
        pick(random, &["", "", "rigid"]),
        drawing(&cells, 4)
    )
}

/// Rows as tubes, with forced rules that treat all rows alike, and with some in which the first row wins.
pub fn tubes() -> (Vec<String>, Vec<String>) {
    let spec = |steps: &str| {
        format!(
            "allow unused\npiece Ball \"r\" \"g\"\ncounter k 0..3\nmove m fixed: [t:Ball] [u:.] -> [.] [t] {steps}\n\
             goal no(right [a b:any] if a != b)\nlevel: \"rg\\ngr\\nr.\\n..\""
        )
    };
    let impartial = [
        "\nafter settle left [x:Ball .] -> [. x]",
        "if row(u) != 4\nafter settle left [x:Ball .] -> [. x]",
        "then settle fixed [x:Ball] [y:.] -> [.] [x] if x == t and row(x) == row(t) and row(y) == row(u) and row(x) != row(y)",
    ];
    let partial = [
        "\nafter settle right [x:Ball y:Ball] -> [x .] if x == y and count(Ball) > 4",
        "\nafter settle right [\"r\" .] -> [\"g\" .] set k = k + 1 if k < 1",
        "\nafter settle right [\"r\" .] -> [\"g\" .] if count(\"g\") < 3",
        "\nafter settle fixed [\"r\" \"r\"] [.] -> [. \"r\"] [\"g\"]",
        "\nafter settle down [x:Ball .] -> [. x]",
        "then settle fixed [x:\"r\"] [y:.] -> [.] [\"g\"] if row(x) == row(t)",
        "cost row(u)\nafter settle left [x:Ball .] -> [. x]",
    ];
    (impartial.map(spec).into(), partial.map(spec).into())
}
