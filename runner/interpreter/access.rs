//! The instructions that work on pointers and memory.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use spirvgen::ir::{LayoutRules, TypeKind};
use spirvgen::spirv::{Decoration, FPRoundingMode, MemoryAccess, MemorySemantics, Op, StorageClass, glsl, opencl};
use spirvgen::{Module, Type};

use super::datum::{Datum, Pointer};
use super::fault::{Result, undefined};
use super::format::{Exact, Format, sign_extend};
use super::heap::are_far_apart;
use super::inst::{Inst, core_form};
use super::memory::Memory;
use super::{composite, scalar};

/// Each atomic that combines what is in memory with its last operand, and how.
const ATOMICS: &[(Op, Op)] = &[
    (Op::AtomicIAdd, Op::IAdd),
    (Op::AtomicISub, Op::ISub),
    (Op::AtomicIIncrement, Op::IAdd),
    (Op::AtomicIDecrement, Op::ISub),
    (Op::AtomicSMin, glsl::SMin),
    (Op::AtomicUMin, glsl::UMin),
    (Op::AtomicSMax, glsl::SMax),
    (Op::AtomicUMax, glsl::UMax),
    (Op::AtomicAnd, Op::BitwiseAnd),
    (Op::AtomicOr, Op::BitwiseOr),
    (Op::AtomicXor, Op::BitwiseXor),
    (Op::AtomicFAddEXT, Op::FAdd),
    // Only on floats, for which it has no core form.
    (Op::atomic_sub, Op::FSub),
    (Op::AtomicFMinEXT, glsl::NMin),
    (Op::AtomicFMaxEXT, glsl::NMax),
];

