//! The server's life, and which part answers which message.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use gen_lsp_types::{self as lsp, LspNotificationMethod as Note, LspRequestMethod as Method, Range, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::client::{self, Abilities};
use super::costs::{self, Searcher, Ticket};
use super::language::{self, Answers};
use super::transport::Refusal;
use super::watching::Watching;
use super::workspace::{Address, Checked, Workspace};
use super::{Ending, Reply, error};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

/// A request for inlay hints whose searches are not done. They end when this is dropped.
struct Order {
    id: RequestId,
    file: Arc<Checked>,
    range: Range,
    delivery: Delivery,
    _ticket: Ticket,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Delivery {
    /// The request got what was known, and the editor is told to ask again as more is found.
    Refreshed,
    Awaited,
}

pub struct Server<'a> {
    output: &'a mut dyn Write,
    phase: Phase,
    abilities: Abilities,
    /// The id of the editor's process.
    editor: Option<u32>,
    workspace: Workspace,
    /// The last diagnostics sent for each file, since its text last changed.
    published: BTreeMap<Address, Vec<lsp::Diagnostic>>,
    /// Something has happened that may change the diagnostics.
    has_news: bool,
    searcher: Searcher,
    orders: Vec<Order>,
    are_costs_stale: bool,
    watching: Watching,
    /// How many the server has sent.
    requests: i32,
}

/// A fault in puz spoils one answer, and not the editor's whole connection.
fn guarded<T>(work: impl FnOnce() -> Reply<T>) -> Reply<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(error(ErrorCode::InternalError, "a fault in puz; please report it with the spec")))
}

/// Parameters as their type. Fields that the protocol requires, but that puz can do without, may be left out.
fn typed<T: DeserializeOwned>(mut params: Value) -> Reply<T> {
    let needless = [
        ("/textDocument", "languageId", json!("puz")),
        ("/textDocument", "version", json!(0)),
        ("", "context", json!({})),
        ("/context", "includeDeclaration", json!(false)),
        ("/context", "diagnostics", json!([])),
        ("/context", "triggerKind", json!(1)),
    ];
    for (owner, field, default) in needless {
        if let Some(Value::Object(fields)) = params.pointer_mut(owner)
            && fields.get(field).is_none_or(Value::is_null)
        {
            fields.insert(field.to_owned(), default);
        }
    }
    serde_json::from_value(params).map_err(|fault| error(ErrorCode::InvalidParams, fault))
}

fn handle<R: lsp::Request>(params: Value, answer: impl FnOnce(R::Params) -> Reply<R::Result>) -> Reply<Value> {
    Ok(json!(answer(typed(params)?)?))
}

