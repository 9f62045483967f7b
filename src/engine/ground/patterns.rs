//! Lays the patterns of a query wherever they can ever match.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Bound, Grounder, Refusal, values_of};
use crate::engine::core::{CONTENT, Expr, LAYERS, Offset, Order, Pattern, Query, Register};
use crate::engine::model::*;
use crate::puzzle::{Axis, Comparison};

/// Takes an op with the tests of one possible match, and where its patterns lie.
pub type Visit<'v, 'a> = dyn FnMut(&mut Grounder<'a>, Op, &[&Placement]) -> Result<(), Refusal> + 'v;
/// Tells whether a test of a query is to be ground.
pub type Heeds<'h> = dyn Fn(&Expr) -> bool + 'h;

/// Placements after which the work that remains is estimated.
const SAMPLE: usize = 32;
/// At one anchor. A long placement counts for several, since they are held before the budget is asked.
const MOST_TRIES: usize = 1 << 16;

/// Where a pattern may lie.
pub struct Laid {
    /// For each item and layer, the values that it admits.
    admitted: Vec<[Values; LAYERS]>,
    placements: Vec<Placement>,
}

#[derive(Clone)]
pub struct Placement {
    anchor: usize,
    /// Every cell covered, in the order of the items; `None` is off the board.
    cells: SmallVec<[Option<u32>; 4]>,
    /// Of the runs, in the same order.
    lengths: SmallVec<[u32; 2]>,
}

impl Placement {
    pub fn on_board(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().flatten().map(|&cell| cell as usize)
    }

    fn overlaps(&self, other: &Placement) -> bool {
        self.cells.iter().any(|cell| cell.is_some() && other.cells.contains(cell))
    }
}

/// Finds the placements of a pattern at one anchor: outward from it, first ahead and then behind.
struct Placer<'p> {
    grounder: &'p Grounder<'p>,
    pattern: &'p Pattern,
    admitted: &'p [[Values; LAYERS]],
    /// From the anchor to each item, where all runs are empty.
    offsets: Vec<Offset>,
    /// By item.
    lengths: Vec<u32>,
    tries: usize,
    found: Vec<Placement>,
}

impl Placer<'_> {
    fn spot(&self, anchor: usize, item: usize, further: isize) -> Option<usize> {
        let ((down, right), way) = (self.offsets[item], self.pattern.way);
        self.grounder.program.neighbour(anchor, (down + further * way.0, right + further * way.1))
    }

    fn admits(&mut self, item: usize, cell: Option<usize>) -> bool {
        self.tries += 1;
        let Some(cell) = cell else { return self.pattern.items[item].admits_edge() };
        let can_be = |layer| {
            !(self.grounder.model.domains[self.grounder.var(layer, cell) as usize] & self.admitted[item][layer])
                .is_empty()
        };
        self.tries < MOST_TRIES && (0..LAYERS).all(can_be)
    }

    /// `ahead` and `behind` are the cells of the runs that are laid.
    fn extend(&mut self, anchor: usize, laid: usize, ahead: usize, behind: usize) {
        let (pattern, count) = (self.pattern, self.pattern.items.len());
        if laid == count {
            return self.keep(anchor, behind);
        }
        let is_ahead = pattern.anchor + laid < count;
        let item = if is_ahead { pattern.anchor + laid } else { count - 1 - laid };
        let further = |more: usize| if is_ahead { (ahead + more) as isize } else { -((behind + more) as isize) };
        if pattern.items[item].run.is_none() {
            if self.admits(item, self.spot(anchor, item, further(0))) {
                self.extend(anchor, laid + 1, ahead, behind);
            }
            return;
        }
        for length in 0..=pattern.room() - ahead - behind {
            // An empty run lies just before the item that follows it.
            let last = || further(length) - isize::from(is_ahead);
            if length > 0 && !self.admits(item, self.spot(anchor, item, last())) {
                return;
            }
            self.lengths[item] = length as u32;
            let (ahead, behind) = if is_ahead { (ahead + length, behind) } else { (ahead, behind + length) };
            self.extend(anchor, laid + 1, ahead, behind);
        }
    }

    fn keep(&mut self, anchor: usize, behind: usize) {
        let mut placement = Placement { anchor, cells: SmallVec::new(), lengths: SmallVec::new() };
        let mut further = -(behind as isize);
        for (nth, item) in self.pattern.items.iter().enumerate() {
            let length = if item.run.is_some() { self.lengths[nth] } else { 1 };
            let cells = (0..length as isize).map(|within| self.spot(anchor, nth, further + within));
            placement.cells.extend(cells.map(|cell| cell.map(|cell| cell as u32)));
            if item.run.is_some() {
                placement.lengths.push(length);
                further += length as isize;
            }
        }
        self.tries += placement.cells.len() / 16;
        self.found.push(placement);
    }
}

