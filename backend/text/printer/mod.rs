//! Writes a module as text: its types and globals, and then its entry points and functions.

mod annotations;
mod labels;
mod operands;
mod plan;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use labels::{Labels, naming};
use plan::Plan;
pub(super) use plan::contents;

use super::VERSION;
use super::quoting::write_string;
use crate::ir::{EntryPoint, Function, Item, Module, Type, Value};
use crate::spirv::{ExecutionModel, Op};

const INDENT: &str = "    ";

/// Writes a module as `.ir` text. Types and plain constants that nothing uses are left out.
pub fn print(module: &Module) -> String {
    let mut printer = Printer::new(module);
    _ = writeln!(printer.out, "version {VERSION}");
    printer.definitions();
    let mut entries = (0..).zip(module.entry_points()).peekable();
    let mut write_entries = |printer: &mut Printer, written: Option<Function>| {
        let mut gap = "\n";
        while let Some((index, entry)) = entries.next_if(|&(index, entry)| {
            printer.entry_in_head[entry.function.index()] != Some(index) || Some(entry.function) <= written
        }) {
            if printer.entry_in_head[entry.function.index()] != Some(index) {
                printer.out.push_str(core::mem::take(&mut gap));
                printer.entry_point(entry);
            }
        }
    };
    write_entries(&mut printer, None);
    for function in module.functions() {
        printer.function(function);
        write_entries(&mut printer, Some(function));
    }
    printer.out
}

pub(super) struct Printer<'m> {
    module: &'m Module,
    plan: Plan,
    labels: Labels,
    /// For each function, the entry point that its `kernel` or `test` keyword stands for.
    entry_in_head: Vec<Option<usize>>,
    words: Vec<u32>,
    pub out: String,
}

impl<'m> Printer<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (plan, mut labels) = (Plan::new(module), Labels::new(module));
        let mut entry_in_head = vec![None; module.functions().len()];
        // Entry points keep their order, so those in heads must come in the order of their functions.
        let mut latest = None;
        for (index, entry) in module.entry_points().iter().enumerate() {
            let declaration = entry.function.declaration(module);
            let is_plain = entry.model == ExecutionModel::Kernel && entry.interface.is_empty();
            if is_plain && naming(module, declaration).is_none() && Some(entry.function) > latest {
                (latest, entry_in_head[entry.function.index()]) = (Some(entry.function), Some(index));
                labels.assign_name(module, declaration, Some(entry.name));
            }
        }
        let functions = module.functions().map(|function| function.declaration(module));
        for value in plan.definitions.iter().copied().chain(functions) {
            if has_identifier(module, &plan, value) {
                labels.assign(module, value);
            }
        }
        labels.end_globals();
        Self { module, plan, labels, entry_in_head, words: Vec::new(), out: String::new() }
    }

    fn definitions(&mut self) {
        let (module, definitions) = (self.module, core::mem::take(&mut self.plan.definitions));
        self.out.push_str(if definitions.is_empty() { "" } else { "\n" });
        for &value in &definitions {
            if module.op(value).is_type() && module.is_recursive(module.type_of(value)) {
                self.out.push_str("type ");
                self.identifier(value);
                self.out.push('\n');
            }
        }
        for value in definitions {
            if module.op(value).is_type() {
                self.type_definition(value)
            } else {
                self.instruction(value)
            }
            self.out.push('\n');
        }
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        match entry.is_test {
            true => self.out.push_str("entry test "),
            false => _ = write!(self.out, "entry {:?} ", entry.model),
        }
        self.identifier(entry.function);
        self.out.push(' ');
        write_string(self.module.text(entry.name), &mut self.out);
        for &listed in &entry.interface {
            self.out.push(' ');
            self.identifier(listed);
        }
        self.out.push('\n');
    }

    fn function(&mut self, function: Function) {
        let module = self.module;
        self.out.push('\n');
        self.head(function);
        if let Some(entry) = module.blocks(function).first().map(|entry| entry.declaration(module)) {
            self.out.push_str(" {\n");
            let is_alone =
                module.blocks(function).len() == 1 && module.successors(module.blocks(function)[0]).count() == 0;
            for value in contents(module, function).skip_while(|&value| value != entry) {
                if module.op(value) != Op::Label {
                    self.out.push_str(INDENT);
                    self.instruction(value);
                } else if is_alone && module.annotations(value).next().is_none() {
                    continue;
                } else {
                    self.label(value);
                }
                self.out.push('\n');
            }
            self.out.push('}');
        }
        self.out.push('\n');
        self.end_function();
    }

    /// Starts a function: gives identifiers to all that it defines, and writes it up to its body.
    pub fn head(&mut self, function: Function) {
        let module = self.module;
        for value in contents(module, function).filter(|&value| has_identifier(module, &self.plan, value)) {
            self.labels.assign(module, value);
        }
        let entry = self.entry_in_head[function.index()].map(|index| &module.entry_points()[index]);
        let is_test = entry.is_some_and(|entry| entry.is_test);
        self.out.push_str(entry.map_or("fn ", |_| if is_test { "test " } else { "kernel " }));
        self.identifier(function);
        self.out.push('(');
        for (position, &parameter) in module.parameters(function).iter().enumerate() {
            self.out.push_str(if position == 0 { "" } else { ", " });
            self.result(parameter);
            self.annotations(parameter);
        }
        self.out.push(')');
        if module.return_type(function) != if is_test { Type::U16 } else { Type::VOID } {
            self.out.push_str(" -> ");
            self.ty(module.return_type(function));
        }
        self.function_annotations(function);
    }

    pub fn end_function(&mut self) {
        self.labels.end_function();
    }

    pub fn label(&mut self, label: Value) {
        self.identifier(label);
        self.annotations(label);
        self.out.push(':');
    }

    pub fn instruction(&mut self, value: Value) {
        let op = self.module.op(value);
        if has_identifier(self.module, &self.plan, value) {
            self.result(value);
            self.out.push_str(" = ");
        }
        self.op(op);
        self.operands(value, 0, " ");
        if op.has_result() {
            self.annotations(value);
        }
    }

    fn result(&mut self, value: Value) {
        self.identifier(value);
        if self.module.op(value).has_type() {
            self.out.push_str(": ");
            self.ty(self.module.type_of(value));
        }
    }

    fn op(&mut self, op: Op) {
        if op.set().is_extended() {
            self.out.extend([op.set().name(), "."]);
        }
        self.out.push_str(op.name());
    }

    fn identifier(&mut self, item: impl Item) {
        self.labels.write(self.module, item.declaration(self.module), &mut self.out);
    }
}

/// A result of `void` that nothing uses goes unwritten, where the parser knows it to be `void`.
fn has_identifier(module: &Module, plan: &Plan, value: Value) -> bool {
    let op = module.op(value);
    let is_plainly_void = op.has_type()
        && module.type_of(value) == Type::VOID
        && (op == Op::FunctionCall || op.set().is_extended() && op.signature().is_none());
    op.has_result() && !(is_plainly_void && !plan.is_used(value) && module.annotations(value).next().is_none())
}
