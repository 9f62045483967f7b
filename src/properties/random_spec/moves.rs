//! The moves of a random spec, and their steps.

use super::Writer;

impl Writer<'_> {
    fn direction(&mut self) -> &'static str {
        if self.grid != "fenced" && self.chance(12) {
            self.pick(&["down-right", "up-right"])
        } else {
            self.pick(&["right", "down", "left", "up"])
        }
    }

    pub(super) fn directions(&mut self) -> String {
        let named = self.pick(&[
            "horizontal",
            "vertical",
            "orthogonal",
            "orthogonal mirrored",
            "right down",
            "orthogonal diagonal",
        ]);
        (if self.chance(30) || named.ends_with(" diagonal") && self.grid == "fenced" {
            self.direction()
        } else {
            named
        })
        .to_owned()
    }

    pub(super) fn one_move(&mut self) -> String {
        let directions = if self.chance(8) {
            self.pick(&["fixed", "fixed mirrored"]).to_owned()
        } else {
            self.sometimes(40, Self::directions)
        };
        let is_directed = !directions.contains("fixed");
        self.is_faced = is_directed;
        let steps = if self.chance(65) {
            self.step(is_directed, 1)
        } else {
            self.several(3, " then ", |writer| writer.step(is_directed, 1))
        };
        let cost = self.sometimes(25, |writer| {
            format!(" cost {}", if writer.chance(60) { writer.random.usize(..4).to_string() } else { writer.number(1) })
        });
        format!("move {} {directions}: {steps}{cost}", self.pick(&["go", "go", "hop", "two-part"]))
    }

    pub(super) fn single_step(&mut self) -> String {
        format!("move go: {}", self.rule(true))
    }

    pub(super) fn errand(&mut self) -> String {
        self.is_walker_due = true;
        format!("move errand: {} cost {}", self.rule(true), self.random.usize(..3))
    }

    fn step(&mut self, is_directed: bool, depth: usize) -> String {
        let own = if is_directed { self.sometimes(15, Self::directions) } else { self.directions() };
        if is_directed && self.chance(self.variety / 4) {
            return self.pick(&["nudge", "sink"]).to_owned();
        }
        match self.random.usize(..20) {
            0..6 => {
                let name = match self.known('x') {
                    Some(name) if self.chance(40) => name + ":",
                    _ => self.sometimes(30, |writer| writer.fresh('x') + ":"),
                };
                let reach = self.pick(&["", "", "", "any distance", "any path", "until blocked"]);
                self.is_faced &= reach != "any path";
                format!(
                    "{own} slide {name}{} {} {reach}{}{}",
                    self.pieces(),
                    self.pick(&["", "", "", "lengthwise"]),
                    self.slide_clauses(reach),
                    self.guard()
                )
            }
            6..8 => format!("{own} {}", self.shove()),
            8..10 => self.forced(is_directed, depth),
            10 if depth > 0 => self.scoped(|writer| {
                format!("repeat ({})", writer.several(2, " then ", |writer| writer.step(is_directed, 0)))
            }),
            _ => self.rule(true),
        }
    }

    fn shove(&mut self) -> String {
        format!(
            "slide all {} {} {}{}",
            self.pieces(),
            self.pick(&["", "", "", "lengthwise"]),
            self.pick(&["", "until blocked"]),
            self.guard()
        )
    }

    pub(super) fn forced(&mut self, is_directed: bool, depth: usize) -> String {
        match self.pick(&["once", "once", "settle", "each", "each", "shove", "block"]) {
            "block" if depth > 0 => {
                format!("settle ({})", self.several(2, " then ", |writer| writer.forced(is_directed, 0)))
            }
            "shove" | "block" => {
                format!("{} {}", if is_directed && self.chance(30) { "" } else { self.direction() }, self.shove())
            }
            word => format!(
                "{word} {}",
                self.several(2, " else ", |writer| writer.scoped(|writer| writer.rule(word != "each")))
            ),
        }
    }

    pub(super) fn guard(&mut self) -> String {
        self.sometimes(20, |writer| format!(" if {}", writer.condition(1)))
    }
}
