//! Compiles globals, functions and tests. A name is declared before it is used.

use std::collections::HashMap;

use spirvgen::spirv::StorageClass;
use spirvgen::{Function, Module, Result, Type, Value};

use crate::body::Body;
use crate::tokens::Tokens;

#[derive(Clone, Default)]
pub struct Scope<'s> {
    /// The address of each variable.
    pub variables: HashMap<&'s str, Value>,
    pub functions: HashMap<&'s str, Function>,
}

pub fn compile(source: &str) -> Result<Module> {
    let (mut module, mut tokens, mut scope) = (Module::new(), Tokens::new(source), Scope::default());
    while !tokens.peek(0).is_empty() {
        module.set_origin(tokens.offset());
        if tokens.eat("test") {
            let name = tokens.name()?;
            let test = module.declare_function("", &[], Type::U16);
            module.add_test(test, name);
            Body::compile(module.define(test), &mut tokens, scope.clone(), &[])?;
            continue;
        }
        let (ty, name) = declaration(&mut module, &mut tokens)?;
        if tokens.eat("(") {
            let (types, names): (Vec<_>, Vec<_>) =
                tokens.list(")", |tokens| declaration(&mut module, tokens))?.into_iter().unzip();
            let function = module.declare_function(name, &types, ty);
            scope.functions.insert(name, function);
            Body::compile(module.define(function), &mut tokens, scope.clone(), &names)?;
        } else {
            let first = if tokens.eat("=") { constant(&mut module, &mut tokens, &scope, ty)? } else { module.null(ty) };
            let global = module.global_variable(StorageClass::Generic, ty, Some(first));
            module.set_name(global, name);
            scope.variables.insert(name, global);
            tokens.expect(";")?;
        }
    }
    Ok(module)
}

/// `int x`, `int **x` or `int x[4]`.
pub fn declaration<'s>(module: &mut Module, tokens: &mut Tokens<'s>) -> Result<(Type, &'s str)> {
    tokens.expect("int")?;
    let mut ty = Type::I32;
    while tokens.eat("*") {
        ty = module.pointer_type(StorageClass::Generic, ty);
    }
    let name = tokens.name()?;
    if tokens.eat("[") {
        ty = module.array_type(ty, tokens.number()?);
        tokens.expect("]")?;
    }
    Ok((ty, name))
}

/// `7`, `&global` or `{1, 2, 3}`.
fn constant(module: &mut Module, tokens: &mut Tokens, scope: &Scope, ty: Type) -> Result<Value> {
    if tokens.eat("&") {
        tokens.take("a global", |name| scope.variables.get(name).copied())
    } else if let Some(element) = module.part_type(ty, 0) {
        tokens.expect("{")?;
        let parts = tokens.list("}", |tokens| constant(module, tokens, scope, element))?;
        Ok(module.composite(ty, &parts))
    } else {
        Ok(module.i32(tokens.number()?))
    }
}
