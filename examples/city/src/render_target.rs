//! Offscreen framebuffers, which the library leaves to the application.

use std::rc::Rc;

use anyhow::{Error, Result};
use glam::UVec2;
use glow::HasContext;

pub(crate) struct RenderTarget {
    glow: Rc<glow::Context>,
    pub(crate) framebuffer: glow::Framebuffer,
    pub(crate) size: UVec2,
    textures: Vec<glow::Texture>,
}

impl RenderTarget {
    pub(crate) fn new(glow: &Rc<glow::Context>, size: UVec2) -> Result<Self> {
        // SAFETY: the caller of `City::new` keeps the context current.
        let framebuffer = unsafe { glow.create_framebuffer() }.map_err(Error::msg)?;
        Ok(Self { glow: Rc::clone(glow), framebuffer, size, textures: Vec::new() })
    }

    /// Attaches a depth texture for a `sampler2DShadow`, and leaves it bound to `texture_unit`.
    pub(crate) fn with_depth(self, texture_unit: i32) -> Result<Self> {
        let target =
            self.with_texture(glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT24, texture_unit)?;
        let mode = glow::COMPARE_REF_TO_TEXTURE as i32;
        // SAFETY: the context is current.
        unsafe {
            target.glow.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_COMPARE_MODE, mode)
        };
        Ok(target)
    }

    /// Attaches a colour texture, and leaves it bound to `texture_unit`. Call it after `with_depth`.
    pub(crate) fn with_color(self, texture_unit: i32) -> Result<Self> {
        self.with_texture(glow::COLOR_ATTACHMENT0, glow::RGBA8, texture_unit)
    }

    fn with_texture(mut self, attachment: u32, format: u32, texture_unit: i32) -> Result<Self> {
        let (glow, size) = (&self.glow, self.size.as_ivec2());
        let (pixel_format, pixel_type, draw_buffer) = match attachment {
            glow::DEPTH_ATTACHMENT => (glow::DEPTH_COMPONENT, glow::UNSIGNED_INT, glow::NONE),
            _ => (glow::RGBA, glow::UNSIGNED_BYTE, attachment),
        };
        // SAFETY: the context is current, and no pixel data is passed.
        unsafe {
            let texture = glow.create_texture().map_err(Error::msg)?;
            self.textures.push(texture);
            glow.active_texture(glow::TEXTURE0 + texture_unit as u32);
            glow.bind_texture(glow::TEXTURE_2D, Some(texture));
            let (target, no_pixels) = (glow::TEXTURE_2D, glow::PixelUnpackData::Slice(None));
            glow.tex_image_2d(
                target,
                0,
                format as i32,
                size.x,
                size.y,
                0,
                pixel_format,
                pixel_type,
                no_pixels,
            );
            for (parameter, value) in [
                (glow::TEXTURE_MIN_FILTER, glow::LINEAR),
                (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
                (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
            ] {
                glow.tex_parameter_i32(target, parameter, value as i32);
            }
            glow.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer));
            glow.framebuffer_texture_2d(glow::FRAMEBUFFER, attachment, target, Some(texture), 0);
            // Before GL 4.1, a framebuffer is incomplete if these name a missing attachment.
            glow.draw_buffers(&[draw_buffer]);
            glow.read_buffer(draw_buffer);
            glow.bind_framebuffer(glow::FRAMEBUFFER, None);
        }
        Ok(self)
    }
}

impl Drop for RenderTarget {
    fn drop(&mut self) {
        // SAFETY: the context is current, and this target owns the objects.
        unsafe {
            self.glow.delete_framebuffer(self.framebuffer);
            self.textures.iter().for_each(|&texture| self.glow.delete_texture(texture));
        }
    }
}
