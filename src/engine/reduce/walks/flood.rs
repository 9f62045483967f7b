//! Breadth-first search over the free cells of a board, for walks whose steps are all equal and at most four a cell.

use super::Walks;
use crate::engine::machine::sparse::Board;
use crate::engine::model::Var;

pub struct Flood {
    /// By cell, `top` less the steps to it. An earlier flood's marks are all at most `bottom`.
    marks: Vec<u32>,
    bottom: u32,
    top: u32,
    queue: Vec<Var>,
}

impl Flood {
    pub fn new(cells: usize) -> Flood {
        Flood { marks: vec![0; cells], bottom: 0, top: 0, queue: vec![0; cells + 4] }
    }

    /// For a cell that was wanted, and is free.
    #[inline]
    pub fn steps_to(&self, cell: Var) -> Option<u32> {
        let mark = self.marks[cell as usize];
        (mark > self.bottom).then(|| self.top - mark)
    }

    /// Goes on until every wanted cell is reached. Walks pass through other tokens: since they are alike, the one in
    /// the way goes on in its stead. No branch depends on a cell, since no processor could predict it.
    pub fn spread(&mut self, walks: &Walks, board: &Board, sources: &[Var], mut wanted: &[Var]) {
        self.forget();
        let (marks, queue, bottom, mut mark) = (&mut self.marks[..], &mut self.queue[..], self.bottom, self.top);
        board.occupied().for_each(|var| marks.get_mut(var).into_iter().for_each(|own| *own = mark));
        for (nth, &cell) in sources.iter().enumerate() {
            (queue[nth], marks[cell as usize]) = (cell, mark);
        }

        let (mut layer, mut end) = (0..sources.len(), sources.len());
        loop {
            while let [cell, rest @ ..] = wanted
                && marks[*cell as usize] > bottom
            {
                wanted = rest;
            }
            if wanted.is_empty() || layer.is_empty() {
                return;
            }

            mark -= 1;
            for nth in layer.clone() {
                // All loads come first: after a store whose place depends on one, the next would have to wait for it.
                let [a, b, c, d] = walks.fours[queue[nth] as usize];
                let look = |next: Var| (next, marks[next as usize]);
                let (looks, room, mut found) = ([look(a), look(b), look(c), look(d)], &mut queue[end..end + 4], 0);
                for &(next, old) in &looks {
                    (room[found], marks[next as usize]) = (next, old.max(mark));
                    found += usize::from(old <= bottom);
                }
                end += found;
            }
            if walks.has_guards() {
                for nth in layer.clone() {
                    for walk in walks.open_walks(queue[nth] as usize, &board.values) {
                        let old = marks[walk.to as usize];
                        (queue[end], marks[walk.to as usize]) = (walk.to, old.max(mark));
                        end += usize::from(old <= bottom);
                    }
                }
            }
            layer = layer.end..end;
        }
    }

    /// Moves on to marks that are all above the old ones, with room for a way through every cell.
    fn forget(&mut self) {
        let room = self.marks.len() as u32 + 1;
        if self.top > u32::MAX - room {
            self.marks.fill(0);
            self.top = 0;
        }
        (self.bottom, self.top) = (self.top, self.top + room);
    }
}
