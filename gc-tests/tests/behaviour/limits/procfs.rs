//! What Linux says of this process.

use std::fs;

fn field(status: &str, name: &str) -> String {
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap().trim().trim_end_matches(" kB").to_owned()
}

fn own_field(name: &str) -> String {
    field(&fs::read_to_string("/proc/self/status").unwrap(), name)
}

/// Resident bytes, without the program's code.
pub fn resident() -> u64 {
    own_field("RssAnon").parse::<u64>().unwrap() << 10
}

/// A core that this process may run on.
pub fn first_core() -> String {
    own_field("Cpus_allowed_list")
        .chars()
        .take_while(char::is_ascii_digit)
        .collect()
}

fn thread_statuses() -> impl Iterator<Item = String> {
    let threads = fs::read_dir("/proc/self/task").unwrap();
    threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok())
}

pub fn thread_count() -> usize {
    thread_statuses().count()
}

/// For each of the collector's threads: its name, and how often it has run if it is now asleep.
pub fn collector_threads() -> Vec<(String, Option<u64>)> {
    let describe = |status: String| {
        let asleep = field(&status, "State").starts_with('S');
        let runs = field(&status, "voluntary_ctxt_switches").parse().unwrap();
        (field(&status, "Name"), asleep.then_some(runs))
    };
    thread_statuses()
        .map(describe)
        .filter(|(name, _)| name.starts_with("gc-"))
        .collect()
}
