//! Kernel parameters, pointers, globals and layouts.
//!
//! A survey says which of the steps a module needs. A plain kernel needs only its parameters placed, and a valid
//! shader needs nothing.

mod arguments;
mod calls;
mod generic;
mod lanes;
mod layouts;
mod localize;
mod parameters;
mod physical;
mod pointers;
mod privates;
mod prologue;
mod survey;
mod wrappers;

use super::Work;
use crate::spirv::{Capability, Op, Version};
use crate::{Api, Result};
use survey::Needs;

#[derive(Debug, Default)]
pub(super) struct Memory {
    survey: survey::Survey,
    parameters: parameters::Parameters,
    layouts: layouts::Conversion,
}

impl Memory {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        wrappers::wrap_tests(work);
        self.survey.run(work.module(), work.target);
        if self.survey.has_shared_kernel {
            wrappers::wrap_kernels(work.module_mut());
            self.survey.run(work.module(), work.target);
        }
        let mut needs = self.survey.needs;
        self.parameters.list(work);
        if needs.check {
            self.layouts.check(work.module(), work.target)?;
        }
        if needs.pointers {
            generic::check_casts(work.module())?;
        }
        if work.target.is_kernel {
            self.for_kernels(work, &mut needs)?
        } else {
            self.for_shaders(work, &mut needs)?
        }
        if needs.layouts {
            self.layouts.run(work)?;
            // Only now has a kernel's global memory become buffers.
            if needs.check && !work.target.is_kernel && (needs.pointers || self.survey.has_kernel) {
                self.layouts.check(work.module(), work.target)?;
            }
        }
        if needs.physical {
            physical::lower(work, needs.check)?;
        }
        Ok(())
    }

    fn for_kernels(&mut self, work: &mut Work, needs: &mut Needs) -> Result<()> {
        let has_generic_pointers =
            work.target.api() != Api::OpenCl(Version::V1_2) && !work.target.forbids(Capability::GenericPointer);
        needs.layouts |= arguments::pass_by_opencl_rules(work);
        needs.physical = [Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff].iter().any(|&op| work.module().uses(op));
        if needs.pointers && has_generic_pointers && generic::has_variables(work.module()) {
            generic::lower_variables(work.module_mut());
        }
        if needs.lanes && work.target.api() != Api::Universal {
            lanes::split_paths(work)?;
        }
        if needs.privates {
            privates::lower(work.module_mut())?;
        }
        if needs.pointers && !has_generic_pointers {
            pointers::lower(work, &mut self.parameters)?;
        }
        Ok(())
    }

    fn for_shaders(&mut self, work: &mut Work, needs: &mut Needs) -> Result<()> {
        if needs.pointers {
            arguments::copy_by_value_pointers(work.module_mut());
            pointers::lower(work, &mut self.parameters)?;
            (needs.layouts, needs.physical) = (true, true);
        } else if self.survey.has_kernel {
            self.parameters.bind_plain_buffers(work, &self.survey)?;
        }
        if self.survey.has_kernel {
            self.parameters.push_values(work, |parameter| needs.pointers || self.survey.use_of(parameter).is_direct)?;
            needs.layouts |= self.parameters.has_converted;
        }
        Ok(())
    }
}

#[cfg(feature = "lift")]
impl crate::Module {
    /// Whether a target allows the offsets and strides that the module gives.
    pub(crate) fn has_layouts_for(&self, target: &crate::Target) -> bool {
        layouts::Conversion::default().check(self, &super::Environment::new(self, target)).is_ok()
    }
}
