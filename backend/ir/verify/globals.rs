//! Checks what stands outside functions: constants, variables, annotations and entry points.

use super::{EVERYWHERE, Verifier};
use crate::ir::{EntryPoint, Item, Module, Operand, Type, Value};
use crate::sort::Heapsort;
use crate::spirv::{ExecutionModel, Op, Section, Set};
use crate::{Error, ErrorKind, Result};

impl Verifier {
    pub(super) fn check_globals(&mut self, module: &Module) {
        for &value in module.globals().iter().filter(|&&value| module.op(value).has_result()) {
            self.stamps[value.index()] = EVERYWHERE;
        }
        for ty in module.types() {
            let value = ty.declaration(module);
            let checked = self.check_global_uses(module, value).and_then(|()| module.check_type(ty));
            if let Err(error) = checked.and_then(|()| self.check_annotations(module, value)) {
                self.report(|| module.locate_in_function(None, value, error));
            }
        }
        for &value in module.globals() {
            if let Err(error) = self.check_global(module, value) {
                self.report(|| module.locate_in_function(None, value, error));
            }
        }
        let globals = if module.uses(Op::MemoryModel) { module.globals() } else { &[] };
        if let Some(&models) = globals.iter().find(|&&global| module.op(global) == Op::MemoryModel)
            && let Err(error) = module.check_models(models)
        {
            self.report(|| module.locate_in_function(None, models, error));
        }
        // Here, since the quick check of plain arithmetic looks at no widths.
        let values = 0..if module.uses(Op::QuantizeToF16) { module.value_count() as u32 } else { 0 };
        let is_misfit =
            |&value: &Value| module.op(value) == Op::QuantizeToF16 && module.scalar(module.type_of(value)) != Type::F32;
        if let Some(value) = values.map(Value).find(is_misfit) {
            self.report(|| {
                module.locate(value, module.wrong_result(module.type_of(value), "`f32`, or a vector of them"))
            });
        }
        self.numbers.clear();
        for (index, entry) in (0..).zip(module.entry_points()) {
            self.numbers.push(index);
            if let Err(error) = check_entry_point(module, entry) {
                self.report(|| module.locate(entry.function.declaration(module), error));
            }
        }
        let key =
            |index: u32| (module.entry_points()[index as usize].name, module.entry_points()[index as usize].model.0);
        self.numbers.heapsort_by_key(|&index| key(index));
        if let Some(&[first, second]) = self.numbers.array_windows().find(|&&[a, b]| key(a) == key(b)) {
            let entry = &module.entry_points()[first.max(second) as usize];
            let found = format_args!("two {:?} entry points named {}", entry.model, module.display(entry.name));
            let error = Error::mismatch(ErrorKind::Definition, found, "a name for each");
            self.report(|| module.locate(entry.function.declaration(module), error));
        }
    }

    fn check_global(&mut self, module: &Module, value: Value) -> Result<()> {
        let op = module.op(value);
        let fits = match op.section() {
            Section::Code => op.set() != Set::PORTABLE && op.set().is_extended(),
            Section::EntryPoint | Section::Annotation => false,
            _ => !op.is_type() && !op.is_annotation() && op != Op::TypeForwardPointer,
        };
        if !fits {
            return Err(Error::mismatch(
                ErrorKind::Misplaced,
                op,
                "an instruction that can stand alone outside a function",
            ));
        }
        self.check_global_uses(module, value)?;
        module.check_instruction(value, None)?;
        self.check_annotations(module, value)
    }

    #[inline]
    pub(super) fn check_global_uses(&self, module: &Module, user: Value) -> Result<()> {
        let is_local = |operand: &&Operand| match **operand {
            Operand::Value(used) => self.stamps.get(used.index()) != Some(&EVERYWHERE),
            Operand::Block(_) => true,
            _ => false,
        };
        match module.operands(user).iter().find(is_local) {
            Some(&local) => {
                let found = format_args!("`{}`", module.display(local));
                Err(Error::mismatch(ErrorKind::Definition, found, "a value from outside every function"))
            }
            None => Ok(()),
        }
    }
}

fn check_entry_point(module: &Module, entry: &EntryPoint) -> Result<()> {
    let returns = module.return_type(entry.function);
    if entry.is_test && (returns != Type::U16 || !module.parameters(entry.function).is_empty()) {
        return Err(Error::mismatch(
            ErrorKind::Type,
            "another signature",
            "a test with no parameters that returns `u16`",
        ));
    }
    if !entry.is_test && returns != Type::VOID {
        return Err(module.wrong_type(returns, "an entry point that returns `void`"));
    }
    if module.blocks(entry.function).is_empty() {
        return Err(Error::mismatch(ErrorKind::Definition, "no body", "one for an entry point"));
    }
    if entry.model != ExecutionModel::Kernel && !module.parameters(entry.function).is_empty() {
        let found = format_args!("parameters on a {:?} entry point", entry.model);
        return Err(Error::mismatch(ErrorKind::Misplaced, found, "global variables, or a Kernel"));
    }
    module.parameters(entry.function).iter().try_for_each(|&parameter| module.check_kernel_parameter(parameter))?;
    match entry.interface.iter().find(|&&listed| !module.is_global(listed) || !module.op(listed).is_variable()) {
        Some(&listed) => Err(module.wrong_value(listed, "a global variable, in an entry point's interface")),
        None => Ok(()),
    }
}
