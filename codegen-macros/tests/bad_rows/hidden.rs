fn main() {
    spirvgen_macros::rules! {
        abs(a): signed => a;
        abs(a): unsigned => a;
        abs(a): int if width > 32 => a;
        SRem(a, b) if target.is_vulkan() => a;
        SRem(a, b) if target.is_vulkan() => b;
    };
}
