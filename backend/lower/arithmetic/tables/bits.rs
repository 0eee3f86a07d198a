//! Operations on bits, for any width. Most pad their operand to whole words, and then halve it until it is one word.

use super::terms::*;
use crate::lower::rules::prelude::*;

pub const FALLBACKS: Table = rules! {
    count_ones(a) => BitCount<T>(a);
    BitCount(a) if width % 32 != 0 => @resized(BitCount<words>(@padded(a)));
    BitCount(a) if width > 32 => @resized(IAdd(BitCount<words>(@low_half(a)), BitCount<words>(@high_half(a))));
    BitCount(a) => @resized(BitCount<words>(a));

    leading_zeros(a) if width % 32 != 0 => @resized(ISub(@word(leading_zeros(@padded(a))), [padding(width)]<words>));
    leading_zeros(a) => {
        let high = @word(leading_zeros(@high_half(a)));
        let low = @word(leading_zeros(@low_half(a)));
        @resized(Select(IEqual(high, [width - low_width(width)]<words>), IAdd(high, low), high))
    };
    trailing_zeros(a) if width % 32 != 0 => @resized(min(@word(trailing_zeros(@padded(a))), [width]<words>));
    trailing_zeros(a) => {
        let low = @word(trailing_zeros(@low_half(a)));
        let high = @word(trailing_zeros(@high_half(a)));
        @resized(Select(IEqual(low, [low_width(width)]<words>), IAdd(low, high), low))
    };

    reverse_bits(a) => BitReverse(a);
    BitReverse(a) if width % 32 != 0 => @resized(ShiftRightLogical(BitReverse(@padded(a)), [padding(width)]<words>));
    BitReverse(a) if width > 32 => @joined(BitReverse(@high_half(a)), BitReverse(@low_half(a)));
    BitReverse(a) => swap_bytes(@swapped(@swapped(@swapped(a, #(1u32)), #(2u32)), #(4u32)));
    swap_bytes(_) if width % 8 != 0 => @needs(#("integers of whole bytes"));
    swap_bytes(a) if width == 8 => a;
    swap_bytes(a) if width == 16 => rotate_right(a, 8);
    swap_bytes(a) if width % 32 != 0 => @resized(ShiftRightLogical(swap_bytes(@padded(a)), [padding(width)]<words>));
    swap_bytes(a) if width > 32 => @joined(swap_bytes(@high_half(a)), swap_bytes(@low_half(a)));
    swap_bytes(a) => @swapped(@swapped(a, #(8u32)), #(16u32));

    wrapping_shl(a, n) => ShiftLeftLogical(a, @modulo_width(n));
    wrapping_shr(a, n): signed => ShiftRightArithmetic(a, @modulo_width(n));
    wrapping_shr(a, n): unsigned => ShiftRightLogical(a, @modulo_width(n));
    /// NVIDIA's driver gets a 16-bit byte swap wrong when it is made of shifts, so two copies are laid side by side.
    rotate_right(a, n) if width == 16 => @resized(ShiftRightLogical(IMul(@word(a), 0x1_0001<words>), @modulo_width(n)));
    rotate_left(a, n) if width == 16 => rotate_right(a, @rest_of_turn(@modulo_width(n)));
    rotate_left(a, n) => {
        let up = @modulo_width(n);
        BitwiseOr(ShiftLeftLogical(a, up), ShiftRightLogical(a, @rest_of_turn(up)))
    };
    rotate_right(a, n) => {
        let down = @modulo_width(n);
        BitwiseOr(ShiftRightLogical(a, down), ShiftLeftLogical(a, @rest_of_turn(down)))
    };

    /// An empty field would take a shift by the whole width, so it is a case of its own.
    BitFieldUExtract(a, offset, count) => {
        let spare = ISub([width]<words>, @amounts(count));
        let raised = ShiftLeftLogical(a, ISub(spare, @amounts(offset)));
        Select(IEqual(spare, [width]<words>), 0, ShiftRightLogical(raised, spare))
    };
    BitFieldSExtract(a, offset, count) => {
        let spare = ISub([width]<words>, @amounts(count));
        let raised = ShiftLeftLogical(a, ISub(spare, @amounts(offset)));
        Select(IEqual(spare, [width]<words>), 0, ShiftRightArithmetic(raised, spare))
    };
    BitFieldInsert(a, field, offset, count) => {
        let spare = ISub([width]<words>, @amounts(count));
        let start = @amounts(offset);
        let mask = ShiftLeftLogical(ShiftRightLogical(-1, spare), start);
        let changes = BitwiseAnd(BitwiseXor(a, ShiftLeftLogical(field, start)), mask);
        Select(IEqual(spare, [width]<words>), a, BitwiseXor(a, changes))
    };
};
