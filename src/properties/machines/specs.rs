//! Families of specs that are steered toward the machines' shortcuts.

use fastrand::Rng;
use itertools::Itertools;

use crate::properties::{chance, pick};

/// Few pieces with room to roam. Many rules come as a pair, of which one just misses the conditions of a shortcut.
pub fn roamers(random: &mut Rng) -> String {
    const MOVES: [&str; 63] = [
        "repeat (repeat (horizontal [h:Hero .] -> [. h]) then down [h:Hero .] -> [. h])",
        "slide Ball then [h:Ball] -> [h] then once [t:Ball|Hero|Bar] -> [Door] if joined(t, h)",
        "[h:any .] -> [_ _] then each [t:Ball|Hero|Door .] -> [. t] if joined(h, t)",
        "[h:Ball] -> [_] then once [t:Ball|Hero|Bar .* Wall] -> [. _* t] if joined(h, t)",
        "slide Hero then [h:Ball] [t:Ball|Hero|Door] -> [_] [.] if joined(h, t) cost count([u:Ball|Hero|Bar] if joined(u, h))",
        "settle [m:Ball|Bar .] -> [. m]",
        "slide Hero then settle down [m:Ball|Hero .] -> [. m]",
        "settle [m:Ball on not Hole .] -> [. m]",
        "[Hero .+] -> [_ \"a\"*]",
        "[\"h\" . .] -> [. \"H\" \"H\"]\nmove rise: [\"H\" \"H\" .] -> [. . \"h\"]",
        "[\"h\" . .] -> [. \"H\" \"H\"]\nmove rise: [\"H\" .] -> [. \"h\"]",
        "[\"h\" . .] -> [. \"H\" \"H\"]\nmove rise: [\"H\" \"H\"|Ball .] -> [. . \"h\"]",
        "[\"h\" .] -> [\"H\" \"H\"]\nmove rise: [\"H\" \"H\"] -> [_ \"h\"]",
        "[h:Hero] [b:Ball .] -> [b] [h .] if row(b) - n == row(h) + 1 and (4 - column(b) + n) % 2 == 1",
        "[h:Hero] [x:.] -> [.] [h] if n == (column(h) - column(x)) % (columns - 2) and 6 - row(x) == row(h)",
        "[h:Hero] [x:.] -> [.] [h] if (row(x) + row(h)) % n == 0 and column(x) + column(x) == 4",
        "[h:Hero] [x:.] -> [.] [h] if (row(x) + n) % (0 - 3) == 0 - 1 and column(x) * 2 % 3 == 1",
        "[h:Hero .] -> [. h] if facing is horizontal and bodies(Ball|Hero) == 3",
        "[Bar|Ball .] -> [Bar \"a\"]",
        "slide Hero",
        "slide Ball | Bar until blocked",
        "slide x:Hero | Ball any distance cost column(x)",
        "slide Bar any path",
        "[h:Hero] [_ on f:Hole] [. on f] -> [.] [_] [h]",
        "[b:Ball|Wall .] [b .] -> [. b] [. b]",
        "slide Bar | Hero lengthwise any distance",
        "[h:Hero .] -> [Mark h] then [Mark] -> [.]",
        "[h:Hero .] -> [Mark h] then once [Mark Ball] -> [. Ball]",
        "[h:Hero .] -> [Mark h] then each orthogonal [Mark Ball] -> [_ .] then once [Mark] -> [.]",
        "slide Hero pushing Ball | Bar",
        "slide Hero | Bar any distance pushing Ball | Hero to q if row(q) != 2 cost length(q)",
        "slide Ball until blocked pushing Ball | Door cost bodies(Ball)",
        "[h:Hero] [b:Ball] [d:Door|Wall .] -> [b] [h] [. d] if row(h) != row(b) and n == 0 and column(d) == column(b)",
        "slide all Ball | Hero until blocked",
        "slide all Ball | Bar",
        "[h:Hero b:Ball .] -> [. h b]",
        "[h:Hero b:Ball* .] -> [. h b]",
        "[. h:Hero] -> [h Wall]",
        "[h:Hero . on Hole] -> [. h on plain] cost 3",
        "[\"h\" .] -> [. \"H\"] cost n",
        "[Hero Wall] [Door] -> [_ Wall] [.]",
        "[h:Hero .] [b:Ball .] -> [. h] [. b] if column(b) == column(Hero)",
        "[h:Hero] [. on Hole] -> [.] [h]",
        "[h:Hero Door] -> [. h] if no(\"a\")",
        "[h:Hero .] -> [. h] if no([w:Wall|Door] if row(w) == row(h) and column(w) > n)",
        "[h:Hero k:Ball] -> [. h] then each [Door] -> [.] if k is \"a\"",
        "slide Hero then [h:Hero b:Ball .] -> [h . b]",
        "slide Hero then set n = n + 1",
        "slide Hero then set far = far + 300 then once [Ball on Hole] -> [.]",
        "slide x:Ball then slide x cost n + row(x)",
        "repeat ([h:Hero .] -> [. h])",
        "settle [m:Ball|Hero .] -> [. m]",
        "settle [Ball|Hero on Hole] -> [.] else [m:Ball|Hero .] -> [. m]",
        "settle [Ball on Hole] -> [.] else [m:Ball .] -> [. m]",
        "settle [Ball on Hole] -> [.] else [m:Ball|Hero .] -> [. m]",
        "settle [m:Ball .] -> [. m] else [Ball on Hole] -> [.]",
        "settle [m:Ball . on plain] -> [. m]",
        "settle [\"a\" .] -> [. \"b\"]",
        "settle [. on Hole] -> [Door] else [m:Ball|Hero .] -> [. m]",
        "settle [Ball Wall] -> [. _] else [m:Ball on plain .] -> [. m]",
        "settle [Door] -> [.] if some([Ball on Hole]) else [m:Ball .] -> [. m]",
        "settle [Hero on Hole] -> [.] set n = n + 1 else [m:Ball|Hero .] -> [. m]",
        "slide Hero then settle down [m:Ball .] -> [. m] else right [m:Ball .] -> [. m]",
    ];
    const EXTRAS: [&str; 18] = [
        "after settle down [b:Ball .] -> [. b]",
        "after once down [b:Ball .] -> [. b]",
        "after settle (down slide all Ball | Bar)\nnever some(Hero on Hole)",
        "after each [_ on Hole] -> [_ on plain] then once [Hero] -> [_ on Hole]",
        "after each [_ on Hole] -> [_ on plain] then once [Ball] -> [_ on Hole]",
        "after each [Hero on Hole] -> [Door] then once [Door on plain] -> [_ on Hole]",
        "",
        "",
        "",
        "grid wrap",
        "joined [Ball Ball|Hero|Bar]",
        "joined [Ball Ball|Hero] if facing is vertical",
        "joined vertical [Hero|Door x:any] if not x is Wall",
        "after each [Ball on Hole] -> [.]",
        "after once set n = (n + 1) % 3",
        "after once [Ball on Hole] [Door] -> [_] [.]",
        "never some(Ball on Hole)",
        "never some([w:any on Hole] if column(w) == column(Hero) and (row(w) + n) % 3 == 0)",
    ];
    const GOALS: [&str; 4] =
        ["no(Ball)", "row(Hero) == 2", "count([Ball .]) == 4", "all(Ball on Hole) or Bar at (1, 1)"];
    let moves = (0..random.usize(1..=2)).map(|nth| format!("move m{nth}: {}", pick(random, &MOVES))).join("\n");
    // On the larger board a state takes several words, and so has a shorter code or is a list.
    let side = if chance(random, 25) { 9 } else { 5 };
    let mut cells: Vec<char> = format!("{:.<1$}", "habaWWDOO#", side * side - 2).chars().collect();
    random.shuffle(&mut cells);
    cells.splice(0..0, if chance(random, 30) { ['=', '='] } else { ['.', '.'] });
    let level = cells.chunks(side).map(String::from_iter).join("\\n");
    let far = if moves.contains("far") { "counter far 0..1000\n" } else { "" };
    let mark = if moves.contains("Mark") { "piece Mark \"m\"\n" } else { "" };
    format!(
        "{mark}piece Hero \"h\" \"H\"\npiece Ball \"a\" \"b\"\npiece Wall \"W\"\npiece Door \"D\"\npiece Bar \"=\" rigid\n\
         floor Hole \"O\"\nvoid \"#\"\ncounter n 0..2\n{far}{}\n{moves}\ngoal {}\nlevel: \"{level}\"",
        pick(random, &EXTRAS),
        pick(random, &GOALS),
    )
}

