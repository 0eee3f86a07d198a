//! Makes a fragment shader's integer and double inputs `Flat`, since Vulkan cannot interpolate them (VUID 04744).

use super::{Stages, present_stages};
use crate::hash::HashMap;
use crate::ir::{Module, Type, TypeKind, Value};
use crate::lower::Work;
use crate::spirv::stages::StageSet;
use crate::spirv::{Class, Decoration, ExecutionModel as Model, StorageClass};
use crate::{Error, ErrorKind, Result};

fn is_discrete(module: &Module, ty: Type) -> bool {
    let ty = module.innermost_element(ty);
    let ty = if let TypeKind::Matrix(column, _) = module.kind(ty) { column } else { ty };
    module.class(ty).meets(Class::INT) || module.width(ty) == 64
}

/// The type of an input that is interpolated, unless it says otherwise for its members.
fn interpolated_type(module: &Module, global: Value) -> Option<Type> {
    let TypeKind::Pointer(StorageClass::Input, ty) = module.kind(module.type_of(global)) else { return None };
    let has = |decoration| module.decoration(global, decoration).is_some();
    (module.op(global).is_variable() && !has(Decoration::Flat) && !has(Decoration::PerVertexKHR)).then_some(ty)
}

/// Whether the variable must be `Flat` as a whole. A struct that has floats too cannot be, so that is an error.
fn needs_flat(module: &Module, ty: Type) -> Result<bool> {
    let block = module.innermost_element(ty);
    if module.kind(block) != TypeKind::Struct {
        return Ok(is_discrete(module, ty));
    }
    let (mut discrete, mut smooth) = (None, false);
    for (index, member) in (0..).zip(module.members(block)) {
        let has = |decoration| module.member_decoration(block, index, decoration).is_some();
        if !has(Decoration::Flat) && !has(Decoration::PerVertexKHR) {
            smooth |= !is_discrete(module, member);
            discrete = discrete.or(is_discrete(module, member).then_some(index));
        }
    }
    match discrete {
        Some(index) if smooth => {
            let found = format_args!("an integer or a double in member {index} of a fragment shader's input");
            Err(Error::mismatch(ErrorKind::Definition, found, "Flat on that member"))
        }
        _ => Ok(discrete.is_some()),
    }
}

impl Stages {
    /// Runs after the passes that add built-in inputs.
    pub fn flatten(&mut self, work: &mut Work) -> Result<()> {
        let module = work.module();
        if !work.target.is_vulkan() || !present_stages(module).has(Model::Fragment) {
            return Ok(());
        }
        self.reach.forget();
        self.new_decorations.clear();
        for &variable in module.globals() {
            let Some(ty) = interpolated_type(module, variable) else { continue };
            let needed = needs_flat(module, ty);
            if needed != Ok(false) && self.reach.of(module).stages(variable).has(Model::Fragment) {
                needed.map_err(|error| module.locate(variable, error))?;
                self.new_decorations.push((variable, Decoration::Flat));
            }
        }
        if self.new_decorations.is_empty() {
            return Ok(());
        }
        let module = work.module_mut();
        self.part_from_vertex_shaders(module)?;
        self.new_decorations.iter().for_each(|&(variable, flat)| module.decorate(variable, flat, ()));
        Ok(())
    }

    /// A vertex shader's input may not be `Flat`, so it gets a twin of each variable that it shares with fragments.
    fn part_from_vertex_shaders(&mut self, module: &mut Module) -> Result<()> {
        let mut twins = HashMap::default();
        for &(variable, _) in self.new_decorations.iter().filter(|new| self.reach.stages(new.0).has(Model::Vertex)) {
            let (annotations, twin) = (module.copy_annotations(variable, |_, _| true), module.duplicate(variable));
            module.set_annotations(twin, annotations);
            twins.insert(variable, module.keep_global(twin));
        }
        if twins.is_empty() {
            return Ok(());
        }
        let vertex = StageSet::of(&[Model::Vertex]);
        let mut changes = alloc::vec::Vec::new();
        for (used, user, stages) in self.reach.users(module).filter(|(_, _, stages)| stages.meets(vertex)) {
            let Some(&twin) = used.value().and_then(|variable| twins.get(&variable)) else { continue };
            if stages != vertex {
                let found = "an integer input that is read for a vertex shader and for another stage";
                let error = Error::mismatch(ErrorKind::Misplaced, found, "a function for each, since only one is Flat");
                return Err(module.locate(user, error));
            }
            changes.push((user, used, twin));
        }
        for (user, used, twin) in changes {
            module
                .operands_mut(user)
                .iter_mut()
                .filter(|operand| **operand == used)
                .for_each(|operand| *operand = twin.into());
        }
        let entries = module.entry_points_mut().iter_mut().filter(|entry| entry.model == Model::Vertex);
        for listed in entries.flat_map(|entry| &mut entry.interface) {
            *listed = twins.get(listed).copied().unwrap_or(*listed);
        }
        Ok(())
    }
}
