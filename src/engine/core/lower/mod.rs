//! Lowers a level's rules to the core. Nothing else in the engine matches on a surface construct.

mod expressions;
mod orders;
mod queries;
mod rules;
mod steps;

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    Action, Alphabet, Bond, CONTENT, Counter, Domain, Expr, Mapping, Order, Program, Register, Survey, members,
};
use crate::puzzle::board::{Direction, Facing, Floor, Label};
use crate::puzzle::rules::Game;
use crate::puzzle::{FloorWrite, Move, Number, PieceWrite, Puzzle, Step, Table, Values, Variable};

/// Patterns and expressions of a whole program. Each pattern inside another is laid out for every way that both face.
const MOST_PARTS: usize = 1 << 21;
/// A move that begins by choosing among so few constants becomes an action for each, as if it were written out.
const MOST_UNROLLED: usize = 256;

/// `None` if the program would be too large.
pub fn lower(game: Game) -> Option<Program> {
    let (labels, floors) = written(game.puzzle);
    let program = Lowering::new(game, &labels, &floors).finish()?;
    if labels.is_empty() && floors.is_empty() {
        return Some(program);
    }

    // Of what a rule may compute, often little can ever be computed.
    let (reachable, alphabet) = (Survey::of(&program).reachable, &program.alphabet);
    if alphabet.symbols().all(|symbol| reachable.contains(symbol as usize) || alphabet.background().contains(&symbol)) {
        return Some(program);
    }
    let labels = members(&reachable).filter_map(|symbol| alphabet.label(symbol)).collect_vec();
    let floors = members(&reachable).filter_map(|symbol| alphabet.floor(symbol)).collect_vec();
    Lowering::new(game, &labels, &floors).finish()
}

/// At least the labels and floors that rules can write without having matched them.
fn written(puzzle: &Puzzle) -> (Vec<Label>, Vec<Floor>) {
    let (mut labels, mut floors) = (Vec::new(), Vec::new());
    let indices = |index: &Number, all: usize| match may_be_any(index) {
        true => (0..all as i64).collect_vec(),
        false => index.constants().filter(|index| (0..all as i64).contains(index)).collect_vec(),
    };
    let mut has_numbered = false;
    for write in puzzle.rules().flat_map(|rule| rule.right.iter().flatten()) {
        match &write.piece {
            PieceWrite::Label(label) => labels.push(*label),
            PieceWrite::Computed(index) => {
                labels.extend(indices(index, puzzle.labels.len()).into_iter().map(|label| Label(label as u16)))
            }
            PieceWrite::Numbered(_) => has_numbered = true,
            PieceWrite::Keep | PieceWrite::Variable(_) | PieceWrite::RunForward | PieceWrite::RunReversed => {}
        }
        match &write.floor {
            Some(FloorWrite::Floor(floor)) => floors.push(*floor),
            Some(FloorWrite::Computed(index)) => {
                floors.extend(indices(index, puzzle.floors.len()).into_iter().map(|floor| Floor(floor as u16)))
            }
            Some(FloorWrite::Variable(_)) | None => {}
        }
    }
    if has_numbered {
        labels.extend(puzzle.numbered.iter().map(|&(_, label)| label));
    }
    (labels, floors)
}

/// Whether the index of a label may be neither a constant nor that of a label which is there already.
fn may_be_any(index: &Number) -> bool {
    match index {
        Number::Literal(_) | Number::Lookup(..) | Number::Label(..) => false,
        Number::If(_, pair) => pair.iter().any(may_be_any),
        _ => true,
    }
}

struct Lowering<'a> {
    game: Game<'a>,
    puzzle: &'a Puzzle,
    program: Program,
    /// What each variable of the statement at hand stands for.
    bindings: Vec<Binding>,
    /// By the address and size of a part of the spec, and a number within it. All the ways that it faces share them.
    registers: HashMap<[usize; 3], Register>,
    tables: HashMap<Translation, Arc<Table>>,
    mappings: HashMap<Reading, Mapping>,
    parts: usize,
}

#[derive(Clone)]
struct Binding {
    place: Register,
    symbol: Register,
    /// A length, a direction or a choice.
    number: Expr,
}

/// From what a spec works out to what the core needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Translation {
    LabelToSymbol,
    NumberToSymbol,
    FloorToSymbol,
    CellsToLink,
}

/// From a symbol to what a spec asks of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reading {
    Label,
    Floor,
    Number,
    Rank,
}

