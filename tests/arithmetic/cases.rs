//! Faults that other compilers have had, each with the numbers that it went wrong on, and the example.

use std::path::Path;

use num_bigint::BigUint;
use spirvgen::spirv::{FPEncoding, Op};
use spirvgen::{Module, Target, Type};
use spirvgen_runner::{Arguments, Buffer, Device};
use spirvgen_testkit::{compile_file, compile_valid, listing, parse};

use crate::{on_opencl, on_vulkan};

#[path = "../../examples/modmul.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod modmul;

fn on_each_device(check: impl Fn(&Device)) {
    check(&Device::interpreter());
    on_vulkan(&check);
    on_opencl(&check);
}

/// A kernel that replaces each of four elements `%a` by `%r`, given the same element `%b` of a second buffer.
fn map(ty: &str, body: &str) -> Module {
    parse(&format!(
        "kernel @main(%left: ptr<CrossWorkgroup, {ty}>, %right: ptr<CrossWorkgroup, {ty}>) [LocalSize 1 1 1] {{
            %i = global_id 0
            %a_at = InBoundsPtrAccessChain %left %i
            %b_at = InBoundsPtrAccessChain %right %i
            %a = Load %a_at
            %b = Load %b_at
            %r = {body}
            Store %a_at %r
            Return
        }}"
    ))
}

macro_rules! assert_maps {
    ($device:expr, $module:expr, $left:expr, $right:expr, $needed:expr) => {{
        let mut left = $left;
        let groups = [left.len() as u32, 1, 1];
        $device.run($module, "main", groups, Arguments::new().output(&mut left).input(&$right)).unwrap();
        assert_eq!(left, $needed);
    }};
}

#[test]
fn negative_remainder() {
    let (remainder, modulus) = (map("i32", "SRem %a %b"), map("i32", "SMod %a %b"));
    for module in [&remainder, &modulus] {
        let text = listing(compile_valid(module, &Target::VULKAN_1_3).words());
        assert!(!text.contains("OpSRem") && !text.contains("OpSMod"), "{text}");
    }
    on_each_device(|device| {
        assert_maps!(device, &remainder, [-7, 7, -1000], [3, -3, 300], [-1, 1, -100]);
        assert_maps!(device, &modulus, [-7, 7, -1000], [3, -3, 300], [2, -2, 200]);
    });
}

#[test]
fn rounding_of_doubles() {
    let far = 100_000_000_000.0;
    let sizes = [0.0, 0.25, 0.5f64.next_down(), 0.5, 0.5f64.next_up(), 1.5, 2.5, far + 0.5, far + 1.5, 1e300];
    let numbers = Vec::from_iter(sizes.into_iter().chain([f64::INFINITY]).flat_map(|size| [size, -size]));
    let bits = |round: fn(f64) -> f64| Vec::from_iter(numbers.iter().map(|&number| round(number).to_bits()));
    on_each_device(|device| {
        let check = |name, round| {
            assert_maps!(device, &map("f64", name), bits(|number| number), numbers[..], bits(round));
        };
        check("trunc %a", f64::trunc);
        check("round %a", f64::round);
        check("round_even %a", f64::round_ties_even);
    });
}

#[test]
fn bit_reverse_16_and_64() {
    let (narrow, wide) = (map("vec4<u16>", "BitReverse %a"), map("u64", "BitReverse %a"));
    for module in [&narrow, &wide] {
        compile_valid(module, &Target::VULKAN_1_3);
    }
    on_each_device(|device| {
        assert_maps!(device, &narrow, [[1u16, 3, 0x00f0, 0x8000]], [0u64], [[0x8000, 0xc000, 0x0f00, 1]]);
        assert_maps!(device, &wide, [0x3_0000_0001u64], [0u64], [0x8000_0000_c000_0000]);
    });
}

#[test]
fn trailing_zeros_64() {
    let module = map("u64", "trailing_zeros %a");
    on_each_device(|device| assert_maps!(device, &module, [8u64, 1 << 40, 1 << 63, 0], [0u64; 4], [3, 40, 63, 64]));
}

#[test]
fn multiply_to_128_bits() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots/arithmetic/multiply_to_128_bits.spvasm");
    let compiled = compile_file(&path, &Target::VULKAN_1_3).unwrap();
    assert!(!listing(compiled.words()).contains("OpTypeInt 128"));
    let check = |device: &Device| {
        let buffer = Buffer::new(&[u32::MAX, u32::MAX, u32::MAX - 2, u32::MAX, 0, 0, 0, 0]);
        let kernel = device.load(compiled.words()).unwrap().kernel("main").unwrap();
        kernel.dispatch([1, 1, 1], Arguments::new().bind(0, 0, &buffer)).unwrap();
        assert_eq!(buffer.read::<u32>().unwrap()[4..], [2, 0, u32::MAX - 2, u32::MAX]);
    };
    check(&Device::interpreter());
    on_vulkan(check);
}

#[test]
fn small_float_constants_round_to_nearest() {
    let mut module = Module::new();
    let encodings = [(16, FPEncoding::BFloat16KHR), (8, FPEncoding::Float8E4M3EXT), (8, FPEncoding::Float8E5M2EXT)];
    let [brain, e4m3, e5m2] = encodings.map(|operands| module.any_type(Op::TypeFloat, operands));
    let mut bits = |value: f64| {
        [Type::F16, brain, e4m3, e5m2].map(|ty| {
            let constant = module.float(ty, value);
            module.operands(constant)[0].literal().unwrap()
        })
    };
    assert_eq!(bits(1.5), [0x3e00, 0x3fc0, 0x3c, 0x3e]);
    assert_eq!(bits(-0.0), [0x8000, 0x8000, 0x80, 0x80]);
    assert_eq!(bits(1.1875), [0x3cc0, 0x3f98, 0x3a, 0x3d]);
    assert_eq!(bits(1e5), [0x7c00, 0x47c3, 0x7f, 0x7c]);
    assert_eq!(bits(f64::NAN), [0x7e00, 0x7fc0, 0x7f, 0x7e]);
    assert_eq!(bits(2f64.powi(-24)), [0x0001, 0x3380, 0, 0]);
}

#[test]
fn modular_multiplication_of_256_bits() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut numbers =
        |first| [first].into_iter().chain((1..8).map(|_| [0; 8].map(|_| random.u32(..)))).collect::<Vec<_>>();
    let (a, b) = (numbers([u32::MAX; 8]), numbers([u32::MAX; 8]));
    let big = |words: &[u32; 8]| BigUint::from_slice(words);
    on_each_device(|device| {
        for ((a, b), product) in a.iter().zip(&b).zip(modmul::multiply(device, &a, &b).unwrap()) {
            assert_eq!(big(&product), big(a) * big(b) % big(&modmul::PRIME));
        }
    });
}
