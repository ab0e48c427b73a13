//! The city of examples/city on a canvas.

use std::rc::Rc;

use city::{Camera, City};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct CityView {
    city: City,
    /// The camera of the last frame, which is the one that the user clicks on.
    camera: Option<Camera>,
}

#[wasm_bindgen]
impl CityView {
    #[wasm_bindgen(constructor)]
    pub fn new(webgl: web_sys::WebGl2RenderingContext, count: usize) -> Result<Self, JsError> {
        let glow = Rc::new(glow::Context::from_webgl2_context(webgl));
        // SAFETY: a WebGL context is always current.
        let city = unsafe { City::new(glow, count) }.map_err(convert_error)?;
        Ok(Self { city, camera: None })
    }

    /// Returns the frame's statistics as text.
    #[wasm_bindgen(js_name = drawFrame)]
    pub fn draw_frame(
        &mut self,
        seconds: f32,
        yaw: f32,
        pitch: f32,
        width: u32,
        height: u32,
    ) -> Result<String, JsError> {
        let camera = self.camera.insert(Camera::new(seconds, yaw, pitch, [width, height]));
        Ok(self.city.draw_frame(camera, seconds).map_err(convert_error)?.to_string())
    }

    /// `x` and `y` are in pixels of the drawing buffer, from the top left.
    #[wasm_bindgen(js_name = handleClick)]
    pub fn handle_click(&mut self, x: f32, y: f32) -> Result<(), JsError> {
        let Some(camera) = &self.camera else { return Ok(()) };
        self.city.handle_click(camera, [x, y]).map_err(convert_error)
    }
}

fn convert_error(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}
