//! Holds what was written to SPIR-V's universal limits. A module too small to reach one is not searched.

use alloc::vec::Vec;

use super::Emitter;
use crate::Result;
use crate::binary::Header;
use crate::ir::{Item, Module, Type, TypeKind, Value};
use crate::limits::{MAX_GLOBAL_VARIABLES, MAX_INDICES, MAX_STRUCT_DEPTH, check_limit};
use crate::sort::Heapsort;
use crate::spirv::Op;

impl Emitter {
    /// `words` are what [`run`](Self::run) has just made of `module`.
    pub fn check_limits(&self, module: &Module, words: &[u32]) -> Result<()> {
        check_limit!(Header::read(words)?.bound, "as the id bound of the output", MAX_ID_BOUND)?;
        let mut locals = 0;
        for &function in &self.functions {
            locals += module.locals(function).len();
            check_limit!(module.parameters(function).len(), "parameters", MAX_PARAMETERS)
                .and(check_limit!(locals, "local variables", MAX_LOCAL_VARIABLES))
                .map_err(|error| module.locate(function.declaration(module), error))?;
        }
        if module.globals().len() > MAX_GLOBAL_VARIABLES {
            let is_counted = |&&global: &&Value| module.op(global).is_variable() && self.has_written(global);
            let count = module.globals().iter().filter(is_counted).count();
            check_limit!(count, "global variables", MAX_GLOBAL_VARIABLES)?;
        }
        for ty in module.types().filter(|&ty| module.kind(ty) == TypeKind::Struct) {
            self.if_written(module, ty, check_limit!(module.type_operands(ty).len(), "members", MAX_STRUCT_MEMBERS))?;
        }
        if module.types().len() > MAX_STRUCT_DEPTH.min(MAX_INDICES) { self.check_depths(module) } else { Ok(()) }
    }

    pub(super) fn has_written(&self, value: Value) -> bool {
        self.ids[value.index()] != 0
    }

    fn if_written(&self, module: &Module, ty: Type, checked: Result<()>) -> Result<()> {
        let declaration = ty.declaration(module);
        checked.or_else(
            |error| if self.has_written(declaration) { Err(module.locate(declaration, error)) } else { Ok(()) },
        )
    }

    #[cold]
    fn check_depths(&self, module: &Module) -> Result<()> {
        // Ids go to a type's parts first, even where the type was declared before them.
        let mut types: Vec<Type> = module.types().filter(|ty| self.has_written(ty.declaration(module))).collect();
        types.heapsort_by_key(|ty| self.ids[ty.declaration(module).index()]);
        // For each type, its levels of structs and its levels of any composite.
        let mut depths = vec![(0, 0); module.types().len()];
        for ty in types.into_iter().filter(|&ty| module.part_type(ty, 0).is_some()) {
            let parts = module.members(ty).map(|part| depths[part.index()]);
            let (structs, levels) = parts.fold((0, 0), |most, part| (part.0.max(most.0), part.1.max(most.1)));
            let structs = structs + usize::from(module.kind(ty) == TypeKind::Struct);
            self.if_written(module, ty, check_limit!(structs, "levels of structs", MAX_STRUCT_DEPTH))?;
            depths[ty.index()] = (structs, levels + 1);
        }
        if depths.iter().all(|&(_, levels)| levels <= MAX_INDICES) {
            return Ok(());
        }
        let blocks = self.functions.iter().flat_map(|&function| module.blocks(function));
        blocks.flat_map(|&block| module.instructions(block)).try_for_each(|value| {
            check_limit!(index_count(module, value), "indices", MAX_INDICES)
                .map_err(|error| module.locate(value, error))
        })
    }
}

fn index_count(module: &Module, value: Value) -> usize {
    let others = match module.op(value) {
        Op::CompositeExtract | Op::AccessChain | Op::InBoundsAccessChain => 1,
        Op::CompositeInsert | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 2,
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => 2,
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => 3,
        _ => return 0,
    };
    module.operands(value).len() - others
}
