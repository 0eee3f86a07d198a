//! Vulkan behind [`crate::Device`]. Each module gets a logical device with just the features that it needs.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use spirvgen::Target;
use spirvgen::needs::VulkanNeeds;
use spirvgen::reflect::{Binding, Count, Descriptor};
use spirvgen::spirv::{self, Capability, ExecutionModel, Kind, VulkanEnabler};

use super::{Adapter, Bound, Buffer, ComputePipeline, Device, Feature, Interface, Shader, Slot};
use crate::driver::{Driver, Executable, Pipeline, Space};
use crate::error::misfit;
use crate::launch::Launch;
use crate::shared::{space, specializations};
use crate::{Constant, DriverError, Options, Report, Result, interpreter};

const SCALAR_LAYOUT: Feature = Feature::new("VkPhysicalDeviceVulkan12Features", "scalarBlockLayout");
/// Drivers allow only a few dozen logical devices at once.
const MOST_KEPT_DEVICES: usize = 8;

pub(crate) struct Vulkan {
    adapter: Adapter,
    target: Target,
    timeout: Duration,
    /// The latest that were used, last.
    devices: RefCell<Vec<(VulkanNeeds, Rc<Device>)>>,
}

impl Adapter {
    fn api_version(&self) -> spirv::Version {
        spirv::Version::new(self.info.version.major, self.info.version.minor)
    }

    /// What to compile for: the device's version, with what it has granted and what it lacks forbidden.
    #[must_use]
    pub fn target(&self) -> Target {
        let plain = format!("vulkan{}", self.info.version).parse().unwrap_or(Target::VULKAN_1_4);
        let plain = if self.has_scalar_layout() { plain.with_scalar_layout() } else { plain };
        let capabilities = Kind::Capability.enumerants().iter().map(|enumerant| Capability(enumerant.value));
        capabilities.filter(|capability| capability.vulkan_enablers().next().is_some()).fold(
            plain,
            |target, capability| {
                let has = capability.vulkan_enablers().any(|enabler| self.has(enabler));
                if has { target.with(capability) } else { target.without(capability) }
            },
        )
    }

    fn require_workgroup(&self, size: [u32; 3]) -> Result<(), DriverError> {
        for (side, limit) in size.into_iter().zip(self.info.max_workgroup_size) {
            self.require_at_most(limit, side.into(), "invocations along one axis of a workgroup")?;
        }
        self.require_at_most(
            self.info.max_workgroup_invocations,
            size.map(u64::from).iter().product(),
            "invocations in a workgroup",
        )
    }

    fn has_scalar_layout(&self) -> bool {
        self.provides(Some(2), None) && self.has_feature(SCALAR_LAYOUT)
    }

    fn has(&self, enabler: VulkanEnabler) -> bool {
        match enabler {
            VulkanEnabler::Version(version) => version <= self.api_version(),
            VulkanEnabler::Extension(name) => self.has_extension(name),
            VulkanEnabler::Feature { structure, member, .. } => self.has_feature(Feature::new(structure, member)),
            VulkanEnabler::Property { structure, member, value, .. } => self.has_property(structure, member, value),
        }
    }

    /// Opens the device with just what a module needs, and `more` features.
    ///
    /// # Errors
    /// [`DriverError::Unsupported`] names what the device lacks.
    pub fn open_for(&self, needs: &VulkanNeeds, more: &[Feature<'_>]) -> Result<Device, DriverError> {
        let lacked = needs.properties.iter().find(|each| !self.has_property(each.structure, each.member, each.value));
        if let Some(property) = lacked {
            return Err(self.lacks(format!("{} in {}", property.value, property.member)));
        } else if needs.version > self.api_version() {
            return Err(self.lacks(format!("Vulkan {}", needs.version)));
        }
        let needed = needs.features.iter().map(|each| Feature::new(each.structure, each.member));
        let features: Vec<_> = needed.chain(more.iter().copied()).collect();
        self.open(&needs.extensions, &features)
    }
}

impl Vulkan {
    pub fn open(options: Options) -> Result<Self> {
        let adapter = Adapter::find(super::Options { validation: options.validation, ..super::Options::default() })?;
        Ok(Self { target: adapter.target(), adapter, timeout: options.timeout, devices: RefCell::default() })
    }

