//! What every map does about one key, whatever its index.

/// What to do about a key.
pub(super) enum Step<V> {
    Keep,
    Set(V),
    Remove,
}

impl<V> From<Option<V>> for Step<V> {
    #[inline(always)]
    fn from(value: Option<V>) -> Self {
        value.map_or(Self::Remove, Self::Set)
    }
}

/// Expands to methods, for a map whose borrowed keys have these bounds. It supplies `get_key_value`,
/// `remove_entry`, and `upsert`, which takes a [`Step`] atomically and returns the old value.
macro_rules! keyed_methods {
    ($($bounds:tt)*) => {
        /// The value for a key.
        #[inline]
        pub fn get<Q: $($bounds)* + ?Sized>(&self, key: &Q) -> Option<V>
        where
            K: Borrow<Q>,
        {
            self.get_key_value(key).map(|(_, value)| value)
        }

        /// Whether there is an entry for a key.
        #[inline]
        pub fn contains_key<Q: $($bounds)* + ?Sized>(&self, key: &Q) -> bool
        where
            K: Borrow<Q>,
        {
            self.get_key_value(key).is_some()
        }

        allocating!(
            /// Sets a key's value, and returns the old one. A key that is present is kept.
            #[panicking(insert)]
            #[inline]
            pub fn try_insert(
                &self,
                cx: &Mutator<'gc>,
                key: K,
                value: V,
            ) -> Result<Option<V>, AllocError> {
                self.upsert(cx, key, |_| Step::Set(value))
            }
        );

        allocating!(
            /// Inserts all that an iterator yields.
            ///
            /// If memory runs out, those that went in before stay.
            #[panicking(extend)]
            pub fn try_extend(
                &self,
                cx: &Mutator<'gc>,
                entries: impl IntoIterator<Item = (K, V)>,
            ) -> Result<(), AllocError> {
                for (key, value) in entries {
                    self.try_insert(cx, key, value)?;
                }
                Ok(())
            }
        );

        allocating!(
            /// A map of all that an iterator yields.
            #[panicking(from_iter_in)]
            pub fn try_from_iter_in(
                cx: &Mutator<'gc>,
                entries: impl IntoIterator<Item = (K, V)>,
            ) -> Result<Self, AllocError>
            where
                Self: Default,
            {
                let map = Self::default();
                map.try_extend(cx, entries)?;
                Ok(map)
            }
        );

        allocating!(
            /// The key's value, which is `value` if it had none.
            #[panicking(get_or_insert)]
            #[inline]
            pub fn try_get_or_insert(
                &self,
                cx: &Mutator<'gc>,
                key: K,
                value: V,
            ) -> Result<V, AllocError> {
                self.try_get_or_insert_with(cx, key, || Ok(value))
            }
        );

        /// The key's value, made by `make` if it had none. Racing threads may each run `make`, but
        /// all get the same value.
        #[inline]
        pub fn get_or_insert_with(&self, cx: &Mutator<'gc>, key: K, make: impl FnOnce() -> V) -> V {
            $crate::api::or_raise(self.try_get_or_insert_with(cx, key, || Ok(make())))
        }

        /// As [`get_or_insert_with`](Self::get_or_insert_with), but does not panic when memory runs
        /// out.
        ///
        /// # Errors
        ///
        /// Any from `make`, or as for [`Mutator::try_alloc`].
        #[inline]
        pub fn try_get_or_insert_with(
            &self,
            cx: &Mutator<'gc>,
            key: K,
            make: impl FnOnce() -> Result<V, AllocError>,
        ) -> Result<V, AllocError> {
            let (mut make, mut made) = (Some(make), None);
            let found = self.upsert(cx, key, |old| match old {
                Some(_) => Step::Keep,
                None => {
                    made = make.take().map(|make| make());
                    made.and_then(Result::ok).into()
                }
            })?;
            found.map(Ok).or(made).expect("a value was found or made")
        }

        allocating!(
            /// Replaces a key's value with what `change` makes of it, atomically, and returns the
            /// old one. `None` stands for no entry, going in or coming out. `change` runs again if
            /// the value was changed meanwhile, so it must not change that value itself.
            #[panicking(update)]
            #[inline]
            pub fn try_update(
                &self,
                cx: &Mutator<'gc>,
                key: K,
                change: impl FnMut(Option<V>) -> Option<V>,
            ) -> Result<Option<V>, AllocError> {
                let mut change = change;
                self.upsert(cx, key, |old| change(old).into())
            }
        );

        /// Removes a key, and returns its value.
        #[inline]
        pub fn remove<Q: $($bounds)* + ?Sized>(&self, cx: &Mutator<'gc>, key: &Q) -> Option<V>
        where
            K: Borrow<Q>,
        {
            self.remove_entry(cx, key).map(|(_, value)| value)
        }
    };
}
pub(super) use keyed_methods;
