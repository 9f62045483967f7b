//! `puz solve --ends`, for a level that has been solved.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use super::batch::{Entry, Format};
use super::console::Console;
use super::{Outcome, Status};
use crate::engine::solve::{Answer, Solution, Solver};
use crate::host::Stop;
use crate::language::spec::Level;
use crate::puzzle::board::State;
use crate::puzzle::rules::Game;
use crate::render::answers::{self, Style};
use crate::render::json;
use crate::study::ends;
use crate::text::diagnostic::{grouped, plural};

pub struct Ends<'a> {
    pub game: Game<'a>,
    pub level: &'a Level,
    pub format: Format,
    pub style: Style,
    pub limit: Option<u64>,
}

impl Ends<'_> {
    /// Each is printed as it is found.
    pub fn list(&self, solver: &Solver, optimal: &Solution, console: &mut Console) -> Outcome {
        if self.format == Format::Text {
            let amount = answers::worth(self.game, optimal.score, optimal.cost);
            console.print(&format!("{}: the ends of optimal solutions ({amount})\n", answers::heading(self.level)))?;
        }
        let (shared, failure, count) = (RefCell::new(console), RefCell::new(None), Cell::new(0));
        let report = ends::list(solver, self.game, optimal, &|solution, end| {
            count.update(|count| count + 1);
            let mut console = shared.borrow_mut();
            failure.replace(console.print(&self.end(count.get(), solution, end)).and_then(|()| console.flush()).err());
            let is_over = failure.borrow().is_some() || Some(count.get()) == self.limit;
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if let Some(failure) = failure.into_inner() {
            return Err(failure);
        }

        let close = |stop| self.close(count.get(), stop, optimal);
        let console = shared.into_inner();
        let status = Entry::from_report(report, self.level, self.game, self.format, false, close).print(console)?;
        console.flush().map(|()| status)
    }

    fn end(&self, number: u64, solution: &Solution, end: &State) -> String {
        if self.format == Format::Json {
            let (position, solved) =
                (json::Position::new(self.game, end), json::Solved::new(self.game, solution, self.style));
            let fields = json::OneEnd { end: number, position, solved, optimal: true, shortest: true };
            return json::line(&json::Record::new(self.level, json::Status::Solved, fields));
        }
        let board = answers::indented(self.game, end, 4);
        let way = match self.style {
            style @ Style { boards: true, .. } => {
                return format!("End {}:\n{}", grouped(number), answers::listing(self.game, solution, style));
            }
            _ if solution.moves.is_empty() => String::new(),
            Style { short: true, .. } => format!("  {}\n", answers::short(self.game, solution)),
            _ => format!("  {}\n", solution.texts(self.game).join("; ")),
        };
        format!("End {}:\n{board}{way}", grouped(number))
    }

    fn close(&self, count: u64, stop: Option<Stop>, optimal: &Solution) -> Entry {
        let (ends, status) = (plural(count, "end"), if stop.is_some() { Status::HitLimit } else { Status::Answered });
        let output = match (self.format, stop) {
            (Format::Json, None) => String::new(),
            (Format::Json, Some(stop)) => {
                let unknown = Answer::Unknown { stop, lower_bound: optimal.cost, best: None };
                json::line(&json::answer(self.game, self.level, &unknown, self.style))
            }
            (_, Some(stop)) => format!("{ends} so far, and there may be more: {}.\n", answers::stop_reason(stop)),
            _ if Some(count) == self.limit => format!("Stopped at {ends} (--limit); there may be more.\n"),
            _ if count == 1 => "That is the only end.\n".to_owned(),
            _ => format!("{ends} in all.\n"),
        };
        Entry::of(output, status)
    }
}
