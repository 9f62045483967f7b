//! Messages that may be malformed. `lsp_server` writes and types them, but its reader cannot be used: it ends at the
//! first body that is not JSON, aborts on an absurd length, and takes a request with a bad id for a notification.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, ResponseError};
use serde::Serialize;
use serde_json::Value;

use super::error;

const LONGEST_HEADER: u64 = 1 << 16;
const LONGEST_MESSAGE: u64 = 64 << 20;

/// The answer to a malformed message. Unlike a [`lsp_server::Response`], it may have no id.
#[derive(Serialize)]
pub struct Refusal {
    jsonrpc: &'static str,
    id: Value,
    error: Box<ResponseError>,
}

impl Refusal {
    fn new(id: &Value, code: ErrorCode, message: impl ToString) -> Refusal {
        let id = if id.is_number() || id.is_string() { id.clone() } else { Value::Null };
        Refusal { jsonrpc: "2.0", id, error: Box::new(error(code, message)) }
    }

    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let body = serde_json::to_string(self)?;
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        output.flush()
    }
}

/// The next message, or `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Refusal>> {
    let length = read_headers(input)?;
    if length > LONGEST_MESSAGE {
        // Its body is passed over in the search for the next header.
        let message = format!("a message may have at most {} MiB", LONGEST_MESSAGE >> 20);
        return Some(Err(Refusal::new(&Value::Null, ErrorCode::InvalidRequest, message)));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).ok()?;
    Some(parse(&body))
}

fn parse(body: &[u8]) -> Result<Message, Refusal> {
    let value: Value =
        serde_json::from_slice(body).map_err(|fault| Refusal::new(&Value::Null, ErrorCode::ParseError, fault))?;
    match (value.get("id").cloned(), serde_json::from_value(value)) {
        (Some(id), Ok(Message::Notification(_))) => {
            Err(Refusal::new(&id, ErrorCode::InvalidRequest, "an id is a string or a 32-bit integer"))
        }
        (_, Ok(message)) => Ok(message),
        (id, Err(_)) => {
            let message = "this is no request, response or notification";
            Err(Refusal::new(&id.unwrap_or_default(), ErrorCode::InvalidRequest, message))
        }
    }
}

/// The length of the next body. Anything before its header is skipped, even on the same line.
fn read_headers(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        input.take(LONGEST_HEADER).read_until(b'\n', &mut line).ok().filter(|&bytes| bytes > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse().ok();
        } else if length.is_some() && line.trim().is_empty() {
            return length;
        }
    }
}
