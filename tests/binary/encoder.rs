//! What the encoder takes care of.

use spirvgen::ErrorKind;
use spirvgen::binary::{Decoder, Encoder, Header, Id, MAX_INSTRUCTION_WORDS};
use spirvgen::spirv::*;
use spirvgen_testkit::{has_tools, validate};

use crate::{ops, shader};

fn encoder() -> Encoder {
    Encoder::new(Version::V1_6)
}

#[test]
fn instructions_go_to_their_sections_and_the_module_is_valid() {
    let words = shader();
    let names: Vec<&str> = ops(&words).into_iter().map(Op::name).collect();
    let expected = "Capability Extension ExtInstImport MemoryModel EntryPoint ExecutionMode Source Name ModuleProcessed \
                    Decorate TypeVoid TypeFunction TypeFloat TypePointer TypePointer Variable Constant \
                    Function Label Variable ExtInst ExtInst Store Branch Label Return FunctionEnd";
    assert_eq!(names.join(" "), expected);
    if has_tools("spirv-val") {
        validate(&words, "vulkan1.1").unwrap();
    }
}

#[test]
fn equal_types_and_constants_get_one_id_and_use_up_no_other() {
    let mut encoder = encoder();
    let mut define_all = || {
        let (unsigned, signed) = (encoder.type_int(32, 0), encoder.type_int(32, 1));
        let (half, bfloat) = (encoder.type_float(16), encoder.type_float_with(16, FPEncoding::BFloat16KHR));
        let ones = [unsigned, signed].map(|ty| encoder.constant(ty, 1));
        let many: Vec<Id> = (2..1000).map(|value| encoder.constant(unsigned, value)).collect();
        [vec![unsigned, signed, half, bfloat], ones.into(), many].concat()
    };
    let first = define_all();
    assert_eq!(define_all(), first);
    assert_eq!(first, (1..=1004).map(Id).collect::<Vec<_>>());
    let words = encoder.finish().unwrap();
    assert_eq!((ops(&words).len(), Header::read(&words).unwrap().bound), (1004, 1005));
}

#[test]
fn structs_specialization_constants_and_chosen_ids_are_always_new() {
    let mut encoder = encoder();
    let word = encoder.type_int(32, 0);
    assert_ne!(encoder.type_struct(&[word]), encoder.type_struct(&[word]));
    assert_ne!(encoder.spec_constant(word, 1), encoder.spec_constant(word, 1));
    let (array, other) = (encoder.type_runtime_array(word), encoder.id());
    assert_eq!(encoder.defining(other).type_runtime_array(word), other);
    assert_eq!(encoder.type_runtime_array(word), array);
}

#[test]
fn each_used_set_is_imported_once() {
    let mut encoder = encoder();
    let float = encoder.type_float(32);
    let value = encoder.undef(float);
    encoder.amd_gcn();
    for _ in 0..2 {
        encoder.glsl().sin(float, value);
        encoder.opencl().sin(float, value);
        encoder.instruction(glsl::Cos, float, &[value.0]);
    }
    assert_eq!(ops(&encoder.finish().unwrap()).into_iter().filter(|&op| op == Op::ExtInstImport).count(), 2);
}

#[test]
fn declared_functions_come_before_defined_ones() {
    let mut encoder = encoder();
    let void = encoder.type_void();
    let signature = encoder.type_function(void, &[]);
    let [first, declared, last] = [true, false, true].map(|has_body| {
        let function = encoder.function(void, FunctionControl::None, signature);
        if has_body {
            encoder.label();
            encoder.return_();
        }
        encoder.function_end();
        function
    });
    encoder.type_bool();
    let words = encoder.finish().unwrap();
    let defined = Decoder::new(&words).unwrap().map(Result::unwrap).filter(|each| each.op == Op::Function);
    assert_eq!(defined.filter_map(|each| each.result).collect::<Vec<_>>(), [declared, first, last]);
    assert_eq!(ops(&words)[2..5], [Op::TypeBool, Op::Function, Op::FunctionEnd]);
}

/// KhronosGroup/glslang#4372
#[test]
fn an_instruction_holds_65535_words_and_no_more() {
    let array = |count| {
        let mut encoder = encoder();
        encoder.constant_composite(Id(1), &vec![Id(2); count]);
        encoder.finish()
    };
    let words = array(65_532).unwrap();
    assert_eq!((words.len() - Header::WORDS, words[Header::WORDS] >> 16), (MAX_INSTRUCTION_WORDS, 65_535));
    let error = array(65_533).unwrap_err();
    assert_eq!((error.kind(), error.place().instruction.as_deref()), (ErrorKind::Limit, Some("ConstantComposite")));
}

#[test]
fn a_string_ends_in_a_nul_and_may_not_hold_one() {
    let encoded = |text| {
        let mut encoder = encoder();
        encoder.source_extension(text);
        encoder.finish().map(|words| words[Header::WORDS + 1..].to_vec())
    };
    assert_eq!(encoded(""), Ok(vec![0]));
    assert_eq!(encoded("abc"), Ok(vec![0x0063_6261]));
    assert_eq!(encoded("abcd"), Ok(vec![0x6463_6261, 0]));
    assert_eq!(encoded("a\0b").unwrap_err().kind(), ErrorKind::Operands);
}

#[test]
fn finishing_leaves_an_empty_encoder_even_after_an_error() {
    let mut reused = encoder();
    let float = reused.type_float(32);
    reused.glsl().sin(float, float);
    reused.name(float, "\0");
    reused.finish().unwrap_err();
    let [reused, new] = [reused, encoder()].map(|mut encoder| {
        let float = encoder.type_float(32);
        encoder.glsl().sin(float, float);
        encoder.finish().unwrap()
    });
    assert_eq!(reused, new);
}
