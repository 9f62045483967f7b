//! Random specs that mix fields, choices, cycles, links, sums, hexagons and directions as values. They are put together
//! from parts that tend to apply, so that most levels have many states.

use fastrand::Rng;
use itertools::Itertools;

use super::{chance, pick};

const DECLARATIONS: &str = r##"piece A "a"
piece B "b" "c"
piece N 1..3
piece L "l" "m" alike
piece R "R" rigid
floor F "f"
floor P "p" "q"
void "#"
table bend: right -> down-left, down-left -> left, left -> right else up-right
table worth: A -> 1, "b" -> 2, "2" -> -1, . -> 0
let veer(d, x) = (if x == "b" then opposite(d) else clockwise(d))
let same(x, y) = x == y"##;

/// What a part needs of the spec. `DIR` in it stands for a single direction, and `WAYS` for some.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    /// `wear`, a number, of `A` and perhaps others.
    Wear,
    /// `aim`, a direction, likewise.
    Aim,
    /// `wet`, of some floors.
    Wet,
    Links,
    /// The move must face a way.
    Facing,
}

use Needs::*;

/// Each binds `x`, and no other name that a later step of another part has.
const FIRST_STEPS: &[(&[Needs], &str)] = &[
    (&[Facing], "slide x:A | B | R"),
    (&[Facing], "slide x:not L any distance"),
    (&[Facing], "slide x:A | N pushing B | L | R"),
    (&[Nothing], "WAYS slide x:A | R any path"),
    (&[Nothing], "[x .] -> [. x]"),
    (&[Nothing], "WAYS [x y] -> [y x] if x != y"),
    (&[Nothing], "[x run:B | N* .] -> [. x reverse(run)]"),
    (&[Nothing], "[x x?] -> [x .]"),
    (&[Nothing], "[x:any on g any on g] -> [_ on F _]"),
    (&[Nothing], "choose v in 1..n + 1 then [x:N | .] -> [(v)] if no([y] if y == v)"),
    (&[Nothing], "choose v in A | B | L if v != \"c\" then [x:. v] -> [v .]"),
    (&[Nothing], "choose v in not N then WAYS slide x:any if same(x, v)"),
    (&[Nothing], "choose v in P | plain then [x:A on not F] -> [_ on v]"),
    (&[Nothing], "choose v in B then choose w in -1..worth(v) if w != 0 then [x:B v?] -> [x _] set n = (n + w) % 3"),
    (&[Facing], "choose v in WAYS then slide x:A | B if veer(v, x) != facing"),
    (&[Facing], "[x:A | B .] -> [. (if facing == DIR then \"b\" else A)]"),
    (&[Wear], "[x .] -> [. x{wear = wear(x) + 1}]"),
    (&[Wear], "[x y] -> [y{wear = wear(x)} x]"),
    (&[Wear], "[x:A] -> [A]"),
    (&[Wear], "[x:A .+] -> [x A{wear = 1}*] if count(A) < 3"),
    (&[Wear], "choose v in 0..2 then [x] -> [x{wear = v}] if wear(x) != v"),
    (&[Wear], "[x:N] -> [(x % 3 + 1){wear = 1}]"),
    (&[Aim, Facing], "slide x:not L if aim(x) == facing"),
    (&[Aim], "[x] -> [x{aim = clockwise(aim(x))}]"),
    (&[Aim], "choose v in WAYS then [x] -> [x{aim = bend(v)}] if aim(x) is not DIR"),
    (&[Aim, Wear, Facing], "[x .] -> [. x{aim = opposite(facing), wear = 1 - wear(x)}]"),
    (&[Wet], "[x on g .] -> [. on g{wet = 1 - wet(g)} x]"),
    (&[Wet], "[x on g . on h] -> [. on h x on (g)]"),
    (&[Wet], "[x:A . on g] -> [. x on F{wet = 1}] if g != F or wet(g) == 0"),
    (&[Links], "[x] [y:any] -> [y] [x] if linked(x, y)"),
    (&[Links], "[x:A | B] [. on g] -> [.] [x] if link(x, g) < 3"),
    (&[Links], "WAYS slide x:A | R any distance to y if linked(x, y) == linked(y, x)"),
];

