//! A distribution of durations.

use std::fmt;
use std::time::Duration;

/// Counts of nanoseconds.
type Counts = hdrhistogram::Histogram<u64>;

/// Longer durations, of over eleven days, are counted as this many nanoseconds.
const LONGEST: u64 = 1_000_000_000_000_000;

/// A distribution of durations. The count, total and maximum are exact, and quantiles are at most
/// 1% too high.
///
/// An empty histogram holds no memory. One whose longest duration is a second holds about 25 KiB.
///
/// ```
/// use std::time::Duration;
///
/// let mut pauses = gc_core::Histogram::default();
/// pauses.record(Duration::from_nanos(200));
/// pauses.record(Duration::from_millis(3));
/// assert_eq!(pauses.quantile(0.5), Duration::from_nanos(200));
/// assert_eq!(pauses.max(), Duration::from_millis(3));
/// ```
#[derive(Clone, Default)]
pub struct Histogram {
    counts: Option<Box<Counts>>,
    total: Duration,
    max: Duration,
}

/// A range of a [`Histogram`], and how many durations fell in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket {
    /// The shortest duration that belongs here.
    pub low: Duration,
    /// The longest duration that belongs here.
    pub high: Duration,
    /// How many were recorded.
    pub count: u64,
}

impl Histogram {
    /// Counts one duration.
    pub fn record(&mut self, duration: Duration) {
        let nanos = duration.as_nanos().min(LONGEST.into()) as u64;
        self.counts_mut()
            .record(nanos)
            .expect("the counts grow to fit");
        self.total = self.total.saturating_add(duration);
        self.max = self.max.max(duration);
    }

    /// Counts every duration of `other` too.
    pub fn merge(&mut self, other: &Self) {
        if let Some(counts) = &other.counts {
            self.counts_mut()
                .add(&**counts)
                .expect("the counts grow to fit");
            self.total = self.total.saturating_add(other.total);
            self.max = self.max.max(other.max);
        }
    }

    /// How many durations were recorded.
    pub fn count(&self) -> u64 {
        self.counts.as_ref().map_or(0, |counts| counts.len())
    }

    /// Their sum.
    pub fn total(&self) -> Duration {
        self.total
    }

    /// The longest, or zero if there are none.
    pub fn max(&self) -> Duration {
        self.max
    }

    /// The duration that this fraction of them, from 0 to 1, did not exceed. Zero if there are none.
    pub fn quantile(&self, fraction: f64) -> Duration {
        let nanos = self
            .counts
            .as_ref()
            .map_or(0, |counts| counts.value_at_quantile(fraction));
        Duration::from_nanos(nanos).min(self.max)
    }

    /// The buckets that are not empty, shortest first.
    pub fn buckets(&self) -> impl Iterator<Item = Bucket> + '_ {
        self.counts.iter().flat_map(|counts| {
            counts.iter_recorded().map(|step| Bucket {
                low: Duration::from_nanos(counts.lowest_equivalent(step.value_iterated_to())),
                high: Duration::from_nanos(step.value_iterated_to()),
                count: step.count_at_value(),
            })
        })
    }

    fn counts_mut(&mut self) -> &mut Counts {
        self.counts
            .get_or_insert_with(|| Box::new(Counts::new(2).expect("two digits are allowed")))
    }
}

impl fmt::Debug for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Histogram")
            .field("count", &self.count())
            .field("total", &self.total)
            .field("p50", &self.quantile(0.5))
            .field("p99", &self.quantile(0.99))
            .field("max", &self.max)
            .finish()
    }
}

#[test]
fn merging_nothing_takes_no_memory() {
    let mut empty = Histogram::default();
    empty.merge(&Histogram::default());
    assert!(empty.counts.is_none());
}
