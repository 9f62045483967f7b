//! A diagnostic for the terminal.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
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
}

/// Stand-ins are private-use characters, each one column wide. This one fills the second column of a wide cluster.
const FILLER: char = '\u{f0000}';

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
        };
        let last_line = source.line_of(source.text.trim_end().len());
        // For each line to show, the offset from its start to centre on.
        let mut focus: BTreeMap<usize, usize> = BTreeMap::new();
        for (own, label) in [true, false].into_iter().cartesian_product(labels) {
            let line = source.line_of(label.span.start);
            for near in if own { line..=line } else { line.saturating_sub(1)..=last_line.min(line + 1) } {
                focus.entry(near).or_insert(label.span.start - source.line_range(line).start);
            }
        }
        let (mut placed, mut lines_done) = (vec![None; labels.len()], 0);
        for (line, offset) in focus {
            excerpt.text += &"\n".repeat(line - std::mem::replace(&mut lines_done, line));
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
            for (label, place) in
                labels.iter().zip(&mut placed).filter(|(label, _)| source.line_of(label.span.start) == line)
            {
                *place = Some(locate(label.span.start)..locate(label.span.end));
            }
        }
        // miette needs something to point at where a label is at the very end.
        excerpt.text.push(' ');
        for (nth, (label, place)) in labels.iter().zip(placed).enumerate() {
            let new = if nth == 0 { LabeledSpan::new_primary_with_span } else { LabeledSpan::new_with_span };
            excerpt.labels.push(new(Some(short(&label.text)), place.unwrap_or_default()));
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
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            found.data(),
            *found.span(),
            found.line(),
            column,
            found.line_count(),
        )))
    }
}
