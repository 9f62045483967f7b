//! Exact cover by Algorithm X (Knuth, 2000), for levels in which each action meets a need and no flow has a second step.
//!
//! On tilings it is far quicker than learning clauses. It knows only needs and exclusions, so what it finds is checked.

use fixedbitset::FixedBitSet;

use super::actions::{ActionId, Filling};
use super::flow::START;
use crate::engine::model::Lists;
use crate::host::{Budget, Reservation, Stop};

/// The table of exclusions has a bit for each pair.
const MOST_ACTIONS: usize = 1 << 14;
/// Of the innermost loops, for one unit of work.
const STEPS_PER_WORK: u64 = 48;

pub struct Cover {
    needs_of: Lists<u32>,
    excludes: Vec<FixedBitSet>,
    is_met: Vec<bool>,
    /// For each need, the actions that could still meet it.
    counts: Vec<u32>,
    frames: Vec<Frame>,
    /// The frames' lists, one after another.
    live: Vec<u32>,
    has_begun: bool,
    steps: u64,
    memory: Reservation,
}

/// A need that is being met in one way after another.
struct Frame {
    need: u32,
    /// Where in [`Cover::live`] the actions begin that go with all the choices before, and the next of them to try.
    begin: usize,
    next: usize,
    chosen: Option<ActionId>,
}

pub enum Search {
    Found(Vec<ActionId>),
    Exhausted,
    Paused,
}

impl Cover {
    pub fn new(
        filling: &Filling,
        needs: &[Vec<ActionId>],
        cliques: &[Vec<ActionId>],
        budget: &Budget,
    ) -> Result<Option<Cover>, Stop> {
        let actions = filling.actions.len();
        let pairs = (0..).zip(needs).flat_map(|(need, members)| members.iter().map(move |&id| (id, need)));
        let needs_of = Lists::new(actions, pairs);
        let is_plain = |id: ActionId| {
            let steps = &filling.actions[id].effect.steps;
            !needs_of.of(id).is_empty() && steps.iter().all(|step| step.from == START)
        };
        if actions > MOST_ACTIONS || !(0..actions).all(is_plain) {
            return Ok(None);
        }

        let memory = budget.reserve(actions * actions / 8)?;
        let mut excludes = vec![FixedBitSet::with_capacity(actions); actions];
        for group in filling.leaving.iter().flatten().chain(cliques).chain(needs) {
            budget.check()?;
            let members = FixedBitSet::from_iter(group.iter().copied());
            group.iter().for_each(|&id| excludes[id].union_with(&members));
        }
        let (is_met, counts, live) = (vec![false; needs.len()], vec![0; needs.len()], (0..actions as u32).collect());
        Ok(Some(Cover {
            needs_of,
            excludes,
            is_met,
            counts,
            frames: Vec::new(),
            live,
            has_begun: false,
            steps: 0,
            memory,
        }))
    }

    pub fn work(&self) -> u64 {
        self.steps / STEPS_PER_WORK
    }

    /// Goes on for about so much work. It extends no choice that is not `wanted`. Each choice counts as a state.
    pub fn run(&mut self, work: u64, wanted: impl Fn(&[ActionId]) -> bool, budget: &Budget) -> Result<Search, Stop> {
        const STRIDE: usize = 1 << 10;
        if !std::mem::replace(&mut self.has_begun, true) && !self.branch(0) {
            return Ok(Search::Found(Vec::new()));
        }
        let (until, stride) = (self.work() + work, budget.stride(STRIDE));
        let (mut chosen, mut choices) = (self.frames.iter().filter_map(|frame| frame.chosen).collect::<Vec<_>>(), 0);
        while let Some(frame) = self.frames.last_mut() {
            if let Some(id) = frame.chosen.take() {
                self.needs_of.of(id).iter().for_each(|&need| self.is_met[need as usize] = false);
                chosen.pop();
            }
            let meets = |&id: &u32| self.needs_of.of(id as usize).contains(&frame.need);
            let Some(skipped) = self.live[frame.next..].iter().position(meets) else {
                self.live.truncate(frame.begin);
                self.frames.pop();
                continue;
            };
            let (id, begin) = (self.live[frame.next + skipped] as usize, frame.begin);
            (frame.next, frame.chosen) = (frame.next + skipped + 1, Some(id));
            self.needs_of.of(id).iter().for_each(|&need| self.is_met[need as usize] = true);
            chosen.push(id);

            if wanted(&chosen) && !self.descend(id, begin) {
                budget.count(choices)?;
                chosen.sort_unstable();
                return Ok(Search::Found(chosen));
            }
            choices += 1;
            if choices == stride || self.work() >= until {
                budget.count(std::mem::take(&mut choices))?;
                self.memory.cover(self.excludes.len().pow(2) / 8 + self.live.capacity() * size_of::<u32>())?;
            }
            if self.work() >= until {
                return Ok(Search::Paused);
            }
        }
        budget.note(choices);
        Ok(Search::Exhausted)
    }

    /// Keeps of the last frame's actions those that go with one. False if no need is left.
    fn descend(&mut self, id: ActionId, begin: usize) -> bool {
        let (end, excluded) = (self.live.len(), &self.excludes[id]);
        self.live.resize(2 * end - begin, 0);
        let (old, new) = self.live.split_at_mut(end);
        let mut kept = 0;
        for &other in &old[begin..] {
            new[kept] = other;
            kept += usize::from(!excluded.contains(other as usize));
        }
        self.live.truncate(end + kept);
        self.steps += (end - begin) as u64;
        self.branch(end)
    }

    /// Opens a frame on the need that the fewest actions can meet, unless none can. False if no need is left.
    fn branch(&mut self, begin: usize) -> bool {
        for (count, &is_met) in self.counts.iter_mut().zip(&self.is_met) {
            *count = if is_met { u32::MAX } else { 0 };
        }
        for &id in &self.live[begin..] {
            let needs = self.needs_of.of(id as usize);
            needs.iter().for_each(|&need| self.counts[need as usize] += 1);
            self.steps += needs.len() as u64;
        }
        self.steps += self.counts.len() as u64;

        let fewest = self.counts.iter().copied().min().unwrap_or(u32::MAX);
        match self.counts.iter().position(|&count| count == fewest) {
            Some(need) if (1..u32::MAX).contains(&fewest) => {
                self.frames.push(Frame { need: need as u32, begin, next: begin, chosen: None })
            }
            _ => self.live.truncate(begin),
        }
        fewest != u32::MAX
    }
}
