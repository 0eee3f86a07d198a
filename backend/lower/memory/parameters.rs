//! Kernel parameters: on Vulkan buffers become bindings, and values become push constants.

use alloc::vec::Vec;

use super::prologue::Prologue;
use super::survey::Survey;
use crate::hash::HashMap;
use crate::ir::layout::{Form, Pointer, TypeMap, no_layout};
use crate::ir::{Annotations, Extent, Function, Item, LayoutRules, Module, Operand, Part, Tail, Type, TypeKind, Value};
use crate::limits::MAX_PUSH_CONSTANT_BYTES;
use crate::lower::{Parameter, Placement, Work};
use crate::spirv::{Class, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

/// The descriptor set of every buffer that lowering adds.
pub(super) const SET: u32 = 0;

#[derive(Debug, Default)]
pub(super) struct Parameters {
    /// Whether some parameter has another type in memory than in the kernel.
    pub has_converted: bool,
    types: TypeMap,
    /// The first binding after the module's own.
    first_binding: u32,
    /// The first `SpecId` that is still free.
    next_spec_id: u32,
    /// Whether the module has a block of its own, since an entry point can use only one.
    has_push_constants: bool,
    /// The most bindings that one kernel can take.
    most_bindings: u32,
    /// Where each entry point's parameters start in the output's list.
    starts: Vec<usize>,
    /// The variable for each block of values, so that kernels with the same parameters share one.
    blocks: HashMap<(Type, u32), Value>,
    /// The variable for each buffer of a plain kernel.
    variables: HashMap<Value, Value>,
    members: Vec<Type>,
}

impl Parameters {
    /// Lists every parameter as an argument, which it stays on OpenCL.
    pub fn list(&mut self, work: &mut Work) {
        self.has_converted = false;
        self.types.clear();
        self.starts.clear();
        self.blocks.clear();
        self.most_bindings = 0;
        let module = if work.is_copied { &*work.copy } else { work.input };
        for (entry_point, entry) in module.entry_points().iter().enumerate() {
            self.starts.push(work.output.parameters.len());
            for (index, &parameter) in (0..).zip(module.parameters(entry.function)) {
                let ty = by_value(module, parameter).unwrap_or(module.type_of(parameter));
                let size = self.extent(module, ty).and_then(|extent| u32::try_from(extent.size).ok()).unwrap_or(0);
                work.output.parameters.push(Parameter { entry_point, placement: Placement::Argument(index), size });
            }
            let buffers = module.parameters(entry.function).iter().filter(|&&parameter| is_buffer(module, parameter));
            self.most_bindings = self.most_bindings.max(buffers.count() as u32);
        }
        if module.entry_points().is_empty() || work.target.is_kernel {
            return;
        }
        (self.first_binding, self.next_spec_id, self.has_push_constants) = (0, 0, false);
        for &global in module.globals() {
            let after = |decoration| Some(module.decoration(global, decoration)?.first()?.literal()?.saturating_add(1));
            if module.op(global).is_variable() {
                let is_in_set = after(Decoration::DescriptorSet).is_none_or(|after| after == SET + 1);
                self.first_binding =
                    self.first_binding.max(after(Decoration::Binding).filter(|_| is_in_set).unwrap_or(0));
                self.has_push_constants |=
                    module.storage_class(module.type_of(global)) == Some(StorageClass::PushConstant);
            } else if module.op(global).is_specialized() {
                self.next_spec_id = self.next_spec_id.max(after(Decoration::SpecId).unwrap_or(0));
            }
        }
    }

    fn extent(&mut self, module: &Module, ty: Type) -> Option<Extent> {
        LayoutRules::C.plain(module, ty).or_else(|| self.types.layouts(module, LayoutRules::C).extent(module, ty))
    }

    /// A type as it lies in a kernel's memory.
    fn laid(&mut self, module: &mut Module, ty: Type, form: Form) -> Result<Type> {
        if module.class(ty).meets(Class::NUMBER) {
            return Ok(ty);
        }
        let laid = self.types.map(module, ty, form, &|_, pointer, _, _| Pointer::Is(pointer))?;
        self.has_converted |= laid != ty;
        Ok(laid)
    }

    /// The binding of a kernel's buffer, by its number among that kernel's buffers.
    pub fn binding(&self, number: u32) -> u32 {
        self.first_binding.saturating_add(number)
    }

    /// It follows those of all the kernels' buffers, and that of their spilled parameters.
    pub fn globals_binding(&self) -> u32 {
        self.binding(self.most_bindings + 1)
    }

    /// A `Workgroup` array whose length the host sets.
    pub fn workgroup_array(&mut self, module: &mut Module, element: Type) -> Result<(Value, Placement)> {
        let extent = self.extent(module, element).filter(|extent| extent.is_sized);
        let stride =
            extent.and_then(|extent| u32::try_from(extent.size).ok()).ok_or_else(|| no_layout(module, element))?;
        let (spec_id, one) = (self.next_spec_id, module.u32(1));
        self.next_spec_id = spec_id.saturating_add(1);
        let length = module.spec_constant(spec_id, one);
        let array = module.any_type(Op::TypeArray, (element, length));
        Ok((
            module.global_variable(StorageClass::Workgroup, array, None),
            Placement::WorkgroupLength { spec_id, stride },
        ))
    }

    /// A block of these members, each with the name of the value beside it.
    pub fn block_of(&mut self, module: &mut Module, members: &[(Part, Value)]) -> Result<Type> {
        let mut annotations = self.start_block(module);
        for &(member, like) in members {
            if let Some(name) = module.name_of(like).map(alloc::string::String::from) {
                annotations.add(module, Op::MemberName, (self.members.len() as u32, name.as_str()));
            }
            self.add_member(module, &mut annotations, member)?;
        }
        Ok(module.intern_type(Op::TypeStruct, self.members.as_slice(), annotations))
    }

    fn start_block(&mut self, module: &mut Module) -> Annotations {
        let mut annotations = Annotations::NONE;
        annotations.add(module, Op::Decorate, Decoration::Block);
        self.members.clear();
        annotations
    }

    fn add_member(&mut self, module: &mut Module, annotations: &mut Annotations, member: Part) -> Result<()> {
        self.types.place_member(module, annotations, LayoutRules::C, self.members.len() as u32, member)?;
        let laid = self.laid(module, member.ty, Form::Laid(LayoutRules::C))?;
        self.members.push(laid);
        Ok(())
    }

    pub fn place(&self, parameters: &mut [Parameter], entry_point: usize, index: usize, placement: Placement) {
        parameters[self.starts[entry_point] + index].placement = placement;
    }

    /// The block that holds many of `element`, or one if it has no fixed size.
    pub fn buffer_type(&mut self, module: &mut Module, element: Type) -> Result<Type> {
        let extent = self.extent(module, element).ok_or_else(|| no_layout(module, element))?;
        if !extent.is_sized && module.kind(element) == TypeKind::Struct {
            return self.laid(module, element, Form::Block(LayoutRules::C, Decoration::Block));
        }
        let mut member = self.laid(module, element, Form::Laid(LayoutRules::C))?;
        if extent.is_sized {
            let stride = u32::try_from(extent.size)
                .ok()
                .filter(|&stride| stride != 0)
                .ok_or_else(|| no_layout(module, element))?;
            let mut annotations = Annotations::NONE;
            annotations.add(module, Op::Decorate, (Decoration::ArrayStride, stride));
            member = module.intern_type(Op::TypeRuntimeArray, member, annotations);
        }
        let mut annotations = self.start_block(module);
        self.types.place_member(module, &mut annotations, LayoutRules::C, 0, member.into())?;
        Ok(module.intern_type(Op::TypeStruct, member, annotations))
    }

    /// Binds the buffers of kernels that only index them, and points those access chains into the bindings.
    pub fn bind_plain_buffers(&mut self, work: &mut Work, survey: &Survey) -> Result<()> {
        work.module_mut();
        let module = &mut *work.copy;
        self.variables.clear();
        let zero = module.u32(0);
        for entry_point in 0..module.entry_points().len() {
            let function = module.entry_points()[entry_point].function;
            let (mut prologue, mut buffers) = (Prologue::of(module, function), 0);
            let mut parameters = core::mem::take(module.parameters_mut(function));
            for (index, &parameter) in parameters.iter().enumerate() {
                let TypeKind::Pointer(StorageClass::CrossWorkgroup, element) = module.kind(module.type_of(parameter))
                else {
                    continue;
                };
                let block = self
                    .buffer_type(module, element)
                    .map_err(|error| locate_parameter(module, function, parameter, error))?;
                let binding = self.binding(buffers);
                buffers += 1;
                let variable = bound_variable(module, block, binding, parameter);
                if !survey.use_of(parameter).is_written {
                    forbid_writes(module, variable);
                }
                self.place(&mut work.output.parameters, entry_point, index, Placement::Binding { set: SET, binding });
                self.variables.insert(parameter, variable);
                if survey.use_of(parameter).is_direct {
                    let pointer = buffer_pointer(module, element);
                    module.set_type(parameter, pointer);
                    prologue.adopt(module, parameter, Op::AccessChain, [variable, zero, zero]);
                }
            }
            parameters.retain(|parameter| !self.variables.contains_key(parameter));
            *module.parameters_mut(function) = parameters;
        }
        let mut latest = (Type::VOID, Type::VOID);
        for &(chain, parameter) in &survey.chains {
            let ty = module.type_of(chain);
            if latest.0 != ty {
                latest = (ty, buffer_pointer(module, module.pointee(ty).unwrap_or(ty)));
            }
            module.set_type(chain, latest.1);
            if module.argument(chain, 0) == Some(parameter) {
                let first = matches!(module.op(chain), Op::AccessChain | Op::InBoundsAccessChain).then_some(zero);
                module.set_op(chain, Op::AccessChain);
                module.set_operands(chain, (self.variables[&parameter], zero, first, Tail(chain, 1)));
            }
        }
        Ok(())
    }

    /// Turns each kernel into a compute shader that loads the parameters that it still has.
    pub fn push_values(&mut self, work: &mut Work, is_used: impl Fn(Value) -> bool) -> Result<()> {
        let module = &mut *work.copy;
        if module.uses(Op::MemoryModel) && work.target.models.is_none() {
            let kept =
                module.globals().iter().copied().filter(|&global| module.op(global) != Op::MemoryModel).collect();
            *module.globals_mut() = kept;
        }
        for entry_point in 0..module.entry_points().len() {
            let entry = &mut module.entry_points_mut()[entry_point];
            if entry.model != ExecutionModel::Kernel {
                continue;
            }
            entry.model = ExecutionModel::GLCompute;
            let function = entry.function;
            drop_kernel_modes(module, function);
            let mut parameters = core::mem::take(module.parameters_mut(function));
            if !parameters.is_empty() {
                let end = self.starts.get(entry_point + 1).copied().unwrap_or(work.output.parameters.len());
                let listed = &mut work.output.parameters[self.starts[entry_point]..end];
                let variable = self.value_block(module, function, &parameters, listed)?;
                self.load_values(module, function, &parameters, variable, &is_used);
            }
            parameters.clear();
            *module.parameters_mut(function) = parameters;
        }
        Ok(())
    }

    /// The variable that holds these parameters. They are those of `listed` that have no place yet.
    fn value_block(
        &mut self,
        module: &mut Module,
        function: Function,
        parameters: &[Value],
        listed: &mut [Parameter],
    ) -> Result<Value> {
        let (mut annotations, mut end) = (self.start_block(module), 0u64);
        let unplaced = listed.iter_mut().filter(|listed| matches!(listed.placement, Placement::Argument(_)));
        for (&parameter, listed) in parameters.iter().zip(unplaced) {
            let ty = module.type_of(parameter);
            let offset = self
                .add_value(module, &mut annotations, ty, &mut end)
                .map_err(|error| locate_parameter(module, function, parameter, error))?;
            let is_address = module.pointee(ty).is_some();
            listed.placement =
                if is_address { Placement::Address { offset } } else { Placement::PushConstant { offset } };
        }
        let block = module.intern_type(Op::TypeStruct, self.members.as_slice(), annotations);
        if !self.has_push_constants && end <= MAX_PUSH_CONSTANT_BYTES.into() {
            let make = || module.global_variable(StorageClass::PushConstant, block, None);
            return Ok(*self.blocks.entry((block, u32::MAX)).or_insert_with(make));
        }
        let (set, binding) = (SET, self.binding(self.most_bindings));
        for listed in listed {
            listed.placement = match listed.placement {
                Placement::PushConstant { offset } => Placement::Spilled { set, binding, offset },
                Placement::Address { offset } => Placement::SpilledAddress { set, binding, offset },
                other => other,
            };
        }
        Ok(*self.blocks.entry((block, binding)).or_insert_with(|| {
            let variable = bound_variable(module, block, binding, Value::NONE);
            forbid_writes(module, variable);
            variable
        }))
    }

    /// Puts a value after `end`, and gives its offset.
    fn add_value(
        &mut self,
        module: &mut Module,
        annotations: &mut Annotations,
        ty: Type,
        end: &mut u64,
    ) -> Result<u32> {
        let extent = self.extent(module, ty).filter(|extent| extent.is_sized).ok_or_else(|| {
            let needed = "a pointer, or a value of a fixed size, as a kernel's parameter on Vulkan";
            Error::mismatch(ErrorKind::Unsupported, format_args!("`{}`", module.display(ty)), needed)
        })?;
        let offset = end.next_multiple_of(extent.align);
        *end = offset.saturating_add(extent.size);
        self.add_member(module, annotations, Part::at(ty, offset))?;
        Ok(offset as u32)
    }

    fn load_values(
        &self,
        module: &mut Module,
        function: Function,
        parameters: &[Value],
        variable: Value,
        is_used: impl Fn(Value) -> bool,
    ) {
        let mut prologue = Prologue::of(module, function);
        let class = module.storage_class(module.type_of(variable)).unwrap_or(StorageClass::PushConstant);
        for ((index, &parameter), &member) in (0..).zip(parameters).zip(&self.members) {
            if is_used(parameter) {
                let (index, pointer) =
                    (module.u32(index), module.intern_type(Op::TypePointer, (class, member), Annotations::NONE));
                let address = prologue.add(module, Op::AccessChain, pointer, [variable, index]);
                prologue.adopt(module, parameter, Op::Load, address);
            }
        }
    }
}

fn buffer_pointer(module: &mut Module, pointee: Type) -> Type {
    module.intern_type(Op::TypePointer, (StorageClass::StorageBuffer, pointee), Annotations::NONE)
}

/// A storage buffer, with the name of `like` and those of its decorations that say how memory is used.
pub(super) fn bound_variable(module: &mut Module, block: Type, binding: u32, like: Value) -> Value {
    use Decoration as D;
    let mut annotations = module.copy_annotations(like, |op, operands| {
        let decoration = operands.first().and_then(|operand| operand.enumerant());
        op == Op::Name
            || matches!(decoration, Some(D::Aliased | D::Restrict | D::Volatile | D::Coherent | D::NonReadable))
    });
    annotations.add(module, Op::Decorate, (D::DescriptorSet, SET));
    annotations.add(module, Op::Decorate, (D::Binding, binding));
    let pointer = buffer_pointer(module, block);
    let variable = module.add(Op::Variable, pointer, StorageClass::StorageBuffer);
    module.set_annotations(variable, annotations);
    module.keep_global(variable)
}

/// A buffer that may be another under a second name can still change, so it keeps quiet.
pub(super) fn forbid_writes(module: &mut Module, variable: Value) {
    if module.decoration(variable, Decoration::Aliased).is_none() {
        let annotation = module.add(Op::Decorate, Type::VOID, Decoration::NonWritable);
        module.attach(variable, annotation);
    }
}

/// Whether a kernel's parameter points into memory that the host provides.
pub(super) fn is_buffer(module: &Module, parameter: Value) -> bool {
    use StorageClass as S;
    matches!(
        module.kind(module.type_of(parameter)),
        TypeKind::Pointer(S::CrossWorkgroup | S::UniformConstant | S::Generic, _)
    )
}

/// The value behind a kernel's parameter that is a pointer only by OpenCL's calling convention.
pub(super) fn by_value(module: &Module, parameter: Value) -> Option<Type> {
    let TypeKind::Pointer(StorageClass::Function, pointee) = module.kind(module.type_of(parameter)) else {
        return None;
    };
    Some(pointee)
}

#[cold]
fn locate_parameter(module: &Module, function: Function, parameter: Value, error: Error) -> Error {
    module.locate(function.declaration(module), module.locate(parameter, error))
}

fn drop_kernel_modes(module: &mut Module, function: Function) {
    use ExecutionMode as M;
    let is_for_kernels = |operands: &[Operand]| {
        let mode = operands.first().and_then(|operand| operand.enumerant());
        matches!(mode, Some(M::LocalSizeHint | M::LocalSizeHintId | M::VecTypeHint | M::ContractionOff))
    };
    if module.annotations(function).any(|annotation| is_for_kernels(module.operands(annotation))) {
        let kept = module.copy_annotations(function, |_, operands| !is_for_kernels(operands));
        module.set_annotations(function.declaration(module), kept);
    }
}
