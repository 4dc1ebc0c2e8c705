//! The traversal of all that the roots reach, with no recursion and no marks.
//!
//! No barrier tells it of stores, so a thread can move a pointer from a place that it has yet to
//! read to one that it has read. If threads have run, it therefore reads everything again until it
//! meets nothing new, up to a few times. Whatever it reports was reachable at some moment of the
//! walk.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::{swap, take};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use foldhash::fast::FixedState;

use super::objects::{Known, Objects};
use super::{Gaps, Link, Object};
use crate::alloc::Space;
use crate::memory::{Span, prefetch};
use crate::roots::RootTable;
use crate::trace::{Address, Tracer};

/// A walk may meet twice the objects that the heap had counted at its start, and this many more.
const SPARE_OBJECTS: usize = 1 << 22;

/// Objects whose cache misses overlap.
const BATCH: usize = 64;
const READ_AHEAD: usize = 16;

/// One reason why an object is alive.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// `None` for a root, and the key for an ephemeron's value.
    pub from: Option<Object>,
    pub to: Object,
    pub link: Link,
    /// Whether this is the first edge to `to`, which has then not been read yet.
    pub discovers: bool,
}

/// What a visitor is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// No edges, so the walk takes whatever order is quickest.
    Counts,
    /// Edges, breadth first. Those in a shared `Arc` come from the first owner that is read.
    Edges,
    /// The same, but each object is traced whole, which is not how the marker does it.
    WholeObjects,
}

pub(crate) trait Visitor {
    const DETAIL: Detail = Detail::WholeObjects;

    /// Sees each edge of an object's first reading, and of later ones each that discovers.
    fn edge(&mut self, _edge: Edge) -> ControlFlow<()> {
        Continue(())
    }

    /// Sees, once, the bytes that an object owns outside the heap, or has a `Charge` for.
    fn charged(&mut self, _object: Object, _bytes: u64) {}

    /// Sees, at the end, how many objects there were in each span, and the first of them.
    fn counted(&mut self, _first: Object, _objects: u64) {}
}

/// How hard a walk tries to keep up with running threads.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// The most times that an object is read. At least 1.
    pub passes: usize,
    /// How long it waits for locked mutexes, in all.
    pub patience: Duration,
}

/// Shows the visitor every object that the roots reach. A `Trace` that panics unwinds through it.
///
/// # Safety
///
/// Until it returns, nothing is freed that is reachable at any time during the call, and neither is
/// the key of a reachable ephemeron that has not been cleared.
pub(crate) unsafe fn walk(
    space: &Space,
    roots: &RootTable,
    effort: Effort,
    visitor: &mut impl Visitor,
) -> Gaps {
    // SAFETY: the caller's promise.
    unsafe { walk_until_still(space, roots, effort, visitor, || false) }
}

/// As [`walk`], given a way to ask whether no scope has been open since it last asked.
///
/// # Safety
///
/// As for `walk`.
pub(crate) unsafe fn walk_until_still<V: Visitor>(
    space: &Space,
    roots: &RootTable,
    effort: Effort,
    visitor: &mut V,
    was_still: impl Fn() -> bool,
) -> Gaps {
    let counted = space.usage.objects();
    let mut walk = Walk {
        visitor,
        objects: Objects::new(V::DETAIL != Detail::Counts),
        most_objects: (2 * counted as usize + SPARE_OBJECTS).min(Objects::MOST),
        tracer: Tracer::new(),
        unread: Vec::new(),
        claimed: HashSet::default(),
        values_by_key: HashMap::new(),
        locked: BTreeSet::new(),
        patience: effort.patience,
        outrun: false,
    };
    let _ = walk.run(roots, effort.passes, was_still);
    (walk.objects.by_span()).for_each(|(first, objects)| walk.visitor.counted(first, objects));
    Gaps {
        locked_mutexes: walk.locked.len(),
        outrun: walk.outrun,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    First,
    Again,
}

/// Every address in it is covered by the promise made to [`walk`].
struct Walk<'a, V> {
    visitor: &'a mut V,
    objects: Objects<'a>,
    most_objects: usize,
    tracer: Tracer,
    /// The starts of objects that have been met, and may lead somewhere or own something.
    unread: Vec<Address>,
    /// The shared `Arc`s that this pass has read.
    claimed: HashSet<Address, FixedState>,
    /// Ephemerons' values, by the start of a key that has yet to be read.
    values_by_key: HashMap<Address, Vec<Address>>,
    /// Mutexes whose contents have never been read.
    locked: BTreeSet<Address>,
    patience: Duration,
    outrun: bool,
}

