//! Bodies, each found by flood fill from a piece when it is first asked for, and kept until a piece is written.

use std::ops::Range;

use itertools::Itertools;

use super::compiler::Compiler;
use super::room::{Array, INDICES, Room, SYMBOLS};
use super::run::{Exit, Run, Step, found, step};
use super::scan::Scan;
use super::store::{Symbols, slot};
use super::tally::Tally;
use crate::engine::core::{Bond, CONTENT, Class, Expr, LAYERS, Order, Register, VOID, members};
use crate::puzzle::board::Direction;
use crate::puzzle::{Axis, Comparison};

/// Bonds are put into a table of all pairs of contents if there are so few, that one is a byte.
const MOST_TABULATED: usize = 1 << u8::BITS;

/// What holds neighbours together. A set of directions is a bit for each of `deltas`.
pub struct Bonds<R: Room> {
    /// Those that are used come first, and the rest are 0.
    deltas: [isize; Direction::ALL.len()],
    /// For each content: the directions in which it is part of a rigid piece, and its row of `pairs`.
    contents: R::Array<(u8, u16), SYMBOLS>,
    /// For a content, the directions in which it is joined to each other. The first row is all none.
    pairs: Vec<[u8; MOST_TABULATED]>,
    /// The bonds that take more than the two contents to tell.
    others: Vec<Other<R>>,
    /// Holds the first cell of the pair that one of those is asked about.
    asked: usize,
    watch: usize,
}

struct Other<R: Room> {
    delta: isize,
    search: Step<R>,
}

pub struct Bodies<R: Room> {
    generation: u64,
    /// For each index, the number of its body, if that is at least `first`.
    owners: R::Array<u32, INDICES>,
    first: u32,
    /// The cells of one body after another.
    cells: R::Array<u32, INDICES>,
    found: Vec<Body>,
    /// The bodies that have a piece of a class, and that class.
    leaders: Vec<u32>,
    led: Option<usize>,
}

#[derive(Clone, Default)]
struct Body {
    cells: Range<u32>,
    /// Of the last search that met it.
    stamp: u32,
}

/// Finds the bodies that have a piece of a class.
pub struct Leaders<R: Room> {
    scan: Scan<R>,
    /// Tells it from those of other classes.
    name: usize,
}

impl<R: Room> Bodies<R> {
    pub fn new(indices: usize) -> Bodies<R> {
        let (owners, cells) = (Array::of(vec![0; indices]), Array::of(vec![0; indices]));
        Bodies { generation: 0, owners, first: 1, cells, found: Vec::new(), leaders: Vec::new(), led: None }
    }

    pub fn clear_stamps(&mut self) {
        self.found.iter_mut().for_each(|body| body.stamp = 0);
    }

    fn forget(&mut self, generation: u64) {
        self.first += self.found.len() as u32;
        if self.first > u32::MAX / 2 {
            self.owners.as_mut().fill(0);
            self.first = 1;
        }
        self.found.clear();
        (self.generation, self.led) = (generation, None);
    }

    /// Forgets all, with the body that is being found.
    fn abandon(&mut self) {
        self.found.push(Body::default());
        self.forget(0);
    }

    /// Adds to a body whatever the tables join to its latest cells, and so on. Gives where it ends then.
    #[inline(always)]
    fn spread<const WAYS: usize>(
        &mut self,
        bonds: &Bonds<R>,
        symbols: &Symbols<R>,
        latest: Range<usize>,
        owner: u32,
    ) -> usize {
        let (cells, owners, Range { start: mut done, mut end }) = (&mut self.cells, &mut self.owners, latest);
        while done < end {
            let index = cells[done] as usize;
            let (links, row) = bonds.contents[symbols[slot(index, CONTENT)] as usize];
            let row = &bonds.pairs[usize::from(row)];
            for (way, &delta) in bonds.deltas[..WAYS].iter().enumerate() {
                let next = index.wrapping_add_signed(delta);
                let joined = links | row[usize::from(symbols[slot(next, CONTENT)] as u8)];
                if joined >> way & 1 == 1 && owners[next] != owner {
                    (owners[next], cells[end]) = (owner, next as u32);
                    end += 1;
                }
            }
            done += 1;
        }
        end
    }

    #[inline(always)]
    fn owner(&self, index: usize) -> Option<usize> {
        self.owners[index].checked_sub(self.first).map(|body| body as usize)
    }

    /// Whether this is the first time that a body is met with a stamp.
    #[inline(always)]
    pub fn meet(&mut self, body: usize, stamp: u32) -> bool {
        std::mem::replace(&mut self.found[body].stamp, stamp) != stamp
    }

    /// The cells of each body that [`Leaders::find`] found last.
    #[inline(always)]
    pub fn led_cells(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.leaders.iter().map(|&body| self.cells(body as usize))
    }

    #[inline(always)]
    pub fn cells(&self, body: usize) -> &[u32] {
        let Range { start, end } = self.found[body].cells;
        &self.cells.as_ref()[start as usize..end as usize]
    }
}

