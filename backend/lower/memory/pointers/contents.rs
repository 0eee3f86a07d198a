//! The buffer that holds writable globals on Vulkan: its type, and the bytes that it starts with.

use alloc::vec::Vec;

use super::address::Carrier;
use super::bodies::{first_index, is_derivation};
use super::rewrite::{Rewrite, not_constant};
use super::shapes::is_followed;
use super::variables::Member;
use crate::ir::layout::no_layout;
use crate::ir::{LayoutRules, Layouts, Operand, Part, Type, Value};
use crate::limits::check_limit;
use crate::lower::GlobalsBuffer;
use crate::lower::memory::localize::as_instruction;
use crate::lower::memory::parameters::SET;
use crate::spirv::{Op, StorageClass};
use crate::{Error, ErrorKind, Result};

struct Contents {
    layouts: Layouts,
    bytes: Vec<u8>,
    /// Each address to fill in: where it is, the member that it points into, and how far.
    addresses: Vec<(u64, u32, u64)>,
}

impl Contents {
    fn write(&mut self, offset: u64, bytes: impl Iterator<Item = u8>) {
        self.bytes.iter_mut().skip(offset as usize).zip(bytes).for_each(|(byte, new)| *byte = new);
    }
}

impl Rewrite<'_> {
    pub fn fill_buffer(&mut self) -> Result<()> {
        let Some(variable) = self.buffer.variable else { return Ok(()) };
        let mut contents =
            Contents { layouts: Layouts::new(self.module, LayoutRules::C), bytes: Vec::new(), addresses: Vec::new() };
        let mut members = Vec::new();
        // Writing one member may add those that it points to.
        while let Some(&member) = self.buffer.members.get(members.len()) {
            let (Member::Global(global) | Member::AddressOf(global)) = member;
            members.push(self.write_member(&mut contents, member).map_err(|error| self.module.locate(global, error))?);
        }
        let mut relocations = Vec::new();
        for (offset, member, distance) in core::mem::take(&mut contents.addresses) {
            contents.write(offset, members[member as usize].0.offset.wrapping_add(distance).to_le_bytes().into_iter());
            relocations.push(offset as u32);
        }
        let block = self.parameters.block_of(self.module, &members)?;
        let pointer = self.module.pointer_type(StorageClass::StorageBuffer, block);
        self.module.set_type(variable, pointer);
        self.module.set_name(variable, "globals");
        // Drivers bind whole words.
        contents.bytes.resize(contents.bytes.len().max(1).next_multiple_of(size_of::<u32>()), 0);
        self.output.globals = Some(GlobalsBuffer {
            set: SET,
            binding: self.parameters.globals_binding(),
            contents: contents.bytes,
            relocations,
        });
        Ok(())
    }

    /// Gives the member's type and offset, and the global whose name it takes.
    fn write_member(&mut self, contents: &mut Contents, member: Member) -> Result<(Part, Value)> {
        let ty = match member {
            Member::Global(global) => self.module.pointee(self.module.type_of(global)).unwrap_or(Type::VOID),
            Member::AddressOf(_) => self.packed,
        };
        let extent = contents
            .layouts
            .extent(self.module, ty)
            .filter(|extent| extent.is_sized)
            .ok_or_else(|| no_layout(self.module, ty))?;
        let offset = (contents.bytes.len() as u64).next_multiple_of(extent.align);
        let end = usize::try_from(offset.saturating_add(extent.size)).unwrap_or(usize::MAX);
        check_limit!(end, "bytes of globals", MAX_GLOBALS_BYTES)?;
        contents.bytes.resize(end, 0);
        let named = match member {
            Member::Global(global) => {
                self.module
                    .argument(global, 1)
                    .map_or(Ok(()), |initializer| self.write(contents, Part::at(ty, offset), initializer))?;
                global
            }
            Member::AddressOf(global) => {
                self.write_address(contents, offset, global)?;
                Value::NONE
            }
        };
        Ok((Part::at(self.ty(ty)?, offset), named))
    }

    /// The shapes have bounded the depth of the constant's type, and so that of this recursion.
    fn write(&mut self, contents: &mut Contents, at: Part, constant: Value) -> Result<()> {
        let ty = self.module.type_of(constant);
        match self.module.op(constant) {
            Op::ConstantNull | Op::Undef | Op::ConstantFalse => {}
            _ if is_followed(self.module, ty)
                && matches!(self.carrier(self.analysis.fact(constant)), Carrier::Real(_)) =>
            {
                self.write_address(contents, at.offset, constant)?
            }
            _ if is_followed(self.module, ty) => {
                let packed = self.value(constant)?;
                self.write(contents, Part::at(self.packed, at.offset), packed)?;
            }
            Op::ConstantTrue => contents.write(at.offset, [1].into_iter()),
            Op::Constant => {
                let size = contents.layouts.extent(self.module, ty).map_or(0, |extent| extent.size as usize);
                let words = self.module.operands(constant).iter().filter_map(|word| word.literal());
                contents.write(at.offset, words.flat_map(u32::to_le_bytes).take(size));
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                for index in 0..self.module.operands(constant).len() {
                    let part = contents
                        .layouts
                        .part(self.module, at, index as u64)
                        .ok_or_else(|| no_layout(self.module, ty))?;
                    self.write(contents, part, self.module.argument(constant, index).unwrap_or(Value::NONE))?;
                }
            }
            _ => {
                let found = format_args!(
                    "`{}` in the first value of a writable global",
                    self.module.display_instruction(constant)
                );
                return Err(Error::mismatch(
                    ErrorKind::Unsupported,
                    found,
                    "constants that cannot be specialized, since the host writes their bytes",
                ));
            }
        }
        Ok(())
    }

    fn write_address(&mut self, contents: &mut Contents, offset: u64, mut pointer: Value) -> Result<()> {
        let mut distance = 0u64;
        while self.module.op(pointer) != Op::Variable {
            let (op, operands) = as_instruction(self.module, pointer);
            let further =
                self.distance(&contents.layouts, op, operands).filter(|_| is_derivation(op) || op == Op::Bitcast);
            let (further, base) = further
                .zip(operands.first().and_then(|base| base.value()))
                .ok_or_else(|| not_constant(self.module, pointer))?;
            (distance, pointer) = (distance.wrapping_add(further), base);
        }
        contents.addresses.push((offset, self.member(Member::Global(pointer)).1, distance));
        Ok(())
    }

    /// The bytes by which a constant access chain or cast moves a pointer.
    fn distance(&self, layouts: &Layouts, op: Op, operands: &[Operand]) -> Option<u64> {
        let module = &*self.module;
        let base = module.type_of(operands.first()?.value()?);
        let Some(first) = first_index(op) else { return Some(0) };
        let mut part = Part::from(module.pointee(base)?);
        for index in &operands[first..] {
            part = layouts.part(module, part, module.int_value(index.value()?)?)?;
        }
        let Some(count) = operands[1..first].first().and_then(|count| count.value()) else { return Some(part.offset) };
        let spare = u64::BITS.saturating_sub(module.width(module.type_of(count)));
        let count = (module.int_value(count)? << spare) as i64 >> spare;
        Some(part.offset.wrapping_add(layouts.stride(module, base)?.wrapping_mul(count as u64)))
    }
}
