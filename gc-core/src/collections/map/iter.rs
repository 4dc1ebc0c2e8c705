//! A map's operations on all its entries.

use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::iter::FusedIterator;

use super::{GcMap, key_and_value};
use crate::collections::CellValue;
use crate::collections::hashed::Walk;
use crate::{CellAlign, Mutator, Trace};

/// The entries of a [`GcMap`], in no set order. One that stays in the map throughout comes exactly
/// once, with the value that it has then. One that is added or removed meanwhile may come or not,
/// and a key that is removed and added again may come twice.
pub struct MapIter<'a, 'gc, K, V: CellAlign + Copy>(Walk<'a, 'gc, K, V>);

/// A place in a [`GcMap::scan`], which may outlive the scope. The default is the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Trace)]
pub struct MapCursor(u64);

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>, S> GcMap<'gc, K, V, S> {
    /// The keys and their values. The map may be changed meanwhile. The first comes quickly however
    /// many have been removed, so a map can serve as a work list.
    pub fn iter(&self) -> MapIter<'_, 'gc, K, V> {
        MapIter(self.map.walk())
    }

    /// The keys.
    pub fn keys(&self) -> impl Iterator<Item = &'gc K> {
        self.iter().map(|(key, _)| key)
    }

    /// The values.
    pub fn values(&self) -> impl Iterator<Item = V> {
        self.iter().map(|(_, value)| value)
    }

    /// The next few hundred entries, and the cursor for the rest if there are more, so that a loop
    /// over a large map can leave its scope. Together the parts give what [`iter`](Self::iter) does.
    ///
    /// ```
    /// # use gc_core::{GcMap, Heap, MapCursor};
    /// # let heap = Heap::new();
    /// let map = heap.enter(|cx| {
    ///     let squares: GcMap<u64, u64> = GcMap::from_iter_in(cx, (0..5000).map(|n| (n, n * n)));
    ///     cx.root(cx.alloc(squares))
    /// });
    /// let (mut next, mut seen) = (Some(MapCursor::default()), 0);
    /// while let Some(cursor) = next {
    ///     heap.enter(|cx| {
    ///         let map = map.get(cx);
    ///         let (entries, rest) = map.scan(cursor);
    ///         (next, seen) = (rest, seen + entries.count());
    ///     });
    /// }
    /// assert_eq!(seen, 5000);
    /// ```
    pub fn scan(&self, cursor: MapCursor) -> (MapIter<'_, 'gc, K, V>, Option<MapCursor>) {
        let (walk, next) = self.map.walk_table(cursor.0);
        (MapIter(walk), next.map(MapCursor))
    }

    /// Removes the entries that `keep` rejects, each atomically. `keep` runs again for an entry
    /// whose value was changed meanwhile.
    pub fn retain(&self, cx: &Mutator<'gc>, mut keep: impl FnMut(&K, V) -> bool) {
        for (entry, _) in self.map.walk() {
            (self.map).remove_if(cx, entry, |value| !keep(&entry.key, value));
        }
    }

    /// Removes entries as it yields them. Those that it is not asked for stay.
    pub fn drain(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = (&'gc K, V)> {
        self.map.walk().filter_map(move |(entry, _)| {
            let value = self.map.remove_if(cx, entry, |_| true)?;
            Some(key_and_value((entry, value)))
        })
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Iterator for MapIter<'_, 'gc, K, V> {
    type Item = (&'gc K, V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(key_and_value)
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> FusedIterator for MapIter<'_, 'gc, K, V> {}

impl<K, V: CellAlign + Copy> Clone for MapIter<'_, '_, K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<'gc, K, V> fmt::Debug for MapIter<'_, 'gc, K, V>
where
    K: Trace<'gc> + fmt::Debug + 'gc,
    V: CellValue<'gc> + fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}

impl<'a, 'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>, S> IntoIterator for &'a GcMap<'gc, K, V, S> {
    type Item = (&'gc K, V);
    type IntoIter = MapIter<'a, 'gc, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A cycle has to pass through a pointer, whose `Debug` cuts it.
impl<'gc, K, V, S> fmt::Debug for GcMap<'gc, K, V, S>
where
    K: Trace<'gc> + fmt::Debug + 'gc,
    V: CellValue<'gc> + fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl<'gc, K, V, S: BuildHasher> PartialEq for GcMap<'gc, K, V, S>
where
    K: Trace<'gc> + Hash + Eq + 'gc,
    V: CellValue<'gc> + PartialEq,
{
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self
                .iter()
                .all(|(key, value)| other.get(key) == Some(value))
    }
}

impl<'gc, K, V, S: BuildHasher> Eq for GcMap<'gc, K, V, S>
where
    K: Trace<'gc> + Hash + Eq + 'gc,
    V: CellValue<'gc> + Eq,
{
}
