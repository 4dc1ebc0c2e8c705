//! `gc-bench plot`, on logs as people really have them.

use std::fmt::Write;
use std::fs::File;

use crate::Shell;

const LOG: &str = "\
gc 1 @0.500s 20%: 0.020+499+0.98 ms clock, 0.040+100/298/700+1.96 ms cpu, 4->6->3 MB, 5 MB goal, 0 MB stacks, 0 MB globals, 2 P
gc 2 @1.500s 15%: 2.5+497+0.50 ms clock, 5.0+0/194/0+1.0 ms cpu, 7->9->4 MB, 8 MB goal, 0 MB stacks, 0 MB globals, 2 P (forced)
";

/// Plots `log`, and returns the data of its pause, heap and CPU figures.
fn data(log: impl AsRef<[u8]>) -> [String; 3] {
    let shell = Shell::new();
    shell.write("a", log);
    shell.succeed("plot a --out out");
    ["pauses", "heap", "cpu"].map(|name| shell.read(&format!("out/{name}.csv")).unwrap())
}

fn rows(csv: &str) -> Vec<&str> {
    csv.lines().skip(1).collect()
}

/// The texts in an SVG, which must be well formed.
pub fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts
        .filter_map(|node| Some(node.text()?.trim().to_owned()))
        .collect()
}

