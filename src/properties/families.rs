//! Random members of the families that the shortcuts are for, with the twists that make a shortcut unsound.

use fastrand::Rng;
use itertools::Itertools;

use super::{chance, pick};

fn drawing(cells: &[&str], columns: usize) -> String {
    cells.chunks(columns).map(<[&str]>::concat).join("\\n")
}

/// Puts each glyph on a different cell that holds the background.
fn scatter<'a>(random: &mut Rng, cells: &mut [&'a str], background: &str, glyphs: impl IntoIterator<Item = &'a str>) {
    for glyph in glyphs {
        if let Some(cell) = random.choice(cells.iter().positions(|cell| *cell == background).collect_vec()) {
            cells[cell] = glyph;
        }
    }
}

/// A king of some size with, mostly, as many holes.
pub fn frame(random: &mut Rng) -> String {
    let side = [1, 2, 2, 2, 3][random.usize(..5)];
    let (rows, columns) = (side + random.usize(1..=2), side + random.usize(1..=3 - side / 3));
    let (top, left) = (random.usize(..=rows - side), random.usize(..=columns - side));
    let mut cells = vec!["o"; rows * columns];
    (0..side).cartesian_product(0..side).for_each(|(row, column)| cells[(top + row) * columns + left + column] = "X");
    let (holes, obstacles) = (side + usize::from(chance(random, 8)), random.usize(..3));
    scatter(random, &mut cells, "o", std::iter::repeat_n(".", holes).chain(std::iter::repeat_n("*", obstacles)));
    let pawns = pick(
        random,
        &[
            "move pawn: slide Pawn",
            "move pawn: [Pawn .] -> [. Pawn]",
            "move pawn: slide Pawn cost 0",
            "move pawn right down left: slide Pawn",
            "move pawn horizontal: slide Pawn cost 3\nmove pawn vertical: slide Pawn",
            "move pawn: slide x:Pawn cost row(x)",
            "move pawn: slide Pawn\nmove hop: [Pawn _ .] -> [. _ Pawn]",
        ],
    );
    format!(
        "piece King \"X\" rigid\npiece Pawn \"o\"\npiece Rock \"*\"\n{pawns}\nmove king: slide King\ngoal King at ({}, {})\nlevel: \"{}\"",
        random.usize(1..=rows - side + 1),
        random.usize(1..=columns - side + 1),
        drawing(&cells, columns)
    )
}

pub fn string(random: &mut Rng) -> String {
    let mut letters: Vec<&str> = (0..random.usize(1..9)).map(|_| pick(random, &["a", "b"])).chain(["_"]).collect();
    random.shuffle(&mut letters);
    let start = letters.concat();
    if chance(random, 10) {
        scatter(random, &mut letters, "a", ["b"]);
    }
    random.shuffle(&mut letters);
    format!("use \"string-swap\"\nlevel: \"{start}\" target \"{}\"", letters.concat())
}

pub fn boxes(random: &mut Rng) -> String {
    let (rows, columns, count) = (random.usize(3..=4), random.usize(3..=5), random.usize(1..=3));
    let mut cells = vec!["-"; rows * columns];
    // Boxes start off the rim, where most would be dead at once.
    let inner = (0..rows * columns)
        .filter(|cell| (1..columns - 1).contains(&(cell % columns)) && (1..rows - 1).contains(&(cell / columns)));
    random.choose_multiple(inner, count).into_iter().for_each(|cell| cells[cell] = "$");
    let walls = random.usize(..3);
    scatter(
        random,
        &mut cells,
        "-",
        ["@"].into_iter().chain(std::iter::repeat_n(".", count + 1)).chain(std::iter::repeat_n("#", walls)),
    );
    let twist = pick(
        random,
        &[
            "",
            "",
            "",
            "move pull: [. Player Box] -> [Player Box .] cost 2",
            "move kick: [Player Box . .] -> [Player . . Box]",
            "move both: [Player Box Box .] -> [. Player Box Box]",
            "never some([Box Box])",
            "goal Player at (1, 1)",
        ],
    );
    format!(
        "piece Player \"@\"\npiece Box \"$\"\npiece Wall \"#\"\nfloor Store \".\"\nempty \"-\"\nmove walk: slide Player cost {}\n\
         move push: [Player Box .] -> [. Player Box]\n{twist}\ngoal all(Box on Store)\nlevel: \"{}\"",
        pick(random, &["1", "0"]),
        drawing(&cells, columns)
    )
}