impl<'a> Server<'a> {
    pub fn new(output: &'a mut dyn Write, searcher: Searcher, editor: Option<u32>) -> Server<'a> {
        Server {
            output,
            phase: Phase::Starting,
            abilities: Abilities::default(),
            editor: client::visible(editor),
            workspace: Workspace::default(),
            published: BTreeMap::new(),
            has_news: false,
            searcher,
            orders: Vec::new(),
            are_costs_stale: false,
            watching: Watching::default(),
            requests: 0,
        }
    }

    pub fn ending(&self) -> Ending {
        if self.phase == Phase::ShutDown { Ending::Orderly } else { Ending::WithoutShutdown }
    }

    pub fn has_lost_its_editor(&self) -> bool {
        self.editor.is_some_and(client::has_ended)
    }

    pub fn refuse(&mut self, refusal: &Refusal) -> io::Result<()> {
        refusal.write(self.output)
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }

    fn reply(&mut self, id: RequestId, response_result: Reply<Value>) -> io::Result<()> {
        self.send(Response { id, response_result })
    }

    fn notify<N: lsp::Notification>(&mut self, params: N::Params) -> io::Result<()> {
        self.send(Notification::new(N::METHOD.into(), params))
    }

    pub fn respond(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let reply = match (self.phase, Method::from(method.as_str())) {
            (Phase::Starting, Method::Initialize) => Ok(json!(self.initialize(&params))),
            (Phase::Starting, _) => Err(error(ErrorCode::ServerNotInitialized, "send `initialize` first")),
            (Phase::ShutDown, _) => Err(error(ErrorCode::InvalidRequest, "the server is shut down")),
            (Phase::Running, Method::Initialize) => Err(error(ErrorCode::InvalidRequest, "the server runs already")),
            (Phase::Running, Method::Shutdown) => {
                self.give_up(ErrorCode::RequestFailed, |_, _| true)?;
                (self.phase, self.workspace, self.are_costs_stale) = (Phase::ShutDown, Workspace::default(), false);
                Ok(Value::Null)
            }
            (Phase::Running, Method::TextDocumentInlayHint) => {
                match guarded(|| self.inlay_hints(&id, typed(params)?)).transpose() {
                    Some(hints) => hints.map(|hints| json!(hints)),
                    None => return Ok(()),
                }
            }
            (Phase::Running, method) => guarded(|| self.answer(&method, params)),
        };
        self.reply(id, reply)
    }

    fn initialize(&mut self, params: &Value) -> lsp::InitializeResult {
        self.phase = Phase::Running;
        self.abilities = Abilities::declared(&params["capabilities"]);
        self.editor = self.editor.or(client::visible(params["processId"].as_u64().and_then(|id| id.try_into().ok())));
        let info = lsp::ServerInfo { name: "puz".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        lsp::InitializeResult { capabilities: language::capabilities(), server_info: Some(info) }
    }

    fn about(&self, file: Arc<Checked>) -> Answers<'_> {
        Answers { workspace: &self.workspace, abilities: self.abilities, file }
    }

    fn answer(&self, method: &Method, params: Value) -> Reply<Value> {
        let about = |document: lsp::TextDocumentIdentifier| Ok(self.about(self.workspace.checked(&document.uri)?));
        match method {
            Method::TextDocumentHover => handle::<lsp::HoverRequest>(params, |params| {
                let at = params.text_document_position_params;
                Ok(about(at.text_document)?.hover(at.position))
            }),
            Method::TextDocumentDefinition => handle::<lsp::DefinitionRequest>(params, |params| {
                let at = params.text_document_position_params;
                Ok(about(at.text_document)?.definition(at.position))
            }),
            Method::TextDocumentReferences => handle::<lsp::ReferencesRequest>(params, |params| {
                let at = params.text_document_position_params;
                Ok(about(at.text_document)?.references(at.position, params.context))
            }),
            Method::TextDocumentCompletion => handle::<lsp::CompletionRequest>(params, |params| {
                let at = params.text_document_position_params;
                Ok(Some(about(at.text_document)?.completion(at.position)))
            }),
            Method::TextDocumentCodeAction => handle::<lsp::CodeActionRequest>(params, |params| {
                Ok(Some(about(params.text_document)?.quick_fixes(params.range, params.context.only.as_deref())))
            }),
            Method::TextDocumentSemanticTokensFull => handle::<lsp::SemanticTokensRequest>(params, |params| {
                Ok(Some(about(params.text_document)?.semantic_tokens()))
            }),
            _ => Err(error(ErrorCode::MethodNotFound, format!("puz does not answer `{method}`"))),
        }
    }

    /// `None` if the answer comes later.
    fn inlay_hints(&mut self, id: &RequestId, params: lsp::InlayHintParams) -> Reply<Option<Vec<lsp::InlayHint>>> {
        let (file, range) = (self.workspace.checked(&params.text_document.uri)?, params.range);
        let hints = costs::hints(&file, range);
        if costs::are_known(&file, range) {
            return Ok(Some(hints));
        }
        // Nothing is kept of a file that is not open, so asking again would not help.
        let can_refresh = self.abilities.refresh && self.workspace.is_current(&file);
        let delivery = if can_refresh { Delivery::Refreshed } else { Delivery::Awaited };
        let ticket = self.searcher.order(&file, range);
        self.orders.push(Order { id: id.clone(), file, range, delivery, _ticket: ticket });
        Ok(can_refresh.then_some(hints))
    }

    pub fn announce_costs(&mut self) -> io::Result<()> {
        (self.has_news, self.are_costs_stale) = (true, self.phase == Phase::Running);
        let done: Vec<Order> = self.orders.extract_if(.., |order| costs::are_known(&order.file, order.range)).collect();
        let mut awaited = done.into_iter().filter(|order| order.delivery == Delivery::Awaited);
        awaited.try_for_each(|order| self.reply(order.id, Ok(json!(costs::hints(&order.file, order.range)))))
    }

    /// One request for all the costs that have changed since the last.
    pub fn refresh_costs(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.are_costs_stale) || !self.abilities.refresh {
            return Ok(());
        }
        self.ask(Method::WorkspaceInlayHintRefresh, Value::Null)
    }

