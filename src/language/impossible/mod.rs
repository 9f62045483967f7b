//! Steps that can never be done, and conditions that never hold. What it calls impossible is so; it may miss some.

mod facts;
mod shadows;
mod supply;
mod values;

use foldhash::HashSet;
use itertools::Itertools;
pub use supply::Supply;

use crate::puzzle::board::{Cell, Facing, Label};
use crate::puzzle::*;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;
use facts::{Facts, Quantity, Reasoner, Why};
use values::Values;

/// What a supply is that of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Levels {
    Any,
    /// The spec's own, as they are once `start` has run.
    Own,
}

/// At most one for each step or condition.
pub fn warnings(puzzle: &Puzzle, supply: &Supply, levels: Levels) -> Vec<Diagnostic> {
    let mut survey =
        Survey { reasoner: Reasoner::new(puzzle, supply), levels, dead: Vec::new(), alive: HashSet::default() };
    for one in &puzzle.moves {
        let mut facts = survey.steps(&one.steps, &one.facings, Facts::default());
        facts.face(one.facing, &one.facings);
        if let Some((_, span)) = one.cost.as_ref().filter(|(cost, _)| survey.reasoner.values(cost, &facts).is_empty()) {
            survey
                .dead
                .push((span.clone(), survey.explain(step_warning(), span, "this never has a value", Why::Numberless)));
        }
    }
    let facings = puzzle.moves.iter().flat_map(|one| one.facings.iter().copied()).unique().collect_vec();
    if !facings.is_empty() {
        survey.steps(&puzzle.after, &facings, Facts::default());
    }
    if levels == Levels::Any {
        survey.steps(&puzzle.start, &[Facing::AS_WRITTEN], Facts::default());
    }
    survey.tests();
    // A `step` is written out at each use, and may be possible at one of them.
    let dead = survey.dead.into_iter().filter(|(span, _)| !survey.alive.contains(&span.place()));
    dead.unique_by(|(span, _)| span.place()).map(|(_, warning)| warning).collect()
}

/// Whether a condition is the same in every state.
pub fn is_constant(puzzle: &Puzzle, supply: &Supply, condition: &Condition) -> bool {
    let reasoner = Reasoner::new(puzzle, supply);
    [true, false].into_iter().any(|holds| reasoner.assume(condition, holds, Facts::default()).is_err())
}

fn step_warning() -> Diagnostic {
    Diagnostic::new(Code::NeverMatches, "this step can never be done")
}

struct Survey<'a> {
    reasoner: Reasoner<'a>,
    levels: Levels,
    dead: Vec<(Span, Diagnostic)>,
    alive: HashSet<crate::text::source::Place>,
}

