//! The properties that SPIR-V capabilities depend on, by their names in `vk.xml`: subgroups and float controls.

use ash::vk;

use super::Adapter;
use super::features::same_name;
use super::instance::Instance;

/// Pairs each name with its value.
macro_rules! named {
    ($owner:ident . { $($member:ident)* }) => { [$((stringify!($member), $owner.$member)),*] };
    ($owner:ident :: { $($constant:ident)* }) => { [$((stringify!($constant), vk::$owner::$constant)),*] };
}

impl Adapter {
    /// Whether a property has a value, as in an `<enable property= member= value=>` of `vk.xml`. False if unknown.
    #[must_use]
    pub fn has_property(&self, structure: &str, member: &str, value: &str) -> bool {
        match (structure, member, value) {
            ("VkPhysicalDeviceVulkan11Properties", "subgroupSupportedOperations", _) => self.has_subgroup_bit(value),
            ("VkPhysicalDeviceVulkan12Properties", _, "VK_TRUE") => self.has_float_control(member),
            _ => false,
        }
    }

    fn has_subgroup_bit(&self, value: &str) -> bool {
        let bits = named!(SubgroupFeatureFlags::{
            BASIC VOTE ARITHMETIC BALLOT SHUFFLE SHUFFLE_RELATIVE CLUSTERED QUAD PARTITIONED_NV
        });
        let wanted = value.strip_prefix("VK_SUBGROUP_FEATURE_").unwrap_or_default().replace("_BIT", "");
        let supported = subgroups(&self.instance, self.physical).supported_operations;
        bits.iter().any(|&(name, bit)| name == wanted && supported.contains(bit))
    }

    fn has_float_control(&self, member: &str) -> bool {
        if !self.provides(Some(2), Some(ash::khr::shader_float_controls::NAME)) {
            return false;
        }
        // SAFETY: the device knows the struct, as just checked.
        let controls: vk::PhysicalDeviceFloatControlsProperties<'_> = unsafe { query(&self.instance, self.physical) };
        let members = named!(controls.{
            shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
            shader_signed_zero_inf_nan_preserve_float64
            shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
            shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32 shader_denorm_flush_to_zero_float64
            shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
            shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32 shader_rounding_mode_rtz_float64
        });
        members.iter().any(|&(name, value)| same_name(name, member) && value == vk::TRUE)
    }
}

pub(super) fn subgroups(
    instance: &Instance,
    device: vk::PhysicalDevice,
) -> vk::PhysicalDeviceSubgroupProperties<'static> {
    // SAFETY: the struct is core in Vulkan 1.1, the oldest that is used.
    unsafe { query(instance, device) }
}

/// # Safety
/// The device is the instance's, and its version or an extension of it defines `T`.
unsafe fn query<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(
    instance: &Instance,
    device: vk::PhysicalDevice,
) -> T {
    let mut properties = T::default();
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
    // SAFETY: the caller's promise.
    unsafe { instance.raw.get_physical_device_properties2(device, &mut chain) };
    properties
}
