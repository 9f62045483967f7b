//! Reads the moves of a rearrangement from a model's ops, and forgets the tests that say little.

use itertools::Itertools;

use super::{Embedding, MOST_LENGTH, MOST_MOVES, Shuffle};
use crate::engine::analysis::permutation;
use crate::engine::model::{Cost, Model, Op, Values};

/// Tests that let through this share of all arrangements, or more, are worth less than the views and the small tables
/// that a rearrangement has without them.
const LENIENT: f64 = 0.5;

/// Whether a rearrangement has just the moves of the model that it was read from.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Exact,
    Relaxed,
}

impl Shuffle {
    pub(super) fn outline(&self) -> (usize, &[(usize, usize)]) {
        (self.at, &self.steps)
    }
}

fn alike(moves: &[Shuffle]) -> impl Iterator<Item = &[Shuffle]> {
    moves.chunk_by(|a, b| a.outline() == b.outline())
}

impl Embedding<'_> {
    /// What an op does, with a length of 0. It has no steps if it leaves every piece where it is.
    pub(super) fn shuffle(&self, model: &Model, op: &Op) -> Option<Shuffle> {
        let token = self.puzzle.token.map_or(Values::NONE, Values::of);
        let steps = permutation(model, op)?.into_iter().map(|(from, to)| self.cell(from).zip(self.cell(to)));
        let steps = steps.collect::<Option<Vec<_>>>()?.into_iter().filter(|step| step.0 != step.1).sorted().collect();
        let mut tests = self.tests(op)?;
        let at =
            tests.iter().position(|test| test.1 == token && !token.is_empty()).map_or(0, |nth| tests.remove(nth).0);
        Some(Shuffle { at, steps, tests, length: 0, weights: Vec::new(), is_rationed: false })
    }

    fn tests(&self, op: &Op) -> Option<Vec<(usize, Values)>> {
        let tests = op.tests.iter().map(|&(var, values)| Some((self.cell(var)?, self.piece_set(values))));
        Some(tests.collect::<Option<Vec<_>>>()?.into_iter().sorted_by_key(|test| test.0).collect())
    }

    /// `None` if a move may be free, or is very dear.
    pub(super) fn read_moves(&mut self, model: &Model, is_rationed: &dyn Fn(&Op) -> bool) -> Option<Fit> {
        let token = self.puzzle.token.map_or(Values::NONE, Values::of);
        // What can be on a cell, given that the token is elsewhere.
        let possible = self.vars.iter().map(|&var| self.piece_set(model.domains[var as usize]) & !token).collect_vec();
        let (mut moves, mut fit) = (Vec::new(), Fit::Exact);
        for op in model.flat()? {
            let shuffle = self.shuffle(model, op)?;
            let cases = priced_cases(model, op).unwrap_or_else(|| {
                fit = Fit::Relaxed;
                vec![Op { cost: Cost::Fixed(op.cost.least()), ..op.clone() }]
            });
            for case in cases.iter().filter(|_| !shuffle.steps.is_empty()) {
                let length = Some(self.pricing.length(case)).filter(|own| (1..=MOST_LENGTH).contains(own))? as u32;
                let mut tests = self.tests(case)?;
                tests.retain(|&(cell, pieces)| {
                    (token.is_empty() || cell != shuffle.at) && !possible[cell].is_within(pieces)
                });
                moves.push(Shuffle { tests, length, is_rationed: is_rationed(op), ..shuffle.clone() });
            }
        }
        moves.sort_by(|a, b| (a.outline(), a.length).cmp(&(b.outline(), b.length)));
        for cases in moves.chunk_by_mut(|a, b| a.outline() == b.outline()) {
            let is_rationed = cases.iter().all(|case| case.is_rationed);
            cases.iter_mut().for_each(|case| case.is_rationed = is_rationed);
        }
        join_cases(&mut moves, &possible);

        let share = |cases: &[Shuffle]| cases.iter().map(|case| share(case, &possible)).sum::<f64>().min(1.0);
        let are_lenient = alike(&moves).map(share).sum::<f64>() >= LENIENT * alike(&moves).count() as f64;
        let may_slide = are_lenient && self.vars.len() <= 64 && !token.is_empty();
        let weights = if may_slide { weights(&moves, self.values.len(), &possible) } else { None };
        let are_priced_alike = alike(&moves).all(|cases| cases.iter().map(|case| case.length).all_equal());
        if weights.is_some() || are_lenient && are_priced_alike || moves.len() > MOST_MOVES {
            let is_whole = |cases: &[Shuffle]| {
                (weights.is_some() || cases.iter().map(|case| case.length).all_equal()) && covers_all(cases, &possible)
            };
            if !alike(&moves).all(is_whole) {
                fit = Fit::Relaxed;
            }
            moves.dedup_by(|later, kept| later.outline() == kept.outline());
            moves.iter_mut().for_each(|one| one.tests.clear());
            moves.iter_mut().zip(weights.into_iter().flatten()).for_each(|(one, weights)| one.weights = weights);
        }
        self.puzzle.moves = moves;
        Some(fit)
    }
}

