//! What a warning calls impossible never happens in play.

use super::random_spec::{random_defining_spec, random_mixed_spec, random_spec};
use super::{are_seeds_usual, for_seeds};
use crate::language::spec::Spec;
use crate::text::diagnostic::Code;
use crate::text::source::Source;

#[test]
fn what_is_warned_of_never_happens() {
    const MOST_STATES: usize = 12;
    let mut moves_beside_a_warning = 0;
    for_seeds(0..300, |random| {
        let text = [random_spec, random_defining_spec, random_mixed_spec][random.usize(..3)](random);
        let spec = Spec::load(&Source::new("random.puz", &text), None);
        let levels = spec.own_levels();
        let warnings = spec.all_diagnostics(&levels);
        let of =
            |code| warnings.iter().filter(move |warning| warning.code == code).filter_map(|warning| warning.span());
        let is_of_goal = |code| of(code).any(|span| spec.puzzle.goals.iter().any(|goal| goal.span.contains(span)));
        let is_warned =
            [Code::NeverMatches, Code::NeverHolds, Code::AlwaysHolds].iter().any(|&code| of(code).count() > 0);
        let Some(setup) = levels.first().and_then(|level| level.setup.as_ref()).filter(|_| is_warned) else { return };
        let (game, mut states) = (spec.game(setup), vec![setup.start.clone()]);
        for nth in 0..MOST_STATES {
            let Some(state) = states.get(nth).cloned() else { break };
            let (Ok(is_goal), Ok(outcomes)) = (game.is_goal(&state), game.moves(&state)) else { return };
            assert!(!is_of_goal(if is_goal { Code::NeverHolds } else { Code::AlwaysHolds }), "{text}\n{warnings:#?}");
            for outcome in outcomes.into_iter().take(MOST_STATES) {
                let mut before = state.clone();
                for event in game.trace(&state, &outcome.play).unwrap() {
                    // All the rules of an `each` are one event.
                    let is_telling = event.state != before
                        && !(event.span.text().starts_with("each") && event.span.text().contains("else"));
                    assert!(
                        !is_telling || of(Code::NeverMatches).all(|span| !event.span.contains(span)),
                        "{text}\n{warnings:#?}"
                    );
                    before = event.state;
                }
                moves_beside_a_warning += 1;
                if !states.contains(&outcome.state) {
                    states.push(outcome.state);
                }
            }
        }
    });
    assert!(!are_seeds_usual() || moves_beside_a_warning > 100, "{moves_beside_a_warning}");
}
