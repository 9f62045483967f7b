//! The given levels, and which of them are worth starting from.

use fastrand::Rng;
use foldhash::HashSet;
use itertools::Itertools;

use super::judge::{Brief, Candidate, Judge};
use super::likeness::{self, Grain, Identity, Inventory};
use super::rearrange::Rearranger;
use super::{Caveat, Wishes};
use crate::host::Resources;
use crate::language::spec::Spec;
use crate::puzzle::board::{Label, Setup};

/// Of a larger pack, so many are chosen by chance.
pub const MOST_MODELS: usize = 32;

pub struct Model<'a> {
    pub rearranger: Rearranger<'a>,
    pub drawn: Setup,
    pub inventory: Inventory,
    /// The level that is found in it as it stands.
    pub promise: Option<Candidate>,
    /// Whether its graph is small enough to look for hard states in.
    pub is_small: bool,
}

impl<'a> Model<'a> {
    pub fn new(
        spec: &'a Spec,
        drawn: &Setup,
        grain: Grain,
        wishes: &'a Wishes,
        resources: &'a Resources,
        judge: &Judge,
        seed: u64,
    ) -> Model<'a> {
        let (inventory, taken) = (Inventory::of(spec.game(drawn), &drawn.start, grain), &HashSet::default());
        let brief = Brief { costs: wishes.costs, useful: wishes.costs.widened(u64::MAX), inventory: &inventory, taken };
        let in_graph = judge.in_graph(drawn, brief, seed);
        let is_small = in_graph.is_ok();
        let promise = in_graph.unwrap_or_else(|_| (!wishes.unique).then(|| judge.by_search(drawn, brief))?);
        let rearranger = Rearranger::new(&spec.puzzle, drawn, wishes, resources);
        Model { rearranger, drawn: drawn.clone(), inventory, promise, is_small }
    }

    pub fn promised_cost(&self) -> u64 {
        self.promise.as_ref().map_or(0, |found| found.cost)
    }
}

/// The models to work from, and the strictest sense in which they can give new levels.
pub struct Choice<'m> {
    pub models: Vec<&'m Setup>,
    /// The piece whose place alone makes no new level.
    pub walker: Option<Label>,
    pub grain: Grain,
}

pub fn choose<'m>(
    spec: &Spec,
    models: &'m [Setup],
    wishes: &Wishes,
    resources: &Resources,
    random: &mut Rng,
    caveats: &mut Vec<Caveat>,
) -> Choice<'m> {
    const TRIES: usize = 64;
    let chosen = random.choose_multiple(models, MOST_MODELS);
    let rearrangers = chosen.iter().map(|model| Rearranger::new(&spec.puzzle, model, wishes, resources)).collect_vec();
    if wishes.scenery && rearrangers.iter().all(|one| one.is_stuck_with_void) {
        caveats.push(Caveat::VoidHasNoGlyph);
    } else if wishes.scenery && !rearrangers.iter().any(|one| one.has_scenery) {
        caveats.push(Caveat::NoScenery);
    }
    let mut varying = |walker: Option<Label>| {
        let varies = |(model, rearranger): &(&Setup, &Rearranger)| {
            if resources.is_interrupted() {
                return true;
            }
            let (own, mut changed) = (Identity::of(model, walker), (*model).clone());
            (0..TRIES).any(|_| {
                changed = rearranger.rearranged(&changed, random);
                resources.is_interrupted() || Identity::of(&changed, walker) != own
            })
        };
        chosen.iter().copied().zip(&rearrangers).filter(varies).map(|(model, _)| model).collect_vec()
    };
    let walker = likeness::walker(&spec.puzzle, models);
    let truly = varying(walker);
    if !truly.is_empty() {
        return Choice { models: truly, walker, grain: Grain::Label };
    }
    let barely = varying(None);
    if !barely.is_empty() {
        caveats.push(Caveat::OnlyTheWalkerMoves);
        return Choice { models: barely, walker: None, grain: Grain::Label };
    }
    caveats.push(Caveat::NothingMoves);
    Choice { models: chosen, walker: None, grain: Grain::Kind }
}
