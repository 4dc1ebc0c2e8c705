//! Mistakes get one line that names them, and a non-zero exit.

use crate::{SAMPLE, Shell};

#[test]
fn bad_flags_are_named() {
    let shell = Shell::new();
    shell.refuses("run", &["<WORKLOAD>"]);
    shell.refuses(
        "run forest",
        &["forest", "trees, splay, window, json, eval, persist, serve"],
    );
    shell.refuses("run splay --thread 2", &["--thread", "--threads"]);
    shell.refuses("run splay --threads 0", &["--threads", "1..=4096"]);
    shell.refuses("run splay --size many", &["--size", "many"]);
    shell.refuses("run splay --ops -1", &["--ops", "-1"]);
    shell.refuses("run splay --collector fast", &["fast", "concurrent, stw"]);
    shell.refuses("run splay --gogc 1.5", &["--gogc", "1.5"]);
    shell.refuses("run window --size 0", &["--size", "at least 1"]);
}

#[test]
fn bad_environment_variables_are_named() {
    for (variable, value) in [
        ("GOGC", "50%"),
        ("GOMEMLIMIT", "1GB"),
        ("GODEBUG", "gctrace=on"),
    ] {
        Shell::new()
            .with(variable, value)
            .refuses("run splay", &[variable, value, "expected"]);
    }
}

#[test]
fn a_size_that_no_machine_holds_is_refused() {
    let shell = Shell::new();
    shell.refuses("run trees --size 8000", &["--size 8000", "depth"]);
    shell.refuses("run trees --size 40", &["--size 40", "this machine has"]);
    for workload in ["splay", "window", "json", "eval", "persist", "serve"] {
        shell.refuses(
            &format!("run {workload} --size {}", usize::MAX),
            &["this machine has"],
        );
    }
}

#[test]
fn bad_paths_are_found_before_the_run() {
    let shell = Shell::new();
    shell.refuses("run json --input absent.json", &["cannot read absent.json"]);
    shell.refuses("run json --input .", &["cannot read ."]);
    shell.refuses(
        "run splay --plot absent/a.svg",
        &["there is no folder absent"],
    );
    shell.refuses("run splay --record .", &["it is a folder"]);
}

#[test]
fn the_input_is_never_overwritten() {
    let shell = Shell::new();
    shell.refuses(
        "run json --input sample.json --record ./sample.json",
        &["it is the input"],
    );
    assert_eq!(shell.read("sample.json").unwrap(), SAMPLE);
}

#[test]
fn a_flag_that_the_workload_does_not_use_gets_a_note() {
    let (_, notes) = Shell::new().succeed("run trees --size 4 --ops 9 --input sample.json --json");
    assert!(
        notes.contains("--ops is unused") && notes.contains("--input is unused"),
        "{notes}"
    );
}
