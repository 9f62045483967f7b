//! One drawing to its cells.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::hexagons::Spot;
use super::run_length::{self, Part};
use super::sheet::Sheet;
use super::{Sketch, cells, fenced, hexagons, rigid};
use crate::puzzle::board::{Cell, Direction, Layout, Marks, Picture};
use crate::puzzle::{Puzzle, Role, graphemes};
use crate::text::diagnostic::{Code, Diagnostic, grouped, listing, plural, quote};
use crate::text::limits;
use crate::text::source::{Line, Quoting, Span};

pub fn read_board(puzzle: &Puzzle, sketch: &Sketch, diagnostics: &mut Vec<Diagnostic>) -> Option<(Layout, Vec<Cell>)> {
    let Drawing { layout, mut cells, .. } = Reader::new(puzzle, sketch, Role::Board).finish(diagnostics)?;
    match rigid::join(puzzle, &layout, &mut cells) {
        Ok(()) => Some((layout, cells)),
        Err(piece) => {
            diagnostics.push(rigid::wrong_shape(puzzle, sketch, &layout, cells[piece[0]], &piece));
            None
        }
    }
}

pub fn read_picture(puzzle: &Puzzle, sketch: &Sketch, diagnostics: &mut Vec<Diagnostic>) -> Option<Picture> {
    let Drawing { layout, cells, marks, .. } = Reader::new(puzzle, sketch, Role::Target).finish(diagnostics)?;
    let cells = cells.into_iter().map(|cell| (cell != Cell::ANY).then_some(cell)).collect();
    Some(Picture {
        span: sketch.head(),
        rows: layout.rows,
        columns: layout.columns,
        cells,
        marks,
        bare: puzzle.glyphs.bare.clone(),
    })
}

/// Reads a board again, noting where the text of each cell stands.
pub fn locate(puzzle: &Puzzle, sketch: &Sketch) -> Option<Drawing> {
    Reader { keeps_places: true, ..Reader::new(puzzle, sketch, Role::Board) }.finish(&mut Vec::new())
}

pub struct Drawing {
    pub layout: Layout,
    pub cells: Vec<Cell>,
    /// For each row, each drawn cell and each line of its glyph in turn: the bytes of the source that it takes.
    pub places: Vec<Vec<Range<usize>>>,
    pub is_run_length: bool,
    /// Of a target, the cells whose glyphs name fields.
    marks: BTreeMap<usize, Arc<Marks>>,
}

struct Reader<'a> {
    puzzle: &'a Puzzle,
    sketch: &'a Sketch,
    role: Role,
    keeps_places: bool,
    cells: Vec<Cell>,
    rows: Vec<Row>,
    places: Vec<Vec<Range<usize>>>,
    fences: Vec<(usize, usize, Direction)>,
    is_run_length: bool,
    /// By their indices in `cells`.
    marks: BTreeMap<usize, Arc<Marks>>,
    /// The first cell that was read in the other letter case.
    recased: Option<Span>,
    warnings: Vec<Diagnostic>,
}

struct Row {
    length: usize,
    /// How many of its last cells are only spaces.
    blank_tail: usize,
    range: Range<usize>,
}

impl<'a> Reader<'a> {
    fn new(puzzle: &'a Puzzle, sketch: &'a Sketch, role: Role) -> Reader<'a> {
        let (cells, rows, places, fences, warnings) = Default::default();
        Reader {
            puzzle,
            sketch,
            role,
            keeps_places: false,
            cells,
            rows,
            places,
            fences,
            is_run_length: false,
            marks: BTreeMap::new(),
            recased: None,
            warnings,
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.sketch.text.span.source.span(range)
    }

    fn finish(mut self, diagnostics: &mut Vec<Diagnostic>) -> Option<Drawing> {
        let read = self.read_rows().and_then(|()| self.check_case()).and_then(|()| self.columns());
        let columns = read.map_err(|mistake| diagnostics.push(mistake)).ok()?;
        diagnostics.append(&mut self.warnings);
        diagnostics.extend(self.lost_indentation());
        let mut layout = Layout::new(self.rows.len(), columns, self.puzzle.grid.wrap);
        layout.hex = self.puzzle.grid.hex;
        for &(row, column, side) in &self.fences {
            layout.add_fence(row * columns + column, side);
        }
        let mut cells = self.cells;
        if self.rows.iter().any(|row| row.length != columns) {
            let blank = cells::exact(self.puzzle, "").filter(|_| !self.puzzle.grid.ragged);
            let mut rest = &cells[..];
            let rows = self.rows.iter().map(|row| rest.split_off(..row.length).unwrap_or_default().iter().copied());
            cells =
                rows.flat_map(|row| row.chain(std::iter::repeat(blank.unwrap_or(Cell::VOID))).take(columns)).collect();
        }
        let laid = self.rows.iter().enumerate().flat_map(|(nth, row)| nth * columns..nth * columns + row.length);
        let read = laid.enumerate().take(self.marks.last_key_value().map_or(0, |(last, _)| last + 1));
        let marks = read.filter_map(|(read, at)| Some((at, self.marks.remove(&read)?))).collect();
        Some(Drawing { layout, cells, places: self.places, is_run_length: self.is_run_length, marks })
    }

