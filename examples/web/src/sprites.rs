//! The sprites, timed with attributes and with `#[layout(fetch)]`.

#[path = "../../sprites/scene.rs"]
mod scene;

use std::rc::Rc;

use glow::{HasContext, PixelPackData};
use instancing_core::Context;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

#[wasm_bindgen]
pub struct Sprites {
    glow: Rc<glow::Context>,
    galaxy: scene::Galaxy,
}

#[wasm_bindgen]
impl Sprites {
    #[wasm_bindgen(constructor)]
    pub fn new(webgl: web_sys::WebGl2RenderingContext, count: usize) -> Result<Self, JsError> {
        let glow = Rc::new(glow::Context::from_webgl2_context(webgl));
        // SAFETY: a WebGL context is always current, and the raw calls below run between passes.
        let gl = unsafe { Context::from_glow(Rc::clone(&glow)) }?;
        Ok(Self { galaxy: scene::Galaxy::new(&gl, count)?, glow })
    }

    /// Draws a frame one way, and gives the times of both.
    pub fn draw(&mut self, fetches: bool, seconds: f32) -> Result<String, JsError> {
        let glow = &self.glow;
        // SAFETY: the context is current.
        unsafe {
            glow.clear_color(0.07, 0.08, 0.11, 1.0);
            glow.clear(glow::COLOR_BUFFER_BIT);
        }
        // A browser's `finish` does not wait, and reading a pixel does.
        let finish = || {
            let pixel = PixelPackData::Slice(Some(&mut [0; 4]));
            // SAFETY: the context is current.
            unsafe { glow.read_pixels(0, 0, 1, 1, glow::RGBA, glow::UNSIGNED_BYTE, pixel) };
            now()
        };
        self.galaxy.draw(fetches, seconds, finish)?;
        Ok(self.galaxy.report())
    }
}
