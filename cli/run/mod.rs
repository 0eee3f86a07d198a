//! `spirvgen run`.

pub mod device;
mod inputs;
mod values;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use spirvgen::Module;
use spirvgen_runner::{Buffer, Constant};

use self::device::DeviceOptions;
use self::inputs::{Input, Role};
use self::values::Codec;
use crate::failure::{Failure, Result};
use crate::output;
use crate::source::SourceOptions;

const EXAMPLES: &str = "\
Values:
  1,2.5,-3   numbers, which fill the scalars of a value, or of a buffer's elements, in order
  0*64       a number, repeated
  0..64      the whole numbers from 0 to 63
  @FILE      the bytes of a file

A name is that of a parameter, a bound variable, a block of push constants or a specialization constant. Where the
module has none, use the parameter's index, SET.BINDING, `push`, or `spec` and the id. A pointer to workgroup memory
takes its number of elements. Every buffer is printed afterwards, with `?` for what the interpreter knows is undefined.

Examples:
  spirvgen run examples/saxpy.ir count=5 a=2 x=0..5 y=10,20,30,40,50
  spirvgen run examples/saxpy.ir count=256 a=2 x=0..256 'y=1*256' --groups 4 --device vulkan --time
  spirvgen run shader.spv 0.0=@in.bin '0.1=0*1024' push=1024 --groups 16 --save 0.1=out.bin";

/// Run a kernel or a compute shader, and print its buffers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceOptions,
    /// What the kernel takes
    #[arg(value_name = "NAME=VALUES", value_parser = assignment::<String>)]
    given: Vec<(String, String)>,
    /// The entry point, where there are several
    #[arg(short, long, value_name = "NAME")]
    entry: Option<String>,
    /// The number of workgroups along each axis
    #[arg(short, long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = axes)]
    groups: [u32; 3],
    /// The size of a workgroup, for a kernel that declares none
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = axes)]
    workgroup_size: Option<[u32; 3]>,
    /// Write a buffer's bytes to a file, and print no buffers
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment::<PathBuf>)]
    save: Vec<(String, PathBuf)>,
    /// Also print the time by the device's own clock, or the interpreter's count of steps
    #[arg(long)]
    time: bool,
    #[command(flatten)]
    device: DeviceOptions,
}

fn assignment<T: for<'a> From<&'a str>>(text: &str) -> std::result::Result<(String, T), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("needed a name, then `=`, then a value")
}

fn axes(text: &str) -> std::result::Result<[u32; 3], &'static str> {
    let counts = text.split(',').map(str::parse).collect::<std::result::Result<Vec<u32>, _>>().ok();
    let counts = counts.filter(|counts| counts.len() <= 3).ok_or("needed one to three whole numbers")?;
    Ok(std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1)))
}

