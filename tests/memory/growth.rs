//! Large inputs give outputs in proportion, and what would explode is refused.

use spirvgen::ir::Function;
use spirvgen::limits::{MAX_GLOBALS_BYTES, MAX_PARAMETERS};
use spirvgen::spirv::{Op, StorageClass};
use spirvgen::{ErrorKind, Module, Target, Type, Value};
use spirvgen_runner::Arguments;
use spirvgen_testkit::compile_valid;

use crate::{LOWERED, on_each};

/// `depth` functions, each of which hands a pointer down and back up. The last adds an invocation global through it.
fn chain(module: &mut Module, depth: usize) -> Function {
    let (pointer, one) = (module.pointer_type(StorageClass::Generic, Type::U32), module.u32(1));
    let step = module.global_variable(StorageClass::Private, Type::U32, Some(one));
    let mut last = module.function("", pointer);
    let target = last.param(pointer);
    let (old, step) = (last.load(target), last.load(step));
    let new = last.i_add(old, step);
    last.store(target, new);
    last.ret_value(target);
    let mut callee = last.id();
    for _ in 1..depth {
        let mut link = module.function("", pointer);
        let given = link.param(pointer);
        let result = link.call(callee, &[given]);
        link.ret_value(result);
        callee = link.id();
    }
    callee
}

fn kernels_over_a_chain(kernels: usize, depth: usize) -> Module {
    let mut module = Module::new();
    let helper = chain(&mut module, depth);
    for index in 0..kernels {
        let mut kernel = module.kernel(&format!("k{index}"), [1, 1, 1]);
        let (data, generic) = (kernel.buffer(Type::U32), kernel.pointer_type(StorageClass::Generic, Type::U32));
        let data = kernel.ptr_cast_to_generic(generic, data);
        kernel.call(helper, &[data]);
        kernel.ret();
    }
    module
}

/// Ten times the input gives about ten times the words.
fn grows_in_proportion(small: &Module, large: &Module) {
    for target in LOWERED {
        let (small, large) =
            (compile_valid(small, &target).words().len(), large.compile(&target).unwrap().words().len());
        assert!(large <= 11 * small, "{small} and {large} words for {target}");
    }
}

#[test]
fn a_call_chain_of_ten_thousand() {
    grows_in_proportion(&kernels_over_a_chain(1, 1_000), &kernels_over_a_chain(1, 10_000));
}

#[test]
fn a_thousand_entry_points_share_their_helpers() {
    let module = kernels_over_a_chain(1_000, 100);
    grows_in_proportion(&kernels_over_a_chain(100, 10), &module);
    let output = spirvgen::lift::lift(module.compile(&Target::VULKAN_1_3).unwrap().words()).unwrap();
    assert_eq!(output.functions().len(), 1_100);
}

/// Each level calls the next twice, with one more of its arguments set to either of two globals.
fn doubling(levels: usize) -> Module {
    let mut module = Module::new();
    let pointer = module.pointer_type(StorageClass::Workgroup, Type::U32);
    let globals = [(); 2].map(|()| module.global_variable(StorageClass::Workgroup, Type::U32, None));
    let mut callee = None;
    for level in 0..levels {
        let mut function = module.function("", pointer);
        let mut arguments: Vec<Value> = (0..levels).map(|_| function.param(pointer)).collect();
        for global in globals {
            arguments[level] = global;
            callee.map(|callee| function.call(callee, &arguments));
        }
        function.ret_value(arguments[0]);
        callee = Some(function.id());
    }
    let mut kernel = module.kernel("main", [1, 1, 1]);
    kernel.call(callee.unwrap(), &vec![globals[0]; levels]);
    kernel.ret();
    module
}

#[test]
fn specialization_that_doubles_is_stopped() {
    compile_valid(&doubling(6), &Target::VULKAN_1_3);
    let error = doubling(60).compile(&Target::VULKAN_1_3).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.message().contains("MAX_SPECIALIZED_INSTRUCTIONS"), "{error}");
}

#[test]
fn nested_arrays_convert_in_proportion_to_their_lengths() {
    let mut module = Module::new();
    let cube = (0..3).fold(Type::BOOL, |ty, _| module.array_type(ty, 100));
    let mut kernel = module.kernel("main", [1, 1, 1]);
    let (data, local) = (kernel.buffer(cube), kernel.local(cube));
    kernel.copy_memory(local, data);
    kernel.ret();
    assert!(compile_valid(&module, &Target::VULKAN_1_1).words().len() < 10_000);
}

#[test]
fn more_invocation_globals_than_a_function_has_parameters() {
    let mut module = Module::new();
    let count = MAX_PARAMETERS as u32 + 1;
    let globals: Vec<_> = (1..=count).map(|number| module.u32(number)).collect();
    let globals: Vec<_> = globals
        .into_iter()
        .map(|first| module.global_variable(StorageClass::Private, Type::U32, Some(first)))
        .collect();
    let mut sum = module.function("sum", Type::U32);
    let terms: Vec<_> = globals.iter().map(|&global| sum.load(global)).collect();
    let total = terms.into_iter().reduce(|total, term| sum.inst(Op::IAdd, None, [total, term])).unwrap();
    sum.ret_value(total);
    let sum = sum.id();
    let mut kernel = module.kernel("main", [1, 1, 1]);
    let (out, total) = (kernel.buffer(Type::U32), kernel.call(sum, &[]));
    kernel.store(out, total);
    kernel.ret();
    on_each(&module, &[Target::OPENCL_1_2], |program| {
        let mut out = [0u32];
        program.kernel("main").unwrap().dispatch([1, 1, 1], Arguments::new().output(&mut out)).unwrap();
        assert_eq!(out, [count * (count + 1) / 2]);
    });
}

#[test]
fn writable_globals_fill_a_buffer_up_to_the_limit() {
    let compile = |bytes: usize| {
        let mut module = Module::new();
        let words = module.array_type(Type::U32, bytes as u32 / 4);
        let heap = module.global_variable(StorageClass::Generic, words, None);
        let mut kernel = module.kernel("main", [1, 1, 1]);
        let (first, one) = (kernel.member(heap, 0), kernel.u32(1));
        kernel.store(first, one);
        kernel.ret();
        module
            .compile(&Target::VULKAN_1_3)
            .map(|compiled| compiled.globals().unwrap().contents.len())
            .map_err(|error| error.kind())
    };
    assert_eq!([MAX_GLOBALS_BYTES, MAX_GLOBALS_BYTES + 4].map(compile), [Ok(MAX_GLOBALS_BYTES), Err(ErrorKind::Limit)]);
}
