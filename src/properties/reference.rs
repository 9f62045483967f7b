//! The plainest search there is: Dijkstra's, over whole boards, by the plain rules.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use crate::puzzle::board::State;
use crate::puzzle::rules::Game;

#[derive(Debug, PartialEq)]
pub enum Truth {
    /// The rules raise an error in some reachable state.
    Faulty,
    Graph {
        layers: Vec<u64>,
        goals: u64,
        best: Option<(u64, usize)>,
    },
}

/// `None` if there are more than so many states.
pub fn truth(game: Game, most_states: usize) -> Option<Truth> {
    let mut states = vec![(game.setup.start.clone(), 0)];
    let mut numbers = HashMap::from([(game.setup.start.clone(), 0)]);
    let (mut edges, mut is_goal, mut layers) = (Vec::new(), Vec::new(), Vec::new());
    while let Some((state, depth)) = states.get(edges.len()).cloned() {
        let (Ok(goal), Ok(outcomes)) = (game.is_goal(&state), game.moves(&state)) else { return Some(Truth::Faulty) };
        layers.resize(depth + 1, 0);
        layers[depth] += 1;
        is_goal.push(goal);
        let numbered = outcomes.into_iter().map(|outcome| {
            let number = *numbers.entry(outcome.state.clone()).or_insert(states.len());
            states.extend((number == states.len()).then_some((outcome.state, depth + 1)));
            (number, outcome.cost)
        });
        edges.push(numbered.collect::<Vec<_>>());
        if states.len() > most_states {
            return None;
        }
    }
    let (mut open, mut is_done, mut best) = (BinaryHeap::from([Reverse((0, 0, 0))]), vec![false; states.len()], None);
    while best.is_none()
        && let Some(Reverse((cost, moves, state))) = open.pop()
    {
        if !std::mem::replace(&mut is_done[state], true) {
            best = is_goal[state].then_some((cost, moves));
            open.extend(edges[state].iter().map(|&(next, step)| Reverse((cost + step, moves + 1, next))));
        }
    }
    Some(Truth::Graph { layers, goals: is_goal.iter().filter(|&&goal| goal).count() as u64, best })
}

/// Every state with its depth, nearest first. `None` if there are more than so many, or the rules raise an error.
pub fn reachable(game: Game, most_states: usize) -> Option<Vec<(State, usize)>> {
    let (mut states, mut done) = (vec![(game.setup.start.clone(), 0)], 0);
    let mut seen = HashSet::from([game.setup.start.clone()]);
    while let Some((state, depth)) = states.get(done).cloned().filter(|_| states.len() <= most_states) {
        let fresh = game.moves(&state).ok()?.into_iter().filter(|outcome| seen.insert(outcome.state.clone()));
        states.extend(fresh.map(|outcome| (outcome.state, depth + 1)));
        done += 1;
    }
    (states.len() <= most_states).then_some(states)
}
