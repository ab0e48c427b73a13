//! A type for each kind of GL object.

use std::num::NonZeroU64;

use super::Backend;

/// Identifies a GL object: by its name, a fence's address, or glow's key for a WebGL object.
pub(crate) trait Handle: Copy {
    /// The kind of object, for error messages.
    const KIND: &str;

    /// # Safety
    ///
    /// The object exists, and the handle is not used afterwards.
    unsafe fn delete(self, gl: &Backend);
}

macro_rules! handles {
    ($($handle:ident: $kind:literal, $delete:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(unreachable_pub, reason = "glow's traits expose some handles")]
        pub struct $handle(pub(super) NonZeroU64);

        #[allow(dead_code, reason = "a fence has no GL name, and neither has a WebGL object")]
        impl $handle {
            /// `None` for the GL name 0.
            pub(crate) fn from_id(id: u32) -> Option<Self> {
                NonZeroU64::new(id.into()).map(Self)
            }

            /// Its GL name.
            pub(crate) fn id(self) -> u32 {
                self.0.get() as u32
            }
        }

        impl Handle for $handle {
            const KIND: &str = $kind;

            #[allow(unused_unsafe, reason = "only deleting a fence is unsafe")]
            unsafe fn delete(self, gl: &Backend) {
                // SAFETY: the caller guarantees that the object exists.
                unsafe { gl.$delete(self) }
            }
        }
    )*};
}

handles! {
    BufferHandle: "buffer", delete_buffer;
    VertexArrayHandle: "vertex array", delete_vertex_array;
    TextureHandle: "texture", delete_texture;
    ShaderHandle: "shader", delete_shader;
    ProgramHandle: "program", delete_program;
    FenceHandle: "fence", delete_sync;
}

/// The location of a uniform.
#[derive(Clone)]
#[allow(dead_code, reason = "each adapter constructs one variant")]
pub(crate) enum UniformLocation {
    Index(i32),
    /// A JavaScript object, whose Rust type only glow can name.
    #[cfg(all(target_family = "wasm", not(target_os = "emscripten")))]
    Object(std::rc::Rc<dyn std::any::Any>),
}

#[allow(dead_code, reason = "WebGL's locations are not numbers")]
impl UniformLocation {
    pub(super) fn from_index(index: i32) -> Option<Self> {
        (index >= 0).then_some(Self::Index(index))
    }

    #[inline]
    pub(super) fn index(&self) -> i32 {
        match *self {
            Self::Index(index) => index,
            #[cfg(all(target_family = "wasm", not(target_os = "emscripten")))]
            Self::Object(_) => -1,
        }
    }
}
