//! Go's trace line, digit for digit, since tools parse it.

use std::fmt;
use std::time::Duration;

use super::CycleRecord;

/// There is no opening pause, so both sums begin with 0. Roots are reported as stacks.
impl fmt::Display for CycleRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, millis) = (self.start.as_secs(), self.start.subsec_millis());
        let percent = (self.cpu_fraction * 100.0) as u32;
        write!(f, "gc {} @{seconds}.{millis:03}s {percent}%: ", self.number)?;

        write!(
            f,
            "0+{}+{} ms clock, ",
            Millis(self.mark),
            Millis(self.paused())
        )?;
        let [assist, background, idle, pause] = [
            self.cpu.assist,
            self.cpu.background,
            self.cpu.idle,
            self.cpu.pause,
        ]
        .map(Millis);
        write!(f, "0+{assist}/{background}/{idle}+{pause} ms cpu, ")?;

        let [start, end, live, goal, roots] = [
            self.heap_start,
            self.heap_end,
            self.live,
            self.goal,
            self.root_bytes,
        ]
        .map(|bytes| bytes >> 20);
        write!(
            f,
            "{start}->{end}->{live} MB, {goal} MB goal, {roots} MB stacks, 0 MB globals, "
        )?;
        write!(
            f,
            "{} P{}",
            self.cores,
            if self.forced { " (forced)" } else { "" }
        )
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{CpuTimes, Pause};

    #[test]
    fn small_times_have_two_digits_and_large_ones_are_whole() {
        for (nanos, text) in [
            (999, "0"),
            (7_000, "0.007"),
            (99_999, "0.099"),
            (100_000, "0.10"),
            (999_999, "0.99"),
            (1_000_000, "1.0"),
            (9_999_999, "9.9"),
            (10_000_000, "10"),
            (1_234_567_890, "1234"),
        ] {
            assert_eq!(Millis(Duration::from_nanos(nanos)).to_string(), text);
        }
    }

    #[test]
    fn a_record_prints_as_gos_line() {
        let micros = Duration::from_micros;
        let pause = |length| Pause {
            duration: micros(length),
            ..Pause::default()
        };
        let record = CycleRecord {
            number: 7,
            start: micros(2_045_900),
            mark: micros(12_700),
            pauses: vec![pause(20), pause(11)],
            cpu: CpuTimes {
                assist: micros(450),
                background: micros(6_180),
                idle: micros(3_000),
                pause: micros(25),
                sweep: micros(900),
            },
            cpu_fraction: 0.129,
            heap_start: 60 << 20,
            heap_end: (65 << 20) - 1,
            live: 33 << 20,
            goal: 66 << 20,
            root_bytes: 1 << 20,
            cores: 2,
            ..CycleRecord::default()
        };
        let line = "gc 7 @2.045s 12%: 0+12+0.031 ms clock, 0+0.45/6.1/3.0+0.025 ms cpu, \
                    60->64->33 MB, 66 MB goal, 1 MB stacks, 0 MB globals, 2 P";
        assert_eq!(record.to_string(), line);
        assert_eq!(
            CycleRecord {
                forced: true,
                ..record
            }
            .to_string(),
            format!("{line} (forced)")
        );
    }
}
