//! The GL functions that the runtime calls, through the `gl` crate or glow.
//!
//! [`functions`] declares each one. The adapters implement only those whose signatures differ
//! between the two crates, and [`raw_functions`] loads those that glow lacks.

#![cfg_attr(
    not(any(feature = "glow-017", feature = "glow-018")),
    allow(unreachable_pub, reason = "only glow's traits expose `Backend` and the handles")
)]

pub(crate) mod consts;
mod functions;
#[cfg(feature = "gl")]
mod gl_adapter;
#[cfg(any(feature = "glow-017", feature = "glow-018"))]
pub(crate) mod glow_interop;
mod handles;
mod pointer;
mod raw_functions;
mod reflection;
pub(crate) mod workarounds;

// The glow adapter is compiled once for each version of glow.
#[cfg(feature = "glow-017")]
#[path = "."]
mod glow_017 {
    use ::glow017 as glow;

    use super::Adapter::Glow017 as AdapterVariant;
    #[path = "glow_adapter.rs"]
    pub(super) mod adapter;
}

#[cfg(feature = "glow-018")]
#[path = "."]
mod glow_018 {
    use ::glow018 as glow;

    use super::Adapter::Glow018 as AdapterVariant;
    #[allow(clippy::duplicate_mod, reason = "`glow` is another crate here")]
    #[path = "glow_adapter.rs"]
    pub(super) mod adapter;
}

cfg_select! {
    all(
        target_family = "wasm",
        not(target_os = "emscripten"),
        any(feature = "glow-017", feature = "glow-018")
    ) => {
        mod webgl;
        pub(crate) use webgl::WebglMultiDraw;
    }
    _ => {
        /// Uninhabited outside a browser.
        #[derive(Clone, Debug)]
        pub(crate) enum WebglMultiDraw {}

        impl WebglMultiDraw {
            #[allow(dead_code, reason = "only glow's constructors call it")]
            pub(crate) fn enable_for(&self, _: &Backend) -> Result<Option<Self>, crate::error::Error> {
                match *self {}
            }

            pub(crate) fn draw(&self, _: u32, _: Option<u32>, _: impl Iterator) {}
        }
    }
}

/// The number of draws in one call of `WEBGL_multi_draw`, whose arguments are on the stack.
pub(crate) const WEBGL_MULTI_DRAW_CAPACITY: u32 = 1024;

pub(crate) use functions::{ByteOffset, FunctionGroup};
#[cfg(feature = "gl")]
pub(crate) use gl_adapter::load_gl_crate;
pub(crate) use handles::{
    BufferHandle, FenceHandle, Handle, ProgramHandle, ShaderHandle, TextureHandle, UniformLocation,
    VertexArrayHandle,
};
pub(crate) use pointer::AttributePointer;
pub(crate) use raw_functions::RawFunctions;
pub(crate) use reflection::{ActiveVariable, clamp_count};

/// GL's functions. Its creator guarantees that the context is current whenever it is used.
#[allow(missing_debug_implementations, reason = "other crates cannot name it")]
pub struct Backend {
    adapter: Adapter,
    /// The groups whose functions are all available.
    groups: Vec<FunctionGroup>,
    raw: RawFunctions,
    pub(crate) webgl_multi_draw: Option<WebglMultiDraw>,
}

enum Adapter {
    #[cfg(feature = "gl")]
    Gl,
    #[cfg(feature = "glow-017")]
    Glow017(glow_interop::Shared<glow017::Context>),
    #[cfg(feature = "glow-018")]
    Glow018(glow_interop::Shared<glow018::Context>),
}

impl Backend {
    fn new(adapter: Adapter, mut groups: Vec<FunctionGroup>, raw: RawFunctions) -> Self {
        groups.extend(raw.get_groups());
        Self { adapter, groups, raw, webgl_multi_draw: None }
    }

    /// Whether the functions of `group` can be called. The context must also support them.
    pub(crate) fn has_functions(&self, group: FunctionGroup) -> bool {
        self.groups.contains(&group)
    }
}
