//! The walks of a maze between the few cells that matter: its corridors become single steps, and its dead ends go.

use smallvec::SmallVec;

use super::Length;
use crate::engine::model::{Lists, Var};

type Steps = SmallVec<[(Var, Length); 4]>;

/// By cell, the steps that are left once the cells that are not `kept` are bypassed wherever that saves steps. Lengths
/// between the cells that are left stay the same. `None` unless they become so many times fewer.
pub fn contract(steps: &Lists<(Var, Length)>, kept: &[bool], least_gain: usize) -> Option<Lists<(Var, Length)>> {
    let cells = kept.len();
    let (mut leaving, mut arriving) = (vec![Steps::new(); cells], vec![Steps::new(); cells]);
    let link = |own: &mut Steps, other: Var, length: Length| match own.iter_mut().find(|step| step.0 == other) {
        Some(step) => step.1 = step.1.min(length),
        None => own.push((other, length)),
    };
    for (from, own) in leaving.iter_mut().enumerate() {
        for &(to, length) in steps.of(from) {
            link(own, to, length);
            link(&mut arriving[to as usize], from as Var, length);
        }
    }
    let count = |leaving: &[Steps]| leaving.iter().map(Steps::len).sum::<usize>();
    let (before, mut open) = (count(&leaving), (0..cells).collect::<Vec<_>>());
    while let Some(cell) = open.pop() {
        let (ins, outs) = (arriving[cell].clone(), leaving[cell].clone());
        let bypasses = || itertools::iproduct!(&ins, &outs).filter(|(from, to)| from.0 != to.0);
        if kept[cell] || bypasses().count() >= ins.len() + outs.len() {
            continue;
        }
        (arriving[cell], leaving[cell]) = Default::default();
        ins.iter().for_each(|from| leaving[from.0 as usize].retain(|step| step.0 as usize != cell));
        outs.iter().for_each(|to| arriving[to.0 as usize].retain(|step| step.0 as usize != cell));
        for (&(from, first), &(to, second)) in bypasses() {
            link(&mut leaving[from as usize], to, first + second);
            link(&mut arriving[to as usize], from, first + second);
        }
        open.extend(ins.iter().chain(&outs).map(|step| step.0 as usize));
    }
    let left = leaving.iter().enumerate().flat_map(|(from, own)| own.iter().map(move |&step| (from, step)));
    (count(&leaving) * least_gain <= before).then(|| Lists::new(cells, left))
}
