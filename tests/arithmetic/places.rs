//! Emulated types in each place where a type can stand. Each kernel gets random bytes, and must leave them as the
//! interpreter does when it runs the IR itself.

use spirvgen::spirv::Capability;
use spirvgen::{Module, Target};
use spirvgen_runner::{Arguments, Buffer, Device, Program};
use spirvgen_testkit::{compile_valid, parse};

use crate::{bare_vulkan, on_opencl, on_vulkan, vulkan};

/// Moves a `TYPE` through aggregates, locals, workgroup memory, a call, a loop and selects.
const MOVES: &str = "
type $Pair = {TYPE, u32}
type $Big = {$Pair, [TYPE; 3]}
type $Data = {TYPE, u32, TYPE, $Pair, [TYPE; 3], $Big, $Big, TYPE, TYPE}
%shared = Variable Workgroup [TYPE; 2]

fn @step(%x: TYPE, %y: TYPE) -> TYPE {
    %product = IMul %x %y
    %sum = IAdd %product 3
    ReturnValue %sum
}

kernel @main(%data: ptr<CrossWorkgroup, $Data>) [LocalSize 1 1 1] {
^entry:
    %all = Load %data
    %a = CompositeExtract %all 0
    %n = CompositeExtract %all 1
    %b = CompositeExtract %all 4 2
    %index = UMod %n 3
    %is_low = ULessThan %n 0x80000000
    %local = Variable Function [TYPE; 3]
    %row = CompositeExtract %all 4
    Store %local %row
    %picked_at = AccessChain %local %index
    %picked = Load %picked_at
    %slot = AccessChain %shared 1u32
    Store %slot %picked
    Branch ^loop
^loop:
    %k = Phi 0u32 ^entry, %next_k ^loop
    %x = Phi %a ^entry, %next_x ^loop
    %next_x = FunctionCall @step %x %b
    %next_k = IAdd %k 1
    %again = ULessThan %k %index
    BranchConditional %again ^loop ^done
^done:
    %pair: $Pair = CompositeConstruct %next_x %k
    %old_pair = CompositeExtract %all 3
    %chosen_pair = Select %is_low %pair %old_pair
    %big = CompositeExtract %all 5
    %changed = CompositeInsert %chosen_pair %big 0
    %chosen_big = Select %is_low %big %changed
    %big_at = AccessChain %data 6u32
    Store %big_at %chosen_big
    %pair_at = AccessChain %data 3u32
    Store %pair_at %chosen_pair
    %kept = Load %slot
    %element_at = AccessChain %data 4u32 %index
    %inverted = Not %kept
    Store %element_at %inverted
    %from = AccessChain %data 2u32
    %to = AccessChain %data 7u32
    %seven = IAdd %a 7
    Store %from %seven
    CopyMemory %to %from
    Return
}";

/// Switches on a `TYPE`, indexes by one, and reads constants of it.
const CHOICES: &str = "
type $Data = {TYPE, TYPE, [u32; 4], u32}
%table = Variable Private [TYPE; 3] [TYPE; 3](1, 0, 15)

kernel @main(%data: ptr<CrossWorkgroup, $Data>) [LocalSize 1 1 1] {
^entry:
    %first = AccessChain %data 0u32
    %a = Load %first
    %few = BitwiseAnd %a 3
    %selector = IMul %few 5
    Switch %selector ^other 0 ^zero, 10 ^ten, 15 ^zero
^zero:
    Branch ^join
^ten:
    Branch ^join
^other:
    Branch ^join
^join:
    %code = Phi 7u32 ^zero, 8u32 ^ten, 9u32 ^other
    %at = AccessChain %data 2u32 %few
    Store %at %code
    %index = UMod %few 3
    %entry_at = AccessChain %table %index
    %entry = Load %entry_at
    %less = ISub %entry 2
    %second = AccessChain %data 1u32
    Store %second %less
    %word = AccessChain %data 3u32
    %shifted = ShiftLeftLogical %code %few
    Store %word %shifted
    Return
}";

/// Takes vectors of `TYPE` apart and puts them together, across lengths.
const LANES: &str = "
type $Data = {vec7<TYPE>, vec3<TYPE>, u32, vec6<TYPE>, vec2<TYPE>, vec1<TYPE>, vec12<TYPE>, TYPE}
kernel @main(%data: ptr<CrossWorkgroup, $Data>) [LocalSize 1 1 1] {
    %all = Load %data
    %seven = CompositeExtract %all 0
    %three = CompositeExtract %all 1
    %n = CompositeExtract %all 2
    %one = CompositeExtract %all 5
    %index = UMod %n 7
    %lane = VectorExtractDynamic %seven %index
    %other = CompositeExtract %three 1
    %changed = VectorInsertDynamic %seven %other %index
    %six = VectorShuffle %changed %three 9 0 6 7 3 3
    %two = VectorShuffle %one %changed 0 4
    %twelve: vec12<TYPE> = CompositeConstruct %one %three %lane %changed
    %with_six = CompositeInsert %six %all 3
    %with_two = CompositeInsert %two %with_six 4
    %with_twelve = CompositeInsert %twelve %with_two 6
    %less = ULessThan %changed %seven
    %any = Any %less
    %last = Select %any %lane %other
    %with_last = CompositeInsert %last %with_twelve 7
    Store %data %with_last
    %lane_at = AccessChain %data 0u32 %index
    Store %lane_at %other
    Return
}";

