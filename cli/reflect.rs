//! `spirvgen reflect`.

use std::path::PathBuf;

use spirvgen::reflect::{reflect, reflect_compiled};

use crate::failure::{Failure, Result};
use crate::source::SourceOptions;
use crate::target::{TargetOptions, needing_a_target};
use crate::{json, output};

const EXAMPLES: &str = "\
Examples:
  spirvgen reflect shader.spv
  spirvgen reflect kernel.ir --target vulkan1.3 | jq '.entry_points[0].parameters'";

/// Print what a host must know to run a module, as JSON. With a target, that of the compiled module
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true, mut_args(needing_a_target))]
pub struct Arguments {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    target: TargetOptions,
    /// The JSON to write
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result {
        let source = self.source.read()?;
        let reflection = match self.target.target() {
            Some(target) => reflect_compiled(&source.module, &source.compile(&target)?).map_err(Failure::new)?,
            None => reflect(&source.module),
        };
        output::write(&self.output, format!("{:#}\n", json::reflection(&reflection)).as_bytes())
    }
}
