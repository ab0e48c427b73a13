//! Compares the compiler's whole output for each program in `compile_errors/` with its `.stderr`
//! file. Each program evaluates its layout in a constant, so that `cargo check` reports the errors.

#[test]
fn each_unsupported_layout_has_the_expected_errors() {
    trybuild::TestCases::new().compile_fail("tests/compile_errors/*.rs");
}
