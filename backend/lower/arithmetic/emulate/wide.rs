//! Instructions on integers that are held as limbs. Those that have no arm here have a rule in terms of those that do.

use alloc::vec::Vec;

use super::limbs::{Limbs, WORD, Words};
use super::native::{Form, Native};
use super::promote::{self, Fill};
use super::{again, is_pure, types_in};
use crate::Result;
use crate::ir::{Builder, Edit, Operand, Type, Value};
use crate::lower::rules::{Site, helpers};
use crate::spirv::Op;

/// The most words whose product is written out. Longer ones are multiplied in a loop.
const MOST_UNROLLED: u32 = 8;

/// The most words for which an instruction is expanded where it stands, and not in a function of its own.
fn most_inline(site: &Site) -> u32 {
    match site.op() {
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            if site.builder.int_value(site.argument(1)).is_some() { u32::MAX } else { 2 }
        }
        Op::ConvertUToF | Op::ConvertFToU => 0,
        Op::IMul | Op::leading_zeros | Op::trailing_zeros | Op::BitCount | Op::BitReverse | Op::swap_bytes => 4,
        Op::IAdd | Op::ISub | Op::SNegate => 8,
        op if ordering(op).is_some() => 8,
        _ => u32::MAX,
    }
}

/// For a comparison by order, the same one on unsigned words.
fn ordering(op: Op) -> Option<Op> {
    Some(match op {
        Op::ULessThan | Op::SLessThan => Op::ULessThan,
        Op::ULessThanEqual | Op::SLessThanEqual => Op::ULessThanEqual,
        Op::UGreaterThan | Op::SGreaterThan => Op::UGreaterThan,
        Op::UGreaterThanEqual | Op::SGreaterThanEqual => Op::UGreaterThanEqual,
        _ => return None,
    })
}

pub fn rewrite(site: &mut Site, native: Native) -> Option<Result<Edit>> {
    let (op, ty) = (site.op(), site.result_type());
    if op == Op::Switch {
        return Some(Ok(switch(site)));
    }
    let arguments: Vec<_> = site.builder.operands(site.value).iter().filter_map(|operand| operand.value()).collect();
    let is_conversion = matches!(op, Op::UConvert | Op::SConvert | Op::Bitcast | Op::ConvertUToPtr);
    if !is_conversion && [site.lead, ty].iter().all(|&ty| native.form(site.builder, ty) != Form::Limbs) {
        return None;
    }
    let widest = types_in(site.builder, site.value).map(|ty| site.builder.width(ty)).max().unwrap_or(0);
    let is_in_helper = site.helpers.find(site.builder, op, ty, &arguments) == Some(site.builder.id());
    let result = match op {
        Op::UDiv | Op::UMod => {
            let operands = [0, 1].map(|position| site.builder.with_sign(arguments[position], false));
            let unsigned = site.builder.type_of(operands[0]);
            let pair = site.builder.struct_type(&[unsigned; 2]);
            let both =
                helpers::call(site, Op::UDiv, pair, &operands, |function, operands| divide(function, pair, operands));
            let result = site.builder.part(unsigned, both, (op == Op::UMod).into());
            site.builder.resize(ty, result, false)
        }
        Op::IMul if widest > MOST_UNROLLED * WORD => helpers::call(site, op, ty, &arguments, |function, operands| {
            multiply(&mut Limbs::new(function, native), native, ty, operands)
        }),
        Op::ConvertUToPtr if !native.is_kernel => {
            let address = site.builder.resize(Type::U64, arguments[0], false);
            site.builder.bitcast(ty, address)
        }
        Op::ConvertPtrToU if !native.is_kernel => {
            let address = site.builder.bitcast(Type::U64, arguments[0]);
            site.builder.resize(ty, address, false)
        }
        _ if is_pure(op) && widest.div_ceil(WORD) > most_inline(site) && !is_in_helper => {
            helpers::call(site, op, ty, &arguments, |function, operands| function.inst(op, Some(ty), operands))
        }
        _ if promote::moves_between_invocations(op) => between_invocations(site, native),
        _ => expand(&mut Limbs::new(site.builder, native), op, ty, &arguments)?,
    };
    Some(site.replace_by(|_| result))
}

fn expand(limbs: &mut Limbs, op: Op, ty: Type, arguments: &[Value]) -> Option<Value> {
    let two = |limbs: &mut Limbs, first: usize, fill| [first, first + 1].map(|at| limbs.split(arguments[at], fill));
    let words: Words = match op {
        Op::UConvert | Op::SConvert | Op::Bitcast => {
            limbs.resized(arguments[0], limbs.builder.width(ty), Fill::by_sign(op == Op::SConvert))
        }
        Op::ExpectKHR => return Some(arguments[0]),
        Op::Select => {
            let [a, b] = two(limbs, 1, Fill::Any);
            a.into_iter().zip(b).map(|(a, b)| limbs.select(arguments[0], a, b)).collect()
        }
        Op::Not => limbs.split(arguments[0], Fill::Any).into_iter().map(|word| limbs.builder.not(word)).collect(),
        Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => {
            let [a, b] = two(limbs, 0, Fill::Any);
            a.into_iter().zip(b).map(|(a, b)| limbs.word(op, a, b)).collect()
        }
        Op::SNegate => {
            let a = limbs.split(arguments[0], Fill::Any);
            limbs.add(Op::ISub, &vec![limbs.zero; a.len()], &a)
        }
        Op::IAdd | Op::ISub | Op::IMul => {
            let [a, b] = two(limbs, 0, Fill::Any);
            if op == Op::IMul { limbs.multiply(&a, &b) } else { limbs.add(op, &a, &b) }
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            let fill =
                if op == Op::ShiftLeftLogical { Fill::Any } else { Fill::by_sign(op == Op::ShiftRightArithmetic) };
            let (words, amount) =
                (limbs.split(arguments[0], fill), limbs.builder.resize(Type::U32, arguments[1], false));
            limbs.shift(op, words, amount)
        }
        Op::IEqual | Op::INotEqual => {
            let [a, b] = two(limbs, 0, Fill::Zeros);
            let differences = limbs.differences(&a, &b);
            return Some(limbs.builder.fixed(op, None, &[differences.into(), limbs.zero.into()]));
        }
        _ => {
            let unsigned = ordering(op)?;
            let [a, b] = two(limbs, 0, Fill::by_sign(op != unsigned));
            return Some(limbs.compare(op, unsigned, &a, &b));
        }
    };
    Some(limbs.join(ty, &words))
}

