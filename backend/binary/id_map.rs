//! A table keyed by the ids of a module that someone else wrote.

use alloc::vec::Vec;

use super::Id;
use crate::hash::HashMap;

/// Dense for ids that a module of this size could really hold, so memory follows the input and not the bound that it
/// claims. Any id can be read: one never written has the default value.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    sparse: HashMap<Id, T>,
}

impl<T: Copy + Default> IdMap<T> {
    /// A table for a module of `words` words whose header gives `bound`.
    pub fn new(bound: u32, words: usize) -> Self {
        Self { dense: vec![T::default(); words.min(bound as usize)], sparse: HashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: Id) -> T {
        self.dense.get(id.0 as usize).or_else(|| self.sparse.get(&id)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn entry(&mut self, id: Id) -> &mut T {
        #[cold]
        fn sparse<T: Default>(sparse: &mut HashMap<Id, T>, id: Id) -> &mut T {
            sparse.entry(id).or_default()
        }
        self.dense.get_mut(id.0 as usize).unwrap_or_else(|| sparse(&mut self.sparse, id))
    }
}
