//! A pattern that is drawn over the whole board, but whose margin of `_` lets it hang off the rim.

use itertools::Itertools;

use crate::puzzle::board::{Cell, Facing, Label, Setup};
use crate::puzzle::rules::placement::Placer;
use crate::puzzle::{Bracket, Item, Part, Puzzle, parts};
use crate::text::diagnostic::{Code, Diagnostic};

/// One warning, whose fix pins every such pattern.
pub fn warning(puzzle: &Puzzle, setups: &[&Setup]) -> Option<Diagnostic> {
    let mut floating = Vec::new();
    for (bracket, facings) in patterns_with_margins(puzzle) {
        let mut layings = setups.iter().cartesian_product(facings);
        floating.extend(
            layings
                .find_map(|(setup, facing)| Some((bracket, *setup, facing, places(puzzle, setup, bracket, facing)?))),
        );
    }
    let &(first, .., count) = floating.first()?;
    let mut warning = Diagnostic::new(
        Code::FloatingPattern,
        format!("this pattern is as large as the board, yet fits at {count} places"),
    )
    .at(&first.items[0].span.to(&first.items[first.items.len() - 1].span), "`_` also matches outside the board")
    .help("on the left side, write `any` for each `_` that must lie on the board");

    for (bracket, setup, facing, _) in floating.into_iter().unique_by(|found| found.0.items[0].span.place()) {
        let is_as_drawn =
            facing.turn(1, 1) == (1, 1) && size(bracket, facing) == (setup.layout.rows, setup.layout.columns);
        for (item, cell) in bracket.items.iter().zip(&setup.start.cells) {
            if is_as_drawn && is_margin(item) && !cell.is_void() {
                warning = warning.fix(&item.span, "any");
            }
        }
    }
    Some(warning)
}

fn is_margin(item: &Item) -> bool {
    item.span.text() == "_"
}

/// Those with the ways that they face. A `?` or an `edge` shows that the rim was thought of.
fn patterns_with_margins(puzzle: &Puzzle) -> Vec<(&Bracket, Vec<Facing>)> {
    let of_any_move = puzzle.moves.iter().flat_map(|one| one.facings.iter().copied()).unique().collect_vec();
    let moves = puzzle.moves.iter().map(|one| (&one.steps, &one.facings[..]));
    let mut patterns = Vec::new();
    for (steps, inherited) in moves.chain([(&puzzle.after, &of_any_move[..]), (&puzzle.start, &[Facing::AS_WRITTEN])]) {
        for part in parts(steps.iter().map(Part::Step)) {
            let Part::Rule(rule) = part else { continue };
            let [bracket] = &rule.left[..] else { continue };
            let is_plain = |item: &Item| item.run.is_none() && (is_margin(item) || !item.admits_edge());
            if bracket.items.iter().any(is_margin) && bracket.items.iter().all(is_plain) {
                patterns
                    .push((bracket, inherited.iter().flat_map(|way| rule.facings.or(way)).copied().unique().collect()));
            }
        }
    }
    patterns
}

/// The rows and columns that a pattern covers once it is turned.
fn size(bracket: &Bracket, facing: Facing) -> (usize, usize) {
    let (rows, columns) = (bracket.items.len() / bracket.columns, bracket.columns);
    if facing.forward().delta().0 == 0 { (rows, columns) } else { (columns, rows) }
}

/// At how many places a pattern can lie in some state, if it is as large as the board and there are several.
fn places(puzzle: &Puzzle, setup: &Setup, bracket: &Bracket, facing: Facing) -> Option<usize> {
    let (Setup { layout, start, .. }, (rows, columns)) = (setup, size(bracket, facing));
    if layout.wrap || layout.hex || facing.forward().is_diagonal() || rows < layout.rows || columns < layout.columns {
        return None;
    }
    let labels = start.cells.iter().map(|cell| cell.label()).unique();
    let moving = labels.filter(|&label| label != Label::EDGE && !puzzle.is_fixed(label)).collect_vec();
    let mut admits = |index: usize, cell: Option<usize>| {
        let (item, cell) = (&bracket.items[index], cell.map_or(Cell::VOID, |cell| start.cells[cell]));
        item.admits(cell)
            || moving.contains(&cell.label()) && moving.iter().any(|&other| item.admits(cell.labelled(other)))
    };
    let (placer, mut count) = (Placer { layout, state: start, facing }, 0);
    (0..layout.cells()).for_each(|anchor| placer.place(bracket, anchor, &mut admits, &mut |_| count += 1));
    (count > 1).then_some(count)
}
