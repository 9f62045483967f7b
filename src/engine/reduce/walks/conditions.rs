//! Tells whether some of a model's moves are mere walks that can be left out of the search.
//!
//! 1. Every move is one op.
//! 2. A walk swaps a token with one background label, and writes nothing else. Only a lone token's walk may test more, as at
//!    a door or in a long slide.
//! 3. No `never` can tell the token from the background of any cell. Nor can the goal, unless the token is alone: then a last
//!    walk is a move of its own.
//! 4. Every other move fixes the cells of all tokens.

use std::cmp::{Ordering, Reverse};

use itertools::Itertools;
use smallvec::smallvec;

use crate::engine::analysis::Counts;
use crate::engine::model::{Lists, Model, Op, Ops, Placed, Stamp, Term, Value, Values, Var};
use crate::text::sorting::Arranged;

/// The matching of tokens to cells tries every order.
pub const MOST_TOKENS: usize = 6;
/// So that a walk's cost and length fit one word.
const MOST_COST: u64 = 1 << 16;
/// Each state asks of so many cells whether the goal would hold with the token there, or some move is made there.
const MOST_ERRANDS: usize = 64;

pub struct Division<'a> {
    pub token: Value,
    pub tokens: usize,
    pub background: Value,
    pub walks: Vec<Walk>,
    pub ops: &'a Ops,
    /// The indices of the ops that are no walks.
    pub others: Vec<usize>,
    pub pins: Vec<Var>,
    pub finish: Finish,
}

/// A move that takes a token to another cell, and changes nothing else.
#[derive(Clone, Copy, Default)]
pub struct Walk {
    pub from: Var,
    pub to: Var,
    pub cost: u64,
    /// The index of its op, if that tests more than the two cells: an open door, or the cells of a long slide. Only a
    /// lone token has such walks, since then no walk can change what they test.
    pub guard: Option<u32>,
}

impl Division<'_> {
    /// The cells where one of the other moves needs the tokens.
    #[inline]
    pub fn pins(&self, other: u32) -> &[Var] {
        &self.pins[other as usize * self.tokens..][..self.tokens]
    }

    /// The other moves come first. Then for each last walk there is an op that needs the token on a cell, and does
    /// nothing.
    pub fn is_last_walk(&self, other: u32) -> bool {
        other as usize >= self.others.len()
    }

    pub fn last_walks(&self) -> Vec<Op> {
        let arrive = |&cell: &Var| Op { tests: smallvec![(cell, Values::of(self.token))], ..Op::default() };
        self.finish.cells().iter().map(arrive).collect()
    }

    pub fn others(&self) -> impl Iterator<Item = &Op> {
        self.others.iter().map(|&index| &self.ops[index])
    }
}

/// Where the tokens must be at the end.
pub enum Finish {
    Anywhere,
    /// The one token, on this cell.
    At(Var),
    /// The goal sees the one token. If a last walk can reach it, one to one of these cells can at no greater price.
    Depends(Vec<Var>),
}

impl Finish {
    fn cells(&self) -> &[Var] {
        match self {
            Finish::Anywhere => &[],
            Finish::At(cell) => std::slice::from_ref(cell),
            Finish::Depends(cells) => cells,
        }
    }
}

/// Why walks cannot be left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    SeveralSteps,
    TooManyCases,
    NoWalks,
    GoalSeesWalks,
    NeverSeesWalks,
    WalkersNotFixed,
    /// A counter has too many values, or a walker can never leave its cell.
    Unpackable,
}

pub fn divide<'a>(model: &'a Model, counts: &Counts) -> Result<Division<'a>, Obstacle> {
    if !model.is_flat() {
        return Err(Obstacle::SeveralSteps);
    }
    let ops = model.exact_moves(model.moves.len() * 4 + 4096).ok_or(Obstacle::TooManyCases)?;
    let swaps: Vec<Option<Swap>> = ops.stamps().map(|stamp| swap(model, stamp.op)).collect();
    let pair = |(swap, stamp): (&Option<Swap>, Stamp)| swap.map(|[a, b]| (a.1, b.1, is_guarded(stamp.op)));
    let pairs = swaps.iter().zip(ops.stamps()).filter_map(pair).dedup();
    let few = pairs.flat_map(|(a, b, is_guarded)| [(a, b, is_guarded), (b, a, is_guarded)]).filter(
        |&(token, _, is_guarded)| {
            counts.conserved.has(token)
                && (1..=if is_guarded { 1 } else { MOST_TOKENS }).contains(&counts.of(token))
                && model.vocabulary.shape(token).is_none()
        },
    );
    let mut obstacle = Obstacle::NoWalks;
    for (nth, (token, background)) in few
        .unique()
        .arranged_by_key(|&(token, background, is_guarded)| {
            (is_guarded, Reverse(counts.of(background)), token, background)
        })
        .map(|(token, background, _)| (token, background))
        .unique()
        .take(8)
        .enumerate()
    {
        match with_token(model, counts, (ops, &swaps), token, background) {
            Ok(division) => return Ok(division),
            Err(reason) if nth == 0 => obstacle = reason,
            Err(_) => {}
        }
    }
    Err(obstacle)
}

/// Two cells, with what they hold before they are exchanged.
type Swap = [(Var, Value); 2];

