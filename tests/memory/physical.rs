//! Structures that the host builds out of device addresses.

use spirvgen::{Placement, Target};
use spirvgen_runner::{Arguments, Buffer};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::on_each;

const VULKAN: [Target; 2] = [Target::VULKAN_1_1, Target::VULKAN_1_3];
const CLASSES: [&str; 3] = ["PhysicalStorageBuffer", "CrossWorkgroup", "Generic"];

/// Each invocation starts at a node of its own. Where all hold one address, lavapipe reads through the null that ends
/// the loop, and crashes, on glslang's output too.
#[test]
fn a_linked_list_is_walked() {
    for class in CLASSES {
        let module = parse(&format!(
            "type $Node = {{value: u32, next: ptr<{class}, $Node>}}
            kernel @walk(%head: ptr<{class}, $Node>, %out: ptr<CrossWorkgroup, u32>) [LocalSize 3 1 1] {{
            ^entry:
                %i = global_id 0
                %start = PtrAccessChain %head %i
                Branch ^test
            ^test:
                %at = Phi %start ^entry, %next ^body
                %digits = Phi 0u32 ^entry, %more ^body
                %is_end = PtrEqual %at ptr<{class}, $Node>(null)
                BranchConditional %is_end ^done ^body
            ^body:
                %node = Load %at
                %value = CompositeExtract %node 0
                %next = CompositeExtract %node 1
                %tens = IMul %digits 10
                %more = IAdd %tens %value
                Branch ^test
            ^done:
                %own = PtrAccessChain %out %i
                Store %own %digits
                Return
            }}"
        ));
        let placed = compile_valid(&module, &Target::VULKAN_1_3);
        assert_eq!(placed.parameters(0)[0].placement, Placement::Address { offset: 0 });
        std::assert_matches!(placed.parameters(0)[1].placement, Placement::Binding { .. });
        on_each(&module, &VULKAN, |program| {
            let (near, far) = (Buffer::new(&[[1u64, 0], [4, 0], [2, 0]]), Buffer::new(&[3u64, 0]));
            near.set_address(8, &near, 32).unwrap();
            near.set_address(40, &far, 0).unwrap();
            far.set_address(8, &near, 16).unwrap();
            let mut out = [0u32; 3];
            program
                .kernel("walk")
                .unwrap()
                .dispatch([1, 1, 1], Arguments::new().buffer(&near).output(&mut out))
                .unwrap();
            assert_eq!(out, [1234, 4, 234]);
        });
    }
}

/// Nodes of a key, a value and two children, with each key inserted in turn.
fn tree(keys: &[u32]) -> Buffer {
    const NODE_BYTES: usize = 24;
    let nodes = Buffer::new(&keys.iter().map(|&key| [key, key * key, 0, 0, 0, 0]).collect::<Vec<_>>());
    let mut children = vec![[None; 2]; keys.len()];
    for (new, &key) in keys.iter().enumerate().skip(1) {
        let mut parent = 0;
        while let Some(child) = children[parent][usize::from(key > keys[parent])] {
            parent = child;
        }
        let side = usize::from(key > keys[parent]);
        children[parent][side] = Some(new);
        nodes.set_address(parent * NODE_BYTES + 8 + 8 * side, &nodes, new * NODE_BYTES).unwrap();
    }
    nodes
}

