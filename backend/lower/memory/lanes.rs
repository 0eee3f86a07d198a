//! OpenCL drivers that go through LLVM crash on one instruction that reaches through an aggregate into a vector's lane.

use alloc::vec::Vec;

use crate::Result;
use crate::ir::{Edit, Module, Operand, Value};
use crate::lower::Work;
use crate::spirv::Op;

/// Takes the vector out first.
pub(super) fn split_paths(work: &mut Work) -> Result<()> {
    let module = work.module();
    if !module.code().any(|value| vector_path(module, value).is_some()) {
        return Ok(());
    }
    work.module_mut().rewrite(
        false,
        |module, value| vector_path(module, value).is_some(),
        |builder, value| {
            let Some((whole, path, lane)) = vector_path(builder, value) else { return Ok(Edit::Keep) };
            let path: Vec<_> = path.into();
            let vector = builder.inst(Op::CompositeExtract, None, (whole, path.as_slice()));
            if builder.op(value) == Op::CompositeExtract {
                builder.set_operands(value, (vector, lane));
            } else {
                let part = builder.operands(value)[0];
                let changed = builder.inst(Op::CompositeInsert, None, (part, vector, lane));
                builder.set_operands(value, (changed, whole, path.as_slice()));
            }
            Ok(Edit::Keep)
        },
    )
}

/// For such an instruction: the aggregate, the indices of the vector in it, and the lane.
fn vector_path(module: &Module, value: Value) -> Option<(Value, &[Operand], Operand)> {
    let skipped = match module.op(value) {
        Op::CompositeExtract => 0,
        Op::CompositeInsert => 1,
        _ => return None,
    };
    let &[Operand::Value(whole), ref path @ .., lane] = &module.operands(value)[skipped..] else { return None };
    let is_vector = !path.is_empty() && module.lanes(module.descend(module.type_of(whole), path).ok()?).is_some();
    is_vector.then_some((whole, path, lane))
}
