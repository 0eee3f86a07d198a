//! Buffers in the device's own memory. The host reaches them through a staging copy, the same way on every device.

use std::time::Duration;

use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};

use super::device::{Device, Owned};
use crate::shared::{Result, require_in_buffer};

/// A copy always ends, so it has no timeout.
pub(super) const NO_TIMEOUT: Duration = Duration::MAX;

/// Memory that a shader can use as a storage buffer, as a uniform buffer, for vertices, or through its address.
pub struct Buffer {
    pub(super) handle: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
    pub(super) size: usize,
}

impl Device {
    /// Makes a buffer that holds `contents`.
    ///
    /// # Errors
    /// When the device is out of memory.
    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer> {
        self.buffer_for(Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::VERTEX_BUFFER, contents)
    }

    pub(super) fn buffer_for(&self, mut usage: Usage, contents: &[u8]) -> Result<Buffer> {
        if self.0.buffer_address.is_some() {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let buffer = self.allocate(contents.len(), usage, &[Memory::DEVICE_LOCAL, Memory::empty()])?;
        buffer.write(0, contents)?;
        Ok(buffer)
    }

    /// A buffer that the host can reach, and its bytes, which stay mapped until it is dropped.
    fn staging_buffer(&self, size: usize) -> Result<(Buffer, *mut u8)> {
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let buffer = self.allocate(size, Usage::empty(), &[visible | Memory::HOST_CACHED, visible])?;
        // SAFETY: the memory is visible to the host, and not yet mapped.
        let bytes = unsafe { self.raw().map_memory(buffer.memory.raw, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) };
        Ok((buffer, self.check("vkMapMemory", bytes)?.cast()))
    }

    /// A buffer in memory with the first of `choices` that the device offers for it.
    fn allocate(&self, size: usize, usage: Usage, choices: &[Memory]) -> Result<Buffer> {
        let raw = self.raw();
        // Vulkan has no empty buffers.
        let description = vk::BufferCreateInfo::default()
            .size(size.max(1) as u64)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let mut flags = vk::MemoryAllocateFlagsInfo::default();
        if usage.contains(Usage::SHADER_DEVICE_ADDRESS) {
            flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        // SAFETY: the new buffer is bound once, to new memory of the size and type that it asks for.
        unsafe {
            let handle = self.own("vkCreateBuffer", raw.create_buffer(&description, None))?;
            let needs = raw.get_buffer_memory_requirements(handle.raw);
            let allocation = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(self.memory_type(needs.memory_type_bits, choices)?)
                .push_next(&mut flags);
            let memory = self.own("vkAllocateMemory", raw.allocate_memory(&allocation, None))?;
            self.check("vkBindBufferMemory", raw.bind_buffer_memory(handle.raw, memory.raw, 0))?;
            Ok(Buffer { handle, memory, size })
        }
    }

    pub(super) fn memory_type(&self, allowed: u32, choices: &[Memory]) -> Result<u32> {
        let adapter = self.adapter();
        // SAFETY: the physical device is this instance's.
        let properties = unsafe { adapter.instance.raw.get_physical_device_memory_properties(adapter.physical) };
        let found = choices.iter().find_map(|&wanted| {
            let mut types = (0..).zip(properties.memory_types_as_slice());
            types.find(|(index, offered)| (allowed >> index) & 1 == 1 && offered.property_flags.contains(wanted))
        });
        found.map(|(index, _)| index).ok_or_else(|| adapter.lacks(format!("memory that is one of {choices:?}")))
    }
}

impl Buffer {
    /// Where a `PhysicalStorageBuffer` pointer finds the buffer, if the device was opened with `bufferDeviceAddress`.
    #[must_use]
    pub fn address(&self) -> Option<u64> {
        let device = &self.handle.device;
        let description = vk::BufferDeviceAddressInfo::default().buffer(self.handle.raw);
        // SAFETY: the function is there only when the feature is on, and then every public buffer is addressable.
        device.0.buffer_address.map(|function| unsafe { function(device.raw().handle(), &raw const description) })
    }

    /// Overwrites the bytes from `offset` on.
    ///
    /// # Errors
    /// When they do not fit, or the driver fails.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        require_in_buffer(offset, bytes, self.size)?;
        let (staging, mapped) = self.handle.device.staging_buffer(bytes.len())?;
        // SAFETY: the mapping is new, and at least as long as `bytes`.
        unsafe { mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        staging.copy_to(self, offset)
    }

    /// The buffer's bytes.
    ///
    /// # Errors
    /// When the driver fails.
    pub fn read(&self) -> Result<Vec<u8>> {
        let (staging, mapped) = self.handle.device.staging_buffer(self.size)?;
        self.copy_to(&staging, 0)?;
        // SAFETY: the copy has filled this many bytes of the mapping, and has ended.
        Ok(unsafe { std::slice::from_raw_parts(mapped, self.size) }.to_vec())
    }

    /// Copies the whole of this buffer into `target`, which has room for it at `offset`.
    fn copy_to(&self, target: &Self, offset: usize) -> Result<()> {
        if self.size == 0 {
            return Ok(());
        }
        let device = &self.handle.device;
        let region = vk::BufferCopy::default().dst_offset(offset as u64).size(self.size as u64);
        // SAFETY: both callers pass another buffer of this device, with room for the region.
        device.submit(NO_TIMEOUT, |commands| unsafe {
            device.raw().cmd_copy_buffer(commands, self.handle.raw, target.handle.raw, &[region]);
        })
    }
}
