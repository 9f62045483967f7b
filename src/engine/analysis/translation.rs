//! A model as a finite-domain task. It forgets `never`, wide counters, and guards that read too much. The later steps
//! of a move are operators that cost nothing.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Facts;
use crate::engine::model::{Model, Op, Source, Value, Values, Var};
use crate::search::Allowance;
use crate::task::{Change, ConditionId, Fact, Mutexes, Operator, Task};

/// The mutexes take a bit for each pair of facts.
const MOST_FACTS: usize = 1 << 12;
const MOST_OPERATORS: usize = 1 << 19;
/// A guard is kept if that splits its op into no more cases.
const MOST_CASES: usize = 256;
/// It is also split on what it overwrites if that makes no more than these.
const FEW_CASES: usize = 4;
/// The work of making one operator.
const OPERATOR_WORK: u64 = 4;
/// Where later steps are free, mutexes take many more rounds and say less. So their work counts so many times.
const TIMES_WITH_STEPS: u64 = 32;

/// The task's name for each of a model's variables and values.
pub struct Translation {
    /// The variables that are kept, each with the fact of each value.
    vars: Vec<(Var, Vec<Fact>)>,
    /// By variable, its place among those.
    places: Vec<Option<usize>>,
}

impl Translation {
    /// `length` is the least that an op adds to the length of a way, and `symmetries` are maps of the variables.
    pub fn new(
        model: &Model,
        facts: &Facts,
        length: &dyn Fn(&Op) -> u64,
        symmetries: &[HashMap<Var, Var>],
        allowance: &Allowance,
    ) -> Option<(Translation, Task)> {
        let kept = || model.live_vars().filter(|&var| model.vocabulary.wide(var).is_none());
        let fact_count: usize = kept().map(|var| model.domains[var as usize].len()).sum();
        if !(1..=MOST_FACTS).contains(&fact_count) || model.ops().count() > MOST_OPERATORS {
            return None;
        }
        let ops = model.ops().collect_vec();
        let splits: Vec<_> = ops.iter().map(|op| split_vars(model, op)).collect::<Option<_>>()?;
        let cases = ops.iter().zip(&splits).map(|(op, vars)| op.cases(vars, &model.domains));
        let cases = Some(cases.fold(0, usize::saturating_add)).filter(|&cases| cases <= MOST_OPERATORS)?;
        let times = if model.is_flat() { 1 } else { TIMES_WITH_STEPS };
        allowance.spend(cases as u64 * OPERATOR_WORK + Mutexes::work(cases, fact_count) * times)?;

        let (mut task, mut names) =
            (Task::default(), Translation { vars: Vec::new(), places: vec![None; model.start.len()] });
        for var in kept() {
            let (domain, mut own) = (model.domains[var as usize], vec![0; Values::LIMIT]);
            domain
                .iter()
                .zip(task.add_variable(domain.len())..)
                .for_each(|(value, fact)| own[usize::from(value)] = fact);
            names.places[var as usize] = Some(names.vars.len());
            names.vars.push((var, own));
        }
        task.start = names.state(&model.start);

        let mut builder = Builder { model, names: &names, task, known: HashMap::default() };
        let mut split = Vec::new();
        for (nth, (&op, vars)) in ops.iter().zip(&splits).enumerate() {
            allowance.check()?;
            op.clone().split(vars, &model.domains, &model.vocabulary, &mut split);
            let length = |case: &Op| if nth < model.moves.len() { length(case) } else { 0 };
            split.drain(..).try_for_each(|case| builder.add_operator(&case, length(&case)))?;
        }
        let mut task = builder.task;
        names.add_goal(model, facts, &mut task);
        task.groups = facts.counts.unique().iter().map(|value| names.places_of(model, value)).collect();
        task.symmetries = symmetries.iter().map(|map| names.fact_map(model, map)).collect();
        Some((names, task))
    }

    /// The facts of a state that is given as a value for each variable.
    pub fn state(&self, values: &[u64]) -> Vec<Fact> {
        self.vars.iter().map(|(var, facts)| facts[values[*var as usize] as usize]).collect()
    }

    /// `None` for a variable that is forgotten.
    #[inline]
    pub fn fact(&self, var: Var, value: u64) -> Option<Fact> {
        self.places[var as usize].map(|place| self.vars[place].1[value as usize])
    }

    fn facts(&self, var: Var, values: Values) -> impl Iterator<Item = Fact> + Clone {
        let own = self.places[var as usize].map(|place| &self.vars[place].1);
        own.into_iter().flat_map(move |facts| values.iter().map(|value| facts[usize::from(value)]))
    }

    fn places_of(&self, model: &Model, value: Value) -> Vec<Fact> {
        let on_board = self.vars.iter().map(|own| own.0).filter(|&var| !model.vocabulary.is_counter(var));
        on_board.flat_map(|var| self.facts(var, model.domains[var as usize] & Values::of(value))).collect()
    }

