//! Real shaders.

use spirvgen::binary::Decoder;
use spirvgen::lift::lift;
use spirvgen::spirv::{Op, Section};
use spirvgen::{Compiler, ErrorKind, Module};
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

/// The text of a module with its functions described, and a line and a variable for each instruction with a result.
fn described(text: &str) -> String {
    let mut out = String::new();
    for (number, line) in (1..).zip(text.lines()) {
        let defined = line.strip_prefix("    %").and_then(|rest| rest.split([':', ' ']).next());
        if line.starts_with("    Return") {
            out += "    debug_function \"function\" %described 1\n";
        }
        out += &format!("{line}\n");
        if let Some(name) = defined.filter(|_| !line.contains("= Phi ")) {
            out += &format!("    Line %described {number} 1\n    debug_variable \"v{number}\" %{name}\n");
        }
    }
    out + "%described = String \"corpus.ir\"\n"
}

#[test]
fn a_shader_whose_every_value_is_described_stays_valid() {
    let mut files = corpus_files();
    files.retain(|file| file.vulkan.is_some() && file.words.len() < 4000 && !listing(&file.words).contains("Debug"));
    let validates = has_tools("spirv-val");
    check_each(&files, |file| {
        let (target, text) = (file.vulkan.unwrap_or(file.spirv), lift(&file.words).unwrap().to_string());
        let compiled = described(&text)
            .parse::<Module>()
            .and_then(|module| module.compile(&target))
            .map_err(|error| error.to_string())?;
        if validates { validate(compiled.words(), target.validator_environment()) } else { Ok(()) }
    });
}
