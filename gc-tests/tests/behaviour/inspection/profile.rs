//! The allocation profile, read back as pprof would.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};

use gc_core::{GcVec, Heap, HeapBuilder, Mutator};
use prost::Message;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Pair>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    values: Vec<u64>,
    #[prost(message, repeated, tag = "3")]
    labels: Vec<Pair>,
}

#[derive(Message)]
struct Location {
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Pair>,
}

/// A function's id and name, a line's function and number, or a label's key and text.
#[derive(Message)]
struct Pair(
    #[prost(uint64, tag = "1")] u64,
    #[prost(uint64, tag = "2")] u64,
);

/// What was allocated of one type.
#[derive(Debug, Default)]
struct Row {
    objects: u64,
    bytes: u64,
    /// Each stack's functions and lines, innermost first.
    stacks: Vec<Vec<(String, u32)>>,
}

fn read_profile(heap: &Heap) -> BTreeMap<String, Row> {
    let (mut zipped, mut bytes) = (Vec::new(), Vec::new());
    heap.write_profile(&mut zipped).unwrap();
    (flate2::read::GzDecoder::new(&*zipped).read_to_end(&mut bytes)).unwrap();
    let profile = Profile::decode(&*bytes).unwrap();
    let text = |index: u64| profile.strings[index as usize].clone();
    let frame = |&id: &u64| {
        let Pair(function, line) = profile.locations[id as usize - 1].lines[0];
        (
            text(profile.functions[function as usize - 1].1),
            line as u32,
        )
    };
    assert_eq!(text(0), "");
    let mut rows = BTreeMap::<_, Row>::new();
    for sample in &profile.samples {
        let row = rows.entry(text(sample.labels[0].1)).or_default();
        row.objects += sample.values[0];
        row.bytes += sample.values[1];
        row.stacks
            .push(sample.locations.iter().map(frame).collect());
    }
    rows
}

fn sampling(period: u64) -> HeapBuilder {
    Heap::builder().workers(0).profile_allocations(period)
}

#[inline(never)]
fn make_words(cx: &Mutator<'_>, count: usize) -> u32 {
    let mut left = count;
    while left > 0 {
        std::hint::black_box(cx.alloc(0u64));
        left -= 1;
    }
    line!() - 3
}

#[test]
fn period_of_one_counts_every_object_at_the_line_that_made_it() {
    let heap = sampling(1).build();
    let line = heap.enter(|cx| {
        cx.alloc_slice_fn(1 << 20, |_| 0u8);
        cx.try_alloc(0u8).unwrap();
        GcVec::new().push(cx, 0u16);
        make_words(cx, 1000)
    });
    let rows = read_profile(&heap);
    let totals = |name: &str| (rows[name].objects, rows[name].bytes);
    assert_eq!(
        ["u64", "u8", "[u8]"].map(totals),
        [(1000, 8000), (1, 1), (1, 1 << 20)]
    );
    assert!(rows.contains_key("GcVec<u16>"), "{rows:?}");
    let is_ours = |stack: &&Vec<(String, u32)>| stack[0].0.ends_with("make_words");
    let stack = rows["u64"].stacks.iter().find(is_ours);
    assert_eq!(stack.map(|stack| stack[0].1), Some(line), "{rows:?}");
}

/// Each estimate rests on at least 1,500 samples, so a sixth is over six standard deviations.
#[track_caller]
fn assert_near(row: &Row, objects: u64) {
    let found = row.objects;
    assert!(
        found.abs_diff(objects) < objects / 6,
        "{found} for {objects}"
    );
}

#[test]
fn estimates_are_fair_to_every_size_in_a_repeating_pattern() {
    let heap = sampling(4096).build();
    for _ in 0..4000 {
        heap.enter(|cx| {
            make_words(cx, 256);
            (0..2).for_each(|_| _ = cx.alloc([0u8; 1024]));
            cx.alloc([0u8; 4096]);
            cx.alloc([0u8; 40_000]);
        });
    }
    let rows = read_profile(&heap);
    assert_near(&rows["u64"], 4000 * 256);
    assert_near(&rows["[u8; 1024]"], 8000);
    assert_near(&rows["[u8; 4096]"], 4000);
    assert_near(&rows["[u8; 40000]"], 4000);
}

#[test]
fn estimates_are_fair_when_cycles_keep_cutting_runs_short() {
    let heap = sampling(256).build();
    for _ in 0..2000 {
        heap.enter(|cx| {
            make_words(cx, 32);
            (0..2).for_each(|_| _ = cx.alloc([0u8; 128]));
        });
        heap.collect();
    }
    let rows = read_profile(&heap);
    assert_near(&rows["u64"], 2000 * 32);
    assert_near(&rows["[u8; 128]"], 4000);
    assert_eq!(heap.stats().allocated_objects, 2000 * 34);
}

#[test]
fn estimates_are_fair_among_the_holes_that_survivors_leave() {
    let heap = sampling(256).build();
    let keep_every_third = |_| {
        let words = heap.enter(|cx| {
            let third = |number| [0, 0, number].map(|word: usize| cx.alloc(word))[2];
            cx.root(cx.alloc_slice_fn(2000, third))
        });
        heap.collect();
        words
    };
    let kept: Vec<_> = (0..10).map(keep_every_third).collect();
    assert_near(&read_profile(&heap)["usize"], 60_000);
    for words in kept {
        words.with(|_, words| assert!(words.iter().map(|word| **word).eq(0..2000)));
    }
}

#[test]
fn threads_add_to_one_profile() {
    let heap = sampling(1).build();
    std::thread::scope(|threads| {
        (0..4).for_each(|_| _ = threads.spawn(|| heap.enter(|cx| make_words(cx, 100))));
    });
    assert_eq!(read_profile(&heap)["u64"].objects, 400);
}

#[test]
fn longest_period_gives_an_empty_profile() {
    let heap = sampling(u64::MAX).build();
    heap.enter(|cx| make_words(cx, 1000));
    assert!(read_profile(&heap).is_empty());
}

#[test]
fn errors_name_the_missing_setting_or_come_from_the_writer() {
    for heap in [Heap::new(), sampling(0).build()] {
        let error = heap.write_profile(Vec::new()).unwrap_err();
        assert!(error.to_string().contains("`profile_allocations`"));
    }
    let full = sampling(1).build().write_profile(&mut [0; 16][..]);
    assert_eq!(full.unwrap_err().kind(), ErrorKind::WriteZero);
}