impl<'a> Lowering<'a> {
    fn new(game: Game<'a>, labels: &[Label], floors: &[Floor]) -> Lowering<'a> {
        let (puzzle, (alphabet, start)) = (game.puzzle, Alphabet::new(game, labels, floors));
        let counters = puzzle.counters.iter().zip(&game.setup.start.counters);
        let program = Program {
            layout: game.layout().clone(),
            alphabet,
            start,
            counters: counters.map(|(own, &start)| Counter { low: own.low, high: own.high, start }).collect(),
            registers: Vec::new(),
            actions: Vec::new(),
            endings: Vec::new(),
            bonds: Vec::new(),
            goal: Expr::FALSE,
            never: Expr::FALSE,
            score: None,
        };
        let unbound = Binding { place: Register(0), symbol: Register(0), number: Expr::Miss };
        let (registers, tables, mappings) = Default::default();
        Lowering {
            game,
            puzzle,
            program,
            bindings: vec![unbound; puzzle.variables],
            registers,
            tables,
            mappings,
            parts: 0,
        }
    }

    fn finish(mut self) -> Option<Program> {
        let puzzle = self.puzzle;
        self.program.bonds = self.bonds();

        let mut endings: Vec<(Facing, usize)> = Vec::new();
        for (one, origin) in puzzle.moves.iter().zip(0..) {
            for &facing in &one.facings {
                let known = endings.iter().find(|known| known.0 == facing).map(|known| known.1);
                let ending = known.unwrap_or_else(|| self.ending(facing));
                if known.is_none() {
                    endings.push((facing, ending));
                }
                self.actions(
                    one,
                    &one.steps,
                    facing,
                    Action { origin, steps: Vec::new(), ending, cost: Expr::TRUE },
                    1,
                );
            }
        }

        let nevers = puzzle.nevers.iter().map(|test| self.whole_condition(&test.condition)).collect_vec();
        self.program.never = Expr::any(nevers);
        if puzzle.has_goal() {
            let mut goals = puzzle.goals.iter().map(|test| self.whole_condition(&test.condition)).collect_vec();
            self.program.score = puzzle.score.as_ref().map(|score| self.whole_number(&score.number));
            goals.extend(self.program.score.clone().map(|score| self.matched(self.has_value(score))));
            self.program.goal = Expr::all(goals);
        }
        if self.is_too_large() {
            return None;
        }
        orders::forget_for_single_matches(&mut self.program);
        Some(self.program)
    }

    fn is_too_large(&self) -> bool {
        self.parts > MOST_PARTS
    }

    fn ending(&mut self, facing: Facing) -> usize {
        let ending = self.forced_steps(&self.puzzle.after, facing);
        self.program.add_ending(ending)
    }

    /// Completes an action with the remaining steps of its move. It is one of so many `copies` already.
    fn actions(&mut self, one: &Move, steps: &[Step], facing: Facing, mut begun: Action, copies: usize) {
        if let [Step::Choose(choose), later @ ..] = steps {
            self.face(choose.facing, facing.direction);
            let constants = match &choose.values {
                Values::Listed(values) => Some(values.clone()),
                Values::Range(ends) => {
                    let [low, high] = ends.each_ref().map(|end| self.whole_number(end).constant());
                    low.zip(high).map(|(low, high)| (low..=high).take(MOST_UNROLLED + 1).collect())
                }
            };
            if let Some(constants) = constants.filter(|all| all.len() * copies <= MOST_UNROLLED) {
                for &constant in &constants {
                    self.face(choose.facing, facing.direction);
                    self.bindings[choose.variable.0].number = Expr::Const(constant);
                    let steps = begun.steps.iter().cloned().chain(self.requirement(&choose.guard)).collect();
                    self.actions(
                        one,
                        later,
                        facing,
                        Action { steps, cost: Expr::TRUE, ..begun },
                        copies * constants.len(),
                    );
                }
                return;
            }
        }

        begun.steps.extend(self.steps(steps, facing));
        if let Some((cost, _)) = &one.cost {
            self.face(one.facing, facing.direction);
            begun.cost = self.whole_number(cost);
        }
        if begun.steps.first() != Some(&steps::IMPOSSIBLE) {
            self.program.actions.push(begun);
        }
    }

    fn bonds(&mut self) -> Vec<Bond> {
        let (pieces, mut bonds) = (self.program.alphabet.contents_where(Label::is_piece), Vec::new());
        for joint in &self.puzzle.joints {
            for &facing in &joint.facings {
                let Some(mut query) = self.search(joint, facing, Order::Any) else { continue };
                // An error has been met by then, if there is one: see `bond_check`.
                query.tests.extend(query.guard.take());
                query.patterns[0].items.iter_mut().for_each(|item| item.classes[CONTENT].intersect_with(&pieces));
                if query.items().all(|item| !item.classes[CONTENT].is_clear()) {
                    bonds.push(Bond { way: facing.forward(), query });
                }
            }
        }
        bonds
    }

    /// The plain rules try every bond wherever they need bodies. This holds once it has met their errors.
    fn bond_check(&mut self) -> Expr {
        // The variables of `joined` are numbered on their own.
        let (outer, mut terms) = (self.bindings.clone(), Vec::new());
        for joint in &self.puzzle.joints {
            let queries = joint.facings.iter().filter_map(|&facing| self.search(joint, facing, Order::Any));
            terms.extend(queries.filter(|query| query.guard.is_some()).map(|query| (query, Expr::TRUE)));
        }
        self.bindings = outer;
        if terms.is_empty() { Expr::TRUE } else { self.has_value(Expr::Sum(super::Sum { terms, has_repeats: false })) }
    }

    fn register<T>(&mut self, part: &T, nth: usize, domain: impl FnOnce() -> Domain) -> Register {
        let domains = &mut self.program.registers;
        *self.registers.entry([std::ptr::from_ref(part) as usize, size_of::<T>(), nth]).or_insert_with(|| {
            domains.push(domain());
            Register(domains.len() - 1)
        })
    }

    fn face(&mut self, variable: Option<Variable>, direction: Option<Direction>) {
        if let Some(variable) = variable {
            self.bindings[variable.0].number = direction.map_or(Expr::Miss, |way| Expr::Const(way as i64));
        }
    }
}
