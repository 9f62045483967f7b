//! The library's side of the playground. The page, in `page/`, sends requests as JSON, and `page/protocol.ts` has the
//! types of all that goes either way. Cells and levels are numbered from 0, and places in a text count UTF-16 units.

#[cfg(all(feature = "playground", target_family = "wasm"))]
mod exports;
mod painting;
mod playing;
mod searching;
#[cfg(test)]
mod tests;
mod work;
mod writing;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::app::editing::Analysis;
use crate::app::game::{Action, Drag, Pack, Prospect, Table};
use crate::language::spec::Spec;
use crate::text::source::Source;
use painting::{Change, Side};
use playing::Way;
use searching::Task;
use work::Work;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "camelCase")]
enum Request {
    Examples,
    Decode { name: String, bytes: Vec<u8> },
    Readers { work: Work },
    Load { work: Work },
    Complete { offset: usize },
    Hover { offset: usize },
    Open { level: usize, moves: Vec<String> },
    Act { action: Action },
    Preview { drag: Drag },
    Replay { attempts: Vec<(usize, Vec<String>)> },
    Seek { position: usize },
    Learn { prospect: Prospect },
    Canvas { level: usize, side: Side },
    Paint { work: Work, level: usize, side: Side, change: Change },
    Glance(Task),
    Solve(Task),
    Hint(Task),
    Explore(Task),
    Test(Task),
}

/// A reply, or a sentence on why there is none.
type Reply<T = Value> = Result<T, String>;

/// Takes news of a search while it runs.
type Reporter = fn(Value);

/// What one worker remembers between requests.
#[derive(Default)]
struct Session {
    analysis: Option<Analysis>,
    /// The last work without an error in its rules, so that the game goes on while they are half typed.
    pack: Option<Arc<Pack>>,
    table: Option<Table>,
}

impl Session {
    fn respond(&mut self, request: &[u8], report: Reporter) -> Reply {
        match serde_json::from_slice(request).map_err(|error| error.to_string())? {
            Request::Examples => json(work::examples()),
            Request::Decode { name, bytes } => {
                json(&Source::read(&name, &bytes[..], None).map_err(|mistake| mistake.message.clone())?.text)
            }
            Request::Readers { work } => json(work.better_readers()),
            Request::Load { work } => json(self.load(&work)),
            Request::Complete { offset } => json(writing::complete(self.analysis()?, offset)),
            Request::Hover { offset } => json(writing::hover(self.analysis()?, offset)),
            Request::Open { level, moves } => {
                let table = playing::open(self.pack()?, level, &moves)?;
                json(playing::view(self.table.insert(table)))
            }
            Request::Act { action } => json(playing::act(self.table()?, action)),
            Request::Preview { drag } => json(playing::preview(self.table()?, drag)),
            Request::Replay { attempts } => {
                let pack = self.pack()?;
                json(attempts.into_iter().map(|(level, moves)| Way::replayed(pack, level, moves)).collect::<Vec<_>>())
            }
            Request::Seek { position } => json(playing::seek(self.table()?, position)),
            Request::Learn { prospect } => json(playing::learn(self.table()?, prospect)),
            Request::Canvas { level, side } => json(painting::canvas(self.pack()?, level, side)?),
            Request::Paint { work, level, side, change } => json(painting::paint(&work, level, side, &change)?),
            Request::Glance(task) => json(task.glance(self.pack()?, report)?),
            Request::Solve(task) => json(task.solve(self.pack()?, report)?),
            Request::Hint(task) => json(task.hint(self.pack()?, report)?),
            Request::Explore(task) => json(task.explore(self.pack()?, report)?),
            Request::Test(task) => {
                task.test(self.analysis()?, self.pack()?, report);
                Ok(Value::Null)
            }
        }
    }

    fn load(&mut self, work: &Work) -> work::Outline {
        let pack = work.read();
        let analysis = self.analysis.insert(Analysis::new(Spec::load(&pack.spec.source, None)));
        let outline = work::outline(work, analysis, &pack);
        if !pack.spec.has_errors() {
            self.pack = Some(Arc::new(pack));
        }
        outline
    }

    fn analysis(&self) -> Reply<&Analysis> {
        Ok(self.analysis.as_ref().ok_or("No spec is loaded.")?)
    }

    fn pack(&self) -> Reply<&Arc<Pack>> {
        Ok(self.pack.as_ref().ok_or("The rules have errors.")?)
    }

    fn table(&mut self) -> Reply<&mut Table> {
        Ok(self.table.as_mut().ok_or("No level is open.")?)
    }
}

fn json(reply: impl Serialize) -> Reply {
    serde_json::to_value(reply).map_err(|error| error.to_string())
}
