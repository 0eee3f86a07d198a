//! Copies functions.

use alloc::vec::Vec;

use super::Node;
use super::copy::Copier;
use crate::ir::{Function, Item, Operand, Value};
use crate::spirv::Op;

impl Copier<'_> {
    /// Declares the functions whose bodies are to be copied, in the order of the inputs, and gives them.
    pub(super) fn declare_functions(&mut self) -> Vec<(u32, Function)> {
        let mut defined = Vec::new();
        for (input, module) in (0..).zip(self.linker.inputs.iter().map(|input| input.module)) {
            for function in module.functions() {
                let node = Node { input, value: function.declaration(module) };
                self.whole.functions.insert((input, node.value), function);
                if self.classes.find(node) == node && !self.is_import(node) {
                    self.copy_of(node);
                    defined.push((input, function));
                }
            }
        }
        defined
    }

    /// Gives a function its control, its annotations and, unless its body has, its parameters.
    pub(super) fn head(&mut self, node: Node, copy: Function) {
        let (module, function) = (self.linker.of(node).module, self.whole.functions[&(node.input, node.value)]);
        let annotations = self.annotations(node);
        self.out.set_annotations(copy.declaration(&self.out), annotations);
        self.out.set_control(copy, module.control(function));
        if self.out.parameters(copy).is_empty() {
            self.parameters(node, module.parameters(function), copy);
        }
    }

    fn parameters(&mut self, function: Node, parameters: &[Value], copy: Function) {
        for node in parameters.iter().map(|&parameter| function.beside(parameter)) {
            let parameter = self.shell(node);
            self.out.parameters_mut(copy).push(parameter);
            self.fill(node);
        }
    }

    fn shell(&mut self, node: Node) -> Value {
        let ty = self.type_of(node);
        self.stand_at(node);
        let shell = self.out.add(self.linker.of(node).module.op(node.value), ty, ());
        self.copies[self.linker.index(node)] = Some(shell.into());
        shell
    }

    pub(super) fn function(&mut self, input: u32, function: Function) {
        let module = self.linker.inputs[input as usize].module;
        let own = Node { input, value: function.declaration(module) };
        let Operand::Function(copy) = self.copy_of(own) else { return };
        self.parameters(own, module.parameters(function), copy);
        for &local in module.locals(function) {
            let shell = self.shell(own.beside(local));
            self.out.locals_mut(copy).push(shell);
        }
        for &block in module.blocks(function) {
            let label = own.beside(block.declaration(module));
            self.stand_at(label);
            let new = self.out.add_block();
            self.out.place_block(copy, new);
            self.copies[self.linker.index(label)] = Some(new.into());
            for value in module.merge(block).into_iter().chain(module.instructions(block)) {
                let shell = self.shell(own.beside(value));
                self.out.append(new, shell).unwrap_or_else(|error| self.out.fail(error));
            }
        }

        let blocks = module.blocks(function).iter().flat_map(|&block| {
            [block.declaration(module)].into_iter().chain(module.merge(block)).chain(module.instructions(block))
        });
        for node in module.locals(function).iter().copied().chain(blocks).map(|value| own.beside(value)) {
            self.fill(node);
            if let (Op::CopyLogical, Operand::Value(copy)) = (module.op(node.value), self.copy_of(node)) {
                self.out.settle_logical_copy(copy);
            }
        }
    }
}
