//! The portable `printf`, and the two that it lowers to.

use std::iter;

use fish_printf::{Arg, printf_c_locale};
use spirvgen::Type;
use spirvgen::ir::{Operand, PrintfPiece, printf_pieces};
use spirvgen::spirv::{Op, debug_printf, opencl};

use super::datum::Pointer;
use super::fault::{Result, beyond_limit, undefined, unmodelled};
use super::format::sign_extend;
use super::inst::Inst;
use super::memory::Memory;

const MOST_PRINTED_BYTES: usize = 1 << 26;

pub(super) fn prints(op: Op) -> bool {
    matches!(op, Op::printf | opencl::printf | debug_printf::DebugPrintf)
}

/// Appends what an instruction prints. An undefined number is a `?`.
pub(super) fn print(inst: &Inst, memory: &Memory, printed: &mut String) -> Result<()> {
    let mut format = format_of(inst, memory)?;
    if inst.op != Op::printf {
        format = without_lengths(&format);
    }
    let mut positions = 1..inst.count();
    for piece in printf_pieces(&format) {
        match piece.map_err(|_| unmodelled(format_args!("the format {format:?}")))? {
            PrintfPiece::Text(text) => printed.push_str(text),
            PrintfPiece::Conversion { pads_with_zeros, width, precision, letter } => {
                let position = positions.next().ok_or_else(|| undefined("the format needs more arguments"))?;
                let width = width.map_or(String::new(), |width| width.to_string());
                let precision = precision.map_or(String::new(), |precision| format!(".{precision}"));
                let conversion = format!("%{}{width}{precision}{letter}", if pads_with_zeros { "0" } else { "" });
                let scalar = inst.format(position);
                for (lane, before) in inst.lanes(position).zip(iter::once("").chain(iter::repeat(", "))) {
                    let number = match letter {
                        _ if scalar.float.is_some() => Arg::Float(scalar.read_float(lane)),
                        'd' | 'i' if inst.module.scalar(inst.type_at(position)) != Type::BOOL => {
                            Arg::SInt(sign_extend(lane.bits(), scalar.width), i64::BITS as u8)
                        }
                        _ => Arg::UInt(lane.bits()),
                    };
                    printed.push_str(before);
                    if lane.is_known() {
                        let misfit = |_| undefined(format_args!("argument {position} does not fit `{conversion}`"));
                        printf_c_locale(printed, conversion.as_str(), &mut [number]).map_err(misfit)?;
                    } else {
                        printed.push('?');
                    }
                }
            }
        }
    }
    if printed.len() > MOST_PRINTED_BYTES {
        return Err(beyond_limit(format_args!("{MOST_PRINTED_BYTES} printed bytes")));
    }
    Ok(())
}

fn format_of(inst: &Inst, memory: &Memory) -> Result<String> {
    let module = inst.module;
    let operand = match inst.operands.first() {
        Some(&Operand::Value(string)) if module.op(string) == Op::String => module.operands(string).first(),
        operand => operand,
    };
    if let Some(&Operand::Text(text)) = operand {
        return Ok(module.text(text).into());
    }
    let (start, mut bytes) = (inst.datum(0).pointer()?.address, Vec::new());
    loop {
        let next = Pointer::to(start + bytes.len() as u64);
        match memory.load(Type::U8, next)?.deciding("a format")? {
            0 => return Ok(String::from_utf8_lossy(&bytes).into()),
            byte => bytes.push(byte as u8),
        }
    }
}

/// Drops the `l` of `%lu` and the `v4hl` of `%v4hlf`, since each argument's type says as much.
fn without_lengths(format: &str) -> String {
    let (mut in_conversion, mut in_length) = (false, false);
    let keeps = |&letter: &char| {
        in_length = in_conversion && (matches!(letter, 'h' | 'l' | 'v') || in_length && letter.is_ascii_digit());
        in_conversion =
            if letter == '%' { !in_conversion } else { in_conversion && (in_length || !letter.is_alphabetic()) };
        !in_length
    };
    format.chars().filter(keeps).collect()
}
