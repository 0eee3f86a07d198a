//! Real shaders keep their resources, whatever is done to their pointers and layouts.

use spirvgen::lift::lift;
use spirvgen::reflect::reflect;
use spirvgen::spirv::{Decoration, StorageClass};
use spirvgen::{Module, Target, Type};
use spirvgen_testkit::{CorpusFile, check_each, corpus_files, has_tools, validate};

/// Where each binding is, its kind and its size.
fn resources(module: &Module) -> Vec<String> {
    let found = reflect(module);
    let describe = |binding: &spirvgen::reflect::Binding| {
        format!(
            "{} {} {:?} {:?} {:?}",
            binding.set, binding.binding, binding.descriptor, binding.count, found[binding.variable.ty].size
        )
    };
    found.bindings.iter().map(describe).collect()
}

fn keeps_resources(module: &Module, target: &Target) -> Result<(), String> {
    let compiled = module.compile(target).map_err(|error| error.to_string())?;
    validate(compiled.words(), target.validator_environment())?;
    let (before, after) = (resources(module), resources(&lift(compiled.words()).unwrap()));
    if before == after { Ok(()) } else { Err(format!("{before:?} became {after:?}")) }
}

fn vulkan_files() -> Vec<CorpusFile> {
    corpus_files().into_iter().filter(|file| file.vulkan.is_some() && has_tools("spirv-val")).collect()
}

#[test]
fn buffer_blocks_become_storage_buffers() {
    check_each(&vulkan_files(), |file| {
        let module = lift(&file.words).unwrap();
        let has_buffer_block = module.types().any(|ty| module.decoration(ty, Decoration::BufferBlock).is_some());
        if has_buffer_block { keeps_resources(&module, &Target::VULKAN_1_2) } else { Ok(()) }
    });
}

/// One generic pointer type sends every function through the analysis, and every type through the layout pass.
#[test]
fn shaders_survive_having_their_pointers_rewritten() {
    check_each(&vulkan_files(), |file| {
        let mut module = lift(&file.words).unwrap();
        module.pointer_type(StorageClass::Generic, Type::U32);
        keeps_resources(&module, &file.vulkan.unwrap())
    });
}
