//! A node in the heap: two slots, kept in each of the ways that the library offers.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use gc_core::{
    Ephemeron, Gc, GcAny, GcCell, GcMap, GcMutex, GcOnce, GcVec, Mutator, Trace, Weak, WeakKeyMap,
    WeakValueMap, project,
};

use super::model::Id;

pub type Link<'gc> = Option<Gc<'gc, Node<'gc>>>;
type Pair<'gc> = [GcCell<Link<'gc>>; 2];

/// Long enough to be scanned in pieces.
const LONG_SLICE: usize = 1500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Cells,
    WideCells,
    Slice,
    Interior,
    Dynamic,
    Erased,
    Once,
    Mutex,
    Vec,
    Map,
    Weak,
    WeakValues,
    Ephemeron,
    WeakKeys,
}

pub const KINDS: [Kind; 14] = {
    use Kind::*;
    [
        Cells, WideCells, Slice, Interior, Dynamic, Erased, Once, Mutex, Vec, Map, Weak,
        WeakValues, Ephemeron, WeakKeys,
    ]
};

impl Kind {
    /// Whether slot 0 is a weak key, and slot 1 a value that lives as long as the key does.
    pub fn is_keyed(self) -> bool {
        matches!(self, Self::Ephemeron | Self::WeakKeys)
    }

    pub fn is_strong(self) -> bool {
        !self.is_keyed() && !matches!(self, Self::Weak | Self::WeakValues)
    }
}

/// Counts how often it is dropped. A node points to one, since spans with destructors never rewind.
#[derive(Trace)]
#[trace(no_pointers)]
pub struct Life(pub Arc<AtomicU32>);

impl Drop for Life {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}

#[derive(Trace)]
pub struct Node<'gc> {
    pub id: Id,
    life: Option<Gc<'gc, Life>>,
    slots: Slots<'gc>,
}

trait HasPair<'gc>: Send + Sync {
    fn pair(&self) -> &Pair<'gc>;
}
gc_core::rebrand_dyn!(<'gc> dyn HasPair<'gc>);

impl<'gc> HasPair<'gc> for (u8, Pair<'gc>) {
    fn pair(&self) -> &Pair<'gc> {
        &self.1
    }
}

type WeakSlot<'gc> = GcCell<Option<Weak<'gc, Node<'gc>>>>;

