//! Levels with one end, where moves put pieces down for good: solves a board, and takes away what is not needed.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use fastrand::Rng;
use foldhash::HashSet;
use itertools::Itertools;

use super::Wishes;
use crate::engine::solve::{Listing, Solution, Solver};
use crate::host::{Limits, Resources};
use crate::language::spec::Spec;
use crate::puzzle::board::{Cell, Label, Setup, State};
use crate::puzzle::{PieceWrite, Puzzle};

/// Boards that take longer to prove anything of count as having several ends.
const MOST_STATES: u64 = 200_000;

/// A level that is solved by putting pieces down.
pub struct Clues<'a> {
    spec: &'a Spec,
    solver: Solver,
    /// The level with as few clues as leave it solvable: none, or those that it was drawn with.
    bare: Setup,
    /// Of a solution of that.
    moves: usize,
    cost: u64,
}

/// A solved board, and the cells that each of its clues takes.
struct Solved {
    end: State,
    cost: u64,
    clues: Vec<Vec<usize>>,
}

impl<'a> Clues<'a> {
    /// Those of the first few levels that are of this kind, if they are what is asked for.
    pub fn of(spec: &'a Spec, models: &[Setup], wishes: &Wishes, memory: u64, resources: &Resources) -> Vec<Clues<'a>> {
        const MOST_MODELS: usize = 8;
        if !wishes.unique_end || wishes.unique || wishes.scenery || !spec.puzzle.start.is_empty() {
            return Vec::new();
        }
        let max_states = Some(resources.limits.max_states.unwrap_or(MOST_STATES));
        let limits = Limits { max_states, max_memory: Some(memory / 2), threads: Some(1), timeout: None };
        let solver = || Solver::new(Resources::interruptible(limits.clone(), Arc::clone(&resources.interrupt)));
        models.iter().take(MOST_MODELS).filter_map(|drawn| Clues::new(spec, drawn, wishes, solver())).collect()
    }

    fn new(spec: &'a Spec, drawn: &Setup, wishes: &Wishes, solver: Solver) -> Option<Clues<'a>> {
        let is_clue =
            |cell: Cell| is_put_down(&spec.puzzle, cell.label()) && !wishes.kept.iter().any(|kept| kept.is_in(cell));
        let mut emptied = drawn.clone();
        emptied
            .start
            .cells
            .iter_mut()
            .filter(|cell| is_clue(**cell))
            .for_each(|cell| *cell = cell.holding(Cell::EMPTY));

        let mut clues = Clues { spec, solver, bare: drawn.clone(), moves: 0, cost: 0 };
        let solve = |bare| Some((clues.solve(&bare).filter(|solved| !solved.clues.is_empty())?, bare));
        let (solved, bare) = [emptied, drawn.clone()].into_iter().find_map(solve)?;
        (clues.bare, clues.moves, clues.cost) = (bare, solved.clues.len(), solved.cost);
        Some(clues)
    }

    pub fn most_cost(&self) -> u64 {
        self.cost
    }

    /// The optimal solutions of a level with different ends, up to so many, if they can be listed.
    fn solutions(&self, setup: &Setup, most: usize) -> Option<Vec<Solution>> {
        let game = self.spec.game(setup);
        let is_legal = game.first_with(true, &game.puzzle.nevers, &setup.start).ok()?.is_none();
        let found = RefCell::new(Vec::new());
        let keep = |solution| {
            found.borrow_mut().push(solution);
            if found.borrow().len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        (is_legal && self.solver.list_ends(game, None, &keep).result.ok()? == Listing::Done).then(|| found.take())
    }

    /// `None` also where a cell changes twice.
    fn solve(&self, setup: &Setup) -> Option<Solved> {
        let (game, mut changed) = (self.spec.game(setup), HashSet::default());
        let solution = self.solutions(setup, 1)?.pop()?;
        let clues = solution.states(game).tuple_windows().map(|(before, after)| differences(&before, &after));
        let clues = clues.filter(|cells| !cells.is_empty()).collect_vec();
        clues.iter().flatten().all(|&cell| changed.insert(cell)).then(|| Solved {
            end: solution.end(game),
            cost: solution.cost,
            clues,
        })
    }

    /// Makes some moves by chance and solves the rest, with fewer of them each time that fails.
    fn solved_by_chance(&self, random: &mut Rng) -> Option<Solved> {
        let mut moves = self.moves.div_ceil(4);
        loop {
            let (mut setup, mut clues) = (self.bare.clone(), Vec::new());
            for _ in 0..moves {
                let Some(outcome) = random.choice(self.spec.game(&self.bare).moves(&setup.start).ok()?) else { break };
                clues.push(differences(&setup.start, &outcome.state));
                setup.start = outcome.state;
            }
            if let Some(mut solved) = self.solve(&setup) {
                solved.clues.extend(clues);
                return Some(solved);
            }
            if self.solver.resources.is_interrupted() || moves == 0 {
                return None;
            }
            moves = moves * 3 / 4;
        }
    }

    /// A level from which no more can be taken within a cost, and an optimal solution.
    pub fn level(&self, most_cost: u64, random: &mut Rng) -> Option<(Setup, Solution)> {
        let Solved { end, mut clues, .. } = self.solved_by_chance(random)?;
        random.shuffle(&mut clues);
        let mut level =
            Setup { start: State { counters: self.bare.start.counters.clone(), ..end }, ..self.bare.clone() };

        // The first clues can nearly always go, so many are tried at once.
        let (mut left, mut batch, mut optimal) = (&clues[..], clues.len().div_ceil(3), Solution::default());
        while !left.is_empty() && optimal.cost < most_cost && !self.solver.resources.is_interrupted() {
            let ((tried, rest), mut fewer) = (left.split_at(batch.min(left.len())), level.clone());
            tried.iter().flatten().for_each(|&cell| fewer.start.cells[cell] = self.bare.start.cells[cell]);
            match self.solutions(&fewer, 2).as_deref() {
                Some([only]) if only.cost <= most_cost => (level, optimal, left) = (fewer, only.clone(), rest),
                _ if tried.len() == 1 => left = rest,
                _ => {}
            }
            batch = (tried.len() / 2).max(1);
        }
        (!optimal.moves.is_empty()).then_some((level, optimal))
    }
}

fn differences(before: &State, after: &State) -> Vec<usize> {
    (0..before.cells.len()).filter(|&cell| before.cells[cell] != after.cells[cell]).collect()
}

/// Whether rules make pieces of a label's kind.
fn is_put_down(puzzle: &Puzzle, label: Label) -> bool {
    let is_akin = |other: Label| puzzle.kind(label).zip(puzzle.kind(other)).is_some_and(|(a, b)| std::ptr::eq(a, b));
    puzzle.rules().flat_map(|rule| rule.right.iter().flatten()).any(|write| match &write.piece {
        PieceWrite::Label(written) => is_akin(*written),
        PieceWrite::Numbered(_) => puzzle.number(label).is_some(),
        PieceWrite::Computed(index) => index.constants().any(|written| is_akin(Label(written as u16))),
        PieceWrite::Keep | PieceWrite::Variable(_) | PieceWrite::RunForward | PieceWrite::RunReversed => false,
    })
}
