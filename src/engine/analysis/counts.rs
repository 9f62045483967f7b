//! How moves change the number of each piece and floor.

use smallvec::SmallVec;

use crate::engine::model::{Model, Op, Source, Value, Values, Var};

pub struct Counts {
    /// At the start, among the variables that can change.
    start: [usize; Values::LIMIT],
    pub may_rise: Values,
    pub may_fall: Values,
    pub conserved: Values,
    /// The values whose count every move changes by the same amount, and that amount.
    pub steady: Vec<(Value, i64)>,
    /// The values whose count no move lowers by more than some amount, and that amount.
    pub fastest_falls: Vec<(Value, i64)>,
    arrangements: std::sync::OnceLock<f64>,
}

/// The values of which an op makes, or removes, a number that it does not fix.
#[derive(Default)]
struct Unknown {
    made: Values,
    removed: Values,
}

/// The net change in the count of each value, besides what is unknown.
fn changes(model: &Model, op: &Op) -> (SmallVec<[(Value, i64); 4]>, Unknown) {
    let (mut net, mut unknown) = (SmallVec::<[(Value, i64); 4]>::new(), Unknown::default());
    let mut add = |values: Values, times: i64| match (
        values.only(),
        net.iter_mut().find(|change| Some(change.0) == values.only()),
    ) {
        _ if times == 0 => {}
        (_, Some(change)) => change.1 += times,
        (Some(value), _) => net.push((value, times)),
        (None, _) if times > 0 => unknown.made = unknown.made | values,
        (None, _) => unknown.removed = unknown.removed | values,
    };
    for (var, source) in op.writes.iter().filter(|write| !model.vocabulary.is_counter(write.0)) {
        let copies = op.writes.iter().filter(|write| matches!(write.1, Source::Copy(from) if from == *var)).count();
        add(op.allowed(*var, &model.domains), copies as i64 - 1);
        match source {
            Source::Const(value) => add(Values::of(*value), 1),
            Source::Copy(from) if op.write_to(*from).is_some() => {}
            Source::Copy(from) => add(op.allowed(*from, &model.domains), 1),
            Source::Computed(_) => add(model.domains[*var as usize], 1),
        }
    }
    net.retain(|change| change.1 != 0);
    (net, unknown)
}

/// No use of an op adds less to the count of a value, of which it removes no unknown number.
pub(super) fn least_change(model: &Model, op: &Op, value: Value) -> i64 {
    changes(model, op).0.iter().find(|change| change.0 == value).map_or(0, |change| change.1)
}

/// A quick test for the commonest case: a few fixed values change places.
fn plainly_conserves(model: &Model, op: &Op) -> bool {
    // Four bits count each of the first 32 values.
    let weight = |value: Value| 1_u128.checked_shl(4 * u32::from(value));
    let balance = op.changes(&model.domains).try_fold(0_u128, |balance, change| {
        let (_, old, new) = change.filter(|change| !model.vocabulary.is_counter(change.0))?;
        Some(balance.wrapping_add(weight(new)?).wrapping_sub(weight(old)?))
    });
    op.writes.len() < 16 && balance == Some(0)
}

impl Counts {
    pub fn new(model: &Model) -> Counts {
        let (mut start, mut present) = ([0; Values::LIMIT], Values::NONE);
        for var in model.live_vars().filter(|&var| !model.vocabulary.is_counter(var)) {
            start[model.start[var as usize] as usize] += 1;
            present = present | model.domains[var as usize];
        }
        let (mut may_rise, mut may_fall, mut steady) = (Values::NONE, Values::NONE, None::<Vec<_>>);
        let (mut falls, mut unbounded) = ([0; Values::LIMIT], Values::NONE);
        for op in model.stamps().map(|stamp| stamp.op) {
            if plainly_conserves(model, op) {
                steady = Some(Vec::new());
                continue;
            }
            let (net, unknown) = changes(model, op);
            let with_sign =
                |sign: i64| net.iter().filter(|change| change.1.signum() == sign).map(|change| change.0).collect();
            (may_rise, may_fall) = (may_rise | unknown.made | with_sign(1), may_fall | unknown.removed | with_sign(-1));
            unbounded = unbounded | unknown.removed;
            net.iter().for_each(|&(value, change)| falls[usize::from(value)] = change.min(falls[usize::from(value)]));
            steady
                .get_or_insert_with(|| net.to_vec())
                .retain(|change| net.contains(change) && !(unknown.made | unknown.removed).has(change.0));
        }
        let steady = steady.filter(|_| model.is_flat()).unwrap_or_default();
        let bounded = if model.is_flat() { may_fall & !unbounded } else { Values::NONE };
        Counts {
            fastest_falls: bounded.iter().map(|value| (value, falls[usize::from(value)])).collect(),
            start,
            may_rise,
            may_fall,
            conserved: present & !(may_rise | may_fall),
            steady,
            arrangements: Default::default(),
        }
    }

