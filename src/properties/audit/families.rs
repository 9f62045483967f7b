//! Levels that earn a shortcut, and near misses: the same with a twist that breaks one of its conditions.

use fastrand::Rng;
use itertools::Itertools;

use crate::properties::{chance, pick};

pub fn drawing(cells: &[&str], columns: usize) -> String {
    cells.chunks(columns).map(<[&str]>::concat).join("\\n")
}

/// Some glyphs at random places, and the background in the rest.
pub fn scattered<'a>(random: &mut Rng, cells: usize, background: &'a str, glyphs: &[&'a str]) -> Vec<&'a str> {
    let mut all = glyphs.iter().copied().pad_using(cells, |_| background).take(cells).collect_vec();
    random.shuffle(&mut all);
    all
}

/// Pushing boxes, where the walker can follow a box to where it cannot walk.
pub fn boxes(random: &mut Rng) -> String {
    let (rows, columns, count) = (random.usize(1..=3), random.usize(5..=7), random.usize(2..=3));
    let mut cells = (0..rows * columns).map(|_| pick(random, &["-", "-", "-", "-", "~", ".", "."])).collect_vec();
    let inner = (0..cells.len()).filter(|cell| (1..columns - 1).contains(&(cell % columns)));
    for (nth, cell) in random.choose_multiple(inner, count + 1).into_iter().enumerate() {
        cells[cell] = if nth == 0 { "@" } else { pick(random, &["$", "$", "*"]) };
    }
    let twist = pick(
        random,
        &[
            "",
            "",
            "move pull: [. Player Box] -> [Player Box .] cost 2",
            "move kick: [Player Box . .] -> [Player . . Box]",
            "move swap: [Player Box] -> [Box Player]",
            "move vault: [Player Box . .] -> [. . Player Box]",
        ],
    );
    format!(
        "piece Player \"@\"\npiece Box \"$\"\nfloor Store \".\"\nfloor Mud \"~\"\nempty \"-\"\nglyph \"*\" = Box on Store\n\
         move walk {}: [Player . on plain|Store] -> [. Player] cost {}\nmove push: [Player Box .] -> [. Player Box]\n{twist}\n\
         goal all(Box on Store)\nlevel: \"{}\"",
        pick(random, &["", "", "right vertical"]),
        pick(random, &["1", "0"]),
        drawing(&cells, columns)
    )
}

pub fn rearrangement(random: &mut Rng) -> String {
    const SPIN: &str = "grid wrap\nmove spin right: [a:any b:any c:any d:any] -> [d c b a]";
    const FLIP: &str = "move flip right: [edge top:any+] -> [edge reverse(top)]";
    let (moves, columns, cells) = [
        ("move go: slide Tile", 3, 6),
        ("move go: slide Tile\nmove cross down-right up-left: slide Tile", 2, 4),
        ("move go: [t:Tile .] -> [. t] cost t", 3, 6),
        ("move go: [t:Tile .] -> [. t] cost t * 9\nmove cross diagonal: [t:Tile .] -> [. t] cost t * 9", 2, 4),
        ("move go horizontal: slide Tile cost 2\nmove go vertical: slide Tile", 3, 6),
        ("move go: [t:Tile .] -> [. t] cost (if facing is up then 3 * t else column(t))", 3, 6),
        ("move go: [t:Tile .] -> [. t] if t != 2 or row(t) == 1", 3, 6),
        ("grid wrap\nmove go right down: slide Tile", 3, 6),
        ("move go: slide Tile\nmove hop: [x _ .] -> [. _ x]", 3, 6),
        (FLIP, 6, 6),
        ("move flip right: [edge top:any+] -> [edge reverse(top)] cost length(top)", 5, 5),
        ("move flip right: [run:any+] -> [reverse(run)]", 6, 6),
        (SPIN, 6, 6),
        ("grid wrap\nmove swap right: [a:any b:any] -> [b a] cost (if a is 1 or b is 2 then 3 else 1)", 5, 5),
        ("move swap right: [a:Tile b:Tile] -> [b a] cost 1 + max(a, b)\nmove go: slide Tile", 5, 5),
        ("move swap right: [a:Tile b:Tile] -> [b a] cost abs(a - b) - 1\nmove go: slide Tile", 5, 5),
        ("grid wrap\nmove swap right: [a:any b:any] -> [b a]", 6, 6),
        ("grid wrap\nmove roll right: [a:any b:any c:any] -> [c a b]", 6, 6),
        (
            "grid wrap\nmove roll right: [a:any b:any c:any] -> [c a b]\nmove roll left: [a:any b:any c:any] -> [c a b] cost 3",
            5,
            5,
        ),
        ("move turn fixed: [a:any b:any / c:any d:any] -> [c a / d b]", 3, 6),
        ("move swap: [a:any b:any] -> [b a]\nmove hop: [1 _ x:any] -> [x _ 1]", 3, 6),
    ][random.usize(..21)];
    let alike = pick(random, &["4", "4", "4", "4", "3"]);
    let glyphs = &[".", "1", "2", "3", alike, "5"][..cells];
    let glyphs = &mut glyphs.to_vec();
    if chance(random, 20) {
        glyphs[cells - 1] = ".";
    }
    let twist = pick(random, &["", "", "", "", "", "", "never 1 at (1, 2)"]);
    let goal = pick(
        random,
        &[
            "sorted",
            "board == target",
            "board == target",
            "1 at (1, 1) and 2 at (1, 2)",
            "no(right [a b] if a > b) and no(down [a b] if a > b) and no(right [. Tile])",
        ],
    );
    let [start, target] = [(); 2].map(|()| drawing(&scattered(random, cells, ".", glyphs), columns));
    format!("piece Tile 1..5\n{moves}\n{twist}\ngoal {goal}\nlevel: \"{start}\" target \"{target}\"")
}

/// Rows of tiles that go wrong if they are taken for their mirror image, or for a plain rearrangement.
pub fn lopsided_rows() -> impl Iterator<Item = String> {
    const SWAP: &str = "move swap right: [a b] -> [b a]";
    const HOP: &str = "move hop right: [a _ _ _ b] -> [b _ _ _ a] if count(right [x y] if x > y) == 1";
    const NEVER: &str = "never 1 at (1, 2) and 2 at (1, 1)";
    const CENTRED: &str = "goal 1 at (1, 3)";
    let cases: [(&[&str], &str); 6] = [
        // No miss.
        (&[SWAP, CENTRED], "23451"),
        (&[SWAP, NEVER, CENTRED], "23451"),
        (&[SWAP, HOP, CENTRED], "23451"),
        (&["move roll right: [a b c] -> [c a b]", CENTRED], "12345"),
        (&[SWAP, NEVER, "goal sorted"], "2314"),
        (&[SWAP, HOP, "goal sorted"], "52341"),
    ];
    cases.into_iter().map(|(rules, level)| format!("piece Tile 1..5\n{}\nlevel: \"{level}\"", rules.join("\n")))
}

/// Stacks that grow to the right, as in a ball sort or the Tower of Hanoi.
pub fn rack(random: &mut Rng) -> String {
    let is_tower = chance(random, 40);
    let (rows, columns) = (random.usize(3..=4), random.usize(2..=3));
    let mut stacks = vec![Vec::new(); rows];
    let mut pieces = if is_tower { ["3", "2", "1"][3 - columns..].to_vec() } else { ["1", "2"].repeat(columns) };
    if !is_tower || chance(random, 10) {
        random.shuffle(&mut pieces);
    }
    for piece in pieces {
        let roomy = stacks.iter().positions(|stack| stack.len() < columns).collect_vec();
        stacks[roomy[random.usize(..roomy.len().min(3))]].push(piece);
    }
    let cells = stacks.into_iter().flat_map(|stack| stack.into_iter().pad_using(columns, |_| ".")).collect_vec();
    let (fits, goal) = match is_tower {
        true => ("below > top", "no([d] if row(d) != rows)"),
        false => (pick(random, &["below == top", "below == top", "below >= top"]), "no(right [a b:any] if a != b)"),
    };
    let twist = pick(
        random,
        &[
            "",
            "",
            "",
            "",
            " cost top",
            " cost row(top)",
            " and row(top) != 1",
            "\nnever 1 at (1, 2)",
            "\nmove swap down: [a b] -> [b a]",
            "\nmove drink right: [1 .|edge] -> [. _] cost 3",
            "\nmove breed right: [a .] -> [a a]",
        ],
    );
    format!(
        "piece Disc 1..3\nmove carry right: [top .|edge] [below? .] -> [. _] [_ top] if (below is edge or {fits}){twist}\n\
         goal {goal}\nlevel: \"{}\"",
        drawing(&cells, columns)
    )
}

/// Dials that only go up, in rows that can be exchanged, with a goal that ties the cells of a column.
pub fn ratchets(random: &mut Rng) -> String {
    let cells = (0..6).map(|cell| pick(random, if cell % 2 == 0 { &["a", "b"] } else { &["0", "1"] })).collect_vec();
    format!(
        "piece Dial 0..2\nfloor Pad \"_\"\nglyph \"a\" = 0 on Pad\nglyph \"b\" = 1 on Pad\n\
         move turn fixed: [x:Dial] -> [(x + 1)]{}\ngoal count(2 on Pad) >= {}\ngoal no(0 on plain)\nlevel: \"{}\"",
        pick(random, &["", " cost x + 1", " cost row(x)"]),
        random.usize(1..=2),
        drawing(&cells, 2)
    )
}

pub fn lights(random: &mut Rng) -> String {
    let modulus = [2, 2, 3, 3, 4, 4, 6][random.usize(..7)];
    let moves = pick(
        random,
        &[
            "move press fixed: [_ n? _ / w? c e? / _ s? _] -> [_ (N(n)) _ / (N(w)) (N(c)) (N(e)) / _ (N(s)) _]",
            "move press right: [a? b c?] -> [(N(a)) (N(b)) (N(c))]\nmove press down: [a b] -> [(N(a)) (N(b))] cost 2",
            "move press: [a b] -> [(N(a)) (N(b))]",
            "move press: [a b] -> [(N(a)) (N(b))] cost row(a)",
            "move press right: [a b] -> [(N(N(a))) (N(N(N(b))))]\nmove press down: [a b] -> [(N(N(N(a)))) (N(N(b)))]",
            "move press right down: [a b] -> [(N(a)) (N(N(b)))]",
            "move press: [a b] -> [(N(a)) (N(b))] if a != 0",
            "move press: [a b] -> [(N(a)) (N(b))]\nnever 1 at (1, 1) and 1 at (1, 2)",
            "move press: [a b] -> [(N(a)) (N(b))]\nmove clear fixed: [a] -> [0] cost 3",
            "move press: [a b] -> [(N(a)) (N(b))]\nmove swap right: [a b] -> [b a]",
        ],
    );
    let (rows, columns) =
        (2, if modulus == 2 { random.usize(3..=4) } else { random.usize(2..=if modulus == 3 { 3 } else { 2 }) });
    let cells = (0..rows * columns).map(|_| ["0", "1", "2", "3", "4", "5"][random.usize(..modulus)]).collect_vec();
    let goal = pick(
        random,
        &[
            "no([x] if x != 0)",
            "count(0) == rows * columns",
            "no([a b] if a != b)",
            "no([x] if x != 0) or no([x] if x != 1)",
            "0 at (1, 1) and 1 at (2, 2)",
        ],
    );
    format!(
        "piece Light 0..{}\nlet next(x) = (x + 1) % {modulus}\n{}\ngoal {goal}\nlevel: \"{}\"",
        modulus - 1,
        moves.replace("N(", "next("),
        drawing(&cells, columns)
    )
}

/// A walker that changes the floors, one at a time or not.
pub fn painting(random: &mut Rng) -> String {
    let moves = pick(
        random,
        &[
            "move go: [Brush . on Bare] -> [. on Paint Brush]",
            "move go: [Brush .] -> [. Brush on Paint]",
            "move go: [Brush .] -> [. on Paint Brush on Paint]",
            "move go: [Brush .] -> [. Brush on Paint]\nmove splash: [Brush . .] -> [_ . on Paint . on Paint] cost 3",
            "move go: [Brush . on Bare] -> [. Brush on Paint]\nmove go: [Brush . on Paint] -> [. Brush on Bare] cost 0",
        ],
    );
    let goal = pick(random, &["no(any on Bare)", "no(. on Bare)", "no([any on Bare any on Bare])"]);
    let cells = scattered(random, 6, "~", &["B", "p"]);
    format!(
        "piece Brush \"B\"\nfloor Bare \"~\"\nfloor Paint \"p\"\n{moves}\ngoal {goal} and Brush at (1, 1)\nlevel: \"{}\"",
        drawing(&cells, 3)
    )
}

/// Pieces that must end in a pattern, anywhere.
pub fn atoms(random: &mut Rng) -> String {
    let moves = pick(
        random,
        &[
            "move go: slide Atom until blocked",
            "move go: slide Atom until blocked",
            "move go: slide Atom",
            "move go: slide Atom\nmove pair: [x y .] -> [. x y]",
            "move go horizontal: slide Atom until blocked cost 3\nmove go vertical: slide Atom",
            "move go: slide Atom until blocked\nmove swap: [x y] -> [y x] cost 0",
            "move go: slide Atom until blocked\nmove turn: [\"a\" .] -> [. \"b\"]",
            "move go: slide Atom until blocked\nmove copy right: [x y] -> [x x]",
        ],
    );
    let goal = pick(
        random,
        &[
            "some(fixed [\"a\" \"b\" \"a\"])",
            "some([\"a\" \"a\" / _ \"b\"])",
            "some(fixed [\"a\" / \"b\"]) and \"a\" at (1, 1)",
            "count([\"a\" \"b\"]) == 2",
        ],
    );
    let cells = scattered(random, 12, ".", &["a", "a", "b", "#"]);
    format!("piece Atom \"a\"..\"b\"\nvoid \"#\"\n{moves}\ngoal {goal}\nlevel: \"{}\"", drawing(&cells, 4))
}

/// Pieces that go home along any path, alone or nearly so.
pub fn paths(random: &mut Rng) -> String {
    let moves = pick(
        random,
        &[
            "slide Pod any path to q cost length(q)",
            "slide x:Pod any path to q if row(q) != row(x) cost length(q) * row(x)",
            "slide Pod any path to q if length(q) < 3 cost 5 - length(q)",
            "slide Pod any path to q cost length(q) + count(right [Pod Pod])",
            "slide Pod any path to q cost 2 * length(q)\nmove swap: [x y] -> [y x]",
            "slide Pod any path to q cost length(q)\njoined right [Pod Pod]",
            "slide Pod any path to q cost length(q)\nafter once left [x .] -> [. x]",
        ],
    );
    let goal = pick(random, &["\"a\" at (1, 1) and \"b\" at (2, 4)", "no([x:\"a\"] if column(x) != 4)"]);
    let cells = scattered(random, 8, ".", &["a", "a", "b"]);
    format!("piece Pod \"a\" \"b\"\nmove go: {moves}\ngoal {goal}\nlevel: \"{}\"", drawing(&cells, 4))
}

/// Every move uses something up, or nearly every move.
pub fn countdown(random: &mut Rng) -> String {
    const PEGS: &str = "move jump: [Peg Peg .] -> [. . Peg]";
    let (rules, background, glyphs): (&str, _, &[&str]) = match random.usize(..4) {
        0 => ("move leap mirrored: [Knight _ _ / _ _ .] -> [Peg _ _ / _ _ Knight]\ngoal no(.)", ".", &["N"]),
        1 if random.bool() => {
            ("move go: [Knight .] -> [Peg Knight]\ngoal count(Peg) >= 6 and Knight at (1, 1)", ".", &["N"])
        }
        1 => ("move go: [Knight .] -> [Peg Knight]\ngoal no(.)", ".", &["N", "#"]),
        _ => (PEGS, "o", &[".", "."]),
    };
    let twist = pick(
        random,
        &[
            "",
            "",
            "",
            "",
            "move shift right: [Peg .] -> [. Peg]",
            "move eat: [Knight . .] -> [Peg Peg Knight]",
            "move dear down: [Peg Peg .] -> [. Peg .] cost 2",
        ],
    );
    let goal = if rules == PEGS {
        pick(random, &["goal count(Peg) == 1", "goal count(Peg) == 2", "goal count(Peg) <= 2"])
    } else {
        ""
    };
    let columns = random.usize(3..=4);
    let cells = scattered(random, 3 * columns, background, glyphs);
    format!(
        "piece Knight \"N\"\npiece Peg \"o\"\nvoid \"#\"\n{rules}\n{twist}\n{goal}\nlevel: \"{}\"",
        drawing(&cells, columns)
    )
}

/// Moves of several steps on a row that is the same from both ends: some that are too, and some that nearly are.
pub fn chains() -> (Vec<String>, Vec<String>) {
    const JUMPS: &str = "repeat (horizontal [Held Peg .] -> [. . Held])";
    const ROW: &str = ".oo.ooo.oo.";
    let spec = |rules: &str, level: &str| {
        let rules = rules.replace("JUMPS", JUMPS).replace("DROP", "[Held] -> [Peg]");
        format!("piece Peg \"o\"\npiece Held \"O\"\n{rules}\ngoal count(Peg) <= 2\nlevel: \"{level}\"")
    };
    let symmetric = [
        spec("move chain fixed: [Peg] -> [Held] then JUMPS then DROP", ROW),
        spec("move step: [Peg .] -> [. Peg]\nmove chain fixed: [Peg] -> [Held] then JUMPS then DROP", ".oo.o.oo."),
        spec(
            "move chain fixed: [Peg] -> [Held] then repeat (orthogonal [Held Peg .] -> [. . Held]) then DROP",
            r".oo.\no..o\no..o\n.oo.",
        ),
    ];
    let lopsided = [
        spec("move chain fixed: [Peg] -> [Held] then JUMPS then DROP", ".oo.ooo.o.o"),
        spec("move chain fixed: [Peg] -> [Held] then repeat (right [Held Peg .] -> [. . Held]) then DROP", ROW),
        spec("move chain fixed: [Peg] -> [Held] then JUMPS then DROP then once right [Peg .] -> [. Peg]", ROW),
        spec("move chain fixed: [p:Peg] -> [Held] then JUMPS then [q:Held] -> [Peg] if column(q) > column(p)", ROW),
        spec("move chain fixed: [p:Peg] -> [Held] then JUMPS then DROP cost column(p)", ROW),
        spec("move chain fixed: [Peg] -> [Held] then JUMPS then DROP\nnever Peg at (1, 1)", ROW),
        // All the ops together are symmetric, but those of each stage are not.
        spec("move chain fixed: right [Peg Peg .] -> [. . Peg] then repeat (left [Peg Peg .] -> [. . Peg])", ROW),
        spec(
            "move dear right: [Peg Peg .] -> [. . Held] then repeat (DROP) cost 2\n\
             move cheap left: [Peg Peg .] -> [. . Held] then repeat (DROP)",
            ROW,
        ),
        spec(
            "move long right: [Peg Peg .] -> [. . Held] then JUMPS then DROP\n\
             move short left: [Peg Peg .] -> [. . Held] then repeat (DROP)",
            ROW,
        ),
    ];
    (symmetric.into(), lopsided.into())
}

/// Moves that undo each other, but for a cost from a table with holes: where it has no value, there is no move.
pub fn tolls(random: &mut Rng) -> String {
    let mut table = |keys: &[&str]| {
        let kept = keys.iter().enumerate().filter(|&(nth, _)| nth == 0 || chance(random, 75)).collect_vec();
        kept.into_iter().map(|(_, key)| format!("{key} -> {}", pick(random, &["1", "1", "2"]))).join(", ")
    };
    let (by_way, by_piece) = (table(&["right 1", "left 1", "right 2", "left 2", "right 4"]), table(&["1", "2", "3"]));
    const CARRY: &str = "move carry right: [top .|edge] [below? .] -> [. _] [_ top] if below is edge or below > top";
    let (rules, level) = match random.usize(..5) {
        0 => ("move go: slide Block any distance to q cost way(facing, length(q))".to_owned(), "XX....."),
        1 => (format!("{CARRY} cost toll(top)"), r"321\n...\n..."),
        2 => (format!("{CARRY} cost toll(row(top))"), r"321\n...\n..."),
        3 => ("move swap right: [a:Disc b:Disc] -> [b a] cost toll(a)".to_owned(), "3121"),
        _ => ("move turn right: [a:Disc b:Disc] -> [(a % 3 + 1) (b % 3 + 1)] cost toll(a)".to_owned(), "1213"),
    };
    let goal = if level.starts_with('X') { "Block at (1, 6)" } else { "sorted" };
    format!(
        "allow unused\npiece Block \"X\" rigid\npiece Disc 1..3\ntable way: {by_way}\ntable toll: {by_piece}\n{rules}\n\
         goal {goal}\nlevel: \"{level}\""
    )
}
