//! Converts a value between two types that differ only in layout, or in holding bools as integers.

use alloc::vec::Vec;

use super::Convert;
use crate::binary::MAX_INSTRUCTION_WORDS;
use crate::ir::{Builder, Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Class, Op, Version};
use crate::{Error, ErrorKind, Result};

/// A type with more parts than this is converted in a function, so that nested arrays add up and do not multiply.
const MOST_INLINE_PARTS: u64 = 64;

// Both types have been through the type map, which bounds their depth and so that of the recursion here.
impl Convert<'_> {
    pub(super) fn value(&mut self, builder: &mut Builder, value: Value, to: Type) -> Result<Value> {
        let from = builder.type_of(value);
        if from == to {
            return Ok(value);
        }
        if is_plain_constant(builder.op(value)) {
            return self.constant(builder, value, to);
        }
        if builder.class(to) == Class::BOOL {
            let zero = builder.int(from, 0);
            return Ok(builder.inst(Op::INotEqual, Some(to), [value, zero]));
        }
        if builder.class(from) == Class::BOOL {
            let operands = [value, builder.int(to, 1), builder.int(to, 0)];
            return Ok(builder.inst(Op::Select, Some(to), operands));
        }
        let ((weight, from_has_bool), (_, to_has_bool)) = (self.weight(builder, from), self.weight(builder, to));
        if self.target.version() >= Version::V1_4
            && !from_has_bool
            && !to_has_bool
            && builder.are_like_aggregates(from, to)
        {
            return Ok(builder.inst(Op::CopyLogical, Some(to), value));
        }
        if weight <= MOST_INLINE_PARTS {
            return self.by_parts(builder, value, to);
        }
        let converter = match self.state.converters.get(&(from, to)) {
            Some(&converter) => converter,
            None => {
                let mut body = Module::function(builder, "", to);
                let whole = body.param(from);
                let converted = self.by_parts(&mut body, whole, to)?;
                body.ret_value(converted);
                self.state.converters.insert((from, to), body.id());
                body.id()
            }
        };
        Ok(builder.call(converter, &[value]))
    }

    fn by_parts(&mut self, builder: &mut Builder, value: Value, to: Type) -> Result<Value> {
        let from = builder.type_of(value);
        let count = parts_to_convert(builder, from, to)?;
        builder.check_size()?;
        let mut parts = Vec::new();
        for index in 0..count {
            let part = builder.inst(Op::CompositeExtract, None, (value, index));
            parts.push(self.value(builder, part, builder.part_type(to, index.into()).unwrap_or(to))?);
        }
        Ok(builder.inst(Op::CompositeConstruct, Some(to), parts.as_slice()))
    }

    pub(super) fn constant(&mut self, module: &mut Module, constant: Value, to: Type) -> Result<Value> {
        let from = module.type_of(constant);
        if from == to {
            return Ok(constant);
        }
        if let Some(&known) = self.state.constants.get(&(constant, to)) {
            return Ok(known);
        }
        let converted = match module.op(constant) {
            Op::Undef => module.undef(to),
            Op::ConstantNull => module.null(to),
            op @ (Op::ConstantTrue | Op::ConstantFalse) => module.int(to, op == Op::ConstantTrue),
            Op::Constant if to == Type::BOOL => module.bool(module.int_value(constant) != Some(0)),
            _ if from == Type::BOOL => {
                let operands = (Op::Select, constant, module.int(to, 1), module.int(to, 0));
                module.global(Op::SpecConstantOp, to, operands)
            }
            op => {
                let mut parts = Vec::new();
                for index in 0..parts_to_convert(module, from, to)? {
                    let part = match op {
                        Op::ConstantComposite | Op::SpecConstantComposite => module.argument(constant, index as usize),
                        _ => module
                            .part_type(from, index.into())
                            .map(|ty| module.global(Op::SpecConstantOp, ty, (Op::CompositeExtract, constant, index))),
                    };
                    parts.push(self.constant(
                        module,
                        part.unwrap_or(Value::NONE),
                        module.part_type(to, index.into()).unwrap_or(to),
                    )?);
                }
                module.composite(to, &parts)
            }
        };
        self.state.constants.insert((constant, to), converted);
        Ok(converted)
    }

    fn weight(&mut self, module: &Module, ty: Type) -> (u64, bool) {
        let copies = match module.kind(ty) {
            TypeKind::Array(..) => module.part_count(ty).unwrap_or(1),
            TypeKind::Struct => 1,
            _ => return (1, module.class(ty) == Class::BOOL),
        };
        if let Some(&known) = self.state.weights.get(&ty) {
            return known;
        }
        let parts = module.members(ty).map(|part| self.weight(module, part));
        let (count, has_bool) = parts.fold((0u64, false), |sum, part| (sum.0.saturating_add(part.0), sum.1 || part.1));
        let weight = (count.saturating_mul(copies).saturating_add(1), has_bool);
        self.state.weights.insert(ty, weight);
        weight
    }
}

fn is_plain_constant(op: Op) -> bool {
    matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull | Op::ConstantComposite)
}

fn parts_to_convert(module: &Module, from: Type, to: Type) -> Result<u32> {
    let found = || {
        format!("a copy between `{}` and `{}`, which have different layouts", module.display(from), module.display(to))
    };
    match module.part_count(from).filter(|&count| Some(count) == module.part_count(to)) {
        Some(count) if count + 3 <= MAX_INSTRUCTION_WORDS as u64 => Ok(count as u32),
        Some(_) => Err(Error::mismatch(ErrorKind::Limit, found(), "fewer elements, or a loop that copies them")),
        None => Err(Error::mismatch(
            ErrorKind::Layout,
            found(),
            "composites of one fixed length, or a loop that copies the elements",
        )),
    }
}

/// Whether it is a `CopyMemory` with a list of memory operands for each pointer, which takes SPIR-V 1.4.
pub(in crate::lower::memory) fn has_two_accesses(module: &Module, value: Value) -> bool {
    module.op(value) == Op::CopyMemory
        && module.operands(value).iter().skip(3).any(|operand| matches!(operand, Operand::Enum(..)))
}

/// The memory operands of a `CopyMemory` for its target and for its source. One list serves for both.
pub(in crate::lower::memory) fn split_accesses(operands: &[Operand]) -> (Vec<Operand>, Vec<Operand>) {
    let accesses = &operands[2..];
    match accesses.iter().skip(1).position(|operand| matches!(operand, Operand::Enum(..))) {
        Some(position) => (accesses[..=position].into(), accesses[position + 1..].into()),
        None => (accesses.into(), accesses.into()),
    }
}