    pub fn of(&self, value: Value) -> usize {
        self.start[usize::from(value)]
    }

    /// The values that no two cells ever hold at once.
    pub fn unique(&self) -> Values {
        (!self.may_rise).iter().filter(|&value| self.of(value) == 1).collect()
    }

    /// A quick upper bound on the number of states with the start's counts.
    pub fn arrangements(&self, model: &Model) -> f64 {
        *self.arrangements.get_or_init(|| {
            let size = |var: Var| {
                model.vocabulary.wide(var).map_or(model.domains[var as usize].len() as f64, |most| most as f64)
            };
            let (kept, free): (Vec<Var>, Vec<Var>) = model.live_vars().partition(|&var| {
                !model.vocabulary.is_counter(var) && model.domains[var as usize].is_within(self.conserved)
            });
            let log_factorial = |n: usize| (2..=n).map(|factor| (factor as f64).ln()).sum::<f64>();
            let log_product = |vars: &[Var]| vars.iter().map(|&var| size(var).ln()).sum::<f64>();
            let is_closed = self.conserved.iter().map(|value| self.of(value)).sum::<usize>() == kept.len();
            let orders = log_factorial(kept.len())
                - self.conserved.iter().map(|value| log_factorial(self.of(value))).sum::<f64>();
            (log_product(&free) + if is_closed { orders.min(log_product(&kept)) } else { log_product(&kept) }).exp()
        })
    }
}

/// From where to where an op moves the contents of cells, if that is all it does.
pub fn permutation(model: &Model, op: &Op) -> Option<SmallVec<[(Var, Var); 4]>> {
    let mut unmoved: SmallVec<[Var; 8]> = op.writes.iter().map(|write| write.0).collect();
    let mut moves = SmallVec::new();
    let (copies, constants): (Vec<_>, Vec<_>) = op.writes.iter().partition(|write| matches!(write.1, Source::Copy(_)));
    for (to, source) in copies.into_iter().chain(constants) {
        let from = unmoved.iter().position(|&from| match source {
            Source::Copy(copied) => from == *copied,
            Source::Const(value) => op.allowed(from, &model.domains).only() == Some(*value),
            Source::Computed(_) => false,
        });
        moves.push((unmoved.swap_remove(from.filter(|_| !model.vocabulary.is_counter(*to))?), *to));
    }
    Some(moves)
}

/// Where an op finds the only piece or floor of a kind on one cell, it cannot overwrite it on another. A test that says
/// so shows that it is conserved, and lets the op be run backward. True if any was added.
pub fn spell_out_uniqueness(model: &mut Model, counts: &Counts) -> bool {
    let doubtful = counts.unique() & counts.may_fall;
    if doubtful.is_empty() || !model.is_flat() {
        return false;
    }
    let (Model { moves, domains, vocabulary, .. }, mut has_added) = (model, false);
    for op in moves.iter_mut() {
        let is_live = |var: Var| !vocabulary.is_counter(var) && domains[var as usize].only().is_none();
        let pinned = op.tests.iter().filter(|test| is_live(test.0)).filter_map(|test| test.1.only());
        let pinned = pinned.collect::<Values>() & doubtful;
        let overwritten: SmallVec<[Var; 8]> =
            op.writes.iter().map(|write| write.0).filter(|&var| is_live(var)).collect();
        for var in overwritten {
            let (allowed, is_copied) =
                (op.allowed(var, domains), op.writes.iter().any(|own| own.1 == Source::Copy(var)));
            if !is_copied && !(allowed & pinned).is_empty() && !allowed.is_within(pinned) {
                has_added |= op.require(var, !pinned, domains).is_some();
            }
        }
    }
    has_added
}
