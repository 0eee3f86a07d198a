//! What a stage may not do, and where the error points.

use spirvgen::spirv::{BuiltIn, StorageClass};
use spirvgen::{ErrorKind, Module, Target, Type};
use spirvgen_testkit::{compile_valid, parse};

use crate::VULKAN;

/// Each module has `// here` on the line that its error must name, and the message after that.
const WRONG: &[&str] = &[
    "entry Vertex @main
     fn @main() { FunctionCall @outer \n Return }
     fn @outer() { FunctionCall @inner \n Return }
     fn @inner() { Kill // here: found `Kill` in the Vertex entry point \"main\", needed the stage Fragment
     }",
    "entry Vertex @main
     fn @main() {
         %x = global_id 0 // here: found `global_id` in the Vertex entry point
         Return }",
    "%shared = Variable Workgroup u32
     entry Fragment @main
     fn @main() {
         Store %shared 1 // here: found the storage class Workgroup in the Fragment entry point
         Return }",
    "entry Fragment @main
     fn @main() {
         ControlBarrier Workgroup Workgroup AcquireRelease|WorkgroupMemory // here: found the scope Workgroup in
         Return }",
    "%at = Variable Input vec4<f32> [BuiltIn FragCoord]
     entry Vertex @main
     fn @main() {
         %x = Load %at // here: found the Input FragCoord in the Vertex entry point \"main\", needed the stage Fragment
         Return }",
    "type $Block = {position: vec4<f32> [BuiltIn Position]} [Block]
     %block = Variable Output $Block
     entry Fragment @main
     fn @main() {
         %at = AccessChain %block 0u32 // here: found the Output Position in the Fragment entry point
         Return }",
    "%at = Variable Output vec3<f32> [BuiltIn Position] // here: found `vec3<f32>`, needed `vec4<f32>` for Position
     entry Vertex @main
     fn @main() { Return }",
    "entry Vertex @main
     fn @main() [LocalSize 1 1 1] { Return } // here: found the mode LocalSize on the Vertex entry point",
    "entry Fragment @main
     fn @main() [OriginLowerLeft] { Return } // here: OriginLowerLeft on the Fragment entry point \"main\", needed none",
    "entry Fragment @main
     fn @main() [DepthLess, DepthGreater] { Return } // here: found DepthGreater and DepthLess on",
    "entry Geometry @main
     fn @main() [Triangles] { Return } // here: needed the mode OutputPoints or OutputLineStrip or OutputTriangleStrip",
    "%at = Variable Input vec4<f32> [BuiltIn Position] // here: needed `[vec4<f32>; N]` for Position
     entry TessellationControl @main
     fn @main() { %a = Load %at \n Return }",
    "%at = Variable Private vec4<f32> [BuiltIn Position] // here: needed Input or Output
     entry Vertex @main
     fn @main() { %a = Load %at \n Return }",
    "%late = Variable Input vec4<f32> [Location 0, Component 2] // here: fits its location from component 2 on
     entry Vertex @main
     fn @main() { %a = Load %late \n Return }",
    "%out = Variable Output [f32; 1] [Location 0]
     entry MeshEXT @main
     fn @main() [LocalSize 1 1 1, OutputPoints, OutputVertices 1, OutputPrimitivesEXT 1] {
         %a = Load %out // here: found `Load` on the storage class Output in the MeshEXT entry point
         Return }",
    "%hit = Variable HitAttributeKHR f32
     entry ClosestHitKHR @main
     fn @main() {
         Store %hit 1 // here: needed only loads from it
         Return }",
    "entry GLCompute @main
     fn @main() [LocalSize 2 3 1, DerivativeGroupQuadsKHR] { Return } // here: needed an even workgroup size",
    "entry Geometry @main
     fn @main() [Triangles, OutputPoints, OutputVertices 0] { Return } // here: needed a count above 0",
    "entry GLCompute @main
     fn @main() { Return } // here: needed the mode LocalSize",
    "entry GLCompute @main
     fn @main() [LocalSize 2 2 1] { FunctionCall @slope \n Return }
     fn @slope() {
         %x = DPdx 1f32 // here: found `DPdx` in the GLCompute entry point \"main\", needed the mode DerivativeGroupQuadsKHR
         Return }",
    "%color = Variable Output f32 // here: needed a Location or a BuiltIn
     entry Fragment @main
     fn @main() { Store %color 1 \n Return }",
    "%flag = Variable Output bool [Location 0] // here: found `bool`, needed numbers
     entry Vertex @main
     fn @main() { Store %flag true \n Return }",
    "%wide = Variable Input mat3<vec4<f32>> [Location 1]
     %late = Variable Input f32 [Location 3, Component 2] // here: found both `%wide` and `%late` at location 3
     entry Vertex @main
     fn @main() { %a = Load %wide \n FunctionCall @read \n Return }
     fn @read() { %b = Load %late \n Return }",
    "%one = Variable Input u32 [BuiltIn VertexIndex]
     %two = Variable Input i32 [BuiltIn VertexIndex] // here: found both `%one` and `%two` as VertexIndex
     entry Vertex @main
     fn @main() { %a = Load %one \n %b = Load %two \n Return }",
    "%one = Variable IncomingRayPayloadKHR f32
     %two = Variable IncomingRayPayloadKHR f32 // here: in the storage class IncomingRayPayloadKHR
     entry MissKHR @main
     fn @main() { CopyMemory %one %two \n Return }",
    "%uv = Variable Input f32 [Location 0] // here: needed an array, with an element for each vertex
     entry TessellationControl @main
     fn @main() { %a = Load %uv \n Return }",
    "%uv = Variable Input f32 [Location 0, Flat] // here: found Flat on an Input of the stage Vertex
     entry Vertex @main
     fn @main() { %a = Load %uv \n Return }",
    "%both = Variable Input {f32, u32} [Location 0] // here: needed Flat on that member
     entry Fragment @main
     fn @main() { %a = Load %both \n Return }",
    "%many = Variable Input [[f32; 65536]; 65536] [Location 0] // here: MAX_INTERFACE_PARTS
     entry Vertex @main
     fn @main() { %a = AccessChain %many 0u32 \n Return }",
    "%view = Variable Input u32 [BuiltIn ViewIndex]
     entry Vertex @vertex
     entry Fragment @fragment
     fn @vertex() { FunctionCall @read \n Return }
     fn @fragment() { FunctionCall @read \n Return }
     fn @read() {
         %a = Load %view // here: needed a function for each
         Return }",
    "kernel @main() [LocalSize 1 1 1] {
         printf \"%d and %d\" 1u32 // here: found 1 arguments, needed 2 for the format
         Return }",
    "kernel @main() [LocalSize 1 1 1] {
         printf \"%f\" 1u32 // here: needed floats of up to 64 bits for `%f`
         Return }",
    "kernel @main() [LocalSize 1 1 1] {
         printf \"%lu é\" 1u64 // here: found \"%lu\" in the format
         Return }",
];

