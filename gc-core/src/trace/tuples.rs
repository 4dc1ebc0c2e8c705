//! Tuples and function pointers, of up to twelve elements or arguments.

use super::{CellAlign, Rootable, Trace, Tracer, Walk, trace_by_walking};

macro_rules! tuple {
    ($($param:ident $value:ident)*) => {
        // SAFETY: it reports every element.
        unsafe impl<'gc, $($param: Trace<'gc>),*> Trace<'gc> for ($($param,)*) {
            #[inline]
            fn has_pointers() -> bool {
                $($param::has_pointers())||*
            }

            trace_by_walking!();

            #[inline]
            fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
                let ($($value,)*) = self;
                $($value.__walk(tracer, walk);)*
            }

            #[inline]
            fn __is_leaf(&self) -> bool {
                !Self::has_pointers()
            }
        }

        // SAFETY: only the elements have a brand.
        unsafe impl<$($param: Rootable),*> Rootable for ($($param,)*) {
            type Of<'a> = ($($param::Of<'a>,)*);
        }

        impl<$($param),*> CellAlign for ($($param,)*) {
            type Align = ();
        }
    };
}

macro_rules! function {
    ($($param:ident)*) => {
        // SAFETY: it holds no data. The bounds keep other brands out of its signature, or a
        // downcast could turn the identity function into one that changes a pointer's brand.
        #[diagnostic::do_not_recommend]
        unsafe impl<'gc, $($param: Trace<'gc>,)* R: Trace<'gc>> Trace<'gc> for fn($($param),*) -> R {
            #[inline]
            fn has_pointers() -> bool {
                false
            }

            #[inline]
            fn trace(&self, _: &mut Tracer) {}
        }

        // SAFETY: code that was given one scope's brand knew nothing of it, so it works for any.
        unsafe impl<$($param: Rootable,)* R: Rootable> Rootable for fn($($param),*) -> R {
            type Of<'a> = fn($($param::Of<'a>),*) -> R::Of<'a>;
        }

        impl<$($param,)* R> CellAlign for fn($($param),*) -> R {
            type Align = ();
        }
    };
}

macro_rules! every_length {
    () => {
        function!();
    };
    ($first:ident $first_value:ident $($param:ident $value:ident)*) => {
        tuple!($first $first_value $($param $value)*);
        function!($first $($param)*);
        every_length!($($param $value)*);
    };
}

every_length!(A a B b C c D d E e F f G g H h I i J j K k L l);
