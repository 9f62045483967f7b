//! Runs the pieces of a list to the ends of their tracks.

use smallvec::SmallVec;

use super::anchors::{entry, parts};
use crate::engine::machine::program::Working;
use crate::engine::model::{Tracks, Value, Values, Var};

/// The cells of all tracks are numbered in a row, each track from its front. That is their *place*.
pub struct Rails {
    movers: Values,
    /// By cell.
    places: Vec<u32>,
    /// By place.
    stops: Vec<Stop>,
}

#[derive(Clone, Copy)]
struct Stop {
    cell: Var,
    /// The place of the track's front.
    front: u32,
    /// Whether it is a front that removes what arrives.
    is_drain: bool,
}

const OFF_TRACK: u32 = u32::MAX;

impl Rails {
    pub fn new(tracks: &Tracks, cells: usize) -> Rails {
        let (mut places, mut stops) = (vec![OFF_TRACK; cells], Vec::new());
        for (track, &drains) in tracks.drains.iter().enumerate() {
            let front = stops.len() as u32;
            for (&cell, place) in tracks.cells.of(track).iter().zip(front..) {
                places[cell as usize] = place;
                stops.push(Stop { cell, front, is_drain: drains && place == front });
            }
        }
        Rails { movers: tracks.movers, places, stops }
    }

    pub fn run(&self, state: &mut Working) {
        let mut riders: SmallVec<[u64; 16]> = SmallVec::new();
        state.retain(|&mut own| {
            let (var, value): (Var, Value) = parts(own);
            let place = self.places.get(var as usize).copied().unwrap_or(OFF_TRACK);
            if place != OFF_TRACK {
                riders.push(entry(place, value));
            }
            place == OFF_TRACK
        });
        riders.sort_unstable();
        let mut first_free = 0;
        for (place, value) in riders.iter().map(|&rider| parts(rider)) {
            let is_mover = self.movers.has(value);
            let end = if is_mover { first_free.max(self.stops[place as usize].front) } else { place };
            let stop = self.stops[end as usize];
            if !(is_mover && stop.is_drain) {
                state.push(entry(stop.cell, value));
                first_free = end + 1;
            }
        }
        state.sort_unstable();
    }
}
