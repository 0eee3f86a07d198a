//! Pointers as ordinary values, on targets that have no generic pointers.
//!
//! An analysis finds the places that each pointer may lead to, and the functions are then written again, once for each
//! combination of places in their arguments.
//!
//! - A real pointer (any on OpenCL, a device address on Vulkan) gets the class that was found.
//! - A logical one becomes what is not known of it: nothing, an index, or a place's tag and an index. Each access
//!   builds its chain from the variable again, and switches on the tag where there are several places.
//! - In memory and in aggregates every pointer takes 8 bytes, so that types do not depend on the analysis.

mod access;
mod address;
mod analysis;
mod atomics;
mod bodies;
mod contents;
mod demands;
mod lists;
mod numbers;
mod passing;
mod places;
mod rewrite;
mod shapes;
mod transfer;
mod variables;

use alloc::vec::Vec;

pub(super) use atomics::atomic_update;
pub(super) use bodies::first_index;

use super::calls::Calls;
use super::parameters::Parameters;
use crate::ir::{Item, Module};
use crate::lower::Work;
use crate::spirv::{ExecutionModel, StorageClass};
use crate::{Error, ErrorKind, Result};

/// A buffer that needs its address may pass the need on to another. After this many rounds, all get theirs.
const MOST_CAREFUL_ROUNDS: usize = 4;

pub(super) fn lower(work: &mut Work, parameters: &mut Parameters) -> Result<()> {
    work.module_mut();
    let (module, target) = (&mut *work.copy, work.target);
    let calls = Calls::of(module)?;
    check_linkage(module, &calls)?;
    let mut shapes = shapes::Shapes::new();
    let bodies = bodies::Bodies::of(module, &calls, &mut shapes)?;
    let entries = module
        .entry_points()
        .iter()
        .map(|entry| (entry.function, entry.model == ExecutionModel::Kernel && !target.is_kernel));
    let roots: Vec<_> = entries.chain(calls.exposed.iter().map(|&function| (function, false))).collect();

    let mut decisions = analysis::Decisions::default();
    let mut rounds = 0;
    loop {
        decisions.addresses_all = rounds >= MOST_CAREFUL_ROUNDS;
        rounds += 1;
        let mut analysis = analysis::Analysis::new(&bodies, &mut shapes, &mut decisions, target.is_kernel);
        let instances = analysis.run(module, &roots)?;
        let promoted = &analysis.decisions.promoted;
        let lent_promoted = |root: &places::Root| {
            root.was_lent && matches!(root.source, places::Source::Local(local, ..) if promoted.contains(&local))
        };
        if !analysis.decisions.is_stale && !analysis.places.roots().iter().any(lent_promoted) {
            analysis.fault.take().map_or(Ok(()), Err)?;
            return rewrite::Rewrite::new(module, target, analysis, parameters, work.output).run(&instances);
        }
    }
}

/// The class of a pointer that crosses to another module cannot be inferred.
fn check_linkage(module: &Module, calls: &Calls) -> Result<()> {
    let imports = calls.order.iter().filter(|&&function| module.blocks(function).is_empty());
    for &function in imports.chain(&calls.exposed) {
        let declaration = function.declaration(module);
        let is_generic = |&value: &_| module.storage_class(module.type_of(value)) == Some(StorageClass::Generic);
        if module.parameters(function).iter().chain([&declaration]).any(is_generic) {
            let found = "a generic pointer to or from a function that is imported, exported or called back";
            return Err(module.locate(
                declaration,
                Error::mismatch(ErrorKind::Pointer, found, "a pointer of one class, or linking first"),
            ));
        }
    }
    Ok(())
}
