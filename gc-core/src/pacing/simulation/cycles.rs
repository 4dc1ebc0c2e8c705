//! Runs the pacer against a model of a program, in the kinds of scenario that Go tests its own in.
//!
//! Time is in units of one core following one pointer. A quarter of the cores mark in the
//! background, and the rest allocate, stopping to assist as the plan says. Nothing waits at the
//! ceiling here, so the trigger and the assists must keep to the goal by themselves.

use crate::config::{Gogc, Settings};
use crate::pacing::{Outcome, Pacer, Plan, Progress};

const MIB: f64 = (1 << 20) as f64;
const FOOTPRINT: f64 = 1.1;
const CYCLES: usize = 60;
/// Scenarios change at this cycle, and have `SETTLING` cycles to settle, there and at the start.
const CHANGE: usize = 30;
const SETTLING: usize = 10;

/// What the program does during one cycle.
#[derive(Clone, Copy)]
struct Program {
    cores: f64,
    live: f64,
    roots: f64,
    /// Pointers in each live byte.
    density: f64,
    /// Bytes that one mutator allocates in a unit of time.
    rate: f64,
    /// The time from the end of marking until open scopes have ended.
    closing: f64,
    /// What one scope on each core allocates, if they are large.
    scopes: f64,
    gogc: Gogc,
    limit: Option<f64>,
}

/// The background marks it in a sixteenth of the headroom.
const STEADY: Program = Program {
    cores: 8.0,
    live: 64.0 * MIB,
    roots: 0.0,
    density: 1.0 / 32.0,
    rate: 2.0 / 3.0,
    closing: 2000.0,
    scopes: 0.0,
    gogc: Gogc::Percent(100),
    limit: None,
};

#[derive(Clone, Copy, Debug)]
struct Cycle {
    goal: f64,
    /// What the last cycle left.
    floor: f64,
    peak: f64,
    /// The collector's share of the cores while it marked, and over the whole cycle.
    marking_share: f64,
    load: f64,
    /// Strides, each of which writes shared lines, in a unit of time while it marked.
    stride_rate: f64,
}

/// Runs one cycle of a heap that holds `floor` bytes.
fn run_cycle(program: Program, plan: Plan, floor: f64) -> (Outcome, Cycle) {
    let (cores, start) = (program.cores, floor.max(plan.trigger as f64));
    let (workers, mutators, mut strides) = (cores * 0.25, cores * 0.75, 0.0);
    let work = program.live * program.density + program.roots / 8.0;
    let (mut heap, mut done, mut assisted, mut marking) = (start, 0.0, 0.0, 0.0);
    while done < work {
        let progress = Progress {
            start: start as u64,
            heap: heap as u64,
            work: done as u64,
            helpers: mutators as u64,
        };
        let longest = plan.stride(mutators as u64);
        let (stride, owed) = plan.assist(progress, longest, 0).unwrap_or((longest, 0));
        let (stride, assist) = (stride as f64, (owed as f64).min(work - done));
        let time = (stride / program.rate + assist) / mutators;
        heap += stride;
        strides += 1.0;
        marking += time;
        assisted += assist;
        done += assist + time * workers;
    }
    let allocation = program.rate * mutators;
    let growth_closing = program.closing * allocation;
    let peak = heap + growth_closing;
    let period = marking + (start - floor + growth_closing) / allocation;
    let load = (work / cores).max(assisted / mutators) / period;
    let outcome = Outcome {
        live: program.live as u64,
        black: (peak - start) as u64,
        roots: program.roots as u64,
        grey: 0,
        scopes: program.scopes as u64,
        work: work as u64,
        background_work: (work - assisted) as u64,
        growth_marking: (heap - start) as u64,
        growth_closing: growth_closing as u64,
        growth_total: (peak - floor) as u64,
        load,
        mutators: mutators as u64,
        footprint: FOOTPRINT,
        in_spans: FOOTPRINT,
    };
    let cycle = Cycle {
        goal: plan.goal as f64,
        floor,
        peak,
        marking_share: work / (marking * cores),
        load,
        stride_rate: strides / marking,
    };
    (outcome, cycle)
}

fn whole_only(settings: Settings) -> Settings {
    Settings {
        minor_cycles: false,
        ..settings
    }
}

/// Every cycle of a heap that starts empty, and doubles until it holds the program's live data.
fn simulate(scenario: impl Fn(usize) -> Program) -> Vec<Cycle> {
    let mut pacer = Pacer::new(&whole_only(Settings::default()));
    let mut floor = 0.0_f64;
    let next = |number| {
        let mut program = scenario(number);
        pacer.set_gogc(program.gogc);
        pacer.set_memory_limit(program.limit.map(|limit| limit as u64));
        let plan = pacer.plan();
        program.live = program.live.min(floor.max(plan.trigger as f64));
        let (outcome, cycle) = run_cycle(program, plan, floor);
        floor = (outcome.live + outcome.black) as f64;
        pacer.learn(outcome);
        cycle
    };
    (0..CYCLES).map(next).collect()
}

