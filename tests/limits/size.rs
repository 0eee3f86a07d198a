//! The size of an input, and of a module before and after it is lowered.

use spirvgen::assembly::assemble;
use spirvgen::binary::{Decoder, Header};
use spirvgen::limits::{MAX_INPUT_BYTES, MAX_INSTRUCTIONS, MAX_OPERANDS};
use spirvgen::spirv::{Op, Version};
use spirvgen::{ErrorKind, Module, Target, Type};

use crate::assert_past;

/// Zeros that are never written take no memory.
#[test]
fn bytes_of_a_binary() {
    let mut words = vec![0; MAX_INPUT_BYTES / size_of::<u32>() + 1];
    words[..Header::WORDS].copy_from_slice(&Header::new(Version::V1_0, 1).words());
    Decoder::new(&words[..words.len() - 1]).unwrap();
    assert_past(Decoder::new(&words), "MAX_INPUT_BYTES");
    assert_past(spirvgen::lift::lift(&words), "MAX_INPUT_BYTES");
    assert_past(spirvgen::assembly::disassemble(&words, &Default::default()), "MAX_INPUT_BYTES");
}

/// Reading a text of that size to its end takes minutes in a debug build, so this one stops being read at its start.
#[test]
fn bytes_of_a_text() {
    let mut bytes = vec![0; MAX_INPUT_BYTES + 1];
    let mistakes = "OpWrong\n".repeat(100);
    bytes[..mistakes.len()].copy_from_slice(mistakes.as_bytes());
    let text = str::from_utf8(&bytes).unwrap();
    assert_eq!(assemble(&text[..MAX_INPUT_BYTES], &Default::default()).unwrap_err().kind(), ErrorKind::Syntax);
    assert_past(assemble(text, &Default::default()), "MAX_INPUT_BYTES");

    let mistakes = "%x = )\n".repeat(200);
    bytes[..mistakes.len()].copy_from_slice(mistakes.as_bytes());
    let text = str::from_utf8(&bytes).unwrap();
    assert_eq!(text[..MAX_INPUT_BYTES].parse::<Module>().unwrap_err().kind(), ErrorKind::Syntax);
    assert_past(text.parse::<Module>(), "MAX_INPUT_BYTES");
}

#[test]
fn instructions_before_and_after_lowering() {
    let mut module = Module::new();
    let mut function = module.kernel("main", [1, 1, 1]);
    let wide = function.int_type(128, false);
    let local = function.local(wide);
    let x = function.load(local);
    let square = function.i_mul(x, x);
    function.store(local, square);
    function.ret();
    let unreached = function.block();
    function.switch_to(unreached);
    (function.value_count()..MAX_INSTRUCTIONS - 1).for_each(|_| function.nop());
    function.ret();
    module.verify().unwrap();
    assert_past(module.compile(&Target::VULKAN_1_3), "MAX_INSTRUCTIONS");
    module.bool(true);
    assert_past(module.verify(), "MAX_INSTRUCTIONS");
}

#[test]
fn operands() {
    let mut module = Module::new();
    let mut function = module.function("", Type::VOID);
    // The scalar types have 19 operands, and the function one.
    let mut left = MAX_OPERANDS - 20;
    let x = function.param(Type::U32);
    function.ret();
    let unreached = function.block();
    function.switch_to(unreached);
    let parts = vec![x; 60_000];
    while left > 0 {
        let count = left.min(parts.len());
        function.inst(Op::CompositeConstruct, Some(Type::U32), &parts[..count]);
        left -= count;
    }
    function.ret();
    module.verify().unwrap();
    module.u32(7);
    assert_past(module.verify(), "MAX_OPERANDS");
}
