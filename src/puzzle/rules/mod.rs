//! The language, executed literally on a readable board. This is the meaning; `compile` is the speed.

pub mod bodies;
mod choices;
mod counts;
mod destinations;
mod effort;
mod evaluate;
mod forced;
mod journal;
mod matching;
mod notation;
pub mod placement;
mod play;
mod position;
pub mod slides;
mod steps;
mod words;

use std::cell::RefCell;
use std::rc::Rc;

pub use counts::Digits;
pub use destinations::Destination;
use effort::{Effort, Held};
use foldhash::HashMap;
pub use matching::Rewrite;
pub use notation::{Request, read_moves, requests};
pub use play::{Choice, Pick, Play};
pub use position::{Edit, Position};

use crate::host::Budget;
use crate::puzzle::board::{Cell, Direction, Layout, Setup, State};
use crate::puzzle::{Puzzle, Test, Variable};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// A puzzle and one of its levels.
#[derive(Clone, Copy)]
pub struct Game<'a> {
    pub puzzle: &'a Puzzle,
    pub setup: &'a Setup,
    /// Asked as the rules run. A limit that is reached comes back as an error, which [`Budget::cause`] reads.
    pub budget: Option<&'a Budget>,
}

/// A legal move and where it leads.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub play: Play,
    pub state: State,
    pub cost: u64,
}

/// A step that was done or a forced rule that fired, and the state after it.
#[derive(Clone, Debug)]
pub struct Event {
    pub span: Span,
    pub state: State,
}

/// Why one way to make a move came to nothing.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// The move, as far as it got.
    pub play: Play,
    pub span: Span,
    pub reason: Reason,
}

/// In the order in which a move meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    NoPlace,
    NotOffered,
    NeverStops,
    Guard,
    NoNumber,
    CounterRange(usize),
    Rigid,
    Forbidden,
}

impl<'a> Game<'a> {
    pub fn within(self, budget: &'a Budget) -> Game<'a> {
        Game { budget: Some(budget), ..self }
    }

    pub fn layout(&self) -> &'a Layout {
        &self.setup.layout
    }

    pub fn moves(&self, state: &State) -> Result<Vec<Outcome>, Diagnostic> {
        Turn::new(*self).outcomes(state)
    }

    /// The legal moves whose first step starts on one of the cells, and perhaps others.
    pub fn moves_near(&self, state: &State, cells: &[usize]) -> Result<Vec<Outcome>, Diagnostic> {
        // A move found twice would be taken for two forms of one name.
        let mut cells = smallvec::SmallVec::<[usize; 8]>::from_slice(cells);
        cells.sort_unstable();
        cells.dedup();
        Turn { near: Some(&cells), ..Turn::new(*self) }.outcomes(state)
    }

    /// Makes a move again that an earlier call found, and tells all that it does.
    pub fn trace(&self, state: &State, play: &Play) -> Result<Vec<Event>, Diagnostic> {
        Ok(self.again(state, play, true)?.map_or(Vec::new(), |branch| branch.events))
    }

    /// The state after a move that an earlier call found.
    pub fn after(&self, state: &State, play: &Play) -> Result<Option<State>, Diagnostic> {
        Ok(self.again(state, play, false)?.map(|branch| branch.state))
    }

    fn again(&self, state: &State, play: &Play, is_traced: bool) -> Result<Option<Branch>, Diagnostic> {
        let is_wanted = |begun: &Play| play.picks.starts_with(&begun.picks);
        let turn = Turn { near: play.first_cells(), is_wanted: &is_wanted, is_traced, ..Turn::new(*self) };
        turn.effort.check()?;
        let mut branches = turn.attempt(state, play.index, play.facing)?.into_iter().map(|(branch, _)| branch);
        Ok(branches.find(|branch| branch.play.picks == play.picks))
    }

    /// The ways to move that fail in a state.
    pub fn rejections(&self, state: &State) -> Result<Vec<Rejection>, Diagnostic> {
        let turn = Turn { keeps_rejections: true, ..Turn::new(*self) };
        turn.outcomes(state)?;
        Ok(turn.rejections.take().into_iter().map(|(rejection, _)| rejection).collect())
    }

