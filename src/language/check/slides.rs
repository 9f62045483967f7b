//! `slide` and `slide all`.

use super::names::{is_lower_case, is_reserved};
use super::steps::{CHOICE, Context, no_choice};
use super::{Checker, SymbolKind, duplicate};
use crate::language::syntax::tree::{self, Word};
use crate::puzzle::board::Facing;
use crate::puzzle::{Class, OwnFacings, Reach, Slide, Variable};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

impl Checker<'_> {
    pub(super) fn slide(&mut self, written: &tree::Slide, context: Context) -> Option<Slide> {
        let reach = self.at_most_one(&written.reaches, "how far it goes");
        let (reach, reach_span) = reach.cloned().unwrap_or((Reach::OneCell, written.span.clone()));
        let is_path = reach == Reach::AnyPath;
        let mut facings = self.own_facings(&written.directions);
        if is_path && written.directions.is_empty() {
            facings = OwnFacings(self.facings(context.move_directions));
        }
        facings.0.retain(|facing| !facing.mirrored);
        let words =
            if written.directions.is_empty() && is_path { context.move_directions } else { &written.directions };
        let inherited = if is_path { &[] } else { context.inherited };
        let mut ways = Self::effective(&facings, words, inherited);
        let faces = self.check_slide_facings(&written.span, &ways);
        self.scope.faces_the_move |= written.directions.is_empty();
        if let Some(all) = &written.all {
            self.check_slide_all(written, all, reach, &reach_span);
        }
        if let Some(forcer) = context.forced_by.filter(|_| facings.0.len() > 1 && written.all.is_some()) {
            self.report(no_choice(&written.directions[0].span, CHOICE, forcer).help("name one direction"));
        }
        // A bare variable is any piece, as in a pattern.
        let bare = written.class.as_name().filter(|name| is_lower_case(&name.text) && !is_reserved(&name.text));
        let bare = bare.filter(|name| written.binder.is_none() && self.bound(&name.text).is_some());
        let class = if bare.is_some() { Some(self.labels_from(2)) } else { self.class(&written.class) };
        let binder = written.binder.as_ref().or(bare).filter(|_| written.all.is_none());
        let cell = binder.map_or(written.span.clone(), |name| name.span.to(&written.class.span));
        let capture = self.maybe(&binder, |checker, name| checker.capture(name, SymbolKind::Variable, &cell));
        let repeats = std::mem::take(&mut self.scope.repeats);
        let class = class.map(|class| self.narrowed(class, capture.flatten()));
        if let Some(word) = &written.lengthwise {
            self.refuse_on_hex("`lengthwise`", word, "remove it, and give the slide its directions");
        }
        let pushing = self.at_most_one(&written.pushings, "what it pushes");
        let pushing = self
            .maybe(&pushing, |checker, (class, clause)| checker.pushed(class, clause, is_path.then_some(&reach_span)));
        let end = self.at_most_one(&written.ends, "where it ends");
        let end = self.maybe(&end, |checker, (name, clause)| checker.end(name, clause));
        // A path faces no one way, unless it has only one to go.
        if is_path && (written.directions.is_empty() || ways.len() > 1) {
            ways = vec![(Facing::AS_WRITTEN, reach_span)];
        }
        let (guard, facing) = self.headed(ways, |checker| checker.maybe(&written.guard, Self::guard));
        faces?;
        Some(Slide {
            span: written.span.clone(),
            facings,
            class: class?,
            capture: capture?,
            lengthwise: written.lengthwise.is_some(),
            reach,
            pushing: pushing?,
            end: end?,
            facing,
            guard: self.guard_with(repeats, &[], guard?, &written.span),
        })
    }

    fn at_most_one<'w, T>(&mut self, clauses: &'w [(T, Span)], what: &str) -> Option<&'w (T, Span)> {
        if let [(_, first), (_, second), ..] = clauses {
            self.report(duplicate(&format!("this slide says twice {what}"), second, first, "keep one"));
        }
        clauses.first()
    }

    fn pushed(&mut self, class: &tree::Class, clause: &Span, path: Option<&Span>) -> Option<Class> {
        if let Some(path) = path {
            self.report(
                Diagnostic::new(Code::BadStep, "a slide along `any path` cannot push")
                    .at(clause, "pushes")
                    .at(path, "but goes round things")
                    .help("write a second move that pushes, one cell or `any distance`"),
            );
        } else if self.puzzle.grid.wrap {
            self.report(
                Diagnostic::new(Code::GridConflict, "on a grid that wraps, a slide cannot push")
                    .at(clause, "pushes")
                    .help("push with a run, as in `[Player r:Box* .] -> [. Player r]`"),
            );
        }
        self.class(class)
    }

    fn end(&mut self, name: &Word, clause: &Span) -> Option<Variable> {
        let Some(first) = self.bound(&name.text).map(|bound| &self.names.symbols[bound.symbol].span) else {
            return Some(self.bind(name, SymbolKind::Variable, clause, true));
        };
        let help = "give the end a new name, and compare its `row` and `column` in the condition";
        self.fail(duplicate(&format!("`{}` is bound already", name.text), &name.span, first, help))
    }

    fn check_slide_all(&mut self, written: &tree::Slide, all: &Span, reach: Reach, reach_span: &Span) {
        if let Some(name) = &written.binder {
            self.names.excused.insert(name.text.clone());
            self.report(
                Diagnostic::new(Code::BadStep, "`slide all` cannot name its piece")
                    .at(&name.span, "one name")
                    .at(all, "for many pieces")
                    .help("narrow the class instead, or remove `all`"),
            );
        }
        let pushings = written
            .pushings
            .iter()
            .map(|(_, clause)| (clause, "pushing", "add what it pushes to the class that slides"));
        for (clause, word, help) in
            pushings.chain(written.ends.iter().map(|(_, clause)| (clause, "to", "remove it, or remove `all`")))
        {
            self.report(
                Diagnostic::new(Code::BadStep, format!("`slide all` does not go with `{word}`"))
                    .at(clause, "only for one piece")
                    .at(all, "but all slide here")
                    .help(help),
            );
        }
        if matches!(reach, Reach::AnyDistance | Reach::AnyPath) {
            self.report(
                Diagnostic::new(Code::BadStep, "`slide all` goes one cell, or `until blocked`")
                    .at(reach_span, "only for one piece")
                    .at(all, "but all slide here")
                    .help("to let the player choose how far, write `repeat (slide all …)`"),
            );
        }
    }
}
