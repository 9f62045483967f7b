//! Bounds the scores that can still come, by running the moves on an interval for each counter. The board is forgotten,
//! and each round makes all the moves at once: so every robot that can be paid for is built, and nothing is spent.

use smallvec::SmallVec;

use crate::engine::core::{Effect, Expr, Program, Rewrite, Stmt, interval};
use crate::puzzle::{Comparison, Operator};

/// Both ends are included.
type Range = (i64, i64);
type Counters = SmallVec<[Range; 12]>;

const ANYTHING: Range = (i64::MIN, i64::MAX);
/// After so many moves, the counters may be anything.
const MOST_ROUNDS: usize = 128;

/// Of the solved states a move or more further on. `None` if there can be none.
pub fn later_scores(program: &Program, counters: impl Iterator<Item = i64>) -> Option<Range> {
    let (mut now, mut scores): (Counters, Option<Range>) = (counters.map(|value| (value, value)).collect(), None);
    for round in 0..=MOST_ROUNDS {
        let after = program.actions.iter().filter_map(|action| {
            let stepped = run_all(program, &action.steps, now.clone())?;
            run_all(program, &program.endings[action.ending], stepped)
        });
        let Some(mut next) = after.filter(|after| range(program, &program.never, after).0 == 0).reduce(hull) else {
            break;
        };
        if round == MOST_ROUNDS {
            next = program.counters.iter().map(|counter| (counter.low, counter.high)).collect();
        }

        if let Some(score) = program.score.as_ref().filter(|_| may_hold(program, &program.goal, &next)) {
            let own = range(program, score, &next);
            scores = Some(scores.map_or(own, |known| join(known, own)));
        }
        if next == now {
            break;
        }
        now = next;
    }
    scores
}

fn join(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

fn hull(mut a: Counters, b: Counters) -> Counters {
    a.iter_mut().zip(b).for_each(|(own, other)| *own = join(*own, other));
    a
}

fn run_all(program: &Program, steps: &[Stmt], counters: Counters) -> Option<Counters> {
    steps.iter().try_fold(counters, |counters, step| run(program, step, counters))
}

/// `None` if the statement cannot be done.
fn run(program: &Program, stmt: &Stmt, mut counters: Counters) -> Option<Counters> {
    match stmt {
        Stmt::Rewrite(rewrite) => apply(program, rewrite, &counters),
        Stmt::Fork(ways) => ways.iter().filter_map(|way| run(program, way, counters.clone())).reduce(hull),
        Stmt::First(rewrites) => {
            Some(rewrites.iter().filter_map(|rewrite| apply(program, rewrite, &counters)).fold(counters.clone(), hull))
        }
        Stmt::Each(_) | Stmt::Fix(_) | Stmt::Star(_) => {
            stmt.walk(&mut |inner| {
                for effect in inner.rewrites().iter().flat_map(Rewrite::all_effects) {
                    if let &Effect::Count(counter, _) = effect {
                        counters[counter] = (program.counters[counter].low, program.counters[counter].high);
                    }
                }
            });
            Some(counters)
        }
        Stmt::Choose(..) | Stmt::Slide(_) | Stmt::Shove(_) => Some(counters),
    }
}

fn apply(program: &Program, rewrite: &Rewrite, before: &Counters) -> Option<Counters> {
    if !rewrite.query.conditions().all(|condition| may_hold(program, condition, before)) {
        return None;
    }
    let mut after = before.clone();
    for effect in &rewrite.effects {
        match effect {
            Effect::Require(condition) if !may_hold(program, condition, before) => return None,
            &Effect::Count(counter, ref number) => {
                let ((low, high), own) = (range(program, number, before), program.counters[counter]);
                after[counter] = Some((low.max(own.low), high.min(own.high))).filter(|range| range.0 <= range.1)?;
            }
            Effect::Require(_) | Effect::Write(_) | Effect::ForEach(..) => {}
        }
    }
    Some(after)
}

fn may_hold(program: &Program, condition: &Expr, counters: &[Range]) -> bool {
    range(program, condition, counters).1 != 0
}

/// Holds the value of an expression wherever it has one.
fn range(program: &Program, expr: &Expr, counters: &[Range]) -> Range {
    let of = |part: &Expr| match part {
        Expr::Const(value) => (*value, *value),
        Expr::Counter(counter) => counters[*counter],
        _ => range(program, part, counters),
    };
    let truth = |must: bool, may: bool| (must.into(), may.into());
    match expr {
        Expr::Const(_) | Expr::Counter(_) => of(expr),
        Expr::Arithmetic(operator, pair) => match (operator, of(&pair[0]), of(&pair[1])) {
            (Operator::Add, a, b) => (a.0.saturating_add(b.0), a.1.saturating_add(b.1)),
            (Operator::Subtract, a, b) => (a.0.saturating_sub(b.1), a.1.saturating_sub(b.0)),
            (Operator::Min, a, b) => (a.0.min(b.0), a.1.min(b.1)),
            (_, a, b) => interval(*operator, a, b).unwrap_or(ANYTHING),
        },
        Expr::Compare(comparison, pair) => {
            let (a, b) = (of(&pair[0]), of(&pair[1]));
            let (are_equal, overlap) = (a.0 == a.1 && a == b, a.0 <= b.1 && b.0 <= a.1);
            match comparison {
                Comparison::Equal => truth(are_equal, overlap),
                Comparison::Unequal => truth(!overlap, !are_equal),
                Comparison::Less | Comparison::AtMost => truth(comparison.holds(a.1, b.0), comparison.holds(a.0, b.1)),
                Comparison::Greater | Comparison::AtLeast => {
                    truth(comparison.holds(a.0, b.1), comparison.holds(a.1, b.0))
                }
            }
        }
        Expr::Not(inner) => {
            let (low, high) = of(inner);
            truth(high == 0, low == 0)
        }
        Expr::All(parts) => parts.iter().map(of).fold((1, 1), |all, own| (all.0.min(own.0), all.1.min(own.1))),
        Expr::Any(parts) => parts.iter().map(of).fold((0, 0), |any, own| (any.0.max(own.0), any.1.max(own.1))),
        Expr::If(three) => match of(&three[0]) {
            (_, 0) => of(&three[2]),
            (1, _) => of(&three[1]),
            _ => join(of(&three[1]), of(&three[2])),
        },
        Expr::Matched(inner) => match of(inner) {
            (1, _) if program.may_miss(inner) => (0, 1),
            own => own,
        },
        Expr::In(..) | Expr::Exists(_) | Expr::Sorted(_) | Expr::Shows(_) | Expr::Joined(_) => (0, 1),
        _ => program.bounds(expr).unwrap_or(ANYTHING),
    }
}
