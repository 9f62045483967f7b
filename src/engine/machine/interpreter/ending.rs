//! What ends every move: its forced statements, and `never`.
//!
//! Most successors are states that the search has already. A state is *at rest* if the ending leaves it as it is, and
//! allows it. While all that a search has are at rest, a move that comes to one of them before its ending is known to stay
//! there. So endings are *deferred* until a batch of moves has been looked up, and only those of the others are run.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use foldhash::{HashMap, HashMapExt};

use super::expressions::Operand;
use super::room::Room;
use super::run::{Exit, FAULT, Run, Step};
use super::statements::force;
use crate::engine::core::{Program, Stmt};
use crate::engine::thresholds::interpreter::{LEAST_SPARED, TRIAL_MOVES};
use crate::search::{Expansion, Price, Seen, Successors};

pub struct Ending<R: Room> {
    pub forced: Option<Step<R>>,
    pub never: Option<Operand<R>>,
}

impl<R: Room> Ending<R> {
    pub fn is_empty(&self) -> bool {
        self.forced.is_none() && self.never.is_none()
    }

    /// Leaves its writes in the store, and tells whether the move is legal.
    #[inline(always)]
    pub fn run(&self, run: &mut Run<R>) -> Result<bool, Exit> {
        if let Some(forced) = &self.forced {
            force(forced, run.store.mark(), run)?;
        }
        self.never.as_ref().map_or(Ok(true), |never| Ok(!never.holds(run)?))
    }
}

/// The successors that a search gets are the same with it and without, but for those that it has seen. So it does not
/// matter which thread gives it up, or when.
pub struct Deferral<R: Room> {
    ending: Arc<Ending<R>>,
    /// Whether what the ending makes is at rest without a second look.
    is_fixpoint: bool,
    is_given_up: AtomicBool,
    moves: AtomicU64,
    spared: AtomicU64,
}

impl<R: Room> Deferral<R> {
    /// `None` unless all moves end alike, and no cost can rule one out.
    pub fn of(program: &Program, endings: &[Arc<Ending<R>>]) -> Option<Deferral<R>> {
        let ([statements], [ending]) = (&program.endings[..], endings) else { return None };
        (!ending.is_empty() && program.uniform_cost().is_some()).then(|| Deferral {
            ending: Arc::clone(ending),
            is_fixpoint: matches!(statements[..], [] | [Stmt::Fix(_)]),
            is_given_up: AtomicBool::new(false),
            moves: AtomicU64::new(0),
            spared: AtomicU64::new(0),
        })
    }

    pub fn is_on(&self) -> bool {
        !self.is_given_up.load(Relaxed)
    }

    pub fn give_up(&self) {
        self.is_given_up.store(true, Relaxed);
    }

    /// Appends what the ending makes of the `unended` moves, but for those that are seen or are like an earlier one.
    pub fn end(
        &self,
        run: &mut Run<R>,
        unended: &Successors,
        seen: &dyn Seen,
        into: &mut Successors,
    ) -> Result<Expansion, Exit> {
        let (start, mut known) = (&run.level.start[..], Vec::new());
        let state = |nth: usize| &unended.states[nth * start.len()..][..start.len()];
        seen.members(&unended.states, &mut known);
        // No ending has led to the start.
        known.retain(|&nth| !state(nth).iter().eq(start));
        self.count(unended.sources.len() as u64, known.len() as u64);

        let mut expansion = Expansion { left_out: known.len(), may_have_goals: false };
        let mut ended: HashMap<&[u64], bool> = HashMap::with_capacity(unended.sources.len() - known.len());
        let mut known = known.into_iter().peekable();
        for (nth, &source) in unended.sources.iter().enumerate() {
            if known.next_if_eq(&nth).is_some() {
                continue;
            }
            match ended.entry(state(nth)) {
                Entry::Occupied(was_legal) => expansion.left_out += usize::from(*was_legal.get()),
                Entry::Vacant(first) => {
                    if *first.insert(self.end_one(run, state(nth), &mut into.states)?) {
                        into.close(source as usize, Price::ZERO);
                        expansion.may_have_goals |= match run.code.goal.holds(run) {
                            Err(FAULT) => true,
                            holds => holds?,
                        };
                    }
                }
            }
        }
        Ok(expansion)
    }

    /// Tells whether the move is legal. Where it ends is then appended, and is the root.
    #[inline(always)]
    fn end_one(&self, run: &mut Run<R>, unended: &[u64], into: &mut Vec<u64>) -> Result<bool, Exit> {
        run.load(unended);
        let mark = run.store.mark();
        let is_legal = self.ending.run(run);
        if is_legal != Ok(true) {
            run.store.undo(mark);
        } else if run.store.differs(mark) {
            run.keep_writes(into);
            self.check_rest(run)?;
        } else {
            run.store.settle_root();
            into.extend_from_slice(unended);
        }
        is_legal
    }

    fn check_rest(&self, run: &mut Run<R>) -> Result<(), Exit> {
        if self.is_fixpoint || !self.is_on() {
            return Ok(());
        }
        let mark = run.store.mark();
        let is_at_rest = self.ending.run(run).map(|is_legal| is_legal && !run.store.differs(mark));
        run.store.undo(mark);
        if is_at_rest != Ok(true) {
            self.give_up();
        }
        if is_at_rest == Err(FAULT) { Ok(()) } else { is_at_rest.map(drop) }
    }

    fn count(&self, moves: u64, spared: u64) {
        let moves = self.moves.fetch_add(moves, Relaxed) + moves;
        let spared = self.spared.fetch_add(spared, Relaxed) + spared;
        if moves >= TRIAL_MOVES && spared * LEAST_SPARED < moves {
            self.give_up();
        }
    }
}
