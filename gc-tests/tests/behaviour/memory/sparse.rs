//! The empty pages of a span with few survivors serve other types.

use gc_core::{Gc, Gogc, Heap, Root, Trace};

use crate::limits::load::{MIB, eventually, threadless};

/// Each `KIND` is a type of its own. `D` may give it a destructor.
#[derive(Trace)]
struct Row<const KIND: u8, const WORDS: usize, D>([u64; WORDS], D);

/// Objects that can be checked, whatever their type.
struct Rows(Vec<(u64, Root<[u64]>)>);

impl Rows {
    /// Has this many bytes live at once, and then keeps one object in `spacing` bytes.
    #[track_caller]
    fn load<const KIND: u8, const WORDS: usize, D>(heap: &Heap, bytes: u64, spacing: u64) -> Self
    where
        D: Default + for<'gc> Trace<'gc> + 'static,
    {
        let size = size_of::<Row<KIND, WORDS, D>>() as u64;
        Self(heap.enter(|cx| {
            let make = |number| {
                let stamp = number << 8 | u64::from(KIND);
                let row = cx.alloc(Row::<KIND, WORDS, D>([stamp; WORDS], D::default()));
                let words: Gc<'_, [u64]> = gc_core::project!(row, .0[..]);
                // Only what has left the scope waits for a cycle.
                cx.root(words);
                (number % spacing.div_ceil(size) == 0).then(|| (stamp, cx.root(words)))
            };
            (0..bytes / size).filter_map(make).collect()
        }))
    }

    #[track_caller]
    fn assert_intact(&self) {
        for (stamp, row) in &self.0 {
            row.with(|_, words| assert!(words.iter().all(|word| word == stamp)));
        }
    }
}

fn assert_pages_are_reused<const WORDS: usize, D: Default + for<'gc> Trace<'gc> + 'static>() {
    let heap = threadless().gogc(Gogc::Off).hard_limit(24 * MIB).build();
    let survivors = Rows::load::<0, WORDS, D>(&heap, 16 * MIB, 200 << 10);
    heap.collect();
    let others = Rows::load::<1, 64, ()>(&heap, 14 * MIB, 4096);
    // These go into what is left of the first spans.
    let newcomers = Rows::load::<0, WORDS, D>(&heap, 2 * MIB, 1);
    for _ in 0..2 {
        [&survivors, &others, &newcomers]
            .into_iter()
            .for_each(Rows::assert_intact);
        heap.collect();
    }
    drop(survivors);
    heap.collect();
    let late = Rows::load::<2, 64, ()>(&heap, 4 * MIB, 1);
    [&others, &newcomers, &late]
        .into_iter()
        .for_each(Rows::assert_intact);

    drop((others, newcomers, late));
    heap.collect();
    assert_eq!(heap.stats().heap_bytes, 0);
    // No page has been lost, nor freed twice.
    Rows::load::<3, 64, ()>(&heap, 21 * MIB, 1).assert_intact();
}

#[test]
fn small_slots_give_their_empty_pages_to_another_type() {
    assert_pages_are_reused::<8, ()>();
    assert_pages_are_reused::<45, ()>();
}

#[test]
fn slots_that_straddle_pages_give_their_empty_pages_to_another_type() {
    assert_pages_are_reused::<700, ()>();
    assert_pages_are_reused::<1024, ()>();
    assert_pages_are_reused::<1500, ()>();
    assert_pages_are_reused::<3000, ()>();
}

#[test]
fn slots_with_destructors_give_their_empty_pages_to_another_type() {
    assert_pages_are_reused::<13, String>();
    assert_pages_are_reused::<1500, String>();
}

fn page_size() -> u64 {
    cfg_select! {
        // SAFETY: it takes no pointer.
        unix => { unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 } }
        _ => { 4 << 10 }
    }
}

#[test]
fn a_few_survivors_keep_little_resident() {
    let heap = threadless().build();
    let survivors = Rows::load::<0, 32, ()>(&heap, 48 * MIB, 256 << 10);
    heap.collect();
    // Each keeps one of the system's pages, and another for its span's marks.
    let most = 5 * MIB + 2 * survivors.0.len() as u64 * page_size().max(8 << 10);
    eventually(|| !heap.step_once(1000) && heap.stats().resident_bytes < most);
    survivors.assert_intact();
}

#[test]
fn memory_stays_level_as_types_drift() {
    let heap = threadless().build();
    let phases = [
        Rows::load::<0, 32, ()>,
        Rows::load::<1, 40, ()>,
        Rows::load::<2, 48, ()>,
        Rows::load::<3, 56, ()>,
    ];
    let survivors = phases.map(|load| {
        let survivors = load(&heap, 16 * MIB, 256 << 10);
        heap.collect();
        assert!(heap.stats().resident_bytes < 32 * MIB, "{:?}", heap.stats());
        survivors
    });
    survivors.iter().for_each(Rows::assert_intact);
}
