//! Specialises the slide of one body, with all that it pushes.

use itertools::Itertools;

use super::compiler::Compiler;
use super::expressions::Operand;
use super::frame::{Frame, OUTSIDE, Stride};
use super::room::{Room, Set};
use super::run::{Exit, Flow, Run, Step, step};
use super::statements::Next;
use super::store::{Entry, Symbols, slot};
use super::tally::Tally;
use crate::engine::core::{CONTENT, Class, EMPTY, Expr, Offset, Slide};
use crate::puzzle::Reach;
use crate::puzzle::board::Direction;

/// A cell of a piece that moves.
#[derive(Clone, Copy)]
pub struct Haul {
    pub from: u32,
    /// In a slide, how far the piece that was picked had come when this one began to move. In a shove, its body.
    pub lag: i32,
}

fn origins(hauls: &[Haul]) -> impl Iterator<Item = u32> + Clone {
    hauls.iter().map(|haul| haul.from)
}

/// One direction in which bodies go.
pub struct Way {
    pub stride: Stride,
    offset: Offset,
    lengthwise: bool,
    /// Where rigid pieces meet fences: for each side, the parts that have another there.
    sides: Vec<(Stride, Class)>,
}

impl Way {
    /// Whether `lengthwise`, if it is said, lets a body go this way.
    #[inline(always)]
    pub fn suits(&self, frame: &Frame, body: impl Iterator<Item = u32> + Clone) -> bool {
        if !self.lengthwise {
            return true;
        }
        let size = |line: fn((usize, usize)) -> usize| {
            let lines = body.clone().map(|index| line(frame.place(index as usize)));
            lines.minmax().into_option().map(|(least, most)| most - least)
        };
        let (height, width) = (size(|place| place.0), size(|place| place.1));
        (height <= width || self.offset.1 == 0) && (width <= height || self.offset.0 == 0)
    }

    /// Whether the piece of which a cell is a part would lie across a fence, were that cell at an index.
    #[inline(always)]
    pub fn straddles<R: Room>(&self, symbols: &Symbols<R>, from: usize, to: usize) -> bool {
        let is_cut = |(side, parts): &(Stride, Class)| {
            parts.contains(symbols[slot(from, CONTENT)] as usize) && side.from::<R>(to) == OUTSIDE
        };
        !R::IS_SMALL && self.sides.iter().any(is_cut)
    }
}

struct Slider<R: Room> {
    ways: Vec<Way>,
    reach: Reach,
    pushes: Set<R>,
    compound: Set<R>,
    end: usize,
    length: usize,
    arrival: Option<Operand<R>>,
    next: Next<R>,
}

/// On the stack, an end is how far the index of the piece has moved, the cells travelled, and the hauls that moved.
const END: usize = 3;

impl<R: Room> Slider<R> {
    #[inline]
    fn slide(&self, run: &mut Run<R>, piece: usize) -> Flow {
        let (hauls, ends, stamp) = (run.hauls.len(), run.stack.len(), run.next_stamp());
        self.lift(run, piece, 0, stamp)?;
        if self.reach == Reach::AnyPath {
            self.find_paths(run, piece, hauls)?;
        } else if self.ways[0].suits(&run.level.frame, origins(&run.hauls[hauls..])) {
            self.find_line(run, piece, hauls)?;
        }

        for at in (ends..run.stack.len()).step_by(END) {
            let [moved, length, count] = [0, 1, 2].map(|nth| run.stack[at + nth]);
            (run.registers[self.end], run.registers[self.length]) = (piece as i64 + moved, length);
            if self.arrival.as_ref().map_or(Ok(true), |arrival| arrival.holds(run))? {
                stage(run, hauls..count as usize, |haul| (haul.from as i64 + moved - i64::from(haul.lag)) as usize);
                self.next.proceed(run)?;
            }
        }
        let tries = run.stack.len() - ends + run.hauls.len() - hauls;
        run.stack.truncate(ends);
        run.hauls.truncate(hauls);
        run.spend(Tally::OTHER, tries)
    }

