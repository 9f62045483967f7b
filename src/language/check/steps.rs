//! Moves, `after`, and their steps.

use itertools::Itertools;

use super::directions::Inherited;
use super::names::{Scope, is_lower_case, is_reserved};
use super::{Checker, SymbolKind, duplicate};
use crate::language::syntax::DIRECTIONS;
use crate::language::syntax::tree::{self, Body, Expr, Statement, Word};
use crate::puzzle::board::Facing;
use crate::puzzle::{Forcing, Guard, Move, Number, OwnFacings, Reach, Rule, Slide, Step};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

/// Where a step stands.
#[derive(Clone, Copy)]
struct Context<'a> {
    inherited: &'a [Inherited],
    /// The directions after the move's name, which an `any path` slide walks in.
    move_directions: &'a [Word],
    /// The `after` or `settle` that allows no choice here.
    forced_by: Option<&'a Span>,
}

fn slides(steps: &[tree::Step]) -> Vec<&tree::Slide> {
    let inner = steps.iter().map(|step| match step {
        tree::Step::Slide(slide) => vec![slide],
        tree::Step::Block(_, steps) => slides(steps),
        _ => Vec::new(),
    });
    inner.flatten().collect()
}

/// Whether it makes a difference to any of the steps which way the move faces.
fn face_the_move(steps: &[tree::Step]) -> bool {
    let is_turned = |rule: &tree::Rule| {
        let mut cells = rule.left.iter().map(|bracket| bracket.rows.iter().flatten());
        cells.any(|cells| cells.clone().count() > 1 || cells.clone().any(|cell| !cell.suffixes.is_empty()))
    };
    steps.iter().any(|step| match step {
        tree::Step::Slide(slide) => slide.directions.is_empty(),
        tree::Step::Rule(rule) => rule.directions.is_empty() && is_turned(rule),
        tree::Step::Forced(_, rules) => rules.iter().any(|rule| rule.directions.is_empty() && !rule.left.is_empty()),
        tree::Step::Block(_, steps) => face_the_move(steps),
    })
}

