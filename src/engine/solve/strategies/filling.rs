//! Where moves only fill the board: seeks the set of moves by satisfiability, and then a cheaper one until there is none.

use super::{Role, Started, WHOLE, helper};
use crate::engine::model::{Model, Op, Var};
use crate::engine::sat::{self, Limit, Progress, Search, Unfit};
use crate::engine::solve::task::Question;
use crate::engine::solve::{Method, Note, Obstacle, Proof, Savings, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::finders::PATIENCE_WITH_BEAMS;
use crate::host::Stop;
use crate::search::{Price, Rank};

pub(super) const BESIDE_BEAMS: Role = helper(WHOLE);

struct Filling<'t> {
    question: Question<'t>,
    role: Option<Role>,
    model: &'t Model,
    /// Made once the work of that has been put by.
    search: Option<Search<'t>>,
    preparation: u64,
    savings: Savings,
}

/// Where moves can be made in many orders, or their conditions take long to work out, searches over states are
/// hopeless, and this gets nearly all the work. Where each move goes on from the last, as in a tour, they often do as well.
pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (model, _) = task.compiled()?;
    let (role, patience) = if defies_search(model) { (None, 1) } else { (Some(BESIDE_BEAMS), PATIENCE_WITH_BEAMS) };
    let preparation = sat::preparation_work(model).map_err(Obstacle::Unfit)? * patience;
    Ok(Box::new(Filling { question: **task, role, model, search: None, preparation, savings: Savings::default() }))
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

impl Filling<'_> {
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
    fn role(&self) -> Option<Role> {
        self.role
    }

    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        self.work_on(work, standing).or_else(|unfit| match unfit {
            Unfit::Stopped(stop) => Err(stop),
            _ => {
                self.question.note(Note::Declined(Method::Filling, Obstacle::Unfit(unfit)));
                Ok(Turn::Retired)
            }
        })
    }
}
