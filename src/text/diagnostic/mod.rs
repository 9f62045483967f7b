//! Mistakes as plain data. The terminal, JSON and the editor are three views of it.

mod code;
mod suggest;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

pub use code::{Code, Severity};
pub use suggest::nearest;

use crate::text::sorting::Arranged;
use crate::text::source::Span;

/// One mistake. Boxed, so that results stay small on the paths that succeed.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug)]
pub struct Details {
    pub code: Code,
    pub message: String,
    /// The first is the place of the mistake; the others show what it conflicts with.
    pub labels: Vec<Label>,
    /// Context that is no place in a file, such as a board. May have several lines.
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// The edits that together very likely mend the mistake; none if the hint leaves a choice. They do not overlap.
    pub fix: Vec<Edit>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

/// The text of a span after those of the edits that lie in it.
pub fn edited<'a>(span: &Span, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let (mut text, mut done) = (String::new(), span.start);
    for edit in edits.into_iter().arranged_by_key(|edit| edit.span.start) {
        if Arc::ptr_eq(&edit.span.source, &span.source) && done <= edit.span.start && edit.span.end <= span.end {
            text.extend([&span.source.text[done..edit.span.start], &edit.replacement]);
            done = edit.span.end;
        }
    }
    text + &span.source.text[done..span.end]
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>) -> Diagnostic {
        let (labels, notes, help, fix) = Default::default();
        Diagnostic(Box::new(Details { code, message: message.into(), labels, notes, help, fix }))
    }

    pub fn at(mut self, span: &Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span: span.clone(), text: text.into() });
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    /// Replaces the hint, and drops the fix that went with it.
    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.fix.clear();
        self.0.help = Some(help.into());
        self
    }

    /// Adds an edit to the fix that the hint describes.
    pub fn fix(mut self, span: &Span, replacement: impl Into<String>) -> Diagnostic {
        self.0.fix.push(Edit { span: span.clone(), replacement: replacement.into() });
        self
    }

    /// The hint "write this", and the fix that does so.
    pub fn rewrite(self, span: &Span, replacement: impl AsRef<str>) -> Diagnostic {
        let replacement = replacement.as_ref();
        self.help(format!("write `{}`", replacement.trim())).fix(span, replacement)
    }

    /// Replaces the hint by the candidate nearest to `word`, if one is near, as a fix at the first label.
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let Some(near) = nearest(word, candidates) else { return self };
        let hinted = self.help(format!("did you mean `{near}`?"));
        match hinted.span().cloned() {
            Some(span) => hinted.fix(&span, near),
            None => hinted,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        self.labels.first().map(|label| &label.span)
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// A user's words in backticks, cut short if they are long.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 40;
    let line = text.lines().next().unwrap_or("");
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None if line.len() < text.len() => format!("`{line}…`"),
        None => format!("`{line}`"),
    }
}

/// `1 row`, `2 rows`.
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{} {noun}s", grouped(count)),
    }
}

/// `1,234,567`.
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `a, b or c`.
pub fn listing(items: &[impl AsRef<str>], conjunction: &str) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// What the system said, without its error number.
pub fn reason(error: &std::io::Error) -> String {
    if error.kind() == std::io::ErrorKind::NotFound {
        return "no such file or folder".to_owned();
    }
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_lowercase()
}
