//! Runs the choice between minor and whole cycles against programs whose live data stays level.

use crate::config::{Gogc, Settings};
use crate::pacing::constants::LONGEST_RUN;
use crate::pacing::{MinorOutcome, Outcome, Pacer};

const MIB: u64 = 1 << 20;
const BYTES_PER_POINTER: u64 = 32;

#[derive(Clone, Copy)]
struct Program {
    live: u64,
    /// Of each hundred new bytes, those that outlast a minor cycle.
    survival: u64,
    /// What every cycle must scan, such as roots.
    fixed_work: u64,
    gogc: u32,
}

const USUAL: Program = Program {
    live: 64 * MIB,
    survival: 5,
    fixed_work: 0,
    gogc: 100,
};

#[derive(Default, Debug)]
struct Totals {
    work: u64,
    minor_cycles: u64,
    /// The most that was allocated between two whole cycles.
    longest_run: u64,
}

/// Allocates 128 times the live data under each program in turn, and returns the last one's totals.
fn simulate(programs: &[Program], minor_cycles: bool) -> Totals {
    let mut pacer = Pacer::new(&Settings {
        minor_cycles,
        container: None,
        ..Settings::default()
    });
    let (mut floor, mut run, mut totals) = (0, 0, Totals::default());
    for program in programs {
        pacer.set_gogc(Gogc::Percent(program.gogc));
        let mut allocated = 0;
        totals = Totals::default();
        while allocated < 128 * program.live {
            let plan = pacer.plan();
            assert!(plan.deadline <= plan.goal, "{plan:?}");
            let growth = plan.deadline.saturating_sub(floor);
            let (marked, old) = match plan.is_minor {
                true => (growth * program.survival / 100, floor),
                false => (program.live, 0),
            };
            let outcome = Outcome {
                live: old + marked,
                work: marked / BYTES_PER_POINTER + program.fixed_work,
                growth_total: growth,
                footprint: 1.0,
                ..Outcome::default()
            };
            (floor, allocated, run) = (outcome.live, allocated + growth, run + growth);
            totals.work += outcome.work;
            totals.longest_run = totals.longest_run.max(run);
            if plan.is_minor {
                totals.minor_cycles += 1;
                pacer.learn_minor(MinorOutcome {
                    floor,
                    allocated: growth,
                    work: outcome.work,
                    ..MinorOutcome::default()
                });
            } else {
                run = 0;
                pacer.learn(outcome);
            }
        }
    }
    totals
}

/// The marking that is left with minor cycles, as a share of that without.
fn work_left(programs: &[Program]) -> f64 {
    simulate(programs, true).work as f64 / simulate(programs, false).work as f64
}

#[test]
fn young_garbage_is_collected_for_a_fraction_of_the_work() {
    for live in [4 * MIB, 64 * MIB, 4096 * MIB] {
        for (gogc, most) in [(25, 0.2), (100, 0.25), (400, 0.4)] {
            let left = work_left(&[Program {
                live,
                gogc,
                ..USUAL
            }]);
            assert!(
                left < most,
                "{left} of the work, with {live} live at {gogc}"
            );
        }
    }
}

#[test]
fn minor_cycles_that_do_not_pay_cost_little() {
    let survivors = [40, 70, 100].map(|survival| Program { survival, ..USUAL });
    let many_roots = Program {
        fixed_work: 4 << 20,
        ..USUAL
    };
    for program in survivors.into_iter().chain([many_roots]) {
        let left = work_left(&[program]);
        assert!(left < 1.07, "{left} of the work");
    }
}

#[test]
fn minor_cycles_return_once_they_pay_again() {
    let hostile = Program {
        survival: 100,
        ..USUAL
    };
    assert!(work_left(&[hostile, USUAL]) < 0.35);
}

#[test]
fn a_whole_cycle_comes_though_nothing_grows_old() {
    let totals = simulate(
        &[Program {
            survival: 0,
            ..USUAL
        }],
        true,
    );
    assert!(totals.minor_cycles > 0);
    assert!(
        totals.longest_run <= (LONGEST_RUN + 2) * USUAL.live,
        "{totals:?}"
    );
}

#[test]
fn cycle_that_was_drawn_out_is_followed_by_a_whole_one() {
    for (growth_closing, is_minor) in [(4 * MIB, true), (96 * MIB, false)] {
        let mut pacer = Pacer::new(&Settings {
            container: None,
            ..Settings::default()
        });
        pacer.learn(Outcome {
            live: 100 * MIB,
            growth_closing,
            footprint: 1.0,
            ..Outcome::default()
        });
        assert_eq!(pacer.plan().is_minor, is_minor, "{growth_closing}");
    }
}
