//! Levels with one walker that earn its shortcuts, and near misses.

use fastrand::Rng;
use itertools::Itertools;

use super::families::{drawing, scattered};
use crate::properties::{chance, pick};

const WAYS: [(isize, isize); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];

/// The walker's cell and those of the boxes, after random pulls from where they are; if it can be, with a corral.
fn pulled(
    random: &mut Rng,
    ground: &[&str],
    columns: usize,
    mut walker: usize,
    mut boxes: Vec<usize>,
) -> (usize, Vec<usize>) {
    let beside = |cell: usize, (down, right): (isize, isize)| {
        let column = (cell % columns).checked_add_signed(right).filter(|&column| column < columns)?;
        Some((cell / columns).checked_add_signed(down)? * columns + column)
            .filter(|&next| ground.get(next).is_some_and(|&own| own != "#"))
    };
    let region = |walker: usize, boxes: &[usize]| {
        let (mut cells, mut done) = (vec![walker], 0);
        while let Some(&cell) = cells.get(done) {
            let fresh = WAYS.iter().filter_map(|&way| beside(cell, way));
            cells.extend(fresh.filter(|next| !boxes.contains(next) && !cells.contains(next)).collect_vec());
            done += 1;
        }
        cells.len()
    };
    let (room, mut fenced) = (region(walker, &[]).saturating_sub(boxes.len()), None);
    for _ in 0..150 {
        let (down, right) = WAYS[random.usize(..4)];
        let Some(next) = beside(walker, (down, right)).filter(|next| !boxes.contains(next)) else { continue };
        if let Some(behind) = boxes.iter_mut().find(|own| Some(**own) == beside(walker, (-down, -right))) {
            *behind = walker;
            if (4..room).contains(&region(next, &boxes)) {
                fenced = Some((next, boxes.clone()));
            }
        }
        walker = next;
    }
    fenced.unwrap_or((walker, boxes))
}

/// Cramped rooms in which boxes freeze and fence off corners. Most can be solved by plain pushes.
pub fn warehouse(random: &mut Rng) -> String {
    let (rows, columns, count) = (random.usize(3..=4), random.usize(4..=6), random.usize(2..=3));
    let (stores, mud) = (count + usize::from(chance(random, 25)), if chance(random, 25) { 2 } else { 0 });
    let walls = (rows * columns).saturating_sub(random.usize(13..=19));
    let glyphs = [vec!["@"], vec!["."; stores], vec!["~"; mud], vec!["#"; walls]].concat();
    let mut cells = scattered(random, rows * columns, "-", &glyphs);
    let walker = cells.iter().position(|&glyph| glyph == "@").unwrap();
    cells[walker] = "-";
    let (walker, boxes) =
        pulled(random, &cells, columns, walker, cells.iter().positions(|&glyph| glyph == ".").take(count).collect());
    cells[walker] = if cells[walker] == "." { "+" } else { "@" };
    let has_two_kinds = chance(random, 15);
    for (nth, cell) in boxes.into_iter().enumerate() {
        cells[cell] = [["$", "*"], ["b", "B"]][usize::from(has_two_kinds && nth == 0)][usize::from(cells[cell] == ".")];
    }
    const TWISTS: &[&str] = &[
        "move pull: [. Player x:Box] -> [Player x .] cost 2",
        "move kick: [Player x:Box . .] -> [Player . . x]",
        "move kick right down: [Player x:Box .] -> [Player . x] cost 0",
        "move swap right: [Player x:Box] -> [x Player] cost 3",
        "move hop right: [Player Box .] -> [. _ Player]",
        "move bump: [Player x:Box . Box] -> [Player . x _] cost 0",
        "move both: [Player x:Box y:Box .] -> [. Player x y]",
        "move cut down-right: slide Player cost 0",
        "move cut diagonal: [Player x:Box .] -> [. Player x]",
        "move dash right: [Player x:Box . .] -> [. . Player x]",
        "never some(right [Box Box])",
        "never Box at (2, 2) and Box at (2, 4)",
        "goal Player at (2, 2)",
        "goal no(down [Box Box])",
    ];
    let twist = if chance(random, 55) { pick(random, TWISTS) } else { "" };
    const AWKWARD: &[&str] = &[
        "[Player x:Box .] -> [. Player x] cost row(x)",
        "[. Player x:Box .] -> [. . Player x]",
        "[Player x:Box . .|edge] -> [. Player x _]",
    ];
    let push = if chance(random, 30) { pick(random, AWKWARD) } else { "[Player x:Box .] -> [. Player x]" };
    format!(
        "piece Player \"@\"\npiece Box \"$\" \"b\"\nfloor Store \".\"\nfloor Mud \"~\"\nempty \"-\"\nvoid \"#\"\n\
         glyph \"*\" = \"$\" on Store\nglyph \"B\" = \"b\" on Store\nglyph \"+\" = Player on Store\n\
         move walk {}: [Player . on plain|Store] -> [. Player] cost {}\nmove push: {push}\n{twist}\n\
         goal {}\nlevel: \"{}\"",
        if chance(random, 10) { "right vertical" } else { "" },
        pick(random, &["1", "0", "0"]),
        pick(random, &["all(Box on Store)", "all(Box on Store)", "all(Box on Store)", "count(Box on Store) >= 2"]),
        drawing(&cells, columns)
    )
}

