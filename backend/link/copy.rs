//! Copies what stands for each class into one module.
//!
//! A type or a constant is made after its parts, since it is interned. Anything else is made as an empty shell and is
//! filled in later, so it can refer to what comes after it.

use alloc::vec::Vec;

use super::matching::{Classes, declaration, is_recursive};
use super::symbols::linkage;
use super::whole_module::WholeModule;
use super::{Errors, Linker, Node};
use crate::ir::{Annotations, Function, Item, Module, Operand, Type, Value};
use crate::spirv::{BuiltIn, Decoration, LinkageType, Op};
use crate::{Error, ErrorKind, Result};

pub(super) struct Copier<'a> {
    pub linker: &'a Linker<'a>,
    pub classes: Classes<'a>,
    pub out: Module,
    pub whole: WholeModule,
    pub errors: Errors,
    /// By node: what it has become.
    pub copies: Vec<Option<Operand>>,
    /// Entry points' functions, each with the constant that gave its workgroup size.
    pub sizes: Vec<(Function, Value)>,
    /// The globals that are still shells, and the structs that are only declared.
    unfilled: Vec<Node>,
    /// Nodes to make, each with whether its parts have been.
    stack: Vec<(Node, bool)>,
    /// By node: whether its parts have been stacked.
    is_started: Vec<bool>,
    operands: Vec<Operand>,
}

/// Whether it is made whole, after its parts.
fn is_made_whole(module: &Module, value: Value) -> bool {
    let op = module.op(value);
    let is_plain_data = matches!(op, Op::Undef | Op::String | Op::ExtInstImport);
    op.is_type() && !is_recursive(module, value) || op.is_constant() || is_plain_data
}

