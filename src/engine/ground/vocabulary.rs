//! The variables and values of a level, and first, wide domains.

use std::sync::Arc;

use super::{Refusal, values_of};
use crate::engine::core::{self, CONTENT, FLOOR, Program, Stmt, Survey};
use crate::engine::model::*;
use crate::host::Budget;

/// A model that has no move and no goal yet. Its values are the program's symbols.
pub fn empty_model(program: &Program, survey: &Survey, budget: &Budget) -> Result<Model, Refusal> {
    let alphabet = &program.alphabet;
    if alphabet.len() >= Values::LIMIT {
        return Err(Refusal::TooManyValues);
    }
    let shape = |outline: &core::Outline| Shape { first: outline.first as Value, offsets: outline.offsets.clone() };
    let vocabulary = Vocabulary {
        layout: program.layout.clone(),
        contents: alphabet.contents.clone(),
        shapes: alphabet.outlines.iter().map(shape).collect(),
        floors: alphabet.floors.clone(),
        counters: program.counters.iter().map(|counter| (counter.low, counter.high)).collect(),
    };

    let later: Vec<Values> = alphabet.symbols().map(|symbol| values_of(&survey.later(symbol))).collect();
    let plain = alphabet.background()[FLOOR];
    let (mut start, mut domains) = (Vec::new(), Vec::new());
    for layer in [CONTENT, FLOOR] {
        for slots in &program.start {
            let is_under_void = layer == FLOOR && slots[layer] == core::VOID;
            start.push(u64::from(if is_under_void { plain } else { slots[layer] }));
            domains.push(if is_under_void { Values::of(plain as Value) } else { later[slots[layer] as usize] });
        }
    }
    for counter in &program.counters {
        let is_wide = vocabulary.wide(start.len() as Var).is_some();
        domains.push(if is_wide { Values::ALL } else { (0..=(counter.high - counter.low) as Value).collect() });
        start.push(counter.start.abs_diff(counter.low));
    }
    keep_in_lanes(program, &vocabulary, &start, &mut domains);
    let (goal, never, resources) = (Term::FALSE, Term::FALSE, Arc::clone(&budget.resources));
    Ok(Model { vocabulary, start, domains, moves: Ops::default(), later: None, goal, never, score: None, resources })
}

/// A long piece that only ever goes `lengthwise` stays in its rows or columns, so it need not be laid in the others.
fn keep_in_lanes(program: &Program, vocabulary: &Vocabulary, start: &[u64], domains: &mut [Values]) {
    let layout = &vocabulary.layout;
    if vocabulary.shapes.is_empty() || !program.bonds.is_empty() {
        return;
    }
    let strays = program.statements().into_iter().fold(Values::NONE, |strays, stmt| match stmt {
        Stmt::Slide(slide) if slide.lengthwise => strays | values_of(&slide.pushes),
        Stmt::Slide(slide) => strays | values_of(&slide.movers()),
        Stmt::Shove(shove) if !shove.lengthwise => strays | values_of(&shove.movers),
        _ => strays,
    });
    for shape in vocabulary.shapes.iter().filter(|shape| !strays.has(shape.first)) {
        let Some(piece) = (0..layout.cells()).find_map(|first| shape.at(layout, first)) else { continue };
        let (height, width) = layout.extent(&piece);
        if height == width {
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
