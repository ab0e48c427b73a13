//! The user's GL context: its capabilities, its cached bindings, and the objects created in it.
//!
//! Later modules reach GL only through a [`Device`], which gives out the back end until the
//! context is abandoned, or a browser is found to have lost it.

mod capabilities;
mod device;
mod object;
mod options;
mod state_cache;

use std::fmt;
use std::rc::Rc;

pub use capabilities::{Api, Capabilities};
pub(crate) use device::Device;
pub(crate) use object::{ObjectId, Owned, handle_getters};
pub use options::{FastPath, Options};

use crate::backend::workarounds::Workaround;
use crate::error::Error;

/// A wrapper of your GL context: GL 3.3, ES 3.0, WebGL2 or later. Clones are the same
/// context. It and its objects stay on the thread that made them.
///
/// ```
/// use instancing_core::{Context, Error};
/// use std::ffi::{CStr, c_void};
///
/// fn wrap_context(get_proc_address: impl Fn(&CStr) -> *const c_void) -> Result<Context, Error> {
///     // SAFETY: the GL context is current, and stays so.
///     unsafe { Context::from_loader(get_proc_address) }
/// }
/// # let (display, _) = stage::headless().unwrap();
/// # assert!(wrap_context(|name| display.proc_address(name)).unwrap().capabilities().max_locations >= 16);
/// ```
///
/// # Safety requirements
///
/// - The GL context is current whenever this value or its objects are used or dropped, until
///   [`abandon`](Self::abandon). Even then, you do not destroy it from inside a closure or an
///   iterator that a write is running, since that may hold mapped memory.
/// - While a [`Pass`](crate::Pass) is open, your own GL calls leave the program, the vertex array
///   binding and the vertex array's state (pointers, divisors, the element buffer) alone. Another
///   `Context` that wraps the same GL context counts as your own calls: clone this one instead.
/// - Your own GL calls never alter or delete this library's objects, except that they may write
///   the contents of a [`Buffer`](crate::Buffer).
/// - Your own GLSL keeps its array indices in bounds, unless the context has robust buffer access.
///   The library checks vertex inputs and generated functions, and cannot check your code.
///
/// # The GL state that it changes
///
#[doc = include_str!("../state.md")]
#[derive(Clone)]
pub struct Context {
    device: Rc<Device>,
}

impl Context {
    /// Wraps the current context through the `gl` crate. It loads that crate, so your own `gl::`
    /// calls work too.
    ///
    /// # Errors
    ///
    /// If no context is current, or it is older than GL 3.3 or ES 3.0. Nothing is loaded then.
    ///
    /// # Safety
    ///
    /// `loader` returns the context's functions, or null, and you meet [the requirements
    /// above](Self#safety-requirements). The `gl` crate's pointers are process-wide,
    /// so all contexts made this way share their entry points, and none is made during another
    /// thread's GL call.
    #[cfg(feature = "gl")]
    pub unsafe fn from_loader(
        loader: impl FnMut(&std::ffi::CStr) -> *const std::ffi::c_void,
    ) -> Result<Self, Error> {
        // SAFETY: the caller meets the same requirements.
        unsafe { Self::from_loader_with(loader, &Options::new()) }
    }

    /// As [`from_loader`](Self::from_loader), with [`Options`].
    ///
    /// # Errors
    ///
    /// As `from_loader`.
    ///
    /// # Safety
    ///
    /// As `from_loader`.
    #[cfg(feature = "gl")]
    pub unsafe fn from_loader_with(
        mut loader: impl FnMut(&std::ffi::CStr) -> *const std::ffi::c_void,
        options: &Options,
    ) -> Result<Self, Error> {
        let check_version = |version: &str| capabilities::parse_version(version).map(drop);
        // SAFETY: the caller guarantees what `loader` returns, and keeps the context current.
        let backend = unsafe { crate::backend::load_gl_crate(&mut loader, check_version) }?;
        Ok(Self { device: Device::new(backend, options)? })
    }

    /// Wraps the context behind an `Arc<glow::Context>` or an `Rc<glow::Context>`.
    ///
    /// # Errors
    ///
    /// If the context is not current, or is lost, or is older than GL 3.3, ES 3.0 or WebGL2.
    ///
    /// # Safety
    ///
    /// You meet [the requirements above](Self#safety-requirements).
    #[cfg(any(feature = "glow-017", feature = "glow-018"))]
    pub unsafe fn from_glow(
        glow: impl crate::backend::glow_interop::GlowContext,
    ) -> Result<Self, Error> {
        // SAFETY: the caller meets the same requirements.
        unsafe { Self::from_glow_with(glow, &Options::new()) }
    }

    /// As [`from_glow`](Self::from_glow), with [`Options`].
    ///
    /// # Errors
    ///
    /// As `from_glow`, and in a browser if `Options::webgl_context` is another canvas's.
    ///
    /// # Safety
    ///
    /// As `from_glow`.
    #[cfg(any(feature = "glow-017", feature = "glow-018"))]
    pub unsafe fn from_glow_with(
        glow: impl crate::backend::glow_interop::GlowContext,
        options: &Options,
    ) -> Result<Self, Error> {
        // SAFETY: the caller keeps the context current.
        let mut backend = unsafe { glow.into_backend(options.raw_functions) };
        if let Some(extension) = &options.webgl_multi_draw {
            backend.webgl_multi_draw = extension.enable_for(&backend)?;
        }
        Ok(Self { device: Device::new(backend, options)? })
    }

    /// The enabled workarounds, for a log or a bug report.
    #[must_use]
    pub fn workarounds(&self) -> Vec<Workaround> {
        Workaround::ALL
            .iter()
            .copied()
            .filter(|&workaround| self.device.uses_workaround(workaround))
            .collect()
    }

    /// Its fast paths, formats and limits.
    #[must_use]
    pub fn capabilities(&self) -> Capabilities {
        *self.device.capabilities()
    }

    /// Stops using a context that is lost or about to be destroyed. Later calls on its objects are
    /// errors, and dropping them makes no GL call.
    pub fn abandon(&self) {
        self.device.abandon();
    }

    pub(crate) fn device(&self) -> &Rc<Device> {
        &self.device
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("capabilities", self.device.capabilities())
            .field("workarounds", &self.workarounds())
            .field("is_abandoned", &self.device.backend_unless_abandoned().is_none())
            .finish()
    }
}
