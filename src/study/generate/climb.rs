//! One climb from a model toward the request.

use super::judge::Candidate;
use super::wishes::Costs;
use crate::puzzle::board::Setup;

pub struct Climb {
    pub model: usize,
    pub drawn: Setup,
    /// `None` until it has found a level.
    pub footing: Option<Footing>,
    /// Rearrangements still to make, better or not.
    pub shakes: usize,
    /// How many of those are made at once. It grows while they keep giving levels.
    pub stride: usize,
    pub rounds: usize,
    /// Rounds without a better level, and how many of those end it.
    pub flat_rounds: usize,
    pub patience: usize,
}

/// What a climb keeps of the level that it stands on.
#[derive(Clone, Copy)]
pub struct Footing {
    pub cost: u64,
    slack: u64,
    action: u64,
}

/// What the next step may be.
#[derive(Clone, Copy)]
pub struct Reach {
    pub costs: Costs,
    /// The next step is to be no worse than this in the other respects.
    footing: Option<Footing>,
    aim: Costs,
}

impl Climb {
    pub fn new(model: usize, drawn: Setup, shakes: usize, patience: usize) -> Climb {
        Climb { model, drawn, footing: None, shakes, stride: 1, rounds: 0, flat_rounds: 0, patience }
    }

    /// A climb that `slips` may take a step down, to get off a low peak.
    pub fn reach(&self, aim: Costs, slips: bool) -> Reach {
        let Some(footing) = self.footing.filter(|_| self.shakes == 0) else {
            return Reach { costs: aim.widened(u64::MAX), footing: None, aim };
        };
        let miss = aim.miss(footing.cost);
        if slips {
            let footing = Footing { action: 0, ..footing };
            return Reach {
                costs: aim.widened(miss.saturating_add(1 + footing.cost / 10)),
                footing: Some(footing),
                aim,
            };
        }
        Reach { costs: aim.widened(miss), footing: Some(footing), aim }
    }

    pub fn step_to(&mut self, level: Candidate) {
        self.footing = Some(Footing { cost: level.cost, slack: level.slack, action: level.action });
        self.drawn = level.drawn;
        self.shakes = self.shakes.saturating_sub(self.stride);
        self.stride = (self.stride * 2).min(self.shakes).max(1);
    }
}

impl Reach {
    /// Needing the moves comes first, then the cost, and then how much of that is more than walking.
    pub fn admits(&self, level: &Candidate) -> bool {
        let Some(footing) = self.footing else { return true };
        if level.slack != footing.slack {
            return level.slack < footing.slack;
        }
        let is_duller = footing.slack == 0 && self.aim.miss(footing.cost) == 0 && level.action < footing.action;
        self.costs.miss(level.cost) == 0 && !is_duller
    }
}
