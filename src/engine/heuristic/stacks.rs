//! Pattern databases for whole rows or columns, such as the tubes of a ball sort. Each move is charged to one line,
//! so their distances add up; and no more lines can end alike than there are pieces for.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Candidate, Estimate, Pricing, Subject};
use crate::engine::analysis::{Instances, Network, Scenes, without_counters};
use crate::engine::model::{EMPTY, Lists, Model, Op, Term, Value, Values, Var, Vars};
use crate::engine::reduce::symmetry;
use crate::host::Reservation;
use crate::puzzle::Axis;
use crate::search::{Allowance, Heuristic, Price};

const MOST_PATTERNS: usize = 1 << 17;
/// Each pattern of a line is tried against all of its rules.
const MOST_RULES: usize = 1 << 13;
const MOST_ENDS: usize = 64;
const MOST_INSTANCES: usize = 1 << 24;
/// A pattern is looked up as one number, with a byte for each cell.
const MOST_CELLS: usize = 16;
const MOST_LINES: usize = 64;
/// About what a pattern takes, with its edges, while a table is made.
const PATTERN_BYTES: usize = 256;

/// What is in each cell of a line.
type Pattern = SmallVec<[Value; MOST_CELLS]>;

/// What a move does to one line, with all else forgotten.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Rule {
    before: SmallVec<[Values; MOST_CELLS]>,
    after: SmallVec<[Option<Value>; MOST_CELLS]>,
    length: u64,
}

/// What one line can do, and where it may end. Lines that agree in this share a table.
#[derive(PartialEq)]
struct Projection {
    rules: HashSet<Rule>,
    /// On the places of the line. It speaks of each, so it also tells their number.
    goal: Vec<Term>,
}

struct Table {
    /// Of the patterns that the line can come to.
    numbers: HashMap<u128, u32>,
    /// For each pattern, the length to the furthest end that it can reach, if there is one.
    furthest: Vec<Option<u64>>,
    /// For each pattern, the ends that are nearer, and by how much.
    savings: Lists<(u8, u64)>,
    _memory: Reservation,
}

fn key(values: impl Iterator<Item = Value>) -> u128 {
    values.fold(0, |key, value| key << Value::BITS | u128::from(value))
}

struct Stacks<'a> {
    subject: Subject<'a>,
    pricing: Pricing,
    /// The variables of each line, and its table.
    lines: Vec<(Vec<Var>, usize)>,
    tables: Vec<Table>,
    /// For each end, how many lines can have it at once.
    room: Vec<usize>,
}

pub fn candidates(subject: Subject) -> Vec<Candidate> {
    let candidate =
        |axis| Some(Candidate { kind: Estimate::Stacks(axis), heuristic: Box::new(Stacks::new(subject, axis)?) });
    [Axis::Row, Axis::Column].into_iter().filter_map(candidate).collect()
}

