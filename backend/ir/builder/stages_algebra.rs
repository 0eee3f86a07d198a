//! Vectors and matrices, with their types worked out as a shading language's are.

use alloc::vec::Vec;

use super::Builder;
use crate::ir::{Module, Type, TypeKind, Value};
use crate::spirv::{Class, Op};
use crate::{Error, ErrorKind};

impl Module {
    /// A constant vector of `f32`.
    pub fn f32_vector<const LANES: usize>(&mut self, lanes: [f32; LANES]) -> Value {
        let (ty, lanes) = (self.vector_type(Type::F32, LANES as u32), lanes.map(|lane| self.f32(lane)));
        self.composite(ty, &lanes)
    }
}

/// Vectors and matrices.
impl Builder<'_> {
    /// A vector of the lanes of these scalars and vectors, end to end.
    pub fn vector(&mut self, parts: &[Value]) -> Value {
        let scalar = parts.first().map_or(Type::VOID, |&first| self.scalar(self.type_of(first)));
        let lanes = parts.iter().map(|&part| self.lanes(self.type_of(part)).unwrap_or(1)).sum();
        let ty = self.vector_type(scalar, lanes);
        self.composite_construct(ty, parts)
    }

    /// A matrix of these columns.
    pub fn matrix(&mut self, columns: &[Value]) -> Value {
        let column = columns.first().map_or(Type::VOID, |&first| self.type_of(first));
        let ty = self.any_type(Op::TypeMatrix, (column, columns.len() as u32));
        self.composite_construct(ty, columns)
    }

    /// The lanes that letters of `xyzw` or `rgba` name: a scalar for one letter, and a vector for more.
    pub fn swizzle(&mut self, vector: Value, letters: &str) -> Value {
        let lane = |letter| "xyzw".find(letter).or("rgba".find(letter)).map(|lane| lane as u32);
        let count = self.lanes(self.type_of(vector)).unwrap_or(0);
        let lanes: Option<Vec<_>> = letters.chars().map(|letter| lane(letter).filter(|&lane| lane < count)).collect();
        match lanes.as_deref() {
            Some(lane @ [_]) => self.composite_extract(vector, lane),
            Some(lanes @ [_, ..]) => self.vector_shuffle(vector, vector, lanes),
            _ => {
                let needed = format!("letters for the lanes of `{}`", self.display(self.type_of(vector)));
                let error = Error::mismatch(ErrorKind::Operands, format_args!("{letters:?}"), needed);
                self.fail(error.in_instruction("swizzle"))
            }
        }
    }

    /// `a * b` in linear algebra, for any two of scalar, vector and matrix. Two vectors multiply lane by lane.
    pub fn product(&mut self, a: Value, b: Value) -> Value {
        use TypeKind::{Matrix, Vector};
        let (left, right) = (self.type_of(a), self.type_of(b));
        match (self.kind(left), self.kind(right)) {
            (Matrix(..), Matrix(..)) => self.matrix_times_matrix(a, b),
            (Matrix(..), Vector(..)) => self.matrix_times_vector(a, b),
            (Vector(..), Matrix(..)) => self.vector_times_matrix(a, b),
            (Vector(..), Vector(..)) => self.mul(a, b),
            (Matrix(..), _) => self.matrix_times_scalar(a, b),
            (Vector(..), _) if self.class(left) == Class::FLOAT => self.vector_times_scalar(a, b),
            (Vector(_, lanes), _) => {
                let factors = self.splat(b, lanes);
                self.mul(a, factors)
            }
            (_, Matrix(..) | Vector(..)) => self.product(b, a),
            _ => self.mul(a, b),
        }
    }
}
