//! The values that a running program holds, and which of their bits are undefined.

use std::rc::Rc;
use std::slice;

use num_bigint::BigUint;
use spirvgen::ir::LayoutRules;

use super::fault::{Result, undefined};

/// A value of any type. It does not know its type: the instruction that uses it does.
///
/// A scalar that stands where a composite is wanted stands for each of its parts. So [`ZERO`](Self::ZERO) and
/// [`UNKNOWN`](Self::UNKNOWN) are values of every type, and a scalar operand needs no splat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Datum {
    /// A bool, a float, an address, or an integer below 2⁶⁴, zero-extended. A bit that is set in `unknown` is
    /// undefined, and is clear in `bits`. An integer type of over 64 bits is either all defined or not at all.
    Bits { bits: u64, unknown: u64 },
    /// An integer of 2⁶⁴ or more.
    Wide(Rc<BigUint>),
    /// An address that an access chain has more to say about.
    Pointer(Pointer),
    /// The lanes, columns, elements or members of a composite.
    Parts(Rc<[Datum]>),
}

/// An address, and what its type does not say about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Pointer {
    pub address: u64,
    /// How the matrices at the address are laid out, which only the struct around them says; 0 if it does not.
    pub matrix: u32,
    /// The rules of the memory that it points into.
    pub rules: LayoutRules,
    /// Whether an index on the way here was out of bounds. That is a fault only once the pointer is used.
    pub is_stray: bool,
}

impl Datum {
    pub const ZERO: Self = Self::known(0);
    pub const UNKNOWN: Self = Self::Bits { bits: 0, unknown: u64::MAX };

    pub const fn known(bits: u64) -> Self {
        Self::Bits { bits, unknown: 0 }
    }

    /// The two results of one operation.
    pub fn pair(first: Self, second: Self) -> Self {
        Self::Parts(Rc::new([first, second]))
    }

    /// The lowest 64 bits of a scalar. Undefined ones are 0.
    #[inline]
    pub fn bits(&self) -> u64 {
        match self {
            Self::Bits { bits, .. } => *bits,
            Self::Wide(number) => number.iter_u64_digits().next().unwrap_or(0),
            Self::Pointer(pointer) => pointer.address,
            Self::Parts(_) => 0,
        }
    }

    /// The undefined bits of a scalar.
    #[inline]
    pub fn unknown_bits(&self) -> u64 {
        if let Self::Bits { unknown, .. } = self { *unknown } else { 0 }
    }

    /// Whether every bit of every part is defined.
    pub fn is_known(&self) -> bool {
        if let Self::Parts(parts) = self { parts.iter().all(Self::is_known) } else { self.unknown_bits() == 0 }
    }

    /// The bits of a scalar on which `what` depends, so that it must be defined.
    #[inline]
    pub fn deciding(&self, what: &str) -> Result<u64> {
        match self.unknown_bits() {
            0 => Ok(self.bits()),
            _ => Err(undefined(format_args!("an uninitialised or undefined value decides {what}"))),
        }
    }

    #[inline]
    pub fn pointer(&self) -> Result<Pointer> {
        match self {
            Self::Pointer(pointer) => Ok(*pointer),
            _ => self.deciding("an address").map(Pointer::to),
        }
    }

    /// One part of a composite. One past its end is undefined.
    #[inline]
    pub fn part(&self, index: usize) -> &Self {
        match self {
            Self::Parts(parts) => parts.get(index).unwrap_or(&Self::UNKNOWN),
            scalar => scalar,
        }
    }

    /// The parts that are held one by one: for a scalar, itself.
    pub fn held_parts(&self) -> &[Self] {
        if let Self::Parts(parts) = self { parts } else { slice::from_ref(self) }
    }

    /// A scalar of any width as a number.
    pub fn to_big(&self) -> BigUint {
        if let Self::Wide(number) = self { BigUint::clone(number) } else { self.bits().into() }
    }
}

impl Pointer {
    pub fn to(address: u64) -> Self {
        Self { address, ..Self::default() }
    }

    pub fn under(rules: LayoutRules, address: u64) -> Self {
        Self { rules, ..Self::to(address) }
    }
}

impl From<bool> for Datum {
    fn from(truth: bool) -> Self {
        Self::known(truth.into())
    }
}

impl From<BigUint> for Datum {
    fn from(number: BigUint) -> Self {
        u64::try_from(&number).map_or_else(|_| Self::Wide(Rc::new(number)), Self::known)
    }
}

impl From<Pointer> for Datum {
    fn from(pointer: Pointer) -> Self {
        if pointer == Pointer::to(pointer.address) { Self::known(pointer.address) } else { Self::Pointer(pointer) }
    }
}

impl FromIterator<Datum> for Datum {
    fn from_iter<I: IntoIterator<Item = Datum>>(parts: I) -> Self {
        Self::Parts(parts.into_iter().collect())
    }
}
