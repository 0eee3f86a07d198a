//! Loads, stores and atomics of emulated types. In memory that others see, such a type keeps the layout of the
//! original, and so differs from the type of its values. It is therefore loaded and stored one piece at a time.

use alloc::vec::Vec;

use super::limbs::Limbs;
use super::native::{Form, Native, stored_width};
use super::promote::Fill;
use super::{again, lacking};
use crate::Result;
use crate::ir::{Edit, Layouts, Module, Operand, Type, TypeKind};
use crate::limits::check_limit;
use crate::lower::rules::Site;
use crate::spirv::{Class, Kind, MemoryAccess, Op, StorageClass, Term};

/// What a type holds, not counting what it points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Holds {
    /// The loads that it takes. 0 if it holds nothing that is emulated.
    pub pieces: u32,
    pub limbs: Option<Type>,
    pub lanes: Option<Type>,
    /// A vector that C aligns to its size, and that is held as an array.
    pub aligned: Option<Type>,
}

/// What each type holds.
#[derive(Debug, Default)]
pub struct Contents {
    types: Vec<Holds>,
    layouts: Layouts,
}

impl Contents {
    pub fn clear(&mut self) {
        self.types.clear();
        self.layouts = Layouts::default();
    }

    pub fn of(&self, ty: Type) -> Holds {
        self.types[ty.index()]
    }

    /// Takes in the types that the module has gained.
    pub fn update(&mut self, module: &Module, native: Native) {
        let known = self.types.len();
        self.types.resize(module.types().len(), Holds::default());
        let added = || module.types().skip(known);
        // A recursive struct comes before its members, so each may take another round.
        for _ in 0..=added().filter(|&ty| module.is_recursive(ty)).count() {
            let mut has_changed = false;
            for ty in added() {
                let holds = self.measure(module, native, ty);
                has_changed |= core::mem::replace(&mut self.types[ty.index()], holds) != holds;
            }
            if !has_changed {
                break;
            }
        }
    }

    fn measure(&self, module: &Module, native: Native, ty: Type) -> Holds {
        let (form, kind) = (native.form(module, ty), module.kind(ty));
        let mut holds = match (form, kind) {
            (Form::Promoted, _) => return Holds { pieces: 1, ..Holds::default() },
            (Form::Limbs, _) => {
                return Holds { pieces: module.width(ty).div_ceil(u64::BITS), limbs: Some(ty), ..Holds::default() };
            }
            (Form::Lanes, TypeKind::Vector(_, lanes)) => {
                let is_aligned = matches!(lanes, 2..=4 | 8 | 16) && module.width(ty) <= u64::BITS;
                Holds { lanes: Some(ty), aligned: is_aligned.then_some(ty), ..Holds::default() }
            }
            (_, TypeKind::Struct | TypeKind::Array(..) | TypeKind::RuntimeArray(_)) => Holds::default(),
            _ => return Holds::default(),
        };
        let (mut is_emulated, mut pieces) = (form == Form::Lanes, 0u64);
        for part in module.members(ty).map(|part| self.of(part)) {
            (is_emulated, pieces) = (is_emulated || part.pieces > 0, pieces + u64::from(part.pieces.max(1)));
            holds.limbs = holds.limbs.or(part.limbs);
            holds.lanes = holds.lanes.or(part.lanes);
            holds.aligned = holds.aligned.or(part.aligned);
        }
        let repeats = if kind == TypeKind::Struct { 1 } else { module.part_count(ty).unwrap_or(u64::MAX) };
        holds.pieces = if is_emulated { pieces.saturating_mul(repeats).try_into().unwrap_or(u32::MAX) } else { 0 };
        holds
    }
}

/// What becomes of an instruction that reaches an emulated type in memory, unless it needs nothing done for that.
pub fn rewrite(site: &mut Site, native: Native, contents: &mut Contents) -> Option<Result<Edit>> {
    let op = site.op();
    let is_atomic = op.signature()?.operands.first() == Some(&Term::PointerTo);
    if !is_atomic && !matches!(op, Op::Load | Op::Store | Op::CopyMemory) {
        return None;
    }
    contents.update(site.builder, native);
    let pointer = site.builder.type_of(site.argument(0));
    let is_shared = site.builder.storage_class(pointer).is_some_and(|class| native.is_shared(class));
    let ty = match op {
        Op::Load => site.result_type(),
        Op::Store => site.builder.type_of(site.argument(1)),
        _ => site.builder.pointee(pointer).unwrap_or(site.lead),
    };
    let (form, width) = (native.form(site.builder, ty), site.builder.width(ty));
    let is_piece = form == Form::Promoted || form == Form::Limbs && width <= u64::BITS;
    Some(match contents.of(ty).pieces {
        0 => return None,
        _ if site.builder.pointee(pointer).is_none() => Err(lacking(site.builder, ty, "untyped memory")),
        _ if is_atomic => atomic(site, native, is_shared),
        _ if op == Op::CopyMemory => Ok(copy(site, ty)),
        _ if !is_shared || is_piece && (op == Op::Load || width == stored_width(width)) => Ok(Edit::Keep),
        _ if is_piece => Ok(store_extended(site, ty)),
        pieces => check_limit!(pieces, "pieces", MAX_EMULATED_PIECES).map(|()| split(site, native, contents, ty)),
    })
}

