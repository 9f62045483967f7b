//! A level's layered search, for a run that has a work folder or other hosts.

use crate::engine::analysis::{Counts, Neighbours, has_inverses};
use crate::engine::model::Model;
use crate::engine::reduce::Reduction;
use crate::host::{Budget, Fingerprint, Site, Stop, fingerprint};
use crate::puzzle::board::Setup;
use crate::puzzle::rules::Game;
use crate::search::Allowance;
use crate::search::layered::{Layered, Problem, Question, Recurrence};

/// Tells a level from all others of its spec.
pub fn level_fingerprint(setup: &Setup) -> Fingerprint {
    let target = setup.target.as_ref().map(|target| &target.cells);
    let mut text = format!("{:?}", (&setup.layout, &setup.start, target));
    for (cell, marks) in setup.target.iter().flat_map(|target| &target.marks) {
        text += &format!(" {cell} {}", marks.glyph);
    }
    fingerprint(&[text.as_bytes()])
}

/// Which earlier layers the moves can lead back to. That holds for sets of twins too, as each has one canonical form.
pub fn recurrence(model: &Model, budget: &Budget) -> Recurrence {
    // Such a count tells how many moves a state is from the start.
    if Counts::new(model).steady.iter().any(|&(_, change)| change != 0) {
        return Recurrence::Never;
    }
    // The same on every run and every host, and a second or so.
    const MOST_WORK: u64 = 1 << 23;
    let allowance = &Allowance::new(MOST_WORK, budget);
    let is_reversible = has_inverses(model)
        || Neighbours::new(model, allowance).is_some_and(|known| known.are_moves_reversible(model, allowance));
    if is_reversible { Recurrence::LastTwo } else { Recurrence::Anywhere }
}

/// A level, as a space and with the model that it was made from, if it is compiled.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub game: Game<'a>,
    pub level: &'a dyn Reduction,
    pub model: Option<&'a Model>,
    pub site: &'a Site,
    pub budget: &'a Budget,
}

impl<'a> Stored<'a> {
    pub fn begin(self, question: Question) -> Result<Layered<'a>, Stop> {
        let recurrence = self.model.map_or(Recurrence::Anywhere, |model| recurrence(model, self.budget));
        let (space, start) = (self.level.space(), &self.level.start());
        let problem = Problem { space, start, question, recurrence, level: level_fingerprint(self.game.setup) };
        Layered::new(&problem, self.site, self.budget)
    }

    /// If the search has met an error of the rules, notes it with its board: the way there may not fit in memory.
    pub fn keep_fault(self, search: &Layered) {
        let Some(changes) = search.faulty_state().and_then(|state| self.level.changes_to(state)) else { return };
        let mut state = self.game.setup.start.clone();
        changes.into_iter().for_each(|change| change.apply(&mut state));
        if let Some(fault) = super::fault::raised_in(self.game, &state, "far from the start") {
            self.budget.progress.fault.get_or_init(|| fault);
        }
    }
}

/// Ends the work on a level, however it was done. Its files are to stay only if a limit has stopped it.
pub fn end(setup: &Setup, stop: Option<Stop>, site: &Site) {
    site.leave(stop);
    if matches!(stop, None | Some(Stop::Fault)) {
        site.finish(level_fingerprint(setup));
    }
}
