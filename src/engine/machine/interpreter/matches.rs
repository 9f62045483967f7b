//! Takes the cells that a scan finds to what follows, with the registers of a pattern filled.

use itertools::Itertools;

use super::compiler::Compiler;
use super::frame::Stride;
use super::room::Room;
use super::run::{Flow, Run, Step, step};
use super::scan::Scan;
use crate::engine::core::{LAYERS, Offset, Pattern};
use crate::puzzle::board::Direction;

/// Fills the registers of some items, from the index of one cell.
pub struct Binder {
    /// There is nearly always just one place, so that needs no loop.
    place: (Stride, usize),
    others: Box<[Binding]>,
}

struct Binding {
    stride: Stride,
    /// That of a symbol; a place has none.
    layer: Option<usize>,
    register: usize,
}

impl Binder {
    #[inline(always)]
    pub fn visit<R: Room>(&self, run: &mut Run<R>, index: usize, then: &Step<R>) -> Flow {
        run.registers[self.place.1] = self.place.0.from::<R>(index) as i64;
        for Binding { stride, layer, register } in &self.others {
            let index = stride.from::<R>(index);
            run.registers[*register] = layer.map_or(index as i64, |layer| run.symbol(index, layer).into());
        }
        then(run)
    }
}

pub struct Matches<R: Room> {
    pub scan: Scan<R>,
    pub binder: Binder,
    pub then: Step<R>,
}

impl<R: Room> Matches<R> {
    /// With a `front`, from that side of the board on. It needs no scan while no two slots hold one of the `few` symbols
    /// at which it starts.
    pub fn into_step(self, front: Option<Direction>, few: Option<Box<[usize]>>) -> Step<R> {
        match few.as_deref() {
            None => step(move |run| self.visit_all(front, run)),
            Some(&[only]) => self.among([only], front),
            Some(&[first, second]) => self.among([first, second], front),
            Some(few) => self.among(Box::<[usize]>::from(few), front),
        }
    }

    fn among(self, few: impl AsRef<[usize]> + Send + Sync + 'static, front: Option<Direction>) -> Step<R> {
        step::<R>(move |run| {
            if few.as_ref().iter().any(|&symbol| run.store.count(symbol) > 1) {
                return self.visit_all(front, run);
            }
            for &symbol in few.as_ref() {
                if let Some(index) = run.store.sole_index(symbol) {
                    self.visit_one(run, index)?;
                }
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn visit_one(&self, run: &mut Run<R>, index: usize) -> Flow {
        if !self.scan.admits(run, index) {
            return Ok(());
        }
        run.burn(1)?;
        self.binder.visit(run, index, &self.then)
    }

    #[inline(always)]
    fn visit_all(&self, front: Option<Direction>, run: &mut Run<R>) -> Flow {
        match front {
            Some(front) => self.visit_from(front, run),
            None => self.visit_ascending(run),
        }
    }

    #[inline(never)]
    fn visit_ascending(&self, run: &mut Run<R>) -> Flow {
        self.scan.each(run, |run, index| self.visit(run, index))
    }

    #[inline(never)]
    fn visit_from(&self, front: Direction, run: &mut Run<R>) -> Flow {
        self.scan.each_from(front, run, |run, index| self.visit(run, index))
    }

    /// Apart from the loops that call it, so that a scan which finds nothing has not prepared for it.
    #[inline(never)]
    fn visit(&self, run: &mut Run<R>, index: usize) -> Flow {
        self.binder.visit(run, index, &self.then)
    }
}

impl<R: Room> Compiler<'_, R> {
    /// Of those registers of the items that are read. The index of the cell itself goes to `own`.
    pub fn binder(&mut self, pattern: &Pattern, items: &[(usize, Offset)], own: Option<usize>) -> Binder {
        let mut all = Vec::from_iter(own.map(|register| Binding { stride: Stride::by(0), layer: None, register }));
        for &(nth, offset) in items {
            let item = &pattern.items[nth];
            let symbols = (0..LAYERS).map(|layer| (Some(layer), item.symbols[layer].0));
            let read = symbols.chain([(None, item.place.0)]).filter(|own| self.read.contains(own.1)).collect_vec();
            for (layer, register) in read {
                all.push(Binding { stride: self.stride(offset), layer, register });
            }
        }
        let place = match all.iter().position(|binding| binding.layer.is_none()).map(|nth| all.remove(nth)) {
            Some(Binding { stride, register, .. }) => (stride, register),
            None => (Stride::by(0), self.scrap()),
        };
        Binder { place, others: all.into() }
    }
}
