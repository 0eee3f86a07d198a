//! `spirvgen compile`.

use std::path::{Path, PathBuf};

use spirvgen::Target;
use spirvgen::needs::Reason;

use crate::failure::Result;
use crate::output;
use crate::source::SourceOptions;
use crate::target::TargetOptions;

const EXAMPLES: &str = "\
Examples:
  spirvgen compile kernel.ir --target vulkan1.3 -o kernel.spv
  spirvgen compile relaxed.spvasm --target vulkan1.1 --without Int64 --strip -o small.spv
  spirvgen compile shader.spv --target vulkan1.2 --why
  spirvgen compile kernel.ir --target opencl3.0 -o - | spirvgen dis";

/// Compile a module into valid SPIR-V for a target
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true, mut_arg("target", |target| target.required(true)))]
pub struct Arguments {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    target: TargetOptions,
    /// Write no module, and print the first instruction that needs each capability
    #[arg(long, conflicts_with = "output")]
    why: bool,
    /// The binary to write
    #[arg(short, long, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result {
        let (source, target) = (self.source.read()?, self.target.target_or(Target::SPV_1_6));
        if !self.why {
            return output::write_words(&self.output, source.compile(&target)?.words());
        }
        let reasons = source.module.explain(&target).map_err(|error| source.failure(error))?;
        let line = |reason: &Reason| match reason.place.offset {
            Some(offset) => format!("{reason}, at {}\n", source.position(offset)),
            None => format!("{reason}\n"),
        };
        output::write(Path::new("-"), reasons.iter().map(line).collect::<String>().as_bytes())
    }
}
