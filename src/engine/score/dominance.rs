//! Counters of which more, or less, is never worse: whatever can be done with the one can be done with the other, at the
//! same cost and for no worse a score. That is a simulation in the sense of Torralba and Hoffmann (2015).
//!
//! Every condition, update and the score are monotone in them, and no cost, write or forced step reads them.

use crate::engine::core::{Effect, Expr, Program, Stmt};
use crate::puzzle::{Comparison, Operator, Sense};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preference {
    More,
    Less,
    Exact,
}

/// The ways in which a number can go as a counter rises. Also the ways in which a number is wanted to go.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Trend {
    up: bool,
    down: bool,
}

const FLAT: Trend = Trend { up: false, down: false };
const UP: Trend = Trend { up: true, down: false };
const DOWN: Trend = Trend { up: false, down: true };
const ANY: Trend = Trend { up: true, down: true };

impl Trend {
    fn or(self, other: Trend) -> Trend {
        Trend { up: self.up || other.up, down: self.down || other.down }
    }

    fn times(self, other: Trend) -> Trend {
        Trend {
            up: self.up && other.up || self.down && other.down,
            down: self.up && other.down || self.down && other.up,
        }
    }
}

fn trend(program: &Program, expr: &Expr, counter: usize) -> Trend {
    let of = |part: &Expr| trend(program, part, counter);
    let of_all = || expr.children().into_iter().map(of).fold(FLAT, Trend::or);
    let sign =
        |part: &Expr| program.bounds(part).map_or(ANY, |(low, high)| Trend { up: high > 0 || low == 0, down: low < 0 });
    match expr {
        Expr::Counter(own) if *own == counter => UP,
        Expr::Arithmetic(operator, pair) => match (operator, of(&pair[0]), of(&pair[1])) {
            (_, FLAT, FLAT) => FLAT,
            (Operator::Add | Operator::Min | Operator::Max, a, b) => a.or(b),
            (Operator::Subtract, a, b) => a.or(b.times(DOWN)),
            (Operator::Multiply, a, b) => a.times(sign(&pair[1])).or(b.times(sign(&pair[0]))),
            (Operator::Divide, a, FLAT) => a.times(sign(&pair[1])),
            _ => ANY,
        },
        // That a number has a value.
        Expr::Compare(Comparison::AtLeast, pair) if pair[1] == Expr::Const(i64::MIN) && of(&pair[0]) != ANY => FLAT,
        Expr::Compare(Comparison::AtLeast | Comparison::Greater, pair) => of(&pair[0]).or(of(&pair[1]).times(DOWN)),
        Expr::Compare(Comparison::AtMost | Comparison::Less, pair) => of(&pair[1]).or(of(&pair[0]).times(DOWN)),
        Expr::Not(inner) => of(inner).times(DOWN),
        Expr::Matched(inner) => of(inner),
        // The counter must not decide whether a part without a value is worked out.
        Expr::All(_) | Expr::Any(_) if !program.may_miss(expr) => of_all(),
        Expr::If(three) if of(&three[0]) == FLAT => of_all(),
        _ => of_all().times(ANY),
    }
}

/// What is wanted of each expression: a trend, or whatever is wanted of the counter that it is written to.
enum Want {
    Trend(Trend),
    As(usize),
}