impl Memory<'_> {
    /// Runs any instruction that needs no more than its operands and memory.
    #[inline]
    pub fn evaluate(&mut self, inst: &Inst) -> Result<Datum> {
        let pointer = |position| inst.datum(position).pointer();
        let (done, last) = (|()| Datum::ZERO, inst.count().saturating_sub(1));
        match inst.op {
            Op::Load | Op::AtomicLoad | Op::atomic_load => self.load(inst.ty, self.aligned(inst)?),
            Op::Store => self.store(inst.type_at(1), self.aligned(inst)?, inst.datum(1)).map(done),
            Op::CopyMemory => {
                let ty = inst.pointee(0).or_else(|_| inst.pointee(1))?;
                let datum = self.load(ty, pointer(1)?)?;
                self.store(ty, self.aligned(inst)?, &datum).map(done)
            }
            Op::CopyMemorySized => self.copy(pointer(0)?, pointer(1)?, inst.datum(2).deciding("a size")?).map(done),
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(inst, inst.pointee(0)?, 0, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(inst, inst.pointee(0)?, 0, true),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                self.chain(inst, inst.type_at(0), 1, false)
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                self.chain(inst, inst.type_at(0), 1, true)
            }
            Op::ArrayLength => self.array_length(inst.pointee(0)?, pointer(0)?, inst.literal(1)),
            Op::UntypedArrayLengthKHR => self.array_length(inst.type_at(0), pointer(1)?, inst.literal(2)),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff if !(inst.datum(0).is_known() && inst.datum(1).is_known()) => {
                Ok(Datum::UNKNOWN)
            }
            Op::PtrEqual => Ok((inst.datum(0).bits() == inst.datum(1).bits()).into()),
            Op::PtrNotEqual => Ok((inst.datum(0).bits() != inst.datum(1).bits()).into()),
            Op::PtrDiff => {
                let stride = self.layouts.step(inst.type_at(0), inst.pointee(0).unwrap_or(Type::U8), pointer(0)?)?;
                let bytes = inst.datum(0).bits().wrapping_sub(inst.datum(1).bits()) as i64;
                Ok(bytes.checked_div(stride as i64).map_or(Datum::UNKNOWN, |count| inst.result().int(count)))
            }
            Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => self.cast_from_generic(inst),
            Op::GenericPtrMemSemantics => {
                let semantics = match self.generic_class(pointer(0)?.address) {
                    Some(StorageClass::CrossWorkgroup) => MemorySemantics::CrossWorkgroupMemory,
                    Some(StorageClass::Workgroup) => MemorySemantics::WorkgroupMemory,
                    _ => MemorySemantics::None,
                };
                Ok(inst.result().int(semantics.0))
            }
            Op::SizeOf => Ok(inst.result().int(self.layouts.size(inst.pointee(0)?, LayoutRules::C)?)),
            Op::AtomicStore | Op::atomic_store => {
                self.store(inst.type_at(last), pointer(0)?, inst.datum(last)).map(done)
            }
            Op::AtomicExchange | Op::atomic_exchange => self.exchange(inst, inst.ty, |_| Ok(inst.datum(last).clone())),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak | Op::atomic_compare_exchange => {
                self.exchange(inst, inst.ty, |old| {
                    old.deciding("an exchange").and(inst.datum(last).deciding("an exchange"))?;
                    Ok(if old == inst.datum(last) { inst.datum(last - 1) } else { old }.clone())
                })
            }
            Op::AtomicFlagClear => self.store(Type::U32, pointer(0)?, &Datum::ZERO).map(done),
            Op::AtomicFlagTestAndSet => {
                Ok((self.exchange(inst, Type::U32, |_| Ok(true.into()))?.deciding("a flag")? != 0).into())
            }
            opencl::vloadn | opencl::vload_half | opencl::vload_halfn | opencl::vloada_halfn => self.load_lanes(inst),
            opencl::vstoren
            | opencl::vstore_half
            | opencl::vstore_half_r
            | opencl::vstore_halfn
            | opencl::vstore_halfn_r
            | opencl::vstorea_halfn
            | opencl::vstorea_halfn_r => self.store_lanes(inst).map(done),
            // Those that take a pointer are atomics, and math with a second result.
            _ if inst.module.storage_class(inst.type_at(0)).is_some() => self.combine_atomically(inst),
            op if op.set().is_extended() => self.extended_math(inst),
            _ => composite::compute(inst, self.layouts),
        }
    }

    /// The first operand, which must be as aligned as the instruction promises.
    #[inline]
    fn aligned(&self, inst: &Inst) -> Result<Pointer> {
        let pointer = inst.datum(0).pointer()?;
        let promises = |access: MemoryAccess| access.0 & MemoryAccess::Aligned.0 != 0;
        let position = inst.operands.iter().position(|operand| operand.enumerant::<MemoryAccess>().is_some());
        match position.filter(|&at| inst.operands[at].enumerant().is_some_and(promises)).map(|at| inst.literal(at + 1))
        {
            Some(alignment @ 1..) if !pointer.address.is_multiple_of(alignment.into()) => {
                self.heap.allocation(pointer.address)?;
                Err(undefined(format_args!("the address is not aligned to {alignment} bytes")))
            }
            _ => Ok(pointer),
        }
    }

    fn extended_math(&mut self, inst: &Inst) -> Result<Datum> {
        let result = composite::compute(inst, self.layouts)?;
        let Some(output) = inst.output_pointer() else { return Ok(result) };
        self.store(inst.pointee(output)?, inst.datum(output).pointer()?, result.part(1))?;
        Ok(result.part(0).clone())
    }

    fn combine_atomically(&mut self, inst: &Inst) -> Result<Datum> {
        let atomic = core_form(inst.module, inst.op, inst.ty);
        let Some(&(_, op)) = ATOMICS.iter().find(|row| row.0 == atomic) else {
            return composite::compute(inst, self.layouts);
        };
        let is_by_one = matches!(atomic, Op::AtomicIIncrement | Op::AtomicIDecrement);
        let operand = if is_by_one { Datum::known(1) } else { inst.datum(inst.count() - 1).clone() };
        self.exchange(inst, inst.ty, |old| inst.applying(op, &[old.clone(), operand]).lanewise(scalar::compute))
    }

    /// Replaces what the first operand points to, and gives what was there.
    fn exchange(&mut self, inst: &Inst, ty: Type, new: impl FnOnce(&Datum) -> Result<Datum>) -> Result<Datum> {
        let pointer = inst.datum(0).pointer()?;
        let old = self.load(ty, pointer)?;
        self.store(ty, pointer, &new(&old)?).map(|()| old)
    }

    /// An access chain whose base, a pointer to a `ty`, is the operand at `base`.
    fn chain(&self, inst: &Inst, mut ty: Type, base: usize, has_element: bool) -> Result<Datum> {
        let start = inst.datum(base).pointer()?;
        let mut pointer = start;
        if has_element {
            let stride = self.layouts.step(inst.type_at(base), ty, start)?;
            let element = index(inst, base + 1)?;
            pointer.address = pointer.address.wrapping_add((element as u64).wrapping_mul(stride));
            // Stepping back from one past the end of an array is in bounds again.
            pointer.is_stray &= element >= 0;
        }
        let mut origin = start.address;
        for position in base + 1 + usize::from(has_element)..inst.count() {
            let index = index(inst, position)? as u64;
            pointer.is_stray |= self.layouts.count(ty).is_some_and(|count| index >= count);
            if let Some(block) = self.descriptor(inst, ty) {
                let entry = Pointer { address: pointer.address.wrapping_add(index.wrapping_mul(8)), ..pointer };
                origin = self.load(Type::U64, entry)?.bits();
                (ty, pointer) = (block, Pointer { address: origin, ..pointer });
            } else {
                (ty, pointer) = self.layouts.part(ty, pointer, index)?;
            }
        }
        pointer.is_stray |= are_far_apart(origin, pointer.address);
        Ok(pointer.into())
    }

    /// The element of `ty`, if that is an array of buffers. In memory, such an array holds their addresses.
    fn descriptor(&self, inst: &Inst, ty: Type) -> Option<Type> {
        let (TypeKind::Array(element, _) | TypeKind::RuntimeArray(element)) = inst.module.kind(ty) else { return None };
        let is_bound =
            matches!(inst.module.storage_class(inst.ty), Some(StorageClass::StorageBuffer | StorageClass::Uniform));
        (is_bound && is_block(inst.module, element)).then_some(element)
    }

    fn array_length(&self, block: Type, pointer: Pointer, member: u32) -> Result<Datum> {
        let (array, start) = self.layouts.part(block, pointer, member.into())?;
        let count = self.bytes_from(start.address)?.checked_div(self.layouts.stride(array, start)?);
        Ok(count.map_or(Datum::UNKNOWN, Datum::known))
    }

    /// The class that a generic pointer to `address` can be cast to.
    fn generic_class(&self, address: u64) -> Option<StorageClass> {
        self.heap.allocation(address).ok().map(|allocation| as_on_opencl(allocation.class))
    }

    fn cast_from_generic(&self, inst: &Inst) -> Result<Datum> {
        let wanted = inst.module.storage_class(inst.ty).map(as_on_opencl);
        match self.generic_class(inst.datum(0).bits()) {
            Some(class) if Some(class) != wanted && inst.op == Op::GenericCastToPtrExplicit => Ok(Datum::ZERO),
            Some(class) if Some(class) != wanted => Err(undefined(format_args!("the pointer is to {class:?} memory"))),
            _ => Ok(inst.datum(0).clone()),
        }
    }

    /// For OpenCL's `vload` and `vstore`: the type in memory, and the place of each lane of a `vector`.
    fn lane_places(&self, inst: &Inst, vector: Type, offset: usize) -> Result<(Type, Vec<Pointer>)> {
        let (element, start) = (inst.pointee(offset + 1)?, inst.datum(offset + 1).pointer()?);
        let (size, lanes) =
            (self.layouts.size(element, start.rules)?, u64::from(inst.module.lanes(vector).unwrap_or(1)));
        let is_aligned = matches!(inst.op, opencl::vloada_halfn | opencl::vstorea_halfn | opencl::vstorea_halfn_r);
        let first =
            (index(inst, offset)? as u64).wrapping_mul(if is_aligned { lanes.next_power_of_two() } else { lanes });
        let address = |lane| start.address.wrapping_add(first.wrapping_add(lane).wrapping_mul(size));
        Ok((element, (0..lanes).map(|lane| Pointer { address: address(lane), ..start }).collect()))
    }

    fn load_lanes(&self, inst: &Inst) -> Result<Datum> {
        let (element, places) = self.lane_places(inst, inst.ty, 0)?;
        let stored = Format::of(inst.module, element);
        let load = |place| Ok(resize_float(inst, &self.load(element, place)?, stored, inst.result()));
        Ok(inst.vector(places.into_iter().map(load).collect::<Result<Vec<_>>>()?))
    }

    fn store_lanes(&mut self, inst: &Inst) -> Result<()> {
        let (element, places) = self.lane_places(inst, inst.type_at(0), 1)?;
        let stored = Format::of(inst.module, element);
        let mut lanes = inst.lanes(0).zip(places);
        lanes
            .try_for_each(|(lane, place)| self.store(element, place, &resize_float(inst, lane, inst.format(0), stored)))
    }
}

