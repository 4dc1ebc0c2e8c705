//! A heap as one part of a process: its log, its signals, its stacks and its forks.

#[cfg(all(unix, not(any(gc_asan, gc_tsan))))]
mod fork;
mod logging;
#[cfg(unix)]
mod threads;
