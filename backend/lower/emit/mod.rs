//! Writes the words, starting from the roots. A type, constant, variable or function is written when something first
//! refers to it, so what no root reaches is dropped, and ids depend on nothing but the order of use.

mod bindings;
mod body;
mod globals;
mod interface;
mod limits;

use alloc::vec::Vec;

use super::needs::Inference;
use super::{Compiled, Environment};
use crate::binary::{Header, Sections, Words};
use crate::ir::{Function, Item, Module, Operand, Type, Value};
use crate::spirv::{Decoration, LinkageType, Op, Section, Set};
use crate::{Error, ErrorKind, Result};

/// Set on the id of a function, of a global variable, and of a constant that holds the address of one. It keeps them
/// off the fast path, so that each use is recorded for the interface lists.
const TRACKED: u32 = 1 << 31;

/// The emitter's buffers, which it keeps from one module to the next.
#[derive(Debug, Default)]
pub(super) struct Emitter {
    sections: Sections,
    /// The id of each value, and through their declarations of each type, block and function. 0 until it has one.
    pub ids: Vec<u32>,
    imports: Vec<(Set, u32)>,
    /// The functions that have ids, in the order to write them.
    functions: Vec<Function>,
    /// What has been written and has annotations, which are written last.
    annotated: Vec<Value>,
    globals: globals::Pending,
    uses: interface::Uses,
    pub inference: Inference,
}

/// One run of an [`Emitter`].
struct Emit<'a> {
    module: &'a Module,
    target: &'a Environment,
    state: &'a mut Emitter,
    bound: u32,
    /// The first error. Writing goes on after it, so that the hot loop has nothing to check.
    error: Option<Error>,
}

impl Emitter {
    pub fn run(&mut self, module: &Module, target: &Environment, output: &mut Compiled) -> Result<()> {
        self.sections.clear();
        if self.sections[Section::Code].capacity() == 0 {
            self.sections[Section::Code] = core::mem::take(&mut output.words);
        }
        self.sections[Section::Code].reserve_exact(module.likely_words());
        self.ids.clear();
        self.ids.reserve_exact(module.value_count());
        self.ids.resize(module.value_count(), 0);
        self.imports.clear();
        self.functions.clear();
        self.annotated.clear();
        self.globals.clear();
        self.uses.clear(module);
        self.inference.clear(target);

        let mut emit = Emit { module, target, state: self, bound: 1, error: None };
        emit.roots();
        emit.until_nothing_waits();
        emit.entry_points();
        let Emit { bound, error, .. } = emit;
        error.map_or(Ok(()), Err)?;
        self.inference.finish(module, target, &mut self.sections, output)?;
        output.words = self.sections.join(Header::new(target.version(), bound));
        Ok(())
    }
}

