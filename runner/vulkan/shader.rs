//! One stage of a pipeline of any kind: a module, its entry point and its specialization.

use std::ffi::CString;

use ash::vk;

use super::c_string;
use super::device::{Device, Owned};
use crate::Specialization;
use crate::shared::{Result, require};

/// An entry point of a module.
#[derive(Clone, Copy, Debug)]
pub struct Shader<'a> {
    /// The module.
    pub words: &'a [u32],
    /// The entry point's name.
    pub entry: &'a str,
    /// The constants that do not keep their default.
    pub specialization: &'a [Specialization<'a>],
}

/// A shader in the form that pipeline creation points to.
pub(super) struct Stage {
    module: Owned<vk::ShaderModule>,
    entry: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    constant_bytes: Vec<u8>,
}

impl Stage {
    /// # Safety
    /// The module is valid for the device, or the validation layer is on.
    pub(super) unsafe fn new(device: &Device, shader: &Shader<'_>) -> Result<Self> {
        let (mut constants, mut constant_bytes) = (Vec::new(), Vec::new());
        let mut offset = 0;
        for &Specialization { id, bytes } in shader.specialization {
            require(matches!(bytes.len(), 1 | 2 | 4 | 8), || {
                format!("specialization constant {id} has {} bytes, and needs 1, 2, 4 or 8", bytes.len())
            })?;
            constants.push(vk::SpecializationMapEntry { constant_id: id, offset, size: bytes.len() });
            // Eight bytes each, so that every value is aligned.
            constant_bytes.extend(bytes.iter().chain(&[0; 8]).take(8));
            offset += 8;
        }
        let description = vk::ShaderModuleCreateInfo::default().code(shader.words);
        // SAFETY: the caller's promise.
        let module =
            device.own("vkCreateShaderModule", unsafe { device.raw().create_shader_module(&description, None) })?;
        Ok(Self { module, entry: c_string(shader.entry)?, constants, constant_bytes })
    }

    pub(super) fn specialization(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.constants).data(&self.constant_bytes)
    }

    pub(super) fn description(&self, stage: vk::ShaderStageFlags) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(self.module.raw).name(&self.entry)
    }
}
