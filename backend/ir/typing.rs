//! What type an operand or a result must have. The verifier checks against it, and the builder infers from it.

use core::fmt::{self, Display};

use super::types::UNKNOWN_LANES;
use super::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Class, Op, Signature, StorageClass, Term};
use crate::{Error, ErrorKind, Result};

/// A description of a type that needs nothing interned, since the verifier cannot change the module.
#[derive(Clone, Copy, Debug)]
pub(super) enum Wanted {
    Anything,
    /// Any type but `void`.
    Something,
    Exactly(Type),
    /// A type with the lanes and width of this one, and either sign.
    Alike(Type),
    /// Of these classes, with the lanes of a type if one is given.
    Classed(Class, Option<Type>),
    /// This scalar, with the lanes of a type.
    Shaped(Type, Type),
    Vector(Type, u32),
    /// Component, columns and rows.
    Matrix(Type, u32, u32),
    Pointer(Option<StorageClass>, Type),
    /// A struct of `T` and a term of `T`.
    Pair(Type, Term),
    /// Declared by this instruction, with this first operand if one is given.
    Declared(Op, Option<Type>),
}

impl Wanted {
    /// What a term means when `T` is `lead`.
    #[inline(always)]
    pub fn of(term: Term, lead: Type, module: &Module) -> Self {
        let scalar = |class| Self::Classed(class, Some(Type::BOOL));
        match term {
            Term::Same => Self::Exactly(lead),
            Term::Alike => Self::Alike(lead),
            Term::PointerTo => Self::Pointer(None, lead),
            Term::Lane => Self::Exactly(module.scalar(lead)),
            Term::Bools => Self::Shaped(Type::BOOL, lead),
            Term::Ints => Self::Classed(Class::INT, Some(lead)),
            Term::Floats => Self::Classed(Class::FLOAT, Some(lead)),
            Term::Int32s => Self::Shaped(Type::I32, lead),
            Term::Pair => Self::Pair(lead, Term::Same),
            Term::WithBools => Self::Pair(lead, Term::Bools),
            Term::WithInt32s => Self::Pair(lead, Term::Int32s),
            Term::Void => Self::Exactly(Type::VOID),
            Term::Bool => Self::Exactly(Type::BOOL),
            Term::Int => scalar(Class::INT),
            Term::Float => scalar(Class::FLOAT),
            Term::Int32 => Self::Alike(Type::U32),
            Term::Int32x4 => Self::Vector(Type::U32, 4),
            Term::Float32 => Self::Exactly(Type::F32),
            Term::Float32x2 => Self::Vector(Type::F32, 2),
            Term::Float32x3 => Self::Vector(Type::F32, 3),
            Term::Float32x4 => Self::Vector(Type::F32, 4),
            Term::Numbers => Self::Classed(Class::NUMBER, None),
            Term::Pointer => Self::Classed(Class::POINTER, None),
            Term::Image => Self::Declared(Op::TypeImage, None),
            Term::SampledImage => Self::Declared(Op::TypeSampledImage, None),
            Term::Any => Self::Something,
            Term::Type | Term::Block | Term::Function | Term::Unchecked | Term::Derived => Self::Anything,
        }
    }

