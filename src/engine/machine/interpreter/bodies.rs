//! Bodies, each found by flood fill from a piece when it is first asked for, and kept until a piece is written.

use std::ops::Range;

use itertools::Itertools;

use super::compiler::Compiler;
use super::run::{Exit, Flow, Run, Step, found, step};
use super::scan::{Demand, Scan};
use super::store::slot;
use super::tally::Tally;
use crate::engine::core::{Bond, CONTENT, Class, Expr, LAYERS, Register, Symbol, VOID, members};
use crate::puzzle::board::Direction;
use crate::puzzle::{Axis, Comparison};

/// Bonds are put into a table of all pairs of contents if there are so few.
const MOST_TABULATED: usize = 512;

/// What holds neighbours together. A set of directions is a bit for each of `deltas`.
pub struct Bonds {
    deltas: Vec<isize>,
    /// For each content: the directions in which it is part of a rigid piece, and where its row of `pairs` begins.
    contents: Vec<(u8, usize)>,
    /// For each content in turn, the directions in which it is joined to each other. The first row is all none.
    pairs: Vec<u8>,
    /// The bonds that take more than the two contents to tell.
    others: Vec<Other>,
    /// Holds the first cell of the pair that one of those is asked about.
    asked: usize,
    watch: usize,
}

struct Other {
    delta: isize,
    search: Step,
}

#[derive(Clone, Default)]
pub struct Bodies {
    generation: u64,
    /// For each index, the number of its body, if that is at least `first`.
    owners: Vec<u32>,
    first: u32,
    /// The cells of one body after another, and where each body ends.
    pub cells: Vec<u32>,
    ends: Vec<u32>,
    /// The first cell of a class in each body that has one, and that class.
    leaders: Vec<i64>,
    led: Option<usize>,
}

/// Finds one piece of a class in each body.
pub struct Leaders {
    scan: Scan,
    /// Tells it from those of other classes.
    name: usize,
}

impl Bodies {
    pub fn new(indices: usize) -> Bodies {
        Bodies { owners: vec![0; indices], cells: vec![0; indices], first: 1, ..Bodies::default() }
    }

    fn forget(&mut self, generation: u64) {
        self.first += self.ends.len() as u32;
        if self.first > u32::MAX / 2 {
            self.owners.fill(0);
            self.first = 1;
        }
        self.ends.clear();
        (self.generation, self.led) = (generation, None);
    }

    /// Forgets all, with the body that is being found.
    fn abandon(&mut self) {
        self.ends.push(0);
        self.forget(0);
    }

    /// Adds to a body whatever the tables join to its latest cells, and so on. Gives where it ends then.
    #[inline(always)]
    fn spread(&mut self, bonds: &Bonds, symbols: &[Symbol], latest: Range<usize>, owner: u32) -> usize {
        let (cells, owners, Range { start: mut done, mut end }) = (&mut self.cells[..], &mut self.owners[..], latest);
        while done < end {
            let index = cells[done] as usize;
            let (links, row) = bonds.contents[symbols[slot(index, CONTENT)] as usize];
            let row = &bonds.pairs[row..];
            // Without a branch on what is joined, which no processor could predict.
            for (way, &delta) in bonds.deltas.iter().enumerate() {
                let next = index.wrapping_add_signed(delta);
                let (joined, known) = (links | row[symbols[slot(next, CONTENT)] as usize], &mut owners[next]);
                let is_new = (joined >> way & 1 == 1) & (*known != owner);
                *known = std::hint::select_unpredictable(is_new, owner, *known);
                cells[end] = next as u32;
                end += usize::from(is_new);
            }
            done += 1;
        }
        end
    }

    #[inline(always)]
    fn owner(&self, index: usize) -> Option<usize> {
        self.owners[index].checked_sub(self.first).map(|body| body as usize)
    }

    #[inline(always)]
    fn range(&self, body: usize) -> Range<usize> {
        body.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[body] as usize
    }
}

