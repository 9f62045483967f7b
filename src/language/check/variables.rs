//! The variables and parameters that are in scope.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::choices::misused_choice;
use super::definitions::Argument;
use super::directions::Heading;
use super::names::is_lower_case;
use super::repeats::Repeat;
use super::values::Value;
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::Word;
use crate::puzzle::{Capture, Layer, Number, Variable};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

/// What is known within one statement.
#[derive(Default)]
pub(super) struct Scope {
    pub visible: Vec<Bound>,
    pub count: usize,
    /// What `facing` stands for; `None` outside any rule, slide, pattern or cost.
    pub heading: Option<Heading>,
    /// Whether it has made a difference so far which way the move faces.
    pub faces_the_move: bool,
    pub is_after: bool,
    /// The statement, if it is a `joined`.
    pub joint: Option<Span>,
    /// The name, if the statement is a `let`.
    pub within_let: Option<String>,
    /// Those of the pattern or slide at hand.
    pub repeats: Vec<Repeat>,
    /// The indices of the labels that a variable can hold, where they are known.
    pub labels: HashMap<Variable, FixedBitSet>,
    /// The words and signs that its definitions have come to.
    pub written_out: usize,
}

#[derive(Clone)]
pub(super) struct Bound {
    pub symbol: usize,
    pub holds: Held,
}

#[derive(Clone)]
pub(super) enum Held {
    Match(Matched),
    /// A choice, or a parameter whose argument is more than a variable.
    Value(Rc<Argument>),
    /// A parameter, while its `let` is checked apart from any use.
    Unknown,
}

/// A variable that a pattern or a slide has bound.
#[derive(Clone, Copy)]
pub(super) struct Matched {
    pub variable: Variable,
    pub kind: SymbolKind,
    /// It is a run, or the end of a slide.
    pub has_length: bool,
}

