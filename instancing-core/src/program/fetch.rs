//! The generated uniforms of a program whose layout has `#[layout(fetch)]`.

use std::cell::Cell;

use super::LinkedProgram;
use crate::backend::{Backend, FunctionGroup, UniformLocation, consts};
use crate::buffer::{TextureConfig, TextureKind};
use crate::error::{Error, error};
use crate::glsl::codegen::fetch::{
    FetchedBuffer, SAMPLER_PREFIX, get_texel_size, has_fetched_buffer,
};
use crate::glsl::codegen::merge::{BATCH_UNIFORM, MESH_UNIFORM};
use crate::layout::{BufferLayout, VertexLayout};
use crate::validate::DrawCall;

#[derive(Default)]
pub(crate) struct FetchUniforms {
    /// One for each fetched buffer that the shader reads.
    pub(crate) samplers: Vec<FetchSampler>,
    /// Only a program that allows merged draws has the first of these.
    pub(crate) batch_location: Option<UniformLocation>,
    pub(crate) mesh_location: Option<UniformLocation>,
    /// Whether the shader adds `gl_DrawID` to its record index, so that draws can share a
    /// `WEBGL_multi_draw` call.
    pub(crate) is_offset_by_draw_id: bool,
    /// Whether ES or WebGL may take `flat` outputs from the first vertex.
    pub(crate) has_provoking_vertex_extension: bool,
    are_units_set: Cell<bool>,
}

pub(crate) struct FetchSampler {
    /// The index of `layout` in the layout's buffers.
    pub(crate) buffer_index: usize,
    pub(crate) layout: BufferLayout,
    pub(crate) texture: TextureConfig,
    location: Option<UniformLocation>,
    pub(crate) first_texel_location: Option<UniformLocation>,
}

impl FetchUniforms {
    /// Checks that `program` fetches only the fetched records of `L`, which is called `layout_name`.
    pub(super) fn new<L: VertexLayout>(
        program: &LinkedProgram,
        layout_name: &str,
    ) -> Result<Self, Error> {
        let mut active_samplers =
            program.uniforms.iter().filter(|uniform| uniform.name.starts_with(SAMPLER_PREFIX));
        let foreign_header_error = || {
            error!(
                Mismatch,
                "the shader's header fetches a record that `{layout_name}` does not: generate the header from this layout, or use `#pragma vertex_layout`"
            )
        };
        // This constant keeps the rest out of programs that do not fetch.
        if const { !has_fetched_buffer::<L>() } {
            return active_samplers
                .next()
                .map_or(Ok(Self::default()), |_| Err(foreign_header_error()));
        }
        let gl = program.device().checked_backend()?;
        let locate = |name: &str| gl.get_uniform_location(program.object.handle, name);
        let buffers = Vec::from_iter(FetchedBuffer::list_all::<L>());
        let unit_count = gl.get_integer(consts::MAX_COMBINED_TEXTURE_IMAGE_UNITS) as u32;
        let mut samplers = Vec::new();
        for uniform in active_samplers {
            let position =
                buffers.iter().position(|buffer| buffer.sampler_uniform() == uniform.name);
            let position = position.ok_or_else(foreign_header_error)?;
            let buffer = &buffers[position];
            let (kind, functions) = match uniform.gl_type {
                consts::UNSIGNED_INT_SAMPLER_2D => (TextureKind::Copy2d, FunctionGroup::Textures2d),
                _ => (TextureKind::Buffer, FunctionGroup::BufferTextures),
            };
            if !gl.has_functions(functions) {
                return Err(error!(
                    Unsupported,
                    "`{}` is fetched, and the loader lacks a texture function that this needs: return every function that the context has",
                    buffer.layout.record
                ));
            }
            let unit = unit_count.saturating_sub(1 + position as u32);
            program.sampler_units.check_unit_is_free(
                gl,
                program.object.handle,
                unit,
                buffer.layout.record,
            )?;
            samplers.push(FetchSampler {
                buffer_index: buffer.index,
                layout: buffer.layout,
                texture: TextureConfig::new(gl, kind, unit, get_texel_size(buffer.layout.stride)),
                location: locate(&uniform.name),
                first_texel_location: locate(&buffer.first_texel_uniform()),
            });
        }
        let (extensions, batch_location) = (gl.get_extensions(), locate(BATCH_UNIFORM));
        Ok(Self {
            samplers,
            // A borrowed program may come from a `Context` that has other options.
            is_offset_by_draw_id: program.device().capabilities().webgl_multi_draw
                && batch_location.is_some()
                && !program.object.is_borrowed,
            batch_location,
            mesh_location: locate(MESH_UNIFORM),
            has_provoking_vertex_extension: extensions
                .iter()
                .any(|name| name.ends_with("_provoking_vertex")),
            are_units_set: Cell::new(false),
        })
    }

    /// The lowest texture unit that is reserved for fetching.
    pub(super) fn first_reserved_unit(&self) -> Option<u32> {
        self.samplers.iter().map(|sampler| sampler.texture.unit).min()
    }

    /// Sets the samplers' texture units, once. The program is in use.
    pub(crate) fn set_units(&self, gl: &Backend) {
        if !self.are_units_set.replace(true) {
            for sampler in &self.samplers {
                gl.set_int_uniform(&sampler.location, [sampler.texture.unit]);
            }
        }
    }

    /// Checks that the records of `call` fit in the device's largest texture.
    pub(crate) fn check_call(&self, call: &DrawCall) -> Result<(), Error> {
        self.samplers.iter().try_for_each(|FetchSampler { layout, texture, .. }| {
            let record_count = call.instance_records(layout.divisor).len() as u64;
            let max_record_count = texture.max_size() / layout.stride as u64;
            (record_count <= max_record_count).ok_or_else(|| {
                error!(
                    Range,
                    "the draw fetches {record_count} `{}` records, and the device's textures hold {max_record_count}: split it with `.instances`, or remove `fetch`",
                    layout.record,
                )
            })
        })
    }
}
