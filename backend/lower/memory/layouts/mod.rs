//! Gives each storage class the layout that it asks for, and converts values on their way in and out.
//!
//! Values keep the source's types. Only what pointers point to changes, and access chains follow their bases.

mod blocks;
mod check;
mod convert;

pub(super) use convert::{has_two_accesses, split_accesses};

use super::pointers::first_index;
use super::survey::{has_workgroup_blocks, is_laid_out};
use crate::hash::HashMap;
use crate::ir::layout::{Form, Pointer, TypeMap};
use crate::ir::{Builder, Edit, Function, Item, LayoutRules, Module, Tail, Type, TypeKind, Value};
use crate::lower::{Environment, Work};
use crate::spirv::{Decoration, Op, StorageClass, Version};
use crate::{Api, Result};

#[derive(Debug, Default)]
pub(super) struct Conversion {
    types: TypeMap,
    /// What each constant is in another type.
    constants: HashMap<(Value, Type), Value>,
    /// The function that converts one large type to another.
    converters: HashMap<(Type, Type), Function>,
    /// For each type: how many parts it has at all depths, and whether it holds a bool.
    weights: HashMap<Type, (u64, bool)>,
}

/// One run of a [`Conversion`].
struct Convert<'a> {
    state: &'a mut Conversion,
    target: &'a Environment,
    /// The form of values.
    form: Form,
    /// Whether the module lays its workgroup memory out itself.
    has_workgroup_blocks: bool,
}

impl Conversion {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        let target = work.target;
        let module = work.module_mut();
        if !target.is_kernel {
            blocks::wrap_bare_buffers(module);
        }
        self.types.clear();
        self.types.strides_pointers = module.uses(Op::PtrAccessChain) || module.uses(Op::InBoundsPtrAccessChain);
        self.constants.clear();
        self.converters.clear();
        self.weights.clear();
        let form = match target.is_kernel {
            true => Form::Native,
            false if module.types().any(|ty| module.decoration(ty, Decoration::CPacked).is_some()) => Form::Bare,
            false => Form::Kept,
        };
        let has_workgroup_blocks = has_workgroup_blocks(module, target);
        Convert { state: self, target, form, has_workgroup_blocks }.module(module)
    }
}

