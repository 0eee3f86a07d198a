//! The flags that say what to compile for.

use spirvgen::Target;
use spirvgen::spirv::{Capability, Enumerated};
use spirvgen::text::unknown;

/// `--target`, and the flags that change it.
#[derive(clap::Args)]
pub struct TargetOptions {
    /// What to compile for: vulkan1.0 to vulkan1.4, opencl1.2, opencl2.0 to opencl2.2, opencl3.0, or spv1.0 to spv1.6.
    /// A pair such as vulkan1.1spv1.4 picks the SPIR-V version
    #[arg(short, long, value_name = "TARGET")]
    target: Option<Target>,
    /// Capabilities that the device has, which spirvgen's own expansions may then use
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = capability)]
    with: Vec<Capability>,
    /// Capabilities that the device lacks, which are then emulated or refused
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = capability)]
    without: Vec<Capability>,
    /// The device has Vulkan's scalarBlockLayout, so offsets need not fit std140 or std430
    #[arg(long)]
    scalar_layout: bool,
    /// Leave out names, lines, source text and other debug information
    #[arg(long)]
    strip: bool,
}

impl TargetOptions {
    /// The target, if `--target` named one.
    pub fn target(&self) -> Option<Target> {
        self.target.map(|target| self.target_or(target))
    }

    /// The target, where `default` stands in for a missing `--target`.
    pub fn target_or(&self, default: Target) -> Target {
        let target = self.with.iter().copied().fold(self.target.unwrap_or(default), Target::with);
        let target = self.without.iter().copied().fold(target, Target::without);
        let target = if self.scalar_layout { target.with_scalar_layout() } else { target };
        if self.strip { target.stripped() } else { target }
    }
}

/// For a subcommand that compiles only when it is given a target: the other flags mean nothing without one.
pub fn needing_a_target(flag: clap::Arg) -> clap::Arg {
    let changes_target = ["with", "without", "scalar_layout", "strip"].contains(&flag.get_id().as_str());
    if changes_target { flag.requires("target") } else { flag }
}

fn capability(name: &str) -> spirvgen::Result<Capability> {
    let known = Capability::KIND.enumerants().iter().map(|known| known.name);
    Capability::from_name(name).ok_or_else(|| unknown(name, "the name of a capability", known))
}