    pub fn is_goal(&self, state: &State) -> Result<bool, Diagnostic> {
        if self.puzzle.score.is_some() {
            return Ok(self.score(state)?.is_some());
        }
        Ok(self.puzzle.has_goal() && self.first_with(false, &self.puzzle.goals, state)?.is_none())
    }

    /// `None` unless the state is solved, and the spec has a score.
    pub fn score(&self, state: &State) -> Result<Option<i64>, Diagnostic> {
        let Some(score) = &self.puzzle.score else { return Ok(None) };
        if self.first_with(false, &self.puzzle.goals, state)?.is_some() {
            return Ok(None);
        }
        let turn = Turn::new(*self);
        matched(turn.number(&score.number, state, &mut turn.no_variables())).map_err(|fault| placed(fault, &score.span))
    }

    /// The first of the tests that has the given value.
    pub fn first_with(&self, value: bool, tests: &'a [Test], state: &State) -> Result<Option<&'a Test>, Diagnostic> {
        Turn::new(*self).first_with(value, tests, state)
    }
}

/// What a variable matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// Void if it matched `edge`.
    pub cell: Cell,
    /// Where the cell is.
    pub at: usize,
    /// The first cell of its piece.
    pub first: usize,
    /// Row and column, from 1.
    pub corner: (usize, usize),
    pub length: usize,
    /// Only for a variable that stands for `facing`.
    pub direction: Option<Direction>,
    /// Only for a variable of `choose`.
    pub chosen: i64,
}

impl Binding {
    pub const EDGE: Binding =
        Binding { cell: Cell::VOID, at: 0, first: 0, corner: (0, 0), length: 0, direction: None, chosen: 0 };
}

type Variables = smallvec::SmallVec<[Binding; 4]>;

/// Tells the expressions of a rule, slide, pattern or cost which way it faces, if they ask.
fn face(variables: &mut Variables, facing: Option<Variable>, direction: Option<Direction>) {
    if let Some(variable) = facing {
        variables[variable.0].direction = direction;
    }
}

/// Why an expression has no value.
enum Halt {
    NoMatch,
    Fault(Diagnostic),
}

impl From<Diagnostic> for Halt {
    fn from(fault: Diagnostic) -> Halt {
        Halt::Fault(fault)
    }
}

fn matched<T>(value: Result<T, Halt>) -> Result<Option<T>, Diagnostic> {
    match value {
        Ok(value) => Ok(Some(value)),
        Err(Halt::NoMatch) => Ok(None),
        Err(Halt::Fault(fault)) => Err(fault),
    }
}

/// Gives a place to a fault that has none of its own.
fn placed(fault: Diagnostic, span: &Span) -> Diagnostic {
    if fault.span().is_some() { fault } else { fault.at(span, "here") }
}

/// A move in the making.
struct Branch {
    state: State,
    variables: Variables,
    play: Play,
    events: Vec<Event>,
    held: Held,
}

/// One question to the rules about one state.
struct Turn<'a> {
    puzzle: &'a Puzzle,
    setup: &'a Setup,
    layout: &'a Layout,
    near: Option<&'a [usize]>,
    /// Whether a move that begins so is of interest. The others are not followed to their ends.
    is_wanted: &'a dyn Fn(&Play) -> bool,
    is_traced: bool,
    keeps_rejections: bool,
    rejections: RefCell<Vec<(Rejection, Held)>>,
    budget: Option<&'a Budget>,
    effort: Effort<'a>,
    /// Those of the state that was last asked about.
    bodies: RefCell<Option<(State, Rc<bodies::Bodies>)>>,
    /// If every state that is asked about is one board, written in place.
    journal: Option<&'a journal::Journal>,
}

