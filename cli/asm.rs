//! `spirvgen asm`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spirvgen::assembly::{AssembleOptions, assemble};
use spirvgen::spirv::Version;

use crate::failure::Result;
use crate::input::Input;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  spirvgen asm shader.spvasm -o shader.spv
  spirvgen asm --target-env vulkan1.1 --preserve-numeric-ids - -o - <shader.spvasm | spirv-val -";

/// The environments of `spirv-as`, by the version that each puts in the header.
const ENVIRONMENTS: &[(Version, &[&str])] = &[
    (Version::V1_0, &["spv1.0", "vulkan1.0", "opencl1.2", "opencl2.0", "opencl2.1"]),
    (Version::V1_0, &["opencl1.2embedded", "opencl2.0embedded", "opencl2.1embedded"]),
    (Version::V1_0, &["opengl4.0", "opengl4.1", "opengl4.2", "opengl4.3", "opengl4.5"]),
    (Version::V1_1, &["spv1.1"]),
    (Version::V1_2, &["spv1.2", "opencl2.2", "opencl2.2embedded", "opencl3.0"]),
    (Version::V1_3, &["spv1.3", "vulkan1.1"]),
    (Version::V1_4, &["spv1.4", "vulkan1.1spv1.4"]),
    (Version::V1_5, &["spv1.5", "vulkan1.2"]),
    (Version::V1_6, &["spv1.6", "vulkan1.3", "vulkan1.4"]),
];

/// Assemble SPIR-V text into a binary module, as spirv-as does
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    /// The text to read
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// The binary to write
    #[arg(short, long, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
    /// Write the SPIR-V version of an environment such as vulkan1.1, opencl2.2 or spv1.4 [default: that of a leading
    /// `; Version:` comment, or 1.6]
    #[arg(long, value_name = "ENVIRONMENT", value_parser = environment(), hide_possible_values = true)]
    target_env: Option<Version>,
    /// Keep ids that are numbers, and fill the gaps with the named ones
    #[arg(long)]
    preserve_numeric_ids: bool,
}

fn environment() -> impl TypedValueParser<Value = Version> {
    PossibleValuesParser::new(ENVIRONMENTS.iter().flat_map(|row| row.1))
        .try_map(|name| ENVIRONMENTS.iter().find(|row| row.1.contains(&&*name)).map(|row| row.0).ok_or(name))
}

impl Arguments {
    pub fn run(self) -> Result {
        let input = Input::read(&self.input)?;
        let options = AssembleOptions { version: self.target_env, preserve_numeric_ids: self.preserve_numeric_ids };
        let words = assemble(input.text()?, &options).map_err(|error| input.failure(&error))?;
        output::write_words(&self.output, &words)
    }
}
