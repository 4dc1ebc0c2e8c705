//! What a scope can do in one turn. A new operation needs a weight in `USUAL` and an arm in
//! `Scope::perform`, and a place in `OUTLETS` if it publishes a pointer.

use crate::dice::Dice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Allocate,
    /// A node that leads to a box, a row of cells or a mutex.
    AllocateWithBody,
    /// A node in a span that the scope fills by itself, as one that is rewound must be.
    AllocateAmidGarbage,
    /// Reaches the allocator's slow path, where a scope takes up a round, assists and drives.
    Charge,
    Follow,
    LetGo,
    /// Waits a while for the round to move on, so that other scopes are newer.
    FallBehind,

    ReadRoot,
    TakeRoot,
    SetRoot,
    SwapCell,
    SetOnce,
    AddCleanup,
    Downgrade,
    Upgrade,

    /// Keeps the guard for later turns.
    Lock,
    UseGuard,
    Unlock,
    ForgetGuard,
    /// Locks, uses the guard and unlocks, all in one turn.
    UseMutex,

    Nest,
    /// Offers the scope to other threads, and goes on while one joins it.
    Share,
    /// Shares the scope, and joins it on this thread.
    ShareHere,
    /// Joins a scope that another thread has offered, with this one still open.
    Join,
    /// Takes a turn with the `cx` and the pointers of the scope around this one.
    UseOuterScope,
}

use Operation::*;

/// Each operation's weight, before a seed skews it.
const USUAL: &[(Operation, usize)] = &[
    (Allocate, 4),
    (AllocateWithBody, 1),
    (AllocateAmidGarbage, 1),
    (Charge, 1),
    (Follow, 2),
    (LetGo, 1),
    (FallBehind, 1),
    (ReadRoot, 3),
    (TakeRoot, 1),
    (SetRoot, 2),
    (SwapCell, 3),
    (SetOnce, 1),
    (AddCleanup, 1),
    (Downgrade, 1),
    (Upgrade, 1),
    (Lock, 1),
    (UseGuard, 2),
    (Unlock, 1),
    (ForgetGuard, 1),
    (UseMutex, 4),
    (Nest, 1),
    (Share, 3),
    (ShareHere, 1),
    (Join, 3),
    (UseOuterScope, 2),
];

/// Operations that find a fault only together. Each seed dwells on one group.
const THEMES: &[&[Operation]] = &[
    &[],
    &[Allocate, SwapCell, SwapCell, Follow, ReadRoot],
    &[Allocate, UseMutex, UseMutex, UseMutex, FallBehind],
    &[Allocate, UseMutex, UseMutex, Share, Share],
    &[UseMutex, Share, Share],
    &[TakeRoot, UseMutex, UseMutex, Share, Join, UseOuterScope],
    &[Allocate, Allocate, TakeRoot, SetRoot, Share],
];

impl Operation {
    pub fn opens_scope(self) -> bool {
        matches!(self, Nest | Share | ShareHere | Join)
    }

    /// A bag to draw from. Each seed leaves some operations out and favours others, since one
    /// barrier often hides the lack of another.
    pub fn bag(dice: &Dice) -> Vec<Self> {
        let mut bag = dice.pick(THEMES).repeat(dice.pick(&[8, 30]));
        bag.extend([Allocate, ReadRoot, SetRoot, Follow].repeat(2));
        for &(operation, weight) in USUAL {
            bag.extend([operation].repeat(weight * dice.pick(&[0, 0, 1, 1, 4])));
        }
        bag
    }
}

/// The ways in which a scope may publish its objects. A thread's spans are rewound only while it
/// takes none, so one that goes unnoted shows only if the thread takes no other.
#[derive(Clone, Copy)]
pub enum Outlets {
    All,
    Only(Operation),
    None,
}

/// `UseMutex` stands for any write through a guard.
const OUTLETS: [Operation; 10] = [
    SetRoot,
    SwapCell,
    SetOnce,
    AddCleanup,
    Downgrade,
    ForgetGuard,
    UseMutex,
    Share,
    ShareHere,
    Join,
];

impl Outlets {
    pub fn for_a_thread(dice: &Dice) -> Self {
        match dice.below(8) {
            0 => Self::Only(dice.pick(&OUTLETS)),
            1 => Self::Only(dice.pick(&[SwapCell, SwapCell, UseMutex, Share])),
            _ => Self::All,
        }
    }

    /// An operation from the bag, or often one that makes use of a lone outlet.
    pub fn draw(self, bag: &[Operation], dice: &Dice) -> Operation {
        match self {
            Self::Only(outlet) if dice.one_in(2) => {
                dice.pick(&[AllocateAmidGarbage, ReadRoot, outlet])
            }
            _ => dice.pick(bag),
        }
    }

    pub fn allow(self, operation: Operation) -> bool {
        match self {
            Self::All => true,
            Self::Only(outlet) if outlet == operation => true,
            _ => !OUTLETS.contains(&operation),
        }
    }
}