/// Walks that pass doors, slide far or are followed by forced steps, and goals that see the walker.
pub fn dungeon(random: &mut Rng) -> String {
    const CAUTIOUS: &str = "move walk: [Hero . on not Pit] -> [. Hero]";
    let walk = pick(
        random,
        &[
            CAUTIOUS,
            CAUTIOUS,
            CAUTIOUS,
            "move walk: slide Hero",
            "move walk: slide Hero any distance",
            "move walk: slide Hero until blocked",
            "move walk: [Hero . on not Pit] -> [. Hero]\nmove wade: [Hero . on Pit] -> [. Hero] if keys > 0 cost 3",
            "move walk: [Hero . on not Pit] -> [. Hero] cost 0\nmove vault: [Hero Crate .] -> [. _ Hero]",
        ],
    );
    let forced = pick(
        random,
        &[
            "",
            "after each [Crate on Pit] -> [. on plain]",
            "after once [Crate on Pit] -> [. on plain]",
            "after settle down [Crate .] -> [. Crate]",
            "start settle down [Crate .] -> [. Crate]\nafter settle down [Crate .] -> [. Crate]",
            "after once down [Crate .] -> [. Crate]",
            "after each [Hero on Pit] -> [Hero on plain]",
            "after each [any on Pit] -> [_ on plain] if keys == 1",
            "after each right [Key Crate] -> [Crate Key]",
        ],
    );
    let goal = pick(
        random,
        &[
            "no(Key)",
            "no(Key) and Hero at (1, 1)",
            "some(Hero on Exit) and keys > 0",
            "no(Key) and no(Hero on Exit)",
            "some(Crate on Exit)",
            "no(any on Pit)",
        ],
    );
    let columns = random.usize(3..=5);
    let heroes = if chance(random, 10) { "@" } else { "." };
    let crate_or_wall = pick(random, &["$", "$", "#"]);
    let cells =
        scattered(random, 3 * columns, ".", &["@", heroes, "k", crate_or_wall, crate_or_wall, "^", "^", ">", "#"]);
    format!(
        "piece Hero \"@\"\npiece Key \"k\"\npiece Crate \"$\"\nfloor Pit \"^\"\nfloor Exit \">\"\nvoid \"#\"\ncounter keys 0..1\n{walk}\n\
         move take: [Hero Key] -> [. Hero] set keys = 1\nmove push: [Hero Crate .] -> [. Hero Crate]\n{forced}\ngoal {goal}\nlevel: \"{}\"",
        drawing(&cells, columns)
    )
}

