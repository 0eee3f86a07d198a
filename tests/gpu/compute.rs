//! Kernels that use the dispatch, workgroup memory, atomics, specialization and cooperative matrices give right numbers.

use spirvgen::spirv::{CooperativeMatrixLayout, CooperativeMatrixUse, Op};
use spirvgen::{Module, Target, Type};
use spirvgen_runner::{Arguments, Constant, Device, DeviceKind};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::{everywhere, on, random_words};

#[test]
fn workgroup_reduction() {
    everywhere(&parse(include_str!("../../examples/reduce.ir")), |kernel| {
        let (numbers, mut sums) = (random_words(3 * 64, 1), [0_u32; 3]);
        kernel.dispatch([3, 1, 1], Arguments::new().input(&numbers).output(&mut sums)).unwrap();
        assert_eq!(sums.to_vec(), numbers.chunks(64).map(|group| group.iter().sum()).collect::<Vec<u32>>());
    });
}

#[test]
fn subgroup_prefix_sum() {
    everywhere(&parse(include_str!("../../examples/prefix_sum.ir")), |kernel| {
        let mut numbers = random_words(2 * 64, 2);
        let expected: Vec<u32> = (0..numbers.len()).map(|i| numbers[i / 64 * 64..=i].iter().sum()).collect();
        kernel.dispatch([2, 1, 1], Arguments::new().output(&mut numbers)).unwrap();
        assert_eq!(numbers, expected);
    });
}

#[test]
fn atomic_histogram() {
    let mut module = Module::new();
    let mut k = module.kernel("histogram", [16, 1, 1]);
    let (numbers, counts) = (k.buffer(Type::U32), k.buffer(Type::U32));
    let (zero, one, bins) = (k.u32(0), k.u32(1), k.u32(16));
    let shared = k.workgroup_memory(Type::U32, bins);
    let (i, me) = (k.global_id(0), k.local_id(0));
    let mine = k.element(shared, me);
    k.store(mine, zero);
    k.barrier();
    let at = k.element(numbers, i);
    let number = k.load(at);
    let bin = k.rem(number, bins);
    let bin = k.element(shared, bin);
    k.atomic_add(bin, one);
    k.barrier();
    let (count, total) = (k.load(mine), k.element(counts, me));
    k.atomic_add(total, count);
    k.ret();

    everywhere(&module, |kernel| {
        let (numbers, mut counts, mut expected) = (random_words(20 * 16, 3), [0_u32; 16], [0; 16]);
        numbers.iter().for_each(|&number| expected[number as usize % 16] += 1);
        kernel.dispatch([20, 1, 1], Arguments::new().input(&numbers).output(&mut counts)).unwrap();
        assert_eq!(counts, expected);
    });
}

