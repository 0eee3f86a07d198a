//! Hashing with a fixed seed, since the library keeps no global state.

use core::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;

pub(crate) type HashMap<K, V> = hashbrown::HashMap<K, V, FixedState>;

#[inline]
pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

#[inline]
pub(crate) fn hash_words_after(lead: u64, words: impl Iterator<Item = u32>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write_u64(lead);
    words.for_each(|word| hasher.write_u32(word));
    hasher.finish()
}
