//! Numbers as closures. The commonest leaves need no call, and what the level or the facing fixes is folded in.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Compiler;
use super::board::{Board, Finder};
use super::expressions::{Computed, Miss, computed};
use crate::host::Stop;
use crate::puzzle::rules::Binding;
use crate::puzzle::{Axis, Layer, Number, Operation, Table, Variable};

pub enum Operand<'a> {
    Constant(i64),
    Counter(usize),
    Corner(Axis, Variable),
    Label(Layer, Variable),
    /// Of the first of some listed pieces of one cell.
    FirstCorner(Axis, Arc<Finder<'a>>),
    Computed(Computed<'a, i64>),
}

impl<'a> Operand<'a> {
    fn new(compute: impl Fn(Board, &mut [Binding]) -> Result<i64, Miss> + Send + Sync + 'a) -> Operand<'a> {
        Operand::Computed(computed(compute))
    }

    fn constant(&self) -> Option<i64> {
        if let Operand::Constant(value) = self { Some(*value) } else { None }
    }

    #[inline(always)]
    pub fn value(&self, board: Board, variables: &mut [Binding]) -> Result<i64, Miss> {
        match *self {
            Operand::Constant(value) => Ok(value),
            Operand::Counter(counter) => Ok(board.context.packing.counter(board.state, counter)),
            Operand::Corner(_, variable) if variables[variable.0].cell.is_void() => Err(Miss::NoMatch),
            Operand::Corner(axis, variable) => Ok(axis.of(variables[variable.0].corner)),
            Operand::Label(layer, variable) => Ok(layer.index(variables[variable.0].cell)),
            Operand::FirstCorner(axis, ref finder) => {
                Ok(finder.listed(board).next().map_or(0, |cell| axis.of(board.context.layout.place(cell)) + 1))
            }
            Operand::Computed(ref compute) => compute(board, variables),
        }
    }
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn number(&mut self, number: &'a Number) -> Result<Operand<'a>, Stop> {
        let (puzzle, layout) = (self.game.puzzle, self.game.layout());
        Ok(match *number {
            Number::Literal(value) => Operand::Constant(value),
            Number::Size(axis) => Operand::Constant(axis.of((layout.rows, layout.columns))),
            Number::Counter(counter) => Operand::Counter(counter),
            Number::Corner(axis, variable) => Operand::Corner(axis, variable),
            Number::Label(layer, variable) => Operand::Label(layer, variable),
            Number::Of(variable) => {
                Operand::new(move |_, variables| puzzle.number(variables[variable.0].cell.label()).ok_or(Miss::NoMatch))
            }
            Number::Length(run) => Operand::new(move |_, variables| Ok(variables[run.0].length as i64)),
            Number::Facing(variable) => match self.facing {
                Some((known, direction)) if known == variable => Operand::Constant(direction as i64),
                _ => Operand::new(move |_, variables| Ok(variables[variable.0].direction.ok_or(Miss::NoMatch)? as i64)),
            },
            Number::Count(ref things) => Operand::Computed(self.count(things, usize::MAX)?),
            Number::FirstCorner(axis, ref class) => {
                let finder = self.pieces(class)?;
                if finder.has_only_listed() && !class.iter().any(|label| puzzle.is_rigid(label)) {
                    return Ok(Operand::FirstCorner(axis, finder));
                }
                Operand::new(move |board, _| {
                    Ok(finder.pieces(board).next().map_or(0, |piece| axis.of(layout.corner(&piece)) + 1))
                })
            }
            Number::Arithmetic(ref first, ref operations) => self.arithmetic(first, operations)?,
            Number::Lookup(ref table, ref keys) => {
                lookup(table, keys.iter().map(|key| self.number(key)).try_collect()?)
            }
            Number::If(ref condition, ref pair) => {
                let (condition, [yes, no]) = (self.condition(condition)?, self.pair(pair)?);
                Operand::new(move |board, variables| {
                    (if condition(board, variables)? { &yes } else { &no }).value(board, variables)
                })
            }
            Number::Chosen(_) | Number::Link(..) | Number::Sum(_) => unreachable!("only the plain rules run this"),
            Number::Bodies(ref class) => {
                let (joints, finder) = (self.joints()?, self.pieces(class)?);
                Operand::new(move |board, _| Ok(joints.bodies(board)?.of_all(finder.real_pieces(board)).len() as i64))
            }
        })
    }

    pub(super) fn pair(&mut self, pair: &'a [Number; 2]) -> Result<[Operand<'a>; 2], Stop> {
        Ok([self.number(&pair[0])?, self.number(&pair[1])?])
    }

    fn arithmetic(&mut self, first: &'a Number, operations: &'a [Operation]) -> Result<Operand<'a>, Stop> {
        let first = self.number(first)?;
        let operations: Vec<_> = operations
            .iter()
            .map(|one| self.number(&one.operand).map(|operand| (one.operator, operand)))
            .try_collect()?;
        let folded = first
            .constant()
            .and_then(|first| operations.iter().try_fold(first, |a, (operator, b)| operator.apply(a, b.constant()?)));
        if let Some(value) = folded {
            return Ok(Operand::Constant(value));
        }
        Ok(Operand::new(move |board, variables| {
            let mut a = first.value(board, variables)?;
            for (operator, b) in &operations {
                a = operator.apply(a, b.value(board, variables)?).ok_or(Miss::Stopped(Stop::Fault))?;
            }
            Ok(a)
        }))
    }
}

fn lookup<'a>(table: &'a Table, keys: Vec<Operand<'a>>) -> Operand<'a> {
    /// So many keys from 0 on are looked up in an array. That covers the labels of most specs.
    const SMALL_KEYS: i64 = 128;
    if let Some(value) =
        keys.iter().map(Operand::constant).collect::<Option<Vec<i64>>>().and_then(|key| table.get(&key))
    {
        return Operand::Constant(value);
    }
    match <[Operand; 1]>::try_from(keys) {
        Ok([key]) => {
            let small: Vec<Option<i64>> = (0..SMALL_KEYS).map(|key| table.get(&[key])).collect();
            Operand::new(move |board, variables| {
                let key = key.value(board, variables)?;
                let result = if (0..SMALL_KEYS).contains(&key) { small[key as usize] } else { table.get(&[key]) };
                result.ok_or(Miss::NoMatch)
            })
        }
        Err(keys) => Operand::new(move |board, variables| {
            let mut key = SmallVec::<[i64; 4]>::new();
            for part in &keys {
                key.push(part.value(board, variables)?);
            }
            table.get(&key).ok_or(Miss::NoMatch)
        }),
    }
}
