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

/// What today's editors declare, but for refreshing.
fn modern() -> Value {
    json!({ "textDocument": {
        "hover": { "contentFormat": ["markdown", "plaintext"] },
        "publishDiagnostics": { "relatedInformation": true },
        "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } },
    } })
}

struct Editor {
    sandbox: Sandbox,
    server: Child,
    incoming: Receiver<Value>,
    last_id: i32,
}

impl Editor {
    fn start(capabilities: Value) -> Editor {
        Editor::launch(&[], json!({ "capabilities": capabilities }))
    }

    fn launch(arguments: &[&str], initialize: Value) -> Editor {
        let sandbox = Sandbox::new();
        let mut server = sandbox
            .command(PUZ)
            .arg("lsp")
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Some(message) = read_message(&mut output) {
                let _ = sender.send(message);
            }
        });
        let mut editor = Editor { sandbox, server, incoming, last_id: 0 };
        let answer = editor.request("initialize", initialize);
        assert_eq!(answer["result"]["serverInfo"]["name"], "puz");
        editor.notify("initialized", json!({}));
        editor
    }

    fn with(text: &str) -> Editor {
        let mut editor = Editor::start(modern());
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
        let messages = std::iter::repeat_with(|| self.incoming.recv_timeout(PATIENCE).unwrap());
        messages.inspect(assert_no_null_fields).find(is_wanted).unwrap()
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
        self.open_at(&self.uri("main.puz"), text)
    }

    fn open_at(&mut self, uri: &str, text: &str) -> Vec<Value> {
        let document = json!({ "uri": uri, "languageId": "puz", "version": 1, "text": text });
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
        self.at_uri(&self.uri("main.puz"), method, line, character)
    }

    fn at_uri(&mut self, uri: &str, method: &str, line: usize, character: usize) -> Value {
        let params = json!({
            "textDocument": { "uri": uri },
            "position": { "line": line, "character": character },
        });
        let answer = self.request(&format!("textDocument/{method}"), params);
        assert!(answer["error"].is_null(), "{method} at {line}:{character}: {answer}");
        answer["result"].clone()
    }

    fn ask_of_all(&mut self, method: &str) -> i32 {
        self.ask_of_lines(method, 999)
    }

    fn ask_of_lines(&mut self, method: &str, lines: usize) -> i32 {
        let end = json!({ "line": lines, "character": 0 });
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

/// Only a result or an id may be null; an optional field is left out.
fn assert_no_null_fields(value: &Value) {
    for (name, field) in value.as_object().into_iter().flatten() {
        assert!(!field.is_null() || name == "result" || name == "id", "{name} in {value}");
        assert_no_null_fields(field);
    }
    value.as_array().into_iter().flatten().for_each(assert_no_null_fields);
}

fn range(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

fn labels(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect()
}

#[test]
fn a_typo_is_reported_in_utf16_columns_and_its_quick_fix_mends_it() {
    let mut editor = Editor::start(modern());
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
fn completion_replaces_what_is_typed_of_the_word() {
    let offers = Editor::with(&format!("{FROGS}use \"rush-")).at("completion", 6, 99);
    assert!(labels(&offers).contains(&"rush-hour"));
    assert_eq!(offers[0]["textEdit"]["range"], range(6, 5, 10));
}

#[test]
fn positions_count_a_byte_order_mark_and_ranges_exclude_their_end() {
    let mut editor = Editor::with("\u{feff}goal some(Leter)\npiece Letter \"a\"\nnever some(Leters)");
    let id = editor.ask_of_lines("codeAction", 2);
    let actions = editor.answer(id)["result"].clone();
    assert_eq!(actions.as_array().unwrap().len(), 1);
    assert_eq!(actions[0]["edit"]["changes"][editor.uri("main.puz")][0]["range"], range(0, 11, 16));
    editor.change(FROGS);
    let id = editor.ask_of_lines("inlayHint", 5);
    assert_eq!(labels(&editor.answer(id)["result"]), ["optimal: 2 moves"]);
}

#[test]
fn a_plain_editor_gets_only_what_it_understands() {
    let mut editor = Editor::start(json!({}));
    let found = editor.open("piece Frog \"F\"\npiece Frog \"G\"\ngoal some(Forg)");
    assert!(
        found[0].get("relatedInformation").is_none() && found[0]["message"].to_string().contains(":1:7: first here")
    );
    assert_eq!(editor.of_all("codeAction"), json!([]));
    let hover = json!({ "kind": "plaintext", "value": "piece `Frog`\n\npiece Frog \"F\"" });
    assert_eq!(editor.at("hover", 0, 7)["contents"], hover);
}

#[test]
fn tokens_are_coloured_line_by_line() {
    let mut editor = Editor::with("level: \"\"\"\n  🐸\n  \"\"\" // x");
    let tokens = editor.at("semanticTokens/full", 0, 0);
    let (keyword, string, comment) = (0, 7, 9);
    let expected = [[0, 0, 5, keyword], [0, 7, 3, string], [1, 0, 4, string], [1, 0, 5, string], [0, 6, 4, comment]];
    assert_eq!(tokens["data"], json!(expected.map(|token| [&token[..], &[0]].concat()).concat()));
}

#[test]
fn an_open_file_stands_in_for_the_one_on_disk() {
    let mut editor = Editor::start(modern());
    editor.sandbox.write("rules.puz", "piece Saved \"o\"\n");
    assert_eq!(editor.open("use \"rules.puz\"\ngoal some(Ball)\n")[0]["code"], "unknown-name");
    let (main, rules) = (editor.uri("main.puz"), editor.uri("rules.puz"));
    editor.open_at(&rules, "\u{feff}piece Ball \"o\"\n");
    assert_eq!(editor.at("definition", 1, 11), json!({ "uri": rules, "range": range(0, 7, 11) }));
    assert_eq!(editor.at_uri(&rules, "references", 0, 8), json!([{ "uri": main, "range": range(1, 10, 14) }]));
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": rules } }));
    editor.receive(|message| message["params"]["diagnostics"][0]["code"] == "unknown-name");
    assert_eq!(editor.at_uri(&rules, "definition", 0, 8)["range"], range(0, 6, 11), "a closed file is read from disk");
}

#[test]
#[cfg(unix)]
fn uris_compare_by_their_meaning_and_are_answered_as_the_editor_spelt_them() {
    let mut editor = Editor::start(modern());
    std::fs::create_dir(editor.sandbox.path("real")).unwrap();
    std::os::unix::fs::symlink("real", editor.sandbox.path("link")).unwrap();
    editor.sandbox.write("real/rules.puz", "piece Ball \"o\"\n");
    let opened = editor.uri("link/m%61in.puz");
    editor.open_at(&opened, "use \"rules.puz\"\ngoal some(Ball)\n");
    let respelt = editor.uri("link/./main.puz").replace("file://", "FILE://localhost");
    assert_eq!(editor.at_uri(&respelt, "references", 1, 11)[0]["uri"], opened);
    assert_eq!(editor.at_uri(&respelt, "definition", 1, 11)["uri"], editor.uri("link/rules.puz"));
    let rules = editor.uri("real/rule%73.puz");
    editor.open_at(&rules, "piece Ball \"o\"\n");
    assert_eq!(editor.at_uri(&opened, "definition", 1, 11)["uri"], rules);
}

#[test]
fn the_server_ends_with_its_editor() {
    for is_argument in [true, false] {
        // Any process will do for an editor; a second server waits as long as it is wanted.
        let other = Editor::start(json!({}));
        let id = other.server.id();
        let editor = match is_argument {
            true => Editor::launch(&[&format!("--clientProcessId={id}")], json!({ "capabilities": {} })),
            false => Editor::launch(&[], json!({ "capabilities": {}, "processId": id })),
        };
        drop(other);
        assert_eq!(editor.incoming.recv_timeout(PATIENCE), Err(mpsc::RecvTimeoutError::Disconnected));
    }
}

#[test]
fn the_server_outlives_an_editor_that_it_never_could_see() {
    let mut editor = Editor::launch(&[], json!({ "capabilities": {}, "processId": i32::MAX }));
    assert_eq!(editor.incoming.recv_timeout(Duration::from_secs(1)), Err(mpsc::RecvTimeoutError::Timeout));
    assert!(editor.open(FROGS).is_empty());
}

#[test]
fn the_editor_is_asked_to_watch_used_files() {
    let abilities = json!({ "dynamicRegistration": true, "relativePatternSupport": true });
    let mut editor = Editor::start(json!({ "workspace": { "didChangeWatchedFiles": abilities } }));
    let next_pattern = |editor: &mut Editor| {
        let request = editor.receive(|message| message["method"] == "client/registerCapability");
        request["params"]["registrations"][0]["registerOptions"]["watchers"][0]["globPattern"].clone()
    };
    assert_eq!(next_pattern(&mut editor), "**/*.puz");
    let document = json!({ "uri": editor.uri("a.puz"), "text": "use \"rules.puz\"\n" });
    editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(next_pattern(&mut editor), json!({ "baseUri": editor.uri(""), "pattern": "rules.puz" }));
}

#[test]
fn used_files_are_followed_and_checked_again_when_saved() {
    let mut editor = Editor::start(modern());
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
fn an_editor_that_can_refresh_is_told_once_of_many_costs() {
    let mut editor = Editor::start(json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }));
    editor.open(&(FROGS.to_owned() + &"level: \"🐸..\"\n".repeat(48)));
    editor.of_all("inlayHint");
    let last = loop {
        let refresh = editor.receive(|message| message["method"] == "workspace/inlayHint/refresh");
        if labels(&editor.of_all("inlayHint")).len() == 50 {
            break refresh;
        }
    };
    assert!(last["id"].as_u64().unwrap() < 25, "refreshes are numbered: {last}");
}

#[test]
fn a_cancel_ends_the_search_even_after_an_early_answer() {
    let mut editor = Editor::start(json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }));
    editor.open(&(ENDLESS.to_owned() + "level:\n"));
    let id = editor.ask_of_all("inlayHint");
    editor.notify("$/cancelRequest", json!({ "id": id }));
    editor.sandbox.write("other.puz", FROGS);
    let params = json!({ "textDocument": { "uri": editor.uri("other.puz") }, "range": range(4, 0, 99) });
    let id = editor.ask("textDocument/inlayHint", params);
    // If the first search went on, the end of its first level would bring a refresh before this answer.
    let next = editor.receive(|message| message["id"] == id || message["method"] == "workspace/inlayHint/refresh");
    assert_eq!(labels(&next["result"]), ["optimal: 2 moves"]);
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
    for id in [json!(null), json!(1.5), json!(1_u64 << 40), json!({})] {
        editor.send(json!({ "jsonrpc": "2.0", "id": id, "method": "shutdown" }));
        assert_eq!(next_error(&mut editor), -32600);
    }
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
    let mut editor = Editor::with(ENDLESS);
    let (hints, shutdown) = (editor.ask_of_all("inlayHint"), editor.ask("shutdown", Value::Null));
    assert_eq!(editor.answer(hints)["error"]["code"], -32803);
    assert_eq!(editor.answer(shutdown).get("result"), Some(&Value::Null));
    assert_eq!(editor.request("shutdown", Value::Null)["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
    assert_eq!(Sandbox::new().puz(&["lsp"]).status, 1);
}
