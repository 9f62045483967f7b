//! Declared names.

use std::collections::HashSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::classes::Members;
use super::definitions::Definition;
use super::tables::Function;
use super::{Checker, duplicate};
use crate::language::syntax::tree::{Class, Word};
use crate::language::syntax::{DIRECTIONS, RESERVED};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Place, Span};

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
    Field,
    Table,
    Let,
    Step,
    Parameter,
    Move,
    Variable,
    FloorVariable,
    Run,
    Choice,
}

impl SymbolKind {
    pub fn noun(self) -> &'static str {
        match self {
            SymbolKind::Piece => "piece",
            SymbolKind::Floor => "floor",
            SymbolKind::Group => "group",
            SymbolKind::Counter => "counter",
            SymbolKind::Field => "field",
            SymbolKind::Choice => "choice",
            SymbolKind::Table => "table",
            SymbolKind::Let => "definition",
            SymbolKind::Step => "step",
            SymbolKind::Parameter => "parameter",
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
    Field(usize),
    Table(Rc<Function>),
    Definition(Definition<'a>),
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
    /// Of the ranges in tables.
    pub range_members: u64,
    /// The symbols of the variables that moves bind, the first of each name.
    pub move_variables: HashMap<String, usize>,
    /// The symbols of pieces, floors and groups, by their names in lower case.
    pub uncased: HashMap<String, Vec<usize>>,
    /// The symbols of variables and parameters. One inside a definition has one symbol, however often that is used.
    pub locals: HashMap<Place, usize>,
}

pub(super) fn is_lower_case(name: &str) -> bool {
    name.chars().next().is_some_and(char::is_lowercase)
}

pub(super) fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name) || DIRECTIONS.contains(&name)
}

fn recased(name: &str, upper: bool) -> String {
    if !upper && !name.contains(char::is_lowercase) {
        return name.to_lowercase();
    }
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
            let help = match kind {
                SymbolKind::Table | SymbolKind::Let | SymbolKind::Step | SymbolKind::Field => "rename one of them",
                _ => "rename one of them; one `piece` or `floor` statement can list several glyphs",
            };
            return self.report(duplicate(&message, &name.span, &self.names.symbols[first].span, help));
        }
        let wants_lower = !matches!(kind, SymbolKind::Piece | SymbolKind::Floor | SymbolKind::Group);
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
            self.check_not_reserved(name, kind.noun());
        }
        let symbol = self.add_symbol(name, kind, statement);
        self.names.declared.insert(name.text.clone(), (symbol, meaning));
        if !wants_lower {
            self.names.uncased.entry(name.text.to_lowercase()).or_default().push(symbol);
        }
    }

    pub(super) fn check_not_reserved(&mut self, name: &Word, noun: &str) {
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

    /// How many names a misspelt one is compared with. Only the first mistakes get a guess, as each looks at all names.
    pub(super) fn most_candidates(&self) -> usize {
        const GUESSES: usize = 100;
        if self.diagnostics.len() < GUESSES { usize::MAX } else { 0 }
    }

    /// Reports a name that is no `noun`, once, and suggests one of the given kinds or words.
    pub(super) fn unknown<T>(&mut self, name: &Word, noun: &str, kinds: &[SymbolKind], words: &[&str]) -> Option<T> {
        if self.names.all_excused || self.names.excused.contains(&name.text) {
            return None;
        }
        let symbols = &self.names.symbols;
        let namesake = self.names.declared.get(&name.text).map(|entry| entry.0);
        let namesake = namesake.or(self.bound(&name.text).map(|bound| bound.symbol)).map(|symbol| &symbols[symbol]);
        let of_move = self.names.move_variables.get(&name.text).map(|&symbol| &symbols[symbol]);
        let mistake = Diagnostic::new(Code::UnknownName, format!("there is no {noun} called {}", quote(&name.text)));
        let mistake = match (namesake, of_move) {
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
                    Some(SymbolKind::Counter | SymbolKind::Variable | SymbolKind::FloorVariable | SymbolKind::Run)
                        if let Some(within) = &self.scope.within_let =>
                    {
                        format!("a `let` sees no variable but its parameters: write `let {within}({})`", name.text)
                    }
                    Some(SymbolKind::Field) => format!("declare it, as in `field {} 0..3 of Box`", name.text),
                    Some(SymbolKind::Step) => format!("define it, as in `step {}: …`", name.text),
                    Some(SymbolKind::Piece) => format!("declare it, as in `piece {} \"x\"`", recased(&name.text, true)),
                    Some(SymbolKind::Floor) => format!("declare it, as in `floor {} \"x\"`", recased(&name.text, true)),
                    Some(SymbolKind::Counter) if name.text == "distance" => {
                        "to count the cells of a slide, name its end: `slide Car any distance to q cost length(q)`"
                            .to_owned()
                    }
                    Some(SymbolKind::Counter) => format!("declare it, as in `counter {} 0..9`", name.text),
                    _ => format!("name it on the left side first, as in `[{} .]`", name.text),
                };
                let declared = self.names.declared.values().map(|entry| entry.0);
                let in_reach = declared.chain(self.scope.visible.iter().map(|bound| bound.symbol));
                let in_reach = in_reach.take(self.most_candidates()).map(|symbol| &symbols[symbol]);
                let near = in_reach.filter(|symbol| kinds.contains(&symbol.kind)).map(|symbol| symbol.name.as_str());
                mistake.at(&name.span, "not declared").help(help).suggest(&name.text, near.chain(words.iter().copied()))
            }
        };
        self.names.excused.insert(name.text.clone());
        self.fail(mistake)
    }
}
