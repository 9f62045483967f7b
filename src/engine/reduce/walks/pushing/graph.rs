//! The walker's steps as a graph: what it can reach, and which cells would cut it apart.

use itertools::Itertools;
use smallvec::SmallVec;

use super::level::Cell;
use crate::engine::model::Lists;

pub struct Graph {
    next: Lists<Cell>,
    /// The same in fours, filled up with the cell itself, so that a flood has no branch to mispredict.
    fours: Lists<[u32; 4]>,
    /// The same as sets, where there are few enough cells. A flood then takes less than half the time.
    sets: Option<Vec<u128>>,
}

impl Graph {
    pub fn new(cells: usize, edges: impl Iterator<Item = (Cell, Cell)>) -> Graph {
        let next = Lists::new(cells, edges.filter(|(from, to)| from != to).sorted_unstable().dedup());
        let fours = (0..cells).flat_map(|cell| {
            let filled = move |some: &[Cell]| std::array::from_fn(|nth| *some.get(nth).unwrap_or(&cell) as u32);
            next.of(cell).chunks(4).map(move |some| (cell, filled(some)))
        });
        let set = |cell: Cell| next.of(cell).iter().fold(0, |set, next| set | 1 << next);
        let sets = (cells <= u128::BITS as usize).then(|| (0..cells).map(set).collect());
        Graph { fours: Lists::new(cells, fours), sets, next }
    }

    #[inline]
    pub fn next(&self, cell: Cell) -> &[Cell] {
        self.next.of(cell)
    }

    /// By cell, whether its neighbours are far apart without it, as in a door or a corridor.
    pub fn bottlenecks(&self, cells: usize) -> Vec<bool> {
        const FURTHEST: usize = 6;
        let mut seen_from = vec![Cell::MAX; cells];
        let is_bottleneck = |cell: Cell| {
            let mut layer = self.next(cell).iter().copied().take(1).collect_vec();
            layer.iter().chain([&cell]).for_each(|&own| seen_from[own] = cell);
            for _ in 0..FURTHEST {
                let around = layer.iter().flat_map(|&own| self.next(own)).copied();
                layer = around.filter(|&next| std::mem::replace(&mut seen_from[next], cell) != cell).collect();
            }
            self.next(cell).iter().any(|&next| seen_from[next] != cell)
        };
        (0..cells).map(is_bottleneck).collect()
    }

    pub fn leads(&self, from: Cell, to: Cell) -> bool {
        self.next(from).binary_search(&to).is_ok()
    }
}

/// The cells that can be reached from one.
pub struct Flood {
    /// The present round where a cell is reached.
    marks: Vec<u64>,
    round: u64,
    /// Cells, each with its number of steps.
    queue: Vec<(u32, u32)>,
    reached: usize,
    steps: Vec<u32>,
}

impl Flood {
    pub fn new(cells: usize) -> Flood {
        Flood { marks: vec![0; cells], round: 1, queue: vec![(0, 0); cells + 1], reached: 0, steps: vec![0; cells] }
    }

    pub fn fill(&mut self, graph: &Graph, from: Cell, blocked: impl Iterator<Item = Cell>) {
        self.round += 2;
        match &graph.sets {
            Some(sets) => self.fill_by_sets(sets, from, blocked),
            None => self.fill_by_fours(graph, from, blocked),
        }
    }

    fn fill_by_sets(&mut self, sets: &[u128], from: Cell, blocked: impl Iterator<Item = Cell>) {
        let (marks, queue, distances) = (&mut self.marks[..], &mut self.queue[..], &mut self.steps[..]);
        let mut layer = 1_u128 << from;
        let mut closed = blocked.fold(layer, |set, cell| set | 1 << cell);
        let (mut steps, mut end) = (0, 0);
        while layer != 0 {
            let mut around = 0;
            while layer != 0 {
                let cell = layer.trailing_zeros() as Cell;
                (marks[cell], distances[cell], queue[end]) = (self.round, steps, (cell as u32, steps));
                (layer, around, end) = (layer & (layer - 1), around | sets[cell], end + 1);
            }
            (layer, closed, steps) = (around & !closed, closed | around, steps + 1);
        }
        self.reached = end;
    }

    fn fill_by_fours(&mut self, graph: &Graph, from: Cell, blocked: impl Iterator<Item = Cell>) {
        let (marks, queue, round) = (&mut self.marks[..], &mut self.queue[..], self.round);
        blocked.for_each(|cell| marks[cell] = round + 1);
        (queue[0], marks[from]) = ((from as u32, 0), round);
        let (mut done, mut end) = (0, 1);
        while done < end {
            let (cell, steps) = queue[done];
            self.steps[cell as usize] = steps;
            for four in graph.fours.of(cell as usize) {
                // All loads come first: after a store whose place depends on one, the next would have to wait for it.
                for (next, mark) in four.map(|next| (next, marks[next as usize])) {
                    (queue[end], marks[next as usize]) = ((next, steps + 1), mark.max(round));
                    end += usize::from(mark < round);
                }
            }
            done += 1;
        }
        self.reached = end;
    }

