//! Makes types. Each is checked once, here, and interned.

use super::annotations::decorating_op;
use super::module::GLOBAL;
use super::types::{TypeData, UNKNOWN_LANES};
use super::{Annotations, Item, Module, Operand, Operands, Type, TypeKind, Value};
use crate::limits::{MAX_INT_WIDTH, MAX_LANES, check_limit};
use crate::spirv::{Class, Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

const NEEDED_OPERANDS: &[(Op, &str)] = &[
    (Op::TypeInt, "a width, and a signedness of 0 or 1"),
    (Op::TypeFloat, "a width of 16, 32 or 64, or an encoding"),
    (Op::TypeVector, "a type and a number of lanes"),
    (Op::TypeMatrix, "a type and 2 to 4 columns"),
    (Op::TypeArray, "a type and a constant"),
    (Op::TypeRuntimeArray, "a type"),
    (Op::TypeStruct, "only types"),
    (Op::TypePointer, "a storage class and a type"),
];

/// A member for [`Module::named_struct`].
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// Its debug name.
    pub name: &'a str,
    /// Its type.
    pub ty: Type,
    /// Its offset in bytes, if you lay the struct out yourself.
    pub offset: Option<u32>,
}

/// Making types. Equal ones, with equal names and decorations, are one type.
impl Module {
    /// An integer of any width up to [`MAX_INT_WIDTH`].
    pub fn int_type(&mut self, width: u32, signed: bool) -> Type {
        self.intern_type(Op::TypeInt, [width, signed.into()], Annotations::NONE)
    }

    /// A vector of any length up to [`MAX_LANES`].
    pub fn vector_type(&mut self, component: Type, lanes: u32) -> Type {
        self.any_type(Op::TypeVector, (component, lanes))
    }

    /// `scalar` if `like` is no vector, else a vector of as many of them as `like` has lanes.
    pub fn shaped_like(&mut self, like: Type, scalar: Type) -> Type {
        match self.data(like) {
            data if data.scalar == scalar => like,
            TypeData { lanes: 0, .. } => scalar,
            &TypeData { declaration, .. } => {
                let copy = self.duplicate(declaration);
                self.operands_mut(copy)[0] = scalar.into();
                self.keep_type(copy)
            }
        }
    }

    /// A matrix of `columns` vectors, each of `rows` floats.
    pub fn matrix_type(&mut self, component: Type, columns: u32, rows: u32) -> Type {
        let column = self.vector_type(component, rows);
        self.any_type(Op::TypeMatrix, (column, columns))
    }

    /// An array of a fixed length.
    pub fn array_type(&mut self, element: Type, length: u32) -> Type {
        let length = self.u32(length);
        self.any_type(Op::TypeArray, (element, length))
    }

    /// An array that fills the rest of a buffer.
    pub fn runtime_array_type(&mut self, element: Type) -> Type {
        self.any_type(Op::TypeRuntimeArray, element)
    }

    /// A struct with no names.
    pub fn struct_type(&mut self, members: &[Type]) -> Type {
        self.any_type(Op::TypeStruct, members)
    }

    /// A struct with names, and perhaps offsets.
    pub fn named_struct(&mut self, name: &str, members: &[Member]) -> Type {
        let mut annotations = Annotations::NONE;
        annotations.add(self, Op::Name, name);
        for (index, member) in (0..).zip(members) {
            annotations.add(self, Op::MemberName, (index, member.name));
            if let Some(offset) = member.offset {
                annotations.add(self, Op::MemberDecorate, (index, Decoration::Offset, offset));
            }
        }
        let declaration = self.add_checked(Op::TypeStruct, Type::VOID, members);
        self.set_annotations(declaration, annotations);
        self.keep_type(declaration)
    }

