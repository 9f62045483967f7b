//! What the analyses claim of single states.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::graph::{Graph, successors};
use super::{MOST_STATES, Tally};
use crate::engine::analysis::{Counts, Neighbours, Never, has_inverses};
use crate::engine::ground::{ground, relax};
use crate::engine::heuristic::rearrangement::{self, Combination, Embedding, Library, PatternDatabases};
use crate::engine::heuristic::relaxation::{Relaxation, RelaxedPlan};
use crate::engine::heuristic::{self, Candidate, Estimate, Projections, Subject, Surplus, guides, stacks};
use crate::engine::machine::{Build, Lowered, Machine};
use crate::engine::model::{Model, Term, Value, Var};
use crate::engine::reduce::Reduction;
use crate::engine::reduce::labels::Merger;
use crate::engine::reduce::symmetry::{Likeness, Quotient, Symmetry};
use crate::engine::reduce::walks::Walks;
use crate::engine::reduce::walks::pushing::{self, Pushing};
use crate::engine::solve::{Facts, recurrence};
use crate::host::{Budget, Limits, Resources};
use crate::properties::reference::reachable;
use crate::puzzle::board::{Setup, State};
use crate::puzzle::rules::Game;
use crate::search::layered::Recurrence;
use crate::search::{Allowance, Price, Space};

/// A compiled level with nothing left out of it, and its whole graph.
pub struct Audited<'a> {
    pub subject: Subject<'a>,
    pub lowered: &'a Lowered,
    pub graph: Graph,
    pub text: &'a str,
}

pub const CLAIMS: &[fn(&Audited, &mut Tally)] =
    &[estimates, projections, goal_cases, least_length, never, symmetry, neighbours, inverses, layers, walks, pushing];

fn machine<'a>(
    lowered: Option<&'a Lowered>,
    model: &'a Model,
    counts: &'a Counts,
    is_sparse: bool,
    budget: &Budget,
) -> Box<dyn Machine + 'a> {
    let build = Build { model, counts, lowered, may_rank: false, cells_per_piece: is_sparse.then_some(0) };
    build.machines(false, budget).unwrap().forward
}

pub fn check(game: Game, text: &str, tally: &mut Tally) {
    let budget = &Resources::new(Limits { threads: Some(1), ..Limits::default() }).budget();
    let lowered = Lowered::new(game, budget);
    let program = lowered.program().unwrap();
    // Any level can be left to the interpreter, with a relaxation of its moves for the analyses.
    let models = [ground(program, Default::default(), budget), relax(program, Default::default(), budget)];
    let has_steps = |nth: &usize| *nth == 0 || models[0].is_err() || program.has_later_steps();
    for (model, _memory) in (0..2).filter(has_steps).filter_map(|nth| models[nth].as_ref().ok()) {
        check_model(&lowered, model, budget, text, tally);
    }
    match Merger::of(program) {
        Some(merger) => merged_labels(game, &merger, text, tally),
        None => tally.met("labels kept"),
    }
}

/// By the plain rules, a state has the same moves with its labels merged, and is a goal or not in both.
fn merged_labels(game: Game, merger: &Merger, text: &str, tally: &mut Tally) {
    let setup = &merger.apply(game.setup);
    let merged_game = Game { setup, ..game };
    let merged = |state: &State| merger.apply(&Setup { start: state.clone(), ..game.setup.clone() }).start;
    for (state, _) in reachable(game, MOST_STATES).unwrap_or_default() {
        let twin = merged(&state);
        let ends = |game: Game, state: &State| -> HashSet<_> {
            let all = game.moves(state).unwrap().into_iter().map(|outcome| (merged(&outcome.state), outcome.cost));
            all.filter(|end| end.0 != twin).collect()
        };
        assert!(ends(game, &state) == ends(merged_game, &twin), "{text}");
        assert_eq!(game.is_goal(&state).ok(), merged_game.is_goal(&twin).ok(), "{text}");
    }
    tally.met("labels merged");
}

fn check_model(lowered: &Lowered, model: &Model, budget: &Budget, text: &str, tally: &mut Tally) {
    if model.flat().is_none() && Facts::of(model).projection(model).is_some() {
        tally.met("steps projected away");
    }
    let facts = &Facts::of(model);
    let machine = &*machine(Some(lowered), model, &facts.counts, text.len().is_multiple_of(2), budget);
    let graph = Graph::of(machine, machine.pack(&model.start), budget);
    let allowance = &Allowance::new(Allowance::UNLIMITED, budget);
    let subject = Subject { model, facts, program: lowered.program(), machine, budget, allowance };
    let audited = Audited { subject, lowered, graph, text };
    CLAIMS.iter().for_each(|claim| claim(&audited, tally));
}

