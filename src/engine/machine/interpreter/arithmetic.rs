//! Specialises sums and comparisons to a straight row of instructions, in which nothing is worked out twice.

use super::compiler::Compiler;
use super::expressions::{Operand, Value};
use super::room::Room;
use super::run::{Exit, FAULT, Run};
use crate::engine::core::{Expr, VOID};
use crate::puzzle::{Axis, Operator};

/// The values of one block, its constants among them.
const VALUES: usize = 16;

/// The parts down to this depth always fit.
const SURE_DEPTH: usize = VALUES.ilog2() as usize - 1;

pub struct Block<R: Room> {
    constants: [i64; VALUES],
    /// Each with the index of its value. The last gives the result.
    instructions: Vec<(Instruction<R>, usize)>,
}

enum Instruction<R: Room> {
    Operand(Operand<R>),
    /// Of the place in a register.
    Coordinate(Axis, usize),
    Add([usize; 2]),
    Subtract([usize; 2]),
    Apply(Operator, [usize; 2]),
    /// With the outcomes for less, equal and greater.
    Compare([bool; 3], [usize; 2]),
}

impl<R: Room> Block<R> {
    #[inline(always)]
    pub fn value(&self, run: &mut Run<R>) -> Value {
        let (mut values, mut last) = (self.constants, 0);
        for (instruction, into) in &self.instructions {
            let value = |index: usize| values[index % VALUES];
            last = match *instruction {
                Instruction::Operand(ref operand) => operand.value(run)?,
                Instruction::Coordinate(_, place) if run.content(run.index(place)) == VOID => return Err(Exit::Miss),
                Instruction::Coordinate(axis, place) => axis.of(run.level.frame.place(run.index(place))) + 1,
                Instruction::Add([a, b]) => value(a).checked_add(value(b)).ok_or(FAULT)?,
                Instruction::Subtract([a, b]) => value(a).checked_sub(value(b)).ok_or(FAULT)?,
                Instruction::Apply(operator, [a, b]) => operator.apply(value(a), value(b)).ok_or(FAULT)?,
                Instruction::Compare(outcomes, [a, b]) => outcomes[(value(a).cmp(&value(b)) as i8 + 1) as usize].into(),
            };
            values[into % VALUES] = last;
        }
        Ok(last)
    }
}

fn pair(expression: &Expr) -> Option<&[Expr; 2]> {
    if let Expr::Arithmetic(_, pair) | Expr::Compare(_, pair) = expression { Some(pair) } else { None }
}

/// Appends the different parts in the order in which they are first worked out, down to a depth.
fn parts<'e>(expression: &'e Expr, depth: usize, into: &mut Vec<&'e Expr>) {
    if into.len() <= VALUES && !into.contains(&expression) {
        pair(expression).filter(|_| depth > 0).into_iter().flatten().for_each(|side| parts(side, depth - 1, into));
        into.push(expression);
    }
}

impl<R: Room> Compiler<'_, R> {
    /// For arithmetic, a comparison or a coordinate. What lies too deep for one block becomes others.
    pub fn block(&mut self, expression: &Expr) -> Block<R> {
        let down_to = |depth| {
            let mut all = Vec::new();
            parts(expression, depth, &mut all);
            all
        };
        let all = Some(down_to(VALUES)).filter(|all| all.len() <= VALUES).unwrap_or_else(|| down_to(SURE_DEPTH));
        let mut block = Block { constants: [0; VALUES], instructions: Vec::new() };
        for (index, &part) in all.iter().enumerate() {
            let earlier = |side: &Expr| all[..index].iter().position(|&own| own == side);
            let sides = pair(part).and_then(|[a, b]| Some([earlier(a)?, earlier(b)?]));
            let instruction = match (part, sides) {
                (&Expr::Const(number), _) => {
                    block.constants[index] = number;
                    continue;
                }
                (&Expr::Coordinate(axis, place), _) => Instruction::Coordinate(axis, self.reading(place)),
                (Expr::Arithmetic(Operator::Add, _), Some(sides)) => Instruction::Add(sides),
                (Expr::Arithmetic(Operator::Subtract, _), Some(sides)) => Instruction::Subtract(sides),
                (&Expr::Arithmetic(operator, _), Some(sides)) => Instruction::Apply(operator, sides),
                (Expr::Compare(comparison, _), Some(sides)) => {
                    Instruction::Compare([(0, 1), (0, 0), (1, 0)].map(|(a, b)| comparison.holds(a, b)), sides)
                }
                _ => Instruction::Operand(self.operand(part)),
            };
            block.instructions.push((instruction, index));
        }
        block
    }
}
