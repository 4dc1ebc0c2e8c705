//! A cycle's record and processor times, as plain values.

use std::time::Duration;

use gc_core::{CpuTimes, CycleRecord, Pause};

fn cpu_times(classes: [Duration; 5]) -> CpuTimes {
    let mut cpu = CpuTimes::default();
    [cpu.assist, cpu.background, cpu.idle, cpu.pause, cpu.sweep] = classes;
    cpu
}

#[test]
fn arithmetic_goes_class_by_class_and_stops_at_zero() {
    let once = cpu_times([1, 2, 4, 8, 16].map(Duration::from_secs));
    let twice = once + once;
    assert_eq!(twice.total(), Duration::from_secs(62));
    assert_eq!(twice - once, once);
    assert_eq!(once - twice, CpuTimes::default());
}

#[test]
fn small_times_have_two_digits_and_large_ones_are_whole() {
    for (nanos, text) in [
        (999, "0"),
        (7_000, "0.007"),
        (99_999, "0.099"),
        (100_000, "0.10"),
        (999_999, "0.99"),
        (1_000_000, "1.0"),
        (9_999_999, "9.9"),
        (10_000_000, "10"),
        (1_234_567_890, "1234"),
    ] {
        let mut record = CycleRecord::default();
        record.mark = Duration::from_nanos(nanos);
        let line = record.to_string();
        assert!(line.contains(&format!(" 0+{text}+0 ms clock")), "{line}");
    }
}

#[test]
fn a_record_prints_as_gos_line() {
    let micros = Duration::from_micros;
    let mut record = CycleRecord::default();
    record.number = 7;
    record.start = micros(2_045_900);
    record.mark = micros(12_700);
    record.pauses = vec![Pause::default(); 2];
    record.pauses[0].duration = micros(20);
    record.pauses[1].duration = micros(11);
    record.cpu = cpu_times([450, 6_180, 3_000, 25, 900].map(micros));
    record.cpu_fraction = 0.129;
    record.heap_start = 60 << 20;
    record.heap_end = 62 << 20;
    record.heap_peak = (65 << 20) - 1;
    record.live = 33 << 20;
    record.goal = 66 << 20;
    record.root_bytes = 1 << 20;
    record.cores = 2;
    let line = "gc 7 @2.045s 12%: 0+12+0.031 ms clock, 0+0.45/6.1/3.0+0.050 ms cpu, \
                60->64->33 MB, 66 MB goal, 1 MB stacks, 0 MB globals, 2 P";
    assert_eq!(record.to_string(), line);
    record.forced = true;
    assert_eq!(record.to_string(), format!("{line} (forced)"));
}
