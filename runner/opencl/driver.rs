//! OpenCL behind [`crate::Device`].

use std::rc::Rc;
use std::time::Duration;

use spirvgen::Target;
use spirvgen::spirv::{Capability, StorageClass, Version};

use super::{Argument, Buffer, Device, Info, Program, Range, initializers};
use crate::driver::{Driver, Executable, Pipeline, Space};
use crate::error::misfit;
use crate::launch::{Launch, Passed};
use crate::shared::{space, specializations};
use crate::{Constant, Options, Report, Result, interpreter};

/// The capabilities that a device has if it has this extension, and else lacks.
const OPTIONAL: &[(Capability, &str)] = &[
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Float64, "cl_khr_fp64"),
    (Capability::Int64Atomics, "cl_khr_int64_base_atomics"),
];

pub(crate) struct OpenCl {
    device: Rc<Device>,
    timeout: Duration,
}

impl OpenCl {
    pub fn open(options: Options) -> Result<Self> {
        Ok(Self { device: Rc::new(Device::open()?), timeout: options.timeout })
    }

    fn build(&self, executable: &Executable, constants: &[Constant]) -> Result<Program> {
        let is_pocl = self.device.info().version.contains("PoCL");
        let repaired = if is_pocl { initializers::with_kernel(executable)? } else { None };
        let words = repaired.as_ref().unwrap_or(&executable.words);
        // SAFETY: the promise of whoever opened the device, and arguments are checked against the parameters.
        let program = unsafe { self.device.program(words, &specializations(constants, 1)) }?;
        if repaired.is_some() {
            program.run(initializers::KERNEL, &[], Range { global: &[1], local: Some(&[1]) }, self.timeout)?;
        }
        Ok(program)
    }
}

impl Info {
    /// What to compile for: the device's versions, with what it has granted and what it lacks forbidden.
    #[must_use]
    pub fn target(&self) -> Target {
        let named = |prefix: &str, number: &str| format!("{prefix}{number}").parse::<Target>().ok();
        let api = self.version.split(' ').nth(1).and_then(|number| named("opencl", number));
        let languages = self.il_versions.iter().filter_map(|language| named("spv", language.strip_prefix("SPIR-V_")?));
        let version = languages.map(|language| language.version()).max().unwrap_or(Version::V1_0);
        let has = |name: &str| self.extensions.iter().any(|extension| extension == name);
        let optional = OPTIONAL.iter().map(|&(capability, extension)| (capability, has(extension)));
        let known = optional.chain([(Capability::GenericPointer, self.has_generic_pointers)]);
        known.fold(api.unwrap_or(Target::OPENCL_3_0).with_version(version), |target, (capability, has)| {
            if has { target.with(capability) } else { target.without(capability) }
        })
    }
}

impl Driver for OpenCl {
    fn name(&self) -> &str {
        &self.device.info().name
    }

    fn target(&self) -> Option<Target> {
        Some(self.device.info().target())
    }

    fn subgroup_size(&self) -> Option<u32> {
        None
    }

    fn pipeline(&self, executable: &Executable, entry: usize, constants: &[Constant]) -> Result<Box<dyn Pipeline>> {
        let module = &executable.module;
        let entry = &module.entry_points()[entry];
        if entry.model != spirvgen::spirv::ExecutionModel::Kernel {
            return Err(misfit(format_args!("a {:?} entry point", entry.model), "a Kernel on OpenCL"));
        }
        let is_writable = |&global| {
            module.op(global).is_variable()
                && module.storage_class(module.type_of(global)) == Some(StorageClass::CrossWorkgroup)
        };
        // Building is slow, so kernels share a program unless that would share their constants or globals.
        let can_share = constants.is_empty() && !module.globals().iter().any(is_writable);
        let program = match executable.kept.get().filter(|_| can_share).and_then(|kept| Rc::clone(kept).downcast().ok())
        {
            Some(program) => program,
            None => Rc::new(self.build(executable, constants)?),
        };
        if can_share {
            executable.kept.get_or_init(|| program.clone());
        }
        let (name, size) =
            (module.text(entry.name).into(), interpreter::workgroup_size(module, entry.function, constants)?);
        Ok(Box::new(Built { device: Rc::clone(&self.device), program, name, size, timeout: self.timeout }))
    }
}

struct Built {
    device: Rc<Device>,
    program: Rc<Program>,
    name: String,
    size: Option<[u32; 3]>,
    timeout: Duration,
}

impl Pipeline for Built {
    fn space(&self) -> Rc<dyn Space> {
        self.device.clone()
    }

    fn run(&self, launch: &Launch) -> Result<Report> {
        let resident = |passed: &Passed| {
            if let Passed::Buffer(buffer) = passed { Some(buffer.resident::<Buffer>()) } else { None }
        };
        let buffers: Vec<_> = launch.parameters.iter().map(resident).collect();
        let arguments = launch.parameters.iter().zip(&buffers).filter_map(|(passed, buffer)| match passed {
            Passed::Value(bytes) => Some(Argument::Value(bytes)),
            Passed::Buffer(_) => buffer.as_deref().map(Argument::Buffer),
            Passed::Workgroup(bytes) => Some(Argument::Local((*bytes).max(1))),
        });
        let local = launch.workgroup_size(self.size)?.map(|side| side as usize);
        let global = [0, 1, 2].map(|axis| local[axis] * launch.groups[axis] as usize);
        let range = Range { global: &global, local: Some(&local) };
        let time = self.program.run(&self.name, &arguments.collect::<Vec<_>>(), range, self.timeout)?;
        Ok(Report { time: Some(time), ..Report::default() })
    }
}

space!(Device, Buffer);
