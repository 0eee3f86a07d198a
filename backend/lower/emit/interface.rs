//! Writes the entry points, each with the global variables that its call tree uses.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Emit, TRACKED, is_extended};
use crate::hash::HashMap;
use crate::ir::{EntryPoint, Function, Item, Module, Operand, Text, Value};
use crate::sort::Heapsort;
use crate::spirv::{Kind, Op, Section, StorageClass, Version};
use crate::{Api, Error, ErrorKind};

/// The longest list of uses that is copied into its callers' lists.
const SHORT_LIST: usize = 32;

/// Which functions, global variables and addresses of them each written function refers to.
#[derive(Debug, Default)]
pub(super) struct Uses {
    all: Vec<Operand>,
    /// By function: its part of `all`.
    ranges: Vec<Range<usize>>,
    /// Where the lists start in `all` that [`flatten`](Self::flatten) has made, and the one that it is making.
    flat_start: usize,
    flat: Vec<Operand>,
    /// The names that functions have been given.
    function_names: HashMap<Text, ()>,
    /// The declaration of each entry point's function, and its name, sorted.
    entry_functions: Vec<Value>,
    entry_names: Vec<(Text, Value)>,
    /// By id: twice the number of the last entry point that reached it, plus one while it is on the stack.
    visits: Vec<u32>,
    stack: Vec<(Operand, usize)>,
    interface: Vec<u32>,
}

impl Uses {
    pub fn clear(&mut self, module: &Module) {
        self.all.clear();
        self.function_names.clear();
        self.ranges.clear();
        self.ranges.resize(module.functions().len(), 0..0);
        self.entry_names.clear();
        self.entry_names
            .extend(module.entry_points().iter().map(|entry| (entry.name, entry.function.declaration(module))));
        self.entry_names.heapsort();
        self.entry_functions.clear();
        self.entry_functions.extend(self.entry_names.iter().map(|entry| entry.1));
        self.entry_functions.heapsort();
    }

    pub fn begin(&mut self, function: Function) {
        self.ranges[function.index()].start = self.all.len();
    }

    pub fn end(&mut self, function: Function) {
        self.ranges[function.index()].end = self.all.len();
        // One past the end, so that an empty list there is not taken for a flat one.
        self.flat_start = self.all.len() + 1;
    }

    #[inline]
    pub fn record(&mut self, module: &Module, user: Value, used: Operand) {
        // A global that is written on the way is no part of the function, and debug information calls nothing.
        let is_mention = module.is_global(user) || used.function().is_some() && is_extended(module.op(user));
        if !is_mention {
            self.all.push(used);
        }
    }

    pub fn is_entry_point(&self, declaration: Value) -> bool {
        self.entry_functions.binary_search(&declaration).is_ok()
    }

    /// Whether this would give a function the name of another's entry point, or under `Kernel` of another function.
    /// OpenCL drivers take two functions with one name for one function.
    pub fn is_name_taken(&mut self, module: &Module, is_kernel: bool, owner: Value, operands: &[Operand]) -> bool {
        let &[Operand::Text(name)] = operands else { return false };
        // To those drivers a global variable is one more symbol, and the kernel is what gets renamed.
        if module.op(owner) != Op::Function && !(is_kernel && module.op(owner).is_variable() && module.is_global(owner))
        {
            return false;
        }
        let is_used = self.entry_names.binary_search_by_key(&name, |entry| entry.0).is_ok();
        is_used && self.entry_names.binary_search(&(name, owner)).is_err()
            || is_kernel && module.op(owner) == Op::Function && self.function_names.insert(name, ()).is_some()
    }

    /// Puts each callee's own uses in its place, where they are few, so that later entry points skip the calls between.
    fn flatten(&mut self, function: Function) {
        let range_of = |function: Function| self.ranges[function.index()].clone();
        if range_of(function).start >= self.flat_start {
            return;
        }
        self.flat.clear();
        for part in &self.all[range_of(function)] {
            let theirs = part.function().map(range_of).filter(|list| list.len() <= SHORT_LIST);
            self.flat.extend(theirs.map_or(core::slice::from_ref(part), |list| &self.all[list]));
        }
        self.flat.heapsort_by_key(|part| (part.function(), part.value()));
        self.flat.dedup();
        self.all.resize(self.all.len().max(self.flat_start), Operand::Literal(0));
        self.ranges[function.index()] = self.all.len()..self.all.len() + self.flat.len();
        self.all.extend(&self.flat);
    }

