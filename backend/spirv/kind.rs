//! Operand kinds and their enumerants, and the macros that declare a Rust type for each enum and mask.

use core::fmt::{self, Debug, Display};

use super::tables::{KINDS, NeedsIndex};
use super::{Needs, Slot};

/// A kind of operand, such as `Kind::StorageClass` or `Kind::IdScope`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind(pub(super) u16);

/// A named value of an enum, or bit of a mask.
#[derive(Debug)]
pub struct Enumerant {
    /// Its name in the specification.
    pub name: &'static str,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// Its value.
    pub value: u32,
    /// The operands that follow it.
    pub parameters: &'static [Slot],
    pub(crate) needs: NeedsIndex,
}

/// What every generated enum and mask can do.
pub trait Enumerated: Copy {
    /// Its kind of operand.
    const KIND: Kind;

    /// The value that this word encodes, known or not.
    fn from_word(word: u32) -> Self;

    /// Its encoding.
    fn word(self) -> u32;

    /// The value with this name or alias.
    fn from_name(name: &str) -> Option<Self> {
        Self::KIND.enumerant_named(name).map(|enumerant| Self::from_word(enumerant.value))
    }

    /// What the grammar asks of a module that uses this value or single bit. An unknown one asks for nothing.
    fn needs(self) -> &'static Needs {
        Self::KIND.enumerant(self.word()).map_or(NeedsIndex::NOTHING, |enumerant| enumerant.needs).get()
    }
}

impl Enumerant {
    /// The version, capabilities and extensions that the grammar asks for.
    pub fn needs(&self) -> &'static Needs {
        self.needs.get()
    }
}

impl Kind {
    /// Every kind of every set.
    pub fn all() -> impl Iterator<Item = Kind> {
        (0..KINDS.len() as u16).map(Kind)
    }

    /// Its name in the specification.
    pub const fn name(self) -> &'static str {
        KINDS[self.0 as usize].name
    }

    /// Its enumerants, by value. Ids and literals have none.
    #[inline]
    pub const fn enumerants(self) -> &'static [Enumerant] {
        KINDS[self.0 as usize].enumerants
    }

    /// Whether a value is a set of bits.
    #[inline]
    pub const fn is_mask(self) -> bool {
        KINDS[self.0 as usize].is_mask
    }

    /// The enumerant with this value.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        self.position(value).map(|position| &self.enumerants()[position])
    }

    /// The index in [`enumerants`](Self::enumerants) of the one with this value.
    #[inline]
    pub(super) fn position(self, value: u32) -> Option<usize> {
        // The common enumerants count up from 0 with a gap or two, so each stands at or just before its value.
        let enumerants = self.enumerants();
        let is_at = |&position: &usize| enumerants.get(position).is_some_and(|known| known.value == value);
        let near = [0, 1, 2].into_iter().map(|gaps| (value as usize).wrapping_sub(gaps)).find(is_at);
        near.or_else(|| enumerants.binary_search_by_key(&value, |known| known.value).ok())
    }

    /// The enumerant with this name or alias.
    pub fn enumerant_named(self, name: &str) -> Option<&'static Enumerant> {
        self.enumerants().iter().find(|known| known.name == name || known.aliases.contains(&name))
    }

    /// What an operand with this value names: the value itself for an enum or an empty mask, else each set bit,
    /// lowest first.
    #[inline]
    pub fn parts(self, value: u32) -> impl Iterator<Item = u32> {
        let is_mask = self.is_mask();
        let mut left = Some(value);
        core::iter::from_fn(move || {
            let bits = left?;
            let part = if is_mask { bits.isolate_lowest_one() } else { bits };
            left = Some(bits ^ part).filter(|&rest| rest != 0);
            Some(part)
        })
    }

    /// Prints a value as assembly does, such as `Volatile|Aligned`. An unknown part is a number.
    pub fn display(self, value: u32) -> impl Display {
        fmt::from_fn(move |formatter| {
            for (index, part) in self.parts(value).enumerate() {
                formatter.write_str(if index == 0 { "" } else { "|" })?;
                match self.enumerant(part) {
                    Some(known) => formatter.write_str(known.name)?,
                    None => write!(formatter, "{part}")?,
                }
            }
            Ok(())
        })
    }
}

impl Debug for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

macro_rules! enumeration {
    ($name:ident, $kind:literal, $doc:literal) => {
        #[doc = $doc]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(pub u32);

        impl $crate::spirv::Enumerated for $name {
            const KIND: Kind = Kind($kind);

            #[inline]
            fn from_word(word: u32) -> Self {
                Self(word)
            }

            #[inline]
            fn word(self) -> u32 {
                self.0
            }
        }

        impl core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(&Kind($kind).display(self.0), formatter)
            }
        }
    };
}

macro_rules! mask {
    ($name:ident, $kind:literal, $doc:literal) => {
        enumeration!($name, $kind, $doc);

        impl $name {
            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl core::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}
