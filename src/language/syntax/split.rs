//! Cuts a file into statements, by indentation.

use std::ops::Range;
use std::sync::Arc;

use super::tokens::{self, Kind, Token};
use super::{DIRECTIONS, RESERVED, STATEMENTS};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Source, Span};

pub fn statements(source: &Arc<Source>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Span> {
    let text = &source.text;
    let mut ranges: Vec<Range<usize>> = Vec::new();
    // The first statement sets the margin, so a spec pasted with its indentation still reads.
    let mut margin = usize::MAX;
    for token in tokens::scan(text) {
        let gap = &text[ranges.last().map_or(0, |last| last.end)..token.start];
        let indent = gap.rsplit_once('\n').map(|(_, indent)| indent).or(ranges.is_empty().then_some(gap));
        let at_margin = indent.is_some_and(|indent| indent.len() <= margin);
        margin = margin.min(indent.map_or(usize::MAX, str::len));
        match ranges.last_mut() {
            Some(last) if !at_margin => last.end = token.end(),
            // A drawing without its quotes is one mistake, however many rows it has.
            Some(last) if is_bare_drawing(token, &text[last.clone()]) => last.end = token.end(),
            Some(last)
                if continues(token, &text[last.clone()])
                    && !stands_alone(&text[token.start..], &text[last.clone()]) =>
            {
                diagnostics.push(not_indented(source, token, last));
                last.end = token.end();
            }
            _ => ranges.push(token.start..token.end()),
        }
    }
    ranges.into_iter().map(|range| source.span(range)).collect()
}

fn is_bare_drawing(first: Token, above: &str) -> bool {
    let is_open_level = above.starts_with("level")
        && above.split_once(':').is_some_and(|(_, rest)| !rest.contains(['"', '=']) && !rest.contains("expect"));
    is_open_level
        && first.kind != Kind::String
        && !STATEMENTS.contains(&first.text)
        && !["expect", "with", "target"].contains(&first.text)
}

/// Whether a line at the margin can only be the rest of the statement above.
fn continues(first: Token, above: &str) -> bool {
    const LEVEL_PARTS: [&str; 2] = ["expect", "with"];
    let is_joint = [&RESERVED[..], &DIRECTIONS, &LEVEL_PARTS].iter().any(|words| words.contains(&first.text));
    let is_cut_short = above.ends_with([',', '|']) || above.ends_with("->") || above.ends_with(" and");
    let is_part = first.kind == Kind::String || ["[", "]", "(", ")", "->", "|"].contains(&first.text);
    !STATEMENTS.contains(&first.text) && (is_joint || is_cut_short || is_part)
}

/// Whether a line is a rule, a goal or the like that lacks its keyword, since the statement above has no room for it.
fn stands_alone(rest: &str, above: &str) -> bool {
    const OPEN_ENDS: &str = ": -> ( , | = then else if and or not after start goal never once settle each";
    let line = rest.lines().next().unwrap_or_default();
    let first = tokens::scan(line).next().map_or("", |token| token.text);
    let is_open = OPEN_ENDS.split(' ').chain(DIRECTIONS).any(|end| above.ends_with(end));
    let is_whole = match first {
        "[" => line.contains("->"),
        "(" => !above.ends_with("repeat"),
        "all" | "some" | "no" | "slide" | "once" | "settle" | "each" => true,
        "set" => !above.ends_with(']'),
        _ => DIRECTIONS.contains(&first) && (line.contains("->") || line.contains("slide")),
    };
    is_whole && !is_open
}

fn not_indented(source: &Arc<Source>, first: Token, above: &Range<usize>) -> Diagnostic {
    let keyword = tokens::scan(&source.text[above.clone()]).next().map_or(0, |token| token.end());
    let length = first.text.lines().next().map_or(0, str::len);
    Diagnostic::new(Code::Indentation, "this line continues a statement, but is not indented")
        .at(&source.span(first.start..first.start + length), "at the left margin, where a new statement starts")
        .at(&source.span(above.start..above.start + keyword), "it belongs to this")
        .help("indent the line")
        .fix(&source.span(first.start..first.start), "  ")
}
