//! `let` and `step`. Each is checked once by itself, and then written out wherever it is used, so that nothing after the
//! checker knows of them.

use std::rc::Rc;

use foldhash::HashMap;

use super::directions::Heading;
use super::expressions::as_name;
use super::names::Meaning;
use super::steps::Context;
use super::values::Value;
use super::variables::{Bound, Held, Scope};
use super::{Checker, SymbolKind, duplicate};
use crate::language::syntax::size;
use crate::language::syntax::tree::{self, Body, Expr, Statement, Word};
use crate::puzzle::{Condition, Number, Reach, Step};
use crate::text::diagnostic::{Code, Diagnostic, grouped, plural};
use crate::text::limits;
use crate::text::source::Span;

#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    name: &'a Word,
    body: Defined<'a>,
    /// Its words and signs.
    size: usize,
}

#[derive(Clone, Copy)]
enum Defined<'a> {
    Let(&'a tree::Let),
    Steps(&'a [tree::Step]),
}

#[derive(Clone)]
enum Verdict {
    Pending,
    Sound(Steering),
    Broken,
}

/// The steps that bear on the directions of their move: the first of each kind.
#[derive(Clone, Default)]
pub(super) struct Steering {
    pub any_path: Option<Span>,
    pub cycle: Option<Span>,
}

/// What is passed for a parameter, unless that is a variable.
pub(super) struct Argument {
    pub value: Value,
    pub span: Span,
    /// The words and signs, and the depth, that each use of the parameter adds.
    pub size: usize,
    pub depth: usize,
    /// It is no argument, but what `choose` has bound.
    pub is_chosen: bool,
}

#[derive(Default)]
pub(super) struct Expansion {
    verdicts: HashMap<String, Verdict>,
    /// The use that is being written out; of several inside each other, the outermost.
    site: Option<Span>,
    depth: usize,
    /// The greatest depth within the argument at hand.
    deepest: usize,
    written_out: usize,
    is_over_limit: bool,
}

impl Expansion {
    /// A definition that is written out has no mistake by itself, so the use has a share in any that shows.
    pub fn blame(&self, diagnostic: Diagnostic) -> Diagnostic {
        match &self.site {
            Some(site) if diagnostic.labels.iter().all(|label| label.span != *site) => diagnostic.at(site, "used here"),
            _ => diagnostic,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn definitions(&mut self, statements: &'a [Statement]) {
        let mut definitions = Vec::new();
        for Statement { span, body } in statements {
            let (name, kind, body) = match body {
                Body::Table(table) => {
                    let meaning =
                        self.table(table).map_or(Meaning::Broken, |function| Meaning::Table(Rc::new(function)));
                    self.declare(&table.name, SymbolKind::Table, span, meaning);
                    continue;
                }
                Body::Let(written) => (&written.name, SymbolKind::Let, Defined::Let(written)),
                Body::Step(name, steps) => (name, SymbolKind::Step, Defined::Steps(steps)),
                _ => continue,
            };
            definitions.push(Definition { name, body, size: size(span) });
            self.declare(name, kind, span, Meaning::Definition(definitions[definitions.len() - 1]));
        }
        for definition in definitions {
            self.verdict(definition, &definition.name.span);
        }
    }

    /// Checks a definition apart from any use, unless that has been done.
    fn verdict(&mut self, definition: Definition<'a>, site: &Span) -> Verdict {
        let name = &definition.name.text;
        match self.expansion.verdicts.get(name).cloned() {
            Some(Verdict::Pending) => {
                self.report(
                    Diagnostic::new(Code::Recursive, format!("`{name}` refers to itself"))
                        .at(site, "used here")
                        .at(&definition.name.span, "while it is defined here")
                        .help(
                            "a definition is written out where it is used; to go on and on, write `repeat` or `settle`",
                        ),
                );
                return Verdict::Broken;
            }
            Some(verdict) => return verdict,
            None => self.expansion.verdicts.insert(name.clone(), Verdict::Pending),
        };
        let (scope, outer_site) = (std::mem::take(&mut self.scope), self.expansion.site.take());
        let (reported, variables) = (self.diagnostics.len(), self.puzzle.variables);
        self.nested(site, |checker| {
            match definition.body {
                Defined::Let(written) => checker.let_alone(written),
                Defined::Steps(steps) => drop(checker.steps(steps, Context::default())),
            }
            Some(())
        });
        let is_sound = !self.expansion.is_over_limit && !self.diagnostics[reported..].iter().any(Diagnostic::is_error);
        (self.scope, self.expansion.site, self.puzzle.variables) = (scope, outer_site, variables);
        let verdict = match definition.body {
            _ if !is_sound => Verdict::Broken,
            Defined::Let(_) => Verdict::Sound(Steering::default()),
            Defined::Steps(steps) => Verdict::Sound(self.steering(steps)),
        };
        self.expansion.verdicts.insert(name.clone(), verdict.clone());
        verdict
    }

    fn let_alone(&mut self, written: &tree::Let) {
        self.scope = Scope {
            heading: Some(Heading::default()),
            within_let: Some(written.name.text.clone()),
            ..Scope::default()
        };
        for name in &written.parameters {
            if let Some(first) = self.bound(&name.text).map(|bound| &self.names.symbols[bound.symbol].span) {
                let message = format!("two parameters are called `{}`", name.text);
                self.report(duplicate(&message, &name.span, first, "rename one of them"));
            }
            let symbol = self.local_symbol(name, SymbolKind::Parameter, &name.span);
            self.scope.visible.push(Bound { symbol, holds: Held::Unknown });
        }
        self.value(&written.body);
    }

    /// Of the steps, and of those that they name.
    pub(super) fn steering(&self, steps: &[tree::Step]) -> Steering {
        let each = steps.iter().map(|step| match step {
            tree::Step::Slide(slide) => {
                let path = slide.reaches.iter().find(|(reach, _)| *reach == Reach::AnyPath);
                Steering { any_path: path.map(|(_, span)| span.clone()), cycle: None }
            }
            tree::Step::Cycle(cycle) => Steering { any_path: None, cycle: Some(cycle.span.clone()) },
            tree::Step::Block(_, steps) => self.steering(steps),
            tree::Step::Named(name) if let Some(Verdict::Sound(own)) = self.expansion.verdicts.get(&name.text) => {
                own.clone()
            }
            _ => Steering::default(),
        });
        each.fold(Steering::default(), |a, b| Steering {
            any_path: a.any_path.or(b.any_path),
            cycle: a.cycle.or(b.cycle),
        })
    }

    pub(super) fn named_steps(&mut self, name: &Word, context: Context) -> Option<Vec<Step>> {
        match self.meaning(name) {
            Some(Meaning::Definition(definition @ Definition { body: Defined::Steps(steps), .. })) => {
                self.expanded(definition, &name.span, Vec::new(), |checker| checker.steps(steps, context))
            }
            _ => self.unknown(name, "step", &[SymbolKind::Step], &[]),
        }
    }

    /// The value of a `let` for the given arguments.
    pub(super) fn apply(&mut self, definition: Definition<'a>, arguments: &[Expr], whole: &Span) -> Option<Value> {
        let name = definition.name;
        let Defined::Let(written) = definition.body else {
            return self.fail(
                Diagnostic::new(Code::TypeMismatch, format!("`{}` is a step, and has no value", name.text))
                    .at(whole, "a value is needed here")
                    .at(&name.span, "a step")
                    .help("a step stands after `:` or `then`; an expression is named with `let`"),
            );
        };
        let held = self.each(arguments, Self::argument);
        if arguments.len() != written.parameters.len() {
            return self.fail(wrong_arguments(name, written.parameters.len(), arguments.len(), whole));
        }
        let Verdict::Sound(_) = self.verdict(definition, whole) else { return None };
        let (mut parameters, mut worked_out) = (Vec::new(), Vec::new());
        for (parameter, holds) in written.parameters.iter().zip(held?) {
            if let Held::Value(argument) = &holds
                && let Some(first) = working_out(&argument.value)
            {
                worked_out.push(first);
            }
            parameters
                .push(Bound { symbol: self.local_symbol(parameter, SymbolKind::Parameter, &parameter.span), holds });
        }
        let value = self.expanded(definition, whole, parameters, |checker| checker.value(&written.body))?;
        Some(value.after(worked_out))
    }

    fn argument(&mut self, written: &Expr) -> Option<Held> {
        if let Some(held) = as_name(written).and_then(|name| self.held(name)) {
            if let Held::Value(argument) = &held {
                self.write_out(argument.size, argument.depth, &written.span)?;
            }
            return Some(held);
        }
        let (depth, before) = (self.expansion.depth, self.scope.written_out);
        let outer = std::mem::replace(&mut self.expansion.deepest, depth);
        let value = self.nested(&written.span, |checker| checker.value(written));
        let (size, depth) = (size(&written.span) + self.scope.written_out - before, self.expansion.deepest - depth);
        self.expansion.deepest = self.expansion.deepest.max(outer);
        Some(Held::Value(Rc::new(Argument {
            value: value?,
            span: written.span.clone(),
            size,
            depth,
            is_chosen: false,
        })))
    }

    /// Checks the body of a definition where it is used, with no variables in sight but its parameters.
    fn expanded<T>(
        &mut self,
        definition: Definition<'a>,
        site: &Span,
        parameters: Vec<Bound>,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let Verdict::Sound(_) = self.verdict(definition, site) else { return None };
        self.write_out(definition.size, 0, site)?;
        let outer_site = self.expansion.site.clone();
        self.expansion.site.get_or_insert_with(|| site.clone());
        let visible = std::mem::replace(&mut self.scope.visible, parameters);
        let checked = self.nested(site, check);
        (self.scope.visible, self.expansion.site) = (visible, outer_site);
        checked
    }

    /// Checks a part that lies one level deeper.
    pub(super) fn nested<T>(&mut self, span: &Span, check: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.reach(1, span)?;
        self.expansion.depth += 1;
        let checked = check(self);
        self.expansion.depth -= 1;
        checked
    }

    fn reach(&mut self, further: usize, span: &Span) -> Option<()> {
        let depth = self.expansion.depth + further;
        self.expansion.deepest = self.expansion.deepest.max(depth);
        if depth <= limits::NESTING {
            return Some(());
        }
        self.over_limit(
            format!("with its definitions written out, this is nested more than {} deep", limits::NESTING),
            span,
        )
    }

    /// Counts a part of so many words and signs, and of such a depth, that is written out here.
    pub(super) fn write_out(&mut self, size: usize, depth: usize, span: &Span) -> Option<()> {
        self.scope.written_out += size;
        self.expansion.written_out += size;
        let (whose, limit) = match () {
            _ if self.expansion.is_over_limit => return None,
            _ if self.scope.written_out > limits::STATEMENT_TOKENS => ("statement", limits::STATEMENT_TOKENS),
            _ if self.expansion.written_out > limits::WRITTEN_OUT_TOKENS => ("spec", limits::WRITTEN_OUT_TOKENS),
            _ => return self.reach(depth, span),
        };
        let message =
            format!("written out, the definitions in this {whose} have more than {} words and signs", grouped(limit));
        self.over_limit(message, span)
    }

    /// Nothing more is written out after this, so that the refusal comes at once, and once.
    fn over_limit<T>(&mut self, message: String, span: &Span) -> Option<T> {
        if std::mem::replace(&mut self.expansion.is_over_limit, true) {
            return None;
        }
        self.fail(
            Diagnostic::new(Code::Limit, message)
                .at(self.expansion.site.as_ref().unwrap_or(span), "the limit is passed here")
                .help("definitions that use one another more than once multiply: use each fewer times, or a `table`"),
        )
    }
}

/// What it takes to work an argument out before the body, unless that can make no difference.
fn working_out(value: &Value) -> Option<Condition> {
    let number = match value {
        Value::Number(number) | Value::Direction(number) => number.clone(),
        Value::Label(label) => label.index.clone(),
        Value::Condition(condition) => {
            Number::If(Box::new(condition.clone()), Box::new([Number::Literal(0), Number::Literal(0)]))
        }
    };
    let is_sure = matches!(
        number,
        Number::Literal(_) | Number::Counter(_) | Number::Size(_) | Number::Facing(_) | Number::Chosen(_)
    );
    (!is_sure).then(|| Condition::HasValue(Box::new(number)))
}

pub(super) fn wrong_arguments(name: &Word, wanted: usize, given: usize, whole: &Span) -> Diagnostic {
    let help = match wanted {
        0 => format!("write just `{}`", name.text),
        _ => format!("write `{}({})`", name.text, vec!["…"; wanted].join(", ")),
    };
    let mistake = Diagnostic::new(Code::TypeMismatch, format!("`{}` takes {}", name.text, plural(wanted, "value")))
        .at(whole, format!("{} here", plural(given, "value")))
        .at(&name.span, "defined here")
        .help(help);
    if wanted == 0 { mistake.fix(whole, &name.text) } else { mistake }
}
