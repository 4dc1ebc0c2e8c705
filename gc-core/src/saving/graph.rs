//! A graph in its flat form: numbered objects, each of a known type.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::fmt;

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};

use super::error::fault;
use super::order::Survey;
use super::shelves::Shelves;
use super::{Flat, Loader, Object, Result, Save, Saver};

/// An edge keeps a flag beside its target.
pub(super) const MOST_OBJECTS: usize = (1 << 31) - 1;

/// An object's number. They count from 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id(u32);

impl Id {
    /// The target of a weak pointer that has died.
    pub(super) const DEAD: Self = Self(0);

    #[inline]
    pub(super) fn at(index: usize) -> Self {
        Self(index as u32 + 1)
    }

    /// For `DEAD` it is past every object.
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0.wrapping_sub(1) as usize
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "object {}", self.0)
    }
}

/// What is done to the objects behind one type of pointer.
pub(super) struct Kind<'gc> {
    pub name: fn() -> &'static str,
    pub flatten: fn(&mut Saver<'_, 'gc>, Id) -> Result,
    pub survey: fn(&Graph<'gc>, Id, &mut Survey<'_, '_, 'gc>) -> Result,
    pub build: fn(&mut Loader<'_, 'gc>, Id) -> Result,
    pub revisit: fn(&mut Loader<'_, 'gc>, Id) -> Result,
}

#[derive(Default)]
pub(super) struct Graph<'gc> {
    kinds: Vec<Kind<'gc>>,
    kind_numbers: HashMap<TypeId, u32, FixedState>,
    /// Of each object that has been mentioned.
    object_kinds: Vec<u32>,
    /// Where the bodies are on their shelves. They arrive in order, after their first mention.
    bodies: Vec<u32>,
    /// Flat values only. The root is the first of its type.
    flats: Shelves<'gc>,
}

impl<'gc> Graph<'gc> {
    /// The objects that have been mentioned.
    #[inline]
    pub fn len(&self) -> usize {
        self.object_kinds.len()
    }

    /// The first object that has been mentioned and has no body.
    #[inline]
    pub fn next_without_body(&self) -> Option<Id> {
        (self.bodies.len() < self.len()).then(|| Id::at(self.bodies.len()))
    }

    pub fn kind_count(&self) -> usize {
        self.kinds.len()
    }

    /// They are numbered as they are first asked for.
    #[inline]
    pub fn kind_number<P: Object<'gc>>(&mut self) -> u32 {
        let add = || {
            self.kinds.push(Kind {
                name: type_name::<P>,
                flatten: |saver, id| saver.flatten_object::<P>(id),
                survey: |graph, id, survey| P::visit_body(graph.body::<P>(id), survey),
                build: |loader, id| loader.build_object::<P>(id),
                revisit: |loader, id| loader.pointer::<P>(id)?.revisit_body(loader),
            });
            self.kinds.len() as u32 - 1
        };
        *(self.kind_numbers.entry(typeid::of::<P>())).or_insert_with(add)
    }

    #[inline]
    pub fn kind_number_of(&self, id: Id) -> u32 {
        self.object_kinds[id.index()]
    }

    #[inline]
    pub fn kind_of(&self, id: Id) -> &Kind<'gc> {
        &self.kinds[self.kind_number_of(id) as usize]
    }

    /// Numbers an object.
    #[inline]
    pub fn add(&mut self, kind: u32) -> Result<Id> {
        if self.len() == MOST_OBJECTS {
            return Err(fault!("a graph has at most {MOST_OBJECTS} objects"));
        }
        self.object_kinds.push(kind);
        Ok(Id::at(self.len() - 1))
    }

    /// Checks that two pointers to an object agree on its type.
    #[inline]
    pub fn expect_same(&self, id: Id, first: u32, second: u32) -> Result {
        if first == second {
            return Ok(());
        }
        let [first, second] = [first, second].map(|kind| (self.kinds[kind as usize].name)());
        Err(fault!(
            "{id} is reached both as a `{first}` and as a `{second}`"
        ))
    }

    /// It comes before any body.
    pub fn put_root<T: Save<'gc>>(&mut self, root: Flat<T>) {
        self.flats.put_flat::<T>(root);
    }

    pub fn root<T: Save<'gc>>(&self) -> &Flat<T> {
        self.flats.flat::<T>(0)
    }

    pub fn take_root<T: Save<'gc>>(&mut self) -> Flat<T> {
        self.flats.take_flat::<T>(0)
    }

    /// Gives the next object its body.
    #[inline]
    pub fn put_body<P: Object<'gc>>(&mut self, body: Flat<P::Body>) {
        self.bodies
            .push(self.flats.put_flat::<P::Body>(body) as u32);
    }

    #[inline]
    pub fn body<P: Object<'gc>>(&self, id: Id) -> &Flat<P::Body> {
        self.flats.flat::<P::Body>(self.bodies[id.index()] as usize)
    }

    #[inline]
    pub fn take_body<P: Object<'gc>>(&mut self, id: Id) -> Flat<P::Body> {
        (self.flats).take_flat::<P::Body>(self.bodies[id.index()] as usize)
    }
}
