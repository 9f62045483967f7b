//! Declared names, and the variables in scope.

use std::collections::HashSet;

use foldhash::HashMap;

use super::classes::Members;
use super::{Checker, duplicate};
use crate::language::syntax::tree::{Class, Word};
use crate::language::syntax::{DIRECTIONS, RESERVED};
use crate::puzzle::{Capture, Carried, Variable};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::Span;

/// A name with its declaration and its uses, for editors and for warnings.
#[derive(Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub span: Span,
    /// The statement that declares it, or the cell that binds it.
    pub declaration: Span,
    pub uses: Vec<Span>,
}

impl Symbol {
    /// The warning that nothing uses it.
    pub fn unused(&self) -> Diagnostic {
        Diagnostic::new(Code::Unused, format!("the {} `{}` is never used", self.kind.noun(), self.name))
            .at(&self.span, "declared here")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Piece,
    Floor,
    Group,
    Counter,
    Move,
    Variable,
    FloorVariable,
    Run,
}

impl SymbolKind {
    pub fn noun(self) -> &'static str {
        match self {
            SymbolKind::Piece => "piece",
            SymbolKind::Floor => "floor",
            SymbolKind::Group => "group",
            SymbolKind::Counter => "counter",
            SymbolKind::Move => "move",
            SymbolKind::Variable => "variable",
            SymbolKind::FloorVariable => "floor variable",
            SymbolKind::Run => "run",
        }
    }
}

#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Class(Members),
    /// A group that is resolved when first needed, since order does not matter.
    Group(&'a Class),
    Resolving,
    Counter(usize),
    Broken,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    pub symbols: Vec<Symbol>,
    /// The index of each name's symbol, and what it means.
    pub declared: HashMap<String, (usize, Meaning<'a>)>,
    /// Names in statements that did not parse, and names reported as unknown already.
    pub excused: HashSet<String>,
    /// A `use` failed, so any name might have been declared.
    pub all_excused: bool,
    pub group_depth: usize,
    /// The symbols of the variables that moves bind.
    pub move_variables: Vec<usize>,
}

/// The variables of one statement.
#[derive(Default)]
pub(super) struct Scope {
    pub visible: Vec<Bound>,
    pub count: usize,
    /// Counts the steps, to tell which variables are carried from one to another.
    pub step: usize,
    pub carried: Vec<Carried>,
    pub is_after: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub variable: Variable,
    pub symbol: usize,
    step: usize,
}

pub(super) fn is_lower_case(name: &str) -> bool {
    name.chars().next().is_some_and(char::is_lowercase)
}

pub(super) fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name) || DIRECTIONS.contains(&name)
}

fn recased(name: &str, upper: bool) -> String {
    let mut characters = name.chars();
    let first = characters.next().map(String::from).unwrap_or_default();
    (if upper { first.to_uppercase() } else { first.to_lowercase() }) + characters.as_str()
}

impl<'a> Checker<'a> {
    pub(super) fn add_symbol(&mut self, name: &Word, kind: SymbolKind, declaration: &Span) -> usize {
        let (span, declaration) = (name.span.clone(), declaration.clone());
        self.names.symbols.push(Symbol { name: name.text.clone(), kind, span, declaration, uses: Vec::new() });
        self.names.symbols.len() - 1
    }

    pub(super) fn declare(&mut self, name: &Word, kind: SymbolKind, statement: &Span, meaning: Meaning<'a>) {
        if let Some(&(first, _)) = self.names.declared.get(&name.text) {
            let message = format!("{} is declared twice", quote(&name.text));
            let help = "rename one of them; one `piece` or `floor` statement can list several glyphs";
            return self.report(duplicate(&message, &name.span, &self.names.symbols[first].span, help));
        }
        let wants_lower = kind == SymbolKind::Counter;
        if is_lower_case(&name.text) != wants_lower {
            let case = if wants_lower { "a lower-case letter" } else { "a capital" };
            let better = recased(&name.text, !wants_lower);
            let mistake = Diagnostic::new(Code::BadName, format!("the name of a {} starts with {case}", kind.noun()))
                .at(&name.span, "lower case is for variables and counters, all else for pieces and floors");
            self.report(if better == name.text {
                mistake.help(format!("put a lower-case letter first: `n{better}`"))
            } else {
                mistake.rewrite(&name.span, &better)
            });
            self.names.excused.extend([better, name.text.clone()]);
            return;
        }
        if wants_lower {
            self.check_not_reserved(name, "counter");
        }
        let symbol = self.add_symbol(name, kind, statement);
        self.names.declared.insert(name.text.clone(), (symbol, meaning));
    }

