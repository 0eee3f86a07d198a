//! Lifting and reflection.

mod cases;
mod corpus;
mod damage;
mod errors;
mod producers;
mod reflection;
mod repairs;

use spirvgen::assembly::{AssembleOptions, assemble};
use spirvgen::lift::lift;
use spirvgen::reflect::reflect;
use spirvgen::{Module, Target};
use spirvgen_testkit::validate;

/// Numeric ids are kept, so that a test can find them in a message.
#[track_caller]
fn words_of(text: &str) -> Vec<u32> {
    let options = AssembleOptions { version: None, preserve_numeric_ids: true };
    assemble(text, &options).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn lifted(text: &str) -> Module {
    lift(&words_of(text)).unwrap_or_else(|error| panic!("{error}"))
}

/// A compute shader around these annotations, globals and instructions.
fn shader(annotations: &str, globals: &str, body: &str) -> String {
    format!(
        "OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        {annotations}
        %void = OpTypeVoid  %uint = OpTypeInt 32 0  %action = OpTypeFunction %void  %one = OpConstant %uint 1
        {globals}
        %main = OpFunction %void None %action  %entry = OpLabel
        {body}
        OpReturn  OpFunctionEnd"
    )
}

/// Checks that a valid module, lifted and compiled for each target, is valid, reflects as it did, and gives the same
/// words by way of `.ir` text.
fn survives(words: &[u32], targets: impl IntoIterator<Item = Target>) -> Result<(), String> {
    let module = lift(words).map_err(|error| format!("lifting: {error}"))?;
    let reread: Module = module.to_string().parse().map_err(|error| format!("parsing: {error}"))?;
    let before = reflect(&module);
    let mut checked = Vec::new();
    for target in targets {
        let compiled = module.compile(&target).map_err(|error| format!("for {target}: {error}"))?;
        validate(compiled.words(), target.validator_environment()).map_err(|error| format!("for {target}: {error}"))?;
        if reread.compile(&target).as_ref() != Ok(&compiled) {
            return Err(format!("for {target}: other words by way of text"));
        }
        if compiled.words() != checked {
            let after = reflect(&lift(compiled.words()).map_err(|error| format!("lifting again: {error}"))?);
            if after != before {
                let [before, after] = [&before, &after].map(|reflection| format!("{reflection:#?}"));
                let first = before.lines().zip(after.lines()).find(|(before, after)| before != after);
                return Err(format!("for {target}: another reflection, first at {first:?}"));
            }
            checked = compiled.words().into();
        }
    }
    Ok(())
}
