//! Searches on disk, stopped and resumed, and on several hosts. All hosts are processes on loopback.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::common::{PUZ, Run, Sandbox};

/// 5,040 states; every move can be undone.
const PANCAKES: [&str; 4] = ["explore", "pancakes", "--board", "1234567"];
/// Far too large to finish.
const ENDLESS: [&str; 4] = ["explore", "sliding-tiles", "--board", "1 2 3 4\n5 6 7 8\n9 10 11 12\n13 14 15 ."];
/// Moves of unequal cost, none of which can be undone, in a graph with cycles.
const DEAR: &str = "counter a 0..22\ncounter b 0..22\nmove x fixed: set a = (a * 2 + b + 1) % 23 cost 3\n\
                    move y fixed: set b = (b + a) % 23 if a % 3 == 0 cost 0\nmove z fixed: set b = (b + 5) % 23 cost 7\n\
                    goal a == 17 and b == 22\nlevel:";

fn with<'a>(call: &[&'a str], more: &[&'a str]) -> Vec<&'a str> {
    [call, more, &["--json"]].concat()
}

fn record(run: &Run) -> Value {
    run.records().pop().unwrap_or_else(|| panic!("{run:#?}"))
}

fn files(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    let inside = |path: PathBuf| std::fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> = inside(sandbox.path(folder)).flat_map(inside).collect();
    files.sort();
    files
}

fn start(sandbox: &Sandbox, call: &[&str], secret: &str) -> Child {
    let mut command = sandbox.command(PUZ);
    command.args(call).env("PUZ_SECRET", secret).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Run {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn wait_until(is_ready: impl Fn() -> bool) {
    let came = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        is_ready()
    });
    assert!(came, "it never came to that");
}

fn newest_checkpoint(sandbox: &Sandbox, folder: &str) -> Option<u64> {
    let depth = |path: &PathBuf| path.to_str()?.rsplit_once("checkpoint-")?.1.parse::<u64>().ok();
    files(sandbox, folder).iter().filter_map(depth).max()
}

/// Writes `hosts.txt`, with ports that were free just now.
fn list_hosts(sandbox: &Sandbox, count: usize) -> Vec<String> {
    let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    let addresses: Vec<String> = listeners.iter().map(|listener| listener.local_addr().unwrap().to_string()).collect();
    sandbox.write("hosts.txt", addresses.join("\n"));
    addresses
}

fn host(sandbox: &Sandbox, call: &[&str], number: usize, secret: &str) -> Child {
    start(sandbox, &with(call, &["--hosts", "hosts.txt", "--host", &number.to_string(), "--threads", "1"]), secret)
}

fn on_hosts(sandbox: &Sandbox, call: &[&str], count: usize) -> Vec<Run> {
    list_hosts(sandbox, count);
    let hosts: Vec<Child> = (1..=count).map(|number| host(sandbox, call, number, "")).collect();
    hosts.into_iter().map(finish).collect()
}

#[test]
fn a_count_that_is_stopped_after_every_layer_ends_as_in_memory_and_cleans_up() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("work")).unwrap();
    sandbox.write("work/notes.txt", "mine");
    let step = || sandbox.puz(&with(&PANCAKES, &["--work-dir", "work", "--max-states", "1"]));
    let stopped: Vec<Run> = std::iter::repeat_with(step).take(8).collect();
    let depths: Vec<usize> = stopped.iter().map(|run| record(run)["layers"].as_array().unwrap().len()).collect();
    assert_eq!(depths, [2, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(record(&step()), record(&sandbox.puz(&with(&PANCAKES, &[]))));
    assert_eq!(
        (std::fs::read_dir(sandbox.path("work")).unwrap().count(), &sandbox.read("work/notes.txt")[..]),
        (1, "mine")
    );
}

#[test]
fn a_search_that_runs_out_of_memory_names_the_option_and_is_solved_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write("dear.puz", DEAR);
    let price = |run: &Run| (record(run)["cost"].clone(), record(run)["moves"].as_array().map(Vec::len));
    let wanted = price(&sandbox.puz(&["solve", "dear.puz", "--json"]));
    let starved = sandbox.puz(&["solve", "dear.puz", "--max-memory", "520K"]);
    assert!(starved.status == 3 && starved.stderr.contains("--work-dir"), "{starved:#?}");
    let call = ["solve", "dear.puz", "--max-memory", "520K", "--work-dir", "work", "--verbose"];
    for run in [&sandbox.puz(&with(&call, &[])), &on_hosts(&sandbox, &call, 2)[0]] {
        assert!(price(run) == wanted && run.stderr.contains("answered by: breadth-first search in sorted"), "{run:#?}");
    }
    assert_eq!(files(&sandbox, "work"), [""; 0].map(PathBuf::from));
}