fn listed<T>(items: impl Iterator<Item = T>, show: impl Fn(T) -> String) -> String {
    let names: Vec<_> = items.map(|item| format!("`{}`", show(item))).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

impl Arguments {
    pub fn run(self) -> Result {
        let source = self.source.read()?;
        let (module, failure) = (&source.module, |error| self.device.failure(&source, error));
        let (device, program) = self.device.compile(module).map_err(failure)?;
        let index = self.entry_point(module)?;
        let entry = &module.entry_points()[index];
        let inputs = inputs::of(module, index, entry);
        self.check_names(module, &inputs)?;

        let (mut arguments, mut constants, mut buffers) = (spirvgen_runner::Arguments::new(), Vec::new(), Vec::new());
        for input in &inputs {
            let Some((_, text)) = self.given.iter().rfind(|given| input.is_called(&given.0)) else { continue };
            let (codec, blame) =
                (Codec::new(module, input), |why| Failure::new(format_args!("in `{}`: {why}", input.name)));
            let bytes = || match text.strip_prefix('@') {
                Some(path) => std::fs::read(path).map_err(|error| blame(format!("cannot read {path}: {error}"))),
                None => codec.parse(text).map_err(blame),
            };
            let mut buffer =
                || bytes().map(|bytes| Buffer::new(&bytes)).inspect(|new| buffers.push((input, new.clone())));
            arguments = match input.role {
                Role::Value => arguments.bytes(&bytes()?),
                Role::Buffer => arguments.buffer(&buffer()?),
                Role::Binding { set, binding } => arguments.bind(set, binding, &buffer()?),
                Role::PushConstants => arguments.push_constants(&bytes()?),
                Role::Workgroup => {
                    let count: usize =
                        text.parse().map_err(|_| blame(format!("found `{text}`, needed a number of elements")))?;
                    arguments.workgroup_memory(count.saturating_mul(codec.stride().map_err(blame)? as usize))
                }
                Role::Constant(id) => {
                    constants.push(Constant::from_bytes(id, &bytes()?));
                    arguments
                }
            };
        }
        if let Some(size) = self.workgroup_size {
            arguments = arguments.workgroup_size(size);
        }
        let kernel = program.specialized(module.text(entry.name), &constants).map_err(failure)?;
        let report = kernel.dispatch(self.groups, arguments).map_err(failure)?;

        let mut text = report.printed;
        for (input, buffer) in buffers {
            let bytes = buffer.read().map_err(failure)?;
            self.save
                .iter()
                .filter(|save| input.is_called(&save.0))
                .try_for_each(|save| output::write(&save.1, &bytes))?;
            if self.save.is_empty() {
                let shown = Codec::new(module, input).show(&bytes, &buffer.undefined_bits()).map_err(Failure::new)?;
                _ = writeln!(text, "{} = {shown}", input.name);
            }
        }
        let cost = report.time.map(|time| format!("{time:.1?}")).or(report.steps.map(|steps| format!("{steps} steps")));
        if self.time {
            _ = writeln!(text, "{} on {}", cost.as_deref().unwrap_or("no clock"), device.name());
        }
        output::write(Path::new("-"), text.as_bytes())
    }

    fn entry_point(&self, module: &Module) -> Result<usize> {
        let kernels = module.entry_points().iter().enumerate().filter(|(_, entry)| !entry.is_test);
        let kernels = kernels.map(|(index, entry)| (index, module.text(entry.name)));
        let chosen: Vec<_> =
            kernels.clone().filter(|kernel| self.entry.as_ref().is_none_or(|name| name == kernel.1)).collect();
        let names = listed(kernels, |kernel| kernel.1.to_owned());
        match (&chosen[..], &self.entry) {
            ([(index, _)], _) | ([(index, _), ..], Some(_)) => Ok(*index),
            ([], None) => Err(Failure::new("found no kernel, needed one (`spirvgen test` runs tests)")),
            (_, None) => Err(Failure::new(format_args!("found several kernels, needed --entry with one of {names}"))),
            (_, Some(name)) => Err(Failure::new(format_args!("found the entry point `{name}`, needed one of {names}"))),
        }
    }

    /// Every name must be an input's, and every input that has no default must be named.
    fn check_names(&self, module: &Module, inputs: &[Input]) -> Result {
        let signature = |input: &Input| format!("{}: {}", input.name, module.display(input.ty));
        let is_buffer = |input: &&Input| matches!(input.role, Role::Buffer | Role::Binding { .. });
        let is_missing = |input: &&Input| {
            !matches!(input.role, Role::Constant(_)) && !self.given.iter().any(|given| input.is_called(&given.0))
        };
        let unknown = self.given.iter().find(|given| !inputs.iter().any(|input| input.is_called(&given.0)));
        let unsaved =
            self.save.iter().find(|save| !inputs.iter().filter(is_buffer).any(|input| input.is_called(&save.0)));
        Err(Failure::new(if let Some((name, _)) = unknown {
            format!("found the name `{name}`, needed one that the kernel takes: {}", listed(inputs.iter(), signature))
        } else if let Some((name, _)) = unsaved {
            format!(
                "found `{name}` to save, needed one of the buffers: {}",
                listed(inputs.iter().filter(is_buffer), signature)
            )
        } else if inputs.iter().any(|input| is_missing(&input)) {
            format!("needed NAME=VALUES for {}", listed(inputs.iter().filter(is_missing), signature))
        } else {
            return Ok(());
        }))
    }
}
