//! A solution as SVG: a strip of boards, or one board that moves.

mod animation;
mod backdrop;
mod fields;
mod geometry;
mod graph_layout;
mod legend;
mod shapes;
mod sprites;
mod strip;
mod trail;

pub use geometry::{Geometry, Vector};
pub use legend::{Entry as LegendEntry, legend, sample};
pub use sprites::{Lettering, Spot, Sprites};
pub use trail::trail;

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::answers;
use super::markup::xml;
use crate::engine::solve::{Answer, Solution};
use crate::language::spec::Level;
use crate::puzzle::board::{Cell, Picture, Setup, State};
use crate::puzzle::rules::Game;
use crate::puzzle::{Condition, Drawing, Part, Puzzle, Sense, parts};
use crate::text::diagnostic::{Code, Diagnostic, grouped, plural};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Strip,
    Animation,
}

const MARGIN: usize = 24;
/// The room for the title and the line below it.
const HEADER: usize = 78;
const FONT: &str = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif";
const QUIET_INK: &str = "#667085";

/// A solution, ready to be drawn.
struct Film<'a> {
    title: String,
    summary: String,
    sprites: Sprites<'a>,
    /// The start, and the board after each move.
    frames: Vec<Vec<Spot>>,
    moves: Vec<String>,
}

/// The puzzle's title, and the level's name or number.
pub fn title(game: Game, level: &Level) -> String {
    match (&game.puzzle.title, &level.draft.name) {
        (Some(puzzle), Some(name)) => format!("{puzzle}: {name}"),
        (Some(puzzle), None) => format!("{puzzle}: {}", level.title()),
        (None, _) => answers::heading(level),
    }
}

/// The goals as they are written, on one line. Empty if there are none.
pub fn goal(puzzle: &Puzzle) -> String {
    goals(puzzle).join(" and ")
}

/// Each goal and the score, on a line of its own.
pub fn goals(puzzle: &Puzzle) -> impl Iterator<Item = String> {
    let on_one_line = |text: &str| text.split_whitespace().join(" ");
    let score = puzzle.score.as_ref().map(|score| {
        let verb = if score.sense == Sense::Maximize { "maximize" } else { "minimize" };
        format!("{verb} {}", on_one_line(score.span.text()))
    });
    puzzle.goals.iter().map(move |goal| on_one_line(goal.span.text())).chain(score)
}

/// The first drawing that a goal compares the board with, as SVG.
pub fn target(game: Game) -> Option<String> {
    let goals = game.puzzle.goals.iter().map(|goal| Part::Condition(&goal.condition));
    let picture = parts(goals).find_map(|part| match part {
        Part::Condition(Condition::Shows(Drawing::Target, _)) => game.setup.target.as_ref(),
        Part::Condition(Condition::Shows(Drawing::Written(index), _)) => game.puzzle.pictures.get(*index),
        _ => None,
    })?;
    let setup = as_setup(game.setup, picture);
    Some(Sprites::new(Game { setup: &setup, ..game }, Lettering::EveryPiece).still(&setup.start))
}

/// A level that starts as a picture, only to be drawn.
pub fn as_setup(level: &Setup, picture: &Picture) -> Setup {
    let cells = picture.cells.iter().map(|cell| cell.unwrap_or(Cell::ANY)).collect();
    Setup { start: State { cells, counters: Vec::new() }, ..level.clone() }
}

/// Refuses what no viewer could open.
pub fn check_size(game: Game, boards: usize) -> Result<(), Diagnostic> {
    const MOST_CELLS: usize = 1 << 16;
    const MOST_BOARDS: usize = 5_000;
    const MOST_CELLS_IN_ALL: usize = 2_000_000;
    let cells = game.layout().cells();
    if cells <= MOST_CELLS && boards <= MOST_BOARDS && cells * boards <= MOST_CELLS_IN_ALL {
        return Ok(());
    }
    let size = format!("{} of {}", plural(boards, "board"), plural(cells, "cell"));
    Err(Diagnostic::new(Code::Limit, format!("this is too large to draw: {size}")).help(format!(
        "a picture holds up to {} boards of up to {} cells, and {} cells in all",
        grouped(MOST_BOARDS),
        grouped(MOST_CELLS),
        grouped(MOST_CELLS_IN_ALL)
    )))
}

/// `None` if the answer has no solution to draw.
pub fn solution(game: Game, level: &Level, answer: &Answer, form: Form) -> Option<Result<String, Diagnostic>> {
    let (Answer::Solved(solution) | Answer::Feasible { solution, .. }) = answer else { return None };
    let least = if answers::counts_moves(game) { "the fewest possible" } else { "the least possible" };
    let mut summary = answers::amount(game, solution.cost);
    // The first solution that is found need not be the best, nor the one with the best score the cheapest.
    if matches!(answer, Answer::Solved(_)) && game.puzzle.score.is_none() {
        summary += &format!(", {least}");
    }
    Some(moves(game, title(game, level), summary, solution, form))
}

/// The start and the board after each of some moves, under a title and a line of summary.
pub fn moves(game: Game, title: String, summary: String, way: &Solution, form: Form) -> Result<String, Diagnostic> {
    check_size(game, way.moves.len() + 1)?;
    let mut sprites = Sprites::new(game, Lettering::EveryPiece);
    let frames = way.states(game).map(|state| sprites.spots(&state)).collect();
    let film = Film { title, summary, sprites, frames, moves: way.texts(game) };
    Ok(match form {
        Form::Strip => strip::draw(&film),
        Form::Animation => animation::draw(&film),
    })
}

impl Film<'_> {
    /// A card with the title, around a body of the given size.
    fn document(&self, (width, height): (usize, usize), body: &str) -> String {
        let (title, summary) = (text_line(&self.title, 20, width), text_line(&self.summary, 13, width));
        let (width, height) = (width + 2 * MARGIN, height + HEADER + MARGIN);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"{FONT}\" role=\"img\">\n\
             <title>{}</title>\n<defs>\n{}</defs>\n\
             <rect width=\"{width}\" height=\"{height}\" rx=\"14\" fill=\"#fbfaf7\"/>\n\
             <text x=\"{MARGIN}\" y=\"40\" font-size=\"20\" font-weight=\"700\" fill=\"#1d2433\">{title}</text>\n\
             <text x=\"{MARGIN}\" y=\"60\" font-size=\"13\" fill=\"{QUIET_INK}\">{summary}</text>\n\
             <g transform=\"translate({MARGIN} {HEADER})\">\n{body}</g>\n</svg>\n",
            xml(&self.title),
            self.sprites.definitions(),
        )
    }

    /// What is written below a frame.
    fn caption(&self, frame: usize) -> String {
        frame.checked_sub(1).map_or("start".to_owned(), |nth| format!("{frame}. {}", self.moves[nth]))
    }
}

/// A guess, since the font is the viewer's.
fn text_width(text: &str, font_size: usize) -> usize {
    (text.width() * font_size * 56).div_ceil(100)
}

/// Escaped text, cut short to fit a width.
fn text_line(text: &str, font_size: usize, room: usize) -> String {
    if text_width(text, font_size) <= room {
        return xml(text);
    }
    let ends = text.grapheme_indices(true).map(|(end, _)| end);
    let end = ends.take_while(|&end| text_width(&text[..end], font_size) + font_size <= room).last().unwrap_or(0);
    xml(&text[..end]) + "…"
}
