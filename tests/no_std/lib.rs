//! `std` has a panic handler, so this one is a duplicate if anything brings that in.

#![no_std]

pub use spirvgen::Compiler;

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