impl Checker<'_> {
    pub(super) fn bound(&self, name: &str) -> Option<&Bound> {
        self.scope.visible.iter().find(|bound| self.names.symbols[bound.symbol].name == name)
    }

    pub(super) fn matched(&self, name: &str) -> Option<Matched> {
        if let Held::Match(matched) = self.bound(name)?.holds { Some(matched) } else { None }
    }

    /// What a name in scope holds. Records the use.
    pub(super) fn held(&mut self, name: &Word) -> Option<Held> {
        let Bound { symbol, holds } = self.bound(&name.text)?.clone();
        self.names.symbols[symbol].uses.push(name.span.clone());
        Some(holds)
    }

    /// A variable that must be bound, and of the given kind.
    pub(super) fn variable(&mut self, name: &Word, kind: SymbolKind) -> Option<Variable> {
        let matched = match self.held(name) {
            None => return self.unknown(name, kind.noun(), &[kind, SymbolKind::Parameter, SymbolKind::Piece], &[]),
            Some(Held::Unknown) => return None,
            Some(Held::Match(matched)) => matched,
            Some(Held::Value(argument)) if argument.is_chosen => return self.fail(misused_choice(name, &argument)),
            Some(Held::Value(argument)) => {
                return self.fail(
                    Diagnostic::new(Code::TypeMismatch, format!("`{}` must be a {} here", name.text, kind.noun()))
                        .at(&name.span, "only what was matched has a place and a length")
                        .at(&argument.span, "but this is only a value")
                        .help("pass a variable that a pattern or a slide has bound"),
                );
            }
        };
        if matched.kind != kind {
            let (code, help) = match matched.kind {
                SymbolKind::Run => (Code::BadRun, "a run stands once on each side, and otherwise only in `length(…)`"),
                _ if kind == SymbolKind::Run => {
                    (Code::BadRun, "name a run, like `r:any+`, or a slide's end, like `to q`")
                }
                SymbolKind::FloorVariable => (Code::TypeMismatch, "in brackets, a floor variable stands after `on`"),
                _ => (Code::TypeMismatch, "give the floor a name of its own, as in `on f`"),
            };
            let message = format!("`{}` is a {}, not a {}", name.text, matched.kind.noun(), kind.noun());
            let named = &self.names.symbols[self.bound(&name.text)?.symbol].span;
            let mistake = Diagnostic::new(code, message)
                .at(&name.span, format!("used as a {} here", kind.noun()))
                .at(named, "named here");
            return self.fail(mistake.help(help));
        }
        Some(matched.variable)
    }

    /// A variable of either layer, and which that is.
    pub(super) fn cell_variable(&mut self, name: &Word) -> Option<(Layer, Variable)> {
        let (layer, kind) = match self.matched(&name.text).map(|matched| matched.kind) {
            Some(SymbolKind::FloorVariable) => (Layer::Floor, SymbolKind::FloorVariable),
            _ => (Layer::Piece, SymbolKind::Variable),
        };
        Some((layer, self.variable(name, kind)?))
    }

    /// A name on the left side: it binds a variable, or repeats one.
    pub(super) fn capture(&mut self, name: &Word, kind: SymbolKind, cell: &Span) -> Option<Capture> {
        let Some(Bound { symbol, holds }) = self.bound(&name.text).cloned() else {
            return Some(Capture::Bind(self.bind(name, kind, cell, kind == SymbolKind::Run)));
        };
        let layer = if kind == SymbolKind::FloorVariable { Layer::Floor } else { Layer::Piece };
        match &holds {
            Held::Match(Matched { kind: SymbolKind::Run, .. }) if kind == SymbolKind::Run => self.fail(
                Diagnostic::new(Code::BadRun, format!("the run `{}` is named twice", name.text))
                    .at(&name.span, "again here")
                    .at(&self.names.symbols[symbol].span, "first here")
                    .help("give each run its own name; runs cannot be compared"),
            ),
            Held::Value(argument)
                if let Value::Label(label) = &argument.value
                    && label.layer == layer
                    && kind != SymbolKind::Run =>
            {
                self.held(name);
                self.write_out(argument.size, argument.depth, &name.span)?;
                Some(self.repeat(layer, label.index.clone()))
            }
            _ => match self.variable(name, kind)? {
                first if self.may_have_fields(layer, first) => Some(self.repeat(layer, Number::Label(layer, first))),
                first => Some(Capture::Same(first)),
            },
        }
    }

    pub(super) fn fresh_variable(&mut self) -> Variable {
        self.scope.count += 1;
        self.puzzle.variables = self.puzzle.variables.max(self.scope.count);
        Variable(self.scope.count - 1)
    }

    /// Brings a new variable into scope.
    pub(super) fn bind(&mut self, name: &Word, kind: SymbolKind, cell: &Span, has_length: bool) -> Variable {
        let (symbol, variable) = (self.local_symbol(name, kind, cell), self.fresh_variable());
        let holds = Held::Match(Matched { variable, kind, has_length });
        self.scope.visible.push(Bound { symbol, holds });
        variable
    }

    /// The symbol of a variable or parameter. Its name is checked when it is first met.
    pub(super) fn local_symbol(&mut self, name: &Word, kind: SymbolKind, declaration: &Span) -> usize {
        if let Some(&symbol) = self.names.locals.get(&name.span.place()) {
            return symbol;
        }
        if !is_lower_case(&name.text) {
            let help = if matches!(kind, SymbolKind::Parameter | SymbolKind::Choice) {
                "write it like `x`"
            } else {
                "write it like `x:Box`"
            };
            self.report(
                Diagnostic::new(Code::BadName, "the name of a variable starts with a lower-case letter")
                    .at(&name.span, "capitals are for pieces and floors")
                    .help(help),
            );
        } else if let Some(&(other, _)) = self.names.declared.get(&name.text) {
            let (other, noun) = (&self.names.symbols[other].span, self.names.symbols[other].kind.noun());
            self.report(
                Diagnostic::new(Code::BadName, format!("`{}` is both a {noun} and a variable", name.text))
                    .at(&name.span, "a variable here")
                    .at(other, format!("a {noun} here"))
                    .help("rename the variable"),
            );
        } else {
            self.check_not_reserved(name, "variable");
        }
        let symbol = self.add_symbol(name, kind, declaration);
        self.names.locals.insert(name.span.place(), symbol);
        if !matches!(kind, SymbolKind::Parameter | SymbolKind::Choice) {
            self.warn_of_variable(symbol);
        }
        symbol
    }

    /// Checks a part whose variables do not outlive it.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.visible.len();
        let checked = check(self);
        self.scope.visible.truncate(outer);
        checked
    }
}