pub fn permutation(random: &mut Rng) -> String {
    let (moves, columns) = [
        ("move go: slide Tile | Pawn", 3),
        ("move go: slide Tile | Pawn", 2),
        ("move go orthogonal down-right: slide Tile", 3),
        ("grid wrap\nmove go right down: slide Tile", 3),
        ("move go: slide Tile\nmove hop: [x _ .] -> [. _ x]", 3),
        ("move flip right: [edge top:any+] -> [edge reverse(top)]", 6),
        ("grid wrap\nmove spin right: [a:any b:any c:any d:any] -> [d c b a]", 6),
        ("move turn fixed: [a:any b:any / c:any d:any] -> [c a / d b]", 3),
        ("move go: [. a b] -> [a b .]\nmove swap: [1 x] -> [x 1]", 3),
    ][random.usize(..9)];
    let mut cells =
        vec!["1", "2", "3", pick(random, &["4", "4", "4", "o"]), pick(random, &["5", "5", "5", "o", "3"]), "."];
    random.shuffle(&mut cells);
    let start = drawing(&cells, columns);
    random.shuffle(&mut cells);
    let goal = pick(random, &["sorted", "board == target"]);
    format!(
        "piece Tile 1..5\npiece Pawn \"o\"\n{moves}\ngoal {goal}\nlevel: \"{start}\" target \"{}\"",
        drawing(&cells, columns)
    )
}

/// Pegs and lights, for depth-first search and for sums modulo 2.
pub fn toggles(random: &mut Rng) -> String {
    let (rules, glyphs) = [
        ("piece Peg \"o\"\nmove jump: [Peg Peg .] -> [. . Peg]\ngoal count(Peg) == 1", ["o", "o", "."]),
        (
            "piece Peg \"o\"\nmove jump: [Peg Peg .] -> [. . Peg]\ngoal count(Peg) <= 2 and Peg at (1, 1)",
            ["o", "o", "."],
        ),
        (
            "piece Peg \"o\"\nmove jump: [Peg Peg .] -> [. . Peg]\nmove step right: slide Peg\ngoal count(Peg) == 1",
            ["o", "o", "."],
        ),
        ("piece L 0..1\nmove press: [a b] -> [(1 - a) (1 - b)]\ngoal no(1)", ["0", "1", "1"]),
        (
            "piece L 0..1\nmove press right: [a? b c?] -> [(1 - a) (1 - b) (1 - c)]\ngoal 0 at (1, 1) and 0 at (2, 2) and 1 at (1, 2)",
            ["0", "1", "1"],
        ),
    ][random.usize(..5)];
    let columns = random.usize(2..=4);
    let cells: Vec<&str> = (0..columns * random.usize(2..=3)).map(|_| pick(random, &glyphs)).collect();
    format!("{rules}\nlevel: \"{}\"", drawing(&cells, columns))
}

/// A walker among keys, doors and switches. A counter's values then share their numbers with the pieces'.
pub fn errands(random: &mut Rng) -> String {
    let (rows, columns) = (random.usize(2..=4), random.usize(3..=5));
    let mut cells = vec!["."; rows * columns];
    let others = (0..random.usize(2..7)).map(|_| pick(random, &["k", "k", "D", "$", "s", "#", "@"])).collect_vec();
    scatter(random, &mut cells, ".", ["@", "x"].into_iter().chain(others));
    let errands = [
        "move take: [Hero Key] -> [. Hero] set n = n + 1",
        "move take: [Hero Key] -> [Hero .] set n = 3 cost 0",
        "move open: [Hero Door] -> [Hero .] set n = n - 1 cost 2",
        "move open: [Hero Door] -> [. Hero] if n >= 2",
        "move push: [Hero Box .] -> [. Hero Box]",
        "move push: [Hero Box .] -> [. Hero Box] set n = (n + 1) % 4",
        "move press: [Hero on Switch] -> [Hero on plain] set n = n + 2",
        "move press: [Hero on Switch] -> [Hero] set n = 4 - n",
        "move mark: [Hero on plain Key] -> [Hero on Switch .]",
        "move skid: slide Hero until blocked cost 0",
        "move kick: [Hero Box] -> [Hero Box] then slide Box any distance",
        "after down slide all Box | Key until blocked",
    ];
    let count = random.usize(1..=4);
    let errands = random.choose_multiple(errands, count).join("\n");
    let goal =
        pick(random, &["n == 2", "n >= 3", "no(Door)", "no(Key) and n > 0", "some(Box on Exit)", "some(Hero on Exit)"]);
    format!(
        "piece Hero \"@\"\npiece Key \"k\"\npiece Door \"D\"\npiece Box \"$\"\npiece Wall \"#\"\nfloor Exit \"x\"\n\
         floor Switch \"s\"\ncounter n {}..4 = {}\nmove walk: slide Hero\n{errands}\ngoal {goal}\nlevel: \"{}\"",
        random.i64(-2..=0),
        random.usize(..2),
        drawing(&cells, columns)
    )
}
