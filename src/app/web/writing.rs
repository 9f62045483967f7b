//! The editor's services, with places as the browser counts them.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use crate::app::editing::{Analysis, Finding, Role, highlight};
use crate::language::spec::Level;
use crate::text::diagnostic::{Diagnostic, Severity};
use crate::text::source::Span;

/// Turns offsets in bytes into UTF-16 units, and back.
struct Ruler {
    /// Both offsets at the start, and after each character that is not ASCII.
    marks: Vec<(usize, usize)>,
}

impl Ruler {
    fn new(text: &str) -> Ruler {
        let (mut marks, mut units) = (vec![(0, 0)], 0);
        for (at, character) in text.char_indices() {
            units += character.len_utf16();
            if !character.is_ascii() {
                marks.push((at + character.len_utf8(), units));
            }
        }
        Ruler { marks }
    }

    fn units(&self, offset: usize) -> usize {
        let (bytes, units) = self.marks[self.marks.partition_point(|mark| mark.0 <= offset) - 1];
        units + offset - bytes
    }

    fn bytes(&self, text: &str, offset: usize) -> usize {
        let (bytes, units) = self.marks[self.marks.partition_point(|mark| mark.1 <= offset) - 1];
        text.floor_char_boundary(bytes + offset - units)
    }

    fn range(&self, range: Range<usize>) -> Place {
        Place { from: self.units(range.start), to: self.units(range.end) }
    }

    fn place(&self, span: &Span) -> Place {
        self.range(span.start..span.end)
    }
}

#[derive(Serialize)]
struct Place {
    from: usize,
    to: usize,
}

/// What the editor lays over a text.
#[derive(Default, Serialize)]
pub struct Markup {
    colors: Vec<(Place, String)>,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    place: Place,
    is_error: bool,
    code: &'static str,
    message: String,
    fix: Option<Fix>,
}

#[derive(Serialize)]
struct Fix {
    title: String,
    edits: Vec<(Place, String)>,
}

fn role_name(role: Role) -> String {
    format!("{role:?}").to_lowercase()
}

fn problem(ruler: &Ruler, Finding { span, code, message, fix, .. }: Finding) -> Problem {
    Problem {
        place: ruler.place(&span),
        is_error: code.severity() == Severity::Error,
        code: code.name(),
        message,
        fix: fix.map(|fix| Fix {
            title: fix.title,
            edits: fix.edits.into_iter().map(|edit| (ruler.place(&edit.span), edit.replacement)).collect(),
        }),
    }
}

/// For mistakes in the spec that only a search has shown.
pub fn problems(analysis: &Analysis, mistakes: &[Diagnostic]) -> Vec<Problem> {
    let ruler = Ruler::new(&analysis.source().text);
    mistakes.iter().map(|mistake| problem(&ruler, analysis.finding(mistake))).collect()
}

pub fn spec_markup(analysis: &Analysis) -> Markup {
    let text = &analysis.source().text;
    let ruler = Ruler::new(text);
    Markup {
        colors: highlight(text).into_iter().map(|(range, role)| (ruler.range(range), role_name(role))).collect(),
        problems: analysis.findings([]).into_iter().map(|finding| problem(&ruler, finding)).collect(),
    }
}

/// For the text of a level file.
pub fn level_markup(text: &str, levels: &[Level]) -> Markup {
    const MOST_PROBLEMS: usize = 500;
    let ruler = Ruler::new(text);
    let problem = |level: &Level, mistake: &Diagnostic| {
        let own = &level.draft.span;
        let mut spans = mistake.labels.iter().map(|label| &label.span);
        let help = mistake.help.iter().map(|help| format!("help: {help}"));
        Problem {
            place: ruler.place(spans.find(|span| span.source.name == own.source.name).unwrap_or(own)),
            is_error: mistake.is_error(),
            code: mistake.code.name(),
            message: std::iter::once(mistake.message.clone()).chain(help).join("\n"),
            fix: None,
        }
    };
    let problems = levels.iter().flat_map(|level| level.diagnostics.iter().map(|mistake| problem(level, mistake)));
    Markup { colors: Vec::new(), problems: problems.take(MOST_PROBLEMS).collect() }
}

pub fn complete(analysis: &Analysis, offset: usize) -> Value {
    let text = &analysis.source().text;
    let ruler = Ruler::new(text);
    let completion = analysis.complete(ruler.bytes(text, offset));
    let offers = completion.offers.iter();
    let offers =
        offers.map(|offer| json!({ "text": offer.text, "role": role_name(offer.role), "detail": offer.detail }));
    json!({ "place": ruler.place(&completion.typed), "offers": offers.collect_vec() })
}

pub fn hover(analysis: &Analysis, offset: usize) -> Option<Value> {
    let text = &analysis.source().text;
    let ruler = Ruler::new(text);
    let hover = analysis.hover(ruler.bytes(text, offset))?;
    Some(json!({ "place": ruler.place(&hover.span), "summary": hover.summary, "excerpt": hover.excerpt }))
}
