//! The public traits for glow's types. The glow adapter implements them for each enabled version.
//!
//! Other crates cannot name the types in the hidden methods, and so cannot implement the traits.

use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use super::functions::{ByteOffset, Convert};
use super::{Backend, BufferHandle, ProgramHandle, RawFunctions, VertexArrayHandle};

/// An `Arc<glow::Context>` or an `Rc<glow::Context>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shared glow context",
    note = "pass an `Arc<glow::Context>` or an `Rc<glow::Context>`, and enable the feature for its version: `glow-017` or `glow-018`"
)]
pub trait GlowContext {
    /// # Safety
    ///
    /// The context is current whenever the result is used, and `raw` was loaded from it.
    #[doc(hidden)]
    unsafe fn into_backend(self, raw: RawFunctions) -> Backend;
}

macro_rules! handle_traits {
    ($($(#[$doc:meta])* $name:ident: $handle:ident;)*) => {$(
        $(#[$doc])*
        pub trait $name {
            #[doc(hidden)]
            fn from_handle(handle: $handle) -> Self;
            #[doc(hidden)]
            fn into_handle(self) -> Option<$handle>;
        }
    )*};
}

handle_traits! {
    /// `glow::Buffer`
    GlowBuffer: BufferHandle;
    /// `glow::VertexArray`
    GlowVertexArray: VertexArrayHandle;
    /// `glow::Program`
    GlowProgram: ProgramHandle;
}

pub(super) enum Shared<T> {
    Arc(Arc<T>),
    Rc(Rc<T>),
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Arc(value) => value,
            Self::Rc(value) => value,
        }
    }
}

impl Convert<i32> for ByteOffset {
    fn convert(self) -> i32 {
        self.0 as i32
    }
}