#[derive(Trace)]
enum Slots<'gc> {
    Cells(Pair<'gc>),
    WideCells([GcCell<(usize, Link<'gc>)>; 2]),
    Slice(Gc<'gc, [GcCell<Link<'gc>>]>),
    Interior(Gc<'gc, Pair<'gc>>),
    Dynamic(Gc<'gc, dyn HasPair<'gc> + 'gc>),
    Erased(GcAny<'gc>),
    Once([GcOnce<Gc<'gc, Node<'gc>>>; 2]),
    Mutex(GcMutex<'gc, Vec<Link<'gc>>>),
    Vec(Gc<'gc, GcVec<'gc, Link<'gc>>>),
    Map(Gc<'gc, GcMap<'gc, usize, Gc<'gc, Node<'gc>>>>),
    Weak([WeakSlot<'gc>; 2]),
    WeakValues(Gc<'gc, WeakValueMap<'gc, usize, Node<'gc>>>),
    Ephemeron(
        WeakSlot<'gc>,
        GcCell<Option<Ephemeron<'gc, Node<'gc>, Node<'gc>>>>,
    ),
    WeakKeys(
        WeakSlot<'gc>,
        Gc<'gc, WeakKeyMap<'gc, Node<'gc>, Node<'gc>>>,
    ),
}

impl<'gc> Node<'gc> {
    pub fn new(
        cx: &Mutator<'gc>,
        id: Id,
        kind: Kind,
        life: Option<Life>,
        mut first: Link<'gc>,
    ) -> Gc<'gc, Self> {
        // Kinds that can be born with a pointer take it here, and the others have it written.
        let mut take = || first.take();
        let pair = |first| [first, None].map(GcCell::new);
        let slots = match kind {
            Kind::Cells => Slots::Cells(pair(take())),
            Kind::WideCells => Slots::WideCells([(id, take()), (id, None)].map(GcCell::new)),
            Kind::Slice => {
                let len = if id.is_multiple_of(4) {
                    LONG_SLICE
                } else {
                    2 + id % 9
                };
                Slots::Slice(cx.alloc_slice_fn(len, |_| GcCell::new(take())))
            }
            Kind::Interior => {
                let whole = cx.alloc(([id; 9], pair(take())));
                Slots::Interior(project!(whole, .1))
            }
            Kind::Dynamic => {
                Slots::Dynamic(project!(cx.alloc((0u8, pair(take()))), as dyn HasPair<'gc> + 'gc))
            }
            Kind::Erased => Slots::Erased(cx.alloc_any(pair(take()))),
            Kind::Mutex => Slots::Mutex(GcMutex::new(cx, vec![take(), None])),
            Kind::Once => Slots::Once(Default::default()),
            Kind::Vec => Slots::Vec(cx.alloc(GcVec::new())),
            Kind::Map => Slots::Map(cx.alloc(GcMap::new())),
            Kind::Weak => Slots::Weak(Default::default()),
            Kind::WeakValues => Slots::WeakValues(cx.alloc(WeakValueMap::new())),
            Kind::Ephemeron => Slots::Ephemeron(GcCell::default(), GcCell::default()),
            Kind::WeakKeys => Slots::WeakKeys(GcCell::default(), cx.alloc(WeakKeyMap::new())),
        };
        let life = life.map(|life| cx.alloc(life));
        let node = cx.alloc(Self { id, life, slots });
        if first.is_some() {
            node.write(cx, 0, first);
        }
        node
    }

    /// The slot, if it is a one-word cell.
    fn cell(&self, slot: usize) -> &GcCell<Link<'gc>> {
        match &self.slots {
            Slots::Cells(pair) => &pair[slot],
            Slots::Slice(cells) => &cells[slot * (cells.len() - 1)],
            Slots::Interior(pair) => &pair[slot],
            Slots::Dynamic(object) => &object.pair()[slot],
            Slots::Erased(any) => &Gc::as_ref(any.downcast::<Pair>().expect("it was a pair"))[slot],
            _ => unreachable!("the other kinds have no such cell"),
        }
    }

    pub fn read(&self, cx: &Mutator<'gc>, slot: usize) -> Link<'gc> {
        let upgrade = |weak: &WeakSlot<'gc>| weak.get()?.upgrade(cx);
        match &self.slots {
            Slots::WideCells(cells) => {
                let (owner, link) = cells[slot].get();
                assert_eq!(owner, self.id, "a wide cell changed");
                link
            }
            Slots::Once(cells) => cells[slot].get().copied(),
            Slots::Mutex(mutex) => mutex.lock(cx)[slot],
            Slots::Vec(vec) => vec.get(slot)?,
            Slots::Map(map) => map.get(&slot),
            Slots::Weak(cells) => upgrade(&cells[slot]),
            Slots::WeakValues(map) => map.get(cx, &slot),
            Slots::Ephemeron(key, _) | Slots::WeakKeys(key, _) if slot == 0 => upgrade(key),
            Slots::Ephemeron(_, pair) => Some(pair.get()?.upgrade(cx)?.1),
            Slots::WeakKeys(key, map) => map.get(cx, upgrade(key)?),
            _ => self.cell(slot).get(),
        }
    }

    pub fn write(&self, cx: &Mutator<'gc>, slot: usize, link: Link<'gc>) {
        let downgrade = |cell: &WeakSlot<'gc>| cell.set(cx, link.map(|node| cx.downgrade(node)));
        match (&self.slots, link) {
            (Slots::WideCells(cells), _) => cells[slot].set(cx, (self.id, link)),
            (Slots::Once(cells), Some(node)) => _ = cells[slot].set(cx, node),
            (Slots::Once(_), None) => {}
            (Slots::Mutex(mutex), _) => mutex.lock(cx)[slot] = link,
            (Slots::Vec(vec), None) if vec.len() == slot + 1 => _ = vec.pop(cx),
            (Slots::Vec(vec), _) => {
                (vec.len()..=slot).for_each(|_| _ = vec.push(cx, None));
                vec.set(cx, slot, link);
            }
            (Slots::Map(map), Some(node)) => _ = map.insert(cx, slot, node),
            (Slots::Map(map), None) => _ = map.remove(cx, &slot),
            (Slots::Weak(cells), _) => downgrade(&cells[slot]),
            (Slots::WeakValues(map), Some(node)) => _ = map.insert(cx, slot, node),
            (Slots::WeakValues(map), None) => _ = map.remove(cx, &slot),
            (Slots::Ephemeron(key, _) | Slots::WeakKeys(key, _), _) if slot == 0 => {
                self.write(cx, 1, None);
                downgrade(key);
            }
            (Slots::Ephemeron(_, pair), _) => {
                let both = link.and_then(|value| Some((self.read(cx, 0)?, value)));
                pair.set(cx, both.map(|(key, value)| Ephemeron::new(cx, key, value)));
            }
            (Slots::WeakKeys(_, map), _) => match (self.read(cx, 0), link) {
                (Some(key), Some(value)) => _ = map.insert(cx, key, value),
                (Some(key), None) => _ = map.remove(cx, key),
                (None, _) => {}
            },
            _ => self.cell(slot).set(cx, link),
        }
    }
}