impl Survey<'_> {
    fn steps(&mut self, steps: &[Step], inherited: &[Facing], mut facts: Facts) -> Facts {
        for step in steps {
            if !self.reasoner.can_afford_a_part(&facts) {
                facts = Facts::default();
            }
            match step {
                Step::Slide(slide) | Step::SlideAll(slide) => {
                    let outcome = self.slide(slide, inherited, facts.clone());
                    // Where it is forced, a `slide all` whose condition is false is skipped.
                    facts = self.note(&slide.span, outcome).filter(|_| matches!(step, Step::Slide(_))).unwrap_or(facts);
                }
                Step::Rule(rule) => {
                    facts = self.note(&rule.span, self.rule(rule, inherited, facts.clone())).unwrap_or(facts)
                }
                Step::Choose(choose) => {
                    facts = self.note(&choose.span, self.choose(choose, inherited, facts.clone())).unwrap_or(facts)
                }
                Step::Cycle(_) => {}
                Step::Repeat(steps) | Step::SettleSteps(steps, _) => drop(self.steps(steps, inherited, facts.clone())),
                Step::Forced(forcing, rules, _) => {
                    for (nth, rule) in rules.iter().enumerate() {
                        let outcome = self.rule(rule, inherited, facts.clone());
                        self.note(
                            &rule.span,
                            outcome.and_then(|facts| {
                                self.shadow(*forcing, &rules[..=nth], inherited).map_or(Ok(facts), Err)
                            }),
                        );
                    }
                }
            }
            facts.forget_state();
        }
        facts
    }

    fn note(&mut self, span: &Span, outcome: Result<Facts, Diagnostic>) -> Option<Facts> {
        if outcome.is_ok() {
            self.alive.insert(span.place());
        }
        outcome.map_err(|warning| self.dead.push((span.clone(), warning))).ok()
    }

    /// The warning for the last of some rules, if another shadows it.
    fn shadow(&self, forcing: Forcing, rules: &[Rule], inherited: &[Facing]) -> Option<Diagnostic> {
        let ((later, earlier), puzzle) = (rules.split_last()?, self.reasoner.puzzle);
        let cells: usize = later.left.iter().map(|bracket| bracket.items.len()).sum();
        let mut affordable =
            earlier.iter().take_while(|_| self.reasoner.can_afford(cells * cells * puzzle.labels.len()));
        let first = affordable.find(|rule| shadows::shadows(puzzle, forcing, [rule, later], inherited))?;
        Some(
            Diagnostic::new(Code::NeverMatches, "this rule is never reached")
                .at(&later.span, "wherever this matches")
                .at(&first.span, "this earlier rule matches too, and comes first")
                .help("put the narrower rule first, or give the earlier one a condition"),
        )
    }

    fn slide(&self, slide: &Slide, inherited: &[Facing], mut facts: Facts) -> Result<Facts, Diagnostic> {
        let (reasoner, puzzle) = (&self.reasoner, self.reasoner.puzzle);
        if !reasoner.can_afford_a_part(&facts) {
            return Ok(facts);
        }
        let pieces = || slide.class.iter().filter(|label| label.is_piece());
        if pieces().next().is_none() {
            let help = "slide the pieces; the empty cell then moves the other way";
            return Err(step_warning().at(&slide.span, "only pieces slide").help(help));
        }
        let facings = if slide.facings.0.is_empty() { inherited } else { &slide.facings.0 };
        let is_crosswise = |label| {
            let Some((rows, columns)) = puzzle.kind(label).and_then(|kind| kind.size) else { return false };
            let mut deltas = facings.iter().map(|facing| facing.forward().delta());
            deltas.all(|(down, right)| rows > columns && right != 0 || columns > rows && down != 0)
        };
        if slide.lengthwise && puzzle.joints.is_empty() && pieces().all(is_crosswise) {
            let kinds = pieces().filter_map(|label| puzzle.kind(label)).take(1);
            let warning = step_warning().at(&slide.span, "`lengthwise` allows none of its directions");
            return Err(kinds
                .fold(warning, |warning, kind| warning.at(&kind.span, "its longer side lies the other way"))
                .help(
                    "a size is rows first, then columns: change the size or the directions, or remove `lengthwise`",
                ));
        }
        let explain = |why| self.explain(step_warning(), &slide.span, "", why);
        reasoner.select(&slide.class, &None, &slide.span).map_err(explain)?;
        let labels: Values = pieces().map(|label| i64::from(label.0)).collect();
        if let Some(end) = slide.end {
            facts.learn(Quantity::Index(end), labels.clone());
            facts.learn(
                Quantity::Length(end),
                Values::between(1, if slide.reach == Reach::OneCell { 1 } else { facts::MANY }),
            );
        }
        facts.face(slide.facing, facings);
        self.guard(&slide.guard, reasoner.captured(slide.capture, labels, &slide.span, facts).map_err(explain)?)
    }

    fn choose(&self, choose: &Choose, inherited: &[Facing], mut facts: Facts) -> Result<Facts, Diagnostic> {
        facts.face(choose.facing, inherited);
        let values = match &choose.values {
            crate::puzzle::Values::Listed(values) => values.iter().copied().collect(),
            crate::puzzle::Values::Range(ends) => {
                let [low, high] = ends.each_ref().map(|end| self.reasoner.values(end, &facts).bounds());
                low.zip(high).map_or(Values::between(1, 0), |(low, high)| Values::between(low.0, high.1))
            }
        };
        if values.is_empty() {
            let help = "put the low end of a range first; of a class, only pieces and floors can be chosen";
            return Err(step_warning().at(&choose.span, "there is never anything to choose").help(help));
        }
        facts.learn(Quantity::Chosen(choose.variable), values);
        self.guard(&choose.guard, facts)
    }

    fn guard(&self, guard: &Option<Guard>, facts: Facts) -> Result<Facts, Diagnostic> {
        let Some(Guard { span, condition }) = guard else { return Ok(facts) };
        self.reasoner
            .assume(condition, true, facts)
            .map_err(|why| self.explain(step_warning(), span, "this is never true", why))
    }

    fn rule(&self, rule: &Rule, inherited: &[Facing], facts: Facts) -> Result<Facts, Diagnostic> {
        let (reasoner, puzzle) = (&self.reasoner, self.reasoner.puzzle);
        let mut facts =
            reasoner.matched(&rule.left, facts).map_err(|why| self.explain(step_warning(), &rule.span, "", why))?;
        if !reasoner.can_afford_a_part(&facts) {
            return Ok(facts);
        }
        facts.face(rule.facing, if rule.facings.0.is_empty() { inherited } else { &rule.facings.0 });
        let facts = self.guard(&rule.guard, facts)?;
        for (bracket, writes) in rule.left.iter().zip(&rule.right) {
            self.inner_edge(bracket)?;
            // Nothing is worked out for a cell off the board.
            let aligned =
                bracket.items.iter().zip(writes).take_while(|(item, write)| item.run.is_none() && write.run.is_none());
            aligned
                .filter(|(item, _)| !item.admits_edge())
                .try_for_each(|(item, write)| self.write(rule, item, write, &facts))?;
        }
        for (index, value) in &rule.sets {
            let (Counter { name, span, low, high, .. }, values) =
                (&puzzle.counters[*index], reasoner.values(value, &facts));
            if values.is_empty() {
                return Err(self.explain(
                    step_warning(),
                    &rule.span,
                    "what it sets never has a value",
                    Why::Numberless,
                ));
            }
            if values.and(&Values::between(*low, *high)).is_empty() {
                let help = match (self.levels, value) {
                    (Levels::Own, _) => {
                        format!("`{name}` starts at the low end of its range, unless `= {high}` or the like follows it")
                    }
                    (_, Number::Literal(change)) if *change < 0 => {
                        format!("to count down, write `set {name} = {name} - {}`", change.unsigned_abs())
                    }
                    _ => "widen the range".to_owned(),
                };
                return Err(step_warning()
                    .at(&rule.span, format!("`{name}` would always leave its range"))
                    .at(span, "this range")
                    .help(help));
            }
        }
        Ok(facts)
    }

    fn inner_edge(&self, bracket: &Bracket) -> Result<(), Diagnostic> {
        let Puzzle { glyphs, grid, .. } = self.reasoner.puzzle;
        if bracket.has_several_rows() || glyphs.exact(Cell::VOID).is_some() || grid.ragged {
            return Ok(());
        }
        let last_needed = bracket.items.iter().rposition(|item| item.run.is_none() && !item.admits_edge());
        let mut inner = bracket.items.get(bracket.anchor..last_needed.unwrap_or(0)).into_iter().flatten();
        let Some(edge) = inner.find(|item| item.class.only() == Some(Label::EDGE)) else { return Ok(()) };
        Err(step_warning()
            .at(&edge.span, "the edge, between two cells of the board")
            .help("put `edge` at an end of the pattern"))
    }

    fn write(&self, rule: &Rule, item: &Item, write: &Write, facts: &Facts) -> Result<(), Diagnostic> {
        let puzzle = self.reasoner.puzzle;
        let is_rigid = |item: &Item| item.class.iter().all(|label| puzzle.is_rigid(label));
        let source = |variable| {
            rule.left.iter().flat_map(|left| &left.items).find(|item| item.capture == Some(Capture::Bind(variable)))
        };
        let moves_rigid = match write.piece {
            _ if !self.reasoner.can_afford_a_part(facts) => false,
            PieceWrite::Label(label) => (puzzle.is_rigid(label) || is_rigid(item)) && !item.class.contains(label),
            PieceWrite::Variable(variable) => {
                source(variable).is_some_and(|from| is_rigid(from) && from.class.is_disjoint(&item.class))
            }
            _ => false,
        };
        if moves_rigid {
            let why = "a rule cannot move, make or remove a rigid piece";
            return Err(step_warning().at(&item.span, why).help("move rigid pieces with `slide`"));
        }
        if write.numbers().any(|number| self.reasoner.values(number, facts).is_empty()) {
            return Err(self.explain(step_warning(), &rule.span, "what it writes never has a value", Why::Numberless));
        }
        let PieceWrite::Numbered(number) = &write.piece else { return Ok(()) };
        let values = self.reasoner.values(number, facts);
        match values.bounds() {
            Some(bounds) if !puzzle.numbered.iter().any(|&(number, _)| values.contains(number)) => Err(step_warning()
                .at(&rule.span, format!("the number that it writes is {}, and no piece has that", stretch(bounds)))
                .help("declare pieces with those numbers, as in `piece Tile 1..9`, or change the calculation")),
            _ => Ok(()),
        }
    }

    fn tests(&mut self) {
        let puzzle = self.reasoner.puzzle;
        // `goal 1 == 0` is no slip.
        let is_meant = |test: &&Test| !matches!(&test.condition, Condition::Compare(_, pair) if matches!(**pair, [Number::Literal(_), Number::Literal(_)]));
        // One that may come to no match is false without having been worked out.
        let is_total = |test: &Test| {
            !parts([Part::Condition(&test.condition)])
                .any(|part| matches!(part, Part::Number(Number::Lookup(..) | Number::Link(..))))
        };
        let mut allowed = Facts::default();
        for test in puzzle.nevers.iter().filter(is_meant) {
            // What these levels cannot reach may well be forbidden for the sake of others.
            if let (Levels::Any, Err(why)) =
                (self.levels, self.reasoner.assume(&test.condition, true, Facts::default()))
            {
                let warning = Diagnostic::new(Code::NeverHolds, "this `never` forbids nothing");
                self.dead.push((test.span.clone(), self.explain(warning, &test.span, "this is never true", why)));
            }
            if is_total(test) {
                allowed = self.reasoner.assume(&test.condition, false, self.reasoner.copy(&allowed)).unwrap_or(allowed);
            }
        }
        for test in puzzle.goals.iter().filter(is_meant) {
            let warning = Diagnostic::new(Code::NeverHolds, "this goal can never be met");
            let alone = |holds| self.reasoner.assume(&test.condition, holds, Facts::default());
            let warning =
                match (alone(true), self.reasoner.assume(&test.condition, true, self.reasoner.copy(&allowed))) {
                    (Err(why), _) => self.explain(warning, &test.span, "this is never true", why),
                    (_, Err(_)) => warning
                        .at(&test.span, "a `never` or another `goal` rules this out")
                        .help("all goals must hold at once; for a choice, join them with `or` in one `goal`"),
                    _ if puzzle.goals.len() == 1 && is_total(test) && alone(false).is_err() => Diagnostic::new(
                        Code::AlwaysHolds,
                        "this goal is met in every state",
                    )
                    .at(&test.span, "this is always true")
                    .help("check the comparisons against the values that can occur, and whether `or` should be `and`"),
                    (_, Ok(facts)) => {
                        allowed = facts;
                        continue;
                    }
                };
            self.dead.push((test.span.clone(), warning));
        }
    }

    /// `label` is for the place, unless the reason has a narrower one.
    fn explain(&self, warning: Diagnostic, place: &Span, label: &str, why: Why) -> Diagnostic {
        let help = match why {
            Why::EmptyClass(span) => return warning.at(&span, "no cell is like this").help("widen the class"),
            Why::Absent(span, what) => {
                let verb = if what == "floor" { "lays" } else { "makes" };
                let (nothing, draw) = match self.levels {
                    Levels::Any => ("no glyph", "give it a glyph"),
                    Levels::Own => ("no level", "draw it in a level"),
                };
                return warning
                    .at(&span, format!("{nothing} draws this {what}, and no rule {verb} it"))
                    .help(format!("{draw}, or write it on the right side of a rule"));
            }
            Why::NoEdge(span) => {
                return warning.at(&span, "a grid that wraps has no edge").help("remove `grid wrap`, or draw `void` cells");
            }
            Why::Repeated(span) => {
                return warning
                    .at(&span, "this must have the label that the name has already, and cannot")
                    .help("one name means one label: give the two different names");
            }
            Why::Labels => "the classes of its variables rule that out: `==` and `is` compare labels, so widen a class or change the test".to_owned(),
            Why::Direction => "it never faces so: check the directions of the move or the rule".to_owned(),
            Why::Numberless if !self.reasoner.puzzle.fields.is_empty() => "there is no match where a label lacks a field or a number, a value is outside its field's range, or a table lacks a key".to_owned(),
            Why::Numberless => "a label has a number only if it is declared without quotes, as in `piece Tile 1..9`; and a table gives nothing for a key that it lacks".to_owned(),
            Why::OffBoard | Why::Bounds(Some(Quantity::Corner(..)), (1, facts::MANY)) => "rows and columns count from 1 at the top left".to_owned(),
            Why::Bounds(Some(Quantity::Counter(index)), bounds) => {
                let Counter { name, low, high, .. } = &self.reasoner.puzzle.counters[index];
                let advice = match bounds {
                    _ if bounds == (*low, *high) => "a counter never leaves its range, since a `set` that would do so does not match",
                    _ if bounds == self.reasoner.supply.counters[index] => "no level starts it elsewhere, and no `set` takes it further",
                    _ => "the two sides of an `and` must hold at once; for a choice, write `or`",
                };
                format!("`{name}` is {} here: {advice}", stretch(bounds))
            }
            Why::Bounds(_, bounds) => format!("what it compares is {} here, by its class and by what stands before an `and`", stretch(bounds)),
        };
        warning.at(place, label).help(help)
    }
}

fn stretch((low, high): (i64, i64)) -> String {
    match (low, high) {
        _ if low == high => format!("always {low}"),
        (_, high) if high >= facts::MANY / 2 => format!("at least {low}"),
        _ => format!("from {low} to {high}"),
    }
}
