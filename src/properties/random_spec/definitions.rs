//! The parts of a random spec that have to do with labels as values, definitions and bodies.

use super::Writer;

const DEFINITIONS: &str = r#"table way: right -> 1, down -> 2, left -> 3, up -> 0 else 2
table worth: A -> 1, "b".."c" -> 2..3, . -> 0
table next: A -> "b", "b" -> "1", "1".."2" -> "2".."3", L -> . else A
table mark: right A -> "c", down A -> "2", left "b" -> L, right . -> A
table blend: A A -> 1, A "b" -> 2, . A -> 3, "1" A -> 0
table half: 0..3 -> 1, -2..-1 -> 0..1
let gap(u, v) = abs(row(u) - row(v)) + abs(column(u) - column(v))
let twice(u) = u + u
let either(u, v) = u or v
let recurs(u) = count([u]) > 1
let is_ahead(u) = some([v:N .] if v + way(facing) > u)
step nudge: [u .] -> [. u]
step sink: down slide all A | B | N until blocked"#;

const FLOOR_DEFINITIONS: &str = r#"table wear: F -> "p", "p" -> "4", "4" -> plain, plain -> F
table trail: right -> "p", left -> "5" else F"#;

impl Writer<'_> {
    /// With `joined` and `start`, at times.
    pub(super) fn definitions(&mut self) -> Vec<String> {
        let mut lines = vec![DEFINITIONS.to_owned()];
        if self.has_floors {
            lines.push(FLOOR_DEFINITIONS.to_owned());
        }
        if !["wrap", "fenced"].contains(&self.grid) && self.chance(self.variety * 3 / 2) {
            lines.push(self.several(2, "\n", |writer| writer.scoped(Self::joint)));
        }
        lines.push(self.sometimes(self.variety / 3, |writer| format!("start {}", writer.forced(false, 1))));
        lines
    }

    fn joint(&mut self) -> String {
        let (directions, name) = (self.sometimes(40, Self::directions), self.fresh('x'));
        let first = format!("{name}:{}", self.pieces());
        let second = if self.chance(30) { name } else { self.class() };
        (self.is_faced, self.is_in_joint) = (true, true);
        let guard = self.guard();
        (self.is_faced, self.is_in_joint) = (false, false);
        format!("joined {directions} [{first} {second}]{guard}")
    }

    /// `pushing` and `to`.
    pub(super) fn slide_clauses(&mut self, reach: &str) -> String {
        let may_push = reach != "any path" && self.grid != "wrap";
        let pushing =
            self.sometimes(if may_push { self.variety } else { 0 }, |writer| format!(" pushing {}", writer.pieces()));
        pushing + &self.sometimes(self.variety, |writer| format!(" to {}", writer.fresh('q')))
    }

    pub(super) fn computed_cell(&mut self, usual: &str) -> String {
        match self.random.usize(..4) {
            0 if self.has_floors => format!("{usual} on ({})", self.floor().unwrap_or("5".to_owned())),
            1 if self.has_floors => format!("{usual} on ({} + 3)", self.number(0)),
            _ => self.label(1).map_or(usual.to_owned(), |label| format!("({label})")),
        }
    }

    fn piece_variable(&mut self) -> Option<String> {
        self.known('q').filter(|_| self.chance(50)).or_else(|| self.known('x'))
    }

    fn placed_variable(&mut self) -> Option<String> {
        self.known('f').filter(|_| self.chance(40)).or_else(|| self.piece_variable())
    }

    fn label(&mut self, depth: usize) -> Option<String> {
        let name = self.piece_variable()?;
        Some(match self.random.usize(..6) {
            0 | 1 if depth > 0 => format!("next({})", self.label(depth - 1)?),
            2 if self.is_faced => format!("mark(facing, {name})"),
            3 if depth > 0 => format!("(if {} then {name} else {})", self.condition(0), self.label(depth - 1)?),
            4 => format!("next({name})"),
            _ => name,
        })
    }

    fn floor(&mut self) -> Option<String> {
        match self.random.usize(..3) {
            0 if self.is_faced && self.has_floors => Some("trail(facing)".to_owned()),
            1 => Some(format!("wear({})", self.known('f')?)),
            _ => self.known('f'),
        }
    }

    pub(super) fn defined_number(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.random.usize(..16) {
            0..6 if let Some(end) = self.known('q') => {
                self.pick(&["length({})", "row({})", "column({})"]).replace("{}", &end)
            }
            0 | 1 if let Some(floor) = self.floor() => floor,
            2 | 3 if let Some(label) = self.label(1) => format!("worth({label})"),
            4 if let Some((a, b)) = self.label(0).zip(self.label(0)) => format!("blend({a}, {b})"),
            5 | 6 if let Some((a, b)) = self.placed_variable().zip(self.placed_variable()) => format!("gap({a}, {b})"),
            7..10 if self.is_faced => "way(facing)".to_owned(),
            10 | 11 if depth > 0 => {
                format!("(if {} then {} else {})", self.condition(inner), self.number(inner), self.number(inner))
            }
            12 | 13 if depth > 0 => format!("{}({})", self.pick(&["twice", "half"]), self.number(depth)),
            14 if !self.is_in_joint => format!("bodies({})", self.pieces()),
            _ => self.pick(&["1", "2", "half(1)", "twice(1)"]).to_owned(),
        }
    }

    pub(super) fn defined_condition(&mut self, depth: usize) -> String {
        let (inner, equals) = (depth.saturating_sub(1), self.pick(&["==", "!="]));
        match self.random.usize(..14) {
            0 if let Some(floor) = self.floor() => format!("{floor} is {}", self.floors()),
            1 if let Some((a, b)) = self.floor().zip(self.floor()) => format!("{a} {equals} {b}"),
            2 if let Some(label) = self.label(1) => format!("{label} is {}", self.class()),
            3 if let Some((a, b)) = self.label(1).zip(self.label(0)) => format!("{a} {equals} {b}"),
            4 if let Some(label) = self.label(1) => format!("recurs({label})"),
            5..8 if let Some((a, b)) =
                self.placed_variable().zip(self.placed_variable()).filter(|_| !self.is_in_joint) =>
            {
                format!("joined({a}, {b})")
            }
            8 | 9 if self.is_faced => {
                format!("facing is {}", self.pick(&["right", "not up", "vertical", "orthogonal"]))
            }
            10 => format!("is_ahead({})", self.number(0)),
            11 if depth > 0 => format!("either({}, {})", self.condition(inner), self.condition(inner)),
            12 if depth > 0 => {
                format!("(if {} then {} else {})", self.condition(inner), self.condition(inner), self.condition(inner))
            }
            _ => format!("{} {} {}", self.defined_number(depth), self.pick(&["==", "!=", "<", ">="]), self.number(0)),
        }
    }
}
