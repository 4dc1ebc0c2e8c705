//! Gives an allocating call its two forms from one body.

/// Takes a `try_` function, and adds the form that panics, under the name in `#[panicking(..)]`.
///
/// The doc comment goes to that form, and the `try_` function gets one that refers to it. Its
/// parameters are plain names, with no `mut`.
macro_rules! allocating {
    (
        $(#[doc = $doc:literal])*
        #[panicking($name:ident)]
        $(#[$attribute:meta])*
        pub fn $try_name:ident $($rest:tt)*
    ) => {
        allocating!(@generics $try_name [$(#[doc = $doc])* $(#[$attribute])* pub fn $name] $($rest)*);

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), but does not panic when memory runs out.")]
        ///
        /// # Errors
        ///
        /// As for [`Mutator::try_alloc`](crate::Mutator::try_alloc).
        $(#[$attribute])*
        pub fn $try_name $($rest)*
    };
    // No fragment matches generics or a `where` clause, so these rules copy them a token at a time.
    (
        @generics $try_name:ident [$($head:tt)*]
        ($(&$this:ident,)? $($param:ident: $type:ty),* $(,)?) -> Result<$value:ty, AllocError> $($rest:tt)*
    ) => {
        allocating!(
            @bounds [$($head)* ($(&$this,)? $($param: $type),*) -> $value]
            { $crate::api::or_raise(Self::$try_name($($this,)? $($param),*)) }
            $($rest)*
        );
    };
    (@generics $try_name:ident [$($head:tt)*] $next:tt $($rest:tt)*) => {
        allocating!(@generics $try_name [$($head)* $next] $($rest)*);
    };
    (@bounds [$($head:tt)*] $call:tt $try_body:tt) => {
        $($head)* $call
    };
    (@bounds [$($head:tt)*] $call:tt $next:tt $($rest:tt)*) => {
        allocating!(@bounds [$($head)* $next] $call $($rest)*);
    };
}
pub(crate) use allocating;