    fn check_not_reserved(&mut self, name: &Word, noun: &str) {
        if is_reserved(&name.text) {
            let what = if RESERVED.contains(&name.text.as_str()) { "a word of the language" } else { "a direction" };
            self.report(
                Diagnostic::new(Code::BadName, format!("a {noun} cannot be called `{}`", name.text))
                    .at(&name.span, format!("this is {what}"))
                    .help(format!("choose another name, such as `my_{}`", name.text)),
            );
        }
    }

    /// What a declared name means. Records the use.
    pub(super) fn meaning(&mut self, name: &Word) -> Option<Meaning<'a>> {
        let (symbol, meaning) = self.names.declared.get(&name.text)?;
        self.names.symbols[*symbol].uses.push(name.span.clone());
        Some(meaning.clone())
    }

    pub(super) fn counter(&mut self, name: &Word) -> Option<usize> {
        match self.meaning(name) {
            Some(Meaning::Counter(counter)) => Some(counter),
            _ => self.unknown(name, "counter", &[SymbolKind::Counter], &[]),
        }
    }

    /// Reports a name that is no `noun`, once, and suggests one of the given kinds or words.
    pub(super) fn unknown<T>(&mut self, name: &Word, noun: &str, kinds: &[SymbolKind], words: &[&str]) -> Option<T> {
        if self.names.all_excused || self.names.excused.contains(&name.text) {
            return None;
        }
        let symbols = &self.names.symbols;
        let in_reach =
            self.names.declared.values().map(|entry| entry.0).chain(self.scope.visible.iter().map(|b| b.symbol));
        let in_reach: Vec<&Symbol> = in_reach.map(|symbol| &symbols[symbol]).collect();
        let of_move = self.names.move_variables.iter().map(|&symbol| &symbols[symbol]).find(|s| s.name == name.text);
        let mistake = Diagnostic::new(Code::UnknownName, format!("there is no {noun} called {}", quote(&name.text)));
        let mistake = match (in_reach.iter().find(|symbol| symbol.name == name.text), of_move) {
            (Some(other), _) => mistake
                .at(&name.span, format!("a {noun} is needed here"))
                .at(&other.span, format!("this is a {}", other.kind.noun()))
                .help(format!("name a {noun} instead")),
            (None, Some(variable)) if self.scope.is_after => mistake
                .at(&name.span, "not known here")
                .at(&variable.span, "`after` does not see a move's variables")
                .help("join this step to the move with `then`"),
            _ => {
                let help = match kinds.first() {
                    Some(SymbolKind::Piece) => format!("declare it, as in `piece {} \"x\"`", recased(&name.text, true)),
                    Some(SymbolKind::Floor) => format!("declare it, as in `floor {} \"x\"`", recased(&name.text, true)),
                    Some(SymbolKind::Counter) if name.text == "distance" => {
                        "to count the cells of a slide, write it with a run: `[Car way:.+] -> [way Car] cost length(way)`"
                            .to_owned()
                    }
                    Some(SymbolKind::Counter) => format!("declare it, as in `counter {} 0..9`", name.text),
                    _ => format!("name it on the left side first, as in `[{} .]`", name.text),
                };
                let near =
                    in_reach.iter().filter(|symbol| kinds.contains(&symbol.kind)).map(|symbol| symbol.name.as_str());
                mistake.at(&name.span, "not declared").help(help).suggest(&name.text, near.chain(words.iter().copied()))
            }
        };
        self.names.excused.insert(name.text.clone());
        self.fail(mistake)
    }

    pub(super) fn bound(&self, name: &str) -> Option<(Bound, SymbolKind)> {
        let bound = self.scope.visible.iter().find(|bound| self.names.symbols[bound.symbol].name == name)?;
        Some((*bound, self.names.symbols[bound.symbol].kind))
    }

    /// A variable that must be bound, and of the given kind. `usage` says what of it is needed.
    pub(super) fn variable(
        &mut self,
        name: &Word,
        kind: SymbolKind,
        usage: fn(Variable) -> Carried,
    ) -> Option<Variable> {
        let Some((bound, found)) = self.bound(&name.text) else {
            return self.unknown(name, kind.noun(), &[kind, SymbolKind::Piece], &[]);
        };
        let symbol = &mut self.names.symbols[bound.symbol];
        symbol.uses.push(name.span.clone());
        if found != kind {
            let (code, help) = match found {
                SymbolKind::Run => (Code::BadRun, "a run stands once on each side, and otherwise only in `length(…)`"),
                SymbolKind::FloorVariable => {
                    (Code::TypeMismatch, "a floor variable stands only after `on`, in brackets")
                }
                _ if kind == SymbolKind::Run => (Code::BadRun, "a run is named like `r:any+`"),
                _ => (Code::TypeMismatch, "give the floor a name of its own, as in `on f`"),
            };
            let mistake =
                Diagnostic::new(code, format!("`{}` is a {}, not a {}", name.text, found.noun(), kind.noun()))
                    .at(&name.span, format!("used as a {} here", kind.noun()))
                    .at(&symbol.span, "named here")
                    .help(help);
            return self.fail(mistake);
        }
        if bound.step != self.scope.step && !self.scope.carried.contains(&usage(bound.variable)) {
            self.scope.carried.push(usage(bound.variable));
        }
        Some(bound.variable)
    }

    /// A name on the left side: it binds a variable, or repeats one.
    pub(super) fn capture(&mut self, name: &Word, kind: SymbolKind, cell: &Span) -> Option<Capture> {
        if let Some((bound, found)) = self.bound(&name.text) {
            if (kind, found) == (SymbolKind::Run, SymbolKind::Run) {
                let mistake = Diagnostic::new(Code::BadRun, format!("the run `{}` is named twice", name.text))
                    .at(&name.span, "again here")
                    .at(&self.names.symbols[bound.symbol].span, "first here")
                    .help("give each run its own name; runs cannot be compared");
                return self.fail(mistake);
            }
            return self.variable(name, kind, Carried::Content).map(Capture::Same);
        }
        if !is_lower_case(&name.text) {
            self.report(
                Diagnostic::new(Code::BadName, "the name of a variable starts with a lower-case letter")
                    .at(&name.span, "capitals are for pieces and floors")
                    .help("write it like `x:Box`"),
            );
        } else if let Some(&(counter, _)) = self.names.declared.get(&name.text) {
            self.report(
                Diagnostic::new(Code::BadName, format!("`{}` is both a counter and a variable", name.text))
                    .at(&name.span, "a variable here")
                    .at(&self.names.symbols[counter].span, "a counter here")
                    .help("rename the variable"),
            );
        } else {
            self.check_not_reserved(name, "variable");
        }
        let variable = Variable(self.scope.count);
        self.scope.count += 1;
        self.puzzle.variables = self.puzzle.variables.max(self.scope.count);
        let symbol = self.add_symbol(name, kind, cell);
        self.warn_of_variable(symbol);
        self.scope.visible.push(Bound { variable, symbol, step: self.scope.step });
        Some(Capture::Bind(variable))
    }

    /// Checks a part whose variables do not outlive it.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.visible.len();
        let checked = check(self);
        self.scope.visible.truncate(outer);
        checked
    }
}
