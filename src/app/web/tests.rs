//! The requests of the page, without a browser.

use serde_json::{Value, json};

use super::*;
use crate::language::bundled;

impl Session {
    fn with(spec: &str) -> Session {
        let mut session = Session::default();
        session.ask("load", json!({ "work": { "spec": spec } }));
        session
    }

    fn ask(&mut self, name: &str, mut request: Value) -> Value {
        request["ask"] = name.into();
        self.respond(request.to_string().as_bytes(), drop).unwrap()
    }

    fn act(&mut self, action: Value) -> Value {
        self.ask("act", json!({ "action": action }))
    }
}

fn drag(from: usize, to: usize, by: [f64; 2]) -> Value {
    json!({ "drag": { "from": from, "to": to, "by": by } })
}

/// The drawing of a bundled spec's level after a change, with `/` between its rows.
fn painted(rules: &str, rows: &str, change: impl Fn(&dyn Fn(&str) -> usize) -> Value) -> String {
    let spec = format!("use \"{rules}\"\nlevel: \"{}\"\n", rows.replace('/', "\\n"));
    let (mut session, start) = (Session::with(&spec), json!({ "level": 0, "side": "start" }));
    let canvas = session.ask("canvas", start.clone());
    let brush = |name: &str| canvas["brushes"].as_array().unwrap().iter().position(|own| own["name"] == name).unwrap();
    let request = json!({ "work": { "spec": spec }, "level": 0, "side": "start", "change": change(&brush) });
    let work = session.ask("paint", request);
    session.ask("load", json!({ "work": work }));
    session.ask("canvas", start)["scene"]["text"].as_str().unwrap().replace('\n', "/")
}

#[test]
fn strokes_respect_floors_whole_pieces_and_requirements() {
    let stroke = |rules, rows, name: &str, cells: &[usize]| {
        painted(rules, rows, |brush| json!({ "stroke": { "brush": brush(name), "cells": cells } }))
    };
    assert_eq!(stroke("sokoban", "#@ .$#", "Box", &[2, 3]), "#@$*$#");
    assert_eq!(stroke("sokoban", "#@ .$#", "Player", &[3]), "#  +$#");
    assert_eq!(stroke("sokoban", "#@$.#", "Empty", &[4]), "#@$. ");
    assert_eq!(stroke("rush-hour", "AA.BB/.....", "Car", &[8, 9]), "AA.BB/...CC");
    assert_eq!(stroke("rush-hour", "AA.BB/.....", "Empty", &[3]), "AA.../.....");
    assert_eq!(stroke("king", "XX./XX.", "King", &[5]), ".XX/.XX");
}

#[test]
fn a_board_grows_inside_its_walls_and_takes_fences() {
    let resized = |rows, way: &str| painted("sokoban", rows, |_| json!({ "resize": way }));
    assert_eq!(resized("#####/#@$.#/#####", "taller"), "#####/#@$.#/#   #/#####");
    assert_eq!(resized("######/#@$. #/######", "narrower"), "#####/#@$.#/#####");
    assert_eq!(painted("ricochet", "R . *", |_| json!({ "fence": [1, "left"] })), "+-+-+-+/|R|. *|/+-+-+-+");
}

#[test]
fn painting_a_level_file_changes_only_its_cells() {
    let work = json!({ "spec": "use \"sokoban\"", "levels": "; one\n#@-$.#\n\n; two\n#@-$.#\n" });
    let change = json!({ "stroke": { "brush": 1, "cells": [2] } });
    let work = Session::default().ask("paint", json!({ "work": work, "level": 1, "side": "start", "change": change }));
    assert_eq!(work["levels"], "; one\n#@-$.#\n\n; two\n#@$$.#\n");
}

#[test]
fn every_bundled_spec_can_be_shown_and_copied() {
    for name in bundled::names() {
        let spec = &bundled::source(name).unwrap().text;
        let mut session = Session::with(spec);
        let scene = session.ask("open", json!({ "level": 0, "moves": [] }))["scene"].take();
        if scene["centres"] != json!([]) {
            let work =
                session.ask("paint", json!({ "work": { "spec": spec }, "level": 0, "side": "start", "change": "add" }));
            let last = session.ask("load", json!({ "work": work }))["game"]["levels"].as_array().unwrap().len() - 1;
            let [first, copy] =
                [0, last].map(|level| session.ask("canvas", json!({ "level": level, "side": "start" })));
            assert_eq!(first["scene"], copy["scene"], "{name}");
        }
    }
}

#[test]
fn a_drag_is_one_move_and_forced_steps_are_frames() {
    let mut session = Session::with("use \"rush-hour\"\nlevel: \"AA...\\nBB...\"");
    session.ask("open", json!({ "level": 0, "moves": [] }));
    assert!(session.act(drag(0, 5, [0.0, 1.0]))["remark"].is_string());
    session.act(drag(1, 2, [1.0, 0.0]));
    assert_eq!(session.act(drag(2, 4, [2.0, 0.0]))["moves"], json!(["drive right at 1,1 to 1,4"]));

    let mut session = Session::with("use \"vexed\"\nlevel: \"a..\\n#.a\"");
    session.ask("open", json!({ "level": 0, "moves": [] }));
    let view = session.act(drag(0, 1, [1.0, 0.0]));
    assert_eq!((view["scene"]["frames"].as_array().unwrap().len(), &view["isSolved"]), (3, &json!(true)));
}

#[test]
fn a_body_is_taken_whole_by_any_of_its_pieces() {
    let mut session =
        Session::with("piece Jelly \"j\"\njoined [Jelly Jelly]\nmove go: slide Jelly any distance\nlevel: \"jj...\"");
    session.ask("open", json!({ "level": 0, "moves": [] }));
    let view = session.act(json!({ "click": 1 }));
    assert_eq!((&view["piece"], view["listed"].as_array().unwrap().len()), (&json!([0, 1]), 3));
    assert_eq!(session.act(drag(1, 3, [2.0, 0.0]))["moves"], json!(["go right at 1,1 to 1,3"]));
}

#[test]
fn places_count_utf16_units() {
    let outline = Session::default().ask("load", json!({ "work": { "spec": "piece Frog \"🐸\"\ngoal some(Forg)" } }));
    assert_eq!(outline["spec"]["problems"][0]["fix"]["edits"], json!([[{ "from": 26, "to": 30 }, "Frog"]]));
    let hover = Session::with("piece Frog \"🐸\"\ngoal some(Frog)").ask("hover", json!({ "offset": 26 }));
    assert_eq!(hover["place"], json!({ "from": 26, "to": 30 }));
}
