//! A level in play, as the page draws it.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::Reply;
use crate::app::game::{Action, Drag, Focus, Hint, History, Pack, Prospect, Table};
use crate::language::spec::Level;
use crate::puzzle::board::State;
use crate::puzzle::rules::Game;
use crate::render::answers::counts_moves;
use crate::render::diagnostic::{self, Colors};
use crate::render::picture::{self, LegendEntry, Lettering, Sprites};
use crate::text::diagnostic::Diagnostic;

/// More than anyone reads; a click on a piece narrows the list.
const MOST_LISTED: usize = 200;
/// Of one move, since the player waits for them.
const MOST_FRAMES: usize = 24;

/// One board through some states.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scene {
    /// The x and y of each cell's centre; none for what lies between two hexagons.
    centres: Vec<Option<(usize, usize)>>,
    is_hex: bool,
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
        let frames = earlier.iter().chain([last]).map(frame).collect();
        let geometry = sprites.geometry();
        let centres = (0..layout.cells()).map(|cell| geometry.is_cell(cell).then(|| geometry.centre(cell)));
        Scene {
            frames,
            centres: centres.map(|centre| centre.map(|at| (at.0 as usize, at.1 as usize))).collect(),
            is_hex: geometry.is_hex(),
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
    legend: Vec<LegendEntry>,
    moves: Vec<String>,
    /// Moves that were asked for and that the rules no longer allow.
    stranded: Vec<String>,
    cost: u64,
    tally: String,
    is_solved: bool,
    score: Option<i64>,
    can_redo: bool,
    /// The cells of the piece that is selected or about to move, and those where it can go.
    piece: Vec<usize>,
    targets: Vec<usize>,
    /// Each move with a remark.
    listed: Vec<(String, String)>,
    /// The lines of the moves that have neither a place nor a direction, so that only a button offers them.
    placeless: Vec<usize>,
    has_arrows: bool,
    /// The name of a move that an arrow makes only with Shift.
    second_move: Option<String>,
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

/// A drag on its way.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// The cells of the piece or body that it holds, and the top left corners of their sprites.
    piece: Vec<usize>,
    held: Vec<(usize, usize)>,
    /// The cells that they would cover if it were let go now.
    targets: Vec<usize>,
    /// Whether no move has to do with it.
    is_stuck: bool,
}

pub fn preview(table: &Table, drag: Drag) -> Preview {
    let ((body, targets), layout) = (table.preview(drag), table.game().layout());
    let corners = body.iter().map(|&cell| layout.corner(&table.history.state().piece_at(layout, cell)));
    let held = corners.unique().map(|place| table.geometry.corner(place)).collect();
    let can_move = |&cell: &usize| table.choices.0.iter().any(|choice| choice.involves(cell));
    Preview { is_stuck: targets.is_empty() && !body.iter().any(can_move), piece: body.to_vec(), held, targets }
}

/// Moves that end in a solved state.
#[derive(Serialize)]
pub struct Way {
    cost: u64,
    score: Option<i64>,
    moves: Vec<String>,
}

impl Way {
    pub fn ending_in(game: Game, end: &State, cost: u64, moves: Vec<String>) -> Way {
        Way { cost, score: game.score(end).ok().flatten(), moves }
    }

    /// `None` unless the moves solve the level under the rules as they are now.
    pub fn replayed(pack: &Pack, level: usize, moves: Vec<String>) -> Option<Way> {
        let game = pack.spec.game(pack.levels.get(level)?.setup.as_ref()?);
        let history = History::replay(game, &moves);
        let wins = history.stranded().is_empty() && game.is_goal(history.state()).ok()?;
        wins.then(|| Way::ending_in(game, history.state(), history.cost(), moves))
    }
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
    table.learn(prospect);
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
        let cost = (!counts_moves(game)).then(|| format!("cost {}", choice.edit.cost));
        let remarks = game.subject(state, &choice.edit.play).into_iter().chain(cost).join("; ");
        (game.text(&choice.edit.play), remarks)
    });
    View {
        scene: Scene::new(game, earlier, state),
        target: picture::target(game),
        legend: picture::legend(game),
        moves: table.history.moves().cloned().collect(),
        stranded: table.history.stranded().to_vec(),
        cost: table.history.cost(),
        tally: table.tally(),
        is_solved: table.is_solved,
        score: table.score,
        can_redo: table.history.next_play().is_some(),
        piece: handle.map(|cell| table.choices.piece(cell).to_vec()).unwrap_or_default(),
        targets: marked.iter().flat_map(|choice| &choice.targets).copied().unique().collect(),
        listed: lines.collect(),
        placeless: listed
            .iter()
            .take(MOST_LISTED)
            .positions(|own| own.piece.is_empty() && own.heading.is_none())
            .collect(),
        has_arrows: table.choices.0.iter().any(|choice| choice.is_aimed),
        second_move: table.second_move().map(str::to_owned),
        highlighted: table.highlighted_line(),
        is_asking: matches!(table.focus, Focus::Rivals(_)),
        hint: table.hints.hint(game),
        wants_search: table.hints.wants_search(),
        remark: None,
        fault: table.fault.as_ref().map(|fault| diagnostic::text(fault, Colors::Off)),
    }
}
