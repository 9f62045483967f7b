//! Which contents can ever stand side by side, such as no disc on a smaller one.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Instances, Scenes, without_counters};
use crate::engine::model::{Model, Op, Source, Term, Value, Values, Var, Vars};
use crate::search::Allowance;

const MOST_INSTANCES: usize = 1 << 23;
const MOST_CELLS: usize = 1024;

/// Left, right, above and below. A side and its opposite differ in their last bit.
const SIDES: usize = 4;

pub struct Neighbours {
    /// For each cell that can change, those beside it that can too.
    beside: Vec<[Option<Var>; SIDES]>,
    /// For each side and value, at least the values that are ever on that side of it.
    seen: [Vec<Values>; SIDES],
}

impl Neighbours {
    /// `None` where moves have too many cases, or nothing is ruled out.
    pub fn new(model: &Model, allowance: &Allowance) -> Option<Neighbours> {
        let (layout, is_live) = (&model.vocabulary.layout, |cell: &usize| model.domains[*cell].only().is_none());
        if layout.cells() > MOST_CELLS {
            return None;
        }
        let beside = |cell: usize| {
            let (row, column) = layout.place(cell);
            let sides = [
                (column > 0).then(|| cell - 1),
                (column + 1 < layout.columns).then(|| cell + 1),
                (row > 0).then(|| cell - layout.columns),
                (row + 1 < layout.rows).then(|| cell + layout.columns),
            ];
            sides.map(|other| other.filter(|other| is_live(&cell) && is_live(other)).map(|other| other as Var))
        };
        let seen = std::array::from_fn(|_| vec![Values::NONE; Values::LIMIT]);
        let mut known = Neighbours { beside: (0..layout.cells()).map(beside).collect(), seen };
        for cell in 0..layout.cells() as Var {
            for (side, other) in known.around(cell) {
                known.add(side, model.start[cell as usize] as Value, Values::of(model.start[other as usize] as Value));
            }
        }
        // A value that replaces another beside a cell that the move knows nothing of gets all of its neighbours.
        let mut heirs = HashSet::default();
        let ops = without_counters(model, model.flat()?);
        let mut scenes = Scenes::new(model);
        for instances in Instances::of_each(model, &*ops, MOST_INSTANCES)? {
            if !known.is_new(&[&instances], &mut scenes, allowance)? {
                continue;
            }
            instances.pay(allowance)?;
            let (op, vars) = (instances.op(), &instances.vars);
            let is_harmless = instances.each(|before, after| {
                for (nth, &new) in after.iter().enumerate() {
                    for (side, other) in known.around(vars[nth]) {
                        match vars.iter().position(|&var| var == other) {
                            Some(own) => known.add(side, new, Values::of(*after.get(own).unwrap_or(&before[own]))),
                            None if op.tests.iter().any(|test| test.0 == other) => {
                                known.add(side, new, op.allowed(other, &model.domains));
                            }
                            None => drop(heirs.insert((side, before[nth], new))),
                        }
                    }
                }
            });
            is_harmless.then_some(())?;
        }
        loop {
            let before = known.seen.clone();
            heirs.iter().for_each(|&(side, old, new)| known.add(side, new, known.seen[side][usize::from(old)]));
            if known.seen == before {
                break;
            }
        }
        let rules_out = |cell: Var| {
            let values = model.domains[cell as usize];
            let pairs = known.around(cell).cartesian_product(values.iter());
            { pairs }.any(|((side, other), value)| !model.domains[other as usize].is_within(known.of(side, value)))
        };
        (0..layout.cells() as Var).any(rules_out).then_some(known)
    }

    fn around(&self, var: Var) -> impl Iterator<Item = (usize, Var)> + Clone + use<> {
        let beside = self.beside.get(var as usize).copied().unwrap_or_default();
        beside.into_iter().enumerate().filter_map(|(side, other)| Some((side, other?)))
    }

