//! The specs that are built into the binary.

use std::sync::Arc;

use crate::text::source::Source;

macro_rules! specs {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../specs/", $name, ".puz")))),*] };
}

const SPECS: &[(&str, &str)] = specs! {
    "amphipods" "atomix" "ball-sort" "blizzards" "bloxorz" "bridge" "chinese-rings" "crucible" "fewest-pegs"
    "flood" "gravity-blocks" "hanoi" "hexoban" "hungarian-rings" "interlock" "jugs" "keys-and-doors"
    "kick-and-pull" "king" "klotski" "knights" "knights-tour" "lasers" "lights-out" "loopover" "lunar-lockout"
    "marbles" "merge-2048" "minotaur" "molecules" "netslide" "numberlink" "pancakes" "pegs-chains"
    "pegs-triangle" "pentominoes" "pocket-cube" "ricochet" "river" "rush-hour" "sliding-tiles" "snakes"
    "sokoban" "sokoban-pushes" "string-swap" "sudoku" "teleports" "thin-ice" "tilt" "tilt-blocks" "tilt-code"
    "tip-over" "toads-and-frogs" "token-swap" "topspin" "turning-robots" "valves" "vexed"
};

pub fn names() -> impl Iterator<Item = &'static str> {
    SPECS.iter().map(|&(name, _)| name)
}

pub fn source(name: &str) -> Option<Arc<Source>> {
    SPECS.iter().find(|spec| spec.0 == name).map(|(_, text)| Source::new(format!("{name}.puz"), text))
}

/// The first line of a spec's opening comment.
pub fn summary(name: &str) -> &'static str {
    let lines = SPECS.iter().filter(|spec| spec.0 == name).flat_map(|(_, text)| text.lines());
    lines.filter_map(|line| line.strip_prefix("// ")).next().unwrap_or_default()
}
