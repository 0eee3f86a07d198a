//! Known faults of producers are mended, for those producers only.

use spirvgen::lift::{Options, lift, lift_with};
use spirvgen::spirv::generator_name;
use spirvgen::{Module, Result, Target};
use spirvgen_testkit::{compile_valid, has_tools, listing};

use crate::producers::{glslang, optimized};
use crate::{lifted, shader, words_of};

const GLSLANG: &str = "Glslang Reference Front End";
const SHADERC: &str = "Shaderc over Glslang";
const TRANSLATOR: &str = "LLVM/SPIR-V Translator";

fn written_by(tool: &str, version: u32, text: &str) -> Result<Module> {
    let number = (0..100).find(|&number| generator_name(number).is_some_and(|name| name.ends_with(tool))).unwrap();
    let mut words = words_of(text);
    words[2] = u32::from(number) << 16 | version;
    lift(&words)
}

#[test]
fn an_early_glslang_barrier_gets_its_semantics() {
    let text =
        shader("", "%none = OpConstant %uint 0  %group = OpConstant %uint 2", "OpControlBarrier %group %one %none");
    let mended = "ControlBarrier Workgroup Workgroup AcquireRelease|WorkgroupMemory";
    for (tool, version, is_mended) in
        [(GLSLANG, 2, true), (SHADERC, 1, true), (GLSLANG, 3, false), (TRANSLATOR, 1, false)]
    {
        let module = written_by(tool, version, &text).unwrap();
        assert_eq!(module.to_string().contains(mended), is_mended, "{tool} {version}: {module}");
        compile_valid(&module, &Target::VULKAN_1_0);
    }
}

#[test]
fn a_return_after_mesh_tasks_is_dropped() {
    let text = shader("", "", "OpEmitMeshTasksEXT %one %one %one").replace("GLCompute", "TaskEXT");
    for tool in [GLSLANG, SHADERC] {
        let compiled = compile_valid(&written_by(tool, 10, &text).unwrap(), &Target::VULKAN_1_3);
        assert!(!listing(compiled.words()).contains("OpReturn"));
        assert!(written_by(tool, 11, &text).is_err());
    }
}

#[test]
fn an_undefined_workgroup_initializer_is_dropped() {
    let globals =
        "%any = OpUndef %uint  %pointer = OpTypePointer Workgroup %uint  %tile = OpVariable %pointer Workgroup %any";
    let text = shader("", globals, "OpStore %tile %one");
    let module = written_by(TRANSLATOR, 14, &text).unwrap();
    assert!(!module.to_string().contains("undef"));
    compile_valid(&module, &Target::VULKAN_1_3);
    assert!(written_by(GLSLANG, 11, &text).unwrap().to_string().contains("undef"));
}

#[test]
fn a_phi_may_list_an_edge_twice() {
    let body = "OpSwitch %one %join 1 %join  %join = OpLabel  %x = OpPhi %uint %one %entry %one %entry";
    lifted(&shader("", "", body)).verify().unwrap();
}

fn demoting(words: &[u32]) -> Module {
    let mut options = Options::default();
    options.kill_as_demote = true;
    lift_with(words, options).unwrap()
}

fn fragment(globals: &str, body: &str) -> Vec<u32> {
    let globals = format!("%bool = OpTypeBool  %flag = OpSpecConstantTrue %bool  {globals}");
    words_of(&shader("", &globals, body).replace("GLCompute", "Fragment").replace("LocalSize 1 1 1", "OriginUpperLeft"))
}

#[test]
fn a_demoted_invocation_goes_on_after_its_branch() {
    let words = fragment(
        "%array = OpTypeArray %uint %one  %to_array = OpTypePointer Private %array  %to_uint = OpTypePointer Private %uint
        %cells = OpVariable %to_array Private",
        "OpSelectionMerge %after None  OpBranchConditional %flag %killed %kept
        %killed = OpLabel  OpKill
        %kept = OpLabel  %index = OpISub %uint %one %one  %cell = OpAccessChain %to_uint %cells %index  OpBranch %after
        %after = OpLabel  %same = OpPhi %uint %index %kept  OpStore %cell %same",
    );
    assert!(lift(&words).unwrap().to_string().contains("Kill"));
    let module = demoting(&words);
    let blocks = module.blocks(module.entry_points()[0].function);
    assert_eq!(module.successors(blocks[1]).collect::<Vec<_>>(), [blocks[3]], "{module}");
    let output = listing(compile_valid(&module, &Target::VULKAN_1_1).words());
    assert!(output.contains("OpDemoteToHelperInvocation") && !output.contains("OpKill"), "{output}");
}

#[test]
fn a_demoted_invocation_with_nowhere_to_go_returns() {
    let words = fragment("", "OpKill  %never = OpLabel");
    let output = listing(compile_valid(&demoting(&words), &Target::VULKAN_1_3).words());
    assert!(
        output.split_once("OpDemoteToHelperInvocation").unwrap().1.trim_start().starts_with("OpReturn"),
        "{output}"
    );
}

#[test]
fn discards_from_hlsl_become_demotes() {
    if has_tools("glslang") {
        let plain = glslang("cutout.frag.hlsl", "vulkan1.0", &[]);
        for words in [optimized(&plain, "-O"), plain] {
            assert!(listing(&words).contains("OpKill"));
            assert!(!listing(compile_valid(&demoting(&words), &Target::VULKAN_1_1).words()).contains("OpKill"));
        }
    }
}