impl<'a> Copier<'a> {
    pub fn new(linker: &'a Linker<'a>, classes: Classes<'a>) -> Self {
        Self {
            linker,
            classes,
            out: Module::new(),
            whole: WholeModule::new(linker),
            errors: Errors::default(),
            copies: vec![None; linker.node_count()],
            sizes: Vec::new(),
            unfilled: Vec::new(),
            stack: Vec::new(),
            is_started: vec![false; linker.node_count()],
            operands: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<Module> {
        let defined = self.declare_functions();
        for (input, module) in (0..).zip(self.linker.inputs.iter().map(|input| input.module)) {
            for node in module.globals().iter().map(|&value| Node { input, value }) {
                // An import comes along only if something uses it.
                if !self.is_import(node) && self.classes.find(node) == node && self.is_wanted(node) {
                    self.copy_of(node);
                }
            }
        }
        defined.into_iter().for_each(|(input, function)| self.function(input, function));
        self.entry_points();
        while let Some(node) = self.unfilled.pop() {
            self.fill(node);
        }
        self.move_sizes();
        self.errors.finish()?;
        self.out.set_origin(usize::MAX);
        self.out.mistake().map(|()| self.out)
    }

    pub fn is_import(&self, node: Node) -> bool {
        linkage(self.linker.of(node).module, node.value).is_some_and(|(_, kind)| kind == LinkageType::Import)
    }

    /// Stamps what is added from now on with the origin of a node.
    pub fn stand_at(&mut self, node: Node) {
        let input = self.linker.of(node);
        self.out.set_origin(input.module.origin(node.value).map_or(usize::MAX, |origin| input.offsets.0 + origin));
    }

    /// What a node has become. A global that has not been made yet is made now.
    pub fn copy_of(&mut self, node: Node) -> Operand {
        let root = self.classes.find(node);
        if let Some(copy) = self.copies[self.linker.index(root)] {
            return copy;
        }
        self.stack.push((root, false));
        while let Some((node, is_ready)) = self.stack.pop() {
            let index = self.linker.index(node);
            if self.copies[index].is_some() {
                continue;
            } else if is_ready {
                self.copies[index] = Some(self.make(node));
            } else if core::mem::replace(&mut self.is_started[index], true) {
                let cycle =
                    || Error::mismatch(ErrorKind::Definition, "a constant that depends on itself", "earlier ones");
                self.errors.report(|| self.linker.at(node, cycle()));
                self.copies[index] = Some(Value::NONE.into());
            } else {
                self.stack.push((node, true));
                self.push_parts(node);
            }
        }
        self.copies[self.linker.index(root)].unwrap_or(Value::NONE.into())
    }

    pub fn type_of(&mut self, node: Node) -> Type {
        let module = self.linker.of(node).module;
        let ty = module.op(node.value).has_type().then(|| module.type_of(node.value).declaration(module));
        ty.and_then(|ty| self.copy_of(node.beside(ty)).ty()).unwrap_or(Type::VOID)
    }

    /// Stacks what must be made before a node.
    fn push_parts(&mut self, node: Node) {
        let (module, value) = (self.linker.of(node).module, node.value);
        let is_whole = is_made_whole(module, value);
        // The annotations of a specialization constant are no part of what it is, and may lead back to it.
        let notes = module.annotations(value).filter(|_| is_whole && !module.op(value).is_specialized());
        let operands = is_whole.then_some(value).into_iter().chain(notes).flat_map(|user| module.operands(user));
        let ty = module.op(value).has_type().then(|| module.type_of(value).declaration(module));
        for part in ty.into_iter().chain(operands.filter_map(|&operand| declaration(module, operand))) {
            let part = self.classes.find(node.beside(part));
            if self.copies[self.linker.index(part)].is_none() {
                self.stack.push((part, false));
            }
        }
    }

    fn make(&mut self, node: Node) -> Operand {
        let module = self.linker.of(node).module;
        let (op, ty) = (module.op(node.value), self.type_of(node));
        self.stand_at(node);
        if self.is_import(node) {
            self.check_kept_import(node);
        }
        if let Some(earlier) = self.earlier_twin(node, ty) {
            return earlier;
        } else if is_made_whole(module, node.value) && !op.is_specialized() {
            return self.whole_copy(node, ty);
        }
        self.unfilled.push(node);
        match op {
            Op::TypeStruct => self.out.declare_struct().into(),
            Op::Function => self.out.declare_function("", &[], ty).into(),
            _ => {
                let shell = self.out.add(op, ty, ());
                self.out.keep_global(shell).into()
            }
        }
    }

    fn check_kept_import(&mut self, node: Node) {
        let input = self.linker.of(node);
        // OpenCL's built-in variables are imports that the driver resolves.
        if !self.linker.keeps_imports && input.module.decoration(node.value, Decoration::BuiltIn).is_none() {
            let name = linkage(input.module, node.value).map_or("", |linkage| linkage.0).escape_debug();
            let found = format_args!("an import of `{name}` in {}", input.name);
            self.errors.report(|| self.linker.at(node, Error::mismatch(ErrorKind::Link, found, "an export of it")));
        }
    }

    fn whole_copy(&mut self, node: Node, ty: Type) -> Operand {
        let (op, annotations) = (self.linker.of(node).module.op(node.value), self.annotations(node));
        let copy = self.duplicate(node, ty);
        self.out.set_annotations(copy, annotations);
        if op.is_type() { self.out.keep_type(copy).into() } else { self.out.keep_global(copy).into() }
    }

    /// Gives a shell its operands and annotations, or a declared struct its members.
    pub fn fill(&mut self, node: Node) {
        let shell = match self.copy_of(node) {
            Operand::Type(declared) => {
                let body = self.whole_copy(node, Type::VOID).ty().unwrap_or(Type::VOID);
                return self.out.define_struct(declared, body);
            }
            Operand::Function(function) => return self.head(node, function),
            copy => declaration(&self.out, copy).unwrap_or(Value::NONE),
        };
        let annotations = self.annotations(node);
        self.out.set_annotations(shell, annotations);
        self.with_operands(node, |out, operands| out.set_operands(shell, operands));
    }

    /// Calls `use_them` with the copies of a node's operands.
    fn with_operands<T>(&mut self, node: Node, use_them: impl FnOnce(&mut Module, &[Operand]) -> T) -> T {
        let (module, start) = (self.linker.of(node).module, self.operands.len());
        for &operand in module.operands(node.value) {
            let copy = match (operand, declaration(module, operand)) {
                (_, Some(used)) => self.copy_of(node.beside(used)),
                (Operand::Text(text), _) => self.out.intern_text(module.text(text)).into(),
                _ => operand,
            };
            self.operands.push(copy);
        }
        self.stand_at(node);
        let outcome = use_them(&mut self.out, &self.operands[start..]);
        self.operands.truncate(start);
        outcome
    }

    fn duplicate(&mut self, node: Node, ty: Type) -> Value {
        let op = self.linker.of(node).module.op(node.value);
        self.with_operands(node, |out, operands| out.add(op, ty, operands))
    }

    /// Copies of those annotations of a node that still hold in the linked module.
    pub fn annotations(&mut self, node: Node) -> Annotations {
        let (module, mut copies) = (self.linker.of(node).module, Annotations::NONE);
        for note in module.annotations(node.value) {
            let operands = module.operands(note);
            let is_dropped = match operands.first().and_then(|first| first.enumerant()) {
                Some(Decoration::LinkageAttributes) => !self.whole.keeps_exports && !self.is_import(node),
                Some(Decoration::BuiltIn) if module.op(node.value).is_constant() => {
                    self.whole.splits_sizes && operands.contains(&BuiltIn::WorkgroupSize.into())
                }
                _ => false,
            };
            if !is_dropped {
                let copy = self.duplicate(node.beside(note), Type::VOID);
                copies.push(&mut self.out, copy);
            }
        }
        copies
    }
}
