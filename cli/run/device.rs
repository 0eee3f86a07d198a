//! The flags that say what to run on, which `run` and `test` share.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spirvgen::{Module, Target};
use spirvgen_runner::{Device, DeviceKind, Options, Program, RunError};

use crate::failure::Failure;
use crate::source::Source;
use crate::target::TargetOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceOptions {
    /// What to run on. The interpreter needs no driver, and reports undefined behaviour
    #[arg(short = 'd', long = "device", value_name = "DEVICE", default_value_t,
        value_parser = PossibleValuesParser::new(DeviceKind::ALL.map(DeviceKind::name)).try_map(|name| name.parse::<DeviceKind>()))]
    pub kind: DeviceKind,
    /// On Vulkan: turn on the validation layer, and treat its messages as errors
    #[arg(long)]
    validate: bool,
    /// On a driver: the longest that a dispatch or a test may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// On the interpreter: the invocations in a subgroup
    #[arg(long, value_name = "N", default_value_t = Options::default().subgroup_size)]
    subgroup_size: u32,
    /// On the interpreter: the most instructions that a dispatch or a test may run
    #[arg(long, value_name = "N", default_value_t = Options::default().step_limit)]
    step_limit: u64,
    #[command(
        flatten,
        next_help_heading = "Target (by default the driver's own; given one, the interpreter runs the compiled module)"
    )]
    target: TargetOptions,
}

fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl DeviceOptions {
    /// Opens the device, and compiles `module` for it.
    pub fn compile(&self, module: &Module) -> Result<(Device, Program), RunError> {
        let Self { kind, validate: validation, timeout, subgroup_size, step_limit, .. } = *self;
        // SAFETY: the user has asked to run this module on this driver, as they would run any program.
        let device = unsafe { Device::open(kind, Options { validation, timeout, subgroup_size, step_limit }) }?;
        let program = match device.target().map(|own| self.target.target_or(own)).or(self.target.target()) {
            Some(target) => device.compile_for(module, &target),
            None if self.target.target_or(Target::SPV_1_6) != Target::SPV_1_6 => Err(RunError::Arguments(
                "found flags that change a target, needed --target too on the interpreter".into(),
            )),
            None => device.compile(module),
        };
        Ok((device, program?))
    }

    /// Shows an error, at its place in the source where it has one.
    pub fn failure(&self, source: &Source, error: RunError) -> Failure {
        match error {
            RunError::Fault(_, error) if self.target.target().is_some() => {
                Failure::new(format_args!("in the compiled module: {error}"))
            }
            RunError::Compile(error) | RunError::Fault(_, error) => source.failure(error),
            error => Failure::new(error),
        }
    }
}
