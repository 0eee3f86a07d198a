//! `printf`, descriptions for debuggers, and stripping.

use std::io::Write;
use std::process::Command;

use spirvgen::assembly::assemble;
use spirvgen::lift::lift;
use spirvgen::spirv::{Dim, Op, shader_debug_info_100 as debug};
use spirvgen::{Module, Target, Type};
use spirvgen_runner::opencl::{Device, Range};
use spirvgen_testkit::{compile_valid, has_tools, parse};

use crate::{TIMEOUT, VULKAN, assembly};

const PRINTS: &str = r#"
kernel @main() [LocalSize 1 1 1] {
    printf "<%d %u %x|%d %u|%d %u|%d|100%%>" -7i32 4000000000u32 255u32 255u8 -1i16 -5000000000i64 5000000000u64 true
    printf "<%5.2f|%4d|%04X|%.1e|é>" 1.5f32 12i32 171u32 1250.5f64
    printf "<(%.1f) (%u) (%g)>" vec3<f32>(1, 2.5, -3) vec2<u8>(1, 200) vec2<f64>(0.5, 1e100)
    Return
}"#;
const PRINTED: &str = "<-7 4000000000 ff|-1 65535|-5000000000 5000000000|1|100%>< 1.50|  12|00AB|1.3e+03|é><(1.0, 2.5, -3.0) (1, 200) (0.5, 1e+100)>";

/// What the running test prints in a process of its own, in which it runs `body`. Drivers print to standard output.
fn printed_by(driver: &str, settings: &[(&str, &str)], body: impl FnOnce()) -> Option<String> {
    const IS_CHILD: &str = "SPIRVGEN_PRINTING_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        std::io::stdout().flush().unwrap();
        body();
        return None;
    }
    has_tools(driver).then(|| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
        let output = child.env(IS_CHILD, "1").envs(settings.iter().copied()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    })
}

#[test]
fn printf_prints_on_pocl() {
    let compiled = compile_valid(&parse(PRINTS), &Target::OPENCL_3_0);
    let printed = printed_by("PoCL", &[], || {
        // SAFETY: the module is valid, and touches no memory.
        let program = unsafe { Device::open().unwrap().program(compiled.words(), &[]) }.unwrap();
        program.run("main", &[], Range { global: &[1], local: Some(&[1]) }, TIMEOUT).unwrap();
    });
    printed.inspect(|printed| assert!(printed.contains(PRINTED), "{printed}"));
}

#[test]
fn printf_prints_the_same_through_the_validation_layer() {
    use spirvgen_runner::{Arguments, Device, DeviceKind, Options};
    let module = parse(PRINTS);
    let settings = [
        ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
        ("VK_LAYER_PRINTF_ONLY_PRESET", "1"),
        ("VK_LAYER_PRINTF_TO_STDOUT", "1"),
    ];
    let printed = printed_by("lavapipe", &settings, || {
        // SAFETY: the module touches no memory.
        let device = unsafe { Device::open(DeviceKind::Vulkan, Options::default()) }.unwrap();
        device.run(&module, "main", [1; 3], Arguments::new()).unwrap();
    });
    printed.inspect(|printed| assert!(printed.contains(PRINTED), "{printed}"));
}

#[test]
fn printf_prints_the_same_in_the_interpreter() {
    use spirvgen_runner::{Arguments, Device};
    let report = Device::interpreter().run(&parse(PRINTS), "main", [1; 3], Arguments::new()).unwrap();
    assert_eq!(report.printed, PRINTED);
}

#[test]
fn debug_printf_survives() {
    let text = r#"
        OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        %set = OpExtInstImport "NonSemantic.DebugPrintf"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %format = OpString "%u then %u"
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %seven = OpConstant %uint 7
        %five = OpConstant %uint 5
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %unused = OpExtInst %void %set 1 %format %five %seven
        OpReturn
        OpFunctionEnd"#;
    let undeclared = text.replace("OpExtension \"SPV_KHR_non_semantic_info\"", "");
    for (text, target, declares) in
        [(text, Target::VULKAN_1_1, true), (&undeclared, Target::VULKAN_1_1, true), (&undeclared, VULKAN, false)]
    {
        let module = lift(&assemble(text, &Default::default()).unwrap()).unwrap();
        let output = assembly(&module, &target);
        let format = output.lines().find_map(|line| line.trim().strip_suffix(" = OpString \"%u then %u\"")).unwrap();
        assert!(output.contains(&format!(" {format} %uint_5 %uint_7\n")), "{output}");
        assert_eq!(output.contains("SPV_KHR_non_semantic_info"), declares);
        assert!(!assembly(&module, &target.stripped()).contains("Ext"));
    }
}

