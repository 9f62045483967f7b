//! The `input` statement and the spec's own levels.

use itertools::Itertools;

use super::names::Meaning;
use super::{Checker, duplicate};
use crate::language::syntax::tree::{self, Body, Member, Statement};
use crate::puzzle::{Expectation, Extent, Input, InputItem, Link, Role, Start, WrittenLevel};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

impl Checker<'_> {
    pub(super) fn inputs(&mut self, statements: &[Statement]) {
        let mut first_input = None;
        for Statement { span, body } in statements {
            match body {
                Body::Input(input) => match first_input.replace(span) {
                    Some(first) => self.report(duplicate("the spec has two `input` forms", span, first, "keep one")),
                    None => self.puzzle.input = self.input(input, span),
                },
                Body::Links(links) => self.puzzle.links.extend_from_slice(links),
                Body::Level(level) => {
                    let checked = self.level(level);
                    self.puzzle.levels.extend(checked);
                }
                _ => {}
            }
        }
        if let Err(mistake) = Link::check_weights(&self.puzzle.links) {
            self.puzzle.links.clear();
            self.report(mistake);
        }
        // A move or a score with a mistake is missing, and would echo here.
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            let expectations = self.puzzle.levels.iter().flat_map(|level| &level.expectations);
            self.diagnostics
                .extend(expectations.filter_map(|(own, span)| self.puzzle.check_expectation(own, span).err()));
        }
    }

    fn input(&mut self, written: &tree::Input, span: &Span) -> Option<Input> {
        let counted = matches!(&written.items[..], [tree::InputItem::Name(name), _, ..] if name.text == "counted");
        let written_items = &written.items[usize::from(counted)..];
        let mut items = Vec::new();
        for (index, item) in written_items.iter().enumerate() {
            let earlier = &written_items[..index];
            let word = |item: &'_ tree::InputItem| match item {
                tree::InputItem::Name(word) | tree::InputItem::Drawing(word, _) => Some(word.clone()),
                tree::InputItem::Skip | tree::InputItem::Links(_) => None,
            };
            if let Some(own) = word(item)
                && let Some(first) = earlier.iter().filter_map(word).find(|other| other.text == own.text)
            {
                let message = format!("`input` reads `{}` twice", own.text);
                return self.fail(duplicate(&message, &own.span, &first.span, "use `_` to skip a word"));
            }
            items.push(match item {
                tree::InputItem::Skip => InputItem::Skip,
                tree::InputItem::Links(Member::Number(count)) => InputItem::Links(Extent::Fixed(count.value as usize)),
                tree::InputItem::Links(count) => InputItem::Links(self.extent(count, earlier)?),
                tree::InputItem::Name(name) if ["board", "target"].contains(&name.text.as_str()) => {
                    return self.fail(
                        Diagnostic::new(Code::BadInput, format!("`{}` needs its size here", name.text))
                            .at(&name.span, "how many rows?")
                            .help(format!("write `{0}(rows, columns)`, or `{0}(rows)`", name.text)),
                    );
                }
                tree::InputItem::Name(name) => {
                    let is_counter = matches!(self.names.declared.get(&name.text), Some((_, Meaning::Counter(_))));
                    InputItem::Integer {
                        name: name.text.clone(),
                        counter: is_counter.then(|| self.counter(name)).flatten(),
                    }
                }
                tree::InputItem::Drawing(word, sizes) => {
                    let sizes = self.each(sizes, |checker, size| checker.extent(size, earlier))?;
                    let role = if word.text == "board" { Role::Board } else { Role::Target };
                    InputItem::Drawing { role, rows: sizes[0], columns: sizes.get(1).copied() }
                }
            });
        }
        Some(Input { span: span.clone(), counted, items, until: written.until.as_ref().map(|text| text.value()) })
    }

    fn extent(&mut self, size: &Member, earlier: &[tree::InputItem]) -> Option<Extent> {
        let reads = |item: &tree::InputItem| matches!((item, size), (tree::InputItem::Name(a), Member::Name(b)) if a.text == b.text);
        match (size, earlier.iter().position(reads)) {
            (_, Some(index)) => Some(Extent::Read(index)),
            (Member::Number(number), _) if number.value > 0 => Some(Extent::Fixed(number.value as usize)),
            _ => self.fail(
                Diagnostic::new(Code::BadInput, "a size is a number from 1 up, or a name that `input` has read before")
                    .at(size.span(), if let Member::Name(_) = size { "not read yet" } else { "too small" })
                    .help("write it like `input h w board(h, w)` or `input board(6, 6)`"),
            ),
        }
    }

    fn level(&mut self, written: &tree::Level) -> Option<WrittenLevel> {
        if let [first, second, ..] = &written.targets[..] {
            self.report(duplicate("this level has two targets", &second.span, &first.span, "keep one"));
        }
        let subject = |claim: &Expectation| {
            std::mem::discriminant(if *claim == Expectation::Unsolvable { &Expectation::Cost(0) } else { claim })
        };
        let is_answer = |own: &&(Expectation, Span)| !matches!(own.0, Expectation::Needs(_) | Expectation::Without(_));
        let mut pairs = written.expectations.iter().filter(is_answer).array_combinations();
        if let Some([first, second]) = pairs.find(|[a, b]| subject(&a.0) == subject(&b.0) && a.0 != b.0) {
            self.report(duplicate("this level expects two different answers", &second.1, &first.1, "keep one"));
        }
        for (index, (name, _)) in written.starts.iter().enumerate() {
            if let Some((first, _)) = written.starts[..index].iter().find(|(other, _)| other.text == name.text) {
                self.report(duplicate(
                    &format!("`{}` is given two starts", name.text),
                    &name.span,
                    &first.span,
                    "keep one",
                ));
            }
        }
        let starts = self.each(&written.starts, |checker, (name, value)| {
            Some(Start { counter: checker.counter(name)?, value: value.value, span: value.span.clone() })
        });
        Some(WrittenLevel {
            span: written.keyword.clone(),
            name: written.name.as_ref().map(|name| name.value()),
            drawing: written.drawing.clone(),
            target: written.targets.first().cloned(),
            starts: starts?,
            links: written.links.clone(),
            expectations: written.expectations.clone(),
        })
    }
}
