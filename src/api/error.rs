//! Diagnostics as the library's users see them.

use std::fmt;
use std::sync::Arc;

use miette::{LabeledSpan, MietteError, MietteSpanContents, Severity, SourceCode, SourceSpan, SpanContents};

use crate::render::diagnostic::{self, Colors};
use crate::text::diagnostic::{Diagnostic, Label};
use crate::text::source::Source;

/// What is wrong with a spec, a level or a move. It displays as the command line's report.
///
/// As a [`miette::Diagnostic`] it is its first error, and the other errors and warnings are related to it.
///
/// ```
/// use puz::miette::Diagnostic;
///
/// let error = puz::Spec::parse("piece Hero \"@\"\nmove walk: slide Heor").err().unwrap();
/// let label = error.labels().unwrap().next().unwrap();
/// assert_eq!(error.source_code().unwrap().read_span(label.inner(), 0, 0).unwrap().data(), b"Heor");
/// assert_eq!(error.code().unwrap().to_string(), "unknown-name");
/// ```
#[derive(Clone, Debug)]
pub struct Error(Vec<Mistake>);

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// As `puz explain` takes it.
    pub code: &'static str,
    /// One line that says what is wrong.
    pub message: String,
    /// Line and column, from 1, if it has a place.
    pub position: Option<(usize, usize)>,
}

impl Error {
    pub(super) fn new(diagnostics: Vec<Diagnostic>) -> Error {
        Error(diagnostics.into_iter().map(Mistake).collect())
    }

    fn first(&self) -> Option<&Mistake> {
        self.0.iter().find(|mistake| mistake.0.is_error())
    }

    /// The errors, in the order of the text.
    pub fn problems(&self) -> Vec<Problem> {
        let problem = |mistake: &Diagnostic| Problem {
            code: mistake.code.name(),
            message: mistake.message.clone(),
            position: mistake.span().map(|span| span.position()),
        };
        self.0.iter().map(|mistake| &mistake.0).filter(|mistake| mistake.is_error()).map(problem).collect()
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(mistake: Diagnostic) -> Error {
        Error::new(vec![mistake])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|mistake| f.write_str(&diagnostic::text(&mistake.0, Colors::Off)))
    }
}

impl std::error::Error for Error {}

impl miette::Diagnostic for Error {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.first()?.code()
    }

    fn severity(&self) -> Option<Severity> {
        Some(Severity::Error)
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.first()?.help()
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.first()?.source_code()
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.first()?.labels()
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        let first = self.first()?;
        let others = self.0.iter().filter(move |mistake| !std::ptr::eq(*mistake, first));
        Some(Box::new(others.map(|mistake| mistake as &dyn miette::Diagnostic)))
    }
}

/// One diagnostic, as miette sees it.
#[derive(Clone, Debug)]
struct Mistake(Diagnostic);

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Mistake {}

impl miette::Diagnostic for Mistake {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.0.code.name()))
    }

    fn severity(&self) -> Option<Severity> {
        Some(if self.0.is_error() { Severity::Error } else { Severity::Warning })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.0.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&*self.0.span()?.source)
    }

    /// miette shows one source for each diagnostic, and panics on a label that lies very far along its line.
    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        const LAST_COLUMN: usize = 16_000;
        let source = &self.0.span()?.source;
        let can_show = move |Label { span, .. }: &&Label| {
            Arc::ptr_eq(&span.source, source)
                && span.end - source.line_range(source.line_of(span.end)).start < LAST_COLUMN
        };
        let labels = self.0.labels.iter().filter(can_show).enumerate().map(|(nth, Label { span, text })| {
            let new = if nth == 0 { LabeledSpan::new_primary_with_span } else { LabeledSpan::new_with_span };
            new(Some(text.clone()), span.start..span.end)
        });
        Some(Box::new(labels))
    }
}

#[doc(hidden)]
impl SourceCode for Source {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let found = self.text.read_span(span, before, after)?;
        let (line, column, lines) = (found.line(), found.column(), found.line_count());
        Ok(Box::new(MietteSpanContents::new_named(self.name.clone(), found.data(), *found.span(), line, column, lines)))
    }
}
