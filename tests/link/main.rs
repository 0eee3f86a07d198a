//! Linking.

use spirvgen::assembly::assemble;
use spirvgen::lift::lift;
use spirvgen::link::Linker;
use spirvgen::reflect::{Count, reflect};
use spirvgen::{Error, ErrorKind, Module, Result, Target};
use spirvgen_testkit::{check_each, compile_valid, corpus_files, listing, parse};

fn linker(modules: &[Module]) -> Linker<'_> {
    ["a", "b", "c"].into_iter().zip(modules).fold(Linker::new(), |linker, (name, module)| linker.input(name, module))
}

fn link(texts: &[&str]) -> Result<Module> {
    linker(&texts.iter().map(|text| parse(text)).collect::<Vec<_>>()).link()
}

/// The disassembly of the linked module, which must be valid and survive being printed.
#[track_caller]
fn output(texts: &[&str], target: Target) -> String {
    let linked = link(texts).unwrap_or_else(|error| panic!("{error}"));
    let compiled = compile_valid(&linked, &target);
    assert_eq!(parse(&linked.to_string()).compile(&target).unwrap(), compiled);
    listing(compiled.words())
}

#[track_caller]
fn refusal(texts: &[&str]) -> Error {
    let error = link(texts).map(drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Link, "{error}");
    error
}

const SQUARE: &str = r#"fn @square(%x: f32) -> f32 [LinkageAttributes "square" Export] {
    %y = FMul %x %x
    ReturnValue %y
}"#;
const CALLER: &str = r#"%cell = Variable Workgroup f32
fn @square(%x: f32) -> f32 [LinkageAttributes "square" Import]
entry GLCompute @main
fn @main() [LocalSize 1 1 1] { %y = FunctionCall @square 3; Store %cell %y; Return }"#;

fn array_symbol(length: u32, linkage: &str) -> Module {
    let text = format!(
        "OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
        OpDecorate %tile LinkageAttributes \"tile\" {linkage}
        %uint = OpTypeInt 32 0  %length = OpConstant %uint {length}  %array = OpTypeArray %uint %length
        %pointer = OpTypePointer Workgroup %array  %tile = OpVariable %pointer Workgroup
        %reader = OpTypeFunction %array
        %read = OpFunction %array None %reader  %entry = OpLabel  %all = OpLoad %array %tile  OpReturnValue %all
        OpFunctionEnd"
    );
    lift(&assemble(&text, &Default::default()).unwrap()).unwrap()
}

#[test]
fn link_array_typed_symbol() {
    let modules = [array_symbol(12, "Export"), array_symbol(12, "Import"), array_symbol(13, "Import")];
    let linked = linker(&modules[..2]).link().unwrap();
    assert_eq!(linked.to_string().matches("Load %0").count(), 2, "{linked}");
    let output = listing(compile_valid(&linked, &Target::SPV_1_3).words());
    assert_eq!([output.matches("OpVariable").count(), output.matches("OpTypeArray").count()], [1, 1]);

    let error = linker(&modules).link().unwrap_err();
    let message = "found `tile` as `ptr<Workgroup, [u32; 13]>` in c, needed `ptr<Workgroup, [u32; 12]>` in a";
    assert!(error.message().starts_with(message), "{error}");
    let (input, error) = linker(&modules).locate(&error).unwrap();
    assert_eq!((input, error.place().offset), (2, modules[2].origin(*modules[2].globals().last().unwrap())));
}

#[test]
fn a_call_reaches_its_export_in_either_order() {
    for texts in [[SQUARE, CALLER], [CALLER, SQUARE]] {
        let output = output(&texts, Target::VULKAN_1_3);
        assert!(output.contains("OpFMul") && !output.contains("Linkage"), "{output}");
    }
}

#[test]
fn exports_and_imports_are_kept_on_request() {
    let modules = [parse(CALLER), parse(SQUARE)];
    let library = linker(&modules).keep_exports(true).link().unwrap();
    assert!(listing(compile_valid(&library, &Target::SPV_1_0).words()).contains("\"square\" Export"));
    let partial = linker(&modules[..1]).keep_imports(true).link().unwrap();
    assert!(listing(compile_valid(&partial, &Target::SPV_1_0).words()).contains("\"square\" Import"));
    compile_valid(&linker(&[partial, parse(SQUARE)]).link().unwrap(), &Target::VULKAN_1_0);
}