#[test]
fn each_atomic_by_type_class() {
    let steps = [
        ("u", "atomic_add %at %n"),
        ("u", "atomic_sub %at %n"),
        ("u", "atomic_min %at %n"),
        ("u", "atomic_max %at %n"),
        ("u", "atomic_and %at %n"),
        ("u", "atomic_or %at %n"),
        ("u", "atomic_xor %at %n"),
        ("u", "atomic_exchange %at 7"),
        ("u", "atomic_compare_exchange %at 9 5"),
        ("u", "atomic_compare_exchange %at 9 6"),
        ("s", "atomic_min %at %signed"),
        ("s", "atomic_max %at %signed"),
        ("f", "atomic_add %at %float"),
        ("f", "atomic_sub %at %float"),
        ("f", "atomic_min %at %float"),
        ("f", "atomic_max %at %float"),
    ];
    let step = |(index, (buffer, step)): (usize, &(&str, &str))| {
        format!("%at = InBoundsPtrAccessChain %{buffer} {index}u32\n%old{index} = {step}\n")
            .replace("%at", &format!("%at{index}"))
    };
    let module = parse(&format!(
        "kernel @main(%u: ptr<CrossWorkgroup, u32>, %s: ptr<CrossWorkgroup, i32>, %f: ptr<CrossWorkgroup, f32>) [LocalSize 4 1 1] {{
            %i = global_id 0
            %n = ISub %i 2
            %signed: i32 = Bitcast %n
            %float: f32 = ConvertSToF %signed
            {}
            fence
            %last = InBoundsPtrAccessChain %u 15u32
            %first = InBoundsPtrAccessChain %u 14u32
            %loaded = atomic_load %first
            atomic_store %last %loaded
            Return
        }}",
        steps.iter().enumerate().map(step).collect::<String>()
    ));
    everywhere(&module, |kernel| {
        let (mut unsigned, mut signed, mut floats) = ([5_u32; 16], [0_i32; 16], [0.5_f32; 16]);
        unsigned[14] = 77;
        kernel
            .dispatch([2, 1, 1], Arguments::new().output(&mut unsigned).output(&mut signed).output(&mut floats))
            .unwrap();
        let xor = (-2..6).fold(5, |all, n: i32| all ^ n as u32);
        assert_eq!(unsigned[..10], [17, -7_i32 as u32, 0, u32::MAX, 0, u32::MAX, xor, 7, 9, 5]);
        assert_eq!((unsigned[15], &signed[10..12], &floats[12..]), (77, &[-2, 5][..], &[12.5, -11.5, -2.0, 5.0][..]));
    });
}

#[test]
fn atomics_on_a_local_are_plain_accesses_on_vulkan() {
    let module = parse(
        "kernel @main(%out: ptr<CrossWorkgroup, vec4<i32>>) {
            %local = Variable Function i32 5
            %a = atomic_add %local -7
            %b = atomic_max %local 1
            %c = atomic_compare_exchange %local 9 1
            %d = atomic_load %local
            atomic_store %local 0
            %all: vec4<i32> = CompositeConstruct %a %b %c %d
            Store %out %all
            Return
        }",
    );
    compile_valid(&module, &Target::VULKAN_1_0);
    on(DeviceKind::Vulkan, |device| {
        let mut old = [0; 4];
        device.run(&module, "main", [1; 3], Arguments::new().output(&mut old)).unwrap();
        assert_eq!(old, [5, -2, 1, 9]);
    });
}

#[test]
fn a_workgroup_size_must_be_a_positive_word() {
    for size in ["LocalSize 0 1 1", "LocalSizeId 1f32 1u32 1u32", "LocalSizeId 1u32 0u32 1u32"] {
        let result = format!("kernel @main() [{size}] {{\nReturn\n}}")
            .parse::<Module>()
            .and_then(|module| module.compile(&Target::OPENCL_3_0));
        assert!(result.is_err(), "{size}");
    }
}

#[test]
fn ids_along_each_axis() {
    let mut module = Module::new();
    let mut k = module.kernel("ids", [2, 3, 4]);
    let out = k.buffer(Type::U32);
    let ops = [Op::global_id, Op::local_id, Op::workgroup_id, Op::workgroup_count, Op::workgroup_size];
    for (slot, (op, axis)) in (0..).zip(ops.into_iter().flat_map(|op| [0, 1, 2].map(|axis| (op, axis)))) {
        let (number, slot) = (k.inst(op, None, axis), k.u32(slot));
        let at = k.element(out, slot);
        k.atomic_max(at, number);
    }
    k.ret();
    everywhere(&module, |kernel| {
        let mut highest = [0_u32; 15];
        kernel.dispatch([3, 1, 2], Arguments::new().output(&mut highest)).unwrap();
        assert_eq!(highest, [5, 2, 7, 1, 2, 3, 2, 0, 1, 3, 1, 2, 2, 3, 4]);
    });
}

