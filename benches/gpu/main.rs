//! Times kernels on the Vulkan device, by its own timestamps, beside the same ones in GLSL through glslang and
//! `spirv-opt -O`. A software driver gets small inputs, and its times say little.

#[allow(dead_code)]
#[path = "../../examples/tensor"]
mod jit {
    pub mod fuse;
    pub mod matmul;
    pub mod tensor;
}

use std::process::Command;

use jit::tensor::{self, Tensor};
use spirvgen::{Module, Target};
use spirvgen_runner::{Arguments, Buffer, Device, DeviceKind, Kernel, Options};
use spirvgen_testkit::{assert_valid, parse, run_tool};

const TARGET: Target = Target::VULKAN_1_2.stripped();
const TURNS: usize = 100;

struct Case {
    name: &'static str,
    module: Module,
    glsl: String,
    groups: [u32; 3],
    /// The length of each buffer. The last is the result.
    lengths: Vec<u32>,
    push_constants: Vec<u32>,
}

fn through_glslang(source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.comp"), source).unwrap();
    let arguments = ["--quiet", "-g0", "--target-env", "vulkan1.2", "in.comp", "-o", "out.spv"];
    assert!(Command::new("glslang").args(arguments).current_dir(&folder).status().unwrap().success());
    let plain = std::fs::read(folder.path().join("out.spv")).unwrap();
    spirvgen::binary::from_bytes(&run_tool("spirv-opt", &["-O", "-", "-o", "-"], &plain).unwrap()).unwrap()
}

fn load(device: &Device, words: &[u32]) -> Kernel {
    assert_valid(words, &TARGET);
    let program = device.load(words).unwrap();
    program.kernel(program.kernels().next().unwrap()).unwrap()
}

fn dispatch(kernel: &Kernel, groups: [u32; 3], buffers: &[Buffer], push_constants: &[u32]) -> f64 {
    let arguments = Arguments::new().push_constants(push_constants);
    let arguments = (0..).zip(buffers).fold(arguments, |all, (binding, buffer)| all.bind(0, binding, buffer));
    kernel.dispatch(groups, arguments).unwrap().time.expect("the device has timestamps").as_secs_f64()
}

/// The best time of each of two rivals. They take turns, and turns at going first.
fn race(mut turn: impl FnMut(usize) -> f64) -> [f64; 2] {
    let mut best = [f64::INFINITY; 2];
    for rival in [0, 1, 1, 0].repeat(TURNS / 2) {
        best[rival] = best[rival].min(turn(rival));
    }
    best
}

/// Whole numbers, as floats, so that sums are exact whatever a driver fuses. Their bits serve as integers too.
fn numbers(length: u32) -> Buffer {
    let number = |index: u32| (index.wrapping_mul(2_654_435_761) >> 28) as f32;
    Buffer::new(&(0..length).map(number).collect::<Vec<_>>())
}

fn compare(device: &Device, case: &Case) {
    let words = [case.module.compile(&TARGET).unwrap().words().to_vec(), through_glslang(&case.glsl)];
    let kernels = words.each_ref().map(|words| load(device, words));
    let fresh = || case.lengths.iter().map(|&length| numbers(length)).collect::<Vec<_>>();
    let [ours, theirs] = kernels.each_ref().map(|kernel| {
        let buffers = fresh();
        dispatch(kernel, case.groups, &buffers, &case.push_constants);
        buffers.last().unwrap().read::<u32>().unwrap()
    });
    assert!(ours == theirs, "{} gives other results than its GLSL", case.name);

    let buffers = fresh();
    let [ours, theirs] = race(|rival| dispatch(&kernels[rival], case.groups, &buffers, &case.push_constants) * 1e6);
    let (ratio, [our_size, their_size]) = (ours / theirs, words.map(|words| words.len()));
    let verdict = if ratio <= 1.02 && our_size <= their_size { "met" } else { "SHORT" };
    let name = case.name;
    println!(
        "  {name:<12} {ours:>9.1} us {theirs:>9.1} us {ratio:>6.3}x {our_size:>5} {their_size:>5} words  {verdict}"
    );
}

/// The JIT's `relu(a * b + a)` reads two buffers and writes one. A copy reads one and writes one.
fn bandwidth(device: &Device, length: u32) {
    let [a, b] = [(); 2].map(|()| Tensor::new(1, length, |_, column| column as f32));
    let job = jit::fuse::fuse(&(&(&a * &b) + &a).relu());
    let fused = load(device, job.module.compile(&TARGET).unwrap().words());
    let copy = load(device, &through_glslang(include_str!("kernels/copy.comp")));
    let buffers = [job.inputs, vec![numbers(length)]].concat();
    let rivals = [(&fused, &buffers[..]), (&copy, &buffers[1..])];
    let seconds = race(|rival| dispatch(rivals[rival].0, job.groups, rivals[rival].1, &[]));
    let [ours, theirs] =
        [0, 1].map(|rival| (rivals[rival].1.len() * 4) as f64 * f64::from(length) / seconds[rival] / 1e9);
    let (share, verdict) = (100.0 * ours / theirs, if ours >= 0.9 * theirs { "met" } else { "SHORT" });
    println!("\nFused kernel: {ours:.0} GB/s; copy kernel: {theirs:.0} GB/s; {share:.0}%, goal 90%  {verdict}");
}

fn main() {
    if !spirvgen_testkit::has_tools("glslang and a Vulkan driver") {
        return;
    }
    // SAFETY: each kernel stays inside the buffers that its case gives it.
    let device = unsafe { Device::open(DeviceKind::Vulkan, Options::default()) }.unwrap();
    let (length, side) = if device.name().contains("llvmpipe") { (1 << 16, 64) } else { (1 << 26, 2048) };
    let case = |name, ir, glsl: &str, lengths: &[u32]| Case {
        name,
        module: parse(ir),
        glsl: glsl.into(),
        groups: [lengths[0] / 64, 1, 1],
        lengths: lengths.into(),
        push_constants: Vec::new(),
    };
    macro_rules! example {
        ($name:literal, $lengths:expr) => {{
            let ir = include_str!(concat!("../../examples/", $name, ".ir"));
            case($name, ir, include_str!(concat!("kernels/", $name, ".comp")), &$lengths)
        }};
    }
    let cases = [
        Case { push_constants: vec![length, 2f32.to_bits()], ..example!("saxpy", [length; 2]) },
        example!("reduce", [length, length / 64]),
        example!("prefix_sum", [length]),
        Case {
            name: "matmul",
            module: jit::matmul::matmul(side, side, side),
            glsl: include_str!("kernels/matmul.comp").replace("SIDE", &side.to_string()),
            groups: [side / jit::matmul::TILE, side / jit::matmul::TILE, 1],
            lengths: vec![side * side; 3],
            push_constants: Vec::new(),
        },
        case("branches", include_str!("kernels/branches.ir"), include_str!("kernels/branches.comp"), &[length / 16]),
    ];
    println!("\nOn {}: spirvgen, then glslang. The goal is at most 1.02x, and no larger.", device.name());
    cases.iter().for_each(|case| compare(&device, case));
    bandwidth(&device, length * 2);
}
