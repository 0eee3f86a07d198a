//! Choosing a physical device, and what it supports.

use std::ffi::CStr;
use std::fmt;
use std::rc::Rc;

use ash::vk;

use super::instance::Instance;
use crate::shared::Result;
use crate::{Api, DriverError};

/// A version of Vulkan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// The 1 of 1.3.
    pub major: u8,
    /// The 3 of 1.3.
    pub minor: u8,
}

impl Version {
    /// The first version that can be asked for its features one struct at a time.
    const OLDEST: Self = Self::one_point(1);

    /// Vulkan 1.`minor`.
    #[must_use]
    pub const fn one_point(minor: u8) -> Self {
        Self { major: 1, minor }
    }

    fn unpack(packed: u32) -> Self {
        let [major, minor] = [vk::api_version_major(packed), vk::api_version_minor(packed)]
            .map(|number| u8::try_from(number).unwrap_or(u8::MAX));
        Self { major, minor }
    }

    fn pack(self) -> u32 {
        vk::make_api_version(0, self.major.into(), self.minor.into(), 0)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// How to use Vulkan.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Turns on the Khronos validation layer, whose messages become [`DriverError::Validation`]. Off by default.
    pub validation: bool,
    /// Treats a newer device as if it had this version, though never less than 1.1. By default 1.4.
    pub newest_version: Version,
}

impl Default for Options {
    fn default() -> Self {
        Self { validation: false, newest_version: Version::one_point(4) }
    }
}

/// A device's identity, and the limits that a compute shader meets.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The name that the driver gives it.
    pub name: String,
    /// Its version of Vulkan, or [`Options::newest_version`] if that is less.
    pub version: Version,
    /// The device extensions that it supports.
    pub extensions: Vec<String>,
    /// The invocations in a subgroup.
    pub subgroup_size: u32,
    /// The most workgroups in a dispatch, along each axis.
    pub max_workgroup_count: [u32; 3],
    /// The most invocations in a workgroup, along each axis.
    pub max_workgroup_size: [u32; 3],
    /// The most invocations in a workgroup, in all.
    pub max_workgroup_invocations: u32,
    /// The most bytes of workgroup memory.
    pub max_workgroup_memory_bytes: u32,
    /// The most bytes of push constants.
    pub max_push_constant_bytes: u32,
    /// The most bytes in a bound storage buffer.
    pub max_storage_buffer_bytes: u32,
    /// The most bytes in a bound uniform buffer.
    pub max_uniform_buffer_bytes: u32,
    /// The most descriptor sets in a pipeline.
    pub max_descriptor_sets: u32,
}

/// A physical device, which can be asked what it supports and opened any number of times.
#[derive(Clone)]
pub struct Adapter {
    pub(super) instance: Rc<Instance>,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) queue_family: u32,
    pub(super) timestamp_bits: u32,
    pub(super) nanoseconds_per_tick: f32,
    pub(super) info: Info,
}

impl Adapter {
    /// Finds the best device that runs compute shaders: a discrete GPU, else another GPU, else a software driver.
    ///
    /// # Errors
    /// When the loader, a device, or the validation layer that was asked for is missing.
    pub fn find(options: Options) -> Result<Self> {
        let newest = options.newest_version.max(Version::OLDEST);
        let instance = Rc::new(Instance::new(newest.pack(), options.validation)?);
        // SAFETY: the instance is alive.
        let devices = match unsafe { instance.raw.enumerate_physical_devices() } {
            // What the loader says when there are drivers, and none has its hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            devices => instance.check("vkEnumeratePhysicalDevices", devices)?,
        };
        let best =
            devices.into_iter().filter_map(|device| Candidate::new(&instance, device)).min_by_key(Candidate::rank);
        best.ok_or(DriverError::NoDevice(Api::Vulkan))?.describe(instance, newest)
    }

