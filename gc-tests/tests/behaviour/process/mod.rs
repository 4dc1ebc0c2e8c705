//! A heap as one part of a process: its log, its signals, its stacks and its forks.

#[cfg(all(unix, not(any(gc_asan, gc_tsan))))]
mod fork;
mod logging;
#[cfg(all(
    any(target_os = "linux", windows),
    not(any(gc_asan, gc_tsan, feature = "verify"))
))]
mod system;
#[cfg(unix)]
mod threads;
