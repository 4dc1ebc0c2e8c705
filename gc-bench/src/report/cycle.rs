//! Inside the collector: one cycle as a timeline, and the heap against its goal.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use plotters::style::RGBColor;

use super::machine;
use super::runner::{CONCURRENT, Runner, end_of, steady_cycles};
use crate::measure::Recording;
use crate::measure::recording::{Activity, ActivityKind, Cycle};
use crate::plot::timeline::{Kind, Span, Timeline};
use crate::plot::units::{counted, duration, mebibytes, number, seconds};
use crate::plot::{Axis, Chart, Mark, Sample, Section, Series, TIME, Unit, colour};

/// More lanes than this would not fit a screen.
const MOST_MUTATORS: usize = 8;

/// In the order of drawing, so that the briefest lie on top.
#[derive(Clone, Copy)]
enum Doing {
    Program,
    MarkPhase,
    PreparePhase,
    Closing,
    Marking,
    Sweep,
    Assist,
    Throttle,
    Pause,
}

/// In the order of [`Doing`].
fn kinds() -> Vec<Kind> {
    let kinds = [
        ("program", RGBColor(221, 221, 221)),
        ("mark phase", RGBColor(130, 130, 130)),
        ("preparing", colour(6)),
        ("closing", colour(4)),
        ("marking", colour(0)),
        ("sweeping", colour(2)),
        ("assist", colour(5)),
        ("throttled", colour(1)),
        ("pause", colour(3)),
    ];
    kinds.map(|(label, colour)| Kind { label, colour }).into()
}

fn doing(activity: &Activity) -> Doing {
    match activity.kind {
        ActivityKind::Mark if activity.background => Doing::Marking,
        ActivityKind::Mark => Doing::Assist,
        ActivityKind::Sweep => Doing::Sweep,
        ActivityKind::Throttle => Doing::Throttle,
        ActivityKind::Prepare => Doing::PreparePhase,
        ActivityKind::Marking => Doing::MarkPhase,
        // The thread that ends a cycle also keeps its books, which is no part of the pause.
        ActivityKind::Close | ActivityKind::Gate => Doing::Closing,
    }
}

pub fn section(runner: &Runner<'_>) -> Result<Section> {
    let job = runner.pick("splay --ops 100000", "splay --size 2000 --ops 30000");
    let record = |threads| runner.record(CONCURRENT, &format!("{job} --threads {threads}"));
    let alone = record(1)?;
    let crowded = record(machine::cores().clamp(2, MOST_MUTATORS))?;
    Ok(Section {
        heading: "Inside a cycle",
        paragraphs: vec![format!(
            "The cycle of median length in {job}, on {}. Workers mark on the cores that the program leaves free, \
             and mutators assist when that is not enough. A pause that finds marking still to do lets it go on within the closing phase. \
             A blank lane is idle. \
             Anything briefer than two pixels is drawn that wide, \
             and a thread that the scheduler has set aside still shows what it was doing.",
            counted(machine::cores(), "core")
        )],
        figures: vec![
            whole_cycle("cycle", &alone).draw()?,
            whole_cycle("cycle-threads", &crowded).draw()?,
            closing(&crowded).draw()?,
            heap_against_goal(&alone).draw()?,
        ],
        ..Section::default()
    })
}

fn median_cycle(recording: &Recording) -> &Cycle {
    let mut by_length = steady_cycles(recording);
    by_length.sort_by_key(|cycle| end_of(cycle) - cycle.start_ns);
    by_length[by_length.len() / 2]
}

fn whole_cycle(name: &str, recording: &Recording) -> Timeline {
    let (cycle, mutators) = (median_cycle(recording), recording.report.threads);
    let length = end_of(cycle) - cycle.start_ns;
    Timeline {
        name: name.to_owned(),
        title: format!("One cycle, with {}", counted(mutators, "mutator")),
        caption: format!(
            "Over {}, mutators assist {}% of the time and pause for {}.",
            duration(seconds(length)),
            number(100.0 * cycle.cpu.assist_ns as f64 / (length as f64 * mutators as f64)),
            duration(seconds(length - cycle.mark_ns)),
        ),
        kinds: kinds(),
        lanes: lanes(
            recording,
            cycle.start_ns.saturating_sub(length / 10)..end_of(cycle) + length / 5,
        ),
    }
}