fn settled(cycles: &[Cycle]) -> impl Iterator<Item = &Cycle> {
    cycles.chunks(CHANGE).flat_map(|half| &half[SETTLING..])
}

/// Checks that settled cycles end within 5% of their goals, and that a change costs at most 10%.
#[track_caller]
fn assert_on_goal(scenario: impl Fn(usize) -> Program) -> Vec<Cycle> {
    let cycles = simulate(scenario);
    let ratios: Vec<_> = settled(&cycles)
        .map(|cycle| cycle.peak / cycle.goal)
        .collect();
    let (least, most) = (
        ratios.iter().copied().fold(f64::MAX, f64::min),
        ratios.iter().copied().fold(0.0, f64::max),
    );
    println!("settled peak over goal: {least:.3} to {most:.3}");
    assert!(0.95 <= least && most <= 1.05, "{ratios:.3?}");
    for (number, cycle) in cycles.iter().enumerate().skip(SETTLING) {
        assert!(cycle.peak <= 1.1 * cycle.goal, "cycle {number}: {cycle:?}");
    }
    cycles
}

fn step(before: Program, after: Program) -> impl Fn(usize) -> Program {
    move |number| if number < CHANGE { before } else { after }
}

fn allocating(times: f64, program: Program) -> Program {
    Program {
        rate: program.rate * times,
        ..program
    }
}

/// From -1 to 1, evenly spread and with no period.
fn noise(number: usize) -> f64 {
    ((number * number) as f64 * std::f64::consts::SQRT_2).fract() * 2.0 - 1.0
}

fn limited(limit: f64) -> Program {
    Program {
        limit: Some(limit * MIB),
        ..STEADY
    }
}

#[test]
fn a_steady_program_needs_no_assists() {
    for cycle in settled(&assert_on_goal(|_| STEADY)) {
        assert_eq!(cycle.goal, 2.0 * cycle.floor);
        assert!((cycle.marking_share - 0.25).abs() < 0.01, "{cycle:?}");
    }
}

#[test]
fn large_roots_raise_the_goal() {
    let roots = 16.0 * MIB;
    for cycle in settled(&assert_on_goal(|_| Program { roots, ..STEADY })) {
        assert!(
            (cycle.goal - 2.0 * cycle.floor - roots).abs() < roots / 100.0,
            "{cycle:?}"
        );
    }
}

#[test]
fn allocation_steps_up_or_down() {
    for times in [3.0, 11.0, 100.0] {
        assert_on_goal(step(STEADY, allocating(times, STEADY)));
        assert_on_goal(step(allocating(times, STEADY), STEADY));
    }
}

#[test]
fn the_share_of_pointers_steps_up_or_down() {
    let dense = Program {
        density: 1.0 / 8.0,
        ..STEADY
    };
    assert_on_goal(step(STEADY, dense));
    assert_on_goal(step(dense, STEADY));
}

#[test]
fn live_data_steps_up_or_down() {
    let large = Program {
        live: 8.0 * STEADY.live,
        ..STEADY
    };
    assert_on_goal(step(STEADY, large));
    assert_on_goal(step(large, STEADY));
}

#[test]
fn a_high_gogc_meets_a_spike() {
    let calm = Program {
        gogc: Gogc::Percent(1500),
        live: 8.0 * MIB,
        ..STEADY
    };
    let spike = Program {
        live: 12.0 * calm.live,
        ..allocating(10.0, calm)
    };
    assert_on_goal(|number| if number == CHANGE { spike } else { calm });
}

#[test]
fn every_gogc_from_25_to_800() {
    for percent in [25, 50, 200, 400, 800] {
        for times in [1.0, 10.0] {
            assert_on_goal(|_| Program {
                gogc: Gogc::Percent(percent),
                ..allocating(times, STEADY)
            });
        }
    }
}

#[test]
fn oscillating_allocation_takes_at_most_30_percent_of_the_cores() {
    let wave = |number| (number as f64 * std::f64::consts::TAU / 8.0).sin();
    for cycle in settled(&assert_on_goal(|number| {
        allocating(1.0 + 0.3 * wave(number), STEADY)
    })) {
        assert!(cycle.marking_share <= 0.3, "{cycle:?}");
    }
}

#[test]
fn allocation_and_live_data_jitter() {
    for (times, jitter) in [(1.0, 0.05), (1.0, 0.3), (10.0, 0.5)] {
        assert_on_goal(|number| Program {
            live: STEADY.live * (1.0 + jitter / 10.0 * noise(number + CYCLES)),
            ..allocating(times * (1.0 + jitter * noise(number)), STEADY)
        });
    }
}

