//! The different solved states that a level's optimal solutions end in.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use foldhash::HashSet;

use super::graph::{self, Horizon, Prospects, Setback};
use crate::engine::solve::{Answer, Listing, Report, Solution, Solver};
use crate::host::Stop;
use crate::puzzle::board::State;
use crate::puzzle::rules::Game;

/// Visits each end once, with a solution, until no more are wanted. The result is the limit that cut the list short.
pub fn list(
    solver: &Solver,
    game: Game,
    optimal: &Solution,
    visit: &dyn Fn(&Solution, &State) -> ControlFlow<()>,
) -> Report<Option<Stop>> {
    let (seen, memory) = (RefCell::new(HashSet::default()), RefCell::new(solver.resources.reservation()));
    let (is_over, shortage) = (Cell::new(false), Cell::new(None));
    let offer = |solution: Solution| {
        let (mut seen, end) = (seen.borrow_mut(), solution.end(game));
        if !is_over.get() && !seen.contains(&end) {
            let bytes = size_of_val(&end.cells[..]) + size_of_val(&end.counters[..]) + 2 * size_of::<State>();
            shortage.set(memory.borrow_mut().cover((seen.len() + 1) * bytes).err());
            is_over.set(visit(&solution, &end).is_break() || shortage.get().is_some());
            seen.insert(end);
        }
        if is_over.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };

    if optimal.is_shortest && (offer(optimal.clone()).is_break() || optimal.moves.is_empty()) {
        return solver.run(|_| None, |_, _| Ok(shortage.get()));
    }
    let report = solver.list_ends(game, Some(optimal).filter(|own| own.is_shortest), &offer);
    match report.result {
        Ok(Listing::Done) => return report.map(|_| shortage.get()),
        Ok(Listing::Stopped(stop)) => return report.map(|_| Some(stop)),
        Err(_) => return report.map(|_| None),
        Ok(Listing::Open) => {}
    }

    let report = graph::study(solver, game, Horizon::Moves(optimal.moves.len()), |graph| {
        for solution in Prospects::new(graph)?.solutions_by_end() {
            if offer(solution?).is_break() {
                break;
            }
        }
        Ok::<_, Setback>(())
    });
    report.map(|study| study.result.err().or(shortage.get()))
}

/// Whether a level's optimal solutions are proved to have just one end.
pub fn are_one(solver: &Solver, game: Game) -> bool {
    let Ok(Answer::Solved(optimal)) = solver.solve(game).result else { return false };
    let ends = Cell::new(0);
    let count = |_: &Solution, _: &State| {
        ends.update(|ends| ends + 1);
        if ends.get() > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let is_whole = list(solver, game, &optimal, &count).result.is_ok_and(|stop| stop.is_none());
    is_whole && ends.get() == 1
}