/// An atomic works on a container that is all of the value's memory, unless it compares.
fn atomic(site: &mut Site, native: Native, is_shared: bool) -> Result<Edit> {
    let (op, width) = (site.op(), site.subject().width());
    let compares = matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak)
        || matches!(op, Op::AtomicSMin | Op::AtomicSMax | Op::AtomicUMin | Op::AtomicUMax);
    let fits = |container| container >= u32::BITS && (!is_shared || container == stored_width(width));
    match native.container(width).is_some_and(fits) && !compares {
        true => Ok(Edit::Keep),
        false => Err(lacking(site.builder, site.lead, "this atomic instruction")),
    }
}

/// The last operands are one set of memory operands for both pointers, or one for each.
fn copy(site: &mut Site, ty: Type) -> Edit {
    let (to, from, rest) = (site.argument(0), site.argument(1), site.builder.operands(site.value)[2..].to_vec());
    let second = rest.iter().rposition(|operand| matches!(operand, Operand::Enum(Kind::MemoryAccess, _))).unwrap_or(0);
    let value = site.builder.inst(Op::Load, Some(ty), (from, &rest[second..]));
    site.builder.inst(Op::Store, None, (to, value, if second == 0 { &rest[..] } else { &rest[..second] }));
    Edit::Remove
}

/// The spare bits in memory get the sign of a signed integer, and zeros otherwise.
fn store_extended(site: &mut Site, ty: Type) -> Edit {
    let (width, signed) = (stored_width(site.builder.width(ty)), site.builder.class(ty) == Class::SIGNED);
    let stored = site.builder.ints_like(ty, width, signed);
    again(site, Type::VOID, &|site, position, value| {
        if position == 1 { site.builder.resize(stored, value, signed) } else { value }
    });
    Edit::Remove
}

/// Loads or stores each part, or each pair of words.
fn split(site: &mut Site, native: Native, contents: &mut Contents, ty: Type) -> Edit {
    let (pointer, is_store) = (site.argument(0), site.op() == Op::Store);
    let class = site.builder.storage_class(site.builder.type_of(pointer)).unwrap_or(StorageClass::Function);
    let (width, pair) = (stored_width(site.builder.width(ty)), site.builder.vector_type(Type::U32, 2));
    let is_wide = native.form(site.builder, ty) == Form::Limbs;
    let stored = match is_store.then(|| site.argument(1)) {
        Some(value) if is_wide => {
            let fill = Fill::by_sign(site.builder.class(ty) == Class::SIGNED);
            let mut limbs = Limbs::new(site.builder, native);
            let words = limbs.resized(value, width, fill);
            limbs.pairs(&words)
        }
        Some(value) => site.builder.parts(value),
        None => Vec::new(),
    };
    contents.layouts.update(site.builder);
    let (mut loaded, given) = (Vec::new(), site.builder.operands(site.value)[1 + usize::from(is_store)..].to_vec());
    for index in 0..site.builder.part_count(ty).map_or(width / u64::BITS, |count| count as u32) {
        let part = site.builder.part_type(ty, index.into()).unwrap_or(pair);
        let offset =
            contents.layouts.part(site.builder, ty, index.into()).map_or(8 * u64::from(index), |part| part.offset);
        let (part_pointer, number) = (site.builder.pointer_type(class, part), site.builder.u32(index));
        let address = site.builder.inst(Op::AccessChain, Some(part_pointer), (pointer, number));
        let rest = &aligned_at(given.clone(), offset)[..];
        match stored.get(index as usize) {
            Some(&value) => _ = site.builder.inst(Op::Store, None, (address, value, rest)),
            None => loaded.push(site.builder.inst(Op::Load, Some(part), (address, rest))),
        }
    }
    if is_store { Edit::Remove } else { Edit::Replace(site.builder.assemble(ty, &loaded)) }
}

/// The memory operands for a part at `offset`, from those for the whole.
fn aligned_at(mut operands: Vec<Operand>, offset: u64) -> Vec<Operand> {
    if let [Operand::Enum(_, mask), Operand::Literal(alignment), ..] = &mut operands[..]
        && *mask & MemoryAccess::Aligned.0 != 0
    {
        *alignment = 1 << alignment.trailing_zeros().min(offset.trailing_zeros()).min(u32::BITS - 1);
    }
    operands
}