/// Pieces of several shapes that slide by one cell, in a spec with `IF` where a condition could stand. Some just miss
/// what a template needs.
pub fn sliders(random: &mut Rng) -> String {
    const MOVES: [&str; 14] = [
        ": slide x:Dot | Block IF",
        ": slide x:Dot | Block IF",
        ": slide x:Block IF cost 2",
        ": slide x:Block lengthwise IF",
        " right down: slide x:Block IF",
        " left up: slide x:Dot IF cost 0",
        " horizontal: slide x:Dot | Block lengthwise IF",
        " diagonal: slide x:Dot | Block IF",
        ": slide x:Dot | Gem IF",
        ": slide x:Block IF cost row(x)",
        ": slide x:Dot to q if row(q) == 2",
        ": slide x:Block any distance IF",
        ": [. x:Dot] -> [x .] if row(x) == 2",
        ": [y:any? x:Dot .] -> [_ . x] if row(y) == 1 and row(x) == 2",
    ];
    const BLOCKS: [&str; 6] = ["BB", "B/B", "BB/BB", ".B/BB", "B./BB/B.", "BBB"];
    let (rows, columns) = (random.usize(3..6), random.usize(3..6));
    let mut cells: Vec<&str> =
        (0..rows * columns).map(|_| pick(random, &[".", ".", ".", ".", "d", "d", "#"])).collect();
    cells[random.usize(..rows * columns)] = "g";
    let (top, left) = (random.usize(..=rows - 3), random.usize(..=columns - 3));
    for (row, line) in pick(random, &BLOCKS).split('/').enumerate() {
        line.match_indices('B').for_each(|(column, _)| cells[(top + row) * columns + left + column] = "B");
    }
    let moves = (0..random.usize(1..=2)).map(|nth| format!("move m{nth}{}", pick(random, &MOVES))).join("\n");
    let goal = pick(random, &["Block at (1, 1)", "Block at (2, 2)", "Dot at (3, 1)", "Block at (9, 1)"]);
    let extra = pick(random, &["", "", "", "", "never Dot at (2, 2)", "after once [Gem Block] -> [. _]"]);
    let level = cells.chunks(columns).map(<[&str]>::concat).join("\\n");
    format!(
        "piece Dot \"d\"\npiece Gem \"g\"\npiece Block \"B\" rigid\nvoid \"#\"\n{moves}\n{extra}\ngoal {goal}\nlevel: \"{level}\""
    )
}

