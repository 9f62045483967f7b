//! Replaces each `use` by the statements that it stands for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::host::Files;
use crate::language::bundled;
use crate::language::syntax::tree::{Body, Statement};
use crate::text::diagnostic::{Code, Diagnostic, nearest, quote};
use crate::text::limits;
use crate::text::source::{Source, Text};

pub fn expand(main: &Arc<Source>, files: &dyn Files, diagnostics: &mut Vec<Diagnostic>) -> Vec<Statement> {
    let taken = HashSet::from([identity(main, files)]);
    let mut expansion = Expansion { files, taken, statements: Vec::new(), inputs: Vec::new(), diagnostics };
    expansion.take(main, 0);
    let Expansion { mut statements, inputs, .. } = expansion;
    // The `input` of the file nearest to the main one wins.
    let winner = inputs.iter().min_by_key(|(depth, _)| depth).map(|(_, input)| Arc::clone(&input.span.source));
    let wins = |input: &Statement| winner.as_ref().is_some_and(|winner| Arc::ptr_eq(winner, &input.span.source));
    statements.extend(inputs.into_iter().map(|(_, input)| input).filter(wins));
    statements
}

struct Expansion<'a> {
    files: &'a dyn Files,
    taken: HashSet<PathBuf>,
    statements: Vec<Statement>,
    /// Each with the depth of its file.
    inputs: Vec<(usize, Statement)>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

/// Whether `use` means a file by this name, and not a bundled spec.
pub fn names_a_file(name: &str) -> bool {
    name.to_lowercase().ends_with(".puz")
}

/// Where `use` looks for a file.
pub fn beside(spec: Option<&Path>, name: &str) -> PathBuf {
    spec.and_then(Path::parent).unwrap_or(Path::new("")).join(name)
}

/// Bundled specs go by their names, which no canonical path equals.
fn identity(source: &Source, files: &dyn Files) -> PathBuf {
    source.path.as_deref().map_or_else(|| PathBuf::from(&source.name), |path| files.identity(path))
}

impl Expansion<'_> {
    fn take(&mut self, source: &Arc<Source>, depth: usize) {
        self.diagnostics.extend(source.warning());
        // These come after those of the files that this one uses, since of two borrowed spellings the later stands.
        let mut borrowed_glyphs = Vec::new();
        for statement in crate::language::syntax::parse(source, self.diagnostics) {
            match &statement.body {
                Body::Title(_) | Body::Level(_) if depth > 0 => {}
                Body::Use(name) => match self.find(name, depth) {
                    Ok(Some(used)) => self.take(&used, depth + 1),
                    Ok(None) => {}
                    Err(mistake) => {
                        self.diagnostics.push(mistake);
                        let body = Body::Broken { keyword: "use".to_owned(), name: None };
                        self.statements.push(Statement { body, ..statement });
                    }
                },
                Body::Input(_) => self.inputs.push((depth, statement)),
                Body::Glyph(..) if depth > 0 => borrowed_glyphs.push(statement),
                _ => self.statements.push(statement),
            }
        }
        self.statements.extend(borrowed_glyphs);
    }

    /// The source that `use` names, or `None` if it is taken already.
    fn find(&mut self, text: &Text, depth: usize) -> Result<Option<Arc<Source>>, Diagnostic> {
        let name = text.value();
        if depth == limits::USE_DEPTH {
            return Err(Diagnostic::new(Code::Limit, format!("this chain of `use` is more than {depth} files long"))
                .at(&text.span, "one too many")
                .help("name the files side by side in one spec instead"));
        }
        let path = beside(text.span.source.path.as_deref(), &name);
        if !names_a_file(&name) {
            let used = bundled::source(&name)
                .ok_or_else(|| unknown(text, &name, self.files.exists(&path.with_extension("puz"))))?;
            return Ok(self.taken.insert(identity(&used, self.files)).then_some(used));
        }
        if !self.taken.insert(self.files.identity(&path)) {
            return Ok(None);
        }
        self.files.open(&path).map(Some).map_err(|mistake| match name.strip_suffix(".puz").and_then(bundled::source) {
            _ if mistake.span().is_some() => mistake,
            Some(used) if !self.files.exists(&path) => mistake.at(&text.span, "used here").help(format!(
                "for the bundled spec, leave out the extension: `use \"{}\"`",
                used.name.trim_end_matches(".puz")
            )),
            _ => mistake.at(&text.span, "used here"),
        })
    }
}

fn unknown(text: &Text, name: &str, is_a_file_too: bool) -> Diagnostic {
    let mistake = Diagnostic::new(Code::UnknownSpec, format!("no bundled spec is called {}", quote(name)))
        .at(&text.span, "unknown spec");
    let meant = match nearest(name, bundled::names()) {
        _ if is_a_file_too => format!("\"{name}.puz\""),
        Some(near) => format!("\"{near}\""),
        None => return mistake.help("`puz list` shows the bundled specs; the path of your own file ends in `.puz`"),
    };
    mistake.help(format!("did you mean `{meant}`?")).fix(&text.span, meant)
}
