//! Rebuilds types with a layout added or taken off, or with other pointers inside.

use alloc::vec::Vec;

use super::{LayoutRules, Layouts, MatrixForm, Part};
use crate::hash::HashMap;
use crate::ir::{Annotations, Item, Module, Operand, Type, TypeKind};
use crate::limits::check_limit;
use crate::spirv::{Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

/// What becomes of a type's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Kept,
    Bare,
    /// Bare, but for `CPacked`, as a kernel has it.
    Native,
    /// Native, with bytes for bools.
    Bytes,
    /// With every offset and stride stated, and integers for bools.
    Laid(LayoutRules),
    /// A laid-out struct that has this decoration, or arrays of descriptors for it.
    Block(LayoutRules, Decoration),
}

/// What becomes of a pointer type.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pointer {
    Is(Type),
    /// It gets this class, and its pointee this form.
    To(StorageClass, Form),
}

pub(crate) type Policy<'a> = &'a dyn Fn(&Module, Type, StorageClass, Type) -> Pointer;

/// Remembers what each type became under one [`Policy`].
#[derive(Debug, Default)]
pub(crate) struct TypeMap {
    known: HashMap<(Form, Part), Type>,
    /// Recursive structs that are declared and still to be defined: each with its form and source.
    undefined: Vec<(Type, Form, Type)>,
    layouts: Vec<Layouts>,
    /// Whether physical pointers get the `ArrayStride` that `PtrAccessChain` needs.
    pub strides_pointers: bool,
}

impl Module {
    /// `ty` with every offset and stride stated: its own, and the rest by `rules`. Each bool in it becomes an integer.
    pub fn laid_out(&mut self, ty: Type, rules: LayoutRules) -> Type {
        let mapped = TypeMap::default().map(self, ty, Form::Laid(rules), &|_, pointer, _, _| Pointer::Is(pointer));
        mapped.unwrap_or_else(|error| {
            self.fail(error);
            Type::VOID
        })
    }

    /// Whether it is an array that fills the rest of a buffer, or a struct that ends in one.
    pub(crate) fn ends_open(&self, ty: Type) -> bool {
        let last = if self.kind(ty) == TypeKind::Struct { self.members(ty).next_back() } else { Some(ty) };
        last.is_some_and(|last| matches!(self.kind(last), TypeKind::RuntimeArray(_)))
    }

    /// `Block` or `BufferBlock`, if a struct, or the struct in an array of descriptors, has either.
    pub(crate) fn block_decoration(&self, ty: Type) -> Option<Decoration> {
        let block = self.innermost_element(ty);
        [Decoration::Block, Decoration::BufferBlock].into_iter().find(|&kind| self.decoration(block, kind).is_some())
    }
}

/// The decoration that an annotation applies, if it is about layout.
pub(crate) fn layout_decoration(operands: &[Operand]) -> Option<Decoration> {
    use Decoration as D;
    let decoration = operands.iter().take(2).find_map(|operand| operand.enumerant())?;
    let of_members = matches!(decoration, D::Offset | D::MatrixStride | D::RowMajor | D::ColMajor);
    (of_members || matches!(decoration, D::ArrayStride | D::Block | D::BufferBlock | D::CPacked)).then_some(decoration)
}

impl TypeMap {
    pub fn clear(&mut self) {
        self.known.clear();
        self.undefined.clear();
        self.layouts.iter_mut().for_each(|layouts| layouts.reset(layouts.rules));
    }

    /// The layouts of all the types that the module has now.
    pub fn layouts(&mut self, module: &Module, rules: LayoutRules) -> &Layouts {
        let position = self.position_of(rules);
        self.layouts[position].update(module);
        &self.layouts[position]
    }

    /// The layouts as [`layouts`](Self::layouts) last gave them, which it must have.
    pub fn known_layouts(&self, rules: LayoutRules) -> &Layouts {
        &self.layouts[self.layouts.iter().position(|layouts| layouts.rules == rules).unwrap_or(0)]
    }

