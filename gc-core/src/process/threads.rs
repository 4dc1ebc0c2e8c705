//! Starting the collector's threads, and telling threads apart.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{Builder, JoinHandle};

use super::fork;

/// What most systems give the main thread.
const USUAL_STACK: usize = 8 << 20;

/// A number that no other thread of this process has or had. It is not zero, and can be read while
/// the thread exits.
pub(crate) fn this_thread() -> u64 {
    static THREADS: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        // Relaxed, since only its being new matters.
        NUMBER.set(THREADS.fetch_add(1, Relaxed) + 1);
    }
    NUMBER.get()
}

/// The stack for one more thread that must be able to drop whatever the main thread can, given
/// how many such `others` there are. Together they take at most an eighth of the address space.
#[cfg(unix)]
pub(crate) fn dropping_stack(others: usize) -> Option<usize> {
    let limit = |resource| {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: it only fills in `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX)
    };
    let bytes = limit(libc::RLIMIT_STACK).clamp(USUAL_STACK, 128 * USUAL_STACK) / 8 * 9;
    (others * bytes <= limit(libc::RLIMIT_AS) / 8).then_some(bytes)
}

#[cfg(not(unix))]
pub(crate) fn dropping_stack(_others: usize) -> Option<usize> {
    Some(USUAL_STACK)
}

/// Starts a thread that takes no signals, unless the system refuses.
pub(crate) fn spawn(
    builder: Builder,
    body: impl FnOnce() + Send + 'static,
) -> Option<JoinHandle<()>> {
    // A thread inherits its mask, so it has no moment without one.
    #[cfg(unix)]
    let _blocked = BlockedSignals::new();
    let starting = fork::Starting::new();
    let run = move || {
        drop(starting);
        body();
    };
    builder.spawn(run).ok()
}

/// Blocks signals on this thread until it is dropped. It holds the mask from before.
#[cfg(unix)]
struct BlockedSignals(libc::sigset_t);

#[cfg(unix)]
impl BlockedSignals {
    fn new() -> Self {
        use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
        // SAFETY: zeroes are a valid set, and the calls write only these two.
        unsafe {
            let [mut blocked, mut before] = std::mem::zeroed::<[libc::sigset_t; 2]>();
            libc::sigfillset(&mut blocked);
            // A thread's own faults must still reach their handlers, such as the stack overflow's.
            for fault in [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS] {
                libc::sigdelset(&mut blocked, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            Self(before)
        }
    }
}

#[cfg(unix)]
impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: it only reads the set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}
