//! Settles the requests: picks among the capabilities and extensions that would do, and writes them.

use alloc::vec::Vec;

use super::Inference;
use crate::binary::Sections;
use crate::ir::{Module, Value};
use crate::lower::{Compiled, Environment};
use crate::needs::{add_implied, tables};
use crate::sort::Heapsort;
use crate::spirv::{
    AddressingModel, Capability, CapabilitySet, Enumerated, Extension, Kind, MemoryModel, Needs, Op, Section, Version,
};
use crate::{Api, Error, ErrorKind, Result};

const OPENCL_CAPABILITIES: [(Version, &[Capability]); 4] = [
    (Version::V1_2, tables::OPENCL_1_2),
    (Version::new(2, 0), tables::OPENCL_2_0),
    (Version::new(2, 2), tables::OPENCL_2_2),
    (Version::new(3, 0), tables::OPENCL_3_0),
];

/// Extensions that are written against a later SPIR-V than 1.0, which the grammar does not say.
const FIRST_VERSIONS: &[(Extension, Version)] = &[
    (Extension::SPV_KHR_vulkan_memory_model, Version::V1_3),
    (Extension::SPV_QCOM_cooperative_matrix_conversion, Version::V1_3),
    (Extension::SPV_KHR_workgroup_memory_explicit_layout, Version::V1_4),
    (Extension::SPV_EXT_mesh_shader, Version::V1_4),
    (Extension::SPV_QCOM_image_processing, Version::V1_4),
    (Extension::SPV_QCOM_image_processing2, Version::V1_4),
    (Extension::SPV_NV_shader_invocation_reorder, Version::V1_4),
    (Extension::SPV_EXT_shader_invocation_reorder, Version::V1_4),
    (Extension::SPV_NV_cluster_acceleration_structure, Version::V1_4),
    (Extension::SPV_NV_linear_swept_spheres, Version::V1_4),
    (Extension::SPV_QCOM_image_processing, Version::V1_4),
    (Extension::SPV_QCOM_image_processing2, Version::V1_4),
];

impl Inference {
    /// Writes the capability, extension and memory-model sections.
    pub fn finish(
        &mut self,
        module: &Module,
        target: &Environment,
        sections: &mut Sections,
        _: &mut Compiled,
    ) -> Result<()> {
        self.close(module, target);
        self.requests.add(&target.baseline()[..1], Value::NONE);
        if module.entry_points().is_empty() {
            if target.is_vulkan() {
                return Err(Error::mismatch(ErrorKind::Unsupported, "no entry point", "one, as Vulkan does not link"));
            }
            self.requests.add(&[Capability::Linkage], Value::NONE);
        }
        self.request_asked();
        // What the input declares for another API, or for what was emulated, is dropped.
        let kept: CapabilitySet =
            target.declared.iter().filter(|&declared| refusal(target, declared).is_none()).collect();
        let models = self.models(target, &kept);
        if let (MemoryModel::Vulkan, Some(cause)) = (models.1, self.outmoded) {
            let needed = "operands on each access, since the module needs the Vulkan memory model";
            return Err(self.blame(module, cause, Error::mismatch(ErrorKind::Unsupported, "a decoration", needed)));
        }
        sections.write(Section::MemoryModel, Op::MemoryModel, models)?;

        self.choose_capabilities(target, &kept).map_err(|(cause, error)| self.blame(module, cause, error))?;
        self.explain(module, &kept);
        let (mut all, mut implied) = (kept, CapabilitySet::EMPTY);
        all.extend(self.chosen.iter().map(|chosen| chosen.0));
        all.iter().for_each(|capability| add_implied(&mut implied, capability));
        // Tools tell the kind of a module by these, so they are spelled out.
        [Capability::Shader, Capability::Kernel, Capability::Addresses]
            .into_iter()
            .for_each(|kind| implied.remove(kind));
        for capability in all.iter().filter(|&capability| kept.contains(capability) || !implied.contains(capability)) {
            sections.write(Section::Capability, Op::Capability, capability)?;
        }

        self.keep_extensions(module, target, sections)?;
        self.choose_extensions(target, &kept).map_err(|(cause, error)| self.blame(module, cause, error))?;
        self.extensions.heapsort();
        self.extensions.dedup();
        self.extensions
            .iter()
            .try_for_each(|extension| sections.write(Section::Extension, Op::Extension, extension.name()))
    }

