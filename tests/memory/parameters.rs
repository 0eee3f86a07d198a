//! A kernel's parameters have the same bytes on every target.

use spirvgen::{Placement, Target};
use spirvgen_runner::Arguments;
use spirvgen_testkit::{compile_valid, parse};

use crate::{LOWERED, lowered, on_each};

fn placements(text: &str, entry_point: usize) -> Vec<Placement> {
    compile_valid(&parse(text), &Target::VULKAN_1_3)
        .parameters(entry_point)
        .iter()
        .map(|parameter| parameter.placement)
        .collect()
}

#[test]
fn values_and_elements_have_the_c_layout() {
    let module = parse(
        "type $Item = {tag: u8, position: vec3<u32>, alive: bool, weight: u64}
        kernel @main(%small: u8, %items: ptr<CrossWorkgroup, $Item>, %model: $Item, %alive: bool, %pair: [u16; 2]) [LocalSize 1 1 1] {
            %second = InBoundsPtrAccessChain %items 1
            %tagged = CompositeInsert %small %model 0
            %living = CompositeInsert %alive %tagged 2
            %half = CompositeExtract %pair 1
            %lane: u32 = UConvert %half
            %moved = CompositeInsert %lane %living 1 0
            Store %second %moved
            Return
        }",
    );
    on_each(&module, &LOWERED, |program| {
        let (mut items, model) = ([0u32; 24], [1u32, 0, 0, 0, 2, 3, 4, 0, 0, 0, 5, 6]);
        let arguments = Arguments::new().value(7u8).output(&mut items).value(model).value(1u8).value([8u16, 9]);
        program.kernel("main").unwrap().dispatch([1, 1, 1], arguments).unwrap();
        assert_eq!(
            (items[12] as u8, &items[16..19], items[20] as u8, &items[22..]),
            (7, &[9, 3, 4][..], 1, &[5, 6][..])
        );
    });
}

fn with_table(length: usize) -> String {
    format!(
        "kernel @main(%out: ptr<CrossWorkgroup, u32>, %table: [u32; {length}], %index: u32) [LocalSize 1 1 1] {{
            %copy = Variable Function [u32; {length}] %table
            %at = AccessChain %copy %index
            CopyMemory %out %at
            Return
        }}"
    )
}

#[test]
fn values_spill_past_128_bytes() {
    assert_eq!(placements(&with_table(31), 0)[2], Placement::PushConstant { offset: 124 });
    assert_eq!(placements(&with_table(32), 0)[2], Placement::Spilled { set: 0, binding: 1, offset: 128 });
    on_each(&parse(&with_table(128)), &LOWERED, |program| {
        let (mut out, table) = ([0u32], std::array::from_fn::<u32, 128, _>(|index| index as u32 * 3));
        program
            .kernel("main")
            .unwrap()
            .dispatch([1, 1, 1], Arguments::new().output(&mut out).value(table).value(99u32))
            .unwrap();
        assert_eq!(out, [297]);
    });
}

#[test]
fn a_modules_own_resources_keep_their_places() {
    let text = "%own = Variable StorageBuffer {u32} [DescriptorSet 0, Binding 2]
        %constants = Variable PushConstant {u32}
        kernel @main(%out: ptr<CrossWorkgroup, {u32}>, %x: u32) [LocalSize 1 1 1] {
            %first = AccessChain %own 0
            Store %first %x
            CopyMemory %out %constants
            Return
        }";
    assert_eq!(
        placements(text, 0),
        [Placement::Binding { set: 0, binding: 3 }, Placement::Spilled { set: 0, binding: 4, offset: 0 }]
    );
}

#[test]
fn only_buffers_that_are_never_written_say_so() {
    for helper in ["", "fn @unused(%p: ptr<Generic, u32>) {\nReturn\n}\n"] {
        let text = format!(
            "{helper}kernel @main(%read: ptr<CrossWorkgroup, u32>, %counted: ptr<CrossWorkgroup, u32>, %twin: ptr<CrossWorkgroup, u32> [Aliased]) [LocalSize 1 1 1] {{
                %x = Load %read
                %y = Load %twin
                %at = PtrAccessChain %counted %y
                %old: u32 = AtomicIAdd %at Device None %x
                Return
            }}"
        );
        let listing = lowered(&text, &Target::VULKAN_1_3);
        assert!(
            listing.matches("NonWritable").count() == 1 && listing.contains("OpDecorate %read NonWritable"),
            "{listing}"
        );
        assert!(listing.contains("OpDecorate %twin Aliased"), "{listing}");
    }
}

