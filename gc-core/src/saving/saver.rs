//! Flattening a graph.
//!
//! The derive reaches each field through a method here, since no path in its output can be trusted
//! (see `trace/checks.rs`). That is what keeps pointers out of flat values.

use std::any::type_name;
use std::collections::HashMap;
use std::marker::PhantomData;

use foldhash::fast::RandomState;

use super::depth::Level;
use super::error::fault;
use super::graph::Graph;
use super::shelves::Shelves;
use super::traits::Foreign;
use super::{Flat, Id, Object, Result, Save};
use crate::Mutator;
use crate::memory::Span;
use crate::trace::Address;

/// Neighbours in a span share an entry of the table, since they tend to be reached together.
const NEIGHBOURS: usize = 16;

/// Numbers the objects that a value reaches, and copies them.
pub struct Saver<'a, 'gc> {
    cx: &'a Mutator<'gc>,
    graph: Graph<'gc>,
    /// By the address of the first neighbour.
    ids: HashMap<Address, [Id; NEIGHBOURS], RandomState>,
    pointers: Shelves<'gc>,
    /// Where each object's pointer is on its shelf.
    sources: Vec<u32>,
}

impl<'a, 'gc> Saver<'a, 'gc> {
    pub(super) fn flatten<T: Save<'gc>>(cx: &'a Mutator<'gc>, root: &T) -> Result<Graph<'gc>> {
        let mut saver = Self {
            cx,
            graph: Graph::default(),
            ids: HashMap::default(),
            pointers: Shelves::default(),
            sources: Vec::new(),
        };
        let root = root.__flatten(&mut saver)?;
        saver.graph.put_root::<T>(root);
        while let Some(id) = saver.graph.next_without_body() {
            (saver.graph.kind_of(id).flatten)(&mut saver, id)?;
        }
        Ok(saver.graph)
    }

    #[inline]
    pub(super) fn cx(&self) -> &'a Mutator<'gc> {
        self.cx
    }

    #[inline]
    pub(super) fn flatten_object<P: Object<'gc>>(&mut self, id: Id) -> Result {
        let body = self.source::<P>(id).flatten_body(self)?;
        self.graph.put_body::<P>(body);
        Ok(())
    }

    #[inline]
    fn source<P: Object<'gc>>(&self, id: Id) -> P {
        let pointer = self.pointers.get(self.sources[id.index()] as usize);
        pointer.expect("each object has a pointer of its kind")
    }

    /// The number of a pointer's target, which is flattened later if it is new.
    pub(super) fn number<P: Object<'gc>>(&mut self, pointer: P) -> Result<Id> {
        if !pointer.is_whole() {
            return Err(points_to_a_part::<P>());
        }
        let kind = self.graph.kind_number::<P>();
        // SAFETY: a pointer of this brand is live.
        let (span, slot) = unsafe { Span::locate(Address::new(pointer.address())) };
        let first = span.object(slot - slot % NEIGHBOURS);
        let entry = &mut self.ids.entry(first).or_insert([Id::DEAD; _])[slot % NEIGHBOURS];
        if *entry == Id::DEAD {
            *entry = self.graph.add(kind)?;
            self.sources.push(self.pointers.put(pointer) as u32);
            return Ok(*entry);
        }
        let id = *entry;
        (self.graph).expect_same(id, self.graph.kind_number_of(id), kind)?;
        if self.source::<P>(id).extent() != pointer.extent() {
            return Err(points_to_a_part::<P>());
        }
        Ok(id)
    }

    /// Flattens a derived type, a level down.
    #[inline]
    pub fn nested<F>(&mut self, flatten: impl FnOnce(&mut Self) -> Result<F>) -> Result<F> {
        let _level = Level::enter()?;
        flatten(self)
    }

    /// A traced field.
    #[inline]
    pub fn traced<T: Save<'gc>>(&mut self, field: &T) -> Result<Flat<T>> {
        field.__flatten(self)
    }

    /// A field that is not traced.
    #[inline]
    pub fn foreign<T: Foreign>(&self, field: &T) -> T {
        field.clone()
    }

    /// A field that is not saved.
    #[inline]
    pub fn omitted<T>(&self, _: &T) -> PhantomData<fn() -> T> {
        PhantomData
    }

    /// `Ok`, under a name that nothing can shadow.
    #[inline]
    pub fn done<F>(&self, flat: F) -> Result<F> {
        Ok(flat)
    }
}

#[cold]
fn points_to_a_part<P>() -> crate::SaveError {
    fault!(
        "a `{}` points to part of an object, and only whole ones can be saved",
        type_name::<P>()
    )
}
