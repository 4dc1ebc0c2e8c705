//! Which of a pool's threads sits in which seat. All of it is under the pool's lock.
//!
//! A woken seat with no thread joins a queue. It gets a free thread, or a new one up to the bound,
//! or one that sleeps in another seat, or else the next whose shift ends. A user's code may block
//! them all, so while the queue stands still the pool grows past its bound.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::{forget, replace, take};
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle, Thread, ThreadId};
use std::time::{Duration, Instant};

use crate::process::{fork, this_thread};
use crate::sync::{AcqRel, Flag, Moment};

/// How long the queue stands still before the busy threads are taken to be stuck.
const STUCK: Duration = Duration::from_millis(20);

pub(super) struct Seat<H> {
    heap: Weak<H>,
    pub index: usize,
    /// How many threads its heap would have the pool run at once.
    bound: usize,
    pub memo: Moment,
    is_woken: AtomicBool,
    /// These change under the lock. A seat is refused if it waits in a pool with no thread.
    is_closed: Flag,
    is_refused: Flag,
}

impl<H> Seat<H> {
    pub fn new(heap: Weak<H>, index: usize, bound: usize) -> Self {
        let (memo, is_woken, is_closed, is_refused) = Default::default();
        Self {
            heap,
            index,
            bound,
            memo,
            is_woken,
            is_closed,
            is_refused,
        }
    }

    /// Says whether that is news, which the roster must be told.
    pub fn wake(&self) -> bool {
        // Pairs with `take_wake`: the thread sees the work of every waker, news or not.
        !self.is_woken.swap(true, AcqRel)
    }

    pub fn take_wake(&self) -> bool {
        self.is_woken.swap(false, AcqRel)
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.get()
    }

    pub fn is_served(&self) -> bool {
        !self.is_closed() && !self.is_refused.get()
    }

    fn key(&self) -> Key {
        std::ptr::from_ref(self).addr()
    }
}

type Key = usize;

/// A seat that has been woken at some time, and is open or still has its thread.
struct Place<H> {
    seat: Arc<Seat<H>>,
    stage: Stage,
    /// Whoever closed it waits for this to be dropped.
    waiter: Option<Sender<()>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// With its alarm.
    Vacant(Option<Instant>),
    Queued,
    /// By the thread of this number.
    Taken(u64),
}

/// A thread of the pool.
struct Hand {
    handle: JoinHandle<()>,
    /// As `this_thread` gives it, once it has taken a seat.
    number: u64,
    state: State,
    seated: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Free,
    /// On its way to the queue.
    Called,
    Busy,
    /// Asleep in its seat.
    Dozing,
}

pub(super) enum Duty {
    Serve { others: usize },
    Watch,
}

pub(super) enum Next<H> {
    Serve(Arc<Seat<H>>, Arc<H>),
    Sleep(Option<Instant>),
    Exit,
}

pub(super) enum Doze {
    Work,
    Sleep,
    Leave,
}

pub(super) struct Roster<H> {
    /// Of the process whose threads these are.
    generation: u64,
    bound: usize,
    places: BTreeMap<Key, Place<H>>,
    /// It may have the keys of seats that have closed since.
    queue: VecDeque<Key>,
    alarms: BTreeSet<(Instant, Key)>,
    hands: Vec<Hand>,
    /// When the queue will have stood still for too long, and whether it has.
    stuck_at: Option<Instant>,
    is_stuck: bool,
    /// Started once there is something to watch for.
    watcher: Option<JoinHandle<()>>,
    watcher_wakes: Option<Instant>,
    to_unpark: Vec<Thread>,
}

impl<H> Roster<H> {
    pub const fn new() -> Self {
        Self {
            generation: 0,
            bound: 0,
            places: BTreeMap::new(),
            queue: VecDeque::new(),
            alarms: BTreeSet::new(),
            hands: Vec::new(),
            stuck_at: None,
            is_stuck: false,
            watcher: None,
            watcher_wakes: None,
            to_unpark: Vec::new(),
        }
    }

    fn count(&self, counts: impl Fn(&Hand) -> bool) -> usize {
        self.hands.iter().filter(|hand| counts(hand)).count()
    }

    fn find(&self, state: State) -> Option<usize> {
        self.hands.iter().position(|hand| hand.state == state)
    }

    fn own_hand(&self) -> Option<usize> {
        let id = thread::current().id();
        self.hands.iter().position(|hand| is(&hand.handle, id))
    }

    fn unpark(&mut self, hand: usize, state: State) {
        self.hands[hand].state = state;
        (self.to_unpark).push(self.hands[hand].handle.thread().clone());
    }

