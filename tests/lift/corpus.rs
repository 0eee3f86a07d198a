//! Modules that other projects wrote.

use spirvgen::lift::lift;
use spirvgen::reflect::reflect;
use spirvgen::{ErrorKind, Target};
use spirvgen_testkit::{check_each, corpus_files, has_tools, validate};

use crate::survives;

#[test]
fn every_module_survives_for_its_own_targets() {
    if has_tools("spirv-val") {
        check_each(&corpus_files(), |file| survives(&file.words, [file.spirv].into_iter().chain(file.vulkan)));
    }
}

/// `BufferBlock` is gone from SPIR-V 1.4 on, and interface lists grow there.
#[test]
fn every_vulkan_module_survives_for_the_latest_vulkan() {
    if has_tools("spirv-val") {
        check_each(&corpus_files(), |file| survives(&file.words, file.vulkan.map(|_| Target::VULKAN_1_4)));
    }
}

#[test]
fn an_earlier_vulkan_gives_a_valid_module_or_says_what_it_lacks() {
    if !has_tools("spirv-val") {
        return;
    }
    let mut files = corpus_files();
    files.retain(|file| file.vulkan.is_some_and(|target| target != Target::VULKAN_1_0));
    check_each(&files, |file| {
        let module = lift(&file.words).unwrap();
        for target in [Target::VULKAN_1_0, Target::VULKAN_1_1] {
            match module.compile(&target) {
                Ok(compiled) if reflect(&lift(compiled.words()).unwrap()).bindings != reflect(&module).bindings => {
                    return Err(format!("for {target}: other bindings"));
                }
                Ok(compiled) => validate(compiled.words(), target.validator_environment())?,
                Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Layout) => {}
                Err(error) => return Err(format!("for {target}: {error}")),
            }
        }
        Ok(())
    });
}
