//! What puz prints reads back as the same: a move as that move, and a state as that level.

use super::random_spec::{random_mixed_spec, random_scored_spec};
use super::{are_seeds_usual, for_seeds};
use crate::language::levels;
use crate::language::spec::Spec;
use crate::puzzle::board::Setup;
use crate::puzzle::rules::{Position, requests};
use crate::text::source::Source;

#[test]
fn moves_and_levels_read_back_as_they_are_printed() {
    const WALK: usize = 6;
    let (mut moves, mut printed_levels) = (0, 0);
    for_seeds(0..300, |random| {
        let text = if random.bool() { random_mixed_spec(random) } else { random_scored_spec(random) };
        let spec = Spec::load(&Source::new("random.puz", &text), None);
        assert!(!spec.has_errors(), "{text}\n{:#?}", spec.diagnostics);
        let Some(setup) = spec.own_levels().pop().and_then(|level| level.setup) else { return };
        let (game, puzzle) = (spec.game(&setup), &spec.puzzle);

        let mut position = Position::new(game);
        for _ in 0..WALK {
            let state = position.state().clone();
            let Some(outcome) = game.moves(&state).ok().and_then(|moves| random.choice(moves)) else { break };
            let typed = game.text(&outcome.play);
            let [request] = &requests(puzzle, &Source::new("moves", &typed))[..] else { panic!("{typed}") };
            let edit = position.resolve(request, 1).unwrap();
            position.make(&edit);
            assert_eq!((position.state(), edit.cost), (&outcome.state, outcome.cost), "{text}\n{typed}");
            moves += 1;
        }

        let state = position.state().clone();
        let has_outline = state.cells.iter().any(|cell| puzzle.is_rigid(cell.label()));
        if !has_outline && state.cells.iter().all(|&cell| cell.is_void() || puzzle.glyphs.exact(cell).is_some()) {
            let printed = Setup { start: state, ..setup.clone() };
            let statement = format!("level: {}", levels::clauses(puzzle, &printed).join("\n  "));
            let draft = levels::find(puzzle, &Source::new("levels.txt", &statement)).remove(0);
            let read = draft.read(puzzle, &mut Vec::new()).unwrap_or_else(|| panic!("{text}\n{statement}"));
            let target = |setup: &Setup| levels::draw(puzzle, setup, crate::puzzle::Role::Target);
            assert_eq!((&read.start, &read.layout), (&printed.start, &printed.layout), "{text}\n{statement}");
            assert_eq!(target(&read), target(&printed), "{text}\n{statement}");
            printed_levels += 1;
        }
    });
    assert!(!are_seeds_usual() || moves > 1000 && printed_levels > 50, "{moves}, {printed_levels}");
}