#[test]
fn the_figures_hold_what_the_log_says() {
    let [pauses, heap, cpu] = data(LOG);
    assert_eq!(rows(&pauses), [r#""a",0.5,0.00098"#, r#""a",1.5,0.0025"#]);
    for row in [
        r#""a: in use",1.5,9"#,
        r#""a: goal",1.5,8"#,
        r#""a: live",1.5,4"#,
    ] {
        assert!(rows(&heap).contains(&row), "{heap}");
    }
    assert_eq!(
        rows(&cpu),
        [
            r#""a: with idle",1,55"#,
            r#""a: with idle",2,10"#,
            r#""a: without idle",1,20"#,
            r#""a: without idle",2,10"#,
            r#""a: assists",1,5"#,
            r#""a: assists",2,0"#
        ]
    );
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let each_line =
        |edit: fn(&str) -> String| LOG.lines().map(edit).collect::<String>().into_bytes();
    let utf16 = format!("\u{feff}{LOG}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let forms = [
        each_line(|line| format!("{line}\r\n")),
        each_line(|line| format!("{line}\r")),
        each_line(|line| line.replace(' ', "\u{a0} ") + "\n"),
        each_line(|line| format!("2025-03-01T10:00:00.5Z gc app[7]: {line}\nserving 3 @ once\n")),
        each_line(|line| {
            format!(
                "{{\"log\":\"{}\\n\",\"stream\":\"stderr\"}}\n",
                line.replace('>', "\\u003e")
            )
        }),
        each_line(|line| line.replace(" 0 MB stacks, 0 MB globals,", "") + "\n"),
        each_line(|line| line.replace("%:", "% (checking for goroutine leaks):") + "\n"),
        LOG.lines()
            .rev()
            .collect::<Vec<_>>()
            .join("\n")
            .into_bytes(),
        [b"caf\xe9\n", LOG.as_bytes()].concat(),
        utf16,
    ];
    let clean = data(LOG);
    for form in forms {
        assert_eq!(data(&form), clean, "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn the_concurrent_phases_of_go_1_5_are_not_pauses() {
    let [pauses, ..] = data(
        "gc 1 @2.000s 0%: 0.1+30+0.5+90+0.4 ms clock, 0.4+30+0+1/80/9+1.6 ms cpu, 4->4->1 MB, 4 MB goal, 4 P",
    );
    assert_eq!(rows(&pauses), [r#""a",2,0.0004"#]);
}

#[test]
fn a_pause_logged_as_zero_is_shown_as_under_a_microsecond() {
    let shell = Shell::new();
    shell.write(
        "a",
        "gc 1 @0.500s 1%: 0+500+0 ms clock, 0+100/0/400+0 ms cpu, 4->6->3 MB, 5 MB goal, 2 P",
    );
    let (summary, _) = shell.succeed("plot a --out out");
    assert!(summary.contains("| under 1 µs"), "{summary}");
    let ticks = texts(&shell.read("out/pauses.svg").unwrap());
    assert!(ticks.contains(&"< 1 µs".to_owned()), "{ticks:?}");
    assert!(!ticks.iter().any(|tick| tick.ends_with(" ns")), "{ticks:?}");
}

#[test]
fn the_summary_is_saved_as_numbers_with_units_in_its_header() {
    let shell = Shell::new();
    shell.write("a", LOG);
    shell.succeed("plot a --out out");
    let csv = shell.read("out/summary.csv").unwrap();
    assert!(
        csv.contains(r#""Worst pause (s)","Peak heap (MiB)""#),
        "{csv}"
    );
    assert_eq!(rows(&csv), [r#""a",2,0,0.00098,0.0025,0.0025,9,4,15,32.5"#]);
}

/// Plots `log`, and returns a column of its summary, and its page.
fn summarised(log: &str, column: usize) -> (f64, String) {
    let shell = Shell::new();
    shell.write("a", log);
    shell.succeed("plot a --out out");
    let csv = shell.read("out/summary.csv").unwrap();
    let figure = rows(&csv)[0].split(',').nth(column).unwrap();
    (
        figure.parse().unwrap(),
        shell.read("out/index.html").unwrap(),
    )
}

const PEAK_HEAP: usize = 6;
const COLLECTOR_CPU: usize = 8;

#[test]
fn minor_cycles_are_counted_and_drawn_apart() {
    let line = "gc 3 @2.000s 0%: 0+2+0.5 ms clock, 0+1/1/0+0 ms cpu, 8->8->7 MB, 9 MB goal, 2 P";
    let log = format!("{LOG}{line} (minor)\n");
    assert_eq!(summarised(&log, 2).0, 1.0);
    let [pauses, heap, _] = data(log);
    assert!(
        rows(&pauses).contains(&r#""a: minor",2,0.0005"#),
        "{pauses}"
    );
    assert!(
        rows(&heap).contains(&r#""a: old, after a minor cycle",2,7"#),
        "{heap}"
    );
    assert!(!rows(&heap).contains(&r#""a: live",2,7"#), "{heap}");
}

#[test]
fn a_peak_that_no_cycle_reported_is_the_peak() {
    let peak = "gc-core @9.000s: 3076 MB peak\n";
    for log in [format!("{LOG}{peak}"), peak.to_owned()] {
        let (highest, page) = summarised(&log, PEAK_HEAP);
        assert_eq!(highest, 3076.0);
        assert!(page.contains("with no cycle to report it"), "{page}");
    }
}

#[test]
fn peaks_between_two_runs_are_drawn_in_their_own() {
    let log = format!("{LOG}gc-core @9.000s: 3076 MB peak\ngc-core @0.250s: 5 MB peak\n{LOG}");
    let [_, heap, _] = data(log);
    let in_use = rows(&heap)
        .into_iter()
        .filter_map(|row| row.strip_prefix(r#""a: in use","#));
    assert_eq!(
        Vec::from_iter(in_use),
        ["0.5,6", "1.5,9", "9,3076", "9.25,5", "9.5,6", "10.5,9"]
    );
}

#[test]
fn thinning_keeps_the_peak() {
    let line = |n| {
        let peak = if n == 3_137 { 3076 } else { 9 };
        format!(
            "gc {n} @{n}s 0%: 0+2+0 ms clock, 0+1/1/0+0 ms cpu, 8->{peak}->4 MB, 9 MB goal, 2 P\n"
        )
    };
    let [_, heap, _] = data((1..=5_000).map(line).collect::<String>());
    assert!(rows(&heap).len() < 5_000);
    assert!(rows(&heap).contains(&r#""a: in use",3137,3076"#));
}

#[test]
fn the_collectors_share_is_the_lines_own_though_their_times_are_rounded_down() {
    let log = "gc 1 @0.000s 54%: 0+10+0 ms clock, 0+10/0/0+0 ms cpu, 4->6->3 MB, 5 MB goal, 2 P";
    assert_eq!(summarised(log, COLLECTOR_CPU).0, 54.0);
    // The percentage of a log that lacks its start is of a longer time.
    assert_eq!(
        summarised(&log.replace("gc 1", "gc 7"), COLLECTOR_CPU).0,
        50.0
    );
}

#[test]
fn the_endless_goal_of_gogc_off_is_not_drawn() {
    let [_, heap, _] = data(LOG.replace("8 MB goal", "8532210231531 MB goal"));
    assert_eq!(heap.matches("goal").count(), 1, "{heap}");
}

#[test]
fn a_restarted_program_is_drawn_after_its_first_run() {
    let [pauses, ..] = data(LOG.repeat(2));
    assert_eq!(
        rows(&pauses)[2..],
        [r#""a",2.5,0.00098"#, r#""a",3.5,0.0025"#]
    );
}

#[test]
fn a_broken_line_is_skipped_and_reported() {
    let shell = Shell::new();
    shell.write("a", format!("{LOG}gc 3 @2.000s 2%: 0.02+NaN+0.03 ms clock, 0+0/0/0+0 ms cpu, 7->9->4 MB, 8 MB goal, 2 P\ngc 4 @2.5"));
    let (_, warning) = shell.succeed("plot a --out out");
    assert!(
        warning.contains("2 gctrace lines") && warning.contains("line 3"),
        "{warning}"
    );
    assert_eq!(rows(&shell.read("out/pauses.csv").unwrap()).len(), 2);
}

#[test]
fn a_log_with_no_cycle_says_how_to_make_one() {
    let shell = Shell::new();
    shell.write("quiet.log", "listening\n");
    shell.refuses("plot quiet.log", &["quiet.log", "GODEBUG=gctrace=1"]);
    shell.refuses("plot -", &["standard input", "GODEBUG=gctrace=1"]);
    shell.refuses("plot missing.log", &["missing.log"]);
    shell.write("old.gz", b"\x1f\x8b\x08\x00\x00\x00");
    shell.refuses("plot old.gz", &["old.gz", "compressed"]);
    assert!(!shell.folder.path().join("gc-plots").exists());
}

#[test]
fn standard_input_is_overlaid_on_a_file() {
    let shell = Shell::new();
    shell.write("a", LOG);
    let status = shell
        .command("plot a - --out out")
        .stdin(File::open(shell.folder.path().join("a")).unwrap())
        .output()
        .unwrap()
        .status;
    assert!(status.success());
    let legend = texts(&shell.read("out/pauses.svg").unwrap());
    assert!(legend.contains(&"a".to_owned()) && legend.contains(&"standard input".to_owned()));
    assert_eq!(rows(&shell.read("out/pauses.csv").unwrap()).len(), 4);
}

#[cfg(unix)]
#[test]
fn interrupting_a_pipeline_plots_what_it_has_logged() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let shell = Shell::new();
    let mut plot = shell
        .command("plot --out out")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut pipe = plot.stdin.take().unwrap();
    // More than a pipe holds, so the write returns only once the log is being read.
    write!(pipe, "{LOG}{}", "serving\n".repeat(1 << 18)).unwrap();
    let kill = Command::new("sh")
        .args(["-c", &format!("kill -INT {}", plot.id())])
        .status();
    assert!(kill.unwrap().success());
    drop(pipe);
    assert!(plot.wait().unwrap().success());
    assert_eq!(rows(&shell.read("out/pauses.csv").unwrap()).len(), 2);
}

#[test]
fn our_own_trace_is_read_whole() {
    let shell = Shell::new().with("GODEBUG", "gctrace=1");
    let (_, trace) = shell.succeed("run window --size 2000 --ops 40000 --json");
    let cycles = trace.lines().filter(|line| line.starts_with("gc ")).count();
    assert_eq!(rows(&data(&trace)[0]).len(), cycles);
}

#[test]
fn a_long_log_stays_small_and_keeps_its_worst_pause() {
    let mut log = String::new();
    for n in 1..=50_000 {
        let pause = if n == 31_337 {
            750.0
        } else {
            f64::from(n % 97 + 1) / 1e3
        };
        writeln!(
            log,
            "gc {n} @{n}s 1%: 0+2+{pause} ms clock, 0+1/1/0+0 ms cpu, 8->9->4 MB, 9 MB goal, 2 P"
        )
        .unwrap();
    }
    let shell = Shell::new();
    shell.write("a", log);
    shell.succeed("plot a --out out");
    assert!(
        shell
            .read("out/pauses.csv")
            .unwrap()
            .contains("31337,0.75\n")
    );
    let axis = texts(&shell.read("out/pauses.svg").unwrap());
    assert!(
        ["Time since start (h)", "10"]
            .iter()
            .all(|text| axis.contains(&text.to_string())),
        "{axis:?}"
    );
    let page = shell.read("out/index.html").unwrap();
    assert!(
        page.contains("750 ms, in cycle 31337") && page.len() < 500_000,
        "{}",
        page.len()
    );
}

#[cfg(unix)]
#[test]
fn a_file_name_stays_text() {
    let name = "=1+1,\"<b>&amp;\u{1}\u{202e}";
    let shell = Shell::new();
    shell.write(name, LOG);
    shell.succeed(&format!("plot {name} --out out"));
    let shown = name.replace(['\u{1}', '\u{202e}'], "\u{fffd}");
    assert!(texts(&shell.read("out/pauses.svg").unwrap()).contains(&shown));
    assert!(!shell.read("out/index.html").unwrap().contains("<b>"));
    for table in ["pauses", "summary"] {
        let mut csv =
            csv::Reader::from_path(shell.folder.path().join(format!("out/{table}.csv"))).unwrap();
        assert_eq!(
            csv.records().next().unwrap().unwrap()[0],
            format!("'{shown}")
        );
    }
}