    /// A pointer.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.any_type(Op::TypePointer, (class, pointee))
    }

    /// Any type, by its instruction: `any_type(Op::TypeFloat, (16, FPEncoding::BFloat16KHR))`.
    pub fn any_type(&mut self, op: Op, operands: impl Operands) -> Type {
        let declaration = self.add_checked(op, Type::VOID, operands);
        self.keep_type(declaration)
    }

    /// `ty` with a debug name. A struct, array or pointer becomes a different type by it.
    pub fn named_type(&mut self, ty: Type, name: &str) -> Type {
        self.annotated_type(ty, Op::Name, name)
    }

    /// `ty` with one more decoration, which makes a struct, array or pointer a different type.
    pub fn decorated_type(&mut self, ty: Type, decoration: Decoration, parameters: impl Operands) -> Type {
        self.annotated_type(ty, decorating_op(decoration), (decoration, parameters))
    }

    /// The struct `ty` with one more decoration on one member, which makes it a different type.
    pub fn decorated_member(
        &mut self,
        ty: Type,
        member: u32,
        decoration: Decoration,
        parameters: impl Operands,
    ) -> Type {
        let op = match decorating_op(decoration) {
            Op::DecorateId => Op::MemberDecorateIdEXT,
            Op::DecorateString => Op::MemberDecorateString,
            _ => Op::MemberDecorate,
        };
        self.annotated_type(ty, op, (member, decoration, parameters))
    }

    fn annotated_type(&mut self, ty: Type, op: Op, operands: impl Operands) -> Type {
        let annotation = self.add_checked(op, Type::VOID, operands);
        let mut annotations = self.copy_annotations(ty, |_, _| true);
        annotations.push(self, annotation);
        let declaration = self.duplicate(ty.declaration(self));
        self.set_annotations(declaration, annotations);
        self.keep_type(declaration)
    }

    /// A new struct whose members come later, from [`define_struct`](Self::define_struct), so that they can point to it.
    pub fn declare_struct(&mut self) -> Type {
        let declaration = self.add(Op::TypeStruct, Type::VOID, ());
        let ty = self.push_type(declaration, TypeKind::Struct);
        self.types[ty.index()].is_recursive = true;
        ty
    }

    /// Gives a struct from [`declare_struct`](Self::declare_struct) the members, names and decorations of `body`.
    pub fn define_struct(&mut self, declared: Type, body: Type) {
        if !self.is_recursive(declared) || self.kind(body) != TypeKind::Struct {
            let found = format!("`{}` and `{}`", self.display(declared), self.display(body));
            return self.fail(Error::mismatch(ErrorKind::Type, found, "a declared struct and a struct"));
        }
        let (declaration, annotations) = (declared.declaration(self), self.copy_annotations(body, |_, _| true));
        let copy = self.duplicate(body.declaration(self));
        self.take_operands(declaration, copy);
        self.set_annotations(declaration, annotations);
    }

    /// A type whose operands the caller vouches for.
    pub(crate) fn intern_type(&mut self, op: Op, operands: impl Operands, annotations: Annotations) -> Type {
        let declaration = self.add(op, Type::VOID, operands);
        self.set_annotations(declaration, annotations);
        self.keep_type(declaration)
    }

    /// Makes the latest instruction a type, or takes it back in favour of an equal one. A mistake gives `void`.
    pub(crate) fn keep_type(&mut self, declaration: Value) -> Type {
        match self.read_kind(declaration) {
            Ok(kind) => match self.intern(declaration) {
                Some(earlier) => self.type_of(earlier),
                None => self.push_type(declaration, kind),
            },
            Err(error) => {
                self.fail(error.in_instruction(self.op(declaration)));
                Type::VOID
            }
        }
    }

    /// What a declaration declares, if that is a sound type.
    fn read_kind(&self, declaration: Value) -> Result<TypeKind> {
        let op = self.op(declaration);
        let within = |found: u32, most: u32, unit: &str| match (1..=most).contains(&found) {
            true => Ok(found),
            false => {
                Err(Error::mismatch(ErrorKind::Limit, format_args!("{found} {unit}"), format_args!("1 to {most}")))
            }
        };
        let checked = |ty: Type, fits: bool, needed: &str| if fits { Ok(ty) } else { Err(self.wrong_type(ty, needed)) };
        let part = |ty: Type| checked(ty, ty != Type::VOID, "a type that has values");
        Ok(match (op, self.operands(declaration)) {
            (Op::TypeVoid, []) => TypeKind::Void,
            (Op::TypeBool, []) => TypeKind::Bool,
            (Op::TypeInt, &[Operand::Literal(width), Operand::Literal(signed @ 0..=1)]) => {
                check_limit!(width, "bits", MAX_INT_WIDTH)?;
                TypeKind::Int { width: within(width, MAX_INT_WIDTH, "bits")?, signed: signed == 1 }
            }
            (Op::TypeFloat, &[Operand::Literal(width @ (16 | 32 | 64))]) => TypeKind::Float { width, encoding: None },
            (Op::TypeFloat, &[Operand::Literal(width), encoding]) => {
                TypeKind::Float { width: within(width, 64, "bits")?, encoding: encoding.enumerant() }
            }
            (Op::TypeVector, &[Operand::Type(scalar), Operand::Literal(lanes)]) => {
                check_limit!(lanes, "lanes", MAX_LANES)?;
                let is_scalar =
                    self.class(scalar).meets(Class::NUMBER.or(Class::BOOL)) && self.scalar(scalar) == scalar;
                TypeKind::Vector(checked(scalar, is_scalar, "a number or a bool")?, within(lanes, MAX_LANES, "lanes")?)
            }
            (Op::TypeMatrix, &[Operand::Type(column), Operand::Literal(columns @ 2..=4)]) => {
                let fits = self.class(column) == Class::FLOAT && matches!(self.lanes(column), Some(2..=4));
                TypeKind::Matrix(checked(column, fits, "a vector of 2 to 4 floats")?, columns)
            }
            (Op::TypeArray, &[Operand::Type(element), Operand::Value(length)]) => {
                let is_int = matches!(self.kind(self.type_of(length)), TypeKind::Int { .. });
                if !is_int || !self.op(length).is_constant() || self.int_value(length) == Some(0) {
                    let found = format_args!("the length `{}`", self.display(length));
                    return Err(Error::mismatch(ErrorKind::Type, found, "an integer constant above 0"));
                }
                TypeKind::Array(part(element)?, length)
            }
            (Op::TypeRuntimeArray, &[Operand::Type(element)]) => TypeKind::RuntimeArray(part(element)?),
            (Op::TypeStruct, members) if members.iter().all(|member| member.ty().is_some()) => {
                members.iter().filter_map(|member| member.ty()).try_for_each(|member| part(member).map(drop))?;
                TypeKind::Struct
            }
            (Op::TypePointer, &[Operand::Enum(_, class), Operand::Type(pointee)]) => {
                TypeKind::Pointer(StorageClass(class), pointee)
            }
            _ => match NEEDED_OPERANDS.iter().find(|row| row.0 == op) {
                Some((_, needed)) => {
                    let found = format_args!("`{}`", self.display_operands(declaration));
                    return Err(Error::mismatch(ErrorKind::Type, found, needed));
                }
                None if op.is_type() => TypeKind::Other(op),
                None => return Err(Error::mismatch(ErrorKind::Operands, op, "an instruction that declares a type")),
            },
        })
    }

    fn push_type(&mut self, declaration: Value, kind: TypeKind) -> Type {
        let ty = Type(self.types.len() as u32);
        let plain =
            TypeData { kind, declaration, class: Class::OTHER, width: 0, lanes: 0, scalar: ty, is_recursive: false };
        let vector = |scalar, lanes| TypeData { kind, declaration, lanes, ..*self.data(scalar) };
        let data = match (kind, self.operands(declaration).first()) {
            (TypeKind::Bool, _) => TypeData { class: Class::BOOL, ..plain },
            (TypeKind::Int { width, signed: true }, _) => TypeData { class: Class::SIGNED, width, ..plain },
            (TypeKind::Int { width, signed: false }, _) => TypeData { class: Class::UNSIGNED, width, ..plain },
            (TypeKind::Float { width, .. }, _) => TypeData { class: Class::FLOAT, width, ..plain },
            (TypeKind::Vector(scalar, lanes), _) => vector(scalar, lanes),
            (
                TypeKind::Other(Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT),
                Some(&Operand::Type(scalar)),
            ) => vector(scalar, UNKNOWN_LANES),
            (TypeKind::Matrix(..), _) => TypeData { class: Class::MATRIX, ..plain },
            (TypeKind::Pointer(..) | TypeKind::Other(Op::TypeUntypedPointerKHR), _) => {
                TypeData { class: Class::POINTER, ..plain }
            }
            _ => plain,
        };
        self.types.push(data);
        let inst = &mut self.insts[declaration.index()];
        (inst.ty, inst.next) = (ty, GLOBAL);
        ty
    }
}

impl Operands for Member<'_> {
    fn push(&self, module: &mut Module) {
        self.ty.push(module);
    }
}
