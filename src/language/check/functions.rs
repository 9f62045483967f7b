//! Calls: of the functions that are built in, of `count` and its kin, and of definitions.

use itertools::Itertools;

use super::expressions::{as_name, negated_if};
use super::names::{Meaning, is_lower_case};
use super::values::Value;
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::{self, Expr, Form, Word};
use crate::puzzle::board::{Facing, Label};
use crate::puzzle::*;
use crate::text::diagnostic::{Code, Diagnostic, listing, plural, quote};
use crate::text::source::Span;

pub(super) const FUNCTIONS: [&str; 17] = [
    "abs",
    "all",
    "bodies",
    "clockwise",
    "column",
    "count",
    "joined",
    "length",
    "link",
    "linked",
    "max",
    "min",
    "no",
    "opposite",
    "row",
    "some",
    "sum",
];

/// The class that an argument is, if it is one.
fn as_class(argument: &Expr) -> Option<tree::Class> {
    match &*argument.form {
        Form::Subject(class) => Some(class.clone()),
        Form::Not(inner) if let Form::Subject(class) = &*inner.form => {
            Some(tree::Class { negated: true, ..class.clone() })
        }
        _ => None,
    }
}

impl<'a> Checker<'a> {
    /// What a name before `(` is declared as. Of the built-in functions, only a table, `let` or field takes the place.
    fn own_function(&mut self, name: &Word) -> Option<Meaning<'a>> {
        let kind = self.names.symbols[self.names.declared.get(&name.text)?.0].kind;
        let is_function = matches!(kind, SymbolKind::Table | SymbolKind::Let | SymbolKind::Field);
        if is_function || !FUNCTIONS.contains(&name.text.as_str()) { self.meaning(name) } else { None }
    }

    pub(super) fn call(&mut self, name: &Word, arguments: &[Expr], whole: &Span) -> Option<Value> {
        match self.own_function(name) {
            Some(Meaning::Field(field)) => return self.read_field(field, arguments, whole),
            Some(Meaning::Definition(definition)) => return self.apply(definition, arguments, whole),
            Some(Meaning::Table(function)) => return self.look_up(&function, arguments, whole),
            Some(Meaning::Broken) => return None,
            _ => {}
        }
        Some(Value::Number(match (name.text.as_str(), arguments) {
            ("abs", [value]) => self.number(value)?.then(Operator::Distance, Number::Literal(0), whole),
            ("min" | "max", [_, _, ..]) => {
                let operator = if name.text == "min" { Operator::Min } else { Operator::Max };
                self.each(arguments, Self::number)?.into_iter().reduce(|a, b| a.then(operator, b, whole))?
            }
            ("row", [subject]) => self.corner(Axis::Row, subject)?,
            ("column", [subject]) => self.corner(Axis::Column, subject)?,
            ("length", [subject]) => self.length(subject)?,
            ("bodies", [class]) => self.bodies(class, whole)?,
            ("joined", [a, b]) => return self.are_joined([a, b], whole).map(Value::Condition),
            ("link" | "linked", [a, b]) => {
                let [from, to] = self.two_cells(&name.text, [a, b])?;
                if name.text == "linked" {
                    return Some(Value::Condition(Condition::Linked(from, to)));
                }
                Number::Link(from, to)
            }
            ("opposite" | "clockwise", [direction]) => return self.turned(name, direction),
            ("sum", _) => {
                return self.fail(
                    Diagnostic::new(Code::TypeMismatch, "`sum` takes a number and a pattern, with `for` between them")
                        .at(whole, "no `for`")
                        .help("write it like `sum(c for [c:Coin])`; numbers are added with `+`"),
                );
            }
            (function, _) if FUNCTIONS.contains(&function) => {
                let wanted = match function {
                    "min" | "max" => "two or more values",
                    "joined" | "link" | "linked" => "two variables",
                    _ => "one value",
                };
                return self.fail(
                    Diagnostic::new(Code::TypeMismatch, format!("`{function}` takes {wanted}"))
                        .at(whole, format!("{} here", plural(arguments.len(), "value")))
                        .help("separate the values with commas"),
                );
            }
            _ => return self.unknown_function(name),
        }))
    }

    fn unknown_function<T>(&mut self, name: &Word) -> Option<T> {
        if self.names.all_excused || self.names.excused.contains(&name.text) {
            return None;
        }
        let own = self
            .names
            .symbols
            .iter()
            .take(self.most_candidates())
            .filter(|symbol| matches!(symbol.kind, SymbolKind::Table | SymbolKind::Let | SymbolKind::Field));
        let mistake = Diagnostic::new(Code::UnknownName, format!("there is no function called {}", quote(&name.text)))
            .at(&name.span, "unknown function")
            .help(format!("the functions are {}; `let` and `table` define more", listing(&FUNCTIONS, "and")))
            .suggest(&name.text, own.map(|symbol| symbol.name.as_str()).chain(FUNCTIONS));
        self.fail(mistake)
    }

    fn corner(&mut self, axis: Axis, subject: &Expr) -> Option<Number> {
        if let Some(name) = as_name(subject).filter(|name| is_lower_case(&name.text) && name.text != "any") {
            return Some(Number::Corner(axis, self.cell_variable(name)?.1));
        }
        match as_class(subject) {
            Some(class) => Some(Number::FirstCorner(axis, self.class(&class)?)),
            None => self.fail(
                Diagnostic::new(Code::TypeMismatch, "only a piece has a row and a column")
                    .at(&subject.span, "not a piece")
                    .help("name a variable or a class, as in `row(x)` or `row(King)`"),
            ),
        }
    }

    fn length(&mut self, subject: &Expr) -> Option<Number> {
        let Some(name) = as_name(subject) else {
            return self.fail(
                Diagnostic::new(Code::BadRun, "`length` takes the name of a run, or of a slide's end")
                    .at(&subject.span, "neither")
                    .help("name a run in a pattern, as in `r:any+`, or the end of a slide, as in `to q`"),
            );
        };
        let measured = self.matched(&name.text).filter(|matched| matched.has_length);
        let kind = measured.map_or(SymbolKind::Run, |matched| matched.kind);
        self.variable(name, kind).map(Number::Length)
    }

    fn bodies(&mut self, argument: &Expr, whole: &Span) -> Option<Number> {
        self.check_not_in_joint(whole)?;
        match as_class(argument) {
            Some(class) => self.class(&class).map(Number::Bodies),
            None => self.fail(
                Diagnostic::new(Code::TypeMismatch, "`bodies` takes a class of pieces")
                    .at(&argument.span, "not a class")
                    .help("write it like `bodies(Jelly)`"),
            ),
        }
    }

    fn are_joined(&mut self, pair: [&Expr; 2], whole: &Span) -> Option<Condition> {
        self.check_not_in_joint(whole)?;
        let [a, b] = self.two_cells("joined", pair)?;
        Some(Condition::Joined(a, b))
    }

    fn two_cells(&mut self, function: &str, pair: [&Expr; 2]) -> Option<[Variable; 2]> {
        let [a, b] = pair.map(|argument| match as_name(argument).filter(|name| is_lower_case(&name.text)) {
            Some(name) => self.cell_variable(name),
            None => self.fail(
                Diagnostic::new(Code::TypeMismatch, format!("`{function}` takes two variables"))
                    .at(&argument.span, "not a variable")
                    .help(format!("name the pieces first, as in `[x:Plug] [y:Socket]`, and write `{function}(x, y)`")),
            ),
        });
        Some([a?.1, b?.1])
    }

    pub(super) fn sum(&mut self, name: &Word, number: &Expr, search: &tree::Search, whole: &Span) -> Option<Value> {
        if name.text != "sum" || self.own_function(name).is_some() {
            let help = match name.text.as_str() {
                "sum" => "the spec's own `sum` takes the place of the built-in one: rename it",
                _ => "only `sum` takes `for`, as in `sum(c for [c:Coin])`",
            };
            let mistake = Diagnostic::new(Code::TypeMismatch, format!("{} does not add up matches", quote(&name.text)));
            return self.fail(mistake.at(&name.span, "followed by `for`").help(help));
        }
        let (search, number) = self.search_with(search, |checker| checker.number(number))?;
        Some(Value::Number(Number::Sum(Box::new(Sum { span: whole.clone(), search, number }))))
    }

    fn check_not_in_joint(&mut self, call: &Span) -> Option<()> {
        let Some(joint) = &self.scope.joint else { return Some(()) };
        self.fail(
            Diagnostic::new(Code::Recursive, "what is joined cannot depend on what is joined")
                .at(call, "this asks about bodies")
                .at(joint, "while they are defined here")
                .help("test the two cells themselves; pieces that are joined through others are one body anyway"),
        )
    }

    pub(super) fn tally(&mut self, name: &Word, things: Things, argument: &Span) -> Option<Value> {
        if matches!(&things, Things::Pieces(pieces) if pieces.class.only() == Some(Label::EDGE)) {
            return self.fail(
                Diagnostic::new(Code::BadClass, "`edge` is not on the board, so it cannot be counted")
                    .at(argument, "off the board")
                    .help("look for a piece beside it, as in `some([King edge])`"),
            );
        }
        match name.text.as_str() {
            "count" => Some(Value::Number(Number::Count(things))),
            "all" => self.fail(
                Diagnostic::new(Code::TypeMismatch, "`all` takes a class on floors")
                    .at(argument, "no floor here")
                    .help("write it like `all(Box on Store)`, or say with `no(…)` what must not be there"),
            ),
            word => Some(negated_if(word == "no", Condition::Exists(things))),
        }
    }

    /// A pattern in a condition, or after `joined`.
    pub(super) fn search(&mut self, written: &tree::Search) -> Option<Search> {
        let (search, ()) = self.search_with(written, |_| Some(()))?;
        Some(search)
    }

    /// The same, and a part that sees what its condition does.
    fn search_with<T>(
        &mut self,
        written: &tree::Search,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(Search, T)> {
        let only = self.maybe(&written.facing, Self::facing);
        let ways = match (&written.facing, &self.scope.heading) {
            (Some(_), Some(outer)) => {
                let directed = outer
                    .ways
                    .iter()
                    .filter_map(|(way, reason)| Some((Facing::toward(way.direction?), reason.clone())));
                directed.unique_by(|(facing, _)| *facing).collect()
            }
            _ => {
                let reason = written.directions.first().map_or(&written.brackets[0].span, |word| &word.span);
                self.facings(&written.directions).into_iter().map(|facing| (facing, reason.clone())).collect_vec()
            }
        };
        self.scoped(|checker| {
            let brackets = checker.left_side(&written.brackets);
            let repeats = std::mem::take(&mut checker.scope.repeats);
            let faces = brackets.as_ref().and_then(|brackets| checker.check_pattern_facings(brackets, &ways));
            let facings = ways.iter().map(|(facing, _)| *facing).collect();
            let ((part, guard), facing) =
                checker.headed(ways, |checker| (check(checker), checker.maybe(&written.guard, Self::condition)));
            let (brackets, part, guard, ()) = (brackets?, part?, guard?, faces?);
            checker.warn_of_search(written);
            let guard = checker.with_repeats(repeats, &brackets, guard);
            Some((Search { facings, only: only?, facing, brackets, guard }, part))
        })
    }
}