    fn fact_map(&self, model: &Model, map: &HashMap<Var, Var>) -> Vec<Fact> {
        let images = |&(var, _): &(Var, _)| self.facts(*map.get(&var).unwrap_or(&var), model.domains[var as usize]);
        self.vars.iter().flat_map(images).collect()
    }

    fn add_goal(&self, model: &Model, facts: &Facts, task: &mut Task) {
        let (goals, is_on_board) = (facts.goals(model), |var: Var| !model.vocabulary.is_counter(var));
        let pinned = self
            .vars
            .iter()
            .filter(|own| is_on_board(own.0))
            .filter_map(|own| facts.goal.allowed[own.0 as usize].only());
        // Where the goal names the places of all that it allows of a value, no other place has it.
        let placed = pinned.counts().into_iter().filter(|&(value, count)| facts.goal.bounds(value).1 <= count);
        let placed: Values = placed.map(|own| own.0).collect();
        for &(var, _) in &self.vars {
            let listed = goals.map_or(Values::ALL, |all| all.iter().map(|goal| goal[var as usize] as Value).collect());
            let allowed = facts.goal.allowed[var as usize];
            let wanted =
                listed & if is_on_board(var) && allowed.only().is_none() { allowed & !placed } else { allowed };
            task.unwanted.extend(self.facts(var, model.domains[var as usize] & !wanted));
        }
        for ((a, b), supports) in facts.goal.ties(model) {
            for value in model.domains[a as usize].iter() {
                let others = self.facts(b, model.domains[b as usize] & !supports[usize::from(value)]);
                task.unwanted_pairs.extend(self.facts(a, Values::of(value)).cartesian_product(others));
            }
        }
    }
}

/// The variables on which an op is split, so that it writes only constants. `None` if it cannot be.
fn split_vars(model: &Model, op: &Op) -> Option<SmallVec<[Var; 8]>> {
    let is_narrow = |vars: &[Var]| vars.iter().all(|&var| model.vocabulary.wide(var).is_none());
    let mut needed = SmallVec::new();
    for (_, source) in op.writes.iter().filter(|write| is_narrow(&[write.0])) {
        match source {
            Source::Copy(from) if !needed.contains(from) => needed.push(*from),
            Source::Computed(term) if !term.reads(&mut needed, 16) => return None,
            _ => {}
        }
    }
    let mut all = needed.clone();
    let is_small = op.terms().all(|term| term.reads(&mut all, 16)) && is_narrow(&all);
    let fits = is_small && op.cases(&all, &model.domains) <= MOST_CASES.max(op.cases(&needed, &model.domains));
    let vars = if fits { all } else { needed };

    // An op that overwrites a variable does something else for each old value, and each case can have its own costs.
    let overwritten = op.writes.iter().map(|write| write.0).filter(|var| !vars.contains(var));
    let finer: SmallVec<[Var; 8]> = vars.iter().copied().chain(overwritten).collect();
    if is_narrow(&finer) && op.cases(&finer, &model.domains) <= FEW_CASES {
        return Some(finer);
    }
    is_narrow(&vars).then_some(vars)
}

struct Builder<'a> {
    model: &'a Model,
    names: &'a Translation,
    task: Task,
    known: HashMap<(Var, Values), ConditionId>,
}

impl Builder<'_> {
    fn condition(&mut self, var: Var, values: Values) -> ConditionId {
        *self.known.entry((var, values)).or_insert_with(|| self.task.condition(self.names.facts(var, values)))
    }

    /// `None` if it may raise an error, or write a value that its variable was thought never to have.
    fn add_operator(&mut self, op: &Op, length: u64) -> Option<()> {
        let (domains, places) = (&self.model.domains, &self.names.places);
        if op.tests.iter().any(|test| op.allowed(test.0, domains).is_empty()) {
            return Some(());
        }
        let (prevails, changes) = Default::default();
        let mut operator = Operator { prevails, changes, cost: length.min(u32::MAX.into()) as u32 };
        for (var, source) in op.writes.iter().filter(|write| places[write.0 as usize].is_some()) {
            let new = match *source {
                Source::Const(new) => Some(new),
                Source::Copy(from) => op.allowed(from, domains).only(),
                Source::Computed(_) => None,
            };
            let new = new.filter(|&new| domains[*var as usize].has(new))?;
            let (before, after) =
                (self.condition(*var, op.allowed(*var, domains)), self.condition(*var, Values::of(new)));
            operator.changes.push(Change { before, after });
        }
        for &(var, _) in op.tests.iter().filter(|test| op.write_to(test.0).is_none()) {
            if places[var as usize].is_some() {
                operator.prevails.push(self.condition(var, op.allowed(var, domains)));
            }
        }
        if !operator.changes.is_empty() {
            self.task.operators.push(operator);
        }
        Some(())
    }
}