/// Every estimate, and pattern databases at each size.
fn estimates(&Audited { subject, ref graph, text, .. }: &Audited, tally: &mut Tally) {
    let mut candidates = heuristic::candidates(subject, &Library::default());
    candidates.extend(stacks::candidates(subject));
    for combination in [Combination::Greatest, Combination::Sum] {
        let Ok(level) = Embedding::new(subject.model, subject.facts, combination) else { continue };
        if matches!(level.likeness, rearrangement::Likeness::Checked(_)) {
            tally.met("checked moves");
        }
        if level.puzzle.rations > 0 {
            tally.met("rationed moves");
        }
        if level.puzzle.is_additive() && level.puzzle.rations < level.rations.most {
            tally.met("a ration ruled out");
        }
        let sizes = level.puzzle.least_group().into_iter().flat_map(|least| least..5);
        for size in sizes.take_while(|&size| level.puzzle.table_work(size).is_some()) {
            let tables = PatternDatabases::new(&level.puzzle, size, subject.budget).unwrap();
            let kind = tables.kind();
            candidates.push(Candidate {
                kind,
                heuristic: level.heuristic(subject, move |pieces, rations| tables.estimate(pieces, rations)),
            });
        }
    }
    for Candidate { kind, heuristic } in candidates {
        if graph.check_estimates(&*heuristic, &format!("{kind:?}\n{text}")) {
            tally.met(match kind {
                Estimate::PatternDatabases { are_added, views: 1, .. } => format!("are_added: {are_added}"),
                Estimate::PatternDatabases { are_added, .. } => format!("are_added: {are_added}, with views"),
                Estimate::Stacks(_) if subject.model.flat().is_none() => "Stacks of a program".to_owned(),
                _ => format!("estimate {kind:?}"),
            });
        }
    }
    if Surplus::new(subject).is_some_and(|surplus| graph.check_estimates(&surplus, text)) {
        tally.met("estimate by counts");
    }
    graph.check_guide(&guides::Shortfall(subject), text);
    if Relaxation::new(subject).is_some_and(|relaxation| graph.check_guide(&RelaxedPlan(relaxation), text)) {
        tally.met("dead even when relaxed");
    }
}

fn projections(audited: &Audited, tally: &mut Tally) {
    projections_with(audited, &[], tally);
}

/// No state on a way to a goal has a mutex, every such way has each landmark, and each cost partition is admissible, whichever state it is made for.
fn projections_with(
    &Audited { subject, ref graph, text, .. }: &Audited,
    twins: &[foldhash::HashMap<Var, Var>],
    tally: &mut Tally,
) {
    let Some(mut projections) = Projections::new(subject, twins) else { return };
    for (state, distance) in graph.states.iter().zip(&graph.distances) {
        assert!(distance.is_none() || projections.admits(state), "a live state has a mutex: {text}");
    }
    if graph.check_guide(&projections, text) {
        tally.met("dead by mutexes");
    }
    // A state of a program or of a quotient is not all that a way has passed.
    let landmarks = projections.landmarks().filter(|_| subject.model.is_flat() && twins.is_empty());
    for &(var, value) in landmarks.iter().flat_map(|own| &own.facts) {
        let lacks = |state: usize| subject.machine.unpack(&graph.states[state])[var as usize] != u64::from(value);
        let (mut open, mut met) = (vec![0], HashSet::from([0]));
        while let Some(state) = open.pop() {
            assert!(graph.distances[state] != Some(Price::ZERO), "a way passes a landmark by: {text}");
            open.extend(graph.edges[state].iter().map(|edge| edge.0).filter(|&next| lacks(next) && met.insert(next)));
        }
        tally.met("landmarks");
    }
    for (nth, work) in [1 << 2, 1 << 6, 1 << 8, 1 << 12].into_iter().enumerate() {
        projections.grow(&[(&graph.states[nth * graph.states.len() / 4], Price::ZERO)], work).unwrap();
        if graph.check_estimates(&projections, text) {
            tally.met("cost partitions");
        }
    }
    graph.check_one_by_one(&projections, text);
}