    /// Whether some ops differ from all that were met, in what they do or in how their cells and those beside the first
    /// one's writes lie to each other.
    fn is_new<'a>(&self, all: &[&Instances<'a>], scenes: &mut Scenes<'a>, allowance: &Allowance) -> Option<bool> {
        allowance.spend(4 + 2 * all.len() as u64)?;
        let mut vars = Vars::new();
        all.iter().for_each(|one| one.mention(&mut vars));
        for (_, other) in all[0].op().writes.iter().flat_map(|write| self.around(write.0)) {
            if !vars.contains(&other) {
                vars.push(other);
            }
        }
        let sides = vars.iter().flat_map(|&var| self.beside.get(var as usize).copied().unwrap_or_default());
        let places = sides.map(|other| vars.iter().position(|&own| Some(own) == other).unwrap_or(usize::MAX));
        Some(scenes.is_new(&all.iter().map(|one| one.op()).collect_vec(), vars.clone(), places))
    }

    fn of(&self, side: usize, value: Value) -> Values {
        self.seen[side][usize::from(value)]
    }

    fn add(&mut self, side: usize, value: Value, others: Values) {
        for other in (others & !self.of(side, value)).iter() {
            self.seen[side][usize::from(value)] = self.of(side, value) | Values::of(other);
            self.seen[side ^ 1][usize::from(other)] = self.of(side ^ 1, other) | Values::of(value);
        }
    }

    /// For each two cells side by side, and each value of the first, the values that the second can have.
    pub fn ties(&self) -> impl Iterator<Item = ((Var, Var), &[Values])> {
        let cells = 0..self.beside.len() as Var;
        cells.flat_map(move |cell| self.around(cell).map(move |(side, other)| ((cell, other), &self.seen[side][..])))
    }

    /// Whether they also hold of the twins of reachable states, under a map of the variables.
    pub fn are_kept_by(&self, model: &Model, map: &HashMap<Var, Var>) -> bool {
        let (ties, image): (HashMap<_, _>, _) = (self.ties().collect(), |var: Var| *map.get(&var).unwrap_or(&var));
        let domain = |var: Var| model.domains[var as usize];
        ties.iter().all(|(&(a, b), own)| {
            let allowed = |tie: Option<&&[Values]>, value: Value| {
                tie.map_or(Values::ALL, |tie| tie[usize::from(value)]) & domain(b)
            };
            domain(a).iter().all(|value| allowed(Some(own), value) == allowed(ties.get(&(image(a), image(b))), value))
        })
    }

    /// The same level, whose ops also test what may be beside the cells that they write. Forward that changes nothing.
    /// Backward it rules out the states that no play reaches, such as those with a disc in the air.
    pub fn spelled_out(&self, model: &Model) -> Option<Model> {
        /// Into so many an op is split, so that it computes nothing and can be run backward.
        const MOST_CASES: usize = 128;
        let mut plan = Vec::new();
        for op in model.flat()? {
            let mut vars = SmallVec::new();
            for (var, source) in op.writes.iter().filter(|write| !matches!(write.1, Source::Copy(_))) {
                if let Source::Computed(term) = source {
                    term.reads(&mut vars, model.domains.len());
                }
                if model.vocabulary.is_counter(*var) && !vars.contains(var) {
                    vars.push(*var);
                }
            }
            if op.cases(&vars, &model.domains) > MOST_CASES {
                return None;
            }
            plan.push((op, vars));
        }
        let mut cases = model.split(&plan, usize::MAX)?;
        cases.retain_mut(|op| self.spell_out(model, op).is_some());
        Some(model.with_moves(cases))
    }

    /// `None` if the op never applies.
    fn spell_out(&self, model: &Model, op: &mut Op) -> Option<()> {
        let domains = &model.domains;
        for cell in op.writes.iter().map(|write| write.0).collect_vec() {
            for (side, other) in self.around(cell) {
                let own = op.allowed(cell, domains);
                op.require(other, own.iter().fold(Values::NONE, |all, value| all | self.of(side, value)), domains)?;
                let allowed = op.allowed(other, domains);
                if own.iter().any(|value| !allowed.is_within(self.of(side, value))) {
                    let pair = |value| [Term::In(cell, Values::of(value)), Term::In(other, self.of(side, value))];
                    op.add_guard(Term::any(own.iter().map(|value| Term::all(pair(value)))));
                }
            }
        }
        op.simplify(domains, &model.vocabulary)
    }

    /// Whether in every state that keeps to these neighbours, each move can be undone by another.
    pub fn are_moves_reversible(&self, model: &Model, allowance: &Allowance) -> bool {
        // A `never` forbids states, not moves: it bars the way back only to a start that it would forbid.
        if model.never.may_fault() || model.never.holds(&|var| model.start[var as usize]) != Ok(false) {
            return false;
        }
        let Some(moves) = Instances::of_moves(model, MOST_INSTANCES) else { return false };
        let cells = |op: &Op| op.writes.iter().map(|write| write.0).sorted().collect_vec();
        let mut by_cells: HashMap<Vec<Var>, Vec<&Instances>> = HashMap::default();
        moves.iter().for_each(|one| by_cells.entry(cells(one.op())).or_default().push(one));
        let mut scenes = Scenes::new(model);
        let is_reversible = |one| {
            let (mut is_undone, inverses) = (true, &by_cells[&cells(Instances::op(one))]);
            if !self.is_new(&[&[one], &inverses[..]].concat(), &mut scenes, allowance)? {
                return Some(true);
            }
            one.pay(allowance)?;
            // What was merely read on the way there says too little to matter, so each change is tried once.
            let mut tried = HashSet::default();
            let is_harmless = one.each(|before, after| {
                if is_undone && tried.insert([&before[..after.len()], after].concat()) {
                    is_undone = !self.may_happen(model, one, &before[..after.len()])
                        || inverses.iter().any(|inverse| {
                            allowance.spend(4).is_some() && self.undoes(model, inverse, one, before, after)
                        });
                }
            });
            Some(is_harmless && is_undone)
        };
        moves.iter().map(is_reversible).all(|own| own == Some(true))
    }

    /// Whether the cells that an op writes can have these values, going by what can be beside them.
    fn may_happen(&self, model: &Model, done: &Instances, before: &[Value]) -> bool {
        let written = |var: Var| done.vars[..before.len()].iter().position(|&own| own == var).map(|nth| before[nth]);
        let has_value = |var: Var| {
            let own = written(var).map_or_else(|| done.op().allowed(var, &model.domains), Values::of);
            let beside = self.around(var).filter_map(|(side, other)| Some(self.of(side ^ 1, written(other)?)));
            !beside.fold(own, |values, allowed| values & allowed).is_empty()
        };
        done.vars[..before.len()].iter().flat_map(|&var| self.around(var)).all(|(_, var)| has_value(var))
    }

    /// Whether an op applies after a change, whatever is beside the changed cells, and takes the change back.
    fn undoes(&self, model: &Model, inverse: &Instances, done: &Instances, before: &[Value], after: &[Value]) -> bool {
        let changed = |var: Var| done.vars[..after.len()].iter().position(|&own| own == var);
        let possible = |var: Var| match changed(var) {
            Some(nth) => Values::of(after[nth]),
            None => self.around(var).fold(done.op().allowed(var, &model.domains), |values, (side, other)| {
                changed(other)
                    .map_or(values, |nth| values & self.of(side ^ 1, before[nth]) & self.of(side ^ 1, after[nth]))
            }),
        };
        let op = inverse.op();
        let choices = inverse.vars.iter().map(|&var| possible(var));
        let restores = |values: Vec<Value>| {
            let read = |var| inverse.vars.iter().position(|&own| own == var).map_or(0, |nth| values[nth].into());
            let old = op.writes.iter().map(|write| changed(write.0).map(|nth| before[nth].into()));
            op.outcome_past_tests(&model.vocabulary, &read).is_ok_and(|new| new.written.into_iter().map(Some).eq(old))
        };
        op.tests.iter().all(|&(var, values)| possible(var).is_within(values))
            && choices.clone().fold(1_usize, |product, values| product.saturating_mul(values.len())) <= 1024
            && choices.map(|values| values.iter()).multi_cartesian_product().all(restores)
    }
}
