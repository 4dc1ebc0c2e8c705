//! One seed's heap and threads, and what a thread does between scopes.

use std::sync::Barrier;
use std::thread;

use gc_core::{GcMutex, Gogc, Heap, Phase, Stash};
use parking_lot::Mutex;

use crate::baton::Baton;
use crate::dice::Dice;
use crate::node::{Link, Register, Slots, WeakLink, contents};
use crate::operation::{Operation, Outlets};
use crate::safepoints;
use crate::scope::{AnyScope, Place, Scope};
use crate::sharing::Offers;
use crate::tally::{Event, Tally};

/// After this many, each thread finishes its scope and stops.
const TURNS: u64 = 3000;
pub const ROOTS: usize = 4;

pub struct World {
    pub heap: Heap,
    pub dice: Dice,
    pub nodes: Register,
    pub roots: Mutex<[Option<Stash<Link<'static>>>; ROOTS]>,
    pub weak_roots: Mutex<[Option<Stash<WeakLink<'static>>>; ROOTS]>,
    /// Mutexes that every scope can reach.
    pub mutexes: Stash<[GcMutex<'static, Slots<'static>>; 2]>,
    pub offers: Offers,
    pub operations: Vec<Operation>,
    baton: Baton,
    /// How many turns a thread keeps the baton for, on average.
    streak: usize,
    /// How many chances to start a cycle go by, on average. Most rewinding happens between cycles.
    rest: usize,
    /// One cycle in this many is whole.
    wholes: usize,
    /// One scope in this many is a run of safepoints.
    attaching: usize,
    tally: Mutex<Tally>,
}

impl World {
    pub fn run(seed: u64) -> Tally {
        let dice = Dice::new(seed);
        let threads = dice.pick(&[3, 3, 4, 5]);
        // The collector then works only when the thread with the baton has it do so.
        let heap = Heap::builder().workers(0).gogc(Gogc::Off).build();
        let world = Self {
            mutexes: heap
                .enter(|cx| cx.stash([(); 2].map(|()| GcMutex::new(cx, Slots::default())))),
            heap,
            nodes: Register::default(),
            roots: Mutex::default(),
            weak_roots: Mutex::default(),
            offers: Offers::default(),
            operations: Operation::bag(&dice),
            baton: Baton::new(threads),
            streak: dice.pick(&[2, 4, 10]),
            rest: dice.pick(&[1, 1, 2, 2, 100]),
            wholes: dice.pick(&[1, 3, 20]),
            attaching: dice.pick(&[2, 10, 1000, 1000]),
            tally: Mutex::default(),
            dice,
        };

        // An exiting thread detaches from the heap, out of turn, so none exits until all are done.
        let (retired, counted) = (Barrier::new(threads + 1), Barrier::new(threads + 1));
        let tally = thread::scope(|spawner| {
            for thread in 0..threads {
                let (world, retired, counted) = (&world, &retired, &counted);
                spawner.spawn(move || {
                    world.take_turns(thread);
                    retired.wait();
                    counted.wait();
                });
            }
            retired.wait();
            let tally = world.final_tally();
            counted.wait();
            tally
        });
        world.heap.collect();
        world.audit();
        tally
    }

    fn final_tally(&self) -> Tally {
        let (mut tally, stats) = (self.tally.lock().clone(), self.heap.stats());
        tally.add(Event::CycleEnded, stats.cycles);
        tally.add(Event::MinorCycleEnded, stats.minor_cycles);
        tally.add(Event::ByteRewound, stats.rewound_bytes);
        tally.add(Event::WitnessDropped, self.nodes.dropped() as u64);
        tally
    }

    fn take_turns(&self, thread: usize) {
        self.baton.wait(thread);
        let place = Place {
            thread,
            depth: 0,
            in_child: false,
            outlets: Outlets::for_a_thread(&self.dice),
        };
        while self.tally.lock().get(Event::Turn) < TURNS {
            self.pause(thread);
            // One thread opens no scope, so that the collector gets on while all the rest are in one.
            if thread == 0 || self.dice.one_in(3) {
                self.step_collector();
            } else if place.outlets.allow(Operation::Join) && self.dice.one_in(2) {
                self.offers.join(place, &mut ());
            } else {
                self.enter(place, &mut ());
            }
        }
        self.baton.retire(thread, &self.dice);
    }

    fn step_collector(&self) {
        if self.heap.phase() == Phase::Off && self.dice.one_in(self.rest) {
            // What the last cycle missed shows only once it is swept, and before it is unlinked.
            while self.heap.phase() == Phase::Off && self.heap.step_once(usize::MAX) {}
            self.audit();
            if self.dice.one_in(self.wholes) {
                self.heap.request_collection();
            } else {
                self.heap.request_minor_collection();
            }
        }
        for _ in 0..self.dice.pick(&[1, 1, 3, 20]) {
            self.heap.step_once(self.dice.pick(&[1, 2, 8, 1000]));
        }
    }

    /// Checks all that the roots reach.
    fn audit(&self) {
        self.heap.enter(|cx| {
            let mut links =
                Vec::from_iter(self.roots.lock().iter().flatten().map(|root| root.get(cx)));
            for mutex in self.mutexes.get(cx) {
                links.extend(contents(cx, mutex));
            }
            self.nodes.check_all(cx, links);
        });
    }

    /// Opens a scope with a brand of its own, or a run of them, and runs it to its end.
    pub fn enter(&self, place: Place, outer: &mut dyn AnyScope) {
        if self.dice.one_in(self.attaching) {
            return safepoints::attach(self, place, outer);
        }
        self.heap
            .enter(|cx| _ = Scope::run(self, cx, place.deeper(), outer, Vec::new()));
    }

    /// Ends a turn. Other threads may take any number before this returns.
    pub fn pause(&self, thread: usize) {
        self.note(Event::Turn);
        if self.dice.one_in(self.streak) {
            self.baton.pass(thread, &self.dice);
        }
    }

    pub fn note(&self, event: Event) {
        self.note_if(true, event);
    }

    pub fn note_if(&self, happened: bool, event: Event) {
        self.tally.lock().add(event, happened.into());
    }
}
