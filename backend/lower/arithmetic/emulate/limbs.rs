//! Arithmetic on rows of 32-bit words, low first. Words that are known to be constants are folded.

use alloc::vec::Vec;

use super::native::{Form, Native};
use super::promote::{Fill, fill_above};
use crate::ir::{Builder, Type, Value};
use crate::spirv::Op;

pub const WORD: u32 = u32::BITS;

pub type Words = Vec<Value>;

pub struct Limbs<'a, 'm> {
    pub builder: &'a mut Builder<'m>,
    native: Native,
    pub zero: Value,
}

impl<'a, 'm> Limbs<'a, 'm> {
    pub fn new(builder: &'a mut Builder<'m>, native: Native) -> Self {
        Self { zero: builder.u32(0), builder, native }
    }

    fn known(&self, word: Value) -> Option<u32> {
        self.builder.int_value(word).map(|bits| bits as u32)
    }

    /// An instruction on two words that gives a word.
    pub fn word(&mut self, op: Op, a: Value, b: Value) -> Value {
        let is_shift = matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic);
        let is_sum = matches!(op, Op::IAdd | Op::BitwiseOr | Op::BitwiseXor);
        match (op, self.known(a), self.known(b)) {
            (Op::IMul | Op::BitwiseAnd, Some(0), _) | (Op::IMul | Op::BitwiseAnd, _, Some(0)) => self.zero,
            (_, Some(0), _) if is_shift => a,
            (_, _, Some(0)) if is_shift || is_sum || op == Op::ISub => a,
            (_, Some(0), _) if is_sum => b,
            (Op::BitwiseAnd, _, Some(u32::MAX)) | (Op::IMul, _, Some(1)) => a,
            _ => self.builder.fixed(op, Some(Type::U32), &[a.into(), b.into()]),
        }
    }

    fn by(&mut self, op: Op, a: Value, constant: u32) -> Value {
        let constant = self.builder.u32(constant);
        self.word(op, a, constant)
    }

    /// The two words that `IAddCarry`, `ISubBorrow` or `UMulExtended` gives.
    fn two_words(&mut self, op: Op, a: Value, b: Value) -> (Value, Value) {
        match (op, self.known(a), self.known(b)) {
            (Op::UMulExtended, Some(0), _) | (Op::UMulExtended, _, Some(0)) => (self.zero, self.zero),
            (Op::UMulExtended, _, Some(1)) | (_, _, Some(0)) => (a, self.zero),
            (Op::IAddCarry, Some(0), _) => (b, self.zero),
            _ => {
                let pair = self.builder.fixed(op, None, &[a.into(), b.into()]);
                (self.builder.part(Type::U32, pair, 0), self.builder.part(Type::U32, pair, 1))
            }
        }
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        if a == b { a } else { self.builder.select(condition, a, b) }
    }

    /// The words of any scalar integer, with the spare bits of the last as `fill` says.
    pub fn split(&mut self, value: Value, fill: Fill) -> Words {
        let value = self.builder.resolve(value);
        let width = self.builder.width(self.builder.type_of(value));
        let count = width.div_ceil(WORD);
        if matches!(self.builder.op(value), Op::Constant | Op::ConstantNull) {
            return (0..count).map(|index| self.constant_word(value, index, fill)).collect();
        } else if width <= WORD {
            return vec![self.builder.resize(Type::U32, value, fill == Fill::Sign)];
        } else if self.native.form_of(self.builder, value) != Form::Limbs {
            let whole = self.builder.resize(Type::U64, value, fill == Fill::Sign);
            let high = self.builder.shift_by(Op::ShiftRightLogical, whole, WORD);
            return [whole, high].map(|half| self.builder.resize(Type::U32, half, false)).into();
        }
        let (pair_type, mut words) = (self.builder.vector_type(Type::U32, 2), Words::new());
        for index in 0..count.div_ceil(2) {
            let pair = if count == 2 { value } else { self.builder.part(pair_type, value, index) };
            words.extend((0..2.min(count - 2 * index)).map(|half| self.builder.part(Type::U32, pair, half)));
        }
        if let Some(top) = words.last_mut().filter(|top| **top != self.zero) {
            *top = fill_above(self.builder, *top, width - WORD * (count - 1), fill);
        }
        words
    }

    fn constant_word(&mut self, constant: Value, index: u32, fill: Fill) -> Value {
        let bits = self.builder.operands(constant).get(index as usize).and_then(|word| word.literal()).unwrap_or(0);
        let spare = (WORD * (index + 1)).saturating_sub(self.builder.width(self.builder.type_of(constant)));
        let raised = bits << spare;
        self.builder.u32(if fill == Fill::Sign { (raised as i32 >> spare) as u32 } else { raised >> spare })
    }

    /// The word that would follow the last, with zeros or the sign.
    fn beyond(&mut self, words: &[Value], fill: Fill) -> Value {
        match words.last() {
            Some(&top) if fill == Fill::Sign => self.by(Op::ShiftRightArithmetic, top, WORD - 1),
            _ => self.zero,
        }
    }

    /// The words of `value`, cut or extended to `width` bits.
    pub fn resized(&mut self, value: Value, width: u32, fill: Fill) -> Words {
        let widens = width > self.builder.width(self.builder.type_of(value));
        let mut words = self.split(value, if widens { fill } else { Fill::Any });
        let beyond = self.beyond(&words, fill);
        words.resize(width.div_ceil(WORD) as usize, beyond);
        words
    }

    /// The words two by two.
    pub fn pairs(&mut self, words: &[Value]) -> Vec<Value> {
        let ty = self.builder.vector_type(Type::U32, 2);
        words.chunks(2).map(|pair| self.builder.assemble(ty, &[pair[0], *pair.get(1).unwrap_or(&self.zero)])).collect()
    }

    /// The scalar integer of type `ty` that has these words.
    pub fn join(&mut self, ty: Type, words: &[Value]) -> Value {
        match (self.native.form(self.builder, ty), words) {
            (Form::Limbs, [_, _]) => self.builder.assemble(ty, words),
            (Form::Limbs, _) => {
                let pairs = self.pairs(words);
                self.builder.assemble(ty, &pairs)
            }
            (_, &[low, high]) => {
                let [low, high] = [low, high].map(|half| self.builder.resize(Type::U64, half, false));
                let raised = self.builder.shift_by(Op::ShiftLeftLogical, high, WORD);
                let whole = self.builder.bitwise_or(raised, low);
                self.builder.resize(ty, whole, false)
            }
            _ => self.builder.resize(ty, words[0], false),
        }
    }

    /// The sum with `IAdd`, or the difference with `ISub`.
    pub fn add(&mut self, op: Op, a: &[Value], b: &[Value]) -> Words {
        let carrying = if op == Op::IAdd { Op::IAddCarry } else { Op::ISubBorrow };
        let (mut carry, mut words) = (self.zero, Words::new());
        for (&a, &b) in a.iter().zip(b).take(a.len() - 1) {
            let (partial, first) = self.two_words(carrying, a, b);
            let (word, second) = self.two_words(carrying, partial, carry);
            carry = self.word(Op::BitwiseOr, first, second);
            words.push(word);
        }
        let top = self.word(op, a[words.len()], b[words.len()]);
        words.push(self.word(op, top, carry));
        words
    }

    /// `a * b + c + d`, which always fits in two words.
    pub fn multiply_add(&mut self, [a, b, c, d]: [Value; 4]) -> (Value, Value) {
        [c, d].into_iter().fold(self.two_words(Op::UMulExtended, a, b), |(low, high), term| {
            let (low, carry) = self.two_words(Op::IAddCarry, low, term);
            (low, self.word(Op::IAdd, high, carry))
        })
    }

    /// The low half of the product.
    pub fn multiply(&mut self, a: &[Value], b: &[Value]) -> Words {
        let (mut total, last) = (vec![self.zero; a.len()], a.len() - 1);
        for (row, &factor) in b.iter().enumerate() {
            let mut carry = self.zero;
            for column in row..last {
                (total[column], carry) = self.multiply_add([a[column - row], factor, total[column], carry]);
            }
            let product = self.word(Op::IMul, a[last - row], factor);
            total[last] = [product, carry].into_iter().fold(total[last], |sum, term| self.word(Op::IAdd, sum, term));
        }
        total
    }

    /// A word that is 0 only if the two are equal.
    pub fn differences(&mut self, a: &[Value], b: &[Value]) -> Value {
        a.iter().zip(b).fold(self.zero, |all, (&a, &b)| {
            let difference = self.word(Op::BitwiseXor, a, b);
            self.word(Op::BitwiseOr, all, difference)
        })
    }

    /// Compares the highest words that differ: the last by `top`, and the others by `lower`.
    pub fn compare(&mut self, top: Op, lower: Op, a: &[Value], b: &[Value]) -> Value {
        let mut holds = self.builder.fixed(lower, None, &[a[0].into(), b[0].into()]);
        for index in 1..a.len() {
            let operands = [a[index].into(), b[index].into()];
            let is_equal = self.builder.fixed(Op::IEqual, None, &operands);
            let decides = self.builder.fixed(if index + 1 == a.len() { top } else { lower }, None, &operands);
            holds = self.builder.select(is_equal, holds, decides);
        }
        holds
    }

    /// Any of the three shifts, by a word.
    pub fn shift(&mut self, op: Op, mut words: Words, amount: Value) -> Words {
        let is_left = op == Op::ShiftLeftLogical;
        let beyond = self.beyond(&words, Fill::by_sign(op == Op::ShiftRightArithmetic));
        // A left shift is a right one with the words, and the shifts inside them, turned round.
        let (with, against) = match is_left {
            true => (Op::ShiftLeftLogical, Op::ShiftRightLogical),
            false => (Op::ShiftRightLogical, Op::ShiftLeftLogical),
        };
        if is_left {
            words.reverse();
        }
        let (count, known) = (words.len(), self.known(amount));
        let at = |words: &[Value], index: usize| words.get(index).copied().unwrap_or(beyond);
        if let Some(amount) = known {
            words = (0..count).map(|index| at(&words, index + (amount / WORD) as usize)).collect();
        }
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < count && known.is_none()) {
            let bit = self.by(Op::BitwiseAnd, amount, WORD * step as u32);
            let moves = self.builder.i_not_equal(bit, self.zero);
            words = (0..count).map(|index| self.select(moves, at(&words, index + step), words[index])).collect();
        }
        // What comes in from the next word is shifted in two goes, since one by a whole word is undefined.
        let (bits, first_go, second_go) = match known.map(|amount| amount % WORD) {
            Some(bits) => (self.builder.u32(bits), 0, self.builder.u32(WORD - bits)),
            None => {
                let bits = self.by(Op::BitwiseAnd, amount, WORD - 1);
                (bits, 1, self.by(Op::BitwiseXor, bits, WORD - 1))
            }
        };
        for index in (0..count).filter(|_| known.is_none_or(|amount| amount % WORD != 0)) {
            let (kept, next) = (self.word(with, words[index], bits), self.by(against, at(&words, index + 1), first_go));
            let incoming = self.word(against, next, second_go);
            words[index] = self.word(Op::BitwiseOr, kept, incoming);
        }
        if is_left {
            words.reverse();
        }
        words
    }
}
