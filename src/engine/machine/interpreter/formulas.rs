//! Conditions on the slots round a cell, tested for 64 cells at a time.

use super::compiler::Compiler;
use super::locals::{Demand, Local};
use super::room::Room;
use super::store::Planes;
use crate::engine::core::VOID;

/// A demand, tested for a word of cells: a plane, shifted.
#[derive(Clone, Copy)]
pub struct Probe {
    start: usize,
    shift: u32,
    flip: u64,
}

impl Probe {
    #[inline(always)]
    fn read<R: Room>(&self, planes: &Planes<R>, word: usize) -> u64 {
        let at = self.start.wrapping_add(word);
        ((u128::from(planes[at + 1]) << 64 | u128::from(planes[at])) >> (self.shift % 64)) as u64 ^ self.flip
    }
}

/// A condition, tested for a word of cells.
pub enum Formula {
    Probe(Probe),
    /// All the probes of some case; and bits to flip in that.
    Cases(Vec<Vec<Probe>>, u64),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Not(Box<Formula>),
    /// Each pair reads the same.
    Same(Vec<[Probe; 2]>),
}

impl Formula {
    fn any(parts: Vec<Formula>) -> Formula {
        let probe = |part: &Formula| if let Formula::Probe(probe) = part { Some(*probe) } else { None };
        let case = |part: &Formula| match part {
            Formula::All(inner) => inner.iter().map(probe).collect(),
            _ => Some(vec![probe(part)?]),
        };
        parts.iter().map(case).collect::<Option<_>>().map_or(Formula::Any(parts), |cases| Formula::Cases(cases, 0))
    }

    fn negated(self) -> Formula {
        match self {
            Formula::Probe(probe) => Formula::Probe(Probe { flip: !probe.flip, ..probe }),
            Formula::Cases(cases, flip) => Formula::Cases(cases, !flip),
            _ => Formula::Not(Box::new(self)),
        }
    }

    #[inline(always)]
    pub fn read<R: Room>(&self, planes: &Planes<R>, word: usize) -> u64 {
        match self {
            Formula::Probe(probe) => probe.read::<R>(planes, word),
            Formula::Cases(cases, flip) => {
                let mut any = 0;
                for probes in cases {
                    let mut all = u64::MAX;
                    for probe in probes {
                        all &= probe.read::<R>(planes, word);
                    }
                    any |= all;
                }
                any ^ flip
            }
            Formula::Same(pairs) => {
                !pairs.iter().fold(0, |bits, [a, b]| bits | a.read::<R>(planes, word) ^ b.read::<R>(planes, word))
            }
            _ => self.read_parts::<R>(planes, word),
        }
    }

    fn read_parts<R: Room>(&self, planes: &Planes<R>, word: usize) -> u64 {
        match self {
            Formula::All(parts) => parts.iter().fold(u64::MAX, |bits, part| bits & part.read::<R>(planes, word)),
            Formula::Any(parts) => parts.iter().fold(0, |bits, part| bits | part.read::<R>(planes, word)),
            Formula::Not(inner) => !inner.read::<R>(planes, word),
            Formula::Probe(_) | Formula::Cases(..) | Formula::Same(_) => unreachable!("it has no parts"),
        }
    }
}

impl<R: Room> Compiler<'_, R> {
    /// `None` if there are too few planes left, or neighbours come from a table.
    pub fn formula(&mut self, condition: &Local) -> Option<Formula> {
        let mut each = |parts: &[Local]| parts.iter().map(|part| self.formula(part)).collect::<Option<_>>();
        Some(match condition {
            Local::Holds(demand) => Formula::Probe(self.probe(demand)?),
            Local::All(parts) => Formula::All(each(parts)?),
            Local::Any(parts) => Formula::any(each(parts)?),
            Local::Not(inner) => self.formula(inner)?.negated(),
            Local::Same(pairs) => {
                Formula::Same(pairs.iter().map(|[a, b]| Some([self.probe(a)?, self.probe(b)?])).collect::<Option<_>>()?)
            }
        })
    }

    fn probe(&mut self, demand: &Demand) -> Option<Probe> {
        if !self.is_regular() && demand.offset != (0, 0) {
            return None;
        }
        let (mut class, has_void) = (demand.class.clone(), demand.class.contains(VOID as usize));
        if has_void {
            class = self.possible(demand.layer);
            class.difference_with(&demand.class);
        }
        let (plane, delta) = (self.plane(&class)?, self.frame.delta(demand.offset));
        Some(Probe {
            start: self.plane_start(plane).wrapping_add_signed(delta.div_euclid(64)),
            shift: delta.rem_euclid(64) as u32,
            flip: if has_void { u64::MAX } else { 0 },
        })
    }
}
