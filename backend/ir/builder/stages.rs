//! Shader stages: entry points, their inputs and outputs, and built-ins.

use super::Builder;
use crate::ir::{Module, Operand, Operands, Type, Value};
use crate::spirv::stages::{Form, built_in_rule};
use crate::spirv::{BuiltIn, Class, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use crate::{Error, ErrorKind};

/// Entry points, and the variables that pass between stages.
impl Module {
    /// Starts an entry point of any stage. Give it the modes that its stage leaves open with [`Builder::mode`].
    pub fn shader(&mut self, stage: ExecutionModel, name: &str) -> Builder<'_> {
        let function = self.declare_function("", &[], Type::VOID);
        self.add_entry_point(stage, function, name, &[]);
        self.define(function)
    }

    /// Starts a vertex shader.
    pub fn vertex(&mut self, name: &str) -> Builder<'_> {
        self.shader(ExecutionModel::Vertex, name)
    }

    /// Starts a fragment shader.
    pub fn fragment(&mut self, name: &str) -> Builder<'_> {
        self.shader(ExecutionModel::Fragment, name)
    }

    /// A new `Input` or `Output` at a location. The value is its address, which can be decorated further.
    ///
    /// [`Builder::input`] and [`Builder::output`] are shorter. This is for arrays, and for sharing between functions.
    pub fn stage_variable(&mut self, class: StorageClass, location: u32, ty: Type) -> Value {
        let variable = self.global_variable(class, ty, None);
        self.decorate(variable, Decoration::Location, location);
        variable
    }

    /// The address of a built-in `Input` or `Output`, of the type that Vulkan gives it, with integers unsigned. An
    /// array of no fixed length, such as `SampleMask`, gets one element.
    pub fn built_in_variable(&mut self, class: StorageClass, built_in: BuiltIn) -> Value {
        let Some(form) = self.form_of(built_in) else { return Value::NONE };
        self.shared_built_in(class, built_in, Form { length: form.length.map(|length| length.max(1)), ..form })
    }

    /// The address of a built-in that is an array of `length`: one with no fixed length, such as `ClipDistance`, or one
    /// with an element for each vertex or primitive, such as a mesh shader's `Position`.
    pub fn built_in_array(&mut self, class: StorageClass, built_in: BuiltIn, length: u32) -> Value {
        let Some(form) = self.form_of(built_in) else { return Value::NONE };
        self.shared_built_in(class, built_in, Form { length: Some(length), ..form })
    }

    fn form_of(&mut self, built_in: BuiltIn) -> Option<Form> {
        let form = built_in_rule(built_in).map(|rule| rule.form);
        if form.is_none() {
            let found = format_args!("{built_in:?}, whose type spirvgen does not know");
            self.fail(Error::mismatch(ErrorKind::Type, found, "a `global_variable` that is decorated as it"));
        }
        form
    }

    fn shared_built_in(&mut self, class: StorageClass, built_in: BuiltIn, form: Form) -> Value {
        let scalar = match form.class {
            Class::BOOL => Type::BOOL,
            Class::FLOAT => Type::F32,
            _ => Type::U32,
        };
        let element = match (form.lanes, form.columns) {
            (1, _) => scalar,
            (lanes, 1) => self.vector_type(scalar, lanes),
            (rows, columns) => self.matrix_type(scalar, columns, rows),
        };
        let ty = form.length.map_or(element, |length| self.array_type(element, length));
        self.built_in_of_type(class, built_in, ty)
    }

    fn built_in_of_type(&mut self, class: StorageClass, built_in: BuiltIn, ty: Type) -> Value {
        self.shared_variable(class, ty, built_in, |module, variable| {
            module.decorate(variable, Decoration::BuiltIn, built_in)
        })
    }

    /// One variable for each class, type and `key`, which `describe` sees when it is new.
    ///
    /// A variable can be named and decorated later, so it is not interned itself: the record in front of it is.
    fn shared_variable(
        &mut self,
        class: StorageClass,
        ty: Type,
        key: impl Operands,
        describe: impl FnOnce(&mut Self, Value),
    ) -> Value {
        let pointer = self.pointer_type(class, ty);
        if self.error.is_some() {
            return Value::NONE;
        }
        let record = self.add(Op::Nop, pointer, key);
        if let Some(earlier) = self.intern(record) {
            return Value(earlier.0 + 1);
        }
        let variable = self.global(Op::Variable, pointer, class);
        describe(self, variable);
        variable
    }
}

/// Writing a stage.
impl Builder<'_> {
    /// Gives this entry point an execution mode: `mode(ExecutionMode::OutputVertices, 3)`, or with `()` for no parameters.
    pub fn mode(&mut self, mode: ExecutionMode, parameters: impl Operands) {
        self.module.set_execution_mode(self.function, mode, parameters);
    }

    /// Reads the input at a location. A fragment shader gets floats interpolated in perspective, and the rest `Flat`.
    pub fn input(&mut self, location: u32, ty: Type) -> Value {
        self.interpolated_input(location, ty, &[])
    }

    /// Reads a fragment shader's input that is `Flat` or `NoPerspective`, or is taken at the `Centroid` or each `Sample`.
    pub fn interpolated_input(&mut self, location: u32, ty: Type, interpolation: &[Decoration]) -> Value {
        let variable = self.own_variable(StorageClass::Input, location, ty, interpolation);
        self.load(variable)
    }

    /// Writes the output at a location.
    pub fn output(&mut self, location: u32, value: Value) {
        let variable = self.own_variable(StorageClass::Output, location, self.type_of(value), &[]);
        self.store(variable, value);
    }

    fn own_variable(&mut self, class: StorageClass, location: u32, ty: Type, decorations: &[Decoration]) -> Value {
        let key = (Operand::from(self.function), location, decorations);
        self.module.shared_variable(class, ty, key, |module, variable| {
            module.decorate(variable, Decoration::Location, location);
            decorations.iter().for_each(|&decoration| module.decorate(variable, decoration, ()));
        })
    }

    /// Reads a built-in input, such as `FragCoord`.
    pub fn built_in(&mut self, built_in: BuiltIn) -> Value {
        let variable = self.built_in_variable(StorageClass::Input, built_in);
        self.load(variable)
    }

    /// Writes a built-in output, such as `Position` or `FragDepth`.
    pub fn set_built_in(&mut self, built_in: BuiltIn, value: Value) {
        let variable = self.module.built_in_of_type(StorageClass::Output, built_in, self.module.type_of(value));
        self.store(variable, value);
    }

    /// Drops the fragment and ends the invocation if `condition` holds. Its neighbours' derivatives are then undefined.
    pub fn discard_if(&mut self, condition: Value) {
        self.if_then(condition, Self::kill);
    }

    /// Drops the fragment if `condition` holds, and goes on as a helper, so that derivatives stay defined.
    pub fn demote_if(&mut self, condition: Value) {
        self.if_then(condition, Self::demote_to_helper_invocation);
    }
}
