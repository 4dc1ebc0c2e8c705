//! The distribution of durations.

use std::time::Duration;

use gc_core::Histogram;

fn of_micros(lengths: impl IntoIterator<Item = u64>) -> Histogram {
    let mut histogram = Histogram::default();
    lengths
        .into_iter()
        .for_each(|length| histogram.record(Duration::from_micros(length)));
    histogram
}

#[test]
fn an_empty_histogram_reads_zero() {
    let mut empty = Histogram::default();
    empty.merge(&Histogram::default());
    assert_eq!((empty.count(), empty.quantile(0.99)), (0, Duration::ZERO));
    assert_eq!(empty.buckets().count(), 0);
}

#[test]
fn quantiles_are_at_most_one_percent_high() {
    let histogram = of_micros(1..=1000);
    for (fraction, exact) in [(0.001, 1), (0.5, 500), (0.99, 990)] {
        let exact = Duration::from_micros(exact);
        assert!((exact..=exact.mul_f64(1.01)).contains(&histogram.quantile(fraction)));
    }
    assert_eq!(histogram.quantile(1.0), Duration::from_micros(1000));
}

#[test]
fn merging_equals_recording_both() {
    let (mut merged, both) = (of_micros([1, 5]), of_micros([1, 5, 5, 900_000]));
    merged.merge(&of_micros([5, 900_000]));
    assert!(merged.buckets().eq(both.buckets()));
    assert_eq!((merged.total(), merged.max()), (both.total(), both.max()));
}

#[test]
fn buckets_enclose_what_they_count() {
    let buckets: Vec<_> = of_micros([0, 70, 70, 4000]).buckets().collect();
    assert_eq!(buckets.len(), 3);
    for (bucket, (length, count)) in buckets.iter().zip([(0, 1), (70, 2), (4000, 1)]) {
        assert!((bucket.low..=bucket.high).contains(&Duration::from_micros(length)));
        assert_eq!(bucket.count, count);
    }
}

#[test]
fn the_longest_duration_is_counted() {
    let mut histogram = of_micros([1]);
    histogram.record(Duration::MAX);
    assert_eq!((histogram.count(), histogram.max()), (2, Duration::MAX));
}