    #[inline(always)]
    pub fn accepts(self, ty: Type, module: &Module) -> bool {
        let found = module.data(ty);
        let has_lanes_of = |like: Type| found.lanes == module.data(like).lanes;
        let is_alike = |left: Type, right: Type| {
            let is_int = |ty| module.class(ty).meets(Class::INT);
            left == right || is_int(left) && is_int(right) && module.width(left) == module.width(right)
        };
        match self {
            Self::Anything => true,
            Self::Something => ty != Type::VOID,
            Self::Exactly(wanted) => ty == wanted,
            Self::Alike(like) => is_alike(ty, like) && has_lanes_of(like),
            Self::Classed(class, like) => found.class.meets(class) && like.is_none_or(has_lanes_of),
            Self::Shaped(scalar, like) => is_alike(found.scalar, scalar) && has_lanes_of(like),
            Self::Vector(scalar, lanes) => found.kind == TypeKind::Vector(scalar, lanes),
            Self::Matrix(scalar, columns, rows) => module.matrix_shape(ty) == Some((scalar, columns, rows)),
            Self::Pointer(class, pointee) => match found.kind {
                TypeKind::Pointer(found_class, found) => {
                    found == pointee && class.is_none_or(|class| class == found_class)
                }
                _ => class.is_none() && found.class == Class::POINTER,
            },
            Self::Pair(lead, second) => module.is_pair(ty, lead, second),
            Self::Declared(op, first) => {
                let holds = |first| module.members(ty).next().is_some_and(|held| module.is_same_image(held, first));
                found.kind == TypeKind::Other(op) && first.is_none_or(holds)
            }
        }
    }

    /// The type described, if there is just one, or one that is plainly meant.
    #[inline]
    fn build(self, module: &mut Module) -> Option<Type> {
        Some(match self {
            Self::Exactly(ty) | Self::Alike(ty) => ty,
            Self::Shaped(scalar, like) => module.shaped_like(like, scalar),
            Self::Vector(scalar, lanes) => module.vector_type(scalar, lanes),
            Self::Matrix(scalar, columns, rows) => module.matrix_type(scalar, columns, rows),
            Self::Pointer(class, pointee) => {
                module.intern_type(Op::TypePointer, (class?, pointee), super::Annotations::NONE)
            }
            Self::Pair(lead, second) => {
                let second = Self::of(second, lead, module).build(module)?;
                module.struct_type(&[lead, second])
            }
            Self::Declared(op, first) => module.any_type(op, first?),
            Self::Anything | Self::Something | Self::Classed(..) => return None,
        })
    }

    pub fn display(self, module: &Module) -> impl Display {
        let show = |ty: Type| module.display(ty);
        let lanes = move |like: Type| {
            fmt::from_fn(move |formatter| match module.data(like).lanes {
                0 => formatter.write_str("a scalar"),
                UNKNOWN_LANES => write!(formatter, "the shape of `{}`", show(like)),
                lanes => write!(formatter, "{lanes} lanes"),
            })
        };
        fmt::from_fn(move |formatter| match self {
            Self::Anything | Self::Something => formatter.write_str("a value"),
            Self::Alike(ty) if module.class(ty).meets(Class::INT) => write!(formatter, "`{}`, signed or not", show(ty)),
            Self::Exactly(ty) | Self::Alike(ty) => write!(formatter, "`{}`", show(ty)),
            Self::Classed(class, None) => write!(formatter, "{class}"),
            Self::Classed(class, Some(like)) => write!(formatter, "{class} ({})", lanes(like)),
            Self::Shaped(scalar, like) => write!(formatter, "`{}` ({})", show(scalar), lanes(like)),
            Self::Vector(scalar, lanes) => write!(formatter, "`vec{lanes}<{}>`", show(scalar)),
            Self::Matrix(scalar, columns, rows) => write!(formatter, "`mat{columns}<vec{rows}<{}>>`", show(scalar)),
            Self::Pointer(None, pointee) => write!(formatter, "a pointer to `{}`", show(pointee)),
            Self::Pointer(Some(class), pointee) => write!(formatter, "`ptr<{class:?}, {}>`", show(pointee)),
            Self::Pair(lead, Term::Same) => write!(formatter, "`{{{0}, {0}}}`", show(lead)),
            Self::Pair(lead, second) => write!(formatter, "a struct of `{}` and {second:?}", show(lead)),
            Self::Declared(op, None) => write!(formatter, "a `{op}`"),
            Self::Declared(op, Some(first)) => write!(formatter, "a `{op}` of `{}`", show(first)),
        })
    }
}