    #[inline]
    pub fn has(&self, cell: Cell) -> bool {
        self.marks[cell] == self.round
    }

    /// The fewest steps to a cell that is reached.
    pub fn steps_to(&self, cell: Cell) -> usize {
        self.steps[cell] as usize
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell> {
        self.queue[..self.reached].iter().map(|entry| entry.0 as Cell)
    }

    /// The cell that stands for them all.
    pub fn least(&self) -> Cell {
        self.cells().fold(Cell::MAX, Cell::min)
    }
}

/// The articulation points of an undirected graph (Hopcroft and Tarjan): after one depth-first search it tells at once
/// how a piece on any cell would divide the walker's region.
#[derive(Default)]
pub struct Cuts {
    visits: Vec<Visit>,
    /// By cell, its children whose subtrees hang on it alone.
    branches: Vec<SmallVec<[u32; 4]>>,
    stack: Vec<(Cell, usize)>,
    pub regions: usize,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    /// From 1 on; a subtree has consecutive numbers.
    number: u32,
    size: u32,
    /// The least number that the subtree has an edge to.
    low: u32,
    root: u32,
}

impl Cuts {
    pub fn survey(&mut self, graph: &Graph, cells: usize, blocked: impl Iterator<Item = Cell>) {
        let Cuts { visits, branches, stack, regions } = self;
        visits.clear();
        visits.resize(cells, Visit::default());
        branches.resize(cells, SmallVec::new());
        branches.iter_mut().for_each(SmallVec::clear);
        blocked.for_each(|cell| visits[cell] = Visit { number: u32::MAX, size: 0, low: 0, root: cell as u32 });
        let mut count = 0;
        *regions = 0;
        for root in 0..cells {
            if visits[root].number != 0 {
                continue;
            }
            *regions += 1;
            count += 1;
            visits[root] = Visit { number: count, size: 0, low: count, root: root as u32 };
            let (mut cell, mut tried) = (root, 0);
            loop {
                if let Some(&next) = graph.next(cell).get(tried) {
                    tried += 1;
                    if visits[next].number == 0 {
                        count += 1;
                        visits[next] = Visit { number: count, size: 0, low: count, root: root as u32 };
                        stack.push((cell, tried));
                        (cell, tried) = (next, 0);
                    } else {
                        visits[cell].low = visits[cell].low.min(visits[next].number);
                    }
                    continue;
                }
                visits[cell].size = count + 1 - visits[cell].number;
                let (child, low) = (cell, visits[cell].low);
                let Some(parent) = stack.pop() else { break };
                (cell, tried) = parent;
                visits[cell].low = visits[cell].low.min(low);
                if low >= visits[cell].number {
                    branches[cell].push(child as u32);
                }
            }
        }
    }

    /// An upper bound on [`Cuts::side`].
    pub fn sides(&self, cut: Cell) -> usize {
        self.branches[cut].len() + 1
    }

    /// Which part a cell is in once `cut` is blocked. Other regions count as part 0.
    #[inline]
    pub fn side(&self, cut: Cell, cell: Cell) -> usize {
        let is_below = |&child: &u32| {
            let child = self.visits[child as usize];
            self.visits[cell].number.wrapping_sub(child.number) < child.size
        };
        self.branches[cut].iter().position(is_below).map_or(0, |nth| nth + 1)
    }

    /// A name for the region of a free cell once `cut` is blocked.
    #[inline]
    pub fn region(&self, cut: Cell, cell: Cell) -> usize {
        match self.side(cut, cell) {
            0 => self.visits[cell].root as usize,
            side => self.branches[cut][side - 1] as usize,
        }
    }

    /// The number of cells in that region.
    pub fn region_size(&self, cut: Cell, cell: Cell) -> usize {
        let (region, size) = (self.region(cut, cell), |cell: u32| self.visits[cell as usize].size as usize);
        if region == self.visits[cut].root as usize {
            size(region as u32) - 1 - self.branches[cut].iter().map(|&child| size(child)).sum::<usize>()
        } else {
            size(region as u32)
        }
    }

    /// The number of regions once a free cell is blocked.
    pub fn regions_without(&self, cut: Cell) -> usize {
        self.regions + self.branches[cut].len() - usize::from(self.visits[cut].root as usize == cut)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_the_same_by_sets_and_by_fours() {
        let mut random = fastrand::Rng::with_seed(0);
        for cells in 1..=128 {
            let edges = (0..cells * 3).map(|_| (random.usize(..cells), random.usize(..cells))).collect_vec();
            let (mut graph, mut flood) = (Graph::new(cells, edges.into_iter()), Flood::new(cells));
            let (from, blocked) = (random.usize(..cells), random.choose_multiple(0..cells, cells / 8));
            let mut fill = |graph: &Graph| {
                flood.fill(graph, from, blocked.iter().copied());
                let steps = (0..cells).map(|cell| flood.has(cell).then(|| flood.steps_to(cell))).collect_vec();
                (steps, flood.cells().sorted().collect_vec())
            };
            let by_sets = fill(&graph);
            assert!(graph.sets.take().is_some());
            assert_eq!(by_sets, fill(&graph));
        }
    }
}
