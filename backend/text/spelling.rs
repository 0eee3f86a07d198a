//! The short spellings that the parser and the printer must agree on.

use crate::binary::NumberType;
use crate::ir::{Module, Type, TypeKind};
use crate::spirv::{Category, Enumerated, FPEncoding, Kind, MemorySemantics, Op, Scope, Slot};

/// The floats that are spelled by their encoding alone, with their widths.
pub(super) const ENCODED_FLOATS: [(FPEncoding, u32); 3] =
    [(FPEncoding::BFloat16KHR, 16), (FPEncoding::Float8E4M3EXT, 8), (FPEncoding::Float8E5M2EXT, 8)];

/// How the literals of a scalar type are read and written, if they are numbers that have a spelling.
#[inline]
pub(super) fn number_type(module: &Module, ty: Type) -> Option<NumberType> {
    Some(match module.kind(ty) {
        TypeKind::Int { width, signed: true } => NumberType::Signed(width as u16),
        TypeKind::Int { width, signed: false } => NumberType::Unsigned(width as u16),
        TypeKind::Float { width, encoding: None } => NumberType::Float(width as u16),
        TypeKind::Float { width, encoding: Some(encoding) } if ENCODED_FLOATS.contains(&(encoding, width)) => {
            NumberType::EncodedFloat(width as u16, encoding)
        }
        _ => return None,
    })
}

/// The enum whose names stand for `u32` constants in this slot.
#[inline]
pub(super) fn kind_behind_id(slot: Slot) -> Option<Kind> {
    match slot.kind {
        Kind::IdScope => Some(Scope::KIND),
        Kind::IdMemorySemantics => Some(MemorySemantics::KIND),
        _ => None,
    }
}

/// The slots of the operands that the IR keeps, which leave out an annotation's target.
#[inline]
pub(super) fn slots(op: Op) -> &'static [Slot] {
    &op.slots()[usize::from(op.is_annotation())..]
}

/// Whether equal ones are one value. An identifier is then only a shorthand, and gives no debug name.
#[inline]
pub(super) fn is_shared(op: Op) -> bool {
    op.is_constant() && !op.is_distinct() || matches!(op, Op::Undef | Op::String | Op::ExtInstImport)
}

/// The instruction that is meant where a decoration or an execution mode is written without one.
pub(super) fn implied_op(kind: Kind, value: u32, is_on_member: bool) -> Op {
    let parameters = kind.enumerant(value).map_or(&[][..], |known| known.parameters);
    let takes_only = |category| !parameters.is_empty() && parameters.iter().all(|slot| slot.category == category);
    match (kind, is_on_member) {
        (Kind::ExecutionMode, _) if takes_only(Category::Id) => Op::ExecutionModeId,
        (Kind::ExecutionMode, _) => Op::ExecutionMode,
        (_, false) if takes_only(Category::Id) => Op::DecorateId,
        (_, false) if takes_only(Category::String) => Op::DecorateString,
        (_, false) => Op::Decorate,
        (_, true) if takes_only(Category::Id) => Op::MemberDecorateIdEXT,
        (_, true) if takes_only(Category::String) => Op::MemberDecorateString,
        (_, true) => Op::MemberDecorate,
    }
}
