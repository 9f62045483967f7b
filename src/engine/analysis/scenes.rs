//! Tells ops apart up to the names of their variables. A pattern is laid at many places, and an analysis that has been
//! through one of them learns nothing from the next.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::engine::model::{Model, Op, Values, Var, Vars};

/// So many that differ only in their terms and writes are kept, since each is compared in full.
const MOST_ALIKE: usize = 16;

/// Those that have been met.
pub struct Scenes<'a> {
    model: &'a Model,
    known: HashMap<Outline, Vec<Scene<'a>>>,
}

struct Scene<'a> {
    ops: SmallVec<[&'a Op; 4]>,
    vars: Vars,
}

#[derive(PartialEq, Eq, Hash)]
struct Outline {
    /// The domain of each variable, and then what the ops test.
    values: SmallVec<[Values; 16]>,
    context: SmallVec<[usize; 32]>,
}

impl<'a> Scenes<'a> {
    pub fn new(model: &'a Model) -> Scenes<'a> {
        Scenes { model, known: HashMap::default() }
    }

    /// False only if ops were met that are the same on other variables, which had the same domains and context. The
    /// variables are all that the ops mention, and the context is whatever else the analysis goes by.
    pub fn is_new(&mut self, ops: &[&'a Op], vars: Vars, context: impl IntoIterator<Item = usize>) -> bool {
        let Model { domains, vocabulary, .. } = self.model;
        let tested = ops.iter().flat_map(|op| op.tests.iter().map(|test| test.1));
        let values = vars.iter().map(|&var| domains[var as usize]).chain(tested).collect();
        let counters = vars.iter().map(|&var| if vocabulary.is_counter(var) { var as usize } else { usize::MAX });
        let context = [vars.len(), ops.len()].into_iter().chain(counters).chain(context).collect();
        let alike = self.known.entry(Outline { values, context }).or_default();

        let is_same = |other: &Scene| {
            let image = |var: Var| vars.iter().position(|&own| own == var).map_or(Var::MAX, |nth| other.vars[nth]);
            ops.iter().zip(&other.ops).all(|(op, other)| op.is_renamed_to(other, &image))
        };
        let is_new = !alike.iter().any(is_same);
        if is_new && alike.len() < MOST_ALIKE {
            alike.push(Scene { ops: ops.into(), vars });
        }
        is_new
    }
}
