//! Operation latency, at one clock reading an operation.
//!
//! Times stay in the clock's raw ticks until the run is over.

use std::iter;
use std::time::Duration;

use hdrhistogram::Histogram;
use quanta::Clock;

use super::progress::StepCounter;
use super::recording::{Percentile, nanos};

/// Sized for over an hour at 4 GHz, so that recording never allocates.
fn tick_histogram() -> Histogram<u64> {
    Histogram::new_with_max(1 << 44, 2).expect("the bounds are valid")
}

/// One thread's latencies and progress. The alignment keeps threads off each other's cache lines.
#[repr(align(128))]
pub struct Meter<'run> {
    clock: &'run Clock,
    steps: &'run StepCounter,
    ticks: Histogram<u64>,
    /// Counts by length in ticks. The histogram would add a tenth to the shortest operations.
    short: Box<[u64; 1024]>,
}

impl<'run> Meter<'run> {
    pub fn new(clock: &'run Clock, steps: &'run StepCounter) -> Self {
        Self {
            clock,
            steps,
            ticks: tick_histogram(),
            short: Box::new([0; _]),
        }
    }

    /// Begins the first operation.
    #[inline]
    pub fn start(&mut self) -> Stopwatch<'_, 'run> {
        Stopwatch {
            last: self.clock.raw(),
            meter: self,
        }
    }

    /// Calls `operation` with each of `0..count`, and times each call.
    #[inline]
    pub fn time_each(&mut self, count: usize, mut operation: impl FnMut(usize)) {
        let mut stopwatch = self.start();
        for index in 0..count {
            operation(index);
            stopwatch.lap();
        }
    }

    /// Counts steps that are not timed.
    #[inline]
    pub fn advance(&self, steps: u64) {
        self.steps.advance(steps);
    }
}

/// A latency runs from one clock reading to the next, so no stall falls between two operations.
pub struct Stopwatch<'meter, 'run> {
    meter: &'meter mut Meter<'run>,
    last: u64,
}

impl Stopwatch<'_, '_> {
    /// Ends one operation, counts it as a step, and begins the next.
    #[inline]
    pub fn lap(&mut self) {
        let now = self.meter.clock.raw();
        // A thread that moves to another core may see its counter step back.
        let ticks = now.saturating_sub(self.last);
        match self.meter.short.get_mut(ticks as usize) {
            Some(count) => *count += 1,
            None => self.meter.ticks.saturating_record(ticks),
        }
        self.last = now;
        self.meter.advance(1);
    }
}

/// The latencies of every thread's operations.
pub struct Latencies {
    clock: Clock,
    ticks: Histogram<u64>,
}

impl Latencies {
    pub fn merge(clock: &Clock, meters: &[Meter<'_>]) -> Self {
        let mut ticks = tick_histogram();
        for meter in meters {
            ticks += &meter.ticks;
            for (length, &count) in (0..).zip(&*meter.short).filter(|(_, count)| **count > 0) {
                ticks.saturating_record_n(length, count);
            }
        }
        Self {
            clock: clock.clone(),
            ticks,
        }
    }

    /// At most 1% too high, and zero if nothing was timed.
    pub fn quantile(&self, fraction: f64) -> Duration {
        self.clock.delta(0, self.ticks.value_at_quantile(fraction))
    }

    /// From the median to the maximum, in ten steps for each "nine" that the count resolves.
    pub fn percentiles(&self) -> Vec<Percentile> {
        if self.ticks.is_empty() {
            return Vec::new();
        }
        let one_operation = 1.0 / self.ticks.len() as f64;
        let tails = (4..).map(|tenths| 10_f64.powf(f64::from(-tenths) / 10.0));
        iter::once(0.5)
            .chain(tails.take_while(|tail| *tail >= one_operation))
            .chain([0.0])
            .map(|tail| 1.0 - tail)
            .map(|quantile| Percentile {
                quantile,
                latency_ns: nanos(self.quantile(quantile)),
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The latencies of one thread for each list of nanoseconds.
    fn latencies(threads: &[&[u64]]) -> Latencies {
        let (clock, time) = Clock::mock();
        let steps = StepCounter::default();
        let mut meters: Vec<_> = threads.iter().map(|_| Meter::new(&clock, &steps)).collect();
        for (meter, lengths) in meters.iter_mut().zip(threads) {
            time.increment(Duration::from_secs(1));
            meter.time_each(lengths.len(), |index| time.increment(lengths[index]));
        }
        Latencies::merge(&clock, &meters)
    }

    #[test]
    fn quantiles_cover_all_threads_and_leave_out_set_up() {
        let latencies = latencies(&[&[10, 40], &[30, 20]]);
        let expected = [10, 20, 30, 40].map(Duration::from_nanos);
        assert_eq!(
            [0.25, 0.5, 0.75, 1.0].map(|fraction| latencies.quantile(fraction)),
            expected
        );
    }

    #[test]
    fn percentiles_rise_from_the_median_to_the_maximum() {
        let percentiles = latencies(&[&Vec::from_iter(1..=200)]).percentiles();
        assert_eq!(
            percentiles.first(),
            Some(&Percentile {
                quantile: 0.5,
                latency_ns: 100
            })
        );
        assert_eq!(
            percentiles.last(),
            Some(&Percentile {
                quantile: 1.0,
                latency_ns: 200
            })
        );
        assert!(percentiles.is_sorted_by(|a, b| a.quantile < b.quantile));
    }

    #[test]
    fn no_operations_give_no_percentiles() {
        let latencies = latencies(&[&[]]);
        assert_eq!(
            (latencies.percentiles(), latencies.quantile(1.0)),
            (vec![], Duration::ZERO)
        );
    }
}
