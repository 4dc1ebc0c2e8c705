//! `GODEBUG=gctrace=1`, from a process of its own.

use std::env;

use gc_core::Heap;

use super::{churn, rooted_list};
use crate::limits::child::output_of;

const IN_CHILD: &str = "GC_TESTS_TRACED_CHILD";

/// Runs the calling test again under `godebug`, and returns its standard error. In that child it
/// has two cycles of its own accord and then a forced one, and returns `None`.
fn trace_under(godebug: &str) -> Option<String> {
    if env::var_os(IN_CHILD).is_some() {
        let heap = Heap::from_env().unwrap();
        churn(&heap, || heap.stats().cycles >= 2);
        let _kept = rooted_list(&heap, 3 << 16);
        heap.collect();
        return None;
    }
    let output = output_of(crate::limits::child::this_test(&[]).envs([
        (IN_CHILD, "1"),
        ("GODEBUG", godebug),
        ("GOGC", "100"),
        ("GOMEMLIMIT", "off"),
    ]));
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(stdout.contains("1 passed"), "{stdout}");
    Some(String::from_utf8(output.stderr).unwrap())
}

#[test]
fn each_cycle_prints_gos_line() {
    let Some(trace) = trace_under("madvdontneed=1,gctrace=1") else {
        return;
    };
    let lines: Vec<_> = (trace.lines())
        .filter(|line| !line.ends_with(" MB peak"))
        .collect();
    assert!(lines.len() >= 3, "{trace}");
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    for (number, line) in (1..).zip(&lines) {
        let words: Vec<_> = line
            .split(is_numeric)
            .filter(|word| !word.is_empty())
            .collect();
        assert_eq!(
            (words.join("#").trim_end_matches(" (minor)")).trim_end_matches(" (forced)"),
            "gc # @#s #%: #+#+# ms clock, #+#/#/#+# ms cpu, #->#-># MB, # MB goal, # MB stacks, # MB globals, # P"
        );
        assert!(line.starts_with(&format!("gc {number} @")), "{line}");
    }
    assert!(
        lines[0].contains(", 4 MB goal,") && lines[0].ends_with(" P"),
        "{trace}"
    );
    let last = lines[lines.len() - 1];
    assert!(
        last.contains("->3 MB,") && last.ends_with(" (forced)"),
        "{trace}"
    );
}

#[test]
fn nothing_is_printed_unless_it_is_asked_for() {
    if let Some(trace) = trace_under("gctrace=0") {
        assert_eq!(trace, "");
    }
}
