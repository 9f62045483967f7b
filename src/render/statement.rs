//! A state as a `level` statement.

use crate::language::levels;
pub use crate::language::levels::literal;
use crate::language::spec::{Purpose, Spec};
use crate::puzzle::board::{Setup, State};
use crate::puzzle::rules::Game;
use crate::text::source::Source;

/// A level that starts in a state and expects a cost. `None` if it would read back as another state, as when a piece
/// hides a floor or two rigid pieces with one glyph touch; or if it would break a `require`.
pub fn level(spec: &Spec, game: Game, name: &str, state: &State, cost: u64) -> Option<String> {
    let mut clauses = levels::clauses(game.puzzle, &Setup { start: state.clone(), ..game.setup.clone() });
    clauses.push(format!("expect {cost}"));
    let text = format!("level {}: {}", levels::quoted(name), clauses.join("\n  "));

    let draft = levels::find(game.puzzle, &Source::new(name, &text)).into_iter().next()?;
    let read = spec.level(draft, 1, Purpose::Search).setup?;
    let same_target = read.target.as_ref().map(|own| &own.cells) == game.setup.target.as_ref().map(|own| &own.cells);
    (read.start == *state && read.layout == *game.layout() && same_target).then_some(text)
}
