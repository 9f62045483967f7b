//! Diagnostics as an editor shows them: each at one place in this file, with its quick fix.

use itertools::Itertools;

use super::Analysis;
use crate::text::diagnostic::{Code, Diagnostic, Edit, Label, quote};
use crate::text::sorting::Arranged;
use crate::text::source::Span;

/// Editors slow down with more, and nobody reads them.
const MOST_SHOWN: usize = 500;

pub struct Finding {
    /// A mistake in a used file stands where this file takes part in it, or else at the `use`.
    pub span: Span,
    pub code: Code,
    /// The headline, the words at the place, the notes and the hint, each on a line.
    pub message: String,
    /// The other places, which may be in other files.
    pub related: Vec<Label>,
    pub fix: Option<QuickFix>,
}

pub struct QuickFix {
    pub title: String,
    /// All in this file.
    pub edits: Vec<Edit>,
}

impl Analysis {
    /// The checker's diagnostics and some more, such as those that a search has run into. Errors come first.
    pub fn findings<'a>(&'a self, more: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<Finding> {
        let errors_first = self.diagnostics.iter().chain(more).arranged_by_key(|diagnostic| !diagnostic.is_error());
        errors_first.take(MOST_SHOWN).map(|diagnostic| self.finding(diagnostic)).collect()
    }

    pub fn finding(&self, diagnostic: &Diagnostic) -> Finding {
        let own = diagnostic.labels.iter().map(|label| &label.span).find(|span| self.is_own(span));
        let span = own.or_else(|| self.entry_of(&diagnostic.span()?.source)).cloned();
        let mut lines = vec![diagnostic.message.clone()];
        let mut related = diagnostic.labels.clone();
        match diagnostic.span() {
            Some(first) if self.is_own(first) => lines.push(related.remove(0).text),
            Some(first) => lines[0] += &format!(" (at {first:?})"),
            None => {}
        }
        lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
        let can_fix = !diagnostic.fix.is_empty() && diagnostic.fix.iter().all(|edit| self.is_own(&edit.span));
        Finding {
            span: span.unwrap_or(self.source().span(0..0)),
            code: diagnostic.code,
            message: lines.iter().filter(|line| !line.is_empty()).join("\n"),
            related,
            fix: can_fix.then(|| QuickFix { title: title(&diagnostic.fix), edits: diagnostic.fix.clone() }),
        }
    }
}

fn title(edits: &[Edit]) -> String {
    let describe = |edit: &Edit| match (edit.span.text().trim(), edit.replacement.trim()) {
        ("", "") => "change the indentation".to_owned(),
        ("", new) => format!("insert {}", quote(new)),
        (old, "") => format!("remove {}", quote(old)),
        (old, new) => format!("replace {} with {}", quote(old), quote(new)),
    };
    let mut title = edits.iter().map(describe).unique().join(", ");
    title[..1].make_ascii_uppercase();
    title
}

#[cfg(test)]
mod tests {
    use crate::app::editing::analysed;

    #[test]
    fn a_typo_has_its_hint_and_its_fix() {
        let findings = analysed("piece Frog \"F\"\ngoal some(Forg)").0.findings([]);
        let [finding] = &findings[..] else { panic!("one finding") };
        assert_eq!(finding.span.text(), "Forg");
        assert_eq!(finding.message, "there is no piece called `Forg`\nnot declared\nhelp: did you mean `Frog`?");
        assert_eq!(finding.fix.as_ref().unwrap().title, "Replace `Forg` with `Frog`");
    }
}