impl Convert<'_> {
    fn module(&mut self, module: &mut Module) -> Result<()> {
        let (globals, functions) = (module.globals().len(), module.functions().len());
        for position in 0..globals {
            self.retype(module, module.globals()[position])?;
        }
        for position in 0..globals {
            self.initialize(module, module.globals()[position])?;
        }
        for function in module.functions() {
            self.retype(module, function.declaration(module))?;
            for position in 0..module.parameters(function).len() {
                self.retype(module, module.parameters(function)[position])?;
            }
            for position in 0..module.locals(function).len() {
                self.retype(module, module.locals(function)[position])?;
                self.initialize(module, module.locals(function)[position])?;
            }
        }
        // The converters that this adds have their final types.
        module.rewrite(
            false,
            |_, _| true,
            |builder, value| {
                if builder.id().index() < functions { self.instruction(builder, value) } else { Ok(Edit::Keep) }
            },
        )
    }

    fn map(&mut self, module: &mut Module, ty: Type, form: Form) -> Result<Type> {
        let (target, has_workgroup_blocks) = (self.target, self.has_workgroup_blocks);
        self.state.types.map(module, ty, form, &|module, _, class, pointee| {
            let (class, form) = form_of(target, has_workgroup_blocks, class, module.block_decoration(pointee));
            Pointer::To(class, form)
        })
    }

    fn retype(&mut self, module: &mut Module, value: Value) -> Result<()> {
        let ty = module.type_of(value);
        let mapped = match module.kind(ty) {
            TypeKind::Pointer(class, pointee)
                if module.op(value) == Op::Variable && !self.target.is_kernel && is_laid_out(class) =>
            {
                let block = module.block_decoration(pointee).or(Some(Decoration::Block));
                let (class, form) = form_of(self.target, false, class, block);
                module.operands_mut(value)[0] = class.into();
                self.map(module, pointee, form).map(|pointee| module.pointer_type(class, pointee))
            }
            _ => self.map(module, ty, self.form),
        };
        module.set_type(value, mapped.map_err(|error| module.locate(value, error))?);
        Ok(())
    }

    fn initialize(&mut self, module: &mut Module, variable: Value) -> Result<()> {
        if module.op(variable) == Op::Variable
            && let (Some(initializer), Some(pointee)) =
                (module.argument(variable, 1), module.pointee(module.type_of(variable)))
        {
            let converted =
                self.constant(module, initializer, pointee).map_err(|error| module.locate(variable, error))?;
            module.operands_mut(variable)[1] = converted.into();
        }
        Ok(())
    }

    fn instruction(&mut self, builder: &mut Builder, value: Value) -> Result<Edit> {
        let (op, source_type) = (builder.op(value), builder.type_of(value));
        let [first, second] = [0, 1].map(|position| builder.argument(value, position).unwrap_or(Value::NONE));
        let (pointer, other) = (builder.type_of(first), builder.type_of(second));
        let pointee = builder.pointee(pointer);
        if let (TypeKind::Pointer(class, pointee), Some(skipped)) =
            (builder.kind(pointer), first_index(op).or((op == Op::CopyObject).then_some(1)))
        {
            let part = builder.descend(pointee, builder.operands(value).get(skipped..).unwrap_or_default())?;
            let (_, form) = form_of(self.target, self.has_workgroup_blocks, class, None);
            let ty = self.state.types.pointer_like(builder, source_type, class, part, form);
            builder.set_type(value, ty);
            return Ok(Edit::Keep);
        }
        let ty = self.map(builder, source_type, self.form)?;
        builder.set_type(value, ty);
        for position in 0..builder.operands(value).len() {
            if let Some(named) = builder.operands(value)[position].ty() {
                builder.operands_mut(value)[position] = self.map(builder, named, self.form)?.into();
            }
        }
        Ok(match (op, pointee) {
            (Op::Load, Some(pointee)) if pointee != ty => {
                let loaded = builder.inst(Op::Load, Some(pointee), Tail(value, 0));
                Edit::Replace(self.value(builder, loaded, ty)?)
            }
            (Op::Store, Some(pointee)) => {
                builder.operands_mut(value)[1] = self.value(builder, second, pointee)?.into();
                Edit::Keep
            }
            (Op::CopyMemory, Some(pointee))
                if builder.pointee(other).is_some_and(|source| source != pointee)
                    || self.target.version() < Version::V1_4 && has_two_accesses(builder, value) =>
            {
                let (for_target, for_source) = split_accesses(builder.operands(value));
                let loaded = builder.inst(Op::Load, None, (second, for_source.as_slice()));
                let converted = self.value(builder, loaded, pointee)?;
                builder.inst(Op::Store, None, (first, converted, for_target.as_slice()));
                Edit::Remove
            }
            (Op::CopyLogical, _) if pointer == ty || self.target.version() < Version::V1_4 => {
                Edit::Replace(self.value(builder, first, ty)?)
            }
            _ => Edit::Keep,
        })
    }
}

/// The class that memory gets, and the form of what it holds. `block` is the decoration of a buffer's outermost struct.
fn form_of(
    target: &Environment,
    has_workgroup_blocks: bool,
    class: StorageClass,
    block: Option<Decoration>,
) -> (StorageClass, Form) {
    let form = match (class, block) {
        (StorageClass::Input, _) if target.is_kernel => Form::Native,
        _ if target.is_kernel && target.api() == Api::Universal => Form::Native,
        _ if target.is_kernel => Form::Bytes,
        (_, Some(Decoration::BufferBlock)) if is_laid_out(class) => {
            return match class == StorageClass::Uniform && target.version() < Version::V1_4 {
                true => (class, Form::Block(LayoutRules::Std430, Decoration::BufferBlock)),
                false if class == StorageClass::Uniform => {
                    (StorageClass::StorageBuffer, Form::Block(LayoutRules::Std430, Decoration::Block))
                }
                false => (class, Form::Block(LayoutRules::of(class), Decoration::Block)),
            };
        }
        (StorageClass::PhysicalStorageBuffer, _) => Form::Laid(LayoutRules::C),
        (_, Some(block)) if is_laid_out(class) => Form::Block(LayoutRules::of(class), block),
        _ if is_laid_out(class) => Form::Laid(LayoutRules::of(class)),
        (StorageClass::Workgroup, Some(block)) if has_workgroup_blocks => Form::Block(LayoutRules::Std430, block),
        (StorageClass::Workgroup, None) if has_workgroup_blocks => Form::Laid(LayoutRules::Std430),
        (
            StorageClass::Function | StorageClass::Private | StorageClass::Workgroup | StorageClass::UniformConstant,
            _,
        ) => Form::Bare,
        _ => Form::Kept,
    };
    (class, form)
}
