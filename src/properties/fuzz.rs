//! Damaged specs, level files and move lists must end in diagnostics that can be shown, never in a panic.

use fastrand::Rng;

use super::random_spec::{random_scored_spec, random_spec};
use super::{chance, for_seeds, pick};
use crate::language::spec::{Purpose, Spec};
use crate::language::{bundled, levels};
use crate::puzzle::rules;
use crate::render::diagnostic::{self, Colors};
use crate::render::harmless;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Source;

#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "\"", "\"\"\"", "\\", "\\n", "\n", "\n\n", "\n  ", "\r", "\t", " ", "[", "]", "(", ")", "->", "/", "//", "|", "?", "*", "+", "-", ".", "..", ":",
    ",", "=", "_", ";", "#", "0", "1", "3 3", "0 0", "99999999999", "9223372036854775807", "x", "X", "o", " on ", " not ", " then ", " else ", " if ",
    " edge ", " all ", " rigid ", " alike ", "“", "é", "e\u{301}", "রা", "👨‍👩‍👧", "\u{1b}[2J", "\u{202e}", "\u{feff}", "\ngrid words\n", "\ngrid fenced\n",
    "\ngrid ragged\n", "\nempty \" \"\n", "\ninput counted h board(h)\n", "\ninput _ n target(n, 2) board(1)\n", "Title: x\n", "2(", "+-+",
];

fn damaged(random: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..5) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..12).saturating_sub(4).pow(2));
        let from = text.floor_char_boundary(random.usize(..=text.len()));
        let scrap = if chance(random, 70) {
            pick(random, SCRAPS)
        } else {
            &text[from..text.floor_char_boundary(from + random.usize(..30))]
        }
        .to_owned();
        text.replace_range(start..end, &scrap);
    }
    text
}

fn some_spec(random: &mut Rng) -> String {
    let name = random.choice(bundled::names().collect::<Vec<_>>()).unwrap();
    match random.usize(..10) {
        0..3 => random_spec(random),
        3..5 => random_scored_spec(random),
        _ => bundled::source(name).unwrap().text.clone(),
    }
}

fn assert_presentable(diagnostics: &[Diagnostic], input: &str) {
    for mistake in diagnostics {
        let text = diagnostic::text(mistake, Colors::Off);
        assert!(
            mistake.help.is_some() && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text}\nfrom {input:?}"
        );
        for label in &mistake.labels {
            let start: String = harmless(&label.text).replace('\n', " ").chars().take(40).collect();
            assert!(!start.trim().is_empty() && text.contains(start.trim_end()), "{text}\nfrom {input:?}");
        }
        assert_eq!(
            serde_json::json!(crate::render::json::Report::new(mistake))["line"].is_null(),
            mistake.labels.is_empty()
        );
        assert!(mistake.fix.iter().all(|edit| edit.span.text() != edit.replacement), "{text}\nfrom {input:?}");
    }
}

/// Names the input if the work panics.
fn guarded(input: &str, work: impl FnOnce()) {
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_ok(), "a panic on {input:?}");
}

#[test]
fn damaged_specs_are_reported() {
    for_seeds(0..1000, |random| {
        let text = some_spec(random);
        let text = damaged(random, &text);
        guarded(&text, || {
            let spec = Spec::load(&Source::new("fuzz.puz", &text), None);
            let levels = spec.own_levels();
            assert_presentable(&spec.all_diagnostics(&levels), &text);
            assert!(
                levels.iter().all(|level| level.setup.is_some() != level.diagnostics.iter().any(Diagnostic::is_error))
            );
        });
    });
}

#[test]
fn damaged_level_files_and_moves_are_reported() {
    for_seeds(0..1000, |random| {
        let rules = some_spec(random)
            + pick(
                random,
                &[
                    "",
                    "",
                    "",
                    "\ninput counted h w board(h, w)",
                    "\ninput _ board(2, 3) _",
                    "\ninput h board(h) until \"0\"",
                ],
            );
        let spec = Spec::load(&Source::new("fuzz.puz", &rules), None);
        let setups: Vec<_> =
            spec.own_levels().into_iter().filter_map(|level| level.setup).filter(|_| !spec.has_errors()).collect();
        let clean = setups.iter().map(|setup| {
            let header = if spec.puzzle.input.is_some() && random.bool() {
                format!("{} {}\n", setup.layout.rows, setup.layout.columns)
            } else {
                String::new()
            };
            header + &spec.puzzle.draw(&setup.layout, &setup.start).join("\n") + "\n\n"
        });
        let clean: String = clean.collect();
        let file = damaged(random, &clean);
        let Some(setup) = setups.first() else { return };
        let game = spec.game(setup);
        let legal = game
            .moves(&setup.start)
            .into_iter()
            .flatten()
            .take(3)
            .map(|outcome| game.text(&outcome.play) + ";")
            .collect::<String>();
        let moves = damaged(random, &legal);
        guarded(&format!("{rules}\n--\n{file}\n--\n{moves}"), || {
            for draft in levels::find(&spec.puzzle, &Source::new("levels.txt", &file)) {
                let level = spec.level(draft, 1, Purpose::Moves);
                assert_presentable(&level.diagnostics, &file);
                if let Some((setup, sketch)) = level.setup.as_ref().zip(level.draft.board.as_ref()) {
                    let mut reversed = setup.start.clone();
                    reversed.cells.reverse();
                    assert!(
                        levels::edits(&spec.puzzle, sketch, &reversed)
                            .is_sorted_by(|a, b| a.0.end <= b.0.start || a.0 == b.0)
                    );
                }
            }
            for request in rules::requests(&spec.puzzle, &Source::new("moves", &moves)) {
                assert_presentable(game.resolve(&setup.start, &request, 1).err().as_slice(), &rules);
            }
        });
    });
}
