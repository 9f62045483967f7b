//! Grounds patterns and rules.

use super::{Bound, Emit, Grounder, Refusal, Scope, faced};
use crate::engine::model::*;
use crate::puzzle::board::{Facing, Label};
use crate::puzzle::rules::placement::{Placement, Placer};
use crate::puzzle::{Bracket, Capture, FloorWrite, Item, PieceWrite, Rule, Write};

/// Takes an op with the tests of one possible match, where its brackets lie, and the scope that it makes.
type Visit<'v, 'a> = dyn FnMut(&mut Grounder<'a>, Op, &[&Placement], &Scope) -> Result<(), Refusal> + 'v;

const SAMPLE: usize = 32;
/// At one anchor. A long placement counts for several, since they are held before the budget is asked.
const MOST_TRIES: usize = 1 << 16;

/// A bracket, the contents and floors that each of its items admits, and where it may lie.
struct Laid<'b> {
    bracket: &'b Bracket,
    admitted: Vec<(Values, Values)>,
    placements: Vec<Placement>,
}

impl<'a> Grounder<'a> {
    pub(super) fn matches(
        &mut self,
        brackets: &[Bracket],
        facing: Facing,
        is_forced: bool,
        scope: &Scope,
        visit: &mut Visit<'_, 'a>,
    ) -> Result<(), Refusal> {
        let placer = Placer { layout: self.game.layout(), state: &self.game.setup.start, facing };
        let mut laid = Vec::new();
        for bracket in brackets {
            let floors = |item: &Item| item.floors.as_ref().map_or(Values::ALL, |floors| self.floor_values_of(floors));
            let admitted: Vec<_> =
                bracket.items.iter().map(|item| (self.values_of(&item.class), floors(item))).collect();
            let mut placements = Vec::new();
            self.spend(placer.layout.cells() / (4 * super::TRIES_PER_OP))?;
            for anchor in 0..placer.layout.cells() {
                let (before, tries) = (placements.len(), std::cell::Cell::new(0));
                let mut admits = |index: usize, cell: Option<usize>| {
                    let Some(cell) = cell else { return bracket.items[index].admits_edge() };
                    let can_be = |var: Var, values: Values| !(self.domains[var as usize] & values).is_empty();
                    tries.set(tries.get() + 1);
                    tries.get() < MOST_TRIES
                        && can_be(cell as Var, admitted[index].0)
                        && can_be(self.vocabulary.floor_var(cell), admitted[index].1)
                };
                placer.place(bracket, anchor, &mut admits, &mut |placement| {
                    tries.set(tries.get() + placement.cells.len() / 16);
                    placements.push(placement);
                });
                if tries.get() >= MOST_TRIES {
                    return Err(Refusal::TooManyMoves);
                }
                self.spend(
                    tries.get() / 16
                        + placements[before..].iter().map(|placement| placement.cells.len() / 8).sum::<usize>(),
                )?;
            }
            if is_forced {
                placements.sort_by_cached_key(|placement| placement.order(self.game.layout(), facing));
            }
            laid.push(Laid { bracket, admitted, placements });
        }
        let ways = laid.iter().fold(1_usize, |ways, one| ways.saturating_mul(one.placements.len()));
        self.effort.covers(ways)?;
        self.combine(&laid, &mut Vec::new(), Op::default(), &mut scope.clone(), visit)
    }

