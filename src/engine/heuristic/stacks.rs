//! Pattern databases for whole rows or columns, such as the tubes of a ball sort. Each move is charged to one line,
//! so their distances add up; and no more lines can end alike than there are pieces for.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Candidate, Estimate, Pricing, Subject};
use crate::engine::analysis::Instances;
use crate::engine::model::{EMPTY, Lists, Model, Op, Term, Value, Values, Var};
use crate::engine::reduce::symmetry;
use crate::host::Reservation;
use crate::puzzle::Axis;
use crate::search::{Allowance, Heuristic, Price};

const MOST_PATTERNS: usize = 1 << 20;
/// Each pattern of a line is tried against all of its rules.
const MOST_RULES: usize = 1 << 13;
const MOST_ENDS: usize = 64;
const MOST_INSTANCES: usize = 1 << 22;
const MOST_CELLS: usize = 8;
const MOST_LINES: usize = 64;
const DEAD: u8 = u8::MAX;

/// What is in each cell of a line.
type Pattern = SmallVec<[Value; MOST_CELLS]>;

/// What a move does to one line, with all else forgotten.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Rule {
    before: SmallVec<[Values; MOST_CELLS]>,
    after: SmallVec<[Option<Value>; MOST_CELLS]>,
    length: u8,
}

/// What one line can do, and where it may end. Lines that agree in this share a table.
#[derive(PartialEq)]
struct Projection {
    domains: Vec<Values>,
    rules: HashSet<Rule>,
    /// On the places of the line.
    goal: Vec<Term>,
}

