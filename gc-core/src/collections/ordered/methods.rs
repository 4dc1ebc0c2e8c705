//! The methods that both maps have in common with `GcMap`.

/// Expands to methods, for a map whose borrowed keys have these bounds. It supplies `get_key_value`,
/// `iter` and these:
///
/// - `locate(key)` gives the place where a key is, or belongs, and so does an iterator's `next_place`.
/// - `map.change(cx, place, step)` changes the entry there, if any, and gives its key and old value.
/// - `map.link(cx, place, entry)` adds an entry and says so, unless the place is taken or out of date.
macro_rules! map_methods {
    ($($bounds:tt)*) => {
        $crate::collections::keyed::keyed_methods!($($bounds)*);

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

        /// Removes a key, and returns the stored key and its value. The other entries keep their order.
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
