//! IDA*, for moves that only rearrange pieces, or do once something is forgotten. Its pattern databases grow with the work.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Role, Started};
use crate::engine::analysis::{Invariant, Projection, by_parity};
use crate::engine::heuristic::Estimate;
use crate::engine::heuristic::rearrangement::{
    Checked, Combination, Embedding, Exact, Gaps, Likeness, PatternDatabases, Piece, Rearrangement, Referee, Shelf,
    Shuffling, Sliding,
};
use crate::engine::solve::task::Question;
use crate::engine::solve::{Aim, Moves, Note, Obstacle, Proof, Savings, Shortcut, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::deepening::{FIRST_WORK, LONGEST_TURN};
use crate::host::{Budget, Stop};
use crate::search::{Deepening, Iteration};

/// With more states than this, no search that stores them is likely to end.
const TOO_MANY_STATES: f64 = 1e10;

/// Whose work pays for larger tables.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Payer {
    /// Then the tables at each moment depend on other levels, and on the threads.
    AllLevels,
    ThisLevel,
}

struct Rearranging<'t> {
    question: Question<'t>,
    embedding: Embedding<'t>,
    shelf: Arc<Shelf>,
    payer: Payer,
    gaps: Option<Gaps>,
    tables: Option<Arc<PatternDatabases>>,
    /// The size of the groups in the next tables, while there can be any.
    next_size: Option<usize>,
    savings: Savings,
    /// Of four nodes.
    node_work: u64,
    search: Deepening,
    /// Only a search that stores its states ends on every level without a solution.
    most_nodes: u64,
    moves: Moves,
    /// What shows that the pieces could not reach the goal even if all else were forgotten.
    refutation: Option<Invariant>,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let mut strategy = rearranging(task, Combination::Greatest)?;
    // No other search is of use for tiles that all differ and slide one by one on a large board.
    let Embedding { puzzle, likeness, .. } = &strategy.embedding;
    let are_tiles = matches!(likeness, Likeness::Same) && puzzle.is_sliding() && puzzle.is_permutation();
    if are_tiles && strategy.most_nodes == u64::MAX && task.aim == Aim::Optimal {
        strategy.payer = Payer::AllLevels;
    }
    Ok(Box::new(strategy))
}

/// The same with tables that add up, where that is another matter.
pub fn sharing<'t>(task: &'t Task) -> Started<'t> {
    let strategy = rearranging(task, Combination::Sum).map_err(|_| Obstacle::Moot)?;
    let puzzle = &strategy.embedding.puzzle;
    if puzzle.is_sliding() || puzzle.least_group().is_none() { Err(Obstacle::Moot) } else { Ok(Box::new(strategy)) }
}

fn rearranging<'t>(task: &'t Task, combination: Combination) -> Result<Rearranging<'t>, Obstacle> {
    let (model, facts) = task.compiled()?;
    let embedding = Embedding::new(model, facts, combination).map_err(Obstacle::Rearrangement)?;
    if matches!(embedding.likeness, Likeness::Unchecked) {
        return Err(Obstacle::Moot);
    }
    let (puzzle, states) = (&embedding.puzzle, facts.counts.arrangements(model));
    let gaps = Gaps::new(puzzle, &embedding.start);
    if gaps.is_some() {
        task.note(Note::Estimate(Estimate::Gaps));
    } else if puzzle.least_group().is_none() {
        return Err(Obstacle::Moot);
    }
    if matches!(embedding.likeness, Likeness::Checked(_)) {
        task.note(Note::Projected { rations: puzzle.rations });
    }
    let parity = |Projection { model, facts, .. }: &Projection| by_parity(model, &facts.counts, facts.goals(model)?);
    Ok(Rearranging {
        refutation: facts.projection(model).filter(|_| task.tuning.allows(Shortcut::Invariants)).and_then(parity),
        question: **task,
        shelf: task.library.shelf(puzzle),
        payer: Payer::ThisLevel,
        node_work: embedding.node_work(gaps.as_ref()),
        gaps,
        tables: None,
        next_size: puzzle.least_group(),
        savings: Savings::default(),
        search: Deepening::new(embedding.pricing.is_even()),
        most_nodes: if states > TOO_MANY_STATES { u64::MAX } else { (states as u64 * 16).max(1 << 16) },
        moves: facts.moves,
        embedding,
    })
}

