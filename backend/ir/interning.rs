//! Gives equal types, constants and strings one index.

use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::HashTable;

use super::{Module, Text, Type, Value};
use crate::hash::{hash, hash_words_after};

/// Indices, each with half of its hash, so that growing and copying the table never look at what they stand for.
#[derive(Clone, Debug, Default)]
pub(super) struct Interned(HashTable<(u32, u32)>);

impl Interned {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(HashTable::with_capacity(capacity))
    }

    /// The table reads both ends of a hash.
    #[inline]
    fn spread(code: u32) -> u64 {
        u64::from(code) << 32 | u64::from(code)
    }

    #[inline]
    fn find(&self, code: u32, is_equal: impl Fn(u32) -> bool) -> Option<u32> {
        self.0
            .find(Self::spread(code), |&(other_code, other)| other_code == code && is_equal(other))
            .map(|entry| entry.1)
    }

    #[inline]
    fn insert(&mut self, code: u32, index: u32) {
        self.0.insert_unique(Self::spread(code), (code, index), |entry| Self::spread(entry.0));
    }

    /// `clone_from` would give up a table that has grown larger than `other`'s, only to grow it again.
    pub fn copy_from(&mut self, other: &Self) {
        if self.0.capacity() == 0 || self.0.capacity() == other.0.capacity() {
            return self.0.clone_from(&other.0);
        }
        self.0.clear();
        self.0.reserve(other.0.len(), |entry| Self::spread(entry.0));
        other.0.iter().for_each(|&(code, index)| self.insert(code, index));
    }
}

/// Every string of a module, end to end.
#[derive(Clone, Debug, Default)]
pub(super) struct Texts {
    all: String,
    ends: Vec<usize>,
    interned: Interned,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn get(&self, index: usize) -> &str {
        &self.all[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.all.clone_from(&other.all);
        self.ends.clone_from(&other.ends);
        self.interned.copy_from(&other.interned);
    }
}

impl Module {
    /// The string behind a handle.
    pub fn text(&self, text: Text) -> &str {
        self.texts.get(text.index())
    }

    /// The handle of a string.
    pub fn intern_text(&mut self, text: &str) -> Text {
        let (texts, code) = (&mut self.texts, hash(text) as u32);
        Text(texts.interned.find(code, |other| texts.get(other as usize) == text).unwrap_or_else(|| {
            let index = texts.len() as u32;
            texts.all.push_str(text);
            texts.ends.push(texts.all.len());
            texts.interned.insert(code, index);
            index
        }))
    }

    /// If an instruction equal to the latest one is interned, takes the latest back and gives that one. Else interns it.
    pub(super) fn intern(&mut self, latest: Value) -> Option<Value> {
        let op = self.op(latest);
        let result_type = |value| if op.is_type() { Type::VOID } else { self.type_of(value) };
        let annotations = |value| self.annotations(value).take_while(move |_| !op.is_unique_type());
        let key = |part| (self.op(part), self.operands(part));

        let hash_after = |before: u64, part| {
            let lead = before ^ (self.op(part).index() as u64) << 32;
            hash_words_after(lead, self.operands(part).iter().map(|operand| operand.payload()))
        };
        let code = annotations(latest).fold(hash_after(result_type(latest).0.into(), latest), hash_after) as u32;
        let is_equal = |other| {
            (result_type(other), key(other)) == (result_type(latest), key(latest))
                && annotations(other).map(key).eq(annotations(latest).map(key))
        };

        let Some(earlier) = self.interned.find(code, |other| is_equal(Value(other))).map(Value) else {
            self.interned.insert(code, latest.0);
            return None;
        };
        debug_assert_eq!(latest.index() + 1, self.insts.len());
        let taken_back = self.insts.pop()?;
        self.pool.truncate(taken_back.start as usize);
        if self.insts[earlier.index()].annotations == Value::NONE {
            self.insts[earlier.index()].annotations = taken_back.annotations;
        }
        Some(earlier)
    }
}