impl<R: Room> Run<'_, R> {
    /// The tier whose bodies are those of the store.
    #[inline]
    pub fn body_tier(&mut self) -> usize {
        let version = self.memory.store.version(self.code.bonds.watch);
        let bodies = &mut self.bodies[version.tier];
        if bodies.generation != version.generation {
            bodies.forget(version.generation);
        }
        version.tier
    }

    /// The number of a piece's body among those of the tier.
    #[inline(always)]
    pub fn body(&mut self, tier: usize, index: usize) -> Result<usize, Exit> {
        match self.bodies[tier].owner(index) {
            Some(body) => Ok(body),
            None => self.flood_one(tier, index),
        }
    }

    /// The tier and the number of the body at an index, if a piece is there.
    #[inline(always)]
    pub fn body_at(&mut self, index: usize) -> Result<Option<(usize, usize)>, Exit> {
        if self.content(index) <= VOID {
            return Ok(None);
        }
        let tier = self.body_tier();
        Ok(Some((tier, self.body(tier, index)?)))
    }

    #[inline(never)]
    fn flood_one(&mut self, tier: usize, start: usize) -> Result<usize, Exit> {
        self.flood(tier, start)
    }

    #[inline(always)]
    fn flood(&mut self, tier: usize, start: usize) -> Result<usize, Exit> {
        let (bonds, bodies) = (&self.code.bonds, &mut self.memory.bodies[tier]);
        let (body, begun) = (bodies.found.len(), bodies.found.last().map_or(0, |last| last.cells.end as usize));
        let (owner, mut latest) = (bodies.first + body as u32, begun..begun + 1);
        (bodies.owners[start], bodies.cells[begun]) = (owner, start as u32);
        let end = loop {
            let (bodies, symbols, unasked) = (&mut self.memory.bodies[tier], &self.memory.store.symbols, latest.start);
            let end = match bonds.deltas[4] {
                0 => bodies.spread::<4>(bonds, symbols, latest, owner),
                _ => bodies.spread::<8>(bonds, symbols, latest, owner),
            };
            if bonds.others.is_empty() {
                break end;
            }
            latest = end..self.follow(tier, unasked..end, owner).inspect_err(|_| self.bodies[tier].abandon())?;
            if latest.is_empty() {
                break end;
            }
        };
        self.bodies[tier].found.push(Body { cells: begun as u32..end as u32, stamp: 0 });
        self.fuel -= (end - begun) as isize;
        Ok(body)
    }

    /// Tries the bonds that have no table from some cells, the last of their body so far. Gives where it ends then.
    #[inline(never)]
    fn follow(&mut self, tier: usize, cells: Range<usize>, owner: u32) -> Result<usize, Exit> {
        let (bonds, mut end) = (&self.code.bonds, cells.end);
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

impl<R: Room> Leaders<R> {
    /// Gives the tier that has them.
    pub fn find(&self, run: &mut Run<R>) -> Result<usize, Exit> {
        let tier = run.body_tier();
        if run.bodies[tier].led == Some(self.name) {
            return Ok(tier);
        }
        run.bodies[tier].led = None;
        run.bodies[tier].leaders.clear();
        let (base, stamp) = (run.stack.len(), run.next_stamp());
        self.scan.push_onto_stack(run)?;
        for at in base..run.stack.len() {
            let index = run.stack[at] as usize;
            let body = match run.bodies[tier].owner(index) {
                Some(body) => body,
                None => run.flood(tier, index)?,
            };
            let bodies = &mut run.bodies[tier];
            if bodies.meet(body, stamp) {
                bodies.leaders.push(body as u32);
            }
        }
        run.stack.truncate(base);
        run.bodies[tier].led = Some(self.name);
        Ok(tier)
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn leaders(&mut self, class: &Class) -> Leaders<R> {
        self.has_stamps = true;
        let scan = self.scan((CONTENT, class), Vec::new(), None, (Order::Any, Tally::OTHER));
        let known = self.planes.iter().position(|plane| *plane == class & &self.survey.reachable);
        Leaders { scan, name: known.unwrap_or_else(|| super::store::MOST + self.temporary()) }
    }

    pub fn bonds(&mut self) -> Bonds<R> {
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
        let deltas = std::array::from_fn(|nth| ways.get(nth).map_or(0, |&way| self.frame.delta(layout.delta(way))));
        let mut bonds = Bonds::<R> {
            deltas,
            contents: Array::of(contents.iter().map(|content| (links(content), 0)).collect()),
            pairs: vec![[0; MOST_TABULATED]],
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
                    bonds.contents[own].1 = bonds.pairs.len() as u16;
                    bonds.pairs.push([0; MOST_TABULATED]);
                }
                bonds.pairs[usize::from(bonds.contents[own].1)][other] |= bit(way);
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

    fn other(&mut self, bond: &Bond, asked: Register) -> Other<R> {
        let (mut query, first) = (bond.query.clone(), bond.query.patterns[0].items[0].place);
        query.tests.extend([Axis::Row, Axis::Column].map(|axis| {
            Expr::compare(Comparison::Equal, Expr::Coordinate(axis, first), Expr::Coordinate(axis, asked))
        }));
        let search = self.query(&query, step(|_| Err(Exit::Found)));
        Other { delta: self.frame.delta(self.program.layout.delta(bond.way)), search }
    }
}
