//! Every interface on inputs of several shapes, at one size and at ten times that.

use std::fmt::Write;

use spirvgen::assembly::{assemble, disassemble};
use spirvgen::lift::lift;
use spirvgen::reflect::reflect;
use spirvgen::{Compiler, Module, Target};
use spirvgen_runner::{Arguments, Device};
use spirvgen_testkit::parse;

use crate::program::build;
use crate::report::{PERIOD, count_instructions, kept, race, verdict};

const GOAL: f64 = 13.0;
const TARGET: Target = Target::VULKAN_1_3;

/// Each shape, how to make it, and its smaller size.
type Shape = (&'static str, fn(u32) -> Module, u32);

const SHAPES: &[Shape] = &[
    ("rounds of a kernel", build, 260),
    ("types and constants", many_types, 1000),
    ("functions", many_functions, 1000),
    ("entry points", many_entry_points, 300),
    ("256-bit integers", wide_integers, 100),
    ("irreducible graph", tangle, 500),
];

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        writeln!(text, "{}", line(index)).unwrap();
        text
    })
}

fn kernel(name: &str, element: &str, body: &str) -> String {
    format!(
        "kernel @{name}(%p: ptr<CrossWorkgroup, {element}>) [LocalSize 1 1 1] {{\n%v0 = Load %p\n{body}\nReturn\n}}\n"
    )
}

fn many_types(count: u32) -> Module {
    let constants = lines(count, |i| format!("%n{i}: {{u32, [u32; {}]}} = ConstantNull", i + 1));
    parse(&(constants + &kernel("main", "u32", &lines(count, |i| format!("%s{i} = CompositeInsert {i}u32 %n{i} 0")))))
}

fn many_functions(count: u32) -> Module {
    let function = |i| format!("fn @f{i}(%x: u32) -> u32 {{\n%y = IMul %x {i}\n%z = max %y %x\nReturnValue %z\n}}");
    let calls = lines(count, |i| format!("%v{} = FunctionCall @f{i} %v{i}", i + 1));
    parse(&(lines(count, function) + &kernel("main", "u32", &format!("{calls}Store %p %v{count}"))))
}

/// All share one chain of as many helpers.
fn many_entry_points(count: u32) -> Module {
    let entry = |i| kernel(&format!("k{i}"), "u32", "%y = FunctionCall @f0 %v0\nStore %p %y");
    let helper = |i| format!("fn @f{i}(%x: u32) -> u32 {{\n%y = FunctionCall @f{} %x\nReturnValue %y\n}}", i + 1);
    let last = format!("fn @f{count}(%x: u32) -> u32 {{\n%i = global_id 0\n%y = IAdd %x %i\nReturnValue %y\n}}");
    parse(&(lines(count, entry) + &lines(count, helper) + &last))
}

fn wide_integers(count: u32) -> Module {
    let step = |i| format!("%m{i} = IMul %v{i} %v0\n%a{i} = IAdd %m{i} {i}\n%v{} = ShiftRightLogical %a{i} 3", i + 1);
    parse(&kernel("main", "u256", &format!("{}Store %p %v{count}", lines(count, step))))
}

fn tangle(count: u32) -> Module {
    let block = |i| {
        let (next, far) = (i + 1, (i * 7919 + 13) % count);
        format!(
            "^b{i}:\n%x{i} = Load %p\n%c{i} = ULessThan %x{i} {i}\nStore %p {i}\nBranchConditional %c{i} ^b{next} ^b{far}"
        )
    };
    parse(&kernel("main", "u32", &format!("Branch ^b0\n{}^b{count}:", lines(count, block))))
}

/// One input in each of its forms.
struct Forms {
    module: Module,
    ir: String,
    words: Vec<u32>,
    assembly: String,
    lifted: Module,
}

impl Forms {
    fn new(module: Module) -> Self {
        let words = module.compile(&TARGET).unwrap().words().to_vec();
        let (assembly, lifted) = (disassemble(&words, &Default::default()).unwrap(), lift(&words).unwrap());
        Self { ir: module.to_string(), module, words, assembly, lifted }
    }
}

/// Each path, which gives a size so that its work is not optimized away.
type Path = (&'static str, fn(&mut Compiler, &Forms) -> usize);

const PATHS: &[Path] = &[
    ("to Vulkan", |compiler, input| compiler.compile(&input.module, &TARGET).unwrap().words().len()),
    ("to OpenCL", |compiler, input| compiler.compile(&input.module, &Target::OPENCL_3_0).unwrap().words().len()),
    ("parse", |_, input| parse(&input.ir).value_count()),
    ("print", |_, input| input.module.to_string().len()),
    ("lift", |_, input| lift(&input.words).unwrap().value_count()),
    ("asm", |_, input| assemble(&input.assembly, &Default::default()).unwrap().len()),
    ("dis", |_, input| disassemble(&input.words, &Default::default()).unwrap().len()),
    ("reflect", |_, input| reflect(&input.lifted).entry_points.len()),
];

/// Prints the time for each instruction of the larger input, and how many times the smaller one's time that is in all.
pub fn line<A>(what: &str, instructions: usize, small: impl FnMut() -> A, large: impl FnMut() -> A) {
    let [small, large] = race(PERIOD / 4, [&mut kept(small), &mut kept(large)]);
    let (each, ratio) = (large * 1e9 / instructions as f64, large / small);
    println!("  {what:<58} {each:>8.1} ns {:>8.2} ms {ratio:>6.1}x  {}", large * 1e3, verdict(ratio <= GOAL));
}

pub fn run() {
    println!("\n{:<60} {:>11} {:>11}   goal: at most {GOAL}x", "Ten times the input", "each", "in all");
    let mut compilers = [Compiler::new(), Compiler::new()];
    for &(shape, make, size) in SHAPES {
        let ([small, large], [first, second]) = ([size, 10 * size].map(|size| Forms::new(make(size))), &mut compilers);
        let instructions = count_instructions(&large.words);
        for (path, work) in PATHS {
            line(&format!("{shape}: {path}"), instructions, || work(first, &small), || work(second, &large));
        }
    }
    for &(shape, make) in spirvgen_testkit::shapes::SHAPES {
        let ([small, large], [first, second]) = ([10_000, 100_000].map(make), &mut compilers);
        let instructions = count_instructions(large.compile(&TARGET).unwrap().words());
        let compile = |compiler: &mut Compiler, module| compiler.compile(module, &TARGET).unwrap().words().len();
        line(&format!("100,000 blocks: {shape}"), instructions, || compile(first, &small), || compile(second, &large));
    }
    let (_, _, size) = SHAPES[0];
    let instructions = count_instructions(build(10 * size).compile(&TARGET).unwrap().words());
    let modules = [size, 10 * size].map(build);
    let link = |module| spirvgen::link::Linker::new().input("kernel", module).link().unwrap();
    line("rounds of a kernel: link", instructions, || link(&modules[0]), || link(&modules[1]));
    let interpret = |module| {
        let arguments = Arguments::new().input(&[1f32; 128]).input(&[0f32; 64]).value(2f32);
        Device::interpreter().run(module, "main", [1; 3], arguments).unwrap()
    };
    line(
        "rounds of a kernel: interpret 64 invocations",
        instructions,
        || interpret(&modules[0]),
        || interpret(&modules[1]),
    );
    line("rounds of a kernel: builder", instructions, || build(size), || build(10 * size));
}
