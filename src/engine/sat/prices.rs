//! Lower bounds on the price of a choice of actions, and the clauses that keep it below a limit.

use foldhash::HashMap;
use itertools::Itertools;

use super::Unfit;
use super::actions::{ActionId, Filling};
use super::encoding::Encoding;
use super::expression::{Expr, Expressions, LARGEST, Node};
use super::formula::Lit;
use super::ladder::Total;
use crate::engine::model::Var;
use crate::search::{Price, Rank};

/// Weights are shared out in these parts, which every number up to 16 divides.
const PARTS: u128 = 720_720;

/// Which solutions are still wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Below(Rank),
    AtMost(Rank),
}

impl Limit {
    pub fn admits(self, rank: Rank) -> bool {
        match self {
            Limit::Below(limit) => rank < limit,
            Limit::AtMost(limit) => rank <= limit,
        }
    }

    pub fn rank(self) -> Rank {
        let (Limit::Below(rank) | Limit::AtMost(rank)) = self;
        rank
    }
}

/// The cost of actions, or their number.
struct Measure {
    weights: Vec<u64>,
    /// In [`PARTS`]: what the needs pay for whichever actions meet them, and what is then left of each weight.
    base: u128,
    excess: Vec<u128>,
    total: Option<Total>,
}

impl Measure {
    /// Shares each weight evenly among the needs that its action meets, and then hands out what is left (Karpas and
    /// Domshlak, 2009).
    fn new(weights: Vec<u64>, needs: &[Vec<ActionId>]) -> Measure {
        let mut excess = weights.iter().map(|&weight| u128::from(weight) * PARTS).collect_vec();
        let met = needs.iter().flatten().counts();
        let even = needs.iter().map(|need| need.iter().map(|id| excess[*id] / met[id] as u128).min()).collect_vec();

        let mut base = 0;
        for (need, share) in needs.iter().zip(even).chain(needs.iter().map(|need| (need, None))) {
            let share = share.or_else(|| need.iter().map(|&id| excess[id]).min()).unwrap_or(0);
            need.iter().for_each(|&id| excess[id] -= share);
            base += share;
        }
        Measure { weights, base, excess, total: None }
    }

    fn at_least_with(&self, chosen: impl Iterator<Item = ActionId>) -> u64 {
        u64::try_from(chosen.fold(self.base, |sum, id| sum + self.excess[id]).div_ceil(PARTS)).unwrap_or(u64::MAX)
    }

    fn at_most(&mut self, most: Option<u64>, encoding: &mut Encoding) -> Result<Lit, Unfit> {
        let least = self.at_least_with(std::iter::empty());
        let Some(most) = most.filter(|&most| most >= least) else {
            return Ok(encoding.circuit.formula.constant(false));
        };
        if self.excess.iter().all(|&excess| excess == 0) {
            return Ok(encoding.circuit.formula.constant(true));
        }
        if self.weights.iter().chain([&most]).any(|&weight| weight > LARGEST as u64) {
            return Err(Unfit::TooLarge);
        }

        let total = match self.total.take() {
            Some(total) => total,
            None => {
                let weights = self.weights.iter().map(|&weight| weight as i64).enumerate().filter(|own| own.1 > 0);
                Total::new(encoding.weigh(&weights.collect_vec())?)
            }
        };
        Ok(!self.total.insert(total).at_least(most as i64 + 1, &mut encoding.circuit.formula)?)
    }
}

pub struct Prices {
    cost: Measure,
    moves: Measure,
    /// What the goal's counts ask for.
    demanded: Price,
    is_uniform: bool,
}

impl Prices {
    pub fn new(filling: &Filling, expressions: &Expressions, needs: &[Vec<ActionId>]) -> Prices {
        let costs = filling.actions.iter().map(|action| action.cost).collect_vec();
        let conjuncts = expressions.conjuncts(&filling.ending).iter();
        let moves = conjuncts.filter_map(|&conjunct| moves_to_meet(conjunct, filling, expressions)).max().unwrap_or(0);
        Prices {
            demanded: Price::of_moves(moves as usize, costs.iter().copied().min().unwrap_or(0)),
            is_uniform: costs.iter().all_equal(),
            moves: Measure::new(vec![1; costs.len()], needs),
            cost: Measure::new(costs, needs),
        }
    }

    /// No solution with these actions costs less, and none has fewer moves.
    pub fn at_least_with(&self, chosen: impl Iterator<Item = ActionId> + Clone) -> Price {
        let (cost, moves) = (self.cost.at_least_with(chosen.clone()), self.moves.at_least_with(chosen));
        Price { cost: cost.max(self.demanded.cost), moves: moves.max(self.demanded.moves) }
    }

    pub fn of(&self, chosen: &[ActionId]) -> Price {
        chosen.iter().fold(Price::ZERO, |price, &id| price + Price::of_move(self.cost.weights[id]))
    }

    /// What a solution costs at least in which a condition holds.
    pub fn at_least_for(&self, condition: Expr, filling: &Filling, expressions: &Expressions) -> Price {
        let (moves, least) =
            (moves_to_meet(condition, filling, expressions).unwrap_or(0), self.at_least_with(std::iter::empty()));
        let own = Price::of_moves(moves as usize, self.cost.weights.iter().copied().min().unwrap_or(0));
        Price { cost: own.cost.max(least.cost), moves: own.moves.max(least.moves) }
    }

    /// Keeps the price within the limit's, unless a literal holds.
    pub fn require(&mut self, limit: Limit, unless: Lit, encoding: &mut Encoding) -> Result<(), Unfit> {
        let price = limit.rank().price;
        let most_moves = if limit.admits(limit.rank()) { Some(price.moves) } else { price.moves.checked_sub(1) };
        let is_short = self.moves.at_most(most_moves, encoding)?;
        if self.is_uniform {
            encoding.circuit.formula.add([unless, is_short]);
            return Ok(());
        }
        let is_no_dearer = self.cost.at_most(Some(price.cost), encoding)?;
        let is_cheaper = self.cost.at_most(price.cost.checked_sub(1), encoding)?;
        encoding.circuit.formula.add([unless, is_no_dearer]);
        encoding.circuit.formula.add([unless, is_cheaper, is_short]);
        Ok(())
    }
}

/// For a bound on a sum over flows: how far off the start is, over the most that one action gains.
fn moves_to_meet(condition: Expr, filling: &Filling, expressions: &Expressions) -> Option<u64> {
    let (comparison, sign) =
        if let Node::Not(inner) = expressions.node(condition) { (*inner, -1) } else { (condition, 1) };
    let Node::AtLeast(sum, least) = *expressions.node(comparison) else { return None };
    let Node::Sum(parts, _) = expressions.node(sum) else { return None };

    let mut gains: HashMap<ActionId, i64> = HashMap::default();
    for &(part, factor) in parts.iter() {
        let var: Var = expressions.sole_var(part)?;
        let index = filling.flow_of(var)?;
        let at = |stage| expressions.at(part, filling.flows[index].value(stage, var));
        for &id in filling.leaving[index].iter().flatten() {
            let step = filling.actions[id].step_on(index)?;
            *gains.entry(id).or_default() += sign * factor * (at(step.to) - at(step.from));
        }
    }
    let now = expressions.value(sum, &|var| filling.model.start[var as usize]);
    let missing = u64::try_from(if sign > 0 { least - now } else { now - least + 1 }).ok()?;
    Some(missing.div_ceil(gains.into_values().max().filter(|&gain| gain > 0)? as u64))
}
