//! The kernel that most benchmarks work on, written for spirvgen's builder and in WGSL. It is so many rounds of loads,
//! arithmetic, an `if` and a store, with a counted loop in every fourth.

use std::fmt::Write;

use spirvgen::{Module, Type};

/// The rounds in a module of about 230 instructions, and in one of about 90,000.
pub const SIZES: [(&str, u32); 2] = [("small", 5), ("large", 2600)];
/// How many neighbours an invocation reads, and so how many different constants there are.
pub const TAPS: u32 = 16;

pub fn weight(round: u32) -> f32 {
    0.25 + (round % TAPS) as f32 / 32.0
}

pub fn build(rounds: u32) -> Module {
    let mut module = Module::new();
    let mut k = module.kernel("main", [64, 1, 1]);
    let (input, output, limit) = (k.buffer(Type::F32), k.buffer(Type::F32), k.param(Type::F32));
    let (id, zero) = (k.global_id(0), k.f32(0.0));
    let total = k.variable(zero);
    for round in 0..rounds {
        let (tap, weight, before) = (k.u32(round % TAPS), k.f32(weight(round)), k.get(total));
        let index = k.add(id, tap);
        let source = k.element(input, index);
        let x = k.load(source);
        let mut y = before;
        for _ in 0..4 {
            y = k.mul(y, weight);
            y = k.add(y, x);
        }
        let magnitude = k.abs(y);
        let clamped = k.min(magnitude, limit);
        let is_large = k.gt(clamped, weight);
        k.if_else(
            is_large,
            |k| {
                let less = k.sub(clamped, x);
                k.set(total, less);
            },
            |k| {
                let more = k.add(clamped, x);
                k.set(total, more);
            },
        );
        if round % 4 == 0 {
            let start = k.u32(0);
            k.for_range(start, tap, |k, _, _| {
                let before = k.get(total);
                let scaled = k.mul(before, weight);
                let after = k.add(scaled, x);
                k.set(total, after);
            });
        }
        let (target, result) = (k.element(output, id), k.get(total));
        k.store(target, result);
    }
    k.ret();
    module
}

/// The same kernel, with its parameters where spirvgen puts them.
pub fn wgsl(rounds: u32) -> String {
    let mut text = String::from(
        "@group(0) @binding(0) var<storage, read> input: array<f32>;
         @group(0) @binding(1) var<storage, read_write> output: array<f32>;
         var<immediate> given_limit: f32;
         @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) ids: vec3<u32>) {
             let id = ids.x; let limit = given_limit; var total = 0f;",
    );
    for round in 0..rounds {
        let (tap, w) = (round % TAPS, format!("{:?}f", weight(round)));
        let repeat = format!("for (var step = 0u; step < {tap}u; step++) {{ total = total * {w} + x; }}");
        writeln!(
            text,
            "{{ let x = input[id + {tap}u];
                let clamped = min(abs((((total * {w} + x) * {w} + x) * {w} + x) * {w} + x), limit);
                if clamped > {w} {{ total = clamped - x; }} else {{ total = clamped + x; }}
                {}
                output[id] = total; }}",
            if round % 4 == 0 { &repeat } else { "" }
        )
        .unwrap();
    }
    text + "}"
}
