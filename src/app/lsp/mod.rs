//! The language server: an editor's view of the same checker and solver.

mod analysis;
mod completion;
mod costs;
mod diagnostics;
mod navigation;
mod places;
mod server;
mod transport;
mod vocabulary;

use std::io::{self, BufRead, Write};
use std::sync::mpsc;

use lsp_server::{Message, ResponseError};

use server::Server;

pub enum Ending {
    Orderly,
    WithoutShutdown,
}

/// What wakes the server.
enum Event {
    Received(Message),
    Unreadable(ResponseError),
    /// A level's cost has become known.
    Searched,
    InputClosed,
}

/// Answers messages until the editor says `exit` or goes away.
pub fn serve(mut input: impl BufRead + Send + 'static, output: &mut dyn Write) -> io::Result<Ending> {
    let (sender, events) = mpsc::channel();
    let mut server = Server::new(output, costs::Searcher::start(sender.clone())?);
    std::thread::Builder::new().spawn(move || {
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
                Event::Unreadable(error) => server.refuse_unreadable(&error)?,
                Event::Searched => server.announce_costs()?,
                Event::InputClosed => return server.publish().map(|()| server.ending()),
            }
        }
        server.publish()?;
    }
    Ok(server.ending())
}