const LATER_STEPS: &[(&[Needs], &str)] = &[
    (&[Nothing], "once WAYS [x .] -> [. x]"),
    (&[Nothing], "set n = sum(z for WAYS [z:N any]) % 3"),
    (&[Nothing], "repeat (choose u in 1..2 then set n = n + u)"),
    (&[Nothing], "DIR slide all A | B | R until blocked"),
    (&[Nothing], "once DIR [z:B] -> [(if z == \"b\" then \"c\" else \"b\")]"),
    (&[Wear], "each WAYS [x z] -> [_ z{wear = wear(x)}]"),
    (&[Wear], "settle [z] -> [z{wear = wear(z) - 1}] if z != x"),
    (&[Wet], "each DIR [any on i any on j] -> [_ _ on j{wet = wet(i)}]"),
];

const COSTS: &[(&[Needs], &str)] = &[
    (&[Nothing], "2"),
    (&[Nothing], "abs(sum(worth(z) + row(z) for [z:any] if z != x))"),
    (&[Nothing], "sum(z for WAYS [z:N] [any])"),
    (&[Facing], "sum((if facing is DIR then 2 else z) for facing [z:N any])"),
    (&[Wear], "1 + wear(x)"),
    (&[Links], "sum(link(x, z) for [z:any])"),
];

const CONDITIONS: &[(&[Needs], &str)] = &[
    (&[Nothing], "sum(column(z) for [z:A | B]) == 5"),
    (&[Nothing], "some([A B]) == (n == 0) and not N at (1, 1)"),
    (&[Nothing], "some(WAYS [z z])"),
    (&[Nothing], "count(\"b\") > 1 or some(A on P)"),
    (&[Wear], "sum(wear(z) for [z]) == 2"),
    (&[Aim], "some([z] if aim(z) == DIR)"),
    (&[Wet], "some([any on g] if wet(g) == 1 and g != plain)"),
    (&[Links], "some([z:A] [y:B] if linked(z, y))"),
];

const SCORES: &[(&[Needs], &str)] = &[
    (&[Nothing], "sum(worth(z) * column(z) for [z:any])"),
    (&[Nothing], "n - count([A .])"),
    (&[Wear], "sum(wear(z) for [z]) - n"),
    (&[Links], "sum(link(z, y) for [z:A] [y:not A])"),
];

pub fn random_mixed_spec(random: &mut Rng) -> String {
    Mixer::new(random).spec(false)
}

/// The same with `maximize` or `minimize`.
pub fn random_scored_spec(random: &mut Rng) -> String {
    Mixer::new(random).spec(true)
}

struct Mixer<'a> {
    random: &'a mut Rng,
    is_hex: bool,
    has: Vec<Needs>,
    /// Those of the level that are not void.
    cells: usize,
}

