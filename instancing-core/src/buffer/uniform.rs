//! A uniform buffer that holds one value.

use std::alloc::Layout;
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use super::{RawBuffer, StreamingBuffer};
use crate::backend::consts;
use crate::context::{Api, Context};
use crate::error::{Error, error};
use crate::layout::UniformBlock;
use crate::layout::bytes::WriteOnlyBytes;

/// One value of a [`UniformBlock`], which any number of programs can read. It can be rewritten
/// between any two draws, without waiting for those that read the previous value.
///
/// Until its first [`write`](Self::write) it has no ring buffer, so each material may have one.
///
/// ```
/// use instancing_core::glsl::Headers;
/// use instancing_core::{Block, Context, Error, Program, Shaders, UniformBlock};
///
/// #[derive(UniformBlock)]
/// struct Camera {
///     eye: [f32; 3],
///     zoom: f32,
/// }
///
/// fn attach_camera(gl: &Context) -> Result<(), Error> {
///     let vertex = "#include <camera.glsl>
///                   void main() { gl_Position = vec4(eye * zoom, 1); }";
///     let headers = Headers::new().add_block::<Camera>("camera.glsl");
///     let program = Program::<()>::link(gl, &Shaders::new(vertex, "void main() {}").headers(headers))?;
///     let mut camera = Block::new(gl, &Camera { eye: [0.0; 3], zoom: 1.0 })?;
///     program.attach("Camera", &camera)?;
///     camera.write(&Camera { eye: [0.0; 3], zoom: 2.0 })?; // the program's next draw reads this
///     Ok(())
/// }
/// # attach_camera(&stage::headless().unwrap().1).unwrap();
/// ```
pub struct Block<B> {
    /// `attach` borrows it to add the padding that a driver requires.
    pub(crate) buffer: RefCell<StreamingBuffer>,
    pub(crate) raw: Rc<RawBuffer>,
    value_type: PhantomData<fn(&B)>,
}

impl<B: UniformBlock> Block<B> {
    /// Uploads `value`.
    ///
    /// # Errors
    ///
    /// If it exceeds `GL_MAX_UNIFORM_BLOCK_SIZE`, which is at least 16 KiB, or has an `f64` before
    /// GL 4.0. Otherwise as [`write`](Self::write).
    pub fn new(gl: &Context, value: &B) -> Result<Self, Error> {
        let (name, size) = (B::STRUCT.name, B::STRUCT.size);
        let backend = gl.device().checked_backend()?;
        let capabilities = gl.capabilities();
        if B::STRUCT.has_doubles && (capabilities.api != Api::Gl || capabilities.version < (4, 0)) {
            return Err(error!(
                Unsupported,
                "`{name}` holds `f64`, which a uniform block supports from GL 4.0: request that version, or use `f32`"
            ));
        }
        let limit = backend.get_integer(consts::MAX_UNIFORM_BLOCK_SIZE).cast_unsigned();
        let Some(layout) = Layout::array::<u8>(size).ok().filter(|_| size <= limit as usize) else {
            return Err(error!(
                Unsupported,
                "`{name}` takes {size} bytes in std140, and the device allows a block {limit}: \
                 split it, or use arrays of 4-vectors, since each element takes at least 16 bytes"
            ));
        };
        let alignment =
            backend.get_integer(consts::UNIFORM_BUFFER_OFFSET_ALIGNMENT).max(1) as usize;
        let buffer = StreamingBuffer::new(gl.device(), name, layout, alignment, 0)?;
        // The first value needs no ring buffer, and many blocks never get a second.
        let raw = Rc::clone(buffer.raw());
        let mut bytes = vec![0; size];
        value.write_members(WriteOnlyBytes::from(&mut bytes[..]));
        raw.replace(&bytes)?;
        Ok(Self { buffer: RefCell::new(buffer), raw, value_type: PhantomData })
    }

    /// Replaces the value for later draws and dispatches, inside or outside a pass.
    ///
    /// # Errors
    ///
    /// As [`Stream::write`](crate::Stream::write). The old value stays, unless GL runs out of
    /// memory while orphaning. Draws that read the block then fail until a write succeeds.
    #[inline]
    pub fn write(&mut self, value: &B) -> Result<(), Error> {
        let mut reservation = self.buffer.get_mut().reserve(1)?;
        value.write_members(reservation.bytes());
        reservation.commit(1)
    }
}

impl<B> fmt::Debug for Block<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Block").field(&self.raw.record_name).finish()
    }
}