fn between_invocations(site: &mut Site, native: Native) -> Value {
    let whole = site.builder.operands(site.value).iter().filter_map(|operand| operand.value()).nth(1);
    let (ty, mut words) = (site.lead, Limbs::new(site.builder, native).split(whole.unwrap_or(site.value), Fill::Any));
    for word in &mut words {
        *word = again(site, Type::U32, &|_, _, operand| if Some(operand) == whole { *word } else { operand });
    }
    Limbs::new(site.builder, native).join(ty, &words)
}

/// Switches on the position of the case that the selector equals.
fn switch(site: &mut Site) -> Edit {
    let (selector, default) = (site.argument(0), site.subject().operand(1));
    let literal = |words: &[Operand]| words.iter().filter_map(|word| word.literal()).collect::<Vec<_>>();
    let cases: Vec<_> = site.builder.switch_cases(site.value).map(|(words, block)| (literal(words), block)).collect();
    let (ty, mut chosen, mut targets) = (site.builder.type_of(selector), site.builder.u32(0), Vec::new());
    for (position, (words, block)) in (1..).zip(cases) {
        let (case, number) = (site.builder.bits(ty, &words), site.builder.u32(position));
        let is_chosen = site.builder.i_equal(selector, case);
        chosen = site.builder.select(is_chosen, number, chosen);
        targets.push((position, block));
    }
    site.builder.inst(Op::Switch, None, (chosen, default, &targets[..]));
    Edit::Remove
}

/// Long division, one bit of the quotient a step. It starts with the divisor's top bit under the dividend's.
fn divide(function: &mut Builder, pair: Type, operands: &[Value]) -> Value {
    let ty = function.type_of(operands[0]);
    let [own, others] = [0, 1].map(|position| {
        let zeros = function.leading_zeros(operands[position]);
        function.resize(Type::U32, zeros, false)
    });
    let (gap, nothing) = (function.saturating_sub(others, own), function.int(ty, 0));
    let aligned = function.shl(operands[1], gap);
    let [quotient, remainder, divisor] = [nothing, operands[0], aligned].map(|first| function.variable(first));
    let (start, one) = (function.u32(0), function.u32(1));
    let steps = function.add(gap, one);
    function.for_range(start, steps, |function, _, _| {
        let [so_far, left, step] = [quotient, remainder, divisor].map(|variable| function.get(variable));
        let (fits, less) = (function.ge(left, step), function.sub(left, step));
        let (bit, doubled) = (function.convert(ty, fits), function.shl(so_far, one));
        let next = [function.or(doubled, bit), function.select(fits, less, left), function.shr(step, one)];
        [quotient, remainder, divisor].into_iter().zip(next).for_each(|(variable, next)| function.set(variable, next));
    });
    let results = [quotient, remainder].map(|variable| function.get(variable));
    function.assemble(pair, &results)
}

/// Long multiplication, in two loops over local arrays.
fn multiply(limbs: &mut Limbs, native: Native, ty: Type, operands: &[Value]) -> Value {
    let length = limbs.builder.width(ty).div_ceil(WORD);
    let (array, zero, count) = (limbs.builder.array_type(Type::U32, length), limbs.zero, limbs.builder.u32(length));
    let rows = [limbs.split(operands[0], Fill::Any), limbs.split(operands[1], Fill::Any), vec![zero; length as usize]];
    let [a, b, total] = rows.map(|words| {
        let (local, words) = (limbs.builder.local(array), limbs.builder.assemble(array, &words));
        limbs.builder.store(local, words);
        local
    });
    let read = |function: &mut Builder, local: Value, index: Value| {
        let address = function.access_chain(local, &[index]);
        (function.load(address), address)
    };
    limbs.builder.for_range(zero, count, |function, row, _| {
        let (factor, carry) = (read(function, b, row).0, function.variable(zero));
        function.for_range(row, count, |function, column, _| {
            let (index, (so_far, address)) = (function.sub(column, row), read(function, total, column));
            let terms = [read(function, a, index).0, factor, so_far, function.get(carry)];
            let (low, high) = Limbs::new(function, native).multiply_add(terms);
            function.store(address, low);
            function.set(carry, high);
        });
    });
    let product = limbs.builder.load(total);
    let words = limbs.builder.parts(product);
    limbs.join(ty, &words)
}
