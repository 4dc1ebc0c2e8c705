//! Each thread's seeded choices.

use crate::workloads::SplitMix;

pub struct Dice(SplitMix);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix(seed))
    }

    /// Dice for another thread.
    pub fn fork(&mut self) -> Self {
        Self::new(self.draw())
    }

    pub fn draw(&mut self) -> u64 {
        self.0.draw()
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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_threads_of_nearby_seeds_share_a_draw() {
        let mut seen = HashSet::new();
        for seed in 0..16 {
            let mut main = Dice::new(seed);
            let forks = [(); 8].map(|()| main.fork());
            for (thread, mut dice) in forks.into_iter().chain([main]).enumerate() {
                let is_new = (0..100).all(|_| seen.insert(dice.draw()));
                assert!(is_new, "thread {thread} of seed {seed} repeats another");
            }
        }
    }

    #[test]
    fn a_seed_fixes_each_threads_draws() {
        let first_draw = || Dice::new(7).fork().draw();
        assert_eq!(first_draw(), first_draw());
    }
}
