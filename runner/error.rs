//! What can go wrong between a finished module and its results.

use std::fmt;
use std::time::Duration;

/// Why a module did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The module is not valid, or does not compile for the target.
    #[error(transparent)]
    Compile(#[from] spirvgen::Error),
    /// The interpreter stopped, at the place that the error gives.
    #[error("{1}")]
    Fault(FaultKind, spirvgen::Error),
    /// The name, constants, arguments or sizes given do not fit the module.
    #[error("{0}")]
    Arguments(String),
    /// A driver is missing, or failed.
    #[error(transparent)]
    Driver(#[from] DriverError),
}

/// Why the interpreter stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The program's behaviour is undefined.
    Undefined,
    /// The program uses something that the interpreter does not model, such as an image.
    Unmodelled,
    /// The program took too many steps, or too much memory.
    Limit,
    /// The program used a binding that it was not given.
    Argument,
}

/// A [`RunError::Arguments`] that reads "found …, needed …".
pub(crate) fn misfit(found: impl fmt::Display, needed: impl fmt::Display) -> RunError {
    RunError::Arguments(format!("found {found}, needed {needed}"))
}

/// A kind of driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Vulkan 1.1 or later.
    Vulkan,
    /// OpenCL, with SPIR-V as an intermediate language.
    OpenCl,
}

impl Api {
    fn loader_package(self) -> &'static str {
        match self {
            Self::Vulkan => "libvulkan1 or vulkan-loader",
            Self::OpenCl => "ocl-icd",
        }
    }

    fn software_driver(self) -> &'static str {
        match self {
            Self::Vulkan => "Mesa's lavapipe",
            Self::OpenCl => "PoCL 7 or later",
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Vulkan => "Vulkan",
            Self::OpenCl => "OpenCL",
        })
    }
}

/// Why a driver did not run a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DriverError {
    /// The system library that finds drivers is missing.
    #[error("the {0} loader is not installed: look for a package like {package}", package = .0.loader_package())]
    NoLoader(Api),
    /// No driver offers a device that runs SPIR-V.
    #[error("no {0} device runs SPIR-V: install a GPU's driver, or {driver} for the CPU", driver = .0.software_driver())]
    NoDevice(Api),
    /// Validation was asked for, and its layer is missing.
    #[error("the layer VK_LAYER_KHRONOS_validation is not installed")]
    NoValidationLayer,
    /// The device lacks something that was asked for.
    #[error("{device} does not support {missing}")]
    Unsupported {
        /// The device's name.
        device: String,
        /// The extensions, features or sizes.
        missing: String,
    },
    /// The buffers, arguments or sizes given do not fit the kernel or each other.
    #[error("{0}")]
    BadArgument(String),
    /// The program has no kernel of the given name.
    #[error("there is no kernel named {name:?}; the program has {available:?}")]
    NoSuchKernel {
        /// The name given.
        name: String,
        /// The names of the program's kernels.
        available: Vec<String>,
    },
    /// The driver's compiler refused the module.
    #[error("the driver could not build the module:\n{log}")]
    Build {
        /// What the compiler said.
        log: String,
    },
    /// Vulkan's validation layer objected, with these messages.
    #[error("the validation layer objected:\n{}", .0.join("\n"))]
    Validation(Vec<String>),
    /// The work did not end in time. It cannot be stopped, so the device gives this error from now on.
    #[error("the device did not finish within {0:?}, and cannot be used again")]
    Timeout(Duration),
    /// A call into the driver failed.
    #[error("{call} failed with {status}")]
    Call {
        /// The function, by its name in the specification.
        call: &'static str,
        /// What it returned.
        status: String,
    },
}
