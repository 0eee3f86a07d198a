fn main() {
    spirvgen_macros::rules! {
        SNegate(a) -> a;
    };
}
