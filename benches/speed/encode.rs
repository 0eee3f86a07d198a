//! Encoding through the typed methods, beside rspirv's builder and assembler. Both get the very same calls.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv as theirs;
use spirvgen::Target;
use spirvgen::binary::{Encoder, Id};
use spirvgen::spirv as ours;
use spirvgen_testkit::assert_valid;

use crate::program::{SIZES, TAPS, weight};
use crate::report::{compare, count_instructions, heading};

const GOAL: f64 = 10.0;

/// The ids that a function's body starts from. rspirv's search for an equal type is slow, so none is asked for twice.
struct Frame<I> {
    bool: I,
    uint: I,
    float: I,
    float_pointer: I,
    buffer: I,
    invocation: I,
    entry: I,
    taps: [I; TAPS as usize],
    weights: [I; TAPS as usize],
}

/// Declares each call of the body once, with its spelling in both libraries.
macro_rules! calls {
    ($e:ident; $($name:ident($($parameter:ident),*) $(-> $result:ident)? => $ours:expr, $theirs:expr;)*) => {
        trait Calls<I> {
            $(fn $name(&mut self, $($parameter: I),*) $(-> $result)?;)*
        }
        const _: () = {
            type I = Id;
            impl Calls<I> for Encoder {
                $(#[inline(always)] fn $name(&mut self, $($parameter: I),*) $(-> $result)? { let $e = self; $ours })*
            }
        };
        const _: () = {
            type I = u32;
            impl Calls<I> for dr::Builder {
                $(#[inline(always)] fn $name(&mut self, $($parameter: I),*) $(-> $result)? { let $e = self; $theirs.unwrap() })*
            }
        };
    };
}

calls! { e;
    fresh() -> I => e.id(), Some(e.id());
    enter(block) => _ = e.defining(block).label(), e.begin_block(Some(block)).map(drop);
    offset(ty, a, b) -> I => e.i_add(ty, a, b), e.i_add(ty, None, a, b);
    add(ty, a, b) -> I => e.f_add(ty, a, b), e.f_add(ty, None, a, b);
    mul(ty, a, b) -> I => e.f_mul(ty, a, b), e.f_mul(ty, None, a, b);
    exceeds(ty, a, b) -> I => e.f_ord_greater_than(ty, a, b), e.f_ord_greater_than(ty, None, a, b);
    chain(ty, base, a, b) -> I => e.access_chain(ty, base, &[a, b]), e.access_chain(ty, None, base, [a, b]);
    read(ty, from) -> I => e.load(ty, from), e.load(ty, None, from, None, []);
    write(to, value) => e.store(to, value), e.store(to, value, None, []);
    jump(to) => e.branch(to), e.branch(to);
    fork(test, a, b) => e.branch_conditional(test, a, b, &[]), e.branch_conditional(test, a, b, []);
    merge(at) => e.selection_merge(at, ours::SelectionControl::None), e.selection_merge(at, theirs::SelectionControl::NONE);
    join(ty, a, from_a, b, from_b) -> I => e.phi(ty, &[(a, from_a), (b, from_b)]), e.phi(ty, None, [(a, from_a), (b, from_b)]);
}

fn body<I: Copy>(e: &mut impl Calls<I>, frame: &Frame<I>, rounds: u32) {
    let &Frame { bool, uint, float, float_pointer, buffer, invocation, entry, taps, weights } = frame;
    e.enter(entry);
    let (id, mut total, mut block) = (e.read(uint, invocation), weights[0], entry);
    for round in (0..rounds + rounds / 3).map(|round| (round % TAPS) as usize) {
        let index = e.offset(uint, id, taps[round]);
        let source = e.chain(float_pointer, buffer, taps[0], index);
        let x = e.read(float, source);
        for _ in 0..6 {
            total = e.mul(float, total, weights[round]);
            total = e.add(float, total, x);
        }
        let (is_large, then, after) = (e.exceeds(bool, total, weights[round]), e.fresh(), e.fresh());
        e.merge(after);
        e.fork(is_large, then, after);
        e.enter(then);
        let more = e.add(float, total, x);
        e.jump(after);
        e.enter(after);
        (total, block) = (e.join(float, total, block, more, then), after);
        let target = e.chain(float_pointer, buffer, taps[0], id);
        e.write(target, total);
    }
}

pub fn words(rounds: u32) -> Vec<u32> {
    use ours::*;
    let e = &mut Encoder::new(Version::V1_3);
    e.capability(Capability::Shader);
    e.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, bool, uint, float) = (e.type_void(), e.type_bool(), e.type_int(32, 0), e.type_float(32));
    let array = e.type_runtime_array(float);
    let block = e.type_struct(&[array]);
    let [float_pointer, block_pointer] = [float, block].map(|ty| e.type_pointer(StorageClass::StorageBuffer, ty));
    let input_pointer = e.type_pointer(StorageClass::Input, uint);
    let buffer = e.variable(block_pointer, StorageClass::StorageBuffer);
    let invocation = e.variable(input_pointer, StorageClass::Input);
    e.decorate_with(array, Decoration::ArrayStride, 4);
    e.decorate(block, Decoration::Block);
    e.member_decorate_with(block, 0, Decoration::Offset, 0);
    e.decorate_with(buffer, Decoration::DescriptorSet, 0);
    e.decorate_with(buffer, Decoration::Binding, 0);
    e.decorate_with(invocation, Decoration::BuiltIn, BuiltIn::LocalInvocationIndex);
    let taps = std::array::from_fn(|tap| e.constant(uint, tap as u32));
    let weights = std::array::from_fn(|tap| e.constant(float, weight(tap as u32)));
    let signature = e.type_function(void, &[]);
    let main = e.function(void, FunctionControl::None, signature);
    let frame = Frame { bool, uint, float, float_pointer, buffer, invocation, entry: e.id(), taps, weights };
    body(e, &frame, rounds);
    e.return_();
    e.function_end();
    e.entry_point(ExecutionModel::GLCompute, main, "main", &[invocation]);
    e.execution_mode_with(main, ExecutionMode::LocalSize, [64, 1, 1]);
    e.finish().unwrap()
}

fn rspirv(rounds: u32) -> Vec<u32> {
    use theirs::*;
    let (mut e, literal) = (dr::Builder::new(), |word| [Operand::LiteralBit32(word)]);
    e.set_version(1, 3);
    e.capability(Capability::Shader);
    e.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, bool, uint, float) = (e.type_void(), e.type_bool(), e.type_int(32, 0), e.type_float(32, None));
    let array = e.type_runtime_array(float);
    let block = e.type_struct([array]);
    let [float_pointer, block_pointer] = [float, block].map(|ty| e.type_pointer(None, StorageClass::StorageBuffer, ty));
    let input_pointer = e.type_pointer(None, StorageClass::Input, uint);
    let buffer = e.variable(block_pointer, None, StorageClass::StorageBuffer, None);
    let invocation = e.variable(input_pointer, None, StorageClass::Input, None);
    e.decorate(array, Decoration::ArrayStride, literal(4));
    e.decorate(block, Decoration::Block, []);
    e.member_decorate(block, 0, Decoration::Offset, literal(0));
    e.decorate(buffer, Decoration::DescriptorSet, literal(0));
    e.decorate(buffer, Decoration::Binding, literal(0));
    e.decorate(invocation, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::LocalInvocationIndex)]);
    let taps = std::array::from_fn(|tap| e.constant_bit32(uint, tap as u32));
    let weights = std::array::from_fn(|tap| e.constant_bit32(float, weight(tap as u32).to_bits()));
    let signature = e.type_function(void, []);
    let main = e.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    let frame = Frame { bool, uint, float, float_pointer, buffer, invocation, entry: e.id(), taps, weights };
    body(&mut e, &frame, rounds);
    e.ret().unwrap();
    e.end_function().unwrap();
    e.entry_point(ExecutionModel::GLCompute, main, "main", [invocation]);
    e.execution_mode(main, ExecutionMode::LocalSize, [64, 1, 1]);
    e.module().assemble()
}

pub fn run() {
    heading("Encode", "rspirv", GOAL);
    for (size, rounds) in SIZES {
        let sample = words(rounds);
        // The third word names the generator.
        assert_eq!(sample[3..], rspirv(rounds)[3..]);
        assert_valid(&sample, &Target::VULKAN_1_1);
        let instructions = count_instructions(&sample);
        compare(GOAL, size, instructions, || words(rounds), || rspirv(rounds));
    }
}
