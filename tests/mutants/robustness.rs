//! No mutant makes a reader or the compiler panic, hang or fill the memory.

use spirvgen::assembly::disassemble;
use spirvgen::spirv::Capability;
use spirvgen::{Compiler, Target};
use spirvgen_testkit::mutation::damage_words;

use crate::programs::{self, Source};
use crate::{Watchdog, trials};

const MOST_BYTES: u64 = 1 << 30;

fn use_in_every_way(mutant: &Source, target: &Target, compiler: &mut Compiler) {
    if let Source::Words(words) = mutant {
        _ = disassemble(words, &Default::default());
    }
    if let Ok(module) = mutant.read() {
        _ = module.to_string();
        _ = spirvgen::reflect::reflect(&module);
        _ = compiler.compile(&module, target);
    }
}

#[test]
fn no_mutant_panics_hangs_or_takes_a_gibibyte() {
    let (programs, watchdog) = (programs::all(), Watchdog::new());
    let (mut compiler, mut failures, mut highest) = (Compiler::new(), Vec::new(), 0);
    for (number, program, mut random) in trials(&programs) {
        let mut target = *random.choice(&program.targets).unwrap();
        if random.u8(..4) == 0 {
            let lacking = [Capability::Int8, Capability::Int16, Capability::Int64, Capability::Shader];
            target = random.choice(Target::ALL).unwrap().1.without(random.choice(lacking).unwrap());
        }
        let mutant = match &program.source {
            Source::Words(words) if random.u8(..3) == 0 => Source::Words(damage_words(words, &mut random)),
            source => source.mutate(&mut random).1,
        };
        let mut outcome = Ok(());
        let watched =
            || outcome = watchdog.watch(number, &mutant, || use_in_every_way(&mutant, &target, &mut compiler));
        let peak = allocation_counter::measure(watched).bytes_max;
        match outcome.map(|()| peak) {
            Ok(bytes) if bytes <= MOST_BYTES => highest = highest.max(bytes),
            outcome => {
                let fault = outcome.map_or_else(|panic| panic, |bytes| format!("takes {bytes} bytes"));
                failures.push(format!("mutant {number}, {} for {target}: {fault}", program.name));
                mutant.keep(number);
                compiler = Compiler::new();
            }
        }
    }
    println!("the most that a mutant took: {highest} bytes");
    assert!(failures.is_empty(), "{} mutants fail:\n{}", failures.len(), failures.join("\n"));
}
