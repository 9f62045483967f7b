//! The files that the editor has open, which stand in for those on disk, and the URIs that name them.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gen_lsp_types::{Location, Uri};
use lsp_server::ErrorCode;
use percent_encoding::percent_decode_str;
use url::Url;

use super::costs::Cost;
use super::positions::Positions;
use super::{Reply, error};
use crate::app::editing::Analysis;
use crate::host::{Disk, Files};
use crate::language::spec::Spec;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Source, Span};

/// What all spellings of one URI share (RFC 3986, section 6.2): the segments of its normal form, unescaped.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(Vec<Vec<u8>>);

impl Address {
    pub fn of(uri: &Uri) -> Address {
        let normal = Url::parse(&uri.0).map_or_else(|_| uri.0.clone(), String::from);
        Address(normal.split('/').map(|segment| percent_decode_str(segment).collect()).collect())
    }
}

/// `None` for a text that is in no local file.
fn path_of(uri: &Uri) -> Option<PathBuf> {
    Url::parse(&uri.0).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// One path for a file, by whatever links it is reached. The file need not be saved yet.
pub fn identity(path: &Path) -> PathBuf {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.to_owned())
}

/// One version of a file, checked.
pub struct Checked {
    pub uri: Uri,
    pub analysis: Analysis,
    pub positions: Positions,
    /// One for each level, filled in by the searcher.
    pub costs: Vec<OnceLock<Cost>>,
    /// The identities of the files that it uses, or tries to.
    used: Vec<PathBuf>,
}

pub struct Document {
    /// As the editor spelt it.
    pub uri: Uri,
    pub version: i32,
    text: String,
    file: Option<PathBuf>,
    /// Made when first needed.
    checked: OnceCell<Arc<Checked>>,
}

#[derive(Default)]
pub struct Workspace {
    documents: BTreeMap<Address, Document>,
}

/// The open files, laid over the disk.
struct Overlay<'a> {
    workspace: &'a Workspace,
    used: RefCell<Vec<PathBuf>>,
}

impl Files for Overlay<'_> {
    fn open(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        self.used.borrow_mut().push(identity(path));
        self.workspace.document_at(path).map_or_else(|| Disk.open(path), |document| Ok(in_file(path, &document.text)))
    }

    fn exists(&self, path: &Path) -> bool {
        self.workspace.document_at(path).is_some() || Disk.exists(path)
    }
}

fn in_file(path: &Path, text: &str) -> Arc<Source> {
    Source::at(path.display().to_string(), text, Some(path.to_owned()))
}

impl Workspace {
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.values()
    }

    /// The files that the open ones use, as far as those have been checked.
    pub fn used(&self) -> impl Iterator<Item = &PathBuf> {
        self.documents().filter_map(|document| document.checked.get()).flat_map(|checked| &checked.used)
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        let (address, file) = (Address::of(&uri), path_of(&uri).map(|path| identity(&path)));
        let uri = self.documents.remove(&address).map_or(uri, |earlier| earlier.uri);
        self.documents.insert(address, Document { uri, version, text, file, checked: OnceCell::new() });
    }

    pub fn close(&mut self, uri: &Uri) -> Option<Document> {
        self.documents.remove(&Address::of(uri))
    }

    /// Has the files that use a changed one checked again. Tells whether there are any.
    pub fn forget_users_of(&mut self, uri: &Uri) -> bool {
        let Some(changed) = path_of(uri).map(|path| identity(&path)) else { return false };
        let uses_it = |document: &&mut Document| document.checked.get().is_some_and(|own| own.used.contains(&changed));
        self.documents.values_mut().filter(uses_it).filter_map(|user| user.checked.take()).count() > 0
    }

    /// Whether this is what is known of an open file, and not of an earlier version or of a file on disk.
    pub fn is_current(&self, checked: &Arc<Checked>) -> bool {
        let current = self.documents.get(&Address::of(&checked.uri)).and_then(|document| document.checked.get());
        current.is_some_and(|current| Arc::ptr_eq(current, checked))
    }

    pub fn check(&self, document: &Document) -> Arc<Checked> {
        Arc::clone(document.checked.get_or_init(|| self.check_text(&document.uri, &document.text)))
    }

    /// Any file, open or not.
    pub fn checked(&self, uri: &Uri) -> Reply<Arc<Checked>> {
        if let Some(document) = self.documents.get(&Address::of(uri)) {
            return Ok(self.check(document));
        }
        let failure = |message: &str| error(ErrorCode::RequestFailed, message);
        let path = path_of(uri).ok_or_else(|| failure(&format!("`{}` is neither open nor a file", uri.0)))?;
        Ok(match self.document_at(&path) {
            Some(document) => self.check_text(uri, &document.text),
            None => self.check_text(uri, &Disk.open(&path).map_err(|mistake| failure(&mistake.message))?.text),
        })
    }

    fn document_at(&self, path: &Path) -> Option<&Document> {
        let file = Some(identity(path));
        self.documents().find(|document| document.file == file)
    }

    fn check_text(&self, uri: &Uri, text: &str) -> Arc<Checked> {
        let source = path_of(uri).map_or_else(|| Source::new(&uri.0, text), |path| in_file(&path, text));
        let files = Overlay { workspace: self, used: RefCell::default() };
        let analysis = Analysis::new(Spec::load_with(&source, None, &files));
        let costs = analysis.levels.iter().map(|_| OnceLock::new()).collect();
        let positions = Positions::new(&source, text);
        Arc::new(Checked { uri: uri.clone(), analysis, positions, costs, used: files.used.take() })
    }

    /// The editor's own URI for an open file. Another is named by the path that led to it, links and all.
    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        if let Some(document) = self.document_at(path) {
            return Some(document.uri.clone());
        }
        // Parsing takes out `..`, which changes the meaning after a link to a folder.
        let plain = Url::parse(Url::from_file_path(path).ok()?.as_str()).ok()?;
        let file = path.canonicalize().ok()?;
        let is_the_same = plain.to_file_path().is_ok_and(|plain| identity(&plain) == file);
        Some(Uri(if is_the_same { plain } else { Url::from_file_path(file).ok()? }.into()))
    }

    /// A place that checking a file has met. `None` if it is in a bundled spec, which no editor can open.
    pub fn location(&self, checked: &Checked, span: &Span) -> Option<Location> {
        if checked.analysis.is_own(span) {
            return Some(Location { uri: checked.uri.clone(), range: checked.positions.range(span) });
        }
        let path = span.source.path.as_ref()?;
        let typed = self.document_at(path).map_or("", |document| &document.text);
        Some(Location { uri: self.uri_of(path)?, range: Positions::new(&span.source, typed).range(span) })
    }
}
