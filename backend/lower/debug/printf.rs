//! Lowers the portable `printf`: to `DebugPrintf` in a shader, and to OpenCL.std's `printf` in a kernel.
//!
//! The two spell vectors differently and print them differently, so each lane becomes an argument of its own.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use crate::hash::HashMap;
use crate::ir::{Builder, Edit, PrintfPiece, Text, Type, Value, printf_pieces};
use crate::lower::Work;
use crate::spirv::{Class, Op, StorageClass, debug_printf, opencl};
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(super) struct Printf {
    given: String,
    format: String,
    arguments: Vec<Value>,
    /// The variable that holds each format of a kernel.
    strings: HashMap<Text, Value>,
}

impl Printf {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        if !work.module().uses(Op::printf) {
            return Ok(());
        }
        let target = work.target;
        self.strings.clear();
        work.module_mut().rewrite(
            false,
            |module, value| module.op(value) == Op::printf,
            |builder, value| {
                // A stripped module has the same errors, and none of the conversions.
                self.translate(builder, value, !target.strips_debug())?;
                if target.strips_debug() {
                } else if target.is_kernel {
                    let format = self.string(builder);
                    builder.inst(opencl::printf, Some(Type::U32), (format, self.arguments.as_slice()));
                } else {
                    let format = builder.global(Op::String, Type::VOID, self.format.as_str());
                    builder.inst(debug_printf::DebugPrintf, Some(Type::VOID), (format, self.arguments.as_slice()));
                }
                Ok(Edit::Remove)
            },
        )
    }

    /// Checks the format against the arguments and, if `builds`, fills in the driver's format and arguments.
    fn translate(&mut self, builder: &mut Builder, call: Value, builds: bool) -> Result<()> {
        self.given.clear();
        self.given.extend(builder.operands(call)[0].text().map(|text| builder.text(text)));
        self.format.clear();
        self.arguments.clear();
        if self.given.contains('\0') {
            return Err(Error::mismatch(ErrorKind::Syntax, "a zero byte in the format", "text"));
        }
        let mut count = 0;
        for piece in printf_pieces(&self.given) {
            let (pads_with_zeros, width, precision, letter) = match piece? {
                PrintfPiece::Conversion { pads_with_zeros, width, precision, letter } => {
                    (pads_with_zeros, width, precision, letter)
                }
                PrintfPiece::Text(text) => {
                    self.format.push_str(if text == "%" { "%%" } else { text });
                    continue;
                }
            };
            count += 1;
            let Some(argument) = builder.argument(call, count) else { continue };
            let (ty, scalar) = (builder.type_of(argument), printed_type(builder, argument, letter)?);
            for lane in 0..if builds { builder.lanes(ty).unwrap_or(1) } else { 0 } {
                self.format.extend([if lane == 0 { "%" } else { ", %" }, if pads_with_zeros { "0" } else { "" }]);
                width.inspect(|width| _ = write!(self.format, "{width}"));
                precision.inspect(|precision| _ = write!(self.format, ".{precision}"));
                self.format.extend(matches!(scalar, Type::I64 | Type::U64).then_some('l').into_iter().chain([letter]));
                let number = builder.lanes(ty).map_or(argument, |_| builder.composite_extract(argument, &[lane]));
                self.arguments.push(widen(builder, number, scalar));
            }
        }
        match builder.operands(call).len() - 1 {
            given if given == count => Ok(()),
            given => Err(Error::mismatch(
                ErrorKind::Operands,
                format_args!("{given} arguments"),
                format_args!("{count} for the format"),
            )),
        }
    }

    /// The address of the format's first byte, in constant memory.
    fn string(&mut self, builder: &mut Builder) -> Value {
        let variable = *self.strings.entry(builder.intern_text(&self.format)).or_insert_with(|| {
            let bytes: Vec<_> = self.format.bytes().chain([0]).map(|byte| builder.int(Type::U8, byte)).collect();
            let ty = builder.array_type(Type::U8, bytes.len() as u32);
            let text = builder.composite(ty, &bytes);
            builder.global_variable(StorageClass::UniformConstant, ty, Some(text))
        });
        builder.member(variable, 0)
    }
}

/// The type in which a driver takes each lane of an argument.
fn printed_type(builder: &Builder, argument: Value, letter: char) -> Result<Type> {
    let ty = builder.type_of(argument);
    let ([narrow, wide], classes) = match letter {
        'd' | 'i' => ([Type::I32, Type::I64], Class::INT.or(Class::BOOL)),
        'u' | 'o' | 'x' | 'X' => ([Type::U32, Type::U64], Class::INT.or(Class::BOOL)),
        _ => ([Type::F32, Type::F64], Class::FLOAT),
    };
    let is_plain = builder.lanes(ty).is_some() || builder.scalar(ty) == ty;
    match builder.width(ty) {
        width @ ..=64 if is_plain && builder.class(ty).meets(classes) => Ok(if width > 32 { wide } else { narrow }),
        _ => Err(builder.wrong_value(argument, format_args!("{classes} of up to 64 bits for `%{letter}`"))),
    }
}

/// The conversion's letter, and not the argument's type, says whether an integer has a sign.
fn widen(builder: &mut Builder, mut number: Value, ty: Type) -> Value {
    let given = builder.type_of(number);
    if builder.class(given).meets(Class::INT) {
        let (width, signed) = (builder.width(given), builder.class(ty) == Class::SIGNED);
        let read_as = builder.int_type(width, signed);
        number = builder.convert(read_as, number);
    }
    builder.convert(ty, number)
}
