//! One level's rules, ground: every pattern is laid at every place where it can ever match.

mod bodies;
mod effects;
mod fusion;
mod haul;
mod lists;
mod op;
mod reach;
mod slides;
mod term;
mod tracks;
mod values;

pub use bodies::{BodyTerm, Joints, Link, Question};
pub use effects::Effect;
pub use haul::{BodyShove, Haul, Landing, Landings, Shift, Told};
pub use lists::Lists;
pub use op::{Cost, Op, Source};
pub use slides::{Roam, RoamMap, Shove};
pub use term::{Halt, Table, Term};
pub use tracks::Tracks;
pub use values::*;

use crate::engine::machine::Change;
use crate::puzzle::Forcing;

pub type NodeId = usize;
/// An index into [`Model::tables`].
pub type TableId = usize;

/// The node that only ends a move.
pub const FINISH: NodeId = 0;

#[derive(Debug)]
pub struct Model {
    pub vocabulary: Vocabulary,
    pub start: Vec<u64>,
    /// For each variable, at least the values that it can reach.
    pub domains: Vec<Values>,
    /// The first table holds the first steps of the moves.
    pub tables: Vec<Vec<Op>>,
    pub nodes: Vec<Node>,
    pub goal: Term,
    pub never: Term,
}

/// What remains to be done of a move.
#[derive(Debug)]
pub enum Node {
    /// With a cost that overrules that of the first step. It sees the state before the move.
    Finish(Option<Cost>),
    /// Each op that applies is a way to go on.
    Choose(TableId),
    Fork(Vec<NodeId>),
    Force(Vec<Forced>, NodeId),
    Shove(Shove, NodeId),
    Roam(Roam, NodeId),
    Haul(Box<Haul>),
    /// The body's ways end in [`Node::RoundEnd`].
    Repeat {
        body: NodeId,
        next: NodeId,
    },
    RoundEnd,
}

#[derive(Debug)]
pub enum Forced {
    /// The table is in the order of forced matches.
    Rules(Forcing, TableId),
    Shove(Shove),
    ShoveBodies(BodyShove),
    Settle(Vec<Forced>),
}

impl Model {
    /// The moves, if each is a single op.
    pub fn flat(&self) -> Option<&[Op]> {
        self.tables[0].iter().all(|op| op.next == FINISH).then_some(&self.tables[0])
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.tables.iter().flatten()
    }

    /// At any depth.
    pub fn forced_steps(&self) -> Vec<&Forced> {
        let outer =
            self.nodes.iter().filter_map(|node| if let Node::Force(steps, _) = node { Some(steps) } else { None });
        let (mut steps, mut done): (Vec<&Forced>, _) = (outer.flatten().collect(), 0);
        while let Some(&step) = steps.get(done) {
            if let Forced::Settle(inner) = step {
                steps.extend(inner);
            }
            done += 1;
        }
        steps
    }

    pub fn shoves(&self) -> Vec<&Shove> {
        let chosen =
            self.nodes.iter().filter_map(|node| if let Node::Shove(shove, _) = node { Some(shove) } else { None });
        let forced = self.forced_steps().into_iter();
        chosen
            .chain(forced.filter_map(|step| if let Forced::Shove(shove) = step { Some(shove) } else { None }))
            .collect()
    }

    pub fn roams(&self) -> impl Iterator<Item = &Roam> {
        self.nodes.iter().filter_map(|node| if let Node::Roam(roam, _) = node { Some(roam) } else { None })
    }

    /// What a variable is read as where a sparse state stores nothing: `usual` in a cell that can hold it, else its start.
    pub fn background(&self, var: Var, usual: Value) -> Value {
        let is_usual = var < self.vocabulary.floor_var(0) && self.domains[var as usize].has(usual);
        if is_usual { usual } else { self.start[var as usize] as Value }
    }

    /// The variables that can change.
    pub fn live_vars(&self) -> impl Iterator<Item = Var> {
        (0..self.domains.len() as Var).filter(|&var| self.domains[var as usize].only().is_none())
    }