    /// Makes the body of a piece move with the rest.
    #[inline(always)]
    fn lift(&self, run: &mut Run<R>, piece: usize, lag: i32, stamp: u32) -> Flow {
        if !self.compound.has(run.content(piece)) {
            run.stamps[piece] = stamp;
            run.hauls.push(Haul { from: piece as u32, lag });
            return Ok(());
        }
        let tier = run.body_tier();
        let (body, memory) = (run.body(tier, piece)?, &mut run.memory);
        let (cells, stamps) = (memory.bodies[tier].cells(body), &mut memory.stamps);
        memory.hauls.extend(cells.iter().map(
            #[inline(always)]
            |&from| {
                stamps[from as usize] = stamp;
                Haul { from, lag }
            },
        ));
        Ok(())
    }

    /// Whether the hauls from one on, with all that they push, can take one more step. Those that move have the stamp.
    #[inline(always)]
    fn advance(&self, run: &mut Run<R>, way: &Way, first: usize, moved: isize, stamp: u32) -> Result<bool, Exit> {
        let ahead =
            |haul: &Haul| way.stride.from::<R>((haul.from as usize).wrapping_add_signed(moved - haul.lag as isize));
        let mut nth = first;
        loop {
            let (symbols, stamps) = (&run.store.symbols, &run.stamps);
            let is_in_the_way = |next: usize| symbols[slot(next, CONTENT)] != EMPTY && stamps[next] != stamp;
            let Some(free) = run.hauls[nth..].iter().position(|haul| is_in_the_way(ahead(haul))) else { break };
            let (next, begun) = (ahead(&run.hauls[nth + free]), run.hauls.len());
            let gives_way = |run: &Run<R>, index| self.pushes.has(run.content(index));
            let is_pushed = gives_way(run, next);
            if !is_pushed && !self.compound.has(run.content(next)) {
                return Ok(false);
            }
            self.lift(run, next, moved as i32, stamp)?;
            if !is_pushed && !run.hauls[begun..].iter().any(|haul| gives_way(run, haul.from as usize)) {
                return Ok(false);
            }
            nth += free + 1;
        }
        let straddles = |haul: &Haul| way.straddles::<R>(&run.store.symbols, haul.from as usize, ahead(haul));
        Ok(R::IS_SMALL || way.sides.is_empty() || !run.hauls[first..].iter().any(straddles))
    }

    #[inline(always)]
    fn find_line(&self, run: &mut Run<R>, piece: usize, first: usize) -> Flow {
        let (way, stamp, ends, mut index) = (&self.ways[0], run.stamp, run.stack.len(), piece);
        for length in 1.. {
            if !self.advance(run, way, first, index as isize - piece as isize, stamp)? {
                break;
            }
            index = way.stride.from::<R>(index);
            if self.reach == Reach::UntilBlocked {
                run.stack.truncate(ends);
            }
            if index == piece {
                break;
            }
            let count = run.hauls.len();
            run.stack.extend([index as i64 - piece as i64, length, count as i64]);
            if self.reach == Reach::OneCell {
                break;
            }
        }
        Ok(())
    }

    /// Breadth first. Nothing is pushed.
    fn find_paths(&self, run: &mut Run<R>, piece: usize, first: usize) -> Flow {
        let (own, count, mut done) = (run.stamp, run.hauls.len(), run.stack.len());
        let ways: smallvec::SmallVec<[&Way; 8]> =
            self.ways.iter().filter(|way| way.suits(&run.level.frame, origins(&run.hauls[first..]))).collect();
        let (mut moved, mut length) = (0, 0);
        run.visits[piece] = own;
        loop {
            for way in &ways {
                let next = way.stride.from::<R>(piece.wrapping_add_signed(moved));
                let is_free = |haul: &Haul| {
                    let to = way.stride.from::<R>((haul.from as usize).wrapping_add_signed(moved));
                    (run.content(to) == EMPTY || run.stamps[to] == own)
                        && !way.straddles::<R>(&run.store.symbols, haul.from as usize, to)
                };
                if run.visits[next] != own && run.hauls[first..].iter().all(is_free) {
                    run.visits[next] = own;
                    run.stack.extend([next as i64 - piece as i64, length + 1, count as i64]);
                }
            }
            let Some(end) = run.stack.get(done..done + END) else { return Ok(()) };
            (moved, length, done) = (end[0] as isize, end[1], done + END);
        }
    }
}

