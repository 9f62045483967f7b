//! Finds the ops that apply by way of the few variables that differ from the background.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::engine::analysis::Counts;
use crate::engine::machine::program::Matching;
use crate::engine::model::{Lists, Op, Value, Values, Var};

/// A variable that differs from the background, with its value. A state is a list of them, ascending.
pub fn entry(var: Var, value: Value) -> u64 {
    u64::from(var) << 8 | u64::from(value)
}

pub fn parts(entry: u64) -> (Var, Value) {
    ((entry >> 8) as Var, entry as Value)
}

/// Where a variable's entry is, or else where it would go.
#[inline]
pub fn seek(state: &[u64], var: Var) -> Result<usize, usize> {
    state.binary_search_by_key(&var, |&entry| parts(entry).0)
}

#[derive(Clone, Copy, Default)]
struct Test {
    var: Var,
    values: Values,
    passes_background: bool,
}

pub struct Anchors {
    tests: Lists<Test>,
    /// The ops that cannot apply unless this variable differs from the background.
    anchored: HashMap<Var, SmallVec<[u32; 4]>>,
    /// The values with which an anchor can pass its test.
    anchor_values: Values,
    /// The others, which are tried in every state.
    pub loose: Vec<u32>,
}

impl Anchors {
    pub fn new(ops: &[Op], background: &[Value], cells: usize, counts: &Counts) -> Anchors {
        let test = |&(var, values): &(Var, Values)| Test {
            var,
            values,
            passes_background: values.has(background[var as usize]),
        };
        let (mut anchored, mut loose) = (HashMap::<_, SmallVec<_>>::default(), Vec::new());
        let mut anchor_values = Values::NONE;
        for (op, index) in ops.iter().zip(0..) {
            // Ops all over the board may test one counter, so the content of a cell is the better anchor.
            let rarity = |test: &Test| test.values.iter().map(|value| counts.of(value)).sum::<usize>();
            let needed = op.tests.iter().map(test).filter(|test| !test.passes_background);
            match needed.min_by_key(|test| (test.var as usize >= cells, rarity(test))) {
                Some(anchor) => {
                    anchored.entry(anchor.var).or_default().push(index);
                    anchor_values = anchor_values | anchor.values;
                }
                None => loose.push(index),
            }
        }
        let tests = ops.iter().enumerate().flat_map(|(index, op)| op.tests.iter().map(move |own| (index, test(own))));
        Anchors { tests: Lists::new(ops.len(), tests), anchored, anchor_values, loose }
    }
}

impl Matching for Anchors {
    fn each<E>(&self, state: &[u64], visit: impl FnMut(usize) -> Result<(), E>) -> Result<(), E> {
        let holds = |test: &Test| {
            seek(state, test.var).map_or(test.passes_background, |at| test.values.has(parts(state[at]).1))
        };
        let mut ops: SmallVec<[usize; 16]> = SmallVec::new();
        let mut consider = |candidates: &[u32]| {
            candidates
                .iter()
                .map(|&op| op as usize)
                .filter(|&op| self.tests.of(op).iter().all(holds))
                .for_each(|op| ops.push(op));
        };
        for (var, _) in state.iter().map(|&entry| parts(entry)).filter(|own| self.anchor_values.has(own.1)) {
            consider(self.anchored.get(&var).map_or(&[], |ops| ops));
        }
        consider(&self.loose);
        ops.sort_unstable();
        ops.into_iter().try_for_each(visit)
    }
}
