//! The encoding of the smallest parts: ids, literals, strings, the header, and words as bytes.

use alloc::vec::Vec;
use core::fmt::{self, Display};

use crate::limits::check_limit;
use crate::spirv::{Enumerated, Op, Version};
use crate::{Error, ErrorKind, Result};

/// The most words in one instruction, whose count has 16 bits.
pub const MAX_INSTRUCTION_WORDS: usize = u16::MAX as usize;

/// An id in a binary module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

impl Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "%{}", self.0)
    }
}

/// The first words of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The version of SPIR-V.
    pub version: Version,
    /// The tool that wrote the module in the high half, and its version in the low half.
    pub generator: u32,
    /// Every id is below this.
    pub bound: u32,
    /// Reserved, and 0.
    pub schema: u32,
}

impl Header {
    /// The first word of every module.
    pub const MAGIC: u32 = 0x0723_0203;
    /// The length of a header.
    pub const WORDS: usize = 5;

    /// A header for a module that spirvgen wrote. The generator is 0, which Khronos leaves for unregistered tools.
    pub fn new(version: Version, bound: u32) -> Self {
        Self { version, generator: 0, bound, schema: 0 }
    }

    /// Reads the start of a module.
    pub fn read(words: &[u32]) -> Result<Self> {
        check_limit!(size_of_val(words), "bytes", MAX_INPUT_BYTES).map_err(|error| error.at(0))?;
        let mismatch = |found: &dyn Display, needed| Error::mismatch(ErrorKind::Encoding, found, needed).at(0);
        match *words {
            [Self::MAGIC, version, generator, bound, schema, ..] => {
                Ok(Self { version: Version::from_word(version), generator, bound, schema })
            }
            [] | [Self::MAGIC, ..] => Err(mismatch(&format_args!("{} words", words.len()), "a header of 5")),
            [first, ..] => Err(mismatch(&format_args!("{first:#010x}"), "SPIR-V's magic number")),
        }
    }

    /// Its encoding.
    pub fn words(&self) -> [u32; Self::WORDS] {
        [Self::MAGIC, self.version.word(), self.generator, self.bound, self.schema]
    }
}

/// The words of a module that was stored in either byte order.
pub fn from_bytes(bytes: &[u8]) -> Result<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    if !rest.is_empty() {
        let found = format_args!("{} bytes", bytes.len());
        return Err(Error::mismatch(ErrorKind::Encoding, found, "a multiple of 4").at(bytes.len() - rest.len()));
    }
    Ok(match bytes.starts_with(&Header::MAGIC.to_be_bytes()) {
        true => words.iter().map(|&word| u32::from_be_bytes(word)).collect(),
        false => words.iter().map(|&word| u32::from_le_bytes(word)).collect(),
    })
}

/// A module as the little-endian bytes of a `.spv` file.
pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Operands that can be encoded: ids, enums, masks, numbers, strings, and tuples, arrays and slices of these.
///
/// A 64-bit number takes two words, low first. A narrower signed one is sign-extended.
pub trait Words {
    /// Appends the encoding. Fails only on a string that holds a NUL.
    fn write(&self, out: &mut Vec<u32>) -> Result<()>;
}

macro_rules! fixed_words {
    ($($ty:ty, $value:ident => $words:expr;)*) => {$(
        impl Words for $ty {
            #[inline]
            fn write(&self, out: &mut Vec<u32>) -> Result<()> {
                let $value = *self;
                out.extend_from_slice(&$words);
                Ok(())
            }
        }
    )*};
}

fixed_words! {
    Id, id => [id.0];
    Op, op => [op.number()];
    u32, number => [number];
    i32, number => [number as u32];
    f32, number => [number.to_bits()];
    u64, number => [number as u32, (number >> 32) as u32];
    i64, number => [number as u32, (number >> 32) as u32];
    f64, number => [number.to_bits() as u32, (number.to_bits() >> 32) as u32];
}

impl<E: Enumerated> Words for E {
    #[inline]
    fn write(&self, out: &mut Vec<u32>) -> Result<()> {
        self.word().write(out)
    }
}

impl Words for &str {
    fn write(&self, out: &mut Vec<u32>) -> Result<()> {
        if self.as_bytes().contains(&0) {
            return Err(Error::mismatch(ErrorKind::Operands, "a NUL in a string", "text without one"));
        }
        let (whole, rest) = self.as_bytes().as_chunks();
        out.extend(whole.iter().map(|&word| u32::from_le_bytes(word)));
        out.push(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
        Ok(())
    }
}

impl<W: Words> Words for &[W] {
    #[inline(always)]
    fn write(&self, out: &mut Vec<u32>) -> Result<()> {
        for item in *self {
            item.write(out)?;
        }
        Ok(())
    }
}

impl<W: Words, const N: usize> Words for [W; N] {
    #[inline]
    fn write(&self, out: &mut Vec<u32>) -> Result<()> {
        self.as_slice().write(out)
    }
}

macro_rules! tuple_words {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<$($item: Words),*> Words for ($($item,)*) {
            #[inline]
            fn write(&self, _out: &mut Vec<u32>) -> Result<()> {
                $(self.$index.write(_out)?;)*
                Ok(())
            }
        }
    )*};
}

tuple_words!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
