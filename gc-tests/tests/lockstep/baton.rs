//! Lets one thread run at a time.

use parking_lot::{Condvar, Mutex};

use crate::dice::Dice;

pub struct Baton {
    state: Mutex<State>,
    /// One for each thread.
    turn: Vec<Condvar>,
}

struct State {
    holder: usize,
    running: Vec<usize>,
}

impl Baton {
    /// Thread 0 starts with it.
    pub fn new(threads: usize) -> Self {
        let running = (0..threads).collect();
        Self {
            state: Mutex::new(State { holder: 0, running }),
            turn: (0..threads).map(|_| Condvar::new()).collect(),
        }
    }

    pub fn wait(&self, thread: usize) {
        self.turn[thread].wait_while(&mut self.state.lock(), |state| state.holder != thread);
    }

    /// Hands it to any running thread, and waits to get it back.
    pub fn pass(&self, thread: usize, dice: &Dice) {
        self.hand_on(dice);
        self.wait(thread);
    }

    /// Hands it on for good.
    pub fn retire(&self, thread: usize, dice: &Dice) {
        self.state.lock().running.retain(|&other| other != thread);
        self.hand_on(dice);
    }

    fn hand_on(&self, dice: &Dice) {
        let mut state = self.state.lock();
        if !state.running.is_empty() {
            state.holder = dice.pick(&state.running);
            self.turn[state.holder].notify_one();
        }
    }
}
