//! Specialises the slide of all bodies at once.

use super::compiler::Compiler;
use super::frame::Stride;
use super::locals::{Demand, Local};
use super::room::{Room, Set};
use super::run::{Exit, Flow, Run};
use super::scan::Scan;
use super::slides::{Haul, Way, stage};
use super::store::{Entry, slot};
use super::tally::Tally;
use crate::engine::core::{CONTENT, Class, EMPTY, Order, Shove};

/// Whatever moves has empty room ahead, or follows something that has. So only that is looked at.
pub struct Shover<R: Room> {
    way: Way,
    back: Stride,
    until_blocked: bool,
    /// The pieces with room ahead. On a board that wraps, where a full ring moves too, all.
    loose: Scan<R>,
    movers: Set<R>,
    pieces: Pieces<R>,
}

enum Pieces<R: Room> {
    /// Of one cell each, on a board that does not wrap.
    Single { is_front_last: bool },
    /// With the contents that may move, when a mover does.
    Bodies { dragged: Set<R> },
}

impl<R: Room> Shover<R> {
    /// False if the pieces never come to rest.
    #[inline]
    pub fn shove(&self, run: &mut Run<R>) -> Result<bool, Exit> {
        let base = run.stack.len();
        self.loose.push_onto_stack(run)?;
        let is_front_last = match &self.pieces {
            _ if run.stack.len() == base => return Ok(true),
            Pieces::Bodies { dragged } => return self.shove_bodies(dragged, base, run),
            Pieces::Single { is_front_last } => *is_front_last,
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
            while self.movers.has(run.content(from)) {
                let arrival = Entry { slot: slot(to, CONTENT), value: run.content(from).into() };
                run.store.write(&[arrival, Entry { slot: slot(from, CONTENT), value: EMPTY.into() }]);
                (from, to) = (self.back.from::<R>(from), self.back.from::<R>(to));
            }
        }
        Ok(true)
    }

    /// Takes the loose pieces off the stack, and lifts each body that nothing firm is in the way of.
    #[inline(always)]
    fn lift_bodies(&self, dragged: &Set<R>, base: usize, run: &mut Run<R>) -> Flow {
        let (tier, stamp) = (run.body_tier(), run.next_stamp());
        while run.stack.len() > base
            && let Some(piece) = run.stack.pop()
        {
            let (body, memory) = (run.body(tier, piece as usize)?, &mut run.memory);
            if !memory.bodies[tier].meet(body, stamp) {
                continue;
            }
            let cells = memory.bodies[tier].cells(body).iter().copied();
            let content = |index: usize| memory.store.symbols[slot(index, CONTENT)];
            let may_give_way = |ahead| ahead == EMPTY || dragged.has(ahead);
            if cells.clone().all(|from| may_give_way(content(self.way.stride.from::<R>(from as usize))))
                && cells.clone().any(|from| self.movers.has(content(from as usize)))
                && self.way.suits(&run.level.frame, cells.clone())
            {
                for from in cells {
                    memory.hauls.push(Haul { from, lag: body as i32 });
                    let behind = self.back.from::<R>(from as usize);
                    if dragged.has(content(behind)) {
                        memory.stack.push(behind as i64);
                    }
                }
            }
        }
        Ok(())
    }

    fn shove_bodies(&self, dragged: &Set<R>, base: usize, run: &mut Run<R>) -> Result<bool, Exit> {
        let first = run.hauls.len();
        self.lift_bodies(dragged, base, run)?;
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
        self.has_stamps = true;
        let dragged = self.program.dragged_with(&shove.movers);
        self.shover_of(shove, &dragged, Pieces::Bodies { dragged: Set::of(&dragged) })
    }

    /// Takes each cell as a piece of its own, whatever joins it.
    pub fn shover_of_singles(&mut self, shove: &Shove) -> Shover<R> {
        let is_front_last = self.program.layout.delta(shove.way) > (0, 0);
        self.shover_of(shove, &shove.movers, Pieces::Single { is_front_last })
    }

    fn shover_of(&mut self, shove: &Shove, dragged: &Class, pieces: Pieces<R>) -> Shover<R> {
        let offset = self.program.layout.delta(shove.way);
        let has_room = Local::Holds(Demand { offset, layer: CONTENT, class: self.program.alphabet.class([EMPTY]) });
        let conditions = if self.program.layout.wrap { Vec::new() } else { vec![has_room] };
        let account = self.tally.account(shove.span.clone(), false);
        Shover {
            way: self.way(shove.way, shove.lengthwise),
            back: self.stride((-offset.0, -offset.1)),
            until_blocked: shove.until_blocked,
            loose: self.scan((CONTENT, dragged), conditions, None, (Order::Reading, account)),
            movers: Set::of(&shove.movers),
            pieces,
        }
    }
}