#[test]
fn workgroup_memory_and_constant_buffers_are_parameters_too() {
    let module = parse(
        "kernel @reverse(%from: ptr<UniformConstant, u32>, %scratch: ptr<Workgroup, u32>, %to: ptr<CrossWorkgroup, u32>) [LocalSize 4 1 1] {
            %i = local_id 0
            %source = PtrAccessChain %from %i
            %j = ISub 3 %i
            %own = PtrAccessChain %scratch %i
            %other = PtrAccessChain %scratch %j
            CopyMemory %own %source
            ControlBarrier Workgroup Workgroup AcquireRelease|WorkgroupMemory
            %target = PtrAccessChain %to %i
            CopyMemory %target %other
            Return
        }",
    );
    on_each(&module, &LOWERED, |program| {
        let mut to = [0u32; 4];
        let arguments = Arguments::new().input(&[1u32, 2, 3, 4]).workgroup_memory(16).output(&mut to);
        program.kernel("reverse").unwrap().dispatch([1, 1, 1], arguments).unwrap();
        assert_eq!(to, [4, 3, 2, 1]);
    });
}

#[test]
fn a_kernel_may_call_another_and_choose_among_buffers() {
    let module = parse(
        "%step = Variable Private u32 5
        kernel @bump(%data: ptr<Generic, u32>) [LocalSize 1 1 1] {
            %old = Load %data
            %more = Load %step
            %new = IAdd %old %more
            Store %data %new
            Return
        }
        kernel @pick(%left: ptr<Generic, u32>, %right: ptr<Generic, u32>, %which: u32) [LocalSize 1 1 1] {
            %is_left = IEqual %which 0
            %either = Select %is_left %left %right
            %second = PtrAccessChain %either 1
            FunctionCall @bump %second
            Return
        }",
    );
    on_each(&module, &LOWERED, |program| {
        let (mut left, mut right) = ([1u32, 2], [3u32, 4]);
        program
            .kernel("pick")
            .unwrap()
            .dispatch([1, 1, 1], Arguments::new().output(&mut left).output(&mut right).value(1u32))
            .unwrap();
        program.kernel("bump").unwrap().dispatch([1, 1, 1], Arguments::new().output(&mut left)).unwrap();
        assert_eq!((left, right), ([6, 2], [3, 9]));
    });
}

#[test]
fn a_buffer_may_end_in_an_open_array() {
    let module = parse(
        "kernel @main(%list: ptr<CrossWorkgroup, {u32, [u32]}>, %out: ptr<CrossWorkgroup, [u32]>) [LocalSize 1 1 1] {
            %head = AccessChain %list 0
            %index = Load %head
            %from = AccessChain %list 1 %index
            %to = AccessChain %out 1
            CopyMemory %to %from
            Return
        }",
    );
    on_each(&module, &LOWERED[..2], |program| {
        let mut out = [0u32; 2];
        program
            .kernel("main")
            .unwrap()
            .dispatch([1, 1, 1], Arguments::new().input(&[2u32, 5, 6, 7]).output(&mut out))
            .unwrap();
        assert_eq!(out, [0, 7]);
    });
}

#[test]
fn globals_last_from_one_dispatch_to_the_next() {
    let module = parse(
        "%unused = Variable Generic u64 9
        %count = Variable Generic u32 10
        kernel @next(%out: ptr<CrossWorkgroup, u32>) [LocalSize 1 1 1] {
            %old: u32 = AtomicIAdd %count Device None 1u32
            Store %out %old
            Return
        }",
    );
    let compiled = compile_valid(&module, &Target::VULKAN_1_3);
    let globals = compiled.globals().unwrap();
    assert_eq!((&globals.contents[..], &globals.relocations[..]), (&[10, 0, 0, 0][..], &[][..]));
    on_each(&module, &[Target::VULKAN_1_0, Target::OPENCL_3_0], |program| {
        let kernel = program.kernel("next").unwrap();
        let counts = [(); 2].map(|()| {
            let mut out = [0u32];
            kernel.dispatch([1, 1, 1], Arguments::new().output(&mut out)).unwrap();
            out[0]
        });
        assert_eq!(counts, [10, 11]);
    });
}

#[test]
fn a_byte_indexes_all_of_its_range() {
    let mut module = spirvgen::Module::new();
    let mut k = module.kernel("count", [1; 3]);
    let (bins, byte, one) = (k.buffer(spirvgen::Type::U32), k.param(spirvgen::Type::U8), k.u32(1));
    k.store_element(bins, byte, one);
    k.ret();
    crate::on_each(&module, &[Target::VULKAN_1_3, Target::OPENCL_3_0], |program| {
        let mut bins = [0u32; 256];
        let arguments = spirvgen_runner::Arguments::new().output(&mut bins).value(200u8);
        program.kernel("count").unwrap().dispatch([1; 3], arguments).unwrap();
        assert_eq!(bins.iter().position(|&count| count == 1), Some(200));
    });
}
