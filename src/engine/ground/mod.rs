//! Turns a puzzle and a level into a [`Model`].

mod bodies;
mod hauls;
mod labels;
mod patterns;
mod places;
mod slides;
mod terms;
mod variables;
mod vocabulary;

use std::sync::Arc;

use foldhash::HashMap;

use crate::engine::analysis::Counts;
use crate::engine::model::*;
use crate::engine::survey::Survey;
use crate::host::{Budget, Reservation, Stop};
use crate::puzzle::board::Facing;
use crate::puzzle::rules::Game;
use crate::puzzle::{Move, Puzzle, Reach, Step};
use crate::text::limits;
use places::Places;
use variables::{Bound, Place, Scope, faced};

/// Why a level was not compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A limit of the run was reached.
    Stopped(Stop),
    /// It takes more work than was allowed this time.
    Allowance,
    TooManyMoves,
    /// More things can be in its cells than a set of values holds.
    TooManyValues,
    /// A rule may compute or copy a rigid piece, which only its outline can tell to be no change.
    WritesRigid,
    TablesTooLarge,
    /// Its states would be far larger than without.
    StatesTooLarge,
    /// The condition of a `joined` may raise an error, which only finding every body would be sure to meet.
    FaultyJoint,
    NeedsPlainRules,
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Refusal {
        Refusal::Stopped(stop)
    }
}

/// How far grounding goes.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most work, counted in ground moves.
    pub allowance: usize,
    /// A long slide with more ends than this in one direction is not listed, but walked while the move runs.
    pub most_slide_ends: usize,
    /// Moves of several steps become single ops where that takes so many, or a few times those of the steps.
    pub most_fused: Option<usize>,
}

impl Default for Effort {
    fn default() -> Effort {
        Effort { allowance: usize::MAX, most_slide_ends: 1 << 15, most_fused: Some(1 << 11) }
    }
}

/// Cells at which a pattern is tried for the work of making one op.
const TRIES_PER_OP: usize = 8;

/// The model, and the memory that it and the tables made from it may take.
pub fn ground(game: Game, effort: Effort, budget: &Budget) -> Result<(Model, Reservation), Refusal> {
    let (puzzle, cells) = (game.puzzle, game.layout().cells());
    if puzzle.needs_plain_rules() {
        return Err(Refusal::NeedsPlainRules);
    }
    let ways: usize = puzzle.moves.iter().map(|one| one.facings.len()).sum();
    effort.covers(cells)?;
    if cells + cells * ways / TRIES_PER_OP > effort.allowance {
        return Err(Refusal::Allowance);
    }
    let memory = budget.reserve(cells * 256)?;
    let survey = Survey::of(puzzle);
    let (vocabulary, start, domains) = vocabulary::of(game, &survey)?;
    let mut grounder = Grounder {
        game,
        puzzle,
        lookups: terms::Lookups::of(puzzle, &vocabulary),
        labels: labels::Translations::of(puzzle, &vocabulary),
        joints: None,
        places: Places::new(game, &survey, &vocabulary),
        vocabulary,
        domains,
        tables: vec![Vec::new()],
        nodes: vec![Node::Finish(None), Node::RoundEnd],
        continuations: HashMap::default(),
        endings: HashMap::default(),
        spent: cells,
        effort,
        budget,
        memory,
    };
    for (origin, one) in (0..).zip(&puzzle.moves) {
        let first = grounder.tables[0].len();
        for &facing in &one.facings {
            grounder.add_move(one, facing)?;
        }
        grounder.tables[0][first..].iter_mut().for_each(|op| op.origin = origin);
    }
    grounder.check_joints()?;
    let mut model = Model {
        vocabulary: grounder.vocabulary.clone(),
        start,
        domains: std::mem::take(&mut grounder.domains),
        tables: std::mem::take(&mut grounder.tables),
        nodes: std::mem::take(&mut grounder.nodes),
        goal: Term::FALSE,
        never: Term::FALSE,
    };
    model.prune();
    budget.check()?;

    // Conditions on whole states come after the moves, since they need only be laid where pieces can really get.
    grounder.domains.clone_from(&model.domains);
    grounder.places.forget();
    let allowed = |var: Var| model.domains[var as usize];
    if !puzzle.goals.is_empty() {
        model.goal = Term::all(grounder.tests(&puzzle.goals)?).simplified(&allowed);
    }
    model.never = Term::any(grounder.tests(&puzzle.nevers)?).simplified(&allowed);
    budget.check()?;

    model.split_terms();
    if let Some(most) = effort.most_fused.filter(|_| model.flat().is_none()) {
        budget.check()?;
        model.fuse(Counts::new(&model).unique(), most, budget);
    }
    budget.check()?;
    model.heed_never();
    grounder.memory.cover(model.tables.iter().map(Vec::len).sum::<usize>() * BYTES_PER_OP)?;
    Ok((model, grounder.memory))
}

