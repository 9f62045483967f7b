//! The level of a random spec, and its goal.

use itertools::Itertools;

use super::{Cast, Writer, chance};

impl Writer<'_> {
    pub(super) fn goal_and_level(&mut self) -> String {
        let (rows, columns) = (self.random.usize(1..=3), self.random.usize(2..=4));
        let mut cells: Vec<&str> = Vec::new();
        for cell in 0..rows * columns {
            let beside = [cell.checked_sub(1), cell.checked_sub(columns)].into_iter().flatten().map(|near| cells[near]);
            let glyph = match beside.into_iter().find(|glyph| "RST".contains(glyph)) {
                Some(rigid) if self.chance(45) => rigid,
                _ if self.has_rigid && self.chance(20) => self.pick(&["R", "S", "T"]),
                _ if self.has_floors && self.chance(25) => self.pick(&["f", "f", "p", "q", "A", "4", "5"]),
                _ => self.pick(&[
                    ".", ".", ".", ".", ".", ".", ".", "a", "a", "a", "b", "c", "1", "2", "3", "l", "m", "w", "#",
                ]),
            };
            cells.push(glyph);
        }
        if self.cast == Cast::Walker {
            cells.iter_mut().filter(|cell| **cell == "w").for_each(|cell| *cell = ".");
            cells[self.random.usize(..rows * columns)] = "w";
        }
        let mut target = cells.clone();
        for _ in 0..self.random.usize(1..3) {
            let (a, b) = (self.random.usize(..target.len()), self.random.usize(..target.len()));
            target.swap(a, b);
        }
        let (wild, to_target) = match self.cast {
            Cast::Free | Cast::Defining => (12, 35),
            Cast::Walker => (12, 0),
            Cast::Target => (3, 100),
        };
        target.iter_mut().filter(|_| chance(self.random, wild)).for_each(|glyph| *glyph = "?");
        let goal = if self.chance(to_target) { "board == target".to_owned() } else { self.condition(2) };
        let (start, target) = (self.drawing(&cells, columns), self.drawing(&target, columns));
        format!("goal {goal}\nlevel: \"{start}\" target \"{target}\"")
    }

    fn drawing(&mut self, cells: &[&str], columns: usize) -> String {
        let rows = cells.chunks(columns);
        match self.grid {
            "words" => rows.map(|row| row.join(" ")).join("\\n"),
            "ragged" => rows
                .map(|row| row[..columns - usize::from(row[columns - 1] == "#" && cells.len() > columns)].concat())
                .join("\\n"),
            "fenced" => {
                let rim = format!("{}+", "+-".repeat(columns));
                let mut fence = |sign| if chance(self.random, 20) { sign } else { " " };
                let lines = rows.map(|row| {
                    let cells: String = row.iter().map(|glyph| format!("{glyph}{}", fence("|"))).collect();
                    format!("|{cells}\\n+{}", (0..columns).map(|_| format!("{}+", fence("-"))).join(""))
                });
                format!("{rim}\\n{}", lines.collect_vec().join("\\n"))
            }
            _ => rows.map(<[&str]>::concat).join("\\n"),
        }
    }
}