/// A query in the middle of being laid.
struct Join<'j> {
    query: &'j Query,
    laid: &'j [Rc<Laid>],
    stages: &'j [usize],
    heeds: &'j Heeds<'j>,
}

impl<'a> Grounder<'a> {
    /// Visits each way to lay a query, in its order. Its guard is left to the caller.
    pub(super) fn matches(&mut self, query: &Query, heeds: &Heeds, visit: &mut Visit<'_, 'a>) -> Result<(), Refusal> {
        let laid: Vec<Rc<Laid>> = query.patterns.iter().map(|pattern| self.laid(pattern, query)).try_collect()?;
        self.effort.covers(
            laid.iter().fold(1_usize, |ways, one| ways.saturating_mul(one.placements.len())) / super::TRIES_PER_OP,
        )?;
        let stages = Rc::clone(
            self.stages.entry(query).or_insert_with(|| query.tests.iter().map(|test| query.stage(test)).collect()),
        );
        self.combine(&Join { query, laid: &laid, stages: &stages, heeds }, &mut Vec::new(), Op::default(), visit)
    }

    fn laid(&mut self, pattern: &Pattern, query: &Query) -> Result<Rc<Laid>, Refusal> {
        if let [item] = &pattern.items[..]
            && let Some((var, _)) = self.known_place(values_of(&item.classes[CONTENT]))
        {
            return self.lay(pattern, query.order, var as usize..var as usize + 1).map(Rc::new);
        }
        if !self.laid.contains_key(&std::ptr::from_ref(pattern)) {
            let laid = self.lay(pattern, query.order, self.anchors(pattern, query))?;
            self.laid.insert(pattern, Rc::new(laid));
        }
        Ok(Rc::clone(&self.laid[&std::ptr::from_ref(pattern)]))
    }

    /// The cells where the anchor may lie: those of one row, if a test names it.
    fn anchors(&self, pattern: &Pattern, query: &Query) -> Range<usize> {
        let (layout, anchor) = (&self.program.layout, &pattern.items[pattern.anchor]);
        let named_row = |test: &Expr| match test {
            Expr::Compare(Comparison::Equal, pair) if pair[0] == Expr::Coordinate(Axis::Row, anchor.place) => {
                usize::try_from(pair[1].constant()?).ok().filter(|row| (1..=layout.rows).contains(row))
            }
            _ => None,
        };
        let row = query.tests.iter().find_map(named_row).filter(|_| anchor.is_solid());
        row.map_or(0..layout.cells(), |row| (row - 1) * layout.columns..row * layout.columns)
    }

    /// The known test that finds the one cell where any of some contents can be, if there is such a test.
    pub(super) fn known_place(&mut self, values: Values) -> Option<(Var, Values)> {
        let cells = self.program.layout.cells() as Var;
        (0..self.known.len()).find_map(|nth| {
            let test = self.known[nth];
            (test.0 < cells && self.is_lone(values | test.1)).then_some(test)
        })
    }

    fn lay(&mut self, pattern: &Pattern, order: Order, anchors: Range<usize>) -> Result<Laid, Refusal> {
        let admitted = pattern.items.iter().map(|item| item.classes.each_ref().map(values_of)).collect_vec();
        let offsets = (0..pattern.items.len()).map(|item| pattern.offset(pattern.anchor, item)).collect();
        let lengths = vec![0; pattern.items.len()];
        let mut placer =
            Placer { grounder: self, pattern, admitted: &admitted, offsets, lengths, tries: 0, found: Vec::new() };
        let (mut work, mut held) = (anchors.len() / (4 * super::TRIES_PER_OP), self.budget.resources.reservation());
        for anchor in anchors {
            let before = placer.found.len();
            placer.tries = 0;
            placer.extend(anchor, 0, 0, 0);
            if placer.tries >= MOST_TRIES {
                return Err(Refusal::TooManyMoves);
            }
            work += placer.tries / 16 + placer.found[before..].iter().map(|own| own.cells.len() / 8).sum::<usize>();
            self.effort.covers(self.spent + work + placer.found.len())?;
            held.cover(work.saturating_sub(super::UNCOUNTED_OPS) * BYTES_PER_OP)?;
        }
        let mut placements = placer.found;
        drop(held);
        self.spend(work)?;

        if let Order::Forced(_) = order {
            let (layout, first, runs) = (&self.program.layout, pattern.place(0), pattern.runs().collect_vec());
            placements.sort_by_cached_key(|own| {
                let length = |run: Register| own.lengths[runs.iter().take_while(|&&other| other != run).count()].into();
                let (row, column) = layout.place(own.anchor);
                (order.key(layout, (row as isize, column as isize), first.displacement(length)), own.lengths.clone())
            });
        }
        Ok(Laid { admitted, placements })
    }

