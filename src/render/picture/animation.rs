//! One board on which the solution plays, again and again. A viewer that cannot animate shows the start.

use std::fmt::Write;

use itertools::Itertools;

use super::geometry::CELL;
use super::{Film, QUIET_INK, Spot, text_line, text_width};
use crate::text::sorting::{Arrange, Arranged};

const SECONDS_A_MOVE: f64 = 0.55;
/// The part of that time in which pieces are on their way.
const GLIDE: f64 = 0.7;
/// The rests at the start and at the goal, in the time of a move.
const RESTS: (f64, f64) = (2.0, 4.0);

/// One sprite, followed from frame to frame.
struct Actor {
    first: Spot,
    /// Where it is now.
    spot: Spot,
    frames: std::ops::Range<usize>,
    /// Times, counted in moves, and where it is then.
    stops: Vec<(f64, usize, usize)>,
}

pub fn draw(film: &Film) -> String {
    let (board_width, board_height) = film.sprites.size();
    let scale = (340.0 / board_width.max(board_height) as f64).clamp(0.8, 1.8).min(900.0 / board_width as f64);
    let (scaled_width, height) = ((board_width as f64 * scale) as usize, (board_height as f64 * scale) as usize);
    let width = scaled_width.max(text_width(&film.title, 22).min(600)).max(240);
    let clock = Clock { moves: film.moves.len() };
    let mut body = format!(
        "<g transform=\"translate({} 0) scale({scale:.4})\"><use href=\"#board\"/>\n",
        (width - scaled_width) / 2
    );
    body.extend(cast(film).iter().arranged_by_key(|actor| actor.first.layer).map(|actor| clock.actor(actor)));
    let _ = writeln!(
        body,
        "<use href=\"#goal\"/></g>\n<g transform=\"translate(0 {})\">\
         <rect width=\"{width}\" height=\"4\" rx=\"2\" fill=\"#e0e4ea\"/>\
         <rect width=\"0\" height=\"4\" rx=\"2\" fill=\"#0072b2\"><animate attributeName=\"width\" \
         values=\"0;0;{width};{width}\" keyTimes=\"0;{};{};1\" {}/></rect>",
        height + 14,
        clock.key(0.0),
        clock.key(clock.moves as f64),
        clock.repeat()
    );
    for frame in 0..film.frames.len() {
        let (opacity, switch) = clock.presence(&(frame..frame + 1), 0.0);
        let caption = text_line(&film.caption(frame), 13, width);
        let _ =
            writeln!(body, "<text y=\"24\" font-size=\"13\" fill=\"{QUIET_INK}\"{opacity}>{caption}{switch}</text>");
    }
    film.document((width, height + 38), &(body + "</g>\n"))
}

fn cast(film: &Film) -> Vec<Actor> {
    let (mut actors, mut on_stage) = (Vec::<Actor>::new(), Vec::<usize>::new());
    for (frame, spots) in film.frames.iter().enumerate() {
        let mut by_sprite = on_stage.drain(..).into_group_map_by(|&actor| actors[actor].spot.sprite);
        for same in spots.chunk_by(|a, b| a.sprite == b.sprite) {
            let mut earlier = by_sprite.remove(&same[0].sprite).unwrap_or_default();
            earlier.arrange_by_key(|&actor| actors[actor].spot);
            let places: Vec<Spot> = earlier.iter().map(|&actor| actors[actor].spot).collect();
            for (&spot, origin) in same.iter().zip(origins(&places, same)) {
                let actor = origin.map_or(actors.len(), |nth| earlier[nth]);
                match origin {
                    Some(_) => actors[actor].go(spot, frame, film),
                    None => actors.push(Actor { first: spot, spot, frames: frame..frame + 1, stops: Vec::new() }),
                }
                on_stage.push(actor);
            }
        }
    }
    actors
}

