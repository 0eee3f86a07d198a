//! Hashing with a fixed seed, since the library keeps no global state.

use core::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

pub(crate) type HashMap<K, V> = hashbrown::HashMap<K, V, FixedState>;

#[inline]
pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
