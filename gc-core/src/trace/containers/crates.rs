//! Other crates' containers, each behind the feature of its name. What the head of `containers.rs`
//! says of std's holds for them too.

#[cfg(feature = "bytes")]
mod bytes {
    use bytes::{Bytes, BytesMut};

    use crate::trace::{Tracer, Walk, leaf};

    // As with an `Arc`, a buffer that others share is taken to be theirs.
    leaf!([] Bytes, align = (), owns = |bytes: &Self| usize::from(bytes.is_unique()) * bytes.len());
    leaf!([] BytesMut, align = (), owns = Self::capacity);
}

#[cfg(feature = "hashbrown")]
mod hashbrown {
    use hashbrown::{HashMap, HashSet, HashTable};

    use super::super::*;

    collection!(HashTable<T>, |all, size| table_bytes(all.capacity(), size));
    collection!(HashSet<T; S>, |all, size| table_bytes(all.capacity(), size));
    collection!(HashMap<K, V; S>, |all, size| table_bytes(all.capacity(), size));
}

#[cfg(feature = "indexmap")]
mod indexmap {
    use indexmap::{IndexMap, IndexSet};

    use super::super::*;

    /// A list of the entries with their hashes, and a table of indices into it.
    #[inline]
    fn indexed_bytes(capacity: usize, size: usize) -> usize {
        const WORD: usize = size_of::<usize>();
        capacity * (size.next_multiple_of(WORD) + WORD) + table_bytes(capacity, WORD)
    }

    collection!(IndexSet<T; S>, |all, size| indexed_bytes(all.capacity(), size));
    collection!(IndexMap<K, V; S>, |all, size| indexed_bytes(all.capacity(), size));
}

#[cfg(feature = "smallvec")]
mod smallvec {
    use super::super::*;

    type Small<T, const N: usize> = smallvec::SmallVec<[T; N]>;

    collection!(Small<T> [N], |all, size| usize::from(all.spilled()) * all.capacity() * size);
}
