//! Where other tools have gone wrong with layouts, pointers and interface lists.

use spirvgen::assembly::assemble;
use spirvgen::lift::lift;
use spirvgen::{ErrorKind, Module, Target};
use spirvgen_runner::{Arguments, Buffer, Constant};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::{LOWERED, error, lowered, on_each};

const VULKAN: [Target; 2] = [Target::VULKAN_1_1, Target::VULKAN_1_3];

fn lifted(text: &str) -> Module {
    lift(&assemble(text, &Default::default()).unwrap()).unwrap()
}

/// Checks what one workgroup of `main` does to the buffer at binding 0.
fn turns(module: &Module, before: &[u32], after: &[u32]) {
    on_each(module, &VULKAN, |program| {
        let buffer = Buffer::new(before);
        program.kernel("main").unwrap().dispatch([1, 1, 1], Arguments::new().bind(0, 0, &buffer)).unwrap();
        assert_eq!(buffer.read::<u32>().unwrap(), after);
    });
}

/// How many variables each entry point lists.
fn interface_sizes(module: &Module, target: &Target) -> Vec<usize> {
    lift(compile_valid(module, target).words())
        .unwrap()
        .entry_points()
        .iter()
        .map(|entry| entry.interface.len())
        .collect()
}

#[test]
fn laid_out_type_in_workgroup() {
    let module = lifted(include_str!("laid-out-type-in-workgroup.spvasm"));
    turns(&module, &[3, 4, 5, 0], &[3, 4, 5, 345]);
    for target in VULKAN {
        let output = lift(compile_valid(&module, &target).words()).unwrap();
        let locals = output.functions().flat_map(|function| output.locals(function));
        let held = output.globals().iter().chain(locals).filter_map(|&value| output.pointee(output.type_of(value)));
        let records: Vec<_> = held.filter(|&ty| output.members(ty).count() == 2).collect();
        assert_eq!(records.len(), 3);
        let parts = records.iter().flat_map(|&record| output.members(record).chain([record]));
        assert_eq!(parts.flat_map(|part| output.annotations(part)).count(), 0);
    }
}

#[test]
fn member_pointers_as_arguments() {
    let module = parse(
        "type $Ptr = ptr<Function, u32>
        fn @swap(%p: $Ptr, %q: $Ptr) {
            %a = Load %p
            %b = Load %q
            Store %p %b
            Store %q %a
            Return
        }
        kernel @main(%out: ptr<CrossWorkgroup, {u32, u32}>) [LocalSize 1 1 1] {
            %local = Variable Function {u32, u32} (3, 8)
            %first = AccessChain %local 0
            %second = AccessChain %local 1
            %pair: {$Ptr, $Ptr} = CompositeConstruct %first %second
            %p = CompositeExtract %pair 0
            %q = CompositeExtract %pair 1
            FunctionCall @swap %p %q
            CopyMemory %out %local
            Return
        }",
    );
    on_each(&module, &LOWERED, |program| {
        let mut out = [0u32; 2];
        program.kernel("main").unwrap().dispatch([1, 1, 1], Arguments::new().output(&mut out)).unwrap();
        assert_eq!(out, [8, 3]);
    });
}

#[test]
fn physical_pointer_needs_aligned() {
    let text = "type $Item = {value: vec4<f32>}
        %constants = Variable PushConstant {items: ptr<PhysicalStorageBuffer, $Item>, index: u32}
        entry GLCompute @main
        fn @main() [LocalSize 1 1 1] {
            %all = Load %constants
            %items = CompositeExtract %all 0
            %index = CompositeExtract %all 1
            %at = PtrAccessChain %items %index
            %item = Load %at
            Store %items %item
            Return
        }";
    let listing = lowered(text, &Target::VULKAN_1_3);
    let accesses: Vec<_> = listing
        .lines()
        .filter(|line| line.contains("%at") || line.contains("OpStore"))
        .filter(|line| line.contains("OpLoad") || line.contains("OpStore"))
        .collect();
    assert_eq!(accesses.len(), 2, "{listing}");
    assert!(accesses.iter().all(|line| line.ends_with("Aligned 16")), "{listing}");
}