/// Each goal state is one of the cases, and is listed if any are.
fn goal_cases(
    &Audited { subject: Subject { model, facts, machine, budget, allowance, .. }, ref graph, text, .. }: &Audited,
    tally: &mut Tally,
) {
    let (cases, known) = (facts.goal.cases(model), Neighbours::new(model, allowance));
    let constrained = |known| facts.goal.constrained_states(model, &facts.counts, known);
    let lists = [facts.goal_states.clone(), constrained(None), constrained(known.as_ref())];
    if lists[1].is_some() {
        tally.met("goals by constraints");
    }
    // The start alone may be a state that `never` forbids.
    for goal in graph.states[1..].iter().filter(|state| machine.expander(budget).is_goal(state).unwrap()) {
        let values = machine.unpack(goal);
        assert!(
            cases.iter().any(|case| case.iter().all(|(&var, own)| own.has(values[var as usize] as Value))),
            "{text}"
        );
        assert!(facts.goal.parts.iter().all(|part| part.holds(&|var| values[var as usize]) == Ok(true)), "{text}");
        assert!(lists.iter().flatten().all(|list| list.contains(&values)), "{text}");
    }
}

/// No solution has fewer moves than the counts of pieces allow.
fn least_length(&Audited { subject: Subject { facts, .. }, ref graph, text, .. }: &Audited, tally: &mut Tally) {
    let (Some(countdown), Some(best)) = (facts.countdown(), graph.distances[0]) else { return };
    assert!(countdown.moves <= best.moves && (!countdown.is_exact || countdown.moves == best.moves), "{text}");
    if countdown.moves > 1 && facts.counts.steady.is_empty() {
        tally.met("least length without a steady count");
    }
}

/// After any op, the cases of `never` that it can affect say the same as the whole.
fn never(&Audited { subject: Subject { model, machine, .. }, ref graph, text, .. }: &Audited, tally: &mut Tally) {
    let Some(ops) = model.flat().filter(|_| model.never != Term::FALSE) else { return };
    let never = Never::new(model);
    for (before, op) in graph.states.iter().map(|state| machine.unpack(state)).cartesian_product(ops) {
        let Ok(outcome) = op.outcome(&model.vocabulary, &|var| before[var as usize]) else { continue };
        let mut after = before.clone();
        op.writes.iter().zip(outcome.written).for_each(|(write, value)| after[write.0 as usize] = value);
        let read = |var: Var| after[var as usize];
        let by_cases = never.holds(op.writes.iter().map(|write| write.0), &read);
        assert_eq!(by_cases, model.never.holds(&read), "{text}");
        if by_cases == Ok(true) && model.never.disjuncts().len() > 1 {
            tally.met("never by cases");
        }
        if by_cases == Ok(true) && never.looks_inside_cases() {
            tally.met("never by parts of a case");
        }
    }
}

/// A state and the one that stands for it have the same moves, and are both goals or neither.
fn symmetry(&Audited { subject: whole, lowered, ref graph, text }: &Audited, tally: &mut Tally) {
    let Subject { model, facts, budget, .. } = whole;
    let Some(symmetry) = Symmetry::find(model, lowered.program(), whole.allowance, budget) else {
        return tally.met("no symmetry");
    };
    tally.met(if let Likeness::Lines(..) = symmetry.likeness { "symmetry Lines" } else { "symmetry Turns" });
    if !model.is_flat() {
        tally.met("symmetry of a program");
    }
    let quotient = Quotient::new(model, machine(Some(lowered), model, &facts.counts, false, budget), Some(symmetry));
    // Twins need not be reachable, and the estimates must hold for them too.
    let (subject, twins) =
        (Subject { machine: quotient.machine(), ..whole }, Graph::of(&quotient, quotient.start(), budget));
    let of_twins = Audited { subject, lowered, graph: twins, text };
    estimates(&of_twins, tally);
    projections_with(&of_twins, &quotient.generators(), tally);
    let twin = |state: &[u64]| quotient.pack(&whole.machine.unpack(state));
    for (state, edges) in graph.states.iter().zip(&graph.edges) {
        let images: BTreeSet<_> = edges.iter().map(|&(next, price)| (twin(&graph.states[next]), price)).collect();
        assert_eq!(images, successors(&quotient, &twin(state), budget).into_iter().collect(), "{text}");
        assert_eq!(
            whole.machine.expander(budget).is_goal(state),
            quotient.expander(budget).is_goal(&twin(state)),
            "{text}"
        );
    }
}

