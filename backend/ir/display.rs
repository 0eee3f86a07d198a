//! Short descriptions of types, values and instructions, and the errors that are built from them.

use alloc::string::{String, ToString};
use core::fmt::{self, Display, Formatter};

use super::{Block, Function, Item, Module, Operand, Type, TypeKind, Value};
use crate::spirv::Op;
use crate::{Error, ErrorKind};

/// A message shows no more of a type or an operand list than this, however large the input's is.
const MOST_DEPTH: usize = 3;
const MOST_PARTS: usize = 8;

impl Module {
    /// A type, value, block or function as a message shows it: `vec4<f32>`, `%sum`, `^3`, `@main`.
    pub fn display(&self, operand: impl Into<Operand>) -> impl Display {
        let operand = operand.into();
        fmt::from_fn(move |formatter| self.write_operand(formatter, operand, 0))
    }

    /// An instruction as a message shows it: `%sum = IAdd %a %7`.
    pub fn display_instruction(&self, value: Value) -> impl Display {
        fmt::from_fn(move |formatter| {
            let op = self.op(value);
            if op.has_type() && op != Op::Function {
                self.write_named(formatter, '%', value, value.0)?;
                formatter.write_str(" = ")?;
            }
            write!(
                formatter,
                "{op}{}{}",
                if self.operands(value).is_empty() { "" } else { " " },
                self.display_operands(value)
            )
        })
    }

    pub(super) fn display_operands(&self, value: Value) -> impl Display {
        fmt::from_fn(move |formatter| self.write_operands(formatter, self.operands(value), " ", 0))
    }

    fn write_operands(
        &self,
        formatter: &mut Formatter,
        operands: &[Operand],
        joint: &str,
        depth: usize,
    ) -> fmt::Result {
        for (position, &operand) in operands.iter().enumerate() {
            formatter.write_str(if position == 0 { "" } else { joint })?;
            if position == MOST_PARTS {
                return formatter.write_str("…");
            }
            self.write_operand(formatter, operand, depth)?;
        }
        Ok(())
    }

    fn write_operand(&self, formatter: &mut Formatter, operand: Operand, depth: usize) -> fmt::Result {
        match operand {
            Operand::Value(value) => match (self.int_value(value), self.name_of(value)) {
                (Some(number), None) => write!(formatter, "{number}"),
                _ => self.write_named(formatter, '%', value, value.0),
            },
            Operand::Type(ty) => self.write_type(formatter, ty, depth),
            Operand::Block(block) => self.write_named(formatter, '^', block, block.0),
            Operand::Function(function) => write!(formatter, "@{}", self.function_name(function)),
            Operand::Literal(word) => write!(formatter, "{word}"),
            Operand::Enum(kind, word) => write!(formatter, "{}", kind.display(word)),
            Operand::Text(text) => write!(formatter, "\"{:.40}\"", self.text(text).escape_debug().to_string()),
            Operand::Op(op) => write!(formatter, "{op}"),
        }
    }

    fn write_named(&self, formatter: &mut Formatter, prefix: char, item: impl Item, index: u32) -> fmt::Result {
        match self.name_of(item) {
            Some(name) => write!(formatter, "{prefix}{}", name.escape_debug()),
            None => write!(formatter, "{prefix}{index}"),
        }
    }

    fn write_type(&self, formatter: &mut Formatter, ty: Type, depth: usize) -> fmt::Result {
        let part = |operand: Operand| fmt::from_fn(move |formatter| self.write_operand(formatter, operand, depth + 1));
        let parts = fmt::from_fn(|formatter| self.write_operands(formatter, self.type_operands(ty), ", ", depth + 1));
        match self.kind(ty) {
            TypeKind::Void => formatter.write_str("void"),
            TypeKind::Bool => formatter.write_str("bool"),
            TypeKind::Int { width, signed } => write!(formatter, "{}{width}", if signed { 'i' } else { 'u' }),
            TypeKind::Float { width, encoding: None } => write!(formatter, "f{width}"),
            TypeKind::Float { encoding: Some(encoding), .. } => write!(formatter, "{encoding:?}"),
            TypeKind::Struct if self.name_of(ty).is_some() || self.is_recursive(ty) => {
                self.write_named(formatter, '$', ty, ty.0)
            }
            _ if depth == MOST_DEPTH => formatter.write_str("…"),
            TypeKind::Vector(scalar, lanes) => write!(formatter, "vec{lanes}<{}>", part(scalar.into())),
            TypeKind::Matrix(column, columns) => write!(formatter, "mat{columns}<{}>", part(column.into())),
            TypeKind::Array(element, length) => {
                write!(formatter, "[{}; {}]", part(element.into()), part(length.into()))
            }
            TypeKind::RuntimeArray(element) => write!(formatter, "[{}]", part(element.into())),
            TypeKind::Struct => write!(formatter, "{{{parts}}}"),
            TypeKind::Pointer(..) => write!(formatter, "ptr<{parts}>"),
            TypeKind::Other(op) => write!(formatter, "{}<{parts}>", op.name().trim_start_matches("Type")),
        }
    }

    /// A function's debug name, or else the name of its entry point, or else its index.
    pub fn function_name(&self, function: Function) -> String {
        let entry_name = || Some(self.text(self.entry_points.iter().find(|entry| entry.function == function)?.name));
        self.name_of(function)
            .or_else(entry_name)
            .map_or_else(|| function.0.to_string(), |name| name.escape_debug().to_string())
    }

    /// Gives an error the place of an instruction, as far as it has none.
    #[cold]
    pub fn locate(&self, value: Value, error: Error) -> Error {
        let holds = |function: &Function| {
            let in_block =
                |&block: &Block| self.instructions(block).chain(self.merge(block)).any(|other| other == value);
            function.declaration(self) == value
                || self.parameters(*function).iter().chain(self.locals(*function)).any(|&other| other == value)
                || self.blocks(*function).iter().any(in_block)
        };
        self.locate_in_function(self.functions().find(holds), value, error)
    }

    /// As [`locate`](Self::locate), for an instruction of `block`, in its list or not.
    #[cold]
    pub(super) fn locate_in(&self, block: Block, value: Value, error: Error) -> Error {
        self.locate_in_function(self.function_of(block), value, error)
    }

    #[cold]
    pub(super) fn locate_in_function(&self, function: Option<Function>, value: Value, error: Error) -> Error {
        let is_declaration = matches!(self.op(value), Op::Function | Op::Label | Op::Nop);
        error.map_places(|place| {
            place.offset = place.offset.or(self.origin(value));
            place.function = place.function.take().or_else(|| Some(self.function_name(function?)));
            if !is_declaration {
                place.instruction.get_or_insert_with(|| self.display_instruction(value).to_string());
            }
        })
    }

    /// "found `ty`, needed …".
    #[cold]
    pub(crate) fn wrong_type(&self, ty: Type, needed: impl Display) -> Error {
        Error::mismatch(ErrorKind::Type, format_args!("`{}`", self.display(ty)), needed)
    }

    /// "found `value` of type `ty`, needed …".
    #[cold]
    pub(crate) fn wrong_value(&self, value: Value, needed: impl Display) -> Error {
        let found = format_args!("`{}` of type `{}`", self.display(value), self.display(self.type_of(value)));
        Error::mismatch(ErrorKind::Type, found, needed)
    }
}
