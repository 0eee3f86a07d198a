//! Rebuilds, at the start of each function that uses them, the constants that the target cannot have as constants.

use alloc::vec::Vec;

use super::prologue::Prologue;
use crate::hash::HashMap;
use crate::ir::{Annotations, Function, Module, Operand, Type, Value};
use crate::spirv::Op;

#[derive(Debug)]
pub(super) struct Localizer {
    /// By value: whether it must move into functions.
    moves: Vec<bool>,
    /// What stands for each of those in the current function. The caller enters the variables.
    pub locals: HashMap<Value, Value>,
}

impl Localizer {
    /// Moves the globals that `is_seed` picks, and the constants that are made of them.
    pub fn new(module: &Module, is_seed: impl Fn(Value) -> bool) -> Self {
        let mut localizer = Self { moves: vec![false; module.value_count()], locals: HashMap::default() };
        for &global in module.globals() {
            let holds_moved = || module.op(global).is_constant() && localizer.first_moved(module, global).is_some();
            localizer.moves[global.index()] = is_seed(global) || holds_moved();
        }
        localizer
    }

    pub fn moves(&self, value: Value) -> bool {
        self.moves.get(value.index()) == Some(&true)
    }

    pub fn first_moved(&self, module: &Module, user: Value) -> Option<Value> {
        module.operands(user).iter().filter_map(|operand| operand.value()).find(|&used| self.moves(used))
    }

    /// Redirects every use in a function, and turns the initializers that move into stores.
    pub fn function(&mut self, module: &mut Module, function: Function, prologue: &mut Prologue) {
        for position in 0..module.locals(function).len() {
            let local = module.locals(function)[position];
            if let Some(initializer) = self.take_initializer(module, local) {
                self.store(module, prologue, local, initializer);
            }
        }
        let users: Vec<_> = module.body(function).filter(|&user| self.first_moved(module, user).is_some()).collect();
        for user in users {
            for position in 0..module.operands(user).len() {
                if let Some(used) = module.argument(user, position) {
                    module.operands_mut(user)[position] = self.local(module, prologue, used).into();
                }
            }
        }
        self.locals.clear();
    }

    /// Does that in every function with a body, where no variable moves. Invocation globals are set by the entry points.
    pub fn all_functions(&mut self, module: &mut Module) {
        let variables: Vec<_> =
            module.globals().iter().copied().filter(|&global| module.op(global) == Op::Variable).collect();
        let initializers: Vec<_> = variables
            .into_iter()
            .filter_map(|variable| Some((variable, self.take_initializer(module, variable)?)))
            .collect();
        let mut is_entry = vec![false; module.functions().len()];
        module.entry_points().iter().for_each(|entry| is_entry[entry.function.index()] = true);
        for function in module.functions() {
            if !module.blocks(function).is_empty() {
                let mut prologue = Prologue::of(module, function);
                for &(variable, initializer) in initializers.iter().filter(|_| is_entry[function.index()]) {
                    self.store(module, &mut prologue, variable, initializer);
                }
                self.function(module, function, &mut prologue);
            }
        }
        self.retire(module);
    }

    /// Nothing that runs uses the moved globals any more, though debug information may name them.
    pub fn retire(&self, module: &mut Module) {
        for position in 0..module.globals().len() {
            let global = module.globals()[position];
            if self.moves(global) {
                module.set_op(global, Op::Undef);
                module.set_type(global, Type::U32);
                module.set_operands(global, ());
                module.set_annotations(global, Annotations::NONE);
            }
        }
        module.entry_points_mut().iter_mut().for_each(|entry| entry.interface.retain(|&listed| !self.moves(listed)));
    }

    fn take_initializer(&self, module: &mut Module, variable: Value) -> Option<Value> {
        let initializer = module.argument(variable, 1).filter(|&initializer| self.moves(initializer))?;
        module.set_operands(variable, module.operands(variable)[0]);
        Some(initializer)
    }

    pub fn store(&mut self, module: &mut Module, prologue: &mut Prologue, pointer: Value, constant: Value) {
        let value = self.local(module, prologue, constant);
        prologue.add(module, Op::Store, Type::VOID, [pointer, value]);
    }

    fn local(&mut self, module: &mut Module, prologue: &mut Prologue, constant: Value) -> Value {
        if !self.moves(constant) {
            return constant;
        }
        let mut stack = vec![constant];
        while let Some(&top) = stack.last() {
            let depth = stack.len();
            if self.locals.contains_key(&top) {
                stack.pop();
                continue;
            }
            let parts = module.operands(top).iter().filter_map(|operand| operand.value());
            stack.extend(parts.filter(|part| self.moves(*part) && !self.locals.contains_key(part)));
            if stack.len() == depth {
                let (op, operands) = as_instruction(module, top);
                let local_part = |&operand: &Operand| {
                    operand.value().and_then(|part| self.locals.get(&part)).map_or(operand, |&local| local.into())
                };
                let operands: Vec<_> = operands.iter().map(local_part).collect();
                self.locals.insert(top, prologue.add(module, op, module.type_of(top), operands.as_slice()));
            }
        }
        self.locals[&constant]
    }
}

/// The instruction that would work out a value at run time, and its operands.
pub(super) fn as_instruction(module: &Module, value: Value) -> (Op, &[Operand]) {
    match (module.op(value), module.operands(value)) {
        (Op::SpecConstantOp, [Operand::Op(op), operands @ ..]) => (*op, operands),
        (Op::ConstantComposite | Op::SpecConstantComposite, parts) => (Op::CompositeConstruct, parts),
        other => other,
    }
}
