//! Rankings of states for the searches that need no proof. They may be far too high, but call no live state dead.

use itertools::Itertools;

use super::Subject;
use crate::engine::model::{Term, Value, Values, Var};
use crate::search::{Heuristic, Price, Successors};

/// How much of the goal is unmet.
pub struct Shortfall<'a>(pub Subject<'a>);

fn shortfall(term: &Term, values: &[u64]) -> u64 {
    /// So that one large number cannot drown the other parts.
    const MOST_DIFFERENCE: u64 = 1 << 12;
    let read = |var: Var| values[var as usize];
    match term {
        Term::In(var, allowed) => u64::from(!allowed.has(read(*var) as Value)),
        Term::All(terms) => terms.iter().map(|term| shortfall(term, values)).sum(),
        Term::Any(terms) => terms.iter().map(|term| shortfall(term, values)).min().unwrap_or(1),
        Term::Matched(inner) => shortfall(inner, values),
        Term::Ascending(vars, ranks) => {
            vars.iter().filter_map(|&var| ranks[read(var) as usize]).tuple_windows().filter(|(a, b)| a > b).count()
                as u64
        }
        Term::Compare(comparison, pair) => match (pair[0].evaluate(&read), pair[1].evaluate(&read)) {
            (Ok(a), Ok(b)) if comparison.holds(a, b) => 0,
            (Ok(a), Ok(b)) => a.abs_diff(b).clamp(1, MOST_DIFFERENCE),
            _ => 1,
        },
        _ => u64::from(term.holds(&read) != Ok(true)),
    }
}

impl Heuristic for Shortfall<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let goal = &self.0.model.goal;
        self.0.raise_by_values(states, estimates, |values| Some(Price { cost: shortfall(goal, values), moves: 0 }));
    }
}

/// Where every move uses up some of one thing: how far what is left of it lies from the middle.
#[derive(Clone)]
pub struct Spread<'a> {
    subject: Subject<'a>,
    values: Values,
    /// For each cell. It grows fast, so that the furthest go first.
    remoteness: Vec<u64>,
}

impl<'a> Spread<'a> {
    pub fn new(subject: Subject<'a>) -> Option<Spread<'a>> {
        let Subject { model, facts, .. } = subject;
        let values: Values = facts.countdowns().filter(|own| own.1 < 0).map(|own| own.0).collect();
        let layout = &model.vocabulary.layout;
        let holders = model.live_vars().filter(|&var| !model.vocabulary.is_counter(var));
        let holders = holders.filter(|&var| !(model.domains[var as usize] & values).is_empty());
        let (rows, columns): (Vec<_>, Vec<_>) = holders.map(|var| layout.place(var as usize % layout.cells())).unzip();
        // Twice the middle, which may lie between two cells.
        let middle = |places: Vec<usize>| places.into_iter().minmax().into_option().map(|(low, high)| low + high);
        let middle = (middle(rows)?, middle(columns)?);
        let remoteness = (0..layout.cells()).map(|cell| layout.place(cell)).map(|(row, column)| {
            (((2 * row).abs_diff(middle.0).pow(2) + (2 * column).abs_diff(middle.1).pow(2)) as u64).min(1 << 18).pow(2)
        });
        Some(Spread { subject, values, remoteness: remoteness.collect() })
    }
}

impl Heuristic for Spread<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let cells = self.remoteness.len();
        self.subject.raise_by_places(self.values, states, estimates, |places| {
            let cell = |var: Var| if (var as usize) < cells { var as usize } else { var as usize - cells };
            Some(Price { cost: places.iter().map(|place| self.remoteness[cell(place.0)]).sum(), moves: 0 })
        });
    }
}

/// The fewest moves to choose from first, as Warnsdorff's rule has it for the knight.
pub struct WaysOn<'a> {
    pub subject: Subject<'a>,
    pub ties: Spread<'a>,
}

impl Heuristic for WaysOn<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (machine, mut next, mut ties) = (self.subject.machine, Successors::default(), Vec::new());
        let mut expander = machine.expander(self.subject.budget);
        // The search itself will meet the error or the limit.
        if expander.expand(states, &mut next).is_err() {
            return;
        }
        let mut ways = vec![0; estimates.len()];
        next.sources.iter().for_each(|&source| ways[source as usize] += 1);
        self.ties.estimate(states, machine.words(), &mut ties);
        for (state, estimate, ways, tie) in
            itertools::izip!(states.chunks_exact(machine.words()), estimates, ways, ties)
        {
            let is_dead = ways == 0 && expander.is_goal(state) == Ok(false);
            let own = Price { cost: ways, moves: tie.map_or(0, |tie| tie.cost) };
            *estimate = estimate.filter(|_| !is_dead).map(|known| known.max(own));
        }
    }
}
