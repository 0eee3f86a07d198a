//! The functions that the roots reach, each after those that it calls.

use alloc::vec::Vec;

use crate::ir::{Function, Item, Module, Value};
use crate::spirv::{Decoration, Op};
use crate::{Error, ErrorKind, Result};

#[derive(Debug)]
pub(super) struct Calls {
    /// Callees first.
    pub order: Vec<Function>,
    /// The functions with a body that something other than a call or an entry point refers to: exports and callbacks.
    pub exposed: Vec<Function>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    Open,
    Done,
}

impl Calls {
    pub fn of(module: &Module) -> Result<Self> {
        let is_export = |&function: &Function| {
            !module.blocks(function).is_empty() && module.decoration(function, Decoration::LinkageAttributes).is_some()
        };
        let mut calls = Self { order: Vec::new(), exposed: module.functions().filter(is_export).collect() };
        let roots: Vec<_> =
            module.entry_points().iter().map(|entry| entry.function).chain(calls.exposed.iter().copied()).collect();
        let mut visits = vec![Visit::Unseen; module.functions().len()];
        let mut stack = Vec::new();
        for root in roots {
            let mut next = Some(root);
            loop {
                match next.map(|function| (function, visits[function.index()])) {
                    Some((function, Visit::Unseen)) => {
                        visits[function.index()] = Visit::Open;
                        stack.push((function, mentions(module, function)));
                    }
                    Some((function, Visit::Open)) => {
                        return Err(recursion(module, stack.iter().map(|frame| frame.0), function));
                    }
                    _ => {}
                }
                let Some((function, mentions)) = stack.last_mut() else { break };
                let mention = mentions.next();
                next = mention.map(|(_, callee)| callee);
                match mention {
                    Some((user, callee)) if module.op(user) != Op::FunctionCall => calls.exposed.push(callee),
                    Some(_) => {}
                    None => {
                        visits[function.index()] = Visit::Done;
                        calls.order.push(*function);
                        stack.pop();
                    }
                }
            }
        }
        Ok(calls)
    }
}

/// The functions that one may run, each with the instruction that names it. Debug information runs nothing.
fn mentions(module: &Module, function: Function) -> impl Iterator<Item = (Value, Function)> + '_ {
    let users = module.body(function).filter(|&user| !module.op(user).set().is_extended());
    users.flat_map(|user| module.operands(user).iter().filter_map(move |operand| Some((user, operand.function()?))))
}

#[cold]
fn recursion(module: &Module, callers: impl Iterator<Item = Function>, function: Function) -> Error {
    let cycle = callers.skip_while(|&caller| caller != function).chain([function]);
    let names: Vec<_> = cycle.map(|caller| format!("`{}`", module.display(caller))).collect();
    let error = Error::mismatch(
        ErrorKind::ControlFlow,
        format_args!("the recursion {}", names.join(" -> ")),
        "none on this target",
    );
    module.locate(function.declaration(module), error)
}

/// Leaves a function that nothing reaches with a body that refers to nothing.
pub(super) fn empty_out(module: &mut Module, function: Function) {
    if !module.blocks(function).is_empty() {
        module.locals_mut(function).clear();
        module.blocks_mut(function).clear();
        module.define(function).unreachable();
    }
}
