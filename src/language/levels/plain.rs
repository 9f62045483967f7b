//! Files of drawings separated by blank lines, with titles and comments among them.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::lines::{self, Judge, Likeness};
use super::{Draft, Sketch};
use crate::puzzle::Puzzle;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Line, Source};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Blank,
    Row,
    Text,
}

pub fn find(puzzle: &Puzzle, source: &Arc<Source>) -> Vec<Draft> {
    let lines: Vec<Line> = source.lines().collect();
    let judge = Judge::new(puzzle);
    let likenesses: Vec<Likeness> = lines.iter().map(|&line| judge.likeness(line)).collect();
    let kinds = kinds(puzzle, &lines, &likenesses);
    let runs = kinds.iter().enumerate().chunk_by(|(_, kind)| **kind == Kind::Row);
    let runs = runs.into_iter().filter(|(is_row, _)| *is_row).map(|(_, run)| run.map(|(at, _)| at).collect::<Vec<_>>());
    let drawings: Vec<Range<usize>> = runs.map(|run| run[0]..run[run.len() - 1] + 1).collect();

    let file = File { source, lines: &lines, kinds: &kinds, likenesses: &likenesses, drawings: &drawings };
    let per_level = if puzzle.uses_target() { 2 } else { 1 };
    let drafts = (0..drawings.len()).step_by(per_level).map(|index| {
        let sketch = |index: usize| drawings.get(index).map(|rows| Sketch::of_lines(source, &lines[rows.clone()]));
        let mut draft = Draft::of(Sketch::of_lines(source, &lines[drawings[index].clone()]));
        draft.name = file.name(index);
        draft.target = sketch(index + 1).filter(|_| per_level == 2);
        draft.diagnostics.extend(drawings[index..].iter().take(per_level).filter_map(|rows| file.doubtful_title(rows)));
        draft
    });
    let mut drafts: Vec<Draft> = drafts.collect();
    for (line, warning) in file.foreign_drawings() {
        let next = (drawings.partition_point(|rows| rows.start < line) / per_level).min(drafts.len().saturating_sub(1));
        drafts.iter_mut().skip(next).take(1).for_each(|draft| draft.diagnostics.push(warning.clone()));
    }
    drafts
}

/// A line that is not quite a row counts as one where it most likely is, so that its mistake gets reported.
fn kinds(puzzle: &Puzzle, lines: &[Line], likenesses: &[Likeness]) -> Vec<Kind> {
    let in_other_case = likenesses.iter().filter(|line| line.is_row_in_some_case() && !line.is_row()).count();
    let is_recased = in_other_case >= likenesses.iter().filter(|line| line.is_row()).count();
    let kind = |(line, likeness): (&Line, &Likeness)| match () {
        _ if line.is_blank() => Kind::Blank,
        _ if likeness.is_row() || likeness.is_nearly_row() || is_recased && likeness.is_row_in_some_case() => Kind::Row,
        _ => Kind::Text,
    };
    let mut kinds: Vec<Kind> = lines.iter().zip(likenesses).map(kind).collect();
    for at in (0..kinds.len()).chain((0..kinds.len()).rev()) {
        let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter(|&near| kinds.get(near) == Some(&Kind::Row));
        let (own, beside) = (likenesses[at], neighbours.clone().count());
        let is_as_wide = neighbours.clone().any(|near| likenesses[near].width == own.width);
        let is_row = match kinds[at] {
            Kind::Row => true,
            // Spaces between rows are a row where they are glyphs, and as many as the rows have cells.
            Kind::Blank => {
                beside == 2
                    && !puzzle.grid.ragged
                    && super::cells::exact(puzzle, "").is_some()
                    && lines[at].text.len() == lines[at - 1].text.len()
            }
            Kind::Text if own.is_marked => own.is_mostly_glyphs() && (beside == 2 || is_as_wide),
            Kind::Text if own.is_spaced => beside == 2 || is_as_wide && own.is_mostly_glyphs(),
            Kind::Text => {
                beside == 2
                    || beside == 1 && own.is_mostly_glyphs()
                    || is_as_wide
                        && (own.has_glyphs() || own.is_row_in_some_case() || is_recased && own.has_recased_glyphs())
            }
        };
        if is_row {
            kinds[at] = Kind::Row;
        }
    }
    kinds
}

