include!("prelude.in");

const _: Table = rules! {
    IAdd(a, b) => Plus(a, b);
};
