//! Ownership of GL objects.

use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Device;
use crate::backend::{Backend, Handle};
use crate::error::{Error, error};

/// Identifies an object in caches. GL reuses the names of deleted objects, and ids never repeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ObjectId(u64);

impl ObjectId {
    /// No object has it.
    pub(super) const NONE: Self = Self(0);

    pub(crate) fn generate() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A GL object, which is deleted on drop unless the context is abandoned.
pub(crate) struct Owned<H: Handle> {
    pub(crate) device: Rc<Device>,
    pub(crate) handle: H,
    pub(crate) id: ObjectId,
    /// The user created the object, and deletes it.
    pub(crate) is_borrowed: bool,
}

impl<H: Handle> Owned<H> {
    /// `create` is the GL function that creates the object.
    pub(crate) fn create(
        device: &Rc<Device>,
        create: impl FnOnce(&Backend) -> Option<H>,
    ) -> Result<Self, Error> {
        let handle = create(device.checked_backend()?).ok_or_else(creation_error::<H>)?;
        Ok(Self { device: Rc::clone(device), handle, id: ObjectId::generate(), is_borrowed: false })
    }

    pub(crate) fn borrow_from_user(device: &Rc<Device>, handle: H) -> Self {
        Self { device: Rc::clone(device), handle, id: ObjectId::generate(), is_borrowed: true }
    }
}

pub(super) fn creation_error<H: Handle>() -> Error {
    error!(
        Allocation,
        "GL could not create a {}: check that the context is current and has free memory",
        H::KIND
    )
}

impl<H: Handle> Drop for Owned<H> {
    fn drop(&mut self) {
        if let Some(gl) = self.device.backend_unless_abandoned().filter(|_| !self.is_borrowed) {
            // SAFETY: `create` made the object, and only this drop deletes it.
            unsafe { self.handle.delete(gl) };
        }
    }
}

/// Defines the methods that give an object's handle to the user's own GL code.
macro_rules! handle_getters {
    ($(#[$note:meta])* $glow_trait:ident, |$this:ident| $handle:expr) => {
        /// Its GL name, for your own calls, which must meet the
        /// [safety requirements](crate::Context#safety-requirements).
        $(#[$note])*
        #[cfg(not(all(target_family = "wasm", not(target_os = "emscripten"))))]
        #[must_use]
        pub fn id(&self) -> u32 {
            let $this = self;
            $handle.id()
        }

        /// Its handle in glow, for your own calls, which must meet the
        /// [safety requirements](crate::Context#safety-requirements).
        $(#[$note])*
        #[cfg(any(feature = "glow-017", feature = "glow-018"))]
        #[must_use]
        pub fn glow_handle<H: crate::backend::glow_interop::$glow_trait>(&self) -> H {
            let $this = self;
            H::from_handle($handle)
        }
    };
}

pub(crate) use handle_getters;