/// No state has neighbours that are ruled out.
fn neighbours(
    &Audited { subject: Subject { model, machine, budget, allowance, .. }, ref graph, text, .. }: &Audited,
    tally: &mut Tally,
) {
    let Some(known) = Neighbours::new(model, allowance) else { return };
    if let Some(narrowed) = known.spelled_out(model) {
        let counts = Counts::new(&narrowed);
        let other = self::machine(None, &narrowed, &counts, false, budget);
        let ends = |machine: &dyn Machine, values: &[u64]| {
            let all = successors(machine, &machine.pack(values), budget).into_iter();
            all.map(|(state, price)| (machine.unpack(&state), price)).collect::<BTreeSet<_>>()
        };
        for values in graph.states.iter().map(|state| machine.unpack(state)) {
            assert_eq!(ends(machine, &values), ends(&*other, &values), "{text}");
        }
        tally.met("neighbours spelled out");
    }
    for values in graph.states.iter().map(|state| machine.unpack(state)) {
        let value = |var: Var| values[var as usize] as Value;
        assert!(known.ties().all(|((a, b), allowed)| allowed[usize::from(value(a))].has(value(b))), "{text}");
    }
}

/// Where moves are said to undo each other, each edge has a reverse.
fn inverses(&Audited { subject: Subject { model, allowance, .. }, ref graph, text, .. }: &Audited, tally: &mut Tally) {
    let by_neighbours = Neighbours::new(model, allowance).is_some_and(|own| own.are_moves_reversible(model, allowance));
    if !by_neighbours && !has_inverses(model) {
        return tally.met("one way");
    }
    tally.met(if by_neighbours { "reversible" } else { "inverse ops" });

    // No move leads back to a start that `never` forbids. Ops that are each other's inverse do not claim so.
    let is_start_barred = !by_neighbours && model.never.holds(&|var| model.start[var as usize]) != Ok(false);
    for (from, edges) in graph.edges.iter().enumerate().skip(is_start_barred.into()) {
        assert!(edges.iter().all(|&(to, _)| graph.edges[to].iter().any(|back| back.0 == from)), "{text}");
    }
}

/// No move leads to a layer that a stored search has forgotten.
fn layers(&Audited { subject: Subject { model, budget, .. }, ref graph, text, .. }: &Audited, tally: &mut Tally) {
    let recurrence = recurrence(model, budget);
    let most_back = match recurrence {
        Recurrence::Never => 0,
        Recurrence::LastTwo => 2,
        Recurrence::Anywhere => return,
    };
    tally.met(format!("recurrence {recurrence:?}"));
    // States are numbered breadth first.
    let mut depths = vec![0];
    for (from, edges) in graph.edges.iter().enumerate() {
        for &(to, _) in edges {
            depths.resize(depths.len().max(to + 1), depths[from] + 1);
            assert!(depths[to] + most_back > depths[from], "{text}");
        }
    }
}

/// Each state that is left when walks are compressed is a real one, at its true distance from the goal.
fn walks(&Audited { subject, ref graph, text, .. }: &Audited, tally: &mut Tally) {
    let Subject { model, facts, machine, budget, .. } = subject;
    let Ok(walks) = Walks::new(model, &facts.counts, facts.distances.as_ref()) else { return };
    let compressed = Graph::of(&walks, walks.start(), budget);
    let truth: HashMap<_, _> = graph.states.iter().map(|state| machine.unpack(state)).zip(&graph.distances).collect();
    for (state, distance) in compressed.states.iter().zip(&compressed.distances) {
        assert_eq!(truth.get(&walks.machine().unpack(state)), Some(&distance), "{text}");
    }
    compressed.check_estimates(&walks, text);
    for candidate in heuristic::candidates(Subject { machine: walks.machine(), ..subject }, &Library::default()) {
        compressed.check_estimates(&*candidate.heuristic, text);
    }
    tally.met(if walks.has_guards() { "guarded walks" } else { "plain walks" });
    if walks.contract(1) {
        assert_eq!(Graph::of(&walks, walks.start(), budget).edges, compressed.edges, "{text}");
        tally.met("corridors");
    }
    if walks.has_last_walks() {
        tally.met("last walks");
    }
}

fn pushing(
    &Audited { subject: Subject { model, facts, machine, budget, .. }, ref graph, text, .. }: &Audited,
    tally: &mut Tally,
) {
    let Some(pushing) = Pushing::new(model, &facts.counts, &facts.goal) else { return tally.met("no pushing") };
    let states = graph.states.iter().map(|state| machine.unpack(state)).zip(graph.distances.iter().copied());
    pushing::audit::audit(&pushing, states, budget, text).into_iter().for_each(|claim| tally.met(claim));
}
