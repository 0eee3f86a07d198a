//! What a Vulkan or OpenCL device must have to run a module.

use alloc::vec::Vec;

use super::add_implied;
use super::site::{Rules, Site};
use super::stages::Stages;
use crate::binary::Header;
use crate::ir::{Item, Module, Value};
use crate::lift::lift;
use crate::spirv::{Capability, CapabilitySet, Extension, Op, Version, VulkanEnabler};
use crate::{Api, Error, ErrorKind, Result, Target};

mod tables {
    use crate::needs::site::{Rules, Test};
    use crate::spirv::*;

    include!(concat!(env!("OUT_DIR"), "/devices.rs"));
}

const SCALAR_LAYOUT: VulkanEnabler = VulkanEnabler::Feature {
    structure: "VkPhysicalDeviceScalarBlockLayoutFeatures",
    member: "scalarBlockLayout",
    requires: &["VK_VERSION_1_2", "VK_EXT_scalar_block_layout"],
};

/// What a host must check and enable on a Vulkan device to run a module. Each list is sorted, and has `vk.xml`'s names.
///
/// It goes by use where a capability says too little: an atomic on 64 bits of workgroup memory asks for
/// `shaderSharedInt64Atomics`, and not for `shaderBufferInt64Atomics`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VulkanNeeds {
    /// The version of Vulkan that the lists are for. A later one does too.
    pub version: Version,
    /// The device extensions, with those that they depend on.
    pub extensions: Vec<&'static str>,
    /// The features to turn on.
    pub features: Vec<VulkanFeature>,
    /// The properties that the device must report.
    pub properties: Vec<VulkanProperty>,
}

/// A feature of a Vulkan device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VulkanFeature {
    /// A struct such as `VkPhysicalDeviceVulkan12Features`. Where an extension brings the feature, the extension's own
    /// struct has a member of the same name.
    pub structure: &'static str,
    /// A member such as `shaderInt8`.
    pub member: &'static str,
}

/// A property that a Vulkan device reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VulkanProperty {
    /// A struct such as `VkPhysicalDeviceVulkan11Properties`.
    pub structure: &'static str,
    /// A member such as `subgroupSupportedOperations`.
    pub member: &'static str,
    /// `VK_TRUE`, or a bit that must be set.
    pub value: &'static str,
}

/// What an OpenCL device must have to run a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenClNeeds {
    /// The extensions, sorted. A device of OpenCL 2.1 or later may have subgroups and not list `cl_khr_subgroups`.
    pub extensions: Vec<&'static str>,
}

impl VulkanNeeds {
    /// The needs of a module under the first version of Vulkan that takes its version of SPIR-V.
    pub fn of(words: &[u32]) -> Result<Self> {
        Self::under(words, Version::V1_0)
    }

    /// The needs under a later version, which has made some extensions core. The version rises if the module needs that.
    ///
    /// It is an error if the module has a core capability that Vulkan does not allow, such as `Kernel`.
    pub fn under(words: &[u32], version: Version) -> Result<Self> {
        let (spirv, module) = (Header::read(words)?.version, lift(words)?);
        let first = Target::ALL.iter().find_map(|(_, target)| match target.api() {
            Api::Vulkan(version) if target.version() >= spirv => Some(version),
            _ => None,
        });
        let too_new =
            || Error::mismatch(ErrorKind::Unsupported, format_args!("SPIR-V {spirv}"), "one that Vulkan takes");
        // With an extension, Vulkan 1.1 takes SPIR-V 1.4.
        let is_extended = spirv == Version::V1_4 && version == Version::V1_1;
        let mut version = if is_extended { version } else { version.max(first.ok_or_else(too_new)?) };
        loop {
            let extensions = Vec::from_iter((is_extended && version == Version::V1_1).then_some("VK_KHR_spirv_1_4"));
            let mut needs = Self { version, extensions, features: Vec::new(), properties: Vec::new() };
            needs.collect(&module)?;
            if core::mem::replace(&mut version, needs.version) == needs.version {
                needs.extensions.sort_unstable();
                needs.features.sort_unstable();
                needs.properties.sort_unstable();
                return Ok(needs);
            }
        }
    }

    fn collect(&mut self, module: &Module) -> Result<()> {
        let mut capabilities = CapabilitySet::EMPTY;
        for &global in module.globals() {
            let operand = module.operands(global).first();
            if let (Op::Extension, Some(name)) = (module.op(global), operand.and_then(|name| name.text())) {
                self.add_any(Extension::from_name(module.text(name)).into_iter().flat_map(Extension::vulkan_enablers));
            } else if let Some(capability) = operand.and_then(|operand| operand.enumerant::<Capability>()) {
                if capability.vulkan_enablers().next().is_none() && is_only_core(capability) {
                    let error = Error::mismatch(
                        ErrorKind::Unsupported,
                        format_args!("{capability:?}"),
                        "a capability of Vulkan",
                    );
                    return Err(module.locate(global, error));
                }
                capabilities.insert(capability);
                add_implied(&mut capabilities, capability);
            }
        }
        for_each_match(module, false, &tables::VULKAN, |enabler| self.add(enabler));
        capabilities.iter().for_each(|capability| self.add_any(capability.vulkan_enablers()));
        let target = if self.version < Version::V1_1 { Target::VULKAN_1_0 } else { Target::VULKAN_1_1 };
        if !module.has_layouts_for(&target) {
            self.add(SCALAR_LAYOUT);
        }
        Ok(())
    }

