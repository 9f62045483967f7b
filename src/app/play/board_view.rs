//! The board in colour, or as much of it as the window holds.

use std::ops::Range;

use itertools::Itertools;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Style};
use unicode_width::UnicodeWidthStr;

use crate::app::game::Table;
use crate::puzzle::board::{Cell, Direction};
use crate::puzzle::rules::Game;
use crate::render::palette::{self, Palette};
use crate::render::{harmless, picture, ties};

/// Where the rows, or the columns, of a board lie on the screen.
#[derive(Clone, Copy, Default)]
struct Axis {
    cells: usize,
    /// Characters for a cell, and between two.
    size: usize,
    gap: usize,
    /// Characters in the window.
    room: usize,
    /// The first cell that is shown.
    first: usize,
}

impl Axis {
    fn pitch(self) -> usize {
        (self.size + self.gap).max(1)
    }

    fn length(self) -> usize {
        (self.cells * self.pitch()).saturating_sub(self.gap)
    }

    fn capacity(self) -> usize {
        ((self.room + self.gap) / self.pitch()).max(1)
    }

    fn shown(self) -> Range<usize> {
        self.first..self.cells.min(self.first + self.capacity())
    }

    fn scroll(&mut self, cells: isize) {
        self.first = self.first.saturating_add_signed(cells).min(self.cells.saturating_sub(self.capacity()));
    }

    /// Scrolls as little as shows a cell and some of what is round it.
    fn reveal(&mut self, cell: usize) {
        let margin = 3.min((self.capacity() - 1) / 2);
        self.first =
            self.first.max((cell + margin + 1).saturating_sub(self.capacity())).min(cell.saturating_sub(margin));
        self.scroll(0);
    }

    fn start_of(self, cell: usize) -> usize {
        (cell - self.first) * self.pitch()
    }

    fn cell_at(self, offset: u16) -> Option<usize> {
        Some(self.first + usize::from(offset) / self.pitch()).filter(|cell| self.shown().contains(cell))
    }
}

#[derive(Clone, Copy)]
enum Depth {
    TrueColor,
    Indexed,
}

impl Depth {
    fn color(self, [red, green, blue]: palette::Color) -> Color {
        const GREYS: u8 = 232;
        let level = |value: u8| if value < 48 { 0 } else { (value.max(75) - 35) / 40 };
        match self {
            Depth::TrueColor => Color::Rgb(red, green, blue),
            Depth::Indexed if red.abs_diff(green).max(red.abs_diff(blue)) < 20 => {
                Color::Indexed(GREYS + (green / 10).min(23))
            }
            Depth::Indexed => Color::Indexed(16 + 36 * level(red) + 6 * level(green) + level(blue)),
        }
    }
}

pub struct BoardView {
    area: Rect,
    rows: Axis,
    columns: Axis,
    /// The cell that was last scrolled to. While it stays the same, the player may scroll away from it.
    followed: Option<usize>,
    depth: Depth,
    /// Then a cell is drawn over its own column and a part of the next, which is void.
    pub is_hex: bool,
    /// That of row plus column in a hexagon.
    parity: Option<usize>,
}

/// Draws a string into the view, as far as it fits.
struct Canvas<'a> {
    buffer: &'a mut Buffer,
    area: Rect,
}

impl Canvas<'_> {
    fn put(&mut self, x: usize, y: usize, text: &str, style: Style) {
        let Rect { width, height, .. } = self.area;
        if x < width.into() && y < height.into() {
            let room = usize::from(width) - x;
            self.buffer.set_stringn(self.area.x + x as u16, self.area.y + y as u16, text, room, style);
        }
    }
}

impl BoardView {
    pub fn new() -> BoardView {
        let has_true_color = std::env::var("COLORTERM").is_ok_and(|kind| kind == "truecolor" || kind == "24bit");
        let depth = if has_true_color { Depth::TrueColor } else { Depth::Indexed };
        BoardView {
            area: Rect::ZERO,
            rows: Axis::default(),
            columns: Axis::default(),
            followed: None,
            depth,
            is_hex: false,
            parity: None,
        }
    }

    pub fn scroll(&mut self, rows: isize, columns: isize) {
        self.rows.scroll(rows);
        self.columns.scroll(columns);
    }

    pub fn cell_at(&self, place: Position) -> Option<usize> {
        let place = Some(place).filter(|&place| self.area.contains(place))?;
        let (row, x) = (self.rows.cell_at(place.y - self.area.y)?, place.x - self.area.x);
        let at = |x| Some(row * self.columns.cells + self.columns.cell_at(x)?);
        // The last character of a hexagon stands in the next column.
        let is_cell = |&cell: &usize| self.parity.is_none_or(|own| (row + cell % self.columns.cells) % 2 == own);
        at(x).filter(is_cell).or_else(|| at(x.checked_sub(1)?).filter(|cell| self.is_hex && is_cell(cell)))
    }

