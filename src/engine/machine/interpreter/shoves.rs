//! Specialises the slide of all bodies at once.

use super::bodies::Leaders;
use super::compiler::Compiler;
use super::frame::Stride;
use super::room::{Array, Room, SYMBOLS, Set};
use super::run::{Exit, Run};
use super::scan::{Demand, Scan};
use super::slides::{Haul, Way, stage};
use super::store::{Entry, slot};
use super::tally::Tally;
use crate::engine::core::{CONTENT, EMPTY, Order, Shove};

pub struct Shover<R: Room> {
    way: Way,
    until_blocked: bool,
    movers: Movers<R>,
}

enum Movers<R: Room> {
    /// Pieces of one cell, on a board that does not wrap. Only a line of them that has room ahead need be looked at.
    Single { loose: Scan<R>, back: Stride, class: Set<R>, is_front_last: bool },
    Bodies {
        leaders: Leaders<R>,
        /// For each content, whether it is sure to stay and be in the way.
        is_obstacle: R::Array<bool, SYMBOLS>,
    },
}

impl<R: Room> Shover<R> {
    /// False if the pieces never come to rest.
    #[inline]
    pub fn shove(&self, run: &mut Run<R>) -> Result<bool, Exit> {
        let base = run.stack.len();
        let (back, class, is_front_last) = match &self.movers {
            Movers::Bodies { leaders, is_obstacle } => return self.shove_bodies(leaders, is_obstacle, run),
            Movers::Single { loose, back, class, is_front_last } => {
                loose.push_onto_stack(run)?;
                (back, class, *is_front_last)
            }
        };
        if !is_front_last {
            run.stack[base..].reverse();
        }
        while run.stack.len() > base
            && let Some(front) = run.stack.pop()
        {
            let (mut from, mut to) = (front as usize, self.way.stride.from::<R>(front as usize));
            while self.until_blocked && run.content(self.way.stride.from::<R>(to)) == EMPTY {
                to = self.way.stride.from::<R>(to);
            }
            while class.has(run.content(from)) {
                let arrival = Entry { slot: slot(to, CONTENT), value: run.content(from).into() };
                run.store.write(&[arrival, Entry { slot: slot(from, CONTENT), value: EMPTY.into() }]);
                (from, to) = (back.from::<R>(from), back.from::<R>(to));
            }
        }
        Ok(true)
    }

    fn shove_bodies(
        &self,
        leaders: &Leaders<R>,
        is_obstacle: &R::Array<bool, SYMBOLS>,
        run: &mut Run<R>,
    ) -> Result<bool, Exit> {
        let (first, tier) = (run.hauls.len(), leaders.find(run)?);
        let (frame, memory) = (&run.level.frame, &mut run.memory);
        let (bodies, symbols) = (&memory.bodies[tier], &memory.store.symbols);
        let stops =
            |&from: &u32| is_obstacle[symbols[slot(self.way.stride.from::<R>(from as usize), CONTENT)] as usize];
        for (cells, lag) in bodies.led_cells().zip(0..) {
            if !cells.iter().any(stops) && self.way.suits(frame, cells.iter().copied()) {
                memory.hauls.extend(cells.iter().map(|&from| Haul { from, lag }));
            }
        }
        if run.hauls.len() == first {
            return Ok(true);
        }

        // No piece that stops at all takes more steps than there are cells.
        for _ in 0..=run.level.program.layout.cells() {
            run.spend(Tally::OTHER, run.hauls.len() - first)?;
            self.drop_held(run, first);
            let moving = first..run.hauls.len();
            stage(run, moving.clone(), |haul| self.way.stride.from::<R>(haul.from as usize));
            run.commit();
            if moving.is_empty() || !self.until_blocked {
                run.hauls.truncate(first);
                return Ok(true);
            }
            run.hauls[first..]
                .iter_mut()
                .for_each(|haul| haul.from = self.way.stride.from::<R>(haul.from as usize) as u32);
        }
        run.hauls.truncate(first);
        Ok(false)
    }

    /// Keeps of the hauls from one on the most bodies that can take a step together.
    #[inline]
    fn drop_held(&self, run: &mut Run<R>, first: usize) {
        let (stamp, memory) = (run.next_stamp(), &mut run.memory);
        let (symbols, stamps, mut hauls) = (&memory.store.symbols, &mut memory.stamps, &mut memory.hauls[first..]);
        hauls.iter().for_each(|haul| stamps[haul.from as usize] = stamp);
        loop {
            let (mut kept, mut start) = (0, 0);
            while let Some(&Haul { lag: body, .. }) = hauls.get(start) {
                let (mut end, mut is_held) = (start, false);
                while let Some(haul) = hauls.get(end).filter(|haul| haul.lag == body) {
                    let (from, next) = (haul.from as usize, self.way.stride.from::<R>(haul.from as usize));
                    is_held |= symbols[slot(next, CONTENT)] != EMPTY && stamps[next] != stamp;
                    is_held |= self.way.straddles::<R>(symbols, from, next);
                    end += 1;
                }
                if is_held {
                    hauls[start..end].iter().for_each(|haul| stamps[haul.from as usize] = 0);
                } else {
                    if kept < start {
                        hauls.copy_within(start..end, kept);
                    }
                    kept += end - start;
                }
                start = end;
            }
            if kept == hauls.len() || kept == 0 {
                return memory.hauls.truncate(first + kept);
            }
            hauls = &mut hauls[..kept];
            // A stop spreads backward along a line, so one of the two orders passes it on in a single sweep.
            hauls.reverse();
        }
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn shover(&mut self, shove: &Shove) -> Shover<R> {
        if !self.program.layout.wrap && shove.movers.is_disjoint(&self.compound) {
            return self.shover_of_singles(shove);
        }
        let moving = self.program.dragged_with(&shove.movers);
        let is_obstacle = self.program.alphabet.symbols().map(|own| own != EMPTY && !moving.contains(own as usize));
        let movers =
            Movers::Bodies { leaders: self.leaders(&shove.movers), is_obstacle: Array::of(is_obstacle.collect()) };
        Shover { way: self.way(shove.way, shove.lengthwise), until_blocked: shove.until_blocked, movers }
    }

    /// Takes each cell as a piece of its own, whatever joins it.
    pub fn shover_of_singles(&mut self, shove: &Shove) -> Shover<R> {
        let (offset, empty) = (self.program.layout.delta(shove.way), self.program.alphabet.class([EMPTY]));
        let demands = [((0, 0), shove.movers.clone()), (offset, empty)];
        let demands = demands.map(|(offset, class)| Demand { offset, layer: CONTENT, class });
        let account = self.tally.account(shove.span.clone(), false);
        let movers = Movers::Single {
            loose: self.scan(&demands, None, Order::Reading, account),
            back: self.stride((-offset.0, -offset.1)),
            class: Set::of(&shove.movers),
            is_front_last: offset > (0, 0),
        };
        Shover { way: self.way(shove.way, shove.lengthwise), until_blocked: shove.until_blocked, movers }
    }
}
