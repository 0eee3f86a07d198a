//! Choosing and opening a device, and waiting for it.

use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;
use std::thread;
use std::time::{Duration, Instant};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device as RawDevice};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::platform::get_platforms;

use super::check;
use crate::shared::{Result, Watchdog};
use crate::{Api, DriverError};

/// A device's identity and limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The name that the driver gives it.
    pub name: String,
    /// Its version: `OpenCL 3.0`, then words of the vendor's.
    pub version: String,
    /// The intermediate languages that it takes, such as `SPIR-V_1.2`.
    pub il_versions: Vec<String>,
    /// Its extensions, such as `cl_khr_fp64`.
    pub extensions: Vec<String>,
    /// The width of a pointer.
    pub address_bits: u32,
    /// The most work-items in a work-group.
    pub max_workgroup_invocations: usize,
    /// The most bytes of local memory.
    pub max_local_memory_bytes: u64,
    /// Whether it has shared virtual memory, so that buffers can hold each other's addresses.
    pub has_addresses: bool,
    /// Whether it has the generic address space.
    pub has_generic_pointers: bool,
}

impl Info {
    fn query(device: RawDevice) -> Result<Self, ClError> {
        let list = |text: String| text.split_whitespace().map(str::to_owned).collect();
        Ok(Self {
            name: device.name()?,
            version: device.version()?,
            il_versions: list(device.il_version()?),
            extensions: list(device.extensions()?),
            address_bits: device.address_bits()?,
            max_workgroup_invocations: device.max_work_group_size()?,
            max_local_memory_bytes: device.local_mem_size()?,
            has_addresses: device.svm_mem_capability() != 0,
            // It is optional in 3.0, which brought the query, and always there in 2.x.
            has_generic_pointers: device
                .generic_address_space_support()
                .unwrap_or(device.version()?.starts_with("OpenCL 2")),
        })
    }
}

/// A device that takes SPIR-V. It makes buffers and programs, any number of them.
#[derive(Clone)]
pub struct Device(pub(super) Rc<Opened>);

pub(super) struct Opened {
    queue: CommandQueue,
    pub(super) context: Context,
    pub(super) info: Info,
    /// The addresses of all live buffers, any of which a kernel may reach through a pointer.
    pub(super) shared: RefCell<Vec<*mut c_void>>,
    watchdog: Watchdog,
}

impl Device {
    /// Opens a device that takes SPIR-V: a GPU, if one does.
    ///
    /// # Errors
    /// When the loader or such a device is missing.
    pub fn open() -> Result<Self> {
        let platforms = match get_platforms() {
            Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => return Err(DriverError::NoLoader(Api::OpenCl)),
            Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
            platforms => check("clGetPlatformIDs", platforms)?,
        };
        // One vendor's broken platform must not hide another's.
        let device = platforms
            .iter()
            .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default())
            .map(RawDevice::new)
            .filter(|device| device.il_version().is_ok_and(|languages| languages.contains("SPIR-V")))
            .min_by_key(|device| !device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0))
            .ok_or(DriverError::NoDevice(Api::OpenCl))?;
        let info = check("clGetDeviceInfo", Info::query(device))?;
        let context = check("clCreateContext", Context::from_device(&device))?;
        let queue = CommandQueue::create_default_with_properties(&context, CL_QUEUE_PROFILING_ENABLE, 0);
        let queue = check("clCreateCommandQueueWithProperties", queue)?;
        Ok(Self(Rc::new(Opened { queue, context, info, shared: RefCell::default(), watchdog: Watchdog::default() })))
    }

    /// The device's name, versions, extensions and limits.
    #[must_use]
    pub fn info(&self) -> &Info {
        &self.0.info
    }

    /// The queue, unless it is stuck behind work that timed out.
    pub(super) fn queue(&self) -> Result<&CommandQueue> {
        self.0.watchdog.check().map(|()| &self.0.queue)
    }

    /// Waits for a command, and gives its time by the device's clock.
    pub(super) fn wait(&self, event: &Event, timeout: Duration) -> Result<Duration> {
        check("clFlush", self.queue()?.flush())?;
        // OpenCL's own wait has no timeout. States count down to completion, and failures are below it.
        let began = Instant::now();
        while check("clGetEventInfo", event.command_execution_status())?.0 > CL_COMPLETE {
            if began.elapsed() > timeout {
                // Releasing a busy device may block, so it is kept for as long as the process lives.
                std::mem::forget(self.clone());
                return Err(self.0.watchdog.give_up(timeout));
            }
            thread::sleep(began.elapsed() / 16);
        }
        check("clWaitForEvents", event.wait())?;
        let start = check("clGetEventProfilingInfo", event.profiling_command_start())?;
        let end = check("clGetEventProfilingInfo", event.profiling_command_end())?;
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }
}
