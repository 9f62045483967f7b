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
