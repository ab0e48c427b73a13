//! Compares the compiler's whole output for each program in `cases/` with its `.stderr` file.
//! `TRYBUILD=overwrite` updates those files.

#[test]
fn each_invalid_program_has_the_expected_errors() {
    let cases = trybuild::TestCases::new();
    // With a passing case, trybuild runs `cargo build` instead of `cargo check`, which also reports
    // the errors that occur during monomorphization.
    cases.pass("passes/*.rs");
    cases.compile_fail("cases/*.rs");
}

/// The compiler quotes the standard library only if `rust-src` is installed.
#[test]
fn no_expected_output_refers_to_the_standard_library() {
    for entry in std::fs::read_dir("cases").unwrap() {
        let path = entry.unwrap().path();
        assert!(!std::fs::read_to_string(&path).unwrap().contains("$RUST"), "{}", path.display());
    }
}
