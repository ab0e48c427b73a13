//! The tests that draw. Each case gets a fresh context, and reads back what the shader received.
//! `tests/native` runs them on every tier and back end, and the package `browser` in Chromium.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a GL call on the rig's context")]

mod cases;
pub mod fixtures;
pub mod probe;
pub mod requirements;
mod rig;
#[cfg(target_family = "wasm")]
pub mod web;

pub use cases::all;
use requirements::Requirement;
pub use rig::{Picture, Platform, Rig};

/// What a case returns.
pub type Outcome<T = ()> = Result<T, instancing_core::Error>;

/// A test, and the contexts that it applies to.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub function: fn(&Rig) -> Outcome,
    /// The case is ignored unless the context meets all of these.
    pub required: &'static [Requirement],
    /// The case is ignored if the context meets any of these.
    pub excluded: &'static [Requirement],
}

/// The result of a case that did not fail.
pub enum CaseStatus {
    Passed,
    Ignored { reason: String },
}

/// Lists a module's cases as its `CASES`. An entry is a function's name, then any number of
/// `if REQUIREMENT`, then any number of `unless REQUIREMENT`. Each names a constant of
/// [`requirements`] or of the calling module.
#[macro_export]
macro_rules! cases {
    ($($case:ident $(if $required:ident)* $(unless $excluded:ident)*),* $(,)?) => {
        pub(crate) const CASES: &[$crate::Case] = {
            #[allow(unused_imports, reason = "a module's cases may have no requirements")]
            use $crate::requirements::*;
            &[$($crate::Case {
                name: concat!(module_path!(), "::", stringify!($case)),
                function: $case,
                required: &[$($required),*],
                excluded: &[$($excluded),*],
            }),*]
        };
    };
}

/// Asserts that a call was refused, with a message that has each of `words`.
#[track_caller]
pub fn refused<T>(result: Outcome<T>, kind: instancing_core::ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("it was not refused, for {words:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(format!("{error:?}").contains(word), "no {word:?} in: {error}");
    }
}
