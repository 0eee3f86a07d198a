//! A long run of the differential test, on any device. See docs/control-flow.md.

mod random;

use std::process::ExitCode;

use clap::Parser;
use random::compare::{Comparison, Tally};
use spirvgen_runner::{Device, DeviceKind, Options};

/// Checks that random programs, lowered for a device, give what the interpreter gives for them as they are.
#[derive(Parser)]
struct Campaign {
    /// interp, vulkan or opencl.
    #[arg(long, default_value = "interp")]
    device: DeviceKind,
    /// How many programs to run.
    #[arg(long, default_value_t = 10_000)]
    count: u32,
    /// The seed of the first.
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Has spirv-val check each module too.
    #[arg(long)]
    validate: bool,
}

fn run(campaign: &Campaign) -> Result<String, String> {
    // SAFETY: a driver is given only what has run cleanly on the interpreter.
    let device = unsafe { Device::open(campaign.device, Options::default()) }.map_err(|error| error.to_string())?;
    let seeds = u64::from(campaign.seed)..u64::from(campaign.seed) + u64::from(campaign.count);
    let Tally { programs, irreducible, failures } =
        Comparison { device: &device, validates: campaign.validate }.run(seeds, |failure| eprintln!("{failure}"));
    let summary = format!("{failures} of {programs} programs fail on {}; {irreducible} are irreducible", device.name());
    if failures == 0 { Ok(summary) } else { Err(summary) }
}

fn main() -> ExitCode {
    match run(&Campaign::parse()) {
        Ok(summary) => println!("{summary}"),
        Err(failure) => {
            eprintln!("{failure}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
