//! The ways of each system's C library.

use std::io::Write;

/// Goes round std's lock, whose holder may be waiting for this thread.
pub(crate) fn write_to_stderr(text: &str) {
    #[cfg(all(unix, not(miri)))]
    let stderr = std::os::fd::AsFd::as_fd(&std::io::stderr())
        .try_clone_to_owned()
        .map(std::fs::File::from);
    #[cfg(all(windows, not(miri)))]
    let stderr = std::os::windows::io::AsHandle::as_handle(&std::io::stderr())
        .try_clone_to_owned()
        .map(std::fs::File::from);
    #[cfg(any(miri, not(any(unix, windows))))]
    let stderr = std::io::Result::Ok(std::io::stderr());
    let _ = stderr.and_then(|mut stderr| stderr.write_all(text.as_bytes()));
}

/// glibc merges small freed blocks only when a large one is asked for, and then all at once. Left
/// to pile up, they would stall whichever thread came next for milliseconds.
pub(crate) fn merge_freed_blocks() {
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 10)));
    }
}

/// Calls `visit` with each of this thread's frames, until it returns `false`.
#[cfg(feature = "profile")]
pub(crate) fn walk_stack(visit: impl FnMut(&backtrace::Frame) -> bool) {
    if cfg!(unix) {
        // SAFETY: libunwind needs no lock around it. `trace` would wait, in a scope, for as long as
        // another thread took to read symbols.
        unsafe { backtrace::trace_unsynchronized(visit) }
    } else {
        backtrace::trace(visit);
    }
}