    fn device_for(&self, executable: &Executable) -> Result<Rc<Device>> {
        let needs = VulkanNeeds::under(&executable.words, self.adapter.api_version())?;
        let mut devices = self.devices.borrow_mut();
        // One that has timed out is stuck, and a new one takes its place.
        devices.retain(|(_, device)| !device.is_stuck());
        let device = match devices.iter().position(|(enabled, _)| *enabled == needs) {
            Some(index) => devices.remove(index).1,
            None => Rc::new(self.adapter.open_for(&needs, &[])?),
        };
        if devices.len() == MOST_KEPT_DEVICES {
            devices.remove(0);
        }
        devices.push((needs, Rc::clone(&device)));
        Ok(device)
    }
}

fn slot(used: &Binding, constants: &[Constant]) -> Result<Slot> {
    let (set, binding) = (used.set, used.binding);
    let refuse =
        |found: String| misfit(format_args!("{found} at set {set}, binding {binding}"), "a fixed number of buffers");
    let slot = match used.descriptor {
        Descriptor::StorageBuffer => Slot::storage(set, binding),
        Descriptor::UniformBuffer => Slot::uniform(set, binding),
        other => return Err(refuse(format!("a {other:?}"))),
    };
    let is_count =
        |constant: &&Constant| matches!(used.count, Some(Count::Specialized { id, .. }) if id == constant.id);
    let count = constants.iter().find(is_count).map(|constant| constant.bits).or_else(|| used.count?.default_value());
    Ok(Slot { count: count.ok_or_else(|| refuse("an array with no length".into()))? as u32, ..slot })
}

impl Driver for Vulkan {
    fn name(&self) -> &str {
        &self.adapter.info.name
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn subgroup_size(&self) -> Option<u32> {
        Some(self.adapter.info.subgroup_size)
    }

    fn pipeline(&self, executable: &Executable, entry: usize, constants: &[Constant]) -> Result<Box<dyn Pipeline>> {
        let (module, reflection) = (&executable.module, executable.reflection());
        let size = interpreter::workgroup_size(module, module.entry_points()[entry].function, constants)?;
        size.map(|size| self.adapter.require_workgroup(size)).transpose()?;
        let entry = &reflection.entry_points[entry];
        if entry.model != ExecutionModel::GLCompute {
            return Err(misfit(format_args!("a {:?} entry point", entry.model), "a compute shader on Vulkan"));
        }
        let slots = entry.bindings.iter().map(|&index| slot(&reflection.bindings[index], constants));
        let mut slots = slots.collect::<Result<Vec<_>>>()?;
        // Variables may share a binding.
        slots.dedup_by_key(|slot| (slot.set, slot.binding));
        let pushed = entry.push_constants.as_ref().and_then(|block| reflection[block.ty].size).unwrap_or(0);
        let interface = Interface { slots: &slots, push_constant_bytes: u32::try_from(pushed).unwrap_or(u32::MAX) };
        let specialization = &specializations(constants, size_of::<ash::vk::Bool32>());
        let (device, words) = (self.device_for(executable)?, &executable.words);
        // SAFETY: the promise of whoever opened the device, and the features and the interface come from the module.
        let pipeline =
            unsafe { device.compute_pipeline(&Shader { words, entry: &entry.name, specialization }, &interface) }?;
        Ok(Box::new(Built { device, pipeline, size, slots, pushed: pushed as usize, timeout: self.timeout }))
    }
}

struct Built {
    device: Rc<Device>,
    pipeline: ComputePipeline,
    size: Option<[u32; 3]>,
    slots: Vec<Slot>,
    /// The bytes of push constants.
    pushed: usize,
    timeout: Duration,
}

impl Pipeline for Built {
    fn space(&self) -> Rc<dyn Space> {
        self.device.clone()
    }

    fn run(&self, launch: &Launch) -> Result<Report> {
        launch.workgroup_size(self.size)?;
        let is_used = |set, binding| self.slots.iter().any(|slot| (slot.set, slot.binding) == (set, binding));
        let used = launch.bindings.iter().filter(|bound| is_used(bound.set, bound.binding));
        let buffers: Vec<_> = used.map(|bound| (bound.set, bound.binding, bound.buffer.resident::<Buffer>())).collect();
        let bound: Vec<_> = buffers
            .iter()
            .map(|(set, binding, buffer)| Bound { set: *set, binding: *binding, resource: &**buffer })
            .collect();
        let pushed = launch.push_constants.get(..self.pushed).unwrap_or(&launch.push_constants);
        let time = self.pipeline.dispatch(&bound, pushed, launch.groups, self.timeout)?;
        Ok(Report { time, ..Report::default() })
    }
}

space!(Device, Buffer);