    fn ask(&mut self, method: Method, params: Value) -> io::Result<()> {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), method.into(), params))
    }

    fn watch_used_files(&mut self) -> io::Result<()> {
        match self.watching.registration(self.workspace.used(), self.abilities) {
            Some(params) if self.phase == Phase::Running => self.ask(Method::ClientRegisterCapability, params),
            _ => Ok(()),
        }
    }

    fn give_up(&mut self, code: ErrorCode, is_meant: impl Fn(&Order, &Workspace) -> bool) -> io::Result<()> {
        let ended: Vec<Order> = self.orders.extract_if(.., |order| is_meant(order, &self.workspace)).collect();
        let mut awaited = ended.into_iter().filter(|order| order.delivery == Delivery::Awaited);
        awaited.try_for_each(|order| self.reply(order.id, Err(error(code, "the search was ended"))))
    }

    pub fn take_note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        match Note::from(method.as_str()) {
            _ if self.phase != Phase::Running => Ok(()),
            Note::Initialized => self.watch_used_files(),
            Note::CancelRequest => self.give_up(ErrorCode::RequestCanceled, |order, _| json!(order.id) == params["id"]),
            note => match self.changed_files(&note, params) {
                Ok(changed) => changed.into_iter().try_for_each(|uri| self.take_change(&note, uri)),
                Err(fault) => self.notify::<lsp::LogMessageNotification>(lsp::LogMessageParams {
                    kind: lsp::MessageType::Error,
                    message: format!("{method}: {}", fault.message),
                }),
            },
        }
    }

    /// The files that a notification is about, with their new texts taken in.
    fn changed_files(&mut self, note: &Note, params: Value) -> Reply<Vec<Uri>> {
        let (uri, version, text) = match note {
            Note::TextDocumentDidOpen => {
                let document = typed::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                (document.uri, document.version, document.text)
            }
            Note::TextDocumentDidChange => {
                use lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument as Whole;
                let lsp::DidChangeTextDocumentParams { text_document, mut content_changes } = typed(params)?;
                let Some(Whole(whole)) = content_changes.pop() else {
                    return Err(error(ErrorCode::InvalidParams, "the whole text is missing"));
                };
                (text_document.text_document_identifier.uri, text_document.version, whole.text)
            }
            Note::TextDocumentDidSave | Note::TextDocumentDidClose => {
                return Ok(vec![typed::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri]);
            }
            Note::WorkspaceDidChangeWatchedFiles => {
                let changes = typed::<lsp::DidChangeWatchedFilesParams>(params)?.changes;
                return Ok(changes.into_iter().map(|change| change.uri).collect());
            }
            _ => return Ok(Vec::new()),
        };
        self.published.remove(&Address::of(&uri));
        self.workspace.set_text(uri.clone(), version, text);
        Ok(vec![uri])
    }

    fn take_change(&mut self, note: &Note, uri: Uri) -> io::Result<()> {
        self.has_news = true;
        self.are_costs_stale |= self.workspace.forget_users_of(&uri);
        if *note == Note::TextDocumentDidClose {
            let uri = self.workspace.close(&uri).map_or(uri, |document| document.uri);
            let params = lsp::PublishDiagnosticsParams { uri, version: None, diagnostics: Vec::new() };
            self.notify::<lsp::PublishDiagnosticsNotification>(params)?;
        }
        self.give_up(ErrorCode::ContentModified, |order, workspace| !workspace.is_current(&order.file))
    }

    /// Sends the diagnostics of each file whose text or diagnostics have changed.
    pub fn publish(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.has_news) {
            return Ok(());
        }
        let mut news = Vec::new();
        for document in self.workspace.documents() {
            let found = guarded(|| Ok(self.about(self.workspace.check(document)).diagnostics()));
            let diagnostics = found.unwrap_or_else(|fault| {
                vec![lsp::Diagnostic { message: lsp::Message::String(fault.message), ..Default::default() }]
            });
            if self.published.insert(Address::of(&document.uri), diagnostics.clone()).as_ref() != Some(&diagnostics) {
                let (uri, version) = (document.uri.clone(), Some(document.version));
                news.push(lsp::PublishDiagnosticsParams { uri, version, diagnostics });
            }
        }
        self.watch_used_files()?;
        news.into_iter().try_for_each(|params| self.notify::<lsp::PublishDiagnosticsNotification>(params))
    }
}