    /// The `position`th thing that a function or a global refers to.
    fn part(&self, module: &Module, of: Operand, position: usize) -> Option<Operand> {
        match of {
            Operand::Function(function) => self.all[self.ranges[function.index()].clone()].get(position).copied(),
            _ => module.operands(of.value()?).get(position).copied(),
        }
    }
}

fn is_input_or_output(module: &Module, variable: Value) -> bool {
    matches!(module.storage_class(module.type_of(variable)), Some(StorageClass::Input | StorageClass::Output))
}

impl Emit<'_> {
    pub(super) fn entry_points(&mut self) {
        let module = self.module;
        self.state.uses.visits.clear();
        for (number, entry) in (1..).zip(module.entry_points()) {
            if self.error.is_some() {
                return;
            }
            self.collect_interface(entry, 2 * number);
            let declaration = entry.function.declaration(module);
            let id = self.state.ids[declaration.index()] & !TRACKED;
            let operands = (entry.model, id, module.text(entry.name), self.state.uses.interface.as_slice());
            let written = self.state.sections.write(Section::EntryPoint, Op::EntryPoint, operands);
            written.unwrap_or_else(|error| self.fail(declaration, error));
            self.state.inference.enumerant(declaration, Kind::ExecutionModel, entry.model.0);
        }
    }

    fn collect_interface(&mut self, entry: &EntryPoint, mark: u32) {
        let module = self.module;
        self.state.uses.interface.clear();
        self.state.uses.stack.clear();
        for root in entry.kept_variables(module).map(Operand::Value).chain([entry.function.into()]) {
            self.visit(root, mark);
            while let Some(top) = self.state.uses.stack.last_mut() {
                let (owner, position) = *top;
                top.1 += 1;
                if let Some(part) = self.state.uses.part(module, owner, position) {
                    self.visit(part, mark);
                } else {
                    self.state.uses.stack.pop();
                    let id = self.tracked_id(owner).unwrap_or_default();
                    self.state.uses.visits[id as usize] = mark;
                    if let (Operand::Function(function), [_, _, ..]) = (owner, module.entry_points()) {
                        self.state.uses.flatten(function);
                    }
                }
            }
        }
    }

    fn tracked_id(&self, operand: Operand) -> Option<u32> {
        let declaration = operand.value().or_else(|| Some(operand.function()?.declaration(self.module)))?;
        Some(self.state.ids[declaration.index()]).filter(|id| id & TRACKED != 0).map(|id| id & !TRACKED)
    }

    #[inline]
    fn visit(&mut self, part: Operand, mark: u32) {
        let Some(id) = self.tracked_id(part) else { return };
        let (module, uses) = (self.module, &mut self.state.uses);
        if uses.visits.len() <= id as usize {
            uses.visits.resize(id as usize + 1, 0);
        }
        match (uses.visits[id as usize], part) {
            (visit, Operand::Function(function)) if visit == mark + 1 && self.target.api() != Api::Universal => {
                self.recursion(function)
            }
            (visit, _) if visit >= mark => {}
            _ => {
                uses.visits[id as usize] = mark + 1;
                uses.stack.push((part, 0));
                let variable = part.value().filter(|&value| module.op(value).is_variable());
                if variable.is_some_and(|variable| {
                    self.target.version() >= Version::V1_4 || is_input_or_output(module, variable)
                }) {
                    uses.interface.push(id);
                }
            }
        }
    }

    #[cold]
    fn recursion(&mut self, function: Function) {
        if self.error.is_some() {
            return;
        }
        let cycle = self.state.uses.stack.iter().map(|entry| entry.0).skip_while(|&caller| caller != function.into());
        let names: Vec<_> =
            cycle.chain([function.into()]).map(|caller| format!("`{}`", self.module.display(caller))).collect();
        let found = format!("the recursion {}", names.join(" -> "));
        self.fail(
            function.declaration(self.module),
            Error::mismatch(ErrorKind::ControlFlow, found, format!("none on {}", **self.target)),
        );
    }
}
