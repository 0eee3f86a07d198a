//! `spirvgen lift`.

use std::path::PathBuf;

use crate::failure::Result;
use crate::output;
use crate::source::SourceOptions;
use crate::target::TargetOptions;

const EXAMPLES: &str = "\
Examples:
  spirvgen lift shader.spv
  spirvgen lift kernel.ir --target vulkan1.3";

/// Print a module as .ir text, as it is or as a target gets it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    target: TargetOptions,
    /// The text to write
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result {
        let source = self.source.read()?;
        let module = match self.target.target() {
            Some(target) => {
                spirvgen::lift::lift(source.compile(&target)?.words()).map_err(crate::failure::Failure::new)?
            }
            None => source.module,
        };
        output::write(&self.output, module.to_string().as_bytes())
    }
}
