//! Cells, containers and mutexes, which are stored as their contents.

use std::hash::Hash;

use super::keyed::FreshHasher;
use super::pointers::Target;
use super::{flatten_all, try_map};
use crate::saving::error::fault;
use crate::saving::{
    Blanks, Flat, Flatten, Id, Loader, Object, Pass, Place, Result, Save, Saver, Visitor,
};
use crate::{
    AllocError, CellAlign, Gc, GcBTreeMap, GcCell, GcIndexMap, GcMap, GcMutex, GcOnce, GcVec,
    Mutator, WeakKeyMap, WeakSet, WeakValueMap,
};

/// `Flatten` and `Save` for a [`Place`]. `$flatten` copies its contents.
macro_rules! place {
    ([$($bare:tt)*] [$($params:tt)*] $type:ty as $contents:ty, |$this:ident, $saver:ident| $flatten:expr) => {
        impl<$($bare)*> Flatten for $type {
            type Flat = Flat<$contents>;
        }

        // SAFETY: see the head of `types`.
        unsafe impl<'gc, $($params)*> Save<'gc> for $type {
            #[inline]
            fn __flatten(&self, $saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>> {
                let $this = self;
                $flatten
            }

            #[inline]
            fn __visit<W: Visitor<'gc>>(contents: &Flat<Self>, visitor: &mut W) -> Result {
                visitor.place::<Self>(contents)
            }

            #[inline]
            fn __build(contents: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
                loader.build_place(contents)
            }

            #[inline]
            fn __revisit(&self, loader: &mut Loader<'_, 'gc>) -> Result {
                loader.revisit_place(self)
            }

            #[inline]
            fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
                Self::empty(blanks)
            }
        }
    };
}

/// As `place!`, for one that is empty by default and is stored as a sequence of `$item`.
macro_rules! container {
    (
        $bare:tt [$($params:tt)*] $type:ty as [$item:ty] in $pass:ident,
        |$this:ident, $saver:ident| $flatten:expr,
        |$cx:ident, $items:ident| $fill:expr
        $(, |$loader:ident| $revisit:expr)?
    ) => {
        place!($bare [$($params)*] $type as Vec<$item>, |$this, $saver| $flatten);

        impl<'gc, $($params)*> Place<'gc> for $type {
            type Contents = Vec<$item>;
            const PASS: Pass = Pass::$pass;

            #[inline]
            fn empty(_: &mut Blanks<'_, 'gc>) -> Option<Self> {
                Some(Self::default())
            }

            fn fill(&self, $cx: &Mutator<'gc>, $items: Vec<$item>) -> Result {
                let $this = self;
                $fill
            }

            fn holding(cx: &Mutator<'gc>, items: Vec<$item>) -> Result<Self> {
                let place = Self::default();
                Place::fill(&place, cx, items)?;
                Ok(place)
            }

            $(fn revisit_contents(&self, $loader: &mut Loader<'_, 'gc>) -> Result {
                let $this = self;
                $revisit
            })?
        }
    };
}

/// For a map with `GcMap`'s `default`, `iter` and `try_insert`. The bounds are its keys'.
macro_rules! map {
    ($name:ident<K, V $(, $hasher:ident)?>, $($bounds:tt)*) => {
        container!(
            ['gc, K: Flatten, V: Flatten + CellAlign + Copy $(, $hasher)?]
            [K: Save<'gc> + $($bounds)*, V: Save<'gc> + CellAlign + Copy $(, $hasher: FreshHasher)?]
            $name<'gc, K, V $(, $hasher)?> as [(K, V)] in Maps,
            |map, saver| flatten_entries(map.iter(), saver),
            |cx, entries| insert_each(entries, |(key, value)| map.try_insert(cx, key, value))
        );
    };
}

map!(GcMap<K, V, S>, Hash + Eq);
map!(GcIndexMap<K, V, S>, Hash + Eq);
map!(GcBTreeMap<K, V>, Ord);

container!(
    ['gc, K: Flatten, V: ?Sized, S]
    [K: Save<'gc> + Hash + Eq, V: ?Sized + Target<'gc>, S: FreshHasher]
    WeakValueMap<'gc, K, V, S> as [(K, Gc<'gc, V>)] in Maps,
    |map, saver| flatten_entries(map.iter(saver.cx()), saver),
    |cx, entries| insert_each(entries, |(key, value)| map.try_insert(cx, key, value))
);