/// A kernel with a loop and a helper. With a `source`, it also says all that a debugger can be told.
fn summing(source: Option<&str>) -> Module {
    let mut module = Module::new();
    let file = source.map(|text| module.source_file("sum.c", Some(text)));
    let describe = |builder: &mut spirvgen::Builder, line, name, value| {
        if let Some(file) = file {
            builder.line(file, line, 500);
            builder.debug_variable(name, value);
        }
    };
    let mut twice = module.function("", Type::U32);
    let x = twice.param(Type::U32);
    file.inspect(|&file| twice.debug_function("twice", file, 1));
    describe(&mut twice, 1, "x", x);
    let sum = twice.add(x, x);
    twice.ret_value(sum);
    let twice = twice.id();

    let mut k = module.kernel("sum", [1, 1, 1]);
    let (out, count, zero) = (k.buffer(Type::U32), k.param(Type::U32), k.u32(0));
    file.inspect(|&file| k.debug_function("sum", file, 2));
    let total = k.local(Type::U32);
    k.store(total, zero);
    for (name, value) in [("out", out), ("count", count), ("total", total)] {
        describe(&mut k, 2, name, value);
    }
    k.for_range(zero, count, |k, index, _| {
        describe(k, 3, "index", index);
        let (old, more) = (k.load(total), k.call(twice, &[index]));
        let new = k.add(old, more);
        k.store(total, new);
        if file.is_some() {
            k.printf("%u\n", &[new]);
        }
    });
    let total = k.load(total);
    k.store(out, total);
    k.ret();
    module
}

const SOURCE: &str =
    "uint twice(uint x) { return x + x; }\r\nkernel sum(uint *out, uint count) { uint total = 0;\r\n\tfor (…) }";

#[test]
fn functions_lines_and_variables_are_described() {
    for target in [Target::VULKAN_1_1, VULKAN] {
        let text = assembly(&summing(Some(SOURCE)), &target);
        let count = |op: &str| text.matches(&format!(" {op} ")).count();
        assert_eq!(
            ["DebugFunction", "DebugFunctionDefinition", "DebugLocalVariable", "DebugDeclare", "DebugValue"].map(count),
            [2, 2, 4, 1, 3]
        );
        assert_eq!((count("DebugScope"), count("DebugLine")), (text.matches("OpLabel").count(), count("OpLine")));
        assert!(text.contains("OpName %twice \"twice\""), "{text}");
    }
    let text = assembly(&summing(Some(SOURCE)), &Target::OPENCL_1_2);
    assert!(text.contains("OpName %total") && text.contains("OpLine") && !text.contains("NonSemantic"), "{text}");
}

#[test]
fn a_described_kernel_computes_the_same() {
    use spirvgen_runner::{Arguments, Device, DeviceKind, Options};
    for (driver, kind) in [("lavapipe", DeviceKind::Vulkan), ("PoCL", DeviceKind::OpenCl)] {
        spirvgen_testkit::with_driver(driver, || {
            // SAFETY: the kernel writes one word.
            let device = unsafe { Device::open(kind, Options { validation: true, ..Options::default() }) }.unwrap();
            let mut total = [0_u32];
            device
                .run(&summing(Some(SOURCE)), "sum", [1; 3], Arguments::new().output(&mut total).value(5_u32))
                .unwrap();
            assert_eq!(total, [20]);
        });
    }
}

#[test]
fn a_stripped_module_is_the_one_that_was_never_described() {
    for target in [Target::VULKAN_1_1, VULKAN, Target::OPENCL_3_0].map(Target::stripped) {
        assert_eq!(assembly(&summing(Some(SOURCE)), &target), assembly(&summing(None), &target));
    }
}

#[test]
fn a_line_past_the_end_of_the_text_is_an_error() {
    let error = summing(Some("one\ntwo\n")).compile(&VULKAN).unwrap_err();
    assert_eq!(error.message(), "found line 3, needed one of the file's, from 1 to 2");
}

#[test]
fn a_long_text_is_split_between_characters_and_joins_again() {
    let source = format!("ab\nc\nd\n{}", "€".repeat(200_000));
    let output = lift(compile_valid(&summing(Some(&source)), &VULKAN).words()).unwrap();
    let is_text =
        |part: &&spirvgen::Value| [debug::DebugSource, debug::DebugSourceContinued].contains(&output.op(**part));
    let strings =
        output.globals().iter().filter(is_text).map(|&part| output.operands(part).last().unwrap().value().unwrap());
    let pieces: Vec<_> = strings.map(|string| output.text(output.operands(string)[0].text().unwrap())).collect();
    assert!(pieces.len() == 3 && pieces.concat() == source);
}

#[test]
fn a_variable_of_any_type_can_be_described() {
    let mut module = Module::new();
    let file = module.source_file("types.c", None);
    let (matrix, vec4) = (module.matrix_type(Type::F32, 2, 3), module.vector_type(Type::F32, 4));
    let (array, texture) = (module.array_type(vec4, 5), module.texture_type(Dim::Cube, Type::F32));
    let members = [("a", matrix), ("b", array), ("c", Type::I32)].map(|(name, ty)| spirvgen::ir::Member {
        name,
        ty,
        offset: None,
    });
    let record = module.named_struct("Record", &members);
    let (wide, long) = (module.int_type(128, false), module.vector_type(Type::F32, 7));
    let globals = [module.uniform_buffer(0, 0, record), module.resource(0, 1, texture)];
    let mut f = module.fragment("main");
    f.debug_function("main", file, 1);
    for ty in [Type::BOOL, Type::F64, Type::U8, record, wide, long] {
        let (value, local) = (f.null(ty), f.local(ty));
        f.debug_variable("value", value);
        f.debug_variable("local", local);
    }
    globals.into_iter().for_each(|global| f.debug_variable("global", global));
    f.inst(Op::Return, None, ());
    let text = assembly(&module, &VULKAN);
    assert_eq!(text.matches(" DebugGlobalVariable ").count(), 2);
    assert!(text.contains("OpString \"Record\"") && text.contains("DebugTypeMatrix"), "{text}");
}
