//! Chooses actions, orders them, and learns from each choice that has no order.

use super::actions::{ActionId, Filling};
use super::conflicts::{self, Lessons};
use super::cover::{self, Cover};
use super::encoding::Encoding;
use super::formula::{Lit, Outcome};
use super::order::{self, Fill, Ordered};
use super::plan::Plan;
use super::prices::{Limit, Prices};
use super::{Unfit, exclusions, tightness};
use crate::engine::model::{Model, Var};
use crate::host::Budget;
use crate::puzzle::Sense;
use crate::search::{Price, Rank};

/// Exact cover learns nothing, so it is dropped once so many of its choices in a row were no solutions.
const MOST_REJECTED_COVERS: usize = 16;
/// After so many choices that could be neither used nor ruled out, the clauses are taken to know too little.
const MOST_DOUBTS: usize = 64;

pub struct Search<'a> {
    encoding: Encoding<'a>,
    prices: Prices,
    lessons: Lessons,
    cliques: Vec<Vec<ActionId>>,
    cover: Option<Cover>,
    limit: Option<Limit>,
    /// The least price that a choice may have which was passed over without a proof.
    doubt: Option<Price>,
    doubts: usize,
    rejected_covers: usize,
    /// The solutions that the clauses have given, and those that exact cover has.
    found: [u64; 2],
    checking_work: u64,
    budget: &'a Budget,
}

pub enum Progress {
    /// It is within the limit. It may have been given before.
    Found(Fill),
    /// Every solution within the limit has been given, or one with its end, but for those at the price in doubt or above.
    Exhausted {
        doubt: Option<Price>,
    },
    Paused,
}

/// What came of a choice of actions.
enum Verdict {
    Solution(Fill),
    Conflicts(Vec<conflicts::Conflict>),
    /// In the end, the goal fails on what the clauses cannot see of these variables.
    Unsolved(Vec<Var>, Vec<u64>),
    Impossible,
    Doubtful,
}

impl<'a> Search<'a> {
    /// Without a sense, it heeds no score.
    pub fn new(model: &'a Model, sense: Option<Sense>, budget: &'a Budget) -> Result<Search<'a>, Unfit> {
        let (filling, expressions) = Filling::new(model, sense, budget)?;
        let mut needs = filling.needs();
        let prices = Prices::new(&filling, &expressions, &needs);
        let mut encoding = Encoding::new(filling, expressions, budget)?;

        let cliques = exclusions::cliques(&encoding.filling, &std::mem::take(&mut encoding.clashes), budget)?;
        for clique in &cliques {
            match clique[..] {
                [a, b] => encoding.circuit.formula.add([!encoding.done[a], !encoding.done[b]]),
                _ => drop(encoding.one_of(clique)?),
            }
        }
        if encoding.filling.is_plain() {
            let fewest = prices.at_least_with(std::iter::empty()).moves as usize;
            for need in tightness::needed(encoding.done.len(), &cliques, fewest, budget)? {
                encoding.circuit.formula.add(need.iter().map(|&id| encoding.done[id]));
                needs.push(need);
            }
        }

