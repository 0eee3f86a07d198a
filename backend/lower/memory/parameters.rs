//! Kernel parameters: on Vulkan buffers become bindings, and values become push constants.

use alloc::vec::Vec;

use super::prologue::Prologue;
use super::survey::Survey;
use crate::hash::HashMap;
use crate::ir::layout::{Form, Pointer, TypeMap, no_layout};
use crate::ir::{Annotations, Extent, Function, Item, LayoutRules, Module, Operand, Part, Tail, Type, TypeKind, Value};
use crate::limits::MAX_PUSH_CONSTANT_BYTES;
use crate::lower::{Parameter, Placement, Work};
use crate::spirv::{Class, Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op, StorageClass};
use crate::{Api, Error, ErrorKind, Result};

/// The descriptor set of every buffer that lowering adds.
pub(super) const SET: u32 = 0;

#[derive(Debug, Default)]
pub(super) struct Parameters {
    /// Whether some parameter has another type in memory than in the kernel.
    pub has_converted: bool,
    types: TypeMap,
    /// The first binding after the module's own.
    first_binding: u32,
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
    pub fn list(&mut self, work: &mut Work) -> Result<()> {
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
        let number = |global, decoration| module.decoration(global, decoration)?.first()?.literal();
        let bound = module.globals().iter().filter(|&&global| {
            module.op(global).is_variable() && number(global, Decoration::DescriptorSet).unwrap_or(SET) == SET
        });
        self.first_binding = bound
            .filter_map(|&global| number(global, Decoration::Binding))
            .max()
            .map_or(0, |last| last.saturating_add(1));
        Ok(())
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
        let mut annotations = Annotations::NONE;
        annotations.add(module, Op::Decorate, Decoration::Block);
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
        let (mut annotations, mut end) = (Annotations::NONE, 0u64);
        annotations.add(module, Op::Decorate, Decoration::Block);
        self.members.clear();
        let unplaced = listed.iter_mut().filter(|listed| matches!(listed.placement, Placement::Argument(_)));
        for ((index, &parameter), listed) in (0..).zip(parameters).zip(unplaced) {
            let ty = module.type_of(parameter);
            let offset = self
                .add_member(module, &mut annotations, index, ty, &mut end)
                .map_err(|error| locate_parameter(module, function, parameter, error))?;
            let is_address = module.pointee(ty).is_some();
            listed.placement =
                if is_address { Placement::Address { offset } } else { Placement::PushConstant { offset } };
        }
        let block = module.intern_type(Op::TypeStruct, self.members.as_slice(), annotations);
        // An entry point can use only one block of push constants, and the module's own comes first.
        let is_own = |&global: &Value| module.storage_class(module.type_of(global)) == Some(StorageClass::PushConstant);
        let has_own = || {
            self.blocks.is_empty() && module.globals().iter().any(is_own) || self.blocks.contains_key(&(Type::VOID, 0))
        };
        let has_own = has_own();
        if has_own {
            self.blocks.insert((Type::VOID, 0), Value::NONE);
        } else if end <= MAX_PUSH_CONSTANT_BYTES.into() {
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
    fn add_member(
        &mut self,
        module: &mut Module,
        annotations: &mut Annotations,
        index: u32,
        ty: Type,
        end: &mut u64,
    ) -> Result<u32> {
        let extent = self.extent(module, ty).filter(|extent| extent.is_sized).ok_or_else(|| {
            let needed = "a pointer, or a value of a fixed size, as a kernel's parameter on Vulkan";
            Error::mismatch(ErrorKind::Unsupported, format_args!("`{}`", module.display(ty)), needed)
        })?;
        let offset = end.next_multiple_of(extent.align);
        *end = offset.saturating_add(extent.size);
        self.types.place_member(module, annotations, LayoutRules::C, index, Part::at(ty, offset))?;
        let member = self.laid(module, ty, Form::Laid(LayoutRules::C))?;
        self.members.push(member);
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

/// OpenCL takes no bools, arrays, matrices or generic pointers, and its drivers take a struct only behind a pointer.
/// Says whether it changed any parameter.
pub(super) fn pass_by_opencl_rules(work: &mut Work) -> bool {
    let is_foreign = |module: &Module, parameter: Value| {
        let ty = module.type_of(parameter);
        module.class(ty) == Class::BOOL
            || matches!(
                module.kind(ty),
                TypeKind::Struct | TypeKind::Array(..) | TypeKind::Pointer(StorageClass::Generic, _)
            )
    };
    let mut has_changed = false;
    for entry_point in 0..work.module().entry_points().len() {
        let function = work.module().entry_points()[entry_point].function;
        if work.target.api() == Api::Universal
            || !work.module().parameters(function).iter().any(|&parameter| is_foreign(work.module(), parameter))
        {
            continue;
        }
        has_changed = true;
        let module = work.module_mut();
        let mut prologue = Prologue::of(module, function);
        for parameter in core::mem::take(module.parameters_mut(function)) {
            if is_foreign(module, parameter) {
                pass_differently(module, &mut prologue, function, parameter);
            } else {
                module.parameters_mut(function).push(parameter);
            }
        }
    }
    has_changed
}

fn pass_differently(module: &mut Module, prologue: &mut Prologue, function: Function, parameter: Value) {
    let ty = module.type_of(parameter);
    if let Some(pointee) = module.pointee(ty) {
        let pointer = module.pointer_type(StorageClass::CrossWorkgroup, pointee);
        let passed = module.add_parameter(function, pointer);
        prologue.adopt(module, parameter, Op::PtrCastToGeneric, passed);
    } else if module.class(ty) == Class::BOOL {
        let bytes = module.shaped_like(ty, Type::U8);
        let operands = [module.add_parameter(function, bytes), module.int(bytes, 0)];
        prologue.adopt(module, parameter, Op::INotEqual, operands);
    } else {
        let holder = if module.kind(ty) == TypeKind::Struct { ty } else { module.struct_type(&[ty]) };
        let pointer = module.pointer_type(StorageClass::Function, holder);
        let mut address = module.add_parameter(function, pointer);
        module.decorate(address, Decoration::FuncParamAttr, FunctionParameterAttribute::ByVal);
        if holder != ty {
            let (pointer, zero) = (module.pointer_type(StorageClass::Function, ty), module.u32(0));
            address = prologue.add(module, Op::InBoundsAccessChain, pointer, [address, zero]);
        }
        prologue.adopt(module, parameter, Op::Load, address);
    }
}
