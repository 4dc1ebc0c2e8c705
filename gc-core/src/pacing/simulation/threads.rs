//! Runs the brake, the waits and the estimate of a scope's size against threads whose scopes take
//! time. Marking is instant here, so only open scopes delay a cycle. A tick is 10 µs.

use std::time::Duration;

use crate::config::Settings;
use crate::pacing::constants::{FOR_BACKLOG, SLACK, STRIDE};
use crate::pacing::{GaveUp, Outcome, Pacer, Pressure, ScopeSize, Wait, is_short_of_room};

const MIB: u64 = 1 << 20;
const TICK: Duration = Duration::from_micros(10);
const SECOND: u64 = 100_000;
const LIVE: u64 = 16 * MIB;

#[derive(Clone, Copy, Default)]
struct Scopes {
    ticks: u64,
    bytes_per_tick: u64,
    /// Nothing leaves them, so they are rewound.
    are_private: bool,
}

const SHORT: Scopes = Scopes {
    ticks: 1,
    bytes_per_tick: 32 << 10,
    are_private: false,
};

fn idle(ticks: u64) -> Scopes {
    Scopes {
        ticks,
        ..Scopes::default()
    }
}

#[derive(Default)]
struct Thread {
    scopes: Scopes,
    size: ScopeSize,
    expected: u64,
    promise: u64,
    /// Its scope's round, and the ticks for which that has run.
    open: Option<(u64, u64)>,
    /// When it began to wait, and when it next looks.
    waiting: Option<(Wait, u64, u64)>,
}

#[derive(Debug, Default)]
struct Result {
    peak: u64,
    goal: u64,
    cycles: u64,
    /// Bytes that the first thread allocated.
    done: u64,
}

fn simulate(settings: Settings, scopes: &[Scopes], ticks: u64) -> Result {
    let mut threads: Vec<_> = (scopes.iter().map(|&scopes| Thread {
        scopes,
        ..Thread::default()
    }))
    .collect();
    let (mut pacer, mut result) = (Pacer::new(&settings), Result::default());
    let outcome = |scopes| Outcome {
        live: LIVE,
        footprint: 1.0,
        scopes,
        ..Outcome::default()
    };
    pacer.learn(outcome(0));
    // A cycle is two rounds, and frees what was there as it began.
    let (mut heap, mut garbage, mut round, mut held_round) = (LIVE, 0, 0, None);
    let (mut plan, mut habit, mut activity) = (pacer.plan(), 0, 0);
    for now in 0..ticks {
        let private = |thread: &Thread| u64::from(thread.scopes.are_private) * thread.size.so_far();
        let set_aside = threads
            .iter()
            .map(|thread| plan.set_aside(private(thread)))
            .sum();
        let is_short = |limit| is_short_of_room(limit, heap, heap - LIVE, habit);
        let is_due = plan.is_due(heap, set_aside) || settings.hard_limit.is_some_and(is_short);
        let is_settled =
            (threads.iter()).all(|thread| thread.open.is_none_or(|(seen, _)| seen == round));
        if is_settled && (round % 3 != 0 || is_due) {
            round += 1;
            if round % 3 == 1 {
                garbage = heap - LIVE - threads.iter().map(private).sum::<u64>();
            } else if round % 3 == 0 {
                heap -= garbage;
                pacer.learn(outcome(std::mem::take(&mut habit)));
                (plan, result.cycles) = (pacer.plan(), result.cycles + 1);
            }
        }
        let mut promised: u64 = threads.iter().map(|thread| thread.promise).sum();
        let mut line_is_free = true;
        for (number, thread) in threads.iter_mut().enumerate() {
            let Scopes {
                ticks,
                bytes_per_tick: bytes,
                ..
            } = thread.scopes;
            if thread.open.is_none() && bytes > 0 {
                let pressure = Pressure {
                    heap,
                    promised,
                    is_held_up: held_round == Some(round),
                };
                let patience = plan.brake(pressure, thread.expected.max(bytes));
                if let Some(patience) = patience.filter(|_| is_due || promised > 0) {
                    if !std::mem::take(&mut line_is_free) {
                        continue;
                    }
                    let (wait, since, next) =
                        thread.waiting.get_or_insert((Wait::default(), now, now));
                    let sign = round + activity * u64::from(thread.expected > 0);
                    let look = (now >= *next)
                        .then(|| wait.nap(patience, TICK * (now - *since) as u32, sign));
                    match look {
                        Some(Ok(nap)) => *next = now + nap.div_duration_f64(TICK).ceil() as u64,
                        Some(Err(GaveUp::Lull)) => held_round = Some(round),
                        _ => {}
                    }
                    if look.is_none_or(|look| look.is_ok()) {
                        continue;
                    }
                }
                (thread.waiting, thread.promise) = (None, thread.expected);
                promised += thread.promise;
            }
            let (_, age) = thread.open.get_or_insert((round, 0));
            *age += 1;
            heap += bytes;
            activity += u64::from(thread.promise > 0);
            thread.promise = thread.promise.saturating_sub(bytes);
            result.done += bytes * u64::from(number == 0);
            result.peak = result.peak.max(heap);
            if *age == ticks {
                thread.size.grow(bytes, STRIDE[1]);
                let rewound = u64::from(thread.scopes.are_private) * ticks * bytes;
                let (expected, habitual) = thread.size.end(rewound, &plan);
                (thread.open, thread.promise, thread.expected) = (None, 0, expected);
                (heap, habit) = (heap - rewound, habit.max(habitual));
            } else {
                thread.size.grow(bytes, 0);
            }
        }
    }
    Result {
        goal: plan.goal,
        ..result
    }
}