impl Effort {
    fn covers(&self, ops: usize) -> Result<(), Refusal> {
        match ops {
            _ if ops > limits::GROUND_MOVES => Err(Refusal::TooManyMoves),
            _ if ops > self.allowance => Err(Refusal::Allowance),
            _ => Ok(()),
        }
    }
}

/// With what the machines make of it.
const BYTES_PER_OP: usize = 400;

const ROUND_END: NodeId = 1;

struct Grounder<'a> {
    game: Game<'a>,
    puzzle: &'a Puzzle,
    vocabulary: Vocabulary,
    domains: Vec<Values>,
    lookups: terms::Lookups,
    labels: labels::Translations,
    /// Made when they are first needed.
    joints: Option<Arc<Joints>>,
    places: Places,
    tables: Vec<Vec<Op>>,
    nodes: Vec<Node>,
    /// For the move at hand: the node for the steps from one on, by that step's address and the scope.
    continuations: HashMap<(usize, Scope), NodeId>,
    /// The node for `after`, by the way that the move faces and the node that follows.
    endings: HashMap<(Facing, NodeId), NodeId>,
    spent: usize,
    effort: Effort,
    budget: &'a Budget,
    memory: Reservation,
}

/// The steps that remain of a move, or of a round of `repeat`.
#[derive(Clone, Copy)]
struct Rest<'a> {
    of: &'a Move,
    facing: Facing,
    steps: &'a [Step],
    is_round: bool,
}

impl<'a> Grounder<'a> {
    fn spend(&mut self, ops: usize) -> Result<(), Refusal> {
        let is_due = (self.spent + ops) >> 12 != self.spent >> 12;
        self.spent += ops;
        self.effort.covers(self.spent)?;
        if is_due {
            self.budget.check()?;
            self.memory.cover(self.spent * BYTES_PER_OP)?;
        }
        Ok(())
    }

    fn no_scope(&self) -> Scope {
        vec![Bound::Edge; self.puzzle.variables]
    }

