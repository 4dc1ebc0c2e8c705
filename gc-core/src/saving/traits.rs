//! The traits that `#[derive(Save)]` implements, and those of the crate's own types.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Blanks, Id, Loader, Pass, Result, Saver};
use crate::{Mutator, Trace};

/// A value that [`Mutator::save`] can save, with all that it points to. Derive it.
///
/// # Safety
///
/// Only the derive and this crate implement it. They see that each lifetime in the type is either
/// `'gc` or `'static`, with no choice between them, and that its flat form holds nothing branded.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved, since it is not `Save`",
    note = "derive `Save` for your own types; one that has serde's traits can go in `Untraced` or a `#[trace(skip)]` field",
    note = "`#[serde(skip)]` leaves a field out, and loads it as its `Default`"
)]
pub unsafe trait Save<'gc>: Trace<'gc> + Flatten + Sized + 'gc {
    /// Copies the value, and numbers the objects that it points to.
    #[doc(hidden)]
    fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>>;

    /// Reports each number, with the type of its pointer.
    #[doc(hidden)]
    #[inline]
    fn __visit<V: Visitor<'gc>>(_: &Flat<Self>, _: &mut V) -> Result {
        Ok(())
    }

    /// The inverse of `__flatten`, though places may be left to fill.
    #[doc(hidden)]
    fn __build(flat: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self>;

    /// Reports each place, in the order that `__build` made them.
    #[doc(hidden)]
    #[inline]
    fn __revisit(&self, _: &mut Loader<'_, 'gc>) -> Result {
        Ok(())
    }

    /// Any value of this type, if one can be made from nothing.
    #[doc(hidden)]
    fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self>;
}

/// Names a type's flat form.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved, since it is not `Save`",
    note = "derive `Save` for your own types; one that has serde's traits can go in `Untraced` or a `#[trace(skip)]` field",
    note = "`#[serde(skip)]` leaves a field out, and loads it as its `Default`"
)]
pub trait Flatten {
    /// The value with a number for each pointer, and with each place's contents for the place.
    type Flat: Serialize + DeserializeOwned + Send + Sync;
}

pub(super) type Flat<T> = <T as Flatten>::Flat;

/// A type that is its own flat form.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not traced, so to be saved it must be `Clone`, `Serialize` and `Deserialize`",
    note = "`#[serde(skip)]` leaves a field out, and loads it as its `Default`"
)]
pub trait Foreign: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Foreign for T {}

/// Takes the pointers of a flat value.
pub trait Visitor<'gc>: Sized {
    /// A pointer to an object that must be built first.
    fn pointer<P: Object<'gc>>(&mut self, id: Id) -> Result;

    /// A [`Late`](crate::Late), which can be made before its object.
    #[inline]
    fn late<P: Object<'gc>>(&mut self, id: Id) -> Result {
        self.pointer::<P>(id)
    }

    /// A place's contents.
    #[inline]
    fn place<P: Place<'gc>>(&mut self, contents: &Flat<P::Contents>) -> Result {
        P::Contents::__visit(contents, self)
    }

    /// A key of one of std's maps or sets, whose places must be full as it goes in.
    #[inline]
    fn key<K: Save<'gc>>(&mut self, key: &Flat<K>) -> Result {
        K::__visit(key, self)
    }
}

/// A pointer whose target gets a number.
pub trait Object<'gc>: Save<'gc> + Copy {
    /// The type whose flat form the target has.
    type Body: Save<'gc>;

    /// An address in the target.
    fn address(self) -> usize;

    /// Whether the target starts its object, and is not a part of something else.
    #[inline]
    fn is_whole(self) -> bool {
        true
    }

    /// What can differ between two pointers of this type to one object.
    #[inline]
    fn extent(self) -> usize {
        0
    }

    /// As `Save::__flatten`, for the target.
    fn flatten_body(self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self::Body>>;

    /// As `Save::__visit`, for the target.
    #[inline]
    fn visit_body<V: Visitor<'gc>>(body: &Flat<Self::Body>, visitor: &mut V) -> Result {
        Self::Body::__visit(body, visitor)
    }

    /// Builds the target, and allocates it.
    fn allocate(id: Id, body: Flat<Self::Body>, loader: &mut Loader<'_, 'gc>) -> Result<Self>;

    /// As `Save::__revisit`, for the target.
    #[inline]
    fn revisit_body(self, _: &mut Loader<'_, 'gc>) -> Result {
        Ok(())
    }

    /// A pointer to a new blank.
    fn allocate_blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self>;
}

/// Something that can be given its contents after it is built, and so can close a cycle.
pub trait Place<'gc>: Sized {
    /// The type whose flat form it has.
    type Contents: Save<'gc>;

    /// When it is filled.
    const PASS: Pass;

    /// One that waits for its contents.
    fn empty(blanks: &mut Blanks<'_, 'gc>) -> Option<Self>;

    /// Whether `empty` gives one.
    #[inline]
    fn can_be_empty(blanks: &mut Blanks<'_, 'gc>) -> bool {
        Self::empty(blanks).is_some()
    }

    /// Fills one that was empty.
    fn fill(&self, cx: &Mutator<'gc>, contents: Self::Contents) -> Result;

    /// One that is full from the start.
    fn holding(cx: &Mutator<'gc>, contents: Self::Contents) -> Result<Self>;

    /// As `Save::__revisit`, for contents that can hold places or std's maps.
    #[inline]
    fn revisit_contents(&self, _: &mut Loader<'_, 'gc>) -> Result {
        Ok(())
    }
}
