//! All that an entry point takes from the command line, by name.

use spirvgen::ir::{EntryPoint, LayoutRules, Operand, TypeKind};
use spirvgen::reflect::reflect;
use spirvgen::spirv::{Decoration, StorageClass};
use spirvgen::{Module, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Value,
    Buffer,
    /// A pointer into workgroup memory, for which the user gives a number of elements.
    Workgroup,
    Binding {
        set: u32,
        binding: u32,
    },
    PushConstants,
    Constant(u32),
}

pub struct Input {
    pub role: Role,
    /// Its name in the source, or else the `alias`.
    pub name: String,
    /// A name that it always has: a parameter's index, `SET.BINDING`, `push`, or `spec` and an id.
    pub alias: String,
    /// What it holds. For a buffer parameter, the pointer to its elements.
    pub ty: Type,
    pub rules: LayoutRules,
}

impl Input {
    fn new(module: &Module, value: Value, role: Role, alias: String, ty: Type) -> Self {
        let name = module.name_of(value).filter(|name| !name.is_empty()).unwrap_or(&alias).to_owned();
        let is_storage = module.decoration(ty, Decoration::BufferBlock).is_some();
        let class =
            if is_storage { Some(StorageClass::StorageBuffer) } else { module.storage_class(module.type_of(value)) };
        Self { role, name, alias, ty, rules: class.map_or_default(LayoutRules::of) }
    }

    pub fn is_called(&self, name: &str) -> bool {
        name == self.name || name == self.alias
    }
}

/// Its parameters in order, the bindings and push constants that it uses, and the specialization constants.
pub fn of(module: &Module, index: usize, entry: &EntryPoint) -> Vec<Input> {
    let parameter = |(index, &parameter): (usize, &Value)| {
        let ty = module.type_of(parameter);
        let (role, ty) = match module.storage_class(ty) {
            Some(StorageClass::Workgroup) => (Role::Workgroup, ty),
            Some(StorageClass::Function) => (Role::Value, module.pointee(ty).unwrap_or(ty)),
            Some(_) => (Role::Buffer, ty),
            None => (Role::Value, ty),
        };
        Input::new(module, parameter, role, index.to_string(), ty)
    };
    let mut inputs: Vec<_> = module.parameters(entry.function).iter().enumerate().map(parameter).collect();

    let reflection = reflect(module);
    let used = &reflection.entry_points[index];
    for &global in module.globals() {
        let number = |decoration| module.decoration(global, decoration)?.first().copied().and_then(Operand::literal);
        let (pointer, name) = (module.type_of(global), module.name_of(global).unwrap_or_default());
        let ty = module.pointee(pointer).unwrap_or(pointer);
        let (role, alias) = if let Some(id) = number(Decoration::SpecId) {
            (Role::Constant(id), format!("spec{id}"))
        } else if let Some(binding) = number(Decoration::Binding) {
            let set = number(Decoration::DescriptorSet).unwrap_or(0);
            let mut bindings = used.bindings.iter().map(|&index| &reflection.bindings[index]);
            if !bindings.any(|used| (used.set, used.binding) == (set, binding)) || module.kind(ty) != TypeKind::Struct {
                continue;
            }
            (Role::Binding { set, binding }, format!("{set}.{binding}"))
        } else if module.op(global).is_variable()
            && module.storage_class(pointer) == Some(StorageClass::PushConstant)
            && used.push_constants.as_ref().is_some_and(|block| block.name == name)
        {
            (Role::PushConstants, "push".to_owned())
        } else {
            continue;
        };
        if inputs.iter().all(|earlier| earlier.role != role) {
            inputs.push(Input::new(module, global, role, alias, ty));
        }
    }
    inputs
}
