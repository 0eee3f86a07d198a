//! Entry points, each with the global variables that its call tree uses.

use alloc::vec::Vec;

use super::resources::held_type;
use super::{Count, EntryPoint, Parameter, Reflector, Shape, Variable};
use crate::Placement;
use crate::ir::{self, Function, Module, Operand, Type, Value};
use crate::spirv::{Decoration, ExecutionMode, StorageClass};

/// The longest list of uses that is copied into its callers' lists.
const SHORT_LIST: usize = 32;

/// Finds the variables that each entry point uses, and reads each function just once.
struct Uses<'a> {
    module: &'a Module,
    /// By function: the global variables and the functions that it names.
    named: Vec<Vec<Operand>>,
    /// By function: whether [`skip_calls`](Self::skip_calls) has seen it.
    is_flat: Vec<bool>,
    /// By declaration: the last mark that met it.
    marks: Vec<u32>,
    mark: u32,
}

impl Uses<'_> {
    /// Whether `operand` is a variable or a function that the current mark has not met.
    fn meets(marks: &mut [u32], mark: u32, module: &Module, operand: Operand) -> bool {
        let declaration = match operand {
            Operand::Value(value) if module.is_global(value) && module.op(value).is_variable() => value,
            Operand::Function(function) => ir::Item::declaration(function, module),
            _ => return false,
        };
        core::mem::replace(&mut marks[declaration.index()], mark) != mark
    }

    fn new(module: &Module) -> Uses<'_> {
        let (is_flat, marks) = (vec![false; module.functions().len()], vec![0; module.value_count()]);
        let mut uses = Uses { module, named: Vec::new(), is_flat, marks, mark: 0 };
        for function in module.functions() {
            uses.mark += 1;
            let code = module.body(function);
            let operands = module.locals(function).iter().copied().chain(code).flat_map(|user| module.operands(user));
            let named = operands.copied().filter(|&operand| Self::meets(&mut uses.marks, uses.mark, module, operand));
            uses.named.push(named.collect());
        }
        uses
    }

    /// The listed variables that stay, and then the others that it uses.
    fn variables(&mut self, entry: &ir::EntryPoint) -> Vec<Value> {
        let module = self.module;
        self.mark += 1;
        let mut meets = |operand: &Operand| Self::meets(&mut self.marks, self.mark, module, *operand);
        let listed = entry.kept_variables(module).map(Operand::Value);
        let mut found: Vec<Operand> = listed.chain([entry.function.into()]).filter(&mut meets).collect();
        let mut position = 0;
        while let Some(next) = found.get(position) {
            let named = next.function().map(|function| self.named[function.index()].as_slice());
            found.extend(named.unwrap_or_default().iter().copied().filter(&mut meets));
            position += 1;
        }
        found.iter().rev().filter_map(|part| part.function()).for_each(|function| self.skip_calls(function));
        found.into_iter().filter_map(Operand::value).collect()
    }

    /// Lets a function name what its callees do, so that later entry points need not follow a long chain again.
    fn skip_calls(&mut self, function: Function) {
        if core::mem::replace(&mut self.is_flat[function.index()], true) {
            return;
        }
        self.mark += 1;
        let parts = self.named[function.index()].iter().flat_map(|part| {
            let theirs = part.function().map(|callee| self.named[callee.index()].as_slice());
            theirs.filter(|list| list.len() <= SHORT_LIST).unwrap_or(core::slice::from_ref(part))
        });
        let flat = parts.copied().filter(|&part| Self::meets(&mut self.marks, self.mark, self.module, part)).collect();
        self.named[function.index()] = flat;
    }
}