fn wants(program: &Program, sense: Sense) -> Vec<(&Expr, Want)> {
    let mut wants = vec![(&program.goal, Want::Trend(UP)), (&program.never, Want::Trend(DOWN))];
    wants.extend(
        program.score.iter().map(|score| (score, Want::Trend(if sense == Sense::Maximize { UP } else { DOWN }))),
    );
    let bonds = program.bonds.iter().flat_map(|bond| bond.query.conditions());
    wants.extend(program.actions.iter().map(|action| &action.cost).chain(bonds).map(|expr| (expr, Want::Trend(ANY))));

    for stmt in program.statements() {
        let Stmt::Rewrite(rewrite) = stmt else {
            wants.extend(stmt.parts().1.into_iter().map(|expr| (expr, Want::Trend(ANY))));
            continue;
        };
        wants.extend(rewrite.query.conditions().map(|condition| (condition, Want::Trend(UP))));
        wants.extend(rewrite.all_effects().map(|effect| match effect {
            Effect::Require(condition) => (condition, Want::Trend(UP)),
            Effect::Count(counter, number) => (number, Want::As(*counter)),
            Effect::Write(_) | Effect::ForEach(..) => (effect.expression(), Want::Trend(ANY)),
        }));
    }
    wants
}

pub fn preferences(program: &Program, sense: Sense, exact: &[usize]) -> Vec<Preference> {
    let (wants, mut wanted) = (wants(program, sense), vec![FLAT; program.counters.len()]);
    exact.iter().for_each(|&counter| wanted[counter] = ANY);
    // Whether a forced step stays in a counter's range decides whether it happens at all.
    let forced = program.statements().into_iter().filter(|stmt| stmt.is_forced()).flat_map(Stmt::rewrites);
    for effect in forced.flat_map(|rewrite| rewrite.all_effects()) {
        if let Effect::Count(counter, _) = effect {
            wanted[*counter] = ANY;
        }
    }

    let mut reads = Vec::new();
    for (expr, want) in &wants {
        let mut counters = Vec::new();
        expr.walk(&mut |part| counters.extend(if let Expr::Counter(counter) = part { Some(*counter) } else { None }));
        counters.sort_unstable();
        counters.dedup();
        reads.extend(counters.into_iter().map(|counter| (counter, trend(program, expr, counter), want)));
    }
    loop {
        let before = wanted.clone();
        for &(counter, trend, want) in &reads {
            let want = match *want {
                Want::Trend(trend) => trend,
                Want::As(target) => wanted[target],
            };
            wanted[counter] = wanted[counter].or(trend.times(want));
        }
        if wanted != before {
            continue;
        }

        // Only its range speaks of such a counter. One that is spent is best full, and one that only rises best empty.
        let is_spent = |counter: &usize| {
            let mut updates = wants.iter().filter(|own| matches!(own.1, Want::As(target) if target == *counter));
            updates.any(|own| own.0.has(&mut |part| matches!(part, Expr::Arithmetic(Operator::Subtract, _))))
        };
        let mut idle = (0..wanted.len()).filter(|&counter| wanted[counter] == FLAT);
        match (idle.clone().find(is_spent), idle.next()) {
            (Some(spent), _) => wanted[spent] = UP,
            (None, Some(rising)) => wanted[rising] = DOWN,
            (None, None) => break,
        }
    }

    let preference = |wanted| match wanted {
        UP => Preference::More,
        DOWN => Preference::Less,
        _ => Preference::Exact,
    };
    wanted.into_iter().map(preference).collect()
}

/// Has each counter stop at the end of its range that it is preferred to be near.
pub fn saturate(program: &mut Program, preferences: &[Preference]) {
    let mut open: Vec<&mut Stmt> = program.actions.iter_mut().flat_map(|action| &mut action.steps).collect();
    while let Some(stmt) = open.pop() {
        let effects = match stmt {
            Stmt::Rewrite(rewrite) => &mut rewrite.effects,
            Stmt::Fork(inner) | Stmt::Star(inner) => {
                open.extend(inner);
                continue;
            }
            _ => continue,
        };
        for effect in effects {
            let Effect::Count(counter, number) = effect else { continue };
            let (operator, end) = match preferences[*counter] {
                Preference::More => (Operator::Min, program.counters[*counter].high),
                Preference::Less => (Operator::Max, program.counters[*counter].low),
                Preference::Exact => continue,
            };
            *number = Expr::arithmetic(operator, std::mem::replace(number, Expr::Miss), Expr::Const(end));
        }
    }
}
