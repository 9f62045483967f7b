//! Where pieces of one cell run on until they are stopped, the end can be had at once, without the steps.
//!
//! A *track* is a line of cells, each of which leads to the one before it. No two tracks meet, so the order of the
//! steps does not matter: the pieces close up behind the front of their track, or behind whatever does not run.

use super::{EMPTY, Lists, Model, Op, Shove, Source, Values, Var};

pub struct Tracks {
    pub movers: Values,
    /// Each track from its front.
    pub cells: Lists<Var>,
    /// For each track, whether a piece that reaches its front is removed.
    pub drains: Vec<bool>,
}

impl Tracks {
    /// For a shove of single cells as far as they go.
    pub fn of_shove(shove: &Shove, model: &Model) -> Option<Tracks> {
        let (vocabulary, layout) = (&model.vocabulary, &model.vocabulary.layout);
        if !shove.until_blocked || layout.wrap || vocabulary.shapes.iter().any(|shape| shove.movers.has(shape.first)) {
            return None;
        }
        let is_live = |cell: &usize| model.domains[*cell].has(EMPTY) && model.domains[*cell].len() > 1;
        let ahead =
            |cell| layout.step(cell, shove.direction).filter(|to| is_live(&cell) && is_live(to)).map(|to| to as Var);
        Tracks::along(shove.movers, &(0..layout.cells()).map(ahead).collect::<Vec<_>>(), &vec![false; layout.cells()])
    }

    /// For the ops of a `settle`, if each steps a piece into an empty cell or removes it, and that makes tracks.
    pub fn of_rules(ops: &[Op], model: &Model) -> Option<Tracks> {
        let (cells, domains) = (model.vocabulary.layout.cells(), &model.domains);
        if ops.len() * 8 < cells {
            return None;
        }
        let (mut ahead, mut stepping, mut draining) =
            (vec![None; cells], vec![Values::NONE; cells], vec![Values::NONE; cells]);
        for op in ops {
            let is_local = |var: Var| (var as usize) < cells && op.write_to(var).is_some();
            if op.terms().next().is_some()
                || !op.tests.iter().map(|test| test.0).chain(op.writes.iter().map(|write| write.0)).all(is_local)
            {
                return None;
            }
            match &op.writes[..] {
                // Removing a piece must come before stepping it on.
                &[(cell, Source::Const(EMPTY))] if ahead[cell as usize].is_none() => {
                    draining[cell as usize] = draining[cell as usize] | op.allowed(cell, domains);
                }
                [(from, Source::Const(EMPTY)), (to, source)] | [(to, source), (from, Source::Const(EMPTY))] => {
                    let movers = op.allowed(*from, domains);
                    let is_carried =
                        *source == Source::Copy(*from) || movers.only().map(Source::Const).as_ref() == Some(source);
                    let is_step = is_carried && op.allowed(*to, domains) == Values::of(EMPTY);
                    if !is_step || *ahead[*from as usize].get_or_insert(*to) != *to {
                        return None;
                    }
                    stepping[*from as usize] = stepping[*from as usize] | movers;
                }
                _ => return None,
            }
        }
        let movers = stepping.iter().chain(&draining).fold(Values::NONE, |all, &values| all | values);
        let takes_all = |(&values, &domain): (&Values, &Values)| values.is_empty() || values == movers & domain;
        if movers.has(EMPTY) || !stepping.iter().zip(domains).chain(draining.iter().zip(domains)).all(takes_all) {
            return None;
        }
        let is_drain: Vec<bool> = draining.iter().map(|values| !values.is_empty()).collect();
        ahead.iter_mut().zip(&is_drain).filter(|pair| *pair.1).for_each(|(ahead, _)| *ahead = None);
        Tracks::along(movers, &ahead, &is_drain)
    }

    /// `None` if two ways meet, or one goes round.
    fn along(movers: Values, ahead: &[Option<Var>], is_drain: &[bool]) -> Option<Tracks> {
        let mut behind = vec![None; ahead.len()];
        for (from, to) in (0..).zip(ahead).filter_map(|(from, to)| Some((from, (*to)?))) {
            if behind[to as usize].replace(from).is_some() {
                return None;
            }
        }
        let is_front = |&cell: &usize| ahead[cell].is_none() && (behind[cell].is_some() || is_drain[cell]);
        let fronts: Vec<usize> = (0..ahead.len()).filter(is_front).collect();
        let track = |front: usize| std::iter::successors(Some(front as Var), |&cell| behind[cell as usize]);
        let cells = || fronts.iter().enumerate().flat_map(|(nth, &front)| track(front).map(move |cell| (nth, cell)));
        (cells().count() == fronts.len() + ahead.iter().flatten().count()).then(|| Tracks {
            movers,
            cells: Lists::new(fronts.len(), cells()),
            drains: fronts.iter().map(|&front| is_drain[front]).collect(),
        })
    }

    pub fn len(&self) -> usize {
        self.drains.len()
    }
}
