//! Functions, their blocks, and entry points.

use alloc::vec::Vec;

use super::{Block, Function, Item, Module, Operand, Text, Type, Value};
use crate::spirv::{Decoration, ExecutionModel, FunctionControl, Op, OpSet, StorageClass};
use crate::{Error, ErrorKind, Result};

#[derive(Debug)]
pub(super) struct FunctionData {
    /// A `Function` instruction, whose type is the return type and whose one operand is the control mask.
    pub declaration: Value,
    pub parameters: Vec<Value>,
    pub locals: Vec<Value>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BlockData {
    /// A `Label` instruction, which heads the list of the block's instructions.
    pub label: Value,
    pub last: Value,
    pub merge: Value,
    /// The function whose list of blocks it is in.
    pub function: Option<Function>,
}

/// A function that a host can run.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its stage. A `Kernel` is portable: on Vulkan it becomes a compute shader.
    pub model: ExecutionModel,
    /// Its function, whose annotations hold the execution modes.
    pub function: Function,
    /// The name that the host asks for.
    pub name: Text,
    /// The variables that its source lists. Inputs, outputs and cleared workgroup blocks stay, used or not.
    pub interface: Vec<Value>,
    /// Whether it is a test: a `Kernel` with no parameters that returns a `u16`, which is 0 if it passes.
    pub is_test: bool,
}

impl EntryPoint {
    /// The listed variables that stay although it may not use them.
    pub(crate) fn kept_variables(&self, module: &Module) -> impl Iterator<Item = Value> {
        self.interface.iter().copied().filter(|&listed| match module.storage_class(module.type_of(listed)) {
            Some(StorageClass::Input | StorageClass::Output) => true,
            // Workgroup blocks share their memory, so one's initializer clears the others.
            Some(StorageClass::Workgroup) => {
                matches!(module.operands(listed), [.., Operand::Value(_)])
                    && module.decoration(listed, Decoration::Aliased).is_some()
            }
            _ => false,
        })
    }
}

/// Implements `Clone` so that `clone_from` keeps the buffers, which a derived one does not.
macro_rules! clone_in_place {
    ($name:ident { $($field:ident),* }) => {
        impl Clone for $name {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field)),* }
            }

            fn clone_from(&mut self, other: &Self) {
                $(self.$field.clone_from(&other.$field);)*
            }
        }
    };
}

clone_in_place!(FunctionData { declaration, parameters, locals, blocks });
clone_in_place!(EntryPoint { model, function, name, interface, is_test });

impl Item for Function {
    #[inline]
    fn declaration(self, module: &Module) -> Value {
        module.functions[self.index()].declaration
    }
}

impl Item for Block {
    #[inline]
    fn declaration(self, module: &Module) -> Value {
        module.blocks[self.index()].label
    }
}

/// Reading functions and blocks.
impl Module {
    /// Every function, in the order declared.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = Function> + ExactSizeIterator + use<> {
        (0..self.functions.len() as u32).map(Function)
    }

    /// Every entry point, in the order added.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// What a function returns.
    #[inline]
    pub fn return_type(&self, function: Function) -> Type {
        self.type_of(function.declaration(self))
    }

    /// A function's hints, such as `Inline`.
    pub fn control(&self, function: Function) -> FunctionControl {
        FunctionControl(self.operands(function.declaration(self))[0].payload())
    }

    /// A function's parameters.
    #[inline]
    pub fn parameters(&self, function: Function) -> &[Value] {
        &self.functions[function.index()].parameters
    }

    /// A function's local variables, which exist from its start.
    #[inline]
    pub fn locals(&self, function: Function) -> &[Value] {
        &self.functions[function.index()].locals
    }

    /// A function's blocks, the entry first. One that is only declared has none.
    #[inline]
    pub fn blocks(&self, function: Function) -> &[Block] {
        &self.functions[function.index()].blocks
    }

    /// One more than the highest [`Block::index`].
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// A block's instructions, from its phis to its terminator, without its merge.
    #[inline]
    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> + Clone + '_ {
        self.list(self.insts[block.declaration(self).index()].next)
    }

    /// Every instruction in a function's blocks.
    #[inline]
    pub(crate) fn body(&self, function: Function) -> impl Iterator<Item = Value> + Clone + '_ {
        self.blocks(function).iter().flat_map(|&block| self.instructions(block))
    }

    /// Every instruction in the blocks of every function.
    #[inline]
    pub(crate) fn code(&self) -> impl Iterator<Item = Value> + '_ {
        self.functions().flat_map(|function| self.body(function))
    }

    /// Whether `matches` picks any instruction that is one of `ops`. It may be shown some that a pass has unlinked.
    #[inline]
    pub(crate) fn has_any(&self, ops: &OpSet, mut matches: impl FnMut(Value) -> bool) -> bool {
        self.uses_any(ops.words())
            && self.ops().enumerate().any(|(index, op)| ops.contains(op) && matches(Value(index as u32)))
    }

    /// The function that a value calls, if it is a call.
    #[inline]
    pub(crate) fn callee(&self, value: Value) -> Option<Function> {
        self.operands(value).first().filter(|_| self.op(value) == Op::FunctionCall)?.function()
    }

    /// A block's phis. The operands of each are pairs of a value and the predecessor that it comes from.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + Clone + '_ {
        let head =
            self.instructions(block).take_while(|&value| matches!(self.op(value), Op::Phi | Op::Line | Op::NoLine));
        head.filter(|&value| self.op(value) == Op::Phi)
    }

    /// A block's `SelectionMerge` or `LoopMerge`.
    #[inline]
    pub fn merge(&self, block: Block) -> Option<Value> {
        self.blocks[block.index()].merge.some()
    }

    /// The instruction that ends a block, once it has one.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Value> {
        Some(self.blocks[block.index()].last).filter(|&last| self.op(last).is_terminator())
    }

    /// The targets of a block's terminator, in order, each as often as it is named.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone + '_ {
        self.operands(self.blocks[block.index()].last).iter().filter_map(|operand| operand.block())
    }

    /// The cases of a `Switch`: the words of each literal, and its target.
    pub fn switch_cases(&self, switch: Value) -> impl Iterator<Item = (&[Operand], Block)> + Clone + '_ {
        let cases =
            self.operands(switch).get(2..).unwrap_or_default().split_inclusive(|operand| operand.literal().is_none());
        cases.filter_map(|case| case.split_last().and_then(|(target, words)| Some((words, target.block()?))))
    }
}

