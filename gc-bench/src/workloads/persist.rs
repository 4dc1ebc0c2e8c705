//! Updates a persistent map and keeps its latest versions, as an editor's undo or a database's
//! snapshots do. Nine updates in ten go to one key in 256.

use gc_core::{Gc, GcCell, Heap, Mutator, Trace};

use super::splitmix::SplitMix;
use super::{Job, fold};
use crate::measure::Meter;

const VERSIONS_KEPT: usize = 64;

#[derive(Trace)]
struct Store<'gc> {
    latest: GcCell<Version<'gc>>,
    history: [GcCell<Option<Version<'gc>>>; VERSIONS_KEPT],
}

type Version<'gc> = Gc<'gc, Trie<'gc>>;

/// Leaves hold numbers, and branches the sum below them.
#[derive(Trace)]
struct Trie<'gc> {
    halves: Option<(Version<'gc>, Version<'gc>)>,
    sum: u64,
}

pub fn run(heap: &Heap, job: &Job, seed: u64, meter: &mut Meter<'_>) -> u64 {
    let store = heap.enter(|cx| {
        cx.root(cx.alloc(Store {
            latest: GcCell::new(filled(cx, job.size.ilog2())),
            history: std::array::from_fn(|_| GcCell::new(None)),
        }))
    });
    let mut random = SplitMix(seed);
    let mut sum = 0;
    meter.time_each(job.ops, |op| {
        let key = random.draw() << if op % 10 == 0 { 0 } else { 8 };
        heap.enter(|cx| {
            let store = store.get(cx);
            let latest = with(cx, store.latest.get(), key, op as u64);
            store.latest.set(cx, latest);
            let slot = &store.history[op % VERSIONS_KEPT];
            if let Some(old) = slot.get() {
                sum = fold(sum, old.sum);
            }
            slot.set(cx, Some(latest));
        });
    });
    sum
}

/// One whole version.
pub fn version_bytes(size: usize) -> u64 {
    let leaves = 1_u64 << size.ilog2();
    (leaves - 1 + leaves).saturating_mul(size_of::<Trie<'_>>() as u64)
}

#[inline]
fn leaf<'gc>(cx: &Mutator<'gc>, sum: u64) -> Version<'gc> {
    cx.alloc(Trie { halves: None, sum })
}

#[inline]
fn joined<'gc>(cx: &Mutator<'gc>, left: Version<'gc>, right: Version<'gc>) -> Version<'gc> {
    cx.alloc(Trie {
        halves: Some((left, right)),
        sum: left.sum.wrapping_add(right.sum),
    })
}

fn filled<'gc>(cx: &Mutator<'gc>, depth: u32) -> Version<'gc> {
    match depth {
        0 => leaf(cx, 1),
        _ => joined(cx, filled(cx, depth - 1), filled(cx, depth - 1)),
    }
}

/// Copies the path to the leaf that `key`'s low bits name.
fn with<'gc>(cx: &Mutator<'gc>, version: Version<'gc>, key: u64, number: u64) -> Version<'gc> {
    match version.halves {
        None => leaf(cx, number),
        Some((left, right)) if key & 1 == 0 => joined(cx, with(cx, left, key >> 1, number), right),
        Some((left, right)) => joined(cx, left, with(cx, right, key >> 1, number)),
    }
}
