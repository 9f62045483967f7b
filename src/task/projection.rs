//! A task with all but a few features forgotten, and the exact distances in it: a pattern database. Every operator
//! has its image, less the states that have a mutex.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::arrivals::{Arrivals, Outcome};
use super::bits;
use super::patterns::{Digit, Features, Pattern};

/// No goal can be reached. Greater distances are stored as one less, which is still a lower bound.
pub const DEAD: u16 = u16::MAX;
/// Of one pattern.
pub const MOST_FEATURES: usize = u32::BITS as usize;
/// A step reads a table at random.
const EFFORT_PER_STEP: usize = 5;

pub struct Projection<'a> {
    features: &'a Features,
    pub pattern: Pattern,
    /// For each feature, what its digit is multiplied by in a state's index.
    pub strides: SmallVec<[u32; 8]>,
    /// For each feature, where its words begin in a set of digits; and then the number of words.
    offsets: SmallVec<[usize; 9]>,
    images: Vec<Image>,
    arrivals: Arrivals,
    /// What takes the index of a state after an image to that of one before it, wrapping.
    steps: Vec<u32>,
    operators: Vec<u32>,
    /// What it has taken so far, in digits and images looked at.
    pub effort: u64,
}

/// What some operators have in common once the rest is forgotten.
struct Image {
    steps: Range<usize>,
    operators: Range<usize>,
}