impl Module {
    /// The type that an instruction's signature calls `T`; `void` if it has none.
    #[inline]
    pub fn lead_type(&self, value: Value) -> Type {
        match self.op(value).signature() {
            Some(Signature { result: Term::Same | Term::Alike, .. }) => self.type_of(value),
            Some(signature) => self.lead_operand_type(signature, self.operands(value)),
            None => Type::VOID,
        }
    }

    #[inline]
    pub(super) fn lead_operand_type(&self, signature: &Signature, operands: &[Operand]) -> Type {
        let lead = signature.operands.iter().zip(operands).find_map(|pair| match pair {
            (Term::Same | Term::Alike, &Operand::Value(value)) => Some(self.type_of(value)),
            (Term::PointerTo, &Operand::Value(value)) => self.pointee(self.type_of(value)),
            _ => None,
        });
        lead.unwrap_or(Type::VOID)
    }

    /// The result type that an instruction's operands call for.
    #[inline]
    pub(super) fn infer(&mut self, value: Value) -> Result<Type> {
        let wanted = match self.op(value).signature() {
            Some(Signature { result: Term::Derived, .. }) => self.derive(self.op(value), self.operands(value))?,
            Some(signature) => {
                Wanted::of(signature.result, self.lead_operand_type(signature, self.operands(value)), self)
            }
            None => Wanted::Anything,
        };
        let open = || Error::mismatch(ErrorKind::Type, "no result type", "one, since the operands do not settle it");
        wanted.build(self).ok_or_else(open)
    }

