//! Kernel parameters, pointers, globals and layouts.
//!
//! A survey says which of the steps a module needs. A plain kernel needs only its parameters placed, and a valid
//! shader needs nothing.

mod layouts;
mod parameters;
mod physical;
mod prologue;
mod survey;
mod wrappers;

use super::Work;
use crate::Result;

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
        self.parameters.list(work)?;
        let mut needs = self.survey.needs;
        if work.target.is_kernel {
            needs.layouts |= parameters::pass_by_opencl_rules(work);
        } else if !work.output.parameters.is_empty() || self.survey.has_kernel {
            self.parameters.bind_plain_buffers(work, &self.survey)?;
            self.parameters.push_values(work, |parameter| self.survey.use_of(parameter).is_direct)?;
            needs.layouts |= self.parameters.has_converted;
        }
        if needs.check {
            self.layouts.check(work)?;
        }
        if needs.layouts {
            self.layouts.run(work)?;
        }
        if needs.physical {
            physical::annotate(work, needs.check)?;
        }
        Ok(())
    }
}
