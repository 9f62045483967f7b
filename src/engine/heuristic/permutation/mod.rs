//! Puzzles whose moves only rearrange a few dozen pieces toward one goal state: IDA* on pattern databases.

mod tables;

use itertools::Itertools;

use crate::engine::analysis::{Counts, permutation};
use crate::engine::machine::Change;
use crate::engine::model::{Model, Term, Value, Values, Var};
use crate::search::Tree;
pub use tables::{Library, Tables};

/// Sets of cells are one word.
const MOST_CELLS: usize = 64;
const MOST_GROUPS: usize = 32;

/// The same for all levels that share their moves and goal, and so their tables.
#[derive(Clone, Debug, PartialEq)]
pub struct Rearrangement {
    goal: Vec<Value>,
    /// A single piece, usually the hole, whose cell every move names.
    token: Option<Value>,
    moves: Vec<Shuffle>,
    /// Every move exchanges the token with whatever is on one other cell. Each is then charged to one piece.
    pub is_additive: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct Shuffle {
    /// Where the token must be.
    at: usize,
    tests: Vec<(usize, Values)>,
    /// From and to.
    steps: Vec<(usize, usize)>,
}

impl Rearrangement {
    pub fn new(model: &Model, counts: &Counts, goal: &[u64]) -> Result<Rearrangement, &'static str> {
        const NOT_PLAIN: &str = "a move does more than rearrange pieces, or has a condition";
        let vars: Vec<Var> = model.live_vars().collect();
        let ops = model
            .flat()
            .filter(|ops| model.never == Term::FALSE && ops.iter().all(|op| op.guard.is_none()))
            .ok_or(NOT_PLAIN)?;
        if vars.len() > MOST_CELLS || vars.iter().any(|&var| var >= model.vocabulary.floor_var(0)) {
            return Err("floors or counters change, or more than 64 cells do");
        }
        let singles = || counts.conserved.iter().filter(|&value| counts.of(value) == 1);
        if singles().count() < 3 {
            return Err("too few of the pieces differ from all others");
        }
        let token =
            singles().find(|&value| ops.iter().all(|op| op.tests.iter().any(|test| test.1 == Values::of(value))));
        let cell = |var: Var| vars.partition_point(|&other| other < var);
        let is_implied = |&(cell, values): &(usize, Values)| {
            model.domains[vars[cell] as usize].is_within(values | token.map_or(Values::NONE, Values::of))
        };
        let moves = ops.iter().map(|op| {
            let at = op.tests.iter().find(|test| test.1.only() == token && token.is_some()).map(|test| test.0);
            let others = op.tests.iter().filter(|test| Some(test.0) != at);
            let tests = others.map(|&(var, values)| (cell(var), values)).filter(|test| !is_implied(test)).collect();
            let steps = permutation(model, op)?.iter().map(|&(from, to)| (cell(from), cell(to))).sorted().collect();
            Some(Shuffle { at: at.map_or(0, cell), tests, steps })
        });
        let mut moves: Vec<Shuffle> = moves.collect::<Option<_>>().ok_or(NOT_PLAIN)?;
        moves.retain(|one| !one.steps.is_empty());
        moves.sort_by(|a, b| (a.at, &a.steps).cmp(&(b.at, &b.steps)));
        // The model may have a move for each piece that can be on a cell. Here they are one again.
        moves.dedup_by(|later, kept| match (&later.tests[..], &mut kept.tests[..]) {
            _ if (later.at, &later.steps) != (kept.at, &kept.steps) => false,
            ([added], [test]) if added.0 == test.0 => {
                test.1 = test.1 | added.1;
                true
            }
            (tests, kept) => tests == kept,
        });
        moves.iter_mut().for_each(|one| one.tests.retain(|test| !is_implied(test)));
        let is_exchange = |one: &Shuffle| {
            one.tests.is_empty() && one.steps.len() == 2 && one.steps.iter().any(|step| step.0 == one.at)
        };
        let is_additive = token.is_some() && moves.iter().all(is_exchange);
        Ok(Rearrangement {
            goal: vars.iter().map(|&var| goal[var as usize] as Value).collect(),
            token,
            moves,
            is_additive,
        })
    }

    fn cells(&self) -> usize {
        self.goal.len()
    }

    /// What a sequence of moves changes, from the model's start.
    pub fn route(&self, model: &Model, path: &[u32]) -> Vec<Vec<Change>> {
        let vars: Vec<Var> = model.live_vars().collect();
        let mut values: Vec<u64> = vars.iter().map(|&var| model.start[var as usize]).collect();
        let changes = path.iter().map(|&index| {
            let moved: Vec<(usize, u64)> =
                self.moves[index as usize].steps.iter().map(|&(from, to)| (to, values[from])).collect();
            moved.iter().for_each(|&(to, value)| values[to] = value);
            moved.iter().map(|&(to, value)| model.change(vars[to], value)).collect()
        });
        changes.collect()
    }
}

/// The moves laid out for the search, with the tables to use.
pub struct Arena<'a> {
    rearrangement: &'a Rearrangement,
    tables: &'a Tables,
    /// By the token's cell: each move's index, the token's next cell, and the move that undoes it.
    options: Vec<Vec<(u32, u8, u32)>>,
}

#[derive(Clone)]
pub struct Position<'a> {
    arena: &'a Arena<'a>,
    values: [Value; MOST_CELLS],
    token_cell: u8,
    /// For each group, its index in its table. Pieces in no group count towards a last one, with a stride of 0.
    indices: [u32; MOST_GROUPS],
    /// `u32::MAX` if the tables prove that no goal can be reached.
    pub estimate: u32,
    least_excess: u32,
}

