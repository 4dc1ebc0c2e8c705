//! Std's maps and sets. They are stored as sequences, since JSON's keys can only be strings.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::ptr;

use super::{flatten_all, repeated_key, try_map};
use crate::saving::{Blanks, Flat, Flatten, Loader, Result, Save, Saver, Visitor};

/// A hasher is not stored.
pub trait FreshHasher: BuildHasher + Default + Send + Sync + 'static {}

impl<S: BuildHasher + Default + Send + Sync + 'static> FreshHasher for S {}

macro_rules! set {
    ($name:ident<K $(, $hasher:ident)?>, $($bounds:tt)*) => {
        impl<K: Flatten $(, $hasher)?> Flatten for $name<K $(, $hasher)?> {
            type Flat = Vec<Flat<K>>;
        }

        // SAFETY: see the head of `types`.
        unsafe impl<'gc, K: Save<'gc> + $($bounds)* $(, $hasher: FreshHasher)?> Save<'gc>
            for $name<K $(, $hasher)?>
        {
            fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>> {
                flatten_all(self, saver)
            }

            fn __visit<W: Visitor<'gc>>(keys: &Flat<Self>, visitor: &mut W) -> Result {
                keys.iter().try_for_each(|key| visitor.key::<K>(key))
            }

            fn __build(keys: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
                let len = keys.len();
                let set = Self::from_iter(try_map(keys, |key| loader.build_key::<K>(key))?);
                (set.len() == len).then_some(set).ok_or_else(repeated_key::<Self>)
            }

            fn __revisit(&self, loader: &mut Loader<'_, 'gc>) -> Result {
                self.iter().try_for_each(|key| {
                    let is_itself = |found: &K| std::ptr::eq(found, key);
                    loader.revisit_key(key, || self.get(key).is_some_and(is_itself))
                })
            }

            fn __blank(_: &mut Blanks<'_, 'gc>) -> Option<Self> {
                Some(Self::default())
            }
        }
    };
}

/// `$assemble` makes the map from its built keys and flat values. It must leave the values' places in
/// the order that the map iterates.
macro_rules! map {
    ($name:ident<K, V $(, $hasher:ident)?>, $assemble:expr, $($bounds:tt)*) => {
        impl<K: Flatten, V: Flatten $(, $hasher)?> Flatten for $name<K, V $(, $hasher)?> {
            type Flat = Vec<(Flat<K>, Flat<V>)>;
        }

        // SAFETY: see the head of `types`.
        unsafe impl<'gc, K: Save<'gc> + $($bounds)*, V: Save<'gc> $(, $hasher: FreshHasher)?> Save<'gc>
            for $name<K, V $(, $hasher)?>
        {
            fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>> {
                try_map(self, |(key, value)| Ok((key.__flatten(saver)?, value.__flatten(saver)?)))
            }

            fn __visit<W: Visitor<'gc>>(entries: &Flat<Self>, visitor: &mut W) -> Result {
                entries.iter().try_for_each(|(key, value)| {
                    visitor.key::<K>(key)?;
                    V::__visit(value, visitor)
                })
            }

            fn __build(entries: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
                let entries = try_map(entries, |(key, value)| Ok((loader.build_key::<K>(key)?, value)))?;
                $assemble(entries, loader)
            }

            fn __revisit(&self, loader: &mut Loader<'_, 'gc>) -> Result {
                self.iter().try_for_each(|(key, value)| {
                    let is_itself = |(found, _): (&K, &V)| std::ptr::eq(found, key);
                    loader.revisit_key(key, || self.get_key_value(key).is_some_and(is_itself))?;
                    value.__revisit(loader)
                })
            }

            fn __blank(_: &mut Blanks<'_, 'gc>) -> Option<Self> {
                Some(Self::default())
            }
        }
    };
}

macro_rules! hash_map {
    ($name:ident) => {
        map!(
            $name<K, V, S>,
            |entries: Vec<(K, Flat<V>)>, loader: &mut Loader<'_, 'gc>| {
                let mut map = Self::with_capacity_and_hasher(entries.len(), S::default());
                let mut homes = Homes::new(loader);
                for (count, (key, value)) in entries.into_iter().enumerate() {
                    let home = map.entry(key).or_insert(V::__build(value, loader)?);
                    homes.note(home, loader);
                    if map.len() == count {
                        return Err(repeated_key::<Self>());
                    }
                }
                homes.reorder(map.values(), loader);
                Ok(map)
            },
            Hash + Eq
        );
    };
}
#[cfg(any(feature = "hashbrown", feature = "indexmap"))]
pub(super) use {hash_map, map, set};

set!(BTreeSet<K>, Ord);
set!(HashSet<K, S>, Hash + Eq);
map!(BTreeMap<K, V>, assemble_sorted, Ord);
hash_map!(HashMap);

fn assemble_sorted<'gc, K: Ord, V: Save<'gc>>(
    mut entries: Vec<(K, Flat<V>)>,
    loader: &mut Loader<'_, 'gc>,
) -> Result<BTreeMap<K, V>> {
    let len = entries.len();
    entries.sort_by(|(a, _), (b, _)| a.cmp(b));
    let entries = try_map(entries, |(key, value)| {
        Ok((key, V::__build(value, loader)?))
    })?;
    let map = BTreeMap::from_iter(entries);
    (map.len() == len)
        .then_some(map)
        .ok_or_else(repeated_key::<BTreeMap<K, V>>)
}

/// Which places each value of a hash map has. A map that does not grow moves no value, so an address
/// identifies one.
pub(super) struct Homes {
    first: usize,
    end: usize,
    runs: foldhash::HashMap<usize, Range<usize>>,
}

impl Homes {
    pub fn new(loader: &Loader<'_, '_>) -> Self {
        Self {
            first: loader.place_count(),
            end: loader.place_count(),
            runs: HashMap::default(),
        }
    }

    /// For the value that was built last.
    #[inline]
    pub fn note<V>(&mut self, value: &V, loader: &Loader<'_, '_>) {
        let run = self.end..loader.place_count();
        if !run.is_empty() {
            self.end = run.end;
            self.runs.insert(ptr::from_ref(value).addr(), run);
        }
    }

    pub fn reorder<'v, V: 'v>(
        mut self,
        values: impl Iterator<Item = &'v V>,
        loader: &mut Loader<'_, '_>,
    ) {
        if !self.runs.is_empty() {
            let runs = values.filter_map(|value| self.runs.remove(&ptr::from_ref(value).addr()));
            loader.reorder_places(self.first, runs);
        }
    }
}
