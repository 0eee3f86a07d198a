//! Loading and storing values of any type.

use std::ops::Range;

use num_bigint::BigUint;
use spirvgen::ir::{LayoutRules, TypeKind};
use spirvgen::spirv::StorageClass;
use spirvgen::{Module, Type, Value};

use super::datum::{Datum, Pointer};
use super::fault::{Result, undefined};
use super::format::{Format, mask, sign_extend};
use super::heap::{Allocation, Heap, offset_of, slot_of};
use super::layout::Layouts;

/// The heap, as one module sees it.
pub(super) struct Memory<'m> {
    pub module: &'m Module,
    pub layouts: &'m Layouts,
    pub heap: &'m mut Heap,
}

impl Memory<'_> {
    /// The address of new memory for a variable. A type that is not modelled matters only once the variable is used.
    pub fn allocate(&mut self, variable: Value) -> Result<u64> {
        let class = self.module.storage_class(self.module.type_of(variable)).unwrap_or(StorageClass::Function);
        match self.size_of(variable) {
            Ok(size) => self.heap.allocate(size, class, Some(variable)),
            Err(fault) => self.heap.deny(fault),
        }
    }

    /// Stores a variable's first value, if it has one. A generic global starts as zeros, as in C.
    ///
    /// `datum_of` gives the value of a constant.
    pub fn initialize(&mut self, variable: Value, address: u64, datum_of: impl Fn(Value) -> Datum) -> Result<()> {
        let initializer = self.module.operands(variable).last().and_then(|operand| operand.value());
        let class = self.module.storage_class(self.module.type_of(variable));
        if class == Some(StorageClass::Generic) && self.module.is_global(variable) {
            self.heap.at(address).unknown.fill(0);
        }
        initializer.map_or(Ok(()), |first| self.store(self.held_type(variable), Pointer::to(address), &datum_of(first)))
    }

    /// The bytes in a variable that the host does not lay out.
    pub fn size_of(&self, variable: Value) -> Result<u64> {
        self.layouts.size(self.held_type(variable), LayoutRules::C)
    }

    /// What a variable holds, whether its pointer is typed or not.
    pub fn held_type(&self, variable: Value) -> Type {
        let stated = || self.module.operands(variable).get(1)?.ty();
        self.module.pointee(self.module.type_of(variable)).or_else(stated).unwrap_or(Type::VOID)
    }

    /// The number of bytes from `address` to the end of its allocation.
    pub fn bytes_from(&self, address: u64) -> Result<u64> {
        Ok((self.heap.allocation(address)?.bytes.len() as u64).saturating_sub_signed(offset_of(address)))
    }

    /// The slot and the bytes that an access covers.
    #[inline]
    fn locate(&self, pointer: Pointer, size: u64) -> Result<(usize, Range<usize>)> {
        if pointer.is_stray {
            return Err(undefined("out-of-bounds access: an index is outside its array"));
        }
        let allocation = self.heap.allocation(pointer.address)?;
        let (offset, length) = (offset_of(pointer.address), allocation.bytes.len());
        if offset < 0 || size.saturating_add(offset as u64) > length as u64 {
            let owner = allocation.owner.map_or("a buffer".into(), |owner| format!("`{}`", self.module.display(owner)));
            let what =
                format_args!("out-of-bounds access: {size} bytes at offset {offset} of {owner}, which has {length}");
            return Err(undefined(what));
        }
        Ok((slot_of(pointer.address), offset as usize..offset as usize + size as usize))
    }

    fn is_composite(&self, ty: Type) -> bool {
        use TypeKind::{Array, Matrix, RuntimeArray, Struct, Vector};
        matches!(self.module.kind(ty), Vector(..) | Matrix(..) | Array(..) | RuntimeArray(_) | Struct)
    }

    pub fn load(&self, ty: Type, pointer: Pointer) -> Result<Datum> {
        let size = self.layouts.size(ty, pointer.rules)?;
        if size == 0 && self.layouts.count(ty).is_some() {
            return Ok(Datum::ZERO);
        } else if self.is_composite(ty) {
            let load = |index| self.layouts.part(ty, pointer, index).and_then(|(part, at)| self.load(part, at));
            return (0..self.layouts.held_count(ty)? as u64).map(load).collect();
        }
        let (format, (slot, range)) = (Format::of(self.module, ty), self.locate(pointer, size)?);
        let Allocation { bytes, unknown, .. } = &self.heap.allocations[slot];
        let (bytes, unknown) = (&bytes[range.clone()], &unknown[range]);
        if format.is_wide() {
            let is_known = format.int(BigUint::from_bytes_le(unknown)) == Datum::ZERO;
            return Ok(if is_known { format.int(BigUint::from_bytes_le(bytes)) } else { Datum::UNKNOWN });
        }
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        Ok(match (word(bytes), word(unknown)) {
            (byte, 0) if ty == Type::BOOL => (byte != 0).into(),
            (address, 0) if let Some(class) = self.module.storage_class(ty) => {
                Pointer::under(LayoutRules::of(class), address).into()
            }
            (bits, unknown) => Datum::Bits { bits: bits & mask(format.width), unknown: unknown & mask(format.width) },
        })
    }

    /// Padding is left as it is. The spare bits of an integer get its sign, or zeros.
    pub fn store(&mut self, ty: Type, pointer: Pointer, datum: &Datum) -> Result<()> {
        let size = self.layouts.size(ty, pointer.rules)?;
        if self.is_composite(ty) {
            return (0..self.layouts.count(ty).filter(|_| size > 0).unwrap_or(0)).try_for_each(|index| {
                let (part, pointer) = self.layouts.part(ty, pointer, index)?;
                self.store(part, pointer, datum.part(index as usize))
            });
        }
        let (format, (slot, range)) = (Format::of(self.module, ty), self.locate(pointer, size)?);
        let Allocation { bytes, unknown, .. } = &mut self.heap.allocations[slot];
        let (bytes, unknown) = (&mut bytes[range.clone()], &mut unknown[range]);
        if format.is_wide() {
            let mut digits =
                Format { width: 8 * size as u32, ..format }.int(format.read_int(datum)).to_big().to_bytes_le();
            digits.resize(bytes.len(), 0);
            bytes.copy_from_slice(&digits);
            unknown.fill(if datum.is_known() { 0 } else { u8::MAX });
        } else {
            let extend = |bits| if format.is_signed { sign_extend(bits, format.width) as u64 } else { bits };
            bytes.copy_from_slice(&extend(datum.bits()).to_le_bytes()[..size as usize]);
            unknown.copy_from_slice(&extend(datum.unknown_bits()).to_le_bytes()[..size as usize]);
        }
        Ok(())
    }

    pub fn copy(&mut self, target: Pointer, source: Pointer, size: u64) -> Result<()> {
        if size > 0 {
            let ((from, read), (to, written)) = (self.locate(source, size)?, self.locate(target, size)?);
            let Allocation { bytes, unknown, .. } = &self.heap.allocations[from];
            let (bytes, unknown) = (bytes[read.clone()].to_vec(), unknown[read].to_vec());
            self.heap.allocations[to].bytes[written.clone()].copy_from_slice(&bytes);
            self.heap.allocations[to].unknown[written].copy_from_slice(&unknown);
        }
        Ok(())
    }
}