impl<'a> Stacks<'a> {
    fn new(subject: Subject<'a>, axis: Axis) -> Option<Stacks<'a>> {
        let Subject { model, facts, allowance, .. } = subject;
        let domain = |var: Var| model.domains[var as usize];
        let live =
            |line: Vec<usize>| line.into_iter().map(|cell| cell as Var).filter(|&var| domain(var).only().is_none());
        let lines = symmetry::lines(model, axis).into_iter().map(|line| live(line).collect_vec());
        let lines = lines.filter(|vars| !vars.is_empty()).collect_vec();
        if !(2..=MOST_LINES).contains(&lines.len()) || lines.iter().any(|vars| vars.len() > MOST_CELLS) {
            return None;
        }
        let goals = lines.iter().map(|vars| own_goal(subject, vars)).collect_vec();
        // Where the goal speaks only of single cells, the distances of single pieces know as much.
        if goals.iter().flatten().all(|term| matches!(term, Term::In(..))) {
            return None;
        }
        let pricing = Pricing::of(model);
        let rules = project(model, &lines, pricing, allowance)?;
        let projections = rules.into_iter().zip(goals).map(|(rules, goal)| Projection { rules, goal });
        let mut kinds: Vec<(Projection, Vec<Pattern>)> = Vec::new();
        let mut tabled = Vec::new();
        for (vars, projection) in lines.iter().zip(projections) {
            let kind = kinds.iter().position(|kind| kind.0 == projection).unwrap_or(kinds.len());
            if kind == kinds.len() {
                kinds.push((projection, Vec::new()));
            }
            kinds[kind].1.push(vars.iter().map(|&var| model.start[var as usize] as Value).collect());
            tabled.push((vars.clone(), kind));
        }
        let room = |end: &Pattern| {
            let limited = end.iter().counts().into_iter().filter(|(value, _)| !facts.counts.may_rise.has(**value));
            limited.map(|(&value, needed)| facts.counts.of(value) / needed).min().unwrap_or(usize::MAX)
        };
        let mut ends = Vec::new();
        let table = |(projection, starts): &(Projection, Vec<Pattern>)| {
            Table::new(projection, starts, &room, &mut ends, subject)
        };
        let tables = kinds.iter().map(table).collect::<Option<_>>()?;
        Some(Stacks { subject, pricing, lines: tabled, tables, room: ends.iter().map(room).collect() })
    }
}

/// The parts of the goal that read only one line, with its places for variables.
fn own_goal(Subject { model, facts, .. }: Subject, vars: &[Var]) -> Vec<Term> {
    let place = |var: Var| vars.iter().position(|&own| own == var).map(|place| place as Var);
    let cells = vars.iter().zip(0..).map(|(&var, place)| Term::In(place, facts.goal.allowed[var as usize]));
    let own =
        facts.goal.parts.iter().filter(|term| !term.may_fault() && term.every_read(&mut |var, _| place(var).is_some()));
    cells.chain(own.map(|term| term.rewritten(&|var| (place(var).unwrap_or(0), model.domains[var as usize])))).collect()
}

/// The image of every move on every line that it changes. The later steps of a move cost nothing.
fn project(model: &Model, lines: &[Vec<Var>], pricing: Pricing, allowance: &Allowance) -> Option<Vec<HashSet<Rule>>> {
    let mut places = vec![None; model.start.len()];
    for (line, vars) in lines.iter().enumerate() {
        vars.iter().enumerate().for_each(|(place, &var)| places[var as usize] = Some((line, place)));
    }
    let later = model.later.as_ref().map_or(&[][..], |later| &later.ops);
    let [firsts, later] = [&model.moves[..], later].map(|ops| without_counters(model, ops));
    let writes_lines = |op: &&Op| op.writes.iter().any(|write| places[write.0 as usize].is_some());
    let paying = firsts.iter().filter(writes_lines).count();
    let all = Instances::of_each(model, firsts.iter().chain(&*later).filter(writes_lines), MOST_INSTANCES)?;

    let (mut rules, mut scenes) = (vec![HashSet::default(); lines.len()], Scenes::new(model));
    for (number, instances) in all.iter().enumerate() {
        allowance.spend(8)?;
        let (op, mut vars) = (instances.op(), Vars::new());
        instances.mention(&mut vars);
        let written = || op.writes.iter().filter_map(|write| Some((write.0, places[write.0 as usize]?.0)));
        // Putting a piece down can be put off for free; taking one up cannot.
        let payer = written().min_by_key(|&(var, _)| op.allowed(var, &model.domains).has(EMPTY)).map(|own| own.1);
        for line in written().map(|own| own.1).dedup() {
            let place = |var: &Var| places[*var as usize].filter(|own| own.0 == line).map(|own| own.1);
            let pays = payer == Some(line) && number < paying;
            let context = vars.iter().map(|var| place(var).unwrap_or(usize::MAX)).chain([line, pays.into()]);
            if !scenes.is_new(&[op], vars.clone(), context) {
                continue;
            }
            instances.pay(allowance)?;
            let mut rule = Rule {
                before: lines[line].iter().map(|&var| op.allowed(var, &model.domains)).collect(),
                after: SmallVec::from_elem(None, lines[line].len()),
                length: if pays { pricing.length(op).min(u32::MAX.into()) } else { 0 },
            };
            let own = instances.vars.iter().enumerate().filter_map(|(nth, var)| Some((nth, place(var)?))).collect_vec();
            let mut seen = HashSet::default();
            let is_harmless = instances.each(|before, after| {
                let [old, new] =
                    [before, after].map(|values| key(own.iter().filter_map(|own| values.get(own.0).copied())));
                if seen.insert((old, new)) {
                    for &(nth, place) in &own {
                        (rule.before[place], rule.after[place]) = (Values::of(before[nth]), after.get(nth).copied());
                    }
                    rules[line].insert(rule.clone());
                }
            });
            if !is_harmless || rules[line].len() > MOST_RULES {
                return None;
            }
        }
    }
    Some(rules)
}

impl Table {
    /// `ends` numbers the patterns that lines may end in, for all tables.
    fn new(
        line: &Projection,
        starts: &[Pattern],
        room: &dyn Fn(&Pattern) -> usize,
        ends: &mut Vec<Pattern>,
        Subject { budget, allowance, .. }: Subject,
    ) -> Option<Table> {
        let (mut memory, rules) = (budget.resources.reservation(), line.rules.iter().collect_vec());
        let mut patterns = starts.iter().unique().cloned().collect_vec();
        let mut numbers: HashMap<u128, u32> = patterns.iter().map(|own| key(own.iter().copied())).zip(0..).collect();
        let (mut backward, mut own_ends, mut from) = (Vec::new(), Vec::new(), 0);
        while let Some(pattern) = patterns.get(from as usize).cloned() {
            if patterns.len() > MOST_PATTERNS || backward.len() > 16 * MOST_PATTERNS {
                return None;
            }
            memory.cover(patterns.len() * PATTERN_BYTES + backward.len() * 64).ok()?;
            for rule in rules.iter().filter(|own| own.before.iter().zip(&pattern).all(|(all, &value)| all.has(value))) {
                let next: Pattern = pattern.iter().zip(&rule.after).map(|(&old, new)| new.unwrap_or(old)).collect();
                let to = *numbers.entry(key(next.iter().copied())).or_insert(patterns.len() as u32);
                backward.push((to, from, rule.length));
                if to as usize == patterns.len() {
                    // Paid for when it is met, so that a hopeless table is given up early.
                    allowance.spend(16 + rules.len() as u64 / 32)?;
                    patterns.push(next);
                }
            }
            let read = |place: Var| pattern[place as usize].into();
            if line.goal.iter().all(|term| term.holds(&read) != Ok(false)) && room(&pattern) > 0 {
                own_ends.push(pattern);
            }
            from += 1;
        }
        own_ends.sort_unstable();
        ends.extend(own_ends.iter().filter(|end| !ends.contains(end)).take(MOST_ENDS + 1).cloned().collect_vec());
        if ends.len() > MOST_ENDS {
            return None;
        }
        allowance.spend((own_ends.len() * (patterns.len() + backward.len() / 4)) as u64)?;
        let network = Network::new(patterns.len(), backward.into_iter());
        let mut lengths = Vec::new();
        for end in &own_ends {
            let to_end = network.lengths_from([numbers[&key(end.iter().copied())] as usize]);
            let number = ends.iter().position(|own| own == end)? as u8;
            lengths.extend(to_end.iter().enumerate().filter_map(|(from, own)| Some((from, number, (*own)?))));
            memory.cover(patterns.len() * PATTERN_BYTES + lengths.len() * 64).ok()?;
        }

        let mut furthest = vec![None; patterns.len()];
        lengths.iter().for_each(|&(from, _, length)| furthest[from] = furthest[from].max(Some(length)));
        let savings = lengths.iter().filter_map(|&(from, end, length)| Some((from, (end, furthest[from]? - length))));
        let savings = Lists::new(patterns.len(), savings.filter(|(_, (_, saving))| *saving > 0));
        Some(Table { numbers, furthest, savings, _memory: memory })
    }
}

impl Heuristic for Stacks<'_> {
    fn work(&self) -> u64 {
        self.subject.reading_work() + self.lines.len() as u64 / 4
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut savings: Vec<(u8, u64)> = Vec::new();
        self.subject.raise_by_values(states, estimates, |values| {
            let (mut furthest, mut nearest) = (0, 0);
            savings.clear();
            for (vars, table) in &self.lines {
                let table = &self.tables[*table];
                // Of a pattern that the start cannot reach nothing is known: the twin of a live state may have it.
                let pattern = key(vars.iter().map(|&var| values[var as usize] as Value));
                let Some(&number) = table.numbers.get(&pattern) else { continue };
                let (most, own) = (table.furthest[number as usize]?, table.savings.of(number as usize));
                furthest += most;
                nearest += most - own.iter().map(|saving| saving.1).max().unwrap_or(0);
                savings.extend(own);
            }
            // Each end goes to the lines that gain most by it.
            savings.sort_unstable();
            let taken = savings
                .chunk_by(|a, b| a.0 == b.0)
                .flat_map(|own| own.iter().rev().take(self.room[usize::from(own[0].0)]));
            let saved: u64 = taken.map(|saving| saving.1).sum();
            Some(self.pricing.price(furthest.saturating_sub(saved).max(nearest)))
        });
    }
}
