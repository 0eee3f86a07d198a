//! The commonest instructions, with their types and layouts worked out beforehand.
//!
//! A quick step handles defined operands and a defined result. For anything else it declines, having changed nothing,
//! and the instruction is evaluated in the usual way. So every fault and every edge case is written only there.

use spirvgen::ir::{LayoutRules, Operand, TypeKind};
use spirvgen::spirv::{MemoryAccess, Op};
use spirvgen::{Module, Type, Value};

use super::code::Code;
use super::datum::{Datum, Pointer};
use super::format::{Format, mask, sign_extend};
use super::heap::{Heap, are_far_apart};
use super::layout::Layouts;

/// The numbers are registers, unless they say otherwise.
#[derive(Clone, Copy)]
pub(super) enum Quick {
    /// On two scalars, of which the first has `width` bits.
    Binary {
        op: Op,
        left: u32,
        right: u32,
        width: u8,
    },
    Load(Access),
    Store(Access, u32),
    Chain(Chain),
}

/// A number of 1, 2, 4 or 8 whole bytes, which is the same under all layout rules.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pointer: u32,
    size: u8,
    alignment: u32,
}

/// `base + offset + index * stride`, for an index below `count` and a base under `rules`.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    base: u32,
    rules: LayoutRules,
    offset: u64,
    /// The register, and its width.
    index: Option<(u32, u8)>,
    stride: u32,
    count: u32,
}

#[inline]
fn known(datum: &Datum) -> Option<u64> {
    if let Datum::Bits { bits, unknown: 0 } = *datum { Some(bits) } else { None }
}

#[inline]
fn plain_pointer(datum: &Datum) -> Option<Pointer> {
    match *datum {
        Datum::Pointer(pointer @ Pointer { is_stray: false, matrix: 0, .. }) => Some(pointer),
        _ => known(datum).map(Pointer::to),
    }
}

#[inline]
fn binary(op: Op, a: u64, b: u64, width: u32) -> Option<u64> {
    let signed = |bits| sign_extend(bits, width);
    let single = |bits| f32::from_bits(bits as u32);
    // A NaN's payload must not depend on the way that it was computed.
    let float = |number: f32| (!number.is_nan()).then_some(number.to_bits().into());
    let amount = || (b < width.into()).then_some(b);
    let bits = match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::ShiftLeftLogical => a << amount()?,
        Op::ShiftRightLogical => a >> amount()?,
        Op::ShiftRightArithmetic => (signed(a) >> amount()?) as u64,
        Op::IEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed(a) < signed(b)).into(),
        Op::SLessThanEqual => (signed(a) <= signed(b)).into(),
        Op::SGreaterThan => (signed(a) > signed(b)).into(),
        Op::SGreaterThanEqual => (signed(a) >= signed(b)).into(),
        Op::FAdd => float(single(a) + single(b))?,
        Op::FSub => float(single(a) - single(b))?,
        Op::FMul => float(single(a) * single(b))?,
        _ => return None,
    };
    Some(bits & mask(width))
}

