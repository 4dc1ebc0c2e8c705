//! The ordered maps that all threads share. Runs of keys come and go, so that nodes split and merge
//! and tables are rebuilt, around a few keys that stay and that every search must find.

use gc_core::{Gc, GcBTreeMap, GcIndexMap, Mutator, Trace};

use super::dice::Dice;
use super::node::seal;

const KEYS: u64 = 4096;
/// The multiples of this are never removed.
const FIXED: u64 = 256;

/// Keys and values are objects that nothing else holds. A value is the seal of its key.
type Word<'gc> = Gc<'gc, u64>;

#[derive(Trace)]
pub struct OrderedMaps<'gc> {
    sorted: GcBTreeMap<'gc, Word<'gc>, Word<'gc>>,
    indexed: GcIndexMap<'gc, Word<'gc>, Word<'gc>>,
}

fn checked((key, value): (&Word<'_>, Word<'_>)) -> u64 {
    assert!(
        *value == seal(**key),
        "an ordered map's key or value was freed"
    );
    **key
}

fn is_fixed(key: &u64) -> bool {
    key.is_multiple_of(FIXED)
}

impl<'gc> OrderedMaps<'gc> {
    pub fn new(cx: &Mutator<'gc>) -> Self {
        let entries = || {
            (0..KEYS)
                .filter(is_fixed)
                .map(|key| (cx.alloc(key), cx.alloc(seal(key))))
        };
        Self {
            sorted: GcBTreeMap::from_iter_in(cx, entries()),
            indexed: GcIndexMap::from_iter_in(cx, entries()),
        }
    }

    pub fn play(&self, cx: &Mutator<'gc>, dice: &mut Dice) {
        let start = dice.draw() % KEYS;
        let run = start..KEYS.min(start + 1 + dice.draw() % 96);
        match dice.below(64) {
            0 => self.check_order(),
            1 if dice.one_in(4) => {
                self.sorted
                    .retain(cx, |key, _| is_fixed(key) || **key >= KEYS);
                self.indexed.retain(cx, |key, _| is_fixed(key));
            }
            2..10 => self.check_around(start - start % FIXED),
            10..14 => self.push_and_pop(cx, start),
            14..40 => {
                for key in run {
                    let value = || cx.alloc(seal(key));
                    self.sorted.insert(cx, cx.alloc(key), value());
                    self.indexed.insert(cx, cx.alloc(key), value());
                }
            }
            _ => {
                for key in run.filter(|key| !is_fixed(key)) {
                    let removed = [
                        self.sorted.remove_entry(cx, &key),
                        self.indexed.remove_entry(cx, &key),
                    ];
                    let mut keys = removed.into_iter().flatten().map(checked);
                    assert!(keys.all(|found| found == key), "a map removed another key");
                }
            }
        }
    }

    /// Each thread pops only after it has added a key of its own above the others.
    fn push_and_pop(&self, cx: &Mutator<'gc>, offset: u64) {
        let key = KEYS + offset;
        let old = (self.sorted).insert(cx, cx.alloc(key), cx.alloc(seal(key)));
        if old.is_none() {
            let popped = self.sorted.pop_last(cx).map(checked);
            assert!(popped >= Some(KEYS), "`pop_last` passed over a key");
        }
    }

    fn check_around(&self, fixed: u64) {
        let found = [
            self.sorted.get_key_value(&fixed),
            self.sorted.range(fixed..).next(),
            self.sorted.range(..=fixed).next_back(),
            self.indexed.get_key_value(&fixed),
        ];
        assert!(
            found.map(|entry| entry.map(checked)) == [Some(fixed); 4],
            "an ordered map hid key {fixed}"
        );
        let next = self
            .indexed
            .next_after(&fixed)
            .map(|next| next.map(checked));
        assert!(
            fixed + FIXED == KEYS || next == Ok(Some(fixed + FIXED)),
            "the key after {fixed} was {next:?}"
        );
    }

    fn check_order(&self) {
        let up: Vec<u64> = self.sorted.iter().map(checked).collect();
        let mut down: Vec<u64> = self.sorted.iter().rev().map(checked).collect();
        down.reverse();
        let is_ascending = |keys: &[u64]| keys.is_sorted_by(|a, b| a < b);
        assert!(
            is_ascending(&up) && is_ascending(&down),
            "keys came out of order"
        );
        for mut keys in [up, down, self.indexed.iter().map(checked).collect()] {
            keys.retain(|key| is_fixed(key) && *key < KEYS);
            assert!(
                keys.into_iter().eq((0..KEYS).filter(is_fixed)),
                "a key that stayed did not come exactly once"
            );
        }
    }
}