#[test]
fn only_an_import_that_is_used_needs_an_export() {
    assert_eq!(refusal(&[CALLER]).message(), "found an import of `square` in a, needed an export of it");
    let unused = r#"fn @cube(%x: f32) -> f32 [LinkageAttributes "cube" Import]
        %table = Variable Private u32 [LinkageAttributes "table" Import]"#;
    assert!(!output(&[CALLER, SQUARE, unused], Target::VULKAN_1_3).contains("cube"));
}

#[test]
fn each_symbol_at_fault_is_named() {
    let error = refusal(&[SQUARE, SQUARE, &CALLER.replace("%x: f32", "%x: f64")]);
    let messages: Vec<_> = error.all().map(Error::message).collect();
    let mismatch = "found `square` as `fn(f64) -> f32` in c, needed `fn(f32) -> f32` in a; `f64` is `f32` there";
    assert_eq!(messages, ["found a second export of `square` in b, needed only that in a", mismatch]);

    let variable = r#"%square = Variable Private f32 [LinkageAttributes "square" Export]"#;
    assert!(refusal(&[CALLER, variable]).message().ends_with("needed `ptr<Private, f32>` in b"));
    assert!(
        refusal(&[CALLER, CALLER, SQUARE]).message().starts_with("found a second GLCompute entry point `main` in b")
    );
}

#[test]
fn one_of_several_inline_definitions_is_kept_and_an_export_wins() {
    let inline = SQUARE.replace("Export", "LinkOnceODR").replace("FMul", "FAdd");
    let inline = format!("Extension \"SPV_KHR_linkonce_odr\"\n{inline}");
    assert!(!output(&[&inline, CALLER], Target::VULKAN_1_3).contains("linkonce"));
    assert_eq!(output(&[&inline, CALLER, &inline], Target::VULKAN_1_3).matches("OpFAdd").count(), 1);
    assert!(!output(&[&inline, CALLER, SQUARE], Target::VULKAN_1_3).contains("OpFAdd"));
}

fn list_library(node: &str) -> String {
    format!(
        r#"MemoryModel Physical64 OpenCL
        type $Node = {node}
        fn @next(%node: ptr<CrossWorkgroup, $Node>) -> $Node [LinkageAttributes "next" Export] {{
            %whole = Load %node; %link = CompositeExtract %whole 1; %next = Load %link
            ReturnValue %next
        }}"#
    )
}

/// Its list is unrolled once, has other names, and uses a constant of another type for the length.
const LIST_USER: &str = r#"MemoryModel Physical64 OpenCL
    type $Odd = {[u32; 2u64], ptr<CrossWorkgroup, $Even>}
    type $Even = {[u32; 2u64], ptr<CrossWorkgroup, $Odd>}
    fn @next(%node: ptr<CrossWorkgroup, $Odd>) -> $Even [LinkageAttributes "next" Import]
    kernel @step(%node: ptr<CrossWorkgroup, $Odd>, %out: ptr<CrossWorkgroup, $Even>) {
        %next = FunctionCall @next %node; Store %out %next
        Return
    }"#;

#[test]
fn types_match_by_structure_whatever_their_names() {
    let library = list_library("{keys: [u32; 2], next: ptr<CrossWorkgroup, $Node>}");
    for texts in [[&library, LIST_USER], [LIST_USER, &library]] {
        assert_eq!(output(&texts, Target::OPENCL_2_2).matches("OpTypeStruct").count(), 1);
    }
}

#[test]
fn decorations_are_part_of_the_structure() {
    let packed = list_library("{[u32; 2], ptr<CrossWorkgroup, $Node>} [CPacked]");
    assert!(refusal(&[&packed, LIST_USER]).message().starts_with("found `next` as"));
    let symbol = |members: &str, linkage: &str| {
        format!(
            "type $Pair = {{u32, u32}} [{members}]\n%pair = Variable Private $Pair [LinkageAttributes \"pair\" {linkage}]"
        )
    };
    let export = symbol("MemberDecorate 0 Offset 0, MemberDecorate 1 Offset 4", "Export");
    link(&[&export, &symbol("MemberDecorate 1 Offset 4, MemberDecorate 0 Offset 0", "Import")]).unwrap();
    let error = refusal(&[&export, &symbol("MemberDecorate 0 Offset 0, MemberDecorate 1 Offset 8", "Import")]);
    assert!(error.message().ends_with("`$Pair` has other decorations or members there"), "{error}");
}

