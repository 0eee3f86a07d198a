//! The limits that keep a pass from running away.

use spirvgen::limits::{MAX_INTERFACE_PARTS, MAX_POINTER_STEPS, MAX_SPECIALIZED_INSTRUCTIONS, MAX_TYPE_DEPTH};
use spirvgen::spirv::StorageClass;
use spirvgen::{Module, Target, Type};
use spirvgen_testkit::{compile_valid, parse};

use crate::assert_past;

const TARGET: &Target = &Target::VULKAN_1_3;

#[test]
fn parts_of_an_input() {
    let input = |parts: usize| {
        // The array is a part too.
        let elements = parts - 1;
        let rest = "entry Vertex @main \n fn @main() { %first = AccessChain %many 0u32 \n Return }";
        parse(&format!("%many = Variable Input [f32; {elements}] [Location 0] \n {rest}"))
    };
    compile_valid(&input(MAX_INTERFACE_PARTS), TARGET);
    assert_past(input(MAX_INTERFACE_PARTS + 1).compile(TARGET), "MAX_INTERFACE_PARTS");
}

#[test]
fn levels_of_a_type_that_needs_a_layout() {
    let buffer = |levels: usize| {
        let mut module = Module::new();
        // The buffer's own array and struct are levels too.
        let element = (2..levels).fold(Type::BOOL, |ty, _| module.array_type(ty, 1));
        let mut kernel = module.kernel("main", [1, 1, 1]);
        kernel.buffer(element);
        kernel.ret();
        module
    };
    compile_valid(&buffer(MAX_TYPE_DEPTH), TARGET);
    assert_past(buffer(MAX_TYPE_DEPTH + 1).compile(TARGET), "MAX_TYPE_DEPTH");
    assert_past(buffer(100_000).compile(TARGET), "MAX_TYPE_DEPTH");
}

#[test]
fn instructions_in_copies_of_a_function() {
    let copied_once = |size: usize| {
        let mut module = Module::new();
        let pointer = module.pointer_type(StorageClass::Workgroup, Type::U32);
        let globals = [(); 2].map(|()| module.global_variable(StorageClass::Workgroup, Type::U32, None));
        let mut callee = module.function("", pointer);
        let given = callee.param(pointer);
        // The parameter and the return count too.
        (2..size).for_each(|_| callee.nop());
        callee.ret_value(given);
        let callee = callee.id();
        let mut kernel = module.kernel("main", [1, 1, 1]);
        for global in globals {
            kernel.call(callee, &[global]);
        }
        kernel.ret();
        module.compile(TARGET)
    };
    copied_once(MAX_SPECIALIZED_INSTRUCTIONS).unwrap();
    assert_past(copied_once(MAX_SPECIALIZED_INSTRUCTIONS + 1), "MAX_SPECIALIZED_INSTRUCTIONS");
}

/// A choice among ever more variables, one `Select` after another, takes about twice the square of their count in steps.
#[test]
fn steps_in_following_pointers() {
    let choices = |count: usize| {
        let mut module = Module::new();
        let mut kernel = module.kernel("main", [1, 1, 1]);
        let (flag, mut pointer) = (kernel.param(Type::BOOL), kernel.local(Type::U32));
        for _ in 0..count {
            let other = kernel.local(Type::U32);
            pointer = kernel.select(flag, pointer, other);
        }
        kernel.load(pointer);
        kernel.ret();
        module
    };
    compile_valid(&choices(1_000), TARGET);
    let most = (MAX_POINTER_STEPS / 2).isqrt();
    choices(most - most / 100).compile(TARGET).unwrap();
    assert_past(choices(most + 1).compile(TARGET), "MAX_POINTER_STEPS");
}
