//! What a node owns: one object of each kind that the heap has, behind each kind of pointer.
//!
//! Each carries its node's id, and most can hold links.

use gc_core::{Gc, GcAny, GcCell, GcMutex, GcOnce, GcSlice, GcStr, Late, Mutator, Trace, project};

use super::containers::Bag;
use super::dice::Dice;
use super::node::{Link, Node, Slot, exchange, seal};
use super::watcher::Watcher;

const MOST_LOCKED: usize = 6;

#[derive(Trace, Clone, Copy)]
pub enum Cargo<'gc> {
    Nothing,
    Text(GcStr<'gc>),
    /// From a few bytes to a large object.
    Words(Gc<'gc, [u64]>),
    /// Some are long enough to be scanned in pieces.
    Row(GcSlice<'gc, Slot<'gc>, u64>),
    Interior(Gc<'gc, Pocket<'gc>>),
    Erased(GcAny<'gc>),
    Dynamic(Gc<'gc, dyn HasPocket<'gc> + 'gc>),
    /// Too wide for the processor, so it takes a lock.
    Wide(Gc<'gc, GcCell<(u64, Option<Link<'gc>>)>>),
    Locked(GcMutex<'gc, (u64, Vec<Link<'gc>>)>),
    Once(Gc<'gc, (u64, GcOnce<Link<'gc>>)>),
    Itself(Late<'gc, Node<'gc>>),
    Watcher(Gc<'gc, Watcher<'gc>>),
    Bag(Gc<'gc, Bag<'gc>>),
}

#[derive(Trace)]
pub struct Pocket<'gc> {
    owner: u64,
    slot: Slot<'gc>,
}

pub trait HasPocket<'gc>: Send + Sync {
    fn pocket(&self) -> &Pocket<'gc>;
}
gc_core::rebrand_dyn!(<'gc> dyn HasPocket<'gc>);

impl<'gc> HasPocket<'gc> for (u64, Pocket<'gc>) {
    fn pocket(&self) -> &Pocket<'gc> {
        &self.1
    }
}

/// The cargo has no room for a link.
pub struct NoRoom;

pub fn assert_owner(found: u64, id: u64) {
    assert!(
        found == id,
        "an object of node {id:#x} was freed: it now holds {found:#x}"
    );
}

impl<'gc> Cargo<'gc> {
    /// It takes `first` if it can be born with a link.
    pub fn random(
        cx: &Mutator<'gc>,
        dice: &mut Dice,
        id: u64,
        first: &mut Option<Link<'gc>>,
    ) -> Self {
        let mut pocket = || Pocket {
            owner: id,
            slot: Slot::new(first.take()),
        };
        match dice.below(14) {
            0 => Self::Text(cx.alloc_thin_str(&id.to_string())),
            1 => Self::Words(cx.alloc_slice_fn(dice.length(15), |at| seal(id) ^ at as u64)),
            2 | 3 => {
                let len = dice.length(12);
                let slots = (0..len).map(|at| Slot::new(first.take_if(|_| at == len - 1)));
                Self::Row(cx.alloc_with_header(id, slots))
            }
            4 => {
                let whole = cx.alloc(([id; 5], pocket(), [id; 3]));
                Self::Interior(project!(whole, .1))
            }
            5 => Self::Erased(cx.alloc_any(pocket())),
            6 => Self::Dynamic(project!(cx.alloc((id, pocket())), as dyn HasPocket<'gc> + 'gc)),
            7 => Self::Wide(cx.alloc(GcCell::new((id, first.take())))),
            8 | 9 => Self::Locked(GcMutex::new(cx, (id, Vec::from_iter(first.take())))),
            10 => Self::Once(cx.alloc((id, GcOnce::new()))),
            11 => Self::Watcher(cx.alloc(Watcher::new(id))),
            12 => Self::Bag(cx.alloc(Bag::new(id))),
            _ => Self::Nothing,
        }
    }

