//! A context with no window, through EGL.

use std::ffi::{CStr, c_void};
use std::num::NonZeroU32;

use anyhow::{Context as _, Result};
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{
    ContextApi, ContextAttributes, ContextAttributesBuilder, GlProfile, PossiblyCurrentContext,
    Version,
};
use glutin::display::Display;
use glutin::prelude::*;
use glutin::surface::{PbufferSurface, Surface, SurfaceAttributesBuilder};
use instancing_core::Context;

/// The minimum version of a context. Mesa gives its newest version, and many GPU drivers exactly this one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Profile {
    /// GL 3.3 core.
    Core,
    /// GL 4.1 core, which has tessellation.
    Tessellation,
    /// GL 4.3 core, which has compute shaders.
    Compute,
    /// ES 3.0.
    Es,
}

impl Profile {
    /// The versions that satisfy the profile, oldest first.
    fn list_versions(self) -> &'static [(u8, u8)] {
        const DESKTOP: &[(u8, u8)] =
            &[(3, 3), (4, 0), (4, 1), (4, 2), (4, 3), (4, 4), (4, 5), (4, 6)];
        match self {
            Self::Core => DESKTOP,
            Self::Tessellation => &DESKTOP[2..],
            Self::Compute => &DESKTOP[4..],
            Self::Es => &[(3, 0), (3, 1), (3, 2)],
        }
    }

    pub(crate) fn get_minimum_version(self) -> (u8, u8) {
        self.list_versions()[0]
    }

    pub(crate) fn build_attributes(self, (major, minor): (u8, u8)) -> ContextAttributes {
        let (builder, version) =
            (ContextAttributesBuilder::new(), Some(Version::new(major, minor)));
        let builder = match self {
            Self::Es => builder.with_context_api(ContextApi::Gles(version)),
            _ => {
                builder.with_context_api(ContextApi::OpenGl(version)).with_profile(GlProfile::Core)
            }
        };
        builder.build(None)
    }
}

/// A context whose default framebuffer is off the screen.
#[derive(Debug)]
pub struct Headless {
    context: PossiblyCurrentContext,
    surface: Surface<PbufferSurface>,
    display: Display,
    size: [u32; 2],
}

/// A small desktop context, loaded. Drop the first value last.
pub fn headless() -> Result<(Headless, Context)> {
    let display = Headless::new(Profile::Core, [64, 64], 0)?;
    let gl = display.load()?;
    Ok((display, gl))
}

impl Headless {
    /// Makes it current. It has `samples` samples a pixel, or as near as the driver has.
    pub fn new(profile: Profile, size: [u32; 2], samples: u8) -> Result<Self> {
        Self::with_version(profile, profile.get_minimum_version(), size, samples)
    }

    /// As [`new`](Self::new), with the newest version of the profile's API that the driver has.
    pub fn with_newest_version(profile: Profile, size: [u32; 2]) -> Result<Self> {
        let mut newer_versions = profile.list_versions()[1..].iter().rev();
        newer_versions
            .find_map(|&version| Self::with_version(profile, version, size, 0).ok())
            .map_or_else(|| Self::new(profile, size, 0), Ok)
    }

    fn with_version(
        profile: Profile,
        version: (u8, u8),
        size: [u32; 2],
        samples: u8,
    ) -> Result<Self> {
        let display = display().context("EGL has no device: `scripts/setup` installs Mesa")?;
        let template = ConfigTemplateBuilder::new()
            .with_surface_type(ConfigSurfaceTypes::PBUFFER)
            .with_api(if profile == Profile::Es { Api::GLES3 } else { Api::OPENGL })
            .with_depth_size(24);
        let [width, height] = size.map(|side| NonZeroU32::new(side).unwrap_or(NonZeroU32::MIN));
        // SAFETY: no native window or pixmap is involved.
        let (context, surface) = unsafe {
            let configs =
                display.find_configs(template.build())?.filter(|config| config.alpha_size() == 8);
            let config = configs
                .min_by_key(|config| config.num_samples().abs_diff(samples))
                .context("EGL has no RGBA8 configuration")?;
            let surface = SurfaceAttributesBuilder::<PbufferSurface>::new().build(width, height);
            (
                display.create_context(&config, &profile.build_attributes(version))?,
                display.create_pbuffer_surface(&config, &surface)?,
            )
        };
        Ok(Self { context: context.make_current(&surface)?, surface, display, size })
    }

    /// Makes it current again, after another context was.
    pub fn make_current(&self) -> Result<()> {
        Ok(self.context.make_current(&self.surface)?)
    }

    /// Finds a GL function.
    pub fn proc_address(&self, name: &CStr) -> *const c_void {
        self.display.get_proc_address(name)
    }

    /// Wraps it for the library, and loads the `gl` crate. Keep `self` current while the result or its
    /// objects exist.
    pub fn load(&self) -> Result<Context> {
        // SAFETY: every program here keeps its context current, on one thread.
        Ok(unsafe { Context::from_loader(|name| self.proc_address(name)) }?)
    }

    /// The RGBA pixels of the default framebuffer, top row first. The `gl` crate must be loaded.
    pub fn pixels(&self) -> Vec<[u8; 4]> {
        let [width, height] = self.size.map(|side| side as usize);
        let mut pixels = vec![[0; 4]; width * height];
        // SAFETY: the context is current, and `pixels` has room for them all.
        unsafe {
            gl::ReadPixels(
                0,
                0,
                width as i32,
                height as i32,
                gl::RGBA,
                gl::UNSIGNED_BYTE,
                pixels.as_mut_ptr().cast(),
            )
        };
        pixels.rchunks(width).flatten().copied().collect()
    }
}

#[cfg(not(target_vendor = "apple"))]
fn display() -> Option<Display> {
    use glutin::api::egl;
    // SAFETY: no native display is involved.
    let open = |device| unsafe { egl::display::Display::with_device(&device, None) }.ok();
    // Mesa does not apply this variable to a device that is asked for by name.
    let in_software = std::env::var_os("LIBGL_ALWAYS_SOFTWARE").is_some();
    let Ok(devices) = egl::device::Device::query_devices() else {
        // ANGLE lists no devices. This handle is how glutin asks for EGL's default display.
        let default = raw_window_handle::XlibDisplayHandle::new(None, 0).into();
        // SAFETY: the handle points to nothing.
        return unsafe { egl::display::Display::new(default) }.ok().map(Display::Egl);
    };
    devices
        .filter(|device| !in_software || device.extensions().contains("EGL_MESA_device_software"))
        .find_map(open)
        .map(Display::Egl)
}

#[cfg(target_vendor = "apple")]
fn display() -> Option<Display> {
    None
}
