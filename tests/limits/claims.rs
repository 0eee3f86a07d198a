//! Memory follows the real size of an input, and never a number that it claims.

use spirvgen::assembly::{AssembleOptions, assemble, disassemble};
use spirvgen::spirv::Capability;
use spirvgen::{Module, Target};
use spirvgen_testkit::parse;

/// Far more than these inputs of a few lines need, and far less than any of them claims.
const MOST_BYTES: u64 = 32 << 20;

#[track_caller]
fn in_little_memory<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let mut outcome = None;
    let bytes = allocation_counter::measure(|| outcome = Some(work())).bytes_max;
    assert!(bytes < MOST_BYTES, "{bytes} bytes for {what}");
    outcome.unwrap()
}

#[test]
fn an_id_bound() {
    let text = "OpName %4294967294 \"x\"  %4294967294 = OpTypeInt 32 0  %4000000000 = OpConstant %4294967294 1";
    in_little_memory("the largest bound", || {
        let words = assemble(text, &AssembleOptions { preserve_numeric_ids: true, ..Default::default() }).unwrap();
        assert_eq!(spirvgen::binary::Header::read(&words).unwrap().bound, u32::MAX);
        disassemble(&words, &Default::default()).unwrap();
        spirvgen::lift::lift(&words).unwrap().compile(&Target::SPV_1_0).unwrap();
    });
}

/// Types that take a line or a few, and describe billions of values.
fn vast_types() -> Vec<String> {
    let doubling = |leaf: &str| {
        let levels = (0..60).map(|level| format!("type $T{} = {{$T{level}, $T{level}}}\n", level + 1));
        format!("type $T0 = {{{leaf}}}\n{}type $Vast = {{$T60}}", levels.collect::<String>())
    };
    let leaves = ["f32", "bool", "u8", "u100", "vec7<u64>", "mat2<vec2<f32>>", "ptr<Generic, u32>"];
    let shapes = |leaf| {
        let arrays = [format!("[{leaf}; 100000000]"), format!("[[[{leaf}; 4294967295]; 4294967295]; 4294967295]")];
        arrays.map(|array| format!("type $Vast = {{{array}}}")).into_iter().chain([doubling(leaf)])
    };
    leaves.into_iter().flat_map(shapes).collect()
}

#[test]
fn the_size_of_a_type() {
    let uses = [
        ("", "%from: ptr<CrossWorkgroup, $Vast>", "%all = Load %from\n%to = Variable Function $Vast\nStore %to %all"),
        ("", "%all: $Vast, %to: ptr<CrossWorkgroup, $Vast>", "Store %to %all"),
        ("%all: $Vast = ConstantNull", "%to: ptr<CrossWorkgroup, $Vast>", "Store %to %all"),
        ("%at = Variable Private $Vast", "%c: bool", "%all = Load %at\n%one = Select %c %all %all\nStore %at %one"),
        ("%zero: $Vast = ConstantNull\n%at = Variable Generic $Vast %zero", "", "%all = Load %at\nStore %at %all"),
        ("%at = Variable Workgroup $Vast", "%to: ptr<CrossWorkgroup, $Vast>", "CopyMemory %to %at"),
    ];
    let narrow = Target::VULKAN_1_0.without(Capability::Int8).without(Capability::Int64);
    for (types, (globals, parameters, body)) in vast_types().iter().flat_map(|types| uses.map(|each| (types, each))) {
        let text = format!("{types}\n{globals}\nkernel @main({parameters}) [LocalSize 1 1 1] {{\n{body}\nReturn\n}}");
        let module: Module = in_little_memory(&text, || parse(&text));
        in_little_memory(&text, || (module.to_string(), spirvgen::reflect::reflect(&module)));
        for target in [narrow, Target::VULKAN_1_3, Target::OPENCL_2_2] {
            _ = in_little_memory(&format!("{target}:\n{text}"), || module.compile(&target));
        }
    }
}
