//! Writes std's traits for the crate's wrappers and pointers.

/// Implements each trait that is listed by applying it to `$key(self)`.
///
/// The parameters after `where` must have the trait too. `AsRef` and `Borrow` lend the key itself.
macro_rules! forward {
    ($generics:tt $type:ty where $bounded:tt, $key:expr => $($name:ident $(<$target:ty>)?),*) => {
        $(forward!(@impl $generics $type, $bounded, $key, $name $(<$target>)?);)*
    };
    ($generics:tt $type:ty, $($rest:tt)*) => {
        forward!($generics $type where [], $($rest)*);
    };
    (@impl [$($generics:tt)*] $type:ty, [$($param:ident),*], $key:expr, $name:ident $(<$target:ty>)?) => {
        #[allow(clippy::non_canonical_partial_ord_impl, reason = "both orders are the key's")]
        impl<$($generics)*> $name $(<$target>)? for $type where $($param: $name),* {
            forward!(@$name $(<$target>)? $key);
        }
    };
    (@PartialEq $key:expr) => {
        #[inline]
        fn eq(&self, other: &Self) -> bool {
            $key(self) == $key(other)
        }
    };
    (@Eq $key:expr) => {};
    (@PartialOrd $key:expr) => {
        #[inline]
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            PartialOrd::partial_cmp(&$key(self), &$key(other))
        }
    };
    (@Ord $key:expr) => {
        #[inline]
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            Ord::cmp(&$key(self), &$key(other))
        }
    };
    (@Hash $key:expr) => {
        #[inline]
        fn hash<State: std::hash::Hasher>(&self, state: &mut State) {
            Hash::hash(&$key(self), state);
        }
    };
    (@AsRef<$target:ty> $key:expr) => {
        #[inline]
        fn as_ref(&self) -> &$target {
            $key(self)
        }
    };
    (@Borrow<$target:ty> $key:expr) => {
        #[inline]
        fn borrow(&self) -> &$target {
            $key(self)
        }
    };
    (@$format:ident $key:expr) => {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            $format::fmt(&$key(self), f)
        }
    };
}
pub(crate) use forward;
