//! Classes and their instances.

use gc_core::{Gc, GcCell, GcOnce, GcSlice, GcVec, Mutator, Trace};

use crate::shape::Shape;
use crate::strings::Str;
use crate::value::{Closure, Value};

/// One instance with very many fields must not make every later one as large.
const MOST_INLINE_FIELDS: usize = 32;

#[derive(Trace)]
pub struct Class<'gc> {
    pub name: Str<'gc>,
    /// Its own methods and the inherited ones.
    pub methods: Gc<'gc, [Closure<'gc>]>,
    pub initializer: Option<Closure<'gc>>,
    /// The most fields that an instance has had, which new ones make room for.
    inline_fields: GcCell<usize>,
    /// The shape points back to the class, so it is filled in afterwards.
    empty_shape: GcOnce<Gc<'gc, Shape<'gc>>>,
}

impl<'gc> Class<'gc> {
    /// A later method replaces an earlier one of the same name.
    pub fn new(
        cx: &Mutator<'gc>,
        name: Str<'gc>,
        declared: impl DoubleEndedIterator<Item = Closure<'gc>>,
    ) -> Gc<'gc, Self> {
        let name_of = |method: &Closure<'gc>| method.header().name.as_str();
        let mut methods: Vec<_> = declared.rev().collect();
        methods.sort_by_key(name_of);
        methods.dedup_by_key(|method| name_of(method));
        cx.alloc(Self {
            name,
            methods: cx.alloc_slice_copy(&methods),
            initializer: methods.into_iter().find(|method| name_of(method) == "init"),
            inline_fields: GcCell::new(0),
            empty_shape: GcOnce::new(),
        })
    }

    #[inline(always)]
    pub fn empty_shape(class: Gc<'gc, Self>, cx: &Mutator<'gc>) -> Gc<'gc, Shape<'gc>> {
        *(class.empty_shape).get_or_init(cx, || Shape::new(cx, class, None))
    }
}

/// A header and the first fields, in one allocation. The shape knows which field is which.
#[derive(Clone, Copy, Trace)]
pub struct Instance<'gc>(GcSlice<'gc, GcCell<Value<'gc>>, Header<'gc>>);

#[derive(Trace)]
struct Header<'gc> {
    shape: GcCell<Gc<'gc, Shape<'gc>>>,
    /// The fields for which there was no room.
    overflow: GcCell<Option<Gc<'gc, GcVec<'gc, Value<'gc>>>>>,
}

impl<'gc> Instance<'gc> {
    #[inline(always)]
    pub fn new(cx: &Mutator<'gc>, class: Gc<'gc, Class<'gc>>) -> Self {
        let header = Header {
            shape: GcCell::new(Class::empty_shape(class, cx)),
            overflow: GcCell::new(None),
        };
        let fields = (0..class.inline_fields.get()).map(|_| GcCell::new(Value::Nil));
        Self(cx.alloc_with_header(header, fields))
    }

    pub fn ptr_eq(self, other: Self) -> bool {
        self.0.ptr_eq(other.0)
    }

    #[inline]
    pub fn shape(self) -> Gc<'gc, Shape<'gc>> {
        self.0.header().shape.get()
    }

    #[inline(always)]
    pub fn field(self, slot: usize) -> Value<'gc> {
        match self.0.get(slot) {
            Some(field) => field.get(),
            None => self.overflow_field(slot),
        }
    }

    /// `slot` is one that the instance has, or the next after those.
    #[inline(always)]
    pub fn set_field(self, cx: &Mutator<'gc>, slot: usize, value: Value<'gc>) {
        match self.0.get(slot) {
            Some(field) => field.set(cx, value),
            None => self.set_overflow_field(cx, slot, value),
        }
    }

    /// Adds the last field of `shape`, which extends the instance's present one.
    #[inline(always)]
    pub fn add_field(self, cx: &Mutator<'gc>, shape: Gc<'gc, Shape<'gc>>, value: Value<'gc>) {
        self.set_field(cx, shape.fields - 1, value);
        self.0.header().shape.set(cx, shape);
    }

    #[cold]
    fn overflow_field(self, slot: usize) -> Value<'gc> {
        let overflow = self.0.header().overflow.get();
        (overflow.and_then(|fields| fields.get(slot - self.0.len())))
            .expect("an instance has every field of its shape")
    }

    #[cold]
    fn set_overflow_field(self, cx: &Mutator<'gc>, slot: usize, value: Value<'gc>) {
        let cell = &self.0.header().overflow;
        let overflow = cell.get().unwrap_or_else(|| cx.alloc(GcVec::new()));
        cell.set(cx, Some(overflow));
        let index = slot - self.0.len();
        if index < overflow.len() {
            overflow.set(cx, index, value);
        } else {
            overflow.push(cx, value);
            let room = &self.shape().class.inline_fields;
            room.set(cx, room.get().max(slot + 1).min(MOST_INLINE_FIELDS));
        }
    }
}
