//! Other crates' containers, which are stored as their twins in std are.

#[cfg(feature = "bytes")]
mod bytes {
    use bytes::{Bytes, BytesMut};

    use crate::saving::types::leaves::leaf;
    use crate::saving::{Blanks, Flatten, Loader, Result, Save, Saver};

    leaf!([] Bytes as Vec<u8>, <[u8]>::to_vec, Self::from, blank = Some(Self::new()));
    leaf!([] BytesMut as Vec<u8>, <[u8]>::to_vec, |all: Vec<u8>| Self::from(&all[..]), blank = Some(Self::new()));
}

#[cfg(any(feature = "hashbrown", feature = "indexmap"))]
mod hashed {
    use std::hash::Hash;

    #[cfg(feature = "hashbrown")]
    use hashbrown::{HashMap, HashSet};
    #[cfg(feature = "indexmap")]
    use indexmap::{IndexMap, IndexSet};

    use crate::saving::types::keyed::{FreshHasher, Homes, hash_map, map, set};
    use crate::saving::types::{flatten_all, repeated_key, try_map};
    use crate::saving::{Blanks, Flat, Flatten, Loader, Result, Save, Saver, Visitor};

    #[cfg(feature = "hashbrown")]
    hash_map!(HashMap);
    #[cfg(feature = "hashbrown")]
    set!(HashSet<K, S>, Hash + Eq);
    #[cfg(feature = "indexmap")]
    hash_map!(IndexMap);
    #[cfg(feature = "indexmap")]
    set!(IndexSet<K, S>, Hash + Eq);
}

#[cfg(feature = "smallvec")]
mod smallvec {
    use crate::saving::types::owners::sequence;
    use crate::saving::types::{flatten_all, try_map};
    use crate::saving::{Blanks, Flat, Flatten, Loader, Result, Save, Saver, Visitor};

    sequence!([const N: usize] smallvec::SmallVec<[T; N]>);
}