    fn request_asked(&mut self) {
        for &(needs, cause) in &self.asked {
            match needs.get().capabilities {
                all @ [_, _, ..] if all.iter().any(|capability| tables::CONJOINED.contains(capability)) => {
                    all.chunks(1).for_each(|one| self.requests.add(one, cause));
                }
                any => self.requests.add(any, cause),
            }
        }
    }

    /// The input's models, or the target's, raised to those that some instruction needs.
    fn models(&mut self, target: &Environment, kept: &CapabilitySet) -> (AddressingModel, MemoryModel) {
        let (mut addressing, mut memory) = target.models.unwrap_or(match target.is_kernel {
            true => (AddressingModel::Physical64, MemoryModel::OpenCL),
            false => (AddressingModel::Logical, MemoryModel::GLSL450),
        });
        if !target.is_kernel {
            let is_requested = |capability| self.requests.0.iter().any(|request| request.0 == [capability]);
            if is_requested(Capability::PhysicalStorageBufferAddresses) {
                addressing = AddressingModel::PhysicalStorageBuffer64;
            }
            if is_requested(Capability::VulkanMemoryModel) || kept.contains(Capability::VulkanMemoryModel) {
                memory = MemoryModel::Vulkan;
            }
        }
        if let (MemoryModel::Vulkan, Some(cause)) = (memory, self.device_scope) {
            self.requests.add(&[Capability::VulkanMemoryModelDeviceScope], cause);
        }
        if (addressing, memory) != (AddressingModel::Logical, MemoryModel::GLSL450) {
            self.enumerant(Value::NONE, Kind::AddressingModel, addressing.0);
            self.enumerant(Value::NONE, Kind::MemoryModel, memory.0);
            self.request_asked();
        }
        (addressing, memory)
    }

    /// Meets the requests with the fewest choices first, since what they bring may meet the others.
    fn choose_capabilities(&mut self, target: &Environment, kept: &CapabilitySet) -> Result<(), (Value, Error)> {
        let mut enabled = *kept;
        kept.iter().for_each(|capability| add_implied(&mut enabled, capability));
        let longest = self.requests.0.iter().map(|request| request.0.len()).max().unwrap_or(0);
        for length in 1..=longest {
            for &(choices, cause) in self.requests.0.iter().filter(|request| request.0.len() == length) {
                let choice = match choices {
                    [only] => Some(only),
                    _ => choices.iter().min_by_key(|&&choice| {
                        (refusal(target, choice), !enabled.contains(choice), rank(target, choice))
                    }),
                };
                let Some(&choice) = choice else { continue };
                if let Some(refusal) = refusal(target, choice) {
                    return Err((cause, refusal.error(target, choice)));
                }
                if !self.chosen.iter().any(|chosen| chosen.0 == choice) {
                    self.chosen.push((choice, cause));
                    enabled.insert(choice);
                    add_implied(&mut enabled, choice);
                }
            }
        }
        Ok(())
    }

    /// Keeps the extensions that the input declares, unless it was written for the other kind of target.
    fn keep_extensions(&mut self, module: &Module, target: &Environment, sections: &mut Sections) -> Result<()> {
        if !module.uses(Op::Extension) || module.uses(Op::MemoryModel) && target.models.is_none() {
            return Ok(());
        }
        for &extension in module.globals().iter().filter(|&&global| module.op(global) == Op::Extension) {
            let name = module.operands(extension)[0].text().map_or("", |name| module.text(name));
            match Extension::from_name(name) {
                Some(known) => {
                    self.extensions.extend(Some(known).filter(|&known| first_version(known) <= target.version()))
                }
                None => sections.write(Section::Extension, Op::Extension, name)?,
            }
        }
        Ok(())
    }

    fn choose_extensions(&mut self, target: &Environment, kept: &CapabilitySet) -> Result<(), (Value, Error)> {
        // The grammar has it in the core, where Vulkan has it only by AMD's extension.
        if target.is_vulkan() && self.chosen.iter().any(|chosen| chosen.0 == Capability::Groups) {
            self.extensions.push(Extension::SPV_AMD_shader_ballot);
        }
        for has_choice in [false, true] {
            let capabilities =
                kept.iter().map(|capability| (capability, Value::NONE)).chain(self.chosen.iter().copied());
            let of_capabilities = capabilities.map(|(capability, cause)| (capability.needs(), cause));
            for (needs, cause) in of_capabilities.chain(self.asked.iter().map(|&(needs, cause)| (needs.get(), cause))) {
                if has_choice == (needs.extensions.len() > 1) {
                    enable(target, needs, &mut self.extensions).map_err(|error| (cause, error))?;
                }
            }
        }
        Ok(())
    }
}

