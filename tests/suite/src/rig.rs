//! A context under test, and the framebuffers that show what was drawn in it.

use std::rc::Rc;

use glow::{HasContext, PixelPackData};
use instancing_core::Context;

use crate::{Case, CaseStatus, Outcome};

pub struct Rig {
    pub gl: Context,
    /// For the test's own calls.
    pub glow: Rc<glow::Context>,
    pub platform: Rc<dyn Platform>,
}

/// What differs between the desktop and the browser.
pub trait Platform {
    /// Wraps the GL context, as a new `Context` each time.
    fn wrap(&self, glow: &Rc<glow::Context>) -> Context;
    /// As `wrap`, with `FastPath::WebglMultiDraw` disabled.
    fn wrap_without_multi_draw(&self, glow: &Rc<glow::Context>) -> Context {
        self.wrap(glow)
    }
    /// The number of `WEBGL_multi_draw` calls so far.
    fn get_multi_draw_count(&self) -> u32 {
        0
    }
    /// The address of a GL function. A browser has none.
    fn function(&self, _name: &std::ffi::CStr) -> *const std::ffi::c_void {
        std::ptr::null()
    }
    /// Whether a location of the bound array is enabled, and its size, stride, offset and divisor.
    fn attribute(&self, location: u32) -> [i32; 5];
    /// Takes flat outputs from each primitive's first vertex or its last, where GL has the choice.
    fn provoke_first(&self, first: bool);
}

impl Rig {
    pub fn new(glow: Rc<glow::Context>, platform: Rc<dyn Platform>) -> Self {
        Self { gl: platform.wrap(&glow), glow, platform }
    }

    /// Another `Context` on the same GL context.
    pub fn twin(&self) -> Self {
        Self::new(Rc::clone(&self.glow), Rc::clone(&self.platform))
    }

    /// Runs `case` if it applies to this context. It must raise no GL error.
    pub fn run(&self, case: Case) -> Outcome<CaseStatus> {
        if let Some(missing) = case.required.iter().find(|required| !(required.is_met)(self)) {
            return Ok(CaseStatus::Ignored { reason: format!("requires {}", missing.description) });
        }
        if let Some(present) = case.excluded.iter().find(|excluded| (excluded.is_met)(self)) {
            let reason = format!("requires a context without {}", present.description);
            return Ok(CaseStatus::Ignored { reason });
        }
        (case.function)(self)?;
        assert_eq!(unsafe { self.glow.get_error() }, glow::NO_ERROR);
        Ok(CaseStatus::Passed)
    }

    /// GL's renderer and version strings.
    pub fn driver(glow: &glow::Context) -> [String; 2] {
        [glow::RENDERER, glow::VERSION].map(|name| unsafe { glow.get_parameter_string(name) })
    }

    /// Whether the renderer names `driver`. Zink and ANGLE also name the one that they run on.
    pub fn is_on(&self, driver: &str) -> bool {
        Self::driver(&self.glow)[0].contains(driver)
    }

    /// The colours that `draw` leaves on a clear background.
    pub fn picture(&self, draw: impl FnOnce() -> Outcome) -> Outcome<Picture> {
        self.render(200, [glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE], draw).map(Picture)
    }

    /// The `uvec4` outputs that `draw` leaves in 64 by 64 pixels of zeros.
    pub fn words(&self, draw: impl FnOnce() -> Outcome) -> Outcome<Vec<[u32; 4]>> {
        self.render(64, [glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT], draw)
    }

    fn render<P: bytemuck::Pod>(
        &self,
        side: i32,
        [storage, format, ty]: [u32; 3],
        draw: impl FnOnce() -> Outcome,
    ) -> Outcome<Vec<P>> {
        use glow::{COLOR, COLOR_ATTACHMENT0, FRAMEBUFFER, RENDERBUFFER};
        let (gl, mut pixels) = (&self.glow, vec![P::zeroed(); (side * side) as usize]);
        unsafe {
            let (frame, image) =
                (gl.create_framebuffer().unwrap(), gl.create_renderbuffer().unwrap());
            gl.bind_renderbuffer(RENDERBUFFER, Some(image));
            gl.renderbuffer_storage(RENDERBUFFER, storage, side, side);
            gl.bind_framebuffer(FRAMEBUFFER, Some(frame));
            gl.framebuffer_renderbuffer(FRAMEBUFFER, COLOR_ATTACHMENT0, RENDERBUFFER, Some(image));
            gl.viewport(0, 0, side, side);
            match format {
                glow::RGBA => gl.clear_buffer_f32_slice(COLOR, 0, &[0.0; 4]),
                _ => gl.clear_buffer_u32_slice(COLOR, 0, &[0; 4]),
            }
            let outcome = draw();
            let bytes = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut pixels)));
            gl.read_pixels(0, 0, side, side, format, ty, bytes);
            gl.delete_framebuffer(frame);
            gl.delete_renderbuffer(image);
            outcome.map(|()| pixels)
        }
    }
}

#[derive(PartialEq)]
pub struct Picture(Vec<[u8; 4]>);

impl Picture {
    /// The pixel at these clip coordinates.
    pub fn at(&self, x: f32, y: f32) -> [u8; 4] {
        let [column, row] = [x, y].map(|clip| ((clip + 1.0) * 100.0) as usize);
        self.0[row * 200 + column]
    }

    pub fn is_drawn_at(&self, x: f32, y: f32) -> bool {
        self.at(x, y) != [0; 4]
    }
}