/// Between the runs, the folder gets all that a power cut in the next layer or checkpoint could leave.
#[test]
fn a_solution_is_found_over_many_runs_whatever_each_leaves_half_written() {
    let sandbox = Sandbox::new();
    sandbox.write("dear.puz", DEAR);
    let wanted = record(&sandbox.puz(&["solve", "dear.puz", "--json"]))["cost"].clone();
    let call = ["solve", "dear.puz", "--max-memory", "520K", "--work-dir", "work", "--max-states", "200", "--json"];
    for runs in 1..50 {
        let answer = record(&sandbox.puz(&call));
        if answer["status"] == "solved" {
            assert!(runs > 2 && answer["cost"] == wanted && files(&sandbox, "work").is_empty(), "{runs}: {answer}");
            return;
        }
        assert!(answer["lower_bound"].as_u64() <= wanted.as_u64(), "{answer}");
        let (depth, folder) = (newest_checkpoint(&sandbox, "work").unwrap(), files(&sandbox, "work").remove(0));
        for name in ["scratch", "checkpoint-draft", &format!("layers-{}", depth + 1)] {
            std::fs::write(folder.with_file_name(name), "puz work 1\nhalf").unwrap();
        }
    }
    panic!("it never ends");
}

#[test]
fn a_damaged_file_is_an_error_or_does_no_harm() {
    let sandbox = Sandbox::new();
    let call = with(&PANCAKES, &["--work-dir", "work"]);
    let wanted = record(&sandbox.puz(&call));
    sandbox.puz(&[&call[..], &["--max-states", "1000"]].concat());
    let saved: Vec<_> = files(&sandbox, "work").into_iter().map(|path| (std::fs::read(&path).unwrap(), path)).collect();
    let mut noticed = 0;
    for (bytes, path) in saved.iter().filter(|(bytes, _)| !bytes.is_empty()) {
        let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 4], &bytes[at + 1..]].concat();
        for damaged in
            [flipped(9), flipped(bytes.len() * 2 / 3), flipped(bytes.len() - 10), bytes[..bytes.len() - 1].to_vec()]
        {
            let _ = std::fs::remove_dir_all(sandbox.path("work"));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            saved.iter().for_each(|(bytes, path)| std::fs::write(path, bytes).unwrap());
            std::fs::write(path, damaged).unwrap();
            let run = sandbox.puz(&call);
            let is_noticed = run.status == 2 && run.stderr.contains("is damaged");
            assert!(is_noticed || record(&run) == wanted, "{run:#?}");
            noticed += usize::from(is_noticed);
        }
    }
    assert!(noticed >= 7, "{noticed}");
}

