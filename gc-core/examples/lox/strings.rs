//! Interned strings.

use std::fmt;
use std::hash::{Hash, Hasher};

use foldhash::fast::RandomState;
use gc_core::{GcStr, Mutator, StrObject, Trace, WeakSet};

/// The only string with its text, so it is compared and hashed by address. Objects never move.
#[derive(Clone, Copy, Trace)]
pub struct Str<'gc>(GcStr<'gc>);

/// Every live string. The table is weak, so it keeps none of them alive.
#[derive(Default, Trace)]
pub struct Strings<'gc>(WeakSet<'gc, StrObject, RandomState>);

impl<'gc> Strings<'gc> {
    pub fn intern(&self, cx: &Mutator<'gc>, text: &str) -> Str<'gc> {
        Str(self.0.intern(cx, text))
    }
}

impl<'gc> Str<'gc> {
    pub fn as_str(self) -> &'gc str {
        self.0.as_str()
    }
}

impl PartialEq for Str<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(other.0)
    }
}

impl Eq for Str<'_> {}

impl Hash for Str<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.addr().hash(state);
    }
}

impl fmt::Display for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
