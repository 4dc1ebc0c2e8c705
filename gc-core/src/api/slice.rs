//! Allocating slices and strings.
//!
//! A slice that needs neither tracing nor dropping is stored bare. Any other follows a head that
//! holds its length, and `Gc<[T]>` points past that.

use std::any::TypeId;
use std::mem::needs_drop;
use std::ptr;

use super::{AllocError, Gc, Mutator, allocating};
use crate::Trace;
use crate::alloc::Request;
use crate::memory::Refusal;
use crate::mutator::remember_late_newborn;
use crate::trace::{Address, SliceHead, TypeInfo, Walk};

/// Past any one allocation, and low enough that rounding a size up cannot overflow.
const LARGEST: usize = 1 << if usize::BITS < 64 { 31 } else { 60 };

/// Stores the number of items built so far as it is dropped, so that the sweeper drops exactly
/// those, whether or not the rest could be made.
struct Built<'a> {
    len: &'a mut usize,
    count: usize,
}

impl Drop for Built<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.len = self.count;
    }
}

/// Copies the short lengths that most strings have without a call.
///
/// # Safety
///
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy_bytes(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller's promise. Each arm below passes at most `len`.
    let copy_ends = |width: usize| unsafe {
        ptr::copy_nonoverlapping(from, to, width);
        ptr::copy_nonoverlapping(from.add(len - width), to.add(len - width), width);
    };
    match len {
        4..8 => copy_ends(4),
        8..16 => copy_ends(8),
        16..32 => copy_ends(16),
        32..64 => copy_ends(32),
        // SAFETY: the caller's promise.
        _ => unsafe { ptr::copy_nonoverlapping(from, to, len) },
    }
}