impl Emit<'_> {
    fn roots(&mut self) {
        let module = self.module;
        for entry in module.entry_points() {
            self.function_id(entry.function);
            for listed in entry.kept_variables(module) {
                self.global_id(listed);
            }
        }
        for function in module.functions().filter(|&function| is_export(module, function)) {
            self.function_id(function);
        }
        for &global in module.globals().iter().filter(|&&global| is_root(module, global)) {
            self.global_id(global);
        }
    }

    /// A function may refer to more of them, and so may an annotation.
    fn until_nothing_waits(&mut self) {
        let (mut functions_done, mut annotated_done) = (0, 0);
        loop {
            if let Some(&function) = self.state.functions.get(functions_done) {
                functions_done += 1;
                self.function(function);
            } else if let Some(&owner) = self.state.annotated.get(annotated_done) {
                annotated_done += 1;
                self.annotations(owner);
            } else {
                return;
            }
        }
    }

    /// Writes an instruction for `value`, whose words after the first are `lead` and then `operands`.
    #[inline(never)]
    fn encode(&mut self, out: &mut Vec<u32>, value: Value, op: Op, lead: &[u32], operands: &[Operand]) {
        let start = out.len();
        out.push(0);
        out.extend_from_slice(lead);
        self.finish(out, start, value, op, operands);
    }

    /// Writes the operands of the instruction that starts at `start`, and then its first word.
    #[inline(always)]
    fn finish(&mut self, out: &mut Vec<u32>, start: usize, value: Value, op: Op, operands: &[Operand]) {
        let (op, core_op) = if op.set() == Set::CORE { (op, op) } else { self.select(out, value, op) };
        self.state.inference.instruction(self.module, value, op);
        for &operand in operands {
            match operand {
                Operand::Value(used) if self.state.ids[used.index()] as i32 > 0 => {
                    out.push(self.state.ids[used.index()])
                }
                Operand::Block(block) => out.push(self.local_id(block.declaration(self.module))),
                Operand::Type(ty) => out.push(self.type_id(ty)),
                Operand::Literal(word) => out.push(word),
                Operand::Enum(kind, 0) if kind.is_mask() => out.push(0),
                _ => self.operand(out, value, operand),
            }
        }
        match Sections::first_word(core_op, out.len() - start) {
            Ok(first) => out[start] = first,
            Err(error) => self.fail(value, error),
        }
    }

    /// Maps a portable operation, and writes an extended one's set and number. Gives the instruction that is meant,
    /// and the core one that encodes it.
    fn select(&mut self, out: &mut Vec<u32>, value: Value, mut op: Op) -> (Op, Op) {
        if op.set() == Set::PORTABLE {
            let lead = self.module.lead_type(value);
            op = op.mapped(self.target.is_kernel, self.module.class(lead), self.module.width(lead)).unwrap_or_else(
                || {
                    let message = format!("{} has no `{op}` for `{}`", **self.target, self.module.display(lead));
                    self.fail(value, Error::new(ErrorKind::Unsupported, message));
                    Op::Nop
                },
            );
        }
        if !op.set().is_extended() {
            return (op, op);
        }
        out.extend([self.import_id(op.set()), op.number()]);
        (op, Op::ExtInst)
    }

    fn operand(&mut self, out: &mut Vec<u32>, user: Value, operand: Operand) {
        let word = match operand {
            Operand::Literal(word) => word,
            Operand::Block(block) => self.local_id(block.declaration(self.module)),
            Operand::Type(ty) => self.type_id(ty),
            Operand::Value(used) if self.module.is_global(used) => self.global_id(used),
            Operand::Value(used) => self.local_id(used),
            Operand::Function(function) => self.function_id(function),
            Operand::Enum(kind, word) => {
                self.state.inference.enumerant(user, kind, word);
                word
            }
            Operand::Op(op) => {
                self.state.inference.instruction(self.module, user, op);
                op.number()
            }
            Operand::Text(text) => {
                return self.module.text(text).write(out).unwrap_or_else(|error| self.fail(user, error));
            }
        };
        if matches!(operand, Operand::Value(_) | Operand::Function(_)) && word & TRACKED != 0 {
            self.state.uses.record(self.module, user, operand);
            out.push(word & !TRACKED);
        } else {
            out.push(word);
        }
    }

    #[inline]
    fn new_id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// The id of something in a function, which a phi or a branch may ask for before it is written.
    #[inline]
    fn local_id(&mut self, value: Value) -> u32 {
        given_or_new(&mut self.state.ids[value.index()], &mut self.bound)
    }

    #[inline]
    fn type_id(&mut self, ty: Type) -> u32 {
        self.global_id(ty.declaration(self.module))
    }

    #[inline]
    fn global_id(&mut self, value: Value) -> u32 {
        if self.state.ids[value.index()] == 0 {
            self.global(value);
        }
        self.state.ids[value.index()]
    }

    fn function_id(&mut self, function: Function) -> u32 {
        let declaration = function.declaration(self.module).index();
        if self.state.ids[declaration] == 0 {
            self.state.ids[declaration] = self.new_id() | TRACKED;
            self.state.functions.push(function);
        }
        self.state.ids[declaration]
    }

    fn import_id(&mut self, set: Set) -> u32 {
        self.state.imports.iter().find(|import| import.0 == set).map(|import| import.1).unwrap_or_else(|| {
            let id = self.import(Value::NONE, set.import());
            self.state.imports.push((set, id));
            id
        })
    }

    fn import(&mut self, cause: Value, name: &str) -> u32 {
        let id = self.new_id();
        self.state.inference.import(self.target, name);
        self.state
            .sections
            .write(Section::Import, Op::ExtInstImport, (id, name))
            .unwrap_or_else(|error| self.fail(cause, error));
        id
    }

    #[inline]
    fn note_annotations(&mut self, owner: Value) {
        if self.module.annotations(owner).next().is_some() {
            self.state.annotated.push(owner);
        }
    }

    fn annotations(&mut self, owner: Value) {
        let (module, id) = (self.module, self.state.ids[owner.index()] & !TRACKED);
        let mut seen = 0;
        for annotation in module.annotations(owner).filter(|&annotation| module.op(annotation).is_annotation()) {
            let (op, operands) = (module.op(annotation), module.operands(annotation));
            let is_left_out = match op.section() {
                Section::Name if self.state.inference.bans_name(module, self.target, owner) => true,
                Section::Name if self.target.strips_debug() => true,
                Section::Name => self.state.uses.is_name_taken(module, self.target.is_kernel, owner, operands),
                Section::ExecutionMode if !self.state.uses.is_entry_point(owner) => true,
                _ => is_repeat(module, owner, annotation, &mut seen),
            };
            if !is_left_out {
                let mut out = core::mem::take(&mut self.state.sections[op.section()]);
                self.encode(&mut out, annotation, op, &[id], operands);
                self.state.sections[op.section()] = out;
            }
        }
    }

    #[cold]
    fn fail(&mut self, value: Value, error: Error) {
        self.error.get_or_insert_with(|| self.module.locate(value, error));
    }
}

