//! `puz new`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::Console;
use super::{Outcome, Status, files, load};
use crate::diagnostic::{Code, Diagnostic};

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
}

impl New {
    pub fn run(self, console: &mut Console) -> Outcome {
        let path = if self.name.extension().is_some_and(|extension| extension == "puz") {
            self.name
        } else {
            self.name.with_added_extension("puz")
        };
        let text = match &self.from {
            Some(spec) => load::spec_source(spec)?.text.clone(),
            None => TEMPLATE.replacen("Untitled", &title(&path), 1),
        };
        File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
            match error.kind() {
                ErrorKind::AlreadyExists => {
                    Diagnostic::new(Code::CannotWrite, format!("`{}` is there already", path.display()))
                        .help("choose another name")
                }
                _ => files::cannot_write(&path, &error),
            }
        })?;
        let name = path.display().to_string();
        let typed = if name.contains(' ') { format!("\"{name}\"") } else { name.clone() };
        console.say(&format!("Made {name}. Try `puz solve {typed}` and `puz play {typed}`.\n"));
        Ok(Status::Answered)
    }
}

fn title(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| c.is_control() || "\\\"_-".contains(c), " ")
}
