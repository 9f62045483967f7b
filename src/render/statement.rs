//! A state as a `level` statement.

use itertools::Itertools;

use crate::language::levels::Draft;
use crate::language::spec::{Purpose, Spec};
use crate::puzzle::Start;
use crate::puzzle::board::{Cell, Label, Picture, State};
use crate::puzzle::rules::Game;
use crate::text::source::Text;

/// A level that starts in a state and expects a cost. `None` if it would read back as another state, as when a piece
/// hides a floor or two rigid pieces with one glyph touch; or if it would break a `require`.
pub fn level(spec: &Spec, game: Game, name: &str, state: &State, cost: u64) -> Option<String> {
    let puzzle = game.puzzle;
    let board = (!state.cells.is_empty()).then(|| puzzle.draw(game.layout(), state));
    let target = game.setup.target.as_ref().map(|target| puzzle.draw(game.layout(), &with_wildcards(target)));
    let typed = |lines: &Vec<String>| Text::typed(name, &lines.join("\n")).into();
    let mut draft = Draft::of(typed(board.as_ref().unwrap_or(&Vec::new())));
    draft.board = draft.board.filter(|_| board.is_some());
    draft.target = target.as_ref().map(typed);
    let start = |(counter, &value)| Start { counter, value, span: draft.span.clone() };
    draft.starts = state.counters.iter().enumerate().map(start).collect();
    let read = spec.level(draft, 1, Purpose::Search).setup?;
    let same_target = read.target.as_ref().map(|own| &own.cells) == game.setup.target.as_ref().map(|own| &own.cells);
    let clauses = [
        board.map(|lines| literal(&lines)),
        target.map(|lines| format!("target {}", literal(&lines))),
        (!state.counters.is_empty()).then(|| format!("with {}", puzzle.draw_counters(state))),
        Some(format!("expect {cost}")),
    ];
    (read.start == *state && read.layout == *game.layout() && same_target)
        .then(|| format!("level {}: {}", quoted(name), clauses.into_iter().flatten().join("\n  ")))
}

fn with_wildcards(picture: &Picture) -> State {
    // No spec has so many labels, and a cell without a glyph is drawn as `?`.
    const ANY: Cell = Cell::of(Label(u16::MAX));
    State { cells: picture.cells.iter().map(|cell| cell.unwrap_or(ANY)).collect(), counters: Vec::new() }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// A drawing as it is written in a spec.
pub fn literal(lines: &[String]) -> String {
    if lines.len() == 1 || lines.iter().any(|line| line.trim().is_empty() || line.contains("\"\"\"")) {
        return quoted(&lines.join("\n"));
    }
    format!("\"\"\"\n{}  \"\"\"", lines.iter().map(|line| format!("  {line}\n")).join(""))
}
