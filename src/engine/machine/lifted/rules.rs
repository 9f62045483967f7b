//! What a rule writes where it matches.

use std::ops::ControlFlow;

use super::Compiler;
use super::board::Board;
use super::expressions::{Check, Miss, face, matched};
use super::numbers::Operand;
use super::patterns::{Flow, Pattern};
use crate::host::Stop;
use crate::puzzle::board::{Cell, Facing, Floor, Label};
use crate::puzzle::rules::placement::Placement;
use crate::puzzle::rules::{Binding, Rewrite};
use crate::puzzle::{FloorWrite, Layer, PieceWrite, Rule, Variable, Write};

/// A rule, facing one way.
pub struct Rewriter<'a> {
    rule: &'a Rule,
    facing: Facing,
    pub pattern: Pattern<'a>,
    guard: Check<'a>,
    sets: Vec<(usize, Operand<'a>)>,
    /// The writes that have something to work out, and that: the piece before the floor.
    computed: Vec<(&'a Write, Vec<Operand<'a>>)>,
    has_runs: bool,
    has_rigid: bool,
}

impl<'a> Compiler<'a, '_> {
    /// One for each way that a rule faces.
    pub(super) fn rewriters(
        &mut self,
        rule: &'a Rule,
        of_move: Facing,
        is_forced: bool,
    ) -> Result<Vec<Rewriter<'a>>, Stop> {
        let rewriter = |&facing: &Facing| {
            self.facing = rule.facing.zip(facing.direction);
            let writes = rule.right.iter().flatten().filter(|write| write.numbers().next().is_some());
            let computed = writes.map(|write| {
                Ok((write, write.numbers().map(|number| self.number(number)).collect::<Result<_, Stop>>()?))
            });
            Ok(Rewriter {
                computed: computed.collect::<Result<_, Stop>>()?,
                rule,
                facing,
                pattern: self.pattern(
                    &rule.left,
                    rule.guard.as_ref().map(|guard| &guard.condition),
                    facing,
                    is_forced,
                )?,
                guard: self.guard(&rule.guard)?,
                sets: rule
                    .sets
                    .iter()
                    .map(|(counter, value)| Ok((*counter, self.number(value)?)))
                    .collect::<Result<_, Stop>>()?,
                has_runs: rule.left.iter().flat_map(|bracket| &bracket.items).any(|item| item.run.is_some()),
                has_rigid: self.game.puzzle.kinds.iter().any(|kind| kind.rigid),
            })
        };
        let rewriters = rule.facings.or(&of_move).iter().map(rewriter).collect();
        self.facing = None;
        rewriters
    }
}

impl Rewriter<'_> {
    /// Visits what each match would change, and only that, with the variables as it binds them.
    #[inline]
    pub fn each(
        &self,
        board: Board,
        variables: &mut [Binding],
        mut visit: impl FnMut(&Rewrite, &mut [Binding]) -> Flow,
    ) -> Flow {
        face(variables, self.rule.facing, self.facing.direction);
        let mut found = |places: &[&Placement], variables: &mut [Binding]| {
            let mut rewrite = Rewrite::default();
            match matched(self.rewrite(places, board, variables, &mut rewrite))? {
                Some(()) => visit(&rewrite, variables),
                None => Ok(ControlFlow::Continue(())),
            }
        };
        if self.pattern.brackets.is_empty() {
            found(&[], variables)
        } else {
            self.pattern.each(board, variables, &mut found)
        }
    }

    /// Visits each cell on the board with what is written there, and the cell that a run would bring to it.
    #[inline]
    fn writes(
        &self,
        places: &[&Placement],
        mut visit: impl FnMut(usize, &Write, Option<usize>) -> Result<(), Miss>,
    ) -> Result<(), Miss> {
        for (placement, writes) in places.iter().zip(&self.rule.right) {
            if self.has_runs {
                placement.by_write(writes).try_for_each(|(cell, write, source)| visit(cell, write, source))?;
            } else {
                placement
                    .cells
                    .iter()
                    .zip(writes)
                    .try_for_each(|(cell, write)| cell.map_or(Ok(()), |cell| visit(cell, write, None)))?;
            }
        }
        Ok(())
    }

    /// In the order of the plain rules, so that the same errors are met.
    #[inline]
    fn rewrite(
        &self,
        places: &[&Placement],
        board: Board,
        variables: &mut [Binding],
        rewrite: &mut Rewrite,
    ) -> Result<(), Miss> {
        let (puzzle, packing) = (board.context.game.puzzle, board.context.packing);
        let replaced = |old: Cell, new: Cell| match self.has_rigid
            && (puzzle.is_rigid(old.label()) || puzzle.is_rigid(new.label()))
        {
            true if old.label() == new.label() => Ok(old),
            true => Err(Miss::NoMatch),
            false => Ok(new),
        };
        self.writes(places, |cell, write, source| {
            let old = board.get(cell);
            let bound = |variable: Variable| {
                Some(variables[variable.0].cell).filter(|cell| !cell.is_void()).ok_or(Miss::NoMatch)
            };
            let content = match write.piece {
                PieceWrite::Keep | PieceWrite::Computed(_) => old,
                PieceWrite::Label(label) => Cell::of(label),
                PieceWrite::Variable(variable) => bound(variable)?,
                PieceWrite::Numbered(_) => puzzle.number(old.label()).map_or(Cell::EMPTY, |_| old),
                PieceWrite::RunForward | PieceWrite::RunReversed => board.get(source.ok_or(Miss::NoMatch)?),
            };
            let floor = match write.floor {
                None | Some(FloorWrite::Computed(_)) => old.floor(),
                Some(FloorWrite::Floor(floor)) => floor,
                Some(FloorWrite::Variable(variable)) => bound(variable)?.floor(),
            };
            let new = replaced(old, content)?.on(floor);
            if new != old || !self.computed.is_empty() {
                rewrite.cells.push((cell, new));
            }
            Ok(())
        })?;
        if !self.guard.passes(board, variables)? {
            return Err(Miss::NoMatch);
        }
        for (counter, value) in &self.sets {
            let value = Some(value.value(board, variables)?)
                .filter(|&value| puzzle.counters[*counter].admits(value))
                .ok_or(Miss::NoMatch)?;
            if value != packing.counter(board.state, *counter) {
                rewrite.counters.push((*counter, value));
            }
        }
        if self.computed.is_empty() {
            return Ok(());
        }
        let mut cells = rewrite.cells.iter_mut();
        self.writes(places, |cell, write, _| {
            let own = self.computed.iter().find(|own| std::ptr::eq(own.0, write));
            let Some(((_, new), (_, numbers))) = cells.next().zip(own) else { return Ok(()) };
            let label = match write.piece {
                PieceWrite::Numbered(_) => Some(puzzle.label_numbered(numbers[0].value(board, variables)?)),
                PieceWrite::Computed(_) => Some(Some(Label(numbers[0].value(board, variables)? as u16))),
                _ => None,
            };
            if let Some(label) = label {
                let label = label.filter(|&label| label != Label::EDGE).ok_or(Miss::NoMatch)?;
                *new = new.holding(replaced(board.get(cell), Cell::of(label))?);
            }
            if let Some(FloorWrite::Computed(_)) = write.floor {
                let index =
                    Some(numbers[numbers.len() - 1].value(board, variables)?).filter(|&index| index != Layer::NO_FLOOR);
                *new = new.on(Floor(index.ok_or(Miss::NoMatch)? as u16));
            }
            Ok(())
        })?;
        rewrite.cells.retain(|&mut (cell, new)| new != board.get(cell));
        Ok(())
    }
}