    fn combine<'j>(
        &mut self,
        join: &Join<'j>,
        chosen: &mut Vec<&'j Placement>,
        mut op: Op,
        visit: &mut Visit<'_, 'a>,
    ) -> Result<(), Refusal> {
        let due =
            join.query.tests.iter().zip(join.stages).filter(|test| *test.1 == chosen.len() && (join.heeds)(test.0));
        if self.add_tests(&mut op, due.map(|test| test.0))?.is_none() {
            return Ok(());
        }
        let Some(next) = join.laid.get(chosen.len()) else {
            return self.spend(1).and_then(|()| visit(self, op, chosen));
        };
        let mut marked = self.spent;
        for (nth, placement) in next.placements.iter().enumerate() {
            self.spend(usize::from(nth % super::TRIES_PER_OP == super::TRIES_PER_OP - 1))?;
            if chosen.is_empty() && nth % SAMPLE == 0 {
                // The first sample pays for what all share. Later ones tell early on that the rest is hopeless.
                let sample = self.spent - std::mem::replace(&mut marked, self.spent);
                if nth > SAMPLE {
                    self.effort.covers(sample * (next.placements.len() - nth) / SAMPLE / 2)?;
                }
            }
            let mut op = op.clone();
            if chosen.iter().any(|other| other.overlaps(placement))
                || self.cover(&join.query.patterns[chosen.len()], next, placement, &mut op).is_none()
            {
                continue;
            }
            chosen.push(placement);
            self.combine(join, chosen, op, visit)?;
            chosen.pop();
        }
        Ok(())
    }

    /// Makes conditions part of an op's guard. `None` if it can then never apply.
    pub(super) fn add_tests<'e>(
        &mut self,
        op: &mut Op,
        tests: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Option<()>, Refusal> {
        for test in tests {
            let term = self.knowing(op, |grounder| grounder.term(test))?.matched();
            if term == Term::FALSE {
                return Ok(None);
            }
            op.add_guard(term);
        }
        Ok(Some(()))
    }

    /// Grounds a term that is evaluated only where an op's tests hold.
    pub(super) fn knowing<T>(&mut self, op: &Op, ground: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.known.len();
        self.known.extend(&op.tests);
        let term = ground(self);
        self.known.truncate(outer);
        term
    }

    /// Adds a placement's tests, and binds its registers. `None` if it cannot match.
    fn cover(&mut self, pattern: &Pattern, laid: &Laid, placement: &Placement, op: &mut Op) -> Option<()> {
        let (mut cells, mut lengths) = (&placement.cells[..], placement.lengths.iter());
        for (item, admitted) in pattern.items.iter().zip(&laid.admitted) {
            let length = if item.run.is_some() { *lengths.next()? } else { 1 };
            let own = cells.split_off(..length as usize)?;
            for &cell in own.iter().flatten() {
                for (layer, &values) in admitted.iter().enumerate() {
                    op.require(self.var(layer, cell as usize), values, &self.model.domains)?;
                }
            }
            match item.run {
                Some(run) => self.bind(run, Bound::Known(length.into())),
                None => self.bind_item(item.place, item.symbols, own[0].map(|cell| cell as usize)),
            }
        }
        Some(())
    }

    pub(super) fn bind_item(&mut self, place: Register, symbols: [Register; LAYERS], cell: Option<usize>) {
        self.bind(place, cell.map_or(Bound::Edge, |cell| Bound::Known(cell as i64)));
        for (layer, symbol) in symbols.into_iter().enumerate() {
            self.bind(symbol, cell.map_or(Bound::Edge, |cell| Bound::Live(self.var(layer, cell))));
        }
    }
}