/// Declaring functions and entry points.
impl Module {
    /// Declares a function, which can be called before [`define`](Self::define) gives it a body. An empty name is none.
    pub fn declare_function(&mut self, name: &str, parameters: &[Type], returns: Type) -> Function {
        let function = Function(self.functions.len() as u32);
        let declaration = self.add(Op::Function, returns, FunctionControl::None);
        self.functions.push(FunctionData {
            declaration,
            parameters: Vec::new(),
            locals: Vec::new(),
            blocks: Vec::new(),
        });
        self.check_handles(declaration).unwrap_or_else(|error| self.fail(error));
        if !name.is_empty() {
            self.set_name(function, name);
        }
        for &ty in parameters {
            self.add_parameter(function, ty);
        }
        function
    }

    /// Sets a function's hints, such as `Inline`.
    pub fn set_control(&mut self, function: Function, control: FunctionControl) {
        self.operands_mut(function.declaration(self))[0] = control.into();
    }

    /// Makes a function an entry point. Its interface is worked out from what it uses: list an input or an output in
    /// `interface` only to keep it although it is unused.
    pub fn add_entry_point(&mut self, model: ExecutionModel, function: Function, name: &str, interface: &[Value]) {
        let name = self.intern_text(name);
        self.entry_points.push(EntryPoint { model, function, name, interface: interface.into(), is_test: false });
    }

    /// Makes a function a test. It takes no parameters, and returns a `u16` that is 0 if it passes.
    pub fn add_test(&mut self, function: Function, name: &str) {
        let name = self.intern_text(name);
        self.entry_points.push(EntryPoint {
            model: ExecutionModel::Kernel,
            function,
            name,
            interface: Vec::new(),
            is_test: true,
        });
    }

    pub(crate) fn add_parameter(&mut self, function: Function, ty: Type) -> Value {
        let parameter = self.add_checked(Op::FunctionParameter, ty, ());
        self.functions[function.index()].parameters.push(parameter);
        parameter
    }

    /// A new block, which is in no function until it is [placed](Self::place_block).
    #[inline]
    pub(crate) fn add_block(&mut self) -> Block {
        let label = self.add(Op::Label, Type::VOID, ());
        self.blocks.push(BlockData { label, last: label, merge: Value::NONE, function: None });
        Block(self.blocks.len() as u32 - 1)
    }

    /// The function that a block was placed in.
    #[inline]
    pub(crate) fn function_of(&self, block: Block) -> Option<Function> {
        self.blocks[block.index()].function
    }

    /// Puts a block at the end of a function's list.
    #[inline]
    pub(crate) fn place_block(&mut self, function: Function, block: Block) {
        self.blocks[block.index()].function = Some(function);
        self.functions[function.index()].blocks.push(block);
    }

    /// Puts an instruction that belongs nowhere yet where it goes: at the end of a placed block, or beside the block
    /// if it is a merge or a variable.
    #[inline]
    pub(crate) fn append(&mut self, block: Block, value: Value) -> Result<()> {
        if let Some(terminator) = self.terminator(block) {
            let found = format_args!("`{}` after `{}`", self.op(value), self.op(terminator));
            return Err(Error::mismatch(ErrorKind::ControlFlow, found, "a new block first"));
        }
        match self.op(value) {
            Op::SelectionMerge | Op::LoopMerge if self.merge(block).is_some() => {
                return Err(Error::mismatch(
                    ErrorKind::ControlFlow,
                    "a second merge instruction",
                    "at most one in a block",
                ));
            }
            Op::SelectionMerge | Op::LoopMerge => self.set_merge(block, Some(value)),
            Op::Variable | Op::UntypedVariableKHR => self.hoist(block, value),
            _ => self.link_last(block, value),
        }
        Ok(())
    }

    #[inline]
    pub(super) fn link_last(&mut self, block: Block, value: Value) {
        let last = core::mem::replace(&mut self.blocks[block.index()].last, value);
        self.insts[last.index()].next = value;
        self.insts[value.index()].next = Value::NONE;
    }

    /// A local takes its first value each time that its declaration runs. So unless that is a constant, set once on
    /// entry, a store stays behind.
    fn hoist(&mut self, block: Block, variable: Value) {
        let Some(function) = self.function_of(block) else { return };
        self.functions[function.index()].locals.push(variable);
        let position = self.operands(variable).len().saturating_sub(1);
        let class = self.operands(variable).first().and_then(|class| class.enumerant());
        if let Some(initializer) = self.argument(variable, position)
            && !(self.is_global(initializer)
                && self.blocks(function)[0] == block
                && class == Some(StorageClass::Function))
        {
            self.insts[variable.index()].operand_count -= 1;
            let store = self.add(Op::Store, Type::VOID, (variable, initializer));
            self.link_last(block, store);
        }
    }

    /// Sets or clears a block's merge instruction.
    #[inline]
    pub(crate) fn set_merge(&mut self, block: Block, merge: Option<Value>) {
        self.blocks[block.index()].merge = merge.unwrap_or(Value::NONE);
    }
}
