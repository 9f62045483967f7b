//! Replaces each `use` by the statements that it stands for.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::host::Files;
use crate::language::bundled;
use crate::language::syntax::tree::{Body, Statement, Word};
use crate::puzzle::unknown_move;
use crate::text::diagnostic::{Code, Diagnostic, nearest, quote};
use crate::text::limits;
use crate::text::source::{Source, Span, Text};

pub fn expand(main: &Arc<Source>, files: &dyn Files, diagnostics: &mut Vec<Diagnostic>) -> Vec<Statement> {
    let (numbers, uses, chain, statements, inputs, omissions) = Default::default();
    let mut expansion = Expansion { files, numbers, uses, chain, statements, inputs, omissions, diagnostics };
    expansion.take(main, identity(main, files));
    expansion.leave_out_moves();
    expansion.replace_scores();
    let mut statements: Vec<Statement> = expansion.statements.into_iter().map(|(_, statement)| statement).collect();
    // The `input` of the file nearest to the main one wins.
    let inputs = expansion.inputs;
    let winner = inputs.iter().min_by_key(|(depth, _)| depth).map(|(_, input)| Arc::clone(&input.span.source));
    let wins = |input: &Statement| winner.as_ref().is_some_and(|winner| Arc::ptr_eq(winner, &input.span.source));
    statements.extend(inputs.into_iter().map(|(_, input)| input).filter(wins));
    statements
}

/// Files are numbered in the order in which they come in.
struct Expansion<'a> {
    files: &'a dyn Files,
    numbers: HashMap<PathBuf, usize>,
    /// For each file, those that it uses, but for a `use` that closes a circle.
    uses: Vec<Vec<usize>>,
    /// The files that are being read, from the main one on.
    chain: Vec<usize>,
    /// Each with its file.
    statements: Vec<(usize, Statement)>,
    /// Each with the depth of its file.
    inputs: Vec<(usize, Statement)>,
    /// Each name after `without`, with the file of its `use`.
    omissions: Vec<(usize, Word)>,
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
    /// Gives the file's number.
    fn take(&mut self, source: &Arc<Source>, identity: PathBuf) -> usize {
        let (file, depth) = (self.uses.len(), self.chain.len());
        self.numbers.insert(identity, file);
        self.uses.push(Vec::new());
        self.chain.push(file);
        self.diagnostics.extend(source.warning());
        // These come after those of the files that this one uses, since of two borrowed spellings the later stands.
        let mut borrowed_glyphs = Vec::new();
        for statement in crate::language::syntax::parse(source, self.diagnostics) {
            match &statement.body {
                Body::Title(_) | Body::Level(_) if depth > 0 => {}
                Body::Use(name, left_out) => match self.follow(name, depth) {
                    Ok(used) if self.chain.contains(&used) => {}
                    Ok(used) => {
                        self.uses[file].push(used);
                        self.omissions.extend(left_out.iter().map(|name| (used, name.clone())));
                    }
                    Err(mistake) => {
                        self.diagnostics.push(mistake);
                        let body = Body::Broken { keyword: "use".to_owned(), name: None };
                        self.statements.push((file, Statement { body, ..statement }));
                    }
                },
                Body::Input(_) => self.inputs.push((depth, statement)),
                Body::Glyph(..) if depth > 0 => borrowed_glyphs.push((file, statement)),
                _ => self.statements.push((file, statement)),
            }
        }
        self.statements.extend(borrowed_glyphs);
        self.chain.pop();
        file
    }

    /// Some files, and all that they use.
    fn reach(&self, first: &[usize]) -> HashSet<usize> {
        let (mut reached, mut open) = (HashSet::new(), first.to_vec());
        while let Some(file) = open.pop() {
            if reached.insert(file) {
                open.extend(&self.uses[file]);
            }
        }
        reached
    }

    fn leave_out_moves(&mut self) {
        let mut left_out = HashSet::new();
        for (used, name) in &self.omissions {
            let files = self.reach(&[*used]);
            let bodies = || self.statements.iter().filter(|(file, _)| files.contains(file)).map(|own| &own.1.body);
            let names =
                || bodies().filter_map(|body| if let Body::Move(one) = body { Some(&*one.name.text) } else { None });
            let is_broken = bodies().any(|body| matches!(body, Body::Broken { .. }));
            if !is_broken && names().all(|known| known != name.text) {
                let mistake = unknown_move(&name.text).at(&name.span, "not in the spec that is used");
                self.diagnostics.push(mistake.suggest(&name.text, names()));
            }
            left_out.extend(files.iter().map(|&file| (file, name.text.as_str())));
        }
        self.statements.retain(|(file, statement)| match &statement.body {
            Body::Move(one) => !left_out.contains(&(*file, one.name.text.as_str())),
            _ => true,
        });
    }

    fn replace_scores(&mut self) {
        let is_score = |statement: &Statement| matches!(statement.body, Body::Score(..));
        let scores: Vec<_> = self.statements.iter().filter(|(_, statement)| is_score(statement)).collect();
        let used: Vec<usize> = scores.iter().flat_map(|(file, _)| &self.uses[*file]).copied().collect();
        let (replaced, mut firsts) = (self.reach(&used), HashMap::new());
        for (file, score) in scores.into_iter().filter(|(file, _)| replaced.contains(file)) {
            self.diagnostics.extend(firsts.insert(file, &score.span).map(|first| two_scores(&score.span, first)));
        }
        self.statements.retain(|(file, statement)| !is_score(statement) || !replaced.contains(file));
    }

    /// The number of the file that `use` names, which is taken in unless it has been.
    fn follow(&mut self, text: &Text, depth: usize) -> Result<usize, Diagnostic> {
        let name = text.value();
        if depth == limits::USE_DEPTH {
            return Err(Diagnostic::new(Code::Limit, format!("this chain of `use` is more than {depth} files long"))
                .at(&text.span, "one too many")
                .help("name the files side by side in one spec instead"));
        }
        let path = beside(text.span.source.path.as_deref(), &name);
        let is_a_file_too = || self.files.exists(&path.with_extension("puz"));
        let bundled = match names_a_file(&name) {
            true => None,
            false => Some(bundled::source(&name).ok_or_else(|| unknown(text, &name, is_a_file_too()))?),
        };
        let identity = bundled.as_ref().map_or_else(|| self.files.identity(&path), |used| identity(used, self.files));
        if let Some(&file) = self.numbers.get(&identity) {
            return Ok(file);
        }
        let used = bundled.map_or_else(|| self.open(text, &path), Ok)?;
        Ok(self.take(&used, identity))
    }

    fn open(&self, text: &Text, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        let name = text.value();
        self.files.open(path).map_err(|mistake| match name.strip_suffix(".puz").and_then(bundled::source) {
            _ if mistake.span().is_some() => mistake,
            Some(used) if !self.files.exists(path) => mistake.at(&text.span, "used here").help(format!(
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

pub(super) fn two_scores(again: &Span, first: &Span) -> Diagnostic {
    let help = match Arc::ptr_eq(&again.source, &first.source) {
        true => "keep one; to rank by two things, weigh them, as in `maximize 100 * gems + fuel`",
        false => "give the spec that uses both a score of its own, which replaces theirs",
    };
    Diagnostic::new(Code::BadScore, "the spec has two scores")
        .at(again, "again here")
        .at(first, "first here")
        .help(help)
}
