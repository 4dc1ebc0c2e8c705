//! What the collector knows of a type. A span holds one type, so objects need no header.

use std::any::{TypeId, type_name};
use std::mem::needs_drop;
use std::ptr;

use super::{Address, PIECE_BYTES, Trace, Tracer, Walk};

/// Reports the pointers of the live value at an address.
pub(crate) type Scan = unsafe fn(Address, &mut Tracer);

pub(crate) struct TypeInfo {
    pub name: fn() -> &'static str,
    /// With lifetimes erased. The table's own address identifies nothing: it may be merged or copied.
    pub id: fn() -> TypeId,
    pub has_pointers: fn() -> bool,
    pub is_mutex: fn() -> bool,
    pub scan: Scan,
    /// As `scan`, for an object that outlasts the rests that it leaves.
    pub scan_in_pieces: Scan,
    pub drop: Option<unsafe fn(Address)>,
}

/// The start of a slice whose length the collector needs. The items follow it.
#[repr(C)]
pub(crate) struct SliceHead<H, T> {
    pub len: usize,
    pub header: H,
    pub items: [T; 0],
}

impl<H, T> SliceHead<H, T> {
    pub const ITEMS_OFFSET: usize = std::mem::offset_of!(Self, items);

    /// # Safety
    ///
    /// `head` starts an object of this layout.
    #[inline]
    pub unsafe fn items(head: *mut Self) -> *mut [T] {
        // SAFETY: the caller's promise. No reference is made, so the whole object stays accessible.
        unsafe { ptr::slice_from_raw_parts_mut((&raw mut (*head).items).cast(), (*head).len) }
    }

    /// # Safety
    ///
    /// `head` starts an object of this layout, which lives while the result is in use.
    #[inline(always)]
    pub unsafe fn parts<'a>(head: *mut Self) -> (&'a H, &'a [T]) {
        // SAFETY: the caller's promise.
        unsafe { (&(*head).header, &*Self::items(head)) }
    }
}

impl TypeInfo {
    #[inline(always)]
    pub fn of<'gc, T: Trace<'gc>>() -> &'static Self {
        const {
            &Self {
                name: type_name::<T>,
                id: typeid::of::<T>,
                has_pointers: T::has_pointers,
                is_mutex: T::__is_mutex,
                scan: scan::<T>,
                scan_in_pieces: if needs_drop::<T>() || size_of::<T>() > PIECE_BYTES {
                    scan_in_pieces::<T>
                } else {
                    scan::<T>
                },
                drop: if needs_drop::<T>() {
                    Some(destroy::<T>)
                } else {
                    None
                },
            }
        }
    }

    /// A slice with no pointers and no destructor, which is stored with no length.
    #[inline(always)]
    pub fn of_bare_slice<S: ?Sized>() -> &'static Self {
        const {
            &Self {
                name: type_name::<S>,
                id: typeid::of::<S>,
                has_pointers: || false,
                is_mutex: || false,
                scan: |_, _| {},
                scan_in_pieces: |_, _| {},
                drop: None,
            }
        }
    }

    #[inline(always)]
    pub fn of_slice<'gc, H: Trace<'gc>, T: Trace<'gc>>() -> &'static Self {
        const {
            &Self {
                name: if size_of::<H>() == 0 && align_of::<H>() == 1 {
                    type_name::<[T]>
                } else {
                    type_name::<(H, [T])>
                },
                id: typeid::of::<SliceHead<H, T>>,
                has_pointers: || H::has_pointers() || T::has_pointers(),
                is_mutex: || false,
                scan: scan_slice::<H, T>,
                scan_in_pieces: scan_slice_in_pieces::<H, T>,
                drop: if needs_drop::<H>() || needs_drop::<T>() {
                    Some(destroy_slice::<H, T>)
                } else {
                    None
                },
            }
        }
    }
}

/// # Safety
///
/// A live `T` is at `address`.
pub(crate) unsafe fn scan<'gc, T: Trace<'gc>>(address: Address, tracer: &mut Tracer) {
    // SAFETY: the caller's promise.
    unsafe { &*address.pointer::<T>() }.trace(tracer);
}

unsafe fn destroy<T>(object: Address) {
    // SAFETY: the sweeper passes each dead `T` once.
    unsafe { object.pointer::<T>().drop_in_place() }
}

unsafe fn scan_in_pieces<'gc, T: Trace<'gc>>(object: Address, tracer: &mut Tracer) {
    // SAFETY: the marker passes a live `T`, which is not swept in this cycle.
    let (value, walk) = unsafe { (&*object.pointer::<T>(), Walk::piece(tracer)) };
    value.__walk(tracer, walk);
}

unsafe fn scan_slice<'gc, H: Trace<'gc>, T: Trace<'gc>>(object: Address, tracer: &mut Tracer) {
    // SAFETY: the marker passes a live slice of this type.
    let (header, items) = unsafe { SliceHead::<H, T>::parts(object.pointer()) };
    header.trace(tracer);
    items.trace(tracer);
}

unsafe fn scan_slice_in_pieces<'gc, H: Trace<'gc>, T: Trace<'gc>>(
    object: Address,
    tracer: &mut Tracer,
) {
    // SAFETY: as in `scan_in_pieces`.
    let ((header, items), walk) = unsafe {
        (
            SliceHead::<H, T>::parts(object.pointer()),
            Walk::piece(tracer),
        )
    };
    header.__walk(tracer, walk);
    items.__walk(tracer, walk);
}

unsafe fn destroy_slice<H, T>(object: Address) {
    let head = object.pointer::<SliceHead<H, T>>();
    // SAFETY: the sweeper passes each dead slice once. The header is a local, so it is dropped even
    // if an item's destructor panics.
    unsafe {
        let _header = (&raw const (*head).header).read();
        SliceHead::items(head).drop_in_place();
    }
}
