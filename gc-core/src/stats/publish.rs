//! Hands each finished cycle to the `tracing` and `metrics` crates, behind features of those names.

use super::{CycleRecord, Stats};

/// Emits one cycle. `stats` is called only if a feature needs it.
#[cfg_attr(not(feature = "metrics"), expect(unused_variables))]
pub(crate) fn publish(record: &CycleRecord, stats: impl FnOnce() -> Stats) {
    #[cfg(feature = "tracing")]
    emit_event(record);
    #[cfg(feature = "metrics")]
    update_metrics(record, &stats());
}

#[cfg(feature = "tracing")]
fn emit_event(record: &CycleRecord) {
    tracing::info!(
        target: "gc_core::cycle",
        number = record.number,
        forced = record.forced,
        mark_seconds = record.mark.as_secs_f64(),
        pause_seconds = record.paused().as_secs_f64(),
        assist_seconds = record.cpu.assist.as_secs_f64(),
        cpu_seconds = record.cpu.total().as_secs_f64(),
        heap_start_bytes = record.heap_start,
        heap_end_bytes = record.heap_end,
        live_bytes = record.live,
        goal_bytes = record.goal,
        next_goal_bytes = record.next_goal,
        resident_bytes = record.resident,
        "{record}",
    );
}

#[cfg(feature = "metrics")]
fn update_metrics(record: &CycleRecord, stats: &Stats) {
    use metrics::{counter, gauge, histogram};

    for (name, total) in [
        ("gc_cycles_total", stats.cycles),
        ("gc_forced_cycles_total", stats.forced_cycles),
        ("gc_allocated_bytes_total", stats.allocated_bytes),
        ("gc_allocated_objects_total", stats.allocated_objects),
        ("gc_freed_bytes_total", stats.freed_bytes),
        ("gc_freed_objects_total", stats.freed_objects),
        ("gc_rewound_bytes_total", stats.rewound_bytes),
    ] {
        counter!(name).absolute(total);
    }
    for (name, bytes) in [
        ("gc_live_bytes", stats.live_bytes),
        ("gc_heap_bytes", stats.heap_bytes),
        ("gc_goal_bytes", stats.goal_bytes),
        ("gc_resident_bytes", stats.resident_bytes),
        ("gc_mapped_bytes", stats.mapped_bytes),
    ] {
        gauge!(name).set(bytes as f64);
    }
    // Counters are integers, so times are in microseconds.
    for (class, time) in [
        ("assist", stats.cpu.assist),
        ("background", stats.cpu.background),
        ("idle", stats.cpu.idle),
        ("pause", stats.cpu.pause),
        ("sweep", stats.cpu.sweep),
    ] {
        counter!("gc_cpu_microseconds_total", "class" => class).absolute(time.as_micros() as u64);
    }
    for (cause, time) in [
        ("assist", stats.assist_time),
        ("sweep", stats.sweep_time),
        ("throttle", stats.throttle_time),
        ("gate", stats.gate_time),
    ] {
        counter!("gc_stall_microseconds_total", "cause" => cause).absolute(time.as_micros() as u64);
    }
    histogram!("gc_mark_seconds").record(record.mark);
    for pause in &record.pauses {
        histogram!("gc_pause_seconds").record(pause.duration);
    }
}