/// Bodies that hang over, rest on and hook into each other. Some have a mover, and some only go along with one.
pub fn heaps(random: &mut Rng) -> String {
    let grid = pick(random, &["", "", "grid wrap"]);
    let joint = pick(random, &["joined [x:Sand|Clay x]", "joined [Sand Clay]", "joined diagonal [Sand Sand|Bar]", ""]);
    let slide = pick(random, &["all Sand", "all Sand | Clay | Bar", "all Clay | Bar lengthwise", "all Sand | Bar"]);
    let reach = pick(random, &["", "", "until blocked"]);
    let mut cells = (0..22).map(|_| pick(random, &[".", ".", ".", "s", "s", "t", "c", "c", "#"])).collect_vec();
    let row = random.usize(..4);
    cells.splice(row * 6..row * 6, ["=", "="]);
    let level = cells.chunks(6).map(<[&str]>::concat).join("\\n");
    format!(
        "{grid}\npiece Sand \"s\" \"t\"\npiece Clay \"c\"\npiece Bar \"=\" rigid\nvoid \"#\"\n{joint}\n\
         move tilt: slide {slide} {reach}\ngoal no(Sand)\nlevel: \"{level}\""
    )
}

/// Rules that ask where pieces lie. Some read just a few numbers beside that, and some more.
pub fn chasers(random: &mut Rng) -> String {
    const TESTS: [&str; 20] = [
        "some([h:Hero on plain] if row(h) <= row(w))",
        "no([h:Hero] if abs(row(h) - row(e)) + abs(column(h) - column(e)) > 2 + n)",
        "count([v:Wolf] if joined(v, w)) > 1",
        "count(right [Wolf .]) + row(w) > 4",
        "column(Hero) > column(w)",
        "row(Hero) <= row(e) and column(w) != n + 1",
        "abs(row(Hero) - row(e)) + abs(column(Hero) - column(e)) < 3 + n",
        "(row(w) + column(e) + n) % 2 == 0",
        "not row(e) > 2",
        "row(e) == 1 or column(w) == 2",
        "row(w) * column(Wolf) > far / 100",
        "row(w) != row(Wolf) and column(w) < column(Bar)",
        "row(w) + w > row(Hero)",
        "row(w) > count(Wolf) - 3",
        "row(w) < 3 or some([Hero Wolf])",
        "some([h:Hero] if row(h) < row(w) and column(h) != column(e))",
        "some([v:Wolf] if row(v) + 1 < row(w) + n)",
        "some([v:Wolf] if column(v) - w > column(w))",
        "some([v:Wolf|Bar] if row(v) == 1 + row(w) / 2 and column(v) > column(w))",
        "6 / (row(w) - n) > 2",
    ];
    const RULES: [&str; 11] = [
        "after each [w:Wolf e:.] -> [. w] if TEST",
        "after each [w:Wolf e:any?] -> [1 _] if TEST",
        "after once vertical [w:Wolf e:.] -> [. w] if TEST",
        "after settle down [w:Wolf e:.] -> [. w] if TEST else right [w:Wolf e:.] -> [. w] if TEST",
        "move hunt: [w:Wolf .* e:.] -> [. _* w] if TEST",
        "move hunt: choose k in 1..3 then [w:Wolf e:.] -> [. w] if TEST and row(w) != k",
        "move hop: [Hero .] -> [. Hero] then [w:Wolf e:any] -> [w e] if TEST",
        "move hop: [Hero .] -> [. Hero] then [w:Wolf e:any] -> [w e] if TEST cost row(w)",
        "never count([w:Wolf e:any] if TEST) == 3",
        "after once set n = 2 if row(Hero) == 1",
        "after once set n = 2 if some([Hero 1]) or some([2 . on Hole])",
    ];
    const MOVES: [&str; 4] = [
        "slide Hero | Bar",
        "slide Hero | Wolf until blocked",
        "slide Hero pushing Wolf then set n = (n + 1) % 3",
        "slide Hero | Wolf then set far = far + 150",
    ];
    let rule = pick(random, &RULES).split("TEST");
    let rule: String = Itertools::intersperse_with(rule, || pick(random, &TESTS)).collect();
    let columns = if chance(random, 25) { 13 } else { 5 };
    let mut cells: Vec<char> = format!("{:.<1$}", "h11122OO#", 5 * columns - 2).chars().collect();
    random.shuffle(&mut cells);
    cells.splice(columns..columns, ['=', '=']);
    format!(
        "{}\npiece Hero \"h\"\npiece Wolf 1 2\npiece Bar \"=\" rigid\nfloor Hole \"O\"\nvoid \"#\"\n\
         counter n 0..2\ncounter far 0..1000\nmove go: {}\n{rule}\ngoal no(Wolf)\nlevel: \"{}\"",
        pick(random, &["", "joined [Wolf Wolf|Hero]", "joined [x:Wolf x]", "grid wrap"]),
        pick(random, &MOVES),
        cells.chunks(columns).map(String::from_iter).join("\\n"),
    )
}