impl Rearranging<'_> {
    /// Gets the tables that are due. False if this turn's work went into paying for them.
    fn grow(&mut self, work: u64) -> Result<bool, Stop> {
        let (puzzle, Question { budget, tuning, .. }) = (&self.embedding.puzzle, self.question);
        let done = self.shelf.work.load(Relaxed);
        let done = if self.payer == Payer::AllLevels { done } else { self.search.nodes() * self.node_work / 4 };
        let at_once = if self.gaps.is_some() { 0 } else { tuning.patience(FIRST_WORK) };
        let is_due = |size: &usize| puzzle.table_work(*size).is_some_and(|work| work <= done.max(at_once));
        let Some(least) = self.next_size else { return Ok(true) };
        let is_needed = self.tables.is_none() && self.gaps.is_none();
        let Some(size) = (least..).take_while(is_due).last().or(is_needed.then_some(least)) else { return Ok(true) };
        let built = match self.payer {
            Payer::AllLevels if !is_needed && self.shelf.is_busy() => return Ok(true),
            Payer::AllLevels => self.shelf.tables(size, budget),
            Payer::ThisLevel => {
                self.savings.add(work);
                if !self.savings.spend(puzzle.table_work(size).unwrap_or(0).saturating_sub(FIRST_WORK)) {
                    return Ok(false);
                }
                self.shelf.tables(size, budget)
            }
        };
        self.next_size = None;
        let tables = match built {
            Err(Stop::Memory) if !is_needed && !budget.has_company() => return Ok(true),
            tables => tables?,
        };
        // Tables that are far behind the gaps will not catch up.
        let by_gaps = self.gaps.as_ref().map_or(0, |gaps| gaps.estimate(&self.embedding.start, puzzle.rations));
        let by_tables = tables.estimate(&self.embedding.start, puzzle.rations).unwrap_or(u32::MAX);
        if by_tables.saturating_mul(3) >= by_gaps {
            self.next_size = Some(size + 1);
        }
        // And gaps that are far behind the tables only take time.
        if by_tables / 3 * 2 > by_gaps {
            (self.gaps, self.node_work) = (None, self.embedding.node_work(None));
        }
        if by_tables.saturating_add(1) >= by_gaps {
            self.question.note(Note::Estimate(tables.kind()));
            self.tables = Some(tables);
        }
        Ok(true)
    }
}

/// What one turn's tree is made of.
struct Descent<'a> {
    puzzle: &'a Rearrangement,
    start: &'a [Piece],
    gaps: Option<&'a Gaps>,
    tables: Option<&'a PatternDatabases>,
    budget: &'a Budget,
}

impl Descent<'_> {
    fn run(self, search: &mut Deepening, referee: impl Referee, nodes: u64) -> Result<Iteration, Stop> {
        let Descent { puzzle, start, gaps, tables, budget } = self;
        match tables.filter(|_| puzzle.is_sliding()) {
            Some(tables) => search.run(&Sliding::new(puzzle, tables).root(start, referee), nodes, budget),
            None => search.run(&Shuffling::new(puzzle, gaps, tables).root(start, referee), nodes, budget),
        }
    }
}

impl Strategy for Rearranging<'_> {
    fn role(&self) -> Option<Role> {
        (self.payer == Payer::AllLevels).then_some(Role::Sole)
    }

    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        if let Some(invariant) = self.refutation.take() {
            return Ok(Turn::Unsolvable(Proof::Invariant(invariant, self.moves)));
        }
        let (work, before) = (work.min(LONGEST_TURN), self.search.nodes());
        let is_ready = self.grow(work)?;
        let (Embedding { puzzle, start, pricing, likeness, rations, .. }, budget) =
            (&self.embedding, self.question.budget);
        let descent = Descent { puzzle, start, gaps: self.gaps.as_ref(), tables: self.tables.as_deref(), budget };
        let nodes = work * 4 / self.node_work;
        let iteration = match likeness {
            _ if !is_ready => Iteration::Unfinished,
            Likeness::Checked(real) => descent.run(&mut self.search, Checked::new(puzzle, real, rations), nodes)?,
            _ => descent.run(&mut self.search, Exact, nodes)?,
        };
        let work = if is_ready { (self.search.nodes() - before) * self.node_work / 4 } else { work };
        self.shelf.work.fetch_add(work, Relaxed);
        Ok(match iteration {
            Iteration::Path(path, length) => {
                let price = crate::search::Price { moves: path.len() as u64, ..pricing.price(length.into()) };
                standing.offer(self.embedding.route(&path), price);
                Turn::Settled
            }
            Iteration::Exhausted if before == 0 && self.search.nodes() <= 1 => {
                Turn::Unsolvable(Proof::Invariant(Invariant::OutOfReach, self.moves))
            }
            Iteration::Exhausted => Turn::Unsolvable(Proof::DeadEnds),
            Iteration::TooDeep => Turn::Retired,
            Iteration::Unfinished if self.search.nodes() > self.most_nodes => Turn::Retired,
            Iteration::Unfinished => Turn::Paused { work, bound: pricing.price(self.search.bound().into()) },
        })
    }
}
