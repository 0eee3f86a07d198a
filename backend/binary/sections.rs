//! A module being written: a buffer for each section, joined in the specification's order at the end.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use super::{Header, MAX_INSTRUCTION_WORDS};
use crate::spirv::{Op, Section};
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(crate) struct Sections([Vec<u32>; Section::Code as usize + 1]);

impl Sections {
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Vec::clear);
    }

    /// Replaces the contents of `out` with the whole module.
    pub fn join(&self, header: Header, out: &mut Vec<u32>) {
        out.clear();
        out.reserve_exact(Header::WORDS + self.0.iter().map(Vec::len).sum::<usize>());
        out.extend_from_slice(&header.words());
        self.0.iter().for_each(|section| out.extend_from_slice(section));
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
        if length > MAX_INSTRUCTION_WORDS { Err(too_long(op, length)) } else { Ok((length as u32) << 16 | op.number()) }
    }
}

impl Index<Section> for Sections {
    type Output = Vec<u32>;

    #[inline]
    fn index(&self, section: Section) -> &Vec<u32> {
        &self.0[section as usize]
    }
}

impl IndexMut<Section> for Sections {
    #[inline]
    fn index_mut(&mut self, section: Section) -> &mut Vec<u32> {
        &mut self.0[section as usize]
    }
}
