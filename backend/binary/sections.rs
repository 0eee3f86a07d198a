//! A module being written: a buffer for each section, joined in the specification's order at the end.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use hashbrown::HashTable;

use super::{Header, MAX_INSTRUCTION_WORDS, Words};
use crate::hash::hash_words_after;
use crate::spirv::{Op, Section};
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(crate) struct Sections {
    buffers: [Vec<u32>; Section::Code as usize + 1],
    /// Functions without a body, which must come before all that have one.
    declarations: Vec<u32>,
    /// Each interned instruction: its hash, and where it starts in the global section.
    interned: HashTable<(u64, usize)>,
}

impl Sections {
    /// With room for a small kernel, which would otherwise spend most of its time growing the buffers.
    pub fn roomy() -> Self {
        let mut sections = Self { interned: HashTable::with_capacity(48), ..Self::default() };
        for (section, words) in [(Section::Annotation, 128), (Section::Global, 256), (Section::Code, 1024)] {
            sections[section].reserve(words);
        }
        sections
    }

    pub fn clear(&mut self) {
        self.buffers.iter_mut().for_each(Vec::clear);
        self.declarations.clear();
        self.interned.clear();
    }

    /// The whole module, made in the code section's buffer, which is by far the largest.
    pub fn join(&mut self, header: Header) -> Vec<u32> {
        let [before_code @ .., code] = &mut self.buffers;
        let (mut words, header) = (core::mem::take(code), header.words());
        let parts = [&header[..]].into_iter().chain(before_code.iter().chain([&self.declarations]).map(Vec::as_slice));
        let (code_length, shift) = (words.len(), parts.clone().map(<[_]>::len).sum());
        words.reserve_exact(shift);
        words.resize(code_length + shift, 0);
        words.copy_within(..code_length, shift);
        parts.filter(|part| !part.is_empty()).fold(0, |start, part| {
            words[start..start + part.len()].copy_from_slice(part);
            start + part.len()
        });
        words
    }

    /// Writes a core instruction, given all its words after the first.
    pub fn write(&mut self, section: Section, op: Op, words: impl Words) -> Result<()> {
        let start = self[section].len();
        self[section].push(0);
        self.extend_last(section, start, op, words)
    }

    /// Adds words to a section's last instruction, which starts at `start`.
    #[inline(always)]
    pub fn extend_last(&mut self, section: Section, start: usize, op: Op, words: impl Words) -> Result<()> {
        let out = &mut self[section];
        words.write(out)?;
        out[start] = Self::first_word(op, out.len() - start)?;
        Ok(())
    }

    /// Moves the last function, which starts at `start` and has no body, in front of those that have one.
    pub fn declare_function(&mut self, start: usize) {
        self.declarations.extend(self.buffers[Section::Code as usize].drain(start..));
    }

    /// The id for the last global instruction, which starts at `start` and has the last id as its word `result`. If an
    /// equal one was interned before, it is taken back, and so is its id.
    pub fn intern(&mut self, start: usize, result: usize, bound: &mut u32) -> u32 {
        let globals = &mut self.buffers[Section::Global as usize];
        let length = globals.len() - start;
        let key = |start: usize| (&globals[start..start + result], &globals[start + result + 1..start + length]);
        // At most the first word and a type stand before the result.
        let lead = u64::from(globals[start]) << 32 | u64::from(globals[start + result - 1]);
        let code = hash_words_after(lead, key(start).1.iter().copied());
        match self.interned.find(code, |&(other_code, other)| other_code == code && key(other) == key(start)) {
            Some(&(_, earlier)) => {
                *bound -= 1;
                globals.truncate(start);
                globals[earlier + result]
            }
            None => {
                self.interned.insert_unique(code, (code, start), |entry| entry.0);
                globals[start + result]
            }
        }
    }

    /// The first word of an instruction of `length` words.
    #[inline]
    pub fn first_word(op: Op, length: usize) -> Result<u32> {
        #[cold]
        fn too_long(op: Op, length: usize) -> Error {
            let needed = format_args!("at most {MAX_INSTRUCTION_WORDS}");
            Error::mismatch(ErrorKind::Limit, format_args!("an instruction of {length} words"), needed)
                .in_instruction(op)
        }
        if length > MAX_INSTRUCTION_WORDS { Err(too_long(op, length)) } else { Ok(Self::pack(op, length)) }
    }

    /// As [`first_word`](Self::first_word), for a length that is known to fit.
    #[inline]
    pub const fn pack(op: Op, length: usize) -> u32 {
        (length as u32) << 16 | op.number()
    }
}

impl Index<Section> for Sections {
    type Output = Vec<u32>;

    #[inline]
    fn index(&self, section: Section) -> &Vec<u32> {
        &self.buffers[section as usize]
    }
}

impl IndexMut<Section> for Sections {
    #[inline]
    fn index_mut(&mut self, section: Section) -> &mut Vec<u32> {
        &mut self.buffers[section as usize]
    }
}
