//! Painting a level. A change is made to the text, which is then read back: the text stays the only truth.

mod brushes;
mod frame;

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Reply;
use super::playing::{self, Scene, report};
use super::work::Work;
use crate::app::game::Pack;
use crate::language::levels::{self, Draft, Sketch};
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Direction, Layout, Setup, State};
use crate::render::picture::{self, as_setup};
use crate::render::statement;
use crate::text::sorting::Arranged;
use brushes::{Brush, Stroke};
use frame::Resize;

/// Which of a level's drawings is painted.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Start,
    Target,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    Stroke(Stroke),
    /// Puts one up, or takes it down.
    Fence(usize, Direction),
    Resize(Resize),
    /// Adds a copy of the level, or a blank one, after the last.
    Add,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Canvas {
    scene: Scene,
    brushes: Vec<Brush>,
    has_target: bool,
    has_fences: bool,
    /// Why the level cannot be played as it is.
    mistake: Option<String>,
}

/// A level as it is drawn, whether or not it meets the spec's requirements.
fn drawn(pack: &Pack, index: usize) -> Reply<(&Draft, Setup)> {
    let (draft, mut diagnostics) = (&playing::level(pack, index)?.draft, Vec::new());
    let setup = draft.read(&pack.spec.puzzle, &mut diagnostics).ok_or_else(|| report(&diagnostics))?;
    draft.board.as_ref().ok_or("This level has no board to paint.")?;
    picture::check_size(pack.spec.game(&setup), 1).map_err(|mistake| report(&[mistake]))?;
    Ok((draft, setup))
}

/// The drawing on one side, as a level of its own without counters.
fn sheet(setup: &Setup, side: Side) -> Setup {
    match setup.target.as_ref().filter(|_| side == Side::Target) {
        Some(target) => as_setup(setup, target),
        None => Setup { start: State { cells: setup.start.cells.clone(), counters: Vec::new() }, ..setup.clone() },
    }
}

fn sheets<'a>(draft: &'a Draft, setup: &Setup) -> impl Iterator<Item = (Side, &'a Sketch, Setup)> {
    let sides = [(Side::Start, &draft.board), (Side::Target, &draft.target)].into_iter();
    sides.filter_map(|(side, sketch)| Some((side, sketch.as_ref()?, sheet(setup, side))))
}

pub fn canvas(pack: &Pack, index: usize, side: Side) -> Reply<Canvas> {
    let (_, setup) = drawn(pack, index)?;
    let (sheet, puzzle) = (sheet(&setup, side), &pack.spec.puzzle);
    let mistake = pack.levels[index].diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    Ok(Canvas {
        scene: Scene::new(pack.spec.game(&sheet), &[], &sheet.start),
        brushes: brushes::of(puzzle, side),
        has_target: setup.target.is_some(),
        has_fences: puzzle.grid.fenced,
        mistake: mistake.map(|mistake| mistake.message.clone()),
    })
}

pub fn paint(work: &Work, index: usize, side: Side, change: &Change) -> Reply<Work> {
    let pack = work.read();
    if pack.spec.has_errors() {
        return Err("Mend the errors in the rules first.".to_owned());
    }
    let puzzle = &pack.spec.puzzle;
    let redraw = |change: &dyn Fn(Side, &mut Setup)| redraw(work, &pack, index, change);
    let painted = match change {
        Change::Add => return add(work, &pack, index),
        Change::Fence(cell, way) => redraw(&|_, sheet| frame::toggle_fence(&mut sheet.layout, *cell, *way))?,
        Change::Resize(resize) => {
            let plan = resize.plan(puzzle, &drawn(&pack, index)?.1)?;
            redraw(&|_, sheet| plan.apply(puzzle, sheet))?
        }
        Change::Stroke(stroke) => {
            let with = |paint: fn(&Stroke, &Puzzle, Side, &mut Setup)| {
                redraw(&|own, sheet| {
                    if own == side {
                        paint(stroke, puzzle, side, sheet);
                    }
                })
            };
            // Where the rules allow only one hero, painting another moves the first.
            match with(Stroke::add) {
                Ok(added) if added.is_playable => added,
                added => with(Stroke::relocate).ok().filter(|moved| moved.is_playable).map_or(added, Ok)?,
            }
        }
    };
    Ok(painted.work)
}

struct Painted {
    work: Work,
    is_playable: bool,
}

const CANNOT_DRAW: &str = "The level's text has no way to say that. Change it by hand.";

