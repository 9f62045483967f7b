//! The whole graph of a small space, with the true distance of every state.

use std::collections::HashMap;

use crate::engine::analysis::Network;
use crate::host::Budget;
use crate::search::{Heuristic, Price, Space, Successors};

pub struct Graph {
    pub states: Vec<Vec<u64>>,
    /// For each state, where its moves lead and at what price.
    pub edges: Vec<Vec<(usize, Price)>>,
    /// `None` for a dead state.
    pub distances: Vec<Option<Price>>,
}

pub fn successors(space: &dyn Space, state: &[u64], budget: &Budget) -> Vec<(Vec<u64>, Price)> {
    let mut next = Successors::priced();
    space.expander(budget).expand(state, &mut next).unwrap();
    next.with_prices(space.words()).map(|(state, price)| (state.to_vec(), price)).collect()
}

impl Graph {
    pub fn of(space: &dyn Space, start: Vec<u64>, budget: &Budget) -> Graph {
        let (mut numbers, mut states, mut edges) = (HashMap::from([(start.clone(), 0)]), vec![start], Vec::new());
        while let Some(state) = states.get(edges.len()) {
            let numbered = successors(space, state, budget).into_iter().map(|(next, price)| {
                let number = *numbers.entry(next.clone()).or_insert(states.len());
                if number == states.len() {
                    states.push(next);
                }
                (number, price)
            });
            edges.push(numbered.collect::<Vec<_>>());
        }
        let mut expander = space.expander(budget);
        let goals = (0..states.len()).filter(|&number| expander.is_goal(&states[number]).unwrap());
        let backward =
            (0..).zip(&edges).flat_map(|(from, own)| own.iter().map(move |&(to, price)| (to as u32, from, price)));
        let distances = Network::new(states.len(), backward).lengths_from(goals);
        Graph { states, edges, distances }
    }

    fn estimates(&self, heuristic: &dyn Heuristic) -> impl Iterator<Item = (Option<Price>, Option<Price>)> {
        let mut estimates = Vec::new();
        heuristic.estimate(&self.states.concat(), self.states[0].len(), &mut estimates);
        estimates.into_iter().zip(self.distances.iter().copied())
    }

    /// Checks that no estimate is too high and no live state is called dead. True if some estimate says anything.
    pub fn check_estimates(&self, heuristic: &dyn Heuristic, context: &str) -> bool {
        self.estimates(heuristic).fold(false, |is_telling, (estimate, distance)| {
            let is_sound = distance.is_none_or(|distance| estimate.is_some_and(|estimate| estimate <= distance));
            assert!(is_sound, "{estimate:?} is estimated for {distance:?}: {context}");
            is_telling || distance.is_some() && estimate > Some(Price::of_move(1))
        })
    }

    /// Checks that what is said of a state does not depend on those that were judged before it.
    pub fn check_one_by_one(&self, heuristic: &dyn Heuristic, context: &str) {
        let mut alone = Vec::new();
        for (state, (in_turn, _)) in self.states.iter().zip(self.estimates(heuristic)).step_by(3) {
            heuristic.estimate(state, state.len(), &mut alone);
            assert_eq!(alone, [in_turn], "{context}");
        }
    }

    /// Checks that no live state is called dead. True if some state is.
    pub fn check_guide(&self, guide: &dyn Heuristic, context: &str) -> bool {
        let dead: Vec<_> = self.estimates(guide).filter(|own| own.0.is_none()).collect();
        assert!(dead.iter().all(|own| own.1.is_none()), "a live state is called dead: {context}");
        !dead.is_empty()
    }
}
