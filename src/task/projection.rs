//! A task with all but a few features forgotten, and the exact distances in it: a pattern database. Every operator
//! has its image, less the states that have a mutex.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::bits;
use super::patterns::{Digit, Features, Pattern};

/// No goal can be reached. Greater distances are stored as one less, which is still a lower bound.
pub const DEAD: u16 = u16::MAX;
/// Of one pattern.
pub const MOST_FEATURES: usize = u32::BITS as usize;

pub struct Projection<'a> {
    features: &'a Features,
    pub pattern: Pattern,
    /// For each feature, what its digit is multiplied by in a state's index.
    pub strides: SmallVec<[u32; 8]>,
    /// For each feature, where its words begin in a set of digits; and then the number of words.
    offsets: SmallVec<[usize; 9]>,
    /// For each feature, the first of its digits' places in `buckets`.
    first_buckets: SmallVec<[usize; 8]>,
    /// The images, by the first feature that they set and its new digit.
    buckets: Vec<Range<usize>>,
    images: Vec<Image>,
    /// For each image, the buckets of the digits that no state has after it.
    excluded: Vec<u64>,
    steps: Vec<u32>,
    operators: Vec<u32>,
    /// What it has taken so far, in digits and images looked at.
    pub effort: u64,
}

/// What some operators have in common once the rest is forgotten.
struct Image {
    /// What takes the index of a state after it to that of each state before, wrapping.
    steps: Range<usize>,
    operators: Range<usize>,
}

/// Distances to the goal, under some costs.
pub struct Distances {
    pub table: Vec<u16>,
    /// For each state that is no goal and that the search has come to: its first image, and the state after that.
    ways: Vec<(u32, u32)>,
    /// No entry is greater, but for dead states.
    cap: u16,
}

const NO_WAY: (u32, u32) = (u32::MAX, 0);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Outline {
    bucket: usize,
    excluded: SmallVec<[u64; 8]>,
    steps: SmallVec<[u32; 4]>,
}