/// Distances to the goal, under some costs.
pub struct Distances {
    pub table: Vec<u16>,
    /// For each state that is no goal and that the search has come to: one more than the number of its first step.
    ways: Vec<u32>,
    /// No entry is greater, but for dead states.
    cap: u16,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Outline {
    /// The first feature that it sets, and to what.
    first_set: (usize, Digit),
    digits: SmallVec<[u64; 8]>,
    steps: SmallVec<[u32; 4]>,
}

impl<'a> Projection<'a> {
    pub fn new(features: &'a Features, pattern: Pattern) -> Projection<'a> {
        let sizes = pattern.iter().map(|&feature| features.all[feature as usize].facts.len()).collect_vec();
        let offsets = (0..=sizes.len()).map(|nth| sizes[..nth].iter().map(|size| size.div_ceil(64)).sum()).collect();
        let mut projection = Projection {
            features,
            strides: (0..pattern.len()).map(|nth| features.states(&pattern[..nth]) as u32).collect(),
            offsets,
            pattern,
            images: Vec::new(),
            arrivals: Arrivals::default(),
            steps: Vec::new(),
            operators: Vec::new(),
            effort: 0,
        };
        projection.map_operators(&sizes);
        projection
    }

    fn map_operators(&mut self, sizes: &[usize]) {
        let setters = self.pattern.iter().enumerate().map(|(nth, &feature)| {
            self.features.all[feature as usize].setters.iter().map(move |&(operator, digit)| (operator, nth, digit))
        });
        let setters = setters.kmerge().collect_vec();
        let (mut numbers, mut members) = (HashMap::<Outline, usize>::default(), Vec::new());
        for sets in setters.chunk_by(|a, b| a.0 == b.0) {
            if let Some(outline) = self.outline(sets) {
                let (first_set, next) = (outline.first_set, numbers.len());
                members.push((first_set, *numbers.entry(outline).or_insert(next), sets[0].0));
            }
        }
        self.effort += setters.len() as u64 * (24 + 8 * self.pattern.len() as u64);

        members.sort_unstable();
        let outlines = numbers.into_iter().sorted_unstable_by_key(|own| own.1).map(|own| own.0).collect_vec();
        let mut outcomes = Vec::new();
        for own in members.chunk_by(|a, b| a.1 == b.1) {
            let (outline, first_step, first_operator) = (&outlines[own[0].1], self.steps.len(), self.operators.len());
            outcomes.push(Outcome { leader: outline.first_set.0, digits: &outline.digits });
            self.steps.extend_from_slice(&outline.steps);
            self.operators.extend(own.iter().map(|member| member.2));
            self.images
                .push(Image { steps: first_step..self.steps.len(), operators: first_operator..self.operators.len() });
        }
        self.arrivals = Arrivals::new(sizes, &outcomes);
        self.effort += self.arrivals.effort();
    }

    /// The image of an operator, given with each place in the pattern that it sets and the digit. `None` if it has
    /// only mutexes before it.
    fn outline(&self, sets: &[(u32, usize, Digit)]) -> Option<Outline> {
        let operator = &self.features.task.operators[sets[0].0 as usize];
        let mut allowed = SmallVec::<[u64; 8]>::from_elem(u64::MAX, self.words());
        let mut steps = SmallVec::<[u32; 4]>::from_elem(0, 1);
        for (nth, &feature) in self.pattern.iter().enumerate() {
            let (own, beside) = (&mut allowed[self.offsets[nth]..self.offsets[nth + 1]], self.features.beside(feature));
            let conditions = operator.preconditions();
            let size = self.features.all[feature as usize].facts.len() as u32;
            bits::remove(own, size..size.next_multiple_of(64));
            conditions.for_each(|condition| bits::intersect(own, beside.row(condition)));
            if let Some(&(.., new)) = sets.iter().find(|set| set.1 == nth) {
                let step = |old: u32| old.wrapping_sub(new.into()).wrapping_mul(self.strides[nth]);
                let all = bits::members(own).flat_map(|old| steps.iter().map(move |own| own.wrapping_add(step(old))));
                steps = all.collect();
                own.fill(0);
                bits::insert(own, new.into());
            } else {
                operator.changes.iter().for_each(|change| bits::intersect(own, beside.row(change.after)));
            }
        }
        steps.retain(|step| *step != 0);
        (!steps.is_empty()).then_some(Outline { first_set: (sets[0].1, sets[0].2), digits: allowed, steps })
    }

    fn words(&self) -> usize {
        self.offsets[self.pattern.len()]
    }

    pub fn index(&self, digits: &[Digit]) -> u32 {
        self.pattern
            .iter()
            .zip(&self.strides)
            .map(|(&feature, stride)| u32::from(digits[feature as usize]) * stride)
            .sum()
    }

    fn goal_states(&self) -> Vec<u32> {
        let choices = self.pattern.iter().map(|&feature| self.features.goal_digits(feature)).collect_vec();
        let mut states = Vec::new();
        self.add_goal_states(&choices, &mut Vec::new(), 0, &mut states);
        states
    }

    fn add_goal_states(&self, choices: &[Vec<Digit>], chosen: &mut Vec<Option<u32>>, index: u32, into: &mut Vec<u32>) {
        let nth = chosen.len();
        let Some(digits) = choices.get(nth) else { return into.push(index) };
        for &digit in digits {
            let fact = self.features.all[self.pattern[nth] as usize].facts[usize::from(digit)];
            let fits = |fact| chosen.iter().flatten().all(|&other| self.features.mutexes.in_goal.has(fact, other));
            if fact.is_none_or(fits) {
                chosen.push(fact);
                self.add_goal_states(choices, chosen, index + u32::from(digit) * self.strides[nth], into);
                chosen.pop();
            }
        }
    }

    /// Visits each image that leads to a state, with the number of its step and the state before it. Gives the effort.
    #[inline(always)]
    fn each_predecessor(&self, state: u32, mut visit: impl FnMut(usize, usize, u32)) -> u64 {
        let mut visits = 0;
        let looks = self.arrivals.each(state, |image| {
            let steps = self.images[image].steps.clone();
            visits += steps.len();
            steps.for_each(|step| visit(image, step, state.wrapping_add(self.steps[step])));
        });
        (looks + visits * EFFORT_PER_STEP) as u64
    }

    /// The images along a cheapest way from a state to a goal.
    pub fn plan(&self, distances: &Distances, mut state: u32) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let step = distances.ways[state as usize].checked_sub(1)? as usize;
            state = state.wrapping_sub(self.steps[step]);
            Some(self.images.partition_point(|image| image.steps.end <= step))
        })
    }

    pub fn operators_of(&self, image: usize) -> &[u32] {
        &self.operators[self.images[image].operators.clone()]
    }

    /// Dijkstra's search from the goal. With a `perimeter`, no state counts as further than that one, which leaves
    /// more of the costs to other projections.
    pub fn distances(&mut self, costs: &[u32], perimeter: Option<u32>) -> Distances {
        let least = |image| self.operators_of(image).iter().map(|&own| costs[own as usize]).min().unwrap_or(0);
        let lengths = (0..self.images.len()).map(|image| least(image).min(DEAD.into()) as u16).collect_vec();
        let states = self.features.states(&self.pattern);
        let (mut table, mut ways, goals) = (vec![DEAD; states], vec![0; states], self.goal_states());
        goals.iter().for_each(|&goal| table[goal as usize] = 0);
        let mut effort = (states / 2 + self.operators.len() + goals.len() * 4) as u64;

        // By distance.
        let (mut open, mut cap) = (vec![goals], DEAD - 1);
        'search: for distance in 0..DEAD {
            if usize::from(distance) == open.len() {
                break;
            }
            for nth in 0.. {
                let Some(&state) = open[usize::from(distance)].get(nth) else { break };
                if perimeter.is_some_and(|own| table[own as usize] <= distance) {
                    cap = distance;
                    table.iter_mut().for_each(|entry| *entry = cap.min(*entry));
                    break 'search;
                }
                if table[state as usize] < distance {
                    continue;
                }
                effort += self.each_predecessor(state, |image, step, before| {
                    let further = distance.saturating_add(lengths[image]).min(DEAD - 1);
                    if further < table[before as usize] {
                        (table[before as usize], ways[before as usize]) = (further, step as u32 + 1);
                        if open.len() <= usize::from(further) {
                            open.resize(usize::from(further) + 1, Vec::new());
                        }
                        open[usize::from(further)].push(before);
                    }
                });
            }
            open[usize::from(distance)] = Vec::new();
        }
        effort += open.len() as u64;
        self.effort += effort;
        Distances { table, ways, cap }
    }

    /// Takes from the costs the least that keeps all the distances: their saturated costs.
    pub fn saturate(&mut self, distances: &Distances, costs: &mut [u32]) {
        let (Distances { table, cap, .. }, mut needed) = (distances, vec![0_u16; self.images.len()]);
        for (&distance, state) in table.iter().zip(0..).filter(|own| own.0 < cap) {
            let effort = self.each_predecessor(state, |image, _, before| {
                needed[image] = needed[image].max(table[before as usize].saturating_sub(distance));
            });
            self.effort += effort;
        }
        for (image, &needed) in needed.iter().enumerate() {
            self.operators_of(image).iter().for_each(|&own| costs[own as usize] -= u32::from(needed));
        }
    }
}
