//! `stress`: threads rewire one shared, self-checking graph while the collector runs without rest.
//!
//! Damage is a panic on any thread, which ends the process with the seed.

mod audit;
mod cargo;
mod containers;
mod dice;
mod finalizers;
mod graph;
mod life;
mod node;
mod ordered;
mod rewire;
mod saving;
mod scopes;
mod tenants;
mod values;
mod watchdog;
mod watcher;

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{panic, process, thread};

use anyhow::Result;
use clap::{Args, value_parser};
use gc_core::Heap;

use dice::Dice;
use graph::{Graph, LIVE_BYTES};
use watchdog::{Pulse, TICK, Watchdog};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct StressArgs {
    /// How long the threads run
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,

    /// Threads that rewire the graph
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..=1024))]
    threads: u16,

    /// Fixes each thread's dice, though not the order in which threads run [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

static CYCLES: Pulse = Pulse::new();

pub fn stress(args: &StressArgs) -> Result<()> {
    let builder = Heap::builder().env()?.on_cycle(|cycle| {
        LIVE_BYTES.store(cycle.live, Relaxed);
        CYCLES.beat();
    });
    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
    // First, since a crash leaves no chance to say it.
    eprintln!(
        "stress: seed {seed}, {} threads, {} s, verify {}",
        args.threads,
        args.seconds,
        if cfg!(feature = "verify") {
            "on"
        } else {
            "off"
        }
    );
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        report_panic(info);
        eprintln!("error: the stress run with seed {seed} failed");
        process::exit(1);
    }));

    let pulses: Vec<_> = (0..args.threads).map(|_| Pulse::new()).collect();
    let end = Instant::now() + Duration::from_secs(args.seconds.into());
    thread::scope(|threads| {
        let run = threads.spawn(|| run(builder.build(), seed, end, &pulses));
        let mut watchdogs: Vec<_> = (pulses.iter().enumerate())
            .map(|(index, pulse)| Watchdog::new(format!("thread {index}"), pulse))
            .chain([Watchdog::new("the collector".into(), &CYCLES)])
            .collect();
        while !run.is_finished() {
            thread::sleep(TICK);
            watchdogs.iter_mut().for_each(Watchdog::tick);
        }
    });
    Ok(())
}

fn run(heap: Heap, seed: u64, end: Instant, pulses: &[Pulse]) {
    let graph = Graph::new(heap);
    let mut dice = Dice::new(seed);
    thread::scope(|threads| {
        for pulse in pulses {
            let (graph, mut dice) = (&graph, dice.fork());
            threads.spawn(move || {
                while Instant::now() < end {
                    scopes::play(graph, &mut dice);
                    pulse.beat();
                }
            });
        }
        let tenants_dice = dice.fork();
        threads.spawn(move || tenants::come_and_go(tenants_dice, end));
        while Instant::now() < end {
            urge_collector(&graph.heap, &mut dice);
        }
    });
    let nodes = audit::exact(&graph);
    let stats = graph.heap.stats();
    audit::teardown(graph);
    println!(
        "no damage with seed {seed}: {} scopes, {} cycles ({} minor), {} objects, {} destructors, {} cleanups, \
         {} KiB rewound, {nodes} nodes left",
        pulses.iter().map(Pulse::count).sum::<u64>(),
        stats.cycles,
        stats.minor_cycles,
        stats.allocated_objects,
        life::DESTRUCTORS.closed(),
        life::CLEANUPS.closed(),
        stats.rewound_bytes >> 10,
    );
}

/// What brings a whole cycle is done only now and then, so that most are minor.
fn wants_whole_cycle(heap: &Heap) -> bool {
    heap.stats().cycles.is_multiple_of(6)
}

/// Keeps a cycle due, and varies who does its work.
fn urge_collector(heap: &Heap, dice: &mut Dice) {
    heap.request_minor_collection();
    match dice.below(16) {
        0 if wants_whole_cycle(heap) => heap.collect(),
        1 if wants_whole_cycle(heap) => heap.request_collection(),
        2..9 => while heap.step_once(1 + dice.below(256)) && !dice.one_in(500) {},
        _ => thread::sleep(Duration::from_micros(200)),
    }
}