fn closing(recording: &Recording) -> Timeline {
    const MARGIN_NS: u64 = 100_000;
    let cycle = median_cycle(recording);
    let last = cycle.pauses.last();
    let (start, length) = last.map_or((end_of(cycle), 0), |pause| {
        (pause.start_ns, pause.duration_ns)
    });
    Timeline {
        name: "cycle-end".to_owned(),
        title: format!(
            "The end of the cycle with {}",
            counted(recording.report.threads, "mutator")
        ),
        caption: format!(
            "After {}, the pause that ends the cycle takes {}.",
            counted(cycle.rounds as usize, "closing round"),
            duration(seconds(length)),
        ),
        kinds: kinds(),
        lanes: lanes(
            recording,
            start.saturating_sub(MARGIN_NS)..start + length + MARGIN_NS,
        ),
    }
}

/// What happened during `window`, timed from its start: the phases, each mutator, then each worker.
fn lanes(recording: &Recording, window: Range<u64>) -> Vec<(String, Vec<Span>)> {
    let span = |doing: Doing, start: u64, length: u64| {
        let (start, end) = (start.max(window.start), (start + length).min(window.end));
        (start < end).then(|| Span {
            kind: doing as usize,
            start: seconds(start - window.start),
            end: seconds(end - window.start),
        })
    };
    let pauses = || recording.cycles.iter().flat_map(|cycle| &cycle.pauses);
    let mut phases: Vec<_> = pauses()
        .filter_map(|pause| span(Doing::Pause, pause.start_ns, pause.duration_ns))
        .collect();
    let mut threads: BTreeMap<(bool, u32), Vec<Span>> = BTreeMap::new();
    for cycle in &recording.cycles {
        for activity in &cycle.activities {
            let lane = match activity.thread {
                gc_core::Activity::NO_THREAD => &mut phases,
                thread => threads.entry((activity.background, thread)).or_default(),
            };
            lane.extend(span(
                doing(activity),
                activity.start_ns,
                activity.duration_ns,
            ));
            if activity.kind == ActivityKind::Gate {
                lane.extend(pauses().filter_map(|pause| {
                    let start = pause.start_ns.max(activity.start_ns);
                    let end = (pause.start_ns + pause.duration_ns)
                        .min(activity.start_ns + activity.duration_ns);
                    span(Doing::Pause, start, end.saturating_sub(start))
                }));
            }
        }
    }

    let mut lanes = vec![("Phase".to_owned(), phases)];
    let mut numbers = [0, 0];
    for ((background, _), mut spans) in threads {
        let number = &mut numbers[usize::from(background)];
        *number += 1;
        if !background {
            spans.extend(span(
                Doing::Program,
                window.start,
                window.end - window.start,
            ));
        }
        lanes.push((
            format!("{} {number}", if background { "Worker" } else { "Mutator" }),
            spans,
        ));
    }
    lanes
}

fn heap_against_goal(recording: &Recording) -> Chart {
    let cycles = &recording.cycles;
    let at = |nanoseconds, bytes| (seconds(nanoseconds), mebibytes(bytes));
    let goals = cycles.iter().flat_map(|cycle| {
        [
            at(end_of(cycle), cycle.goal_bytes),
            at(end_of(cycle), cycle.next_goal_bytes),
        ]
    });
    let each_end = |size: fn(&Cycle) -> u64| {
        cycles
            .iter()
            .map(move |cycle| at(end_of(cycle), size(cycle)))
    };
    let ratios: Sample = steady_cycles(recording)
        .iter()
        .map(|cycle| cycle.heap_peak_bytes as f64 / cycle.goal_bytes as f64)
        .collect();
    Chart {
        name: "heap-vs-goal".to_owned(),
        title: "Heap against its goal".to_owned(),
        caption: format!(
            "A steady cycle peaks at {}× its goal, and at worst {}×.",
            number(ratios.median()),
            number(ratios.max()),
        ),
        x: TIME,
        y: Axis::linear("Heap", Unit::MEBIBYTES),
        series: vec![
            Series::new("goal", 3, Mark::DashedLine, goals),
            Series::new("live", 2, Mark::Line, each_end(|cycle| cycle.live_bytes)),
            Series::new(
                "heap as a cycle starts",
                4,
                Mark::Dots,
                cycles
                    .iter()
                    .map(|cycle| at(cycle.start_ns, cycle.heap_start_bytes)),
            ),
            Series::new(
                "heap at its peak",
                0,
                Mark::Dots,
                each_end(|cycle| cycle.heap_peak_bytes),
            ),
        ],
    }
}
