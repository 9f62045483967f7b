//! Runs the examples in the README and the docs. The blocks of one page share a folder.
//!
//! - ```` ```puz ```` is a whole spec: it must draw no diagnostic, and meet its `expect`s.
//! - ```` ```puz fragment ```` must parse.
//! - `file=NAME` after any language saves the block; with `mistaken`, a spec is only saved.
//! - In ```` ```console ````, each `$ ` line is run by `sh` and must print the lines below it. A line `…` is any lines.

use std::path::Path;

use crate::common::{PUZ, Sandbox, files_in, project};

fn matches(wanted: &[&str], found: &[&str]) -> bool {
    match wanted.split_first() {
        None => found.is_empty(),
        Some((line, rest)) if line.trim() == "…" => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        Some((line, rest)) => {
            found.first().is_some_and(|first| first.trim_end() == line.trim_end()) && matches(rest, &found[1..])
        }
    }
}

fn run_console(sandbox: &Sandbox, block: &str, page: &Path) {
    let folder = Path::new(PUZ).parent().unwrap().to_owned();
    let path =
        std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())))
            .unwrap();
    for example in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, wanted) = example.split_once('\n').unwrap_or((example, ""));
        let output =
            sandbox.command("sh").args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path).output().unwrap();
        let found = String::from_utf8(output.stdout).unwrap();
        let (wanted_lines, found_lines): (Vec<_>, Vec<_>) =
            (wanted.trim_end().lines().collect(), found.trim_end().lines().collect());
        assert!(matches(&wanted_lines, &found_lines), "{}: `{command}` printed:\n{found}", page.display());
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
    assert!(pages.map(|page| run_page(&page)).sum::<usize>() > 0);
}
