//! What each command prints with `--json`. Scripts rely on these fields: add, but never rename.

use serde::Serialize;

use super::answers::{Style, short, stop_name};
use super::diagnostic::severity;
use super::findings::Account;
pub use super::state::Position;
use super::state::{Place, Positions, place};
use crate::engine::solve::{Aim, Answer, Solution};
use crate::host::Stop;
use crate::language::levels;
use crate::language::spec::Level;
use crate::puzzle::Role;
use crate::puzzle::rules::Game;
use crate::search::Census;
use crate::study::graph::{Omission, Omitted, Remainder, Removal, Share, Use};
use crate::text::diagnostic::Diagnostic;

/// One object, on a line of its own.
pub fn line(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("every key is a string") + "\n"
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Solved,
    Unsolvable,
    Unknown,
    Error,
    Complete,
    Applied,
    Passed,
    Failed,
    Updated,
    Untested,
}

impl Status {
    fn of(answer: &Answer) -> Status {
        match answer {
            Answer::Solved(_) | Answer::Feasible { .. } => Status::Solved,
            Answer::Unsolvable(_) => Status::Unsolvable,
            Answer::Unknown { .. } => Status::Unknown,
        }
    }
}

/// What a command has to say of one level.
#[derive(Serialize)]
pub struct Record<'a, T> {
    level: usize,
    name: Option<&'a str>,
    status: Status,
    #[serde(flatten)]
    pub fields: T,
}

impl<'a, T> Record<'a, T> {
    pub fn new(level: &'a Level, status: Status, fields: T) -> Record<'a, T> {
        Record { level: level.number, name: level.draft.name.as_deref(), status, fields }
    }
}

/// A diagnostic.
#[derive(Serialize)]
pub struct Report<'a> {
    severity: &'static str,
    code: &'static str,
    message: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    help: Option<&'a str>,
}

impl<'a> Report<'a> {
    pub fn new(diagnostic: &'a Diagnostic) -> Report<'a> {
        let (line, column) = diagnostic.span().map(|span| span.position()).unzip();
        Report {
            severity: severity(diagnostic),
            code: diagnostic.code.name(),
            message: &diagnostic.message,
            file: diagnostic.span().map(|span| span.source.name.as_str()),
            line,
            column,
            help: diagnostic.help.as_deref(),
        }
    }
}

/// A level with an error.
#[derive(Serialize)]
pub struct Failure<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<&'a str>,
    pub error: Option<Report<'a>>,
}

#[derive(Serialize)]
pub struct Solved<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<i64>,
    cost: u64,
    moves: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    short: Option<String>,
    #[serde(flatten)]
    positions: Option<Positions<'a>>,
}

impl<'a> Solved<'a> {
    pub fn new(game: Game<'a>, solution: &Solution, style: Style) -> Solved<'a> {
        Solved {
            score: solution.score,
            cost: solution.cost,
            moves: solution.texts(game),
            short: style.short.then(|| short(game, solution)),
            positions: style.boards.then(|| Positions::new(game, solution)),
        }
    }
}

/// `solve`.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Verdict<'a> {
    Solved {
        #[serde(flatten)]
        solved: Solved<'a>,
        optimal: bool,
        shortest: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        lower_bound: Option<u64>,
    },
    Unsolvable {
        reason: String,
    },
    Unknown {
        #[serde(skip_serializing_if = "Option::is_none")]
        lower_bound: Option<u64>,
        limit: &'static str,
        #[serde(flatten)]
        best: Option<Best>,
    },
}

#[derive(Serialize)]
pub struct Best {
    #[serde(skip_serializing_if = "Option::is_none")]
    upper_bound: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<i64>,
    best: Vec<String>,
}

pub fn answer<'a>(game: Game<'a>, level: &'a Level, answer: &Answer, style: Style) -> Record<'a, Verdict<'a>> {
    // Under a score, the best solution may cost more or less than any other.
    let bound = |cost: u64| game.puzzle.score.is_none().then_some(cost);
    let verdict = match answer {
        Answer::Solved(solution) => {
            let lower_bound = bound(solution.cost).filter(|_| style.aim == Aim::Any);
            Verdict::Solved {
                solved: Solved::new(game, solution, style),
                optimal: true,
                shortest: solution.is_shortest,
                lower_bound,
            }
        }
        Answer::Feasible { solution, lower_bound } => Verdict::Solved {
            solved: Solved::new(game, solution, style),
            optimal: false,
            shortest: solution.is_shortest,
            lower_bound: bound(*lower_bound),
        },
        Answer::Unsolvable(proof) => Verdict::Unsolvable { reason: proof.sentence(game) },
        Answer::Unknown { stop, lower_bound, best } => {
            let best = best.as_ref().map(|best| Best {
                upper_bound: bound(best.cost),
                score: best.score,
                best: best.texts(game),
            });
            Verdict::Unknown { lower_bound: bound(*lower_bound), limit: stop_name(*stop), best }
        }
    };
    Record::new(level, Status::of(answer), verdict)
}

