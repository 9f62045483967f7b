//! Runs the examples in the README and the docs. The blocks of one page share a folder.
//!
//! - ```` ```puz ```` is a whole spec: it must draw no diagnostic, and meet its `expect`s.
//! - ```` ```puz fragment ```` must parse.
//! - `file=NAME` after any language saves the block; with `mistaken`, a spec is only saved.
//! - In ```` ```console ````, each `$ ` line is run by a shell and must print the lines below it, and end with the
//!   status that they call for. A line `…` is any lines.
//! - In ```` ```sh ````, each line that calls puz must succeed, in a terminal if it plays, unless it needs other
//!   hosts. The scripts that the other lines name must exist. The blocks of `errors.md` have a test of their own.

use std::path::Path;

use crate::common::{Sandbox, files_in, project};
use crate::play::Window;

fn matches(wanted: &[&str], found: &[&str]) -> bool {
    match wanted.split_first() {
        None => found.is_empty(),
        Some((line, rest)) if line.trim() == "…" => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        Some((line, rest)) => {
            found.first().is_some_and(|first| first.trim_end() == line.trim_end()) && matches(rest, &found[1..])
        }
    }
}

/// The exit status, and both streams together.
fn run(sandbox: &Sandbox, command: &str) -> (Option<i32>, String) {
    let output =
        sandbox.command("bash").args(["-c", &format!("set -o pipefail; exec 2>&1; {command}")]).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

/// By the table of exit statuses in `cli.md`.
fn status_of(output: &str) -> i32 {
    let has = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    match () {
        _ if has(&["error[illegal-move]", "error[expectation]"]) => 1,
        _ if has(&["error[stopped]", ": unknown", "\"status\":\"unknown\""]) => 3,
        _ if has(&["error[", "\"severity\":\"error\""]) => 2,
        _ if output.lines().any(|line| line == "?") => 3,
        _ => 0,
    }
}

fn run_console(sandbox: &Sandbox, block: &str, page: &Path) {
    for example in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, wanted) = example.split_once('\n').unwrap_or((example, ""));
        let (status, found) = run(sandbox, command);
        let (wanted_lines, found_lines): (Vec<_>, Vec<_>) =
            (wanted.trim_end().lines().collect(), found.trim_end().lines().collect());
        assert!(matches(&wanted_lines, &found_lines), "{}: `{command}` printed:\n{found}", page.display());
        assert_eq!(status, Some(status_of(&found)), "{}: the status of `{command}`", page.display());
    }
}

fn run_script(sandbox: &Sandbox, block: &str, page: &Path) {
    for line in block.lines().map(|line| line.replace("cargo run --release --", "puz")) {
        if line.starts_with("puz play") {
            Window::playing(sandbox, &["bash", "-c", &line]).iter().for_each(|window| drop(window.quit()));
        } else if line.starts_with("puz ") && !line.contains("--hosts") {
            let (status, found) = run(sandbox, &line);
            assert_eq!(status, Some(0), "{}: `{line}` printed:\n{found}", page.display());
        }
        for script in line.split(' ').filter(|word| word.ends_with(".py") || word.ends_with(".sh")) {
            assert!(project(script).exists(), "{}: there is no {script}", page.display());
        }
    }
}

fn run_page(page: &Path) -> usize {
    let (sandbox, text) = (Sandbox::new(), format!("\n{}", std::fs::read_to_string(page).unwrap()));
    let blocks: Vec<&str> = text.split("\n```").skip(1).step_by(2).collect();
    for block in &blocks {
        let (info, body) = block.split_once('\n').unwrap();
        let info: Vec<&str> = info.split(' ').collect();
        let name = info.iter().find_map(|word| word.strip_prefix("file=")).unwrap_or("example.puz");
        if info[0] == "console" {
            run_console(&sandbox, body, page);
            continue;
        }
        if info[0] == "sh" && !page.ends_with("errors.md") {
            run_script(&sandbox, body, page);
        }
        sandbox.write(name, format!("{body}\n"));
        if info[0] == "puz" && !info.contains(&"mistaken") {
            let is_syntax = |code: &str| ["syntax", "unclosed", "indentation", "unknown-statement"].contains(&code);
            let mut found = sandbox.puz(&["check", name, "--json"]).records();
            found.retain(|record| !info.contains(&"fragment") || is_syntax(record["code"].as_str().unwrap()));
            assert!(found.is_empty(), "{}:\n{body}\n{found:#?}", page.display());
            if !info.contains(&"fragment") && body.contains("expect ") {
                let run = sandbox.puz(&["test", name]);
                assert_eq!(run.status, 0, "{}:\n{body}\n{run:#?}", page.display());
            }
        }
    }
    blocks.len()
}

#[test]
#[cfg(unix)]
fn examples_do_what_the_docs_say() {
    let pages = files_in("docs", "md").into_iter().chain([project("README.md")]);
    let blocks: usize = std::thread::scope(|scope| {
        let runs: Vec<_> = pages.map(|page| scope.spawn(move || run_page(&page))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).sum()
    });
    assert!(blocks > 100, "only {blocks} examples were found");
}
