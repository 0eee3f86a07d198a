//! A table keyed by the ids of a module that someone else wrote.

use alloc::vec::Vec;

use super::Id;
use crate::hash::HashMap;

/// Dense for ids that a module of this size could really hold, so memory follows the input and not the bound that it
/// claims. Any id can be read: one never written has the default value.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    /// How long `dense` may grow.
    dense_limit: usize,
    sparse: HashMap<Id, T>,
}

impl<T: Copy + Default> IdMap<T> {
    /// A table for a module of `words` words whose header gives `bound`.
    pub fn new(bound: u32, words: usize) -> Self {
        let dense_limit = words.min(bound as usize);
        Self { dense: vec![T::default(); dense_limit], ..Self::growing(dense_limit) }
    }

    /// A table that starts empty, and is dense for ids below `dense_limit`.
    pub fn growing(dense_limit: usize) -> Self {
        Self { dense: Vec::new(), dense_limit, sparse: HashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: Id) -> T {
        self.dense.get(id.0 as usize).or_else(|| self.sparse.get(&id)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn entry(&mut self, id: Id) -> &mut T {
        if (id.0 as usize) < self.dense.len() { &mut self.dense[id.0 as usize] } else { self.entry_past_dense(id) }
    }

    #[cold]
    fn entry_past_dense(&mut self, id: Id) -> &mut T {
        const STEP: usize = 256;
        let index = id.0 as usize;
        if index >= self.dense_limit {
            return self.sparse.entry(id).or_default();
        }
        self.dense.resize(self.dense_limit.min(index + STEP), T::default());
        &mut self.dense[index]
    }
}