impl<'a> Arena<'a> {
    pub fn new(rearrangement: &'a Rearrangement, tables: &'a Tables) -> Arena<'a> {
        let mut options = vec![Vec::new(); rearrangement.cells()];
        for (one, index) in rearrangement.moves.iter().zip(0..) {
            let reversed: Vec<_> = one.steps.iter().map(|&(from, to)| (to, from)).sorted().collect();
            let next = one
                .steps
                .iter()
                .find(|step| step.0 == one.at && rearrangement.token.is_some())
                .map_or(one.at, |step| step.1);
            let undone = rearrangement.moves.iter().position(|other| other.steps == reversed && other.at == next);
            options[one.at].push((index, next as u8, undone.map_or(u32::MAX, |undone| undone as u32)));
        }
        Arena { rearrangement, tables, options }
    }

    pub fn start(&'a self, model: &Model) -> Position<'a> {
        let mut position = Position {
            arena: self,
            values: [0; MOST_CELLS],
            token_cell: 0,
            indices: [0; MOST_GROUPS],
            estimate: 0,
            least_excess: u32::MAX,
        };
        for (cell, var) in model.live_vars().enumerate() {
            let value = model.start[var as usize] as Value;
            let (group, stride) = self.tables.digits[usize::from(value)];
            position.values[cell] = value;
            position.indices[usize::from(group)] += cell as u32 * stride;
            if Some(value) == self.rearrangement.token {
                position.token_cell = cell as u8;
            }
        }
        let entries =
            || self.tables.entries.iter().zip(position.indices).map(|(table, index)| u32::from(table[index as usize]));
        position.estimate = match entries().max() {
            Some(most) if most == u32::from(tables::DEAD) => u32::MAX,
            _ if self.rearrangement.is_additive => entries().sum(),
            most => most.unwrap_or(0),
        };
        position
    }
}

impl Position<'_> {
    #[inline(always)]
    fn any_exchange(&mut self, last: u32, within: u32, mut visit: impl FnMut(&mut Self, u32) -> bool) -> bool {
        let (arena, hole, estimate) = (self.arena, self.token_cell, self.estimate);
        for options in arena.options[usize::from(hole)].chunks(4) {
            // The lookups come before any branch on them, so that they wait for memory together.
            let mut children = [(0, 0, 0, 0); 4];
            for (child, &(_, from, _)) in children.iter_mut().zip(options) {
                let value = self.values[usize::from(from) % MOST_CELLS];
                let (group, stride) = arena.tables.digits[usize::from(value) % Values::LIMIT];
                let (table, old) =
                    (&arena.tables.entries[usize::from(group)], self.indices[usize::from(group) % MOST_GROUPS]);
                let new = old.wrapping_add(u32::from(hole).wrapping_sub(from.into()).wrapping_mul(stride));
                *child =
                    (value, group, new, estimate + u32::from(table[new as usize]) - u32::from(table[old as usize]));
            }
            for (&(value, group, new, next_estimate), &(index, from, undone)) in children.iter().zip(options) {
                if undone == last || next_estimate > within {
                    self.least_excess =
                        self.least_excess.min(if undone == last { u32::MAX } else { next_estimate - within });
                    continue;
                }
                let old = std::mem::replace(&mut self.indices[usize::from(group) % MOST_GROUPS], new);
                // The token's own cell keeps a stale value, which nothing reads.
                (self.values[usize::from(hole) % MOST_CELLS], self.token_cell, self.estimate) =
                    (value, from, next_estimate);
                if visit(self, index) {
                    return true;
                }
                (self.values[usize::from(from) % MOST_CELLS], self.token_cell, self.estimate) = (value, hole, estimate);
                self.indices[usize::from(group) % MOST_GROUPS] = old;
            }
        }
        false
    }

    fn any_shuffle(&mut self, last: u32, within: u32, mut visit: impl FnMut(&mut Self, u32) -> bool) -> bool {
        let arena = self.arena;
        self.least_excess = 1;
        for &(index, token_cell, undone) in &arena.options[usize::from(self.token_cell)] {
            let one = &arena.rearrangement.moves[index as usize];
            if undone == last || !one.tests.iter().all(|&(cell, values)| values.has(self.values[cell])) {
                continue;
            }
            let mut child = Position { token_cell, ..self.clone() };
            for &(from, to) in &one.steps {
                let (group, stride) = arena.tables.digits[usize::from(self.values[from])];
                let index = &mut child.indices[usize::from(group)];
                (*index, child.values[to]) =
                    (index.wrapping_add((to.wrapping_sub(from) as u32).wrapping_mul(stride)), self.values[from]);
            }
            let is_near = arena
                .tables
                .entries
                .iter()
                .zip(child.indices)
                .all(|(table, index)| u32::from(table[index as usize]) <= within);
            if is_near && visit(&mut child, index) {
                return true;
            }
        }
        false
    }
}

impl Tree for Position<'_> {
    fn is_goal(&self) -> bool {
        let Rearrangement { goal, token, .. } = self.arena.rearrangement;
        let actual = |cell: usize| token.filter(|_| cell == usize::from(self.token_cell)).unwrap_or(self.values[cell]);
        goal.iter().enumerate().all(|(cell, &value)| actual(cell) == value)
    }

    fn least_excess(&self) -> u32 {
        self.least_excess
    }

    #[inline(always)]
    fn any_child(&mut self, last: Option<u32>, within: u32, visit: impl FnMut(&mut Self, u32) -> bool) -> bool {
        let last = last.unwrap_or(u32::MAX - 1);
        if self.arena.rearrangement.is_additive {
            self.any_exchange(last, within, visit)
        } else {
            self.any_shuffle(last, within, visit)
        }
    }
}
