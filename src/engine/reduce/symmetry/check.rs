//! Tests whether an exchange of cells maps a model onto itself. It may miss that one does, but never errs otherwise.

use std::cell::OnceCell;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::engine::model::{Cost, Model, Op, Source, Term, Values, Var, Vars};
use crate::search::Allowance;

/// A model's moves, by what they test and where they write.
pub struct Rules<'a> {
    model: &'a Model,
    ops: &'a [Op],
    by_outline: OnceCell<HashMap<Outline, Vec<&'a Op>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Outline {
    tests: SmallVec<[(Var, Values); 4]>,
    written: Vars,
}

/// Where a map of cells takes a variable. Floors go with their cells, and counters stay.
pub fn image(map: &[usize], var: Var) -> Var {
    let (layer, cell) = (var as usize / map.len(), var as usize % map.len());
    if layer < 2 { (layer * map.len() + map[cell]) as Var } else { var }
}

/// Whether two terms are the same but for an order that cannot matter.
fn are_alike(a: &Term, b: &Term) -> bool {
    match (a, b) {
        _ if a == b => true,
        (Term::All(these), Term::All(those))
        | (Term::Any(these), Term::Any(those))
        | (Term::Count(these), Term::Count(those)) => {
            let mut left = those.iter().collect_vec();
            let is_paired = |term: &Term| {
                left.iter().position(|other| are_alike(term, other)).map(|nth| left.remove(nth)).is_some()
            };
            these.len() == those.len() && !a.may_miss() && !a.may_fault() && these.iter().all(is_paired)
        }
        (Term::Not(a), Term::Not(b)) | (Term::Matched(a), Term::Matched(b)) => are_alike(a, b),
        (Term::Compare(one, a), Term::Compare(other, b)) => {
            one == other && are_alike(&a[0], &b[0]) && are_alike(&a[1], &b[1])
        }
        (Term::Arithmetic(one, a), Term::Arithmetic(other, b)) => {
            one == other && are_alike(&a[0], &b[0]) && are_alike(&a[1], &b[1])
        }
        _ => false,
    }
}

impl<'a> Rules<'a> {
    pub fn new(model: &'a Model, ops: &'a [Op]) -> Rules<'a> {
        Rules { model, ops, by_outline: OnceCell::new() }
    }

    fn outline(&self, op: &Op, image: &dyn Fn(Var) -> Var) -> Outline {
        let domain = |var: Var| self.model.domains[var as usize];
        let telling = op.tests.iter().filter(|&&(var, values)| !domain(var).is_within(values));
        let tests = telling.map(|&(var, values)| (image(var), values & domain(var))).collect();
        let mut outline = Outline { tests, written: op.writes.iter().map(|write| image(write.0)).collect() };
        outline.tests.sort_unstable_by_key(|test| test.0);
        outline.written.sort_unstable();
        outline
    }

    pub fn are_kept_by(&self, map: &[usize], allowance: &Allowance) -> bool {
        let (model, image) = (self.model, |var| image(map, var));
        let domain = |var: Var| model.domains[var as usize];
        // What never changes is folded into the terms, and so stays where it is.
        let moved = |var: Var| if domain(var).only().is_some() { var } else { image(var) };
        let is_image = |term: &Term, other: &Term| {
            term.is_renamed_to(other, &moved)
                || are_alike(&term.rewritten(&|var| (moved(var), domain(var))), &other.simplified(&domain))
        };
        if model.live_vars().any(|var| domain(var) != domain(image(var)))
            || allowance.spend(model.goal.conjuncts().len().pow(2) as u64 / 32 + 1).is_none()
            || !is_image(&model.goal, &model.goal)
            || !is_image(&model.never, &model.never)
        {
            return false;
        }
        let is_twin = |op: &Op, twin: &Op| {
            let is_written = |(var, source): &(Var, Source)| match (source, twin.write_to(image(*var))) {
                (Source::Const(value), Some(Source::Const(other))) => value == other,
                (Source::Copy(from), Some(Source::Copy(other))) => {
                    domain(*from).only().is_none() && image(*from) == *other
                }
                (Source::Computed(term), Some(Source::Computed(other))) => is_image(term, other),
                _ => false,
            };
            let is_priced = match (&op.cost, &twin.cost) {
                (Cost::Computed(term), Cost::Computed(other)) => is_image(term, other),
                (cost, other) => cost == other,
            };
            let is_guarded = match (&op.guard, &twin.guard) {
                (Some(guard), Some(other)) => is_image(guard, other),
                (guard, other) => guard.is_none() && other.is_none(),
            };
            is_priced && is_guarded && op.writes.iter().all(is_written)
        };
        let by_outline = self.by_outline.get_or_init(|| {
            let mut all: HashMap<Outline, Vec<&Op>> = HashMap::default();
            self.ops.iter().for_each(|op| all.entry(self.outline(op, &|var| var)).or_default().push(op));
            all
        });
        self.ops.iter().all(|op| {
            let mut touched = op.tests.iter().map(|test| test.0).chain(op.writes.iter().map(|write| write.0));
            let is_fixed = |var: Var| image(var) == var;
            let is_unmoved = touched.all(is_fixed)
                && op.writes.iter().all(|write| !matches!(write.1, Source::Copy(from) if !is_fixed(from)))
                && op.terms().all(|term| term.every_read(&mut |var, _| is_fixed(var)));
            is_unmoved
                || allowance.spend(2).is_some()
                    && by_outline
                        .get(&self.outline(op, &image))
                        .is_some_and(|twins| twins.iter().any(|twin| is_twin(op, twin)))
        })
    }
}