container!(
    ['gc, K: ?Sized, V: ?Sized]
    [K: ?Sized + Target<'gc>, V: ?Sized + Target<'gc>]
    WeakKeyMap<'gc, K, V> as [(Gc<'gc, K>, Gc<'gc, V>)] in Maps,
    |map, saver| try_map(map.iter(saver.cx()), |entry| entry.__flatten(saver)),
    |cx, entries| insert_each(entries, |(key, value)| map.try_insert(cx, key, value))
);

container!(
    ['gc, T: ?Sized, S]
    [T: ?Sized + Target<'gc> + Hash + Eq, S: FreshHasher]
    WeakSet<'gc, T, S> as [Gc<'gc, T>] in Maps,
    |set, saver| try_map(set.iter(saver.cx()), |member| Gc::__flatten(&member, saver)),
    |cx, members| insert_each(members, |member| set.try_get_or_insert(cx, member))
);

container!(
    ['gc, T: Flatten + CellAlign + Copy]
    [T: Save<'gc> + CellAlign + Copy]
    GcVec<'gc, T> as [T] in Cells,
    |vec, saver| flatten_all(&vec.to_vec(saver.cx()), saver),
    |cx, items| Ok(vec.try_extend_from_slice(cx, &items).map(drop)?)
);

// Not an `Option`, since JSON would then store a cell that holds `None` as an empty one.
container!(
    [T: Flatten] [T: Save<'gc>] GcOnce<T> as [T] in Once,
    |cell, saver| flatten_all(cell.get(), saver),
    |cx, values| values.into_iter().try_for_each(|value| {
        cell.set(cx, value).map_err(|_| fault!("a `GcOnce` has two values"))
    }),
    |loader| cell.get().map_or(Ok(()), |value| value.__revisit(loader))
);

fn flatten_entries<'gc, K: Save<'gc>, V: Save<'gc>>(
    entries: impl Iterator<Item = (&'gc K, V)>,
    saver: &mut Saver<'_, 'gc>,
) -> Result<Flat<Vec<(K, V)>>> {
    try_map(entries, |(key, value)| {
        Ok((key.__flatten(saver)?, value.__flatten(saver)?))
    })
}

/// A key may repeat, since a walk can meet one twice if another thread removes it and adds it again.
fn insert_each<E, R>(
    entries: Vec<E>,
    mut insert: impl FnMut(E) -> std::result::Result<R, AllocError>,
) -> Result {
    Ok((entries.into_iter()).try_for_each(|entry| insert(entry).map(drop))?)
}

place!(
    [T: Flatten + CellAlign] [T: Save<'gc> + CellAlign + Copy] GcCell<T> as T,
    |cell, saver| cell.get().__flatten(saver)
);

impl<'gc, T: Save<'gc> + CellAlign + Copy> Place<'gc> for GcCell<T> {
    type Contents = T;
    const PASS: Pass = Pass::Cells;

    #[inline]
    fn empty(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        T::__blank(blanks).map(Self::new)
    }

    #[inline]
    fn fill(&self, cx: &Mutator<'gc>, value: T) -> Result {
        self.set(cx, value);
        Ok(())
    }

    #[inline]
    fn holding(_: &Mutator<'gc>, value: T) -> Result<Self> {
        Ok(Self::new(value))
    }
}

impl<'gc, T: Save<'gc>> Place<'gc> for GcMutex<'gc, T> {
    type Contents = T;
    const PASS: Pass = Pass::Maps;

    fn empty(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        let contents = T::__blank(blanks)?;
        blanks.allocate(|cx| Self::try_new(cx, contents))
    }

    fn can_be_empty(blanks: &mut Blanks<'_, 'gc>) -> bool {
        Self::__blank(blanks).is_some()
    }

    fn fill(&self, cx: &Mutator<'gc>, contents: T) -> Result {
        *self.lock(cx) = contents;
        Ok(())
    }

    fn holding(cx: &Mutator<'gc>, contents: T) -> Result<Self> {
        Ok(Self::try_new(cx, contents)?)
    }

    fn revisit_contents(&self, loader: &mut Loader<'_, 'gc>) -> Result {
        T::__revisit(&self.lock(loader.cx()), loader)
    }
}

impl<'gc, T: Save<'gc>> Object<'gc> for GcMutex<'gc, T> {
    type Body = T;

    fn address(self) -> usize {
        self.addr()
    }

    fn flatten_body(self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<T>> {
        T::__flatten(&self.read(saver.cx()), saver)
    }

    fn visit_body<W: Visitor<'gc>>(contents: &Flat<T>, visitor: &mut W) -> Result {
        visitor.place::<Self>(contents)
    }

    fn allocate(_: Id, contents: Flat<T>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        loader.build_place(contents)
    }

    fn revisit_body(self, loader: &mut Loader<'_, 'gc>) -> Result {
        loader.revisit_place(&self)
    }

    fn allocate_blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        Self::empty(blanks)
    }
}