impl Mixer<'_> {
    fn new(random: &mut Rng) -> Mixer<'_> {
        let has = [Wear, Aim, Wet, Links].into_iter().filter(|_| chance(random, 40)).chain([Nothing]).collect();
        Mixer { is_hex: chance(random, 30), random, has, cells: 0 }
    }

    fn part(&mut self, parts: &[(&[Needs], &str)], is_faced: bool) -> String {
        let is_met = |need: &Needs| self.has.contains(need) || *need == Facing && is_faced;
        let fitting = parts.iter().filter(|(needs, _)| needs.iter().all(is_met)).collect_vec();
        let text = fitting[self.random.usize(..fitting.len())].1;
        text.replace("DIR", self.direction()).replace("WAYS", self.ways())
    }

    fn direction(&mut self) -> &'static str {
        let downward = if self.is_hex { "down-left" } else { "down" };
        pick(self.random, &["right", "left", "down-right", "up-right", downward, downward])
    }

    fn ways(&mut self) -> &'static str {
        pick(self.random, &["orthogonal", "orthogonal", "horizontal", "diagonal", "right up-left"])
    }

    fn spec(mut self, has_score: bool) -> String {
        let mut lines = vec![DECLARATIONS.to_owned(), "counter n 0..2".to_owned()];
        let mut glyphs = vec![".", ".", ".", ".", ".", "a", "a", "a", "b", "c", "1", "2", "l", "R", "f", "p", "#"];
        if self.is_hex {
            lines.push("grid hex".to_owned());
        }
        if self.has.contains(&Wear) {
            let (values, owners) =
                (pick(self.random, &["0..1", "0..2", "0..2 = 1"]), pick(self.random, &["A", "A | N"]));
            lines.push(format!("field wear {values} of {owners}\nglyph \"w\" = A{{wear = 1}}"));
            glyphs.push("w");
        }
        if self.has.contains(&Aim) {
            let values = pick(self.random, &["orthogonal", "horizontal diagonal", "left right"]);
            lines.push(format!("field aim {values} of A | \"b\"\nglyph \"<\" = A{{aim = left}}"));
            glyphs.push("<");
        }
        if self.has.contains(&Wet) {
            let owners = pick(self.random, &["floor", "F | plain"]);
            lines.push(format!("field wet 0..1 of {owners}\nglyph \"~\" = . on plain{{wet = 1}}"));
            glyphs.extend(["~", "~"]);
        }
        if chance(self.random, 15) {
            lines.push("joined [x:A | B x]".to_owned());
        }

        let (rows, columns) = (self.random.usize(1..=3), self.random.usize(3..=4));
        let mut cells = (0..rows * columns).map(|_| pick(self.random, &glyphs)).collect_vec();
        cells[..3].copy_from_slice(&[pick(self.random, &["a", "b"]), ".", pick(self.random, &["a", "1", "."])]);
        self.cells = cells.iter().filter(|&&glyph| glyph != "#").count();
        let mut target = cells.iter().map(|&glyph| if chance(self.random, 60) { "?" } else { glyph }).collect_vec();
        target.swap(0, 1);

        lines.extend((0..self.random.usize(1..=3)).map(|_| self.one_move()));
        if chance(self.random, 10) {
            lines.push(format!("never {}", self.part(CONDITIONS, false)));
        }
        if has_score {
            lines.push(format!("{} {}", pick(self.random, &["maximize", "minimize"]), self.part(SCORES, false)));
        }
        match self.random.usize(..3) {
            0 => lines.push("goal board == target".to_owned()),
            1 if has_score => {}
            _ => lines.push(format!("goal {}", self.part(CONDITIONS, false))),
        }
        let (board, target) = (self.drawing(&cells, columns), self.drawing(&target, columns));
        let links = if self.has.contains(&Links) { self.links() } else { String::new() };
        lines.push(format!("level: \"{board}\" target \"{target}\" {links}"));
        lines.join("\n")
    }

    fn one_move(&mut self) -> String {
        if chance(self.random, 20) {
            return self.cycling_move();
        }
        let directions = match self.random.usize(..4) {
            0 => "fixed",
            1 => self.ways(),
            _ => "",
        };
        let mut steps = self.part(FIRST_STEPS, directions != "fixed");
        let is_faced = directions != "fixed" && !steps.contains("any path");
        if chance(self.random, 30) {
            steps += &format!(" then {}", self.part(LATER_STEPS, is_faced));
        }
        if chance(self.random, 25) {
            steps += &format!(" cost {}", self.part(COSTS, is_faced));
        }
        format!("move {} {directions}: {steps}", pick(self.random, &["go", "go", "hop"]))
    }

    fn cycling_move(&mut self) -> String {
        let mut cells = (1..=self.cells).collect_vec();
        self.random.shuffle(&mut cells);
        cells.truncate(self.random.usize(2..=6));
        let rings = cells.chunks(self.random.usize(2..=4)).filter(|ring| ring.len() > 1);
        let cycle = format!("cycle {}", rings.map(|ring| format!("({})", ring.iter().join(" "))).join(" "));
        let steps =
            pick(self.random, &["{}", "{}", "repeat ({})", "{} then once [A .] -> [. A]"]).replace("{}", &cycle);
        format!("move turn {}: {steps}", pick(self.random, &["", "", "left", "fixed"]))
    }

    fn links(&mut self) -> String {
        let pairs = (1..=self.cells).array_combinations().collect_vec();
        let chosen = self.random.choose_multiple(pairs, self.cells + 1);
        let link = |[from, to]: [usize; 2]| {
            format!(
                "{from}{}{to}{}",
                pick(self.random, &["-", "-", "->"]),
                pick(self.random, &["", "", " = 0", " = 3"])
            )
        };
        format!("links {}", chosen.into_iter().map(link).join(", "))
    }

    fn drawing(&self, cells: &[&str], columns: usize) -> String {
        let line = |(row, cells): (usize, &[&str])| match self.is_hex {
            true => " ".repeat(row % 2) + &cells.join(" "),
            false => cells.concat(),
        };
        cells.chunks(columns).enumerate().map(line).join("\\n")
    }
}
