//! A diagnostic for the terminal.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::harmless;
use crate::text::diagnostic::{Diagnostic, Label};
use crate::text::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colors {
    On,
    Off,
}

pub fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "error" } else { "warning" }
}

pub fn text(diagnostic: &Diagnostic, colors: Colors) -> String {
    let paint = |code: &str, text: &str| {
        if colors == Colors::On { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    };
    let kind = format!("{}[{}]", severity(diagnostic), diagnostic.code.name());
    let mut text = format!(
        "{}: {}\n",
        paint(if diagnostic.is_error() { "1;31" } else { "1;33" }, &kind),
        paint("1", &short(&diagnostic.message))
    );
    for source in diagnostic.labels.iter().map(|label| Arc::as_ptr(&label.span.source)).unique() {
        let labels: Vec<&Label> =
            diagnostic.labels.iter().filter(|label| Arc::as_ptr(&label.span.source) == source).collect();
        text += &Excerpt::new(&labels).render(colors);
    }
    let notes = diagnostic.notes.iter().map(|note| ("note", note));
    for (word, body) in notes.chain(diagnostic.help.iter().map(|help| ("help", help))) {
        let body = body.lines().map(short).join("\n        ");
        let _ = writeln!(text, "  {}: {}", paint("1;36", word), body.trim_end());
    }
    text
}

fn short(line: &str) -> String {
    const LONGEST: usize = 600;
    let line = harmless(line).replace('\n', " ");
    line.char_indices().nth(LONGEST).map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// What miette is shown of a source: the lines near the labels, clipped and made safe.
///
/// miette prints lines whole, and measures them character by character. So every cluster that is not plain ASCII is
/// replaced by stand-ins of its true width, and put back in the output.
#[derive(Debug)]
struct Excerpt {
    name: String,
    text: String,
    labels: Vec<LabeledSpan>,
    /// The true column of the first label, from 0.
    column: usize,
    clusters: Vec<String>,
    /// For each line of the text, its number in the source, from 0. The lines between are left out.
    lines: Vec<usize>,
}

/// Stand-ins are private-use characters, each one column wide. This one fills the second column of a wide cluster.
const FILLER: char = '\u{f0000}';

/// The lines of a span; of one that would fill the screen, only the first.
fn underlined_lines(span: &Span) -> RangeInclusive<usize> {
    const MOST: usize = 12;
    let [first, last] = [span.start, span.start + span.text().trim_end().len()].map(|at| span.source.line_of(at));
    first..=if last - first < MOST { last } else { first }
}

/// Every line that miette will print, each with the offset from its start to centre on.
fn lines_to_show(labels: &[&Label]) -> BTreeMap<usize, usize> {
    let source = &labels[0].span.source;
    let last_line = source.line_of(source.text.trim_end().len());
    let mut focus = BTreeMap::new();
    // One line of context is shown, and a second where that is all that parts two labels.
    for (context, label) in (0..=2).cartesian_product(labels) {
        let (first, last) = underlined_lines(&label.span).into_inner();
        for line in first.saturating_sub(context)..=last.max(last_line.min(last + context)) {
            focus.entry(line).or_insert(label.span.start - source.line_range(first).start);
        }
    }
    focus
}

impl Excerpt {
    fn new(labels: &[&Label]) -> Excerpt {
        const BEFORE: usize = 60;
        const AFTER: usize = 60;
        const WHOLE: usize = 160;
        let source = &labels[0].span.source;
        let column = labels[0].span.position().1 - 1;
        let mut excerpt = Excerpt {
            name: short(&source.name),
            text: String::new(),
            labels: Vec::new(),
            column,
            clusters: Vec::new(),
            lines: Vec::new(),
        };
        let (mut starts, mut ends) = (vec![0; labels.len()], vec![0; labels.len()]);
        for (line, offset) in lines_to_show(labels) {
            if !excerpt.lines.is_empty() {
                excerpt.text.push('\n');
            }
            excerpt.lines.push(line);
            let whole = source.line_range(line);
            let mut shown = whole.clone();
            if source.text[whole.clone()].chars().nth(WHOLE).is_some() {
                let centre = source.text.floor_char_boundary((whole.start + offset).min(whole.end));
                shown.start = source.text[whole.start..centre]
                    .char_indices()
                    .nth_back(BEFORE)
                    .map_or(whole.start, |(at, _)| whole.start + at);
                shown.end =
                    source.text[centre..whole.end].char_indices().nth(AFTER).map_or(whole.end, |(at, _)| centre + at);
            }
            excerpt.push(if shown.start > whole.start { "…" } else { "" });
            let mut offsets = Vec::new();
            for (at, cluster) in source.text[shown.clone()].grapheme_indices(true) {
                offsets.push((shown.start + at, excerpt.text.len()));
                excerpt.push(cluster);
            }
            offsets.push((shown.end, excerpt.text.len()));
            excerpt.push(if shown.end < whole.end { "…" } else { "" });
            let locate =
                |offset: usize| offsets[offsets.partition_point(|known| known.0 < offset).min(offsets.len() - 1)].1;
            for (nth, label) in labels.iter().enumerate() {
                let lines = underlined_lines(&label.span);
                if line == *lines.start() {
                    starts[nth] = locate(label.span.start);
                }
                if line == *lines.end() {
                    ends[nth] = locate(label.span.end);
                }
            }
        }
        // miette needs something to point at where a label is at the very end.
        excerpt.text.push(' ');
        for (nth, label) in labels.iter().enumerate() {
            let new = if nth == 0 { LabeledSpan::new_primary_with_span } else { LabeledSpan::new_with_span };
            excerpt.labels.push(new(Some(short(&label.text)), starts[nth]..ends[nth]));
        }
        excerpt
    }

    fn push(&mut self, cluster: &str) {
        let cluster = if cluster == "\t" { "  ".into() } else { harmless(cluster) };
        if cluster.is_ascii() {
            return self.text.push_str(&cluster);
        }
        let (visible, width) = if cluster.width() == 0 {
            ("\u{fffd}".to_owned(), 1)
        } else {
            (cluster.chars().take(16).collect(), cluster.width())
        };
        self.clusters.push(visible);
        self.text.extend(char::from_u32(FILLER as u32 + self.clusters.len() as u32));
        self.text.extend(std::iter::repeat_n(FILLER, width - 1));
    }

    fn render(&self, colors: Colors) -> String {
        let theme = if colors == Colors::On { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let mut rendered = String::new();
        let _ = GraphicalReportHandler::new_themed(theme)
            .with_context_lines(1)
            .with_links(false)
            .render_report(&mut rendered, self);
        // The headline is ours, so miette's own is dropped.
        let snippet = rendered.lines().skip_while(|line| !line.contains('╭')).map(str::trim_end).join("\n") + "\n";
        let restore = |c: char| match (c as usize).checked_sub(FILLER as usize) {
            Some(0) => String::new(),
            Some(number) if number <= self.clusters.len() => self.clusters[number - 1].clone(),
            _ => c.to_string(),
        };
        snippet.chars().map(restore).collect()
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Excerpt {}

impl miette::Diagnostic for Excerpt {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let found = self.text.read_span(span, before, after)?;
        let column = if before == 0 && span == self.labels[0].inner() { self.column } else { found.column() };
        let true_line = |line: usize| self.lines[line.min(self.lines.len() - 1)];
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            found.data(),
            *found.span(),
            true_line(found.line()),
            column,
            found.line_count(),
        )))
    }
}