#[inline(always)]
fn given_or_new(id: &mut u32, bound: &mut u32) -> u32 {
    if *id == 0 {
        *id = *bound;
        *bound += 1;
    }
    *id
}

/// Whether a decoration or mode says just what the owner's first of its kind did, which SPIR-V forbids. `seen` is a
/// filter of the kinds so far.
fn is_repeat(module: &Module, owner: Value, annotation: Value, seen: &mut u64) -> bool {
    let operands @ &[kind @ Operand::Enum(_, word), ..] = module.operands(annotation) else { return false };
    let bit = 1 << (word % u64::BITS);
    core::mem::replace(seen, *seen | bit) & bit != 0
        && (module.annotations(owner).find(|&other| module.operands(other).first() == Some(&kind)))
            .is_some_and(|first| first != annotation && module.operands(first) == operands)
}

fn is_export(module: &Module, item: impl Item) -> bool {
    let linkage = module.decoration(item, Decoration::LinkageAttributes).and_then(<[_]>::last);
    linkage.is_some_and(|linkage| linkage.enumerant() != Some(LinkageType::Import))
}

#[inline]
fn is_root(module: &Module, global: Value) -> bool {
    let is_seen_by_host = |annotation| {
        let decoration = module.operands(annotation).first().and_then(|operand| operand.enumerant());
        matches!(decoration, Some(Decoration::Binding | Decoration::SpecId | Decoration::BuiltIn))
    };
    match module.op(global) {
        // Inference writes these.
        Op::Capability | Op::Extension | Op::MemoryModel => false,
        op if !op.has_result() || is_extended(op) => true,
        _ => module.annotations(global).any(is_seen_by_host) || is_export(module, global),
    }
}

#[inline]
fn is_extended(op: Op) -> bool {
    op.set().is_extended() || matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
}
