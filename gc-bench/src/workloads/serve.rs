//! Answers requests from a large table. A request copies eight records into a reply, which then
//! dies. One request in eight replaces a record.

use std::iter;

use gc_core::{Gc, GcCell, Heap, Mutator, Trace};

use super::splitmix::SplitMix;
use super::{Job, fold};
use crate::measure::Meter;

const ITEMS_IN_RECORD: usize = 4;
const RECORDS_IN_REPLY: usize = 8;
const SHORTEST_TEXT: usize = 8;
const TEXT_LENGTHS: usize = 32;

/// A lower bound on one record.
pub const RECORD_BYTES: usize = ITEMS_IN_RECORD * (size_of::<Item<'_>>() + SHORTEST_TEXT);

type Link<'gc> = GcCell<Option<Gc<'gc, Item<'gc>>>>;

/// Lists are built front to back, so each item is written after it is made.
#[derive(Trace)]
struct Item<'gc> {
    number: usize,
    text: Gc<'gc, [u8]>,
    next: Link<'gc>,
}

pub fn run(heap: &Heap, job: &Job, seed: u64, meter: &mut Meter<'_>) -> u64 {
    let table = heap.enter(|cx| cx.root(cx.alloc_slice_fn(job.size, |_| Link::new(None))));
    for number in 0..job.size {
        heap.enter(|cx| table.get(cx)[number].set(cx, Some(new_record(cx, number))));
        meter.advance(1);
    }

    let mut random = SplitMix(seed);
    let mut sum = 0;
    meter.time_each(job.ops, |op| {
        let page = random.below(job.size);
        heap.enter(|cx| {
            let table = table.get(cx);
            for item in items(Some(new_reply(cx, &table, page))) {
                sum = fold(sum, u64::from(item.text[0]) + item.text.len() as u64);
            }
            if op % 8 == 0 {
                table[page].set(cx, Some(new_record(cx, op)));
            }
        });
    });
    sum
}

impl<'gc> Item<'gc> {
    #[inline]
    fn new(cx: &Mutator<'gc>, number: usize) -> Gc<'gc, Self> {
        let mut text = [0; SHORTEST_TEXT + TEXT_LENGTHS];
        text[0] = number as u8;
        cx.alloc(Item {
            number,
            text: cx.alloc_slice_copy(&text[..SHORTEST_TEXT + number % TEXT_LENGTHS]),
            next: Link::new(None),
        })
    }

    /// Links a new item after this one, and returns it.
    #[inline]
    fn append(&self, cx: &Mutator<'gc>, number: usize) -> Gc<'gc, Self> {
        let next = Self::new(cx, number);
        self.next.set(cx, Some(next));
        next
    }
}

fn items<'gc>(first: Option<Gc<'gc, Item<'gc>>>) -> impl Iterator<Item = Gc<'gc, Item<'gc>>> {
    iter::successors(first, |item| item.next.get())
}

fn new_record<'gc>(cx: &Mutator<'gc>, number: usize) -> Gc<'gc, Item<'gc>> {
    let first = Item::new(cx, number);
    let mut last = first;
    for offset in 1..ITEMS_IN_RECORD {
        last = last.append(cx, number + offset);
    }
    first
}

fn new_reply<'gc>(cx: &Mutator<'gc>, table: &[Link<'gc>], page: usize) -> Gc<'gc, Item<'gc>> {
    let first = Item::new(cx, page);
    let mut last = first;
    for record in page..page + RECORDS_IN_REPLY {
        for item in items(table[record % table.len()].get()) {
            last = last.append(cx, item.number);
        }
    }
    first
}
