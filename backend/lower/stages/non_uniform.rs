//! Carries `NonUniform` from an index to the descriptor that it picks, and on to the pointer, image or sampled image
//! that an access consumes, which is where Vulkan looks for it (VUID 06274).

use alloc::vec::Vec;

use super::variables::element;
use crate::ir::{Function, Item, Module, Type, TypeKind, Value};
use crate::sort::Heapsort;
use crate::spirv::{Class, Decoration, Kind, Op, Set, StorageClass};

#[derive(Debug, Default)]
pub(super) struct NonUniform {
    /// From a value to one that differs between invocations if it does. A function's declaration stands for its result.
    edges: Vec<(Value, Value)>,
    waiting: Vec<Value>,
    is_reached: Vec<bool>,
}

/// Whether `pointer` is the address of an array of images, samplers or buffers.
pub(super) fn is_descriptor_array(module: &Module, pointer: Value) -> bool {
    let element = module.pointee(module.type_of(pointer)).and_then(|ty| element(module, ty));
    element.is_some_and(|element| match module.kind(element) {
        TypeKind::Struct => module.op(pointer).is_variable() || module.block_decoration(element).is_some(),
        kind => matches!(kind, TypeKind::Other(_)),
    })
}

/// Whether a value of this type is a descriptor, or points into one.
fn is_resource(module: &Module, ty: Type) -> bool {
    use StorageClass as Class;
    match module.kind(ty) {
        TypeKind::Other(op) => {
            matches!(op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR)
        }
        TypeKind::Pointer(class, _) => {
            matches!(class, Class::UniformConstant | Class::Uniform | Class::StorageBuffer | Class::Image)
        }
        _ => false,
    }
}

fn is_marked(module: &Module, value: Value) -> bool {
    module.decoration(value, Decoration::NonUniform).is_some()
}

impl NonUniform {
    /// Adds the decorations that are missing to `new`.
    pub fn find(&mut self, module: &Module, new: &mut Vec<(Value, Decoration)>) {
        let values = module
            .functions()
            .flat_map(|function| module.parameters(function).iter().copied().chain(module.body(function)));
        self.waiting.clear();
        self.waiting.extend(values.filter(|&value| is_marked(module, value)));
        if self.waiting.is_empty() {
            return;
        }
        self.edges.clear();
        for function in module.functions() {
            module.body(function).for_each(|user| self.add_edges(module, function, user));
        }
        self.edges.heapsort();
        self.is_reached.clear();
        self.is_reached.resize(module.value_count(), false);
        while let Some(value) = self.waiting.pop() {
            if core::mem::replace(&mut self.is_reached[value.index()], true) {
                continue;
            }
            if module.op(value) != Op::Function
                && is_resource(module, module.type_of(value))
                && !is_marked(module, value)
            {
                new.push((value, Decoration::NonUniform));
            }
            let edges = &self.edges[self.edges.partition_point(|edge| edge.0 < value)..];
            self.waiting.extend(edges.iter().take_while(|edge| edge.0 == value).map(|edge| edge.1));
        }
    }

    fn add_edges(&mut self, module: &Module, function: Function, user: Value) {
        let (op, operands) = (module.op(user), module.operands(user));
        let values = operands.iter().filter_map(|operand| operand.value());
        let is_index = |value: &Value| module.class(module.type_of(*value)).meets(Class::INT);
        let holds_resource = |value: &Value| is_resource(module, module.type_of(*value));
        match (op, operands.first().and_then(|first| first.function())) {
            (Op::FunctionCall, Some(callee)) => {
                self.edges.extend(values.zip(module.parameters(callee).iter().copied()));
                self.edges.push((callee.declaration(module), user));
            }
            (Op::ReturnValue, _) => self.edges.extend(values.map(|value| (value, function.declaration(module)))),
            _ if holds_resource(&user) => {
                self.edges.extend(values.clone().filter(holds_resource).map(|used| (used, user)));
                let is_array = |base| is_descriptor_array(module, base);
                if matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
                    && module.argument(user, 0).is_some_and(is_array)
                {
                    self.edges.extend(module.argument(user, 1).map(|index| (index, user)));
                }
            }
            // An operation on a group, such as a broadcast, is how an index is made uniform again.
            _ if op.set() == Set::CORE && op.slots().first().is_some_and(|slot| slot.kind == Kind::IdScope) => {}
            _ if is_index(&user) => self.edges.extend(values.filter(is_index).map(|used| (used, user))),
            _ => {}
        }
    }
}
