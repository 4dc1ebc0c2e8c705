//! A graph outside any heap, and the calls that make and use one.

use std::fmt;
use std::marker::PhantomData;
use std::mem::transmute;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::contain_panic;
use super::graph::Graph;
use super::order::{Edges, Sorter};
use super::{Blanks, Loader, Save, SaveError, Saver, format};
use crate::{Mutator, Rootable};

/// A copy of a value and all that it reaches, which serde can write and read. It belongs to no heap
/// or scope, so I/O holds up no cycle. `S` is the value's type under the brand `'static`.
///
/// ```
/// use gc_core::{Gc, Heap};
///
/// let saved = Heap::new().enter(|cx| cx.save(&[cx.alloc(7u32); 2]))?;
/// Heap::new().enter(|cx| {
///     let [first, second] = cx.load(saved)?;
///     assert!(*first == 7 && Gc::ptr_eq(first, second));
///     Ok::<(), gc_core::SaveError>(())
/// })?;
/// # Ok::<(), gc_core::SaveError>(())
/// ```
pub struct Saved<S> {
    graph: Graph<'static>,
    root: PhantomData<fn(S) -> S>,
}

impl<S> Saved<S> {
    fn new(graph: Graph<'static>) -> Self {
        Self {
            graph,
            root: PhantomData,
        }
    }
}

impl<'gc> Mutator<'gc> {
    /// Copies a value and every object that it reaches, keeping their sharing and their cycles.
    ///
    /// Other threads may change the graph meanwhile. It locks each mutex in turn.
    ///
    /// # Errors
    ///
    /// If the copy could not be loaded as the same graph, as with a pointer to part of an object.
    /// Also if memory runs out, or on a panic, as when this thread holds one of the mutexes.
    pub fn save<T: Save<'gc> + Rootable>(
        &self,
        value: &T,
    ) -> Result<Saved<T::Of<'static>>, SaveError> {
        contain_panic(|| {
            let graph = Saver::flatten(self, value)?;
            let (edges, _) = Edges::of::<T>(&graph, &mut Blanks::new(self))?;
            let mut sorter = Sorter::new(&edges);
            // Pointers tend to lead to higher numbers, so from the end the paths are short.
            for object in (0..graph.len() as u32).rev() {
                sorter.sort(&graph, object, drop)?;
            }
            // SAFETY: it holds flat values, which `Save` says have nothing branded, and code, which
            // is the same for every brand.
            let graph = unsafe { transmute::<Graph<'gc>, Graph<'static>>(graph) };
            Ok(Saved::new(graph))
        })?
    }

    /// Builds a saved graph in this heap, and returns its value.
    ///
    /// # Errors
    ///
    /// If no program could have built the graph, if memory runs out, or if a key's `Hash`, `Eq` or
    /// `Ord` panics. What was built is then garbage.
    pub fn load<S: Rootable>(&self, saved: Saved<S>) -> Result<S::Of<'gc>, SaveError>
    where
        S::Of<'gc>: Save<'gc>,
    {
        // SAFETY: as in `save`.
        let graph = unsafe { transmute::<Graph<'static>, Graph<'gc>>(saved.graph) };
        contain_panic(|| Loader::load(self, graph))?
    }
}

impl<S: Save<'static>> Serialize for Saved<S> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        format::write::<S, W>(&self.graph, serializer)
    }
}

impl<'de, S: Save<'static>> Deserialize<'de> for Saved<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        contain_panic(|| format::read::<S, D>(deserializer))
            .map_err(serde::de::Error::custom)?
            .map(Self::new)
    }
}

impl<S> fmt::Debug for Saved<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saved")
            .field("objects", &self.graph.len())
            .finish_non_exhaustive()
    }
}