struct File<'a> {
    source: &'a Arc<Source>,
    lines: &'a [Line<'a>],
    kinds: &'a [Kind],
    likenesses: &'a [Likeness],
    drawings: &'a [Range<usize>],
}

impl File<'_> {
    /// The text lines that touch a drawing from above, nearest first.
    fn above(&self, line: usize) -> impl Iterator<Item = usize> + Clone {
        (0..line).rev().take_while(|&at| self.kinds[at] == Kind::Text)
    }

    fn below(&self, line: usize) -> impl Iterator<Item = usize> + Clone {
        (line..self.kinds.len()).take_while(|&at| self.kinds[at] == Kind::Text)
    }

    fn name(&self, index: usize) -> Option<String> {
        let text = |at: usize| self.lines[at].text;
        let Range { start, end } = self.drawings[index];
        // Text between two drawings that touches both goes with the side that the file's last drawing shows.
        let titles_follow = self.drawings.last().is_some_and(|last| self.below(last.end).next().is_some());
        let touches_previous = index > 0 && self.drawings[index - 1].end + self.above(start).count() == start;
        let touches_next = self.drawings.get(index + 1).is_some_and(|next| end + self.below(end).count() == next.start);
        let above = self.above(start).filter(|_| !(touches_previous && titles_follow));
        let below = self.below(end).filter(|_| !touches_next || titles_follow);
        let touching = if titles_follow {
            below.map(text).chain(above.map(text)).collect_vec()
        } else {
            above.map(text).chain(below.map(text)).collect()
        };
        lines::title(touching.into_iter()).or_else(|| {
            let gap_start = (0..start).rev().find(|&at| self.kinds[at] != Kind::Blank)? + 1;
            let is_free = index == 0 || self.drawings[index - 1].end + self.above(gap_start).count() < gap_start;
            lines::title(self.above(gap_start).take(1).filter(|_| is_free).map(text))
        })
    }

    /// A paragraph of single words of one width is likelier a level in other glyphs than prose. Each with its line.
    fn foreign_drawings(&self) -> Vec<(usize, Diagnostic)> {
        const MOST: usize = 100;
        let paragraphs = (0..self.lines.len()).chunk_by(|&at| self.kinds[at] == Kind::Blank);
        let is_word = |&at: &usize| {
            self.kinds[at] == Kind::Text
                && !self.likenesses[at].is_marked
                && !self.lines[at].text.trim().contains(char::is_whitespace)
        };
        let suspects = paragraphs.into_iter().map(|(_, lines)| lines.collect_vec()).filter(|lines| {
            lines.len() > 1
                && lines.iter().all(is_word)
                && lines.iter().map(|&at| self.likenesses[at].width).all_equal()
        });
        let warning = |at: usize| {
            Diagnostic::new(Code::Guessed, "these lines were passed over, though they look like a level")
                .at(&self.source.span(self.lines[at].trim().range()), "not in this puzzle's glyphs")
                .help("if they are a level, correct their glyphs; if not, start each with `;`")
        };
        suspects.take(MOST).map(|lines| (lines[0], warning(lines[0]))).collect()
    }

    /// A word that touches a drawing and is just as wide may be a row in which every cell was mistyped.
    fn doubtful_title(&self, rows: &Range<usize>) -> Option<Diagnostic> {
        let ends = [(self.above(rows.start).next(), rows.start), (self.below(rows.end).next(), rows.end - 1)];
        let (at, _) = ends.into_iter().filter_map(|(text, row)| Some((text?, row))).find(|&(text, row)| {
            let own = self.likenesses[text];
            own.width == self.likenesses[row].width && !own.is_marked && !own.is_spaced
        })?;
        Some(
            Diagnostic::new(Code::Guessed, "this line was read as a title, though it is as wide as the drawing")
                .at(&self.source.span(self.lines[at].trim().range()), "none of it is a glyph")
                .help("if it is a row, correct its glyphs; if it is a title, start it with `;`"),
        )
    }
}
