//! Each thread's seeded choices.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Dice for another thread.
    pub fn fork(&mut self) -> Self {
        Self::new(self.draw())
    }

    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.0)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.draw() % limit as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// A length from 1 to `2^doublings`. Each doubling is half as likely as the one before.
    pub fn length(&mut self, doublings: u32) -> usize {
        let scale = (3 + self.draw().trailing_zeros()).min(doublings);
        1 + self.below(1 << scale)
    }
}
