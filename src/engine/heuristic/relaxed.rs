//! Estimates that ask a back end about a relaxation of the level: the equations, and the matching of pushes.

use super::{Candidate, Estimate, Subject};
use crate::engine::analysis::{Equations, LinearBound, Projection};
use crate::engine::reduce::walks::pushing::{Pushing, RationedBound};
use crate::search::{Heuristic, Price};

/// The least over the ways to meet the goal.
struct Linear<'a> {
    subject: Subject<'a>,
    systems: Vec<LinearBound>,
}

pub fn equations(subject: Subject) -> Option<Candidate> {
    let Subject { model, facts, allowance, .. } = subject;
    let systems = Equations::of(model, facts, allowance)?;
    let systems = systems.iter().map(|own| LinearBound::new(own, model, allowance)).collect::<Option<_>>()?;
    Some(Candidate { kind: Estimate::Equations, heuristic: Box::new(Linear { subject, systems }) })
}

impl Heuristic for Linear<'_> {
    fn work(&self) -> u64 {
        self.subject.reading_work() + self.systems.iter().map(LinearBound::work).sum::<u64>()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        self.subject.raise_by_values(states, estimates, |values| {
            self.systems.iter().filter_map(|system| system.estimate(self.subject.model, values)).min()
        });
    }
}

struct Pushes<'a> {
    subject: Subject<'a>,
    projection: &'a Projection,
    bound: RationedBound<'a>,
}

pub fn pushes(subject: Subject) -> Option<Candidate> {
    let projection = subject.facts.projection(subject.model)?;
    let Projection { model, facts, rations, .. } = projection;
    let pushing = Pushing::new(model, &facts.counts, &facts.goal)?;
    let bound = RationedBound::new(pushing, rations.most, &|origin| projection.is_rationed(origin));
    let kind = Estimate::Pushes { rations: rations.most };
    Some(Candidate { kind, heuristic: Box::new(Pushes { subject, projection, bound }) })
}

impl Heuristic for Pushes<'_> {
    fn work(&self) -> u64 {
        self.subject.reading_work() + self.bound.work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (mut judge, rations) = (self.bound.judge(), &self.projection.rations);
        self.subject.raise_by_values(states, estimates, |values| judge.estimate(values, rations.left(values)));
    }
}
