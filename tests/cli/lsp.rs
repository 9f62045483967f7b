//! `puz lsp`, spoken to as an editor does: over standard input and output.

use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::{PUZ, Sandbox};

/// Only a failing test waits so long.
const PATIENCE: Duration = Duration::from_secs(60);

const FROGS: &str = r#"piece Frog "🐸"
counter hops 0..9
move hop right: [f:Frog .] -> [. f] set hops = hops + 1
goal Frog at (1, 3)
level: "🐸.." expect 2
level: "🐸." expect 5
"#;

/// Its states are far too many for any search to end.
const ENDLESS: &str = "counter n 0..999999999999\nmove add: set n = n + 1\ngoal n == 999999999999\nlevel:\n";

struct Editor {
    sandbox: Sandbox,
    server: Child,
    incoming: Receiver<Value>,
    last_id: i32,
}

impl Editor {
    fn start(capabilities: Value) -> Editor {
        let sandbox = Sandbox::new();
        let mut server = sandbox.command(PUZ).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Some(message) = read_message(&mut output) {
                let _ = sender.send(message);
            }
        });
        let mut editor = Editor { sandbox, server, incoming, last_id: 0 };
        let answer = editor.request("initialize", json!({ "capabilities": capabilities }));
        assert_eq!(answer["result"]["serverInfo"]["name"], "puz");
        editor.notify("initialized", json!({}));
        editor
    }

    fn with(text: &str) -> Editor {
        let mut editor = Editor::start(json!({}));
        editor.open(text);
        editor
    }

    fn uri(&self, name: &str) -> String {
        let folder = self.sandbox.path("").canonicalize().unwrap();
        format!("file://{}", folder.join(name).display()).replace(' ', "%20")
    }

    fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.incoming.recv_timeout(PATIENCE).unwrap()).find(is_wanted).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> i32 {
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    fn answer(&mut self, id: i32) -> Value {
        self.receive(|message| message["id"] == id && message["method"].is_null())
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.answer(id)
    }

    fn diagnostics(&mut self) -> Vec<Value> {
        let message = self.receive(|message| message["method"] == "textDocument/publishDiagnostics");
        message["params"]["diagnostics"].as_array().unwrap().clone()
    }

    fn open(&mut self, text: &str) -> Vec<Value> {
        let document = json!({ "uri": self.uri("main.puz"), "languageId": "puz", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics()
    }

    fn change(&mut self, text: &str) {
        let document = json!({ "uri": self.uri("main.puz"), "version": 2 });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    fn at(&mut self, method: &str, line: usize, character: usize) -> Value {
        let params = json!({
            "textDocument": { "uri": self.uri("main.puz") },
            "position": { "line": line, "character": character },
        });
        let answer = self.request(&format!("textDocument/{method}"), params);
        assert!(answer["error"].is_null(), "{method} at {line}:{character}: {answer}");
        answer["result"].clone()
    }

    fn ask_of_all(&mut self, method: &str) -> i32 {
        let end = json!({ "line": 999, "character": 0 });
        let range = json!({ "start": { "line": 0, "character": 0 }, "end": end });
        let params = json!({ "textDocument": { "uri": self.uri("main.puz") }, "range": range });
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn of_all(&mut self, method: &str) -> Value {
        let id = self.ask_of_all(method);
        self.answer(id)["result"].clone()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn read_message(output: &mut impl std::io::BufRead) -> Option<Value> {
    let mut header = String::new();
    for _ in 0..2 {
        output.read_line(&mut header).ok()?;
    }
    let mut body = vec![0; header.trim().strip_prefix("Content-Length: ")?.parse().ok()?];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

fn range(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

fn labels(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect()
}

#[test]
fn a_typo_is_reported_in_utf16_columns_and_its_quick_fix_mends_it() {
    let mut editor = Editor::start(json!({}));
    let mistyped = FROGS.replace("goal Frog", "goal some(\"🐸\") and Forg").replace('\n', "\r\n");
    let found = editor.open(&mistyped);
    assert_eq!((found.len(), &found[0]["code"], &found[0]["range"]), (1, &json!("unknown-name"), &range(3, 20, 24)));
    let edits = &editor.of_all("codeAction")[0]["edit"]["changes"][editor.uri("main.puz")];
    assert_eq!(*edits, json!([{ "range": range(3, 20, 24), "newText": "Frog" }]));
    editor.change(&mistyped.replace("Forg", "Frog"));
    assert!(editor.diagnostics().is_empty());
}

#[test]
fn names_lead_to_their_declarations_and_uses() {
    let mut editor = Editor::with(FROGS);
    assert_eq!(editor.at("definition", 3, 6), json!({ "uri": editor.uri("main.puz"), "range": range(0, 6, 10) }));
    assert_eq!(editor.at("definition", 2, 33)["range"], range(2, 17, 18));
    assert_eq!(editor.at("references", 1, 9).as_array().unwrap().len(), 2);
    let mut hover = |line, character| editor.at("hover", line, character)["contents"]["value"].to_string();
    assert!(hover(2, 41).contains("counter hops 0..9"));
    assert!(hover(3, 1).contains("every goal holds"));
    assert_eq!(hover(4, 9), "null");
}

#[test]
fn completion_fits_the_place_even_in_a_broken_statement() {
    let mut editor = Editor::with(FROGS);
    let mut offers = |typed: &str| {
        editor.change(&format!("{FROGS}{typed}"));
        editor.at("completion", 5 + typed.lines().count(), 99)
    };
    assert!(labels(&offers("ne")).contains(&"never"));
    assert_eq!(labels(&offers("move back left: [Fr")), ["Frog", "on", "not", "any", "edge", "reverse"]);
    assert_eq!(labels(&offers("move rest:\n  set ")), ["hops"]);
    assert!(labels(&offers("use \"rush-")).contains(&"rush-hour"));
    assert_eq!(offers("use \"rush-")[0]["textEdit"]["range"], range(6, 5, 10));
    assert_eq!((offers("// Fr"), offers("level: \"\"\"\nmove")), (json!([]), json!([])));
}

#[test]
fn used_files_are_followed_and_checked_again_when_saved() {
    let mut editor = Editor::start(json!({}));
    editor.sandbox.write("my rules.puz", "piece Ball \"o\"\nmove roll: slide Bal\n");
    let found = editor.open("// Mine\nuse \"my rules.puz\"\ngoal Ball at (1, 1)\n");
    let used = editor.uri("my rules.puz");
    assert_eq!(found[0]["range"], range(1, 4, 18));
    assert_eq!(found[0]["relatedInformation"][0]["location"], json!({ "uri": used, "range": range(1, 17, 20) }));
    assert_eq!(editor.at("definition", 2, 6), json!({ "uri": used, "range": range(0, 6, 10) }));
    editor.sandbox.write("my rules.puz", "piece Ball \"o\"\nmove roll: slide Ball\n");
    editor.notify("textDocument/didSave", json!({ "textDocument": { "uri": used } }));
    assert!(editor.diagnostics().is_empty());
}

#[test]
fn levels_show_their_optimal_costs() {
    let hints = Editor::with(FROGS).of_all("inlayHint");
    assert_eq!(labels(&hints), ["optimal: 2 moves", "unsolvable, not as expected"]);
    assert_eq!(hints[0]["position"], json!({ "line": 4, "character": 22 }));
}

#[test]
fn an_editor_that_can_refresh_is_told_when_a_cost_is_known() {
    let mut editor = Editor::start(json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }));
    editor.open(&FROGS.replace("level: \"🐸.\" expect 5\n", ""));
    editor.ask_of_all("inlayHint");
    editor.receive(|message| message["method"] == "workspace/inlayHint/refresh");
    assert_eq!(labels(&editor.of_all("inlayHint")), ["optimal: 2 moves"]);
}

#[test]
fn a_long_search_blocks_nothing_can_be_ended_and_says_unknown() {
    let mut editor = Editor::with(ENDLESS);
    let id = editor.ask_of_all("inlayHint");
    assert_eq!(editor.at("definition", 2, 5)["range"], range(0, 8, 9));
    editor.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.answer(id)["error"]["code"], -32800);
    let id = editor.ask_of_all("inlayHint");
    editor.change(&format!("// Edited\n{ENDLESS}"));
    assert_eq!(editor.answer(id)["error"]["code"], -32801);
    assert!(labels(&editor.of_all("inlayHint"))[0].starts_with("unknown"));
}

#[test]
fn an_error_that_a_search_meets_becomes_a_diagnostic() {
    let mut editor =
        Editor::with("counter n 0..3 = 1\nmove less: set n = n - 1 cost 1 / (1 - n)\ngoal n == 0\nlevel:\n");
    assert_eq!(labels(&editor.of_all("inlayHint")), ["error"]);
    assert_eq!(editor.diagnostics()[0]["code"], "arithmetic");
}

#[test]
fn malformed_messages_get_errors_and_the_server_goes_on() {
    let mut editor = Editor::with(FROGS);
    let next_error =
        |editor: &mut Editor| editor.receive(|message| message["error"].is_object())["error"]["code"].clone();
    editor.send("{ not json");
    assert_eq!(next_error(&mut editor), -32700);
    editor.send("[1, 2]");
    assert_eq!(next_error(&mut editor), -32600);
    editor.send_bytes(b"\xff\xfe\r\n\r\nContent-Length: 99999999999999\r\n\r\nstray text");
    assert_eq!(next_error(&mut editor), -32600);
    editor.notify("textDocument/didChange", json!({ "textDocument": { "uri": editor.uri("main.puz") } }));
    assert_eq!(editor.request("textDocument/hover", json!(7))["error"]["code"], -32602);
    assert_eq!(editor.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.at("definition", 3, 6)["range"], range(0, 6, 10));
}

#[test]
fn every_half_typed_text_is_answered() {
    let mut editor = Editor::with("");
    for (end, _) in FROGS.char_indices() {
        editor.change(&FROGS[..end]);
        let line = FROGS[..end].matches('\n').count();
        for method in ["completion", "hover", "definition"] {
            editor.at(method, line, end % 30);
        }
    }
}

#[test]
fn the_exit_status_tells_whether_there_was_a_shutdown() {
    let mut editor = Editor::with(FROGS);
    assert_eq!(editor.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
    assert_eq!(Sandbox::new().puz(&["lsp"]).status, 1);
}