/// An op, split on the piece that its cost depends on. `None` if it depends on more.
fn priced_cases(model: &Model, op: &Op) -> Option<Vec<Op>> {
    let priced_by = match op.cost {
        Cost::Computed(_) => op.term_vars(&model.vocabulary).filter(|vars| vars.len() <= 1)?,
        Cost::Fixed(_) => Default::default(),
    };
    let mut cases = Vec::new();
    op.clone().split(&priced_by, &model.domains, &model.vocabulary, &mut cases);
    cases.iter().all(|case| case.cost.fixed().is_some()).then_some(cases)
}

/// The model may have a move for each piece that can be on a cell. Here they are one again.
fn join_cases(moves: &mut Vec<Shuffle>, possible: &[Values]) {
    moves.dedup_by(|later, kept| {
        if (later.outline(), later.length) != (kept.outline(), kept.length) {
            return false;
        }
        match (&later.tests[..], &mut kept.tests[..]) {
            ([added], [test]) if added.0 == test.0 => {
                test.1 = test.1 | added.1;
                true
            }
            (tests, kept) => kept.is_empty() || tests == kept,
        }
    });
    for one in moves {
        one.tests.retain(|&(cell, pieces)| !possible[cell].is_within(pieces));
    }
}

/// About how many of all arrangements pass a move's tests.
fn share(one: &Shuffle, possible: &[Values]) -> f64 {
    let share =
        |&(cell, pieces): &(usize, Values)| (pieces & possible[cell]).len() as f64 / possible[cell].len() as f64;
    one.tests.iter().map(share).product()
}

/// Whether one of the cases plainly applies to every arrangement.
fn covers_all(cases: &[Shuffle], possible: &[Values]) -> bool {
    let single = cases.iter().filter_map(|case| case.tests.iter().exactly_one().ok());
    let passed = |cell: usize| single.clone().filter(|test| test.0 == cell).fold(Values::NONE, |all, own| all | own.1);
    cases.iter().any(|case| case.tests.is_empty())
        || single.clone().next().is_some_and(|&(cell, _)| possible[cell].is_within(passed(cell)))
}

/// For the cases of each move, the length of exchanging the token with each piece; if that is what all moves do, and
/// no other piece bears on it.
fn weights(moves: &[Shuffle], pieces: usize, possible: &[Values]) -> Option<Vec<Vec<u32>>> {
    let of_cases = |cases: &[Shuffle]| {
        let mut weights = vec![None; pieces];
        for one in cases {
            let other = Some(one.carries(one.at)).filter(|&other| one.steps.len() == 2 && other != one.at)?;
            let allowed = one.tests.iter().find(|test| test.0 == other).map_or(Values::ALL, |test| test.1);
            for piece in (possible[other] & allowed).iter() {
                (*weights[usize::from(piece)].get_or_insert(one.length) == one.length).then_some(())?;
            }
        }
        Some(weights)
    };
    let known: Vec<Vec<Option<u32>>> = alike(moves).map(of_cases).collect::<Option<_>>()?;
    // Any length will do for a piece that a move never carries. Its least elsewhere keeps the views.
    let least = (0..pieces).map(|piece| known.iter().filter_map(|own| own[piece]).min().unwrap_or(1)).collect_vec();
    Some(known.iter().map(|own| own.iter().zip(&least).map(|(own, &least)| own.unwrap_or(least)).collect()).collect())
}
