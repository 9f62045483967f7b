//! A model's list of ops. Where they are a few templates laid all over a board, it holds only those and their places.
//!
//! It reads as a plain list, and writes itself out when it is first read so. The analyses that every level gets go by
//! [`Stamp`]s instead, and an easy level on a large board is then answered without that.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use super::{Op, Source, Value, Values, Var, Vocabulary};
use crate::host::Reservation;

#[derive(Clone, Default)]
pub struct Ops {
    /// Empty if the ops were given one by one, or have been changed since.
    templates: Vec<Template>,
    written_out: OnceLock<Vec<Op>>,
    /// What [`Model::exact_moves`](super::Model::exact_moves) has made of them.
    pub(super) exact: OnceLock<Box<Ops>>,
    _memory: Option<Arc<Reservation>>,
}

/// An op that tests each of some cells for one value, puts another there, and does nothing else. So it means the same
/// wherever it is laid, whatever else those cells can hold.
#[derive(Clone)]
pub struct Template {
    pub op: Op,
    /// How many cells further on it is laid, ascending.
    pub shifts: Vec<Var>,
}

/// An op of a model, which stands for itself and for copies further on. The first shift is zero.
#[derive(Clone, Copy)]
pub struct Stamp<'a> {
    pub op: &'a Op,
    pub shifts: &'a [Var],
}

/// One op: that of a [`Stamp`], with a shift to add to each of its variables.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub op: &'a Op,
    pub shift: Var,
}

impl Ops {
    pub fn stamped(templates: Vec<Template>) -> Ops {
        let from_first_place = |Template { op, mut shifts }| {
            let first = *shifts.first()?;
            shifts.iter_mut().for_each(|shift| *shift -= first);
            Some(Template { op: Placed { op: &op, shift: first }.written_out(), shifts })
        };
        Ops { templates: templates.into_iter().filter_map(from_first_place).collect(), ..Ops::default() }
    }

    /// Ops that count against the memory limit for as long as they are kept.
    pub fn held(ops: Vec<Op>, memory: Reservation) -> Ops {
        Ops { _memory: Some(Arc::new(memory)), ..ops.into() }
    }

    pub fn stamps(&self) -> impl Iterator<Item = Stamp<'_>> + Clone {
        let single = if self.templates.is_empty() { &self[..] } else { &[] };
        let templates = self.templates.iter().map(|Template { op, shifts }| Stamp { op, shifts });
        templates.chain(single.iter().map(Stamp::from))
    }

    /// In the order of the list.
    pub fn placed(&self) -> impl Iterator<Item = Placed<'_>> {
        self.stamps().flat_map(Stamp::placed)
    }

    pub fn nth(&self, mut index: usize) -> Placed<'_> {
        for Template { op, shifts } in &self.templates {
            match shifts.get(index) {
                Some(&shift) => return Placed { op, shift },
                None => index -= shifts.len(),
            }
        }
        Placed::from(&self[index])
    }

    pub fn len(&self) -> usize {
        self.written_out.get().map_or_else(|| self.templates.iter().map(|own| own.shifts.len()).sum(), Vec::len)
    }

    pub fn retain_placed(&mut self, is_kept: impl Fn(Placed) -> bool) {
        if self.templates.is_empty() {
            return self.retain(|op| is_kept(op.into()));
        }
        for Template { op, shifts } in &mut self.templates {
            shifts.retain(|&shift| is_kept(Placed { op, shift }));
        }
        *self = Ops::stamped(std::mem::take(&mut self.templates));
    }

    /// [Simplifies](Op::simplify) each for the domains that they all lead to.
    pub fn simplify(&mut self, domains: &[Values], vocabulary: &Vocabulary) {
        if self.templates.is_empty() {
            return self.retain_mut(|op| op.simplify(domains, vocabulary).is_some());
        }
        // Where a template applies, it changes each of its cells, so no test or write of it is idle.
        self.retain_placed(|placed| placed.may_apply(domains));
    }
}

impl Deref for Ops {
    type Target = Vec<Op>;

    fn deref(&self) -> &Vec<Op> {
        self.written_out.get_or_init(|| {
            let mut ops = Vec::with_capacity(self.len());
            for Template { op, shifts } in &self.templates {
                ops.extend(shifts.iter().map(|&shift| Placed { op, shift }.written_out()));
            }
            ops
        })
    }
}

impl DerefMut for Ops {
    fn deref_mut(&mut self) -> &mut Vec<Op> {
        let _: &Vec<Op> = self;
        self.templates.clear();
        self.exact.take();
        self.written_out.get_mut().expect("reading it has written it out")
    }
}

impl<'a> IntoIterator for &'a Ops {
    type Item = &'a Op;
    type IntoIter = std::slice::Iter<'a, Op>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl From<Vec<Op>> for Ops {
    fn from(ops: Vec<Op>) -> Ops {
        Ops { written_out: ops.into(), ..Ops::default() }
    }
}

impl<'a> From<&'a Op> for Stamp<'a> {
    fn from(op: &'a Op) -> Stamp<'a> {
        Stamp { op, shifts: &[0] }
    }
}

impl<'a> Stamp<'a> {
    pub fn placed(self) -> impl Iterator<Item = Placed<'a>> {
        self.shifts.iter().map(move |&shift| Placed { op: self.op, shift })
    }
}

impl<'a> From<&'a Op> for Placed<'a> {
    fn from(op: &'a Op) -> Placed<'a> {
        Placed { op, shift: 0 }
    }
}

impl Placed<'_> {
    #[inline]
    pub fn tests(self) -> impl Iterator<Item = (Var, Values)> {
        self.op.tests.iter().map(move |&(var, values)| (var + self.shift, values))
    }

    /// As [`Op::changes`].
    #[inline]
    pub fn changes(self, domains: &[Values]) -> impl Iterator<Item = Option<(Var, Value, Value)>> {
        self.op.changes(domains).map(move |change| change.map(|(var, old, new)| (var + self.shift, old, new)))
    }

    /// Whether each test passes for some value of its domain.
    #[inline]
    pub fn may_apply(self, domains: &[Values]) -> bool {
        self.tests().all(|(var, values)| !(values & domains[var as usize]).is_empty())
    }

    fn written_out(self) -> Op {
        let mut op = self.op.clone();
        op.tests.iter_mut().for_each(|test| test.0 += self.shift);
        op.writes.iter_mut().for_each(|write| write.0 += self.shift);
        debug_assert!(op.writes.iter().all(|write| matches!(write.1, Source::Const(_))));
        op
    }
}