    fn position_of(&mut self, rules: LayoutRules) -> usize {
        self.layouts.iter().position(|layouts| layouts.rules == rules).unwrap_or_else(|| {
            self.layouts.push(Layouts { rules, ..Layouts::default() });
            self.layouts.len() - 1
        })
    }

    /// Layouts that cover the source type `ty`, without settling on structs that are not defined yet.
    fn covering(&mut self, module: &Module, rules: LayoutRules, ty: Type) -> &Layouts {
        let position = self.position_of(rules);
        let layouts = &mut self.layouts[position];
        if ty.index() >= layouts.entries.len() {
            let end = self.undefined.iter().map(|entry| entry.0.index()).min().unwrap_or(module.types().len());
            layouts.extend(module, end, &|length| module.int_value(length));
        }
        layouts
    }

    pub fn map(&mut self, module: &mut Module, ty: Type, form: Form, policy: Policy) -> Result<Type> {
        let mapped = self.part(module, ty.into(), form, policy, 0)?;
        let mut defined = 0;
        while let Some(&(declared, form, source)) = self.undefined.get(defined) {
            let body = self.structure(module, source, form, policy, 0)?;
            module.define_struct(declared, body);
            defined += 1;
        }
        self.undefined.clear();
        Ok(mapped)
    }

    fn part(&mut self, module: &mut Module, part: Part, form: Form, policy: Policy, depth: usize) -> Result<Type> {
        let ty = part.ty;
        let number = match form {
            Form::Bytes => Type::U8,
            Form::Laid(rules) => rules.bool_type(),
            _ => Type::BOOL,
        };
        match module.kind(ty) {
            _ if module.scalar(ty) == Type::BOOL => return Ok(module.shaped_like(ty, number)),
            TypeKind::Array(..) | TypeKind::RuntimeArray(_) | TypeKind::Struct | TypeKind::Pointer(..) => {}
            _ => return Ok(ty),
        }
        let key = (form, Part { offset: 0, ..part });
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        check_limit!(depth + 1, "levels of types", MAX_TYPE_DEPTH)?;
        let mapped = match module.kind(ty) {
            TypeKind::Pointer(class, pointee) => match policy(module, ty, class, pointee) {
                Pointer::Is(other) => other,
                Pointer::To(class, form) => {
                    let pointee = self.part(module, pointee.into(), form, policy, depth + 1)?;
                    self.pointer_like(module, ty, class, pointee, form)
                }
            },
            TypeKind::Struct if module.is_recursive(ty) => {
                let declared = module.declare_struct();
                self.undefined.push((declared, form, ty));
                declared
            }
            TypeKind::Struct => self.structure(module, ty, form, policy, depth)?,
            _ => self.array(module, part, form, policy, depth)?,
        };
        self.known.insert(key, mapped);
        Ok(mapped)
    }

    /// A pointer with the annotations of `source`, to a pointee of this form.
    pub fn pointer_like(
        &mut self,
        module: &mut Module,
        source: Type,
        class: StorageClass,
        pointee: Type,
        form: Form,
    ) -> Type {
        let is_laid = matches!(form, Form::Kept | Form::Laid(_) | Form::Block(..));
        let mut annotations =
            module.copy_annotations(source, |_, operands| is_laid || layout_decoration(operands).is_none());
        if self.strides_pointers
            && class == StorageClass::PhysicalStorageBuffer
            && module.decoration(source, Decoration::ArrayStride).is_none()
            && let Some(stride) = self.covering(module, LayoutRules::C, source).stride(module, source)
            && let Ok(stride @ 1..) = u32::try_from(stride)
        {
            annotations.add(module, Op::Decorate, (Decoration::ArrayStride, stride));
        }
        module.intern_type(Op::TypePointer, (class, pointee), annotations)
    }

