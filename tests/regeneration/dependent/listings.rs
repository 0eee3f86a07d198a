//! Prints the listing of each argument, built on the grammar that `numbers.rs` makes up.

mod listing;

use spirvgen::spirv::{Op, SourceLanguage};
use spirvgen::{Module, Type};

fn main() {
    // Written for the vendored grammar, and still right after the renames and the appended operand.
    assert_eq!((Op::SizeOf.name(), SourceLanguage::HERO_C), ("BytesIn", SourceLanguage::HeroC));
    let mut module = Module::new();
    let mut function = module.function("square_and_add", Type::F32);
    let x = function.param(Type::F32);
    let sum = function.fma_khr(x, x, x);
    function.ret_value(sum);
    module.verify().unwrap();

    for input in std::env::args_os().skip(1) {
        print!("{}\0", listing::of(input.as_ref()));
    }
}
