//! What a run prints and writes.

use serde_json::Value;

use crate::Shell;

const JOB: &str = "splay --size 200 --ops 2000 --gogc 10";

#[test]
fn by_default_a_run_prints_a_summary_and_writes_a_plot() {
    let shell = Shell::new();
    let (summary, stderr) = shell.succeed(&format!("run {JOB}"));
    for text in [
        "throughput",
        "peak memory",
        "pauses",
        "17520027141573741867",
        "splay-pauses.svg",
    ] {
        assert!(summary.contains(text), "{summary}");
    }
    assert_eq!(stderr, "", "progress is for terminals only");
    assert!(shell.read("splay-pauses.svg").unwrap().contains("</svg>"));
}

#[test]
fn a_run_with_no_cycle_and_no_operation_is_still_summed_up_and_plotted() {
    let shell = Shell::new().with("GOGC", "off");
    let (summary, _) = shell.succeed("run window --size 1 --ops 0 --plot chosen.svg");
    assert!(
        summary.contains("GOGC=off") && summary.contains("0 cycles"),
        "{summary}"
    );
    assert!(shell.read("chosen.svg").unwrap().contains("</svg>"));
    assert_eq!(shell.read("window-pauses.svg"), None);
}

#[test]
fn json_has_the_keys_of_gos_report_and_replaces_the_plot() {
    let shell = Shell::new();
    let report = shell.report(JOB);
    assert_eq!(report["workload"], "splay");
    let figure = |key: &str| {
        report[key]
            .as_f64()
            .unwrap_or_else(|| panic!("{key} in {report}"))
    };
    assert!(
        ["wall_s", "cycles", "allocations", "op_p50_us"]
            .map(figure)
            .iter()
            .all(|n| *n > 0.0)
    );
    assert!(
        ["pause_p50_us", "pause_p99_us", "pause_max_us"]
            .map(figure)
            .is_sorted()
    );
    assert!(
        ["op_p50_us", "op_p99_us", "op_p999_us", "op_max_us"]
            .map(figure)
            .is_sorted()
    );
    assert_eq!(shell.read("splay-pauses.svg"), None);
}

#[test]
fn the_gogc_flag_overrides_the_environment() {
    let shell = Shell::new().with("GOGC", "300").with("GOMEMLIMIT", "1GiB");
    let report = shell.report("trees --size 4");
    assert_eq!(
        (&report["gogc"], &report["memory_limit_bytes"]),
        (&"300".into(), &(1 << 30).into())
    );
    assert_eq!(shell.report("trees --size 4 --gogc -1")["gogc"], "off");
}

#[test]
fn a_recording_holds_the_report_and_every_cycle() {
    let shell = Shell::new();
    let report = shell.report(&format!("{JOB} --record run.json"));
    let recording: Value = serde_json::from_str(&shell.read("run.json").unwrap()).unwrap();
    assert_eq!(recording["report"], report);

    let cycles = recording["cycles"].as_array().unwrap();
    let numbers = cycles.iter().map(|cycle| cycle["number"].as_u64().unwrap());
    assert!(numbers.eq(1..=report["cycles"].as_u64().unwrap()));
    let mut activities = cycles
        .iter()
        .flat_map(|cycle| cycle["activities"].as_array().unwrap());
    assert!(activities.any(|activity| activity["kind"] == "marking"));
    assert_eq!(recording["op_latency"][0]["quantile"], 0.5);
}
