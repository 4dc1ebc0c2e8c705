//! A key and its value, which is changed in place, so that copying a node cannot lose a write.
//!
//! An entry is removed at the moment that its value becomes `None`, and never comes back. That
//! happens under its map's latch, which is held until the entry is unlinked.

use crate::collections::CellValue;
use crate::collections::keyed::Step;
use crate::collections::latch::Hold;
use crate::{CellAlign, Gc, GcCell, Mutator, Trace};

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Entry<K, V: CellAlign + Copy> {
    pub key: K,
    value: GcCell<Option<V>>,
}

pub(super) type EntryPtr<'gc, K, V> = Gc<'gc, Entry<K, V>>;

impl<'gc, K: 'gc, V: CellValue<'gc>> Entry<K, V> {
    #[inline]
    pub fn new(key: K, value: V) -> Self {
        let value = GcCell::new(Some(value));
        Self { key, value }
    }

    #[inline(always)]
    pub fn is_live(&self) -> bool {
        self.value.get().is_some()
    }

    /// The key and the value, unless they have been removed.
    #[inline(always)]
    pub fn read(this: Gc<'gc, Self>) -> Option<(&'gc K, V)> {
        Some((&Gc::as_ref(this).key, this.value.get()?))
    }

    /// Removes the value. The latch is held.
    #[inline]
    pub fn take(&self, cx: &Mutator<'gc>) -> Option<V> {
        self.value.swap(cx, None)
    }

    /// Changes the value atomically and returns the old one, unless the entry has been removed.
    ///
    /// Before a removal `hold` takes the latch, or declines if the entry has left the map. The latch
    /// comes back still held, for the caller to unlink the entry.
    #[inline(always)]
    pub fn change<'a>(
        &self,
        cx: &Mutator<'gc>,
        mut change: impl FnMut(V) -> Step<V>,
        mut hold: impl FnMut() -> Option<Hold<'a>>,
    ) -> Option<(V, Option<Hold<'a>>)> {
        let (mut held, mut has_left) = (None, false);
        let result = self.value.try_update(cx, |old| {
            held = None;
            match change(old?) {
                Step::Keep => None,
                Step::Set(new) => Some(Some(new)),
                Step::Remove => {
                    held = hold();
                    has_left = held.is_none();
                    (!has_left).then_some(None)
                }
            }
        });
        let old = result.unwrap_or_else(|kept| kept)?;
        (!has_left).then_some((old, held))
    }
}
