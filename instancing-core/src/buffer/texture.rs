//! The textures through which shaders read a buffer whose layout has `#[layout(fetch)]`.
//!
//! They belong to the buffer, so all arrays that fetch from it share them. Their contents are
//! reloaded for each call of the library, since the user's own GL calls may write any buffer.

use std::ops::Range;

use super::{BufferAddress, RawBuffer, ShrinkPolicy, copy_bytes};
use crate::backend::{Backend, BufferHandle, ByteOffset, TextureHandle, consts};
use crate::context::{Api, ObjectId, Owned};
use crate::error::{Error, error};
use crate::glsl::codegen::fetch::TEXTURE_WIDTH;

/// ANGLE copies on the CPU unless the source offset is a multiple of this, so a copy into a 2D
/// texture may start up to 3 bytes early.
const COPY_ALIGNMENT: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TextureKind {
    /// A buffer texture, which reads the buffer itself.
    Buffer,
    /// A 2D texture, into which the GPU copies the records. GLSL ES 3.00 has no buffer textures.
    Copy2d,
}

/// What one sampler of a program requires of its texture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TextureConfig {
    pub(crate) kind: TextureKind,
    pub(crate) unit: u32,
    /// In bytes: a power of two, up to 16.
    texel_size: u32,
    max_texel_count: u32,
}

impl TextureConfig {
    pub(crate) fn new(gl: &Backend, kind: TextureKind, unit: u32, texel_size: usize) -> Self {
        let limit = match kind {
            TextureKind::Buffer => gl.get_integer(consts::MAX_TEXTURE_BUFFER_SIZE),
            TextureKind::Copy2d => {
                let row_count = gl.get_integer(consts::MAX_TEXTURE_SIZE);
                row_count.saturating_mul(TEXTURE_WIDTH as i32) - COPY_ALIGNMENT as i32
            }
        };
        Self { kind, unit, texel_size: texel_size as u32, max_texel_count: limit.max(0) as u32 }
    }

    /// The size of the largest texture, in bytes.
    pub(crate) fn max_size(&self) -> u64 {
        u64::from(self.max_texel_count) * u64::from(self.texel_size)
    }

    fn count_texels(&self, size: u32) -> u32 {
        size >> self.texel_size.ilog2()
    }

    /// The internal format, the format and the type of its unsigned integer texels.
    fn get_formats(&self) -> [u32; 3] {
        match self.texel_size {
            1 => [consts::R8UI, consts::RED_INTEGER, consts::UNSIGNED_BYTE],
            2 => [consts::R16UI, consts::RED_INTEGER, consts::UNSIGNED_SHORT],
            4 => [consts::R32UI, consts::RED_INTEGER, consts::UNSIGNED_INT],
            8 => [consts::RG32UI, consts::RG_INTEGER, consts::UNSIGNED_INT],
            _ => [consts::RGBA32UI, consts::RGBA_INTEGER, consts::UNSIGNED_INT],
        }
    }
}

/// A buffer's textures. It needs several if one layout fetches it twice, on two units.
#[derive(Default)]
pub(crate) struct FetchTextures(Vec<FetchTexture>);

impl FetchTextures {
    pub(crate) fn get_or_insert(&mut self, config: TextureConfig) -> &mut FetchTexture {
        let index =
            self.0.iter().position(|texture| texture.config == config).unwrap_or_else(|| {
                self.0.push(FetchTexture::new(config));
                self.0.len() - 1
            });
        &mut self.0[index]
    }
}

pub(crate) struct FetchTexture {
    config: TextureConfig,
    object: Option<Owned<TextureHandle>>,
    /// The number of texels in a 2D texture.
    capacity: u32,
    shrink_policy: ShrinkPolicy,
    /// For a buffer texture: holds a copy of records that lie past the texture's size limit.
    overflow_buffer: Option<Box<RawBuffer>>,
    /// For a buffer texture: the buffer that holds the loaded bytes, and the one that is attached.
    source: Option<BufferAddress>,
    attached_buffer: Option<ObjectId>,
    /// The bytes of the buffer's data that are loaded, and the texel at which they start.
    loaded_range: Range<u32>,
    first_texel: u32,
}

