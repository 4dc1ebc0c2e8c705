//! What the running cycle measures, for its record and for the pacer.

use std::time::Duration;

use super::Core;
use crate::alloc::Reading;
use crate::pacing::constants::MOST_IN_SPANS;
use crate::pacing::{MinorOutcome, Outcome};
use crate::protocol::State;
use crate::stats::{CycleRecord, Pause};
use crate::sync::MOST_BYTES;

#[derive(Default)]
pub(super) struct Books {
    /// As far as it is known. Pauses that failed before the cycle began count for it too.
    record: CycleRecord,
    marking_began: Duration,
    /// When marking first ran dry, and the heap's size then.
    closing_began: Option<(Duration, u64)>,
}

impl Books {
    pub fn open(&mut self, heap: &Core, number: u64) {
        let record = &mut self.record;
        (record.heap, record.number, record.cores) = (heap.id(), number, heap.settings.cores);
        (record.start, record.heap_start) = (heap.clock().now(), heap.space.usage.begin_cycle());
        heap.targets.note_start(record.heap_start);
    }

    pub fn note_marking(&mut self, heap: &Core) {
        self.marking_began = heap.clock().now();
    }

    pub fn note_closing(&mut self, heap: &Core) {
        (self.closing_began).get_or_insert_with(|| (heap.clock().now(), heap.space.usage.heap()));
    }

    pub fn add_pause(&mut self, pause: Pause) {
        self.record.pauses.push(pause);
    }

    /// Adds the pause that the whole cycle ran in.
    pub fn add_full_stop(&mut self, pause: Pause) {
        self.record.start = pause.start;
        self.add_pause(pause);
    }

    /// Settles the heap's size, opens the sweep, and has the pacer plan the next cycle.
    pub fn close(&mut self, heap: &Core, before: State, size: Reading, rounds: u32) -> CycleRecord {
        let Self {
            mut record,
            marking_began,
            closing_began,
        } = std::mem::take(self);
        let now = heap.clock().now();
        let marked = Some(heap.grey.take_marked_bytes()).filter(|_| !before.has(State::INCOMPLETE));
        let [size, live, black] = heap.space.usage.end_cycle(size, marked, before.judged());
        let (was_requested, was_forced) = heap.cycle.end(record.number, before.judged());
        record.minor = before.has(State::MINOR);
        let (closing_began, size_at_close) = closing_began.unwrap_or((marking_began, size));
        let (in_spans, resident) = heap
            .space
            .with_pages(|pages| (pages.used(), pages.resident()));

        record.mark = (now.saturating_sub(record.start)).saturating_sub(record.paused());
        (record.heap_end, record.live, record.goal) = (size, live, heap.targets.plan().goal);
        record.heap_peak = heap.space.usage.take_cycle_peak().max(size);
        (record.resident, record.root_bytes) = (resident as u64, heap.roots.bytes());
        (record.rounds, record.forced) = (rounds, was_forced);
        let phases = [record.start, marking_began, closing_began, now];
        let mutators = heap.threads.busy(now, false);
        let load = heap.ledger.close(&mut record, phases, mutators);
        let scopes = heap.threads.take_habits(record.cores);
        let in_use = in_spans as u64 + heap.space.usage.owned();
        let outcome = Outcome {
            live,
            black,
            roots: record.root_bytes,
            grey: heap.grey.most_queued(),
            // A program that asks for a cycle, or has gone idle, may be done with its large scopes.
            scopes: if was_requested {
                0
            } else {
                scopes.min(MOST_BYTES)
            },
            work: heap.grey.work(),
            background_work: heap.grey.background_work(),
            growth_marking: size_at_close.saturating_sub(record.heap_start),
            growth_closing: size.saturating_sub(size_at_close),
            growth_total: heap.targets.growth(size),
            load,
            mutators: mutators.min(record.cores) as u64,
            footprint: (in_use as f64 / size.max(1) as f64).clamp(1.0, 2.0),
            in_spans: (in_spans as f64 / size.max(1) as f64).min(MOST_IN_SPANS),
        };
        heap.targets.note_end(live + black);
        if record.minor {
            let outcome = MinorOutcome {
                floor: live + black,
                gaps: heap.space.gaps(),
                allocated: outcome.growth_total,
                work: outcome.work,
                mutators: outcome.mutators,
            };
            heap.tune(|pacer| pacer.learn_minor(outcome));
        } else {
            heap.tune(|pacer| pacer.learn(outcome));
        }
        record.next_goal = heap.targets.plan().goal;
        record
    }
}
