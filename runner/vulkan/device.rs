//! An open device: who owns its handles, and how work is submitted to it.

use std::rc::Rc;
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;

use super::{Adapter, Feature, c_string};
use crate::shared::{Result, Watchdog};

/// A device with a fixed set of extensions and features. It makes buffers and pipelines, any number of them.
#[derive(Clone)]
pub struct Device(pub(super) Rc<Opened>);

pub(super) struct Opened {
    pub(super) raw: ash::Device,
    pub(super) adapter: Adapter,
    /// The function that gives a buffer's address, if that feature is on.
    pub(super) buffer_address: Option<vk::PFN_vkGetBufferDeviceAddress>,
    /// The extensions that are on.
    pub(super) extensions: Vec<String>,
    queue: vk::Queue,
    pub(super) watchdog: Watchdog,
}

impl Adapter {
    /// Opens the device with exactly these extensions and features. List the extensions that they depend on, too.
    ///
    /// # Errors
    /// [`Unsupported`](crate::DriverError::Unsupported) names all that the device lacks.
    pub fn open(&self, extensions: &[&str], features: &[Feature<'_>]) -> Result<Device> {
        let mut missing: Vec<_> =
            extensions.iter().filter(|name| !self.has_extension(name)).map(ToString::to_string).collect();
        let chain = self.feature_chain(features).map_err(|features| missing.extend(features));
        let (Ok(mut chain), true) = (chain, missing.is_empty()) else { return Err(self.lacks(missing.join(", "))) };

        let names = extensions.iter().map(|name| c_string(name)).collect::<Result<Vec<_>>>()?;
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(self.queue_family).queue_priorities(&[1.0])];
        let description = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(chain.head());
        // SAFETY: the device supports all that is asked for, and the names outlive the call.
        let raw = unsafe { self.instance.raw.create_device(self.physical, &description, None) };
        let raw = self.instance.check("vkCreateDevice", raw)?;
        // SAFETY: this is the one queue that was asked for.
        let queue = unsafe { raw.get_device_queue(self.queue_family, 0) };

        let wants_addresses = features.iter().any(|feature| feature.member == "bufferDeviceAddress");
        let buffer_address = wants_addresses.then(|| self.buffer_address_function(&raw, extensions)).flatten();
        let (extensions, watchdog) = (extensions.iter().map(ToString::to_string).collect(), Watchdog::default());
        let opened = Opened { raw, adapter: self.clone(), buffer_address, extensions, queue, watchdog };
        self.check_validation()?;
        Ok(Device(Rc::new(opened)))
    }

    fn buffer_address_function(
        &self,
        device: &ash::Device,
        extensions: &[&str],
    ) -> Option<vk::PFN_vkGetBufferDeviceAddress> {
        use ash::khr::buffer_device_address as extension;
        if self.provides(Some(2), None) {
            return Some(device.fp_v1_2().get_buffer_device_address);
        }
        let enabled = extensions.iter().any(|name| name.as_bytes() == extension::NAME.to_bytes());
        enabled.then(|| extension::Device::new(&self.instance.raw, device).fp().get_buffer_device_address_khr)
    }
}

impl Device {
    /// The physical device behind this one.
    #[must_use]
    pub fn adapter(&self) -> &Adapter {
        &self.0.adapter
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.0.watchdog.check().is_err()
    }

    pub(super) fn raw(&self) -> &ash::Device {
        &self.0.raw
    }

    /// Fails unless the device was opened with an extension, whose functions are about to be called.
    pub(super) fn require_extension(&self, name: &std::ffi::CStr) -> Result<()> {
        let is_on = self.0.extensions.iter().any(|enabled| enabled.as_bytes() == name.to_bytes());
        crate::shared::require(is_on, || format!("the device was opened without {}", name.to_string_lossy()))
    }

    pub(super) fn check<T>(&self, call: &'static str, result: VkResult<T>) -> Result<T> {
        self.adapter().instance.check(call, result)
    }

    /// Takes the result of a call on this device that makes a handle.
    pub(super) fn own<T: Destroy>(&self, call: &'static str, result: VkResult<T>) -> Result<Owned<T>> {
        let owned = Owned { raw: self.check(call, result)?, device: self.clone() };
        self.adapter().check_validation()?;
        Ok(owned)
    }