impl<'gc> Mutator<'gc> {
    allocating!(
        /// Allocates a copy of a string.
        #[panicking(alloc_str)]
        #[inline(always)]
        pub fn try_alloc_str(&self, text: &str) -> Result<Gc<'gc, str>, AllocError> {
            let bytes = self.copy_bare::<str, u8>(text.as_bytes())?;
            // SAFETY: the bytes are a new object, and a copy of a string.
            Ok(unsafe { Gc::from_raw(bytes as *const str) })
        }
    );

    allocating!(
        /// Allocates a copy of a slice.
        #[panicking(alloc_slice_copy)]
        #[inline]
        pub fn try_alloc_slice_copy<T: Trace<'gc> + Copy>(
            &self,
            items: &[T],
        ) -> Result<Gc<'gc, [T]>, AllocError> {
            if T::has_pointers() {
                return self.try_alloc_slice_fn(items.len(), |index| items[index]);
            }
            // SAFETY: the copy is a new object.
            self.copy_bare::<[T], T>(items)
                .map(|copy| unsafe { Gc::from_raw(copy) })
        }
    );

    allocating!(
        /// Allocates a slice whose item at each index is `item(index)`. `item` may allocate.
        #[panicking(alloc_slice_fn)]
        #[inline]
        pub fn try_alloc_slice_fn<T: Trace<'gc>>(
            &self,
            len: usize,
            item: impl FnMut(usize) -> T,
        ) -> Result<Gc<'gc, [T]>, AllocError> {
            if T::has_pointers() || needs_drop::<T>() {
                let head = self.build_with_head((), len, item)?;
                // SAFETY: the items lie inside the new object.
                return Ok(unsafe { Gc::from_raw(SliceHead::items(head)) });
            }
            let (first, mut item) = (self.reserve_bare::<[T], T>(len)?, item);
            // SAFETY: the slot has room for `len` items. If `item` panics, no one ever reads it.
            unsafe {
                (0..len).for_each(|index| first.add(index).write(item(index)));
                Ok(Gc::from_raw(ptr::slice_from_raw_parts(first, len)))
            }
        }
    );

    allocating!(
        /// Allocates a slice of all that an iterator yields.
        ///
        /// # Panics
        ///
        /// If the iterator reports an exact length, and yields another.
        #[panicking(alloc_slice)]
        #[inline]
        pub fn try_alloc_slice<T: Trace<'gc>>(
            &self,
            items: impl IntoIterator<Item = T>,
        ) -> Result<Gc<'gc, [T]>, AllocError> {
            with_exact_len(items, |len, next| {
                self.try_alloc_slice_fn(len, |_| next.item())
            })
        }
    );

    #[inline(always)]
    fn copy_bare<S: ?Sized, T: Copy>(&self, items: &[T]) -> Result<*const [T], AllocError> {
        let first = self.reserve_bare::<S, T>(items.len())?;
        // SAFETY: the slot is new, and has room for the items.
        unsafe { copy_bytes(items.as_ptr().cast(), first.cast(), size_of_val(items)) };
        Ok(ptr::slice_from_raw_parts(first, items.len()))
    }

    #[inline(always)]
    fn reserve_bare<S: ?Sized, T>(&self, len: usize) -> Result<*mut T, AllocError> {
        let slot = self.reserve_items::<T>(
            TypeInfo::of_bare_slice::<S>(),
            typeid::of::<S>(),
            0,
            align_of::<T>(),
            len,
        )?;
        Ok(slot.pointer())
    }

    /// An object of `offset` bytes and then `len` items.
    #[inline(always)]
    fn reserve_items<T>(
        &self,
        info: &'static TypeInfo,
        type_id: TypeId,
        offset: usize,
        align: usize,
        len: usize,
    ) -> Result<Address, AllocError> {
        if len > LARGEST / size_of::<T>().max(1) && size_of::<T>() > 0 {
            return Err(self.refused(len.saturating_mul(size_of::<T>()), Refusal::System));
        }
        // At least a byte, so that the address of no items is still inside the object.
        self.try_reserve(Request::rounded(
            info,
            type_id,
            offset + (len * size_of::<T>()).max(1),
            align,
        ))
    }

    #[inline(always)]
    pub(super) fn build_with_head<H: Trace<'gc>, T: Trace<'gc>>(
        &self,
        header: H,
        len: usize,
        mut item: impl FnMut(usize) -> T,
    ) -> Result<*mut SliceHead<H, T>, AllocError> {
        let info = TypeInfo::of_slice::<H, T>();
        let (offset, align) = (
            SliceHead::<H, T>::ITEMS_OFFSET,
            align_of::<SliceHead<H, T>>(),
        );
        let slot =
            self.reserve_items::<T>(info, typeid::of::<SliceHead<H, T>>(), offset, align, len)?;
        let (head, was_black) = (slot.pointer::<SliceHead<H, T>>(), self.local.is_black());
        // SAFETY: the slot has room for the head and the items. Nothing points to it yet, so no marker
        // sees it, and it is not swept before this scope ends.
        unsafe {
            (&raw mut (*head).header).write(header);
            (&raw mut (*head).len).write(0);
            let first = (&raw mut (*head).items).cast::<T>();
            let mut built = Built {
                len: &mut (*head).len,
                count: 0,
            };
            while built.count < len {
                first.add(built.count).write(item(built.count));
                built.count += 1;
            }
            drop(built);
            let (header, items) = SliceHead::parts(head);
            let owned = Walk::measure(header).bytes + Walk::measure(items).bytes;
            if let Err(error) = self.admit(owned) {
                let items = SliceHead::items(head);
                (*head).len = 0;
                items.drop_in_place();
                return Err(error);
            }
            if owned > 0 {
                self.local.set_owned(slot, owned);
            }
            let has_pointers = H::has_pointers() || T::has_pointers();
            if has_pointers && self.local.is_black() {
                // Rule 3.
                if info.drop.is_some() {
                    self.local.defer_in_pieces(slot, info);
                } else {
                    self.local
                        .defer_newborn(|deferred| (info.scan)(slot, deferred));
                }
            } else if has_pointers && was_black {
                remember_late_newborn(&self.local, slot, info.scan);
            }
        }
        Ok(head)
    }
}

/// An iterator's items, once their number is known.
pub(super) enum Counted<I: Iterator> {
    Promised(I),
    Collected(std::vec::IntoIter<I::Item>),
}

impl<I: Iterator> Counted<I> {
    #[inline]
    pub fn item(&mut self) -> I::Item {
        match self {
            Self::Promised(items) => items.next(),
            Self::Collected(items) => items.next(),
        }
        .expect("the iterator yielded fewer items than it reported")
    }
}

/// Calls `build` with the number of items, collecting them first if the iterator does not know it.
#[inline]
pub(super) fn with_exact_len<I: IntoIterator, R>(
    items: I,
    build: impl FnOnce(usize, &mut Counted<I::IntoIter>) -> Result<R, AllocError>,
) -> Result<R, AllocError> {
    let items = items.into_iter();
    let (len, mut items) = match items.size_hint() {
        (least, Some(most)) if least == most => (least, Counted::Promised(items)),
        _ => {
            let collected: Vec<_> = items.collect();
            (collected.len(), Counted::Collected(collected.into_iter()))
        }
    };
    let built = build(len, &mut items)?;
    if let Counted::Promised(mut rest) = items {
        assert!(
            rest.next().is_none(),
            "the iterator yielded more items than it reported"
        );
    }
    Ok(built)
}
