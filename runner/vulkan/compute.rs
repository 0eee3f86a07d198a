//! Compute pipelines.

use std::time::Duration;

use ash::vk;

use super::device::{Device, Owned};
use super::layout::{Bound, Interface, Layout};
use super::shader::{Shader, Stage};
use crate::shared::Result;

/// A compiled compute shader, which can be dispatched any number of times.
pub struct ComputePipeline {
    handle: Owned<vk::Pipeline>,
    layout: Layout,
}

impl Device {
    /// Has the driver compile a compute shader.
    ///
    /// # Safety
    /// The module is valid for this device's version, features and limits, and has this entry point, these constants
    /// and this interface. (The validation layer, when on, turns a breach of that into an error.) In every dispatch,
    /// the shader touches only memory of live buffers.
    ///
    /// # Errors
    /// When the interface exceeds the device's limits, or the layer or the driver refuses the shader.
    pub unsafe fn compute_pipeline(&self, shader: &Shader<'_>, interface: &Interface<'_>) -> Result<ComputePipeline> {
        let layout = Layout::new(self, interface)?;
        // SAFETY: the caller's promise.
        let stage = unsafe { Stage::new(self, shader) }?;
        let specialization = stage.specialization();
        let description = vk::ComputePipelineCreateInfo::default()
            .stage(stage.description(vk::ShaderStageFlags::COMPUTE).specialization_info(&specialization))
            .layout(layout.handle.raw);
        // SAFETY: the caller's promise.
        let made = unsafe { self.raw().create_compute_pipelines(vk::PipelineCache::null(), &[description], None) };
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, status)| status);
        Ok(ComputePipeline { handle: self.own("vkCreateComputePipelines", made)?, layout })
    }
}

impl ComputePipeline {
    /// Runs `groups` workgroups and waits for them. Gives the time by the device's own clock, if it has one.
    ///
    /// A driver may compile during the first dispatch, so time a later one.
    ///
    /// # Errors
    /// When the buffers or push constants differ from the pipeline's interface, a limit is exceeded, the driver fails,
    /// or the work outlasts `timeout`.
    pub fn dispatch(
        &self,
        buffers: &[Bound<'_>],
        push_constants: &[u8],
        groups: [u32; 3],
        timeout: Duration,
    ) -> Result<Option<Duration>> {
        let device = &self.handle.device;
        for (count, limit) in groups.into_iter().zip(device.adapter().info.max_workgroup_count) {
            device.adapter().require_at_most(limit, count.into(), "workgroups along one axis")?;
        }
        let arguments = self.layout.arguments(buffers, push_constants)?;
        let [x, y, z] = groups;
        // SAFETY: all belongs to this device and outlives the wait, and the pipeline's maker answers for the shader.
        device.submit_timed(timeout, |commands| unsafe {
            device.raw().cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.handle.raw);
            arguments.bind(commands, vk::PipelineBindPoint::COMPUTE);
            device.raw().cmd_dispatch(commands, x, y, z);
        })
    }
}
