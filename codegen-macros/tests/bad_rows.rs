//! A bad row is a compile error at that row. `TRYBUILD=overwrite` writes the expected messages anew.

#[test]
fn each_is_reported_where_it_stands() {
    trybuild::TestCases::new().compile_fail("tests/bad_rows/*.rs");
}
