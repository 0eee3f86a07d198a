//! Works out the capabilities, extensions and memory model from what is emitted.

use alloc::vec::Vec;

use super::{Compiled, Environment};
use crate::binary::Sections;
use crate::ir::{Module, TypeKind, Value};
use crate::spirv::{
    AddressingModel, Capability, CapabilitySet, Enumerated, Extension, Kind, MemoryModel, Needs, NeedsIndex, Op,
    Section, Set, Version,
};
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(super) struct Inference {
    /// What the grammar asks for, each once, with the first instruction that asked.
    asked: Vec<(NeedsIndex, Value)>,
    /// Capabilities for which there is no choice.
    forced: Vec<(Capability, Value)>,
    extensions: Vec<Extension>,
}

impl Inference {
    pub fn clear(&mut self) {
        self.asked.clear();
        self.forced.clear();
        self.extensions.clear();
    }

    /// Takes note of an emitted instruction. `op` is what a portable one is mapped to.
    #[inline]
    pub fn instruction(&mut self, module: &Module, value: Value, op: Op) {
        self.ask(op.needs_index(), value);
        if op.is_type() {
            let capability = match module.kind(module.type_of(value)) {
                TypeKind::Int { width: 8, .. } => Capability::Int8,
                TypeKind::Int { width: 16, .. } => Capability::Int16,
                TypeKind::Int { width: 64, .. } => Capability::Int64,
                TypeKind::Float { width: 16, encoding: None } => Capability::Float16,
                TypeKind::Float { width: 64, encoding: None } => Capability::Float64,
                TypeKind::Vector(_, 8 | 16) => Capability::Vector16,
                _ => return,
            };
            self.forced.push((capability, value));
        }
    }

    /// Takes note of an enumerant or mask among the operands of `value`, or in an entry point of that function.
    #[inline]
    pub fn enumerant(&mut self, value: Value, kind: Kind, word: u32) {
        kind.parts(word).filter_map(|part| kind.enumerant(part)).for_each(|known| self.ask(known.needs, value));
    }

    /// Takes note of an imported set.
    pub fn import(&mut self, target: &Environment, import: &str) {
        if Set::is_non_semantic(import) && target.version() < Version::V1_6 {
            self.add_extension(Extension::SPV_KHR_non_semantic_info);
        }
    }

    #[inline]
    fn ask(&mut self, needs: NeedsIndex, value: Value) {
        if needs != NeedsIndex::NOTHING && !self.asked.iter().any(|asked| asked.0 == needs) {
            self.asked.push((needs, value));
        }
    }

    fn add_extension(&mut self, extension: Extension) {
        if !self.extensions.contains(&extension) {
            self.extensions.push(extension);
        }
    }

    /// Writes the capability, extension and memory-model sections.
    pub fn finish(
        &mut self,
        module: &Module,
        target: &Environment,
        sections: &mut Sections,
        _output: &mut Compiled,
    ) -> Result<()> {
        let default = if target.is_kernel {
            (AddressingModel::Physical64, MemoryModel::OpenCL)
        } else {
            (AddressingModel::Logical, MemoryModel::GLSL450)
        };
        let (mut addressing, mut memory) = target.models.unwrap_or(default);
        let is_asked = |capability| self.asked.iter().any(|asked| asked.0.get().capabilities == [capability]);
        if is_asked(Capability::PhysicalStorageBufferAddresses) && !target.is_kernel {
            addressing = AddressingModel::PhysicalStorageBuffer64;
        }
        if is_asked(Capability::VulkanMemoryModel) && !target.is_kernel {
            memory = MemoryModel::Vulkan;
        }
        if module.entry_points().is_empty() {
            if target.is_vulkan() {
                return Err(Error::mismatch(ErrorKind::Unsupported, "no entry point", "one, as Vulkan does not link"));
            }
            self.forced.push((Capability::Linkage, Value::NONE));
        }
        self.enumerant(Value::NONE, Kind::AddressingModel, addressing.0);
        self.enumerant(Value::NONE, Kind::MemoryModel, memory.0);
        sections.write(Section::MemoryModel, Op::MemoryModel, (addressing, memory))?;
        for extension in module.globals().iter().filter(|&&global| module.op(global) == Op::Extension) {
            let name = module.operands(*extension)[0].text().map_or("", |name| module.text(name));
            match Extension::from_name(name) {
                Some(known) => self.add_extension(known),
                None => sections.write(Section::Extension, Op::Extension, name)?,
            }
        }

        let (mut declared, mut enabled) = (CapabilitySet::EMPTY, CapabilitySet::EMPTY);
        self.forced.push((target.baseline()[0], Value::NONE));
        self.forced.extend(target.declared.iter().map(|capability| (capability, Value::NONE)));
        self.forced.iter().for_each(|forced| enabled.insert_with_implied(forced.0));
        for &(needs, value) in &self.asked {
            let choices = needs.get().capabilities;
            if let Some(&first) = choices.first().filter(|_| !choices.iter().any(|&choice| enabled.contains(choice))) {
                let choice = choices.iter().copied().find(|&choice| !target.forbids(choice)).unwrap_or(first);
                enabled.insert_with_implied(choice);
                self.forced.push((choice, value));
            }
        }
        for index in 0..self.forced.len() {
            let (capability, value) = self.forced[index];
            if target.forbids(capability) || capability == Capability::Linkage && target.is_vulkan() {
                return Err(module.locate(
                    value,
                    Error::new(ErrorKind::Unsupported, format_args!("needs {capability:?}, which the target lacks")),
                ));
            }
            declared.insert(capability);
            self.enable(target, capability.needs()).map_err(|error| module.locate(value, error))?;
        }
        for index in 0..self.asked.len() {
            let (needs, value) = self.asked[index];
            self.enable(target, needs.get()).map_err(|error| module.locate(value, error))?;
        }
        declared.iter().try_for_each(|capability| sections.write(Section::Capability, Op::Capability, capability))?;
        self.extensions.sort_unstable();
        self.extensions
            .iter()
            .try_for_each(|extension| sections.write(Section::Extension, Op::Extension, extension.name()))
    }

    /// Checks an item's versions, and adds its extension where the target's version lacks it.
    fn enable(&mut self, target: &Environment, needs: &Needs) -> Result<()> {
        let version =
            |needed| Err(Error::mismatch(ErrorKind::Unsupported, format_args!("SPIR-V {}", target.version()), needed));
        match (needs.version, needs.last_version, needs.extensions) {
            (_, Some(last), _) if target.version() > last => return version(format!("{last} or earlier")),
            (Some(first), _, _) if target.version() >= first => {}
            (Some(_), _, []) if needs.capabilities.iter().any(|by| !by.needs().extensions.is_empty()) => {}
            (Some(first), _, []) => return version(format!("{first} or later")),
            (_, _, choices) if choices.is_empty() || choices.iter().any(|choice| self.extensions.contains(choice)) => {}
            (_, _, choices) => self.add_extension(choices[0]),
        }
        Ok(())
    }
}
