//! Numbers the objects and types that a walk meets, in tables of its own, since marks are in use.

use std::collections::HashMap;
use std::ptr;

use foldhash::fast::FixedState;

use crate::memory::{Span, prefetch};
use crate::trace::Address;

const UNMET: u32 = u32::MAX;
const READ_AHEAD: usize = 16;

/// An object that a walk has reached.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    /// From 0, in the order met.
    pub number: u32,
    pub start: Address,
    /// The size of its slot.
    pub bytes: usize,
    /// From 0, in the order met. Types of one name share a number.
    pub type_number: u32,
    pub type_name: &'static str,
}

struct SpanTable {
    type_number: u32,
    type_name: &'static str,
    /// By slot.
    numbers: Box<[u32]>,
}

#[derive(Default)]
pub(super) struct Objects {
    /// By number.
    starts: Vec<Address>,
    /// Every pointer is looked up here, and no user chooses the keys.
    tables: HashMap<*const Span, SpanTable, FixedState>,
    type_numbers: HashMap<&'static str, u32>,
}

impl Objects {
    /// The most that can be numbered.
    pub const MOST: usize = UNMET as usize - 1;

    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Objects are read in order, so this also asks the cache for one that comes soon.
    #[inline]
    pub fn start(&self, number: usize) -> Address {
        if let Some(&soon) = self.starts.get(number + READ_AHEAD) {
            prefetch(soon);
        }
        self.starts[number]
    }

    /// The object at an address of this span, if it has been met.
    #[inline]
    pub fn find(&self, span: &Span, address: Address) -> Option<Object> {
        let table = self.tables.get(&ptr::from_ref(span))?;
        let slot = span.index_of(address);
        (table.numbers[slot] != UNMET).then(|| table.object(span, slot))
    }

    /// Numbers an object that has not been met.
    #[inline]
    pub fn add(&mut self, span: &Span, address: Address) -> Object {
        let table = self.tables.entry(span).or_insert_with(|| {
            let (type_name, types) = ((span.info.name)(), self.type_numbers.len() as u32);
            SpanTable {
                type_number: *self.type_numbers.entry(type_name).or_insert(types),
                type_name,
                numbers: vec![UNMET; span.slots].into(),
            }
        });
        let slot = span.index_of(address);
        table.numbers[slot] = self.starts.len() as u32;
        self.starts.push(span.object(slot));
        table.object(span, slot)
    }
}

impl SpanTable {
    #[inline]
    fn object(&self, span: &Span, slot: usize) -> Object {
        Object {
            number: self.numbers[slot],
            start: span.object(slot),
            bytes: span.slot_size,
            type_number: self.type_number,
            type_name: self.type_name,
        }
    }
}
