//! Finds which global variables, and which of their built-ins, each stage uses.

use alloc::vec::Vec;

use super::site::{Site, item};
use crate::ir::{Function, Item, Module, Operand, TypeKind, Value};
use crate::spirv::{Decoration, ExecutionModel, Op, StorageClass};

#[derive(Debug, Default)]
pub struct Stages {
    models: Vec<ExecutionModel>,
    /// By value: the functions that this stage has reached, and the variables that need no second report.
    is_done: Vec<bool>,
    waiting: Vec<Function>,
}

impl Stages {
    /// Calls `each` for every entry point, and for every use of a global variable in its stage, with the site for the
    /// rows of `EntryPoint` and the instruction behind it.
    pub fn walk(&mut self, module: &Module, mut each: impl FnMut(Site, Value)) {
        self.models.clear();
        for entry in module.entry_points() {
            if !self.models.contains(&entry.model) {
                self.models.push(entry.model);
            }
        }
        for &model in &self.models {
            let mut report = |subject: Value, built_in: Option<Operand>, user: Value| {
                let is_kernel = model == ExecutionModel::Kernel;
                let mut site = Site::about(module, is_kernel, subject, Op::EntryPoint, module.type_of(subject));
                site.facts = [Some(model.into()), built_in];
                each(site, user);
            };
            self.is_done.clear();
            self.is_done.resize(module.value_count(), false);
            for entry in module.entry_points().iter().filter(|entry| entry.model == model) {
                self.waiting.push(entry.function);
                report(entry.function.declaration(module), None, entry.function.declaration(module));
                entry.interface.iter().for_each(|&listed| report(listed, built_in(module, listed), listed));
            }
            while let Some(function) = self.waiting.pop() {
                if core::mem::replace(&mut self.is_done[function.declaration(module).index()], true) {
                    continue;
                }
                for user in module.body(function) {
                    for &operand in module.operands(user) {
                        match operand {
                            Operand::Function(callee) => self.waiting.push(callee),
                            Operand::Value(used)
                                if module.is_global(used)
                                    && module.op(used).is_variable()
                                    && !self.is_done[used.index()] =>
                            {
                                let class = module.storage_class(module.type_of(used));
                                self.is_done[used.index()] =
                                    !matches!(class, Some(StorageClass::Input | StorageClass::Output));
                                report(used, built_in(module, used), user);
                                member_built_ins(module, used, user)
                                    .for_each(|member| report(used, Some(member), user));
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
    }
}

fn built_in(module: &Module, variable: Value) -> Option<Operand> {
    module.decoration(variable, Decoration::BuiltIn)?.first().copied()
}

/// The built-ins of a block such as `gl_PerVertex` that `user` reaches: one if it picks a member, and else all.
fn member_built_ins(module: &Module, variable: Value, user: Value) -> impl Iterator<Item = Operand> {
    let pointer = module.type_of(variable);
    let is_arrayed = module.pointee(pointer).is_some_and(|pointee| module.kind(pointee) != TypeKind::Struct);
    let index = module.argument(user, 1 + usize::from(is_arrayed));
    let picked = index.filter(|_| matches!(module.op(user), Op::AccessChain | Op::InBoundsAccessChain));
    let picked = picked.and_then(|index| module.int_value(index));
    module.annotations(item(module, variable, pointer)).filter_map(move |annotation| {
        match *module.operands(annotation) {
            [Operand::Literal(member), decoration, built_in] if decoration == Decoration::BuiltIn.into() => {
                picked.is_none_or(|picked| picked == member.into()).then_some(built_in)
            }
            _ => None,
        }
    })
}
