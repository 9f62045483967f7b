//! Runs a flat model on states that have a field for every variable. The usual machine.

mod anchors;
mod condition;
mod digest;
mod huffman;
mod matcher;
mod packing;
mod ranking;
mod table;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use super::{Direction, Field, Machine, score};
use crate::engine::analysis::Counts;
use crate::engine::ground::Refusal;
use crate::engine::model::{Cost, Halt, Model, Op, Term, Var};
use crate::host::{Budget, Reservation, Stop};
use crate::search::{Coding, Expander, Meter, Price, Ranking, Space, Successors, Width, with_width};
use condition::{Compiler, Condition, Conditions};
use huffman::Huffman;
use matcher::Scratch;
use packing::Packing;
use ranking::Ranks;
use table::Table;

pub struct Dense<'a> {
    model: &'a Model,
    direction: Direction,
    packing: Packing,
    table: Table,
    /// For each word: the bits that every goal fixes, and their values.
    goal_bits: Vec<(usize, u64, u64)>,
    goal_rest: Condition,
    never: Condition,
    conditions: Conditions,
    counts: Option<&'a Counts>,
    ranks: OnceLock<Option<Ranks>>,
    huffman: OnceLock<Option<Huffman>>,
    _memory: Reservation,
}

struct Thread<'a> {
    dense: &'a Dense<'a>,
    scratch: Scratch,
    digested: Vec<u64>,
    meter: Meter<'a>,
}

impl<'a> Dense<'a> {
    /// With `reversed`, those ops stand for the model's moves. Without `counts`, states are neither ranked nor coded.
    pub fn new(
        model: &'a Model,
        reversed: Option<&[Op]>,
        counts: Option<&'a Counts>,
        budget: &Budget,
    ) -> Result<Dense<'a>, Refusal> {
        const MOST_BYTES: usize = 256 << 20;
        let packing = Packing::new(model);
        // Asking the system for its limit would slow every small level.
        let most_bytes = budget.resources.limits.max_memory.map_or(MOST_BYTES, |_| budget.affordable(MOST_BYTES, 1));
        let mut room = most_bytes;
        let mut memory = budget.resources.reservation();
        budget.check()?;
        let (ops, mut compiler) = (reversed.unwrap_or(&model.moves), Compiler::new(model, &packing));
        let table = Table::new(ops, &packing, &mut compiler, &mut room).ok_or(Refusal::TablesTooLarge)?;
        memory.cover(most_bytes - room)?;
        let (goal_bits, goal_rest) = goal_test(model, &packing);
        let [goal_rest, never] = [&goal_rest, &model.never].map(|term| compiler.add(term, &mut room));
        let conditions = compiler.conditions;
        memory.cover(most_bytes - room)?;
        let direction = if reversed.is_some() { Direction::Backward } else { Direction::Forward };
        let (ranks, huffman) = Default::default();
        Ok(Dense {
            model,
            direction,
            packing,
            table,
            goal_bits,
            goal_rest,
            never,
            conditions,
            counts,
            ranks,
            huffman,
            _memory: memory,
        })
    }

    /// The words that a state would take.
    pub fn words_for(model: &Model) -> usize {
        Packing::new(model).words
    }

    #[inline]
    fn is_goal(&self, state: &[u64]) -> Result<bool, Stop> {
        if !self.goal_bits.iter().all(|&(word, mask, bits)| state[word] & mask == bits) {
            return Ok(false);
        }
        self.holds(self.goal_rest, state).map_err(|_| Stop::Fault)
    }

    #[inline(always)]
    fn holds(&self, condition: Condition, state: &[u64]) -> Result<bool, Halt> {
        self.conditions.holds(condition, state, &self.packing)
    }

    /// The cost of an op that has been applied, if it is legal.
    #[inline]
    fn conclude(&self, cost: &Cost, before: &[u64], after: &[u64]) -> Result<u64, Halt> {
        if self.holds(self.never, after)? {
            return Err(Halt::NoMatch);
        }
        match cost {
            Cost::Fixed(cost) => Ok(*cost),
            Cost::Computed(term) => {
                u64::try_from(term.evaluate(&|var| self.packing.get(before, var))?).map_err(|_| Halt::Fault)
            }
        }
    }
}

impl Thread<'_> {
    /// For moves that need no term evaluated, and a search that needs no prices.
    fn expand_simple(&mut self, width: impl Width, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let Thread { dense: Dense { table, .. }, scratch, meter, .. } = self;
        table.matcher.in_passes(
            width,
            states,
            scratch,
            #[inline(always)]
            |pass| {
                meter.expect(into, pass.len() * width.words())?;
                let start = into.states.len();
                into.sources.extend(pass.iter().map(|one| one.source));
                into.states.resize(start + pass.len() * width.words(), 0);
                table.apply(pass, width, states, &mut into.states[start..]);
                Ok(())
            },
        )
    }

    fn expand_each(&mut self, width: impl Width, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let (dense, table) = (self.dense, &self.dense.table);
        for (source, state) in states.chunks_exact(width.words()).enumerate() {
            table.matcher.each(
                table.digest.as_ref().map_or(state, |digest| digest.of(state, &mut self.digested)),
                #[inline(always)]
                |op| {
                    match dense.holds(table.guards[op], state) {
                        Ok(true) => {}
                        Ok(false) => return Ok(()),
                        Err(halt) => return dense.direction.excuse(halt),
                    }
                    let (action, start) = (&table.actions[op], into.states.len());
                    into.states.extend_from_slice(&state[..width.words()]);
                    let after = &mut into.states[start..];
                    table.begin(op, width, state, after);
                    let done = action.complete(state, after, &dense.packing, &dense.model.vocabulary);
                    match done.and_then(|()| dense.conclude(&action.cost, state, after)) {
                        Ok(cost) => into.close_named(source, Price::of_move(cost), action.origin),
                        Err(halt) => {
                            into.states.truncate(start);
                            dense.direction.excuse(halt)?;
                        }
                    }
                    self.meter.note(into)
                },
            )?;
        }
        Ok(())
    }
}

