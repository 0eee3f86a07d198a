//! Checks a module before it is lowered, in release builds too.
//!
//! - Every operand is defined, and its definition dominates the use.
//! - Every block ends in a terminator, branches stay inside their function, and phis fit their block's edges.
//! - Operands and results have the types that the instruction's signature gives.
//! - Entry points, variables, constants and annotations are well formed.
//! - Images, memory operands, scopes and handles suit the instructions that use them.
//!
//! Blocks that the entry cannot reach are dropped by lowering, so only their terminators are checked.

mod annotations;
mod constants;
mod copies;
mod globals;
mod images;
mod instructions;
mod memory;
mod opaque;

use alloc::vec::Vec;

use super::{Block, Cfg, Function, Item, Module, Operand, Type, Value};
use crate::limits::check_limit;
use crate::spirv::{Decoration, LinkageType, Op};
use crate::{Error, ErrorKind, Result};

/// One run reports no more errors than this.
const MOST_ERRORS: usize = 10;
/// The stamp of a value that has not been met, and that of a global one.
const UNDEFINED: u32 = 0;
const EVERYWHERE: u32 = 1;

/// The verifier's buffers, which it keeps from one module to the next.
#[derive(Debug, Default)]
pub(crate) struct Verifier {
    /// For each value, the stamp of the block that defines it.
    pub stamps: Vec<u32>,
    /// The stamp of the current function's entry. Its other blocks follow by number, so no two functions share one.
    entry_stamp: u32,
    /// The blocks of the current function that have phis, which are checked when all its values have been met.
    joins: Vec<u32>,
    numbers: Vec<u32>,
    /// The member, the decoration and the instruction, for each decoration of the current owner.
    decorations: Vec<(u32, u32, Value)>,
    copies: copies::Copies,
    errors: Option<Error>,
}

impl Module {
    /// Checks the module, as compiling it does first. The error is the first mistake in building, or else all that the
    /// verifier finds: see [`Error::all`].
    pub fn verify(&self) -> Result<()> {
        Verifier::default().run(self, &mut Cfg::default(), |_, _| {})
    }

    /// Fails once the module is past the limits on its size. A pass whose output can dwarf its input asks as it goes.
    #[inline]
    pub(crate) fn check_size(&self) -> Result<()> {
        check_limit!(self.insts.len(), "instructions", MAX_INSTRUCTIONS)?;
        check_limit!(self.pool.len(), "operands", MAX_OPERANDS)
    }
}

impl Verifier {
    /// Checks a module, and shows `inspect` each sound function that has a body, with its graph.
    pub fn run(&mut self, module: &Module, cfg: &mut Cfg, mut inspect: impl FnMut(Function, &Cfg)) -> Result<()> {
        module.mistake()?;
        module.check_size()?;
        self.stamps.clear();
        self.stamps.resize(module.value_count(), UNDEFINED);
        self.entry_stamp = EVERYWHERE + 1;
        self.copies.clear();
        self.check_globals(module);
        for function in module.functions() {
            if let Err(error) = self.check_frame(module, function, cfg) {
                self.report(|| module.locate(function.declaration(module), error));
            } else if !cfg.order().is_empty() {
                self.check_body(module, function, cfg);
                if self.errors.is_none() {
                    inspect(function, cfg);
                }
            }
        }
        self.errors.take().map_or(Ok(()), Err)
    }

    #[cold]
    fn report(&mut self, error: impl FnOnce() -> Error) {
        self.errors = Some(match self.errors.take() {
            Some(errors) if errors.all().count() == MOST_ERRORS => errors,
            Some(errors) => errors.and(error()),
            None => error(),
        });
    }

    /// Checks what must hold before the graph can be trusted, and computes it.
    fn check_frame(&mut self, module: &Module, function: Function, cfg: &mut Cfg) -> Result<()> {
        let fault = |block: Block, found: &str, needed: &str| {
            let error =
                Error::mismatch(ErrorKind::ControlFlow, format_args!("`{}` {found}", module.display(block)), needed);
            Err(module.locate_in_function(Some(function), block.declaration(module), error))
        };
        for &block in module.blocks(function) {
            let Some(terminator) = module.terminator(block) else {
                return fault(block, "with no terminator", "a branch or a return at its end");
            };
            self.check_annotations(module, block.declaration(module))?;
            let merge = module.merge(block).map_or(&[][..], |merge| module.operands(merge));
            if matches!(*merge, [target, next, ..] if target == next || target == block.into()) {
                return fault(block, "with a merge that is itself or its continue target", "another block");
            }
            let stray = |operands: &[Operand]| {
                let mut targets = operands.iter().filter_map(|operand| operand.block());
                targets.find(|&target| module.function_of(target) != Some(function))
            };
            if let Some(target) = stray(module.operands(terminator)).or_else(|| stray(merge)) {
                return match module.function_of(target) {
                    None => fault(target, "with no instructions", "at least a terminator"),
                    Some(_) => fault(target, "of another function", "a block of this one"),
                };
            }
        }
        self.check_annotations(module, function.declaration(module))?;
        for &parameter in module.parameters(function) {
            module.check_parameter(parameter).and_then(|()| self.check_annotations(module, parameter))?;
        }
        let linkage = module.decoration(function, Decoration::LinkageAttributes).and_then(<[_]>::last);
        match (module.blocks(function).is_empty(), linkage == Some(&LinkageType::Import.into())) {
            (true, false) => return Err(Error::mismatch(ErrorKind::Definition, "no body", "one, or an import")),
            (false, true) => return Err(Error::mismatch(ErrorKind::Definition, "a body", "none, for an import")),
            _ => {}
        }
        cfg.compute(module, function);
        Ok(())
    }

