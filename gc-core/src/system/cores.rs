//! The cores that the process may use, whichever thread asks.

use super::cgroup::cpu_quota;

pub(crate) fn cores() -> usize {
    let quota = cpu_quota().and_then(|cores| usize::try_from(cores.max(1)).ok());
    let available = || std::thread::available_parallelism().map_or(1, usize::from);
    (affinity::count().unwrap_or_else(available)).min(quota.unwrap_or(usize::MAX))
}

pub(super) use affinity::unpin;

/// A Linux thread's affinity is its own, and is inherited. So the process's is read as it starts,
/// before the program can pin a thread.
#[cfg(all(target_os = "linux", not(miri)))]
mod affinity {
    use std::sync::LazyLock;

    use libc::cpu_set_t;

    // SAFETY: it takes no pointer.
    static AT_START: LazyLock<Option<cpu_set_t>> = LazyLock::new(|| of(unsafe { libc::getpid() }));

    /// Thread 0 is this one.
    fn of(thread: libc::pid_t) -> Option<cpu_set_t> {
        // SAFETY: zeroes are a valid set, which the call fills in.
        unsafe {
            let mut set = std::mem::zeroed();
            (libc::sched_getaffinity(thread, size_of::<cpu_set_t>(), &mut set) == 0).then_some(set)
        }
    }

    // SAFETY: the loader calls it with the C convention, and it needs nothing of std's to be ready.
    #[unsafe(link_section = ".init_array")]
    #[used]
    static READ_AT_START: extern "C" fn() = {
        extern "C" fn read() {
            LazyLock::force(&AT_START);
        }
        read
    };

    pub fn count() -> Option<usize> {
        // SAFETY: it only reads the set.
        let count = unsafe { libc::CPU_COUNT(AT_START.as_ref()?) };
        usize::try_from(count).ok().filter(|&count| count > 0)
    }

    /// Lets this thread run on all of them. A sandbox may forbid that call, so it is made only if needed.
    pub fn unpin() {
        if let Some((all, own)) = AT_START.as_ref().zip(of(0))
            // SAFETY: it only reads the sets.
            && unsafe { !libc::CPU_EQUAL(all, &own) }
        {
            // SAFETY: it only reads the set.
            unsafe { libc::sched_setaffinity(0, size_of::<cpu_set_t>(), all) };
        }
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
mod affinity {
    pub fn count() -> Option<usize> {
        None
    }

    pub fn unpin() {}
}