    /// The result of an instruction whose signature leaves it to the structure of the operands.
    #[inline]
    pub(super) fn derive(&self, op: Op, operands: &[Operand]) -> Result<Wanted> {
        let argument =
            |position: usize| operands.get(position).and_then(|operand| operand.value()).unwrap_or(Value::NONE);
        let (first, ty) = (argument(0), |position| self.type_of(argument(position)));
        let wrong = |position, needed| self.wrong_value(argument(position), needed);
        Ok(match op {
            Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                match (op, self.kind(ty(0))) {
                    (Op::Load, TypeKind::Pointer(_, pointee)) => Wanted::Exactly(pointee),
                    (Op::Load, TypeKind::Other(Op::TypeUntypedPointerKHR)) => Wanted::Something,
                    (_, TypeKind::Pointer(class, pointee)) => {
                        let skipped = if matches!(op, Op::AccessChain | Op::InBoundsAccessChain) { 1 } else { 2 };
                        Wanted::Pointer(
                            Some(class),
                            self.descend(pointee, operands.get(skipped..).unwrap_or_default())?,
                        )
                    }
                    _ => return Err(self.wrong_value(first, "a pointer")),
                }
            }
            Op::CompositeExtract => Wanted::Exactly(self.descend(ty(0), &operands[1..])?),
            Op::CompositeInsert | Op::Select => Wanted::Exactly(ty(1)),
            Op::VectorShuffle => Wanted::Vector(self.scalar(ty(0)), operands.len() as u32 - 2),
            Op::FunctionCall => {
                Wanted::Exactly(operands[0].function().map_or(Type::VOID, |callee| self.return_type(callee)))
            }
            Op::SampledImage => Wanted::Declared(Op::TypeSampledImage, Some(ty(0))),
            Op::Image => Wanted::Exactly(self.members(ty(0)).next().ok_or_else(|| wrong(0, "a sampled image"))?),
            Op::Transpose => {
                let (scalar, columns, rows) = self.matrix_shape(ty(0)).ok_or_else(|| wrong(0, "a matrix"))?;
                Wanted::Matrix(scalar, rows, columns)
            }
            _ => return self.derive_product(op, first, argument(1)),
        })
    }

    /// Takes a vector as a matrix of one row or one column, whichever the instruction means.
    fn derive_product(&self, op: Op, left: Value, right: Value) -> Result<Wanted> {
        let shape = |value: Value, vector_is_row: Option<bool>| {
            let ty = self.type_of(value);
            match (vector_is_row, self.kind(ty)) {
                (None, _) => self.matrix_shape(ty).ok_or_else(|| self.wrong_value(value, "a matrix")),
                (Some(is_row), TypeKind::Vector(scalar, lanes)) if self.class(ty) == Class::FLOAT => {
                    Ok(if is_row { (scalar, lanes, 1) } else { (scalar, 1, lanes) })
                }
                _ => Err(self.wrong_value(value, "a vector of floats")),
            }
        };
        let (left_is_row, right_is_row) = match op {
            Op::VectorTimesMatrix => (Some(true), None),
            Op::MatrixTimesVector => (None, Some(false)),
            Op::OuterProduct => (Some(false), Some(true)),
            Op::MatrixTimesMatrix => (None, None),
            _ => return Ok(Wanted::Anything),
        };
        let ((scalar, inner, rows), (right_scalar, columns, right_rows)) =
            (shape(left, left_is_row)?, shape(right, right_is_row)?);
        if (right_scalar, right_rows) != (scalar, inner) {
            return Err(self.wrong_value(right, format_args!("{inner} rows of `{}`", self.display(scalar))));
        }
        Ok(match (columns, rows) {
            (1, lanes) | (lanes, 1) => Wanted::Vector(scalar, lanes),
            _ => Wanted::Matrix(scalar, columns, rows),
        })
    }

    #[inline(never)]
    fn is_pair(&self, ty: Type, lead: Type, second: Term) -> bool {
        match (self.kind(ty), self.type_operands(ty)) {
            (TypeKind::Struct, &[Operand::Type(first), Operand::Type(other)]) => {
                first == lead && Wanted::of(second, lead, self).accepts(other, self)
            }
            _ => false,
        }
    }

    /// A sampled image may say otherwise than its image whether that holds depth.
    fn is_same_image(&self, left: Type, right: Type) -> bool {
        match (self.type_operands(left), self.type_operands(right)) {
            ([ty, dim, _depth, rest @ ..], [other_ty, other_dim, _, other_rest @ ..]) => {
                (ty, dim, rest) == (other_ty, other_dim, other_rest)
            }
            _ => left == right,
        }
    }

    /// A matrix's component, columns and rows.
    fn matrix_shape(&self, ty: Type) -> Option<(Type, u32, u32)> {
        let TypeKind::Matrix(column, columns) = self.kind(ty) else { return None };
        Some((self.scalar(column), columns, self.lanes(column)?))
    }

    /// An index counts as signed whatever its type, so one with its top bit set names no member.
    #[inline]
    fn member_index(&self, index: Value) -> Result<u64> {
        let known = self.int_value(index).ok_or_else(|| self.wrong_value(index, "a constant, to index a struct"))?;
        match known.checked_shr(self.width(self.type_of(index)) - 1) {
            Some(1) if known < u16::MAX.into() => Err(self.wrong_value(index, "a wider index, which is not negative")),
            _ => Ok(known),
        }
    }

    /// The type that `indices`, literals or values, reach inside a composite.
    #[inline]
    pub fn descend(&self, mut ty: Type, indices: &[Operand]) -> Result<Type> {
        for &index in indices {
            // A value that is past the end of an array is a fault only if the access runs.
            let known = match index {
                Operand::Literal(index) => Some(index.into()),
                Operand::Value(index) if self.kind(ty) == TypeKind::Struct => Some(self.member_index(index)?),
                _ => None,
            };
            if let Some((index, count)) =
                known.and_then(|index| Some((index, self.part_count(ty).filter(|&count| index >= count)?)))
            {
                let needed = format_args!("one below {count}, for `{}`", self.display(ty));
                return Err(Error::mismatch(ErrorKind::Type, format_args!("the index {index}"), needed));
            }
            ty = self.part_type(ty, known.unwrap_or(0)).ok_or_else(|| self.wrong_type(ty, "a composite to index"))?;
        }
        Ok(ty)
    }
}