#[test]
fn a_search_tree_is_searched() {
    for class in CLASSES {
        let module = parse(&format!(
            "type $Node = {{key: u32, value: u32, children: [ptr<{class}, $Node>; 2]}}
            type $Link = ptr<{class}, $Node>
            fn @find(%root: $Link, %wanted: u32) -> $Link {{
                %cursor = Variable Function $Link null
                Store %cursor %root
                Branch ^test
            ^test:
                %at = Load %cursor
                %is_node = PtrNotEqual %at $Link(null)
                BranchConditional %is_node ^compare ^done
            ^compare:
                %key_at = AccessChain %at 0
                %key = Load %key_at
                %is_found = IEqual %key %wanted
                BranchConditional %is_found ^done ^descend
            ^descend:
                %is_right = UGreaterThan %wanted %key
                %side: u32 = Select %is_right 1 0
                %child = AccessChain %at 2 %side
                CopyMemory %cursor %child
                Branch ^test
            ^done:
                ReturnValue %at
            }}
            kernel @look_up(%root: $Link, %out: ptr<CrossWorkgroup, u32>) [LocalSize 8 1 1] {{
                %i = global_id 0
                %node = FunctionCall @find %root %i
                %is_missing = PtrEqual %node $Link(null)
                BranchConditional %is_missing ^done ^found
            ^found:
                %value = AccessChain %node 1
                %own = PtrAccessChain %out %i
                CopyMemory %own %value
                Branch ^done
            ^done:
                Return
            }}"
        ));
        on_each(&module, &VULKAN, |program| {
            let (keys, mut out) = ([8, 3, 12, 1, 6, 14, 4, 7, 13], [0u32; 16]);
            let nodes = tree(&keys);
            program
                .kernel("look_up")
                .unwrap()
                .dispatch([2, 1, 1], Arguments::new().buffer(&nodes).output(&mut out))
                .unwrap();
            assert_eq!(
                out,
                std::array::from_fn(|key| if keys.contains(&(key as u32)) { (key * key) as u32 } else { 0 })
            );
        });
    }
}

#[test]
fn a_buffer_is_read_through_numbers_and_casts() {
    let module = parse(
        "kernel @main(%words: ptr<CrossWorkgroup, u32>, %out: ptr<CrossWorkgroup, u32>) [LocalSize 1 1 1] {
            %number: u64 = ConvertPtrToU %words
            %further = IAdd %number 8
            %third: ptr<CrossWorkgroup, u32> = ConvertUToPtr %further
            CopyMemory %out %third
            %pairs: ptr<CrossWorkgroup, {u32, u32}> = Bitcast %words
            %fourth = InBoundsPtrAccessChain %pairs 1 1
            %second = PtrAccessChain %out 1
            CopyMemory %second %fourth
            %distance: u32 = PtrDiff %fourth %words
            %last = PtrAccessChain %out 2
            Store %last %distance
            Return
        }",
    );
    on_each(&module, &crate::LOWERED[1..], |program| {
        let mut out = [0u32; 3];
        program
            .kernel("main")
            .unwrap()
            .dispatch([1, 1, 1], Arguments::new().input(&[5u32, 6, 7, 8]).output(&mut out))
            .unwrap();
        assert_eq!(out, [7, 8, 3]);
    });
}

#[test]
fn a_cast_to_a_pointer_to_bytes_asks_for_them() {
    let text = "kernel @main(%p: ptr<CrossWorkgroup, u32>) {
        %to: ptr<CrossWorkgroup, u8> = Bitcast %p
        %from = PtrAccessChain %to 1; %x = Load %from; Store %to %x; Return
    }";
    assert!(crate::lowered(text, &Target::VULKAN_1_3).contains("OpCapability Int8"));
}

#[test]
fn a_copy_of_some_bytes_is_aligned() {
    let copy = |to: &str, from: &str| {
        let body = "{ CopyMemorySized %to %from 12u32; Return }";
        parse(&format!("kernel @main(%to: ptr<{to}>, %from: ptr<{from}>) [LocalSize 1 1 1] {body}"))
    };
    for pointer in ["CrossWorkgroup, void", "PhysicalStorageBuffer, u32"] {
        assert!(listing(compile_valid(&copy(pointer, pointer), &Target::VULKAN_1_3).words()).contains("Aligned"));
    }
    let uneven = copy("PhysicalStorageBuffer, u64", "PhysicalStorageBuffer, u32").compile(&Target::VULKAN_1_3);
    assert!(uneven.unwrap_err().message().contains("an `Aligned` operand"));
}