fn limited(bytes: u64) -> Settings {
    Settings {
        memory_limit: Some(bytes),
        ..Settings::default()
    }
}

#[test]
fn a_crowd_of_large_scopes_waits_for_room() {
    let large = Scopes {
        ticks: 100,
        ..SHORT
    };
    let result = simulate(Settings::default(), &[large; 24], SECOND / 10);
    // Their first scopes cannot be foreseen, so the peak is theirs, and the rest fit in the goal.
    assert!(
        result.peak <= LIVE + 24 * 100 * SHORT.bytes_per_tick + 4 * MIB,
        "{result:?}"
    );
    let few = simulate(Settings::default(), &[large; 4], SECOND / 10);
    assert!(few.cycles > 10 && few.peak <= few.goal * 17 / 16, "{few:?}");
}

#[test]
fn long_scopes_cost_a_bounded_slack_and_little_speed() {
    let alone = simulate(Settings::default(), &[SHORT], SECOND);
    let beside = simulate(Settings::default(), &[SHORT, idle(SECOND / 50)], SECOND);
    assert!(alone.peak <= alone.goal * 17 / 16, "{alone:?}");
    assert!(beside.done * 3 > alone.done, "{beside:?} against {alone:?}");
    assert!(beside.peak <= beside.goal + SLACK + 8 * MIB, "{beside:?}");
}

#[test]
fn an_endless_scope_slows_others_ever_more_but_never_stops_them() {
    for (settings, most) in [
        (Settings::default(), 280 * MIB),
        (limited(64 * MIB), 80 * MIB),
    ] {
        let run = |ticks| simulate(settings.clone(), &[SHORT, idle(u64::MAX)], ticks);
        let (sooner, later) = (run(SECOND), run(4 * SECOND));
        assert!(
            later.peak <= most && later.done > sooner.done + 4 * MIB,
            "{sooner:?}, {later:?}"
        );
    }
}

#[test]
fn private_scopes_start_no_cycle_unless_a_limit_is_near() {
    let private = [Scopes {
        ticks: 640,
        are_private: true,
        ..SHORT
    }];
    assert_eq!(simulate(Settings::default(), &private, SECOND).cycles, 0);
    assert!(simulate(limited(34 * MIB), &private, SECOND).cycles > 0);
}

#[test]
fn garbage_leaves_room_for_large_scopes_under_a_hard_limit() {
    let settings = Settings {
        hard_limit: Some(30 * MIB),
        ..Settings::default()
    };
    let result = simulate(
        settings,
        &[Scopes {
            ticks: 128,
            ..SHORT
        }],
        SECOND,
    );
    assert!(result.cycles > 100 && result.peak <= 30 * MIB, "{result:?}");
}

#[test]
fn a_wait_for_destructors_outlasts_slow_ones_but_not_a_stuck_one() {
    let wait_with = |destructor: Duration| {
        let (mut wait, mut waited) = (Wait::default(), Duration::ZERO);
        loop {
            match wait.nap(
                FOR_BACKLOG,
                waited,
                waited.div_duration_f64(destructor) as u64,
            ) {
                Ok(nap) => waited += nap,
                Err(reason) => break (reason, waited.as_millis()),
            }
        }
    };
    assert_eq!(wait_with(Duration::from_millis(40)), (GaveUp::TimeUp, 1000));
    assert_eq!(wait_with(Duration::MAX), (GaveUp::Lull, 50));
}

#[test]
fn a_light_allocator_is_excused_only_below_the_ceiling() {
    let plan = Pacer::new(&Settings::default()).plan();
    let slowly = Duration::from_millis(8);
    assert!(plan.excuses(STRIDE[1], slowly, plan.goal));
    assert!(!plan.excuses(STRIDE[1], TICK, plan.goal));
    assert!(!plan.excuses(MIB, slowly, plan.goal));
    assert!(!plan.excuses(STRIDE[1], slowly, 2 * plan.goal));
}