impl<V: Visitor> Walk<'_, V> {
    /// If so, pointers can pile up in the tracer, since no one asks whose they were.
    const ONLY_COUNTS: bool = matches!(V::DETAIL, Detail::Counts);

    fn run(
        &mut self,
        roots: &RootTable,
        passes: usize,
        was_still: impl Fn() -> bool,
    ) -> ControlFlow<()> {
        was_still();
        let mut reading = Reading::First;
        for _ in 0..passes {
            let (count, known) = (self.objects.len(), self.objects.known());
            self.claimed.clear();
            self.tracer.recently_shared = Default::default();
            roots.scan(0..roots.chunk_count(), &mut self.tracer);
            self.follow_traced(None, reading)?;
            self.retry_locked()?;
            self.read_again(known)?;
            self.read_new()?;
            self.wait_for_locked()?;
            if self.objects.len() == count || was_still() {
                break;
            }
            reading = Reading::Again;
        }
        Continue(())
    }

    fn read_again(&mut self, mut known: Known) -> ControlFlow<()> {
        while let Some((span, first, mut bits)) = self.objects.next_known(&mut known) {
            while bits != 0 && span.scan.is_some() {
                let start = span.object(first + bits.trailing_zeros() as usize);
                bits &= bits - 1;
                // A mutex that has never been read is left to `retry_locked`.
                if self.locked.is_empty() || !self.locked.contains(&start) {
                    self.read(span, start, Reading::Again)?;
                }
            }
            self.follow_traced(None, Reading::Again)?;
        }
        Continue(())
    }

    fn read_new(&mut self) -> ControlFlow<()> {
        if Self::ONLY_COUNTS {
            return self.read_new_in_batches();
        }
        let mut level = Vec::new();
        while !self.unread.is_empty() {
            swap(&mut level, &mut self.unread);
            for (index, &start) in level.iter().enumerate() {
                (level.get(index + READ_AHEAD)).inspect(|&&soon| prefetch(soon));
                self.read_first(start)?;
            }
            level.clear();
        }
        Continue(())
    }

    /// The newest come first, which keeps the list short. One batch loads while another is read.
    fn read_new_in_batches(&mut self) -> ControlFlow<()> {
        let (mut loading, mut loaded) = (Vec::new(), Vec::new());
        while !self.unread.is_empty() || !loaded.is_empty() {
            let first = self.unread.len().saturating_sub(BATCH);
            loading.extend(self.unread.drain(first..).inspect(|&start| prefetch(start)));
            if loaded.is_empty() && first == 0 {
                // There is nothing to do meanwhile, as in a list.
                swap(&mut loading, &mut loaded);
            }
            for &start in &loaded {
                self.read_first(start)?;
            }
            self.follow_traced(None, Reading::First)?;
            loaded.clear();
            swap(&mut loading, &mut loaded);
        }
        Continue(())
    }

    /// Tries each locked mutex in turn, since the holder of one may be waiting for us.
    fn wait_for_locked(&mut self) -> ControlFlow<()> {
        while !self.locked.is_empty() && !self.patience.is_zero() {
            let began = crate::system::Instant::now();
            self.retry_locked()?;
            if self.unread.is_empty() {
                std::thread::yield_now();
                self.patience = self.patience.saturating_sub(began.elapsed());
            }
            self.read_new()?;
        }
        Continue(())
    }

    fn retry_locked(&mut self) -> ControlFlow<()> {
        (take(&mut self.locked).into_iter()).try_for_each(|mutex| self.read_first(mutex))?;
        self.follow_traced(None, Reading::First)
    }

    #[inline(always)]
    fn read_first(&mut self, start: Address) -> ControlFlow<()> {
        self.read(span_of(start), start, Reading::First)?;
        if !self.values_by_key.is_empty() {
            for value in self.values_by_key.remove(&start).into_iter().flatten() {
                self.follow(Some(start), value, Link::Ephemeron, Reading::First)?;
            }
        }
        Continue(())
    }

    #[inline(always)]
    fn read(&mut self, span: &Span, start: Address, reading: Reading) -> ControlFlow<()> {
        let scan = match V::DETAIL {
            Detail::WholeObjects => (span.info.has_pointers)().then_some(span.info.scan),
            _ => span.scan,
        };
        if let Some(scan) = scan {
            // SAFETY: the object is whole, since it was published, and outlasts the walk and its rests.
            unsafe { scan(start, &mut self.tracer) };
        }
        let tracer = &self.tracer;
        if tracer.rests.len() | tracer.contended.len() | tracer.ephemerons.len() != 0
            || tracer.external != 0
        {
            self.finish_reading(start, reading)?;
        }
        if Self::ONLY_COUNTS {
            return Continue(());
        }
        self.follow_traced(Some(start), reading)
    }

    /// Sees to all that an object has reported besides pointers.
    #[inline(never)]
    fn finish_reading(&mut self, start: Address, reading: Reading) -> ControlFlow<()> {
        while !self.tracer.rests.is_empty() {
            for mut rest in take(&mut self.tracer.rests).into_iter().map(Some) {
                while let Some(piece) = rest {
                    self.follow_traced(Some(start), reading)?;
                    rest = piece.resume(|shared| self.claimed.insert(shared), &mut self.tracer);
                }
            }
        }
        let charged = take(&mut self.tracer.external);
        let is_locked = self.tracer.contended.pop().is_some();
        if reading == Reading::Again {
            // The first reading took note of the rest.
            self.tracer.ephemerons.clear();
        } else if is_locked {
            self.locked.insert(start);
        } else if charged > 0 {
            let object = self.object_at(start);
            self.visitor.charged(object, charged);
        }
        while let Some((key, value)) = self.tracer.ephemerons.pop() {
            self.note_ephemeron(key, value)?;
        }
        Continue(())
    }

    fn note_ephemeron(&mut self, key: Address, value: Address) -> ControlFlow<()> {
        let span = span_of(key);
        if self.objects.has_met(span, span.index_of(key)) {
            return self.follow(Some(key), value, Link::Ephemeron, Reading::First);
        }
        let values = self.values_by_key.entry(span.start_of(key));
        values.or_default().push(value);
        Continue(())
    }

    #[inline]
    fn follow_traced(&mut self, from: Option<Address>, reading: Reading) -> ControlFlow<()> {
        if Self::ONLY_COUNTS {
            return self.meet_traced();
        }
        let link = from.map_or(Link::Root, |_| Link::Pointer);
        for index in 0..self.tracer.edges.len() {
            self.follow(from, self.tracer.edges[index], link, reading)?;
        }
        self.tracer.edges.clear();
        Continue(())
    }

    /// As `follow` for each pointer, but with no branch that depends on its target.
    fn meet_traced(&mut self) -> ControlFlow<()> {
        let (targets, mut kept) = (&mut self.tracer.edges[..], 0);
        let wants_leaves = !self.values_by_key.is_empty();
        for index in 0..targets.len() {
            let span = span_of(targets[index]);
            let slot = span.index_of(targets[index]);
            targets[kept] = span.object(slot);
            kept +=
                usize::from(self.objects.meet(span, slot) & (span.scan.is_some() | wants_leaves));
        }
        self.unread.extend_from_slice(&targets[..kept]);
        self.tracer.edges.clear();
        self.check_count()
    }

    #[inline(always)]
    fn check_count(&mut self) -> ControlFlow<()> {
        self.outrun = self.objects.len() > self.most_objects;
        if self.outrun { Break(()) } else { Continue(()) }
    }

    #[inline(always)]
    fn follow(
        &mut self,
        from: Option<Address>,
        target: Address,
        link: Link,
        reading: Reading,
    ) -> ControlFlow<()> {
        let span = span_of(target);
        let slot = span.index_of(target);
        let discovers = self.objects.meet(span, slot);
        if discovers {
            self.check_count()?;
            if span.scan.is_some() || !self.values_by_key.is_empty() {
                self.unread.push(span.object(slot));
            }
        }
        if Self::ONLY_COUNTS || !discovers && reading == Reading::Again {
            return Continue(());
        }
        let edge = Edge {
            from: from.map(|from| self.object_at(from)),
            to: self.objects.get(span, slot),
            link,
            discovers,
        };
        self.visitor.edge(edge)
    }

    #[inline]
    fn object_at(&mut self, address: Address) -> Object {
        let span = span_of(address);
        self.objects.get(span, span.index_of(address))
    }
}

#[inline]
fn span_of<'walk>(address: Address) -> &'walk Span {
    // SAFETY: only a `Walk` calls this, and its addresses are in objects that outlast it.
    unsafe { Span::of(address) }
}