    fn array(&mut self, module: &mut Module, array: Part, form: Form, policy: Policy, depth: usize) -> Result<Type> {
        let ty = module.members(array.ty).next().unwrap_or(Type::VOID);
        let element = self.part(module, Part { ty, ..array }, form, policy, depth + 1)?;
        let mut annotations = kept_annotations(module, array.ty, form);
        if let Form::Laid(rules) = form {
            let stride = self.covering(module, rules, array.ty).stride(module, array);
            let stride = fitting(module, array.ty, stride.filter(|&stride| stride != 0))?;
            annotations.add(module, Op::Decorate, (Decoration::ArrayStride, stride));
        }
        let length = module.type_operands(array.ty).get(1).copied();
        Ok(module.intern_type(module.op(array.ty.declaration(module)), (element, length), annotations))
    }

    fn structure(&mut self, module: &mut Module, ty: Type, form: Form, policy: Policy, depth: usize) -> Result<Type> {
        let mut annotations = kept_annotations(module, ty, form);
        let mut members: Vec<Type> = module.members(ty).collect();
        let (Form::Laid(rules) | Form::Block(rules, _)) = form else {
            for member in &mut members {
                *member = self.part(module, (*member).into(), form, policy, depth + 1)?;
            }
            return Ok(module.intern_type(Op::TypeStruct, members.as_slice(), annotations));
        };
        let extent = self.covering(module, rules, ty).extent(module, ty).ok_or_else(|| no_layout(module, ty))?;
        match form {
            Form::Block(_, decoration) => annotations.add(module, Op::Decorate, decoration),
            _ if !extent.is_sized && module.ends_open(ty) => annotations.add(module, Op::Decorate, Decoration::Block),
            _ => {}
        }
        for (index, member) in (0..).zip(&mut members) {
            let part =
                self.covering(module, rules, ty).part(module, ty, index.into()).ok_or_else(|| no_layout(module, ty))?;
            self.place_member(module, &mut annotations, rules, index, part)?;
            *member = self.part(module, part, Form::Laid(rules), policy, depth + 1)?;
        }
        Ok(module.intern_type(Op::TypeStruct, members.as_slice(), annotations))
    }

    /// Adds the decorations that say where a struct's member lies.
    pub fn place_member(
        &mut self,
        module: &mut Module,
        annotations: &mut Annotations,
        rules: LayoutRules,
        index: u32,
        member: Part,
    ) -> Result<()> {
        let offset = fitting(module, member.ty, Some(member.offset))?;
        annotations.add(module, Op::MemberDecorate, (index, Decoration::Offset, offset));
        if matches!(module.kind(module.innermost_element(member.ty)), TypeKind::Matrix(..)) {
            let MatrixForm { is_row_major, .. } = member.matrix;
            let stride = self.covering(module, rules, member.ty).matrix_stride(module, member);
            let stride = fitting(module, member.ty, stride)?;
            annotations.add(
                module,
                Op::MemberDecorate,
                (index, if is_row_major { Decoration::RowMajor } else { Decoration::ColMajor }),
            );
            annotations.add(module, Op::MemberDecorate, (index, Decoration::MatrixStride, stride));
        }
        Ok(())
    }
}

fn kept_annotations(module: &mut Module, ty: Type, form: Form) -> Annotations {
    module.copy_annotations(ty, |_, operands| match (form, layout_decoration(operands)) {
        (Form::Kept, _) | (_, None) => true,
        (Form::Native | Form::Bytes, Some(decoration)) => decoration == Decoration::CPacked,
        _ => false,
    })
}

/// An offset or a stride, as a decoration holds it.
fn fitting(module: &Module, ty: Type, bytes: Option<u64>) -> Result<u32> {
    bytes.and_then(|bytes| u32::try_from(bytes).ok()).ok_or_else(|| no_layout(module, ty))
}

#[cold]
pub(crate) fn no_layout(module: &Module, ty: Type) -> Error {
    let needed =
        "numbers, bools and pointers under 4 GiB, with an array of open length only at the end and no empty element";
    Error::mismatch(ErrorKind::Layout, format_args!("`{}` in memory that the host can see", module.display(ty)), needed)
}
