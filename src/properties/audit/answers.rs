//! What the strategies claim of a whole level: each alone and all together, run to the end and cut short.

use std::cell::Cell;

use fastrand::Rng;
use itertools::Itertools;

use super::{MOST_STATES, Tally};
use crate::engine::analysis::Invariant;
use crate::engine::machine::Change;
use crate::engine::solve::{Aim, Answer, Method, Moves, Note, Proof, ROWS, Role, Solver, Tuning};
use crate::host::{Limits, Resources, Site};
use crate::properties::reference::reachable;
use crate::puzzle::board::State;
use crate::puzzle::rules::Game;

/// Enough for each search that can end at all.
const AMPLE_STATES: u64 = 4000;

pub fn check(game: Game, best: Option<(u64, usize)>, text: &str, random: &mut Rng, tally: &mut Tally) {
    let (has_gates, has_split, has_narrowed) = (Cell::new(false), Cell::new(false), Cell::new(false));
    let run = |methods: Option<Vec<Method>>, aim: Aim, max_states: u64, threads: usize| {
        let mut solver = Solver::new(Resources::new(Limits {
            threads: Some(threads),
            max_states: Some(max_states),
            ..Limits::default()
        }));
        if methods == Some(vec![Method::Stored]) {
            solver.resources.site.get_or_init(|| Site::new([0; 32], None, None));
        }
        solver.tuning = Tuning { methods, is_eager: true, disabled: Vec::new() };
        let report = solver.seek(game, aim);
        let context = || format!("\n{text}\n{:?}\n{best:?}\n{report:#?}", solver.tuning);
        let brackets = |lower: u64, upper: Option<u64>| match best {
            Some((cost, _)) => lower <= cost && upper.is_none_or(|upper| cost <= upper),
            None => upper.is_none(),
        };
        let is_true = match &report.result {
            Ok(Answer::Solved(found)) => best
                .is_some_and(|(cost, moves)| cost == found.cost && (moves == found.moves.len() || !found.is_shortest)),
            Ok(Answer::Feasible { solution, lower_bound }) => {
                aim == Aim::Any && brackets(*lower_bound, Some(solution.cost))
            }
            Ok(Answer::Unknown { lower_bound, best, .. }) => {
                brackets(*lower_bound, best.as_ref().map(|found| found.cost))
            }
            Ok(Answer::Unsolvable(proof)) => best.is_none() && holds(proof, game),
            Err(_) => false,
        };
        assert!(is_true, "{}", context());
        has_split.set(has_split.get() || report.notes.iter().any(|note| matches!(note, Note::RationsApart { .. })));
        has_narrowed.set(has_narrowed.get() || report.notes.iter().any(|note| matches!(note, Note::Narrowed { .. })));
        has_gates.set(report.notes.iter().any(|note| matches!(note, Note::Gates(_))));
        report.result.unwrap()
    };
    for row in ROWS {
        let alone = || Some(vec![row.method]);
        let aim = if matches!(row.role, Role::Finder { .. }) { Aim::Any } else { Aim::Optimal };
        match run(alone(), aim, AMPLE_STATES, 1) {
            Answer::Solved(_) | Answer::Feasible { .. } => tally.met(format!("solved by {:?}", row.method)),
            Answer::Unsolvable(proof) => {
                if matches!(&proof, Proof::Invariant(Invariant::Sum { weights, .. }, _) if !weights.is_empty()) {
                    tally.met("weights");
                }
                if matches!(proof, Proof::Exhausted(_) | Proof::Invariant(Invariant::Sum { .. }, _)) {
                    tally.met(format!("refuted by {:?}", row.method));
                }
            }
            Answer::Unknown { .. } => continue,
        }
        run(alone(), Aim::Optimal, random.u64(1..60), 1);
    }
    run(None, Aim::Optimal, random.u64(1..200), 1);
    assert!(!matches!(run(None, Aim::Any, u64::MAX, 1), Answer::Unknown { .. }), "{text}");
    if let [Answer::Solved(one), Answer::Solved(several)] =
        [1, 3].map(|threads| run(None, Aim::Optimal, u64::MAX, threads))
    {
        assert_eq!(one.texts(game), several.texts(game), "{text}");
        assert_eq!(best, Some((one.cost, one.moves.len())), "{text}");
        assert!(one.is_shortest, "{text}");
        tally.met("on several threads");
    }
    if has_narrowed.get() {
        tally.met("narrowed");
    }
    if has_split.get() {
        tally.met("equations by rations");
    }
    tally.met(if has_gates.get() { "gates removed" } else { "no gates" });
}

/// Whether what a proof says of every move is so.
fn holds(proof: &Proof, game: Game) -> bool {
    let Proof::Invariant(Invariant::Sum { modulus, weights }, Moves::All) = proof else { return true };
    let total = |state: &State| {
        weights
            .iter()
            .filter(|fact| !Change::rewrite(&[fact.0], state).changes(state))
            .map(|fact| u32::from(fact.1))
            .sum::<u32>()
    };
    reachable(game, MOST_STATES).unwrap().iter().map(|(state, _)| total(state) % u32::from(*modulus)).all_equal()
}
