//! The objects and types that a walk has met, in tables of its own, since marks are in use.

use std::collections::HashMap;
use std::ptr;

use foldhash::fast::FixedState;

use super::shown_name;
use crate::memory::Span;
use crate::trace::Address;

const RECENT_BITS: u32 = 10;

/// An object that a walk has reached.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    /// From 0, in the order met. A walk that only counts leaves it 0.
    pub number: u32,
    pub start: Address,
    /// The size of its slot.
    pub bytes: usize,
    /// From 0, in the order met. Types of one name share a number.
    pub type_number: u32,
    pub type_name: &'static str,
}

struct SpanTable<'heap> {
    span: &'heap Span,
    /// Where its slots start among all that have a bit.
    first_word: usize,
    /// The start of the first object that was met in it.
    example: Address,
    type_number: u32,
    type_name: &'static str,
}

/// A span, its table's index, and its first word.
type Lookup = (*const Span, u32, u32);

pub(super) struct Objects<'heap> {
    len: usize,
    tables: Vec<SpanTable<'heap>>,
    /// No user chooses these keys.
    by_span: HashMap<*const Span, Lookup, FixedState>,
    /// Every pointer is looked up, and this is quicker.
    recent: Box<[Lookup; 1 << RECENT_BITS]>,
    /// For each slot of those spans: whether it has been met, and its number if those are wanted.
    met: Vec<u64>,
    numbers: Option<Vec<u32>>,
    /// By the name that `type_name` gives, and by the one that is shown.
    types: HashMap<&'static str, (u32, &'static str), FixedState>,
    type_numbers: HashMap<&'static str, u32, FixedState>,
}

/// The objects that had been met at some moment.
pub(super) struct Known {
    met: Vec<u64>,
    word: usize,
    table: usize,
}

impl<'heap> Objects<'heap> {
    /// The most that can be numbered.
    pub const MOST: usize = u32::MAX as usize - 1;

    pub fn new(are_numbered: bool) -> Self {
        Self {
            len: 0,
            tables: Vec::new(),
            by_span: HashMap::default(),
            recent: Box::new([(ptr::null(), 0, 0); _]),
            met: Vec::new(),
            numbers: are_numbered.then(Vec::new),
            types: HashMap::default(),
            type_numbers: HashMap::default(),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The span's table, and the place of the slot's bit.
    #[inline(always)]
    fn locate(&mut self, span: &'heap Span, slot: usize) -> (usize, usize) {
        let key = ptr::from_ref(span);
        let mixed = (key.addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = (mixed >> (64 - RECENT_BITS)) as usize;
        if self.recent[place].0 != key {
            self.recent[place] = self.look_up(span, slot);
        }
        let (_, table, first_word) = self.recent[place];
        (table as usize, first_word as usize * 64 + slot)
    }

    #[inline(never)]
    fn look_up(&mut self, span: &'heap Span, slot: usize) -> Lookup {
        *self.by_span.entry(span).or_insert_with(|| {
            let name = (span.info.name)();
            let (type_number, type_name) = *self.types.entry(name).or_insert_with(|| {
                let (shown, next) = (shown_name(name), self.type_numbers.len() as u32);
                (*self.type_numbers.entry(shown).or_insert(next), shown)
            });
            let (table, first_word) = (self.tables.len(), self.met.len());
            self.met.resize(first_word + span.slots.div_ceil(64), 0);
            if let Some(numbers) = &mut self.numbers {
                numbers.resize(self.met.len() * 64, 0);
            }
            self.tables.push(SpanTable {
                span,
                first_word,
                example: span.object(slot),
                type_number,
                type_name,
            });
            let narrow = |index| u32::try_from(index).expect("a heap has under 2^38 slots");
            (span, narrow(table), narrow(first_word))
        })
    }

    /// Takes note of an object, and says whether it is new.
    #[inline(always)]
    pub fn meet(&mut self, span: &'heap Span, slot: usize) -> bool {
        let (_, bit) = self.locate(span, slot);
        let word = &mut self.met[bit / 64];
        // A number, since rustc 1.95 can miscompile a comparison that is both cast and branched on.
        let new = !*word >> (bit % 64) & 1;
        // With no branch, since in a graph it could not be predicted.
        *word |= 1 << (bit % 64);
        if let Some(numbers) = &mut self.numbers
            && new == 1
        {
            numbers[bit] = self.len as u32;
        }
        self.len += new as usize;
        new == 1
    }

    pub fn has_met(&self, span: &Span, slot: usize) -> bool {
        (self.by_span.get(&ptr::from_ref(span))).is_some_and(|&(_, _, first_word)| {
            self.met[first_word as usize + slot / 64] >> (slot % 64) & 1 == 1
        })
    }

    /// An object that has been met.
    #[inline]
    pub fn get(&mut self, span: &'heap Span, slot: usize) -> Object {
        let (table, bit) = self.locate(span, slot);
        let number = self.numbers.as_ref().map_or(0, |numbers| numbers[bit]);
        self.tables[table].object(span.object(slot), number)
    }

    /// For each span, in the order met: its first object, and how many were met in it.
    pub fn by_span(&self) -> impl Iterator<Item = (Object, u64)> {
        self.tables.iter().map(|table| {
            let words = &self.met[table.first_word..][..table.span.slots.div_ceil(64)];
            let count = words.iter().map(|word| u64::from(word.count_ones())).sum();
            (table.object(table.example, 0), count)
        })
    }

    pub fn known(&self) -> Known {
        Known {
            met: self.met.clone(),
            word: 0,
            table: 0,
        }
    }

    /// Takes the next few `known` objects, in the order of their addresses: their span, a slot, and a
    /// bit for each from there.
    #[inline]
    pub fn next_known(&self, known: &mut Known) -> Option<(&'heap Span, usize, u64)> {
        let bits = *known.met.get(known.word)?;
        let is_reached = |next: &SpanTable<'_>| next.first_word == known.word;
        known.table += usize::from(self.tables.get(known.table + 1).is_some_and(is_reached));
        let table = &self.tables[known.table];
        known.word += 1;
        Some((table.span, (known.word - 1 - table.first_word) * 64, bits))
    }
}

impl SpanTable<'_> {
    #[inline]
    fn object(&self, start: Address, number: u32) -> Object {
        Object {
            number,
            start,
            bytes: self.span.slot_size,
            type_number: self.type_number,
            type_name: self.type_name,
        }
    }
}
