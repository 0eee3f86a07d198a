//! Writes what stands outside functions, each thing after those that it refers to.

use alloc::vec::Vec;

use super::{Emit, TRACKED, is_extended};
use crate::binary::{MAX_INSTRUCTION_WORDS, Sections};
use crate::ir::{Function, Item, Operand, TypeKind, Value};
use crate::spirv::{Class, Op, Section, Set};
use crate::{Error, ErrorKind};

/// The id of a global that waits on the stack for its operands.
const WAITING: u32 = TRACKED;
/// The id of an instruction that has no result and has been written.
const WRITTEN: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Pending {
    /// Each global that is being written, and how many of its operands have been seen to.
    stack: Vec<(Value, usize)>,
    /// Pointer types that have been declared forward and not yet defined.
    forward: Vec<Value>,
    /// Extended instructions that have an id, since an earlier one refers to them, and are still to be written.
    promised: crate::hash::HashMap<Value, u32>,
    /// Whether an `OpLine` is in force in the global section.
    has_line: bool,
}

impl Pending {
    pub fn clear(&mut self) {
        self.stack.clear();
        self.forward.clear();
        self.promised.clear();
        self.has_line = false;
    }
}

impl Emit<'_> {
    /// Writes a global that has no id yet, and first all that it needs.
    #[inline(never)]
    pub(super) fn global(&mut self, root: Value) {
        self.push(root);
        while let Some(&(value, seen)) = self.state.globals.stack.last() {
            if let Some((position, needed)) = self.first_missing(value, seen) {
                let depth = self.state.globals.stack.len();
                self.state.globals.stack[depth - 1].1 = position + 1;
                self.reach(value, needed);
                continue;
            }
            self.state.globals.stack.pop();
            self.write_global(value);
            // Only a type may use a pointer that is not defined yet.
            if !self.state.globals.stack.last().is_some_and(|&(user, _)| self.module.op(user).is_type()) {
                while let Some(pointer) = self.state.globals.forward.pop() {
                    self.state.globals.stack.push((pointer, 0));
                }
            }
        }
    }

    fn push(&mut self, value: Value) {
        self.state.ids[value.index()] = WAITING;
        self.state.globals.stack.push((value, 0));
    }

    /// The first thing, from position `seen` on, that `value` refers to and that has no id. Position 0 is its type.
    #[inline]
    fn first_missing(&self, value: Value, seen: usize) -> Option<(usize, Value)> {
        let module = self.module;
        let (operands, is_missing) =
            (module.operands(value), |needed: Value| matches!(self.state.ids[needed.index()], 0 | WAITING));
        let (ty, end) = (module.type_of(value).declaration(module), operands.len());
        if seen == 0 && module.op(value).has_type() && is_missing(ty) {
            return Some((0, ty));
        }
        let named = |operand: &Operand| module.value_or_type(*operand);
        let among_operands = (seen.max(1)..end + 1)
            .find_map(|position| Some((position, named(&operands[position - 1]).filter(|&used| is_missing(used))?)));
        // What a decoration names must come before its target.
        among_operands.or_else(|| {
            let takes_ids = module.uses(Op::DecorateId) || module.uses(Op::MemberDecorateIdEXT);
            let parameters =
                takes_ids.then(|| module.annotations(value))?.flat_map(|annotation| module.operands(annotation));
            Some((end, parameters.filter_map(named).find(|used| self.state.ids[used.index()] == 0)?))
        })
    }

    /// Sees to it that `needed` has an id by the time that `user` is written.
    fn reach(&mut self, user: Value, needed: Value) {
        let (module, is_waiting) = (self.module, self.state.ids[needed.index()] == WAITING);
        if is_extended(module.op(user)) && is_extended(module.op(needed)) {
            // Debug information has cycles. All of it is a root, so it keeps its order and refers forward as it did.
            if !is_waiting && !self.state.globals.promised.contains_key(&needed) {
                let id = self.new_id();
                self.state.globals.promised.insert(needed, id);
            }
        } else if module.op(user).is_type()
            && module.op(needed) == Op::TypePointer
            && let TypeKind::Pointer(class, pointee) = module.kind(module.type_of(needed))
            && module.is_recursive(pointee)
            && matches!(self.state.ids[pointee.declaration(module).index()], 0 | WAITING)
        {
            let id = self.new_id();
            self.state.ids[needed.index()] = id;
            self.write_to(Section::Global, needed, Op::TypeForwardPointer, &[id], &[class.into()]);
            if !is_waiting {
                self.state.globals.forward.push(needed);
            }
        } else if is_waiting {
            let cycle = self.state.globals.stack.iter().map(|entry| entry.0).skip_while(|&member| member != needed);
            let show = |member| match module.op(member).is_type() {
                true => format!("`{}`", module.display(module.type_of(member))),
                false => format!("`{}`", module.display(member)),
            };
            let found = format!("the cycle {}", cycle.chain([needed]).map(show).collect::<Vec<_>>().join(" -> "));
            self.fail(
                user,
                Error::mismatch(ErrorKind::Definition, found, "globals that can each follow what they refer to"),
            );
        } else {
            self.push(needed);
        }
    }

    fn write_global(&mut self, value: Value) {
        let (module, op) = (self.module, self.module.op(value));
        let text = |position: usize| Some(module.text(module.operands(value).get(position)?.text()?));
        self.state.ids[value.index()] = match op {
            _ if self.error.is_some() => WRITTEN,
            Op::ExtInstImport => match Set::extended().find(|set| Some(set.import()) == text(0)) {
                Some(set) => self.import_id(set),
                None => self.import(value, text(0).unwrap_or_default()),
            },
            Op::Source | Op::SourceContinued
                if let Some(source) = module.operands(value).len().checked_sub(1).and_then(text) =>
            {
                self.source(value, source);
                WRITTEN
            }
            _ if op.has_result() => self.definition(value),
            _ => {
                self.write_to(op.section().min(Section::Global), value, op, &[], module.operands(value));
                WRITTEN
            }
        };
    }

    /// Writes a type, constant or other global that has a result, and gives its id.
    fn definition(&mut self, value: Value) -> u32 {
        let (module, op, ty) = (self.module, self.module.op(value), self.module.type_of(value));
        let promised = if is_extended(op) { self.state.globals.promised.remove(&value) } else { None };
        let given = promised.or(Some(self.state.ids[value.index()]).filter(|&id| id != WAITING));
        let id = given.unwrap_or_else(|| self.new_id());
        self.state.ids[value.index()] = id;

        let section = op.section().min(Section::Global);
        if section == Section::Global {
            self.global_line(value);
        }
        let start = self.state.sections[section].len();
        let lead = [if op.has_type() { self.type_id(ty) } else { 0 }, id];
        self.write_definition(section, value, &lead[usize::from(!op.has_type())..]);

        // Types that differ in the IR only by sign are one type under `Kernel`, and so are their constants.
        let may_repeat = self.target.is_kernel && (op.is_type() || op.is_constant() && !op.is_distinct());
        let is_annotated = module.annotations(value).next().is_some();
        let mut id = id;
        if (may_repeat || op == Op::TypeFunction) && given.is_none() && (!is_annotated || op.is_unique_type()) {
            self.unsign_global(start, value);
            id = self.state.sections.intern(start, 1 + usize::from(op.has_type()), &mut self.bound);
        } else if may_repeat || op == Op::SpecConstant {
            self.unsign_global(start, value);
        }
        self.note_annotations(value);

        let is_tracked =
            |operand: &Operand| operand.value().is_some_and(|used| self.state.ids[used.index()] & TRACKED != 0);
        if op.is_variable() || op.is_constant() && module.operands(value).iter().any(is_tracked) {
            id | TRACKED
        } else {
            id
        }
    }

    fn write_definition(&mut self, section: Section, value: Value, lead: &[u32]) {
        let (op, operands) = (self.module.op(value), self.module.operands(value));
        // The promised ids stand in `ids` only for now, since an id there says that its instruction has been written.
        let lend = |emit: &mut Self, is_lent: bool| {
            for used in operands.iter().filter_map(|operand| operand.value()) {
                if let Some(&id) = emit.state.globals.promised.get(&used) {
                    emit.state.ids[used.index()] = if is_lent { id } else { 0 };
                }
            }
        };
        let refers_forward = !self.state.globals.promised.is_empty() && is_extended(op);
        if refers_forward {
            lend(self, true);
        }
        self.write_to(section, value, op, lead, operands);
        if refers_forward {
            lend(self, false);
        }
    }

    /// Every global among the operands must have its id, since writing one more would cut into this instruction.
    fn write_to(&mut self, section: Section, value: Value, op: Op, lead: &[u32], operands: &[Operand]) {
        let mut out = core::mem::take(&mut self.state.sections[section]);
        self.encode(&mut out, value, op, lead, operands);
        self.state.sections[section] = out;
    }

    /// The IR keeps no function types, since passes change parameters freely.
    pub(super) fn function_type(&mut self, function: Function) -> u32 {
        let module = self.module;
        let parameters = module.parameters(function).iter().map(|&parameter| module.type_of(parameter));
        let types = core::iter::once(module.return_type(function)).chain(parameters);
        for ty in types.clone() {
            self.type_id(ty);
        }
        let (id, start) = (self.new_id(), self.state.sections[Section::Global].len());
        let first = Sections::first_word(Op::TypeFunction, 2 + types.clone().count()).unwrap_or_else(|error| {
            self.fail(function.declaration(module), error);
            0
        });
        let ids = types.map(|ty| self.state.ids[ty.declaration(module).index()]);
        self.state.sections[Section::Global].extend([first, id].into_iter().chain(ids));
        self.state.sections.intern(start, 1, &mut self.bound)
    }

    /// Under `Kernel` no integer has a sign, so a narrow negative literal is extended with zeros.
    fn unsign_global(&mut self, start: usize, value: Value) {
        let ty = self.module.type_of(value);
        let mask = self.narrow_mask(ty);
        let Some(last) = self.state.sections[Section::Global][start..].last_mut().filter(|_| self.target.is_kernel)
        else {
            return;
        };
        match self.module.op(value) {
            Op::TypeInt => *last = 0,
            Op::Constant | Op::SpecConstant => *last &= mask,
            _ => {}
        }
    }

    /// As [`unsign_global`](Self::unsign_global), for the words of a switch.
    pub(super) fn unsign_switch(&mut self, words: &mut [u32], switch: Value) {
        if self.target.is_kernel
            && let Some(selector) = self.module.argument(switch, 0)
        {
            let mask = self.narrow_mask(self.module.type_of(selector));
            words.iter_mut().skip(3).step_by(2).for_each(|literal| *literal &= mask);
        }
    }

    fn narrow_mask(&self, ty: crate::Type) -> u32 {
        if self.module.class(ty) == Class::SIGNED {
            u32::MAX >> 32u32.saturating_sub(self.module.width(ty))
        } else {
            u32::MAX
        }
    }

    /// Writes the `OpLine` that a function or a global has among its annotations, and says whether there was one.
    pub(super) fn line_of(&mut self, out: &mut Vec<u32>, owner: Value) -> bool {
        let line = self.module.annotations(owner).find(|&annotation| self.module.op(annotation) == Op::Line);
        let line = line.filter(|_| !self.target.strips_debug());
        line.inspect(|&line| self.encode(out, line, Op::Line, &[], self.module.operands(line))).is_some()
    }

    fn global_line(&mut self, value: Value) {
        if !self.module.uses(Op::Line) {
            return;
        }
        // Writing the line's file is a search of its own, which must not take up this one's stack.
        let (stack, forward) =
            (core::mem::take(&mut self.state.globals.stack), core::mem::take(&mut self.state.globals.forward));
        let mut out = core::mem::take(&mut self.state.sections[Section::Global]);
        let has_line = self.line_of(&mut out, value);
        if core::mem::replace(&mut self.state.globals.has_line, has_line) && !has_line {
            self.encode(&mut out, value, Op::NoLine, &[], &[]);
        }
        self.state.sections[Section::Global] = out;
        (self.state.globals.stack, self.state.globals.forward) = (stack, forward);
    }

    /// Source text goes on in `OpSourceContinued` where one instruction cannot hold it, split between characters.
    fn source(&mut self, value: Value, mut text: &str) {
        let operands = self.module.operands(value);
        let (mut op, mut before) = (self.module.op(value), &operands[..operands.len() - 1]);
        loop {
            let room = (MAX_INSTRUCTION_WORDS - 1 - before.len()) * size_of::<u32>() - 1;
            let (piece, rest) = text.split_at(text.floor_char_boundary(room));
            let start = self.state.sections[Section::Source].len();
            self.write_to(Section::Source, value, op, &[], before);
            self.state
                .sections
                .extend_last(Section::Source, start, op, piece)
                .unwrap_or_else(|error| self.fail(value, error));
            if rest.is_empty() {
                return;
            }
            (op, before, text) = (Op::SourceContinued, &[], rest);
        }
    }
}
