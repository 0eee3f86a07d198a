//! The cases that the signature tables call for: each arithmetic instruction, on each type that it takes.

use std::fmt::{self, Display};

use spirvgen::spirv::{Capability, Class, FPEncoding, Op, Set, Shape, Term};
use spirvgen::{Module, Type};

/// A type that belongs to no module. One lane is a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub class: Class,
    pub width: u32,
    pub lanes: u32,
    pub encoding: Option<FPEncoding>,
}

/// Reads names such as `u5`, `f32x3` and `b16`, which is bfloat16.
pub fn numbers(names: &str) -> Vec<Number> {
    let number = |name: &str| {
        let (width, lanes) = name[1..].split_once('x').unwrap_or((&name[1..], "1"));
        let class = match &name[..1] {
            "u" => Class::UNSIGNED,
            "i" => Class::SIGNED,
            _ => Class::FLOAT,
        };
        let encoding = name.starts_with('b').then_some(FPEncoding::BFloat16KHR);
        Number { class, width: width.parse().unwrap(), lanes: lanes.parse().unwrap(), encoding }
    };
    names.split_whitespace().map(number).collect()
}

impl Number {
    pub fn in_module(self, module: &mut Module) -> Type {
        let scalar = match self.class {
            Class::BOOL => Type::BOOL,
            Class::FLOAT => module.any_type(Op::TypeFloat, (self.width, self.encoding)),
            _ => module.int_type(self.width, self.class == Class::SIGNED),
        };
        if self.lanes == 1 { scalar } else { module.vector_type(scalar, self.lanes) }
    }

    fn of(self, class: Class, width: u32) -> Self {
        Self { class, width, encoding: None, ..self }
    }

    fn scalar(self) -> Self {
        Self { lanes: 1, ..self }
    }
}

impl Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class {
            Class::BOOL => write!(formatter, "bool"),
            Class::FLOAT => write!(formatter, "{}f{}", if self.encoding.is_some() { "b" } else { "" }, self.width),
            Class::SIGNED => write!(formatter, "i{}", self.width),
            _ => write!(formatter, "u{}", self.width),
        }?;
        if self.lanes > 1 { write!(formatter, "x{}", self.lanes) } else { Ok(()) }
    }
}

/// One instruction on one choice of types.
#[derive(Clone, Debug)]
pub struct Case {
    pub op: Op,
    pub operands: Vec<Number>,
    /// The result type, where the operands do not settle it.
    pub result: Option<Number>,
}

impl Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands: Vec<_> = self.operands.iter().map(Number::to_string).collect();
        write!(formatter, "{}({})", self.op, operands.join(", "))?;
        self.result.map_or(Ok(()), |result| write!(formatter, " -> {result}"))
    }
}

/// The operations in a file of portable ones, each with its row.
pub fn portable(json: &str) -> Vec<(Op, serde_json::Value)> {
    let file: serde_json::Value = serde_json::from_str(json).unwrap();
    let with_op =
        |row: &serde_json::Value| (Set::PORTABLE.op_named(row["opname"].as_str().unwrap()).unwrap(), row.clone());
    file["instructions"].as_array().unwrap().iter().map(with_op).collect()
}

/// Portable math, and every core instruction whose first operand is a number that it computes with.
pub fn arithmetic() -> impl Iterator<Item = Op> {
    // These need a fragment shader, or a capability of their own.
    let is_apart = |op: Op| {
        let is_plain = matches!(op.needs().capabilities, [] | [Capability::Kernel | Capability::Shader, ..]);
        !is_plain || ["DPd", "Fwidth"].iter().any(|start| op.name().starts_with(start))
    };
    let computes = |op: &Op| {
        op.signature().is_some_and(|signature| match signature.operands {
            [Term::Same | Term::Alike, ..] => signature.classes.meets(Class::NUMBER),
            _ => *op == Op::Select,
        })
    };
    let math = portable(include_str!("../../grammar/data/portable/math.json"));
    Set::CORE.ops().filter(move |&op| !is_apart(op)).filter(computes).chain(math.into_iter().map(|row| row.0))
}

/// The cases of `op` whose `T` is `lead`. A conversion is to each of `others` that it can give.
pub fn cases_of(op: Op, lead: Number, others: &[Number]) -> Vec<Case> {
    let signature = op.signature().unwrap();
    let fits = match op {
        Op::Select => true,
        Op::pack_half | Op::unpack_half => lead == numbers("f32")[0],
        Op::QuantizeToF16 => lead.class == Class::FLOAT && lead.width == 32,
        Op::cross => lead.class == Class::FLOAT && lead.lanes == 3,
        Op::swap_bytes => lead.class != Class::FLOAT && lead.width.is_multiple_of(8),
        _ => signature.classes.meets(lead.class) && (signature.shape != Shape::Vector || lead.lanes > 1),
    };
    let operand = |term: &Term| match term {
        Term::Same | Term::Alike => lead,
        Term::Lane => lead.scalar(),
        // An unsigned type gets amounts of its own type, and a signed one gets words.
        Term::Ints if lead.class == Class::UNSIGNED => lead,
        Term::Ints | Term::Int32 => lead.of(Class::UNSIGNED, 32),
        Term::Int => lead.of(Class::UNSIGNED, 32).scalar(),
        Term::Int32s => lead.of(Class::SIGNED, 32),
        Term::Float32x2 => Number { lanes: 2, ..lead },
        _ => panic!("`{op}` takes {term:?}, for which there is no case"),
    };
    let operands = match op {
        Op::Select => vec![lead.of(Class::BOOL, 1).scalar(), lead, lead],
        _ => signature.operands.iter().map(operand).collect(),
    };
    let of_class = |class: Class| {
        let chosen = others.iter().filter(|other| other.class.meets(class));
        chosen.map(|&other| Some(Number { lanes: lead.lanes, ..other })).collect()
    };
    let results: Vec<_> = match signature.result {
        _ if op == Op::BitCount => vec![Some(lead), Some(lead.of(Class::UNSIGNED, 32))],
        Term::Ints => of_class(Class::INT),
        Term::Floats => of_class(Class::FLOAT),
        _ => vec![None],
    };
    results.into_iter().filter(|_| fits).map(|result| Case { op, operands: operands.clone(), result }).collect()
}

/// The cases of every instruction whose `T` is `lead`.
pub fn cases(lead: Number, others: &[Number]) -> Vec<Case> {
    arithmetic().flat_map(|op| cases_of(op, lead, others)).collect()
}
