//! The same covers twice: as the derive sets them up, and with the divisors forgotten.

#![cfg(target_family = "wasm")]

pub mod city_view;
#[path = "../../covers/scene.rs"]
mod scene;
pub mod sprites;

use std::rc::Rc;

use glow::HasContext;
use instancing_core::{Context, VertexLayout};
use scene::{Cover, Covers};
use wasm_bindgen::prelude::*;

/// Everything that lives in one WebGL2 context. The page makes a new one after a loss.
#[wasm_bindgen]
pub struct Page {
    glow: Rc<glow::Context>,
    gl: Context,
    covers: Covers,
    by_hand: glow::VertexArray,
    _buffers: scene::Buffers,
}

#[wasm_bindgen]
impl Page {
    #[wasm_bindgen(constructor)]
    pub fn new(webgl: web_sys::WebGl2RenderingContext) -> Result<Self, JsError> {
        let glow = Rc::new(glow::Context::from_webgl2_context(webgl));
        // SAFETY: a WebGL context is always current, and the raw calls below run between passes.
        let gl = unsafe { Context::from_glow(Rc::clone(&glow)) }?;
        let buffers = scene::buffers(&gl)?;
        let inputs = [
            (buffers.0.glow_handle(), 2),
            (buffers.1.glow_handle(), 3),
            (buffers.2.glow_handle(), 3),
        ];
        // SAFETY: these calls only read the library's buffers.
        let by_hand = unsafe {
            let array = glow.create_vertex_array().map_err(|cause| JsError::new(&cause))?;
            glow.bind_vertex_array(Some(array));
            for (location, (buffer, size)) in (0..).zip(inputs) {
                glow.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
                glow.enable_vertex_attrib_array(location);
                glow.vertex_attrib_pointer_f32(location, size, glow::FLOAT, false, 0, 0);
                // The bug: no `vertex_attrib_divisor(location, 1)` for the last two.
            }
            array
        };
        Ok(Self { covers: Covers::new(&gl)?, glow, gl, by_hand, _buffers: buffers })
    }

    /// Draws both halves, each `side` pixels square.
    pub fn draw(&self, seconds: f32, side: i32) -> Result<(), JsError> {
        let glow = &self.glow;
        // SAFETY: no pass is open during the raw calls, and each buffer has the 4 records that they read.
        unsafe {
            glow.clear_color(0.07, 0.08, 0.11, 1.0);
            glow.clear(glow::COLOR_BUFFER_BIT);
            glow.viewport(0, 0, side, side);
            self.covers.draw(seconds)?;

            glow.viewport(side, 0, side, side);
            glow.use_program(Some(self.covers.program.glow_handle()));
            glow.bind_vertex_array(Some(self.by_hand));
            glow.draw_arrays_instanced(glow::TRIANGLE_STRIP, 0, 4, 60);
        }
        Ok(())
    }

    /// For `webglcontextlost`: drops everything without touching the context.
    pub fn lose(self) {
        self.gl.abandon();
    }
}

/// The declarations that the derive generated.
#[wasm_bindgen]
pub fn glsl() -> String {
    Cover::GLSL.to_owned()
}
