//! Every board of a solution, in rows. What a move leaves alone is paler.

use std::fmt::Write;

use super::{Film, QUIET_INK, Spot, text_line, text_width};

const WIDEST: usize = 1100;
const GAP: usize = 14;
const CAPTION_SIZE: usize = 10;
const CAPTION_HEIGHT: usize = 18;

pub fn draw(film: &Film) -> String {
    let (width, height) = film.sprites.size();
    let captions: Vec<String> = (0..film.frames.len()).map(|frame| film.caption(frame)).collect();
    let longest = captions.iter().map(|caption| text_width(caption, CAPTION_SIZE)).max().unwrap_or(0);
    let panel_width = (width / 2).max(longest.clamp(110, 190)).min(WIDEST);
    let scale = (panel_width as f64 / width as f64).min(1.0);
    let panel_height = (height as f64 * scale).ceil() as usize + CAPTION_HEIGHT;
    let rows = captions.len().div_ceil((WIDEST + GAP) / (panel_width + GAP));
    let columns = captions.len().div_ceil(rows);
    let mut body = String::new();
    for (frame, caption) in captions.iter().enumerate() {
        let _ = writeln!(
            body,
            "<g transform=\"translate({} {})\"><g transform=\"scale({scale:.4})\"><use href=\"#board\"/>{}\
             <use href=\"#goal\"/></g>\
             <text y=\"{}\" font-size=\"{CAPTION_SIZE}\" fill=\"{QUIET_INK}\">{}</text></g>",
            frame % columns * (panel_width + GAP),
            frame / columns * (panel_height + GAP),
            board(film, frame),
            panel_height - 4,
            text_line(caption, CAPTION_SIZE, panel_width)
        );
    }
    let header = text_width(&film.title, 22).max(text_width(&film.summary, 13)).min(WIDEST);
    film.document(((columns * (panel_width + GAP) - GAP).max(header), rows * (panel_height + GAP) - GAP), &body)
}

fn board(film: &Film, frame: usize) -> String {
    let is_between = 0 < frame && frame + 1 < film.frames.len();
    let is_resting =
        |spot: &Spot| is_between && spot.layer.glides() && film.frames[frame - 1].binary_search(spot).is_ok();
    let (resting, others): (Vec<Spot>, Vec<Spot>) = film.frames[frame].iter().copied().partition(is_resting);
    let markup = |spots: Vec<Spot>| spots.iter().map(Spot::markup).collect::<String>();
    format!("{}<g opacity=\".6\">{}</g>", markup(others), markup(resting))
}
