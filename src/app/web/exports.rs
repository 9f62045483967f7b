//! What the WebAssembly module exports and imports; `page/worker.ts` is the other end.

// Only to name symbols. The page writes into the inbox between calls, while Rust holds no reference to it.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::time::Duration;

use serde_json::{Value, json};

use super::Session;

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    safe fn receive(json: *const u8, length: usize);
}

thread_local! {
    static INBOX: RefCell<Vec<u8>> = RefCell::default();
    static SESSION: RefCell<Session> = RefCell::default();
}

fn send(message: &Value) {
    let text = message.to_string();
    receive(text.as_ptr(), text.len());
}

#[unsafe(no_mangle)]
extern "C" fn start() {
    crate::host::clock::set_clock(|| Duration::from_secs_f64(milliseconds() / 1000.0));
    std::panic::set_hook(Box::new(|panic| send(&json!({ "panic": panic.to_string() }))));
}

/// Makes room for a request of so many bytes.
#[unsafe(no_mangle)]
extern "C" fn inbox(length: usize) -> *mut u8 {
    INBOX.with_borrow_mut(|inbox| {
        inbox.resize(length, 0);
        inbox.as_mut_ptr()
    })
}

/// Answers the request in the inbox.
#[unsafe(no_mangle)]
extern "C" fn respond() {
    let report = |progress| send(&json!({ "progress": progress }));
    send(&match SESSION.with_borrow_mut(|session| session.respond(&INBOX.take(), report)) {
        Ok(reply) => json!({ "reply": reply }),
        Err(refusal) => json!({ "refusal": refusal }),
    });
}
