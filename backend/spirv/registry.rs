//! What Khronos's XML registries add to the grammar: Vulkan's side of each capability and extension, and the names of
//! the tools that write modules.

use super::{Capability, Extension, Version};

include!(concat!(env!("OUT_DIR"), "/registry.rs"));

/// One way for a Vulkan device to allow a capability or an extension. The names are those of `vk.xml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VulkanEnabler {
    /// This version of Vulkan, or a later one.
    Version(Version),
    /// A device extension.
    Extension(&'static str),
    /// A feature that the host turns on.
    Feature {
        /// The struct that holds it.
        structure: &'static str,
        /// Its member there.
        member: &'static str,
        /// Versions and device extensions, any one of which brings the feature.
        requires: &'static [&'static str],
    },
    /// A property that the device must report.
    Property {
        /// The struct that holds it.
        structure: &'static str,
        /// Its member there.
        member: &'static str,
        /// `VK_TRUE`, or a bit that must be set.
        value: &'static str,
        /// Versions and device extensions, any one of which brings the property.
        requires: &'static [&'static str],
    },
}

impl Capability {
    /// The ways for a Vulkan device to allow it. With none, Vulkan forbids it, or it is newer than the registry.
    pub fn vulkan_enablers(self) -> impl Iterator<Item = VulkanEnabler> {
        let start = CAPABILITIES.partition_point(|row| row.0.0 < self.0);
        CAPABILITIES[start..].iter().take_while(move |row| row.0 == self).map(|row| row.1)
    }
}

impl Extension {
    /// The ways for a Vulkan device to allow it. With none, Vulkan forbids it, or it is newer than the registry.
    pub fn vulkan_enablers(self) -> impl Iterator<Item = VulkanEnabler> {
        let start = EXTENSIONS.partition_point(|row| row.0 < self);
        EXTENSIONS[start..].iter().take_while(move |row| row.0 == self).map(|row| row.1)
    }
}

/// The vendor and tool that Khronos has registered for the high half of a header's generator word.
pub fn generator_name(tool: u16) -> Option<&'static str> {
    GENERATORS.iter().find(|row| row.0 == tool).map(|row| row.1)
}
