//! The generated tables, and the records and constructors that they are written with.

use core::ops::Range;

use super::*;

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

// The traits of an instruction. data/traits.txt explains those that have rows.
pub(super) const HAS_TYPE: u16 = 1 << 0;
pub(super) const HAS_RESULT: u16 = 1 << 1;
pub(super) const TYPE: u16 = 1 << 3;
pub(super) const CONSTANT: u16 = 1 << 4;
pub(super) const SPECIALIZED: u16 = 1 << 5;
pub(super) const TERMINATOR: u16 = 1 << 6;
pub(super) const DISTINCT: u16 = 1 << 7;
pub(super) const ANNOTATION: u16 = 1 << 8;
pub(super) const VARIABLE: u16 = 1 << 2;
pub(super) const CONVERGENT: u16 = 1 << 9;

/// Stands for a [`Needs`], which many items share. It is dense, so that a set of them is cheap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NeedsIndex(pub u16);

impl NeedsIndex {
    pub const NOTHING: Self = Self(0);

    pub fn get(self) -> &'static Needs {
        &NEEDS[usize::from(self.0)]
    }
}

pub(super) struct OpInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub set: Set,
    pub number: u32,
    pub traits: u16,
    pub section: Section,
    pub layout: &'static [Slot],
    /// The fewest and the most operands with which it is whole and has only ids.
    pub id_counts: (u16, u16),
    pub needs: NeedsIndex,
    pub signature: Option<&'static Signature>,
    pub mappings: &'static [Mapping],
    /// See [`Signature::uniform_classes`].
    pub uniform_classes: Class,
}

pub(super) struct KindInfo {
    pub name: &'static str,
    pub is_mask: bool,
    pub enumerants: &'static [Enumerant],
}

pub(super) struct SetInfo {
    pub name: &'static str,
    pub import: &'static str,
    pub versioned: bool,
    pub ops: Range<u16>,
    /// Every name and alias, sorted.
    pub by_name: &'static [(&'static str, u16)],
}

const fn op(
    name: &'static str,
    set: u8,
    number: u32,
    traits: u16,
    section: Section,
    (layout, id_counts): (&'static [Slot], (u16, u16)),
    needs: u16,
) -> OpInfo {
    let (set, needs) = (Set(set), NeedsIndex(needs));
    OpInfo {
        name,
        aliases: &[],
        set,
        number,
        traits,
        section,
        layout,
        id_counts,
        needs,
        signature: None,
        mappings: &[],
        uniform_classes: Class(0),
    }
}

impl OpInfo {
    const fn aliased(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn signed(self, signature: &'static Signature) -> Self {
        Self { signature: Some(signature), uniform_classes: signature.uniform_classes(), ..self }
    }

    const fn mapped(self, mappings: &'static [Mapping]) -> Self {
        Self { mappings, ..self }
    }
}

const fn enumerant(name: &'static str, value: u32, parameters: &'static [Slot], needs: u16) -> Enumerant {
    Enumerant { name, aliases: &[], value, parameters, needs: NeedsIndex(needs) }
}

impl Enumerant {
    const fn aliased(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }
}

const fn slot(kind: u16, category: Category, quantifier: Quantifier, has_parameters: bool) -> Slot {
    Slot { kind: Kind(kind), category, quantifier, has_parameters }
}

const fn needs(
    version: Option<Version>,
    last_version: Option<Version>,
    capabilities: &'static [Capability],
    extensions: &'static [Extension],
    provisional: bool,
) -> Needs {
    Needs { version, last_version, capabilities, extensions, provisional }
}

const fn signature(classes: Class, shape: Shape, result: Term, operands: &'static [Term], repeats: bool) -> Signature {
    Signature { classes, shape, result, operands, repeats }
}

/// Each opcode's `Op`, or `u16::MAX` where there is none.
const fn by_opcode<const LIMIT: usize>() -> [u16; LIMIT] {
    let mut table = [u16::MAX; LIMIT];
    let mut index = 0;
    while OPS[index].set.0 == Set::CORE.0 {
        table[OPS[index].number as usize] = index as u16;
        index += 1;
    }
    table
}
