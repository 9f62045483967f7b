//! Actions that exclude each other, since each asks for what the other takes away for good; and cliques of them.

use std::cmp::Reverse;

use itertools::Itertools;

use super::actions::{ActionId, Filling};
use super::flow::Stage;
use crate::host::{Budget, Stop};
use crate::text::sorting::Arrange;

/// Steps for finding the pairs, and as many for the cliques. What is left out is learnt when it is met.
const MOST_STEPS: usize = 1 << 26;
const MOST_PAIRS: usize = 1 << 22;

/// Sets of actions of which a solution has at most one. They cover the given pairs too.
pub fn cliques(
    filling: &Filling,
    clashes: &[(ActionId, ActionId)],
    budget: &Budget,
) -> Result<Vec<Vec<ActionId>>, Stop> {
    let mut pairs = rivals(filling, budget)?;
    pairs.extend(clashes.iter().filter(|pair| pair.0 != pair.1).map(|&(a, b)| (a as u32, b as u32)));
    let _memory = budget.reserve(pairs.len() * 4 * size_of::<(u32, u32)>())?;

    let mut neighbours = vec![Vec::new(); filling.actions.len()];
    for (a, b) in pairs {
        neighbours[a as usize].push(b);
        neighbours[b as usize].push(a);
    }
    for own in &mut neighbours {
        own.sort_unstable();
        own.dedup();
    }
    cover_edges(&neighbours, budget)
}

/// The pairs of which each must come before the other.
fn rivals(filling: &Filling, budget: &Budget) -> Result<Vec<(u32, u32)>, Stop> {
    // An action fears a stage after which one of its tests can never hold.
    let mut fearing = filling.flows.iter().map(|flow| vec![Vec::new(); flow.stages().len()]).collect_vec();
    let (mut feared, mut count) = (Vec::<Vec<(u32, Stage)>>::new(), 0);
    let mut memory = budget.resources.reservation();
    for (id, action) in filling.actions.iter().enumerate() {
        let mut own = Vec::new();
        for &(var, values) in action.tests.iter().filter(|_| !action.is_loose() && count < MOST_PAIRS) {
            let Some(index) = filling.flow_of(var) else { continue };
            let (flow, wanted) = (&filling.flows[index], filling.flows[index].stages_with(var, values));
            for stage in flow.stages().filter(|&stage| !flow.may_reach(stage, wanted)) {
                fearing[index][usize::from(stage)].push(id as u32);
                own.push((index as u32, stage));
            }
        }
        count += own.len();
        memory.cover(count * 2 * size_of::<(u32, u32)>())?;
        feared.push(own);
    }

    let (mut pairs, mut steps) = (Vec::new(), 0);
    let mut comes_before = vec![usize::MAX; filling.actions.len()];
    for (id, action) in filling.actions.iter().enumerate().filter(|own| !feared[own.0].is_empty()) {
        budget.check()?;
        if steps > MOST_STEPS || pairs.len() > MOST_PAIRS {
            break;
        }
        for &other in action.effect.steps.iter().flat_map(|step| &fearing[step.flow][usize::from(step.to)]) {
            (comes_before[other as usize], steps) = (id, steps + 1);
        }
        for &other in feared[id].iter().flat_map(|&(flow, stage)| &filling.entering[flow as usize][usize::from(stage)])
        {
            steps += 1;
            if other > id && std::mem::replace(&mut comes_before[other], usize::MAX) == id {
                pairs.push((id as u32, other as u32));
            }
        }
    }
    Ok(pairs)
}

/// Grows a clique from each edge that is in none yet, taking first the vertices with the most neighbours in common.
fn cover_edges(neighbours: &[Vec<u32>], budget: &Budget) -> Result<Vec<Vec<ActionId>>, Stop> {
    let (mut cliques, mut cliques_of) = (Vec::<Vec<ActionId>>::new(), vec![Vec::<usize>::new(); neighbours.len()]);
    let (mut shares_clique, mut is_beside) = (vec![usize::MAX; neighbours.len()], vec![usize::MAX; neighbours.len()]);
    let (mut links, mut steps) = (vec![0; neighbours.len()], 0);
    let around = |vertex: usize| neighbours[vertex].iter().map(|&other| other as usize);
    for first in (0..neighbours.len()).filter(|&first| !neighbours[first].is_empty()) {
        budget.check()?;
        around(first).for_each(|other| is_beside[other] = first);
        cliques_of[first].iter().flat_map(|&clique| &cliques[clique]).for_each(|&other| shares_clique[other] = first);
        for second in around(first).filter(|&second| second > first) {
            if shares_clique[second] == first {
                continue;
            }
            let mut common = Vec::new();
            if steps < MOST_STEPS {
                common.extend(around(second).filter(|&other| is_beside[other] == first));
                steps += common.iter().chain([&second]).map(|&other| 2 * neighbours[other].len()).sum::<usize>();
            }

            common.iter().for_each(|&other| links[other] = 0);
            common.iter().flat_map(|&other| around(other)).for_each(|other| links[other] += 1);
            common.arrange_by_key(|&other| Reverse(links[other]));
            common.iter().for_each(|&other| links[other] = 2);
            let mut clique = vec![first, second];
            for candidate in common {
                if links[candidate] == clique.len() {
                    clique.push(candidate);
                    around(candidate).for_each(|other| links[other] += 1);
                }
            }

            clique.sort_unstable();
            for &member in &clique {
                shares_clique[member] = first;
                cliques_of[member].push(cliques.len());
            }
            cliques.push(clique);
        }
    }
    Ok(cliques)
}
