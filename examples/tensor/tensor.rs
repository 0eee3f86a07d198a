//! Lazy matrices of floats. An operation only records itself; nothing runs until the JIT is asked for a result.

use std::ops::{Add, Div, Mul, Sub};
use std::rc::Rc;

use spirvgen::{Builder, Value};
use spirvgen_runner::Buffer;

pub type Unary = fn(&mut Builder, Value) -> Value;
pub type Binary = fn(&mut Builder, Value, Value) -> Value;

pub enum Node {
    Data(Buffer),
    Constant(f32),
    Map(Unary, Tensor),
    Zip(Binary, Tensor, Tensor),
    /// Each row is folded from a first value, and every element of the row is the result.
    Reduce(Binary, f32, Tensor),
}

#[derive(Clone)]
pub struct Tensor {
    pub rows: u32,
    pub columns: u32,
    pub node: Rc<Node>,
}

impl Tensor {
    pub fn new(rows: u32, columns: u32, element: impl Fn(u32, u32) -> f32) -> Self {
        let elements: Vec<_> = (0..rows * columns).map(|index| element(index / columns, index % columns)).collect();
        Self { rows, columns, node: Rc::new(Node::Data(Buffer::new(&elements))) }
    }

    pub fn with(&self, node: Node) -> Self {
        Self { node: Rc::new(node), ..*self }
    }

    fn zip(&self, operation: Binary, other: &Self) -> Self {
        assert_eq!((self.rows, self.columns), (other.rows, other.columns));
        self.with(Node::Zip(operation, self.clone(), other.clone()))
    }

    pub fn filled(&self, constant: f32) -> Self {
        self.with(Node::Constant(constant))
    }

    pub fn exp(&self) -> Self {
        self.with(Node::Map(|k, x| k.exp(x), self.clone()))
    }

    pub fn relu(&self) -> Self {
        self.zip(|k, x, y| k.max(x, y), &self.filled(0.0))
    }

    pub fn row_sum(&self) -> Self {
        self.with(Node::Reduce(|k, x, y| k.add(x, y), 0.0, self.clone()))
    }

    pub fn row_max(&self) -> Self {
        self.with(Node::Reduce(|k, x, y| k.max(x, y), f32::MIN, self.clone()))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for &Tensor {
            type Output = Tensor;

            fn $method(self, other: Self) -> Tensor {
                self.zip(|k, x, y| k.$method(x, y), other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