    /// Which part is shown, unless all is.
    pub fn caption(&self) -> Option<String> {
        let part = |(noun, axis): (&str, Axis)| {
            let Range { start, end } = axis.shown();
            (end - start < axis.cells).then(|| format!("{noun} {}–{end} of {}", start + 1, axis.cells))
        };
        let parts = [("rows", self.rows), ("columns", self.columns)].into_iter().filter_map(part).join(", ");
        Some(parts).filter(|parts| !parts.is_empty())
    }

    /// Picks the roomiest spacing with which the board fits, and returns the width and height that it then takes.
    pub fn fit(&mut self, game: Game, width: u16, height: u16) -> (u16, u16) {
        let (puzzle, layout) = (game.puzzle, game.layout());
        let lines = puzzle.glyphs.all().flat_map(|(glyph, _)| glyph.split('\n'));
        let glyph = lines.map(|line| harmless(line).width()).max().unwrap_or(1).max(1);
        self.is_hex = layout.hex;
        if self.is_hex {
            const OVERHANG: u16 = 1;
            let room = usize::from(width.saturating_sub(OVERHANG));
            self.rows = Axis { cells: layout.rows, size: 1, gap: 0, room: height.into(), ..self.rows };
            self.columns = Axis { cells: layout.columns, size: glyph + 1, gap: 0, room, ..self.columns };
            self.scroll(0, 0);
            return (self.columns.length().min(room) as u16 + OVERHANG, self.rows.length().min(height.into()) as u16);
        }

        // Gaps show where one piece ends and the next begins, and fences stand in them.
        let needed_gap = usize::from(layout.has_fences());
        let has_large_pieces = !puzzle.joints.is_empty() || puzzle.kinds.iter().any(|kind| kind.rigid);
        let wanted_gap = usize::from(puzzle.glyphs.height > 1 || has_large_pieces);
        let axes = |(size, gap)| {
            let size_down = puzzle.glyphs.height.max(1);
            let rows = Axis { cells: layout.rows, size: size_down, gap, room: height.into(), ..self.rows };
            (rows, Axis { cells: layout.columns, size, gap, room: width.into(), ..self.columns })
        };
        let roomy = [(glyph + 2, wanted_gap.max(needed_gap)), (glyph + 2, needed_gap)].map(axes);
        let fitting =
            roomy.into_iter().find(|(rows, columns)| rows.length() <= rows.room && columns.length() <= columns.room);
        (self.rows, self.columns) = fitting.unwrap_or_else(|| axes((glyph.max(2 - needed_gap), needed_gap)));
        self.scroll(0, 0);
        (self.columns.length().min(width.into()) as u16, self.rows.length().min(height.into()) as u16)
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, table: &Table) {
        let (game, state, highlighted) = (table.game(), table.history.state(), table.highlighted());
        let chosen = highlighted.map_or(table.selected(), |choice| choice.handle());
        let piece = chosen.map(|cell| table.choices.piece(cell)).unwrap_or_default();
        let targets = highlighted.map_or(&[][..], |choice| &choice.targets);
        let first_to_move = || table.choices.handles().first().copied();
        let interest = chosen.or_else(|| table.history.last_changes().next()).or_else(first_to_move);
        if let Some(cell) = interest.filter(|_| interest != self.followed) {
            let (row, column) = game.layout().place(cell);
            self.rows.reveal(row);
            self.columns.reveal(column);
        }
        (self.area, self.followed) = (area, interest);
        self.parity = self.is_hex.then(|| usize::from(!table.geometry.is_cell(0)));
        let (mut canvas, palette) = (Canvas { buffer, area }, Palette::new(game.puzzle));
        let (destinations, trail) = (game.destinations(), picture::trail(game, state));
        for (row, column) in self.rows.shown().cartesian_product(self.columns.shown()) {
            let at = row * self.columns.cells + column;
            if !table.geometry.is_cell(at) {
                continue;
            }
            let (mut cell, corner) = (state.cells[at], (self.columns.start_of(column), self.rows.start_of(row)));
            if cell == Cell::EMPTY
                && let Some(stretch) = trail.iter().find(|stretch| stretch.from == at)
            {
                cell = cell.on(stretch.floor);
            }
            let destination = destinations.iter().find(|destination| destination.cells.binary_search(&at).is_ok());
            let style = self.style(&palette, cell, destination.map(|destination| palette.piece(destination.label)));
            let (brackets, marked) = match (piece.binary_search(&at).is_ok(), targets.contains(&at)) {
                (true, _) => (["[", "]"], style.reversed()),
                (false, true) => (["(", ")"], style.underlined()),
                (false, false) if destination.is_some() => (["‹", "›"], style),
                (false, false) => ([" ", " "], style),
            };
            // Without room for brackets, the style alone has to mark it.
            let (glyph, size) = (harmless(game.puzzle.glyphs.draw(cell)), self.columns.size + usize::from(self.is_hex));
            for (nth, line) in glyph.split('\n').enumerate() {
                let (text, style) = match size.saturating_sub(line.width()) {
                    spare @ 2.. => (format!("{}{:3$}{line}{}", brackets[0], "", brackets[1], spare - 2), style),
                    spare => (format!("{line}{:spare$}", ""), marked),
                };
                canvas.put(corner.0, corner.1 + nth, &text, style);
            }
            if self.rows.gap > 0 {
                self.draw_gaps(&mut canvas, table, at, corner, style);
            }
        }
        if self.rows.gap > 0 {
            for (from, way) in ties::of(game, state) {
                let color = self.depth.color(palette.looking(state.cells[from]));
                self.draw_tie(&mut canvas, game.layout().place(from), way, Style::new().fg(color).bold());
            }
        }
    }

