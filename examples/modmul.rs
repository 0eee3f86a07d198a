//! Multiplies 256-bit numbers modulo a prime. The kernel just says `u512`, which no device has.
//!
//! `cargo run --example modmul [interp|vulkan|opencl]`

use std::error::Error;

use spirvgen::Module;
use spirvgen_runner::{Arguments, Device, Options, RunError};

/// A number as the kernel's `u256` lies in memory: low word first.
type Number = [u32; 8];

/// 2^255 - 19.
pub const PRIME: Number = [0xffff_ffed, u32::MAX, u32::MAX, u32::MAX, u32::MAX, u32::MAX, u32::MAX, 0x7fff_ffff];

fn module() -> Module {
    let mut module = Module::new();
    let (number, double) = (module.int_type(256, false), module.int_type(512, false));
    let mut k = module.kernel("modmul", [1, 1, 1]);
    let (left, right, products) = (k.buffer(number), k.buffer(number), k.buffer(number));
    let i = k.global_id(0);
    let [a, b] = [left, right].map(|buffer| {
        let address = k.element(buffer, i);
        let factor = k.load(address);
        k.convert(double, factor)
    });
    let (product, prime) = (k.mul(a, b), k.bits(double, &PRIME));
    let remainder = k.rem(product, prime);
    let (address, result) = (k.element(products, i), k.convert(number, remainder));
    k.store(address, result);
    k.ret();
    module
}

/// Each `a[i] * b[i] % PRIME`.
pub fn multiply(device: &Device, a: &[Number], b: &[Number]) -> Result<Vec<Number>, RunError> {
    let mut products = vec![Number::default(); a.len()];
    let arguments = Arguments::new().input(a).input(b).output(&mut products);
    device.run(&module(), "modmul", [a.len() as u32, 1, 1], arguments)?;
    Ok(products)
}

fn main() -> Result<(), Box<dyn Error>> {
    let kind = std::env::args().nth(1).as_deref().unwrap_or("interp").parse()?;
    // SAFETY: this process loads one driver, and its kernel stays inside its buffers.
    let device = unsafe { Device::open(kind, Options::default()) }?;
    let (a, b) = ([0x0123_4567; 8], [0x89ab_cdef; 8]);
    let hex = |number: &Number| number.iter().rev().map(|word| format!("{word:08x}")).collect::<String>();
    println!("  {}\n* {}\n= {} (mod 2^255 - 19)", hex(&a), hex(&b), hex(&multiply(&device, &[a], &[b])?[0]));
    Ok(())
}