impl FetchTexture {
    fn new(config: TextureConfig) -> Self {
        Self {
            config,
            object: None,
            capacity: 0,
            shrink_policy: ShrinkPolicy::default(),
            overflow_buffer: None,
            source: None,
            attached_buffer: None,
            loaded_range: 0..0,
            first_texel: 0,
        }
    }

    /// Allocates what is needed to load up to `size` bytes of `buffer`, and unloads the texture.
    pub(crate) fn reserve(&mut self, buffer: &RawBuffer, size: u32) -> Result<(), Error> {
        let (config, device) = (self.config, &buffer.device);
        self.loaded_range = 0..0;
        let size = size + COPY_ALIGNMENT.saturating_sub(config.texel_size);
        match config.kind {
            TextureKind::Buffer => {
                if u64::from(buffer.address().offset) + buffer.size() as u64 > config.max_size() {
                    let overflow_buffer = match &mut self.overflow_buffer {
                        Some(existing) => existing,
                        none => {
                            none.insert(Box::new(RawBuffer::new(device, buffer.record_name, 1)?))
                        }
                    };
                    overflow_buffer.reserve(size as usize, None)?;
                }
                if self.object.is_none() {
                    self.object = Some(Owned::create(device, Backend::gen_texture)?);
                }
            }
            TextureKind::Copy2d => {
                let should_shrink = self.shrink_policy.record_write(size as usize).is_some();
                if should_shrink || config.count_texels(size) > self.capacity {
                    // The extra capacity keeps a growing stream from needing a new texture in every frame.
                    let texel_count = config.count_texels(size + size / 2);
                    self.allocate_2d(buffer, texel_count.min(config.max_texel_count))?;
                }
            }
        }
        Ok(())
    }

    fn allocate_2d(&mut self, buffer: &RawBuffer, texel_count: u32) -> Result<(), Error> {
        const TARGET: u32 = consts::TEXTURE_2D;
        let gl = buffer.device.checked_backend()?;
        let object = Owned::create(&buffer.device, Backend::gen_texture)?;
        let (width, height) = (texel_count.min(TEXTURE_WIDTH), texel_count.div_ceil(TEXTURE_WIDTH));
        gl.active_texture(consts::TEXTURE0 + self.config.unit);
        gl.bind_texture(TARGET, Some(object.handle));
        gl.tex_storage_2d(TARGET, 1, self.config.get_formats()[0], width as i32, height as i32);
        // With any other filter an integer texture is incomplete, and reads as zeros.
        gl.tex_parameter(TARGET, consts::TEXTURE_MIN_FILTER, consts::NEAREST);
        gl.tex_parameter(TARGET, consts::TEXTURE_MAG_FILTER, consts::NEAREST);
        let is_allocated_query = match buffer.device.capabilities().api {
            Api::Gl | Api::Es => consts::TEXTURE_IMMUTABLE_FORMAT,
            // That parameter is a `bool` in WebGL, which glow cannot read.
            Api::WebGl => consts::TEXTURE_IMMUTABLE_LEVELS,
        };
        if gl.get_tex_parameter(TARGET, is_allocated_query) == 0 {
            return Err(error!(
                Allocation,
                "could not allocate a texture of {} bytes to fetch `{}` from: draw fewer instances at once, or free some memory",
                texel_count * self.config.texel_size,
                buffer.record_name
            ));
        }
        (self.object, self.capacity) = (Some(object), width * height);
        Ok(())
    }

    /// The texel at which `range` of the buffer's data starts, if all of it is loaded.
    pub(crate) fn find_texel(&self, range: &Range<u32>) -> Option<u32> {
        let offset = range.start.checked_sub(self.loaded_range.start)?;
        (range.end <= self.loaded_range.end)
            .then(|| self.first_texel + self.config.count_texels(offset))
    }

