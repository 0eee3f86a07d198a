//! Every portable subgroup operation, against what Rust works out for the lanes that the device reports.

use spirvgen::spirv::{Capability, Version};
use spirvgen::{Module, Target};
use spirvgen_runner::{Arguments, Device, DeviceKind, Kernel};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::{everywhere, on, random_words};

const SIZE: usize = 16;

/// What one lane must get, from the numbers of its subgroup and its own index. `None` is any result.
type Expected = Box<dyn Fn(&[u32], usize) -> Option<u32>>;

/// Code that defines the `u32` `%r`, with the private names `%t` and `%u`.
struct Check(String, Expected);

fn check(code: impl Into<String>, expected: impl Fn(&[u32], usize) -> Option<u32> + 'static) -> Check {
    Check(code.into(), Box::new(expected))
}

fn is_odd(number: u32) -> bool {
    number & 1 == 1
}

fn movements() -> Vec<Check> {
    let truth = |code: &str| format!("%t = {code}\n%r: u32 = Select %t 1 0");
    let word = |code: &str| format!("%t = {code}\n%r = CompositeExtract %t 0");
    vec![
        check(truth("subgroup_elect"), |_, lane| Some((lane == 0).into())),
        check(truth("subgroup_all %odd"), |all, _| Some(all.iter().all(|&x| is_odd(x)).into())),
        check(truth("subgroup_all true"), |_, _| Some(1)),
        check(truth("subgroup_any %odd"), |all, _| Some(all.iter().any(|&x| is_odd(x)).into())),
        check(truth("subgroup_any false"), |_, _| Some(0)),
        check(word("subgroup_active_mask"), |all, _| Some((1 << all.len()) - 1)),
        check(word("subgroup_ballot %odd"), |all, _| Some(all.iter().rev().fold(0, |bits, x| bits << 1 | x & 1))),
        check("subgroup_barrier\n%r = subgroup_broadcast %x 3", |all, _| Some(all[3])),
        check("%t = subgroup_broadcast %low 1\n%r = subgroup_broadcast %x %t", |all, _| Some(all[all[1] as usize & 3])),
        check("%r = subgroup_shuffle %x %low", |all, lane| Some(all[all[lane] as usize & 3])),
        check("%r = subgroup_shuffle_xor %x 5", |all, lane| all.get(lane ^ 5).copied()),
        check("%t = subgroup_shuffle_up %x 2\n%u = ULessThan %lane 2\n%r = Select %u %x %t", |all, lane| {
            Some(all[lane.checked_sub(2).unwrap_or(lane)])
        }),
        check("%t = subgroup_shuffle_down %x 3\n%u = ULessThan %lane 4\n%r = Select %u %t %x", |all, lane| {
            Some(all[if lane < 4 { lane + 3 } else { lane }])
        }),
        check(truth("subgroup_shuffle_xor %odd 1"), |all, lane| Some(all[lane ^ 1] & 1)),
        check("%t = subgroup_shuffle_xor %pair 1\n%r = CompositeExtract %t 1", |all, lane| Some(all[lane ^ 1] & 3)),
    ]
}

fn folds() -> Vec<Check> {
    type Fold = (&'static str, &'static str, u32, fn(u32, u32) -> u32);
    fn as_float(x: u32) -> f32 {
        [1.0, -1.0, 2.0, 0.5][x as usize & 3]
    }
    let rows: [Fold; 16] = [
        ("add", "x", 0, u32::wrapping_add),
        ("mul", "x", 1, u32::wrapping_mul),
        ("min", "x", u32::MAX, u32::min),
        ("max", "x", 0, u32::max),
        ("and", "x", u32::MAX, |a, x| a & x),
        ("or", "x", 0, |a, x| a | x),
        ("xor", "x", 0, |a, x| a ^ x),
        ("min", "signed", i32::MAX as u32, |a, x| (a as i32).min(x as i32) as u32),
        ("max", "signed", i32::MIN as u32, |a, x| (a as i32).max(x as i32) as u32),
        ("add", "float", 0, |a, x| (f32::from_bits(a) + as_float(x)).to_bits()),
        ("mul", "float", 1_f32.to_bits(), |a, x| (f32::from_bits(a) * as_float(x)).to_bits()),
        ("min", "float", f32::INFINITY.to_bits(), |a, x| f32::from_bits(a).min(as_float(x)).to_bits()),
        ("max", "float", f32::NEG_INFINITY.to_bits(), |a, x| f32::from_bits(a).max(as_float(x)).to_bits()),
        ("and", "odd", 1, |a, x| a & x),
        ("or", "odd", 0, |a, x| a | x & 1),
        ("xor", "odd", 0, |a, x| a ^ x & 1),
    ];
    let mut checks = Vec::new();
    for (op, operand, identity, combine) in rows {
        for (how, own) in [("Reduce", None), ("InclusiveScan", Some(1)), ("ExclusiveScan", Some(0))] {
            let finish = match operand {
                "x" => "CopyObject %t",
                "odd" => "Select %t 1 0",
                _ => "Bitcast %t",
            };
            checks.push(check(format!("%t = subgroup_{op} {how} %{operand}\n%r: u32 = {finish}"), move |all, lane| {
                Some(all[..own.map_or(all.len(), |own| lane + own)].iter().copied().fold(identity, combine))
            }));
        }
    }
    checks
}

