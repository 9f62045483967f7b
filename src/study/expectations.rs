//! Holds a level to its `expect`s.

use crate::engine::solve::{Aim, Answer, Solution, Solver};
use crate::host::Stop;
use crate::language::spec::{Level, Spec};
use crate::puzzle::Expectation;
use crate::puzzle::rules::Game;
use crate::study::graph::{self, Horizon, Prospects, Setback};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// One `expect`, and what is true; or the limit that was hit on the way to that.
pub struct Comparison<'a> {
    pub expected: &'a Expectation,
    pub span: &'a Span,
    pub found: Result<Truth, Stop>,
}

pub struct Truth {
    /// The `expect` that would hold.
    pub expectation: Expectation,
    /// The moves of a solution that shows it, where one does.
    pub witness: Option<Vec<String>>,
}

impl Comparison<'_> {
    pub fn is_met(&self) -> bool {
        self.found.as_ref().is_ok_and(|found| found.expectation == *self.expected)
    }

    /// What was found, if it is known to be something else.
    pub fn surprise(&self) -> Option<&Truth> {
        self.found.as_ref().ok().filter(|_| !self.is_met())
    }
}

/// Searches only for what the level expects.
pub fn compare<'a>(
    solver: &Solver,
    spec: &Spec,
    level: &'a Level,
    game: Game,
) -> Result<Vec<Comparison<'a>>, Diagnostic> {
    let expectations = &level.draft.expectations;
    if let Some((_, span)) = expectations.iter().find(|(expected, _)| !matches!(expected, Expectation::States(_))) {
        spec.require_goal().map_err(|mistake| mistake.at(span, "this needs one").help("add a `goal`"))?;
    }

    let wants_optimum = |(expected, _): &(Expectation, Span)| {
        !matches!(expected, Expectation::States(_) | Expectation::Needs(_) | Expectation::Without(_))
    };
    let aim = if expectations.iter().any(wants_optimum) { Aim::Optimal } else { Aim::Any };
    let mut inquiry = Inquiry { solver, game, aim, answer: None };
    let comparisons = expectations.iter().map(|(expected, span)| match inquiry.truth(expected) {
        Ok(found) => Ok(Comparison { expected, span, found: Ok(found) }),
        Err(Setback::Limit(stop)) => Ok(Comparison { expected, span, found: Err(stop) }),
        Err(Setback::Mistake(mistake)) => Err(mistake),
    });
    comparisons.collect()
}

struct Inquiry<'a> {
    solver: &'a Solver,
    game: Game<'a>,
    aim: Aim,
    /// For the level as it is, once something has needed it.
    answer: Option<Answer>,
}

impl Inquiry<'_> {
    fn truth(&mut self, expected: &Expectation) -> Result<Truth, Setback> {
        let (solver, game) = (self.solver, self.game);
        let shown = |expectation, solution: &Solution| Truth { expectation, witness: Some(solution.texts(game)) };
        let bare = |expectation| Truth { expectation, witness: None };
        Ok(match expected {
            Expectation::States(_) => {
                let census = solver.explore(game).result?;
                census.stop.map_or(Ok(bare(Expectation::States(census.states))), Err)?
            }
            Expectation::Needs(name) | Expectation::Without(name) => self.dependence_on(name)?,
            Expectation::Solutions(_) => match solution(self.answer()?)? {
                Some(optimal) => {
                    let count = |graph: &graph::StateGraph| Ok(Prospects::new(graph)?.count_solutions()?);
                    let study = graph::study(solver, game, Horizon::Moves(optimal.moves.len()), count).result?;
                    bare(Expectation::Solutions(study.result?))
                }
                None => bare(Expectation::Solutions(0_u8.into())),
            },
            Expectation::Score(_) | Expectation::Cost(_) | Expectation::Unsolvable => match solution(self.answer()?)? {
                Some(optimal) if matches!(expected, Expectation::Score(_)) => {
                    let end = optimal.states(game).last().expect("there is the start");
                    shown(game.score(&end)?.map_or(Expectation::Unsolvable, Expectation::Score), optimal)
                }
                Some(optimal) => shown(Expectation::Cost(optimal.cost), optimal),
                None => bare(Expectation::Unsolvable),
            },
        })
    }

    fn answer(&mut self) -> Result<&Answer, Diagnostic> {
        let answer = self.answer.take().map_or_else(|| self.solver.seek(self.game, self.aim).result, Ok)?;
        Ok(self.answer.insert(answer))
    }

    fn dependence_on(&mut self, name: &str) -> Result<Truth, Setback> {
        let game = self.game;
        let fewer = Game { puzzle: &game.puzzle.without(&[name]), ..game };
        let answer = self.solver.seek(fewer, Aim::Any).result?;
        if let Some(way_round) = solution(&answer)? {
            return Ok(Truth {
                expectation: Expectation::Without(name.to_owned()),
                witness: Some(way_round.texts(fewer)),
            });
        }

        let answer = self.answer()?;
        let any = if let Answer::Unknown { best: Some(best), .. } = answer { Some(best) } else { solution(answer)? };
        Ok(match any {
            Some(any) => Truth { expectation: Expectation::Needs(name.to_owned()), witness: Some(any.texts(game)) },
            None => Truth { expectation: Expectation::Unsolvable, witness: None },
        })
    }
}

/// `None` if it is proved that there is none.
fn solution(answer: &Answer) -> Result<Option<&Solution>, Stop> {
    match answer {
        Answer::Solved(solution) | Answer::Feasible { solution, .. } => Ok(Some(solution)),
        Answer::Unsolvable(_) => Ok(None),
        Answer::Unknown { stop, .. } => Err(*stop),
    }
}
