//! Moves, `after`, `start`, and their steps.

use itertools::Itertools;

use super::definitions::Steering;
use super::directions::Inherited;
use super::variables::Scope;
use super::{Checker, SymbolKind, duplicate};
use crate::language::syntax::DIRECTIONS;
use crate::language::syntax::tree::{self, Body, Expr, Statement, Word};
use crate::puzzle::board::Facing;
use crate::puzzle::{Forcing, Guard, Move, Number, Part, Rule, Step};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

/// Where a step stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'a> {
    pub inherited: &'a [Inherited],
    /// The directions after the move's name, which an `any path` slide walks in.
    pub move_directions: &'a [Word],
    /// The `after`, `start` or `settle` that allows no choice here.
    pub forced_by: Option<&'a Span>,
}

/// Whether it makes a difference to a rule's left side which way it faces.
fn is_turned(rule: &tree::Rule) -> bool {
    let mut cells = rule.left.iter().map(|bracket| bracket.rows.iter().flatten());
    cells.any(|cells| cells.clone().count() > 1 || cells.clone().any(|cell| !cell.suffixes.is_empty()))
}

impl Checker<'_> {
    pub(super) fn moves(&mut self, statements: &[Statement]) {
        let (mut all_facings, mut indifferent) = (Vec::new(), Vec::new());
        for statement in statements {
            let Body::Move(written) = &statement.body else { continue };
            self.add_symbol(&written.name, SymbolKind::Move, &statement.span);
            let Steering { any_path, cycle } = self.steering(&written.steps);
            let directions = cycle.map_or(written.directions.clone(), |cycle| self.cycle_directions(written, &cycle));
            let facings = self.move_facings(&written.name, &directions, any_path);
            if let Some(checked) = self.one_move(written, &directions, &facings) {
                if written.directions.is_empty() && !self.scope.faces_the_move {
                    indifferent.push(self.puzzle.moves.len());
                }
                self.puzzle.moves.push(checked);
            }
            all_facings.extend(facings);
        }
        let uses = self.puzzle.moves.iter().map(|one| one.name.clone()).counts();
        for one in &mut self.puzzle.moves {
            one.is_shared = uses[&one.name] > 1;
        }
        for statement in statements {
            match &statement.body {
                Body::After(keyword, steps) => {
                    self.scope = Scope { is_after: true, ..Scope::default() };
                    let checked = self.forced_steps(keyword, steps, &all_facings);
                    self.puzzle.after.extend(checked);
                    if self.scope.faces_the_move {
                        indifferent.clear();
                    }
                }
                Body::Start(keyword, steps) => {
                    self.scope = Scope::default();
                    let checked = self.forced_steps(keyword, steps, &[(Facing::AS_WRITTEN, keyword.clone())]);
                    self.puzzle.start.extend(checked);
                }
                _ => {}
            }
        }
        let cycles = self
            .puzzle
            .move_parts()
            .filter_map(|part| if let Part::Step(Step::Cycle(own)) = part { Some(own) } else { None });
        let lasts = cycles.filter_map(|cycle| Some((*cycle.cycles.iter().flatten().max()?, cycle.span.clone())));
        self.puzzle.last_cycled = lasts.max_by_key(|(cell, _)| *cell);
        // A move that is the same whichever way it faces is one move, and is written without a direction.
        for index in indifferent {
            self.puzzle.moves[index].facings = vec![Facing::AS_WRITTEN];
        }
    }

    fn forced_steps(&mut self, keyword: &Span, steps: &[tree::Step], inherited: &[Inherited]) -> Vec<Step> {
        self.steps(steps, Context { inherited, move_directions: &[], forced_by: Some(keyword) }).unwrap_or_default()
    }

    fn move_facings(&mut self, name: &Word, directions: &[Word], path: Option<Span>) -> Vec<Inherited> {
        let mut facings = self.facings(directions);
        if path.is_some() {
            let is_mirrored = facings.iter().any(|facing| facing.mirrored);
            facings = vec![Facing::AS_WRITTEN];
            facings.extend(is_mirrored.then_some(Facing { direction: None, mirrored: true }));
        }
        let reason = match (path, directions) {
            (Some(span), _) => span,
            (None, []) => name.span.clone(),
            (None, words) => words[0].span.to(&words[words.len() - 1].span),
        };
        facings.into_iter().map(|facing| (facing, reason.clone())).collect()
    }

    fn one_move(&mut self, written: &tree::Move, directions: &[Word], facings: &[Inherited]) -> Option<Move> {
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
        let context = Context { inherited: facings, move_directions: directions, forced_by: None };
        let steps = self.steps(&written.steps, context);
        let (cost, facing) = self.headed(facings.to_vec(), |checker| checker.maybe(&written.cost, Self::cost));
        self.scope.faces_the_move |= facing.is_some();
        let visible = self.scope.visible.iter().map(|bound| bound.symbol);
        for symbol in visible.filter(|&symbol| symbol >= first_symbol) {
            self.names.move_variables.entry(self.names.symbols[symbol].name.clone()).or_insert(symbol);
        }
        Some(Move {
            name: name.text.clone(),
            span: name.span.clone(),
            facings: facings.iter().map(|(facing, _)| *facing).collect(),
            is_shared: false,
            steps: steps?,
            cost: cost?,
            facing,
        })
    }

    fn cost(&mut self, written: &Expr) -> Option<(Number, Span)> {
        match self.number(written)? {
            Number::Literal(cost) if cost < 0 => self.fail(crate::puzzle::negative_cost(&written.span, cost)),
            cost => Some((cost, written.span.clone())),
        }
    }

    /// With those that they name written out.
    pub(super) fn steps(&mut self, steps: &[tree::Step], context: Context) -> Option<Vec<Step>> {
        Some(self.each(steps, |checker, step| checker.step(step, context))?.into_iter().flatten().collect())
    }

    fn step(&mut self, step: &tree::Step, context: Context) -> Option<Vec<Step>> {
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
            tree::Step::Block(word, _) if word.text == "repeat" => {
                Some((&word.span, CHOICE, "write its steps with `once`; or in `settle (…)`, if they come to rest"))
            }
            tree::Step::Choose(choose) => Some((&choose.span, CHOICE, "make it a step of a move, with `then`")),
            tree::Step::Cycle(cycle) => {
                Some((&cycle.span, "this is a step that the player takes", "make it a step of a move, with `then`"))
            }
            _ => None,
        };
        if let Some((forcer, (span, label, help))) = context.forced_by.zip(choice) {
            self.report(no_choice(span, label, forcer).help(help));
        }
        Some(vec![match step {
            tree::Step::Named(name) => return self.named_steps(name, context),
            tree::Step::Slide(slide) if slide.all.is_some() => Step::SlideAll(self.slide(slide, context)?),
            tree::Step::Slide(slide) => Step::Slide(self.slide(slide, context)?),
            tree::Step::Rule(rule) => Step::Rule(self.rule(rule, context)?),
            tree::Step::Choose(choose) => Step::Choose(self.choose(choose, context)?),
            tree::Step::Cycle(cycle) => Step::Cycle(self.cycle(cycle)?),
            tree::Step::Forced(word, rules) => self.forced(word, rules, context)?,
            tree::Step::Block(word, steps) if word.text == "repeat" => Step::Repeat(
                self.nested(&word.span, |checker| checker.scoped(|checker| checker.steps(steps, context)))?,
            ),
            tree::Step::Block(word, steps) => {
                let context = Context { forced_by: Some(&word.span), ..context };
                Step::SettleSteps(self.nested(&word.span, |checker| checker.steps(steps, context))?, word.span.clone())
            }
        }])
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
        // Even a single cell is matched in an order that depends on the direction.
        self.scope.faces_the_move |= rules.iter().any(|rule| rule.directions.is_empty() && !rule.left.is_empty());
        self.warn_of_else_direction(rules, context.inherited);
        let context = Context { forced_by: Some(&word.span), ..context };
        let rules = self.each(rules, |checker, rule| checker.scoped(|checker| checker.rule(rule, context)))?;
        Some(Step::Forced(forcing, rules, word.span.clone()))
    }

    pub(super) fn guard(&mut self, written: &Expr) -> Option<Guard> {
        Some(Guard { span: written.span.clone(), condition: self.condition(written)? })
    }

    fn rule(&mut self, written: &tree::Rule, context: Context) -> Option<Rule> {
        let facings = self.own_facings(&written.directions);
        let left = self.left_side(&written.left);
        let repeats = std::mem::take(&mut self.scope.repeats);
        let effective = Self::effective(&facings, &written.directions, context.inherited);
        let faces = left.as_ref().and_then(|left| self.check_pattern_facings(left, &effective));
        let ((right, sets, guard), facing) = self.headed(effective.clone(), |checker| {
            (
                checker.right_side(written, left.as_deref()),
                checker.sets(written),
                checker.maybe(&written.guard, Self::guard),
            )
        });
        self.scope.faces_the_move |= written.directions.is_empty() && (facing.is_some() || is_turned(written));
        faces?;
        let left = left?;
        let guard = self.guard_with(repeats, &left, guard?, &written.span);
        let rule = Rule { span: written.span.clone(), facings, left, right: right?, sets: sets?, facing, guard };
        self.warn_of_rule(written, &rule, &effective, context.forced_by.is_some());
        Some(rule)
    }

    fn sets(&mut self, written: &tree::Rule) -> Option<Vec<(usize, Number)>> {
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
        self.each(&written.sets, |checker, (name, value)| {
            let (counter, value) = (checker.counter(name), checker.number(value));
            Some((counter?, value?))
        })
    }
}

pub(super) const CHOICE: &str = "the player would have to choose here";

pub(super) fn no_choice(step: &Span, label: &str, forcer: &Span) -> Diagnostic {
    Diagnostic::new(Code::BadStep, format!("`{}` takes only steps that leave no choice", forcer.text()))
        .at(step, label)
        .at(forcer, "but this happens by itself")
}