/// For each new place of one sprite, the old place that it came from. Both lists are in reading order.
fn origins(old: &[Spot], new: &[Spot]) -> Vec<Option<usize>> {
    let glides = new[0].layer.glides();
    // Pieces that stay in their rows, or in their columns, are taken to keep their order there.
    for line in [|spot: &Spot| spot.y, |spot: &Spot| spot.x] {
        let order = |spots: &[Spot]| (0..spots.len()).arranged_by_key(|&nth| line(&spots[nth])).collect_vec();
        let pairs = order(new).into_iter().zip(order(old)).collect_vec();
        if glides && old.len() == new.len() && pairs.iter().all(|&(to, from)| line(&new[to]) == line(&old[from])) {
            return pairs.into_iter().arranged().map(|(_, from)| Some(from)).collect();
        }
    }
    let mut left: Vec<usize> = (0..old.len()).filter(|&nth| glides && new.binary_search(&old[nth]).is_err()).collect();
    let mut nearest = |spot: &Spot| {
        let distance = |&nth: &usize| old[nth].x.abs_diff(spot.x) + old[nth].y.abs_diff(spot.y);
        left.iter().map(distance).position_min().map(|position| left.swap_remove(position))
    };
    new.iter().map(|spot| old.binary_search(spot).ok().or_else(|| nearest(spot))).collect()
}

impl Actor {
    fn go(&mut self, to: Spot, frame: usize, film: &Film) {
        let (from, time) = (std::mem::replace(&mut self.spot, to), (frame - 1) as f64);
        self.frames.end = frame + 1;
        if from == to {
            return;
        }
        self.stops.push((time, from.x, from.y));
        // One cell across and one down goes round the corner, if just one of the two is free.
        if from.x.abs_diff(to.x) == CELL && from.y.abs_diff(to.y) == CELL {
            let is_free =
                |&(x, y): &(usize, usize)| !film.frames[frame - 1].iter().any(|other| film.sprites.covers(other, x, y));
            if let Ok((x, y)) = [(to.x, from.y), (from.x, to.y)].into_iter().filter(is_free).exactly_one() {
                self.stops.push((time + GLIDE / 2.0, x, y));
            }
        }
        self.stops.push((time + GLIDE, to.x, to.y));
    }
}

struct Clock {
    moves: usize,
}

impl Clock {
    fn length(&self) -> f64 {
        RESTS.0 + self.moves as f64 + RESTS.1
    }

    /// A time, counted in moves, as a share of the whole.
    fn key(&self, time: f64) -> String {
        format!("{:.6}", (RESTS.0 + time) / self.length())
    }

    fn repeat(&self) -> String {
        format!("dur=\"{:.2}s\" repeatCount=\"indefinite\"", self.length() * SECONDS_A_MOVE)
    }

    /// An attribute and a child that show an element in some frames only, switching so long after a move begins.
    fn presence(&self, frames: &std::ops::Range<usize>, delay: f64) -> (&'static str, String) {
        let key = |frame: usize| self.key(frame as f64 - 1.0 + delay);
        let mut switches = vec![("0".to_owned(), u8::from(frames.start == 0))];
        switches.extend((frames.start > 0).then(|| (key(frames.start), 1)));
        switches.extend((frames.end <= self.moves).then(|| (key(frames.end), 0)));
        if switches.len() == 1 {
            return ("", String::new());
        }
        let switch = format!(
            "<animate attributeName=\"opacity\" calcMode=\"discrete\" values=\"{}\" keyTimes=\"{}\" {}/>",
            switches.iter().map(|switch| switch.1).join(";"),
            switches.iter().map(|switch| &switch.0).join(";"),
            self.repeat()
        );
        (if frames.start > 0 { " opacity=\"0\"" } else { "" }, switch)
    }

    fn actor(&self, actor: &Actor) -> String {
        let (Spot { sprite, x, y, .. }, last) = (actor.first, actor.spot);
        let (opacity, mut children) = self.presence(&actor.frames, GLIDE / 2.0);
        if !actor.stops.is_empty() {
            let _ = write!(
                children,
                "<animateTransform attributeName=\"transform\" type=\"translate\" values=\"{x} {y};{};{} {}\" \
                 keyTimes=\"0;{};1\" {}/>",
                actor.stops.iter().map(|(_, x, y)| format!("{x} {y}")).join(";"),
                last.x,
                last.y,
                actor.stops.iter().map(|stop| self.key(stop.0)).join(";"),
                self.repeat()
            );
        }
        format!("<g transform=\"translate({x} {y})\"{opacity}><use href=\"#s{sprite}\"/>{children}</g>\n")
    }
}