impl Run<'_> {
    /// The tier whose bodies are those of the store.
    #[inline]
    pub fn body_tier(&mut self) -> usize {
        let version = self.memory.store.version(self.level.bonds.watch);
        let bodies = &mut self.bodies[version.tier];
        if bodies.generation != version.generation {
            bodies.forget(version.generation);
        }
        version.tier
    }

    /// Where the cells of a piece's body are among those of the tier.
    #[inline]
    pub fn body(&mut self, tier: usize, index: usize) -> Result<Range<usize>, Exit> {
        let body = match self.bodies[tier].owner(index) {
            Some(body) => body,
            None => self.flood(tier, index)?,
        };
        Ok(self.bodies[tier].range(body))
    }

    fn flood(&mut self, tier: usize, start: usize) -> Result<usize, Exit> {
        let (bonds, bodies) = (&self.level.bonds, &mut self.memory.bodies[tier]);
        let (body, begun) = (bodies.ends.len(), bodies.ends.last().map_or(0, |&end| end as usize));
        let (owner, mut asked, mut found) = (bodies.first + body as u32, begun, begun..begun + 1);
        (bodies.owners[start], bodies.cells[begun]) = (owner, start as u32);
        while !found.is_empty() {
            let end = self.memory.bodies[tier].spread(bonds, &self.memory.store.symbols, found, owner);
            found = end..end;
            if !bonds.others.is_empty() {
                let further = self.follow(tier, asked..end, owner);
                found.end = further.inspect_err(|_| self.bodies[tier].abandon())?;
            }
            asked = end;
        }
        self.bodies[tier].ends.push(asked as u32);
        self.fuel -= (asked - begun) as isize;
        Ok(body)
    }

    /// Tries the bonds that have no table from some cells, the last of their body so far. Gives where it ends then.
    fn follow(&mut self, tier: usize, cells: Range<usize>, owner: u32) -> Result<usize, Exit> {
        let (bonds, mut end) = (&self.level.bonds, cells.end);
        for (nth, bond) in cells.cartesian_product(&bonds.others) {
            let index = self.bodies[tier].cells[nth] as usize;
            let (ahead, behind) = (index.wrapping_add_signed(bond.delta), index.wrapping_add_signed(-bond.delta));
            for (first, other) in [(index, ahead), (behind, behind)] {
                self.memory.registers[bonds.asked] = first as i64;
                if self.bodies[tier].owners[other] != owner && found((bond.search)(self))? {
                    let bodies = &mut self.bodies[tier];
                    (bodies.owners[other], bodies.cells[end], end) = (owner, other as u32, end + 1);
                }
            }
        }
        Ok(end)
    }

    pub fn are_joined(&mut self, a: usize, b: usize) -> Result<bool, Exit> {
        if self.content(a) <= VOID || self.content(b) <= VOID {
            return Ok(false);
        }
        let tier = self.body_tier();
        if self.bodies[tier].owner(a).is_none() {
            self.body(tier, b)?;
        }
        Ok(self.bodies[tier].owners[a] == self.bodies[tier].owners[b])
    }
}

impl Leaders {
    /// In reading order.
    #[inline]
    pub fn push_onto_stack(&self, run: &mut Run) -> Flow {
        let tier = run.body_tier();
        if run.bodies[tier].led != Some(self.name) {
            run.bodies[tier].led = None;
            run.bodies[tier].leaders.clear();
            let stamp = run.next_stamp();
            self.scan.each(run, |run, index| {
                let body = run.body(tier, index)?;
                let first = run.bodies[tier].cells[body.start] as usize;
                if std::mem::replace(&mut run.stamps[first], stamp) != stamp {
                    run.bodies[tier].leaders.push(index as i64);
                }
                Ok(())
            })?;
            run.bodies[tier].led = Some(self.name);
        }
        let memory = &mut run.memory;
        memory.stack.extend_from_slice(&memory.bodies[tier].leaders);
        Ok(())
    }
}