    /// Runs the commands that `record` writes and waits for them. Later work and the host see all that they wrote.
    pub(super) fn submit(&self, timeout: Duration, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        self.0.watchdog.check()?;
        let raw = self.raw();
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(self.adapter().queue_family);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ);
        let (all, host) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
        // SAFETY: one new command buffer is begun, recorded, ended and submitted, in that order. Its pool, the fence
        // and what `record` borrows outlive the wait, and after a timeout nothing is destroyed.
        let waited = unsafe {
            let pool = self.own("vkCreateCommandPool", raw.create_command_pool(&pool, None))?;
            let fence = self.own("vkCreateFence", raw.create_fence(&vk::FenceCreateInfo::default(), None))?;
            let allocation = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
            let buffers = self.check("vkAllocateCommandBuffers", raw.allocate_command_buffers(&allocation))?;
            let commands = buffers[0];
            self.check(
                "vkBeginCommandBuffer",
                raw.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default()),
            )?;
            record(commands);
            raw.cmd_pipeline_barrier(commands, all, all | host, vk::DependencyFlags::empty(), &[barrier], &[], &[]);
            self.check("vkEndCommandBuffer", raw.end_command_buffer(commands))?;
            self.adapter().check_validation()?;

            let submission = vk::SubmitInfo::default().command_buffers(&buffers);
            self.check("vkQueueSubmit", raw.queue_submit(self.0.queue, &[submission], fence.raw))?;
            match raw.wait_for_fences(&[fence.raw], true, timeout.as_nanos().try_into().unwrap_or(u64::MAX)) {
                Err(vk::Result::TIMEOUT) => {
                    // Destroying a busy device would block, so it is kept for as long as the process lives.
                    std::mem::forget(self.clone());
                    return Err(self.0.watchdog.give_up(timeout));
                }
                waited => waited,
            }
        };
        self.check("vkWaitForFences", waited)?;
        self.adapter().check_validation()
    }

    /// As [`Self::submit`], and gives the time that the commands took, if the device has a clock.
    pub(super) fn submit_timed(
        &self,
        timeout: Duration,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<Option<Duration>> {
        let (raw, adapter) = (self.raw(), self.adapter());
        if adapter.timestamp_bits == 0 {
            return self.submit(timeout, record).map(|()| None);
        }
        let description = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        let mut stamps = [0_u64; 2];
        // SAFETY: the queue has timestamps, and both queries are reset and written before they are read.
        unsafe {
            let queries = self.own("vkCreateQueryPool", raw.create_query_pool(&description, None))?;
            self.submit(timeout, |commands| {
                raw.cmd_reset_query_pool(commands, queries.raw, 0, 2);
                raw.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, queries.raw, 0);
                record(commands);
                raw.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, queries.raw, 1);
            })?;
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            self.check("vkGetQueryPoolResults", raw.get_query_pool_results(queries.raw, 0, &mut stamps, flags))?;
        }
        let ticks = stamps[1].wrapping_sub(stamps[0]) & (u64::MAX >> (u64::BITS - adapter.timestamp_bits));
        Ok(Some(Duration::from_nanos(ticks).mul_f64(adapter.nanoseconds_per_tick.into())))
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        // SAFETY: every handle holds the device, so none is left, and all work was waited for.
        unsafe { self.raw.destroy_device(None) };
    }
}

/// A handle that is destroyed with this value.
pub(super) struct Owned<T: Destroy> {
    pub(super) raw: T,
    pub(super) device: Device,
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // Work that timed out may still be using the handle.
        if self.device.0.watchdog.check().is_ok() {
            // SAFETY: this device made the handle, and is idle.
            unsafe { self.raw.destroy(self.device.raw()) };
        }
    }
}

pub(super) trait Destroy: Copy {
    /// # Safety
    /// `device` made the handle, and nothing uses it now or later.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destructors {
    ($($handle:ident => $function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise.
                unsafe { device.$function(self, None) };
            }
        }
    )*};
}

destructors! {
    Buffer => destroy_buffer,
    CommandPool => destroy_command_pool,
    DescriptorPool => destroy_descriptor_pool,
    DescriptorSetLayout => destroy_descriptor_set_layout,
    DeviceMemory => free_memory,
    Fence => destroy_fence,
    Framebuffer => destroy_framebuffer,
    Image => destroy_image,
    ImageView => destroy_image_view,
    Pipeline => destroy_pipeline,
    PipelineLayout => destroy_pipeline_layout,
    QueryPool => destroy_query_pool,
    RenderPass => destroy_render_pass,
    Sampler => destroy_sampler,
    ShaderModule => destroy_shader_module,
}
