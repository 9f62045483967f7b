//! The open files, and which part answers which message.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use lsp_server::{ErrorCode, Notification, Request, RequestId, ResponseError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::costs::{self, Searcher, Ticket};
use super::places::{Position, Range};
use super::transport::{self, error};
use super::{Ending, completion, diagnostics, navigation};

type Reply<T = Value> = Result<T, ResponseError>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Running(HintDelivery),
    ShutDown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HintDelivery {
    /// A request gets what is known, and the editor is told to ask again as more is found.
    Refreshed,
    /// The editor cannot be told, so its request waits for the searches.
    Awaited,
}

#[derive(Default)]
struct Document {
    text: String,
    version: Value,
    /// Made when first needed.
    analysis: Option<Arc<Analysis>>,
    published: Option<Vec<Value>>,
    ticket: Ticket,
}

/// A request for inlay hints that waits for its searches.
struct Waiting {
    id: RequestId,
    analysis: Arc<Analysis>,
    range: Range,
    _ticket: Ticket,
}

pub struct Server<'a> {
    output: &'a mut dyn Write,
    searcher: Searcher,
    phase: Phase,
    documents: BTreeMap<String, Document>,
    waiting: Vec<Waiting>,
    refreshes: u64,
}

fn field<T: DeserializeOwned>(params: &Value, pointer: &str) -> Reply<T> {
    T::deserialize(params.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|fault| error(ErrorCode::InvalidParams, format!("{pointer}: {fault}")))
}

/// A fault in puz spoils one answer, and not the editor's whole connection.
fn guarded<T>(work: impl FnOnce() -> Reply<T>) -> Reply<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(error(ErrorCode::InternalError, "a fault in puz; please report it with the spec")))
}

impl Document {
    fn analysis(&mut self, uri: &str) -> Arc<Analysis> {
        Arc::clone(self.analysis.get_or_insert_with(|| Arc::new(Analysis::new(uri, &self.text))))
    }
}

