//! `gc-bench compare`. A shell script stands in for Go, so that no test needs a toolchain.

use crate::Shell;

#[test]
fn missing_toolchains_are_named_and_the_rest_still_runs() {
    let shell = Shell::new().with("PATH", "");
    let (table, _) = shell.succeed("compare window --size 10 --ops 100 --runs 1");
    for words in [
        "| gc-core",
        "Skipped Go: `go` is not on the PATH",
        "Skipped Java: `java` is not",
    ] {
        assert!(table.contains(words), "{table}");
    }
}

#[test]
fn mistakes_are_refused_before_anything_is_built() {
    Shell::new().refuses("compare splay trees --size 8000", &["--size 8000", "trees"]);
    Shell::new().refuses("compare json --input missing.json", &["missing.json"]);
    Shell::new()
        .with("GOGC", "abc")
        .refuses("compare", &["GOGC", "abc"]);
}

#[test]
fn progress_that_nobody_reads_does_not_stop_the_comparison() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let shell = Shell::new();
    let output = shell
        .command("compare trees --size 4 --peers rust --runs 1")
        .stderr(writer)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", output.status);
}

#[cfg(feature = "rivals")]
#[test]
fn the_rivals_compute_our_checksums() {
    for job in [
        "trees --size 9",
        "splay --size 300 --ops 2000 --threads 2",
        "splay --size 1 --ops 50",
    ] {
        let (table, _) = Shell::new().succeed(&format!("compare {job} --peers rust --runs 1"));
        for words in ["| Arc", "| gc-arena", "| dumpster", "Every checksum agrees"] {
            assert!(table.contains(words), "{table}");
        }
    }
}

#[cfg(feature = "rivals")]
#[test]
fn a_peer_that_lacks_the_workload_is_named() {
    let (table, _) =
        Shell::new().succeed("compare window --size 10 --ops 100 --peers rust --runs 1");
    assert!(
        table.contains("There is no window for Arc, gc-arena, dumpster."),
        "{table}"
    );
}

#[cfg(unix)]
mod with_a_stand_in_for_go {
    use super::*;

    /// A shell whose `go build` makes a program that runs `script`.
    fn shell(script: &str) -> Shell {
        let shell = Shell::new();
        let folder = shell.folder.path().display().to_string();
        shell.write("peer", format!("#!/bin/sh\n{script}\n"));
        shell.write(
            "go.txt",
            format!("#!/bin/sh\n[ $1 = env ] && echo go1.99 || install '{folder}/peer' $3\n"),
        );
        // Written by another process: a script still open in one of ours could not be executed.
        let install = std::process::Command::new("install")
            .args(["go.txt", "go"])
            .current_dir(&folder)
            .status();
        assert!(install.unwrap().success());
        shell.with(
            "PATH",
            format!("{folder}:{}", std::env::var("PATH").unwrap()),
        )
    }

    #[test]
    fn a_different_checksum_fails_the_comparison() {
        let shell = shell(r#"echo '{"checksum":7,"wall_s":1,"op_p999_us":1,"op_max_us":1}'"#);
        let output = shell.output("compare trees --size 4 --peers go");
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && error.contains("Go 1.99 gave 7"),
            "{error}"
        );
    }

    #[test]
    fn a_peer_that_fails_is_skipped_with_its_reason() {
        let (table, _) =
            shell("echo out of memory >&2; exit 3").succeed("compare trees --size 4 --peers go");
        assert!(
            table.contains("Skipped Go 1.99 on trees, which failed: out of memory"),
            "{table}"
        );
    }

    #[test]
    fn a_peer_gets_the_document_that_we_read() {
        let run = format!(
            "'{}' run json --size 2 --ops 5 --json",
            env!("CARGO_BIN_EXE_gc-bench")
        );
        for input in ["", "--input sample.json"] {
            // Our side reads the copy, so the checksums agree only if it matches the original.
            let shell = shell(&format!("{run} {input}"));
            let (table, _) = shell.succeed(&format!(
                "compare json --size 2 --ops 5 {input} --peers go --runs 1"
            ));
            assert!(
                table.contains("| Go 1.99") && table.contains("Every checksum agrees"),
                "{table}"
            );
        }
    }
}
