//! `compile`, `lift`, `reflect` and `link`.

use serde_json::{Value, json};
use spirvgen::binary::from_bytes;
use spirvgen_testkit::assert_valid;

use crate::Folder;

const KERNEL: &str = "\
type $Range = {low: f32, steps: u8, high: f64}
kernel @fit(%data: ptr<CrossWorkgroup, u64>, %range: $Range) [LocalSize 64 1 1] {
    %old = Load %data
    %big = UGreaterThan %old 9
    BranchConditional %big ^cut ^done
^cut:
    Store %data 9
    Branch ^done
^done:
    Return
}
";

fn with_kernel() -> Folder {
    let folder = Folder::new();
    folder.write("fit.ir", KERNEL);
    folder.succeed("compile fit.ir --target vulkan1.3 -o fit.spv");
    folder.succeed("dis fit.spv -o fit.spvasm");
    folder
}

fn reflection(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_slice(&folder.succeed(&format!("reflect {arguments}"))).unwrap()
}

#[test]
fn each_form_compiles_by_name_and_from_standard_input() {
    let folder = with_kernel();
    for name in ["fit.ir", "fit.spv", "fit.spvasm"] {
        let bytes = folder.succeed(&format!("compile {name} --target vulkan1.2 -o -"));
        assert_valid(&from_bytes(&bytes).unwrap(), &spirvgen::Target::VULKAN_1_2);
        assert_eq!(folder.succeed(&format!("compile --target vulkan1.2 -o - <{name}")), bytes);
    }
    folder.write("empty.ir", "\n");
    assert!(folder.fail(1, "compile empty.ir --target vulkan1.2").contains("empty.ir is empty"));
    folder.write("bare", "%uint = OpTypeInt 32 0\n%seven = OpSpecConstant %uint 7");
    assert!(folder.print("lift bare").contains("SpecConstant 7"));
}

#[test]
fn the_flags_of_a_target_take_effect() {
    let folder = with_kernel();
    assert!(folder.print("lift fit.ir --target opencl3.0").contains("%old"));
    assert!(!folder.print("lift fit.ir --target opencl3.0 --strip").contains("%old"));
    assert!(folder.fail(1, "compile fit.ir --target vulkan1.3 --without Shader").contains("Shader"));
    assert!(folder.fail(2, "compile fit.ir --target vulkan1.3 --with Int8,Flaot16").contains("`Float16`?"));
    assert!(folder.fail(2, "compile fit.ir").contains("--target"));
    assert!(folder.fail(2, "lift fit.ir --strip").contains("--target"));
}

#[test]
fn several_errors_are_shown_on_their_lines_and_the_output_is_left_alone() {
    let folder = with_kernel();
    let before = folder.read("fit.spv");
    folder.write("bad.ir", KERNEL.replace("Load", "Laod").replace("Branch ^done", "Branch ^dome"));
    let message = folder.fail(1, "compile bad.ir --target vulkan1.3 -o fit.spv");
    for part in ["bad.ir:3:12", "%old = Laod %data", "`Load`?", "bad.ir:8:12", "`^done`?"] {
        assert!(message.contains(part), "{part}\n{message}");
    }
    assert_eq!((message.matches("error").count(), folder.read("fit.spv")), (2, before));
}

#[test]
fn an_error_from_compiling_is_shown_in_the_assembly_or_by_its_offset() {
    let folder = with_kernel();
    let text = String::from_utf8(folder.read("fit.spvasm")).unwrap().replace("OpUGreaterThan", "OpFOrdGreaterThan");
    let line = text.lines().position(|line| line.contains("OpFOrd")).unwrap() + 1;
    folder.write("bad.spvasm", text);
    let message = folder.fail(1, "compile bad.spvasm --target vulkan1.3");
    assert!(message.contains(&format!("bad.spvasm:{line}:")) && message.contains("= OpFOrdGreaterThan"), "{message}");
    folder.succeed("asm bad.spvasm -o bad.spv");
    assert!(folder.fail(1, "compile bad.spv --target vulkan1.3").contains("at byte"));
}

#[test]
fn why_names_the_instruction_behind_a_capability() {
    let reasons = with_kernel().print("compile fit.ir --target vulkan1.3 --why");
    assert!(reasons.lines().any(|line| line.starts_with("Int64: ") && line.contains("at fit.ir:")), "{reasons}");
}

