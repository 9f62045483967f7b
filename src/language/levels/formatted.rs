//! Files in the form that a spec's `input` describes.

use std::sync::Arc;

use super::lines::{Classifier, Entry, Kind, Tally};
use super::{Draft, Sketch, cells, fenced, names, run_length};
use crate::puzzle::{Extent, Input, InputItem, Link, Puzzle, Start};
use crate::text::diagnostic::{Code, Diagnostic, plural, quote};
use crate::text::source::{Line, Source, Span};

/// The levels of a file, and whether it begins as `input` says.
pub fn find(
    puzzle: &Puzzle,
    input: &Input,
    source: &Arc<Source>,
    classifier: &Classifier,
    entries: &[Entry],
) -> (Vec<Draft>, bool) {
    let lines: Vec<Line> = entries.iter().map(|entry| entry.line).collect();
    let mut reader = Reader { puzzle, input, source, classifier, entries, lines: &lines, line: 0, taken: 0 };
    let promised = if input.counted { reader.count() } else { None };
    let (mut drafts, mut titles, mut begins_as_told) = (Vec::<Draft>::new(), Vec::new(), None);
    while let Some(first) = reader.rest() {
        if reader.is_end_line(first) {
            reader.next_line();
            drafts.last_mut().into_iter().for_each(|last| last.diagnostics.extend(reader.ignored_rest(first)));
            break;
        }
        let (start, has_header) = ((reader.line, reader.taken), reader.is_header(first));
        let mut draft = Draft::at(source.span(first.trim().range()));
        let read = if reader.is_comment() { Err(None) } else { reader.level(&mut draft).map_err(Some) };
        match read {
            Ok(()) => {}
            Err(Some(mistake)) if has_header || reader.looks_like_data(first) => {
                draft.diagnostics.push(mistake);
                reader.recover(start.0);
            }
            Err(_) => {
                (reader.line, reader.taken) = start;
                reader.next_line();
                titles.push(entries[start.0]);
                continue;
            }
        }
        begins_as_told.get_or_insert(draft.diagnostics.is_empty() || has_header && !reader.tally(first).is_row());
        let texts = titles.iter().filter(|entry| entry.kind != Kind::Markup).map(|entry| entry.whole.text);
        draft.name = names::from_lines(puzzle, texts.rev());
        let lost = reader.lost_level(&titles, &draft);
        draft.diagnostics.extend(lost);
        titles.clear();
        drafts.push(draft);
    }
    if let Some(last) = drafts.last_mut() {
        let lost = reader.lost_level(&titles, last);
        last.diagnostics.extend(lost);
    }
    if let Some((count, span)) = promised.as_ref().filter(|(count, _)| *count != drafts.len()) {
        let message = format!("the file promises {}, but has {}", plural(*count, "level"), drafts.len());
        let code = if *count > drafts.len() { Code::InputMismatch } else { Code::Guessed };
        let mistake = Diagnostic::new(code, message).at(span, "the number of levels").help("correct the number");
        if *count > drafts.len() {
            drafts.push(Draft::at(span.clone()));
        }
        drafts.last_mut().into_iter().for_each(|last| last.diagnostics.push(mistake.clone()));
    }
    (drafts, begins_as_told.unwrap_or(promised.is_some()))
}

struct Reader<'a> {
    puzzle: &'a Puzzle,
    input: &'a Input,
    source: &'a Arc<Source>,
    classifier: &'a Classifier<'a>,
    entries: &'a [Entry<'a>],
    /// Without the comments at their ends.
    lines: &'a [Line<'a>],
    line: usize,
    /// The bytes of the current line that have been read.
    taken: usize,
}

impl<'a> Reader<'a> {
    fn span(&self, line: Line) -> Span {
        self.source.span(line.trim().range())
    }

    fn tally(&self, line: Line) -> Tally {
        self.classifier.tally(line)
    }

    fn next_line(&mut self) {
        (self.line, self.taken) = (self.line + 1, 0);
    }

