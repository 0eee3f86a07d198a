//! Runs programs as they are on the interpreter, and lowered on some device, and compares the buffers.

use std::error::Error;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use spirvgen::{Module, Target};
use spirvgen_runner::{Arguments, Device, DeviceKind, Options};
use spirvgen_testkit::{parse, validate};

use super::graph::{Shape, is_irreducible};
use super::program::Program;
use super::render::{INVOCATIONS, WORDS, module};
use super::shrink::shrink;

/// The programs in one module: drivers and the validator cost more for a module than for a function.
const BATCH: usize = 16;
const SHADER_TARGETS: [Target; 4] = [Target::VULKAN_1_1, Target::VULKAN_1_2, Target::VULKAN_1_3, Target::VULKAN_1_4];

pub struct Comparison<'a> {
    pub device: &'a Device,
    /// Whether `spirv-val` checks each module first.
    pub validates: bool,
}

/// How many programs were run.
#[derive(Debug, Default)]
pub struct Tally {
    pub programs: usize,
    pub irreducible: usize,
    pub failures: usize,
}

impl Comparison<'_> {
    /// Checks the programs of these seeds. `report` is given each that fails, made small, as `.ir` text.
    pub fn run(&self, seeds: Range<u64>, mut report: impl FnMut(String)) -> Tally {
        let is_driver = self.device.kind() != DeviceKind::Interpreter;
        let (mut tally, seeds) = (Tally::default(), Vec::from_iter(seeds));
        for seeds in seeds.chunks(BATCH) {
            // Drivers take minutes over a hundred nested loops, and some have limits of their own.
            let program = |&seed: &u64| match Program::new(seed) {
                program if is_driver && program.shape == Shape::Deep => Program::shaped(seed, Shape::Tangle),
                program => program,
            };
            let programs: Vec<_> = seeds.iter().map(program).collect();
            for failure in self.batch(&programs) {
                tally.failures += 1;
                report(failure);
            }
            tally.programs += programs.len();
            tally.irreducible += programs.iter().filter(|program| is_irreducible(&program.functions[0].nodes)).count();
        }
        tally
    }

    fn batch(&self, programs: &[Program]) -> Vec<String> {
        let shader = SHADER_TARGETS[programs[0].seed as usize / BATCH % SHADER_TARGETS.len()];
        let targets = &self.device.target().map_or(vec![shader, Target::OPENCL_3_0], |target| vec![target]);
        let Err(message) = self.check(programs, targets) else { return Vec::new() };
        // On a device that is lost or hung, every later program would fail too.
        let idle = parse("kernel @main() [LocalSize 1 1 1] { Return }");
        if self.device.run(&idle, "main", [1; 3], Arguments::new()).is_err() {
            panic!(
                "the device is gone after the {} programs from seed {}: {message}",
                programs.len(),
                programs[0].seed
            );
        }
        let check = |program: &Program| self.check(slice::from_ref(program), targets);
        let describe = |failing: &Program| {
            let small = shrink(failing.clone(), |program| check(program).is_err());
            let message = check(&small).err().unwrap_or_default();
            format!("seed {} fails: {message}\n{}", small.seed, module(slice::from_ref(&small)))
        };
        let failures: Vec<_> = programs.iter().filter(|program| check(program).is_err()).map(describe).collect();
        match failures.is_empty() {
            true => vec![format!("the programs from seed {} on fail only together: {message}", programs[0].seed)],
            false => failures,
        }
    }

    fn check(&self, programs: &[Program], targets: &[Target]) -> Result<(), String> {
        let check = || -> Result<(), Box<dyn Error>> {
            let module: Module = module(programs).parse()?;
            let (expected, steps) = results(&Device::interpreter().compile(&module)?, programs.len())?;
            // A program that was lowered wrongly may not end.
            let bounded = Device::interpreter_with(Options { step_limit: 20 * steps, ..Options::default() });
            let device = if self.device.kind() == DeviceKind::Interpreter { &bounded } else { self.device };
            for target in targets {
                // An invalid module must not reach a driver.
                if self.validates {
                    validate(module.compile(target)?.words(), target.validator_environment())?;
                }
                let (found, _) = results(&device.compile_for(&module, target)?, programs.len())?;
                if found != expected {
                    return Err(format!("for {target}, found {found:x?}, needed {expected:x?}").into());
                }
            }
            Ok(())
        };
        catch_unwind(AssertUnwindSafe(check))
            .unwrap_or_else(|_| Err("a panic".into()))
            .map_err(|error| error.to_string())
    }
}

/// The buffer, and on the interpreter the steps taken.
fn results(compiled: &spirvgen_runner::Program, programs: usize) -> Result<(Vec<u32>, u64), Box<dyn Error>> {
    let mut words = vec![0_u32; programs * INVOCATIONS * WORDS];
    let report = compiled.kernel("main")?.dispatch([1; 3], Arguments::new().output(&mut words).value(0_u32))?;
    Ok((words, report.steps.unwrap_or_default()))
}
