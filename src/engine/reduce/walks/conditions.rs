//! Tells whether some of a model's moves are mere walks that can be left out of the search.

use std::borrow::Cow;

use itertools::Itertools;

use crate::engine::analysis::Counts;
use crate::engine::model::{Lists, Model, Op, Term, Value, Values, Var};

/// The matching of tokens to cells tries every order.
pub const MOST_TOKENS: usize = 6;
/// So that a walk's cost and length fit one word.
const MOST_COST: u64 = 1 << 16;

pub struct Division<'a> {
    pub token: Value,
    pub tokens: usize,
    pub background: Value,
    /// From, to and cost.
    pub walks: Vec<(Var, Var, u64)>,
    pub ops: Cow<'a, [Op]>,
    /// The indices of the ops that are no walks.
    pub others: Vec<usize>,
    pins: Vec<Var>,
}

impl Division<'_> {
    /// The cells where one of the other moves needs the tokens.
    #[inline]
    pub fn pins(&self, other: u32) -> &[Var] {
        &self.pins[other as usize * self.tokens..][..self.tokens]
    }

    pub fn others(&self) -> impl Iterator<Item = &Op> {
        self.others.iter().map(|&index| &self.ops[index])
    }
}

/// Why not, to follow "because".
pub type Obstacle = &'static str;

pub fn divide<'a>(model: &'a Model, counts: &Counts) -> Result<Division<'a>, Obstacle> {
    let flat = model.flat().ok_or("a move has several steps, or `after` follows it")?;
    let ops = model.exact_moves(flat.len() * 4 + 4096).ok_or("the moves have too many cases")?;
    let swaps: Vec<Option<Swap>> = ops.iter().map(|op| swap(model, op)).collect();
    let pairs = swaps.iter().flatten().map(|[a, b]| (a.1, b.1)).dedup().flat_map(|(a, b)| [(a, b), (b, a)]).unique();
    let few = pairs.filter(|&(token, _)| {
        counts.conserved.has(token)
            && (1..=MOST_TOKENS).contains(&counts.of(token))
            && model.vocabulary.shape(token).is_none()
    });
    let mut obstacle = "no move just swaps one of a few like pieces with its surroundings";
    for (nth, (token, background)) in few
        .sorted_by_key(|&(token, background)| (std::cmp::Reverse(counts.of(background)), token, background))
        .take(8)
        .enumerate()
    {
        match with_token(model, (&ops, &swaps), (token, counts.of(token)), background) {
            Ok(division) => return Ok(Division { ops, ..division }),
            Err(reason) if nth == 0 => obstacle = reason,
            Err(_) => {}
        }
    }
    Err(obstacle)
}

/// Two cells, with what they hold before they are exchanged.
type Swap = [(Var, Value); 2];

/// What an op exchanges, if it does that and needs nothing else.
fn swap(model: &Model, op: &Op) -> Option<Swap> {
    if op.writes.len() != 2 || op.tests.len() != 2 {
        return None;
    }
    let (a, b) = op.changes(&model.domains).collect_tuple()?;
    let (a, b) = a.zip(b).filter(|(a, b)| a.0.max(b.0) < model.vocabulary.floor_var(0))?;
    ((a.1, a.2) == (b.2, b.1) && op.cost.fixed()? < MOST_COST).then_some([(a.0, a.1), (b.0, b.1)])
}

fn with_token<'o>(
    model: &Model,
    (ops, swaps): (&'o [Op], &[Option<Swap>]),
    (token, count): (Value, usize),
    background: Value,
) -> Result<Division<'static>, Obstacle> {
    let is_cell = |var: Var| var < model.vocabulary.floor_var(0);
    let pins_of = |op: &'o Op| op.tests.iter().filter(|test| is_cell(test.0) && test.1 == Values::of(token));
    // A token is read as the background of its cell.
    let is_blind = |term: &Term| {
        term.every_read(&mut |var, of| {
            !is_cell(var)
                || !model.domains[var as usize].has(token)
                || of(token) == of(model.background(var, background))
        })
    };
    if !is_blind(&model.goal) {
        return Err("a walk can change whether the goal holds");
    }
    if !is_blind(&model.never) {
        return Err("a walk can change whether a `never` holds");
    }
    let mut others = Vec::new();
    let mut division = Division {
        token,
        tokens: count,
        background,
        ops: Cow::default(),
        walks: Vec::new(),
        others: Vec::new(),
        pins: Vec::new(),
    };
    for (index, op) in ops.iter().enumerate() {
        match swaps[index].zip(op.cost.fixed()) {
            Some(([from, to] | [to, from], cost)) if (from.1, to.1) == (token, background) => {
                division.walks.push((from.0, to.0, cost))
            }
            _ => {
                let pins = pins_of(op).count();
                if pins < count {
                    return Err("another move can be made without fixing where all the walkers stand");
                }
                if pins == count {
                    others.push((op.tests[0].0 as usize, index));
                }
            }
        }
    }
    // The moves of one place are tried together, so they are stored together.
    division.others = Lists::new(model.domains.len(), others.into_iter()).into_items();
    division.pins = division.others.iter().flat_map(|&index| pins_of(&ops[index])).map(|test| test.0).collect();
    Ok(division)
}
