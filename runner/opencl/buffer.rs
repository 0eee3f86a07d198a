//! Buffers in global memory.

use std::ffi::c_void;
use std::ptr;

use opencl3::command_queue::enqueue_write_buffer;
use opencl3::event::Event;
use opencl3::memory::{Buffer as RawBuffer, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, ClMem, svm_alloc, svm_free};
use opencl3::types::CL_BLOCKING;

use super::{Device, check};
use crate::shared::{Result, require_in_buffer};

/// Memory that a kernel takes as a `CrossWorkgroup` or `UniformConstant` pointer.
pub struct Buffer {
    pub(super) raw: RawBuffer<u8>,
    size: usize,
    /// What `raw` is stored in, and so is dropped after it.
    shared: Option<SharedMemory>,
    pub(super) device: Device,
}

/// Shared virtual memory, which has an address that the host can write into other buffers.
struct SharedMemory {
    address: *mut c_void,
    device: Device,
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // Work that timed out may still be using the memory.
        if self.device.queue().is_ok() {
            self.device.0.shared.borrow_mut().retain(|&other| other != self.address);
            // SAFETY: this context allocated the memory, its buffer is released, and the queue is idle.
            let _ = unsafe { svm_free(self.device.0.context.get(), self.address) };
        }
    }
}

impl Device {
    /// Makes a buffer that holds `contents`.
    ///
    /// # Errors
    /// When the device is out of memory.
    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer> {
        // OpenCL has no empty buffers.
        let allocated = contents.len().max(1);
        let shared = self.0.info.has_addresses.then(|| self.shared_memory(allocated)).transpose()?;
        let (flags, storage) =
            shared.as_ref().map_or((0, ptr::null_mut()), |memory| (CL_MEM_USE_HOST_PTR, memory.address));
        // SAFETY: a pointer is given only with its flag, and then to that many bytes, which outlive the buffer.
        let raw = unsafe { RawBuffer::create(&self.0.context, CL_MEM_READ_WRITE | flags, allocated, storage) };
        let buffer = Buffer { raw: check("clCreateBuffer", raw)?, size: contents.len(), shared, device: self.clone() };
        buffer.write(0, contents)?;
        Ok(buffer)
    }

    fn shared_memory(&self, size: usize) -> Result<SharedMemory> {
        // SAFETY: the device has shared memory, and an alignment of 0 asks for that of its largest type.
        let address = check("clSVMAlloc", unsafe { svm_alloc(self.0.context.get(), CL_MEM_READ_WRITE, size, 0) })?;
        self.0.shared.borrow_mut().push(address);
        Ok(SharedMemory { address, device: self.clone() })
    }
}

impl Buffer {
    /// Where a pointer finds the buffer, if the device [has addresses](super::Info::has_addresses).
    #[must_use]
    pub fn address(&self) -> Option<u64> {
        self.shared.as_ref().map(|memory| memory.address.addr() as u64)
    }

    /// Overwrites the bytes from `offset` on.
    ///
    /// # Errors
    /// When they do not fit, or the driver fails.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        require_in_buffer(offset, bytes, self.size)?;
        if !bytes.is_empty() {
            let (queue, source) = (self.device.queue()?.get(), bytes.as_ptr().cast());
            // SAFETY: the range is inside the buffer, and the call blocks until it has read `bytes`.
            let event = unsafe {
                enqueue_write_buffer(queue, self.raw.get(), CL_BLOCKING, offset, bytes.len(), source, 0, ptr::null())
            };
            // The wrapper releases the event.
            check("clEnqueueWriteBuffer", event.map(Event::new))?;
        }
        Ok(())
    }

    /// The buffer's bytes.
    ///
    /// # Errors
    /// When the driver fails.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size];
        if !bytes.is_empty() {
            // SAFETY: `bytes` is as long as the buffer, and the call blocks until it has filled them.
            let event = unsafe { self.device.queue()?.enqueue_read_buffer(&self.raw, CL_BLOCKING, 0, &mut bytes, &[]) };
            check("clEnqueueReadBuffer", event)?;
        }
        Ok(bytes)
    }
}
