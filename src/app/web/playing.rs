//! A level in play, as the page draws it.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::Reply;
use crate::app::game::{Action, Focus, Hint, Pack, Prospect, Table};
use crate::language::spec::Level;
use crate::puzzle::board::{Cell, Picture, Setup, State};
use crate::puzzle::rules::Game;
use crate::puzzle::{Condition, Drawing, Part, parts};
use crate::render::answers::counts_moves;
use crate::render::diagnostic::{self, Colors};
use crate::render::picture::{self, Lettering, Sprites};
use crate::text::diagnostic::Diagnostic;

/// More than anyone reads; a click on a piece narrows the list.
const MOST_LISTED: usize = 200;
/// Of one move, since the player waits for them.
const MOST_FRAMES: usize = 24;

/// One board through some states.
#[derive(Serialize)]
pub struct Scene {
    rows: usize,
    columns: usize,
    size: (usize, usize),
    backdrop: String,
    sprites: Vec<String>,
    /// Each spot is its sprite, x, y and layer.
    frames: Vec<Vec<[usize; 4]>>,
    /// The last state, for those who cannot see it.
    text: String,
}

impl Scene {
    pub fn new(game: Game, earlier: &[State], last: &State) -> Scene {
        let (mut sprites, layout) = (Sprites::new(game, Lettering::EveryPiece), game.layout());
        let frame = |state| {
            let spots = sprites.spots(state).into_iter();
            spots.map(|spot| [spot.sprite, spot.x, spot.y, spot.layer as usize]).collect()
        };
        Scene {
            frames: earlier.iter().chain([last]).map(frame).collect(),
            rows: layout.rows,
            columns: layout.columns,
            size: sprites.size(),
            backdrop: sprites.backdrop(),
            sprites: sprites.into_drawings(),
            text: game.puzzle.draw_state(layout, last).join("\n"),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    scene: Scene,
    /// What the board has to look like, as SVG.
    target: Option<String>,
    moves: Vec<String>,
    /// Moves that were asked for and that the rules no longer allow.
    stranded: Vec<String>,
    cost: u64,
    tally: String,
    is_solved: bool,
    can_redo: bool,
    /// The cells of the piece that is selected or about to move, and those where it can go.
    piece: Vec<usize>,
    targets: Vec<usize>,
    /// Each move with a remark.
    listed: Vec<(String, String)>,
    highlighted: Option<usize>,
    /// Whether the list holds the moves that the last input could mean.
    is_asking: bool,
    hint: Option<Hint>,
    /// For a hint, or for a better one.
    wants_search: bool,
    /// Why the last input did nothing.
    remark: Option<String>,
    fault: Option<String>,
}

/// The errors among some diagnostics, as the terminal shows them.
pub fn report(diagnostics: &[Diagnostic]) -> String {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    errors.map(|error| diagnostic::text(error, Colors::Off)).collect()
}

pub fn level(pack: &Pack, index: usize) -> Reply<&Level> {
    Ok(pack.levels.get(index).ok_or("There is no level yet. Write one, or choose Paint and then New level.")?)
}

pub fn open(pack: &Arc<Pack>, index: usize, moves: &[String]) -> Reply<Table> {
    let level = level(pack, index)?;
    let table = Table::new(pack, index, moves).ok_or_else(|| report(&level.diagnostics))?;
    picture::check_size(table.game(), 1).map_err(|mistake| report(&[mistake]))?;
    Ok(table)
}

pub fn act(table: &mut Table, action: Action) -> View {
    let before = table.history.state().clone();
    let remark = table.act(action).err();
    let events = table.played.as_ref().and_then(|play| table.game().trace(&before, play).ok()).unwrap_or_default();
    let states = events.into_iter().map(|event| event.state).dedup();
    let on_the_way = states.filter(|state| *state != before && state != table.history.state()).collect_vec();
    let stride = on_the_way.len().div_ceil(MOST_FRAMES).max(1);
    View { remark, ..view_after(table, &on_the_way.into_iter().step_by(stride).collect_vec()) }
}

/// Undoes or redoes until so many moves are made.
pub fn seek(table: &mut Table, position: usize) -> View {
    if position == table.history.moves().len() + 1 {
        return act(table, Action::Redo);
    }
    table.go_to(position);
    view(table)
}

pub fn learn(table: &mut Table, prospect: Prospect) -> View {
    table.hints.learn(prospect);
    view(table)
}

pub fn view(table: &Table) -> View {
    view_after(table, &[])
}

fn view_after(table: &Table, earlier: &[State]) -> View {
    let (game, state, highlighted) = (table.game(), table.history.state(), table.highlighted());
    let listed = table.listed().into_iter().map(|index| &table.choices.0[index]).collect_vec();
    let handle = highlighted.map_or(table.selected(), |choice| choice.handle());
    let marked = match highlighted {
        Some(choice) => vec![choice],
        None if table.selected().is_some() => listed.clone(),
        None => Vec::new(),
    };
    let lines = listed.iter().take(MOST_LISTED).map(|choice| {
        let cost = (!counts_moves(game)).then(|| format!("cost {}", choice.outcome.cost));
        let remarks = game.subject(state, &choice.outcome.play).into_iter().chain(cost).join("; ");
        (game.text(&choice.outcome.play), remarks)
    });
    View {
        scene: Scene::new(game, earlier, state),
        target: wanted_picture(game).map(|picture| {
            let setup = as_setup(game.setup, picture);
            Sprites::new(Game { setup: &setup, ..game }, Lettering::EveryPiece).still(&setup.start)
        }),
        moves: table.history.moves().cloned().collect(),
        stranded: table.history.stranded().to_vec(),
        cost: table.history.cost(),
        tally: table.tally(),
        is_solved: table.is_solved,
        can_redo: table.history.next_play().is_some(),
        piece: handle.map(|cell| table.choices.piece(cell).to_vec()).unwrap_or_default(),
        targets: marked.iter().flat_map(|choice| &choice.targets).copied().unique().collect(),
        listed: lines.collect(),
        highlighted: table.highlighted_line(),
        is_asking: matches!(table.focus, Focus::Rivals(_)),
        hint: table.hints.hint(game),
        wants_search: table.hints.wants_search(),
        remark: None,
        fault: table.fault.as_ref().map(|fault| diagnostic::text(fault, Colors::Off)),
    }
}

/// The first drawing that a goal compares the board with.
fn wanted_picture(game: Game<'_>) -> Option<&Picture> {
    parts(game.puzzle.goals.iter().map(|goal| Part::Condition(&goal.condition))).find_map(|part| match part {
        Part::Condition(Condition::Shows(Drawing::Target, _)) => game.setup.target.as_ref(),
        Part::Condition(Condition::Shows(Drawing::Written(index), _)) => game.puzzle.pictures.get(*index),
        _ => None,
    })
}

/// A level that starts as a picture, only to be drawn.
pub fn as_setup(level: &Setup, picture: &Picture) -> Setup {
    let cells = picture.cells.iter().map(|cell| cell.unwrap_or(Cell::ANY)).collect();
    Setup { start: State { cells, counters: Vec::new() }, ..level.clone() }
}
