//! Files of drawings with blank lines, titles and comments among them: which lines make up each drawing.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::lines::{Classifier, Entry, Kind};
use super::sizes::Size;
use super::{Draft, Sketch, cells, doubts, names, prose, run_length, sheet};
use crate::puzzle::board::Cell;
use crate::puzzle::rules::Game;
use crate::puzzle::{Puzzle, graphemes};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Line, Source};

/// A level file, line by line. A drawing is a range of its lines, of which only the rows count.
pub struct File<'a> {
    pub puzzle: &'a Puzzle,
    pub source: &'a Arc<Source>,
    pub classifier: &'a Classifier<'a>,
    pub entries: Vec<Entry<'a>>,
    /// Where two readings were plausible, by the line.
    pub guesses: Vec<(usize, Diagnostic)>,
}

pub fn find(puzzle: &Puzzle, source: &Arc<Source>, classifier: &Classifier, entries: &[Entry]) -> Vec<Draft> {
    let mut file = File { puzzle, source, classifier, entries: entries.to_vec(), guesses: Vec::new() };
    file.admit_rows();
    let mut drawings = Vec::new();
    for run in file.runs() {
        for part in file.split_at_intruders(run) {
            for part in file.split_at_sizes(part) {
                drawings.extend(file.split_at_comments(part));
            }
        }
    }
    file.drop_lone_sizes(&mut drawings);
    let per_level = if puzzle.uses_target() { 2 } else { 1 };
    let names = file.names(&drawings);
    let draft = |(drawings, names): (&[Range<usize>], &[Option<String>])| Draft {
        name: names[0].clone(),
        target: drawings.get(1).map(|target| file.sketch(target)),
        ..Draft::of(file.sketch(&drawings[0]))
    };
    let mut drafts: Vec<Draft> = drawings.chunks(per_level).zip(names.chunks(per_level)).map(draft).collect();
    for (line, warning) in doubts::all(&file, &drawings).into_iter().chain(file.guesses) {
        let drawing = drawings.partition_point(|rows| rows.end < line).min(drawings.len().saturating_sub(1));
        if let Some(draft) = drafts.get_mut(drawing / per_level) {
            draft.diagnostics.push(warning);
        }
    }
    drafts
}