#[test]
fn lifted_text_compiles_to_the_same_bytes() {
    let folder = with_kernel();
    folder.succeed("lift fit.spv -o lifted.ir");
    let [direct, by_text] =
        ["fit.spv", "lifted.ir"].map(|name| folder.succeed(&format!("compile {name} -t spv1.5 -o -")));
    assert_eq!(direct, by_text);
}

#[test]
fn a_graph_has_merges_only_after_lowering() {
    let folder = with_kernel();
    assert!(!folder.print("lift fit.ir --dot").contains("dashed"));
    assert!(folder.print("lift fit.ir --dot --function fit --target vulkan1.3").contains("dashed"));
    assert!(folder.fail(1, "lift fit.ir --dot --function fitt").contains("did you mean `fit`?"));
}

#[test]
fn reflection_says_where_parameters_go_and_what_the_device_needs() {
    let folder = with_kernel();
    let plain = reflection(&folder, "fit.ir");
    let members = json!([
        {"name": "low", "type": "f32", "offset": 0},
        {"name": "steps", "type": "u8", "offset": 4},
        {"name": "high", "type": "f64", "offset": 8},
    ]);
    assert_eq!(plain["types"]["Range"], json!({"kind": "struct", "members": members, "size": 16}));
    assert_eq!((&plain["entry_points"][0]["workgroup_size"], &plain["needs"]), (&json!([64, 1, 1]), &Value::Null));

    let vulkan = reflection(&folder, "fit.ir --target vulkan1.3");
    let placements: Vec<_> =
        (0..2).map(|index| vulkan["entry_points"][0]["parameters"][index]["placement"].clone()).collect();
    assert_eq!(
        placements,
        [json!({"kind": "binding", "set": 0, "binding": 0}), json!({"kind": "push_constant", "offset": 0})]
    );
    assert_eq!(vulkan["bindings"][0]["descriptor"], "StorageBuffer");
    assert!(vulkan["needs"]["features"].to_string().contains("shaderInt64"));
    assert_eq!(reflection(&folder, "fit.spv")["needs"], vulkan["needs"]);
    assert_eq!(reflection(&folder, "fit.ir --target opencl3.0")["needs"]["api"], "opencl");
}

#[test]
fn names_and_defaults_survive_as_json() {
    let folder = Folder::new();
    folder.write("odd.ir", "%\"a\\\"\\n\\\\\" = SpecConstant -3i16 [SpecId 4]\n%b: f32 = SpecConstant inf [SpecId 5]");
    let expected = json!([
        {"id": 4, "name": "a\"\n\\", "type": "i16", "default": -3, "default_bits": 0xFFFD},
        {"id": 5, "name": "b", "type": "f32", "default_bits": 0x7F80_0000},
    ]);
    assert_eq!(reflection(&folder, "odd.ir")["specialization_constants"], expected);
}

#[test]
fn linking_joins_forms_and_shows_an_error_in_its_own_file() {
    let folder = Folder::new();
    let head = |linkage: &str| format!("fn @seed() -> u32 [LinkageAttributes \"seed\" {linkage}]");
    let kernel = "kernel @main(%out: ptr<CrossWorkgroup, u32>) { %x = FunctionCall @seed; Store %out %x; Return }";
    folder.write("seed.ir", head("Export") + " { ReturnValue 42 }");
    folder.write("main.ir", format!("{kernel}\n{}", head("Import")));
    folder.succeed("compile seed.ir --target opencl1.2 -o seed.spv");
    assert_valid(&from_bytes(&folder.succeed("link main.ir seed.spv -o -")).unwrap(), &spirvgen::Target::OPENCL_1_2);
    folder.succeed("link main.ir seed.ir -o both.ir");
    assert!(folder.print("lift both.ir --target vulkan1.3").contains("42"));

    let message = folder.fail(1, "link in.spv main.ir");
    assert!(message.contains("an import of `seed`") && message.contains("main.ir:2:1"), "{message}");
    folder.succeed("link main.ir --allow-partial-linkage");
    assert_eq!(folder.fail(1, "link gone.ir lost.ir").matches("cannot read").count(), 2);
}