impl Quick {
    /// The quick form of an instruction, if it has one.
    pub fn of(module: &Module, code: &Code, layouts: &Layouts, value: Value) -> Option<Self> {
        let register = |value: Value| code.slots[value.index()];
        let access = |pointer: Value, ty: Type, rest: &[Operand]| {
            let (Format { width, .. }, kind) = (Format::of(module, ty), module.kind(ty));
            let is_whole =
                matches!(kind, TypeKind::Int { .. } | TypeKind::Float { .. }) && matches!(width, 8 | 16 | 32 | 64);
            let alignment = match *rest {
                [] => 1,
                [flags, Operand::Literal(alignment)] if flags == MemoryAccess::Aligned.into() => alignment.max(1),
                _ => return None,
            };
            is_whole.then_some(Access { pointer: register(pointer), size: (width / 8) as u8, alignment })
        };
        match (module.op(value), module.operands(value)) {
            (Op::Load, &[Operand::Value(pointer), ref rest @ ..]) => {
                access(pointer, module.type_of(value), rest).map(Self::Load)
            }
            (Op::Store, &[Operand::Value(pointer), Operand::Value(stored), ref rest @ ..]) => {
                Some(Self::Store(access(pointer, module.type_of(stored), rest)?, register(stored)))
            }
            (Op::AccessChain | Op::InBoundsAccessChain, _) => {
                Chain::of(module, code, layouts, value, false).map(Self::Chain)
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => {
                Chain::of(module, code, layouts, value, true).map(Self::Chain)
            }
            (op, &[Operand::Value(left), Operand::Value(right)]) if binary(op, 0, 1, 32).is_some() => {
                let width = match module.kind(module.type_of(left)) {
                    TypeKind::Bool => 1,
                    TypeKind::Int { width: width @ ..=64, .. }
                    | TypeKind::Float { width: width @ 32, encoding: None } => width,
                    _ => return None,
                };
                Some(Self::Binary { op, left: register(left), right: register(right), width: width as u8 })
            }
            _ => None,
        }
    }

    #[inline]
    pub fn run(&self, registers: &[Datum], heap: &mut Heap) -> Option<Datum> {
        let at = |register: u32| &registers[register as usize];
        let address = |access: Access| {
            Some(plain_pointer(at(access.pointer))?.address)
                .filter(|address| address & u64::from(access.alignment - 1) == 0)
        };
        Some(Datum::known(match *self {
            Self::Binary { op, left, right, width } => binary(op, known(at(left))?, known(at(right))?, width.into())?,
            Self::Load(access) => {
                let (bytes, unknown) = heap.span(address(access)?, access.size.into())?;
                let word = |bytes: &[u8]| match *bytes {
                    [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
                    _ => bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)),
                };
                (word(unknown) == 0).then(|| word(bytes))?
            }
            Self::Store(access, stored) => {
                let (bits, (bytes, unknown)) = (known(at(stored))?, heap.span(address(access)?, access.size.into())?);
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
                unknown.fill(0);
                0
            }
            Self::Chain(Chain { base, rules, offset, index, stride, count }) => {
                let base = plain_pointer(at(base)).filter(|base| base.rules == rules)?;
                let index =
                    index.map_or(Some(0), |(index, width)| Some(sign_extend(known(at(index))?, width.into()) as u64));
                let step = index.filter(|&index| index < count.into())? * u64::from(stride);
                let address = base.address.wrapping_add(offset).wrapping_add(step);
                return (!are_far_apart(base.address, address)).then(|| Pointer { address, ..base }.into());
            }
        }))
    }
}

impl Chain {
    /// For a chain with at most one index that is not constant, and with no matrix or array of buffers on its way.
    fn of(module: &Module, code: &Code, layouts: &Layouts, value: Value, has_element: bool) -> Option<Self> {
        let mut operands = module.operands(value).iter().filter_map(|operand| operand.value());
        let base = operands.next()?;
        let (base_type, base) = (module.type_of(base), code.slots[base.index()]);
        let (mut ty, rules) = (module.pointee(base_type)?, LayoutRules::of(module.storage_class(base_type)?));
        let (mut chain, mut pointer) =
            (Self { base, rules, offset: 0, index: None, stride: 0, count: 1 }, Pointer::under(rules, 0));
        for (position, index) in operands.enumerate() {
            let (width, is_element) = (module.width(module.type_of(index)), has_element && position == 0);
            let count = layouts.count(ty).filter(|_| !is_element).unwrap_or(u32::MAX.into());
            let constant = module.int_value(index).filter(|_| !is_element).map(|bits| sign_extend(bits, width) as u64);
            if constant.is_none() {
                let stride =
                    if is_element { layouts.step(base_type, ty, pointer) } else { layouts.stride(ty, pointer) };
                (chain.stride, chain.count) = (stride.ok()?.try_into().ok()?, count.try_into().ok()?);
                let is_first = chain.index.replace((code.slots[index.index()], width as u8)).is_none();
                (is_first && width <= u64::BITS).then_some(())?;
            }
            if !is_element {
                let index = Some(constant.unwrap_or(0)).filter(|&index| index < count)?;
                (ty, pointer) = layouts.part(ty, pointer, index).ok()?;
                (pointer.matrix == 0 && !super::access::is_block(module, ty)).then_some(())?;
            }
        }
        Some(Self { offset: pointer.address, ..chain })
    }
}
