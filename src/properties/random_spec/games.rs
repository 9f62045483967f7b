//! Small games put together from parts that do something, on boards with room to do it. Specs that are drawn freely
//! from the grammar seldom get far enough to show what bodies, pushes and tables do to one another.

use fastrand::Rng;
use itertools::Itertools;

use crate::properties::{chance, pick};

const DECLARATIONS: &str = r##"piece Hero "@"
piece Gem "a" "b"
piece Tile 1..3
piece Bar "R" rigid
floor Heat 4..6
floor Ice "~"
void "#"
counter k 0..2
table way: right -> 1, down -> 2, left -> 3 else 0
table worth: "a" -> 1, "b" -> 2, "1".."3" -> 1..3
table other: "a" -> "b", "b" -> "a", "1".."2" -> "2".."3", "3" -> "1"
table stamp: right "a" -> "b", down "b" -> "a", left "1" -> "2", up "a" -> .
table wear: "4" -> plain, "5" -> "4", "6" -> "5", Ice -> Ice, plain -> plain
let gap(u, v) = abs(row(u) - row(v)) + abs(column(u) - column(v))
let is_heavy(u) = worth(u) > 1
let is_cornered = some(facing [Hero edge])
step fall: down slide all Gem | Tile until blocked
step drift: slide all Gem
step shove: [Hero x:Gem|Tile .] -> [. Hero x]
step clear: each orthogonal [x:Gem x x] -> [. . .]"##;

const JOINTS: &[&str] = &[
    "joined [x:Gem x]",
    "joined [x:Gem x]",
    "joined [Gem Gem|Tile]",
    "joined orthogonal diagonal [x:Gem|Tile x]",
    "joined right [Hero Gem]",
    "joined down [Bar Gem|Tile]\njoined [Gem Gem]",
    "joined [x:Gem|Tile Gem|Tile] if worth(x) == way(facing)",
    "joined [Gem on not Ice Gem]",
    "joined [Gem Gem] if k == 1 or some(Hero on Heat)",
    "joined [x:Gem y:Gem] if no(facing [Gem Hero]) and y == other(x)",
];

/// The holes are filled by [`filled`].
const MOVES: &[&str] = &[
    "slide Hero pushing LOAD",
    "slide Hero pushing LOAD",
    "slide Hero REACH pushing LOAD",
    "slide Hero REACH pushing LOAD to q END",
    "slide LOAD REACH",
    "slide LOAD lengthwise REACH pushing LOAD",
    "slide x:LOAD REACH pushing LOAD if TEST",
    "slide x:LOAD REACH to q END",
    "slide x:LOAD any path to q END",
    "slide Hero any path to q if row(q) != 2 then once [x:Gem] -> [(other(x))] if gap(x, q) == 1 cost length(q)",
    "slide x:LOAD REACH to q then once [y:Gem] -> [(other(y))] if joined(y, q) and length(q) == 1",
    "slide all LOAD until blocked",
    "slide all LOAD lengthwise if facing is horizontal or k == 1",
    "slide Hero then drift",
    "repeat (slide Hero pushing LOAD) cost 1 + way(facing)",
    "shove",
    "shove then [Gem] -> [_] if bodies(Gem) < 3",
    "slide Hero then set k = 1 if bodies(LOAD) == 1",
    "[Hero x:Gem|Tile .] -> [. Hero x] if TEST",
    "[Hero x:Gem|Tile .] -> [. Hero (other(x))] cost worth(x)",
    "[Hero x:Gem|Tile] -> [(stamp(facing, x)) Hero]",
    "[Hero x:Gem|Tile] -> [(if is_heavy(x) then other(x) else x) Hero]",
    "[Hero x:Gem] -> [_ _] then each [y:Gem] -> [(other(y))] if joined(x, y)",
    "[x:Gem y:Gem|Tile] -> [y x] if not joined(x, y)",
    "[Hero on f .] -> [. on (wear(f)) Hero]",
    "[Hero . on f] -> [. Hero] cost (if f is Heat then f - 3 else 1)",
    "[Hero on f . on g] -> [. on (g) Hero on (f)] if f != g",
    "[Hero x:Tile on f:Heat] -> [Hero (f - 3) on (x + 3)]",
    "[Hero r:Gem+ .] -> [. .* Hero] cost length(r)",
    "[Hero .] -> [. Hero] set k = way(facing) % 3 if k != way(facing) or is_cornered",
    "[Hero .] -> [. Hero] if no(facing [Gem Hero]) or facing is vertical",
];