        let cover = Cover::new(&encoding.filling, &needs, &cliques, budget)?;
        let (lessons, limit, doubt, found) = Default::default();
        Ok(Search {
            encoding,
            prices,
            lessons,
            cliques,
            cover,
            limit,
            doubt,
            doubts: 0,
            rejected_covers: 0,
            found,
            checking_work: 0,
            budget,
        })
    }

    pub fn actions(&self) -> usize {
        self.encoding.done.len()
    }

    /// Whether every move uses something up.
    pub fn is_plain(&self) -> bool {
        self.encoding.filling.is_plain()
    }

    pub fn lower_bound(&self) -> Price {
        self.prices.at_least_with(std::iter::empty())
    }

    pub fn work(&self) -> u64 {
        self.encoding.circuit.formula.work() + self.cover.as_ref().map_or(0, Cover::work) + self.checking_work
    }

    /// Each limit is tighter than the last.
    pub fn tighten(&mut self, limit: Limit) -> Result<(), Unfit> {
        if self.limit.replace(limit) == Some(limit) {
            return Ok(());
        }
        let is_better = self.require_score(limit)?;
        match self.prices.require(limit, is_better, &mut self.encoding) {
            // The choices that are too dear are then ruled out one by one.
            Err(Unfit::TooLarge) => Ok(()),
            result => result,
        }
    }

    /// Keeps the score as good as the limit's, and gives the literal for its being better.
    fn require_score(&mut self, limit: Limit) -> Result<Lit, Unfit> {
        let Encoding { filling, circuit, done, .. } = &mut self.encoding;
        let Some(loss) = filling.loss else { return Ok(circuit.formula.constant(false)) };
        let [as_good, better] = [1, 0].map(|more| {
            let is_worse = circuit.expressions.at_least(loss, limit.rank().loss.saturating_add(more));
            circuit.expressions.not(is_worse)
        });
        let (is_as_good, is_better) = (circuit.literal(as_good)?, circuit.literal(better)?);

        let price = self.prices.at_least_for(as_good, filling, &circuit.expressions);
        circuit.formula.add([if limit.admits(Rank { price, ..limit.rank() }) { is_as_good } else { is_better }]);
        let fewest = self.prices.at_least_for(better, filling, &circuit.expressions).moves as usize;
        for need in tightness::needed(done.len(), &self.cliques, fewest, self.budget)? {
            circuit.formula.add(need.iter().map(|&id| done[id]).chain([!is_better]));
        }
        Ok(is_better)
    }

    /// Goes on for about so much work.
    pub fn run(&mut self, work: u64) -> Result<Progress, Unfit> {
        let until = self.work().saturating_add(work);
        loop {
            let left = until.saturating_sub(self.work());
            // Each gets a share of the work that grows with what it has found.
            let clause_work = self.encoding.circuit.formula.work();
            let is_due = |cover: &Cover| cover.work() / (1 + self.found[1]) < clause_work / (1 + self.found[0]);
            let progress =
                if self.cover.as_ref().is_some_and(is_due) { self.run_cover(left)? } else { self.run_clauses(left)? };
            match progress {
                Progress::Paused if self.doubts > MOST_DOUBTS => {
                    return Ok(Progress::Exhausted { doubt: Some(self.lower_bound()) });
                }
                Progress::Paused if self.work() < until => {}
                progress => return Ok(progress),
            }
        }
    }

    fn is_wanted(&self, rank: Rank) -> bool {
        self.limit.is_none_or(|limit| limit.admits(rank))
    }

    /// Whatever its score.
    fn may_be_wanted(&self, price: Price) -> bool {
        let loss = self.encoding.filling.loss.map_or(0, |loss| self.encoding.circuit.expressions.bounds(loss).0);
        self.is_wanted(Rank { loss, price })
    }

    fn run_cover(&mut self, work: u64) -> Result<Progress, Unfit> {
        let Some(mut cover) = self.cover.take() else { return Ok(Progress::Paused) };
        let wanted = |chosen: &[ActionId]| self.may_be_wanted(self.prices.at_least_with(chosen.iter().copied()));
        let progress = match cover.run(work, wanted, self.budget)? {
            cover::Search::Paused => Progress::Paused,
            cover::Search::Exhausted => Progress::Exhausted { doubt: self.doubt },
            cover::Search::Found(chosen) => match self.judge(&chosen)? {
                Verdict::Solution(fill) if self.is_wanted(fill.rank) => {
                    (self.found[1], self.rejected_covers) = (self.found[1] + 1, 0);
                    Progress::Found(fill)
                }
                Verdict::Solution(_) => Progress::Paused,
                _ => {
                    self.rejected_covers += 1;
                    Progress::Paused
                }
            },
        };
        if self.rejected_covers < MOST_REJECTED_COVERS {
            self.cover = Some(cover);
        } else {
            self.checking_work += cover.work();
        }
        Ok(progress)
    }

    fn run_clauses(&mut self, work: u64) -> Result<Progress, Unfit> {
        match self.encoding.circuit.formula.solve(work)? {
            Outcome::Model => {}
            Outcome::NoModel => return Ok(Progress::Exhausted { doubt: self.doubt }),
            Outcome::Paused => return Ok(Progress::Paused),
        }
        let Encoding { circuit, done, .. } = &self.encoding;
        let chosen: Vec<ActionId> = (0..done.len()).filter(|&id| circuit.formula.holds(done[id])).collect();
        match self.judge(&chosen)? {
            Verdict::Solution(fill) if self.is_wanted(fill.rank) => {
                self.found[0] += 1;
                self.forbid_again(&chosen, &fill)?;
                return Ok(Progress::Found(fill));
            }
            Verdict::Solution(_) | Verdict::Doubtful => self.encoding.forbid_choice(|_| true, &chosen),
            Verdict::Conflicts(conflicts) => {
                conflicts.iter().try_for_each(|conflict| self.lessons.learn(conflict, &mut self.encoding))?
            }
            Verdict::Unsolved(vars, end) => self.encoding.forbid_end(vars, &end)?,
            Verdict::Impossible => {
                let is_firm: Vec<bool> =
                    self.encoding.filling.actions.iter().map(|action| !action.is_loose()).collect();
                self.encoding.forbid_choice(|id| is_firm[id], &chosen);
            }
        }
        Ok(Progress::Paused)
    }

    /// Where solutions of one price are listed, one is enough for each end.
    fn forbid_again(&mut self, chosen: &[ActionId], fill: &Fill) -> Result<(), Unfit> {
        self.encoding.forbid_choice(|_| true, chosen);
        match self.limit {
            Some(Limit::AtMost(_)) => self.encoding.forbid_end(0..fill.end.len() as Var, &fill.end),
            Some(Limit::Below(_)) | None => Ok(()),
        }
    }

    fn judge(&mut self, chosen: &[ActionId]) -> Result<Verdict, Unfit> {
        /// For each move that is tried, on average.
        const WORK_PER_MOVE: u64 = 16;
        let (filling, expressions) = (&self.encoding.filling, &self.encoding.circuit.expressions);
        let plan = Plan::new(filling, chosen);
        self.checking_work += WORK_PER_MOVE * (1 + chosen.len() as u64);
        if let Some(verdict) = self.unmet_goal(&plan) {
            return Ok(verdict);
        }
        let preferred = match conflicts::examine(&plan, expressions) {
            Ok(order) => order,
            Err(conflicts) => return Ok(Verdict::Conflicts(conflicts)),
        };

        let (ordered, moves) = order::find(&plan, &preferred, expressions, self.budget)?;
        self.checking_work += WORK_PER_MOVE * moves as u64;
        let least = self.prices.of(chosen);
        let (verdict, is_in_doubt) = match ordered {
            Ordered::Found(fill) => {
                let is_dearer = fill.rank.price > least;
                (Verdict::Solution(fill), is_dearer)
            }
            Ordered::Impossible => (Verdict::Impossible, false),
            Ordered::GaveUp => (Verdict::Doubtful, true),
        };
        if is_in_doubt && self.may_be_wanted(least) {
            (self.doubt, self.doubts) = (Some(self.doubt.map_or(least, |known| known.min(least))), self.doubts + 1);
        }
        Ok(verdict)
    }

    /// A condition on flows alone that fails once all of a plan is done.
    fn unmet_goal(&self, plan: &Plan) -> Option<Verdict> {
        let (filling, expressions) = (&self.encoding.filling, &self.encoding.circuit.expressions);
        let last = |(var, &start): (Var, &u64)| plan.last_value(var).map_or(start, u64::from);
        let end: Vec<u64> = (0..).zip(&filling.model.start).map(last).collect();
        let is_known =
            |&var: &Var| filling.flow_of(var).is_some() || expressions.domains[var as usize].only().is_some();
        let failed = expressions.conjuncts(&filling.ending).iter().filter(|&&one| !expressions.holds(one, &end));
        let condition = failed.copied().find(|&one| expressions.reads(one).iter().all(is_known))?;
        Some(Verdict::Unsolved(expressions.culprits(condition, &end), end))
    }
}