    fn node(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn table(&mut self, ops: Vec<Op>) -> TableId {
        self.tables.push(ops);
        self.tables.len() - 1
    }

    fn add_move(&mut self, one: &'a Move, facing: Facing) -> Result<(), Refusal> {
        self.continuations.clear();
        let (rest, scope) = (Rest { of: one, facing, steps: &one.steps, is_round: false }, self.no_scope());
        let mut ops = std::mem::take(&mut self.tables[0]);
        if let Step::Slide(_) | Step::Rule(_) = one.steps[0] {
            self.choices(rest, &scope, true, &mut ops)?;
        } else {
            ops.push(Op {
                cost: self.first_cost(rest, &scope)?,
                next: self.continuation(rest, &scope)?,
                ..Op::default()
            });
        }
        self.tables[0] = ops;
        Ok(())
    }

    /// Whether the cost needs variables that later steps bind or see, and so is taken at the move's end.
    fn is_costed_late(one: &Move) -> bool {
        one.steps.len() > 1
            && one.cost.as_ref().is_some_and(|(cost, _)| !matches!(cost, crate::puzzle::Number::Literal(_)))
    }

    fn first_cost(&mut self, rest: Rest, scope: &Scope) -> Result<Cost, Refusal> {
        if Self::is_costed_late(rest.of) { Ok(Cost::Fixed(1)) } else { self.cost(rest, scope) }
    }

    fn cost(&mut self, rest: Rest, scope: &Scope) -> Result<Cost, Refusal> {
        let Some((cost, _)) = &rest.of.cost else { return Ok(Cost::Fixed(1)) };
        Ok(self.number(cost, &faced(scope, rest.of.facing, rest.facing))?.into())
    }

    /// Appends the ops of a slide or rule, each leading on to the steps after it.
    fn choices(&mut self, rest: Rest<'a>, scope: &Scope, is_first: bool, into: &mut Vec<Op>) -> Result<(), Refusal> {
        if let Step::Slide(slide) = &rest.steps[0]
            && self.is_hauled(slide)
        {
            return self.hauls(slide, rest, scope, is_first, into);
        }
        let later = Rest { steps: &rest.steps[1..], ..rest };
        let mut usual_next = None;
        let mut add = |grounder: &mut Self, mut op: Op, scope: &Scope, roam: Option<Roam>| {
            if is_first {
                op.cost = grounder.first_cost(rest, scope)?;
            }
            if rest.of.carried.is_empty() && roam.is_none() {
                op.next = match usual_next {
                    Some(next) => next,
                    None => *usual_next.insert(grounder.continuation(later, &grounder.no_scope())?),
                };
                into.push(op);
                return Ok(());
            }
            for (mut op, scope) in grounder.carry(op, scope, &rest.of.carried)? {
                op.next = grounder.continuation(later, &scope)?;
                if let Some(roam) = &roam {
                    op.next = grounder.node(Node::Roam(roam.clone(), op.next));
                }
                into.push(op);
            }
            Ok(())
        };
        match &rest.steps[0] {
            Step::Slide(slide) if slide.reach == Reach::AnyPath => {
                let ways: Vec<_> = slide.facings.0.iter().map(|facing| facing.forward()).collect();
                self.roams(slide, &ways, scope, &mut add)
            }
            Step::Slide(slide) => slide
                .facings
                .or(&rest.facing)
                .iter()
                .try_for_each(|facing| self.slides(slide, facing.forward(), scope, &mut add)),
            Step::Rule(rule) => rule
                .facings
                .or(&rest.facing)
                .iter()
                .try_for_each(|&facing| self.rule(rule, facing, false, scope, &mut add)),
            _ => unreachable!("only slides and rules have choices"),
        }
    }

    fn continuation(&mut self, rest: Rest<'a>, scope: &Scope) -> Result<NodeId, Refusal> {
        let Some(step) = rest.steps.first() else {
            return if rest.is_round { Ok(ROUND_END) } else { self.ending(rest, scope) };
        };
        let key = (std::ptr::from_ref(step) as usize, scope.clone());
        if let Some(&known) = self.continuations.get(&key) {
            return Ok(known);
        }
        self.spend(1)?;
        let later = Rest { steps: &rest.steps[1..], ..rest };
        let node = match step {
            Step::Slide(_) | Step::Rule(_) => {
                let mut ops = Vec::new();
                self.choices(rest, scope, false, &mut ops)?;
                Node::Choose(self.table(ops))
            }
            Step::SlideAll(slide) => {
                let next = self.continuation(later, scope)?;
                let ways = slide.facings.or(&rest.facing).iter().map(|facing| {
                    if self.moves_bodies(slide) {
                        return self.chosen_body_shove(slide, facing.forward(), scope, next);
                    }
                    let shove = self.shove(slide, facing.forward(), scope)?;
                    Ok(self.node(Node::Shove(shove, next)))
                });
                Node::Fork(ways.collect::<Result<_, Refusal>>()?)
            }
            Step::Choose(_) | Step::Cycle(_) => unreachable!("only the plain rules run this"),
            Step::Repeat(steps) => Node::Repeat {
                body: self.continuation(Rest { steps, is_round: true, ..rest }, scope)?,
                next: self.continuation(later, scope)?,
            },
            Step::Forced(..) | Step::SettleSteps(..) => Node::Force(
                self.forced(std::slice::from_ref(step), rest.facing, scope)?,
                self.continuation(later, scope)?,
            ),
        };
        let node = self.node(node);
        self.continuations.insert(key, node);
        Ok(node)
    }

    fn ending(&mut self, rest: Rest, scope: &Scope) -> Result<NodeId, Refusal> {
        let cost = if Self::is_costed_late(rest.of) { Some(self.cost(rest, scope)?) } else { None };
        self.ending_at(rest, cost)
    }

    /// `after`, and the move's end. A cost overrules that of the first step.
    fn ending_at(&mut self, rest: Rest, cost: Option<Cost>) -> Result<NodeId, Refusal> {
        let mut finish = FINISH;
        if let Some(cost) = cost {
            let known = self
                .nodes
                .iter()
                .rev()
                .take(256)
                .position(|node| matches!(node, Node::Finish(Some(other)) if *other == cost));
            finish = known.map_or(self.nodes.len(), |back| self.nodes.len() - 1 - back);
            self.nodes.extend(known.is_none().then_some(Node::Finish(Some(cost))));
        }
        if self.puzzle.after.is_empty() {
            return Ok(finish);
        }
        if let Some(&known) = self.endings.get(&(rest.facing, finish)) {
            return Ok(known);
        }
        let after = self.forced(&self.puzzle.after, rest.facing, &self.no_scope())?;
        let node = self.node(Node::Force(after, finish));
        self.endings.insert((rest.facing, finish), node);
        Ok(node)
    }

    fn forced(&mut self, steps: &[Step], facing: Facing, scope: &Scope) -> Result<Vec<Forced>, Refusal> {
        let ground = |step: &Step| match step {
            Step::Forced(forcing, rules, _) => {
                let mut ops = Vec::new();
                for rule in rules {
                    for &facing in rule.facings.or(&facing) {
                        self.rule(rule, facing, true, scope, &mut |_, op, _, _| {
                            ops.push(op);
                            Ok(())
                        })?;
                    }
                }
                Ok(Forced::Rules(*forcing, self.table(ops)))
            }
            Step::SettleSteps(steps, _) => self.forced(steps, facing, scope).map(Forced::Settle),
            Step::SlideAll(slide) if self.moves_bodies(slide) => {
                self.body_shove(slide, slide.facings.or(&facing)[0].forward(), scope).map(Forced::ShoveBodies)
            }
            Step::SlideAll(slide) => {
                self.shove(slide, slide.facings.or(&facing)[0].forward(), scope).map(Forced::Shove)
            }
            _ => unreachable!("the checker allows no choice here"),
        };
        steps.iter().map(ground).collect()
    }
}

/// Takes an op, with the scope that it leaves and, for a piece that roams, what follows its lifting.
type Emit<'e, 'a> = dyn FnMut(&mut Grounder<'a>, Op, &Scope, Option<Roam>) -> Result<(), Refusal> + 'e;