    fn combine<'p>(
        &mut self,
        laid: &'p [Laid],
        chosen: &mut Vec<&'p Placement>,
        op: Op,
        scope: &mut Scope,
        visit: &mut Visit<'_, 'a>,
    ) -> Result<(), Refusal> {
        let Some(next) = laid.get(chosen.len()) else { return visit(self, op, chosen, scope) };
        let mut marked = self.spent;
        for (nth, placement) in next.placements.iter().enumerate() {
            self.spend(1)?;
            if chosen.is_empty() && nth % SAMPLE == 0 {
                // The first sample pays for what all share. Later ones tell early on that the rest is hopeless.
                let sample = self.spent - std::mem::replace(&mut marked, self.spent);
                self.effort.covers(if nth > SAMPLE {
                    sample / SAMPLE * (next.placements.len() - nth) / 2
                } else {
                    0
                })?;
            }
            let mut op = op.clone();
            if chosen.iter().any(|other| other.overlaps(placement))
                || self.bind(next, placement, &mut op, scope).is_none()
            {
                continue;
            }
            chosen.push(placement);
            self.combine(laid, chosen, op, scope, visit)?;
            chosen.pop();
        }
        Ok(())
    }

    /// Adds a bracket's tests and variables. `None` if it cannot match there.
    fn bind(&self, laid: &Laid, placement: &Placement, op: &mut Op, scope: &mut Scope) -> Option<()> {
        for ((item, &(contents, floors)), cells) in
            laid.bracket.items.iter().zip(&laid.admitted).zip(placement.by_item())
        {
            for &cell in cells.iter().flatten() {
                op.require(cell as Var, contents, &self.domains)?;
                op.require(self.vocabulary.floor_var(cell), floors, &self.domains)?;
            }
            if let Some(run) = item.run {
                run.name.into_iter().for_each(|name| scope[name.0] = Bound::Length(cells.len()));
                continue;
            }
            let vars = [cells[0].map(|cell| cell as Var), cells[0].map(|cell| self.vocabulary.floor_var(cell))];
            for (capture, var) in [item.capture, item.floor_capture].into_iter().zip(vars) {
                let seen = var.map_or(Bound::Edge, Bound::Live);
                match capture {
                    Some(Capture::Bind(variable)) => scope[variable.0] = seen,
                    Some(Capture::Same(_)) if var.is_none() && item.optional => {}
                    Some(Capture::Same(variable)) if (scope[variable.0] == Bound::Edge) != var.is_none() => {
                        return None;
                    }
                    Some(Capture::Same(variable)) => op.add_guard(self.same(scope[variable.0], seen)),
                    None => {}
                }
            }
        }
        Some(())
    }

    pub(super) fn rule(
        &mut self,
        rule: &Rule,
        facing: Facing,
        is_forced: bool,
        scope: &Scope,
        emit: &mut Emit<'_, 'a>,
    ) -> Result<(), Refusal> {
        let rigid = self.vocabulary.contents_where(|label| self.puzzle.is_rigid(label));
        let scope = &faced(scope, rule.facing, facing);
        self.matches(&rule.left, facing, is_forced, scope, &mut |grounder, mut op, placements, scope| {
            let guard = grounder.knowing(&op, |grounder| grounder.guard(&rule.guard, scope))?;
            if guard == Term::FALSE {
                return Ok(());
            }
            op.add_guard(guard);
            for (counter, value) in &rule.sets {
                op.writes.push((
                    grounder.vocabulary.counter_var(*counter),
                    Source::Computed(Box::new(grounder.number(value, scope)?)),
                ));
            }
            for (cell, write, source) in
                placements.iter().zip(&rule.right).flat_map(|(placement, writes)| placement.by_write(writes))
            {
                if grounder.write(&mut op, (cell, write, source), rigid, scope)?.is_none() {
                    return Ok(());
                }
            }
            // Each term is simplified and tried for a split several times over.
            grounder.spend(op.terms().count() * 2)?;
            emit(grounder, op, scope, None)
        })
    }

    /// Adds what a rule writes to one cell. `None` if there is then no match.
    fn write(
        &mut self,
        op: &mut Op,
        (cell, write, run_source): (usize, &Write, Option<usize>),
        rigid: Values,
        scope: &Scope,
    ) -> Result<Option<()>, Refusal> {
        let of_variable = |bound: Bound| match bound {
            Bound::Live(var) => Some(Source::Copy(var)),
            Bound::Known { value, .. } => Some(Source::Const(value)),
            Bound::Edge | Bound::Length(_) | Bound::Facing(_) => None,
        };
        let var = cell as Var;
        let content = match &write.piece {
            PieceWrite::Keep => Some(Source::Copy(var)),
            PieceWrite::Label(label) => {
                self.vocabulary.contents_where(|other| other == *label).iter().next().map(Source::Const)
            }
            PieceWrite::Variable(variable) => of_variable(scope[variable.0]),
            PieceWrite::Numbered(number) => Some(self.computed(number, |labels| &labels.of_number, scope)?),
            PieceWrite::Computed(index) => {
                let source = self.computed(index, |labels| &labels.of_label, scope)?;
                // Over a rigid piece there is no match, but the plain rules see that only once all is worked out.
                let may_fault =
                    op.terms().any(Term::may_fault) || matches!(&source, Source::Computed(term) if term.may_fault());
                let may_be_rigid =
                    index.copies_a_label() || index.constants().any(|label| self.puzzle.is_rigid(Label(label as u16)));
                if !(op.allowed(var, &self.domains) & rigid).is_empty() && (may_fault || may_be_rigid) {
                    return Err(Refusal::WritesRigid);
                }
                Some(source)
            }
            PieceWrite::RunForward | PieceWrite::RunReversed => run_source.map(|from| Source::Copy(from as Var)),
        };
        let floor_var = self.vocabulary.floor_var(cell);
        let floor = match write.floor {
            None => Some(Source::Copy(floor_var)),
            Some(FloorWrite::Floor(floor)) => {
                self.vocabulary.floors_where(|other| other == floor).only().map(Source::Const)
            }
            Some(FloorWrite::Computed(ref index)) => Some(self.computed(index, |labels| &labels.of_floor, scope)?),
            Some(FloorWrite::Variable(variable)) => of_variable(scope[variable.0]),
        };
        let Some((content, floor)) = content.zip(floor) else { return Ok(None) };
        let written = self.write_content(op, var, content, rigid)?;
        if floor != Source::Copy(floor_var) {
            op.writes.push((floor_var, floor));
        }
        Ok(written)
    }

    fn write_content(&self, op: &mut Op, var: Var, content: Source, rigid: Values) -> Result<Option<()>, Refusal> {
        let can_be_rigid = |var| !(op.allowed(var, &self.domains) & rigid).is_empty();
        match content {
            Source::Copy(from) if from == var => return Ok(Some(())),
            Source::Const(value) if rigid.has(value) => {
                let label = self.vocabulary.label(value);
                return Ok(op.require(var, self.vocabulary.contents_where(|other| other == label), &self.domains));
            }
            Source::Copy(from) if can_be_rigid(from) && can_be_rigid(var) => {
                return Err(Refusal::WritesRigid);
            }
            Source::Copy(from) if op.require(from, !rigid, &self.domains).is_none() => return Ok(None),
            _ => {}
        }
        op.writes.push((var, content));
        Ok(op.require(var, !rigid, &self.domains))
    }
}
