//! Lists what can ever be on a level's board.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Refusal;
use crate::engine::model::*;
use crate::engine::survey::Survey;
use crate::puzzle::board::{Cell, Floor, Label};
use crate::puzzle::rules::Game;
use crate::puzzle::{FloorWrite, Number, Part, PieceWrite, Puzzle, Slide, Step, parts};

type Outline = (Label, Vec<(isize, isize)>);

/// The vocabulary, the start's values, and first, wide domains.
pub fn of(game: Game, survey: &Survey) -> Result<(Vocabulary, Vec<u64>, Vec<Values>), Refusal> {
    let (puzzle, layout, state) = (game.puzzle, game.layout(), &game.setup.start);
    let writes = || puzzle.rules().flat_map(|rule| rule.right.iter().flatten());
    let mut written: Vec<Label> = Vec::new();
    let mut floors: BTreeSet<Floor> = state.cells.iter().map(|cell| cell.floor()).dedup().collect();
    for write in writes() {
        match &write.piece {
            PieceWrite::Label(label) => written.push(*label),
            PieceWrite::Computed(index) => written.extend(index.constants().map(|label| Label(label as u16))),
            PieceWrite::Numbered(_) | PieceWrite::Variable(_) => {}
            PieceWrite::Keep | PieceWrite::RunForward | PieceWrite::RunReversed => {}
        }
        match &write.floor {
            Some(FloorWrite::Floor(floor)) => floors.extend([*floor]),
            Some(FloorWrite::Computed(index)) => floors.extend(index.constants().map(|floor| Floor(floor as u16))),
            Some(FloorWrite::Variable(_)) | None => {}
        }
    }
    let drawn = state.cells.iter().map(|cell| cell.label()).dedup();
    let mut labels: BTreeSet<Label> =
        drawn.chain(written.iter().copied()).filter(|&label| !puzzle.is_rigid(label)).collect();
    labels.extend([Label::EMPTY, Label::EDGE]);
    labels.extend(computed_labels(puzzle, &labels)?);

    let mut pieces: BTreeMap<Outline, Vec<_>> = BTreeMap::new();
    for piece in state.pieces(layout, |label| puzzle.is_rigid(label)) {
        let (top, left) = layout.place(piece[0]);
        let offsets = piece
            .iter()
            .map(|&cell| layout.place(cell))
            .map(|(row, column)| ((row - top) as isize, column as isize - left as isize));
        pieces.entry((state.cells[piece[0]].label(), offsets.collect())).or_default().push(piece);
    }
    if labels.len() + floors.len() + pieces.keys().map(|outline| outline.1.len()).sum::<usize>() >= Values::LIMIT {
        return Err(Refusal::TooManyValues);
    }

    let mut vocabulary = Vocabulary {
        layout: layout.clone(),
        contents: labels.iter().map(|&label| Content { cell: Cell::of(label), shape: None }).collect(),
        shapes: Vec::new(),
        floors: floors.into_iter().collect(),
        counters: puzzle.counters.iter().map(|counter| (counter.low, counter.high)).collect(),
    };
    let labels = Vec::from_iter(labels);
    let mut start: Vec<u64> =
        state.cells.iter().map(|cell| labels.binary_search(&cell.label()).unwrap_or(0) as u64).collect();
    for ((_, offsets), pieces) in pieces {
        let (first, shape) = (vocabulary.contents.len(), Some(vocabulary.shapes.len()));
        vocabulary.contents.extend(pieces[0].iter().map(|&cell| Content { cell: state.cells[cell].content(), shape }));
        vocabulary.shapes.push(Shape { first: first as Value, offsets });
        pieces.iter().flat_map(|piece| piece.iter().zip(first..)).for_each(|(&cell, value)| start[cell] = value as u64);
    }
    let floor_value = |floor| vocabulary.contents.len() + vocabulary.floors.binary_search(&floor).unwrap_or(0);
    start.extend(state.cells.iter().map(|cell| floor_value(cell.floor()) as u64));
    start.extend(state.counters.iter().zip(&puzzle.counters).map(|(value, counter)| value.abs_diff(counter.low)));

    let later_contents = |value| {
        let later: BTreeSet<Label> = survey.labels_after(vocabulary.label(value)).collect();
        vocabulary.contents_where(|label| later.contains(&label))
    };
    let later_floors = |&floor| {
        let later: BTreeSet<Floor> = survey.floors_after(floor).collect();
        vocabulary.floors_where(|floor| later.contains(&floor))
    };
    let contents = (0..vocabulary.contents.len() as Value).map(|value| match later_contents(value) {
        later if later.has(EMPTY) || vocabulary.shape(value).is_none() => later,
        _ => Values::of(value),
    });
    let later: Vec<Values> = contents.chain(vocabulary.floors.iter().map(later_floors)).collect();
    let domain = |(var, &value): (Var, &u64)| match vocabulary.meaning(var) {
        Meaning::Floor(cell) if state.cells[cell].is_void() => Values::of(value as Value),
        Meaning::Content(_) | Meaning::Floor(_) => later[value as usize],
        Meaning::Counter(_) if vocabulary.wide(var).is_some() => Values::ALL,
        Meaning::Counter(counter) => {
            (0..=(puzzle.counters[counter].high - puzzle.counters[counter].low) as Value).collect()
        }
    };
    let mut domains: Vec<Values> = (0..).zip(&start).map(domain).collect();
    keep_in_lanes(puzzle, &vocabulary, &start, &mut domains);
    Ok((vocabulary, start, domains))
}