#[test]
fn slow_allocation_on_heaps_of_any_size() {
    for live in [2.0, 64.0, 1024.0] {
        assert_on_goal(|_| Program {
            live: live * MIB,
            ..allocating(0.01, STEADY)
        });
    }
}

#[test]
fn long_scopes_get_room_to_end() {
    assert_on_goal(|_| Program {
        closing: MIB,
        ..STEADY
    });
}

#[test]
fn scopes_that_outgrow_the_headroom_raise_the_goal_but_not_past_a_limit() {
    let scopes = 1.5 * STEADY.live;
    let closing = scopes / (STEADY.rate * STEADY.cores * 0.75);
    for cycle in settled(&assert_on_goal(|_| Program {
        scopes,
        closing,
        ..STEADY
    })) {
        assert_eq!(cycle.goal - cycle.floor, 2.0 * scopes);
    }
    for cycle in settled(&simulate(|_| Program {
        scopes,
        ..limited(160.0)
    })) {
        assert!(cycle.goal * FOOTPRINT <= 160.0 * MIB, "{cycle:?}");
    }
}

#[test]
fn a_far_limit_changes_nothing() {
    for cycle in settled(&assert_on_goal(|_| limited(1024.0))) {
        assert_eq!(cycle.goal, 2.0 * cycle.floor);
    }
}

#[test]
fn a_near_limit_is_filled_and_not_passed() {
    for gogc in [Gogc::Percent(100), Gogc::Off] {
        let near = Program {
            gogc,
            ..limited(128.0)
        };
        for cycle in settled(&assert_on_goal(step(near, allocating(2.0, near)))) {
            assert!(
                (0.9..=1.0).contains(&(cycle.peak * FOOTPRINT / (128.0 * MIB))),
                "{cycle:?}"
            );
        }
    }
}

#[test]
fn a_limit_with_fair_room_is_kept_however_fast_the_allocation() {
    for cycle in settled(&assert_on_goal(|_| allocating(100.0, limited(128.0)))) {
        assert!(cycle.load > 0.55, "{cycle:?}");
        assert!(cycle.peak * FOOTPRINT <= 128.0 * MIB, "{cycle:?}");
    }
}

#[test]
fn the_goal_follows_a_limit_that_changes() {
    let cycles = assert_on_goal(step(limited(1024.0), limited(110.0)));
    assert!(
        cycles[CHANGE..]
            .iter()
            .all(|cycle| cycle.goal * FOOTPRINT <= 110.0 * MIB)
    );
    let cycles = assert_on_goal(step(limited(110.0), limited(1024.0)));
    assert_eq!(cycles[CHANGE].goal, 2.0 * cycles[CHANGE].floor);
}

#[test]
fn a_limit_below_the_live_data_costs_about_half_of_the_cores() {
    for times in [1.0, 4.0] {
        for gogc in [Gogc::Percent(100), Gogc::Off] {
            let cycles = simulate(|_| Program {
                gogc,
                ..allocating(times, limited(16.0))
            });
            let last = &cycles[CYCLES - SETTLING..];
            assert!(
                last.iter().all(|cycle| (0.3..=0.55).contains(&cycle.load)),
                "{last:?}"
            );
        }
    }
}

#[test]
fn many_cores_keep_to_the_goal_and_assist_no_more_often() {
    let most_strides = |cores: f64, times: f64| {
        let program = Program {
            cores,
            live: STEADY.live * cores / STEADY.cores,
            ..STEADY
        };
        let cycles = assert_on_goal(step(program, allocating(times, program)));
        settled(&cycles)
            .map(|cycle| cycle.stride_rate)
            .fold(0.0, f64::max)
    };
    for times in [1.0, 10.0, 100.0] {
        let rates = [16.0, 128.0].map(|cores| most_strides(cores, times));
        // One in 50 units of time is two in a microsecond.
        assert!(
            rates.iter().all(|&rate| rate < 1.0 / 50.0),
            "{times}: {rates:?}"
        );
    }
}

#[test]
fn a_container_is_never_filled() {
    let settings = Settings {
        container: Some(128 << 20),
        ..Settings::default()
    };
    let goal = |settings: &Settings, live: u64| {
        let mut pacer = Pacer::new(settings);
        pacer.learn(
            run_cycle(
                Program {
                    live: live as f64 * MIB,
                    ..STEADY
                },
                pacer.plan(),
                0.0,
            )
            .0,
        );
        pacer.plan().goal as f64 * FOOTPRINT / MIB
    };
    assert!((72..=100).all(|live| goal(&settings, live) < 124.0));
    let limited = Settings {
        memory_limit: Some(1 << 30),
        ..settings
    };
    assert!(goal(&limited, 72) > 144.0);
}
