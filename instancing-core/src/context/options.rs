//! The user's choices for a context.

use crate::backend::workarounds::Workaround;
use crate::backend::{RawFunctions, WebglMultiDraw};

/// An optional GL feature that the library uses where the context has it. Each is a field of
/// [`Capabilities`](crate::Capabilities).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FastPath {
    /// A base vertex as an argument of the draw call.
    BaseVertex,
    /// A base instance as an argument of the draw call.
    BaseInstance,
    /// `glBindVertexBuffer`, which sets all of a buffer's attribute pointers in one call.
    AttributeBinding,
    /// A list of draws in one call.
    MultiDrawIndirect,
    /// Streams that write directly into a persistently mapped buffer.
    PersistentMapping,
    /// In a browser, a list of fetched draws in few calls.
    WebglMultiDraw,
}

impl FastPath {
    /// Every fast path, to disable them all when you suspect the driver.
    pub const ALL: &[Self] = &[
        Self::BaseVertex,
        Self::BaseInstance,
        Self::AttributeBinding,
        Self::MultiDrawIndirect,
        Self::PersistentMapping,
        Self::WebglMultiDraw,
    ];
}

/// How a [`Context`](crate::Context) uses its driver, mostly for one with a fault that the library
/// does not know of. Draws read the same records with any options.
///
/// ```
/// use instancing_core::{Context, Error, FastPath, Options};
/// use std::ffi::{CStr, c_void};
///
/// fn wrap_without_mapping(loader: impl Fn(&CStr) -> *const c_void) -> Result<Context, Error> {
///     let options = Options::new().without(FastPath::PersistentMapping);
///     // SAFETY: the GL context is current, and stays so.
///     unsafe { Context::from_loader_with(loader, &options) }
/// }
/// # let (display, _) = stage::headless().unwrap();
/// # let gl = wrap_without_mapping(|name| display.proc_address(name)).unwrap();
/// # assert!(!gl.capabilities().persistent_mapping);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) disabled: Vec<FastPath>,
    pub(super) forced: Vec<Workaround>,
    #[allow(dead_code, reason = "only glow's constructors read it")]
    pub(super) raw_functions: RawFunctions,
    #[allow(dead_code, reason = "only glow's constructors read it")]
    pub(super) webgl_multi_draw: Option<WebglMultiDraw>,
}

impl Options {
    /// Every fast path that the context has, and the workarounds that its driver is known to need.
    pub fn new() -> Self {
        Self::default()
    }

    /// Disables `fast_path`.
    pub fn without(mut self, fast_path: FastPath) -> Self {
        self.disabled.push(fast_path);
        self
    }

    /// Enables `workaround` on any driver.
    pub fn with(mut self, workaround: Workaround) -> Self {
        self.forced.push(workaround);
        self
    }

    /// Gives a native glow context the functions that glow lacks: multi-draw indirect, primitive
    /// restart on every GL 3.3 context, and the reflection of storage blocks and work group sizes.
    ///
    /// # Safety
    ///
    /// `loader` returns the functions of the context that these options will be used for, or null.
    #[cfg(any(feature = "glow-017", feature = "glow-018"))]
    pub unsafe fn glow_loader(
        self,
        mut loader: impl FnMut(&std::ffi::CStr) -> *const std::ffi::c_void,
    ) -> Self {
        // SAFETY: the caller guarantees what `loader` returns.
        Self { raw_functions: unsafe { RawFunctions::load(&mut loader) }, ..self }
    }

    /// Enables `WEBGL_multi_draw` if the browser has it, for the lists of draws of a layout with
    /// `#[layout(fetch)]`. `context` is the one that the glow context wraps.
    #[cfg(all(
        target_family = "wasm",
        not(target_os = "emscripten"),
        any(feature = "glow-017", feature = "glow-018")
    ))]
    pub fn webgl_context(self, context: &web_sys::WebGl2RenderingContext) -> Self {
        Self { webgl_multi_draw: WebglMultiDraw::enable(context), ..self }
    }
}
