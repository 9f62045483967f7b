//! The search for a hint, on a thread beside the game.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};

use crate::app::game::{Prospect, Table};
use crate::engine::solve::Solver;
use crate::host::{Limits, Resources, threads};
use crate::text::diagnostic::reason;

/// Dropping it ends the search.
pub struct HintSearch {
    resources: Arc<Resources>,
    news: Receiver<Prospect>,
}

impl HintSearch {
    pub fn start(table: &Table, limits: &Limits) -> HintSearch {
        let (pack, position, resources) = (Arc::clone(&table.pack), table.position(), Resources::new(limits.clone()));
        let (solver, (sender, news)) = (Solver::new(Arc::clone(&resources)), mpsc::channel());
        let finder = sender.clone();
        let search = move || Prospect::search(&solver, pack.spec.game(&position), |news| drop(finder.send(news)));
        if let Err(error) = threads::builder().spawn(search) {
            let _ = sender.send(Prospect::Unknown(reason(&error)));
        }
        HintSearch { resources, news }
    }

    pub fn news(&self) -> Option<Prospect> {
        self.news.try_recv().ok()
    }

    pub fn states(&self) -> u64 {
        self.resources.watched().iter().map(|progress| progress.states()).sum()
    }
}

impl Drop for HintSearch {
    fn drop(&mut self) {
        self.resources.interrupt.store(true, Relaxed);
    }
}
