//! What the interpreter, Vulkan and OpenCL each provide.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

use spirvgen::reflect::{Reflection, reflect};
use spirvgen::{Module, Target};

use crate::launch::Launch;
use crate::{Constant, Report, Result};

pub(crate) trait Driver {
    fn name(&self) -> &str;
    /// What it takes, unless it runs the IR as it is.
    fn target(&self) -> Option<Target>;
    fn subgroup_size(&self) -> Option<u32>;
    /// Prepares the entry point with this index. Each constant is the module's and has its size, or 0 for a bool.
    fn pipeline(&self, executable: &Executable, entry: usize, constants: &[Constant]) -> Result<Box<dyn Pipeline>>;
}

pub(crate) trait Pipeline {
    /// Where its buffers must be.
    fn space(&self) -> Rc<dyn Space>;
    fn run(&self, launch: &Launch) -> Result<Report>;
}

/// Memory in which buffers can point to each other.
pub(crate) trait Space {
    fn upload(&self, bytes: &[u8]) -> Result<Rc<dyn Resident>>;
}

/// A buffer in a [`Space`].
pub(crate) trait Resident: Any {
    fn read(&self) -> Result<Vec<u8>>;
    /// The caller has checked that the bytes fit.
    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()>;
    fn address(&self) -> Option<u64>;

    fn undefined_bits(&self) -> Option<Vec<u8>> {
        None
    }
}

/// What a device is handed.
#[cfg_attr(not(all(feature = "vulkan", feature = "opencl")), allow(dead_code))]
pub(crate) struct Executable {
    /// The IR itself, or else `words`, lifted.
    pub module: Rc<Module>,

    pub words: Vec<u32>,
    reflection: OnceCell<Reflection>,
    /// What a driver keeps for all of the module's pipelines.
    pub kept: OnceCell<Rc<dyn Any>>,
}

impl Executable {
    pub fn new(module: Rc<Module>, words: Vec<u32>) -> Self {
        Self { module, words, reflection: OnceCell::new(), kept: OnceCell::new() }
    }

    pub fn reflection(&self) -> &Reflection {
        self.reflection.get_or_init(|| reflect(&self.module))
    }
}