#[test]
fn bool_member_in_buffer() {
    let module = parse(
        "type $Buffer [Block] = {flag: bool [Offset 0], word: u32 [Offset 4]}
        %buffer = Variable StorageBuffer $Buffer [DescriptorSet 0, Binding 0]
        entry GLCompute @main
        fn @main() [LocalSize 1 1 1] {
            %flag = AccessChain %buffer 0
            %set = Load %flag
            %word = AccessChain %buffer 1
            %picked: u32 = Select %set 7 9
            Store %word %picked
            Return
        }",
    );
    turns(&module, &[1, 0], &[1, 7]);
    turns(&module, &[0, 0], &[0, 9]);
}

#[test]
fn array_sized_by_spec_constant() {
    let module = parse(
        "%n = SpecConstant 2u32 [SpecId 0]
        %length: u32 = SpecConstantOp IAdd %n 3u32
        kernel @main(%out: ptr<CrossWorkgroup, u32>) [LocalSize 1 1 1] {
        ^entry:
            %squares = Variable Generic [u32; %length]
            %first = AccessChain %squares 0
            Branch ^loop
        ^loop:
            %i = Phi 0u32 ^entry, %next ^loop
            %at = PtrAccessChain %first %i
            %square = IMul %i %i
            Store %at %square
            %next = IAdd %i 1
            %more = ULessThan %next %length
            BranchConditional %more ^loop ^done
        ^done:
            CopyMemory %out %at
            Return
        }",
    );
    assert!(listing(compile_valid(&module, &Target::VULKAN_1_3).words()).contains("OpSpecConstantOp %uint IAdd"));
    on_each(&module, &VULKAN, |program| {
        for (constants, last) in [(&[][..], 16), (&[Constant::new(0, 6u32)], 64)] {
            let mut out = [0u32];
            program
                .specialized("main", constants)
                .unwrap()
                .dispatch([1, 1, 1], Arguments::new().output(&mut out))
                .unwrap();
            assert_eq!(out, [last]);
        }
    });
}

#[test]
fn pointer_choice_across_address_spaces() {
    let text = "%eleven = Variable UniformConstant u32 11
        kernel @main(%word: ptr<CrossWorkgroup, u32>, %flag: bool) {
            %constant: ptr<Generic, u32> = PtrCastToGeneric %eleven
            %global: ptr<Generic, u32> = PtrCastToGeneric %word
            %either = Select %flag %constant %global
            CopyMemory %word %either
            Return
        }";
    for target in LOWERED {
        let error = error(text, &target);
        assert_eq!((error.kind(), error.place().line_column), (ErrorKind::Pointer, Some((3, 13))));
        assert!(
            error.to_string().contains("PtrCastToGeneric %eleven") && error.message().contains("UniformConstant"),
            "{error}"
        );
    }
}

#[test]
fn interface_list_by_version() {
    let module = lifted(include_str!("interface-list-by-version.spvasm"));
    assert_eq!(interface_sizes(&module, &Target::VULKAN_1_1), [1]);
    assert_eq!(interface_sizes(&module, &"vulkan1.1spv1.4".parse().unwrap()), [4]);
    assert_eq!(interface_sizes(&module, &Target::VULKAN_1_3), [4]);
    turns(&module, &[6, 0], &[6, 42]);
}

#[test]
fn interface_list_per_entry_point() {
    let stage = |name: &str| {
        format!(
            "%payload_{name} = Variable IncomingRayPayloadKHR vec2<f32>
            %attributes_{name} = Variable HitAttributeKHR vec2<f32>
            fn @copy_{name}() {{
                CopyMemory %payload_{name} %attributes_{name}
                Return
            }}
            entry ClosestHitKHR @{name}
            fn @{name}() {{
                FunctionCall @copy_{name}
                Return
            }}\n"
        )
    };
    assert_eq!(interface_sizes(&parse(&(stage("near") + &stage("far"))), &Target::VULKAN_1_3), [2, 2]);
}
