//! Functions that lowering adds, so that a large expansion stands in a module once.

use alloc::vec::Vec;

use super::Site;
use crate::hash::HashMap;
use crate::ir::{Builder, Function, Type, Value};
use crate::spirv::Op;

/// The function for each instruction, result type and list of parameter types.
#[derive(Debug, Default)]
pub struct Helpers(HashMap<(Op, Type, Vec<Type>), Function>);

impl Helpers {
    /// The function for `op` on these arguments, if it has been made.
    pub fn find(&self, builder: &Builder, op: Op, ty: Type, arguments: &[Value]) -> Option<Function> {
        self.0.get(&(op, ty, types_of(builder, arguments))).copied()
    }
}

fn types_of(builder: &Builder, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| builder.type_of(value)).collect()
}

/// Calls the function for `op` on these arguments. The first call makes it, with `body` giving what it returns.
pub fn call(
    site: &mut Site,
    op: Op,
    ty: Type,
    arguments: &[Value],
    body: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let builder = &mut *site.builder;
    let function = *site.helpers.0.entry((op, ty, types_of(builder, arguments))).or_insert_with_key(|key| {
        // PoCL takes two functions of one name for one function.
        let name = format!("spirvgen_{op}_{}", builder.functions().len());
        let mut function = builder.function(&name, ty);
        let parameters: Vec<_> = key.2.iter().map(|&ty| function.param(ty)).collect();
        let result = body(&mut function, &parameters);
        function.ret_value(result);
        function.id()
    });
    builder.call(function, arguments)
}
