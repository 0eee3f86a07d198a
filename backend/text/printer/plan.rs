//! Decides which types and constants are written where they are used, and in what order the rest are defined.
//!
//! The plan depends only on what the module holds and never on its indices, so a module that was parsed from printed
//! text gets the same one.

use alloc::vec::Vec;

use crate::ir::{Function, Item, Module, Operand, Type, Value};
use crate::spirv::Op;
use crate::text::spelling::number_type;

/// A type or a constant with more parts than this, at all depths together, gets a definition of its own. That bounds
/// both the text for each use and the printer's recursion.
const MOST_PARTS: u32 = 24;

pub(super) struct Plan {
    /// For each instruction, the number of its parts if it is written where it is used, else 0.
    sizes: Vec<u8>,
    is_used: Vec<bool>,
    /// The types and globals that have a statement of their own, each after those that it needs.
    pub definitions: Vec<Value>,
}

/// Every instruction of a function, in the order printed. Declarations and labels are among them.
pub fn contents(module: &Module, function: Function) -> impl Iterator<Item = Value> {
    let blocks = module.blocks(function).iter().enumerate().flat_map(move |(position, &block)| {
        let locals = if position == 0 { module.locals(function) } else { &[] };
        let terminator = module.terminator(block);
        let body = module.instructions(block).filter(move |&value| Some(value) != terminator);
        let head = core::iter::once(block.declaration(module)).chain(locals.iter().copied());
        head.chain(body).chain(module.merge(block)).chain(terminator)
    });
    core::iter::once(function.declaration(module)).chain(module.parameters(function).iter().copied()).chain(blocks)
}

/// The types and values that an instruction and its annotations mention, by their declarations.
fn mentions(module: &Module, value: Value) -> impl Iterator<Item = Value> {
    let operands = core::iter::once(value).chain(module.annotations(value)).flat_map(|part| module.operands(part));
    let ty = module.op(value).has_type().then(|| module.type_of(value).declaration(module));
    ty.into_iter().chain(operands.filter_map(|&operand| module.value_or_type(operand)))
}

impl Plan {
    pub fn new(module: &Module) -> Self {
        let count = module.value_count();
        let mut plan = Self { sizes: vec![0; count], is_used: vec![false; count], definitions: Vec::new() };
        for value in (0..count as u32).map(Value).filter(|&value| module.is_global(value)) {
            plan.sizes[value.index()] = plan.size(module, value).filter(|&size| size <= MOST_PARTS).unwrap_or(0) as u8;
        }

        let mut walk = Walk { module, is_met: vec![false; count], stack: Vec::new(), pointees: Vec::new() };
        for &global in module.globals() {
            if !plan.is_inline(global) {
                walk.define_needs(&mut plan, global);
                plan.definitions.push(global);
            }
        }
        for value in module.functions().flat_map(|function| contents(module, function)) {
            walk.define_needs(&mut plan, value);
        }
        while let Some(pointee) = walk.pointees.pop() {
            walk.stack.push((pointee, false));
            walk.run(&mut plan);
        }
        plan
    }

    #[inline]
    pub fn is_inline(&self, value: Value) -> bool {
        self.sizes[value.index()] != 0
    }

    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.is_used[value.index()]
    }

    /// The number of parts of a type or a constant, if it has a spelling that can stand where it is used.
    fn size(&self, module: &Module, value: Value) -> Option<u32> {
        let (op, ty, operands) = (module.op(value), module.type_of(value), module.operands(value));
        let has_spelling = match op {
            Op::Constant => number_type(module, ty).is_some_and(|number| number.words() == operands.len()),
            Op::ConstantTrue | Op::ConstantFalse => ty == Type::BOOL,
            Op::ConstantComposite => operands.iter().all(|part| part.value().is_some_and(|part| self.is_inline(part))),
            Op::ConstantNull | Op::Undef => true,
            _ => op.is_type() && !module.is_recursive(ty),
        };
        if !has_spelling || module.annotations(value).next().is_some() {
            return None;
        }
        // A part that comes later has no size yet, and could be of any.
        let size_of = |part: Value| (part < value).then(|| u32::from(self.sizes[part.index()].max(1)));
        let own = if matches!(op, Op::ConstantNull | Op::Undef) { size_of(ty.declaration(module))? } else { 0 };
        let is_scalar = op.is_type() && module.width(ty) != 0 && module.scalar(ty) == ty;
        operands.iter().try_fold(own + 1, |sum: u32, operand| {
            Some(sum.saturating_add(match *operand {
                Operand::Value(part) => size_of(part)?,
                Operand::Type(part) => size_of(part.declaration(module))?,
                Operand::Text(text) => module.text(text).len().min(u8::MAX.into()) as u32 / 4,
                _ => u32::from(!is_scalar && operands.len() > 2),
            }))
        })
    }
}

/// A walk through the types that instructions need, which passes through inline constants.
struct Walk<'m> {
    module: &'m Module,
    is_met: Vec<bool>,
    /// What is still to be visited, each with whether its own needs have been.
    stack: Vec<(Value, bool)>,
    /// Recursive structs that are pointed to. A pointer needs only their declaration, which breaks every cycle.
    pointees: Vec<Value>,
}

impl Walk<'_> {
    fn define_needs(&mut self, plan: &mut Plan, user: Value) {
        self.push_needs(plan, user);
        self.run(plan);
    }

    fn push_needs(&mut self, plan: &mut Plan, user: Value) {
        let (module, start) = (self.module, self.stack.len());
        for needed in mentions(module, user) {
            plan.is_used[needed.index()] = true;
            let is_type = module.op(needed).is_type();
            if is_type && module.op(user) == Op::TypePointer && module.is_recursive(module.type_of(needed)) {
                self.pointees.push(needed);
            } else if (is_type || plan.is_inline(needed)) && !self.is_met[needed.index()] {
                self.stack.push((needed, false));
            }
        }
        self.stack[start..].reverse();
    }

    fn run(&mut self, plan: &mut Plan) {
        while let Some((value, is_ready)) = self.stack.pop() {
            if is_ready && !plan.is_inline(value) {
                plan.definitions.push(value);
            } else if !core::mem::replace(&mut self.is_met[value.index()], true) {
                self.stack.push((value, true));
                self.push_needs(plan, value);
            }
        }
    }
}
