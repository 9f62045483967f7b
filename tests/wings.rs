//! The map of the code: each wing imports only from those above it, and only `host` and `app` touch the system.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// In the order of `lib.rs`.
fn wings() -> Vec<String> {
    let root = std::fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    root.lines().filter_map(|line| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned())).collect()
}

/// Each file of a wing, without its comments and its tests.
fn code_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("node_modules") {
            files.extend(code_in(&path));
        } else if path.extension().is_some_and(|own| own == "rs") && !path.ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            files
                .push((path, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")));
        }
    }
    files
}

fn mentions(wing: &str, forbidden: &[String]) -> Vec<String> {
    let (files, mut found) = (code_in(&source_folder().join(wing)), Vec::new());
    assert!(!files.is_empty(), "{wing}");
    for (path, code) in files {
        let mentioned = forbidden.iter().filter(|name| code.contains(*name));
        found.extend(mentioned.map(|name| format!("{} has `{name}`", path.display())));
    }
    found
}

#[test]
fn each_wing_imports_only_from_those_above_it() {
    let (wings, mut found) = (wings(), Vec::new());
    let entries = std::fs::read_dir(source_folder()).unwrap();
    let folders = entries.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count();
    assert!(folders == wings.len() && folders <= 12, "{folders} folders, and the wings {wings:?}");
    for (nth, wing) in wings.iter().enumerate() {
        let unknown: &[&str] = match &wing[..] {
            "search" => &["puzzle", "language"],
            "engine" => &["language"],
            _ => &[],
        };
        let below = wings[nth + 1..].iter().map(String::as_str).chain(unknown.iter().copied());
        // A group would hide what it imports.
        let forbidden: Vec<String> = below.chain(["{"]).map(|other| format!("crate::{other}")).collect();
        found.extend(mentions(wing, &forbidden));
    }
    assert_eq!(found, [""; 0]);
}

/// The first names of the paths in a file that start at its wing, through `crate` or a row of `super`.
fn named_in_wing(wing: &str, path: &Path, code: &str) -> Vec<String> {
    let depth = path.strip_prefix(source_folder().join(wing)).unwrap().iter().count();
    let upward = "super::".repeat(depth - usize::from(path.ends_with("mod.rs")));
    let code = code.replace(&upward, &format!("crate::{wing}::"));
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut names = Vec::new();
    for rest in code.split(&format!("crate::{wing}::")).skip(1) {
        let paths =
            rest.strip_prefix('{').map_or(vec![rest], |group| group.split(';').next().unwrap().split(',').collect());
        names.extend(paths.iter().filter_map(|path| path.trim_start().split(|letter| !is_name(letter)).next()));
    }
    names.into_iter().map(str::to_owned).collect()
}

#[test]
fn the_folders_inside_a_wing_form_no_circle() {
    let (mut circles, mut imports) = (Vec::new(), 0);
    for wing in wings() {
        let entries = std::fs::read_dir(source_folder().join(&wing)).unwrap().map(|entry| entry.unwrap());
        let folders = entries.filter(|entry| entry.path().is_dir());
        let folders: Vec<String> = folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
        let mut graph = DiGraph::<&str, ()>::new();
        let nodes: Vec<_> = folders.iter().map(|folder| graph.add_node(folder)).collect();
        for (folder, &from) in folders.iter().zip(&nodes) {
            for (path, code) in code_in(&source_folder().join(&wing).join(folder)) {
                let named = named_in_wing(&wing, &path, &code);
                let imported = folders.iter().zip(&nodes).filter(|other| named.contains(other.0));
                graph.extend_with_edges(imported.map(|other| (from, *other.1)));
            }
        }
        imports += graph.edge_count();
        for circle in tarjan_scc(&graph).iter().filter(|own| own.len() > 1) {
            circles.push(circle.iter().map(|&node| format!("{wing}/{}", graph[node])).collect::<Vec<_>>());
        }
    }
    assert!(circles.is_empty() && imports > 20, "{circles:?} among {imports} imports");
}

/// A new kind of step is then the work of the front end and of these three.
#[test]
fn only_the_spec_its_rules_and_its_lowering_know_the_kinds_of_step() {
    let steps = std::fs::read_to_string(source_folder().join("puzzle/steps.rs")).unwrap();
    let variants = steps.lines().skip_while(|line| *line != "pub enum Step {").skip(1).take_while(|line| *line != "}");
    let kinds: Vec<String> =
        variants.filter_map(|line| Some(format!("Step::{}(", line.trim().split_once('(')?.0))).collect();

    let mut folders = BTreeSet::new();
    for wing in wings().iter().filter(|wing| !["language", "properties"].contains(&&wing[..])) {
        for (path, code) in code_in(&source_folder().join(wing)) {
            if code.contains("Step::*") || code.contains("Step::{") || kinds.iter().any(|kind| code.contains(kind)) {
                folders.insert(path.parent().unwrap().strip_prefix(source_folder()).unwrap().to_owned());
            }
        }
    }
    assert_eq!(folders, ["engine/core/lower", "puzzle", "puzzle/rules"].map(PathBuf::from).into());
}

#[test]
fn the_system_is_reached_only_through_host() {
    let system = [
        "std::fs",
        "std::net",
        "std::env",
        "std::process",
        "std::thread",
        "rayon",
        "time::Instant",
        "{Duration, Instant}",
    ];
    let (forbidden, wings) = (system.map(str::to_owned), wings());
    let inner = wings.iter().filter(|wing| !["host", "app", "properties"].contains(&&wing[..]));
    assert_eq!(inner.flat_map(|wing| mentions(wing, &forbidden)).collect::<Vec<_>>(), [""; 0]);
}
