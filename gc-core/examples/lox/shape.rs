//! Shapes: instances of one class that gained the same fields in the same order share a layout.

use foldhash::fast::RandomState;
use gc_core::{Gc, GcMap, Mutator, Trace, WeakValueMap};

use crate::class::Class;
use crate::strings::Str;

/// A node in its class's tree of layouts. It holds its parent strongly and its children weakly, so
/// a branch dies with the last instance on it.
#[derive(Trace)]
pub struct Shape<'gc> {
    pub class: Gc<'gc, Class<'gc>>,
    pub fields: usize,
    /// The shape that this one extends, and the field that it adds.
    parent: Option<(Gc<'gc, Shape<'gc>>, Str<'gc>)>,
    children: WeakValueMap<'gc, Str<'gc>, Shape<'gc>, RandomState>,
    /// Earlier answers of `find`, for sites that have given up caching.
    found: GcMap<'gc, Str<'gc>, Option<Property>, RandomState>,
}

/// What a name means in a shape. It is an index and not a pointer, because a method can lead back
/// to its class, and a cache that held one would keep the shape alive.
#[derive(Clone, Copy, Trace)]
pub enum Property {
    Field(u32),
    Method(u32),
}

impl<'gc> Shape<'gc> {
    pub fn new(
        cx: &Mutator<'gc>,
        class: Gc<'gc, Class<'gc>>,
        parent: Option<(Gc<'gc, Self>, Str<'gc>)>,
    ) -> Gc<'gc, Self> {
        cx.alloc(Self {
            class,
            fields: parent.map_or(0, |(parent, _)| parent.fields + 1),
            parent,
            children: WeakValueMap::default(),
            found: GcMap::default(),
        })
    }

    pub fn with_field(shape: Gc<'gc, Self>, cx: &Mutator<'gc>, name: Str<'gc>) -> Gc<'gc, Self> {
        let child = || Self::new(cx, shape.class, Some((shape, name)));
        shape.children.get_or_insert_with(cx, &name, child)
    }

    /// A field hides a method of the same name.
    pub fn find(&self, cx: &Mutator<'gc>, name: Str<'gc>) -> Option<Property> {
        let search = || self.find_field(name).or_else(|| self.find_method(name));
        self.found.get_or_insert_with(cx, name, search)
    }

    fn find_field(&self, name: Str<'gc>) -> Option<Property> {
        let (parent, _) = std::iter::successors(self.parent, |(parent, _)| parent.parent)
            .find(|&(_, added)| added == name)?;
        Some(Property::Field(parent.fields as u32))
    }

    fn find_method(&self, name: Str<'gc>) -> Option<Property> {
        let index = (self.class.methods.iter()).position(|method| method.header().name == name)?;
        Some(Property::Method(index as u32))
    }
}
