//! Hints in grades, from a search that runs beside the game.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};

use super::Pack;
use crate::engine::solve::{Answer, Solver};
use crate::host::{Limits, Resources, Stop};
use crate::puzzle::board::Setup;
use crate::puzzle::rules::{Game, Play};
use crate::render::answers::{amount, counts_moves, stop_reason};
use crate::text::diagnostic::{Diagnostic, plural};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grade {
    Winnable,
    Distance,
    NextMove,
}

/// Dropping it ends the search.
struct Search {
    resources: Arc<Resources>,
    result: Receiver<Result<Answer, Diagnostic>>,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.resources.interrupt.store(true, Relaxed);
    }
}

enum Knowledge {
    Searching(Search),
    Found(Result<Answer, Diagnostic>),
}

/// What is known of the present position, and how much of that the player has asked for.
#[derive(Default)]
pub struct Hints {
    knowledge: Option<Knowledge>,
    grade: Option<Grade>,
}

impl Hints {
    /// Asks for one grade more. `position` starts where the game stands.
    pub fn ask(&mut self, pack: &Arc<Pack>, position: Setup, limits: &Limits) {
        self.grade = Some(match self.grade {
            None => Grade::Winnable,
            Some(Grade::Winnable) => Grade::Distance,
            Some(Grade::Distance | Grade::NextMove) => Grade::NextMove,
        });
        self.knowledge.get_or_insert_with(|| {
            let (pack, resources) = (Arc::clone(pack), Resources::new(limits.clone()));
            let (solver, (sender, result)) = (Solver::new(Arc::clone(&resources)), mpsc::channel());
            let search = move || drop(sender.send(solver.solve(pack.spec.game(&position)).result));
            match crate::host::threads::builder().spawn(search) {
                Ok(_) => Knowledge::Searching(Search { resources, result }),
                Err(_) => Knowledge::Found(Ok(Answer::Unknown { stop: Stop::Memory, lower_bound: 0 })),
            }
        });
    }

    /// Whether there may be something new to show.
    pub fn poll(&mut self) -> bool {
        let Some(Knowledge::Searching(search)) = &self.knowledge else { return false };
        if let Ok(result) = search.result.try_recv() {
            self.knowledge = Some(Knowledge::Found(result));
        }
        true
    }

    /// The rest of an optimal solution is optimal too, so following a hint needs no new search.
    pub fn follow(&mut self, played: &Play) {
        match &mut self.knowledge {
            Some(Knowledge::Found(Ok(Answer::Solved(solution))))
                if solution.moves.first().is_some_and(|(next, _)| next == played) =>
            {
                solution.cost -= solution.moves.remove(0).1;
                self.grade = None;
            }
            _ => *self = Hints::default(),
        }
    }

    /// The next move, once the player has asked for that much.
    pub fn next_move(&self) -> Option<&Play> {
        match (&self.knowledge, self.grade) {
            (Some(Knowledge::Found(Ok(Answer::Solved(solution)))), Some(Grade::NextMove)) => {
                solution.moves.first().map(|(play, _)| play)
            }
            _ => None,
        }
    }

    pub fn sentence(&self, game: Game) -> Option<String> {
        let grade = self.grade?;
        Some(match self.knowledge.as_ref()? {
            Knowledge::Searching(search) => {
                let states: u64 = search.resources.watched().iter().map(|progress| progress.states()).sum();
                format!("Searching… {}. You can play on.", plural(states, "state"))
            }
            Knowledge::Found(Ok(Answer::Solved(solution))) => {
                let moves = plural(solution.moves.len(), "move");
                let left =
                    if counts_moves(game) { moves } else { format!("{} in {moves}", amount(game, solution.cost)) };
                match (grade, self.next_move()) {
                    (Grade::Winnable, _) => "It can still be won. Press h to see how soon.".to_owned(),
                    (_, Some(play)) => format!("Next: {} ({left} to go). Enter plays it.", game.text(play)),
                    (_, None) => format!("At best, {left} to go. Press h for the next move."),
                }
            }
            Knowledge::Found(Ok(Answer::Unsolvable(_))) => "It cannot be won from here.".to_owned(),
            Knowledge::Found(Ok(Answer::Unknown { stop, lower_bound })) => format!(
                "Unknown: {}. A win, if there is one, takes at least {}.",
                stop_reason(*stop),
                amount(game, *lower_bound)
            ),
            Knowledge::Found(Err(fault)) => {
                format!("Unknown: the rules fail further on ({}). `puz solve` shows where.", fault.message)
            }
        })
    }
}
