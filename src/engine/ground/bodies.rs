//! Grounds `joined`, and what is asked about bodies.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Grounder, Refusal};
use crate::engine::core::Expr;
use crate::engine::model::*;
use crate::puzzle::board::Label;

/// Pairs of values that are tried, to put the condition on two cells into a table.
const MOST_PAIRS: usize = 1 << 12;

impl Grounder<'_> {
    fn pieces(&self) -> Values {
        self.model.vocabulary.contents_where(Label::is_piece)
    }

    pub(super) fn are_joined(&mut self, cells: [Option<usize>; 2]) -> Result<Term, Refusal> {
        let (joints, pieces) = (self.joints()?, self.pieces());
        Ok(match cells.map(|cell| cell.filter(|&cell| !(self.model.domains[cell] & pieces).is_empty())) {
            [Some(a), Some(b)] if a == b => self.within(a as Var, pieces),
            [Some(a), Some(b)] => BodyTerm::term(joints, Question::Joined(a, b)),
            _ => Term::FALSE,
        })
    }

    pub(super) fn joints(&mut self) -> Result<Arc<Joints>, Refusal> {
        if let Some(joints) = &self.joints {
            return Ok(Arc::clone(joints));
        }
        let (layout, pieces) = (&self.program.layout, self.pieces());
        let mut conditions: BTreeMap<[usize; 2], Vec<Term>> = BTreeMap::new();
        for &side in layout.sides().iter().filter(|&&side| layout.delta(side) > (0, 0)) {
            let linked =
                pieces.iter().filter(|&value| self.model.vocabulary.contents[usize::from(value)].cell.is_linked(side));
            let linked: Values = linked.collect();
            for cell in (0..layout.cells()).filter(|&cell| !(self.model.domains[cell] & linked).is_empty()) {
                if let Some(other) = layout.offset(cell, layout.delta(side)) {
                    conditions.entry([cell, other]).or_default().push(self.within(cell as Var, linked));
                }
            }
        }
        // Joints are shared by all ops, so they may rest on nothing that is known of the one at hand.
        let known = std::mem::take(&mut self.known);
        for bond in &self.program.bonds {
            for case in self.cases(&bond.query, &Expr::TRUE)? {
                if case.holds.may_fault() {
                    return Err(Refusal::Steps);
                }
                if let Ok(pair) = case.cells.try_into() {
                    conditions.entry(pair).or_default().push(case.holds);
                }
            }
        }
        self.known = known;
        let mut links = vec![Vec::new(); layout.cells()];
        for (pair, terms) in conditions {
            self.link(pair, terms, &mut links)?;
        }
        Ok(Arc::clone(self.joints.insert(Arc::new(Joints::new(links, pieces, &self.model.domains)))))
    }

    /// Links two cells, both ways, where they hold pieces and one of the terms holds.
    fn link(&mut self, [a, b]: [usize; 2], terms: Vec<Term>, links: &mut [Vec<Link>]) -> Result<(), Refusal> {
        let [own, others] = [a, b].map(|cell| self.model.domains[cell] & self.pieces());
        if own.is_empty() || others.is_empty() {
            return Ok(());
        }
        let is_local = |term: &Term| {
            let mut vars = SmallVec::from_slice(&[a as Var, b as Var]);
            term.reads(&mut vars, 2) && own.len() * others.len() <= MOST_PAIRS
        };
        let (local, further): (Vec<Term>, Vec<Term>) = terms.into_iter().partition(is_local);
        let further = Term::all([self.within(a as Var, own), self.within(b as Var, others), Term::any(further)]);
        let partners = vec![Values::NONE; self.model.vocabulary.contents.len()];
        let mut forth = Link { other: b, partners, further };
        let mut back = Link { other: a, ..forth.clone() };
        self.spend(1 + forth.partners.len() / 8 + local.len() * own.len() * others.len() / 64)?;
        for (x, y) in itertools::iproduct!(own.iter(), others.iter()) {
            let read = |var| if var == a as Var { x } else { y }.into();
            if local.iter().any(|term| term.value(&read).is_ok_and(|value| value != 0)) {
                forth.partners[usize::from(x)] = forth.partners[usize::from(x)] | Values::of(y);
                back.partners[usize::from(y)] = back.partners[usize::from(y)] | Values::of(x);
            }
        }
        links[a].push(forth);
        links[b].push(back);
        Ok(())
    }
}