    /// Makes `range` of the data of `buffer` readable, and returns the texel at which it starts. It
    /// is no larger than what was reserved. No buffer texture may be bound.
    pub(crate) fn load(
        &mut self,
        gl: &Backend,
        buffer: &RawBuffer,
        range: Range<u32>,
    ) -> Result<u32, Error> {
        let (config, size) = (self.config, range.end - range.start);
        let mut source = buffer.address().offset_by(range.start);
        if config.kind == TextureKind::Copy2d {
            let misalignment = source.offset % COPY_ALIGNMENT;
            source.offset -= misalignment;
            self.bind(gl);
            self.copy_rows(gl, buffer, source, config.count_texels(misalignment + size));
            self.first_texel = config.count_texels(misalignment);
        } else {
            if let Some(overflow_buffer) = &self.overflow_buffer
                && u64::from(source.offset + size) > config.max_size()
            {
                buffer.mark_copy_source();
                copy_bytes(&buffer.device, source, overflow_buffer.address(), size as usize)?;
                source = overflow_buffer.address();
            }
            self.source = Some(source);
            self.first_texel = config.count_texels(source.offset);
        }
        self.loaded_range = range;
        Ok(self.first_texel)
    }

    /// Copies `texel_count` texels from `source` into the bound 2D texture.
    fn copy_rows(&self, gl: &Backend, buffer: &RawBuffer, source: BufferAddress, texel_count: u32) {
        let [_, format, ty] = self.config.get_formats();
        let (full_rows, remainder) = (texel_count / TEXTURE_WIDTH, texel_count % TEXTURE_WIDTH);
        buffer.mark_copy_source();
        with_unpack_buffer(gl, buffer.device.capabilities().api, source.handle, || {
            for (row, width, height) in [(0, TEXTURE_WIDTH, full_rows), (full_rows, remainder, 1)] {
                let offset =
                    ByteOffset(source.offset + row * TEXTURE_WIDTH * self.config.texel_size);
                if width > 0 && height > 0 {
                    // SAFETY: `with_unpack_buffer` has bound the buffer.
                    unsafe {
                        gl.tex_sub_image_2d(
                            row as i32,
                            width as i32,
                            height as i32,
                            format,
                            ty,
                            offset,
                        );
                    }
                }
            }
        });
    }

    /// Binds it to its unit, which becomes the active one.
    pub(crate) fn bind(&mut self, gl: &Backend) {
        let handle = self.object.as_ref().map(|object| object.handle);
        gl.active_texture(consts::TEXTURE0 + self.config.unit);
        gl.unbind_sampler(self.config.unit);
        if self.config.kind == TextureKind::Copy2d {
            return gl.bind_texture(consts::TEXTURE_2D, handle);
        }
        gl.bind_texture(consts::TEXTURE_BUFFER, handle);
        if let Some(source) = self.source
            && self.attached_buffer.replace(source.id) != Some(source.id)
        {
            gl.tex_buffer(
                consts::TEXTURE_BUFFER,
                self.config.get_formats()[0],
                Some(source.handle),
            );
        }
    }
}

/// Runs `upload` with GL set to unpack tightly packed rows from `buffer`, and then restores the
/// user's settings.
fn with_unpack_buffer(gl: &Backend, api: Api, buffer: BufferHandle, upload: impl FnOnce()) {
    let integers = [
        // NVIDIA and Apple count the last row's padding against the size of the buffer.
        (consts::UNPACK_ALIGNMENT, 1),
        (consts::UNPACK_ROW_LENGTH, 0),
        (consts::UNPACK_SKIP_ROWS, 0),
        (consts::UNPACK_SKIP_PIXELS, 0),
    ];
    let flags: &[_] = match api {
        Api::Gl => &[consts::UNPACK_SWAP_BYTES],
        Api::Es => &[],
        Api::WebGl => &[consts::UNPACK_FLIP_Y_WEBGL, consts::UNPACK_PREMULTIPLY_ALPHA_WEBGL],
    };
    // The name and the user's value of each setting that is changed.
    let (mut changed, mut changed_count) = ([(consts::UNPACK_ALIGNMENT, 0); 6], 0);
    let mut require = |name, required, saved| {
        if saved != required {
            gl.pixel_store(name, required);
            changed[changed_count] = (name, saved);
            changed_count += 1;
        }
    };
    for &(name, required) in &integers {
        require(name, required, gl.get_integer(name));
    }
    for &name in flags {
        require(name, 0, gl.get_boolean(name).into());
    }
    let saved_buffer = gl.get_unpack_buffer();
    gl.bind_buffer(consts::PIXEL_UNPACK_BUFFER, Some(buffer));
    upload();
    gl.bind_buffer(consts::PIXEL_UNPACK_BUFFER, saved_buffer);
    for &(name, saved) in &changed[..changed_count] {
        gl.pixel_store(name, saved);
    }
}
