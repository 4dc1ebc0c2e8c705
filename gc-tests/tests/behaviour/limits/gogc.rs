//! `GOGC` means what it means in Go, however it is set.

use gc_core::{Collector, Gogc, Heap};

use super::child::isolated_with;
use super::load::{KIB, MIB, Window, eventually, settled_cycles, threadless};

#[test]
fn the_environment_sets_gogc_and_the_goal_follows() {
    for (value, gogc, goal) in [
        ("", Gogc::Percent(100), 4 * MIB),
        ("+050", Gogc::Percent(50), 2 * MIB),
        (" 800 ", Gogc::Percent(800), 32 * MIB),
        ("OFF", Gogc::Off, u64::MAX),
        ("-1", Gogc::Off, u64::MAX),
    ] {
        isolated_with(&[("GOGC", value)], || {
            let stats = Heap::from_env().unwrap().stats();
            assert_eq!((stats.gogc, stats.goal_bytes), (gogc, goal));
        });
    }
}

#[test]
fn a_bad_variable_is_an_error_that_names_it() {
    for (name, value) in [
        ("GOGC", "50%"),
        ("GOMEMLIMIT", "1GB"),
        ("GODEBUG", "gctrace=yes"),
    ] {
        isolated_with(&[(name, value)], || {
            let message = Heap::from_env().unwrap_err().to_string();
            assert!(
                message.starts_with(&format!("invalid {name} {value:?}: expected")),
                "{message}"
            );
        });
    }
}

#[test]
fn the_later_of_the_builder_and_the_environment_wins() {
    isolated_with(&[("GOGC", "50")], || {
        let tuned = Gogc::Percent(300);
        let before = Heap::builder().gogc(tuned).env().unwrap().build();
        let after = Heap::builder().env().unwrap().gogc(tuned).build();
        assert_eq!(before.stats().gogc, Gogc::Percent(50));
        assert_eq!(after.stats().gogc, tuned);
        assert_eq!(Heap::new().stats().gogc, Gogc::Percent(100));
    });
}

#[test]
fn the_goal_is_gogc_percent_above_the_live_data_and_follows_the_setter() {
    let heap = Heap::new();
    let _window = Window::new(&heap, 8 * MIB);
    heap.collect();
    let live = heap.stats().live_bytes;
    assert!(live.abs_diff(8 * MIB) < 128 * KIB, "{live}");

    let mut old = Gogc::default();
    for percent in [25, 100, 800] {
        assert_eq!(heap.set_gogc(Gogc::Percent(percent)), old);
        old = Gogc::Percent(percent);
        let (goal, expected) = (
            heap.stats().goal_bytes,
            live + live * u64::from(percent) / 100,
        );
        assert!(
            goal.abs_diff(expected) < expected / 100,
            "{goal} at {percent}"
        );
    }
}

#[test]
fn cycles_end_near_their_goal() {
    for percent in [25, 100, 800] {
        for record in settled_cycles(threadless().gogc(Gogc::Percent(percent)), 4 * MIB, 4) {
            let peak = record.heap_end as f64 / record.goal as f64;
            assert!(
                (0.9..=1.05).contains(&peak),
                "{peak} at {percent}: {record}"
            );
        }
    }
}

#[test]
fn the_baseline_collector_keeps_to_its_goal_too() {
    for record in settled_cycles(threadless().collector(Collector::StopTheWorld), 4 * MIB, 4) {
        assert!(
            record.heap_end <= record.goal + record.goal / 20,
            "{record}"
        );
    }
}

#[test]
fn gogc_zero_collects_almost_continuously_and_the_program_still_finishes() {
    let heap = threadless().gogc(Gogc::Percent(0)).build();
    Window::new(&heap, MIB).churn(8 * MIB);
    let stats = heap.stats();
    assert!(
        stats.cycles >= 16 && stats.heap_bytes < 2 * MIB,
        "{stats:?}"
    );
}

#[test]
fn gogc_off_runs_no_cycle_until_it_is_turned_on() {
    let heap = Heap::builder().gogc(Gogc::Off).build();
    let mut window = Window::new(&heap, MIB);
    window.churn(32 * MIB);
    assert_eq!(heap.stats().cycles, 0);

    assert_eq!(heap.set_gogc(Gogc::Percent(100)), Gogc::Off);
    eventually(|| heap.stats().freed_bytes >= 32 * MIB);
    assert_eq!(heap.stats().forced_cycles, 0);
}

#[test]
fn the_largest_settings_do_not_overflow() {
    let builder = Heap::builder()
        .gogc(Gogc::Percent(u32::MAX))
        .min_heap(u64::MAX);
    let heap = builder.memory_limit(u64::MAX).hard_limit(u64::MAX).build();
    let mut window = Window::new(&heap, MIB);
    heap.collect();
    window.churn(8 * MIB);
    assert_eq!(heap.stats().cycles, 1);
}

#[test]
fn a_minimum_heap_spaces_out_the_cycles_of_a_small_busy_heap() {
    let cycles_with = |min_heap| {
        let heap = threadless().min_heap(min_heap).build();
        Window::new(&heap, 256 * KIB).churn(64 * MIB);
        assert_eq!(heap.stats().goal_bytes, min_heap);
        heap.stats().cycles
    };
    assert!(cycles_with(4 * MIB) >= 16);
    assert!(cycles_with(32 * MIB) <= 3);
}