    fn check_body(&mut self, module: &Module, function: Function, cfg: &Cfg) {
        for &parameter in module.parameters(function) {
            self.stamps[parameter.index()] = self.entry_stamp;
        }
        for &local in module.locals(function) {
            self.visit(module, function, cfg, 0, local);
        }
        self.joins.clear();
        for (number, &block) in (0..).zip(cfg.order()) {
            let mut is_at_head = true;
            for value in module.instructions(block) {
                match module.op(value) {
                    Op::Phi if is_at_head => {
                        self.stamps[value.index()] = self.entry_stamp + number;
                        if self.joins.last() != Some(&number) {
                            self.joins.push(number);
                        }
                    }
                    op => {
                        is_at_head &= matches!(op, Op::Line | Op::NoLine);
                        self.visit(module, function, cfg, number, value);
                    }
                }
            }
            if let Some(merge) = module.merge(block) {
                self.visit(module, function, cfg, number, merge);
            }
        }
        for position in 0..self.joins.len() {
            let number = self.joins[position];
            for phi in module.phis(cfg.order()[number as usize]) {
                if let Err(error) = self.check_phi(module, cfg, number, phi) {
                    self.report(|| module.locate_in_function(Some(function), phi, error));
                }
            }
        }
        self.entry_stamp += cfg.order().len() as u32;
    }

    #[inline(always)]
    fn visit(&mut self, module: &Module, function: Function, cfg: &Cfg, number: u32, value: Value) {
        let inst = &module.insts[value.index()];
        let is_plain = |operand: &Operand| match *operand {
            Operand::Value(used) => module.type_of(used) == inst.ty && self.reaches(cfg, number, used),
            _ => false,
        };
        // Most instructions are plain arithmetic, whose check takes a fraction of the general one.
        if inst.op.is_uniform_over(module.class(inst.ty)) && module.operands(value).iter().all(is_plain) {
            debug_assert_eq!(module.check_instruction(value, Some(function)), Ok(()));
            self.stamps[value.index()] = self.entry_stamp + number;
        } else if !matches!((inst.op, module.operands(value)), (Op::Branch, [Operand::Block(_)])) {
            self.check_in_full(module, function, cfg, number, value);
        }
        if inst.annotations != Value::NONE
            && let Err(error) = self.check_annotations(module, value)
        {
            self.report(|| module.locate_in_function(Some(function), value, error));
        }
    }

    #[inline(never)]
    fn check_in_full(&mut self, module: &Module, function: Function, cfg: &Cfg, number: u32, value: Value) {
        let uses = module.operands(value).iter().filter_map(|operand| operand.value());
        let checked = match { uses }.find(|&used| !self.reaches(cfg, number, used)) {
            Some(used) => Err(out_of_reach(module, used)),
            None => module.check_instruction(value, Some(function)).and_then(|()| match module.op(value) {
                Op::CopyLogical => self.copies.check(module, value),
                _ => Ok(()),
            }),
        };
        if let Err(error) = checked {
            self.report(|| module.locate_in_function(Some(function), value, error));
        }
        if module.op(value).has_result() {
            self.stamps[value.index()] = self.entry_stamp + number;
        }
    }

    /// Whether a value has been defined on every path to this point of the block with this number.
    #[inline(always)]
    fn reaches(&self, cfg: &Cfg, number: u32, used: Value) -> bool {
        let stamp = self.stamps[used.index()];
        stamp == self.entry_stamp + number
            || stamp == EVERYWHERE
            || stamp.checked_sub(self.entry_stamp).is_some_and(|home| cfg.dominates(home, number))
    }

    fn check_phi(&mut self, module: &Module, cfg: &Cfg, number: u32, phi: Value) -> Result<()> {
        let ty = module.type_of(phi);
        if ty == Type::VOID || number == 0 {
            return Err(Error::mismatch(
                ErrorKind::ControlFlow,
                "a phi of `void` or in the entry block",
                "a value at a join",
            ));
        }
        self.numbers.clear();
        for pair in module.operands(phi).chunks(2) {
            let &[Operand::Value(value), Operand::Block(from)] = pair else {
                return Err(Error::mismatch(ErrorKind::Operands, "other operands", "pairs of a value and a block"));
            };
            if let Some(from) = cfg.number(from) {
                if !self.reaches(cfg, from, value) {
                    return Err(out_of_reach(module, value));
                }
                module.expect_type(value, ty)?;
                self.numbers.push(from);
            }
        }
        self.numbers.sort_unstable();
        if self.numbers != cfg.predecessors(number) {
            let list = |numbers: &[u32]| {
                let names = numbers.iter().map(|&number| format!("`{}`", module.display(cfg.order()[number as usize])));
                names.take(MOST_ERRORS).collect::<Vec<_>>().join(", ")
            };
            let needed = format_args!("one from each of {}", list(cfg.predecessors(number)));
            return Err(Error::mismatch(
                ErrorKind::ControlFlow,
                format_args!("values from [{}]", list(&self.numbers)),
                needed,
            ));
        }
        self.check_annotations(module, phi)
    }
}

#[cold]
fn out_of_reach(module: &Module, used: Value) -> Error {
    let found = format_args!("a use of `{}`", module.display(used));
    Error::mismatch(ErrorKind::Definition, found, "a value that is defined on every path to here")
}
