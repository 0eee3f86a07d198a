//! Which operand comes next. Every reader of words or text walks an instruction with a [`Layout`].

use super::Kind;
use crate::{Error, ErrorKind, Result};

/// The place of one operand in an instruction, or of one parameter of an enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slot {
    /// The kind of operand.
    pub kind: Kind,
    /// How it is encoded.
    pub category: Category,
    /// How often it appears.
    pub quantifier: Quantifier,
    /// Whether some enumerant of the kind is followed by parameters.
    pub has_parameters: bool,
}

/// How an operand is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// An id.
    Id,
    /// A one-word integer; in `OpSwitch`, one as wide as the selector.
    Integer,
    /// A 32-bit float.
    Float,
    /// A number as wide as the result type.
    Number,
    /// UTF-8 text that ends in a NUL.
    String,
    /// The number of an extended instruction, whose operands follow.
    ExtInst,
    /// The opcode inside `OpSpecConstantOp`, whose operands follow.
    SpecOp,
    /// One enumerant.
    Enum,
    /// Any set of enumerants.
    Mask,
}

/// How often an operand appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times.
    Many,
    /// The first half of a pair that appears any number of times.
    PairStart,
    /// The second half of that pair.
    PairEnd,
}

/// A walk through the operands of one instruction.
///
/// For each operand, take its slot with `next`, and report an enum or mask to [`follow`](Self::follow). At the end,
/// [`missing`](Self::missing) says whether the instruction may stop there.
#[derive(Clone, Debug)]
pub struct Layout {
    slots: &'static [Slot],
    /// The parameters of the current enumerant, which come before `slots` resume.
    parameters: &'static [Slot],
    /// The bits of the current mask whose parameters are still to come.
    later_bits: (Kind, u32),
    in_pair: bool,
}

impl Layout {
    /// A walk through these slots.
    #[inline]
    pub const fn new(slots: &'static [Slot]) -> Self {
        Self { slots, parameters: &[], later_bits: (Kind(0), 0), in_pair: false }
    }

    /// Takes note of the value that filled an enum's or a mask's slot, so that its parameters come next.
    #[inline]
    pub fn follow(&mut self, slot: Slot, value: u32) -> Result<()> {
        let unknown = |part: u32| Error::new(ErrorKind::Operands, format_args!("{part} is no {}", slot.kind.name()));
        if slot.category == Category::Enum {
            let enumerant = slot.kind.enumerant(value).ok_or_else(|| unknown(value))?;
            if slot.has_parameters {
                self.parameters = enumerant.parameters;
            }
        } else if value != 0 {
            slot.kind
                .parts(value)
                .try_for_each(|bit| slot.kind.enumerant(bit).map(drop).ok_or_else(|| unknown(bit)))?;
            if slot.has_parameters {
                (self.parameters, self.later_bits) = (&[], (slot.kind, value));
                self.refill();
            }
        }
        Ok(())
    }

    /// Moves on to the next bit that has parameters, once those of the current one are used up.
    fn refill(&mut self) {
        let (kind, bits) = &mut self.later_bits;
        while self.parameters.is_empty() && *bits != 0 {
            let lowest = *bits & bits.wrapping_neg();
            *bits ^= lowest;
            self.parameters = kind.enumerant(lowest).map_or(&[], |known| known.parameters);
        }
    }

    /// The operand that must come next, if the instruction cannot end here.
    #[inline]
    pub fn missing(&self) -> Option<Slot> {
        let required = |slot: &&Slot| matches!(slot.quantifier, Quantifier::One | Quantifier::PairEnd);
        self.parameters.first().filter(required).or(self.slots.get(usize::from(self.in_pair)).filter(required)).copied()
    }

    /// An error if the instruction cannot end here.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        let too_few = |slot: Slot| Error::mismatch(ErrorKind::Operands, "no more operands", slot.kind.name());
        self.missing().map_or(Ok(()), |slot| Err(too_few(slot)))
    }
}

impl Iterator for Layout {
    type Item = Slot;

    /// The slot of the next operand, or `None` if the instruction can take no more.
    #[inline]
    fn next(&mut self) -> Option<Slot> {
        if let [parameter, rest @ ..] = self.parameters {
            if parameter.quantifier != Quantifier::Many {
                self.parameters = rest;
                self.refill();
            }
            return Some(*parameter);
        }
        let slot = *self.slots.get(usize::from(self.in_pair))?;
        match slot.quantifier {
            Quantifier::One | Quantifier::Optional => self.slots = &self.slots[1..],
            Quantifier::Many => {}
            Quantifier::PairStart | Quantifier::PairEnd => self.in_pair = !self.in_pair,
        }
        Some(slot)
    }
}
