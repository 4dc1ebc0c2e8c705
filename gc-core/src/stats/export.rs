//! Hands each finished cycle to the `tracing` and `metrics` crates, behind features of those names.

use super::CycleRecord;

#[cfg_attr(
    not(any(feature = "tracing", feature = "metrics")),
    expect(unused_variables)
)]
pub(crate) fn export(record: &CycleRecord) {
    #[cfg(feature = "tracing")]
    emit_event(record);
    #[cfg(feature = "metrics")]
    super::metrics::add_samples(record);
}

#[cfg(feature = "tracing")]
fn emit_event(record: &CycleRecord) {
    tracing::info!(
        target: "gc_core::cycle",
        heap = record.heap,
        number = record.number,
        forced = record.forced,
        minor = record.minor,
        mark_seconds = record.mark.as_secs_f64(),
        pause_seconds = record.paused().as_secs_f64(),
        assist_seconds = record.cpu.assist.as_secs_f64(),
        cpu_seconds = record.cpu.total().as_secs_f64(),
        heap_start_bytes = record.heap_start,
        heap_end_bytes = record.heap_end,
        heap_peak_bytes = record.heap_peak,
        live_bytes = record.live,
        goal_bytes = record.goal,
        next_goal_bytes = record.next_goal,
        resident_bytes = record.resident,
        "{record}",
    );
}
