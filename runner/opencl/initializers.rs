//! PoCL 7.1 puts an address that is part of a global's first value at the start of that global, wherever it belongs. So
//! there a kernel of our own sets such globals again, part by part, before any other runs.

use std::collections::HashSet;

use spirvgen::binary::Header;
use spirvgen::spirv::{Op, StorageClass};
use spirvgen::{Module, Target, Value};

use crate::Result;
use crate::driver::Executable;

/// The name of that kernel.
pub(super) const KERNEL: &str = "spirvgen_set_globals";

/// The module with that kernel added, if any global needs it.
pub(super) fn with_kernel(executable: &Executable) -> Result<Option<Vec<u32>>> {
    let source = &*executable.module;
    // Lifted SPIR-V has each global after its parts.
    let mut holders = HashSet::new();
    for &global in source.globals() {
        let mut parts = source.operands(global).iter().filter_map(|part| part.value());
        if source.op(global).is_variable() || parts.any(|part| holders.contains(&part)) {
            holders.insert(global);
        }
    }
    let must_split = |value: Value| {
        holders.contains(&value) && matches!(source.op(value), Op::ConstantComposite | Op::SpecConstantComposite)
    };
    let is_shared = |&global: &Value| {
        source.op(global) == Op::Variable
            && source.storage_class(source.type_of(global)) == Some(StorageClass::CrossWorkgroup)
    };
    let first_values = source
        .globals()
        .iter()
        .copied()
        .filter(is_shared)
        .filter_map(|global| Some((global, source.argument(global, 1)?)));
    let mut stores: Vec<_> = first_values.filter(|&(_, value)| must_split(value)).collect();
    if stores.is_empty() {
        return Ok(None);
    }
    let mut module = Module::clone(source);
    let mut kernel = module.kernel(KERNEL, [1, 1, 1]);
    while let Some((address, value)) = stores.pop() {
        if must_split(value) {
            let parts = (0..).zip(source.operands(value).iter().filter_map(|part| part.value()));
            stores.extend(parts.map(|(index, part)| (kernel.member(address, index), part)));
        } else {
            kernel.store(address, value);
        }
    }
    kernel.ret();
    drop(kernel);
    let target = Target::SPV_1_0.with_version(Header::read(&executable.words)?.version);
    Ok(Some(module.compile(&target)?.words().into()))
}