struct Table {
    /// For each place and value, what it adds to a pattern's index.
    digits: Vec<[u32; Values::LIMIT]>,
    /// For each pattern, the length to the furthest end that it can reach.
    furthest: Vec<u8>,
    /// For each pattern, the ends that are nearer, and by how much.
    savings: Lists<(u8, u8)>,
    _memory: Reservation,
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
    let candidate = |axis| {
        Some(Candidate { kind: Estimate::Stacks(axis), heuristic: Box::new(Stacks::new(subject.flattened(), axis)?) })
    };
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
        let is_small = |vars: &Vec<Var>| {
            vars.len() <= MOST_CELLS
                && vars.iter().map(|&var| domain(var).len() as f64).product::<f64>() <= MOST_PATTERNS as f64
        };
        if !(2..=MOST_LINES).contains(&lines.len()) || !lines.iter().all(is_small) {
            return None;
        }
        let goals = lines.iter().map(|vars| own_goal(subject, vars)).collect_vec();
        // Where the goal speaks only of single cells, the distances of single pieces know as much.
        if goals.iter().flatten().all(|term| matches!(term, Term::In(..))) {
            return None;
        }
        let pricing = Pricing::of(model);
        let projections =
            itertools::izip!(&lines, project(model, &lines, pricing, allowance)?, goals).map(|(vars, rules, goal)| {
                Projection { domains: vars.iter().map(|&var| domain(var)).collect(), rules, goal }
            });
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

/// The image of every move on every line that it changes.
fn project(model: &Model, lines: &[Vec<Var>], pricing: Pricing, allowance: &Allowance) -> Option<Vec<HashSet<Rule>>> {
    let line_of: HashMap<Var, usize> =
        lines.iter().enumerate().flat_map(|(nth, vars)| vars.iter().map(move |&var| (var, nth))).collect();
    let mut rules = vec![HashSet::default(); lines.len()];
    for instances in Instances::paid_for(model, MOST_INSTANCES, allowance)? {
        allowance.spend(1)?;
        let op: &Op = instances.op();
        let written = || op.writes.iter().filter_map(|write| Some((write.0, *line_of.get(&write.0)?)));
        // Putting a piece down can be put off for free; taking one up cannot.
        let payer = written().min_by_key(|&(var, _)| op.allowed(var, &model.domains).has(EMPTY)).map(|own| own.1);
        let changed: BTreeSet<usize> = written().map(|own| own.1).collect();
        let blank = |&line: &usize| Rule {
            before: lines[line].iter().map(|&var| op.allowed(var, &model.domains)).collect(),
            after: SmallVec::from_elem(None, lines[line].len()),
            length: if payer == Some(line) { pricing.length(op).min(DEAD.into()) as u8 } else { 0 },
        };
        let mut images = changed.iter().map(blank).collect_vec();
        let is_harmless = instances.each(|before, after| {
            for (&line, rule) in changed.iter().zip(&mut images) {
                for (nth, var) in instances.vars.iter().enumerate() {
                    if let Some(place) = lines[line].iter().position(|own| own == var) {
                        (rule.before[place], rule.after[place]) = (Values::of(before[nth]), after.get(nth).copied());
                    }
                }
                if !rules[line].contains(rule) {
                    rules[line].insert(rule.clone());
                }
            }
        });
        if !is_harmless || changed.iter().any(|&line| rules[line].len() > MOST_RULES) {
            return None;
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
        let (mut digits, mut size) = (Vec::new(), 1);
        for domain in &line.domains {
            let mut own = [0; Values::LIMIT];
            domain.iter().zip(0..).for_each(|(value, nth)| own[usize::from(value)] = nth * size as u32);
            (digits, size) = ([digits, vec![own]].concat(), size * domain.len());
        }
        let memory = budget.reserve(size * 64).ok()?;
        let index =
            |pattern: &[Value]| pattern.iter().zip(&digits).map(|(&value, own)| own[usize::from(value)]).sum::<u32>();
        let (mut is_met, mut open) = (vec![false; size], starts.iter().unique().cloned().collect_vec());
        open.iter().for_each(|start| is_met[index(start) as usize] = true);
        let (mut edges, mut own_ends) = (Vec::new(), Vec::new());
        while let Some(pattern) = open.pop() {
            let from = index(&pattern);
            if edges.len() > 8 * MOST_PATTERNS {
                return None;
            }
            for rule in line
                .rules
                .iter()
                .filter(|rule| rule.before.iter().zip(&pattern).all(|(values, &value)| values.has(value)))
            {
                let next: Pattern = pattern.iter().zip(&rule.after).map(|(&old, new)| new.unwrap_or(old)).collect();
                edges.push((index(&next) as usize, (from, rule.length)));
                if !std::mem::replace(&mut is_met[index(&next) as usize], true) {
                    // Paid for when it is met, so that a hopeless table is given up early.
                    allowance.spend(1 + line.rules.len() as u64 / 32)?;
                    open.push(next);
                }
            }
            let read = |place: Var| pattern[place as usize].into();
            if line.goal.iter().all(|term| term.holds(&read) != Ok(false)) && room(&pattern) > 0 {
                own_ends.push(pattern);
            }
        }
        own_ends.sort_unstable();
        ends.extend(own_ends.iter().filter(|end| !ends.contains(end)).take(MOST_ENDS + 1).cloned().collect_vec());
        if ends.len() > MOST_ENDS {
            return None;
        }
        let backward = Lists::new(size, edges.into_iter());
        let lengths = own_ends.iter().map(|end| lengths_to(index(end), &backward, size)).collect_vec();
        let reached =
            |pattern: usize| lengths.iter().map(move |own| own[pattern]).enumerate().filter(|own| own.1 != DEAD);
        // Of a pattern that the start cannot reach nothing is known: the twin of a live state may have it.
        let unreached = |pattern: usize| if is_met[pattern] { DEAD } else { 0 };
        let furthest = |pattern: usize| reached(pattern).map(|own| own.1).max().unwrap_or(unreached(pattern));
        let furthest = (0..size).map(furthest).collect_vec();
        let numbers =
            own_ends.iter().map(|end| ends.iter().position(|own| own == end).unwrap_or(0) as u8).collect_vec();
        let savings = furthest.iter().enumerate().flat_map(|(pattern, &most)| {
            let (nearer, numbers) = (reached(pattern).filter(move |own| own.1 < most), &numbers);
            nearer.map(move |(end, length)| (pattern, (numbers[end], most - length)))
        });
        let savings = Lists::new(size, savings);
        Some(Table { digits, furthest, savings, _memory: memory })
    }
}

/// Dijkstra's search in buckets, since lengths fit a byte. Greater ones are cut down to that.
fn lengths_to(end: u32, backward: &Lists<(u32, u8)>, size: usize) -> Vec<u8> {
    let (mut lengths, mut buckets) = (vec![DEAD; size], vec![Vec::new(); DEAD.into()]);
    buckets[0].push(end);
    for length in 0..DEAD {
        while let Some(pattern) = buckets[usize::from(length)].pop() {
            if lengths[pattern as usize] == DEAD {
                lengths[pattern as usize] = length;
                for &(before, step) in
                    backward.of(pattern as usize).iter().filter(|edge| lengths[edge.0 as usize] == DEAD)
                {
                    buckets[usize::from(length.saturating_add(step).min(DEAD - 1))].push(before);
                }
            }
        }
    }
    lengths
}

impl Heuristic for Stacks<'_> {
    fn work(&self) -> u64 {
        self.subject.reading_work() + self.lines.len() as u64 / 4
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut savings: Vec<(u8, u8)> = Vec::new();
        self.subject.raise_by_values(states, estimates, |values| {
            let (mut furthest, mut nearest) = (0, 0);
            savings.clear();
            for (vars, table) in &self.lines {
                let table = &self.tables[*table];
                let index: u32 =
                    vars.iter().zip(&table.digits).map(|(&var, own)| own[values[var as usize] as usize]).sum();
                let (most, own) = (
                    Some(table.furthest[index as usize]).filter(|&most| most != DEAD)?,
                    table.savings.of(index as usize),
                );
                furthest += u64::from(most);
                nearest += u64::from(most - own.iter().map(|saving| saving.1).max().unwrap_or(0));
                savings.extend(own);
            }
            // Each end goes to the lines that gain most by it.
            savings.sort_unstable();
            let taken = savings
                .chunk_by(|a, b| a.0 == b.0)
                .flat_map(|own| own.iter().rev().take(self.room[usize::from(own[0].0)]));
            let saved: u64 = taken.map(|saving| u64::from(saving.1)).sum();
            Some(self.pricing.price(furthest.saturating_sub(saved).max(nearest)))
        });
    }
}