#[test]
fn a_shared_function_sees_the_size_of_each_entry_point() {
    let kernel = |name, size| {
        format!(
            "kernel @{name}(%out: ptr<CrossWorkgroup, u32>) [LocalSize {size} 1 1] {{
                %size = FunctionCall @size
                %old = atomic_max %out %size
                Return
            }}\n"
        )
    };
    let module = parse(
        &(kernel("small", 2) + &kernel("large", 5) + "fn @size() -> u32 {\n%x = workgroup_size 0\nReturnValue %x\n}"),
    );
    compile_valid(&module, &Target::VULKAN_1_0);
    on(DeviceKind::Vulkan, |device| {
        for (name, expected) in [("small", 2), ("large", 5)] {
            let mut size = [0_u32];
            device.run(&module, name, [1; 3], Arguments::new().output(&mut size)).unwrap();
            assert_eq!(size, [expected]);
        }
    });
}

#[test]
fn opencl_built_ins_work_on_vulkan() {
    let module = parse(
        r#"%id = Variable Input vec3<u64> [BuiltIn GlobalInvocationId, Constant, LinkageAttributes "id" Import]
        %size = Variable Input vec3<u64> [BuiltIn GlobalSize]
        kernel @main(%out: ptr<CrossWorkgroup, u32>) [LocalSize 2 1 1] {
            %ids = Load %id
            %i = CompositeExtract %ids 0
            %width_at = AccessChain %size 0u32
            %width = Load %width_at
            %left = ISub %width %i
            %narrow: u32 = UConvert %left
            %at = InBoundsPtrAccessChain %out %i
            Store %at %narrow
            Return
        }"#,
    );
    everywhere(&module, |kernel| {
        let mut left = [0_u32; 4];
        kernel.dispatch([2, 1, 1], Arguments::new().output(&mut left)).unwrap();
        assert_eq!(left, [4, 3, 2, 1]);
    });
}

/// Reverses a workgroup's numbers through memory whose size, like the workgroup's, is twice a specialization constant.
fn reversal() -> Module {
    let mut module = Module::new();
    let (one, two) = (module.u32(1), module.u32(2));
    let half = module.spec_constant(7, two);
    let size = module.spec_op(Op::IMul, (half, two));
    let last = module.spec_op(Op::ISub, (size, one));
    let mut k = module.kernel_sized_by("reverse", [size, one, one]);
    let (numbers, shared) = (k.buffer(Type::U32), k.workgroup_memory(Type::U32, size));
    let me = k.local_id(0);
    let (at, mirror) = (k.element(numbers, me), k.sub(last, me));
    let (mine, theirs, number) = (k.element(shared, me), k.element(shared, mirror), k.load(at));
    k.store(mine, number);
    k.workgroup_barrier();
    let (number, width) = (k.load(theirs), k.workgroup_size(0));
    let number = k.mul(number, width);
    k.store(at, number);
    k.ret();
    module
}

#[test]
fn specialization_reaches_expressions_lengths_and_workgroup_sizes() {
    let check = |device: &Device, target: Target| {
        compile_valid(&reversal(), &target);
        let program = device.compile_for(&reversal(), &target).unwrap();
        for (constants, expected) in
            [(&[][..], [16, 12, 8, 4, 5, 6]), (&[Constant::new(7, 3_u32)], [36, 30, 24, 18, 12, 6])]
        {
            let mut numbers = [1_u32, 2, 3, 4, 5, 6];
            program
                .specialized("reverse", constants)
                .unwrap()
                .dispatch([1; 3], Arguments::new().output(&mut numbers))
                .unwrap();
            assert_eq!(numbers, expected, "for {target}");
        }
    };
    let targets = [Target::VULKAN_1_0, Target::VULKAN_1_2, Target::VULKAN_1_3];
    targets.into_iter().chain([Target::OPENCL_3_0]).for_each(|target| check(&Device::interpreter(), target));
    on(DeviceKind::Vulkan, |device| targets.into_iter().for_each(|target| check(device, target)));
    on(DeviceKind::OpenCl, |device| check(device, Target::OPENCL_3_0));
}