    /// Where rows may be short, spaces before some of them look like a part of the outline.
    fn lost_indentation(&self) -> Option<Diagnostic> {
        let Puzzle { grid, glyphs, .. } = self.puzzle;
        if !grid.ragged
            || grid.hex
            || grid.words
            || grid.fenced
            || glyphs.can_start_with_space()
            || self.sketch.sheet.is_some()
        {
            return None;
        }
        let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
        let lines = self.sketch.text.lines().into_iter().filter(|line| !line.is_blank());
        let (least, most) = lines.minmax_by_key(indent).into_option().filter(|(a, b)| indent(a) < indent(b))?;
        Some(
            Diagnostic::new(
                Code::Guessed,
                "these rows are indented differently, and were all read from the first column",
            )
            .at(&self.span(most.start..most.start + indent(&most)), "spaces draw nothing in this spec")
            .at(&self.span(least.trim().range()), "so it starts in the same column as this")
            .help("to keep the outline, add `void \" \"` to the spec, or draw the holes with a void glyph"),
        )
    }

    /// The lines without the indentation and trailing spaces that mean nothing.
    fn tidy_lines(&self) -> Vec<Line<'a>> {
        let (puzzle, mut lines) = (self.puzzle, self.sketch.text.lines());
        let has_spaces = cells::has_spaces(puzzle);
        if !has_spaces || puzzle.grid.fenced || puzzle.grid.ragged && self.sketch.text.quoting == Quoting::Raw {
            lines.iter_mut().for_each(|line| *line = line.trim_end());
        }
        if puzzle.grid.fenced {
            let indent = |line: &Line| line.text.bytes().take_while(u8::is_ascii_whitespace).count();
            let margin = lines.iter().filter(|line| !line.is_blank()).map(indent).min().unwrap_or(0);
            lines.iter_mut().for_each(|line| *line = line.slice(margin.min(line.text.len())..line.text.len()));
        } else if !has_spaces || !puzzle.glyphs.can_start_with_space() {
            lines.iter_mut().for_each(|line| *line = line.trim_start());
        }
        if !has_spaces && !puzzle.grid.fenced {
            lines.retain(|line| !line.is_blank());
        }
        while lines.last().is_some_and(|line| line.text.is_empty())
            && lines.len() % puzzle.glyphs.height == 1 % puzzle.glyphs.height
        {
            lines.pop();
        }
        lines
    }

    fn read_rows(&mut self) -> Result<(), Diagnostic> {
        if let Some(sheet) = self.sketch.sheet {
            return self.read_sheet(sheet);
        }
        let (puzzle, lines) = (self.puzzle, self.tidy_lines());
        if lines.is_empty() {
            return Err(Diagnostic::new(Code::UnevenRows, "this drawing has no cells")
                .at(&self.sketch.text.span, "empty")
                .help("draw at least one cell; a level without a board has no drawing at all"));
        }
        if puzzle.grid.hex {
            return self.read_hexagons();
        }
        if let Some((rows, (columns, _))) = self.sketch.folded.zip(self.sketch.columns.as_ref()) {
            let texts: Vec<Line> = cells::cut(puzzle, lines[0]).collect();
            return texts.chunks(*columns).take(rows).try_for_each(|row| self.add_row(row.iter().copied(), row[0]));
        }
        if puzzle.grid.fenced {
            let rows;
            (rows, self.fences) = fenced::cut(puzzle, &lines, &self.sketch.text.span)?;
            return rows.into_iter().try_for_each(|row| self.add_row(row.into_iter(), lines[0]));
        }
        if puzzle.glyphs.height > 1 {
            return lines.chunks(puzzle.glyphs.height).try_for_each(|block| self.add_block_row(block));
        }
        let tab_stops = cells::exact(puzzle, " ").is_some() && lines.iter().any(|line| line.text.contains(' '));
        for &line in &lines {
            if let Some(rows) = run_length::Rows::of(puzzle, line) {
                self.add_run_length_rows(rows, line)?;
            } else if tab_stops && line.text.trim_end().contains('\t') {
                self.add_row_with_tabs(line)?;
            } else {
                self.add_row(cells::cut(puzzle, line), line)?;
            }
        }
        Ok(())
    }

    fn read_hexagons(&mut self) -> Result<(), Diagnostic> {
        let characters = self.sketch.text.rows.iter().map(|(row, _)| graphemes(row.trim_end()).count());
        if characters.sum::<usize>() > limits::BOARD_CELLS {
            return Err(self.too_large());
        }
        for (line, spots) in hexagons::cut(self.puzzle, &self.sketch.text)? {
            let mut places = Vec::new();
            for spot in &spots {
                let (Spot::Glyph(text) | Spot::Void(text)) = spot;
                match spot {
                    Spot::Glyph(_) => self.add_cell(text.text, *text)?,
                    Spot::Void(_) => self.cells.push(Cell::VOID),
                }
                places.extend(Some(text.range()).filter(|_| self.keeps_places));
            }
            self.rows.push(Row { length: spots.len(), blank_tail: 0, range: line.range() });
            self.places.push(places);
        }
        Ok(())
    }

    fn read_sheet(&mut self, sheet: Sheet) -> Result<(), Diagnostic> {
        let lines = self.sketch.text.lines();
        let grid = sheet.grid(self.puzzle, &lines);
        if let Some(cell) = grid.doubtful {
            self.warnings.push(
                Diagnostic::new(Code::Guessed, "an empty column beside this drawing was left out of the board")
                    .at(&self.span(cell.range()), "this column of the spreadsheet")
                    .help("write a glyph in the empty cells of the board, to leave no doubt"),
            );
        }
        grid.rows.into_iter().zip(lines).try_for_each(|(row, line)| self.add_row(row.into_iter(), line))
    }

    fn add_run_length_rows(
        &mut self,
        rows: Result<run_length::Rows<'a>, run_length::Mistake>,
        line: Line,
    ) -> Result<(), Diagnostic> {
        let rows = rows.map_err(|mistake| match mistake {
            run_length::Mistake::TooLarge => self.too_large(),
            run_length::Mistake::At(sign, why) => Diagnostic::new(Code::Syntax, "this run-length row cannot be read")
                .at(&self.span(sign.range()), why)
                .help("a number repeats the glyph or the group in parentheses after it, and `|` ends a row"),
        })?;
        self.is_run_length = true;
        let mut parts = rows.parts().peekable();
        while parts.peek().is_some() {
            let runs = parts.by_ref().map_while(|part| match part {
                Part::Run(text, times) => Some(std::iter::repeat_n(text, times)),
                Part::RowEnd => None,
            });
            self.add_row(runs.flatten(), line)?;
        }
        Ok(())
    }

    /// Among spaces, a tab is what an editor makes of several; where there are none, it stands for one.
    fn add_row_with_tabs(&mut self, line: Line<'a>) -> Result<(), Diagnostic> {
        const TAB_STOP: usize = 8;
        let mut texts = Vec::new();
        for text in cells::cut(self.puzzle, line) {
            let width = if text.text == "\t" { TAB_STOP - texts.len() % TAB_STOP } else { 1 };
            texts.extend(std::iter::repeat_n(text, width));
        }
        if let Some(tab) = texts.iter().find(|text| text.text == "\t").filter(|_| self.warnings.is_empty()) {
            self.warnings.push(
                Diagnostic::new(
                    Code::Guessed,
                    format!("this drawing has tabs, which were read with stops every {TAB_STOP} cells"),
                )
                .at(&self.span(tab.range()), "a tab")
                .help("draw with spaces to be sure"),
            );
        }
        self.add_row(texts.into_iter(), line)
    }

    fn add_row(&mut self, texts: impl Iterator<Item = Line<'a>>, line: Line) -> Result<(), Diagnostic> {
        let mut row = Row { length: 0, blank_tail: 0, range: line.range() };
        let mut places = Vec::new();
        for text in texts {
            self.add_cell(text.text, text)?;
            row.range = if row.length == 0 { text.start } else { row.range.start }..text.range().end;
            row.length += 1;
            row.blank_tail = if text.is_blank() && self.sketch.sheet.is_none() { row.blank_tail + 1 } else { 0 };
            if self.keeps_places {
                places.push(text.range());
            }
        }
        self.rows.push(row);
        self.places.push(places);
        Ok(())
    }

    fn add_block_row(&mut self, lines: &[Line<'a>]) -> Result<(), Diagnostic> {
        let height = self.puzzle.glyphs.height;
        let parts: Vec<Vec<Line>> = lines.iter().map(|&line| cells::cut(self.puzzle, line).collect()).collect();
        let mut row = Row { length: 0, blank_tail: 0, range: lines[0].range() };
        let mut places = Vec::new();
        for column in 0..parts.iter().map(Vec::len).max().unwrap_or(0) {
            let end_of = |line: Line<'a>| line.slice(line.text.len()..line.text.len());
            let part = |nth: usize| parts.get(nth).and_then(|line| line.get(column)).copied();
            let block: Vec<Line> =
                (0..height).map(|nth| part(nth).unwrap_or(end_of(lines[nth.min(lines.len() - 1)]))).collect();
            let text = block.iter().map(|part| cells::restored(self.puzzle, part.text)).join("\n");
            row.length += 1;
            row.blank_tail = if text.trim().is_empty() { row.blank_tail + 1 } else { 0 };
            if row.blank_tail > 0
                && self.puzzle.glyphs.read(&text).is_none()
                && parts.iter().all(|line| line.iter().skip(column).all(Line::is_blank))
            {
                (row.length, row.blank_tail) = (row.length - 1, 0);
                break;
            }
            self.add_cell(&text, block[0])?;
            places.extend(block.iter().map(Line::range).filter(|_| self.keeps_places));
        }
        self.rows.push(row);
        self.places.push(places);
        Ok(())
    }

    fn add_cell(&mut self, text: &str, place: Line) -> Result<(), Diagnostic> {
        if self.cells.len() >= limits::BOARD_CELLS {
            return Err(self.too_large());
        }
        let cell = match cells::exact(self.puzzle, text) {
            Some(cell) => cell,
            None if self.role == Role::Target && cells::is_wild(text) => Cell::ANY,
            None if text.is_empty() && self.sketch.sheet.is_some() => Cell::EMPTY,
            // Spaces after the last whole block are trailing spaces.
            None if text.trim().is_empty() && self.puzzle.glyphs.width > 1 => return Ok(()),
            None => {
                let span = self.span(place.range());
                let cell = cells::exact(self.puzzle, &cells::other_case(text))
                    .ok_or_else(|| unknown_glyph(self.puzzle, text, &span))?;
                self.recased.get_or_insert(span);
                cell
            }
        };
        if self.role == Role::Target
            && let Some(marks) = cells::marks(self.puzzle, text)
        {
            self.marks.insert(self.cells.len(), Arc::clone(marks));
        }
        self.cells.push(cell);
        Ok(())
    }

    fn too_large(&self) -> Diagnostic {
        Diagnostic::new(Code::Limit, format!("this board has more than {} cells", grouped(limits::BOARD_CELLS)))
            .at(&self.sketch.head(), "too large to hold")
            .help("larger boards can only be shoved: `apply` with a move that is one `slide all … until blocked`")
    }

    /// The other letter case is accepted unless the drawing also has a glyph that exists in both.
    fn check_case(&mut self) -> Result<(), Diagnostic> {
        let Some(span) = &self.recased else { return Ok(()) };
        let glyphs = &self.puzzle.glyphs;
        let in_both_cases =
            |&(text, cell): &(&str, Cell)| glyphs.read(&cells::other_case(text)).is_some_and(|other| other != cell);
        let mut ambiguous = glyphs.all().filter(in_both_cases).map(|(text, _)| text);
        if let Some(both) = ambiguous.find(|text| self.sketch.text.rows.iter().any(|(row, _)| row.contains(text))) {
            return Err(unknown_glyph(self.puzzle, span.text(), span).help(format!(
                "write {}; the other letter case cannot be guessed here, since {} and {} are different glyphs",
                quote(&cells::other_case(span.text())),
                quote(both),
                quote(&cells::other_case(both))
            )));
        }
        self.warnings.push(
            Diagnostic::new(Code::LetterCase, "this drawing is in the other letter case")
                .at(span, format!("read as {}", quote(&cells::other_case(span.text()))))
                .help("write the glyphs as the spec declares them"),
        );
        Ok(())
    }

    /// The width of the board, once the rows are found to agree on it.
    fn columns(&self) -> Result<usize, Diagnostic> {
        let is_even = self.rows.iter().map(|row| row.length).all_equal();
        let drawn =
            |row: &Row| if is_even && self.sketch.columns.is_none() { row.length } else { row.length - row.blank_tail };
        let can_be_short = self.puzzle.grid.ragged || cells::exact(self.puzzle, "").is_some();
        let usual = || {
            self.rows
                .iter()
                .map(drawn)
                .counts()
                .into_iter()
                .max_by_key(|&(length, rows)| (rows, length == drawn(&self.rows[0]), length))
        };
        let columns = match &self.sketch.columns {
            Some((columns, _)) => *columns,
            None if self.puzzle.grid.ragged => self.rows.iter().map(|row| row.length).max().unwrap_or(0),
            None if can_be_short || is_even => self.rows.iter().map(drawn).max().unwrap_or(0),
            None => usual().map_or(0, |(length, _)| length),
        };
        if columns.saturating_mul(self.rows.len()) > limits::BOARD_CELLS {
            return Err(self.too_large());
        }
        let is_odd = |row: &&Row| columns == 0 || drawn(row) > columns || drawn(row) < columns && !can_be_short;
        let Some(odd) = self.rows.iter().find(is_odd) else { return Ok(columns) };
        let mistake = |message| {
            Diagnostic::new(Code::UnevenRows, message).at(&self.span(odd.range.clone()), plural(drawn(odd), "cell"))
        };
        Err(match (&self.sketch.columns, self.rows.iter().find(|row| drawn(row) == columns && columns > 0)) {
            (Some((_, told)), _) => mistake(format!("this row should have {}", plural(columns, "cell")))
                .at(told, "the width is given here")
                .help("add or remove cells, or correct the width"),
            (None, Some(even)) => mistake("the rows of this drawing differ in length".to_owned())
                .at(&self.span(even.range.clone()), plural(columns, "cell"))
                .help("make them equal; or, if the board has that shape, add `grid ragged` to the spec"),
            (None, None) => mistake("this drawing has no cells".to_owned()).help("draw at least one cell"),
        })
    }
}