/// A kernel whose invocations each write a row: their subgroup's size, and then the result of each check.
fn module(checks: &[Check]) -> Module {
    let step = |(index, code): (usize, &str)| {
        let code = format!("{code}\n%a = IAdd %row {index}\n%p = InBoundsPtrAccessChain %out %a\nStore %p %r\n");
        let named = |code: String, name| {
            code.replace(&format!("%{name} "), &format!("%{name}{index} "))
                .replace(&format!("%{name}:"), &format!("%{name}{index}:"))
                .replace(&format!("%{name}\n"), &format!("%{name}{index}\n"))
        };
        ["r", "t", "u", "a", "p"].into_iter().fold(code, named)
    };
    let codes = ["%r = CopyObject %size"].into_iter().chain(checks.iter().map(|check| check.0.as_str()));
    parse(&format!(
        "kernel @main(%numbers: ptr<CrossWorkgroup, u32>, %out: ptr<CrossWorkgroup, u32>) [LocalSize {SIZE} 1 1] {{
            %size = subgroup_size
            %lane = subgroup_lane
            %subgroup = subgroup_id
            %start = IMul %subgroup %size
            %i = IAdd %start %lane
            %row = IMul %i {}
            %at = InBoundsPtrAccessChain %numbers %i
            %x = Load %at
            %signed: i32 = Bitcast %x
            %low = BitwiseAnd %x 3
            %float = VectorExtractDynamic vec4<f32>(1, -1, 2, 0.5) %low
            %bit = BitwiseAnd %x 1
            %odd = IEqual %bit 1
            %pair: vec2<u32> = CompositeConstruct %x %low
            {}
            Return
        }}",
        checks.len() + 1,
        codes.enumerate().map(step).collect::<String>()
    ))
}

fn compare(kernel: &Kernel, checks: &[Check]) {
    let numbers: Vec<u32> = random_words(SIZE, 9).iter().map(|word| word.wrapping_mul(0x9E37_79B1)).collect();
    let mut out = vec![0_u32; SIZE * (checks.len() + 1)];
    kernel.dispatch([1; 3], Arguments::new().input(&numbers).output(&mut out)).unwrap();
    let mut wrong = Vec::new();
    for (i, row) in out.chunks(checks.len() + 1).enumerate() {
        let size = (row[0] as usize).min(SIZE);
        let (all, lane) = (&numbers[i / size * size..][..size], i % size);
        for (Check(code, expected), &found) in checks.iter().zip(&row[1..]) {
            wrong.extend(
                expected(all, lane).filter(|&wanted| wanted != found).map(|wanted| (code, lane, found, wanted)),
            );
        }
    }
    assert!(wrong.is_empty(), "code, lane, found, wanted: {wrong:x?}");
}

#[test]
fn votes_and_movements() {
    let checks = movements();
    everywhere(&module(&checks), |kernel| compare(kernel, &checks));
}

#[test]
fn reductions_and_scans() {
    // PoCL's time to build a kernel soars with the number of loops that hold a subgroup operation.
    for checks in folds().chunks(6) {
        everywhere(&module(checks), |kernel| compare(kernel, checks));
    }
}

#[test]
fn opencl_takes_the_non_uniform_instructions_where_they_are_granted() {
    use Capability as C;
    let all = [
        C::GroupNonUniform,
        C::GroupNonUniformVote,
        C::GroupNonUniformBallot,
        C::GroupNonUniformShuffle,
        C::GroupNonUniformShuffleRelative,
        C::GroupNonUniformArithmetic,
    ];
    let target = all.into_iter().fold(Target::OPENCL_3_0.with_version(Version::V1_3), Target::with);
    for checks in [movements(), folds()] {
        let module = module(&checks);
        let text = listing(compile_valid(&module, &target).words());
        assert!(!text.contains("OpCapability Groups") && !text.contains("OpFunctionCall"), "{text}");
        compare(&Device::interpreter().compile_for(&module, &target).unwrap().kernel("main").unwrap(), &checks);
    }
}

#[test]
fn on_vulkan_only_the_active_lanes_count() {
    let module = parse(
        "kernel @main(%out: ptr<CrossWorkgroup, u32>) [LocalSize 8 1 1] {
        ^entry:
            %lane = subgroup_lane
            %is_high = UGreaterThan %lane 4
            BranchConditional %is_high ^high ^done
        ^high:
            %sum = subgroup_add InclusiveScan %lane
            %mask = subgroup_active_mask
            %bits = CompositeExtract %mask 0
            %is_elected = subgroup_elect
            %result = Select %is_elected %bits %sum
            %at = InBoundsPtrAccessChain %out %lane
            Store %at %result
            Branch ^done
        ^done:
            Return
        }",
    );
    let check = |device: &Device| {
        let mut out = [0_u32; 8];
        device.run(&module, "main", [1; 3], Arguments::new().output(&mut out)).unwrap();
        assert_eq!(out, [0, 0, 0, 0, 0, 0b1110_0000, 11, 18]);
    };
    check(&Device::interpreter());
    on(DeviceKind::Vulkan, check);
}

#[test]
fn narrow_integers_need_no_extension_on_opencl() {
    let module = spirvgen_testkit::parse(
        "kernel @main(%data: ptr<CrossWorkgroup, vec2<i16>>) [LocalSize 2 1 1] {
            %lane = subgroup_lane; %at = PtrAccessChain %data %lane; %x = Load %at
            %least = subgroup_min ExclusiveScan %x
            %first = CompositeExtract %x 0; %sum = subgroup_add Reduce %first
            %y = CompositeInsert %sum %least 0; Store %at %y; Return
        }",
    );
    crate::everywhere(&module, |kernel| {
        let mut data = [30000i16, -5, 30000, 7];
        kernel.dispatch([1; 3], Arguments::new().output(&mut data)).unwrap();
        assert_eq!(data, [-5536, i16::MAX, -5536, -5]);
    });
}