    /// The cargo's sixteen-byte cells, after checking its owner. A mutex is checked under its lock.
    fn slots(&self, id: u64) -> &[Slot<'gc>] {
        let pocket = match self {
            Self::Interior(pocket) => pocket,
            Self::Dynamic(object) => object.pocket(),
            Self::Erased(any) => Gc::as_ref(any.downcast().expect("an erased object changed type")),
            Self::Row(row) => {
                assert_owner(*row.header(), id);
                return row;
            }
            other => {
                assert_owner(other.owner().unwrap_or(id), id);
                return &[];
            }
        };
        assert_owner(pocket.owner, id);
        std::slice::from_ref(&pocket.slot)
    }

    fn owner(&self) -> Option<u64> {
        match self {
            Self::Text(text) => Some(text.parse().unwrap_or_default()),
            Self::Wide(cell) => Some(cell.get().0),
            Self::Once(once) => Some(once.0),
            Self::Watcher(watcher) => Some(watcher.owner),
            Self::Bag(bag) => Some(bag.owner),
            _ => None,
        }
    }

    pub fn peek(&self, cx: &Mutator<'gc>, dice: &mut Dice, id: u64) -> Option<Link<'gc>> {
        match (self.slots(id), *self) {
            (slots @ [_, ..], _) => dice.pick(slots).get(),
            (_, Self::Wide(cell)) => cell.get().1,
            (_, Self::Locked(mutex)) => {
                let (owner, links) = &*mutex.try_lock(cx)?;
                assert_owner(*owner, id);
                links.get(dice.below(links.len().max(1))).copied()
            }
            (_, Self::Once(once)) => once.1.get().copied(),
            (_, Self::Itself(this)) => Some(Link {
                node: Late::gc(this),
                id,
            }),
            (_, Self::Watcher(watcher)) => watcher.peek(cx, dice),
            (_, Self::Bag(bag)) => bag.peek(dice),
            _ => None,
        }
    }

    /// Stores `new`, and returns what is left over.
    pub fn exchange(
        &self,
        cx: &Mutator<'gc>,
        dice: &mut Dice,
        id: u64,
        new: Option<Link<'gc>>,
    ) -> Result<Option<Link<'gc>>, NoRoom> {
        match (self.slots(id), *self, new) {
            (slots @ [_, ..], ..) => {
                let slot = dice.pick(slots);
                Ok(exchange(cx, dice, slot, new))
            }
            (_, Self::Wide(cell), _) => Ok(cell.swap(cx, (id, new)).1),
            (_, Self::Locked(mutex), _) => {
                let (owner, links) = &mut *mutex.lock(cx);
                assert_owner(*owner, id);
                // Allocating may take up a new round while the lock is held.
                links.extend(new.map(|new| match dice.one_in(4) {
                    true => Link::plain(cx, dice, Some(new)),
                    false => new,
                }));
                let room = if new.is_some() { MOST_LOCKED } else { 0 };
                Ok((links.len() > room).then(|| links.remove(0)))
            }
            (_, Self::Once(once), Some(new)) => once.1.set(cx, new).map(|()| None).or(Err(NoRoom)),
            (_, Self::Watcher(watcher), Some(target)) => {
                watcher.watch(cx, dice, target);
                Ok(new)
            }
            (_, Self::Bag(bag), _) => Ok(bag.exchange(cx, dice, new)),
            _ => Err(NoRoom),
        }
    }

    /// Checks the whole cargo, and lists its strong links.
    pub fn list(&self, cx: &Mutator<'gc>, id: u64, links: &mut Vec<Link<'gc>>) {
        links.extend(self.slots(id).iter().filter_map(Slot::get));
        match *self {
            Self::Words(words) => assert!(
                words
                    .iter()
                    .zip(0..)
                    .all(|(word, at)| word ^ at == seal(id)),
                "the slice of node {id:#x} was overwritten"
            ),
            Self::Wide(cell) => links.extend(cell.get().1),
            Self::Locked(mutex) => {
                let (owner, held) = &*mutex.lock(cx);
                assert_owner(*owner, id);
                links.extend(held);
            }
            Self::Once(once) => links.extend(once.1.get()),
            Self::Bag(bag) => bag.list(links),
            _ => {}
        }
    }
}
