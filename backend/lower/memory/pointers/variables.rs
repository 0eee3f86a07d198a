//! The variable that each root becomes. Each is made when something first goes through a pointer to it.

use alloc::vec::Vec;

use super::address::{Address, Carrier};
use super::lists::List;
use super::places::{Root, Source, Tag, places_in};
use super::rewrite::Rewrite;
use super::shapes::is_followed;
use crate::hash::HashMap;
use crate::ir::{Annotations, Item, Operand, Type, TypeKind, Value};
use crate::lower::Placement;
use crate::lower::memory::parameters::{SET, bound_variable, forbid_writes};
use crate::lower::memory::survey::is_opaque;
use crate::spirv::{Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

/// What one member of the buffer of globals holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Member {
    Global(Value),
    /// The device address of a global.
    AddressOf(Value),
}

/// The buffer of globals, so far.
#[derive(Debug, Default)]
pub(super) struct GlobalsBlock {
    pub variable: Option<Value>,
    pub members: Vec<Member>,
    positions: HashMap<Member, u32>,
}

impl Rewrite<'_> {
    /// The variable that holds a place's root, and which of its members the root is.
    pub fn variable(&mut self, place: Tag) -> Result<(Value, Option<u32>)> {
        let root = self.analysis.places.root(place);
        let variable = match (self.variables.get(&root.first).copied(), root.source) {
            (_, Source::Global(global)) if self.is_in_buffer(root, global)? => {
                let (variable, member) = self.member(Member::Global(global));
                return Ok((variable, Some(member)));
            }
            (Some(variable), _) => variable,
            (_, Source::Global(global)) => self.global(global)?,
            (_, Source::Local(local, ..)) => {
                let ty = self.ty(root.ty.unwrap_or(Type::VOID))?;
                let variable = self.module.global_variable(StorageClass::Private, ty, None);
                self.annotate_like(variable, local);
                variable
            }
            _ => Value::NONE,
        };
        self.variables.insert(root.first, variable);
        let is_wrapped = matches!(root.source, Source::Buffer(..))
            && root.ty.is_some_and(|ty| self.module.kind(ty) != TypeKind::Struct);
        Ok((variable, is_wrapped.then_some(0)))
    }

    /// A global that is never written is `Private`, unless it holds what only the host can fill in.
    fn is_in_buffer(&mut self, root: Root, global: Value) -> Result<bool> {
        let class = self.module.storage_class(self.module.type_of(global));
        if self.target.is_kernel || !matches!(class, Some(StorageClass::Generic | StorageClass::CrossWorkgroup)) {
            return Ok(false);
        }
        Ok(root.is_written
            || self.module.argument(global, 1).map_or(Ok(false), |initializer| self.holds_real_pointer(initializer))?)
    }

    fn holds_real_pointer(&mut self, constant: Value) -> Result<bool> {
        let count = self.analysis.shapes.count(self.module, self.module.type_of(constant))?;
        let sets = self.analysis.lists.sets_of(self.analysis.fact(constant), count);
        Ok(sets.into_iter().any(|set| matches!(self.carrier(set), Carrier::Real(_))))
    }

    /// The buffer of globals, and where a member is in it. The buffer gets its type when all its members are known.
    pub fn member(&mut self, member: Member) -> (Value, u32) {
        let binding = self.parameters.globals_binding();
        let variable =
            *self.buffer.variable.get_or_insert_with(|| bound_variable(self.module, Type::U32, binding, Value::NONE));
        let position = *self.buffer.positions.entry(member).or_insert_with(|| {
            self.buffer.members.push(member);
            self.buffer.members.len() as u32 - 1
        });
        (variable, position)
    }

    /// A global variable in the class that it gets. It stays as it is if nothing about it changes.
    fn global(&mut self, source: Value) -> Result<Value> {
        let TypeKind::Pointer(declared, pointee) = self.module.kind(self.module.type_of(source)) else {
            return Ok(source);
        };
        if let Some(&variable) = self.globals.get(&source) {
            return Ok(variable);
        }
        let class = match declared {
            StorageClass::Generic | StorageClass::CrossWorkgroup if self.target.is_kernel => {
                StorageClass::UniformConstant
            }
            StorageClass::Generic | StorageClass::CrossWorkgroup => StorageClass::Private,
            StorageClass::UniformConstant
                if !self.target.is_kernel
                    && !is_opaque(self.module, pointee)
                    && self.module.argument(source, 1).is_some() =>
            {
                StorageClass::Private
            }
            other => other,
        };
        let ty = self.ty(pointee)?;
        if (class, ty) == (declared, pointee) {
            return Ok(source);
        }
        let zero = (class != declared).then(|| self.module.null(ty));
        let variable = self.module.global_variable(class, ty, zero);
        self.annotate_like(variable, source);
        self.globals.insert(source, variable);
        self.uninitialized.push((variable, source));
        Ok(variable)
    }

    pub fn global_address(&mut self, global: Value) -> Result<Address> {
        let set = self.analysis.fact(global);
        Ok(match self.carrier(set) {
            Carrier::Real(_) if self.target.is_kernel => Address::Real(self.global(global)?),
            Carrier::Real(_) if self.block.is_none() => {
                let found = format_args!(
                    "the device address of `{}` as the first value of an invocation global",
                    self.module.display(global)
                );
                return Err(Error::mismatch(ErrorKind::Unsupported, found, "a store of it"));
            }
            Carrier::Real(class) => {
                let (variable, member) = self.member(Member::AddressOf(global));
                let (member, slot) =
                    (self.module.u32(member), self.module.pointer_type(StorageClass::StorageBuffer, self.packed));
                let slot = self.emit(Op::AccessChain, slot, [variable, member]);
                let (packed, pointer) =
                    (self.emit(Op::Load, self.packed, slot), self.pointer(self.module.type_of(global), class)?);
                Address::Real(self.emit(Op::Bitcast, pointer, packed))
            }
            _ => self.uncarry(set, None),
        })
    }

    pub fn local(&mut self, source: Value) -> Result<()> {
        if !is_followed(self.module, self.module.type_of(source)) {
            return self.use_pointers(source);
        }
        let (set, pointer) =
            (self.analysis.fact(source), self.pointer(self.module.type_of(source), StorageClass::Function)?);
        let initializer = self.module.argument(source, 1).map(|initializer| self.value(initializer)).transpose()?;
        let place = places_in(self.analysis.lists.get(set)).first().copied().unwrap_or_default();
        let variable = if self.analysis.decisions.promoted.contains(&source) {
            let (variable, _) = self.variable(place)?;
            initializer.inspect(|&initializer| _ = self.emit(Op::Store, Type::VOID, [variable, initializer]));
            variable
        } else {
            let variable = self.emit(Op::Variable, pointer, (StorageClass::Function, initializer));
            self.annotate_like(variable, source);
            self.variables.insert(place, variable);
            variable
        };
        let address = self.uncarry(set, Some(variable));
        self.addresses.insert(source, address);
        Ok(())
    }

    /// The place that a kernel's parameter points to, if the host binds it and does not pass a pointer.
    fn bound_place(&self, instance: usize, parameter: Value, fact: List) -> Option<Tag> {
        let place = *places_in(self.analysis.lists.get(fact))
            .first()
            .filter(|_| is_followed(self.module, self.module.type_of(parameter)))?;
        let is_bound = matches!(self.analysis.places.root(place).source, Source::Buffer(..) | Source::Scratch(_));
        (is_bound && self.kernels.contains(&instance)).then_some(place)
    }

    pub fn bound_parameter(&mut self, parameter: Value, fact: List) -> Option<Address> {
        let place = self.bound_place(self.analysis.current?, parameter, fact)?;
        let indices = self.steps(place).0.iter().map(|_| self.module.u32(0)).collect();
        Some(Address::Path { place, indices, is_non_uniform: false })
    }

    /// Makes the variables that an entry point's pointer parameters stand for, and tells the host where they are.
    pub fn bind(&mut self, entry_point: usize, instance: usize) -> Result<()> {
        self.kernels.insert(instance);
        let function = self.analysis.instances[instance].function;
        for (index, &parameter) in self.analysis.bodies.get(function).parameters.iter().enumerate() {
            if let Some(place) = self.bound_place(instance, parameter, self.analysis.argument_fact(instance, index)) {
                let placement = self.bind_root(self.analysis.places.root(place), parameter);
                let placement = placement.map_err(|error| {
                    self.module.locate(function.declaration(self.module), self.module.locate(parameter, error))
                })?;
                self.parameters.place(&mut self.output.parameters, entry_point, index, placement);
            }
        }
        Ok(())
    }

    fn bind_root(&mut self, root: Root, parameter: Value) -> Result<Placement> {
        let element = self.ty(self.module.pointee(self.module.type_of(parameter)).unwrap_or(Type::VOID))?;
        let Source::Buffer(number, ..) = root.source else {
            let (variable, placement) = self.parameters.workgroup_array(self.module, element)?;
            self.annotate_like(variable, parameter);
            self.variables.insert(root.first, variable);
            return Ok(placement);
        };
        let binding = self.parameters.binding(number);
        if !self.variables.contains_key(&root.first) {
            let block = self.parameters.buffer_type(self.module, element)?;
            let variable = bound_variable(self.module, block, binding, parameter);
            if !root.is_written {
                forbid_writes(self.module, variable);
            }
            self.variables.insert(root.first, variable);
        }
        Ok(Placement::Binding { set: SET, binding })
    }

    /// Writes the initializers and the buffer of globals. The first `count` globals are the source's.
    pub fn finish_globals(&mut self, count: usize) -> Result<()> {
        let sources: Vec<_> = self.module.globals()[..count].into();
        for &source in sources.iter().filter(|&&source| self.module.op(source) == Op::Variable).collect::<Vec<_>>() {
            let is_exported =
                self.target.is_kernel && self.module.decoration(source, Decoration::LinkageAttributes).is_some();
            if is_exported || self.module.decoration(source, Decoration::Binding).is_some() {
                self.global(source)?;
            }
        }
        self.fill_buffer()?;
        while let Some((variable, source)) = self.uninitialized.pop() {
            if let Some(initializer) = self.module.argument(source, 1) {
                let initializer = self.value(initializer).map_err(|error| self.module.locate(source, error))?;
                self.module.set_initializer(variable, initializer);
            }
        }
        sources.into_iter().for_each(|source| self.retire(source));
        Ok(())
    }

    /// Sees to it that nothing keeps a variable that has been replaced: neither its decorations nor debug information.
    fn retire(&mut self, source: Value) {
        let is_gone = |rewrite: &Self, value: Value| {
            let class = rewrite.module.storage_class(rewrite.module.type_of(value));
            rewrite.module.op(value) == Op::Variable
                && (rewrite.globals.contains_key(&value)
                    || matches!(class, Some(StorageClass::Generic | StorageClass::CrossWorkgroup)))
        };
        if is_gone(self, source) {
            self.module.set_annotations(source, Annotations::NONE);
        } else if !self.target.is_kernel
            && self.module.op(source) == Op::SpecConstantOp
            && is_followed(self.module, self.module.type_of(source))
        {
            self.module.set_op(source, Op::Undef);
            self.module.set_operands(source, ());
        } else if self.module.op(source).set().is_extended() {
            for position in 0..self.module.operands(source).len() {
                if let Some(gone) = self.module.argument(source, position).filter(|&value| is_gone(self, value)) {
                    let stand_in = self.globals.get(&gone).copied().unwrap_or_else(|| self.module.u32(0));
                    self.module.operands_mut(source)[position] = Operand::Value(stand_in);
                }
            }
        }
    }
}
