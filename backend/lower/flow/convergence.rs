//! Finds the instructions whose results depend on which invocations run them together, and the calls that reach one.

use alloc::vec::Vec;

use crate::ir::{Block, Function, Module, Value};
use crate::sort::Heapsort;
use crate::spirv::{OpSet, op_set};

const CONVERGENT: OpSet = op_set!(|op| op.is_convergent());

#[derive(Debug, Default)]
pub(super) struct Convergence {
    is_known: bool,
    /// By function. Empty if the module has no such instruction.
    functions: Vec<bool>,
    /// Pairs of a callee and a caller.
    calls: Vec<(Function, Function)>,
    waiting: Vec<Function>,
}

impl Convergence {
    /// Forgets an earlier module.
    pub fn clear(&mut self) {
        self.is_known = false;
    }

    /// Whether a function has any. Ask this before [`first_in`](Self::first_in).
    pub fn matters_in(&mut self, module: &Module, function: Function) -> bool {
        if !core::mem::replace(&mut self.is_known, true) {
            self.functions.clear();
            if module.uses_any(CONVERGENT.words()) {
                self.find_functions(module);
            }
        }
        self.functions.get(function.index()) == Some(&true)
    }

    pub fn first_in(&self, module: &Module, block: Block) -> Option<Value> {
        module.instructions(block).find(|&value| {
            module.op(value).is_convergent()
                || module.callee(value).is_some_and(|callee| self.functions[callee.index()])
        })
    }

    fn find_functions(&mut self, module: &Module) {
        self.functions.resize(module.functions().len(), false);
        self.calls.clear();
        for function in module.functions() {
            for value in module.body(function) {
                self.calls.extend(module.callee(value).map(|callee| (callee, function)));
                self.waiting.extend(module.op(value).is_convergent().then_some(function));
            }
        }
        self.calls.heapsort();
        while let Some(function) = self.waiting.pop() {
            if !core::mem::replace(&mut self.functions[function.index()], true) {
                let calls = &self.calls[self.calls.partition_point(|call| call.0 < function)..];
                self.waiting.extend(calls.iter().take_while(|call| call.0 == function).map(|call| call.1));
            }
        }
    }
}
