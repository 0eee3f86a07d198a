//! Building a program from SPIR-V, and running its kernels.

use std::ptr;
use std::time::Duration;

use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, ClError};
use opencl3::kernel::{CL_KERNEL_EXEC_INFO_SVM_PTRS, Kernel, set_kernel_arg, set_kernel_exec_info};
use opencl3::memory::ClMem;
use opencl3::program::Program as RawProgram;

use super::{Buffer, Device, check};
use crate::shared::{Result, require, require_same_device};
use crate::{DriverError, Specialization};

/// What one parameter of a kernel receives.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A pointer to the start of a buffer.
    Buffer(&'a Buffer),
    /// A scalar, vector or struct, as its bytes.
    Value(&'a [u8]),
    /// A pointer to this many bytes of `Workgroup` memory.
    Local(usize),
}

/// The work-items of a run, along one to three axes.
#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    /// How many in all.
    pub global: &'a [usize],
    /// How many in a work-group. With `None`, the driver chooses.
    pub local: Option<&'a [usize]>,
}

/// A module that the driver has compiled.
pub struct Program {
    raw: RawProgram,
    device: Device,
}

impl Device {
    /// Has the driver compile a module.
    ///
    /// # Safety
    /// The module is valid for this device. In every run, each argument is of the kind that its parameter takes, and
    /// the kernel touches only memory that it was given or declares.
    ///
    /// # Errors
    /// When the driver refuses the module or a constant. [`DriverError::Build`] holds its compiler's log.
    pub unsafe fn program(&self, words: &[u32], specialization: &[Specialization<'_>]) -> Result<Program> {
        let context = &self.0.context;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let mut raw = check("clCreateProgramWithIL", RawProgram::create_from_il(context, &bytes))?;
        for &Specialization { id, bytes } in specialization {
            // SAFETY: the pointer and the size are one slice's, which the driver copies.
            unsafe { raw.set_specialization_constant(id, bytes.len(), bytes.as_ptr().cast()) }.map_err(|status| {
                let size = bytes.len();
                DriverError::BadArgument(format!("specialization constant {id} does not take {size} bytes ({status})"))
            })?;
        }
        match raw.build(context.devices(), "") {
            Err(ClError(CL_BUILD_PROGRAM_FAILURE)) => {
                let log = check("clGetProgramBuildInfo", raw.get_build_log(context.default_device()))?;
                Err(DriverError::Build { log })
            }
            built => check("clBuildProgram", built).map(|()| Program { raw, device: self.clone() }),
        }
    }
}

impl Program {
    /// The names of the program's kernels.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.raw.kernel_names().split_terminator(';')
    }

    /// Runs a kernel and waits for it. Gives the time by the device's own clock.
    ///
    /// # Errors
    /// When there is no such kernel, the arguments or the range do not fit it, the driver fails, or the work outlasts
    /// `timeout`.
    pub fn run(&self, name: &str, arguments: &[Argument<'_>], range: Range<'_>, timeout: Duration) -> Result<Duration> {
        let Range { global, local } = range;
        let axes = u32::try_from(global.len()).unwrap_or(u32::MAX);
        require((1..=3).contains(&axes) && local.is_none_or(|local| local.len() == global.len()), || {
            format!("the global size {global:?} needs one to three axes, and the local size {local:?} as many")
        })?;
        let kernel = self.kernel(name, arguments)?;
        let (queue, local) = (self.device.queue()?, local.map_or(ptr::null(), <[usize]>::as_ptr));
        // SAFETY: both sizes have `axes` numbers, all arguments are set, and the program's maker answers for the kernel.
        let event =
            unsafe { queue.enqueue_nd_range_kernel(kernel.get(), axes, ptr::null(), global.as_ptr(), local, &[]) };
        self.device.wait(&check("clEnqueueNDRangeKernel", event)?, timeout)
    }

    /// The kernel, with its arguments set.
    fn kernel(&self, name: &str, arguments: &[Argument<'_>]) -> Result<Kernel> {
        if !self.kernel_names().any(|known| known == name) {
            let available = self.kernel_names().map(str::to_owned).collect();
            return Err(DriverError::NoSuchKernel { name: name.to_owned(), available });
        }
        let kernel = check("clCreateKernel", Kernel::create(&self.raw, name))?;
        let (given, needed) = (arguments.len(), check("clGetKernelInfo", kernel.num_args())?);
        require(given == needed as usize, || format!("got {given} arguments, and kernel {name:?} takes {needed}"))?;
        for (index, &argument) in (0..).zip(arguments) {
            if let Argument::Buffer(buffer) = argument {
                require_same_device(&*self.device.0, &*buffer.device.0)?;
            }
            // SAFETY: each pointer comes with its size, and the program's maker answers for the kinds of argument.
            let set = unsafe {
                match argument {
                    Argument::Buffer(buffer) => kernel.set_arg(index, &buffer.raw.get()),
                    Argument::Value(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()).map_err(ClError)
                    }
                    Argument::Local(size) => kernel.set_arg_local_buffer(index, size),
                }
            };
            set.map_err(|status| {
                DriverError::BadArgument(format!("argument {index} does not fit kernel {name:?} ({status})"))
            })?;
        }
        let shared = self.device.0.shared.borrow();
        if !shared.is_empty() {
            let (size, list) = (size_of_val(shared.as_slice()), shared.as_ptr().cast());
            // SAFETY: the pointer and the size are one slice's, which holds live shared memory.
            let listed = unsafe { set_kernel_exec_info(kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list) };
            check("clSetKernelExecInfo", listed)?;
        }
        Ok(kernel)
    }
}
