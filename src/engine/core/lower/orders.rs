//! Forgets the order of a forced rule's matches where it makes no difference.
//!
//! Such a rule is scanned faster. And one of a single cell is then the same whichever way it faces, so it is lowered once,
//! and moves in all directions come to share one ending.

use itertools::Itertools;

use crate::engine::core::{Effect, Order, Program, Rewrite, Stmt, Survey};

/// For a rule of `each`: where no two matches can write one cell.
pub fn forget_unless_clashing(rewrite: &mut Rewrite) {
    let offsets = rewrite.effects.iter().filter_map(|effect| match effect {
        Effect::Write(write) => Some(write.place.offset),
        _ => None,
    });
    if is_one_fixed_pattern(rewrite) && offsets.into_iter().all_equal() {
        forget(rewrite);
    }
}

/// For endings that differ: where a rule is of one piece, of which there is never more than one.
pub fn forget_for_single_matches(program: &mut Program) {
    if program.endings.len() < 2 {
        return;
    }
    let (mut endings, survey) = (program.endings.clone(), Survey::of(program));
    let mut open = endings.iter_mut().flatten().collect_vec();
    while let Some(stmt) = open.pop() {
        match stmt {
            Stmt::Fix(inner) => open.extend(inner),
            Stmt::First(rewrites) | Stmt::Each(rewrites) => {
                let is_single = |rewrite: &&mut Rewrite| {
                    let Some([item]) = rewrite.query.items().collect_array() else { return false };
                    item.is_solid() && item.classes.iter().any(|class| survey.is_lone(class))
                };
                rewrites.iter_mut().filter(is_single).for_each(forget);
            }
            _ => {}
        }
    }

    program.endings.clear();
    let kept = endings.into_iter().map(|ending| program.add_ending(ending)).collect_vec();
    program.actions.iter_mut().for_each(|action| action.ending = kept[action.ending]);
}

fn is_one_fixed_pattern(rewrite: &Rewrite) -> bool {
    matches!(&rewrite.query.patterns[..], [pattern] if !pattern.has_runs())
}

/// For a rewrite of one pattern without runs.
fn forget(rewrite: &mut Rewrite) {
    rewrite.query.order = Order::Any;
    let pattern = &mut rewrite.query.patterns[0];
    if pattern.items.len() == 1 {
        (pattern.way, pattern.across, pattern.lap) = ((0, 0), (0, 0), 1);
        for effect in &mut rewrite.effects {
            if let Effect::Write(write) = effect {
                write.place.way = (0, 0);
            }
        }
    }
}
