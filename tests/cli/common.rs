//! Runs the built `puz` in a folder of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use serde_json::Value;

pub const PUZ: &str = env!("CARGO_BIN_EXE_puz");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files in a folder of the project that end in an extension, sorted.
pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    paths.sort();
    assert!(!paths.is_empty(), "no .{extension} file in {folder}");
    paths
}

/// Says that a test cannot run without a program. CI has them all, so there it fails.
pub fn skip_for_want_of(program: &str) {
    assert!(std::env::var_os("CI").is_none(), "{program} is not installed");
    // Written past the test harness, which hides what a passing test prints.
    std::io::stderr().write_all(format!("skipped a test: {program} is not installed\n").as_bytes()).unwrap();
}

#[derive(Clone)]
pub struct Sandbox(Rc<tempfile::TempDir>);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn words(&self) -> Vec<&str> {
        self.stdout.split_whitespace().collect()
    }

    pub fn records(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(Rc::new(tempfile::tempdir().unwrap()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Sandbox {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// It finds the built `puz` by that name, and none of the user's wishes about colour.
    pub fn command(&self, program: &str) -> Command {
        let (mut command, path) = (Command::new(program), std::env::var_os("PATH").unwrap());
        let folders = [Path::new(PUZ).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&path));
        command.current_dir(self.0.path()).env("PATH", std::env::join_paths(folders).unwrap());
        command.env_remove("NO_COLOR").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn puz(&self, arguments: &[&str]) -> Run {
        self.puz_reading("", arguments)
    }

    pub fn puz_reading(&self, input: &str, arguments: &[&str]) -> Run {
        let mut command = self.command(PUZ);
        let mut child = command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command that fails early never reads its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
