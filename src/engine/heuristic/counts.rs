//! What the goal wants removed, over the most that one move removes.

use super::{Pricing, Subject};
use crate::engine::analysis::Fall;
use crate::engine::model::Values;
use crate::search::{Heuristic, Price};

pub struct Surplus<'a> {
    subject: Subject<'a>,
    pricing: Pricing,
    fall: Fall,
}

impl<'a> Surplus<'a> {
    /// `None` unless all moves cost the same.
    pub fn new(subject: Subject<'a>) -> Option<Surplus<'a>> {
        let pricing = Pricing::Even(subject.model.uniform_cost()?);
        Some(Surplus { subject, pricing, fall: subject.facts.fall()? })
    }
}

impl Heuristic for Surplus<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        self.subject.raise_by_places(Values::of(self.fall.value), states, estimates, |places| {
            Some(self.pricing.price(self.fall.moves_from(places.len())))
        });
    }
}
