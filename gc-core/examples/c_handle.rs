//! A heap object behind a C interface:
//!
//! ```c
//! typedef struct Text Text;
//! Text *text_new(const char *bytes);
//! Text *text_join(const Text *left, const Text *right);
//! const char *text_bytes(const Text *text);  /* good until text_free */
//! void text_free(Text *text);
//! ```
//!
//! The handle is a root. Objects never move, so C may keep the bytes' address while it has that.

use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use gc_core::{Gc, Heap, Root};

static HEAP: LazyLock<Heap> = LazyLock::new(Heap::new);

/// Bytes that end in a zero.
type Text = Root<[u8]>;

/// # Safety
///
/// `handle` is a text that is not freed while the result is in use.
unsafe fn borrow(handle: *const c_void) -> ManuallyDrop<Text> {
    // SAFETY: the caller's promise. The root is not dropped, so C still owns it.
    ManuallyDrop::new(unsafe { Text::from_raw(handle.cast_mut()) })
}

/// # Safety
///
/// `bytes` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn text_new(bytes: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    let bytes = unsafe { CStr::from_ptr(bytes) }.to_bytes_with_nul();
    HEAP.enter(|cx| Text::into_raw(cx.root(cx.alloc_slice_copy(bytes))))
}

/// # Safety
///
/// Both are texts that have not been freed.
#[unsafe(no_mangle)]
unsafe extern "C" fn text_join(left: *const c_void, right: *const c_void) -> *mut c_void {
    // SAFETY: the caller's promise.
    let (left, right) = unsafe { (borrow(left), borrow(right)) };
    HEAP.enter(|cx| {
        let (left, right) = (left.get(cx), right.get(cx));
        let joined = left[..left.len() - 1].iter().chain(&*right).copied();
        Text::into_raw(cx.root(cx.alloc_slice(joined)))
    })
}

/// # Safety
///
/// `text` has not been freed.
#[unsafe(no_mangle)]
unsafe extern "C" fn text_bytes(text: *const c_void) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { borrow(text) }.with(|_, bytes| Gc::as_ptr(bytes).cast())
}

/// # Safety
///
/// `text` has not been freed, and is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn text_free(text: *mut c_void) {
    // SAFETY: the caller's promise.
    drop(unsafe { Text::from_raw(text) });
}

/// Plays the part of the C program.
fn main() {
    // SAFETY: each handle is freed once, after the last use of it and of its bytes.
    unsafe {
        let (left, right) = (text_new(c"held by ".as_ptr()), text_new(c"C".as_ptr()));
        let joined = text_join(left, right);
        let bytes = text_bytes(joined);
        text_free(left);
        text_free(right);

        HEAP.collect();
        assert_eq!(HEAP.stats().freed_objects, 2);
        assert_eq!(CStr::from_ptr(bytes), c"held by C");
        println!("{:?} is still at {bytes:p}", CStr::from_ptr(bytes));
        text_free(joined);
    }
    HEAP.collect();
    assert_eq!(HEAP.stats().freed_objects, 3);
}

#[test]
fn text_lives_until_its_handle_is_freed() {
    main();
}