/// A long piece that only ever goes `lengthwise` stays in its rows or columns, so it need not be laid in the others.
fn keep_in_lanes(puzzle: &Puzzle, vocabulary: &Vocabulary, start: &[u64], domains: &mut [Values]) {
    let layout = &vocabulary.layout;
    let slides = puzzle.move_parts().filter_map(|part| match part {
        Part::Step(Step::Slide(slide) | Step::SlideAll(slide)) => Some(slide),
        _ => None,
    });
    let slides = if vocabulary.shapes.is_empty() { return } else { slides.collect_vec() };
    for shape in &vocabulary.shapes {
        let label = vocabulary.label(shape.first);
        let strays = |slide: &&Slide| puzzle.may_drag(slide, label) || !slide.lengthwise && slide.class.contains(label);
        let Some(piece) = (0..layout.cells()).find_map(|first| shape.at(layout, first)) else { continue };
        let (height, width) = layout.extent(&piece);
        if height == width || layout.wrap || !puzzle.joints.is_empty() || slides.iter().any(strays) {
            continue;
        }
        let lane = |cell: usize| if width > height { layout.place(cell).0 } else { layout.place(cell).1 };
        let parts: Values = (shape.first..).take(piece.len()).collect();
        let mut absent = vec![parts; layout.rows.max(layout.columns)];
        for cell in (0..layout.cells()).filter(|&cell| parts.has(start[cell] as Value)) {
            absent[lane(cell)] = absent[lane(cell)] & !Values::of(start[cell] as Value);
        }
        (0..layout.cells()).for_each(|cell| domains[cell] = domains[cell] & !absent[lane(cell)]);
    }
}

/// The labels that `(…)` on a right side can make, starting from the given ones.
fn computed_labels(puzzle: &Puzzle, given: &BTreeSet<Label>) -> Result<BTreeSet<Label>, Refusal> {
    let writes = puzzle.rules().flat_map(|rule| rule.right.iter().flatten());
    let formulas: Vec<&Number> = writes
        .filter_map(|write| if let PieceWrite::Numbered(number) = &write.piece { Some(number) } else { None })
        .collect();
    let mut made = BTreeSet::new();
    if !formulas.is_empty() && puzzle.numbered.iter().any(|&(_, label)| puzzle.is_rigid(label)) {
        return Err(Refusal::WritesRigid);
    }
    loop {
        let numbers: Vec<i64> = given.iter().chain(&made).filter_map(|&label| puzzle.number(label)).unique().collect();
        let before = made.len();
        for formula in &formulas {
            match results(formula, &numbers) {
                Some(results) => made.extend(results.into_iter().filter_map(|number| puzzle.label_numbered(number))),
                None => made.extend(puzzle.numbered.iter().map(|&(_, label)| label)),
            }
        }
        if made.len() >= Values::LIMIT {
            return Err(Refusal::TooManyValues);
        }
        if made.len() == before {
            return Ok(made);
        }
    }
}

/// All that a formula gives when each of its variables is one of the numbers; `None` if that is hard to tell.
fn results(formula: &Number, numbers: &[i64]) -> Option<Vec<i64>> {
    fn value(formula: &Number, of: &impl Fn(usize) -> i64) -> Option<i64> {
        match formula {
            Number::Literal(value) => Some(*value),
            Number::Of(variable) => Some(of(variable.0)),
            Number::Arithmetic(first, operations) => operations
                .iter()
                .try_fold(value(first, of)?, |a, next| next.operator.apply(a, value(&next.operand, of)?)),
            _ => None,
        }
    }
    let mut variables = Vec::new();
    for part in parts([Part::Number(formula)]) {
        match part {
            Part::Number(Number::Of(variable)) if !variables.contains(&variable.0) => variables.push(variable.0),
            Part::Number(Number::Of(_) | Number::Literal(_) | Number::Arithmetic(..)) => {}
            _ => return None,
        }
    }
    let combinations = numbers.len().checked_pow(variables.len() as u32).filter(|&count| count <= 1 << 14)?;
    let digit = |combination: usize, variable| {
        numbers[combination
            / numbers.len().pow(variables.iter().take_while(|&&other| other != variable).count() as u32)
            % numbers.len()]
    };
    Some((0..combinations).filter_map(|combination| value(formula, &|variable| digit(combination, variable))).collect())
}
