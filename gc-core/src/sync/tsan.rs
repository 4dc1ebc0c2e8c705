//! Shows ThreadSanitizer the orderings of a cell's accesses, which are assembly that it cannot see.

#[cfg(gc_tsan)]
unsafe extern "C" {
    fn __tsan_atomic8_load(place: *const u8, ordering: i32) -> u8;
    fn __tsan_release(place: *const u8);
}

/// Follows a load that acquires. It counts as an atomic read, so a race with a plain write shows.
///
/// # Safety
///
/// `place` is valid for a byte.
#[cfg_attr(not(gc_tsan), expect(unused_variables))]
#[inline(always)]
pub(super) unsafe fn acquired<T>(place: *mut T) {
    #[cfg(gc_tsan)]
    {
        const ACQUIRE: i32 = 2;
        // SAFETY: the caller's promise.
        unsafe { __tsan_atomic8_load(place.cast(), ACQUIRE) };
    }
}

/// Precedes a store that releases.
#[cfg_attr(not(gc_tsan), expect(unused_variables))]
#[inline(always)]
pub(super) fn releasing<T>(place: *mut T) {
    #[cfg(gc_tsan)]
    // SAFETY: it uses the address only as a name.
    unsafe {
        __tsan_release(place.cast());
    }
}
