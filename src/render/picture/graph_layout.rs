//! Places for the cells of a board with links. No two are less than 1 apart, and none is below 0.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use itertools::Itertools;

use super::geometry::Vector;
use crate::puzzle::rules::Game;

/// Each round takes time for every pair of nodes, and a player waits for it. More nodes stay on a circle.
const MOST_RELAXED: usize = 100;
const ROUNDS: usize = 150;
/// Nodes that have come closer are pushed apart, since the whole picture is scaled by the closest two.
const LEAST_GAP: f64 = 0.7;

/// A board of one line is only a list of nodes, unless moves go along it. Any other stays as it is drawn.
pub fn places(game: Game) -> Vec<Vector> {
    let (puzzle, layout) = (game.puzzle, game.layout());
    if layout.rows.min(layout.columns) > 1 || puzzle.follows_the_grid() {
        let places = (0..layout.cells()).map(|cell| layout.place(cell));
        return places.map(|(row, column)| Vector(column as f64, row as f64)).collect();
    }

    let count = layout.cells();
    let on_circle = |nth: usize| {
        let (sine, cosine) = (TAU * nth as f64 / count as f64).sin_cos();
        Vector(-cosine, -sine).times(0.5 / (TAU / 2.0 / count as f64).sin())
    };
    let mut places = (0..count).map(on_circle).collect_vec();
    if count <= MOST_RELAXED {
        relax(&mut places, &distances(game));
        lay_flat(&mut places);
        let gaps = places.iter().array_combinations().map(|[&a, &b]| (a - b).length());
        let closest = gaps.fold(1.0, f64::min).max(LEAST_GAP / 2.0);
        places.iter_mut().for_each(|place| *place = place.times(1.0 / closest));
    }

    let least = places.iter().fold(places[0], |least, place| Vector(least.0.min(place.0), least.1.min(place.1)));
    places.into_iter().map(|place| place - least).collect()
}

/// In links, whichever way they go. What no links reach lies just beyond all that they do.
fn distances(game: Game) -> Vec<Vec<f64>> {
    let count = game.layout().cells();
    let neighbours = game.layout().links().flat_map(|(from, to, _)| [(from, to), (to, from)]).into_group_map();
    let from = |start: usize| {
        let (mut found, mut queue) = (vec![None; count], VecDeque::from([(start, 0_u32)]));
        while let Some((node, distance)) = queue.pop_front() {
            if found[node].is_none() {
                found[node] = Some(distance);
                queue.extend(neighbours.get(&node).into_iter().flatten().map(|&next| (next, distance + 1)));
            }
        }
        found
    };
    let all = (0..count).map(from).collect_vec();
    let beyond = all.iter().flatten().flatten().max().map_or(1, |furthest| furthest + 1);
    all.into_iter().map(|row| row.into_iter().map(|found| f64::from(found.unwrap_or(beyond))).collect()).collect()
}

/// Stress majorization, a node at a time: each goes to the weighted mean of where the others would have it.
fn relax(places: &mut [Vector], distances: &[Vec<f64>]) {
    /// How much more a node that is too close counts.
    const CROWDING: f64 = 8.0;
    for (_, node) in (0..ROUNDS).cartesian_product(0..places.len()) {
        let (mut sum, mut total) = (Vector::default(), 0.0);
        for other in (0..places.len()).filter(|&other| other != node) {
            let (away, wanted) = (places[node] - places[other], distances[node][other]);
            let gap = away.length().max(1e-6);
            let weight = if gap < LEAST_GAP { CROWDING } else { 1.0 } / (wanted * wanted);
            sum = sum.plus(places[other].plus(away.times(wanted / gap)).times(weight));
            total += weight;
        }
        places[node] = sum.times(1.0 / total);
    }
}

/// Turns the whole so that its longest extent runs from left to right.
fn lay_flat(places: &mut [Vector]) {
    let spans = places.iter().array_combinations().map(|[&a, &b]| b - a);
    let Some(longest) = spans.max_by(|a, b| a.length().total_cmp(&b.length())) else { return };
    let along = longest.times(1.0 / longest.length().max(1e-6));
    places.iter_mut().for_each(|place| *place = Vector(place.dot(along), place.dot(Vector(-along.1, along.0))));
}