pub(super) fn is_block(module: &Module, ty: Type) -> bool {
    [Decoration::Block, Decoration::BufferBlock].into_iter().any(|mark| module.decoration(ty, mark).is_some())
}

fn resize_float(inst: &Inst, lane: &Datum, from: Format, to: Format) -> Datum {
    match from.width == to.width {
        true => lane.clone(),
        false if lane.is_known() => to.rounded(from.read_float(lane), inst.enumerant().unwrap_or(FPRoundingMode::RTE)),
        false => Datum::UNKNOWN,
    }
}

/// OpenCL keeps an invocation's globals with its locals, and has one class for global memory.
fn as_on_opencl(class: StorageClass) -> StorageClass {
    match class {
        StorageClass::Private => StorageClass::Function,
        StorageClass::Generic | StorageClass::PhysicalStorageBuffer => StorageClass::CrossWorkgroup,
        class => class,
    }
}

/// An index, which is signed whatever its type says.
#[inline]
fn index(inst: &Inst, position: usize) -> Result<i64> {
    let (datum, format) = (inst.datum(position), inst.format(position));
    let bits = datum.deciding("an address")?;
    Ok(match format.is_wide() {
        true => BigInt::signed(datum, format.width).to_i64().unwrap_or(i64::MAX),
        false => sign_extend(bits, format.width),
    })
}