    /// Whether more seats wait than threads are on their way.
    pub fn is_crowded(&self) -> bool {
        !self.queue.is_empty() && self.queue.len() > self.count(|hand| hand.state == State::Called)
    }

    pub fn rouse(&mut self, seat: &Arc<Seat<H>>) {
        if seat.is_closed() {
            return;
        }
        self.bound = self.bound.max(seat.bound);
        self.places.entry(seat.key()).or_insert_with(|| Place {
            seat: seat.clone(),
            stage: Stage::Vacant(None),
            waiter: None,
        });
        self.call_to(seat.key());
    }

    /// Wakes the seat's thread, or queues it for one.
    fn call_to(&mut self, key: Key) {
        let place = self.places.get_mut(&key).expect("the seat has a place");
        match place.stage {
            Stage::Vacant(alarm) => {
                alarm.inspect(|&alarm| _ = self.alarms.remove(&(alarm, key)));
                place.stage = Stage::Queued;
                self.queue.push_back(key);
            }
            Stage::Queued => {}
            Stage::Taken(number) => {
                let sleeps = |hand: &Hand| (hand.number, hand.state) == (number, State::Dozing);
                if let Some(hand) = self.hands.iter().position(sleeps) {
                    self.unpark(hand, State::Busy);
                }
            }
        }
    }

    /// For a thread with no seat.
    pub fn take_seat(&mut self) -> Next<H> {
        let (Some(own), now) = (self.own_hand(), Instant::now()) else {
            return Next::Exit;
        };
        self.hands[own].state = State::Free;
        if self.count(|hand| hand.state != State::Busy || now < hand.seated + STUCK) > self.bound {
            self.hands.remove(own);
            return Next::Exit;
        }
        while let Some(key) = self.queue.pop_front() {
            if let Some(place) = self.places.get_mut(&key)
                && place.stage == Stage::Queued
                && let Some(heap) = place.seat.heap.upgrade()
            {
                let hand = &mut self.hands[own];
                (hand.number, hand.state, hand.seated) = (this_thread(), State::Busy, now);
                (place.stage, self.stuck_at) = (Stage::Taken(hand.number), None);
                place.seat.take_wake();
                place.seat.is_refused.set(false);
                return Next::Serve(place.seat.clone(), heap);
            }
        }
        Next::Sleep(None)
    }

    /// For a seated thread that has nothing to do `until` then.
    pub fn doze(&mut self, seat: &Seat<H>, until: Option<Instant>) -> Doze {
        let Some(own) = (self.own_hand()).filter(|&own| self.hands[own].state != State::Called)
        else {
            return Doze::Leave;
        };
        self.hands[own].state = State::Busy;
        if seat.take_wake() || until.is_some_and(|until| until <= Instant::now()) {
            return Doze::Work;
        }
        let idle = self.count(|hand| matches!(hand.state, State::Free | State::Dozing));
        if seat.is_closed() || self.is_crowded() || idle >= self.bound {
            return Doze::Leave;
        }
        self.hands[own].state = State::Dozing;
        Doze::Sleep
    }

    /// This thread has more to do before it vacates, so the queue must not count on it.
    pub fn linger(&mut self) {
        if let Some(own) = self.own_hand() {
            self.hands[own].state = State::Busy;
        }
    }

    /// Ends this thread's shift. The seat wants another when it is woken, or when it `resumes`.
    pub fn vacate(&mut self, seat: &Seat<H>, resumes: Option<Instant>) {
        let key = seat.key();
        match self.own_hand() {
            // It will not be back, so it must not be counted on.
            Some(own) if thread::panicking() => _ = self.hands.remove(own),
            Some(own) => self.hands[own].state = State::Called,
            None => {}
        }
        if seat.is_closed() {
            if (self.places.remove(&key)).is_some_and(|place| place.waiter.is_none()) {
                self.dismiss_if_unused();
            }
        } else if let Some(place) = self.places.get_mut(&key) {
            place.stage = Stage::Vacant(resumes);
            if thread::panicking() {
                // Another shift might only panic again, so it waits to be woken.
                place.stage = Stage::Vacant(None);
                seat.take_wake();
            } else if seat.take_wake() || resumes.is_some_and(|time| time <= Instant::now()) {
                self.call_to(key);
            } else {
                self.alarms.extend(resumes.map(|alarm| (alarm, key)));
            }
        }
    }

    /// The `waiter` is dropped once the seat has no thread.
    pub fn close(&mut self, seat: &Seat<H>, waiter: Option<Sender<()>>) {
        let key = seat.key();
        seat.is_closed.set(true);
        let Some(place) = self.places.get_mut(&key) else {
            return;
        };
        if let Stage::Taken(_) = place.stage {
            place.waiter = waiter;
            return self.call_to(key);
        }
        if let Stage::Vacant(Some(alarm)) = place.stage {
            self.alarms.remove(&(alarm, key));
        }
        self.places.remove(&key);
    }

