//! Numbers the objects and types that a walk meets, in tables of its own, since marks are in use.

use std::collections::HashMap;
use std::ptr;

use crate::memory::Span;
use crate::trace::Address;

const UNMET: u32 = u32::MAX;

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
    tables: Vec<SpanTable>,
    table_of_span: HashMap<*const Span, usize>,
    /// Neighbours in the graph mostly share a few spans, and this spares them the hashing.
    recent: [Option<(*const Span, usize)>; 32],
    type_numbers: HashMap<&'static str, u32>,
}

impl Objects {
    /// The most that can be numbered.
    pub const MOST: usize = UNMET as usize - 1;

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn start(&self, number: usize) -> Address {
        self.starts[number]
    }

    /// The object at an address of this span, if it has been met.
    pub fn find(&mut self, span: &Span, address: Address) -> Option<Object> {
        let table = self.table(span);
        let SpanTable {
            type_number,
            type_name,
            ref numbers,
        } = self.tables[table];
        let slot = span.index_of(address);
        (numbers[slot] != UNMET).then(|| Object {
            number: numbers[slot],
            start: span.object(slot),
            bytes: span.slot_size,
            type_number,
            type_name,
        })
    }

    /// Numbers an object that has not been met.
    pub fn add(&mut self, span: &Span, address: Address) -> Object {
        let table = self.table(span);
        self.tables[table].numbers[span.index_of(address)] = self.starts.len() as u32;
        self.starts.push(span.start_of(address));
        self.find(span, address).expect("it was just numbered")
    }

    fn table(&mut self, span: &Span) -> usize {
        let key = ptr::from_ref(span);
        let recent = &mut self.recent[key.addr() / size_of::<Span>() % 32];
        if let Some((found, table)) = *recent
            && found == key
        {
            return table;
        }
        let table = *self.table_of_span.entry(key).or_insert_with(|| {
            let (type_name, types) = ((span.info.name)(), self.type_numbers.len() as u32);
            self.tables.push(SpanTable {
                type_number: *self.type_numbers.entry(type_name).or_insert(types),
                type_name,
                numbers: vec![UNMET; span.slots].into(),
            });
            self.tables.len() - 1
        });
        *recent = Some((key, table));
        table
    }
}
