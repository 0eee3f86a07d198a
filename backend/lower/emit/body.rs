//! Writes functions.

use alloc::vec::Vec;

use super::{Emit, Emitter, TRACKED, given_or_new};
use crate::binary::Sections;
use crate::ir::{Block, Function, Item, Module, Operand, Value};
use crate::lower::needs::Inference;
use crate::spirv::{Op, Section, Set};

impl Emit<'_> {
    pub(super) fn function(&mut self, function: Function) {
        let module = self.module;
        let mut out = core::mem::take(&mut self.state.sections[Section::Code]);
        let (start, declaration) = (out.len(), function.declaration(module));
        self.state.uses.begin(function);

        let signature = self.function_type(function);
        self.line_of(&mut out, declaration);
        let lead = [self.type_id(module.return_type(function)), self.function_id(function) & !TRACKED];
        self.encode(&mut out, declaration, Op::Function, &lead, &[module.operands(declaration)[0], signature.into()]);
        self.note_annotations(declaration);
        module.parameters(function).iter().for_each(|&parameter| self.instruction(&mut out, parameter));
        let mut locals = module.locals(function);
        for &block in module.blocks(function) {
            let label = self.label(&mut out, block);
            core::mem::take(&mut locals).iter().for_each(|&local| self.instruction(&mut out, local));
            self.rest_of_block(&mut out, block, label);
        }
        self.encode(&mut out, declaration, Op::FunctionEnd, &[], &[]);

        self.state.uses.end(function);
        self.state.sections[Section::Code] = out;
        if module.blocks(function).is_empty() {
            self.state.sections.declare_function(start);
        }
    }

    #[inline(always)]
    fn rest_of_block(&mut self, out: &mut Vec<u32>, block: Block, mut last_written: Value) {
        let module = self.module;
        let (merge, terminator) = (module.merge(block), module.terminator(block));
        loop {
            let Emitter { ids, inference, .. } = self.state;
            last_written = write_plain(module, inference, ids, &mut self.bound, out, last_written);
            if module.next(last_written) == terminator {
                break;
            }
            last_written = module.next(last_written).unwrap_or(Value::NONE);
            self.instruction(out, last_written);
        }
        merge.into_iter().for_each(|merge| self.instruction(out, merge));
        match terminator.map(|terminator| (terminator, module.op(terminator), module.operands(terminator))) {
            Some((_, Op::Branch, &[Operand::Block(to)])) => {
                let to = self.local_id(to.declaration(module));
                out.extend_from_slice(&[const { Sections::pack(Op::Branch, 2) }, to]);
            }
            other => other.into_iter().for_each(|(terminator, ..)| self.instruction(out, terminator)),
        }
    }

    #[inline(always)]
    fn label(&mut self, out: &mut Vec<u32>, block: Block) -> Value {
        let label = block.declaration(self.module);
        out.extend_from_slice(&[const { Sections::pack(Op::Label, 2) }, self.local_id(label)]);
        self.note_annotations(label);
        label
    }

    #[inline(never)]
    fn instruction(&mut self, out: &mut Vec<u32>, value: Value) {
        let (mut op, start) = (self.module.op(value), out.len());
        if let Some(source) = self.source_of_idle_cast(value) {
            // A cast to the same type is invalid. It can go, unless its id is in use or there is something to say of it.
            let (ids, module) = (&mut self.state.ids, self.module);
            let is_described = module.annotations(value).any(|annotation| module.op(annotation) != Op::Name);
            if ids[value.index()] == 0 && ids[source.index()].cast_signed() > 0 && !is_described {
                ids[value.index()] = ids[source.index()];
                return;
            }
            op = Op::CopyObject;
        }
        out.push(0);
        if op.has_type() {
            out.push(self.type_id(self.module.type_of(value)));
        }
        if op.has_result() {
            out.push(self.local_id(value));
            self.note_annotations(value);
        }
        self.finish(out, start, value, op, self.module.operands(value));
        if op == Op::Switch {
            self.unsign_switch(&mut out[start..], value);
        }
    }

    /// The operand of a cast between types that are one in the output, as those that differ by sign are under `Kernel`.
    #[inline(always)]
    fn source_of_idle_cast(&mut self, value: Value) -> Option<Value> {
        let module = self.module;
        let source = is_cast(module.op(value)).then(|| module.argument(value, 0))??;
        (self.type_id(module.type_of(source)) == self.type_id(module.type_of(value))).then_some(source)
    }
}

/// Writes the instructions after `last_written` while they are of the commonest kind, which makes a value of one or
/// two others and calls for nothing else to be written or noted. Gives the last that is then written.
///
/// It takes its buffers one by one, so that the optimizer can keep them in registers.
#[inline(never)]
fn write_plain(
    module: &Module,
    inference: &Inference,
    ids: &mut [u32],
    bound: &mut u32,
    out: &mut Vec<u32>,
    mut last_written: Value,
) -> Value {
    while let Some(value) = module.next(last_written)
        && let (op, operands) = (module.op(value), module.operands(value))
        && let &[Operand::Value(left @ right)] | &[Operand::Value(left), Operand::Value(right)] = operands
        && op.has_type()
        && !is_cast(op)
        && op.set() == Set::CORE
        && !inference.watches(op)
        && module.annotations(value).next().is_none()
        && let [ty, left, right] =
            [module.type_of(value).declaration(module), left, right].map(|used| ids[used.index()])
        && [ty, left, right].iter().all(|id| id.cast_signed() > 0)
    {
        let (length, result) = (3 + operands.len(), given_or_new(&mut ids[value.index()], bound));
        let end = out.len() + length;
        out.extend_from_slice(&[Sections::pack(op, length), ty, result, left, right]);
        out.truncate(end);
        last_written = value;
    }
    last_written
}

#[inline(always)]
fn is_cast(op: Op) -> bool {
    matches!(op, Op::Bitcast | Op::CopyLogical)
}
