//! Describes types to debuggers.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::info::{declare, string};
use super::info_sources::Source;
use crate::hash::HashMap;
use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::shader_debug_info_100 as debug;
use crate::spirv::shader_debug_info_100::kinds::{
    DebugBaseTypeAttributeEncoding as Encoding, DebugCompositeType, DebugInfoFlags as Flags,
};
use crate::spirv::{Class, Decoration, Op};

#[derive(Debug, Default)]
pub(super) struct Types {
    described: HashMap<Type, Value>,
    waiting: Vec<Type>,
}

impl Types {
    pub fn clear(&mut self) {
        self.described.clear();
    }

    /// The description of a type. A struct is said to be declared at the start of `source`.
    pub fn get(&mut self, module: &mut Module, source: Source, ty: Type) -> Value {
        self.waiting.push(ty);
        while let Some(&ty) = self.waiting.last() {
            let depth = self.waiting.len();
            if !self.described.contains_key(&ty) {
                // A pointer is only an address here, so no type waits for itself.
                let parts = module
                    .members(ty)
                    .filter(|_| !matches!(module.kind(ty), TypeKind::Pointer(..) | TypeKind::Other(_)));
                self.waiting.extend(parts.filter(|part| !self.described.contains_key(part)));
                if self.waiting.len() > depth {
                    continue;
                }
                let description = self.describe(module, source, ty);
                self.described.insert(ty, description);
            }
            self.waiting.pop();
        }
        self.described[&ty]
    }

    fn describe(&self, module: &mut Module, source: Source, ty: Type) -> Value {
        match module.kind(ty) {
            TypeKind::Vector(part, count @ ..=4) => {
                let count = module.u32(count);
                declare(module, debug::DebugTypeVector, [self.described[&part], count])
            }
            TypeKind::Matrix(part, count) => {
                let (count, is_column_major) = (module.u32(count), module.bool(true));
                declare(module, debug::DebugTypeMatrix, [self.described[&part], count, is_column_major])
            }
            TypeKind::Vector(part, _) | TypeKind::Array(part, _) | TypeKind::RuntimeArray(part) => {
                // A length of 0 is one that is not known.
                let count = module.u32(module.part_count(ty).and_then(|count| count.try_into().ok()).unwrap_or(0));
                declare(module, debug::DebugTypeArray, [self.described[&part], count])
            }
            TypeKind::Struct | TypeKind::Other(_) => self.composite(module, source, ty),
            _ => {
                let (encoding, bits) = match module.class(ty) {
                    Class::BOOL => (Encoding::Boolean, 32),
                    Class::SIGNED => (Encoding::Signed, module.width(ty)),
                    Class::UNSIGNED => (Encoding::Unsigned, module.width(ty)),
                    Class::FLOAT => (Encoding::Float, module.width(ty)),
                    _ => (Encoding::Address, 64),
                };
                let name = name(module, ty);
                let [bits, encoding, flags] = [bits, encoding.0, Flags::None.0].map(|number| module.u32(number));
                declare(module, debug::DebugTypeBasic, [name, bits, encoding, flags])
            }
        }
    }

    fn composite(&self, module: &mut Module, source: Source, ty: Type) -> Value {
        let is_struct = module.kind(ty) == TypeKind::Struct;
        let mut members: Vec<(Type, String, u32)> = (0..)
            .zip(module.members(ty).filter(|_| is_struct))
            .map(|(index, ty): (u32, _)| (ty, index.to_string(), 0))
            .collect();
        for annotation in module.annotations(ty) {
            match (module.op(annotation), module.operands(annotation)) {
                (Op::MemberName, &[Operand::Literal(index), Operand::Text(name)]) => {
                    members[index as usize].1 = module.text(name).into()
                }
                (_, &[Operand::Literal(index), decoration, Operand::Literal(bytes)])
                    if decoration == Decoration::Offset.into() =>
                {
                    members[index as usize].2 = bytes.saturating_mul(u8::BITS);
                }
                _ => {}
            }
        }
        let is_laid_out = module.member_decoration(ty, 0, Decoration::Offset).is_some();
        let flags =
            if is_laid_out { Flags::FlagIsPublic } else { Flags::FlagIsPublic | Flags::FlagUnknownPhysicalLayout };
        let [unknown, first, flags, tag] =
            [0, 1, flags.0, DebugCompositeType::Structure.0].map(|number| module.u32(number));
        let member = |(ty, name, offset): (Type, String, u32)| {
            let (name, offset) = (string(module, name.as_str()), module.u32(offset));
            declare(
                module,
                debug::DebugTypeMember,
                [name, self.described[&ty], source.id, first, unknown, offset, unknown, flags],
            )
        };
        let members: Vec<_> = members.into_iter().map(member).collect();
        let name = name(module, ty);
        let head = [name, tag, source.id, first, unknown, source.unit, name, unknown, flags];
        declare(module, debug::DebugTypeComposite, (head, members.as_slice()))
    }
}

fn name(module: &mut Module, ty: Type) -> Value {
    let name = module.name_of(ty).map_or_else(|| module.display(ty).to_string(), String::from);
    string(module, name.as_str())
}
