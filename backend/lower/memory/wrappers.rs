//! Entry points that call the source's function, so that they can differ from it.

use alloc::vec::Vec;

use crate::ir::{Item, Module, Type, Value};
use crate::lower::Work;
use crate::spirv::{ExecutionMode, ExecutionModel, Op, Section, StorageClass};

/// Gives each test a kernel that stores the test's result through its one parameter.
pub(super) fn wrap_tests(work: &mut Work) {
    let class = if work.target.is_kernel { StorageClass::CrossWorkgroup } else { StorageClass::PhysicalStorageBuffer };
    for index in 0..work.module().entry_points().len() {
        if work.module().entry_points()[index].is_test {
            let module = work.module_mut();
            let call = wrap(module, index);
            let entry = &mut module.entry_points_mut()[index];
            entry.is_test = false;
            let wrapper = entry.function;
            let pointer = module.pointer_type(class, Type::U16);
            let result = module.add_parameter(wrapper, pointer);
            let store = module.add(Op::Store, Type::VOID, (result, call));
            module.insert_after(module.blocks(wrapper)[0], call, store);
            if module.execution_mode(wrapper, ExecutionMode::LocalSize).is_none() {
                module.set_execution_mode(wrapper, ExecutionMode::LocalSize, [1, 1, 1]);
            }
        }
    }
}

pub(super) fn wrap_kernels(module: &mut Module) {
    for index in 0..module.entry_points().len() {
        if module.entry_points()[index].model == ExecutionModel::Kernel {
            wrap(module, index);
        }
    }
}

/// Gives an entry point a new function, with the old one's parameters and execution modes. Gives its call of the old one.
pub(super) fn wrap(module: &mut Module, entry_point: usize) -> Value {
    let inner = module.entry_points()[entry_point].function;
    if module.name_of(inner).is_none() {
        // For messages. The output leaves out a name that an entry point has.
        let name = module.add(Op::Name, Type::VOID, module.entry_points()[entry_point].name);
        module.attach(inner.declaration(module), name);
    }
    let wrapper = module.declare_function("", &[], Type::VOID);
    let modes = module.copy_annotations(inner, |op, _| op.section() == Section::ExecutionMode);
    module.set_annotations(wrapper.declaration(module), modes);
    module.entry_points_mut()[entry_point].function = wrapper;

    let mut arguments: Vec<Value> = module.parameters(inner).into();
    for argument in &mut arguments {
        let annotations = module.copy_annotations(*argument, |_, _| true);
        module.set_origin(module.origin(*argument).unwrap_or(usize::MAX));
        *argument = module.add_parameter(wrapper, module.type_of(*argument));
        module.set_annotations(*argument, annotations);
    }
    module.set_origin(usize::MAX);
    let mut body = module.define(wrapper);
    let call = body.call(inner, &arguments);
    body.ret();
    call
}
