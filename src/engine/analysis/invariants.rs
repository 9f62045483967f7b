//! Proofs that no goal can be reached: something that no move changes tells the start from every goal state.

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::{Counts, Goal, permutation};
use crate::engine::core::Change;
use crate::engine::model::{Meaning, Model, Term, Value, Values, Var};
use crate::puzzle::board::Cell;

#[derive(Clone, Debug)]
pub enum Invariant {
    /// Even if pieces were never in each other's way, the goal would not hold.
    OutOfReach,
    /// No move brings the number of something from what it is to what the goal needs.
    Count { of: Change, start: usize, least: usize, most: usize, is_conserved: bool },
    /// No way to lay out the pieces that there are is a goal.
    NoArrangement,
    /// A piece starts where it can never get to a place that the goal allows.
    Stranded { piece: Cell, cell: usize },
    /// Every move is an even permutation; or is odd just when it takes `token` to the other colour of a two-colouring.
    Parity { token: Option<Cell>, is_odd: bool },
    /// Add up the weights of the facts that hold: no move changes the total, modulo a prime. There are no weights if
    /// each goal state needs its own.
    Sum { modulus: u16, weights: Vec<(Change, u16)> },
}

impl Invariant {
    /// A modulus so large that it stands for none.
    pub const EXACT: u16 = 32749;
}

pub fn by_counts(model: &Model, counts: &Counts, goal: &Goal) -> Option<Invariant> {
    let vocabulary = &model.vocabulary;
    let values = 0..(vocabulary.contents.len() + vocabulary.floors.len()) as Value;
    let is_unbridgeable = |&value: &Value| {
        let (least, most) = goal.bounds(value);
        counts.of(value) < least && !counts.may_rise.has(value)
            || counts.of(value) > most && !counts.may_fall.has(value)
    };
    if model.goal == Term::FALSE {
        return Some(Invariant::OutOfReach);
    }
    // Pieces come after empty cells, and make the better explanation.
    let value = values.rev().filter(|&value| !vocabulary.is_later_part(value)).find(is_unbridgeable)?;
    let fixed = (0..vocabulary.counter_var(0) as usize).filter(|&var| model.domains[var].only() == Some(value)).count();
    let var = if usize::from(value) < vocabulary.contents.len() { 0 } else { vocabulary.floor_var(0) };
    let (least, most) = goal.bounds(value);
    let (start, is_conserved) = (counts.of(value) + fixed, !(counts.may_rise | counts.may_fall).has(value));
    Some(Invariant::Count {
        of: model.change(var, value.into()),
        start,
        least: least + fixed,
        most: most + fixed,
        is_conserved,
    })
}

/// Whether a permutation, given as pairs of from and to, is odd.
fn is_odd(moves: &[(Var, Var)]) -> bool {
    let mut next: HashMap<Var, Var> = moves.iter().copied().collect();
    let cycles = moves
        .iter()
        .filter(|&&(start, _)| std::iter::successors(Some(start), |at| next.remove(at)).count() > 1)
        .count();
    (moves.len() - cycles) % 2 == 1
}

/// For pieces that all differ, and moves that only permute them.
pub fn by_parity(model: &Model, counts: &Counts, goals: &[Vec<u64>]) -> Option<Invariant> {
    let vars: Vec<Var> = model.live_vars().collect();
    let is_single = |&var: &Var| {
        matches!(model.vocabulary.meaning(var), Meaning::Content(_))
            && counts.of(model.start[var as usize] as Value) == 1
    };
    let ops = vars.iter().all(is_single).then(|| model.flat())??;
    let permutations: Vec<_> = ops.iter().map(|op| permutation(model, op)).collect::<Option<_>>()?;
    let place = |state: &[u64], value: u64| vars.iter().copied().find(|&var| state[var as usize] == value);
    let odd_goals: Vec<bool> = goals
        .iter()
        .map(|goal| {
            Some(is_odd(
                &vars
                    .iter()
                    .map(|&var| Some((var, place(goal, model.start[var as usize])?)))
                    .collect::<Option<Vec<_>>>()?,
            ))
        })
        .collect::<Option<_>>()?;
    if !permutations.iter().any(|moves| is_odd(moves)) {
        return odd_goals.iter().all(|&odd| odd).then_some(Invariant::Parity { token: None, is_odd: true });
    }
    counts.conserved.iter().find_map(|token| {
        // Node 2v + p is "the token is at v, and the permutation so far has parity p".
        let mut reached = UnionFind::<Var>::new(2 * model.domains.len());
        for (op, moves) in ops.iter().zip(&permutations) {
            let from = op.tests.iter().find(|test| test.1 == Values::of(token))?.0;
            let to = moves.iter().find(|step| step.0 == from).map_or(from, |step| step.1);
            (0..2)
                .for_each(|parity| _ = reached.union(2 * from + parity, 2 * to + (parity ^ Var::from(is_odd(moves)))));
        }
        let start = 2 * place(&model.start, token.into())?;
        let is_excluded = |(goal, &odd): (&Vec<u64>, &bool)| {
            place(goal, token.into()).is_some_and(|end| {
                reached.equiv(start, 2 * end + Var::from(!odd)) && !reached.equiv(start, 2 * end + Var::from(odd))
            })
        };
        let token = Some(model.vocabulary.contents[usize::from(token)].cell);
        goals.iter().zip(&odd_goals).all(is_excluded).then(|| Invariant::Parity { token, is_odd: odd_goals[0] })
    })
}

/// The moves that an invariant speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moves {
    All,
    /// All but those that put a piece where it can never reach the goal from.
    NotFatal,
    /// Those of the level without its gates, of which the author has never heard.
    WithoutGates,
}
