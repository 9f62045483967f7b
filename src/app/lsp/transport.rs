//! Messages in their frames. `lsp_server`'s own reader gives up at the first bad one, and trusts any length.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, ResponseError};
use serde_json::Value;

const LONGEST_HEADER: u64 = 1 << 16;
const LONGEST_MESSAGE: u64 = 64 << 20;

pub fn error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

/// The next message, or `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, ResponseError>> {
    let length = read_headers(input)?;
    if length > LONGEST_MESSAGE {
        // Its body is passed over in the search for the next header.
        let message = format!("a message may have at most {} MiB", LONGEST_MESSAGE >> 20);
        return Some(Err(error(ErrorCode::InvalidRequest, message)));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).map_err(|fault| error(ErrorCode::ParseError, fault)).and_then(|value| {
        serde_json::from_value(value)
            .map_err(|_| error(ErrorCode::InvalidRequest, "this is no request, response or notification"))
    }))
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

/// Sends the fields of a request, response or notification.
pub fn write(output: &mut dyn Write, mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
