//! The price of reaching a goal from every state, and the optimal solutions that follow from it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use foldhash::HashMap;
use num_bigint::BigUint;

use super::{Node, Pace, START, Setback, StateGraph};
use crate::engine::score;
use crate::host::{Reservation, Stop};
use crate::puzzle::Sense;
use crate::puzzle::board::State;
use crate::search::{Loss, Price, Rank};
use crate::text::diagnostic::{Code, Diagnostic};

const DEAD: Price = Price { cost: u64::MAX, moves: u64::MAX };

pub struct Prospects<'a> {
    pub graph: &'a StateGraph<'a>,
    prices: Vec<Price>,
    /// For each state, the best that a solution from it ends with. It is empty without a score.
    losses: Vec<Loss>,
    _memory: Reservation,
}

impl<'a> Prospects<'a> {
    pub fn new(graph: &'a StateGraph<'a>) -> Result<Prospects<'a>, Stop> {
        let memory = graph.budget.reserve(graph.states() * (size_of::<Rank>() + size_of::<Node>()))?;
        let mut prospects =
            Prospects { graph, prices: vec![DEAD; graph.states()], losses: Vec::new(), _memory: memory };
        let goals = graph.states.goals.ones().map(|goal| goal as Node);
        graph.states.goals.ones().for_each(|goal| prospects.prices[goal] = Price::ZERO);
        if let Some(sense) = graph.game.puzzle.sense() {
            prospects.score_goals(sense)?;
        }
        match graph.states.costs.uniform().filter(|_| prospects.losses.is_empty()) {
            Some(cost) => prospects.spread_evenly(goals.collect(), cost)?,
            None => prospects.spread_cheapest_first(goals)?,
        }
        Ok(prospects)
    }

    fn score_goals(&mut self, sense: Sense) -> Result<(), Stop> {
        let graph = self.graph;
        let (mut expander, mut pace) = (graph.level.space().expander(graph.budget), Pace::new(graph.budget));
        self.losses = vec![Loss::MAX; graph.states()];
        for goal in graph.states.goals.ones() {
            pace.tick()?;
            self.losses[goal] = score::loss(sense, expander.score(graph.states.store.get(goal))?.ok_or(Stop::Fault)?);
        }
        Ok(())
    }

    fn rank(&self, node: Node) -> Rank {
        Rank { loss: self.losses.get(node as usize).copied().unwrap_or(0), price: self.prices[node as usize] }
    }

    /// That of the optimal solutions from a state that is not dead, if the spec has one.
    pub fn score(&self, node: Node) -> Option<i64> {
        // The turn from a score to a loss is its own inverse.
        Some(score::loss(self.graph.game.puzzle.sense()?, self.rank(node).loss))
    }

    fn spread_evenly(&mut self, mut queue: VecDeque<Node>, cost: u64) -> Result<(), Stop> {
        let mut pace = Pace::new(self.graph.budget);
        while let Some(node) = queue.pop_front() {
            pace.tick()?;
            let price = self.prices[node as usize] + Price::of_move(cost);
            for &earlier in self.graph.backward.of(node) {
                if self.prices[earlier as usize] == DEAD {
                    self.prices[earlier as usize] = price;
                    queue.push_back(earlier);
                }
            }
        }
        Ok(())
    }

    /// Dijkstra's method, backward from all goals at once.
    fn spread_cheapest_first(&mut self, goals: impl Iterator<Item = Node>) -> Result<(), Stop> {
        let (mut pace, mut memory) = (Pace::new(self.graph.budget), self.graph.budget.resources.reservation());
        let mut queue: BinaryHeap<_> = goals.map(|goal| Reverse((self.rank(goal), goal))).collect();
        while let Some(Reverse((rank, node))) = queue.pop() {
            pace.tick()?;
            memory.cover(queue.len() * size_of::<(Rank, Node)>())?;
            if rank > self.rank(node) {
                continue;
            }
            for &earlier in self.graph.backward.of(node) {
                let offer = Rank { price: rank.price + Price::of_move(self.graph.cost(earlier, node)), ..rank };
                if offer < self.rank(earlier) {
                    self.prices[earlier as usize] = offer.price;
                    if let Some(loss) = self.losses.get_mut(earlier as usize) {
                        *loss = offer.loss;
                    }
                    queue.push(Reverse((offer, earlier)));
                }
            }
        }
        Ok(())
    }

    /// That of an optimal solution from a state; `None` if it is dead.
    pub fn price(&self, node: Node) -> Option<Price> {
        Some(self.prices[node as usize]).filter(|&price| price != DEAD)
    }

    /// Without a goal, no state is.
    pub fn is_dead(&self, node: Node) -> bool {
        self.price(node).is_none() && self.graph.game.puzzle.has_goal()
    }

    /// The state with the greatest price; of several, the nearest to the start.
    pub fn hardest(&self) -> Result<Option<(Node, Price)>, Diagnostic> {
        let priced = self.graph.nodes().rev().filter_map(|node| Some((node, self.price(node)?)));
        let hardest = priced.max_by_key(|&(_, price)| price);
        if hardest.is_none_or(|(_, price)| i64::try_from(price.cost).is_ok()) {
            return Ok(hardest);
        }
        let mistake = Diagnostic::new(Code::Arithmetic, "the cost from the hardest state does not fit in 64 bits")
            .help("use smaller costs");
        let costs = self.graph.game.puzzle.moves.iter().filter_map(|one| one.cost.as_ref()).take(1);
        Err(costs.fold(mistake, |mistake, (_, span)| mistake.at(span, "these add up to too much")))
    }

    /// The successors with which an optimal solution from a state can begin. Where one ends, there is none.
    pub fn best_successors(&self, node: Node) -> impl Iterator<Item = Node> {
        let own = self.rank(node);
        let is_best = move |next, cost| {
            self.price(next).is_some_and(|rest| Rank { price: rest + Price::of_move(cost), ..self.rank(next) } == own)
        };
        self.graph.exits(node).filter(move |&(next, cost)| is_best(next, cost)).map(|(next, _)| next)
    }

    /// Whether exactly one optimal solution starts from a state that is not dead.
    pub fn is_unique(&self, node: Node) -> bool {
        let only_next = |&node: &Node| itertools::Itertools::exactly_one(self.best_successors(node)).ok();
        std::iter::successors(Some(node), only_next).last().is_some_and(|end| self.graph.is_goal(end))
    }

    /// Plays an optimal solution from a state that is not dead, with its board, through the plain rules.
    pub fn play_out(&self, node: Node, board: State) -> Result<(), Setback> {
        let path: Vec<Node> = std::iter::successors(Some(node), |&node| self.best_successors(node).next()).collect();
        self.graph.check_solution(&path, board)
    }

    /// How many sequences of states are optimal solutions. All have one length, so they are counted move by move.
    pub fn count_solutions(&self) -> Result<BigUint, Stop> {
        let Some(price) = self.price(START) else { return Ok(BigUint::ZERO) };
        let (mut pace, mut memory) = (Pace::new(self.graph.budget), self.graph.budget.resources.reservation());
        let mut ways = HashMap::from_iter([(START, BigUint::from(1_u8))]);
        for _ in 0..price.moves {
            let (mut further, mut bytes) = (HashMap::<Node, BigUint>::default(), 0);
            for (node, count) in ways {
                pace.tick()?;
                let before = further.len();
                self.best_successors(node).for_each(|next| *further.entry(next).or_default() += &count);
                bytes += (further.len() - before) * (96 + count.bits() as usize / 8);
                memory.cover(2 * bytes)?;
            }
            ways = further;
        }
        Ok(ways.into_values().sum())
    }

    /// The states of each optimal solution, one solution at a time.
    pub fn paths(&self) -> impl Iterator<Item = Vec<Node>> {
        let complete = |mut path: Vec<Node>| {
            while let Some(next) = path.last().and_then(|&last| self.best_successors(last).next()) {
                path.push(next);
            }
            path
        };
        std::iter::successors(self.price(START).map(|_| complete(vec![START])), move |path| {
            let (kept, turn) = (1..path.len()).rev().find_map(|nth| {
                self.best_successors(path[nth - 1]).find(|&other| other > path[nth]).map(|other| (nth, other))
            })?;
            Some(complete([&path[..kept], &[turn]].concat()))
        })
    }

    /// The optimal solutions, each played through the plain rules.
    pub fn solutions(&self) -> impl Iterator<Item = Result<crate::engine::solve::Solution, Setback>> {
        self.paths().map(|path| self.graph.solution(&path))
    }
}
