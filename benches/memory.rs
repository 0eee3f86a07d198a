//! Counts allocations and peak heap while lowering. It is a program of its own, since counting slows the allocator.

#[path = "speed/program.rs"]
#[allow(dead_code)]
mod program;

use allocation_counter::measure;
use spirvgen::{Compiler, Target};

const MOST_HEAP: f64 = 6.0;

fn main() {
    println!("\n{:<28} {:>10} {:>22} {:>20}", "Memory while lowering", "output", "peak heap (goal 6x)", "allocations");
    for (size, rounds) in program::SIZES {
        let module = program::build(rounds);
        for target in [Target::VULKAN_1_3, Target::OPENCL_3_0] {
            let (mut compiler, mut bytes) = (Compiler::new(), 0);
            let [cold, warm] =
                [(); 2].map(|()| measure(|| bytes = size_of_val(compiler.compile(&module, &target).unwrap().words())));
            let ratio = cold.bytes_max as f64 / bytes as f64;
            let verdict = if ratio <= MOST_HEAP && warm.count_total == 0 { "met" } else { "SHORT" };
            let (what, peak) = (format!("{size}, {target}"), format!("{} B, {ratio:.1}x", cold.bytes_max));
            let counts = format!("{} new, {} warm", cold.count_total, warm.count_total);
            println!("  {what:<26} {bytes:>8} B {peak:>22} {counts:>20}  {verdict}");
        }
    }
}
