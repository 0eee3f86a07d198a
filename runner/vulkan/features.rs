//! Features by their names in `vk.xml`: asking for one, and building the chain of structs that enables some.
//!
//! A promoted feature has two homes, its extension's struct and a `VkPhysicalDeviceVulkanXYFeatures`, and a chain must
//! not hold both. Either name is taken, and stands for the first home in the table that the device knows.

use std::ffi::c_void;
use std::{fmt, ptr};

use ash::vk;

use super::Adapter;
use super::feature_table::{FEATURE_STRUCTS, MOST_FLAGS};
use crate::shared::Result;

/// A feature, as in an `<enable struct= feature=>` of `vk.xml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feature<'a> {
    /// A struct such as `VkPhysicalDeviceVulkan12Features`.
    pub structure: &'a str,
    /// A member of it such as `shaderInt8`.
    pub member: &'a str,
}

impl<'a> Feature<'a> {
    /// The feature `member` of `structure`.
    #[must_use]
    pub const fn new(structure: &'a str, member: &'a str) -> Self {
        Self { structure, member }
    }

    /// Whether this crate can ask for the feature. One that it cannot counts as unsupported on every device.
    #[must_use]
    pub fn is_known(self) -> bool {
        let Some(name) = self.structure.strip_prefix("Vk") else { return false };
        FEATURE_STRUCTS.iter().any(|row| row.names.contains(&name) && row.position(self.member).is_some())
    }
}

impl fmt::Display for Feature<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}::{}", self.structure, self.member)
    }
}

/// Whether ash's `shader_int8` is Vulkan's `shaderInt8`.
pub(super) fn same_name(ash_name: &str, vulkan_name: &str) -> bool {
    ash_name.bytes().filter(|&byte| byte != b'_').eq(vulkan_name.bytes().map(|byte| byte.to_ascii_lowercase()))
}

/// Stands in for any feature struct, as each is this header and then nothing but booleans.
#[repr(C)]
struct Flags {
    tag: vk::StructureType,
    next: *mut c_void,
    values: [vk::Bool32; MOST_FLAGS],
}

impl Flags {
    fn new(tag: vk::StructureType) -> Self {
        Self { tag, next: ptr::null_mut(), values: [vk::FALSE; MOST_FLAGS] }
    }
}

/// Feature structs, of which the first is a `VkPhysicalDeviceFeatures2`.
pub(super) struct Chain(Vec<Flags>);

impl Chain {
    fn new() -> Self {
        Self(vec![Flags::new(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2)])
    }

    fn flag(&mut self, (tag, position): (vk::StructureType, usize)) -> &mut vk::Bool32 {
        let index = self.0.iter().position(|flags| flags.tag == tag).unwrap_or_else(|| {
            self.0.push(Flags::new(tag));
            self.0.len() - 1
        });
        &mut self.0[index].values[position]
    }

    /// Links the structs, and gives the first.
    pub(super) fn head(&mut self) -> &mut vk::PhysicalDeviceFeatures2<'_> {
        let first = self.0.as_mut_ptr();
        // SAFETY: the indices are inside the vector, which stays put while the result borrows it. Its first element
        // has the tag and the layout of the result's type, and at least its size.
        unsafe {
            for index in 1..self.0.len() {
                (*first.add(index - 1)).next = first.add(index).cast();
            }
            &mut *first.cast()
        }
    }
}

impl Adapter {
    /// Whether the device supports a feature.
    #[must_use]
    pub fn has_feature(&self, feature: Feature<'_>) -> bool {
        self.supported_home(feature).is_some()
    }

    /// The chain that enables exactly `features`, or an error that lists those that the device lacks.
    pub(super) fn feature_chain(&self, features: &[Feature<'_>]) -> Result<Chain, Vec<String>> {
        let (mut chain, mut missing) = (Chain::new(), Vec::new());
        for &feature in features {
            match self.supported_home(feature) {
                Some(home) => *chain.flag(home) = vk::TRUE,
                None if feature.is_known() => missing.push(feature.to_string()),
                None => missing.push(format!("{feature} (which the runner cannot ask for)")),
            }
        }
        if missing.is_empty() { Ok(chain) } else { Err(missing) }
    }

    /// The struct and position of a feature's flag on this device, if the device sets it.
    fn supported_home(&self, feature: Feature<'_>) -> Option<(vk::StructureType, usize)> {
        let home = FEATURE_STRUCTS
            .iter()
            .filter(|row| self.provides(row.core_since, row.extension))
            .find_map(|row| Some((row.tag, row.position(feature.member)?)))
            .filter(|_| feature.is_known())?;
        let mut chain = Chain::new();
        chain.flag(home);
        // SAFETY: the chain holds only structs that the device knows.
        unsafe { self.instance.raw.get_physical_device_features2(self.physical, chain.head()) };
        (*chain.flag(home) == vk::TRUE).then_some(home)
    }
}