impl Compiler<'_> {
    pub fn leaders(&mut self, class: &Class) -> Leaders {
        self.has_stamps = true;
        let scan = self.scan(&[Demand { offset: (0, 0), layer: CONTENT, class: class.clone() }], None, Tally::OTHER);
        let known = self.planes.iter().position(|plane| *plane == class & &self.survey.reachable);
        Leaders { scan, name: known.unwrap_or_else(|| super::store::MOST + self.temporary()) }
    }

    pub fn bonds(&mut self) -> Bonds {
        let (program, layout) = (self.program, &self.program.layout);
        let contents = &program.alphabet.contents;
        let is_used = |way: &Direction| {
            program.bonds.iter().any(|bond| [bond.way, bond.way.opposite()].contains(way))
                || contents.iter().any(|content| content.cell.is_linked(*way))
        };
        let ways = Direction::ALL.into_iter().filter(is_used).collect_vec();
        let bit = |way: Direction| ways.iter().position(|&own| own == way).map_or(0, |nth| 1 << nth);
        let links = |content: &crate::engine::core::Content| {
            ways.iter().filter(|&&way| content.cell.is_linked(way)).map(|&way| bit(way)).sum()
        };
        let mut bonds = Bonds {
            deltas: ways.iter().map(|&way| self.frame.delta(layout.delta(way))).collect(),
            contents: contents.iter().map(|content| (links(content), 0)).collect(),
            pairs: vec![0; contents.len()],
            others: Vec::new(),
            asked: self.temporary(),
            watch: self.watch(self.watch_of_bodies()),
        };

        for bond in &program.bonds {
            let Some(pairs) = self.pairs(bond) else {
                let other = self.other(bond, Register(bonds.asked));
                bonds.others.push(other);
                continue;
            };
            for (own, other, way) in
                pairs.into_iter().flat_map(|[a, b]| [(a, b, bond.way), (b, a, bond.way.opposite())])
            {
                if bonds.contents[own].1 == 0 {
                    bonds.contents[own].1 = bonds.pairs.len();
                    bonds.pairs.resize(bonds.pairs.len() + contents.len(), 0);
                }
                bonds.pairs[bonds.contents[own].1 + other] |= bit(way);
            }
        }
        bonds
    }

    /// The pairs of contents that a bond joins, if it looks at nothing else.
    fn pairs(&self, bond: &Bond) -> Option<Vec<[usize; 2]>> {
        let [first, second] = bond.query.items().collect_array()?;
        let (test, registers) =
            (Expr::all(bond.query.tests.clone()), [first, second].map(|item| item.symbols[CONTENT]));
        let has_any_floor = |layer| bond.query.items().all(|item| self.possible(layer).is_subset(&item.classes[layer]));
        let is_local =
            test.symbol_registers()?.iter().all(|own| registers.contains(own)) && (1..LAYERS).all(has_any_floor);
        (is_local && self.program.alphabet.contents.len() <= MOST_TABULATED).then(|| {
            let pairs =
                members(&first.classes[CONTENT]).flat_map(|a| members(&second.classes[CONTENT]).map(move |b| [a, b]));
            let holds = |pair: &[u32; 2]| {
                test.evaluate(&|own| pair[usize::from(own == registers[1])]).is_ok_and(|value| value != 0)
            };
            pairs.filter(holds).map(|pair| pair.map(|symbol| symbol as usize)).collect()
        })
    }

    fn other(&mut self, bond: &Bond, asked: Register) -> Other {
        let (mut query, first) = (bond.query.clone(), bond.query.patterns[0].items[0].place);
        query.tests.extend([Axis::Row, Axis::Column].map(|axis| {
            Expr::compare(Comparison::Equal, Expr::Coordinate(axis, first), Expr::Coordinate(axis, asked))
        }));
        let search = self.query(&query, step(|_| Err(Exit::Found)));
        Other { delta: self.frame.delta(self.program.layout.delta(bond.way)), search }
    }
}
