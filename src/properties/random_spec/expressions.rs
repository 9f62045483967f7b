//! The numbers and conditions of a random spec.

use super::Writer;
use super::patterns::drawn;

impl Writer<'_> {
    fn things(&mut self, depth: usize) -> String {
        if self.chance(55) {
            return format!(
                "{}{}",
                self.class(),
                self.sometimes(if self.has_floors { 50 } else { 0 }, |writer| format!(" on {}", writer.floors()))
            );
        }
        self.scoped(|writer| {
            let pattern = writer.several(2, " ", |writer| {
                let (cells, _, columns) = writer.bracket();
                drawn(&cells, columns)
            });
            let is_led = writer.is_faced && writer.chance(writer.variety);
            let directions = if is_led { "facing" } else { writer.pick(&["", "fixed", "right", "vertical"]) };
            let outer = std::mem::replace(&mut writer.is_faced, directions != "fixed");
            let guard =
                writer.sometimes(if depth > 0 { 40 } else { 0 }, |writer| format!(" if {}", writer.condition(0)));
            writer.is_faced = outer;
            format!("{directions} {pattern}{guard}")
        })
    }

    pub(super) fn number(&mut self, depth: usize) -> String {
        if self.chance(self.variety) {
            return self.defined_number(depth);
        }
        match self.random.usize(..14) {
            0..3 if depth > 0 => format!(
                "({} {} {})",
                self.number(depth - 1),
                self.pick(&["+", "+", "-", "*", "/", "%"]),
                self.number(depth - 1)
            ),
            3 if depth > 0 => {
                format!("{}({}, abs(-{}))", self.pick(&["min", "max"]), self.number(depth - 1), self.number(depth - 1))
            }
            4..7 if let Some(name) = self.known('x') => {
                self.pick(&["{}", "{}", "row({})", "column({})"]).replace("{}", &name)
            }
            7 if let Some(name) = self.known('r') => format!("length({name})"),
            8 | 9 if self.has_counter => "n".to_owned(),
            10 if depth > 0 => format!("count({})", self.things(depth - 1)),
            11 => format!("{}({})", self.pick(&["row", "column"]), self.class()),
            _ => self.pick(&["0", "1", "1", "2", "2", "3", "rows", "columns"]).to_owned(),
        }
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        if self.chance(self.variety) {
            return self.defined_condition(depth);
        }
        match self.random.usize(..14) {
            0 | 1 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["and", "or"]), self.condition(depth - 1))
            }
            2 if depth > 0 => format!("not {}", self.condition(depth - 1)),
            3 | 4 if let Some(name) = self.known('x') => match self.known('x').filter(|other| *other != name) {
                Some(other) => format!("{name} {} {other}", self.pick(&["==", "!=", "<"])),
                None => format!("{name} is {}", if self.chance(15) { "edge".to_owned() } else { self.class() }),
            },
            5 | 6 if depth > 0 => format!("{}({})", self.pick(&["some", "no"]), self.things(depth - 1)),
            7 if self.has_floors => format!("all({} on {})", self.pieces(), self.floors()),
            8 => "sorted".to_owned(),
            9 | 10 => {
                format!("{} at ({}, {})", self.class().trim_start_matches("not "), self.number(0), self.number(0))
            }
            _ => format!(
                "{} {} {}",
                self.number(depth),
                self.pick(&["==", "==", "!=", "<", "<=", ">", ">="]),
                self.number(0)
            ),
        }
    }
}
