//! `spirvgen link`.

use std::path::PathBuf;

use spirvgen::link::Linker;
use spirvgen::spirv::Version;
use spirvgen::{Error, Target};

use crate::failure::{Failure, Result};
use crate::output;
use crate::source::Source;
use crate::target::TargetOptions;

const EXAMPLES: &str = "\
Examples:
  spirvgen link main.spv noise.spv -o linked.spv
  spirvgen link kernel.ir library.spvasm --target vulkan1.3 -o kernel.spv
  spirvgen link --create-library noise.ir hash.ir -o library.ir";

/// Join modules, and resolve each import by the export of the same name
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    /// The modules to read: .ir text, SPIR-V assembly or SPIR-V binaries
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
    /// Keep the exports, so that the result can be linked again [default: if there is no entry point]
    #[arg(long)]
    create_library: bool,
    /// Keep the imports that no input exports
    #[arg(long)]
    allow_partial_linkage: bool,
    /// The binary to write, by default in the inputs' latest SPIR-V version. A name that ends in .ir gets text
    #[arg(short, long, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result {
        let sources = Failure::gather(self.inputs.iter().map(|path| Source::read(path, Default::default())))?;
        let linker = Linker::new().keep_exports(self.create_library).keep_imports(self.allow_partial_linkage);
        let linker = sources.iter().fold(linker, |linker, source| linker.input(source.name(), &source.module));
        let placed = |error: &Error| match linker.locate(error) {
            Some((input, error)) => sources[input].failure(error),
            None => Failure::new(error.message()),
        };
        let failure = |error: Error| Failure::joined(error.all().map(placed));

        let linked = linker.link().map_err(failure)?;
        let is_text = self.output.extension().is_some_and(|extension| extension == "ir");
        if is_text && self.target.target().is_none() {
            return output::write(&self.output, linked.to_string().as_bytes());
        }
        let version = sources.iter().filter_map(Source::version).max().unwrap_or(Version::V1_6);
        let compiled =
            linked.compile(&self.target.target_or(Target::SPV_1_6.with_version(version))).map_err(failure)?;
        match is_text {
            true => output::write(&self.output, crate::source::lowered(&compiled)?.to_string().as_bytes()),
            false => output::write_words(&self.output, compiled.words()),
        }
    }
}