    /// Adds the first enabler that brings in the fewest extensions and versions, unless one is there already.
    fn add_any(&mut self, enablers: impl Iterator<Item = VulkanEnabler>) {
        let price = |names: &[&str]| match names {
            _ if self.has_any(names) => 1,
            _ if names.iter().any(|name| version_named(name).is_none()) => 2,
            _ => 3,
        };
        let cheapest = enablers.min_by_key(|enabler| match *enabler {
            VulkanEnabler::Version(version) if version <= self.version => 0,
            VulkanEnabler::Version(_) => 3,
            VulkanEnabler::Extension(name) => price(&[name]),
            VulkanEnabler::Feature { member, .. } if self.features.iter().any(|known| known.member == member) => 0,
            VulkanEnabler::Property { member, value, .. }
                if self.properties.iter().any(|known| (known.member, known.value) == (member, value)) =>
            {
                0
            }
            VulkanEnabler::Feature { requires, .. } | VulkanEnabler::Property { requires, .. } => price(requires),
        });
        cheapest.into_iter().for_each(|enabler| self.add(enabler));
    }

    fn add(&mut self, enabler: VulkanEnabler) {
        match enabler {
            VulkanEnabler::Version(version) => self.version = self.version.max(version),
            VulkanEnabler::Extension(name) => self.require(&[name]),
            VulkanEnabler::Feature { structure, member, requires } => {
                if !self.features.iter().any(|known| known.member == member) {
                    self.features.push(VulkanFeature { structure, member });
                    self.require(requires);
                }
            }
            VulkanEnabler::Property { structure, member, value, requires } => {
                add_new(&mut self.properties, VulkanProperty { structure, member, value });
                self.require(requires);
            }
        }
    }

    fn has_any(&self, names: &[&str]) -> bool {
        let has =
            |name: &&str| version_named(name).map_or(self.extensions.contains(name), |named| named <= self.version);
        names.iter().any(has)
    }

    /// Sees to one of these versions and extensions, and would sooner add an extension than raise the version.
    fn require(&mut self, names: &[&'static str]) {
        if self.has_any(names) {
            return;
        }
        if let Some(extension) = names.iter().find(|name| version_named(name).is_none()) {
            self.extensions.push(extension);
            tables::DEPENDENCIES.iter().filter(|row| row.1.contains(extension)).for_each(|row| self.require(row.0));
        } else if let Some(version) = names.iter().filter_map(|name| version_named(name)).min() {
            self.version = version;
        }
    }
}

impl OpenClNeeds {
    /// The needs of a module.
    pub fn of(words: &[u32]) -> Result<Self> {
        let mut extensions = Vec::new();
        for_each_match(&lift(words)?, true, &tables::OPENCL, |extension| add_new(&mut extensions, extension));
        extensions.sort_unstable();
        Ok(Self { extensions })
    }
}

/// Whether no extension brings it, and so the registry cannot merely be too old to know it.
fn is_only_core(capability: Capability) -> bool {
    let needs = crate::spirv::Enumerated::needs(capability);
    needs.version.is_some() && needs.extensions.is_empty()
}

fn version_named(name: &str) -> Option<Version> {
    let (major, minor) = name.strip_prefix("VK_VERSION_")?.split_once('_')?;
    Some(Version::new(major.parse().ok()?, minor.parse().ok()?))
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// Calls `each` with the outcome of every row that fits some part of the module.
fn for_each_match<T: Copy>(module: &Module, is_kernel: bool, rules: &Rules<T>, mut each: impl FnMut(T)) {
    let code = module.functions().flat_map(|function| {
        let instructions = module.body(function);
        instructions.chain([function.declaration(module)])
    });
    let types = module.types().map(|ty| ty.declaration(module));
    let with_annotations = |value: Value| module.annotations(value).chain([value]);
    let types = types.filter(|&declaration| module.op(declaration) != Op::TypePointer);
    for value in types.chain(module.globals().iter().copied()).chain(code).flat_map(with_annotations) {
        rules.matches(Site::new(module, is_kernel, value, module.op(value))).for_each(&mut each);
    }
    // For each type, the widths of the numbers inside it. Each is a power of two, and so a bit of its own.
    let mut widths = vec![0; module.types().len()];
    for ty in module.types().filter(|&ty| module.pointee(ty).is_none()) {
        widths[ty.index()] = module.members(ty).fold(module.width(ty), |all, part| all | widths[part.index()]);
    }
    for &variable in module.globals().iter().filter(|&&global| module.op(global) == Op::Variable) {
        let pointer = module.type_of(variable);
        let held = module.pointee(pointer).map_or(0, |pointee| widths[pointee.index()]);
        for width in [8, 16].into_iter().filter(|width| held & width != 0) {
            let mut site = Site::about(module, is_kernel, variable, Op::TypePointer, pointer);
            site.width = width;
            rules.matches(site).for_each(&mut each);
        }
    }
    Stages::default().walk(module, |site, _| rules.matches(site).for_each(&mut each));
}
