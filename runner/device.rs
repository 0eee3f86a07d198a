//! Choosing a device, and handing it modules.

use std::fmt::{self, Display};
use std::rc::Rc;
use std::str::FromStr;
use std::time::Duration;

use spirvgen::{Module, Target};

use crate::driver::{Driver, Executable};
use crate::error::misfit;
use crate::interpreter::Interpreter;
use crate::{Arguments, Program, Report, Result, RunError};

/// What runs a module. It parses from its name: `interp`, `vulkan` or `opencl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DeviceKind {
    /// spirvgen's own interpreter, which needs no driver and reports undefined behaviour.
    #[default]
    Interpreter,
    /// The best Vulkan device: a GPU, or else a software driver.
    Vulkan,
    /// The best OpenCL device that takes SPIR-V.
    OpenCl,
}

impl DeviceKind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Interpreter, Self::Vulkan, Self::OpenCl];

    /// The name that it parses from.
    #[must_use]
    pub const fn name(self) -> &'static str {
        match self {
            Self::Interpreter => "interp",
            Self::Vulkan => "vulkan",
            Self::OpenCl => "opencl",
        }
    }
}

impl Display for DeviceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for DeviceKind {
    type Err = RunError;

    fn from_str(name: &str) -> Result<Self> {
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == name);
        kind.ok_or_else(|| misfit(format_args!("the device `{name}`"), "interp, vulkan or opencl"))
    }
}

/// How a device runs modules. Each kind of device ignores the others' options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// On Vulkan: turns on the validation layer, whose messages become errors. Off by default.
    pub validation: bool,
    /// On a driver: the longest that a dispatch may take. By default a minute.
    pub timeout: Duration,
    /// On the interpreter: the invocations in a subgroup, a power of two up to 128. By default 8.
    pub subgroup_size: u32,
    /// On the interpreter: the most instructions that a dispatch may run, in all. By default 100 million.
    pub step_limit: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { validation: false, timeout: Duration::from_secs(60), subgroup_size: 8, step_limit: 100_000_000 }
    }
}

/// Something that runs modules. A clone is the same device.
#[derive(Clone)]
pub struct Device {
    kind: DeviceKind,
    pub(crate) driver: Rc<dyn Driver>,
}

impl Device {
    /// The interpreter, with the default options.
    #[must_use]
    pub fn interpreter() -> Self {
        Self::interpreter_with(Options::default())
    }

    /// The interpreter.
    #[must_use]
    pub fn interpreter_with(options: Options) -> Self {
        Self { kind: DeviceKind::Interpreter, driver: Rc::new(Interpreter::new(options)) }
    }

    /// Opens a device of any kind.
    ///
    /// # Safety
    /// Drivers check nothing, and a software driver runs kernels inside this process. So on Vulkan and OpenCL, the words
    /// given to [`load`](Self::load) must be valid, and no dispatch may touch memory outside its buffers and variables.
    ///
    /// # Errors
    /// When the driver is missing.
    pub unsafe fn open(kind: DeviceKind, options: Options) -> Result<Self> {
        let driver: Rc<dyn Driver> = match kind {
            DeviceKind::Interpreter => Rc::new(Interpreter::new(options)),
            #[cfg(feature = "vulkan")]
            DeviceKind::Vulkan => Rc::new(crate::vulkan::driver::Vulkan::open(options)?),
            #[cfg(feature = "opencl")]
            DeviceKind::OpenCl => Rc::new(crate::opencl::driver::OpenCl::open(options)?),
            #[cfg(not(all(feature = "vulkan", feature = "opencl")))]
            _ => return Err(misfit(format_args!("the device `{kind}`"), "the Cargo feature of that name for it")),
        };
        Ok(Self { kind, driver })
    }

    /// Which kind it is.
    #[must_use]
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// The name that its driver gives it.
    #[must_use]
    pub fn name(&self) -> &str {
        self.driver.name()
    }

    /// Its API and version, with the capabilities that it has granted and those that it lacks forbidden. The
    /// interpreter has none, since it runs the IR itself.
    #[must_use]
    pub fn target(&self) -> Option<Target> {
        self.driver.target()
    }

    /// The invocations in a subgroup. On OpenCL that depends on the kernel.
    #[must_use]
    pub fn subgroup_size(&self) -> Option<u32> {
        self.driver.subgroup_size()
    }

    /// Compiles a module for this device's [target](Self::target). The interpreter only verifies it.
    ///
    /// # Errors
    /// When the module does not verify or compile.
    pub fn compile(&self, module: &Module) -> Result<Program> {
        if let Some(target) = self.target() {
            return self.compile_for(module, &target);
        }
        module.verify()?;
        let source = Rc::new(module.clone());
        Ok(Program::new(self, Rc::clone(&source), None, Executable::new(source, Vec::new())))
    }

    /// Compiles a module for any target that this device can run. The interpreter then runs the output, and not the
    /// module itself. The arguments stay the same.
    ///
    /// # Errors
    /// When the module does not compile, or the target is for another API than the device's.
    pub fn compile_for(&self, module: &Module, target: &Target) -> Result<Program> {
        use spirvgen::Api::{OpenCl, Vulkan};
        if matches!((self.kind, target.api()), (DeviceKind::Vulkan, OpenCl(_)) | (DeviceKind::OpenCl, Vulkan(_))) {
            return Err(misfit(format_args!("the target {target}"), format_args!("one for {}", self.kind)));
        }
        let compiled = module.compile(target)?;
        let executable = lifted(compiled.words())?;
        Ok(Program::new(self, Rc::new(module.clone()), Some(compiled), executable))
    }

    /// Takes finished SPIR-V, which a driver gets unchanged.
    ///
    /// # Errors
    /// When the words are not a module.
    pub fn load(&self, words: &[u32]) -> Result<Program> {
        let executable = lifted(words)?;
        Ok(Program::new(self, Rc::clone(&executable.module), None, executable))
    }

    /// Compiles a module and dispatches one of its kernels, once.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile), [`Program::kernel`] and [`Kernel::dispatch`](crate::Kernel::dispatch).
    pub fn run(&self, module: &Module, entry: &str, groups: [u32; 3], arguments: Arguments<'_>) -> Result<Report> {
        self.compile(module)?.kernel(entry)?.dispatch(groups, arguments)
    }
}

fn lifted(words: &[u32]) -> Result<Executable> {
    let module = spirvgen::lift::lift(words)?;
    module.verify()?;
    Ok(Executable::new(Rc::new(module), words.to_vec()))
}
