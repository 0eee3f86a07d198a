//! `spirvgen compile`.

use std::path::PathBuf;

use spirvgen::Target;

use crate::failure::Result;
use crate::output;
use crate::source::SourceOptions;
use crate::target::TargetOptions;

const EXAMPLES: &str = "\
Examples:
  spirvgen compile kernel.ir --target vulkan1.3 -o kernel.spv
  spirvgen compile relaxed.spvasm --target vulkan1.1 --without Int64 --strip -o small.spv
  spirvgen compile kernel.ir --target opencl3.0 -o - | spirvgen dis";

/// Compile a module into valid SPIR-V for a target
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true, mut_arg("target", |target| target.required(true)))]
pub struct Arguments {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    target: TargetOptions,
    /// The binary to write
    #[arg(short, long, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result {
        let compiled = self.source.read()?.compile(&self.target.target_or(Target::SPV_1_6))?;
        output::write_words(&self.output, compiled.words())
    }
}
