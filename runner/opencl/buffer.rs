//! Buffers in global memory.

use std::ptr;

use opencl3::command_queue::enqueue_write_buffer;
use opencl3::event::Event;
use opencl3::memory::{Buffer as RawBuffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

use super::{Device, check};
use crate::shared::{Result, require_in_buffer};

/// Memory that a kernel takes as a `CrossWorkgroup` or `UniformConstant` pointer.
pub struct Buffer {
    pub(super) raw: RawBuffer<u8>,
    size: usize,
    pub(super) device: Device,
}

impl Device {
    /// Makes a buffer that holds `contents`.
    ///
    /// # Errors
    /// When the device is out of memory.
    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer> {
        // OpenCL has no empty buffers.
        let allocated = contents.len().max(1);
        // SAFETY: no host pointer is given, and the flags ask for none.
        let raw = unsafe { RawBuffer::create(&self.0.context, CL_MEM_READ_WRITE, allocated, ptr::null_mut()) };
        let buffer = Buffer { raw: check("clCreateBuffer", raw)?, size: contents.len(), device: self.clone() };
        buffer.write(0, contents)?;
        Ok(buffer)
    }
}

impl Buffer {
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