impl Reflector<'_> {
    pub(super) fn entry_points(&mut self) -> Vec<EntryPoint> {
        let module = self.module;
        let overriding = module.workgroup_size_constant().and_then(|size| {
            let [x, y, z] = [0, 1, 2].map(|axis| self.defaults.part(size, axis).map(|part| self.defaults.count(part)));
            Some([x?, y?, z?])
        });
        let mut uses = Uses::new(module);
        let described = module.entry_points().iter().map(|entry| {
            let overriding = overriding.filter(|_| entry.has_workgroups());
            let workgroup_size = overriding.or_else(|| self.workgroup_size(entry.function));
            let variables = uses.variables(entry);
            let mut bindings: Vec<_> = variables.iter().filter_map(|used| self.bindings.get(used).copied()).collect();
            bindings.sort_unstable();
            EntryPoint {
                name: module.text(entry.name).into(),
                model: entry.model,
                is_test: entry.is_test,
                workgroup_size,
                modes: self.modes(entry.function),
                parameters: Vec::new(),
                inputs: self.in_class(&variables, StorageClass::Input),
                outputs: self.in_class(&variables, StorageClass::Output),
                bindings,
                push_constants: self.in_class(&variables, StorageClass::PushConstant).pop(),
                shader_record: self.in_class(&variables, StorageClass::ShaderRecordBufferKHR).pop(),
            }
        });
        described.collect()
    }

    pub(super) fn parameters(
        &mut self,
        entry: &ir::EntryPoint,
        placement: impl Fn(usize) -> Option<Placement>,
    ) -> Vec<Parameter> {
        let module = self.module;
        let declared = module.parameters(entry.function).iter();
        let mut variables: Vec<_> = declared.map(|&each| self.variable(each, module.type_of(each))).collect();
        if entry.is_test && placement(0).is_some() {
            let result = Shape::Pointer(StorageClass::CrossWorkgroup, Some(self.ty(Type::U16)));
            let ty = self.table.intern(result, Some(size_of::<u64>() as u64));
            variables.push(Variable { name: "result".into(), ..Variable::plain(ty) });
        }
        (0..)
            .zip(variables)
            .map(|(position, variable)| Parameter { variable, placement: placement(position) })
            .collect()
    }

    fn workgroup_size(&self, function: Function) -> Option<[Count; 3]> {
        let mode = |mode| self.module.execution_mode(function, mode);
        let size: [Operand; 3] =
            mode(ExecutionMode::LocalSize).or(mode(ExecutionMode::LocalSizeId))?.try_into().ok()?;
        Some(size.map(|side| self.parameter_of_mode(side)))
    }

    fn parameter_of_mode(&self, operand: Operand) -> Count {
        match operand {
            Operand::Literal(word) | Operand::Enum(_, word) => Count::Fixed(word.into()),
            Operand::Value(constant) => self.defaults.count(constant),
            // A mode for the floats of one type.
            Operand::Type(ty) => Count::Fixed(self.module.width(ty).into()),
            _ => Count::Computed(None),
        }
    }

    fn modes(&self, function: Function) -> Vec<(ExecutionMode, Vec<u32>)> {
        let described = |note: Value| {
            let (mode, parameters) = self.module.operands(note).split_first()?;
            let words =
                parameters.iter().filter_map(|&each| Some(self.parameter_of_mode(each).default_value()? as u32));
            let mode = mode
                .enumerant()
                .filter(|&mode| mode != ExecutionMode::LocalSize && mode != ExecutionMode::LocalSizeId)?;
            Some((mode, words.collect()))
        };
        let mut modes: Vec<(ExecutionMode, Vec<u32>)> =
            self.module.annotations(function).filter_map(described).collect();
        modes.sort_by(|a, b| (a.0.0, &a.1).cmp(&(b.0.0, &b.1)));
        modes.dedup();
        modes
    }

    /// Describes those `variables` that are in a storage class: by location, then by built-in, then by name.
    fn in_class(&mut self, variables: &[Value], class: StorageClass) -> Vec<Variable> {
        let module = self.module;
        let mut chosen: Vec<Value> = variables.to_vec();
        chosen.retain(|&variable| module.storage_class(module.type_of(variable)) == Some(class));
        chosen.sort_by_cached_key(|&variable| {
            let word = |decoration| match *module.decoration(variable, decoration)?.first()? {
                Operand::Literal(word) | Operand::Enum(_, word) => Some(word),
                _ => None,
            };
            let keys = [Decoration::Location, Decoration::Component, Decoration::Index, Decoration::BuiltIn].map(word);
            (keys[0].is_none(), keys, module.name_of(variable))
        });
        chosen.into_iter().map(|variable| self.variable(variable, held_type(module, variable))).collect()
    }
}