/// Doors that a key opens for good, and doors that only look so.
pub fn doors(random: &mut Rng) -> String {
    const OPEN: &str = "move open: [Hero Door] -> [. Hero] if no(\"a\")";
    let open = pick(
        random,
        &[
            OPEN,
            OPEN,
            OPEN,
            OPEN,
            "move open: [Hero Door] -> [. Hero] if no(\"a\") or no(\"b\")",
            "move open: [Hero Door] -> [. Hero] if some(\"a\")",
            "move open: [Hero Door] -> [. Hero] if no(\"a\") cost 3",
            "move open right down: [Hero Door] -> [. Hero] if no(\"a\")",
            "move open horizontal: [Hero Door] -> [. Hero] if no(\"a\")\nmove open vertical: [Hero Door] -> [. Hero] if no(\"b\")",
        ],
    );
    const TWISTS: &[&str] = &[
        "move drop right: [Hero .] -> [\"a\" Hero]",
        "move shut down: [Hero .] -> [Door Hero]",
        "move hop: [Hero . .] -> [. . Hero]",
        "move hop: [Hero Door .] -> [. _ Hero]",
        "move hop: [Hero _ .] -> [. _ Hero]",
        "move throw: [Hero k:Key .] -> [Hero . k]",
        "never some(down [Hero Door])",
        "goal no(Door)",
    ];
    let twist = if chance(random, 40) { pick(random, TWISTS) } else { "" };
    let columns = random.usize(3..=5);
    let cells = scattered(random, 3 * columns, ".", &["@", "a", "b", "c", "D", "D", "#", "#"]);
    format!("{DOORS}move walk: slide Hero\n{open}\n{twist}\nlevel: \"{}\"", drawing(&cells, columns))
}

const DOORS: &str = "piece Hero \"@\"\npiece Key \"a\" \"b\" \"c\"\npiece Door \"D\"\nvoid \"#\"\n\
                     move take: [Hero Key] -> [. Hero]\ngoal no(Key)\n";

/// For each condition on a gate, a level that goes wrong without it.
pub fn false_gates() -> impl Iterator<Item = String> {
    const WALK: &str = "move walk: slide Hero";
    const OPEN: &str = "move open: [Hero Door] -> [. Hero]";
    let cases: [(&[&str], &str); 11] = [
        // No miss.
        (&[WALK, "move open: [Hero Door] -> [. Hero] if no(\"a\")"], "a.@.D.b.c"),
        // The condition does not last, or is not the same from both sides.
        (&[WALK, "move open: [Hero Door] -> [. Hero] if some(\"a\")", "goal Hero at (1, 1)"], "@.D.a"),
        (
            &[
                WALK,
                "move open right: [Hero Door] -> [. Hero]",
                "move open left: [Hero Door] -> [. Hero] if no(\"a\")",
                "goal Hero at (1, 1)",
            ],
            "a...@.D.b",
        ),
        // Opening has another cost, or goes one way only, or a way that no walk goes.
        (&[WALK, "move open: [Hero Door] -> [. Hero] cost 5", "goal Hero at (1, 1)"], "@.D.a"),
        (&[WALK, "move open right: [Hero Door] -> [. Hero]", "goal Hero at (1, 1)"], "@.D.a"),
        (&["move walk: [Hero .] -> [. Hero] if column(Hero) != 4", OPEN, "goal Hero at (1, 1)"], "@.D.a"),
        // Opening does more than a walk, or asks less.
        (&[WALK, "move open: [Hero Door] -> [\"b\" Hero]", "goal Hero at (1, 1)"], "@.D.a"),
        (
            &[
                "move walk horizontal: [Hero .] -> [. Hero] if some(\"a\")",
                "move climb vertical: slide Hero",
                OPEN,
                "goal Hero at (1, 2)",
            ],
            r"@D.\n##a",
        ),
        // A move, the goal or a `never` tells the door from an empty cell.
        (&[WALK, OPEN, "move hop: [Hero Door .] -> [. _ Hero]"], "@.D.a"),
        (&[WALK, OPEN, "goal no(Door)"], "a.@.D."),
        (&[WALK, OPEN, "never some(Door) and no(Key)"], "a.@.D."),
    ];
    cases.into_iter().map(|(rules, level)| format!("{DOORS}{}\nlevel: \"{level}\"", rules.join("\n")))
}

