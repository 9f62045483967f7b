//! `slide all` on grids far too large for a readable board, at a bit or two a cell.

mod file;
mod lines;
mod planes;
mod program;
mod relay;

use itertools::Itertools;

pub use file::LargeGrid;
pub use program::without_comments;

use crate::puzzle::board::{Cell, Direction, Floor};
use crate::puzzle::rules::Request;
use crate::puzzle::{Puzzle, Reach, Slide};

/// Whether a file is worth streaming.
pub fn is_large(path: &std::path::Path) -> bool {
    path.metadata().is_ok_and(|facts| facts.is_file() && facts.len() >= 1 << 20)
}

/// Moves that are all shoves of single cells, and a numbering of what the cells can hold.
pub struct Plan<'a> {
    puzzle: &'a Puzzle,
    /// Empty comes first. A cell's code is its content's index, with its floor's index above it.
    contents: Vec<Cell>,
    floors: Vec<Floor>,
    shoves: Vec<Shove>,
}

struct Shove {
    direction: Direction,
    /// The indices of the contents that move.
    movers: Vec<usize>,
    until_blocked: bool,
}

impl<'a> Plan<'a> {
    /// `None` if anything but those shoves could bear on the result.
    pub fn new(puzzle: &'a Puzzle, requests: &[Request]) -> Option<Plan<'a>> {
        let grid = puzzle.grid;
        let has_more_rules = !puzzle.after.is_empty() || !puzzle.nevers.is_empty() || !puzzle.requirements.is_empty();
        let has_more_rules = has_more_rules || !puzzle.start.is_empty() || !puzzle.joints.is_empty();
        let has_more_rules = has_more_rules || !puzzle.fields.is_empty() || !puzzle.links.is_empty();
        let has_more_rules = has_more_rules || puzzle.last_cycled.is_some() || grid.hex;
        if has_more_rules || grid.wrap || grid.fenced || grid.words || puzzle.kinds.iter().any(|kind| kind.rigid) {
            return None;
        }
        let drawn = || puzzle.glyphs.all().map(|(_, cell)| cell);
        let contents = [Cell::EMPTY]
            .into_iter()
            .chain(drawn().map(|cell| cell.on(Floor::PLAIN)))
            .unique_by(|cell| (cell.label(), cell.look()))
            .collect();
        let floors = [Floor::PLAIN].into_iter().chain(drawn().map(Cell::floor)).unique().collect();
        let mut plan = Plan { puzzle, contents, floors, shoves: Vec::new() };
        for request in requests {
            let (slide, direction) = sole_shove(puzzle, request)?;
            let movers = plan
                .contents
                .iter()
                .positions(|cell| cell.label().is_piece() && slide.class.contains(cell.label()))
                .collect();
            plan.shoves.push(Shove { direction, movers, until_blocked: slide.reach == Reach::UntilBlocked });
        }
        (plan.planes() <= 7).then_some(plan)
    }

    fn content_planes(&self) -> usize {
        self.contents.len().next_power_of_two().trailing_zeros().max(1) as usize
    }

    fn planes(&self) -> usize {
        self.content_planes() + self.floors.len().next_power_of_two().trailing_zeros() as usize
    }

    fn code(&self, cell: Cell) -> Option<u8> {
        let content =
            self.contents.iter().position(|other| (other.label(), other.look()) == (cell.label(), cell.look()))?;
        Some((self.floors.iter().position(|&floor| floor == cell.floor())? << self.content_planes() | content) as u8)
    }

    fn cell(&self, code: u8) -> Option<Cell> {
        let (floor, content) =
            (usize::from(code) >> self.content_planes(), usize::from(code) % (1 << self.content_planes()));
        Some(self.contents.get(content)?.on(*self.floors.get(floor)?))
    }
}

/// The shove that a request means, if no other move could be meant.
fn sole_shove<'a>(puzzle: &'a Puzzle, request: &Request) -> Option<(&'a Slide, Direction)> {
    let mut meant = Vec::new();
    for one in &puzzle.moves {
        let Some(slide) = one.bare_shove() else {
            let may_go_that_way = |facing: &crate::puzzle::board::Facing| {
                facing.direction.is_none_or(|way| request.is_just(&one.name, way))
            };
            if one.facings.iter().any(may_go_that_way) {
                return None;
            }
            continue;
        };
        for facing in &one.facings {
            let ways = slide.facings.or(facing).iter().map(|own| own.forward());
            meant.extend(
                ways.filter(|&way| request.is_just(&one.name, facing.direction.unwrap_or(way))).map(|way| (slide, way)),
            );
        }
    }
    meant.into_iter().exactly_one().ok().filter(|(_, direction)| !direction.is_diagonal())
}
