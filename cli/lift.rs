//! `spirvgen lift`.

use std::path::PathBuf;

use spirvgen::text::draw;
use spirvgen::{Function, Module};

use crate::failure::{Failure, Result};
use crate::output;
use crate::source::{SourceOptions, lowered};
use crate::target::{TargetOptions, needing_a_target};

const EXAMPLES: &str = "\
Examples:
  spirvgen lift shader.spv
  spirvgen lift kernel.ir --target vulkan1.3
  spirvgen lift kernel.ir --target vulkan1.3 --dot --function main | dot -Tsvg >structured.svg";

/// Print a module as .ir text or as a graph. With a target, print what it compiles to
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true, mut_args(needing_a_target))]
pub struct Arguments {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    target: TargetOptions,
    /// Print each function's control-flow graph, for Graphviz
    #[arg(long)]
    dot: bool,
    /// Draw only the function or entry point with this name
    #[arg(long, value_name = "NAME", requires = "dot")]
    function: Option<String>,
    /// The text to write
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

/// The functions that go by a name, as a debug name or as that of an entry point.
fn functions_named(module: &Module, wanted: &str) -> Result<Vec<Function>> {
    let entries = module.entry_points().iter().map(|entry| (module.text(entry.name), entry.function));
    let names = entries.chain(module.functions().filter_map(|function| Some((module.name_of(function)?, function))));
    // glslang ends a name with the types of the parameters.
    let names: Vec<_> =
        names.map(|(name, function)| (name.split('(').next().unwrap_or(name), name, function)).collect();
    let mut found: Vec<_> =
        names.iter().filter(|each| each.0 == wanted || each.1 == wanted).map(|each| each.2).collect();
    found.sort();
    found.dedup();
    match found.is_empty() {
        true => Err(Failure::new(spirvgen::text::unknown(
            wanted,
            "the name of a function",
            names.iter().map(|each| each.0),
        ))),
        false => Ok(found),
    }
}

impl Arguments {
    pub fn run(self) -> Result {
        let source = self.source.read()?;
        let module = match self.target.target() {
            Some(target) => lowered(&source.compile(&target)?)?,
            None => source.module,
        };
        let text = match (self.dot, &self.function) {
            (_, Some(name)) => draw(&module, functions_named(&module, name)?),
            (true, None) => draw(&module, module.functions()),
            (false, None) => module.to_string(),
        };
        output::write(&self.output, text.as_bytes())
    }
}
