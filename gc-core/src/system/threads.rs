//! Starting and ending threads, and hearing of forks.

use std::thread::{Builder, JoinHandle};

/// Whether the collector can start threads.
pub(crate) const HAS_THREADS: bool = !cfg!(target_family = "wasm");
/// Whether any code may wait for a thread to exit. Windows drops a thread's storage under the
/// loader's lock, which no other thread can exit without.
pub(crate) const CAN_JOIN: bool = !cfg!(windows);
/// What most systems give the main thread.
const USUAL_STACK: usize = 8 << 20;

/// The stack for one more thread that must be able to drop whatever the main thread can, given
/// how many such `others` there are. Together they take at most an eighth of the address space.
#[cfg(all(unix, not(miri)))]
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

#[cfg(not(all(unix, not(miri))))]
pub(crate) fn dropping_stack(_others: usize) -> Option<usize> {
    Some(USUAL_STACK)
}

/// Starts a thread that takes no signals and is pinned to no core, unless the system refuses.
pub(crate) fn start_thread(
    builder: Builder,
    body: impl FnOnce() + Send + 'static,
) -> Option<JoinHandle<()>> {
    // A thread inherits its mask, so it has no moment without one.
    #[cfg(all(unix, not(miri)))]
    let _blocked = BlockedSignals::new();
    let run = || {
        super::cores::unpin();
        body();
    };
    builder.spawn(run).ok()
}

/// Whether the other threads have been killed wherever they were. Windows does that as a process
/// exits, and then drops the last thread's storage.
pub(crate) fn have_threads_vanished() -> bool {
    cfg_select! {
        all(windows, not(miri)) => {{
            #[link(name = "ntdll")]
            unsafe extern "system" {
                safe fn RtlDllShutdownInProgress() -> u8;
            }
            RtlDllShutdownInProgress() != 0
        }}
        _ => { false }
    }
}

/// Has each `fork` call these: before it, and after it in the parent and in the child.
///
/// # Safety
///
/// The child's takes no lock.
#[cfg(not(loom))]
#[cfg_attr(not(all(unix, not(miri))), expect(unused_variables))]
pub(crate) unsafe fn at_fork([prepare, parent, child]: [extern "C" fn(); 3]) {
    #[cfg(all(unix, not(miri)))]
    // SAFETY: the caller's promise.
    unsafe {
        libc::pthread_atfork(Some(prepare), Some(parent), Some(child));
    }
}

/// Blocks signals on this thread until it is dropped. It holds the mask from before.
#[cfg(all(unix, not(miri)))]
struct BlockedSignals(libc::sigset_t);

#[cfg(all(unix, not(miri)))]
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

#[cfg(all(unix, not(miri)))]
impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: it only reads the set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}
