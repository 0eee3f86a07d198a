//! Debugging: `printf`, descriptions of functions and variables, and stripping all of it.
//!
//! Descriptions stay portable operations while the other passes run, since those split blocks and copy functions.
//! They are expanded last.

mod info;
mod info_sources;
mod info_types;
mod printf;
mod strip;

use super::Work;
use crate::Result;
use crate::spirv::Op;

#[derive(Debug, Default)]
pub(super) struct Debugging {
    printf: printf::Printf,
    info: info::Info,
}

fn has_descriptions(work: &Work) -> bool {
    work.module().uses(Op::debug_function) || work.module().uses(Op::debug_variable)
}

impl Debugging {
    /// Runs before the passes that change types and pointers.
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        self.printf.run(work)?;
        if work.target.strips_debug() {
            return strip::run(work);
        }
        strip::source_text(work);
        if has_descriptions(work) { info::prepare(work) } else { Ok(()) }
    }

    /// Runs after every other pass.
    pub fn describe(&mut self, work: &mut Work) -> Result<()> {
        if has_descriptions(work) && !work.target.strips_debug() { self.info.run(work.module_mut()) } else { Ok(()) }
    }
}