    /// What is unread of the first line that has anything left.
    fn rest(&mut self) -> Option<Line<'a>> {
        loop {
            let line = self.lines.get(self.line)?;
            let rest = line.slice(self.taken..line.text.len());
            if !rest.is_blank() {
                return Some(rest);
            }
            self.next_line();
        }
    }

    fn take(&mut self, part: Line<'a>) -> Line<'a> {
        self.taken = part.range().end - self.lines[self.line].start;
        part
    }

    fn mismatch(&self, message: String, span: &Span, label: &str) -> Diagnostic {
        Diagnostic::new(Code::InputMismatch, message)
            .at(span, label)
            .at(&self.input.span, "levels have this form")
            .help("correct the level, or the spec's `input`")
    }

    fn count(&mut self) -> Option<(usize, Span)> {
        while let Some(line) = self.rest() {
            let word = line.words().next()?;
            match word.text.parse() {
                _ if self.is_comment() => self.next_line(),
                Ok(count) => return Some((count, self.span(word))).inspect(|_| _ = self.take(word)),
                Err(_) if self.looks_like_data(line) => break,
                Err(_) => self.next_line(),
            }
        }
        None
    }

    fn is_end_line(&self, line: Line) -> bool {
        self.input
            .until
            .as_ref()
            .is_some_and(|end| line.text.to_lowercase().split_whitespace().eq(end.to_lowercase().split_whitespace()))
    }

    fn ignored_rest(&mut self, end: Line) -> Option<Diagnostic> {
        let more =
            self.lines.get(self.line..)?.iter().find(|&&line| self.tally(line).is_row() && !self.is_end_line(line))?;
        Some(
            Diagnostic::new(Code::Guessed, "the file goes on after its end line")
                .at(&self.span(*more), "not read")
                .at(&self.span(end), "the levels end here")
                .help("move the end line to the end of the file"),
        )
    }

    /// How many integers a level starts with.
    fn header_length(&self) -> usize {
        self.input.items.iter().take_while(|item| matches!(item, InputItem::Integer { .. })).count()
    }

    fn is_header(&self, line: Line) -> bool {
        let integers =
            line.words().take_while(|word| word.text.parse::<i64>().is_ok()).take(self.header_length()).count();
        integers == self.header_length() && integers > 0
    }

    /// Of the current line. Where a level starts with a word to skip, `#12` is that word.
    fn is_comment(&self) -> bool {
        let Some(Entry { kind, line, .. }) = self.entries.get(self.line) else { return false };
        let is_label = matches!(self.input.items.first(), Some(InputItem::Skip))
            && line
                .words()
                .next()
                .and_then(|word| word.text.strip_prefix('#'))
                .is_some_and(|rest| rest.parse::<u64>().is_ok())
            && line.words().nth(1).is_some_and(|word| self.tally(word).is_nearly_row());
        matches!(kind, Kind::Comment | Kind::Markup) && !is_label
    }

    /// What is unread of the first line that has anything left and is no comment.
    fn next_data(&mut self) -> Option<Line<'a>> {
        while self.rest().is_some() && self.is_comment() {
            self.next_line();
        }
        self.rest()
    }

    /// A line that was passed over may be a level, if it has a word as long as a board that stands on one line.
    fn lost_level(&self, titles: &[Entry], beside: &Draft) -> Option<Diagnostic> {
        let [(board, _)] = &beside.board.as_ref().filter(|_| self.header_length() == 0)?.text.rows[..] else {
            return None;
        };
        let texts = titles
            .iter()
            .filter(|title| title.kind == Kind::Text && title.line.words().count() <= self.input.items.len());
        let word = texts
            .flat_map(|title| title.line.words())
            .find(|word| word.text.chars().count() == board.chars().count())?;
        Some(
            Diagnostic::new(Code::Guessed, "this line was read as a title, though it is as wide as the drawing")
                .at(&self.span(word), "not in this puzzle's glyphs")
                .help("if it is a level, correct its glyphs; if it is a title, start it with `;`"),
        )
    }

    /// Whether a line that does not read is a mistyped level, as opposed to a title.
    fn looks_like_data(&self, line: Line) -> bool {
        const LONGER_THAN_A_WORD: usize = 12;
        let is_row = |line| Some(self.tally(line)).is_some_and(|own| own.is_row_in_some_case() || own.is_nearly_row());
        let has_number = line.words().next().is_some_and(|word| word.text.starts_with(|c: char| c.is_ascii_digit()));
        let next_is_row = || self.lines.get(self.line + 1).is_some_and(|&next| is_row(next) && !self.is_header(next));
        match self.header_length() {
            0 => is_row(line) || line.words().any(|word| word.text.len() > LONGER_THAN_A_WORD && is_row(word)),
            _ => is_row(line) || has_number && (line.words().count() == self.header_length() || next_is_row()),
        }
    }

    /// Goes on to where the next level can start, after one that failed on or below the given line.
    fn recover(&mut self, first_line: usize) {
        if self.taken > 0 || self.line == first_line {
            self.next_line();
        }
        while let Some(line) = self.rest().filter(|_| self.header_length() > 0) {
            let is_start =
                self.is_header(line) && (line.words().count() == self.header_length() || !self.puzzle.grid.words);
            if is_start && !self.is_comment() || self.is_end_line(line) {
                break;
            }
            self.next_line();
        }
    }

    fn level(&mut self, draft: &mut Draft) -> Result<(), Diagnostic> {
        let mut integers: Vec<Option<(i64, Span)>> = Vec::new();
        for (index, item) in self.input.items.iter().enumerate() {
            let mut integer = None;
            match item {
                InputItem::Skip => self.skip(&self.input.items[index + 1..]),
                InputItem::Integer { name, counter } => {
                    let (value, span) = self.integer(name, &draft.span)?;
                    draft.starts.extend(counter.map(|counter| Start { counter, value, span: span.clone() }));
                    integer = Some((value, span));
                }
                InputItem::Links(count) => {
                    let (count, span) = match *count {
                        Extent::Fixed(count) => (count as i64, self.input.span.clone()),
                        Extent::Read(item) => integers[item].clone().expect("counts name integers"),
                    };
                    draft.links.extend(self.links(count, &span)?);
                }
                InputItem::Drawing { role, rows, columns } => {
                    let size = |extent: &Extent| match *extent {
                        Extent::Fixed(size) => Ok((size, self.input.span.clone())),
                        Extent::Read(item) => match integers[item].clone().expect("sizes name integers") {
                            (size @ 1.., span) => Ok((size as usize, span)),
                            (_, span) => Err(self.mismatch(
                                "a board has at least one row and one column".to_owned(),
                                &span,
                                "too small",
                            )),
                        },
                    };
                    let (rows, columns) = (size(rows)?, columns.as_ref().map(size).transpose()?);
                    let on_its_line = |item: &&InputItem| !matches!(item, InputItem::Links(_));
                    let later = self.input.items[index + 1..].iter().take_while(on_its_line).count();
                    let is_first = index == 0;
                    *draft.sketch_mut(*role) = Some(self.drawing(rows, columns, later, is_first, &draft.span)?);
                }
            }
            integers.push(integer);
        }
        self.check_nothing_follows(draft)
    }

    fn integer(&mut self, name: &str, level: &Span) -> Result<(i64, Span), Diagnostic> {
        let Some(word) = self.next_data().and_then(|rest| rest.words().next()) else {
            return Err(self.mismatch(format!("the file ends before `{name}`"), level, "this level is cut short"));
        };
        let span = self.span(word);
        let value = word.text.parse().map_err(|_| {
            self.mismatch(
                format!("expected a number for `{name}`, but found {}", quote(word.text)),
                &span,
                "not a number",
            )
        })?;
        self.take(word);
        Ok((value, span))
    }

    /// So many lines, each of a link that goes both ways. All are taken even after a mistake, so that none starts a level.
    fn links(&mut self, count: i64, told: &Span) -> Result<Vec<Link>, Diagnostic> {
        if count < 0 {
            return Err(self.mismatch("a level cannot have fewer than no links".to_owned(), told, "too small"));
        }
        let mut links = Vec::new();
        for found in 0..count {
            let Some(line) = self.next_data().filter(|&line| !self.is_end_line(line)) else {
                let message = format!("this level should have {}, but has {found}", plural(count, "link"));
                return Err(self.mismatch(message, told, "links are missing below"));
            };
            let span = self.span(line);
            let numbers: Result<Vec<i64>, _> = self.take(line).words().map(|word| word.text.parse()).collect();
            match numbers.as_deref() {
                Ok(&[from, to, ref weight @ ..]) if weight.len() <= 1 => {
                    let weight = weight.first().copied().unwrap_or(1);
                    links.extend([[from, to], [to, from]].map(|ends| Link::new(span.clone(), ends, weight)));
                }
                _ => {
                    let message = "a link is two cell numbers, and perhaps a weight".to_owned();
                    links.push(Err(self.mismatch(message, &span, "not a link")));
                }
            }
        }
        links.into_iter().collect()
    }

    /// Passes over a word. Labels around a drawing are often left out, so it takes no part of one.
    fn skip(&mut self, later: &[InputItem]) {
        let (line_before, was_within) = (self.line, self.taken > 0);
        let Some(rest) = self.rest() else { return };
        if self.is_comment() {
            return;
        }
        let own = self.tally(rest);
        let is_drawing = self.input.items.iter().any(|item| match item {
            InputItem::Drawing { rows: Extent::Fixed(rows), columns: Some(Extent::Fixed(columns)), .. } => {
                let first =
                    rest.words().next().filter(|_| !self.puzzle.grid.words).map_or(own, |word| self.tally(word));
                first.is_row()
                    && (first.width == rows.saturating_mul(*columns)
                        || own.is_row() && own.width == *columns && *columns > 1)
            }
            _ => false,
        });
        let is_next_level =
            was_within && self.line > line_before && rest.words().count() > later.len() + 1 && later.is_empty();
        if let Some(word) = rest.words().next().filter(|_| !is_drawing && !is_next_level) {
            self.take(word);
        }
    }

    fn drawing(
        &mut self,
        (rows, rows_span): (usize, Span),
        columns: Option<(usize, Span)>,
        later_items: usize,
        is_first: bool,
        level: &Span,
    ) -> Result<Sketch, Diagnostic> {
        let Some(rest) = self.next_data().filter(|&rest| !self.is_end_line(rest)) else {
            return Err(self.mismatch(
                "the file ends before this level is complete".to_owned(),
                level,
                "a drawing is missing",
            ));
        };
        let puzzle = self.puzzle;
        let is_word = !puzzle.grid.words && !cells::has_spaces(puzzle) && rest.words().count() <= later_items + 1;
        let own = if is_word { rest.words().next().unwrap_or(rest) } else { rest };
        let is_simple = puzzle.glyphs.height == 1 && !puzzle.grid.fenced && !puzzle.grid.hex;
        if let Some((width, _)) =
            columns.as_ref().filter(|_| is_simple && run_length::Rows::of(puzzle, own).is_none_or(|rows| rows.is_err()))
        {
            let own = if self.taken > 0 && !cells::has_spaces(puzzle) { own.trim() } else { own };
            let (texts, wanted): (Vec<Line>, _) =
                (cells::cut(puzzle, own.trim_end()).collect(), rows.saturating_mul(*width));
            let spare = if puzzle.grid.words { later_items } else { 0 };
            let texts = if cells::has_spaces(puzzle) {
                &texts[..]
            } else {
                &texts[texts.iter().take_while(|text| text.is_blank()).count()..]
            };
            if (wanted..=wanted.saturating_add(spare)).contains(&texts.len()) {
                let all = own.slice(texts[0].start - own.start..texts[wanted - 1].range().end - own.start);
                return Ok(Sketch { columns, folded: Some(rows), ..Sketch::of_lines(self.source, &[self.take(all)]) });
            }
            if self.taken > 0 || rows > 1 && texts.len() > width.saturating_add(wanted) / 2 {
                let message = format!(
                    "this drawing should have {}, in {} of {width}",
                    plural(wanted, "cell"),
                    plural(rows, "row")
                );
                return Err(self.mismatch(message, &self.span(own), &plural(texts.len(), "cell")));
            }
        }
        let cells = self.tally(own);
        let next_width = self.lines.get(self.line + 1).map(|&next| self.tally(next).width);
        let is_plausible = cells.is_row_in_some_case()
            || cells.is_half_glyphs()
                && !cells.is_titular
                && (self.taken > 0 || self.entries[self.line].kind != Kind::Field)
            || !cells.is_spaced && own.text.len() == rest.trim().text.len() && next_width == Some(cells.width);
        if !is_plausible && (is_first || self.header_length() == 0 && rows > 1) {
            return Err(self.mismatch("a drawing should start here".to_owned(), &self.span(rest), "not a row"));
        }
        if rows == 1 && is_simple {
            return Ok(Sketch { columns, ..Sketch::of_lines(self.source, &[self.take(own)]) });
        }
        let lines = self.rows(rest, rows).map_err(|found| {
            let message = format!("this level should have {}, but has {found}", plural(rows, "row"));
            self.mismatch(
                message,
                if rows_span == self.input.span { level } else { &rows_span },
                "rows are missing below",
            )
        })?;
        Ok(Sketch { columns, ..Sketch::of_lines(self.source, &lines) })
    }

    /// The lines of a drawing with so many rows, or the number of rows that there are.
    fn rows(&mut self, first: Line<'a>, rows: usize) -> Result<Vec<Line<'a>>, usize> {
        let puzzle = self.puzzle;
        let per_row = if puzzle.grid.fenced { 2 } else { puzzle.glyphs.height };
        let wanted = match rows.saturating_mul(per_row) {
            lines if !puzzle.grid.fenced => lines,
            lines if fenced::is_rim(&first) => lines.saturating_add(1),
            lines => lines - 1,
        };
        let (mut lines, mut found) = (Vec::new(), 0);
        while found < wanted {
            let line = self.lines.get(self.line).ok_or(found / per_row)?;
            let line = line.slice(self.taken..line.text.len());
            let is_comment = self.is_comment();
            if !is_comment && (self.is_header(line) || self.is_end_line(line)) && !self.tally(line).is_row() {
                return Err(found / per_row);
            }
            self.next_line();
            let is_gap = line.is_blank() && !puzzle.grid.fenced && (line.text.is_empty() || !cells::has_spaces(puzzle));
            if !is_gap && !is_comment {
                found += run_length::row_count(puzzle, line);
                lines.push(line);
            }
        }
        Ok(lines)
    }

    /// Anything left over belongs to this level, which is then not what it says it is.
    fn check_nothing_follows(&mut self, draft: &Draft) -> Result<(), Diagnostic> {
        let (line, was_within) = (self.line, self.taken > 0);
        let Some(rest) = self.rest().filter(|_| draft.board.is_some()) else { return Ok(()) };
        if was_within && self.line == line && !self.classifier.is_comment(rest) {
            return Err(self.mismatch(
                "this line has more on it than a level has".to_owned(),
                &self.span(rest),
                "left over",
            ));
        }
        let touches = self.line <= line + usize::from(was_within);
        if self.header_length() > 0
            && touches
            && !self.is_comment()
            && !self.is_header(rest)
            && !self.is_end_line(rest)
            && self.tally(rest).is_row()
        {
            return Err(self.mismatch(
                "this level has more rows than it says".to_owned(),
                &self.span(rest),
                "one too many",
            ));
        }
        Ok(())
    }
}