/// `solve --all`.
#[derive(Serialize)]
pub struct OneOfAll<'a> {
    #[serde(flatten)]
    pub solved: Solved<'a>,
    pub optimal: bool,
    pub shortest: bool,
    pub solution: u64,
    /// In digits, since it may be too large for a reader's numbers.
    pub solutions: String,
}

/// `solve --ends`.
#[derive(Serialize)]
pub struct OneEnd<'a> {
    pub end: u64,
    #[serde(flatten)]
    pub position: Position<'a>,
    #[serde(flatten)]
    pub solved: Solved<'a>,
    pub optimal: bool,
    pub shortest: bool,
}

/// `generate`. The board is as a level file has it, before `start` has run.
#[derive(Serialize)]
pub struct Generated<'a> {
    level: usize,
    cost: u64,
    cost_by_move: Vec<MoveShare<'a>>,
    #[serde(flatten)]
    position: Position<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Vec<String>>,
    seed: u64,
}

impl<'a> Generated<'a> {
    pub fn new(game: Game<'a>, level: usize, cost: u64, shares: &'a [Share], seed: u64) -> Generated<'a> {
        let target = game.puzzle.uses_target().then(|| levels::draw(game.puzzle, game.setup, Role::Target));
        Generated {
            level,
            cost,
            cost_by_move: cost_by_move(shares),
            position: Position::new(game, &game.setup.start),
            target,
            seed,
        }
    }
}

/// `apply`, and with [`Move`], `moves`.
#[derive(Serialize)]
pub struct Reached<'a> {
    pub cost: u64,
    #[serde(flatten)]
    pub position: Position<'a>,
    pub goal: bool,
}

#[derive(Serialize)]
pub struct Move<'a> {
    #[serde(rename = "move")]
    pub text: String,
    #[serde(flatten)]
    pub reached: Reached<'a>,
}

/// `test`.
#[derive(Serialize)]
pub struct Tested<'a> {
    pub spec: &'a str,
    pub expectations: Vec<Expectation>,
}

#[derive(Serialize)]
pub struct Expectation {
    pub expected: String,
    pub found: Option<String>,
    pub line: usize,
    pub column: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<&'static str>,
    /// Of the solution that shows it to be wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<String>>,
}

/// `test`, of a spec that does not load.
#[derive(Serialize)]
pub struct BadSpec<'a> {
    pub spec: &'a str,
    pub status: Status,
    pub error: Option<Report<'a>>,
}

/// `list`.
#[derive(Serialize)]
pub struct Bundled<'a> {
    pub name: &'a str,
    pub summary: &'a str,
}

/// `explore`.
#[derive(Serialize)]
pub struct Explored<'a> {
    states: u64,
    layers: &'a [u64],
    goals: u64,
    /// Of the states that meet `--count`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<&'static str>,
    /// Where a limit cut the analysis short: whether the counts are complete all the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    counted: Option<bool>,
    #[serde(flatten)]
    graph: Option<Graph<'a>>,
}

pub fn census<'a>(level: &'a Level, census: &'a Census) -> Record<'a, Explored<'a>> {
    let (states, layers, goals, limit) = (census.states, &census.layers, census.goals, census.stop.map(stop_name));
    let status = if limit.is_some() { Status::Unknown } else { Status::Complete };
    Record::new(level, status, Explored { states, layers, goals, count: None, limit, counted: None, graph: None })
}

/// The counts of a graph whose analysis met a limit.
pub fn unanalysed<'a>(level: &'a Level, counts: &'a Census, stop: Stop) -> Record<'a, Explored<'a>> {
    let (limit, counted) = (Some(stop_name(counts.stop.unwrap_or(stop))), Some(counts.stop.is_none()));
    Record::new(level, Status::Unknown, Explored { limit, counted, ..census(level, counts).fields })
}

/// `explore --graph`.
#[derive(Serialize)]
struct Graph<'a> {
    edges: usize,
    components: usize,
    largest_component: usize,
    start_returns: bool,
    #[serde(flatten)]
    of_goal: Option<GoalFindings<'a>>,
    move_uses: Vec<MoveUse<'a>>,
    piece_uses: Option<Vec<PieceUse>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    removals: Option<Vec<WithoutPiece>>,
}

#[derive(Serialize)]
struct GoalFindings<'a> {
    dead: u64,
    hardest: Option<u64>,
    solutions: String,
    cost: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<i64>,
    dead_layers: &'a [u64],
    earliest_loss: Option<Vec<String>>,
    hardest_board: Option<Vec<String>>,
    hardest_level: Option<&'a str>,
    bottlenecks: Option<&'a [usize]>,
    in_every_optimal: Option<&'a [String]>,
    cost_by_move: Option<Vec<MoveShare<'a>>>,
    omissions: Option<Vec<WithoutPart<'a>>>,
}