const GOALS: &[&str] = &[
    "bodies(Gem) == 1",
    "bodies(Gem | Tile) <= 2 and Hero at (1, 1)",
    "some([x:Gem] [y:Gem] if joined(x, y) and gap(x, y) == 2)",
    "no([x:Gem] if row(x) != rows)",
    "no([x:Gem] if row(x) != worth(x))",
    "some([x:Gem on f] if f == worth(x) + 3)",
    "some([x:Gem y:Gem] if y == other(x) and facing is down)",
    "Gem at (1, 1) and Hero at (rows, columns)",
    "all(Gem on Heat | Ice)",
];

fn filled(random: &mut Rng, form: &str) -> String {
    let holes: [(&str, &[&str]); 4] = [
        ("LOAD", &["Gem", "Gem", "Gem | Tile", "Gem | Bar", "\"a\" | Tile | Bar", "Gem | Tile | Bar"]),
        ("REACH", &["", "", "any distance", "until blocked"]),
        ("TEST", &["is_heavy(x)", "worth(x) != way(facing)", "bodies(Gem) > 1", "other(x) is not \"a\" or k == 0"]),
        ("END", &["cost length(q)", "if length(q) != 2", "if row(q) != column(q) cost row(q)", "if column(q) > 1"]),
    ];
    let fill = |text: String, (hole, fillings): (&str, &[&str])| {
        text.split(hole).map(str::to_owned).reduce(|text, rest| text + pick(random, fillings) + &rest).unwrap_or(text)
    };
    holes.into_iter().fold(form.to_owned(), fill)
}

pub fn random_game(random: &mut Rng) -> String {
    let mut lines = vec![DECLARATIONS.to_owned()];
    let mut sometimes = |percent, choices: &[&str]| {
        if chance(random, percent) {
            lines.push(pick(random, choices).to_owned());
        }
    };
    sometimes(60, JOINTS);
    sometimes(45, &["move walk: slide Hero", "move walk: slide Hero cost 0"]);
    sometimes(15, &["start fall", "start once [Gem] -> [1]", "start each [x:Gem Gem] -> [_ (other(x))]"]);
    sometimes(
        20,
        &["after fall", "after settle (fall then clear)", "after once down [x:Gem on Ice .] -> [. (other(x))]"],
    );
    sometimes(10, &["never bodies(Gem) > 3", "never some([x:Gem] [y:Hero] if joined(x, y) or gap(x, y) > 4)"]);
    for nth in 0..random.usize(1..=2) {
        let (directions, form) = (pick(random, &["", "", "", "horizontal", "right down up"]), pick(random, MOVES));
        lines.push(format!("move m{nth} {directions}: {}", filled(random, form)));
    }
    // On the smallest boards, conditions on bodies are folded into tests.
    let (rows, columns) = [(1, 5), (2, 3), (2, 4), (3, 3), (3, 3), (3, 4)][random.usize(..6)];
    let mut cells = vec!["@", "a", pick(random, &["a", "b"])];
    for _ in 0..rows * columns / 4 {
        cells.push(pick(random, &["a", "b", "1", "2", "#", "."]));
    }
    while cells.len() < rows * columns {
        cells.push(pick(random, &[".", ".", ".", ".", ".", "4", "5", "~"]));
    }
    random.shuffle(&mut cells);
    let (first, step) = (random.usize(..cells.len()), if random.bool() { 1 } else { columns });
    if cells.get(first + step) == Some(&".") && cells[first] == "." {
        (cells[first], cells[first + step]) = ("R", "R");
    }
    lines.push(format!("goal {}", pick(random, GOALS)));
    lines.push(format!("level: \"{}\"", cells.chunks(columns).map(<[&str]>::concat).join("\\n")));
    lines.join("\n")
}
