//! The traversal of all that the roots reach: breadth first, with no recursion and no marks.
//!
//! No barrier tells it of stores, so a thread can move a pointer from a place that it has yet to
//! read to one that it has read. It therefore reads everything again until it meets nothing new, up
//! to a few times. Whatever it reports was reachable at some moment of the walk.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use super::objects::Objects;
use super::{Gaps, Link, Object};
use crate::alloc::Space;
use crate::memory::Span;
use crate::roots::RootTable;
use crate::trace::{Address, Tracer};

/// A walk may meet twice the objects that the heap had counted at its start, and this many more.
const SPARE_OBJECTS: usize = 1 << 22;

/// Pointers that are checked together.
const BATCH: usize = 64;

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

pub(crate) trait Visitor {
    /// Sees each edge of an object's first reading, and of later ones each that discovers.
    fn edge(&mut self, edge: Edge) -> ControlFlow<()>;

    /// Sees, once, the bytes that an object owns outside the heap, or has a `Charge` for.
    fn charged(&mut self, _object: Object, _bytes: u64) {}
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
    let counted = space.usage.objects();
    let mut walk = Walk {
        visitor,
        objects: Objects::default(),
        most_objects: (2 * counted as usize + SPARE_OBJECTS).min(Objects::MOST),
        tracer: Tracer::new(),
        read: 0,
        values_by_key: HashMap::new(),
        locked: BTreeSet::new(),
        patience: effort.patience,
        outrun: false,
    };
    let _ = walk.run(roots, effort.passes);
    Gaps {
        locked_mutexes: walk.locked.len(),
        outrun: walk.outrun,
    }
}

/// Every address in it is covered by the promise made to [`walk`].
struct Walk<'a, V> {
    visitor: &'a mut V,
    /// Also the queue.
    objects: Objects,
    most_objects: usize,
    tracer: Tracer,
    /// Objects numbered below this have been read once, or are in `locked`.
    read: usize,
    /// Ephemerons' values, by the start of a key that has yet to be read.
    values_by_key: HashMap<Address, Vec<Address>>,
    /// Mutexes whose contents have never been read.
    locked: BTreeSet<Address>,
    patience: Duration,
    outrun: bool,
}

