//! Real shaders, with their merges and without.

use spirvgen::lift::lift;
use spirvgen::spirv::Op;
use spirvgen_testkit::{CorpusFile, check_each, corpus_files, has_tools, validate, without};

use crate::{count, has_route};

const MERGES: &[Op] = &[Op::SelectionMerge, Op::LoopMerge];

fn compile(file: &CorpusFile, words: &[u32]) -> Result<Vec<u32>, String> {
    let compiled = lift(words).and_then(|module| module.compile(&file.vulkan.expect("a Vulkan module")));
    compiled.map(|compiled| compiled.words().to_vec()).map_err(|error| error.to_string())
}

fn shaders() -> Vec<CorpusFile> {
    corpus_files().into_iter().filter(|file| file.vulkan.is_some()).collect()
}

#[test]
fn every_shader_is_valid_without_its_merges() {
    if !has_tools("spirv-val") {
        return;
    }
    check_each(&shaders(), |file| {
        let words = compile(file, &without(&file.words, MERGES))?;
        validate(&words, file.vulkan.unwrap().validator_environment())?;
        if has_route(&words) { Err("has a route".into()) } else { Ok(()) }
    });
}

#[test]
fn given_merges_need_no_more_blocks() {
    check_each(&shaders(), |file| {
        let words = compile(file, &file.words)?;
        let (before, after) = (count(&file.words, Op::Label), count(&words, Op::Label));
        if after > before { Err(format!("{before} blocks became {after}")) } else { Ok(()) }
    });
}
