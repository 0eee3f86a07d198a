//! What the builder's operators and structured helpers compute, on every device.

use spirvgen::{Builder, Module, Type, Value};
use spirvgen_runner::{Arguments, Device, DeviceKind, Options};
use spirvgen_testkit::{assert_valid, with_driver};

const INPUTS: [i32; 6] = [0, 1, 7, 12, -7, -100];

/// Checks that `body` is `expected`, as a function of one `i32`.
fn check(body: impl FnOnce(&mut Builder, Value) -> Value, expected: fn(i32) -> i32) {
    let mut module = Module::new();
    let mut f = module.function("body", Type::I32);
    let x = f.param(Type::I32);
    let result = body(&mut f, x);
    f.ret_value(result);
    let function = f.id();
    let mut k = module.kernel("main", [1, 1, 1]);
    let (data, i) = (k.buffer(Type::I32), k.global_id(0));
    let x = k.load_element(data, i);
    let y = k.call(function, &[x]);
    k.store_element(data, i, y);
    k.ret();

    let run = |kind| {
        // SAFETY: each invocation touches only its own element.
        let device = unsafe { Device::open(kind, Options::default()) }.unwrap();
        if let Some(target) = device.target() {
            assert_valid(module.compile(&target).unwrap().words(), &target);
        }
        let mut data = INPUTS;
        device.run(&module, "main", [INPUTS.len() as u32, 1, 1], Arguments::new().output(&mut data)).unwrap();
        assert_eq!(data, INPUTS.map(expected));
    };
    run(DeviceKind::Interpreter);
    with_driver("lavapipe", || run(DeviceKind::Vulkan));
    with_driver("PoCL", || run(DeviceKind::OpenCl));
}

#[test]
fn operators_go_by_the_sign_of_the_type() {
    let body = |f: &mut Builder, x| {
        let (three, unsigned, unsigned_three) = (f.i32(3), f.convert(Type::U32, x), f.u32(3));
        let signed = [f.div(x, three), f.rem(x, three), f.shr(x, three), f.lt(x, three), f.min(x, three), f.abs(x)];
        let others = [Builder::div, Builder::rem, Builder::shr, Builder::lt, Builder::min];
        let others = others.map(|operator| operator(f, unsigned, unsigned_three));
        signed.into_iter().chain(others).fold(x, |hash, part| {
            let (scaled, part) = (f.mul(hash, three), f.convert(Type::I32, part));
            f.xor(scaled, part)
        })
    };
    check(body, |x| {
        let u = x.cast_unsigned();
        let others = [u / 3, u % 3, u >> 3, (u < 3).into(), u.min(3)].map(u32::cast_signed);
        let signed = [x / 3, x % 3, x >> 3, (x < 3).into(), x.min(3), x.abs()];
        signed.into_iter().chain(others).fold(x, |hash, part| hash.wrapping_mul(3) ^ part)
    });
}

#[test]
fn conversions_are_those_of_c() {
    let body = |f: &mut Builder, x| {
        let (scale, float) = (f.f32(2.75), f.convert(Type::F32, x));
        let scaled = f.mul(float, scale);
        [Type::I64, Type::I8, Type::U16, Type::I32].into_iter().fold(scaled, |value, ty| f.convert(ty, value))
    };
    check(body, |x| (x as f32 * 2.75) as i64 as i8 as u16 as i32);
}

#[test]
fn nested_loops_with_break_continue_and_return() {
    let body = |f: &mut Builder, x| {
        let [zero, one, three, ten, forty] = [0, 1, 3, 10, 40].map(|number| f.i32(number));
        let total = f.variable(zero);
        f.for_range(zero, x, |f, i, outer| {
            let is_skipped = f.eq(i, three);
            f.if_then(is_skipped, |f| f.jump(outer.next));
            let left = f.variable(i);
            let goes_on = |f: &mut Builder| {
                let left = f.get(left);
                f.gt(left, zero)
            };
            f.while_loop(goes_on, |f, _| {
                let (so_far, count) = (f.get(total), f.get(left));
                let (more, fewer, is_full) = (f.add(so_far, one), f.sub(count, one), f.gt(so_far, forty));
                f.if_else(is_full, |f| f.jump(outer.exit), |f| f.set(total, more));
                f.set(left, fewer);
            });
            let is_last = f.eq(i, ten);
            f.if_then(is_last, |f| f.ret_value(i));
        });
        f.get(total)
    };
    check(body, |x| (0..x).filter(|&i| i != 3).sum::<i32>().min(41));
}
