//! Global variables: the stages that may use their storage class or built-in, and what Vulkan asks of each.

use core::fmt::Display;

use super::Survey;
use super::locations::Space;
use super::non_uniform::is_descriptor_array;
use crate::ir::{Item, Module, Operand, Type, TypeKind, Value};
use crate::spirv::stages::{Form, StageSet, built_in_rule, enumerant_rule};
use crate::spirv::{BuiltIn, Class, Decoration, ExecutionModel as Model, Kind, StorageClass};
use crate::{Error, ErrorKind, Result};

const INTERPOLATIONS: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

/// An entry point uses at most one variable of each of these.
const SINGLE_CLASSES: [StorageClass; 5] = [
    StorageClass::PushConstant,
    StorageClass::IncomingRayPayloadKHR,
    StorageClass::HitAttributeKHR,
    StorageClass::IncomingCallableDataKHR,
    StorageClass::TaskPayloadWorkgroupEXT,
];

/// The stages in which a variable of this class has an element for each vertex or primitive.
pub(super) fn arrayed_stages(class: StorageClass) -> StageSet {
    StageSet::of(match class {
        StorageClass::Input => &[Model::TessellationControl, Model::TessellationEvaluation, Model::Geometry],
        _ => &[Model::TessellationControl, Model::MeshEXT, Model::MeshNV],
    })
}

pub(super) fn element(module: &Module, ty: Type) -> Option<Type> {
    match module.kind(ty) {
        TypeKind::Array(element, _) | TypeKind::RuntimeArray(element) => Some(element),
        _ => None,
    }
}

fn has_form(module: &Module, mut ty: Type, form: Form) -> bool {
    if let Some(length) = form.length {
        let is_as_long = length == 0 || module.part_count(ty).is_none_or(|count| count == length.into());
        let Some(element) = element(module, ty).filter(|_| is_as_long) else { return false };
        ty = element;
    }
    let (column, columns) =
        if let TypeKind::Matrix(column, count) = module.kind(ty) { (column, count) } else { (ty, 1) };
    (columns, module.lanes(column).unwrap_or(1)) == (form.columns, form.lanes)
        && module.class(column).meets(form.class)
        && (form.class == Class::BOOL || module.width(column) == 32)
}

