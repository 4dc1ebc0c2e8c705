//! Building a graph in a heap.

use std::any::type_name;
use std::collections::HashMap;
use std::mem::replace;
use std::ops::Range;

use super::error::fault;
use super::graph::Graph;
use super::order::{Edges, Sorter};
use super::shelves::Shelves;
use super::{Blanks, Flat, Id, Object, Place, Result, Save};
use crate::{Late, Mutator, Trace};

/// A walk over the objects of a cycle, once they all exist. They come in this order, since a key's
/// hash may depend on a cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// Fills the places whose contents are `Copy`, and so are no maps.
    Cells,
    /// Fills the write-once cells.
    Once,
    /// Fills maps, and mutexes, which no hash can look into.
    Maps,
    /// Checks that std's maps and sets can still find their keys.
    Check,
}

/// Stands for the index of a pointer that has not been made.
const UNMADE: u32 = u32::MAX;
/// Stands for the index of a place's contents, if it was built full.
const FULL: usize = usize::MAX;

/// Turns flat values back into values.
pub struct Loader<'a, 'gc> {
    cx: &'a Mutator<'gc>,
    graph: Graph<'gc>,
    blanks: Blanks<'a, 'gc>,
    /// The pointers that have been made, and the contents that places wait for.
    shelves: Shelves<'gc>,
    /// Where each object's pointer is on its shelf.
    pointers: Vec<u32>,
    /// The same, for the objects that a `Late` points to.
    late: HashMap<Id, u32>,
    /// Whether the places that are being built start empty.
    defers: bool,
    /// For each place of this cycle in turn, where its contents are on their shelf.
    places: Vec<usize>,
    /// The pass under way, and how many places it has seen.
    pass: Option<(Pass, usize)>,
    /// The passes that this cycle needs.
    is_due: [bool; 4],
}

impl<'a, 'gc> Loader<'a, 'gc> {
    pub(super) fn load<T: Save<'gc>>(cx: &'a Mutator<'gc>, graph: Graph<'gc>) -> Result<T> {
        let mut blanks = Blanks::new(cx);
        let (edges, late) = Edges::of::<T>(&graph, &mut blanks)?;
        let mut loader = Self {
            cx,
            blanks,
            shelves: Shelves::default(),
            pointers: vec![UNMADE; graph.len()],
            late: late.into_iter().map(|id| (id, UNMADE)).collect(),
            defers: false,
            places: Vec::new(),
            pass: None,
            is_due: [false; _],
            graph,
        };
        let (mut sorter, mut sorted) = (Sorter::new(&edges), Vec::new());
        edges.for_each_group(|group, has_cycle| {
            sorted.clear();
            for &member in group {
                sorter.sort(&loader.graph, member, |id| sorted.push(id))?;
            }
            loader.build_group(&sorted, has_cycle)
        })?;
        T::__build(loader.graph.take_root::<T>(), &mut loader)
    }

    fn build_group(&mut self, group: &[Id], has_cycle: bool) -> Result {
        (self.defers, self.is_due) = (has_cycle, [false; _]);
        for &id in group {
            (self.graph.kind_of(id).build)(self, id)?;
        }
        if !replace(&mut self.defers, false) {
            return Ok(());
        }
        for pass in [Pass::Cells, Pass::Once, Pass::Maps, Pass::Check] {
            if self.is_due[pass as usize] {
                self.pass = Some((pass, 0));
                for &id in group {
                    (self.graph.kind_of(id).revisit)(self, id)?;
                }
            }
        }
        self.places.clear();
        Ok(())
    }

    #[inline]
    pub(super) fn cx(&self) -> &'a Mutator<'gc> {
        self.cx
    }

    #[inline]
    pub(super) fn build_object<P: Object<'gc>>(&mut self, id: Id) -> Result {
        let pointer = P::allocate(id, self.graph.take_body::<P>(id), self)?;
        self.pointers[id.index()] = self.shelves.put(pointer) as u32;
        Ok(())
    }

    /// A pointer to an object that has been built.
    #[inline]
    pub(super) fn pointer<P: Object<'gc>>(&self, id: Id) -> Result<P> {
        let pointer = self.shelves.get(self.pointers[id.index()] as usize);
        pointer.ok_or_else(|| fault!("{id} was needed before it was built"))
    }

    /// The cell that an object goes in, if any `Late` points to it.
    #[inline]
    pub(super) fn late<T: Save<'gc>>(&mut self, id: Id) -> Result<Option<Late<'gc, T>>> {
        let Some(index) = self.late.get_mut(&id) else {
            return Ok(None);
        };
        if *index == UNMADE {
            *index = self.shelves.put(self.cx.reserve_late::<T>()?) as u32;
        }
        Ok(self.shelves.get(*index as usize))
    }

    /// Whether a `T` that is built now may have places left to fill.
    #[inline]
    pub(super) fn defers<T: Trace<'gc>>(&self) -> bool {
        self.defers && T::has_pointers()
    }

    #[inline]
    pub(super) fn build_place<P: Place<'gc>>(&mut self, contents: Flat<P::Contents>) -> Result<P> {
        if self.defers::<P::Contents>() {
            if let Some(empty) = P::empty(&mut self.blanks) {
                (self.places).push(self.shelves.put_flat::<P::Contents>(contents));
                self.is_due[P::PASS as usize] = true;
                return Ok(empty);
            }
            self.blanks.check()?;
            self.places.push(FULL);
        }
        P::holding(self.cx, P::Contents::__build(contents, self)?)
    }

    #[inline]
    pub(super) fn revisit_place<P: Place<'gc>>(&mut self, place: &P) -> Result {
        let (pass, index) = match &mut self.pass {
            _ if !P::Contents::has_pointers() => return Ok(()),
            None | Some((Pass::Check, _)) => return place.revisit_contents(self),
            Some((pass, seen)) => (*pass, self.places[replace(seen, *seen + 1)]),
        };
        if index == FULL {
            place.revisit_contents(self)
        } else if pass == P::PASS {
            let contents = self.shelves.take_flat::<P::Contents>(index);
            place.fill(self.cx, P::Contents::__build(contents, self)?)
        } else {
            Ok(())
        }
    }

    /// A key of one of std's maps or sets. Its own places are full, but not those that it points to.
    #[inline]
    pub(super) fn build_key<K: Save<'gc>>(&mut self, key: Flat<K>) -> Result<K> {
        self.is_due[Pass::Check as usize] |= K::has_pointers();
        let defers = replace(&mut self.defers, false);
        let key = K::__build(key, self)?;
        self.defers = defers;
        Ok(key)
    }

    #[inline]
    pub(super) fn revisit_key<K: Save<'gc>>(
        &mut self,
        key: &K,
        is_found: impl FnOnce() -> bool,
    ) -> Result {
        if !K::has_pointers() || !matches!(self.pass, Some((Pass::Check, _))) {
            return Ok(());
        }
        if !is_found() {
            return Err(fault!(
                "a `{}` is hashed or ordered by a cell on a cycle through its own map or set: \
                 use a `GcMap`, or put the map in a `GcMutex`",
                type_name::<K>()
            ));
        }
        key.__revisit(self)
    }

    /// How many places this cycle has so far.
    #[inline]
    pub(super) fn place_count(&self) -> usize {
        self.places.len()
    }

    /// Puts the places from `first` on in the order that they will be revisited.
    pub(super) fn reorder_places(
        &mut self,
        first: usize,
        runs: impl Iterator<Item = Range<usize>>,
    ) {
        let ordered = Vec::from_iter(runs.flat_map(|run| &self.places[run]).copied());
        self.places[first..].copy_from_slice(&ordered);
    }
}
