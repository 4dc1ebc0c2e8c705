//! Runs of bits, which say which slots of a span are in use.

use std::ops::Range;

/// The first index in `within` whose bit is `set`, or its end.
#[inline]
pub(super) fn find_bit(bits: &[u64], within: Range<usize>, set: bool) -> usize {
    let invert = if set { 0 } else { u64::MAX };
    let mut at = within.start;
    while at < within.end {
        let ahead = (bits[at / 64] ^ invert) >> (at % 64);
        if ahead != 0 {
            return within.end.min(at + ahead.trailing_zeros() as usize);
        }
        at = (at | 63) + 1;
    }
    within.end
}

#[inline]
pub(super) fn flip_bits(bits: &mut [u64], mut range: Range<usize>) {
    while !range.is_empty() {
        let count = range.len().min(64 - range.start % 64);
        bits[range.start / 64] ^= u64::MAX >> (64 - count) << (range.start % 64);
        range.start += count;
    }
}