impl<'a> Server<'a> {
    pub fn new(output: &'a mut dyn Write, searcher: Searcher) -> Server<'a> {
        let (documents, waiting) = Default::default();
        Server { output, searcher, phase: Phase::Starting, documents, waiting, refreshes: 0 }
    }

    pub fn ending(&self) -> Ending {
        if self.phase == Phase::ShutDown { Ending::Orderly } else { Ending::WithoutShutdown }
    }

    pub fn refuse_unreadable(&mut self, error: &ResponseError) -> io::Result<()> {
        transport::write(self.output, json!({ "id": null, "error": error }))
    }

    fn reply(&mut self, id: &RequestId, reply: Reply) -> io::Result<()> {
        let message = match reply {
            Ok(result) => json!({ "id": id, "result": result }),
            Err(error) => json!({ "id": id, "error": error }),
        };
        transport::write(self.output, message)
    }

    fn notify(&mut self, method: &str, params: Value) -> io::Result<()> {
        transport::write(self.output, json!({ "method": method, "params": params }))
    }

    fn log(&mut self, error: &ResponseError) -> io::Result<()> {
        self.notify("window/logMessage", json!({ "type": 1, "message": error.message }))
    }

    pub fn respond(&mut self, request: Request) -> io::Result<()> {
        if request.method == "shutdown" {
            self.give_up(ErrorCode::RequestCanceled, |_| true)?;
        }
        guarded(|| self.answer(&request)).transpose().map_or(Ok(()), |reply| self.reply(&request.id, reply))
    }

    /// `None` if the answer comes later.
    fn answer(&mut self, Request { id, method, params }: &Request) -> Reply<Option<Value>> {
        let delivery = match (self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => return Ok(Some(self.initialize(params))),
            (Phase::Starting, _) => return Err(error(ErrorCode::ServerNotInitialized, "send `initialize` first")),
            (Phase::ShutDown, _) => return Err(error(ErrorCode::InvalidRequest, "the server is shut down")),
            (Phase::Running(delivery), _) => delivery,
        };
        let mut at_cursor = |answer: &dyn Fn(&Analysis, usize) -> Option<Value>| {
            let analysis = self.analysis(params)?;
            Ok(answer(&analysis, field::<Position>(params, "/position")?.offset(analysis.source())).into())
        };
        let result = match method.as_str() {
            "textDocument/hover" => at_cursor(&navigation::hover),
            "textDocument/definition" => at_cursor(&navigation::definition),
            "textDocument/references" => at_cursor(&|analysis, offset| {
                navigation::references(analysis, offset, params["context"]["includeDeclaration"] == true)
            }),
            "textDocument/completion" => at_cursor(&|analysis, offset| Some(completion::complete(analysis, offset))),
            "textDocument/codeAction" => {
                Ok(diagnostics::quick_fixes(&*self.analysis(params)?, field(params, "/range")?))
            }
            "textDocument/inlayHint" => return self.inlay_hints(id, params, delivery),
            "shutdown" => {
                self.phase = Phase::ShutDown;
                self.documents.clear();
                Ok(Value::Null)
            }
            "initialize" => Err(error(ErrorCode::InvalidRequest, "the server is running already")),
            _ => Err(error(ErrorCode::MethodNotFound, format!("puz does not answer `{method}`"))),
        };
        result.map(Some)
    }

    fn initialize(&mut self, params: &Value) -> Value {
        const WHOLE_TEXT: u8 = 1;
        let can_refresh = params["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true;
        self.phase = Phase::Running(if can_refresh { HintDelivery::Refreshed } else { HintDelivery::Awaited });
        json!({
            "serverInfo": { "name": "puz", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "completionProvider": { "triggerCharacters": ["\""] },
                "codeActionProvider": { "codeActionKinds": ["quickfix"] },
                "inlayHintProvider": true,
            },
        })
    }

    fn document(&mut self, uri: &str) -> Reply<&mut Document> {
        self.documents.get_mut(uri).ok_or_else(|| error(ErrorCode::InvalidParams, format!("`{uri}` is not open")))
    }

    fn analysis(&mut self, params: &Value) -> Reply<Arc<Analysis>> {
        let uri: String = field(params, "/textDocument/uri")?;
        Ok(self.document(&uri)?.analysis(&uri))
    }

    fn inlay_hints(&mut self, id: &RequestId, params: &Value, delivery: HintDelivery) -> Reply<Option<Value>> {
        let (analysis, range) = (self.analysis(params)?, field(params, "/range")?);
        let levels = costs::unsearched(&analysis, range);
        match delivery {
            _ if levels.is_empty() => {}
            HintDelivery::Refreshed => self.searcher.order(&analysis, levels, &self.documents[&analysis.uri].ticket),
            HintDelivery::Awaited => {
                let ticket = Ticket::default();
                self.searcher.order(&analysis, levels, &ticket);
                self.waiting.push(Waiting { id: id.clone(), analysis, range, _ticket: ticket });
                return Ok(None);
            }
        }
        Ok(Some(costs::hints(&analysis, range)))
    }

    pub fn announce_costs(&mut self) -> io::Result<()> {
        let is_ready = |waiting: &mut Waiting| costs::unsearched(&waiting.analysis, waiting.range).is_empty();
        for ready in self.waiting.extract_if(.., is_ready).collect::<Vec<_>>() {
            self.reply(&ready.id, Ok(costs::hints(&ready.analysis, ready.range)))?;
        }
        self.refresh_hints()
    }

    fn refresh_hints(&mut self) -> io::Result<()> {
        if self.phase != Phase::Running(HintDelivery::Refreshed) {
            return Ok(());
        }
        self.refreshes += 1;
        transport::write(self.output, json!({ "id": self.refreshes, "method": "workspace/inlayHint/refresh" }))
    }

    fn give_up(&mut self, code: ErrorCode, is_meant: impl Fn(&Waiting) -> bool) -> io::Result<()> {
        let given_up: Vec<Waiting> = self.waiting.extract_if(.., |waiting| is_meant(waiting)).collect();
        given_up.into_iter().try_for_each(|waiting| self.reply(&waiting.id, Err(error(code, "the search was ended"))))
    }

    pub fn take_note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let uri = params["textDocument"]["uri"].as_str();
        match (self.phase, method.as_str(), uri) {
            (Phase::Starting | Phase::ShutDown, ..) => Ok(()),
            (_, "$/cancelRequest", _) => {
                self.give_up(ErrorCode::RequestCanceled, |waiting| json!(waiting.id) == params["id"])
            }
            (_, "textDocument/didOpen", Some(uri)) => self.set_text(uri, &params, &params["textDocument"]),
            (_, "textDocument/didChange", Some(uri)) => {
                let last = params["contentChanges"].as_array().and_then(|changes| changes.last());
                self.set_text(uri, &params, last.filter(|change| change["range"].is_null()).unwrap_or(&Value::Null))
            }
            (_, "textDocument/didSave", Some(uri)) => self.check_users_again(uri),
            (_, "textDocument/didClose", Some(uri)) => {
                self.forget_analysis(uri)?;
                self.documents.remove(uri);
                self.notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": [] }))
            }
            _ => Ok(()),
        }
    }

    fn set_text(&mut self, uri: &str, params: &Value, content: &Value) -> io::Result<()> {
        let Some(text) = content["text"].as_str() else {
            return self.log(&error(ErrorCode::InvalidParams, format!("the whole text of `{uri}` is missing")));
        };
        let version = params["textDocument"]["version"].clone();
        self.documents.insert(uri.to_owned(), Document { text: text.to_owned(), version, ..Document::default() });
        self.forget_analysis(uri)
    }

    fn forget_analysis(&mut self, uri: &str) -> io::Result<()> {
        if let Some(document) = self.documents.get_mut(uri) {
            (document.analysis, document.ticket) = (None, Ticket::default());
        }
        self.give_up(ErrorCode::ContentModified, |waiting| waiting.analysis.uri == uri)
    }

    /// `use` reads from the disk, so a save can change what any other file with a `use` means.
    fn check_users_again(&mut self, saved: &str) -> io::Result<()> {
        let analyses = self.documents.values().filter_map(|document| document.analysis.clone());
        let users: Vec<_> = analyses.filter(|other| other.uri != saved && other.uses().next().is_some()).collect();
        users.iter().try_for_each(|user| self.forget_analysis(&user.uri))?;
        if users.is_empty() { Ok(()) } else { self.refresh_hints() }
    }

    /// Sends the diagnostics of each file whose text or diagnostics have changed.
    pub fn publish(&mut self) -> io::Result<()> {
        let mut news = Vec::new();
        for (uri, document) in &mut self.documents {
            let found = guarded(|| Ok(diagnostics::all(&document.analysis(uri)))).unwrap_or_else(|fault| {
                let start = Position { line: 0, character: 0 };
                vec![json!({ "range": Range { start, end: start }, "severity": 1, "message": fault.message })]
            });
            if document.published.as_ref() != Some(&found) {
                news.push(json!({ "uri": uri, "version": document.version, "diagnostics": found }));
                document.published = Some(found);
            }
        }
        news.into_iter().try_for_each(|params| self.notify("textDocument/publishDiagnostics", params))
    }
}