    /// The device's name, version, extensions and limits.
    #[must_use]
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Whether the device supports an extension such as `VK_KHR_ray_query`.
    #[must_use]
    pub fn has_extension(&self, name: &str) -> bool {
        self.info.extensions.iter().any(|extension| extension == name)
    }

    /// Reports what the validation layer has said outside any call that could return it, as while dropping a device.
    ///
    /// # Errors
    /// When it has said anything.
    pub fn check_validation(&self) -> Result<()> {
        self.instance.check_validation()
    }

    /// Whether the device has something that is core from Vulkan 1.`minor` on, or comes with `extension`.
    pub(super) fn provides(&self, minor: Option<u8>, extension: Option<&CStr>) -> bool {
        minor.is_some_and(|minor| self.info.version >= Version::one_point(minor))
            || extension.is_some_and(|name| self.has_extension(&name.to_string_lossy()))
    }

    /// Gives [`DriverError::Unsupported`] when more of `what` is wanted than the limit allows.
    pub(super) fn require_at_most(&self, limit: u32, wanted: u64, what: &str) -> Result<()> {
        if wanted <= limit.into() { Ok(()) } else { Err(self.lacks(format!("{wanted} {what}: its limit is {limit}"))) }
    }

    pub(super) fn lacks(&self, missing: String) -> DriverError {
        DriverError::Unsupported { device: self.info.name.clone(), missing }
    }
}

/// A physical device that would do.
struct Candidate {
    physical: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
    queue_family: u32,
    timestamp_bits: u32,
}

impl Candidate {
    fn new(instance: &Instance, physical: vk::PhysicalDevice) -> Option<Self> {
        // SAFETY: the device is one of this instance's.
        let (properties, families) = unsafe {
            let raw = &instance.raw;
            (raw.get_physical_device_properties(physical), raw.get_physical_device_queue_family_properties(physical))
        };
        let (queue_family, family) = (0..)
            .zip(families)
            .filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .min_by_key(|(_, family)| !family.queue_flags.contains(vk::QueueFlags::GRAPHICS))?;
        let candidate = Self { physical, properties, queue_family, timestamp_bits: family.timestamp_valid_bits };
        (Version::unpack(properties.api_version) >= Version::OLDEST).then_some(candidate)
    }

    fn rank(&self) -> u8 {
        match self.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::INTEGRATED_GPU | vk::PhysicalDeviceType::VIRTUAL_GPU => 1,
            _ => 2,
        }
    }

    fn describe(self, instance: Rc<Instance>, newest: Version) -> Result<Adapter> {
        let Self { physical, properties, queue_family, timestamp_bits } = self;
        let text = |name: Result<&CStr, _>| name.unwrap_or_default().to_string_lossy().into_owned();
        // SAFETY: the device is one of this instance's.
        let extensions = unsafe { instance.raw.enumerate_device_extension_properties(physical) };
        let extensions = instance.check("vkEnumerateDeviceExtensionProperties", extensions)?;
        let limits = properties.limits;
        let info = Info {
            name: text(properties.device_name_as_c_str()),
            version: Version::unpack(properties.api_version).min(newest),
            extensions: extensions.iter().map(|extension| text(extension.extension_name_as_c_str())).collect(),
            subgroup_size: super::properties::subgroups(&instance, physical).subgroup_size,
            max_workgroup_count: limits.max_compute_work_group_count,
            max_workgroup_size: limits.max_compute_work_group_size,
            max_workgroup_invocations: limits.max_compute_work_group_invocations,
            max_workgroup_memory_bytes: limits.max_compute_shared_memory_size,
            max_push_constant_bytes: limits.max_push_constants_size,
            max_storage_buffer_bytes: limits.max_storage_buffer_range,
            max_uniform_buffer_bytes: limits.max_uniform_buffer_range,
            max_descriptor_sets: limits.max_bound_descriptor_sets,
        };
        let nanoseconds_per_tick = limits.timestamp_period;
        Ok(Adapter { instance, physical, queue_family, timestamp_bits, nanoseconds_per_tick, info })
    }
}
