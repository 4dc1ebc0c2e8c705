//! The methods that both maps have in common with `GcMap`.

/// Expands to methods, for a map whose borrowed keys have these bounds. It supplies `get_key_value`,
/// `iter` and these:
///
/// - `locate(key)` gives the place where a key is, or belongs, and so does an iterator's `next_place`.
/// - `map.change(cx, place, step)` changes the entry there, if any, and gives its key and old value.
/// - `map.link(cx, place, entry)` adds an entry and says so, unless the place is taken or out of date.
macro_rules! map_methods {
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
            /// Sets a key's value, and returns the old one. A key that is present is kept, in its
            /// place.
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

        /// As [`update`](Self::update), but by a borrowed key, and only if it is present.
        #[inline]
        pub fn modify<Q: $($bounds)* + ?Sized>(
            &self,
            cx: &Mutator<'gc>,
            key: &Q,
            mut change: impl FnMut(V) -> V,
        ) -> Option<V>
        where
            K: Borrow<Q>,
        {
            let old = self.map.change(cx, &mut self.locate(key), |old| Step::Set(change(old)));
            old.map(|(_, value)| value)
        }

        /// Removes a key, and returns its value. The other entries keep their order.
        #[inline]
        pub fn remove<Q: $($bounds)* + ?Sized>(&self, cx: &Mutator<'gc>, key: &Q) -> Option<V>
        where
            K: Borrow<Q>,
        {
            self.remove_entry(cx, key).map(|(_, value)| value)
        }

        /// Removes a key, and returns the stored key and its value.
        #[inline]
        pub fn remove_entry<Q: $($bounds)* + ?Sized>(
            &self,
            cx: &Mutator<'gc>,
            key: &Q,
        ) -> Option<(&'gc K, V)>
        where
            K: Borrow<Q>,
        {
            self.map.change(cx, &mut self.locate(key), |_| Step::Remove)
        }

        /// Removes a key if `condition` accepts its value, atomically, and returns what it removed.
        pub fn remove_if<Q: $($bounds)* + ?Sized>(
            &self,
            cx: &Mutator<'gc>,
            key: &Q,
            mut condition: impl FnMut(V) -> bool,
        ) -> Option<V>
        where
            K: Borrow<Q>,
        {
            let mut accepted = false;
            let (_, old) = self.map.change(cx, &mut self.locate(key), |value| {
                accepted = condition(value);
                if accepted { Step::Remove } else { Step::Keep }
            })?;
            accepted.then_some(old)
        }

        /// Removes the entries that `keep` rejects, each atomically. `keep` runs again for an entry
        /// whose value was changed meanwhile.
        pub fn retain(&self, cx: &Mutator<'gc>, mut keep: impl FnMut(&K, V) -> bool) {
            let mut entries = self.iter();
            while let Some((key, mut place)) = entries.next_place() {
                self.map.change(cx, &mut place, |value| {
                    if keep(key, value) { Step::Keep } else { Step::Remove }
                });
            }
        }

        /// Changes the entry for a key atomically, present or not, and returns its old value.
        #[inline(always)]
        fn upsert(
            &self,
            cx: &Mutator<'gc>,
            key: K,
            mut change: impl FnMut(Option<V>) -> Step<V>,
        ) -> Result<Option<V>, AllocError> {
            let mut place = self.locate(&key);
            if let Some((_, old)) = self.map.change(cx, &mut place, |old| change(Some(old))) {
                return Ok(Some(old));
            }
            let Step::Set(value) = change(None) else {
                return Ok(None);
            };
            let new = cx.try_alloc(Entry::new(key, value))?;
            while !self.map.link(cx, &mut place, new)? {
                place = self.locate(&new.key);
                if let Some((_, old)) = self.map.change(cx, &mut place, |old| change(Some(old))) {
                    return Ok(Some(old));
                }
            }
            Ok(None)
        }
    };
}
pub(super) use map_methods;
