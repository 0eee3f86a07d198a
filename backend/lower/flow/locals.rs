//! Local variables that stand in for what SSA form cannot say in the new graph: where a jump is going, and the values
//! of phis whose block is no longer entered directly.

use alloc::vec::Vec;

use super::surgery::{Edge, before_end, each_phi, end_of};
use crate::ir::layout::{Form, Pointer, TypeMap};
use crate::ir::{Block, Function, Item, Module, Type, TypeKind, Value};
use crate::lower::Environment;
use crate::spirv::{Class, Decoration, Op, StorageClass, Version};
use crate::{Error, ErrorKind, Result};

/// A variable that a jump sets to the number of its target, for a later block to test.
#[derive(Debug, Default)]
pub(super) struct Route {
    variable: Option<Value>,
    /// By block: its store to some route.
    stores: Vec<Value>,
}

impl Route {
    /// Forgets the stores of an earlier module.
    pub fn clear(&mut self) {
        self.stores.clear();
    }

    /// Goes on with a new variable, which is made when it is first needed.
    pub fn renew(&mut self) {
        self.variable = None;
    }

    pub fn is_used(&self) -> bool {
        self.variable.is_some()
    }

    fn variable(&mut self, module: &mut Module, function: Function) -> Value {
        *self.variable.get_or_insert_with(|| {
            let variable = add_variable(module, function, Type::U32);
            module.set_name(variable, "route");
            variable
        })
    }

    /// Makes the route `number` whenever this edge is taken. On the block's other edges it is of no account.
    pub fn set(&mut self, module: &mut Module, function: Function, edge: Edge, number: u32) {
        let (variable, mut value) = (self.variable(module, function), module.u32(number));
        self.stores.resize(self.stores.len().max(module.block_count()), Value::NONE);
        let earlier = self.stores[edge.from.index()];
        if module.argument(earlier, 0) != Some(variable) {
            self.stores[edge.from.index()] = before_end(module, edge.from, Op::Store, Type::VOID, (variable, value));
            return;
        }
        // Both ways of a branch set it: the store becomes a choice, and a new one follows.
        let (condition, other) = (module.operands(end_of(module, edge.from))[0], module.operands(earlier)[1]);
        let ways = if edge.position == 1 { [value.into(), other] } else { [other, value.into()] };
        module.set_op(earlier, Op::Select);
        module.set_type(earlier, Type::U32);
        module.set_operands(earlier, (condition, ways));
        value = earlier;
        self.stores[edge.from.index()] = before_end(module, edge.from, Op::Store, Type::VOID, (variable, value));
    }

    /// Reads the route at the end of a block.
    pub fn get(&mut self, module: &mut Module, function: Function, block: Block) -> Value {
        let variable = self.variable(module, function);
        before_end(module, block, Op::Load, Type::U32, variable)
    }
}

fn add_variable(module: &mut Module, function: Function, ty: Type) -> Value {
    let pointer = module.pointer_type(StorageClass::Function, ty);
    let variable = module.add(Op::Variable, pointer, StorageClass::Function);
    module.locals_mut(function).push(variable);
    variable
}

/// A local variable that holds one SSA value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub variable: Value,
    /// The type in the variable, if it is not the value's: from SPIR-V 1.5 on, a local has no explicit layout.
    pub plain: Option<Type>,
}

impl Cell {
    pub fn new(module: &mut Module, target: &Environment, function: Function, value: Value) -> Result<Self> {
        let ty = module.type_of(value);
        if is_handle(module, ty) {
            let found = format_args!("a `{}` that must be carried along a jump", module.display(ty));
            let error = Error::mismatch(ErrorKind::Unsupported, found, "one that is loaded from a global variable");
            return Err(module.locate(value, error));
        }
        let plain = match target.version() >= Version::V1_5 && module.class(ty) == Class::OTHER {
            true => Some(TypeMap::default().map(module, ty, Form::Bare, &|_, pointer, _, _| Pointer::Is(pointer))?),
            false => None,
        };
        let plain = plain.filter(|&plain| plain != ty);
        let variable = add_variable(module, function, plain.unwrap_or(ty));
        if module.storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer) {
            module.decorate(variable, Decoration::AliasedPointer, ());
        }
        Ok(Self { variable, plain })
    }
}

/// Whether values of a type name a resource, and so cannot be stored.
pub(super) fn is_handle(module: &Module, ty: Type) -> bool {
    matches!(
        module.kind(module.innermost_element(ty)),
        TypeKind::Other(
            Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
                | Op::TypeTensorARM
        )
    )
}

/// Turns each phi of a block into a load of a variable, which each predecessor stores to before it branches. Nothing
/// else reads the variable, so a store on the way to another block does no harm.
pub(super) fn demote_phis(module: &mut Module, target: &Environment, function: Function, block: Block) -> Result<()> {
    let mut outcome = Ok(());
    each_phi(module, block, |module, phi| {
        let cell = match Cell::new(module, target, function, phi) {
            Ok(cell) => cell,
            Err(error) => return outcome = Err(error),
        };
        for position in (0..module.operands(phi).len()).step_by(2) {
            let (mut value, from) = (module.operands(phi)[position], module.operands(phi)[position + 1]);
            let Some(from) = from.block() else { continue };
            if let Some(plain) = cell.plain {
                value = before_end(module, from, Op::CopyLogical, plain, value).into();
            }
            before_end(module, from, Op::Store, Type::VOID, (cell.variable, value));
        }
        module.set_op(phi, Op::Load);
        module.set_operands(phi, cell.variable);
        if let Some(plain) = cell.plain {
            let load = module.add(Op::Load, plain, cell.variable);
            module.insert_after(block, block.declaration(module), load);
            module.set_op(phi, Op::CopyLogical);
            module.set_operands(phi, load);
        }
    });
    outcome
}
