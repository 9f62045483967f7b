//! The pigeonhole principle, which a SAT solver takes for ever to find.
//!
//! If a solution has at least so many actions, and as many cliques cover all the actions, then it has one of each of
//! those cliques. So each row has a queen, each digit stands in each box, and each pentomino is used.

use std::cmp::Reverse;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::actions::ActionId;
use crate::host::{Budget, Stop};
use crate::text::sorting::Arranged;

/// For all the searches for covers together.
const MOST_STEPS: usize = 1 << 24;
/// Choices in the search from one clique, for each clique that the cover may have.
const CHOICES_PER_CLIQUE: usize = 4;
/// The search recurses so deep.
const LARGEST_COVER: usize = 256;

/// Sets of which every solution has an action, given that it has at least `fewest`. There may be an empty one.
pub fn needed(
    actions: usize,
    cliques: &[Vec<ActionId>],
    fewest: usize,
    budget: &Budget,
) -> Result<Vec<Vec<ActionId>>, Stop> {
    let (mut cliques, mut cliques_of) = (cliques.to_vec(), vec![Vec::new(); actions]);
    let mut joined = UnionFind::new(actions);
    for (index, clique) in cliques.iter().enumerate() {
        for &member in clique {
            cliques_of[member].push(index);
            joined.union(clique[0], member);
        }
    }
    for (lone, own) in cliques_of.iter_mut().enumerate().filter(|own| own.1.is_empty()) {
        own.push(cliques.len());
        cliques.push(vec![lone]);
    }

    let by_root = (0..actions).into_group_map_by(|&action| joined.find(action));
    let components = by_root.into_values().arranged_by_key(|members| members[0]).collect_vec();
    let widest = |members: &[ActionId]| {
        members.iter().flat_map(|&member| &cliques_of[member]).map(|&clique| cliques[clique].len()).max().unwrap_or(1)
    };
    let least_sizes = components.iter().map(|members| members.len().div_ceil(widest(members))).collect_vec();
    let Some(mut spare) = fewest.checked_sub(least_sizes.iter().sum()) else { return Ok(Vec::new()) };

    let (coverings, overlaps) = (vec![0; actions], vec![0; cliques.len()]);
    let mut search =
        Covers { cliques: &cliques, cliques_of: &cliques_of, coverings, overlaps, chosen: Vec::new(), steps: 0 };
    let mut needed = Vec::new();
    for (members, least) in components.iter().zip(least_sizes) {
        budget.check()?;
        let Some((size, used)) = search.smallest(members, (least + spare).min(LARGEST_COVER), widest(members)) else {
            return Ok(Vec::new());
        };
        spare -= size - least;
        needed.extend(used.into_iter().map(|clique| cliques[clique].clone()));
    }
    Ok(if spare > 0 { vec![Vec::new()] } else { needed })
}

struct Covers<'a> {
    cliques: &'a [Vec<ActionId>],
    cliques_of: &'a [Vec<usize>],
    /// For each action, how many chosen cliques have it; and for each clique, how many of its actions are covered.
    coverings: Vec<usize>,
    overlaps: Vec<usize>,
    chosen: Vec<usize>,
    steps: usize,
}

impl Covers<'_> {
    /// The size of the smallest cover that is found, and the cliques that are in one of that size.
    fn smallest(&mut self, members: &[ActionId], mut most: usize, widest: usize) -> Option<(usize, Vec<usize>)> {
        let seeds = members.iter().flat_map(|&member| &self.cliques_of[member]).copied().unique();
        let (mut used, own_steps) = (Vec::new(), self.steps + MOST_STEPS / self.coverings.len() * members.len());
        for seed in seeds.arranged_by_key(|&clique| Reverse(self.cliques[clique].len())) {
            if used.contains(&seed) || self.steps > own_steps {
                continue;
            }
            let mut choices = CHOICES_PER_CLIQUE * most;
            let Some(cover) = self.with(seed, members, (most, widest), &mut choices) else { continue };
            if cover.len() < most {
                used.clear();
            }
            most = cover.len();
            used.extend(cover);
        }
        (!used.is_empty()).then(|| (most, used.into_iter().unique().collect()))
    }

    /// A cover of at most so many cliques, none of them larger than `widest`, with those chosen so far and one more.
    fn with(
        &mut self,
        clique: usize,
        members: &[ActionId],
        (most, widest): (usize, usize),
        choices: &mut usize,
    ) -> Option<Vec<usize>> {
        *choices = choices.checked_sub(1)?;
        self.chosen.push(clique);
        self.mark(clique, 1);
        self.steps += members.len();

        let open = || members.iter().copied().filter(|&member| self.coverings[member] == 0);
        let disjoint_ways =
            |&member: &ActionId| self.cliques_of[member].iter().filter(|&&own| self.overlaps[own] == 0).count();
        let cover = match open().min_by_key(disjoint_ways) {
            None => Some(self.chosen.clone()),
            Some(_) if open().count() > (most - self.chosen.len()) * widest => None,
            Some(member) => {
                let rank =
                    |&own: &usize| (self.overlaps[own] > 0, Reverse(self.cliques[own].len() - self.overlaps[own]));
                let mut ways = self.cliques_of[member].iter().copied().arranged_by_key(rank);
                ways.find_map(|next| self.with(next, members, (most, widest), choices))
            }
        };

        self.mark(clique, -1);
        self.chosen.pop();
        cover
    }

    fn mark(&mut self, clique: usize, change: isize) {
        for &member in &self.cliques[clique] {
            let before = self.coverings[member];
            self.coverings[member] = before.wrapping_add_signed(change);
            if before == 0 || self.coverings[member] == 0 {
                self.cliques_of[member]
                    .iter()
                    .for_each(|&own| self.overlaps[own] = self.overlaps[own].wrapping_add_signed(change));
            }
        }
    }
}
