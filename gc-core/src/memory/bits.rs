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

/// How many runs of clear bits there are.
pub(super) fn count_gaps(bits: &[u64]) -> usize {
    let mut before = 1;
    let starts = |&word: &u64| !word & (word << 1 | std::mem::replace(&mut before, word >> 63));
    bits.iter()
        .map(starts)
        .map(|word| word.count_ones() as usize)
        .sum()
}

/// Takes the lowest run of set bits out of a word that has one, but at most `most` of them.
#[inline(always)]
pub(super) fn take_lowest_run(word: &mut u64, most: usize) -> Range<usize> {
    let start = word.trailing_zeros() as usize;
    let len = most.min((*word >> start).trailing_ones() as usize);
    *word ^= u64::MAX >> (64 - len) << start;
    start..start + len
}