/// Of an op that exchanges two cells.
fn is_guarded(op: &Op) -> bool {
    op.tests.len() > 2
}

/// What an op exchanges, if it does nothing else.
fn swap(model: &Model, op: &Op) -> Option<Swap> {
    if op.writes.len() != 2 {
        return None;
    }
    let (a, b) = op.changes(&model.domains).collect_tuple()?;
    let (a, b) = a.zip(b).filter(|(a, b)| a.0.max(b.0) < model.vocabulary.floor_var(0))?;
    ((a.1, a.2) == (b.2, b.1) && op.cost.fixed()? < MOST_COST).then_some([(a.0, a.1), (b.0, b.1)])
}

/// `swaps` is by stamp.
fn with_token<'o>(
    model: &Model,
    counts: &Counts,
    (ops, swaps): (&'o Ops, &[Option<Swap>]),
    token: Value,
    background: Value,
) -> Result<Division<'o>, Obstacle> {
    let count = counts.of(token);
    let is_cell = |var: Var| var < model.vocabulary.floor_var(0);
    let pins_of = |op: &'o Op| op.tests.iter().filter(|test| is_cell(test.0) && test.1 == Values::of(token));
    // A token is read as the background of its cell.
    let seen_by = |term: &Term| {
        let mut seen = Vec::new();
        term.every_read(&mut |var, of| {
            if is_cell(var)
                && model.domains[var as usize].has(token)
                && of(token) != of(model.background(var, background))
            {
                seen.push(var);
            }
            true
        });
        seen
    };
    let seen_by_goal = seen_by(&model.goal);
    let is_roomy = || counts.of(background) * 2 > model.live_vars().filter(|&var| is_cell(var)).count();
    if !seen_by_goal.is_empty() && (count > 1 || !is_roomy()) {
        return Err(Obstacle::GoalSeesWalks);
    }
    if !seen_by(&model.never).is_empty() {
        return Err(Obstacle::NeverSeesWalks);
    }
    let mut others = Vec::new();
    let mut division = Division {
        token,
        tokens: count,
        background,
        ops,
        walks: Vec::new(),
        others: Vec::new(),
        pins: Vec::new(),
        finish: Finish::Anywhere,
    };
    let mut first = 0;
    for (Stamp { op, shifts }, swap) in ops.stamps().zip(swaps) {
        let places = (first..).zip(shifts);
        first += shifts.len();
        match swap.zip(op.cost.fixed()).filter(|_| count == 1 || !is_guarded(op)) {
            Some(([from, to] | [to, from], cost)) if (from.1, to.1) == (token, background) => {
                let guard = |index: usize| is_guarded(op).then_some(index as u32);
                let walk = |(index, shift)| Walk { from: from.0 + shift, to: to.0 + shift, cost, guard: guard(index) };
                division.walks.extend(places.map(walk));
            }
            _ => match pins_of(op).count().cmp(&count) {
                Ordering::Less => return Err(Obstacle::WalkersNotFixed),
                Ordering::Equal => {
                    others.extend(places.map(|(index, shift)| ((op.tests[0].0 + shift) as usize, index)))
                }
                // It needs more tokens than there are.
                Ordering::Greater => {}
            },
        }
    }
    // The moves of one place are tried together, so they are stored together.
    division.others = Lists::new(model.domains.len(), others.into_iter()).into_items();
    for Placed { op, shift } in division.others.iter().map(|&index| ops.nth(index)) {
        pins_of(op).for_each(|test| division.pins.push(test.0 + shift));
    }
    if !seen_by_goal.is_empty() {
        division.finish = finish(model, &division, ops, seen_by_goal).ok_or(Obstacle::GoalSeesWalks)?;
        division.pins.extend_from_slice(division.finish.cells());
    }
    Ok(division)
}

/// Where a last walk may have to end, given the cells on which the goal sees the token. `None` if that would not pay.
fn finish(model: &Model, division: &Division, ops: &Ops, mut seen: Vec<Var>) -> Option<Finish> {
    let is_far_and_wide = |&index: &usize| {
        let is_rare = |(var, values): (Var, Values)| {
            !values.has(division.token) && !values.has(model.background(var, division.background))
        };
        !ops.nth(index).tests().any(|test| test.0 < model.vocabulary.floor_var(0) && is_rare(test))
    };
    // A plain maze is searched faster step by step, and so is one where most steps are more than walks.
    if division.others.is_empty() || division.others.iter().copied().filter(is_far_and_wide).nth(MOST_ERRANDS).is_some()
    {
        return None;
    }
    let demands_token = |term: &Term| match *term {
        Term::In(var, values) if var < model.vocabulary.floor_var(0) && values == Values::of(division.token) => {
            Some(var)
        }
        _ => None,
    };
    if let Some(cell) = model.goal.conjuncts().iter().find_map(demands_token) {
        return Some(Finish::At(cell));
    }
    // The goal cannot tell the other cells apart, so the first of them on a walk is as good as any.
    seen.sort_unstable();
    let beside = division.walks.iter().filter(|walk| seen.binary_search(&walk.from).is_ok()).map(|walk| walk.to);
    let cells = seen.iter().copied().chain(beside).unique().collect_vec();
    (cells.len() <= MOST_ERRANDS).then_some(Finish::Depends(cells))
}
