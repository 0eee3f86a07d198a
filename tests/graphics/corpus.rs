//! Real shaders.

use spirvgen::binary::Decoder;
use spirvgen::lift::lift;
use spirvgen::spirv::{Op, Section};
use spirvgen::{Compiler, ErrorKind};
use spirvgen_testkit::{check_each, corpus_files, has_tools, listing, validate};

#[test]
fn no_stage_rule_refuses_a_valid_shader() {
    check_each(&corpus_files(), |file| {
        let (module, mut compiler) = (lift(&file.words).map_err(|error| error.to_string())?, Compiler::new());
        [file.spirv].into_iter().chain(file.vulkan).try_for_each(|target| match compiler.compile(&module, &target) {
            Err(error) if error.kind() != ErrorKind::Unsupported => Err(format!("{target}: {error}")),
            _ => Ok(()),
        })
    });
}

#[test]
fn stripping_leaves_a_valid_module_with_no_debug_instructions() {
    let has_debugging = |words: &[u32]| {
        let is_debug = |op: Op| {
            matches!(op.section(), Section::Source | Section::Name | Section::Processed)
                || matches!(op, Op::Line | Op::NoLine)
        };
        Decoder::new(words).unwrap().any(|instruction| is_debug(instruction.unwrap().op))
    };
    let mut files = corpus_files();
    files.retain(|file| ["OpLine", "OpString"].iter().any(|op| listing(&file.words).contains(op)));
    let validates = has_tools("spirv-val");
    check_each(&files, |file| {
        let target = file.vulkan.unwrap_or(file.spirv).stripped();
        let compiled =
            lift(&file.words).and_then(|module| module.compile(&target)).map_err(|error| error.to_string())?;
        let text = listing(compiled.words());
        if has_debugging(compiled.words()) || text.contains("Debug") || text.contains("non_semantic") {
            return Err(text);
        }
        if validates { validate(compiled.words(), target.validator_environment()) } else { Ok(()) }
    });
}
