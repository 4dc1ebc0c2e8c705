//! Warnings, which arise in the middle of the collector's work.
//!
//! A logger is a user's code. It may enter the heap, or want a lock that the warning thread holds,
//! even its own. So it is called only on a thread that does nothing else.

use std::thread::Builder;

use super::spawn;
use crate::system::write_to_stderr;

pub(crate) fn warn(messages: Vec<String>) {
    if messages.is_empty() {
        return;
    }
    let lines: String = (messages
        .iter()
        .map(|message| format!("gc-core: {message}\n")))
    .collect();
    let log = move || {
        messages
            .iter()
            .for_each(|message| log::warn!(target: "gc_core", "{message}"))
    };
    // This is the level until a logger is installed.
    let has_logger = log::max_level() != log::LevelFilter::Off;
    if !(has_logger && spawn(Builder::new().name("gc-warning".into()), log).is_some()) {
        write_to_stderr(&lines);
    }
}