/// For each condition that random levels seldom put to the test, a level that goes wrong without it.
pub fn near_misses() -> impl Iterator<Item = String> {
    const WALK: &str = "move walk: slide Player cost 0";
    const CLIMB: &str = "move walk horizontal up: slide Player cost 0";
    const DRY: &str = "move walk: [Player on not Mud . on not Mud] -> [. Player] cost 0";
    const PUSH: &str = "move push: [Player Box .] -> [. Player Box]";
    const LEVEL_PUSH: &str = "move push horizontal: [Player Box .] -> [. Player Box]";
    const STORED: &str = "goal all(Box on Store)";
    let cases: [(&[&str], &str); 12] = [
        // No miss: of two corrals, only the first is tried.
        (&[WALK, PUSH, STORED], ".$@$."),
        // Only a push takes the walker over the mud, to the other side of a box and into its corral.
        (&[DRY, PUSH, STORED], r"#@$~~-.\n#-###-#\n.$----#"),
        // There is no way back from the first corral, or from the first cell of the region.
        (&[CLIMB, LEVEL_PUSH, STORED], r".$-##\n##-##\n##@$."),
        (&[CLIMB, LEVEL_PUSH, STORED], r"##-##\n.$@$."),
        // A push needs a box that is in no corral, and that can be taken away.
        (
            &[
                WALK,
                "move push right: [Box _ Player Box .] -> [_ _ . Player Box]",
                "move lift up: [Player Box .] -> [. Player Box]",
                STORED,
            ],
            r".####\n*-@$.\n--###",
        ),
        // A `never` forbids the push into the first corral, a position within a macro push, or one within a walk.
        (&[WALK, PUSH, "never Box at (1, 1) and Box at (1, 4)", STORED], ".$@$."),
        (&[WALK, PUSH, "never Box at (1, 2) and Box at (1, 5)", STORED], ".$@$-."),
        (&[WALK, PUSH, "never Player at (1, 3) and Box at (1, 5)", STORED], "@---$."),
        // A walk needs a box to vault over.
        (&["move walk: slide Player", "move vault: [Player Box .] -> [. _ Player]", PUSH, STORED], ".$--@--$."),
        // The last walk must leave the cells that the goal sees; and with two walkers there is none.
        (&[WALK, "move take: [Player Box] -> [. Player]", "goal no(Box) and no(Player on Store)"], "----@*"),
        (
            &[WALK, "move take: [Player Player Box] -> [. Player Player]", "goal no(Box) and Player at (1, 1)"],
            "@@----$",
        ),
        // A move ends in the middle of a corridor.
        (&[WALK, "move leap right: [Player Box . .] -> [. . . Player]", "goal no(Box)"], "@$----$--"),
    ];
    let written = cases.map(|(rules, level)| {
        format!(
            "piece Player \"@\"\npiece Box \"$\"\nfloor Store \".\"\nfloor Mud \"~\"\nempty \"-\"\nvoid \"#\"\n\
             glyph \"*\" = Box on Store\n{}\nlevel: \"{level}\"",
            rules.join("\n")
        )
    });
    let kept = [
        // As many homes as boxes, but on one cell.
        "piece Player \"@\"\npiece Box \"a\" \"b\"\nfloor Store \"*\"\nmove walk: slide Player\n\
         move push: [Player \"a\" .] -> [. Player \"b\"]\nmove push: [Player \"b\" .] -> [. Player \"a\"]\n\
         goal all(Box on Store)\nlevel: \"@a*.a.\\n......\"",
        include_str!("../../../tests/specs/shortcuts/walks-any-distance.puz"),
        include_str!("../../../tests/specs/shortcuts/walks-after-stirred.puz"),
    ];
    written.into_iter().chain(kept.map(str::to_owned))
}