    /// If no seat is left, tells every thread to exit, and returns them.
    pub fn dismiss_if_unused(&mut self) -> Vec<JoinHandle<()>> {
        if !self.places.is_empty() {
            return Vec::new();
        }
        let old = self.start_afresh();
        let hands = old.hands.into_iter().map(|hand| hand.handle);
        let all: Vec<_> = hands.chain(old.watcher).collect();
        self.to_unpark = all.iter().map(|handle| handle.thread().clone()).collect();
        all
    }

    fn start_afresh(&mut self) -> Self {
        let old = replace(self, Self::new());
        self.generation = fork::generation();
        old
    }

    /// For the watcher.
    pub fn watch(&mut self) -> Next<H> {
        let (id, now) = (thread::current().id(), Instant::now());
        if !self.watcher.as_ref().is_some_and(|handle| is(handle, id)) {
            return Next::Exit;
        }
        while let Some(&(_, key)) = self.alarms.first().filter(|(alarm, _)| *alarm <= now) {
            self.call_to(key);
        }
        self.is_stuck = self.stuck_at.take_if(|time| *time <= now).is_some();
        self.watcher_wakes = self.next_look();
        Next::Sleep(self.watcher_wakes)
    }

    fn next_look(&self) -> Option<Instant> {
        let alarm = self.alarms.first().map(|&(alarm, _)| alarm);
        alarm.into_iter().chain(self.stuck_at).min()
    }

    /// Finds threads for the queue and the alarms, and returns those to unpark.
    pub fn staff(&mut self, hire: impl Fn(Duty) -> Option<JoinHandle<()>>) -> Vec<Thread> {
        while self.is_crowded() && self.call_hand(&hire) {}
        let stuck_at = || self.stuck_at.unwrap_or_else(|| Instant::now() + STUCK);
        (self.stuck_at, self.is_stuck) = (self.is_crowded().then(stuck_at), false);
        if self.hands.is_empty() {
            let waiting = self.queue.iter().filter_map(|key| self.places.get(key));
            waiting.for_each(|place| place.seat.is_refused.set(true));
        }
        if let Some(look) = self.next_look()
            && self.watcher_wakes.is_none_or(|wakes| look < wakes)
        {
            self.watcher = self.watcher.take().or_else(|| hire(Duty::Watch));
            if let Some(watcher) = &self.watcher {
                self.watcher_wakes = Some(look);
                self.to_unpark.push(watcher.thread().clone());
            }
        }
        take(&mut self.to_unpark)
    }

    /// Sends one more thread to the queue, and says whether there was one.
    fn call_hand(&mut self, hire: impl Fn(Duty) -> Option<JoinHandle<()>>) -> bool {
        let (free, others) = (self.find(State::Free), self.hands.len());
        if free.is_none()
            && (others < self.bound || take(&mut self.is_stuck))
            && let Some(handle) = hire(Duty::Serve { others })
        {
            self.hands.push(Hand {
                handle,
                number: 0,
                state: State::Called,
                seated: Instant::now(),
            });
            return true;
        }
        let hand = free.or_else(|| self.find(State::Dozing));
        (hand.inspect(|&hand| self.unpark(hand, State::Called))).is_some()
    }

    /// Forgets the threads that a fork has left behind, and gives up their counts of heaps. Each heap
    /// wakes its seats again when it is first used.
    pub fn follow_fork(&mut self) {
        if self.generation == fork::generation() {
            return;
        }
        let old = self.start_afresh();
        let survivor = fork::survivor_since(old.generation);
        forget(old.watcher);
        for hand in old.hands {
            if Some(hand.number) == survivor {
                self.hands.push(hand);
            } else {
                forget(hand);
            }
        }
        for (key, place) in old.places {
            match (place.stage, survivor) {
                (Stage::Taken(number), Some(survivor)) if number == survivor => {
                    self.bound = place.seat.bound;
                    self.places.insert(key, place);
                    continue;
                }
                (Stage::Taken(_), Some(_)) if !place.seat.is_closed() => {
                    // SAFETY: that thread owned a count. So does the owner, as the seat is open.
                    unsafe { Arc::decrement_strong_count(place.seat.heap.as_ptr()) };
                }
                _ => {}
            }
            // Its channel may have been in use.
            forget(place.waiter);
        }
    }
}

fn is(handle: &JoinHandle<()>, id: ThreadId) -> bool {
    handle.thread().id() == id
}