impl<'a> Projection<'a> {
    pub fn new(features: &'a Features, pattern: Pattern) -> Projection<'a> {
        let sizes = pattern.iter().map(|&feature| features.all[feature as usize].facts.len()).collect_vec();
        let running = |each: &dyn Fn(usize) -> usize| {
            (0..=sizes.len()).map(|nth| sizes[..nth].iter().map(|&own| each(own)).sum()).collect_vec()
        };
        let mut projection = Projection {
            features,
            strides: (0..pattern.len()).map(|nth| features.states(&pattern[..nth]) as u32).collect(),
            offsets: running(&|size| size.div_ceil(64)).into(),
            first_buckets: running(&|size| size).into(),
            pattern,
            buckets: Vec::new(),
            images: Vec::new(),
            excluded: Vec::new(),
            steps: Vec::new(),
            operators: Vec::new(),
            effort: 0,
        };
        projection.map_operators();
        projection
    }

    fn map_operators(&mut self) {
        let setters = self.pattern.iter().enumerate().map(|(nth, &feature)| {
            self.features.all[feature as usize].setters.iter().map(move |&(operator, digit)| (operator, nth, digit))
        });
        let setters = setters.kmerge().collect_vec();
        let (mut numbers, mut members) = (HashMap::<Outline, usize>::default(), Vec::new());
        for sets in setters.chunk_by(|a, b| a.0 == b.0) {
            if let Some(outline) = self.outline(sets) {
                let (bucket, next) = (outline.bucket, numbers.len());
                members.push((bucket, *numbers.entry(outline).or_insert(next), sets[0].0));
            }
        }
        self.effort += setters.len() as u64 * (24 + 8 * self.pattern.len() as u64);

        members.sort_unstable();
        let outlines = numbers.into_iter().sorted_unstable_by_key(|own| own.1).map(|own| own.0).collect_vec();
        self.buckets = vec![0..0; self.first_buckets[self.pattern.len()]];
        for own in members.chunk_by(|a, b| a.1 == b.1) {
            let (outline, first_step, first_operator) = (&outlines[own[0].1], self.steps.len(), self.operators.len());
            self.push_excluded(&outline.excluded);
            self.steps.extend_from_slice(&outline.steps);
            self.operators.extend(own.iter().map(|member| member.2));
            let bucket = &mut self.buckets[outline.bucket];
            *bucket = if bucket.start == bucket.end { self.images.len() } else { bucket.start }..self.images.len() + 1;
            self.images
                .push(Image { steps: first_step..self.steps.len(), operators: first_operator..self.operators.len() });
        }
    }

    /// From whole words for each feature to a bit for each bucket, so that a state is tested in a word or two.
    fn push_excluded(&mut self, by_feature: &[u64]) {
        let first = self.excluded.len();
        self.excluded.resize(first + self.buckets.len().div_ceil(64), 0);
        for (words, buckets) in self.offsets.windows(2).zip(self.first_buckets.windows(2)) {
            for (word, bucket) in by_feature[words[0]..words[1]].iter().zip((buckets[0]..buckets[1]).step_by(64)) {
                let own = u128::from(word & u64::MAX >> 64_usize.saturating_sub(buckets[1] - bucket)) << (bucket % 64);
                let halves = self.excluded[first + bucket / 64..].iter_mut().zip([own as u64, (own >> 64) as u64]);
                halves.for_each(|(word, half)| *word |= half);
            }
        }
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
        allowed.iter_mut().for_each(|word| *word = !*word);
        let bucket = self.first_buckets[sets[0].1] + usize::from(sets[0].2);
        (!steps.is_empty()).then_some(Outline { bucket, excluded: allowed, steps })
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

    /// Visits each image that leads to a state, with the state before it. Gives the effort.
    #[inline]
    fn each_predecessor(&self, state: u32, mut visit: impl FnMut(usize, u32)) -> u64 {
        let words = self.buckets.len().div_ceil(64);
        let (mut set, mut buckets) = (SmallVec::<[u64; 8]>::from_elem(0, words), [0; MOST_FEATURES]);
        let (mut rest, buckets) = (state, &mut buckets[..self.pattern.len()]);
        for (bucket, bounds) in buckets.iter_mut().zip(self.first_buckets.windows(2)) {
            let size = (bounds[1] - bounds[0]) as u32;
            // Many variables have two values, and a division takes as long as all the rest.
            let digit;
            (rest, digit) = if size == 2 { (rest >> 1, rest & 1) } else { (rest / size, rest % size) };
            *bucket = bounds[0] as u32 + digit;
            bits::insert(&mut set, *bucket);
        }
        let (set, mut effort) = (&set[..], 4 * self.pattern.len());
        for images in buckets.iter().map(|&bucket| self.buckets[bucket as usize].clone()) {
            effort += images.len() * words.div_ceil(4);
            for image in images.filter(|image| bits::are_disjoint(&self.excluded[image * words..][..words], set)) {
                let steps = &self.steps[self.images[image].steps.clone()];
                steps.iter().for_each(|&step| visit(image, state.wrapping_add(step)));
            }
        }
        effort as u64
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
        let (mut table, mut ways, goals) = (vec![DEAD; states], vec![NO_WAY; states], self.goal_states());
        goals.iter().for_each(|&goal| table[goal as usize] = 0);
        let mut effort = (states / 2 + self.operators.len() + goals.len() * 4) as u64;

        let (mut open, mut cap) = (BTreeMap::from([(0, VecDeque::from(goals))]), DEAD - 1);
        'search: while let Some((distance, mut layer)) = open.pop_first() {
            while let Some(state) = layer.pop_front() {
                if perimeter.is_some_and(|own| table[own as usize] <= distance) {
                    cap = distance;
                    table.iter_mut().for_each(|entry| *entry = cap.min(*entry));
                    break 'search;
                }
                if table[state as usize] < distance {
                    continue;
                }
                effort += self.each_predecessor(state, |image, before| {
                    let further = distance.saturating_add(lengths[image]).min(DEAD - 1);
                    if further < table[before as usize] {
                        (table[before as usize], ways[before as usize]) = (further, (image as u32, state));
                        if further == distance { &mut layer } else { open.entry(further).or_default() }
                            .push_back(before);
                    }
                });
            }
        }
        self.effort += effort;
        Distances { table, ways, cap }
    }

    /// Takes from the costs the least that keeps all the distances: their saturated costs.
    pub fn saturate(&mut self, distances: &Distances, costs: &mut [u32]) {
        let (Distances { table, cap, .. }, mut needed) = (distances, vec![0_u16; self.images.len()]);
        for (&distance, state) in table.iter().zip(0..).filter(|own| own.0 < cap) {
            let effort = self.each_predecessor(state, |image, before| {
                needed[image] = needed[image].max(table[before as usize].saturating_sub(distance));
            });
            self.effort += effort;
        }
        for (image, &needed) in needed.iter().enumerate() {
            self.operators_of(image).iter().for_each(|&own| costs[own as usize] -= u32::from(needed));
        }
    }
}

impl Distances {
    /// The images along a cheapest way from a state to a goal.
    pub fn plan(&self, mut state: u32) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let image;
            (image, state) = Some(self.ways[state as usize]).filter(|&way| way != NO_WAY)?;
            Some(image as usize)
        })
    }
}