const BITCAST: &str = "
type $Data = {FROM, TO}
kernel @main(%data: ptr<CrossWorkgroup, $Data>) [LocalSize 1 1 1] {
    %from = AccessChain %data 0u32
    %to = AccessChain %data 1u32
    %a = Load %from
    %b: TO = Bitcast %a
    Store %to %b
    Return
}";

const ATOMICS: &str = "
%count = Variable Workgroup u24
kernel @main(%data: ptr<CrossWorkgroup, [u24; 3]>) [LocalSize 1 1 1] {
    %first = AccessChain %data 0u32
    %second = AccessChain %data 1u32
    %a = Load %first
    AtomicStore %count Workgroup None %a
    %old = AtomicIAdd %count Workgroup None 0xfffff0
    %new = AtomicXor %count Workgroup None %old
    %half = ShiftRightLogical %new 1u32
    Store %second %half
    Return
}";

/// Instructions of both sets, whichever the target has, and on an emulated type.
const RAW: &str = "
kernel @main(%data: ptr<CrossWorkgroup, [TYPE; 4]>) [LocalSize 1 1 1] {
    %all = Load %data
    %a = CompositeExtract %all 0
    %b = CompositeExtract %all 1
    %least = glsl.SMin %a %b
    %high = opencl.u_mul_hi %a %b
    %sum = opencl.s_add_sat %a %b
    %zeros = opencl.clz %a
    %results: [TYPE; 4] = CompositeConstruct %least %high %sum %zeros
    Store %data %results
    Return
}";

/// Constant amounts, which both lowering and drivers treat apart.
const TURNS: &str = "
kernel @main(%data: ptr<CrossWorkgroup, [TYPE; 5]>) [LocalSize 1 1 1] {
    %all = Load %data
    %a = CompositeExtract %all 0
    %left = rotate_left %a 8u32
    %right = rotate_right %a 8u32
    %odd = rotate_left %a 35u32
    %shifted = wrapping_shr %a 64u32
    %swapped = swap_bytes %a
    %results: [TYPE; 5] = CompositeConstruct %left %right %odd %shifted %swapped
    Store %data %results
    Return
}";

fn programs() -> Vec<(Module, String)> {
    let typed = [
        (MOVES, "u5 i16 i24 u64 i100 u320 vec3<u5> vec5<u32> vec8<i16> vec2<i72>"),
        (CHOICES, "u5 i8 i13 u40 i64 u130"),
        (LANES, "u32 i5 u70"),
        (RAW, "u32 i16 vec2<u40>"),
        (TURNS, "u16 i16 u32 i64 i136"),
        (ATOMICS, "u24"),
    ];
    let casts = "u64:f64 u64:vec2<f32> u32:vec4<u8> u128:vec2<u64> u15:vec3<u5> vec6<u16>:vec3<f32> \
                 vec2<u48>:vec3<i32> vec5<f32>:vec5<u32> vec3<u40>:vec5<u24>";
    let cast = |(from, to)| [(from, to), (to, from)].map(|(from, to)| BITCAST.replace("FROM", from).replace("TO", to));
    let typed = typed.into_iter().flat_map(|(text, types)| types.split(' ').map(move |ty| text.replace("TYPE", ty)));
    let texts = typed.chain(casts.split_whitespace().filter_map(|pair| pair.split_once(':')).flat_map(cast));
    texts.map(|text| (parse(&text), text)).collect()
}

fn outcome(program: &Program, seed: u64) -> Buffer {
    let mut random = fastrand::Rng::with_seed(seed);
    // No float that these bytes make is a NaN, whose bits a device may change.
    let buffer = Buffer::new(
        &(0..1024).map(|_| random.u8(..)).map(|byte| if byte & 0x7f == 0x7f { 0 } else { byte }).collect::<Vec<_>>(),
    );
    program.kernel("main").unwrap().dispatch([1, 1, 1], Arguments::new().buffer(&buffer)).unwrap();
    buffer
}

fn check(device: &Device, targets: &[Target]) {
    for (module, text) in programs() {
        let reference = Device::interpreter().compile(&module).unwrap();
        for target in targets {
            let program =
                device.compile_for(&module, target).unwrap_or_else(|error| panic!("{target}: {error}\n{text}"));
            if device.target().is_none() {
                compile_valid(&module, target);
            }
            for seed in 0..6 {
                let [needed, found] =
                    [&reference, &program].map(|program| outcome(program, seed).read::<u8>().unwrap());
                let wrong = needed.iter().zip(&found).position(|(needed, found)| needed != found);
                assert_eq!(wrong, None, "a wrong byte for {target} without {:?}\n{text}", target.forbidden());
            }
        }
    }
}

#[test]
fn lowering_keeps_what_they_do() {
    let wide_vulkan = Target::VULKAN_1_3.with(Capability::Int64).with(Capability::Int8);
    check(&Device::interpreter(), &[bare_vulkan(), Target::VULKAN_1_0, wide_vulkan, Target::OPENCL_3_0]);
}

#[test]
fn they_do_the_same_on_vulkan() {
    on_vulkan(|device| check(device, &[vulkan(), bare_vulkan()]));
}

#[test]
fn they_do_the_same_on_opencl() {
    on_opencl(|device| check(device, &[Target::OPENCL_3_0]));
}