impl File<'_> {
    /// `None` beyond either end of the file.
    pub fn kind(&self, at: usize) -> Option<Kind> {
        self.entries.get(at).map(|entry| entry.kind)
    }

    pub fn rows(&self, lines: &Range<usize>) -> impl Iterator<Item = usize> + Clone {
        lines.clone().filter(|&at| self.entries[at].kind != Kind::Comment)
    }

    fn rows_beside(&self, at: usize) -> impl Iterator<Item = &Entry<'_>> + Clone {
        let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|near| self.entries.get(near));
        neighbours.filter(|entry| entry.kind == Kind::Row)
    }

    pub fn sketch(&self, lines: &Range<usize>) -> Sketch {
        let rows: Vec<Line> = self.rows(lines).map(|at| self.entries[at].line).collect();
        let sheet = self.classifier.sheet.filter(|sheet| sheet.fits(self.puzzle, &rows));
        let sketch = Sketch { sheet, ..Sketch::of_lines(self.source, &rows) };
        let above = self.entries.get(lines.start.wrapping_sub(1)).filter(|above| above.kind == Kind::Text);
        let is_foldable = rows.len() == 1 && sheet.is_none() && !self.puzzle.grid.fenced && !self.puzzle.grid.ragged;
        let folding = above.filter(|_| is_foldable).and_then(|above| {
            let size = Size::parse(above.line.text).filter(|_| self.puzzle.grid.words)?;
            Some((size.folding(self.entries[lines.start].cells.width)?, self.source.span(above.line.trim().range())))
        });
        match folding {
            Some(((rows, columns), told)) => Sketch { folded: Some(rows), columns: Some((columns, told)), ..sketch },
            None => sketch,
        }
    }

    /// The name of each drawing. Its size line is one only for want of any other.
    fn names(&self, drawings: &[Range<usize>]) -> Vec<Option<String>> {
        let names_of = |drawings| names::of_drawings(self.puzzle, self.classifier.sheet, &self.entries, drawings);
        let above = drawings.iter().map(|drawing| self.numbers_above(drawing)).collect_vec();
        // One number that does not fit its drawing shows that the levels are numbered.
        let is_numbered = above.iter().flatten().any(|&(_, size, fits)| size.is_one_number() && !fits);
        let with_size = |(drawing, above): (&Range<usize>, &Option<(usize, Size, bool)>)| match *above {
            Some((line, size, true)) if !(is_numbered && size.is_one_number()) => line..drawing.end,
            _ => drawing.clone(),
        };
        let sized = drawings.iter().zip(&above).map(with_size).collect_vec();
        if sized == drawings {
            return names_of(drawings);
        }
        names_of(&sized).into_iter().zip(names_of(drawings)).map(|(title, size)| title.or(size)).collect()
    }

    /// The line over a drawing if it has the form of a size, that size, and whether the drawing has it.
    fn numbers_above(&self, drawing: &Range<usize>) -> Option<(usize, Size, bool)> {
        let line = (0..drawing.start).rfind(|&at| self.kind(at) != Some(Kind::Blank))?;
        let size = Size::parse(self.entries[line].line.text).filter(|_| self.kind(line) == Some(Kind::Text))?;
        let rows = self.rows(drawing).collect_vec();
        let widest = rows.iter().map(|&at| self.entries[at].cells.width).max()?;
        let fits = size.shapes().contains(&(rows.len(), widest)) || self.sized_by(line, &rows) == Some(rows.len());
        Some((line, size, fits))
    }

    /// Whether some lines are a level by themselves: they read, and meet every `require`.
    fn is_level(&self, lines: &Range<usize>) -> bool {
        let (puzzle, sketch) = (self.puzzle, self.sketch(lines));
        if puzzle.uses_target() {
            return super::read_picture(puzzle, &sketch, &mut Vec::new()).is_some();
        }
        Draft::of(sketch).read(puzzle, &mut Vec::new()).is_some_and(|setup| {
            let unmet =
                Game { puzzle, setup: &setup, budget: None }.first_with(false, &puzzle.requirements, &setup.start);
            unmet.is_ok_and(|unmet| unmet.is_none())
        })
    }

    /// Whether a drawing of one line has one row too.
    pub fn is_one_row(&self, lines: &Range<usize>) -> bool {
        self.sketch(lines).folded.is_none() && !self.entries[lines.start].line.text.contains('|')
    }

    /// Whether boards have several rows, going by the spec's own levels.
    pub fn has_tall_levels(&self) -> bool {
        let mut own = self.puzzle.levels.iter().filter_map(|level| level.drawing.as_ref()).peekable();
        if own.peek().is_some() { own.all(|drawing| drawing.rows.len() > 1) } else { self.puzzle.grid.words }
    }

    /// Corrects the kinds of the lines that only the rest of the file can tell. A line that is not quite a row counts
    /// as one where it most likely is, so that its mistake gets reported.
    fn admit_rows(&mut self) {
        let is_recased =
            |entry: &Entry| entry.kind == Kind::Text && entry.cells.is_row_in_some_case() && !entry.cells.is_titular;
        let rows = self.entries.iter().filter(|entry| entry.kind == Kind::Row && entry.cells.is_row()).count();
        let in_other_case = self.entries.iter().filter(|entry| is_recased(entry)).count() >= rows;
        for at in 0..self.entries.len() {
            if in_other_case && is_recased(&self.entries[at]) || self.is_among_letters(at) {
                self.entries[at].kind = Kind::Row;
            }
        }
        for at in (0..self.entries.len()).chain((0..self.entries.len()).rev()) {
            if self.belongs_to_its_neighbours(at, in_other_case) {
                self.entries[at].kind = Kind::Row;
            }
        }
        for at in 0..self.entries.len() {
            if self.is_lone_rule(at) || self.is_ellipsis(at) {
                self.entries[at].kind = Kind::Markup;
            }
        }
    }

    /// A word of spare letters is a row if the line beside it is glyphs with such letters too.
    fn is_among_letters(&self, at: usize) -> bool {
        let has_letters = |entry: &Entry| {
            matches!(entry.kind, Kind::Row | Kind::Text)
                && entry.cells.is_row()
                && graphemes(entry.line.text).any(|sign| self.classifier.is_spare_letter(sign))
        };
        self.entries[at].kind == Kind::Text
            && has_letters(&self.entries[at])
            && [at.wrapping_sub(1), at + 1].iter().any(|&near| self.entries.get(near).is_some_and(has_letters))
    }

    fn belongs_to_its_neighbours(&self, at: usize, in_other_case: bool) -> bool {
        let Entry { kind, cells, line, .. } = self.entries[at];
        let beside = self.rows_beside(at).count();
        let is_as_wide = self.rows_beside(at).any(|row| row.cells.width == cells.width);
        match kind {
            // Spaces between rows are a row where they are glyphs, and as many as the rows have cells.
            Kind::Blank => {
                beside == 2
                    && !self.puzzle.grid.ragged
                    && cells::exact(self.puzzle, "").is_some()
                    && line.text.len() == self.entries[at - 1].line.text.len()
            }
            Kind::Text if cells.is_titular => is_as_wide && cells.is_mostly_glyphs() && !self.puzzle.grid.ragged,
            Kind::Text if cells.is_spaced => is_as_wide && cells.is_half_glyphs(),
            Kind::Text => {
                let has_glyph = cells.glyphs > 0 || cells.is_row_in_some_case() || in_other_case && cells.recased > 0;
                beside > 0 && cells.is_half_glyphs() || is_as_wide && (has_glyph || beside == 2)
            }
            Kind::Comment | Kind::Field | Kind::Markup | Kind::Row => false,
        }
    }

    /// A rule that is made of glyphs, but touches no row and is no level with a piece.
    fn is_lone_rule(&self, at: usize) -> bool {
        let Entry { kind, line, .. } = self.entries[at];
        let text = line.text.trim();
        let is_piece = || cells::exact(self.puzzle, &text[..1]).is_some_and(|cell| cell.label().is_piece());
        kind == Kind::Row
            && prose::is_rule(text)
            && self.rows_beside(at).next().is_none()
            && !(is_piece() && self.is_level(&(at..at + 1)))
    }

    /// Dots or dashes that draw no piece and touch no row, and are no level, or an unlikely one among prose.
    fn is_ellipsis(&self, at: usize) -> bool {
        if self.kind(at) != Some(Kind::Row) || self.rows_beside(at).next().is_some() {
            return false;
        }
        let signs = self.entries[at].line.text.split_inclusive(|_| true).filter(|sign| !sign.trim().is_empty());
        let drawn =
            |sign| self.puzzle.glyphs.read(sign).filter(|cell| ".-_".contains(sign) && !cell.label().is_piece());
        let Some(cells) = signs.map(drawn).collect::<Option<Vec<_>>>() else { return false };
        let is_prose = |entry: &Entry| entry.kind == Kind::Text && !entry.cells.is_titular;
        let is_among_prose =
            [at.wrapping_sub(1), at + 1].iter().any(|&near| self.entries.get(near).is_some_and(is_prose));
        let is_near_row = |step: isize| {
            let mut beyond = (1..).map_while(|nth| self.kind(at.wrapping_add_signed(nth * step)));
            beyond.find(|kind| !matches!(kind, Kind::Blank | Kind::Comment)) == Some(Kind::Row)
        };
        // Empty cells a blank line away from rows may have been cut off their board.
        let may_be_cut = cells.contains(&Cell::EMPTY) && !is_among_prose && (is_near_row(-1) || is_near_row(1));
        !may_be_cut && (is_among_prose && self.has_tall_levels() || !self.is_level(&(at..at + 1)))
    }

    /// A line between two rows that may be a row itself, or may part two levels.
    fn is_intruder(&self, at: usize) -> bool {
        let Entry { kind, line, cells, .. } = self.entries[at];
        let is_candidate = match kind {
            Kind::Text => !cells.is_titular || cells.is_half_glyphs(),
            Kind::Row => prose::is_rule(line.text.trim()),
            Kind::Blank => self.classifier.sheet.is_some_and(|sheet| {
                let spells_empty_cells =
                    |row: &Entry| sheet.fields(row.line).any(|field| sheet::is_empty_cell(self.puzzle, field));
                line.text.contains(sheet.separator) && !self.rows_beside(at).any(spells_empty_cells)
            }),
            Kind::Comment | Kind::Field | Kind::Markup => false,
        };
        is_candidate && self.rows_beside(at).count() == 2
    }

    /// The stretches of rows, with the comments and intruders that stand between them.
    fn runs(&self) -> Vec<Range<usize>> {
        let (mut runs, mut is_open) = (Vec::<Range<usize>>::new(), false);
        for at in 0..self.entries.len() {
            match (self.entries[at].kind, runs.last_mut().filter(|_| is_open)) {
                (Kind::Row, Some(run)) => run.end = at + 1,
                (Kind::Row, None) => (is_open, _) = (true, runs.push(at..at + 1)),
                (Kind::Comment, _) => {}
                _ => is_open &= self.is_intruder(at),
            }
        }
        runs
    }

    /// An intruder parts two levels if each side is one and the whole is not, and is otherwise a row. Lines that each
    /// hold several run-length rows are parted likewise.
    fn split_at_intruders(&mut self, run: Range<usize>) -> Vec<Range<usize>> {
        let has_rows = |at: usize| {
            self.kind(at) == Some(Kind::Row)
                && run_length::has_bars(self.entries[at].line.text)
                && run_length::is_possible(self.puzzle)
        };
        let (mut parts, mut start) = (Vec::new(), run.start);
        for at in run.start + 1..run.end {
            if at > start && self.is_intruder(at) {
                parts.push(start..at);
                start = at + 1;
            } else if at > start && has_rows(at - 1) && has_rows(at) {
                parts.push(start..at);
                start = at;
            }
        }
        if parts.is_empty() {
            return vec![run];
        }
        parts.push(start..run.end);
        let is_one = self.is_level(&run);
        let are_levels = parts.iter().map(|part| !part.is_empty() && self.is_level(part)).collect_vec();
        let mut drawings = vec![parts[0].clone()];
        for (nth, part) in parts.iter().enumerate().skip(1) {
            let (between, are_both) = (parts[nth - 1].end..part.start, are_levels[nth - 1] && are_levels[nth]);
            if !is_one && (are_both || between.is_empty() && are_levels.contains(&true)) {
                self.entries[between]
                    .iter_mut()
                    .filter(|entry| entry.kind == Kind::Row)
                    .for_each(|rule| rule.kind = Kind::Markup);
                drawings.push(part.clone());
                continue;
            }
            if are_both && self.kind(between.start) == Some(Kind::Blank) {
                self.guesses.push((between.start, doubts::empty_row(self, between.start)));
            }
            self.entries[between].iter_mut().for_each(|entry| entry.kind = Kind::Row);
            drawings.last_mut().expect("the first part is there").end = part.end;
        }
        drawings
    }

    /// How many of some lines, which follow a line, make a drawing of the size that it gives.
    fn sized_by(&self, line: usize, below: &[usize]) -> Option<usize> {
        let size = Size::parse(self.entries[line].line.text)?;
        let width = |at: usize| self.entries[at].cells.width;
        let ends_after =
            |rows: usize| below.get(rows).is_none_or(|&next| Size::parse(self.entries[next].line.text).is_some());
        let has_shape = |&(rows, columns): &(usize, usize)| {
            below.get(..rows).is_some_and(|drawn| drawn.iter().all(|&at| width(at) == columns)) && ends_after(rows)
        };
        let is_folded = self.puzzle.grid.words && size.folding(width(*below.first()?)).is_some() && ends_after(1);
        size.shapes().into_iter().find(has_shape).map(|(rows, _)| rows).or(is_folded.then_some(1))
    }

    /// Takes out the size lines, where digits are glyphs and so they looked like rows.
    fn split_at_sizes(&mut self, run: Range<usize>) -> Vec<Range<usize>> {
        let lines = self.rows(&run).collect_vec();
        // A size that is no glyph has been left out of the run already.
        let above = run.start.checked_sub(1).filter(|&above| self.kind(above) == Some(Kind::Text));
        let first = above.and_then(|above| self.sized_by(above, &lines)).filter(|&rows| rows < lines.len());
        let mut drawings = Vec::from_iter(first.map(|rows| lines[0]..lines[rows - 1] + 1));
        let (mut sizes, mut rest) = (Vec::new(), &lines[first.unwrap_or(0)..]);
        while let [size, below @ ..] = rest
            && let Some(rows) = self.sized_by(*size, below)
        {
            sizes.push(*size);
            drawings.push(below[0]..below[rows - 1] + 1);
            rest = &below[rows..];
        }
        if sizes.is_empty() {
            return vec![run];
        }
        if self.is_level(&run) {
            // Two numbers above a drawing of two columns: they are its size if as a row they would repeat a piece.
            let words = |lines: &[usize]| {
                lines.iter().flat_map(|&at| self.entries[at].line.text.split_whitespace()).collect_vec()
            };
            let repeats = words(&lines[1..]).iter().all_unique() && !words(&lines).iter().all_unique();
            let is_size = repeats && rest.is_empty();
            if rest.is_empty() && self.puzzle.grid.words {
                self.guesses.push((sizes[0], doubts::size_or_row(self, sizes[0], is_size)));
            }
            if !is_size || !self.puzzle.grid.words {
                return vec![run];
            }
        }
        sizes.into_iter().for_each(|at| self.entries[at].kind = Kind::Text);
        drawings.extend(rest.first().map(|&first| first..run.end));
        drawings
    }

    /// Takes out the size lines that a blank line parts from their drawings.
    fn drop_lone_sizes(&mut self, drawings: &mut Vec<Range<usize>>) {
        let is_size = |(size, next): &(&Range<usize>, &Range<usize>)| {
            size.len() == 1 && Size::parse(self.entries[size.start].line.text).is_some() && {
                let below = self.rows(next).collect_vec();
                below.len() > 1 && self.sized_by(size.start, &below) == Some(below.len())
            }
        };
        let sizes = drawings.iter().tuple_windows().filter(is_size).map(|(size, _)| size.start).collect_vec();
        sizes.into_iter().for_each(|at| self.entries[at].kind = Kind::Markup);
        drawings.retain(|drawing| self.entries[drawing.start].kind != Kind::Markup);
    }

    /// Comments between rows leave them one drawing, unless they are the titles of levels that no blank line parts.
    fn split_at_comments(&mut self, run: Range<usize>) -> Vec<Range<usize>> {
        let stretches = self.rows(&run).map(|at| at..at + 1);
        let parts =
            stretches.coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) }).collect_vec();
        if parts.len() == 1 {
            return parts;
        }
        let is_text = |at: usize| matches!(self.kind(at), Some(Kind::Comment | Kind::Field | Kind::Text));
        let is_titled = is_text(run.start.wrapping_sub(1)) || is_text(run.end) || self.puzzle.uses_target();
        let is_numbered = parts.iter().tuple_windows().all(|(above, below)| {
            (above.end..below.start).any(|at| self.entries[at].whole.text.contains(|c: char| c.is_ascii_digit()))
        });
        let is_one = self.is_level(&run);
        // Beside a reading as one board, a single row is no likely level of a puzzle whose own levels have several.
        let is_likely =
            |part: &&Range<usize>| !(is_one && part.len() == 1 && self.has_tall_levels()) && self.is_level(part);
        let levels = parts.iter().filter(is_likely).count();
        let are_tall = parts.iter().all(|part| part.len() > 1);
        let is_square = self.rows(&run).count() == self.entries[run.start].cells.width;
        let (is_split, is_sure) = match (is_one, levels == parts.len()) {
            (false, true) => (true, true),
            (true, true) if is_square && !is_numbered && !self.puzzle.uses_target() => (false, false),
            (true, true) => (is_titled || is_numbered, is_titled),
            (true, false) => {
                (levels > 0 && is_titled && is_numbered && are_tall, levels == 0 || !is_titled || !are_tall)
            }
            (false, false) => {
                (is_titled || is_numbered, levels == 0 || !is_titled && !is_numbered || are_tall && is_numbered)
            }
        };
        if !is_sure {
            self.guesses.push((parts[0].end, doubts::comment_or_title(self, parts[0].end, is_split)));
        }
        if is_split { parts } else { vec![run] }
    }
}
