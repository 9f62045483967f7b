//! Grounds labels as values: their indices, the tests on those, and the cells that they are written to.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::{Bound, Grounder, Refusal, Scope};
use crate::engine::model::*;
use crate::puzzle::{self, Comparison, Layer, Number, Puzzle};

/// From what the spec works out to the values of the model. A rigid piece has none, since no rule makes one.
pub struct Translations {
    pub of_number: Arc<puzzle::Table>,
    pub of_label: Arc<puzzle::Table>,
    pub of_floor: Arc<puzzle::Table>,
    /// 1 for the members of a set and else 0, by the set's address.
    of_sets: HashMap<usize, Arc<puzzle::Table>>,
}

impl Translations {
    pub fn of(puzzle: &Puzzle, vocabulary: &Vocabulary) -> Translations {
        let table = |pairs: &mut dyn Iterator<Item = (i64, Value)>| {
            Arc::new(puzzle::Table::of_pairs(pairs.map(|(key, value)| (key, value.into())), None))
        };
        let values = vocabulary.contents_where(|label| !puzzle.is_rigid(label)) & !Values::of(VOID);
        let labels = || values.iter().map(|value| (vocabulary.label(value), value));
        let floors = vocabulary.floors_where(|_| true).iter();
        Translations {
            of_number: table(&mut labels().filter_map(|(label, value)| Some((puzzle.number(label)?, value)))),
            of_label: table(&mut labels().map(|(label, value)| (label.0.into(), value))),
            of_floor: table(&mut floors.map(|value| (vocabulary.floor(value).0.into(), value))),
            of_sets: HashMap::default(),
        }
    }
}

impl Grounder<'_> {
    /// The index of the label that a variable matched.
    pub(super) fn index(&self, layer: Layer, bound: Bound) -> Term {
        match bound {
            Bound::Edge if layer == Layer::Floor => Term::Const(Layer::NO_FLOOR),
            Bound::Live(var) if let Some(value) = self.domains[var as usize].only() => {
                self.lookup(Bound::Known { value, place: Default::default() }, &self.lookups.identity)
            }
            _ => self.lookup(bound, &self.lookups.identity),
        }
    }

    pub(super) fn among(&mut self, index: &Number, set: &FixedBitSet, scope: &Scope) -> Result<Term, Refusal> {
        if let Number::Label(Layer::Floor, variable) = index
            && let Bound::Live(var) = scope[variable.0]
        {
            return Ok(self.within(var, self.vocabulary.floors_where(|floor| set.contains(floor.into()))));
        }
        let index = self.number(index, scope)?;
        let members = || Arc::new(puzzle::Table::of_pairs(set.ones().map(|member| (member as i64, 1)), Some(0)));
        let table = self.labels.of_sets.entry(std::ptr::from_ref(set) as usize).or_insert_with(members);
        Ok(Term::compare(Comparison::Equal, [Term::apply(table, vec![index]), Term::TRUE]))
    }

    /// What is written to a cell or floor where the spec works out a number or an index.
    pub(super) fn computed(
        &mut self,
        number: &Number,
        translation: fn(&Translations) -> &Arc<puzzle::Table>,
        scope: &Scope,
    ) -> Result<Source, Refusal> {
        let key = self.number(number, scope)?;
        Ok(match Term::apply(translation(&self.labels), vec![key]) {
            Term::Const(value) => Source::Const(value as Value),
            term => Source::Computed(Box::new(term)),
        })
    }
}