fn unknown_glyph(puzzle: &Puzzle, text: &str, span: &Span) -> Diagnostic {
    const SHOWN: usize = 12;
    if let Some(mistake) = span.damage() {
        return mistake;
    }
    let glyphs: Vec<&str> = puzzle.glyphs.all().map(|(glyph, _)| glyph).collect();
    let mut shown: Vec<String> = glyphs.iter().take(SHOWN).map(|glyph| quote(glyph)).collect();
    shown.extend((glyphs.len() > SHOWN).then(|| format!("{} more", glyphs.len() - SHOWN)));
    let what = if text.trim().is_empty() { "a space".to_owned() } else { quote(text) };
    let mistake = Diagnostic::new(Code::UnknownGlyph, format!("{what} is not a glyph of this puzzle"))
        .at(span, "this cell")
        .help(format!("use {}; or declare it in the spec", listing(&shown, "or")));
    const LOOK_ALIKE: [&str; 8] = ["0oO", "1lI|", ".,·•", "-_–—", "xX×", "*∗", "#♯", "$S"];
    let twin = LOOK_ALIKE.iter().filter(|set| text.chars().count() == 1 && set.contains(text));
    match twin.flat_map(|set| set.split_inclusive(|_| true)).find(|twin| glyphs.contains(twin)) {
        Some(twin) => {
            mistake.help(format!("did you mean `{twin}`? The glyphs are {}", listing(&shown, "and"))).fix(span, twin)
        }
        None if span.source.text[span.start..].trim_start_matches(' ').starts_with("//") => {
            mistake.help("a drawing holds no comments: move this one outside it")
        }
        None if text == " " => {
            mistake.help("remove the space; or, if spaces separate the cells, add `grid words` to the spec")
        }
        None if ["/", "|", ";", ","].contains(&text)
            && span.source.text[span.end..].lines().next().is_some_and(|rest| rest.contains('"')) =>
        {
            mistake.help("the rows of a drawing are separated by `\\n`, and its cells by nothing")
        }
        None if text == "?" => mistake.help("`?` stands for any cell only in a target"),
        None if text.contains(['“', '”']) => mistake.help("remove the curly quote"),
        None if puzzle.glyphs.width > 1 => mistake.suggest(text, glyphs),
        None => mistake,
    }
}
