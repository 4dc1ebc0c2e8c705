//! Go's trace line, digit for digit, since tools parse it.

use std::fmt;
use std::time::Duration;

use super::CycleRecord;

/// The line for a peak that no cycle has reported. Parsers of Go's line pass over it.
pub(crate) fn peak_line(now: Duration, bytes: u64) -> String {
    let (seconds, millis) = (now.as_secs(), now.subsec_millis());
    format!("gc-core @{seconds}.{millis:03}s: {} MB peak", bytes >> 20)
}

/// There is no opening pause, so both sums begin with 0. Roots are reported as stacks. Go's heap
/// only grows until marking ends, so tools take its size then for the peak, and get ours there.
impl fmt::Display for CycleRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, millis) = (self.start.as_secs(), self.start.subsec_millis());
        let percent = (self.cpu_fraction * 100.0) as u32;
        write!(f, "gc {} @{seconds}.{millis:03}s {percent}%: ", self.number)?;

        let [mark, paused] = [self.mark, self.paused()].map(Millis);
        write!(f, "0+{mark}+{paused} ms clock, ")?;
        let cpu = self.cpu;
        let [assist, background, idle, pause] = [
            cpu.assist,
            cpu.background,
            cpu.idle,
            cpu.pause_on(self.cores),
        ]
        .map(Millis);
        write!(f, "0+{assist}/{background}/{idle}+{pause} ms cpu, ")?;

        let mebibytes = |bytes: u64| bytes >> 20;
        let [start, peak, live] = [self.heap_start, self.heap_peak, self.live].map(mebibytes);
        write!(f, "{start}->{peak}->{live} MB, ")?;
        let [goal, roots] = [self.goal, self.root_bytes].map(mebibytes);
        write!(f, "{goal} MB goal, {roots} MB stacks, 0 MB globals, ")?;
        let forced = if self.forced { " (forced)" } else { "" };
        let minor = if self.minor { " (minor)" } else { "" };
        write!(f, "{} P{forced}{minor}", self.cores)
    }
}

/// Milliseconds, rounded down: whole from 10 up, else two digits and at most three decimals.
struct Millis(Duration);

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_micros() {
            0 => write!(f, "0"),
            micros @ 1..100 => write!(f, "0.{micros:03}"),
            micros @ 100..1_000 => write!(f, "0.{}", micros / 10),
            micros @ 1_000..10_000 => write!(f, "{}.{}", micros / 1_000, micros / 100 % 10),
            micros => write!(f, "{}", micros / 1_000),
        }
    }
}