    /// The cost of every move, if they are all the same.
    pub fn uniform_cost(&self) -> Option<u64> {
        let at_end =
            self.effects().filter_map(|effect| if let Effect::Costs(cost) = effect { Some(cost) } else { None });
        let mut costs = self.tables[0].iter().map(|op| op.cost.fixed()).chain(at_end.map(Cost::fixed));
        let first = costs.next().unwrap_or(Some(1))?;
        costs.all(|cost| cost == Some(first)).then_some(first)
    }

    /// Replaces terms by tests, where that takes few enough ops: a table lookup is far cheaper than a term.
    pub fn split_terms(&mut self) {
        const MOST_CASES: usize = 1 << 14;
        for table in 0..self.tables.len() {
            let vars = |op: &Op| {
                op.term_vars(&self.vocabulary).filter(|vars| op.cases(vars, &self.domains) <= 256).unwrap_or_default()
            };
            let ops = &self.tables[table];
            if ops.iter().all(|op| op.terms().next().is_none()) {
                continue;
            }
            let cases: usize = ops.iter().map(|op| op.cases(&vars(op), &self.domains)).sum();
            if cases == ops.len() || cases > MOST_CASES.max(ops.len() * 8) {
                continue;
            }
            let mut split = Vec::new();
            for op in ops {
                op.clone().split(&vars(op), &self.domains, &self.vocabulary, &mut split);
            }
            self.tables[table] = split;
        }
        // Likewise copies by constants, while all the moves still take one lookup for each chunk.
        let is_constant = |op: &Op| op.writes.iter().all(|write| matches!(write.1, Source::Const(_)));
        if !self.tables[0].iter().all(is_constant)
            && let Some(split) = self.split_moves(256, is_constant)
        {
            self.tables[0] = split;
        }
    }

    /// The moves as ops that are all [exact](Op::is_exact), if there are at most so many.
    pub fn exact_moves(&self, most: usize) -> Option<std::borrow::Cow<'_, [Op]>> {
        let ops = self.flat()?;
        if ops.iter().all(|op| op.is_exact(&self.domains)) {
            return Some(ops.into());
        }
        self.split_moves(most, |op| op.is_exact(&self.domains)).map(Into::into)
    }

    /// The moves, those that are not yet fine split on all that they read and overwrite.
    pub fn split_moves(&self, most: usize, is_fine: impl Fn(&Op) -> bool) -> Option<Vec<Op>> {
        let mut plan = Vec::new();
        for op in self.flat()? {
            let mut vars = smallvec::SmallVec::new();
            if !is_fine(op) {
                vars = op.term_vars(&self.vocabulary)?;
                for (var, source) in &op.writes {
                    let from = if let Source::Copy(from) = source { Some(*from) } else { None };
                    for var in from.into_iter().chain([*var]) {
                        vars.extend((!vars.contains(&var)).then_some(var));
                    }
                }
            }
            plan.push((op, vars));
        }
        let cases = plan.iter().fold(0_usize, |sum, (op, vars)| sum.saturating_add(op.cases(vars, &self.domains)));
        if cases > most || plan.iter().flat_map(|(_, vars)| vars).any(|&var| self.vocabulary.wide(var).is_some()) {
            return None;
        }
        let mut split = Vec::new();
        plan.into_iter().for_each(|(op, vars)| op.clone().split(&vars, &self.domains, &self.vocabulary, &mut split));
        split.iter().all(is_fine).then_some(split)
    }

    pub fn change(&self, var: Var, value: u64) -> Change {
        match self.vocabulary.meaning(var) {
            Meaning::Content(cell) => Change::Content(cell, self.vocabulary.contents[value as usize].cell),
            Meaning::Floor(cell) => Change::Floor(cell, self.vocabulary.floor(value as Value)),
            Meaning::Counter(counter) => {
                Change::Counter(counter, self.vocabulary.counters[counter].0.wrapping_add_unsigned(value))
            }
        }
    }

    /// What differs between two states, given as a value for each variable.
    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        let changed = (0..).zip(before.iter().zip(after)).filter(|(_, (old, new))| old != new);
        changed.map(|(var, (_, &new))| self.change(var, new)).collect()
    }
}
