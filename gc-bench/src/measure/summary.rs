//! A report, laid out for a person.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use indicatif::{HumanBytes, HumanCount};

use super::Report;

/// Prints a report as a few labelled lines.
pub struct Summary<'a>(pub &'a Report);

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        writeln!(f, "{}\n", heading(report))?;
        let mut rows = vec![
            ("time", time(report)),
            ("throughput", throughput(report)),
            ("allocated", allocated(report)),
            ("peak memory", memory(report)),
            ("pauses", pauses(report)),
            ("mutators lost", losses(report)),
            (
                "stalls",
                quantiles(&[("p99", report.stall_p99_us), ("max", report.stall_max_us)]),
            ),
        ];
        if report.ops > 0 {
            rows.push(("operations", operations(report)));
        }
        rows.push(("checksum", report.checksum.to_string()));
        rows.iter()
            .try_for_each(|(label, text)| writeln!(f, "{}", Self::row(label, text)))
    }
}

impl Summary<'_> {
    /// One line in the summary's columns.
    pub fn row(label: &str, text: impl Display) -> String {
        format!("{label:<15}{text}")
    }
}

fn heading(report: &Report) -> String {
    let Report {
        workload,
        size,
        threads,
        collector,
        gogc,
        ..
    } = report;
    let ops = if report.ops > 0 {
        format!(", ops {}", report.ops)
    } else {
        String::new()
    };
    let limit = report
        .memory_limit_bytes
        .map(|bytes| format!(", limit {}", HumanBytes(bytes)));
    let limit = limit.unwrap_or_default();
    format!("{workload}: size {size}{ops}, threads {threads}, {collector}, GOGC={gogc}{limit}")
}

fn time(report: &Report) -> String {
    let (wall, cpu) = (seconds(report.wall_s), seconds(report.collector_cpu_s));
    format!(
        "{wall}, with {} cycles ({} minor) that took {cpu} of CPU",
        HumanCount(report.cycles),
        HumanCount(report.minor_cycles)
    )
}

fn throughput(report: &Report) -> String {
    let rate = |total: f64| (total / report.wall_s) as u64;
    let objects = HumanCount(rate(report.allocations as f64));
    let allocation = format!(
        "{objects} objects/s, {}/s",
        HumanBytes(rate(report.allocated_bytes as f64))
    );
    match report.ops as f64 * report.threads as f64 {
        0.0 => allocation,
        ops => format!("{} operations/s, {allocation}", HumanCount(rate(ops))),
    }
}

fn allocated(report: &Report) -> String {
    format!(
        "{} objects, {}, of which {} was freed with no cycle",
        HumanCount(report.allocations),
        HumanBytes(report.allocated_bytes),
        HumanBytes(report.rewound_bytes),
    )
}

fn memory(report: &Report) -> String {
    let [live, heap, resident] = [
        report.peak_live_bytes,
        report.peak_heap_bytes,
        report.peak_resident_bytes,
    ]
    .map(HumanBytes);
    format!("{live} live, {heap} heap, {resident} resident")
}

fn pauses(report: &Report) -> String {
    let lengths = quantiles(&[
        ("p50", report.pause_p50_us),
        ("p99", report.pause_p99_us),
        ("max", report.pause_max_us),
    ]);
    format!(
        "{lengths} ({} pauses, {} in all)",
        HumanCount(report.pauses),
        seconds(report.pause_total_s)
    )
}

fn losses(report: &Report) -> String {
    let losses = [
        report.assist_s,
        report.sweep_s,
        report.throttle_s,
        report.gate_s,
    ];
    let percent = 100.0 * losses.iter().sum::<f64>() / (report.wall_s * report.threads as f64);
    let [assist, sweep, throttle, gate] = losses.map(seconds);
    format!(
        "{percent:.1}%: {assist} assisting, {sweep} sweeping, {throttle} throttled, {gate} paused"
    )
}

fn operations(report: &Report) -> String {
    quantiles(&[
        ("p50", report.op_p50_us),
        ("p99", report.op_p99_us),
        ("p99.9", report.op_p999_us),
        ("max", report.op_max_us),
    ])
}

fn quantiles(micros: &[(&str, f64)]) -> String {
    let parts = micros
        .iter()
        .map(|(name, micros)| format!("{name} {}", seconds(micros / 1e6)));
    parts.collect::<Vec<_>>().join(", ")
}

fn seconds(seconds: f64) -> String {
    match Duration::from_secs_f64(seconds) {
        Duration::ZERO => "0".to_owned(),
        time if time < Duration::from_micros(1) => format!("{time:?}"),
        time if time < Duration::from_secs(1) => format!("{time:.1?}"),
        time => format!("{time:.2?}"),
    }
}