    /// A line in the gap between two pieces of one body.
    fn draw_tie(&self, canvas: &mut Canvas, (row, column): (usize, usize), way: Direction, style: Style) {
        if !self.rows.shown().contains(&row) || !self.columns.shown().contains(&column) {
            return;
        }
        let (x, y) = (self.columns.start_of(column), self.rows.start_of(row));
        let (width, height) = (self.columns.size, self.rows.size);
        match way.delta() {
            (0, _) => canvas.put(x + width, y + height / 2, "═", style),
            (_, 0) => canvas.put(x + width / 2, y + height, "║", style),
            (_, 1) => canvas.put(x + width, y + height, "╲", style),
            _ if x > 0 => canvas.put(x - 1, y + height, "╱", style),
            _ => {}
        }
    }

    /// What lies to the right of a cell and below it: more of a rigid piece, a fence, or nothing.
    fn draw_gaps(&self, canvas: &mut Canvas, table: &Table, at: usize, (x, y): (usize, usize), style: Style) {
        use Direction::{Down, Right};
        let (layout, cells) = (table.game().layout(), &table.history.state().cells);
        let (width, height, fence) = (self.columns.size, self.rows.size, Style::new().bold());
        let filling = |side, line| match (cells[at].is_linked(side), layout.is_fenced(at, side)) {
            (true, _) => Some((" ", style)),
            (false, is_fenced) => is_fenced.then_some((line, fence)),
        };
        if let Some((text, style)) = filling(Right, "┃") {
            (y..y + height).for_each(|y| canvas.put(x + width, y, text, style));
        }
        if let Some((text, style)) = filling(Down, "━") {
            canvas.put(x, y + height, &text.repeat(width), style);
        }
        let Some(across) = layout.offset(at, (1, 1)) else { return };
        let arms = [(at, Right), (at, Down), (across, Direction::Left), (across, Direction::Up)];
        if arms.iter().all(|&(cell, side)| cells[cell].is_linked(side)) {
            canvas.put(x + width, y + height, " ", style);
        } else if layout.has_fences() {
            // Indexed by the fences that meet here: 1 from above, 2 from the left, 4 from below, 8 from the right.
            const JOINTS: [&str; 16] = [" ", "╹", "╸", "┛", "╻", "┃", "┓", "┫", "╺", "┗", "━", "┻", "┏", "┣", "┳", "╋"];
            let met = arms.iter().positions(|&(cell, side)| layout.is_fenced(cell, side));
            canvas.put(x + width, y + height, JOINTS[met.map(|arm| 1 << arm).sum::<usize>()], fence);
        }
    }

    /// A cell where the goal wants a piece looks like a floor in that piece's colour.
    fn style(&self, palette: &Palette, cell: Cell, wanted: Option<palette::Color>) -> Style {
        let painted = |back, front| Style::new().bg(self.depth.color(back)).fg(self.depth.color(front));
        if cell.is_void() {
            return Style::new().dim();
        }
        let (piece, floor) = (palette.looking(cell), wanted.unwrap_or(palette.floor(cell.floor())));
        match (cell.label().is_piece(), palette.is_plain(cell.floor()) && wanted.is_none()) {
            (true, true) => painted(piece, palette::ink(piece)).bold(),
            (true, false) => painted(piece, palette::ink(piece)).bold().underlined(),
            (false, true) => painted([0x26; 3], [0x94; 3]),
            (false, false) => painted(floor.map(|value| value / 2), [0xff; 3]),
        }
    }
}
