//! Names, decorations and execution modes. Each hangs on what it describes, and so is dropped along with it.

use super::module::REPLACED;
use super::{Function, Item, Module, Operand, Operands, Type, Value};
use crate::spirv::{Category, Decoration, Enumerated, ExecutionMode, Op};
use crate::{Error, ErrorKind};

/// A list of annotations that has no owner yet. An interned type needs all of its own before it is looked up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Annotations(pub(super) Value);

impl Annotations {
    pub const NONE: Self = Self(Value::NONE);

    /// Appends an instruction that belongs nowhere yet.
    pub fn push(&mut self, module: &mut Module, annotation: Value) {
        match (self.0.some(), annotation.some()) {
            (_, None) => return,
            (None, _) => self.0 = annotation,
            (Some(first), _) => {
                let last = module.insts[first.index()].annotations;
                module.insts[last.index()].next = annotation;
            }
        }
        module.insts[self.0.index()].annotations = annotation;
    }

    /// Appends a new annotation. The caller vouches for its operands.
    pub fn add(&mut self, module: &mut Module, op: Op, operands: impl Operands) {
        let annotation = module.add(op, Type::VOID, operands);
        self.push(module, annotation);
    }
}

impl Module {
    /// The instructions that describe an item, in the order added. Their operands leave out the item itself.
    #[inline]
    pub fn annotations(&self, item: impl Item) -> impl Iterator<Item = Value> + Clone + '_ {
        let inst = &self.insts[item.declaration(self).index()];
        self.list(if inst.next == REPLACED { Value::NONE } else { inst.annotations })
    }

    /// An item's debug name.
    pub fn name_of(&self, item: impl Item) -> Option<&str> {
        let name = self.annotations(item).find(|&annotation| self.op(annotation) == Op::Name)?;
        Some(self.text(self.operands(name).first()?.text()?))
    }

    /// The parameters of a decoration, if the item has it.
    #[inline]
    pub fn decoration(&self, item: impl Item, decoration: Decoration) -> Option<&[Operand]> {
        self.annotation_after(item.declaration(self), &[decoration.into()])
    }

    /// The parameters of a decoration, if this member of a struct has it.
    pub fn member_decoration(&self, ty: Type, member: u32, decoration: Decoration) -> Option<&[Operand]> {
        self.annotation_after(ty.declaration(self), &[member.into(), decoration.into()])
    }

    /// The parameters of an execution mode, if the function has it.
    pub fn execution_mode(&self, function: Function, mode: ExecutionMode) -> Option<&[Operand]> {
        self.annotation_after(function.declaration(self), &[mode.into()])
    }

    #[inline]
    fn annotation_after(&self, owner: Value, start: &[Operand]) -> Option<&[Operand]> {
        self.annotations(owner).find_map(|annotation| self.operands(annotation).strip_prefix(start))
    }

    /// Gives a value, block or function a debug name. For a type, see [`named_type`](Self::named_type).
    pub fn set_name(&mut self, item: impl Item, name: &str) {
        self.annotate(item, Op::Name, name);
    }

    /// Decorates a value or a function: `decorate(image, Decoration::Binding, 3)`, or with `()` for no parameters.
    /// For a type, see [`decorated_type`](Self::decorated_type).
    pub fn decorate(&mut self, item: impl Item, decoration: Decoration, parameters: impl Operands) {
        self.annotate(item, decorating_op(decoration), (decoration, parameters));
    }

    /// Gives an entry point's function an execution mode.
    pub fn set_execution_mode(&mut self, function: Function, mode: ExecutionMode, parameters: impl Operands) {
        let op = if parameter_category(mode) == Some(Category::Id) { Op::ExecutionModeId } else { Op::ExecutionMode };
        self.annotate(function, op, (mode, parameters));
    }

    fn annotate(&mut self, item: impl Item, op: Op, operands: impl Operands) {
        let owner = self.resolve(item.declaration(self));
        if self.op(owner).is_type() {
            let needed = "a value, block or function; `named_type` and `decorated_type` make a new type";
            return self
                .fail(Error::mismatch(ErrorKind::Operands, "a type, which others share", needed).in_instruction(op));
        }
        let annotation = self.add_checked(op, Type::VOID, operands);
        self.attach(owner, annotation);
    }

    /// Appends an instruction that belongs nowhere yet to the annotations of `owner`.
    pub(crate) fn attach(&mut self, owner: Value, annotation: Value) {
        let mut list = Annotations(self.insts[owner.index()].annotations);
        list.push(self, annotation);
        self.set_annotations(owner, list);
    }

    /// Replaces all the annotations of `owner`, which must not be interned yet.
    pub(crate) fn set_annotations(&mut self, owner: Value, list: Annotations) {
        if owner != Value::NONE {
            self.insts[owner.index()].annotations = list.0;
        }
    }

    /// Copies of those annotations of `item` that `keep` picks by their instruction and operands.
    pub(crate) fn copy_annotations(
        &mut self,
        item: impl Item,
        mut keep: impl FnMut(Op, &[Operand]) -> bool,
    ) -> Annotations {
        let first = self.annotations(item).next();
        self.copy_annotations_from(first, &mut keep)
    }

    /// Not generic, so that it is compiled once.
    fn copy_annotations_from(
        &mut self,
        mut next: Option<Value>,
        keep: &mut dyn FnMut(Op, &[Operand]) -> bool,
    ) -> Annotations {
        let mut copies = Annotations::NONE;
        while let Some(annotation) = next {
            next = self.insts[annotation.index()].next.some();
            if keep(self.op(annotation), self.operands(annotation)) {
                let copy = self.duplicate(annotation);
                copies.push(self, copy);
            }
        }
        copies
    }
}

/// The instruction that applies a decoration, which goes by the kind of its parameters.
pub(super) fn decorating_op(decoration: Decoration) -> Op {
    match parameter_category(decoration) {
        Some(Category::Id) => Op::DecorateId,
        Some(Category::String) => Op::DecorateString,
        _ => Op::Decorate,
    }
}

/// The category of an enumerant's parameters, if all have the same.
fn parameter_category<E: Enumerated>(enumerant: E) -> Option<Category> {
    let (first, rest) = E::KIND.enumerant(enumerant.word())?.parameters.split_first()?;
    rest.iter().all(|slot| slot.category == first.category).then_some(first.category)
}