/// `c += a * b` on 8 by 8 matrices, where `b` goes through workgroup memory and is doubled there.
fn matrix_product() -> Module {
    let mut module = Module::new();
    let mut k = module.kernel("product", [8, 1, 1]);
    let [a, b, c] = [Type::F32; 3].map(|ty| k.buffer(ty));
    let (eight, area) = (k.u32(8), k.u32(64));
    let (staged, me) = (k.workgroup_memory(Type::F16, area), k.local_id(0));
    let halves = k.workgroup_memory(Type::F16, area);
    for row in 0..8 {
        let start = k.u32(8 * row);
        let index = k.add(start, me);
        for (from, to, factor) in [(a, halves, 1.0), (b, staged, 2.0)] {
            let (from, to, factor) = (k.element(from, index), k.element(to, index), k.f32(factor));
            let number = k.load(from);
            let number = k.mul(number, factor);
            let number = k.convert(Type::F16, number);
            k.store(to, number);
        }
    }
    k.workgroup_barrier();
    let layout = CooperativeMatrixLayout::RowMajorKHR;
    let parts = [
        (halves, Type::F16, CooperativeMatrixUse::MatrixAKHR),
        (staged, Type::F16, CooperativeMatrixUse::MatrixBKHR),
        (c, Type::F32, CooperativeMatrixUse::MatrixAccumulatorKHR),
    ];
    let [left, right, sum] = parts.map(|(first, component, role)| {
        let ty = k.cooperative_matrix_type(component, 8, 8, role);
        k.load_matrix(ty, first, layout, eight)
    });
    let result = k.multiply_add(left, right, sum);
    k.store_matrix(c, result, layout, eight);
    k.ret();
    module
}

#[test]
fn cooperative_matrix_multiply() {
    let text = listing(compile_valid(&matrix_product(), &Target::VULKAN_1_3).words());
    assert!(text.contains("OpMemoryModel Logical Vulkan") && text.contains("NonPrivatePointer"), "{text}");
    on(DeviceKind::Vulkan, |device| {
        let [a, b, mut c] = [4, 5, 6]
            .map(|seed| random_words(64, seed).iter().map(|&word| (word % 15) as f32 - 7.0).collect::<Vec<_>>());
        let entry = |at: usize| c[at] + (0..8).map(|k| a[at / 8 * 8 + k] * 2.0 * b[k * 8 + at % 8]).sum::<f32>();
        let expected: Vec<f32> = (0..64).map(entry).collect();
        device.run(&matrix_product(), "product", [1; 3], Arguments::new().input(&a).input(&b).output(&mut c)).unwrap();
        assert_eq!(c, expected);
    });
}

#[test]
fn a_barrier_can_be_in_a_cycle_with_two_entries() {
    let module = spirvgen_testkit::parse(
        "kernel @main(%out: ptr<CrossWorkgroup, u32>, %start: u32) [LocalSize 4 1 1] {
        ^entry:
            %id = local_id 0; %at_left = IEqual %start 0
            BranchConditional %at_left ^left ^right
        ^left:
            %a = Phi %id ^entry, %plus ^right; %k = Phi 0u32 ^entry, %turns ^right
            %times = IMul %a 3
            Branch ^right
        ^right:
            %b = Phi 0u32 ^entry, %times ^left; %l = Phi 0u32 ^entry, %k ^left
            barrier
            %plus = IAdd %b 1; %turns = IAdd %l 1; %more = ULessThan %turns 2
            BranchConditional %more ^left ^done
        ^done:
            %at = PtrAccessChain %out %id; Store %at %plus; Return
        }",
    );
    everywhere(&module, |kernel| {
        let mut out = [0u32; 4];
        kernel.dispatch([1; 3], Arguments::new().output(&mut out).value(0u32)).unwrap();
        assert_eq!(out, [4, 13, 22, 31]);
    });
}
