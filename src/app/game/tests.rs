//! What arrows, clicks, drags and hints come to, in the bundled puzzles.

use std::sync::Arc;

use super::choices::Meaning;
use super::*;
use crate::engine::solve::Solver;
use crate::host::{Limits, Resources};
use crate::language::bundled;
use crate::language::spec::Spec;
use crate::puzzle::Expectation;
use crate::puzzle::board::Direction;
use crate::text::source::Source;

fn pack(source: &Arc<Source>) -> Arc<Pack> {
    let spec = Spec::load(source, None);
    assert!(!spec.has_errors(), "{}", source.text);
    Arc::new(Pack { levels: spec.own_levels(), spec })
}

/// With `/` between the rows.
fn table(rules: &str, rows: &str) -> Table {
    let rules = if bundled::source(rules).is_some() { format!("use \"{rules}\"") } else { rules.to_owned() };
    let text = format!("{rules}\nlevel: \"{}\"", rows.replace('/', "\\n"));
    Table::new(&pack(&Source::new("a", &text)), 0, &[]).expect(&text)
}

/// A row and a column, from 1.
type Place = (usize, usize);

impl Table {
    fn cell(&self, (row, column): Place) -> usize {
        (row - 1) * self.game().layout().columns + column - 1
    }

    fn after(&mut self, action: Action) -> String {
        let _ = self.act(action);
        self.game().puzzle.draw(self.game().layout(), self.history.state()).join("/")
    }

    /// Whether a drag, a click or two clicks make the planned move, or ask about it; or else it has a button.
    fn offers_hint_to_pointer(&self) -> bool {
        let (state, choices) = (self.history.state(), &self.choices);
        let wanted = edits::written(self.game(), state, self.hints.planned().unwrap()).unwrap().rewrite.reduced(state);
        let offers = |meaning| match meaning {
            Meaning::One(index) => choices.0[index].result == wanted,
            Meaning::Several(rivals) => rivals.into_iter().any(|index| choices.0[index].result == wanted),
            Meaning::Nothing | Meaning::Piece(_) => false,
        };
        let cells = 0..state.cells.len();
        let is_clicked = |cell| match choices.by_click(state, cell, None) {
            Meaning::Piece(handle) => cells.clone().any(|cell| offers(choices.by_click(state, cell, Some(handle)))),
            meaning => offers(meaning),
        };
        let hand = drag::Hand { game: self.game(), state, choices, geometry: &self.geometry };
        let is_dragged = |from| {
            let drag = |to| Drag { from: Some(from), to: Some(to), by: self.geometry.between(from, to) };
            cells.clone().any(|to| offers(hand.aim(drag(to), None).meaning))
        };
        choices.0.iter().any(|own| own.result == wanted && own.piece.is_empty() && own.heading.is_none())
            || cells.clone().any(is_clicked)
            || cells.clone().any(is_dragged)
    }

    fn dragged(&mut self, from: Place, to: Place) -> String {
        let (from, to) = (self.cell(from), self.cell(to));
        self.after(Action::Drag(Drag { from: Some(from), to: Some(to), by: self.geometry.between(from, to) }))
    }
}

