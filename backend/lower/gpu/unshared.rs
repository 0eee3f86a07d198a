//! Vulkan has no atomics on memory that only one invocation can reach. Plain accesses do the same there.

use crate::ir::Operand;
use crate::lower::rules::prelude::*;
use crate::spirv::{StorageClass, glsl};

pub const RULES: Table = rules! {
    AtomicLoad(at, _scope, _order) if is_unshared(it) => Load(at);
    AtomicStore(at, _scope, _order, x) if is_unshared(it) => Store(at, x);
    AtomicExchange(at, _scope, _order, x) if is_unshared(it) => @swap(at, x);
    AtomicCompareExchange(at, _scope, _equal, _unequal, x, expected) if is_unshared(it) => {
        let old = Load(at);
        @swap(at, Select(IEqual(old, expected), x, old))
    };
    AtomicIIncrement(at, _scope, _order) if is_unshared(it) => @swap(at, IAdd(Load(at), 1));
    AtomicIDecrement(at, _scope, _order) if is_unshared(it) => @swap(at, ISub(Load(at), 1));
    AtomicIAdd(at, _scope, _order, x) if is_unshared(it) => @swap(at, IAdd(Load(at), x));
    AtomicISub(at, _scope, _order, x) if is_unshared(it) => @swap(at, ISub(Load(at), x));
    AtomicAnd(at, _scope, _order, x) if is_unshared(it) => @swap(at, BitwiseAnd(Load(at), x));
    AtomicOr(at, _scope, _order, x) if is_unshared(it) => @swap(at, BitwiseOr(Load(at), x));
    AtomicXor(at, _scope, _order, x) if is_unshared(it) => @swap(at, BitwiseXor(Load(at), x));
    AtomicSMin(at, _scope, _order, x) if is_unshared(it) => @swap(at, glsl::SMin<T>(Load(at), x));
    AtomicUMin(at, _scope, _order, x) if is_unshared(it) => @swap(at, glsl::UMin<T>(Load(at), x));
    AtomicSMax(at, _scope, _order, x) if is_unshared(it) => @swap(at, glsl::SMax<T>(Load(at), x));
    AtomicUMax(at, _scope, _order, x) if is_unshared(it) => @swap(at, glsl::UMax<T>(Load(at), x));
    AtomicFAddEXT(at, _scope, _order, x) if is_unshared(it) => @swap(at, FAdd(Load(at), x));
    AtomicFMinEXT(at, _scope, _order, x) if is_unshared(it) => @swap(at, glsl::NMin<T>(Load(at), x));
    AtomicFMaxEXT(at, _scope, _order, x) if is_unshared(it) => @swap(at, glsl::NMax<T>(Load(at), x));
};

fn is_unshared(it: &Subject) -> bool {
    let class = it.module.storage_class(it.module.type_of(value(it.operand(0))));
    matches!(class, Some(StorageClass::Function | StorageClass::Private))
}

/// Stores `new`, and gives what was there.
fn swap(site: &mut Site, at: Operand, new: Operand) -> Operand {
    let old = site.builder.load(value(at));
    site.builder.store(value(at), value(new));
    old.into()
}
