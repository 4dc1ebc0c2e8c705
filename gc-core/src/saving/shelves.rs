//! Lists of many types, found by type.

use std::any::TypeId;
use std::collections::HashMap;
use std::ptr;

use foldhash::fast::FixedState;

use super::{Flat, Save};

trait Erased: Send + Sync {}

struct Shelf<'gc, T: Save<'gc>> {
    flats: Vec<Option<Flat<T>>>,
    values: Vec<T>,
    brand: std::marker::PhantomData<&'gc ()>,
}

impl<'gc, T: Save<'gc>> Erased for Shelf<'gc, T> {}

/// For each type, a list of its flat forms and a list of its values.
#[derive(Default)]
pub(super) struct Shelves<'gc> {
    by_type: HashMap<TypeId, Box<dyn Erased + 'gc>, FixedState>,
    invariant: std::marker::PhantomData<fn(&'gc ()) -> &'gc ()>,
}

impl<'gc> Shelves<'gc> {
    #[inline]
    fn find<T: Save<'gc>>(&self) -> Option<&Shelf<'gc, T>> {
        let shelf = &**self.by_type.get(&typeid::of::<T>())?;
        // SAFETY: type ids ignore lifetimes, but `Save<'gc>` admits one choice of them for each id.
        Some(unsafe { &*ptr::from_ref(shelf).cast() })
    }

    #[inline]
    fn open<T: Save<'gc>>(&mut self) -> &mut Shelf<'gc, T> {
        let shelf = self.by_type.entry(typeid::of::<T>()).or_insert_with(|| {
            Box::new(Shelf::<T> {
                flats: Vec::new(),
                values: Vec::new(),
                brand: std::marker::PhantomData,
            })
        });
        // SAFETY: as in `find`.
        unsafe { &mut *ptr::from_mut(&mut **shelf).cast() }
    }

    /// Returns its index.
    #[inline]
    pub fn put_flat<T: Save<'gc>>(&mut self, flat: Flat<T>) -> usize {
        let flats = &mut self.open::<T>().flats;
        flats.push(Some(flat));
        flats.len() - 1
    }

    #[inline]
    pub fn flat<T: Save<'gc>>(&self, index: usize) -> &Flat<T> {
        let flat = self.find::<T>().and_then(|all| all.flats[index].as_ref());
        flat.expect("a flat value is read before it is taken")
    }

    #[inline]
    pub fn take_flat<T: Save<'gc>>(&mut self, index: usize) -> Flat<T> {
        let flat = self.open::<T>().flats[index].take();
        flat.expect("a flat value is taken once")
    }

    /// Returns its index.
    #[inline]
    pub fn put<T: Save<'gc>>(&mut self, value: T) -> usize {
        let values = &mut self.open::<T>().values;
        values.push(value);
        values.len() - 1
    }

    #[inline]
    pub fn get<T: Save<'gc> + Copy>(&self, index: usize) -> Option<T> {
        self.find::<T>()?.values.get(index).copied()
    }
}
