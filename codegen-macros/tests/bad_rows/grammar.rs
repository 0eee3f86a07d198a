include!("prelude.in");

const _: Table = rules! {
    IAdd(a) => a;
    ISub(a, b) => SNegate(a, b);
    IMul(a, b): float => a;
};
