//! What is known of the variables of a spec, at the place being ground and in the steps that follow.

use std::borrow::Cow;

use super::{Grounder, Refusal};
use crate::engine::model::{EMPTY, Op, Value, Values, Var};
use crate::puzzle::board::{Direction, Facing};
use crate::puzzle::{Carried, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// It matched `edge`, or is of no further use.
    Edge,
    /// It is whatever a variable of the model holds in the state that this step sees.
    Live(Var),
    /// An earlier step bound it, or it is the end of a slide.
    Known {
        value: Value,
        place: Place,
    },
    Length(usize),
    Facing(Direction),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub cell: usize,
    /// Row and column, from 1.
    pub corner: (usize, usize),
    /// The cells travelled to it.
    pub length: usize,
}

pub type Scope = Vec<Bound>;

/// The scope within a rule, slide, pattern or cost that faces one way.
pub fn faced(scope: &Scope, variable: Option<Variable>, facing: Facing) -> Cow<'_, Scope> {
    let mut scope = Cow::Borrowed(scope);
    if let Some((variable, direction)) = variable.zip(facing.direction) {
        scope.to_mut()[variable.0] = Bound::Facing(direction);
    }
    scope
}

impl Grounder<'_> {
    /// One op for each way to fix the variables that later steps use, with the scope that those steps see.
    pub(super) fn carry(&mut self, op: Op, scope: &Scope, carried: &[Carried]) -> Result<Vec<(Op, Scope)>, Refusal> {
        let mut cases = vec![(op, self.no_scope())];
        for (index, &bound) in scope.iter().enumerate() {
            let [content, corner, cell, length] = [Carried::Content, Carried::Place, Carried::Cell, Carried::Length]
                .map(|usage| carried.contains(&usage(Variable(index))));
            // What is not asked for is forgotten, so that more cases go on alike.
            let known = |value, place: Place| Bound::Known {
                value: if content { value } else { EMPTY },
                place: Place {
                    cell: if cell { place.cell } else { 0 },
                    corner: if corner { place.corner } else { (0, 0) },
                    length: if length { place.length } else { 0 },
                },
            };
            let kept = match bound {
                _ if !(content || corner || cell || length) => continue,
                Bound::Live(var) if content || corner && !self.vocabulary.shapes.is_empty() => {
                    for (op, scope) in std::mem::take(&mut cases) {
                        for value in op.allowed(var, &self.domains).iter() {
                            self.spend(1)?;
                            let (mut op, mut scope) = (op.clone(), scope.clone());
                            op.require(var, Values::of(value), &self.domains);
                            scope[index] = known(value, self.place(var, value));
                            cases.push((op, scope));
                        }
                    }
                    continue;
                }
                Bound::Live(var) => known(EMPTY, self.place(var, EMPTY)),
                Bound::Known { value, place } => known(value, place),
                Bound::Edge | Bound::Length(_) | Bound::Facing(_) => bound,
            };
            cases.iter_mut().for_each(|case| case.1[index] = kept);
        }
        Ok(cases)
    }

    /// Where the piece or floor is that a variable of the model holds.
    pub(super) fn place(&self, var: Var, value: Value) -> Place {
        let cell = var as usize % self.vocabulary.layout.cells();
        let (row, column) = self.vocabulary.layout.place(cell);
        let (down, right) = self.vocabulary.shape(value).map_or((0, 0), |shape| shape.inset(value));
        Place { cell, corner: ((row + 1).saturating_sub(down), (column + 1).saturating_sub(right)), length: 0 }
    }

    /// What `to` binds, for a piece whose first cell has this value and ends there.
    pub(super) fn arrival(&self, value: Value, cell: usize, length: usize) -> Bound {
        Bound::Known { value, place: Place { length, ..self.place(cell as Var, value) } }
    }
}
