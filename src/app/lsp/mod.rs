//! The language server: the services of [`editing`](super::editing) and the solver, by the Language Server Protocol.

mod client;
mod costs;
mod language;
mod positions;
mod server;
mod transport;
mod watching;
mod workspace;

use std::io::{self, BufRead, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, ResponseError};

use server::Server;

/// How often the server looks whether its editor still runs, and at most asks it to refresh the costs.
const TICK: Duration = Duration::from_millis(400);

pub enum Ending {
    Orderly,
    WithoutShutdown,
}

/// What wakes the server.
enum Event {
    Received(Message),
    Unreadable(transport::Refusal),
    /// A level's cost has become known.
    Searched,
    Tick,
    InputClosed,
}

type Reply<T> = Result<T, ResponseError>;

fn error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

/// Answers messages until the editor says `exit` or goes away. `editor` is the id of its process.
pub fn serve(
    mut input: impl BufRead + Send + 'static,
    output: &mut dyn Write,
    editor: Option<u32>,
) -> io::Result<Ending> {
    let (sender, events) = mpsc::channel();
    let mut server = Server::new(output, costs::Searcher::start(sender.clone())?, editor);
    let clock = sender.clone();
    thread::Builder::new().spawn(move || {
        while clock.send(Event::Tick).is_ok() {
            thread::sleep(TICK);
        }
    })?;
    thread::Builder::new().spawn(move || {
        while let Some(read) = transport::read(&mut input) {
            let _ = sender.send(read.map_or_else(Event::Unreadable, Event::Received));
        }
        let _ = sender.send(Event::InputClosed);
    })?;
    while let Ok(first) = events.recv() {
        // Edits that came in a burst are checked once.
        for event in std::iter::once(first).chain(events.try_iter()) {
            match event {
                Event::Received(Message::Notification(note)) if note.method == "exit" => return Ok(server.ending()),
                Event::Received(Message::Notification(note)) => server.take_note(note)?,
                Event::Received(Message::Request(request)) => server.respond(request)?,
                Event::Received(Message::Response(_)) => {}
                Event::Unreadable(refusal) => server.refuse(&refusal)?,
                Event::Searched => server.announce_costs()?,
                Event::Tick if server.has_lost_its_editor() => return Ok(server.ending()),
                Event::Tick => server.refresh_costs()?,
                Event::InputClosed => return server.publish().map(|()| server.ending()),
            }
        }
        server.publish()?;
    }
    Ok(server.ending())
}