#[test]
fn a_length_may_be_the_same_specialization_constant() {
    let symbol = |id: u32, linkage: &str| {
        format!(
            "%n = SpecConstant 4u32 [SpecId {id}]\n%more: u32 = SpecConstantOp IAdd %n 1
            %tile = Variable Workgroup [f32; %more] [LinkageAttributes \"tile\" {linkage}]"
        )
    };
    assert_eq!(output(&[&symbol(1, "Import"), &symbol(1, "Export")], Target::SPV_1_3).matches("SpecId").count(), 1);
    refusal(&[&symbol(1, "Export"), &symbol(2, "Import")]);
}

#[test]
fn built_ins_and_push_constants_are_shared() {
    let globals = "type $Push [Block] = {u32 [Offset 0]}\n%push = Variable PushConstant $Push
        %index = Variable Input u32 [BuiltIn LocalInvocationIndex]\n";
    let reads = "{ %i = Load %index; %p = Load %push;";
    let [library, caller] = [SQUARE, CALLER].map(|text| format!("{globals}{}", text.replace('{', reads)));
    assert_eq!(output(&[&library, &caller], Target::VULKAN_1_3).matches("OpVariable").count(), 3);
}

#[test]
fn memory_models_must_agree() {
    let model = |operands: &str| format!("MemoryModel {operands}");
    let [logical, physical, kernel] =
        ["Logical GLSL450", "PhysicalStorageBuffer64 GLSL450", "Physical64 OpenCL"].map(model);
    for texts in [[&*logical, &*physical], [&*physical, &*logical]] {
        assert_eq!(link(&texts).unwrap().to_string(), parse(&physical).to_string());
    }
    let message = "found `MemoryModel Physical64 OpenCL` in b, needed `MemoryModel Logical GLSL450` in a";
    assert_eq!(refusal(&[&logical, &kernel]).message(), message);
}

#[test]
fn a_workgroup_size_constant_stays_with_its_own_entry_points() {
    let shader = |name: &str, size: &str| {
        format!("{size}\nentry GLCompute @{name}\nfn @{name}() [LocalSize 2 1 1] {{ Return }}")
    };
    let fixed = shader("fixed", "%size: vec3<u32> = ConstantComposite 8 1 1 [BuiltIn WorkgroupSize]");
    let open =
        "%x = SpecConstant 4u32 [SpecId 7]\n%size: vec3<u32> = SpecConstantComposite %x 1 1 [BuiltIn WorkgroupSize]";
    let linked = link(&[&fixed, &shader("plain", ""), &shader("open", open)]).unwrap();
    let found = reflect(&lift(compile_valid(&linked, &Target::VULKAN_1_3).words()).unwrap());
    let widths: Vec<_> = found.entry_points.iter().map(|entry| entry.workgroup_size.unwrap()[0]).collect();
    assert_eq!(widths, [Count::Fixed(8), Count::Fixed(2), Count::Specialized { id: 7, default: 4 }]);
}

#[test]
fn a_constant_that_depends_on_itself_is_refused() {
    let error = link(&["%a: u32 = SpecConstantOp IAdd %b 1u32\n%b: u32 = SpecConstantOp IAdd %a 1u32"]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Definition);
}

#[test]
fn long_chains_of_types_and_many_symbols_link() {
    let side = |linkage: &str| {
        let level = |n: u32| format!("type $T{} = {{$T{n}, $T{n}}}\n", n + 1);
        let symbol = |n: u32| format!("%v{n} = Variable Private $T5000 [LinkageAttributes \"v{n}\" {linkage}]\n");
        format!("type $T0 = u32\n{}", (0..5000).map(level).chain((0..5000).map(symbol)).collect::<String>())
    };
    assert_eq!(link(&[&side("Import"), &side("Export")]).unwrap().globals().len(), 5000);
}

#[test]
fn linking_a_module_alone_changes_nothing() {
    check_each(&corpus_files(), |file| {
        let modules = [lift(&file.words).unwrap()];
        let linked =
            linker(&modules).keep_exports(true).keep_imports(true).link().map_err(|error| error.to_string())?;
        let length = |module: &Module| module.compile(&file.spirv).map(|compiled| compiled.words().len());
        match (reflect(&linked) == reflect(&modules[0]), length(&linked), length(&modules[0])) {
            // A `Linkage` capability that nothing needs is dropped.
            (true, Ok(after), Ok(before)) if before == after || before == after + 2 => Ok(()),
            other => Err(format!("{other:?}")),
        }
    });
}