impl Survey<'_> {
    pub(super) fn variables(&mut self) -> Result<()> {
        let module = self.module;
        for &global in module.globals() {
            if let Some(class) =
                module.storage_class(module.type_of(global)).filter(|_| module.op(global).is_variable())
            {
                self.variable(global, class)?;
            } else {
                self.has_size_constant |= module.decoration(global, Decoration::BuiltIn).is_some();
            }
        }
        Ok(())
    }

    fn variable(&mut self, variable: Value, class: StorageClass) -> Result<()> {
        let module = self.module;
        if let Some(allowed) = enumerant_rule((Kind::StorageClass, class.0, self.is_vulkan)) {
            self.restrict(variable, allowed, format_args!("the storage class {class:?}"))?;
        }
        let is_known = |built_in: &[Operand]| built_in[0].enumerant().and_then(built_in_rule).is_some();
        match class {
            StorageClass::Input | StorageClass::Output => self.input_or_output(variable, class),
            _ if self.is_vulkan && module.decoration(variable, Decoration::BuiltIn).is_some_and(is_known) => {
                let found = format_args!("a built-in in the storage class {class:?}");
                Err(module.locate(variable, Error::mismatch(ErrorKind::Misplaced, found, "Input or Output")))
            }
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer => {
                self.has_descriptor_array |= is_descriptor_array(module, variable);
                Ok(())
            }
            _ => {
                if self.is_vulkan
                    && SINGLE_CLASSES.contains(&class)
                    && module.decoration(variable, Decoration::BankNV).is_none()
                {
                    self.state.claims.add(Space::Class(class.0), 0..1, variable);
                }
                Ok(())
            }
        }
    }

    /// Some front ends list every variable on every entry point, which the validator allows, so only uses count.
    fn restrict(&mut self, variable: Value, allowed: StageSet, what: impl Display) -> Result<()> {
        let forbidden = self.present - allowed;
        if forbidden.is_empty() || !self.state.reach.of(self.module).using_stages(variable).meets(forbidden) {
            return Ok(());
        }
        Err(self.misplaced(variable.into(), allowed, what))
    }

    /// A variable that no entry point uses is in no interface, and so may be incomplete.
    pub(super) fn fail_if_used(&mut self, variable: Value, error: Error) -> Result<()> {
        if self.stages_of(variable).is_empty() { Ok(()) } else { Err(self.module.locate(variable, error)) }
    }

    fn input_or_output(&mut self, variable: Value, class: StorageClass) -> Result<()> {
        let module = self.module;
        let Some(ty) = module.pointee(module.type_of(variable)) else { return Ok(()) };
        let block = element(module, ty).unwrap_or(ty);
        let mut is_built_in = false;
        for annotation in module.annotations(variable).chain(module.annotations(block.declaration(module))) {
            let (member, decoration) = match module.operands(annotation) {
                [Operand::Literal(member), rest @ ..] => (module.part_type(block, (*member).into()), rest),
                whole => (None, whole),
            };
            if let Some(built_in) = decoration.get(1).and_then(|parameter| parameter.enumerant()) {
                is_built_in = true;
                self.built_in(variable, class, built_in, member)?;
            } else if let Some(decoration) = decoration.first().and_then(|first| first.enumerant())
                && self.is_vulkan
                && INTERPOLATIONS.contains(&decoration)
            {
                self.check_interpolation(variable, class, decoration)?;
            }
        }
        if is_built_in || !self.is_vulkan { Ok(()) } else { self.locations(variable, class, ty) }
    }

    /// Nothing is interpolated on its way into the pipeline, or out of it.
    fn check_interpolation(&mut self, variable: Value, class: StorageClass, decoration: Decoration) -> Result<()> {
        let end = if class == StorageClass::Input { Model::Vertex } else { Model::Fragment };
        if !self.present.has(end) || !self.stages_of(variable).has(end) {
            return Ok(());
        }
        let found = format_args!("{decoration:?} on an {class:?} of the stage {end:?}");
        self.fail_if_used(variable, Error::mismatch(ErrorKind::Misplaced, found, "it only between stages"))
    }

    /// `member` is the built-in's type where it is a member of the variable's block.
    fn built_in(
        &mut self,
        variable: Value,
        class: StorageClass,
        built_in: BuiltIn,
        member: Option<Type>,
    ) -> Result<()> {
        let module = self.module;
        let Some(rule) = built_in_rule(built_in) else { return Ok(()) };
        if rule.triggers != 0 {
            self.triggers |= rule.triggers;
            match self.state.triggering.last_mut() {
                Some((last, triggers)) if *last == variable => *triggers |= rule.triggers,
                _ => self.state.triggering.push((variable, rule.triggers)),
            }
        }
        if !self.is_vulkan {
            return Ok(());
        }
        let allowed = if class == StorageClass::Input { rule.inputs } else { rule.outputs };
        self.restrict(variable, allowed, format_args!("the {class:?} {built_in:?}"))?;
        self.state.claims.add(Space::BuiltIn(class.0, built_in.0), 0..1, variable);

        let ty = member.or(module.pointee(module.type_of(variable))).unwrap_or(Type::VOID);
        let arrayed = if member.is_none() { allowed & self.present & arrayed_stages(class) } else { StageSet::NONE };
        let is_arrayed = !arrayed.is_empty() && self.stages_of(variable).meets(arrayed);
        // What a vertex shader writes, later stages have once for each vertex. Their other inputs are the primitive's.
        let is_per_vertex = class == StorageClass::Output || rule.outputs.has(Model::Vertex);
        let needs_array = is_arrayed && is_per_vertex && rule.form.length.is_none();
        let fits = !needs_array && has_form(module, ty, rule.form)
            || is_per_vertex
                && element(module, ty).is_some_and(|element| has_form(module, element, rule.form))
                && (self.stages_of(variable) - arrayed).is_empty();
        // A kernel's ids are as wide as its pointers.
        if !fits && !self.present.has(Model::Kernel) {
            let form = if needs_array { Form { length: Some(0), ..rule.form } } else { rule.form };
            return Err(module.locate(variable, module.wrong_type(ty, format_args!("`{form}` for {built_in:?}"))));
        }
        if let (Some((decoration, stages)), None) = (rule.supplied, member)
            && self.present.meets(stages)
            && module.decoration(variable, decoration).is_none()
            && self.stages_of(variable).meets(stages)
        {
            self.state.new_decorations.push((variable, decoration));
        }
        Ok(())
    }
}