impl<'a> Turn<'a> {
    fn new(Game { puzzle, setup, budget }: Game<'a>) -> Turn<'a> {
        Turn {
            puzzle,
            setup,
            layout: &setup.layout,
            near: None,
            is_wanted: &|_| true,
            is_traced: false,
            keeps_rejections: false,
            rejections: RefCell::default(),
            budget,
            effort: Effort::new(budget, setup.layout.cells()),
            bodies: RefCell::default(),
            journal: None,
        }
    }

    /// Each test is a question of its own.
    fn first_with<'t>(&self, value: bool, tests: &'t [Test], state: &State) -> Result<Option<&'t Test>, Diagnostic> {
        let game = Game { puzzle: self.puzzle, setup: self.setup, budget: self.budget };
        for test in tests {
            let turn = Turn { journal: self.journal, ..Turn::new(game) };
            let holds = matched(turn.condition(&test.condition, state, &mut turn.no_variables()));
            if (holds.map_err(|fault| placed(fault, &test.span))? == Some(true)) == value {
                return Ok(Some(test));
            }
        }
        Ok(None)
    }

    fn write(&self, rewrite: &Rewrite, state: &mut State) {
        match self.journal {
            Some(journal) => journal.write(rewrite, state),
            None => rewrite.apply(state),
        }
    }

    fn no_variables(&self) -> Variables {
        smallvec::smallvec![Binding::EDGE; self.puzzle.variables]
    }

    fn outcomes(&self, state: &State) -> Result<Vec<Outcome>, Diagnostic> {
        self.effort.check()?;
        let mut legal = Vec::new();
        for (index, one) in self.puzzle.moves.iter().enumerate() {
            for &facing in &one.facings {
                let named = Play { index, facing, picks: Vec::new(), form: None };
                if !(self.is_wanted)(&named) {
                    continue;
                }
                let done = self.attempt(state, index, facing).map_err(|mut fault| {
                    fault.notes.insert(0, format!("the move is `{}`", named.text(self.puzzle, self.layout)));
                    placed(fault, &one.span)
                })?;
                legal.extend(done);
            }
        }
        let mut outcomes: Vec<Outcome> =
            legal.into_iter().map(|(Branch { play, state, .. }, cost)| Outcome { play, state, cost }).collect();
        self.tell_namesakes_apart(outcomes.iter_mut().map(|outcome| &mut outcome.play).collect());
        Ok(outcomes)
    }

    /// Numbers the moves that share a name wherever they would otherwise be written alike.
    fn tell_namesakes_apart(&self, mut plays: Vec<&mut Play>) {
        let moves = &self.puzzle.moves;
        if plays.first().map(|first| first.index) == plays.last().map(|last| last.index) {
            return;
        }
        let mut alike: HashMap<_, Vec<usize>> = HashMap::default();
        for (at, play) in plays.iter().enumerate().filter(|(_, play)| moves[play.index].is_shared) {
            alike.entry(play.text(self.puzzle, self.layout)).or_default().push(at);
        }
        for at in alike.into_values().filter(|group| group.len() > 1).flatten() {
            let index = plays[at].index;
            plays[at].form = Some(moves[..=index].iter().filter(|one| one.name == moves[index].name).count());
        }
    }

    fn branch(&self, state: &State, variables: &Variables, play: Play) -> Result<Branch, Diagnostic> {
        self.effort.spend(1 + state.cells.len() / 64)?;
        // Lists of branches grow by doubling.
        let held = self.effort.hold(2 * size_of::<Branch>() + state.bytes() + play.bytes())?;
        Ok(Branch { state: state.clone(), variables: variables.clone(), play, events: Vec::new(), held })
    }

    fn fork(&self, from: &Branch) -> Result<Branch, Diagnostic> {
        let mut branch = self.branch(&from.state, &from.variables, from.play.clone())?;
        self.inherit_events(&mut branch, from).map(|()| branch)
    }

    fn inherit_events(&self, branch: &mut Branch, from: &Branch) -> Result<(), Diagnostic> {
        self.effort.hold_more(&mut branch.held, from.events.len() * from.state.bytes())?;
        branch.events.splice(0..0, from.events.iter().cloned());
        Ok(())
    }

    fn reject(&self, play: impl FnOnce() -> Play, span: &Span, reason: Reason) -> Result<(), Diagnostic> {
        if self.keeps_rejections {
            let rejection = Rejection { play: play(), span: span.clone(), reason };
            let held = self.effort.hold(2 * size_of::<Rejection>() + rejection.play.bytes())?;
            self.rejections.borrow_mut().push((rejection, held));
        }
        Ok(())
    }

    fn record(&self, branch: &mut Branch, span: &Span) -> Result<(), Diagnostic> {
        if self.is_traced {
            self.effort.pass_over(branch.state.cells.len())?;
            self.effort.hold_more(&mut branch.held, 2 * size_of::<Event>() + branch.state.bytes())?;
            branch.events.push(Event { span: span.clone(), state: branch.state.clone() });
        }
        Ok(())
    }
}