/// Why a target cannot have a capability, from the easiest to mend to the hardest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Refusal {
    Forbidden,
    Before(Version),
    Foreign,
}

impl Refusal {
    #[cold]
    fn error(self, target: &Environment, capability: Capability) -> Error {
        let why = match self {
            Self::Forbidden => "the target lacks".into(),
            Self::Before(version) => format!("takes SPIR-V {version}, while {} has {}", **target, target.version()),
            Self::Foreign => format!(
                "{} does not allow{}",
                **target,
                if target.api() == Api::Universal { " in this kind of module" } else { "" }
            ),
        };
        Error::new(ErrorKind::Unsupported, format_args!("needs {capability:?}, which {why}"))
    }
}

fn refusal(target: &Environment, capability: Capability) -> Option<Refusal> {
    let needs = capability.needs();
    let by_extension = needs.extensions.iter().map(|&extension| first_version(extension));
    let first = needs.version.into_iter().chain(by_extension).min().unwrap_or(Version::V1_0);
    if target.forbids(capability) {
        Some(Refusal::Forbidden)
    } else if !is_allowed(target, capability, needs) {
        Some(Refusal::Foreign)
    } else {
        (first > target.version()).then_some(Refusal::Before(first))
    }
}

/// Whether the API has a capability at all.
fn is_allowed(target: &Environment, capability: Capability, needs: &Needs) -> bool {
    let other_kind = if target.is_kernel { Capability::Shader } else { Capability::Kernel };
    let is_declared = |capability| target.declared.contains(capability) && target.models.is_some();
    let is_of_other_kind = || {
        let mut implied = CapabilitySet::EMPTY;
        implied.insert_with_implied(capability);
        implied.contains(other_kind)
    };
    match target.api() {
        _ if capability == target.baseline()[0] => true,
        Api::Universal => !is_of_other_kind() || is_declared(other_kind),
        // An extension may be newer than the registry, so the user's word for it is taken.
        Api::Vulkan(_) => {
            capability.vulkan_enablers().next().is_some()
                || tables::VULKAN.contains(&capability)
                || !needs.extensions.is_empty() && (target.granted().contains(capability) || is_declared(capability))
        }
        Api::OpenCl(version) if needs.version.is_some() => {
            OPENCL_CAPABILITIES.iter().any(|row| row.0 <= version && row.1.contains(&capability))
        }
        Api::OpenCl(_) => !is_of_other_kind(),
    }
}

/// What the device is known to have comes first, then the core, then the extensions of the most vendors.
fn rank(target: &Environment, capability: Capability) -> impl Ord {
    let needs = capability.needs();
    let is_core = needs.version.is_some_and(|first| first <= target.version());
    let breadth = needs.extensions.iter().map(|&extension| narrowness(extension)).min().filter(|_| !is_core);
    (!target.granted().contains(capability), breadth)
}

fn narrowness(extension: Extension) -> usize {
    ["SPV_KHR_", "SPV_EXT_"].iter().take_while(|&&prefix| !extension.name().starts_with(prefix)).count()
}

fn first_version(extension: Extension) -> Version {
    FIRST_VERSIONS.iter().find(|row| row.0 == extension).map_or(Version::V1_0, |row| row.1)
}

/// Checks an item's versions, and adds its extension where the target's version lacks it.
#[inline]
fn enable(target: &Environment, needs: &Needs, extensions: &mut Vec<Extension>) -> Result<()> {
    let version =
        |needed| Err(Error::mismatch(ErrorKind::Unsupported, format_args!("SPIR-V {}", target.version()), needed));
    match (needs.version, needs.last_version, needs.extensions) {
        (_, Some(last), _) if target.version() > last => return version(format!("{last} or earlier")),
        (Some(first), _, _) if target.version() >= first => {}
        (Some(first), _, []) if needs.capabilities.iter().all(|by| by.needs().extensions.is_empty()) => {
            return version(format!("{first} or later"));
        }
        (_, _, choices) if choices.iter().any(|choice| extensions.contains(choice)) => {}
        (_, _, &[only]) if target.version() < first_version(only) => {
            return version(format!("{} or later", first_version(only)));
        }
        (_, _, choices) => extensions.extend(choices.iter().min_by_key(|&&choice| narrowness(choice))),
    }
    Ok(())
}
