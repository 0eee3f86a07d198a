fn main() {
    spirvgen_macros::rules! {
        IAdd(a, b) => ISub(a, c);
        IMul(a, a) => a;
        ISub(a, b): integer => a;
        SDiv(a, b) => IAdd({ let q = a; q }, q);
    };
}
