//! A module that a device has taken: its kernels and its tests.

use std::rc::Rc;

use spirvgen::reflect::Shape;
use spirvgen::{Compiled, Module};

use crate::driver::Executable;
use crate::error::misfit;
use crate::{Arguments, Buffer, Constant, Device, Kernel, Report, Result};

/// A module that is compiled for a [`Device`]. A clone is the same program.
#[derive(Clone)]
pub struct Program(pub(crate) Rc<Contents>);

pub(crate) struct Contents {
    pub device: Device,
    /// What arguments are checked against.
    pub source: Rc<Module>,
    pub compiled: Option<Compiled>,
    pub executable: Executable,
}

impl Program {
    pub(crate) fn new(device: &Device, source: Rc<Module>, compiled: Option<Compiled>, executable: Executable) -> Self {
        Self(Rc::new(Contents { device: device.clone(), source, compiled, executable }))
    }

    /// The SPIR-V that the module was compiled to, if it was.
    #[must_use]
    pub fn compiled(&self) -> Option<&Compiled> {
        self.0.compiled.as_ref()
    }

    /// The names of its entry points that are not tests.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.entry_points(false).map(|(_, name)| name)
    }

    /// The names of its tests.
    pub fn tests(&self) -> impl Iterator<Item = &str> {
        self.entry_points(true).map(|(_, name)| name)
    }

    /// Prepares an entry point, which can then be dispatched any number of times.
    ///
    /// # Errors
    /// When there is none of that name, or the device cannot run it.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.specialized(name, &[])
    }

    /// As [`kernel`](Self::kernel), with values for some of the module's specialization constants.
    ///
    /// # Errors
    /// Also when the module has no such constant, or it is of another size.
    pub fn specialized(&self, name: &str, constants: &[Constant]) -> Result<Kernel> {
        if !constants.is_empty() {
            let source = spirvgen::reflect::reflect(&self.0.source);
            for &Constant { id, size, .. } in constants {
                let declared = source.specialization_constants.iter().find(|constant| constant.id == id);
                let declared =
                    declared.ok_or_else(|| misfit(format_args!("the constant {id}"), "a SpecId of the module"))?;
                let ty = &source[declared.ty];
                if ty.shape != Shape::Bool && ty.size.is_some_and(|needed| needed != size as u64)
                    || size > size_of::<u64>()
                {
                    return Err(misfit(
                        format_args!("{size} bytes for constant {id}"),
                        format_args!("a `{}`", ty.name),
                    ));
                }
            }
        }
        Kernel::new(self, self.find(name, false)?, constants)
    }

    /// Runs a test, with globals that start afresh. It gives 0 if it passes.
    ///
    /// # Errors
    /// When there is no such test, or it does not run to its end.
    pub fn run_test(&self, name: &str) -> Result<u16> {
        self.report_test(name).map(|report| report.returned)
    }

    /// As [`run_test`](Self::run_test), with all that the run has to tell.
    ///
    /// # Errors
    /// As for `run_test`.
    pub fn report_test(&self, name: &str) -> Result<Report> {
        let kernel = Kernel::new(self, self.find(name, true)?, &[])?;
        if self.0.compiled.is_none() {
            return kernel.dispatch([1; 3], Arguments::new());
        }
        // A test that never stores its result does not pass. Without 16-bit stores, the whole word may be written.
        let result = Buffer::new(&[u16::MAX; 2]);
        let report = kernel.dispatch([1; 3], Arguments::new().buffer(&result))?;
        if result.undefined_bits().starts_with(&[0, 0]) {
            Ok(Report { returned: result.read::<u16>()?[0], ..report })
        } else {
            Err(crate::interpreter::undefined_result())
        }
    }

    fn entry_points(&self, is_test: bool) -> impl Iterator<Item = (usize, &str)> {
        let entries =
            self.0.source.entry_points().iter().enumerate().filter(move |(_, entry)| entry.is_test == is_test);
        entries.map(|(index, entry)| (index, self.0.source.text(entry.name)))
    }

    fn find(&self, name: &str, is_test: bool) -> Result<usize> {
        self.entry_points(is_test).find(|entry| entry.1 == name).map(|entry| entry.0).ok_or_else(|| {
            let names: Vec<_> = self.entry_points(is_test).map(|entry| entry.1).collect();
            let what = if is_test { "test" } else { "kernel" };
            misfit(format_args!("the {what} {name:?}"), format_args!("one of the module's: {names:?}"))
        })
    }
}