impl<V: Visitor> Walk<'_, V> {
    fn run(&mut self, roots: &RootTable, passes: usize) -> ControlFlow<()> {
        for pass in 0..passes {
            let known = self.objects.len();
            roots.scan(0..roots.chunk_count(), &mut self.tracer);
            self.follow_traced(None, pass == 0)?;
            self.retry_locked()?;
            self.read_again(known)?;
            self.read_new()?;
            self.wait_for_locked()?;
            if self.objects.len() == known {
                break;
            }
        }
        Continue(())
    }

    /// Reads the first `count` objects again. They seldom lead anywhere new, so their pointers are
    /// checked in batches, whose cache misses overlap.
    fn read_again(&mut self, count: usize) -> ControlFlow<()> {
        // Each object in the batch, and where its pointers end.
        let mut holders = Vec::new();
        for number in 0..count {
            let start = self.objects.start(number);
            // A mutex that has never been read is left to `retry_locked`.
            if !self.locked.contains(&start) && self.scan(start) {
                holders.push((start, self.tracer.edges.len()));
            }
            if holders.len() < BATCH && self.tracer.edges.len() < BATCH && number + 1 < count {
                continue;
            }
            let mut targets = std::mem::take(&mut self.tracer.edges);
            for (index, target) in targets.drain(..).enumerate() {
                if self.find(target).is_none() {
                    let (holder, _) = holders[holders.partition_point(|&(_, end)| end <= index)];
                    self.follow(self.find(holder), target, Link::Pointer, false)?;
                }
            }
            holders.clear();
            self.tracer.edges = targets;
            // The first reading took note of these.
            self.tracer.ephemerons.clear();
            self.tracer.contended.clear();
            self.tracer.external = 0;
        }
        Continue(())
    }

    fn read_new(&mut self) -> ControlFlow<()> {
        while self.read < self.objects.len() {
            let start = self.objects.start(self.read);
            self.read += 1;
            self.read_object(start)?;
            if !self.values_by_key.is_empty() {
                for value in self.values_by_key.remove(&start).into_iter().flatten() {
                    let key = self.find(start);
                    self.follow(key, value, Link::Ephemeron, true)?;
                }
            }
        }
        Continue(())
    }

    /// Tries each locked mutex in turn, since the holder of one may be waiting for us.
    fn wait_for_locked(&mut self) -> ControlFlow<()> {
        while !self.locked.is_empty() && !self.patience.is_zero() {
            let began = Instant::now();
            self.retry_locked()?;
            if self.read == self.objects.len() {
                std::thread::yield_now();
                self.patience = self.patience.saturating_sub(began.elapsed());
            }
            self.read_new()?;
        }
        Continue(())
    }

    fn retry_locked(&mut self) -> ControlFlow<()> {
        (std::mem::take(&mut self.locked).into_iter()).try_for_each(|mutex| self.read_object(mutex))
    }

    fn read_object(&mut self, start: Address) -> ControlFlow<()> {
        let owned = span_of(start).owned(span_of(start).index_of(start));
        if !self.scan(start) && owned == 0 {
            return Continue(());
        }
        if self.tracer.contended.pop().is_some() {
            self.locked.insert(start);
            return Continue(());
        }
        let object = self.find(start).expect("only numbered objects are read");
        let charged = std::mem::take(&mut self.tracer.external).saturating_add(owned);
        if charged > 0 {
            self.visitor.charged(object, charged);
        }
        while let Some((key, value)) = self.tracer.ephemerons.pop() {
            self.note_ephemeron(key, value)?;
        }
        self.follow_traced(Some(object), true)
    }

    /// Says whether the object's type has pointers.
    fn scan(&mut self, start: Address) -> bool {
        let span = span_of(start);
        let has_pointers = (span.info.has_pointers)();
        if has_pointers {
            // SAFETY: the object is whole, since it was published, and not freed. The type's own
            // scan takes a long slice in one go.
            unsafe { (span.info.scan)(start, &mut self.tracer) };
        }
        has_pointers
    }

    fn note_ephemeron(&mut self, key: Address, value: Address) -> ControlFlow<()> {
        if let Some(key) = self.find(key) {
            return self.follow(Some(key), value, Link::Ephemeron, true);
        }
        let key = span_of(key).start_of(key);
        self.values_by_key.entry(key).or_default().push(value);
        Continue(())
    }

    fn follow_traced(&mut self, from: Option<Object>, first_time: bool) -> ControlFlow<()> {
        let link = from.map_or(Link::Root, |_| Link::Pointer);
        let mut targets = std::mem::take(&mut self.tracer.edges);
        for target in targets.drain(..) {
            self.follow(from, target, link, first_time)?;
        }
        self.tracer.edges = targets;
        Continue(())
    }

    fn follow(
        &mut self,
        from: Option<Object>,
        target: Address,
        link: Link,
        first_time: bool,
    ) -> ControlFlow<()> {
        let (to, discovers) = match self.find(target) {
            Some(_) if !first_time => return Continue(()),
            Some(known) => (known, false),
            None if self.objects.len() == self.most_objects => {
                self.outrun = true;
                return Break(());
            }
            None => (self.objects.add(span_of(target), target), true),
        };
        self.visitor.edge(Edge {
            from,
            to,
            link,
            discovers,
        })
    }

    fn find(&self, address: Address) -> Option<Object> {
        self.objects.find(span_of(address), address)
    }
}

#[inline]
fn span_of<'walk>(address: Address) -> &'walk Span {
    // SAFETY: only a `Walk` calls this, and its addresses are in objects that outlast it.
    unsafe { Span::of(address) }
}
