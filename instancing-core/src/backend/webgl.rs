//! `WEBGL_multi_draw`. glow lacks it, and keeps the page's context private.

use web_sys::wasm_bindgen::JsCast;

use super::{Backend, WEBGL_MULTI_DRAW_CAPACITY, consts};
use crate::error::{Error, error};

#[derive(Clone, Debug)]
pub(crate) struct WebglMultiDraw {
    context: web_sys::WebGl2RenderingContext,
    extension: web_sys::WebglMultiDraw,
}

impl WebglMultiDraw {
    /// Enables the extension, if the browser has it.
    pub(crate) fn enable(context: &web_sys::WebGl2RenderingContext) -> Option<Self> {
        let extension = context.get_extension("WEBGL_multi_draw").ok()??.unchecked_into();
        Some(Self { context: context.clone(), extension })
    }

    /// Checks that `gl` wraps the same context, and enables the extension again, since a restored
    /// context has lost it.
    pub(crate) fn enable_for(&self, gl: &Backend) -> Result<Option<Self>, Error> {
        let set_dither = |is_enabled| match is_enabled {
            true => gl.enable(consts::DITHER),
            false => gl.disable(consts::DITHER),
        };
        let (saved, before) =
            (gl.is_enabled(consts::DITHER), self.context.is_enabled(consts::DITHER));
        set_dither(!saved);
        let is_same_context = self.context.is_enabled(consts::DITHER) != before;
        set_dither(saved);
        if !is_same_context && !self.context.is_context_lost() {
            return Err(error!(
                Foreign,
                "`Options::webgl_context` was given another canvas's context: pass the one that the glow context wraps"
            ));
        }
        Ok(Self::enable(&self.context))
    }

    /// Makes one call. Each of `draws` is its `gl_DrawID`, in ascending order, and its first vertex
    /// or index byte offset, its count and its instance count. Any other ID gets an empty draw.
    pub(crate) fn draw(
        &self,
        mode: u32,
        index_type: Option<u32>,
        draws: impl Iterator<Item = (u32, [u32; 3])>,
    ) {
        let [starts, counts, instances] = &mut [[0; WEBGL_MULTI_DRAW_CAPACITY as usize]; 3];
        let mut len = 0;
        for (draw_id, arguments) in draws {
            let id = draw_id as usize;
            [starts[id], counts[id], instances[id]] = arguments.map(u32::cast_signed);
            len = draw_id.cast_signed() + 1;
        }
        match index_type {
            None => self
                .extension
                .multi_draw_arrays_instanced_webgl_with_i32_array_and_i32_array_and_i32_array(
                    mode, starts, 0, counts, 0, instances, 0, len,
                ),
            Some(ty) => self
                .extension
                .multi_draw_elements_instanced_webgl_with_i32_array_and_i32_array_and_i32_array(
                    mode, counts, 0, ty, starts, 0, instances, 0, len,
                ),
        }
    }
}
