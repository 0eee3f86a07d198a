//! `spirvgen reflect`.

use std::path::PathBuf;

use spirvgen::needs::{OpenClNeeds, VulkanNeeds};
use spirvgen::reflect::{reflect, reflect_compiled};
use spirvgen::spirv::MemoryModel;
use spirvgen::{Api, Compiled};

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
        let target = self.target.target();
        let compiled = target.map(|target| source.compile(&target)).transpose()?;
        let reflection = match &compiled {
            Some(compiled) => reflect_compiled(&source.module, compiled).map_err(Failure::new)?,
            None => reflect(&source.module),
        };
        let words = compiled.as_ref().map(Compiled::words).or(source.words.as_deref());
        let needs = match (words, target.map(|target| target.api())) {
            (Some(words), _) if reflection.memory_model == Some(MemoryModel::OpenCL) => {
                Some(json::opencl_needs(&OpenClNeeds::of(words).map_err(Failure::new)?))
            }
            (Some(words), Some(Api::Vulkan(version))) => {
                Some(json::vulkan_needs(&VulkanNeeds::under(words, version).map_err(Failure::new)?))
            }
            // A shader need not be one that Vulkan can run.
            (Some(words), _) => VulkanNeeds::of(words).ok().as_ref().map(json::vulkan_needs),
            (None, _) => None,
        };
        output::write(&self.output, format!("{:#}\n", json::reflection(&reflection, needs)).as_bytes())
    }
}