fn redraw(work: &Work, pack: &Pack, index: usize, change: &dyn Fn(Side, &mut Setup)) -> Reply<Painted> {
    let (puzzle, (draft, setup)) = (&pack.spec.puzzle, drawn(pack, index)?);
    let (mut edits, mut wanted) = (Vec::new(), Vec::new());
    for (side, sketch, old) in sheets(draft, &setup) {
        let mut new = old.clone();
        change(side, &mut new);
        let (old_lines, new_lines) = (lines(puzzle, &old), lines(puzzle, &new));
        let place = sketch.text.span.start..sketch.text.span.end;
        let voids = |sheet: &Setup| sheet.start.cells.iter().positions(|cell| cell.is_void()).collect_vec();
        match work.levels {
            _ if old_lines == new_lines => {}
            _ if side == Side::Target && !can_redraw_target(puzzle, &setup) => return Err(CANNOT_DRAW.to_owned()),
            None => edits.push((place, statement::literal(&new_lines))),
            // A level file may have any form, which is kept where it can be.
            Some(_) if side == Side::Start && old.layout == new.layout && voids(&old) == voids(&new) => {
                edits.extend(levels::edits(puzzle, sketch, &new.start));
            }
            Some(_) => edits.push((place, new_lines.join("\n"))),
        }
        wanted.push(new_lines);
    }
    let work = edited(work, &draft.span.source.text, edits);
    let changed = work.read();
    let (draft, setup) = drawn(&changed, index)?;
    let found = sheets(draft, &setup).map(|(.., sheet)| lines(puzzle, &sheet)).collect_vec();
    if found != wanted || changed.levels.len() != pack.levels.len() {
        return Err(CANNOT_DRAW.to_owned());
    }
    Ok(Painted { is_playable: changed.levels[index].setup.is_some(), work })
}

/// False where drawing it as a board would name fields that its glyphs leave open.
fn can_redraw_target(puzzle: &Puzzle, setup: &Setup) -> bool {
    let Setup { layout, target, .. } = setup;
    target
        .as_ref()
        .is_none_or(|own| puzzle.draw_picture(layout, own) == puzzle.draw(layout, &as_setup(setup, own).start))
}

fn lines(puzzle: &Puzzle, sheet: &Setup) -> Vec<String> {
    // A space at the end of a line would not be read as a cell again.
    let is_visible = |glyph: &str| !glyph.trim().is_empty();
    let visible = puzzle.glyphs.all().find(|&(glyph, cell)| cell == Cell::EMPTY && is_visible(glyph));
    let blank = Some(puzzle.glyphs.draw(Cell::EMPTY)).filter(|glyph| !is_visible(glyph));
    let end_visibly = |line: String| match blank.and_then(|blank| line.strip_suffix(blank)).zip(visible) {
        Some((rest, (glyph, _))) => format!("{rest}{glyph}"),
        None => line,
    };
    puzzle.draw(&sheet.layout, &sheet.start).into_iter().map(end_visibly).collect()
}

/// The work with edits to the text that holds its levels.
fn edited(work: &Work, text: &str, edits: Vec<(Range<usize>, String)>) -> Work {
    let mut text = text.to_owned();
    for (place, new) in edits.into_iter().arranged_by_key(|(place, _)| place.start).rev() {
        text.replace_range(place, &new);
    }
    match work.levels {
        Some(_) => Work { levels: Some(text), ..work.clone() },
        None => Work { spec: text, levels: None },
    }
}

fn add(work: &Work, pack: &Pack, index: usize) -> Reply<Work> {
    const SIDE: usize = 5;
    let puzzle = &pack.spec.puzzle;
    let blank = |_| {
        let mut layout = Layout::new(SIDE, if puzzle.grid.hex { 2 * SIDE } else { SIDE }, puzzle.grid.wrap);
        layout.hex = puzzle.grid.hex;
        let is_between = |(row, column): (usize, usize)| layout.hex && (row + column) % 2 == 1;
        let cells =
            (0..layout.cells()).map(|cell| if is_between(layout.place(cell)) { Cell::VOID } else { Cell::EMPTY });
        let start = State { cells: cells.collect(), counters: puzzle.counters.iter().map(|own| own.start).collect() };
        Setup { layout, start, target: None }
    };
    let setup = drawn(pack, index).map_or_else(blank, |(_, setup)| setup);
    let (text, level) = match &work.levels {
        Some(text) => (text, levels::write(puzzle, &setup, 0)),
        None => (&work.spec, level_statement(puzzle, &setup)),
    };
    let work = edited(work, text, vec![(text.trim_end().len()..text.len(), format!("\n\n{level}"))]);
    if work.read().levels.len() == pack.levels.len() + 1 { Ok(work) } else { Err(CANNOT_DRAW.to_owned()) }
}

fn level_statement(puzzle: &Puzzle, setup: &Setup) -> String {
    let mut clauses = levels::clauses(puzzle, setup);
    if puzzle.uses_target() && setup.target.is_none() {
        clauses.insert(1, format!("target {}", clauses[0]));
    }
    format!("level: {}\n", clauses.join("\n  "))
}
