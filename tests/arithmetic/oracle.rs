//! What each integer instruction gives, in big integers and on strings of bits. It shares no code with the interpreter.

use num_bigint::{BigInt, BigUint, Sign};
use spirvgen::spirv::{Class, Op};

use crate::operands::{Sample, ones};
use crate::table::Case;

fn signed(bits: &BigUint, width: u32) -> BigInt {
    BigInt::from(bits.clone()) - (BigInt::from(u8::from(bits.bit((width - 1).into()))) << width)
}

/// The bits of each result of a scalar case, or `None` if they are undefined.
pub fn results(case: &Case, sample: &Sample) -> Option<Vec<BigUint>> {
    let (lead, result) = (case.operands[0], case.result.unwrap_or(case.operands[case.operands.len().min(2) - 1]));
    let width = lead.width;
    let u = |at: usize| BigInt::from(sample[at][0].clone());
    let s = |at: usize| signed(&sample[at][0], width);
    let n = |at: usize| if lead.class == Class::SIGNED { s(at) } else { u(at) };
    let small = |at: usize| usize::try_from(u(at)).unwrap();
    let turn = || usize::try_from(u(1) % width).unwrap();
    let range = |width: u32, is_signed: bool| {
        let lowest = -(BigInt::from(u8::from(is_signed)) << (width - 1));
        (lowest.clone(), lowest + BigInt::from(ones(width)))
    };
    let saturate = |number: BigInt, (lowest, highest)| number.clamp(lowest, highest);
    let own = || range(width, lead.class == Class::SIGNED);
    // High bit first.
    let text = |at: usize| format!("{:01$b}", sample[at][0], width as usize);
    let parse = |text: &str| BigInt::parse_bytes(format!("0{text}").as_bytes(), 2).unwrap();
    let rotated = |by: usize| parse(&(text(0)[by..].to_owned() + &text(0)[..by]));
    let field =
        |at: usize| (width as usize).checked_sub(small(at) + small(at + 1)).map(|start| start..start + small(at + 1));
    let wrap = |number: BigInt, width: u32| (number & BigInt::from(ones(width))).into_parts().1;
    let two = |first: BigInt, second: BigInt| Some(vec![wrap(first, width), wrap(second, width)]);
    let truth = |holds: bool| Some(vec![u8::from(holds).into()]);
    let flagged = |exact: BigInt| two(exact.clone(), u8::from(saturate(exact.clone(), own()) != exact).into());

    let number = match case.op {
        Op::CopyObject | Op::UConvert => u(0),
        Op::SConvert => s(0),
        Op::Select => return Some(vec![sample[2 - small(0)][0].clone()]),
        Op::SatConvertSToU => saturate(s(0), range(result.width, false)),
        Op::SatConvertUToS => saturate(u(0), range(result.width, true)),
        Op::SNegate => -s(0),
        Op::IAdd => s(0) + s(1),
        Op::ISub => s(0) - s(1),
        Op::IMul | Op::dot => u(0) * u(1),
        Op::UDiv => u(0) / u(1),
        Op::UMod => u(0) % u(1),
        Op::SDiv => s(0) / s(1),
        Op::SRem => s(0) % s(1),
        Op::SMod => (s(0) % s(1) + s(1)) % s(1),
        Op::Not => -s(0) - 1,
        Op::BitwiseAnd => s(0) & s(1),
        Op::BitwiseOr => s(0) | s(1),
        Op::BitwiseXor => s(0) ^ s(1),
        Op::ShiftLeftLogical | Op::wrapping_shl => u(0) << turn(),
        Op::ShiftRightLogical => u(0) >> turn(),
        Op::ShiftRightArithmetic => s(0) >> turn(),
        Op::wrapping_shr => n(0) >> turn(),
        Op::rotate_left => rotated(turn()),
        Op::rotate_right => rotated(width as usize - turn()),
        Op::BitCount | Op::count_ones => text(0).matches('1').count().into(),
        Op::leading_zeros => (text(0).len() - text(0).trim_start_matches('0').len()).into(),
        Op::trailing_zeros => (text(0).len() - text(0).trim_end_matches('0').len()).into(),
        Op::BitReverse | Op::reverse_bits => parse(&text(0).chars().rev().collect::<String>()),
        Op::swap_bytes => parse(str::from_utf8(&text(0).as_bytes().rchunks(8).collect::<Vec<_>>().concat()).unwrap()),
        Op::BitFieldUExtract => parse(&text(0)[field(1)?]),
        Op::BitFieldSExtract => {
            let bits = &text(0)[field(1)?];
            parse(bits) - (BigInt::from(u8::from(bits.starts_with('1'))) << bits.len())
        }
        Op::BitFieldInsert => {
            let (mut bits, place) = (text(0), field(2)?);
            bits.replace_range(place, &text(1)[width as usize - small(3)..]);
            parse(&bits)
        }
        Op::min => n(0).min(n(1)),
        Op::max => n(0).max(n(1)),
        Op::clamp => [n(0), n(1)].into_iter().max()?.min(n(2)),
        Op::abs => n(0).into_parts().1.into(),
        Op::sign => (i8::from(n(0).sign() == Sign::Plus) - i8::from(n(0).sign() == Sign::Minus)).into(),
        Op::mul_high => (n(0) * n(1)) >> width,
        Op::saturating_add => saturate(n(0) + n(1), own()),
        Op::saturating_sub => saturate(n(0) - n(1), own()),
        Op::overflowing_add => return flagged(n(0) + n(1)),
        Op::overflowing_sub => return flagged(n(0) - n(1)),
        Op::overflowing_mul => return flagged(n(0) * n(1)),
        Op::IAddCarry => return two(u(0) + u(1), (u(0) + u(1)) >> width),
        Op::ISubBorrow => return two(u(0) - u(1), -((u(0) - u(1)) >> width)),
        Op::UMulExtended => return two(u(0) * u(1), (u(0) * u(1)) >> width),
        Op::SMulExtended => return two(s(0) * s(1), (s(0) * s(1)) >> width),
        Op::IEqual => return truth(u(0) == u(1)),
        Op::INotEqual => return truth(u(0) != u(1)),
        Op::ULessThan => return truth(u(0) < u(1)),
        Op::ULessThanEqual => return truth(u(0) <= u(1)),
        Op::UGreaterThan => return truth(u(0) > u(1)),
        Op::UGreaterThanEqual => return truth(u(0) >= u(1)),
        Op::SLessThan => return truth(s(0) < s(1)),
        Op::SLessThanEqual => return truth(s(0) <= s(1)),
        Op::SGreaterThan => return truth(s(0) > s(1)),
        Op::SGreaterThanEqual => return truth(s(0) >= s(1)),
        op => panic!("the oracle needs an arm for `{op}`"),
    };
    Some(vec![wrap(number, case.result.map_or(width, |result| result.width))])
}
