//! A guide for levels in which pieces lie on one another: fill the goal's cells from the bottom, each by the least digging.

use itertools::Itertools;
use petgraph::graph::DiGraph;
use petgraph::visit::{Dfs, Walker};

use super::Subject;
use crate::engine::model::{EMPTY, Lists, Op, Value, Values, Var};
use crate::search::{Heuristic, Price};

const MOST_CELLS: Var = 1 << 10;

pub struct Obstruction<'a> {
    subject: Subject<'a>,
    cells: Vec<usize>,
    /// For each cell, the others that must be empty before a piece can leave it, or leave one of those.
    above: Lists<usize>,
    /// What a piece that has yet to move counts for: more than any digging.
    weight: u64,
}

impl<'a> Obstruction<'a> {
    /// `None` unless most cells have another above them, and the goal names the piece for some.
    pub fn new(subject: Subject<'a>) -> Option<Obstruction<'a>> {
        let (model, end) = (subject.model, subject.model.vocabulary.floor_var(0));
        let cells = model.live_vars().take_while(|&var| var < end).map(|var| var as usize).collect_vec();
        let is_named = |&cell: &usize| subject.facts.goal.allowed[cell].only().is_some_and(|value| value != EMPTY);
        let ops = model.flat().filter(|_| end <= MOST_CELLS && cells.iter().any(is_named))?;
        let needs_empty = |op: &Op, var: Var| op.allowed(var, &model.domains) == Values::of(EMPTY);
        let mut covers: Vec<Option<Vec<Var>>> = vec![None; end as usize];
        for op in ops {
            let left = op.writes.iter().filter(|write| write.0 < end && !needs_empty(op, write.0));
            for &(cell, _) in left {
                let tested = || op.tests.iter().map(|test| test.0).filter(|&var| var < end).collect();
                let own = covers[cell as usize].get_or_insert_with(tested);
                own.retain(|&var| needs_empty(op, var) && op.write_to(var).is_none());
            }
        }
        let pairs = (0..end).zip(&covers).flat_map(|(cell, own)| own.iter().flatten().map(move |&cover| (cell, cover)));
        let graph = &DiGraph::<(), ()>::from_edges(pairs);
        let chains = graph
            .node_indices()
            .flat_map(|cell| Dfs::new(graph, cell).iter(graph).skip(1).map(move |cover| (cell.index(), cover.index())));
        let above = Lists::new(end as usize, chains.collect_vec().into_iter());
        let heights = cells.iter().map(|&cell| above.of(cell).len());
        let (covered, weight) = (heights.clone().filter(|&height| height > 0).count(), 2 * heights.max()? as u64 + 4);
        (covered * 2 > cells.len()).then_some(Obstruction { subject, cells, above, weight })
    }

    /// `is_over_wrong` is working memory.
    fn of(&self, values: &[u64], is_over_wrong: &mut [bool]) -> u64 {
        let allowed = &self.subject.facts.goal.allowed;
        let is_wrong = |cell: usize| !allowed[cell].has(values[cell] as Value);
        let is_full = |cell: usize| values[cell] != u64::from(EMPTY);
        let load = |cell: usize| self.above.of(cell).iter().filter(|&&cover| is_full(cover)).count();
        let wrong = || self.cells.iter().copied().filter(|&cell| is_wrong(cell));
        is_over_wrong.fill(false);
        wrong().flat_map(|cell| self.above.of(cell)).for_each(|&cover| is_over_wrong[cover] = true);
        let unsettled =
            self.cells.iter().copied().filter(|&cell| is_full(cell) && (is_wrong(cell) || is_over_wrong[cell]));
        let digging = wrong().filter(|&cell| !is_over_wrong[cell]).filter_map(|home| {
            let piece = allowed[home].only()?;
            let places = unsettled.clone().filter(|&cell| values[cell] == u64::from(piece));
            let fetching = places.map(|cell| load(cell) + usize::from(self.above.of(home).contains(&cell))).min()?;
            Some(usize::from(is_full(home)) + load(home) + fetching)
        });
        digging.min().unwrap_or(0) as u64 + unsettled.count() as u64 * self.weight
    }
}

impl Heuristic for Obstruction<'_> {
    fn work(&self) -> u64 {
        let covers: usize = self.cells.iter().map(|&cell| self.above.of(cell).len()).sum();
        self.subject.reading_work() + (self.cells.len() / 8 + covers / 32) as u64
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut is_over_wrong = vec![false; self.subject.model.vocabulary.layout.cells()];
        let guide = |values: &[u64]| Some(Price { cost: self.of(values, &mut is_over_wrong), moves: 0 });
        self.subject.raise_by_values(states, estimates, guide);
    }
}