/// Splits the goal into bits to compare and a term for the rest.
fn goal_test(model: &Model, packing: &Packing) -> (Vec<(usize, u64, u64)>, Term) {
    let (mut words, mut rest): (Vec<(usize, u64, u64)>, _) = (Vec::new(), Vec::new());
    let mut pinned: Vec<Var> = Vec::new();
    let harmless = model.goal.conjuncts().iter().take_while(|term| !term.may_fault()).count();
    for (index, term) in model.goal.conjuncts().iter().enumerate() {
        match *term {
            Term::In(var, values)
                if index < harmless
                    && pinned.last() < Some(&var)
                    && let Some(value) = values.only() =>
            {
                pinned.push(var);
                let (word, mask, bits) = packing.bits(var, value.into());
                match words.last_mut().filter(|last| last.0 == word) {
                    Some(last) => *last = (word, last.1 | mask, last.2 | bits),
                    None => words.push((word, mask, bits)),
                }
            }
            _ => rest.push(term.clone()),
        }
    }
    (words, Term::all(rest))
}

impl Space for Dense<'_> {
    fn words(&self) -> usize {
        self.packing.words
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Thread { dense: self, scratch: Scratch::default(), digested: Vec::new(), meter: Meter::new(budget) })
    }

    fn work(&self, successors: u64) -> u64 {
        let (ops, steps) = (self.table.actions.len() as u64, 2 * u64::from(self.table.has_terms));
        1 + self.packing.words as u64 / 4 + steps + ops / 256 / successors.max(1)
    }

    fn ranking(&self, most: u64) -> Option<&dyn Ranking> {
        let counts = self.counts.filter(|counts| counts.arrangements(self.model) <= most as f64)?;
        let ranks = self.ranks.get_or_init(|| Ranks::new(self.model, &self.packing, counts)).as_ref()?;
        Some(ranks)
    }

    fn coding(&self) -> Option<&dyn Coding> {
        // Backward, pieces that were lost come back, and their number has no bound.
        let counts = self.counts.filter(|counts| self.direction == Direction::Forward || counts.may_fall.is_empty())?;
        Some(self.huffman.get_or_init(|| Huffman::new(self.model, &self.packing, counts)).as_ref()?)
    }
}

impl Machine for Dense<'_> {
    fn pack(&self, values: &[u64]) -> Vec<u64> {
        self.packing.pack(values)
    }

    fn unpack(&self, state: &[u64]) -> Vec<u64> {
        self.packing.unpack(state)
    }

    fn read(&self, state: &[u64], values: &mut [u64]) {
        self.packing.live.iter().for_each(|&var| values[var as usize] = self.packing.get(state, var));
    }

    fn read_changes(&self, old: &[u64], state: &[u64], values: &mut [u64], changed: &mut Vec<Var>) {
        for ((old, new), owners) in old.iter().zip(state).zip(&self.packing.owners) {
            let mut bits = old ^ new;
            while bits != 0 {
                let var = owners[bits.trailing_zeros() as usize];
                let field = &self.packing.fields[var as usize];
                bits &= !(field.mask << field.shift);
                values[var as usize] = self.packing.get(state, var);
                changed.push(var);
            }
        }
    }

    fn write(&self, values: &[u64], changed: &[Var], state: &mut [u64]) {
        changed.iter().for_each(|&var| self.packing.set(state, var, values[var as usize]));
    }

    fn field(&self, var: Var) -> Option<Field> {
        let (own, values) = (self.packing.fields[var as usize], self.packing.values(var));
        Some(Field { word: own.word as usize, shift: own.shift, bits: own.mask.count_ones(), values })
    }
}

impl Expander for Thread<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let dense = self.dense;
        self.meter.begin(into);
        if !dense.table.has_terms && dense.never == Condition::FALSE && into.prices.is_none() {
            return with_width!(dense.packing.words, |width| self.expand_simple(width, states, into));
        }
        with_width!(dense.packing.words, |width| self.expand_each(width, states, into))
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.dense.is_goal(state)
    }

    fn goals(&mut self, states: &[u64], words: usize, into: &mut Vec<usize>) -> Result<(), Stop> {
        let (word, mask, bits) = self.dense.goal_bits.first().copied().unwrap_or_default();
        for (index, state) in states.chunks_exact(words).enumerate() {
            if state[word] & mask == bits && self.dense.is_goal(state)? {
                into.push(index);
            }
        }
        Ok(())
    }

    fn score(&mut self, state: &[u64]) -> Result<Option<i64>, Stop> {
        let is_scored = self.dense.model.score.is_some() && self.is_goal(state)?;
        score(self.dense.model, is_scored, &|var| self.dense.packing.get(state, var))
    }
}