#[test]
fn a_folder_is_refused_while_in_use_and_goes_on_after_a_kill_or_a_timeout() {
    let sandbox = Sandbox::new();
    let call = with(&ENDLESS, &["--work-dir", "work", "--max-memory", "32M", "--threads", "1"]);
    let mut first = start(&sandbox, &call, "");
    wait_until(|| newest_checkpoint(&sandbox, "work") > Some(0));
    let second = sandbox.puz(&call);
    first.kill().unwrap();
    finish(first);
    assert!(second.status == 2 && second.stderr.contains("is in use"), "{second:#?}");
    assert_eq!(record(&sandbox.puz(&[&call[..], &["--timeout", "0.2s"]].concat()))["limit"], "timeout");
    let layers = record(&sandbox.puz(&[&call[..], &["--max-states", "1"]].concat()))["layers"].clone();
    // OEIS A089473.
    let published = [1, 2, 4, 10, 24, 54, 107, 212, 446, 946, 1948, 3938, 7808, 15544, 30821, 60842, 119000, 231844];
    let layers = layers.as_array().unwrap();
    assert!(layers.len() > 2 && layers.iter().zip(published).all(|(size, wanted)| size == wanted), "{layers:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_said_in_words_and_the_search_goes_on_later() {
    let (sandbox, call) = (Sandbox::new(), with(&PANCAKES, &["--work-dir", "work"]));
    let script = ["-c", "trap '' XFSZ; ulimit -f 4; exec \"$@\"", "sh", PUZ];
    let output = sandbox.command("sh").args(script).args(&call).output().unwrap();
    assert!(
        output.status.code() == Some(3) && String::from_utf8_lossy(&output.stderr).contains("the disk is full"),
        "{output:?}"
    );
    assert_eq!(record(&sandbox.puz(&call))["states"], 5040);
}

#[test]
fn hosts_count_as_one_does_whatever_strangers_send() {
    let sandbox = Sandbox::new();
    let addresses = list_hosts(&sandbox, 3);
    let first = host(&sandbox, &PANCAKES, 1, "sesame");
    wait_until(|| TcpStream::connect(&addresses[0]).is_ok());
    let _silent = TcpStream::connect(&addresses[0]).unwrap();
    TcpStream::connect(&addresses[0]).unwrap().write_all(&[b'x'; 500]).unwrap();
    let others = [2, 3].map(|number| host(&sandbox, &PANCAKES, number, "sesame")).map(finish);
    assert_eq!(record(&finish(first)), record(&sandbox.puz(&with(&PANCAKES, &[]))));
    assert!(others.iter().all(|run| run.status == 0 && run.stdout.is_empty()), "{others:#?}");
}

#[test]
fn hosts_go_on_together_from_their_folders() {
    let (sandbox, call) = (Sandbox::new(), [&PANCAKES[..], &["--work-dir", "work", "--max-states", "3000"]].concat());
    assert!(on_hosts(&sandbox, &call, 2).iter().all(|run| run.status == 3));
    assert_eq!(record(&on_hosts(&sandbox, &call, 2)[0])["states"], 5040);
    assert_eq!(files(&sandbox, "work"), [""; 0].map(PathBuf::from));
}

#[test]
fn a_search_with_a_folder_goes_on_however_little_memory_it_has() {
    let sandbox = Sandbox::new();
    let call = [&PANCAKES[..], &["--work-dir", "work", "--max-memory", "100K"]].concat();
    for run in [&sandbox.puz(&with(&call, &[])), &on_hosts(&sandbox, &call, 2)[0]] {
        assert_eq!(record(run)["states"], 5040, "{run:#?}");
    }
}

#[test]
fn going_on_is_promised_only_where_layers_were_saved() {
    let run = Sandbox::new().puz(&["solve", "klotski", "--level", "1", "--work-dir", "work", "--max-states", "100"]);
    assert!(run.status == 3 && !run.stderr.contains("goes on"), "{run:#?}");
}

#[test]
fn an_error_in_the_rules_is_reported_whichever_host_meets_it() {
    let sandbox = Sandbox::new();
    for fatal in 1..=4 {
        sandbox.write("a.puz", format!("counter n 0..9\nmove add fixed: set n = n + 1 + 0 / (n - {fatal})\nlevel:"));
        let run = &on_hosts(&sandbox, &["explore", "a.puz"], 2)[0];
        assert!(run.status == 2 && record(run)["status"] == "error", "{run:#?}");
    }
}

#[test]
fn an_error_in_the_rules_that_is_met_on_disk_is_shown_at_its_place() {
    let sandbox = Sandbox::new();
    let deep = "move check fixed: set b = b / (a + b - 44) if a == 22";
    sandbox.write("a.puz", DEAR.replace("goal a == 17 and b == 22", deep));
    let run = sandbox.puz(&["explore", "a.puz", "--max-memory", "520K", "--work-dir", "work"]);
    assert!(run.status == 2 && run.stderr.contains("far from the start"), "{run:#?}");
    assert!(run.stderr.contains("division by zero") && run.stderr.contains("a.puz:6:"), "{run:#?}");
}

#[test]
fn a_search_on_disk_that_is_stopped_gives_the_best_solution_that_it_has_met() {
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", DEAR.replace("goal", "move bribe fixed: set a = 17, b = 22 cost 500\ngoal"));
    let call = ["solve", "a.puz", "--max-memory", "520K", "--work-dir", "work", "--max-states", "20", "--json"];
    let stopped = record(&sandbox.puz(&call));
    assert!(stopped["status"] == "unknown" && stopped["upper_bound"] == 500, "{stopped}");
}

#[test]
fn hosts_that_do_not_belong_together_say_why() {
    let sandbox = Sandbox::new();
    let pair = |second: &[&'static str], secret, wait| {
        list_hosts(&sandbox, 2);
        let call = |call: &[&'static str]| [call, &["--host-wait", wait]].concat();
        [host(&sandbox, &call(&PANCAKES), 1, "sesame"), host(&sandbox, &call(second), 2, secret)].map(finish)
    };
    for run in pair(&ENDLESS, "sesame", "60s") {
        assert!(run.status == 2 && run.stderr.contains("would make another search"), "{run:#?}");
    }
    for run in pair(&PANCAKES, "barley", "0.5s") {
        assert!(run.status == 3 && run.stderr.contains("did not come") && run.stdout.is_empty(), "{run:#?}");
    }
}

#[test]
fn a_lost_host_ends_the_others() {
    let (sandbox, call) = (Sandbox::new(), [&ENDLESS[..], &["--work-dir", "work", "--max-memory", "32M"]].concat());
    list_hosts(&sandbox, 3);
    let [first, second, mut third] = [1, 2, 3].map(|number| host(&sandbox, &call, number, ""));
    wait_until(|| newest_checkpoint(&sandbox, "work") > Some(0));
    third.kill().unwrap();
    finish(third);
    for run in [first, second].map(finish) {
        assert!(run.status == 3 && run.stderr.contains(") was lost") && !run.stderr.contains("panicked"), "{run:#?}");
    }
}

#[test]
fn work_is_kept_until_its_answer_is_printed_and_what_an_edit_leaves_is_mentioned() {
    let (sandbox, call) = (Sandbox::new(), with(&PANCAKES, &["--work-dir", "work"]));
    let stopped = sandbox.puz(&[&call[..], &["--max-states", "3000"]].concat());
    assert!(!stopped.stderr.contains("another search"), "{stopped:#?}");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    sandbox.command(PUZ).args(&call).stdout(writer).status().unwrap();
    assert!(newest_checkpoint(&sandbox, "work").is_some());

    let edited = sandbox.puz(&["explore", "pancakes", "--board", "2134", "--work-dir", "work"]);
    assert!(edited.stderr.contains("another search") && edited.stderr.contains("puz-"), "{edited:#?}");
    assert_eq!((sandbox.puz(&call).status, files(&sandbox, "work").len()), (0, 0));
}

#[test]
fn only_the_first_host_draws() {
    let sandbox = Sandbox::new();
    list_hosts(&sandbox, 2);
    let hosts =
        [(1, "1.svg"), (2, "2.svg")].map(|(nth, name)| host(&sandbox, &["solve", "jugs", "--svg", name], nth, ""));
    assert_eq!(hosts.map(|host| finish(host).status), [0, 0]);
    assert_eq!([sandbox.path("1.svg").exists(), sandbox.path("2.svg").exists()], [true, false]);
}

#[test]
#[cfg(unix)]
fn a_host_that_waits_obeys_its_timeout() {
    let (sandbox, call) = (Sandbox::new(), [&ENDLESS[..], &["--work-dir", "work", "--max-memory", "32M"]].concat());
    list_hosts(&sandbox, 2);
    let alone = finish(host(&sandbox, &[&call[..], &["--timeout", "0.1s", "--host-wait", "1h"]].concat(), 1, ""));
    assert!(alone.status == 3 && alone.stderr.contains("time ran out"), "{alone:#?}");

    let first = host(&sandbox, &[&call[..], &["--timeout", "4s"]].concat(), 1, "");
    let mut second = host(&sandbox, &call, 2, "");
    wait_until(|| newest_checkpoint(&sandbox, "work").is_some());
    sandbox.command("bash").args(["-c", &format!("kill -STOP {}", second.id())]).status().unwrap();
    let run = finish(first);
    second.kill().unwrap();
    finish(second);
    assert_eq!((run.status, &record(&run)["limit"]), (3, &"timeout".into()), "{run:#?}");
}

#[test]
#[cfg(unix)]
fn an_interrupt_that_the_caller_ignores_stays_ignored() {
    let script = "trap '' INT; puz \"$@\" --work-dir work --timeout 2s --json & \
                  until [ -d work ]; do sleep 0.01; done; kill -INT $!; wait";
    let sandbox = Sandbox::new();
    let output = sandbox.command("bash").args(["-c", script, "bash"]).args(ENDLESS).output();
    assert!(String::from_utf8(output.unwrap().stdout).unwrap().contains("\"limit\":\"timeout\""));
}