/// Stages the writes that take some of the hauls to where they end.
#[inline(always)]
pub fn stage<R: Room>(run: &mut Run<R>, hauls: std::ops::Range<usize>, end: impl Fn(Haul) -> usize) {
    let stamp = run.next_stamp();
    let memory = &mut run.memory;
    let (hauls, symbols, stamps) = (&memory.hauls[hauls], &memory.store.symbols, &mut memory.stamps);
    for &haul in hauls {
        let (to, symbol) = (end(haul), symbols[slot(haul.from as usize, CONTENT)]);
        stamps[to] = stamp;
        if symbols[slot(to, CONTENT)] != symbol {
            memory.staged.push(Entry { slot: slot(to, CONTENT), value: symbol.into() });
        }
    }
    for haul in hauls.iter().filter(|haul| stamps[haul.from as usize] != stamp) {
        memory.staged.push(Entry { slot: slot(haul.from as usize, CONTENT), value: EMPTY.into() });
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn way(&mut self, direction: Direction, lengthwise: bool) -> Way {
        let (alphabet, layout) = (&self.program.alphabet, &self.program.layout);
        let has_part_at = |symbol, side: Offset| {
            let beside = |own: Offset| (own.0 + side.0, own.1 + side.1);
            alphabet.part(symbol).is_some_and(|(outline, own)| outline.offsets.binary_search(&beside(own)).is_ok())
        };
        let sides = [(0, 1), (1, 0)].into_iter().filter(|_| layout.has_fences() && !alphabet.outlines.is_empty());
        let sides = sides
            .map(|side| (self.stride(side), alphabet.class(alphabet.symbols().filter(|&own| has_part_at(own, side)))));
        let (sides, offset) = (sides.collect(), layout.delta(direction));
        Way { stride: self.stride(offset), offset, lengthwise, sides }
    }

    pub fn slide(&mut self, slide: &Slide, next: Next<R>) -> Step<R> {
        self.has_stamps = true;
        self.has_paths |= slide.reach == Reach::AnyPath;
        let slider = Slider {
            ways: slide.ways.iter().map(|&way| self.way(way, slide.lengthwise)).collect(),
            reach: slide.reach,
            pushes: Set::of(&slide.pushes),
            compound: Set::of(&self.compound),
            end: slide.end.0,
            length: slide.length.0,
            arrival: (slide.arrival != Expr::TRUE).then(|| self.operand(&slide.arrival)),
            next,
        };

        // Where nothing asks which piece was picked, one of each body stands for all.
        let (piece, class) = (slide.piece(), &slide.piece().classes[CONTENT]);
        let is_asked = slide.pick.registers().chain([slide.end]).any(|register| self.read.contains(register.0));
        if !is_asked && slide.pick.tests.is_empty() && !class.is_disjoint(&self.program.joinable()) {
            let leaders = self.leaders(class);
            return step(move |run| {
                let (base, tier, memory) = (run.stack.len(), leaders.find(run)?, &mut run.memory);
                memory.stack.extend(memory.bodies[tier].led_cells().map(|cells| i64::from(cells[0])));
                (base..run.stack.len()).try_for_each(|at| slider.slide(run, run.stack[at] as usize))?;
                run.stack.truncate(base);
                Ok(())
            });
        }
        let place = self.reading(piece.place);
        self.query(&slide.pick, step(move |run| slider.slide(run, run.index(place))))
    }
}
