//! Where moves only fill the board: seeks the set of moves by satisfiability, and then a cheaper one until there is none.

use super::Started;
use crate::engine::model::{Model, Op, Var};
use crate::engine::sat::{self, Limit, Progress, Search, Unfit};
use crate::engine::solve::task::Question;
use crate::engine::solve::{Method, Note, Obstacle, Proof, Savings, Standing, Strategy, Task, Turn};
use crate::host::Stop;
use crate::search::{Price, Rank};

/// The beams often have a tour before its clauses could be written down, so those wait so many times longer.
const PATIENCE_WITH_BEAMS: u64 = 16;

struct Filling<'t> {
    question: Question<'t>,
    method: Method,
    model: &'t Model,
    /// Made once the work of that has been put by.
    search: Option<Search<'t>>,
    preparation: u64,
    savings: Savings,
}

/// Where moves can be made in many orders, or their conditions take long to work out, searches over states are
/// hopeless, and this gets nearly all the work.
pub fn in_any_order<'t>(task: &'t Task) -> Started<'t> {
    let filling = Filling::new(task, Method::Filling)?;
    if defies_search(filling.model) { Ok(Box::new(filling)) } else { Err(Obstacle::Moot) }
}

/// Where each move goes on from the last, as in a tour, they often do as well.
pub fn in_one_line<'t>(task: &'t Task) -> Started<'t> {
    if defies_search(task.compiled()?.0) {
        return Err(Obstacle::Moot);
    }
    let filling = Filling::new(task, Method::Tracing).map_err(|_| Obstacle::Moot)?;
    Ok(Box::new(Filling { preparation: filling.preparation * PATIENCE_WITH_BEAMS, ..filling }))
}

fn defies_search(model: &Model) -> bool {
    model.flat().unwrap_or_default().iter().any(|op| op.terms().next().is_some()) || has_independent_moves(model)
}

/// Whether the first move that is legal at the start changes no cell that some other one does.
fn has_independent_moves(model: &Model) -> bool {
    let is_legal = |op: &&Op| op.outcome(&model.vocabulary, &|var| model.start[var as usize]).is_ok();
    let mut legal = model.flat().unwrap_or_default().iter().filter(is_legal);
    let is_shared = |op: &Op, var: Var| match op.write_to(var) {
        // A counter that both add to does not keep them apart.
        Some(_) if model.vocabulary.is_counter(var) => op.allowed(var, &model.domains).only().is_some(),
        written => written.is_some(),
    };
    legal.next().is_some_and(|first| legal.any(|op| first.writes.iter().all(|write| !is_shared(op, write.0))))
}

impl<'t> Filling<'t> {
    fn new(task: &'t Task, method: Method) -> Result<Filling<'t>, Obstacle> {
        let (model, _) = task.compiled()?;
        let preparation = sat::preparation_work(model).map_err(Obstacle::Unfit)?;
        Ok(Filling { question: **task, method, model, search: None, preparation, savings: Savings::default() })
    }

    fn work_on(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Unfit> {
        let Some(search) = &mut self.search else {
            self.savings.add(work);
            if self.savings.spend(self.question.tuning.patience(self.preparation)) {
                let search = self.search.insert(Search::new(self.model, None, self.question.budget)?);
                self.question.note(Note::Filling { actions: search.actions() });
            }
            return Ok(Turn::Paused { work, bound: self.search.as_ref().map_or(Price::ZERO, Search::lower_bound) });
        };

        let (before, best) = (search.work(), standing.best_price());
        if let Some(best) = best {
            search.tighten(Limit::Below(Rank { loss: 0, price: best }))?;
        }
        match (search.run(work)?, best) {
            (Progress::Found(fill), _) => standing.offer(fill.route(self.model), fill.rank.price),
            (Progress::Paused, _) => {}
            (Progress::Exhausted { doubt: Some(doubt) }, _) if best.is_none_or(|best| doubt < best) => {
                standing.prove(doubt);
                return Ok(Turn::Retired);
            }
            (Progress::Exhausted { .. }, Some(_)) => return Ok(Turn::Settled),
            (Progress::Exhausted { .. }, None) => return Ok(Turn::Unsolvable(Proof::NoFilling)),
        }
        Ok(Turn::Paused { work: search.work() - before, bound: search.lower_bound() })
    }
}

impl Strategy for Filling<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        self.work_on(work, standing).or_else(|unfit| match unfit {
            Unfit::Stopped(stop) => Err(stop),
            _ => {
                self.question.note(Note::Declined(self.method, Obstacle::Unfit(unfit)));
                Ok(Turn::Retired)
            }
        })
    }
}