#[derive(Serialize)]
struct MoveShare<'a> {
    #[serde(rename = "move")]
    name: &'a str,
    count: u64,
    cost: u64,
}

fn cost_by_move(shares: &[Share]) -> Vec<MoveShare<'_>> {
    shares.iter().map(|share| MoveShare { name: &share.name, count: share.moves, cost: share.cost }).collect()
}

#[derive(Serialize)]
struct WithoutPart<'a> {
    #[serde(flatten)]
    part: LeftOut<'a>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<u64>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum LeftOut<'a> {
    Rule { after: &'a str, file: &'a str, line: usize },
    Floor { floor: &'a str },
}

impl<'a> WithoutPart<'a> {
    fn new(omission: &'a Omission) -> WithoutPart<'a> {
        let part = match &omission.omitted {
            Omitted::Rule(span) => {
                LeftOut::Rule { after: span.text(), file: &span.source.name, line: span.position().0 }
            }
            Omitted::Floor(floor) => LeftOut::Floor { floor },
        };
        let (status, cost) = match omission.remainder {
            Remainder::Costs(cost) | Remainder::Scores(_, cost) => (Status::Solved, Some(cost)),
            Remainder::Unsolvable => (Status::Unsolvable, None),
            Remainder::Unknown => (Status::Unknown, None),
            Remainder::NoLevel => (Status::Error, None),
        };
        WithoutPart { part, status, cost }
    }
}

#[derive(Serialize)]
struct MoveUse<'a> {
    #[serde(rename = "move")]
    name: &'a str,
    #[serde(rename = "use")]
    usage: &'static str,
}

#[derive(Serialize)]
struct PieceUse {
    piece: String,
    at: Place,
    #[serde(rename = "use")]
    usage: &'static str,
}

#[derive(Serialize)]
struct WithoutPiece {
    piece: String,
    at: Place,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<u64>,
}

fn use_name(usage: Use) -> &'static str {
    match usage {
        Use::Never => "never",
        Use::Used => "used",
        Use::Optional => "optional",
        Use::Needed => "needed",
    }
}

pub fn findings<'a>(level: &'a Level, account: &'a Account) -> Record<'a, Explored<'a>> {
    let (game, findings, solvable) = (account.game, account.findings, account.findings.solvable.as_ref());
    let of_goal = || GoalFindings {
        dead: findings.dead(),
        hardest: solvable.map(|solvable| solvable.hardest.price.cost),
        solutions: solvable.map_or("0".to_owned(), |solvable| solvable.solutions.to_string()),
        cost: solvable.map(|solvable| solvable.price.cost),
        score: solvable.and_then(|solvable| solvable.score),
        dead_layers: &findings.dead_layers,
        earliest_loss: solvable.and_then(|solvable| solvable.earliest_loss.as_ref()).map(|loss| loss.way.texts(game)),
        hardest_board: solvable.map(|solvable| game.puzzle.draw(game.layout(), &solvable.hardest.board)),
        hardest_level: account.hardest_level.as_deref(),
        bottlenecks: solvable.map(|solvable| &solvable.bottlenecks[..]),
        in_every_optimal: solvable.map(|solvable| &solvable.unavoidable[..]),
        cost_by_move: solvable.map(|solvable| cost_by_move(&solvable.shares)),
        omissions: solvable.map(|solvable| solvable.omissions.iter().map(WithoutPart::new).collect()),
    };
    let piece = |cell: usize| game.puzzle.describe(game.setup.start.cells[cell]);
    let piece_use =
        |&(cell, usage): &(usize, Use)| PieceUse { piece: piece(cell), at: place(game, cell), usage: use_name(usage) };
    let without_piece = |(cell, removal): &(usize, Removal)| {
        let (status, cost) = match removal {
            Removal::Answered(Answer::Solved(solution)) => (Status::Solved, Some(solution.cost)),
            Removal::Answered(answer) => (Status::of(answer), None),
            Removal::NoLevel => (Status::Error, None),
        };
        WithoutPiece { piece: piece(*cell), at: place(game, *cell), status, cost }
    };
    let mut record = census(level, account.census);
    record.fields.graph = Some(Graph {
        edges: findings.edges,
        components: findings.components,
        largest_component: findings.largest_component,
        start_returns: findings.start_returns,
        of_goal: game.puzzle.has_goal().then(of_goal),
        move_uses: findings.moves.iter().map(|(name, usage)| MoveUse { name, usage: use_name(*usage) }).collect(),
        piece_uses: findings.pieces.as_ref().map(|pieces| pieces.iter().map(piece_use).collect()),
        removals: account.removals.as_ref().map(|removals| removals.iter().map(without_piece).collect()),
    });
    record
}
