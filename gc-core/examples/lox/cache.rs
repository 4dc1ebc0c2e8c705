//! Inline caches: each place that names a property remembers what it found for each shape.
//!
//! Code outlives the objects that it has seen, so a cache holds shapes weakly. `Weak::is` compares
//! without reviving its target, and never takes a new shape at an old address for the dead one.

use gc_core::{Gc, GcCell, GcSlice, Mutator, Trace, Weak};

use crate::class::Instance;
use crate::shape::{Property, Shape};
use crate::strings::Str;
use crate::value::Value;

/// A site that has seen more live shapes than this stops caching.
const MOST_SHAPES: usize = 4;

#[derive(Trace)]
pub struct Site<'gc> {
    pub name: Str<'gc>,
    pub cache: GcCell<Cache<'gc>>,
}

#[derive(Clone, Copy, Trace)]
pub enum Cache<'gc> {
    Empty,
    Monomorphic(Gc<'gc, Entry<'gc>>),
    Polymorphic(GcSlice<'gc, Entry<'gc>>),
    Megamorphic,
}

#[derive(Clone, Copy, Trace)]
pub struct Entry<'gc> {
    shape: Weak<'gc, Shape<'gc>>,
    outcome: Outcome<'gc>,
}

#[derive(Clone, Copy, Trace)]
enum Outcome<'gc> {
    Found(Property),
    /// A store adds the field, which gives the instance this shape.
    Becomes(Weak<'gc, Shape<'gc>>),
}

impl<'gc> Site<'gc> {
    pub fn new(cx: &Mutator<'gc>, name: Str<'gc>) -> Gc<'gc, Self> {
        let cache = GcCell::new(Cache::Empty);
        cx.alloc(Self { name, cache })
    }

    #[inline(always)]
    pub fn find(&self, cx: &Mutator<'gc>, shape: Gc<'gc, Shape<'gc>>) -> Option<Property> {
        match self.cached(shape) {
            Some(&Outcome::Found(property)) => Some(property),
            _ => self.find_uncached(cx, shape),
        }
    }

    #[inline(always)]
    pub fn store(&self, cx: &Mutator<'gc>, instance: Instance<'gc>, value: Value<'gc>) {
        match self.cached(instance.shape()) {
            Some(&Outcome::Found(Property::Field(slot))) => {
                instance.set_field(cx, slot as usize, value);
            }
            Some(Outcome::Becomes(next)) if let Some(next) = next.upgrade(cx) => {
                instance.add_field(cx, next, value);
            }
            _ => self.store_uncached(cx, instance, value),
        }
    }

    #[inline(always)]
    fn cached(&self, shape: Gc<'gc, Shape<'gc>>) -> Option<&'gc Outcome<'gc>> {
        let outcome = |entry: &'gc Entry<'gc>| entry.shape.is(shape).then_some(&entry.outcome);
        match self.cache.get() {
            Cache::Monomorphic(entry) => outcome(Gc::as_ref(entry)),
            Cache::Polymorphic(entries) => entries.into_iter().find_map(outcome),
            Cache::Empty | Cache::Megamorphic => None,
        }
    }

    #[cold]
    fn find_uncached(&self, cx: &Mutator<'gc>, shape: Gc<'gc, Shape<'gc>>) -> Option<Property> {
        let property = shape.find(cx, self.name)?;
        self.remember(cx, shape, || Outcome::Found(property));
        Some(property)
    }

    #[cold]
    fn store_uncached(&self, cx: &Mutator<'gc>, instance: Instance<'gc>, value: Value<'gc>) {
        let shape = instance.shape();
        if let Some(Property::Field(slot)) = shape.find(cx, self.name) {
            self.remember(cx, shape, || Outcome::Found(Property::Field(slot)));
            instance.set_field(cx, slot as usize, value);
        } else {
            let next = Shape::with_field(shape, cx, self.name);
            self.remember(cx, shape, || Outcome::Becomes(cx.downgrade(next)));
            instance.add_field(cx, next, value);
        }
    }

    /// Dead shapes give up their places, so they never push a site into a slower state.
    fn remember(
        &self,
        cx: &Mutator<'gc>,
        shape: Gc<'gc, Shape<'gc>>,
        outcome: impl FnOnce() -> Outcome<'gc>,
    ) {
        let mut entries = match self.cache.get() {
            Cache::Empty => Vec::new(),
            Cache::Monomorphic(entry) => vec![*entry],
            Cache::Polymorphic(entries) => entries.to_vec(),
            Cache::Megamorphic => return,
        };
        entries.retain(|entry| !entry.shape.is_dead() && !entry.shape.is(shape));
        entries.push(Entry {
            shape: cx.downgrade(shape),
            outcome: outcome(),
        });
        let cache = match entries.len() {
            1 => Cache::Monomorphic(cx.alloc(entries[0])),
            2..=MOST_SHAPES => Cache::Polymorphic(cx.alloc_with_header((), entries)),
            _ => Cache::Megamorphic,
        };
        self.cache.set(cx, cache);
    }
}