#[test]
fn each_mistake_is_an_error_at_its_line() {
    let mut failures = Vec::new();
    for text in WRONG {
        let marked = (1..).zip(text.lines()).find_map(|(number, line)| Some((number, line.split_once("// here: ")?.1)));
        let (line, message) = marked.unwrap();
        match text.parse::<Module>().and_then(|module| module.compile(&VULKAN)).map_err(|error| error.in_text(text)) {
            Err(error)
                if error.message().contains(message) && error.place().line_column.is_some_and(|at| at.0 == line) => {}
            outcome => failures.push(format!("{text}\ngave: {:?}", outcome.err().map(|error| error.to_string()))),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn what_no_wrong_stage_reaches_is_no_mistake() {
    let module = parse(
        "%unused = Variable Output f32
         %low = Variable Output [vec2<f32>; 2] [Location 0]
         %high = Variable Output [vec2<f32>; 2] [Location 0, Component 2]
         %color = Variable Output f32 [Location 0]
         entry Vertex @vertex
         entry Fragment @fragment
         fn @vertex() { %a = AccessChain %low 0u32 \n %b = AccessChain %high 0u32 \n Return }
         fn @fragment() { Store %color 1 \n FunctionCall @drop \n Return }
         fn @drop() { Kill }
         fn @uncalled() { EmitVertex \n Return }",
    );
    compile_valid(&module, &VULKAN);
}

#[test]
fn only_vulkan_has_its_own_rules() {
    let module = parse(
        "%color = Variable Output f32 \n entry Fragment @main \n fn @main() [OriginLowerLeft] { Store %color 1 \n Return }",
    );
    compile_valid(&module, &Target::SPV_1_3);
}

#[test]
fn one_wrong_entry_point_among_a_thousand_over_a_deep_chain_is_named() {
    let mut module = Module::new();
    let mut last = module.function("deepest", Type::VOID);
    last.demote_to_helper_invocation();
    last.ret();
    let mut callee = last.id();
    for _ in 0..20_000 {
        let mut helper = module.function("", Type::VOID);
        helper.call(callee, &[]);
        helper.ret();
        callee = helper.id();
    }
    for index in 0..1000 {
        let name = format!("shader{index}");
        let mut shader = if index == 617 { module.vertex(&name) } else { module.fragment(&name) };
        shader.call(callee, &[]);
        shader.ret();
    }
    let error = module.compile(&VULKAN).unwrap_err();
    assert_eq!((error.kind(), error.place().function.as_deref()), (ErrorKind::Misplaced, Some("deepest")));
    assert!(error.message().contains("Vertex entry point \"shader617\""), "{error}");
}

#[test]
fn a_helper_that_is_misused_keeps_its_mistake() {
    let mistake = |build: fn(&mut spirvgen::Builder, spirvgen::Value) -> spirvgen::Value| {
        let mut module = Module::new();
        let mut f = module.fragment("main");
        let pair = f.f32_vector([1.0, 2.0]);
        let result = build(&mut f, pair);
        f.output(0, result);
        f.ret();
        module.compile(&VULKAN).unwrap_err().to_string()
    };
    assert!(
        mistake(|f, pair| f.swizzle(pair, "xz")).contains("found \"xz\", needed letters for the lanes of `vec2<f32>`")
    );
    assert!(mistake(|f, pair| f.sample(pair, pair)).contains("needed an image"));
    assert!(mistake(|f, _| f.vector(&[])).contains("needed a number or a bool"));
    assert!(mistake(|f, pair| f.matrix(&[pair])).contains("2 to 4 columns"));
    assert!(mistake(|f, _| f.built_in_variable(StorageClass::Input, BuiltIn::WorkDim)).contains("found WorkDim"));
}

#[test]
fn an_overlap_is_found_among_many_variables_that_helpers_share() {
    let compile = |clash: Option<u32>| {
        let mut module = Module::new();
        let mut readers = || -> Vec<_> {
            let reader = |location| {
                let mut helper = module.function("", Type::VOID);
                helper.input(location, Type::F32);
                helper.ret();
                helper.id()
            };
            (0..50).map(reader).collect()
        };
        let (ones, others) = (readers(), readers());
        let extra = clash.map(|location| ones[location as usize]);
        for (name, helpers, extra) in [("one", &ones, None), ("other", &others, extra)] {
            let mut shader = module.fragment(name);
            helpers.iter().copied().chain(extra).for_each(|helper| _ = shader.call(helper, &[]));
            shader.ret();
        }
        module.compile(&VULKAN).map(drop)
    };
    assert_eq!(compile(None), Ok(()));
    for location in [0, 31, 32, 49] {
        let error = compile(Some(location)).unwrap_err();
        assert!(
            error.message().contains(&format!("at location {location} in the Fragment entry point \"other\"")),
            "{error}"
        );
    }
}
