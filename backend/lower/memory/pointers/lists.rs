//! Interned lists of numbers: the sets of places that a pointer may lead to, and lists of such sets.

use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::HashTable;

use crate::hash::hash;

/// An interned list. As a set, it is sorted.
pub(super) type List = u32;
pub(super) const EMPTY: List = 0;

#[derive(Debug)]
pub(super) struct Lists {
    numbers: Vec<u32>,
    ranges: Vec<Range<usize>>,
    table: HashTable<(u64, List)>,
    /// How many numbers have been handled, which measures the work done.
    pub steps: usize,
}

impl Lists {
    pub fn new() -> Self {
        let mut lists = Self { numbers: Vec::new(), ranges: Vec::new(), table: HashTable::new(), steps: 0 };
        lists.intern(&[]);
        lists
    }

    pub fn get(&self, list: List) -> &[u32] {
        &self.numbers[self.ranges[list as usize].clone()]
    }

    pub fn intern(&mut self, numbers: &[u32]) -> List {
        self.steps += numbers.len();
        let code = hash(numbers);
        if let Some(&(_, list)) = self.table.find(code, |&(_, list)| self.get(list) == numbers) {
            return list;
        }
        let list = self.ranges.len() as List;
        self.ranges.push(self.numbers.len()..self.numbers.len() + numbers.len());
        self.numbers.extend(numbers);
        self.table.insert_unique(code, (code, list), |entry| entry.0);
        list
    }

    pub fn set(&mut self, mut members: Vec<u32>) -> List {
        self.steps += members.len();
        members.sort_unstable();
        members.dedup();
        self.intern(&members)
    }

    pub fn union(&mut self, left: List, right: List) -> List {
        match (left, right) {
            (EMPTY, only) | (only, EMPTY) => only,
            _ if left == right => left,
            _ => self.set([self.get(left), self.get(right)].concat()),
        }
    }

    /// The sets in a fact about a value that holds `count` pointers. A fact about one pointer is just its set.
    pub fn sets_of(&mut self, fact: List, count: usize) -> Vec<List> {
        self.steps += count;
        if count == 1 || fact == EMPTY { vec![fact; count] } else { self.get(fact).into() }
    }

    pub fn fact_of(&mut self, sets: &[List]) -> List {
        match sets {
            &[only] => only,
            _ if sets.iter().all(|&set| set == EMPTY) => EMPTY,
            _ => self.intern(sets),
        }
    }

    /// The union of two facts about a value that holds `count` pointers.
    pub fn join(&mut self, left: List, right: List, count: usize) -> List {
        if count == 1 || left == right || left == EMPTY || right == EMPTY {
            return self.union(left, right);
        }
        let pairs = self.sets_of(left, count).into_iter().zip(self.sets_of(right, count));
        let sets: Vec<_> = pairs.map(|(left, right)| self.union(left, right)).collect();
        self.fact_of(&sets)
    }
}
