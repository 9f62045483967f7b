//! `puz new`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::console::Console;
use super::output::{self, Replacing};
use super::overwrite::Overwrite;
use super::{Outcome, Status, load};
use crate::language::check::imports::{beside, names_a_file};
use crate::language::syntax::{self, tree::Body};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Source;

const TEMPLATE: &str = include_str!("template.puz");

/// Start a spec of your own
#[derive(Args)]
#[command(after_help = "Examples:
  puz new mine                   a small, commented puzzle in mine.puz
  puz new ice --from sokoban     a copy of a bundled spec in ice.puz")]
pub struct New {
    /// The file to make; .puz is added if it is missing
    name: PathBuf,

    /// Copy this bundled spec or file
    #[arg(long, value_name = "SPEC")]
    from: Option<PathBuf>,

    #[command(flatten)]
    overwrite: Overwrite,
}

impl New {
    pub fn run(self, console: &mut Console) -> Outcome {
        let path = if self.name.extension().is_some_and(|extension| extension == "puz") {
            self.name
        } else {
            self.name.with_added_extension("puz")
        };
        let text = match &self.from {
            Some(spec) => copy(&load::spec_source(spec)?, &path)?,
            None => TEMPLATE.replacen("Untitled", &title(&path), 1),
        };
        let is_empty = path.metadata().is_ok_and(|facts| facts.is_file() && facts.len() == 0);
        let replacing = if self.overwrite.force || is_empty { Replacing::Anything } else { Replacing::Nothing };
        output::write(&path, replacing, |file| file.write_all(text.as_bytes()))?;
        let name = path.display().to_string();
        let typed = if name.contains(' ') { format!("\"{name}\"") } else { name.clone() };
        console.say(&format!("Made {name}. Try `puz solve {typed}` and `puz play {typed}`.\n"));
        Ok(Status::Answered)
    }
}

/// A spec's text, unless it would no longer find the files that it uses.
fn copy(source: &Arc<Source>, to: &Path) -> Result<String, Diagnostic> {
    for statement in syntax::parse(source, &mut Vec::new()) {
        if let (Body::Use(text, _), Some(from)) = (&statement.body, &source.path)
            && let name = text.value()
            && names_a_file(&name)
            && beside(Some(from), &name).exists()
            && !beside(Some(to), &name).exists()
        {
            return Err(Diagnostic::new(Code::CannotWrite, format!("a copy in `{}` would not work", to.display()))
                .at(&text.span, "looked for beside the spec")
                .help("make the copy in the same folder, or copy this file there first"));
        }
    }
    Ok(source.text.clone())
}

fn title(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| c.is_control() || "\\\"_-".contains(c), " ")
}
