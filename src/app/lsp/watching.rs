//! Asks the editor to tell of changes to the files that specs use, which it does only when asked.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use super::client::Abilities;

/// Covers most files from the start, and also those that are yet to be made.
const SPECS: &str = "**/*.puz";

#[derive(Default)]
pub struct Watching {
    has_begun: bool,
    files: BTreeSet<PathBuf>,
}

impl Watching {
    /// The parameters of `client/registerCapability` for those of the files that are new, if there is need of it.
    pub fn registration<'p>(&mut self, used: impl Iterator<Item = &'p PathBuf>, abilities: Abilities) -> Option<Value> {
        let mut patterns = Vec::new();
        if !std::mem::replace(&mut self.has_begun, true) {
            patterns.push(json!(SPECS));
        }
        for path in used {
            if self.files.insert(path.clone()) {
                patterns.extend(pattern(path, abilities));
            }
        }
        if patterns.is_empty() || !abilities.watching {
            return None;
        }

        let watchers: Vec<Value> = patterns.into_iter().map(|pattern| json!({ "globPattern": pattern })).collect();
        Some(json!({ "registrations": [{
            "id": format!("used-files-{}", self.files.len()),
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": watchers },
        }] }))
    }
}

fn pattern(path: &Path, abilities: Abilities) -> Option<Value> {
    // The protocol's globs have no escapes. One that matches more does no harm.
    let name = path.file_name()?.to_str()?.replace(['*', '[', ']', '{', '}', ','], "?");
    if abilities.watching_anywhere {
        return Some(json!({ "baseUri": Url::from_directory_path(path.parent()?).ok()?.as_str(), "pattern": name }));
    }
    (!name.ends_with(".puz")).then(|| json!(format!("**/{name}")))
}