#[test]
fn a_drag_moves_what_was_touched_or_nothing() {
    let cases = [
        ("rush-hour", "AAB./..B./CC..", (1, 1), (1, 2), "AAB./..B./CC.."),
        ("rush-hour", "AA.B/...B", (1, 1), (1, 4), ".AAB/...B"),
        ("rush-hour", "AA../..../BB..", (2, 1), (2, 2), "AA../..../BB.."),
        ("sliding-tiles", "1 2/3 .", (1, 1), (1, 2), "1 2/3 ."),
        ("klotski", "XX../XX../AA../BB..", (3, 2), (1, 4), "XXAA/XX../..../BB.."),
        ("river", "F./W./G./C.", (2, 1), (2, 2), "F./W./G./C."),
        ("river", "F./W./G./C.", (3, 1), (3, 2), ".F/W./.G/C."),
        ("river", ".F/W./.G/C.", (1, 2), (1, 1), "F./W./.G/C."),
        ("hanoi", "321/.../...", (1, 3), (3, 3), "32./.../1.."),
        ("hanoi", "32./.../1..", (1, 2), (3, 2), "32./.../1.."),
        ("hanoi", "321/.../...", (1, 2), (2, 1), "321/.../..."),
        ("pancakes", "3142", (1, 1), (1, 3), "4132"),
        ("pancakes", "3142", (1, 3), (1, 2), "2413"),
        ("loopover", "213/456", (1, 2), (1, 3), "321/456"),
        ("loopover", "213/456", (1, 3), (1, 1), "132/456"),
        ("netslide", "───/┌┐└", (1, 2), (2, 2), "─┐─/┌─└"),
        ("bloxorz", "oLLo/oooT", (1, 2), (1, 3), "oooS/oooT"),
        ("bloxorz", "oLLo/oooT", (1, 3), (1, 2), "Sooo/oooT"),
        ("bloxorz", "oLLo/oooT", (1, 3), (2, 3), "oooo/oLLT"),
        ("sokoban", "#@$ .#", (1, 3), (1, 4), "# @$.#"),
        ("sokoban", "#@ $.#", (1, 4), (1, 5), "#@ $.#"),
        ("sokoban", "#@ $.#", (1, 1), (1, 5), "# @$.#"),
        ("pegs-triangle", "oo.", (1, 2), (1, 3), "oo."),
        ("pegs-chains", "oo.o.", (1, 1), (1, 5), "....o"),
        ("pegs-chains", "oo.o.", (1, 1), (1, 3), "..oo."),
        ("lights-out", "101", (1, 1), (1, 2), "101"),
        ("tilt", "ET/TE", (1, 2), (2, 2), "EE/TT"),
        ("gravity-blocks", "G../A../#._", (1, 1), (2, 1), "G../A../#._"),
        ("teleports", "@1.1>", (1, 1), (1, 2), ".1.@>"),
    ];
    for (rules, before, from, to, after) in cases {
        assert_eq!(table(rules, before).dragged(from, to), after, "{rules} {before} from {from:?} to {to:?}");
    }

    // Its moves face the way that the gap goes.
    let swap = || table("piece L \"a\" \"b\"\nmove step horizontal: [. x] -> [x .]", "a.ba");
    assert_eq!([swap().dragged((1, 3), (1, 4)), swap().dragged((1, 3), (1, 2))], ["a.ba", "ab.a"]);
}

#[test]
fn shift_makes_the_second_move_that_goes_one_way() {
    let crates = || table("piece H \"@\"\npiece C \"$\"\nmove walk: slide H\nmove pull: [C H .] -> [. C H]", "$@..");
    assert_eq!(crates().second_move(), Some("pull"));
    assert_eq!(crates().after(Action::Arrow(Direction::Right)), "$.@.");
    assert_eq!(crates().after(Action::SecondArrow(Direction::Right)), ".$@.");

    // Which of two pieces goes is still asked.
    let mut two = table("piece A \"a\"\npiece B \"b\"\nmove one: slide A\nmove two: slide B", "a./b.");
    assert_eq!(two.after(Action::Arrow(Direction::Right)), "a./b.");
    assert!(matches!(two.focus, Focus::Rivals(_)));
}

#[test]
fn hints_win_every_bundled_level_and_the_pointer_can_follow_them() {
    let (solver, mut won) = (Solver::new(Resources::new(Limits::default())), 0);
    for name in bundled::names() {
        let pack = pack(&bundled::source(name).unwrap());
        for (index, level) in pack.levels.iter().enumerate() {
            let expects = |(expected, _): &(Expectation, _)| matches!(expected, Expectation::Cost(_));
            if !level.draft.expectations.iter().any(expects) {
                continue;
            }
            let mut table = Table::new(&pack, index, &[]).unwrap();
            let mut searches = 0;
            while !table.is_solved {
                table.act(Action::Hint).unwrap();
                if searches == 0 {
                    Prospect::search(&solver, pack.spec.game(&table.position()), |news| table.learn(news));
                    searches += 1;
                }
                // The one plan lasts to the end, whatever is selected meanwhile.
                for action in [Action::Hint, Action::Hint, Action::CyclePiece(Turn::Back)] {
                    table.act(action).unwrap();
                }
                if matches!(table.hints.hint(table.game()), Some(Hint::Final(text)) if text.contains("which you have"))
                {
                    break;
                }
                assert!(table.offers_hint_to_pointer(), "{name}: {:?}", table.hints.planned());
                assert_eq!(table.act(Action::PlayHint), Ok(()), "{name}, {}", level.title());
            }
            won += 1;
        }
    }
    assert!(won > 80, "{won}");
}

#[test]
fn the_moves_of_a_large_board_hold_only_what_they_change() {
    let lights = table("lights-out", &vec!["1".repeat(100); 100].join("/"));
    let cells: usize = lights.choices.0.iter().map(|choice| choice.edit.rewrite.cells.len()).sum();
    assert_eq!((lights.choices.0.len(), cells), (10_000, 298 * 298));

    // These are found in batches. Each row has a chain of one jump at its start.
    let pegs = table("pegs-chains", &vec![format!("oo.{}", ".".repeat(37)) + "/" + &".".repeat(40); 20].join("/"));
    assert_eq!(pegs.choices.0.len(), 20);
}