impl Checker<'_> {
    pub(super) fn moves(&mut self, statements: &[Statement]) {
        let afters = statements.iter().filter_map(|statement| match &statement.body {
            Body::After(steps) => {
                Some((statement.span.source.span(statement.span.start..statement.span.start + 5), steps))
            }
            _ => None,
        });
        let after_faces_the_move = afters.clone().any(|(_, steps)| face_the_move(steps));
        let mut all_facings = Vec::new();
        for statement in statements {
            if let Body::Move(written) = &statement.body {
                self.add_symbol(&written.name, SymbolKind::Move, &statement.span);
                let facings = self.move_facings(written, after_faces_the_move);
                let checked = self.one_move(written, &facings);
                self.puzzle.moves.extend(checked);
                all_facings.extend(facings);
            }
        }
        let uses = self.puzzle.moves.iter().map(|one| one.name.clone()).counts();
        for one in &mut self.puzzle.moves {
            one.is_shared = uses[&one.name] > 1;
        }
        for (keyword, steps) in afters {
            self.scope = Scope { is_after: true, ..Scope::default() };
            let context = Context { inherited: &all_facings, move_directions: &[], forced_by: Some(&keyword) };
            let checked = self.steps(steps, context);
            self.puzzle.after.extend(checked.into_iter().flatten());
        }
    }

    fn move_facings(&mut self, written: &tree::Move, after_faces_the_move: bool) -> Vec<Inherited> {
        let reaches = slides(&written.steps).into_iter().flat_map(|slide| &slide.reaches);
        let path = reaches.into_iter().find(|(reach, _)| *reach == Reach::AnyPath);
        let mut facings = self.facings(&written.directions);
        let is_irrelevant = written.directions.is_empty() && !face_the_move(&written.steps) && !after_faces_the_move;
        if path.is_some() || is_irrelevant {
            let is_mirrored = facings.iter().any(|facing| facing.mirrored);
            facings = vec![Facing::AS_WRITTEN];
            facings.extend(is_mirrored.then_some(Facing { direction: None, mirrored: true }));
        }
        let reason = match (path, &written.directions[..]) {
            (Some((_, span)), _) => span.clone(),
            (None, []) => written.name.span.clone(),
            (None, words) => words[0].span.to(&words[words.len() - 1].span),
        };
        facings.into_iter().map(|facing| (facing, reason.clone())).collect()
    }

    fn one_move(&mut self, written: &tree::Move, facings: &[Inherited]) -> Option<Move> {
        let name = &written.name;
        if DIRECTIONS.contains(&name.text.as_str()) {
            self.report(
                Diagnostic::new(Code::BadName, "this move has no name")
                    .at(&name.span, "a direction, where the name goes")
                    .help(format!("put a name first, as in `move go {}:`", name.text))
                    .fix(&name.span, format!("go {}", name.text)),
            );
        }
        self.scope = Scope::default();
        let first_symbol = self.names.symbols.len();
        let context = Context { inherited: facings, move_directions: &written.directions, forced_by: None };
        let steps = self.steps(&written.steps, context);
        // With one step, the cost sees the state in which its variables were bound, so nothing is carried to it.
        self.scope.step += usize::from(written.steps.len() > 1);
        let cost = self.maybe(&written.cost, Self::cost);
        let visible = self.scope.visible.iter().map(|bound| bound.symbol);
        self.names.move_variables.extend(visible.filter(|&symbol| symbol >= first_symbol));
        Some(Move {
            name: name.text.clone(),
            span: name.span.clone(),
            facings: facings.iter().map(|(facing, _)| *facing).collect(),
            is_shared: false,
            steps: steps?,
            cost: cost?,
            carried: std::mem::take(&mut self.scope.carried),
        })
    }

    fn cost(&mut self, written: &Expr) -> Option<(Number, Span)> {
        match self.number(written)? {
            Number::Literal(cost) if cost < 0 => self.fail(crate::puzzle::negative_cost(&written.span, cost)),
            cost => Some((cost, written.span.clone())),
        }
    }

    fn steps(&mut self, steps: &[tree::Step], context: Context) -> Option<Vec<Step>> {
        self.each(steps, |checker, step| checker.step(step, context))
    }

    fn step(&mut self, step: &tree::Step, context: Context) -> Option<Step> {
        self.scope.step += 1;
        let choice = match step {
            tree::Step::Slide(slide) if slide.all.is_none() => {
                Some((&slide.span, CHOICE, "write `slide all`, or a rule after `once`"))
            }
            tree::Step::Rule(rule) if rule.left.is_empty() => Some((
                &rule.span,
                "this is a step that the player takes",
                "end each move with `then set …`; or write `once set …`, which is skipped where it is out of range",
            )),
            tree::Step::Rule(rule) => Some((&rule.span, CHOICE, "put `once`, `settle` or `each` before it")),
            tree::Step::Block(word, _) if word.text == "repeat" => Some((&word.span, CHOICE, "write `settle (…)`")),
            _ => None,
        };
        if let Some((forcer, (span, label, help))) = context.forced_by.zip(choice) {
            self.report(no_choice(span, label, forcer).help(help));
        }
        match step {
            tree::Step::Slide(slide) if slide.all.is_some() => self.slide(slide, context).map(Step::SlideAll),
            tree::Step::Slide(slide) => self.slide(slide, context).map(Step::Slide),
            tree::Step::Rule(rule) => self.rule(rule, context).map(Step::Rule),
            tree::Step::Forced(word, rules) => self.forced(word, rules, context),
            tree::Step::Block(word, steps) if word.text == "repeat" => {
                self.scoped(|checker| checker.steps(steps, context)).map(Step::Repeat)
            }
            tree::Step::Block(word, steps) => {
                let steps = self.steps(steps, Context { forced_by: Some(&word.span), ..context })?;
                Some(Step::SettleSteps(steps, word.span.clone()))
            }
        }
    }

    fn forced(&mut self, word: &Word, rules: &[tree::Rule], context: Context) -> Option<Step> {
        let forcing = match word.text.as_str() {
            "once" => Forcing::Once,
            "settle" => Forcing::Settle,
            _ => Forcing::Each,
        };
        if let Some((name, _)) = rules.iter().flat_map(|rule| &rule.sets).next().filter(|_| forcing == Forcing::Each) {
            self.report(
                Diagnostic::new(Code::BadStep, "`each` cannot set a counter")
                    .at(&name.span, "set here")
                    .at(&word.span, "all matches apply at once")
                    .help("use `settle`, or set the counter in a step of its own"),
            );
        }
        self.warn_of_else_direction(rules, context.inherited);
        let rules = self.each(rules, |checker, rule| checker.scoped(|checker| checker.rule(rule, context)))?;
        Some(Step::Forced(forcing, rules, word.span.clone()))
    }

    fn slide(&mut self, written: &tree::Slide, context: Context) -> Option<Slide> {
        let (reach, reach_span) = written.reaches.first().cloned().unwrap_or((Reach::OneCell, written.span.clone()));
        if let Some((_, second)) = written.reaches.get(1) {
            self.report(duplicate("this slide says twice how far it goes", second, &reach_span, "keep one"));
        }
        let is_path = reach == Reach::AnyPath;
        let mut facings = self.own_facings(&written.directions);
        if is_path && written.directions.is_empty() {
            facings = OwnFacings(self.facings(context.move_directions));
        }
        facings.0.retain(|facing| !facing.mirrored);
        let words =
            if written.directions.is_empty() && is_path { context.move_directions } else { &written.directions };
        let inherited = if is_path { &[] } else { context.inherited };
        let faces = self.check_slide_facings(&written.span, &Self::effective(&facings, words, inherited));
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
        let guard = self.maybe(&written.guard, Self::guard);
        faces?;
        let (span, lengthwise) = (written.span.clone(), written.lengthwise);
        Some(Slide { span, facings, class: class?, capture: capture?, lengthwise, reach, guard: guard? })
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
        if matches!(reach, Reach::AnyDistance | Reach::AnyPath) {
            self.report(
                Diagnostic::new(Code::BadStep, "`slide all` goes one cell, or `until blocked`")
                    .at(reach_span, "only for one piece")
                    .at(all, "but all slide here")
                    .help("to let the player choose how far, write `repeat (slide all …)`"),
            );
        }
    }

    fn guard(&mut self, written: &Expr) -> Option<Guard> {
        Some(Guard { span: written.span.clone(), condition: self.condition(written)? })
    }

    fn rule(&mut self, written: &tree::Rule, context: Context) -> Option<Rule> {
        let facings = self.own_facings(&written.directions);
        let left = self.left_side(&written.left);
        let effective = Self::effective(&facings, &written.directions, context.inherited);
        let faces = left.as_ref().and_then(|left| self.check_pattern_facings(left, &effective));
        let right = self.right_side(written, left.as_deref());
        for (index, (name, _)) in written.sets.iter().enumerate() {
            if let Some((first, _)) = written.sets[..index].iter().find(|(other, _)| other.text == name.text) {
                let message = format!("this rule sets `{}` twice", name.text);
                self.report(duplicate(
                    &message,
                    &name.span,
                    &first.span,
                    "keep one, or start another step with `then`",
                ));
            }
        }
        let sets = self.each(&written.sets, |checker, (name, value)| {
            let (counter, value) = (checker.counter(name), checker.number(value));
            Some((counter?, value?))
        });
        let guard = self.maybe(&written.guard, Self::guard);
        faces?;
        Some(Rule { span: written.span.clone(), facings, left: left?, right: right?, sets: sets?, guard: guard? })
    }
}

const CHOICE: &str = "the player would have to choose here";

fn no_choice(step: &Span, label: &str, forcer: &Span) -> Diagnostic {
    Diagnostic::new(Code::BadStep, format!("`{}` takes only steps that leave no choice", forcer.text()))
        .at(step, label)
        .at(forcer, "but this happens by itself")
}
