//! The conversions for one version of glow, and the functions that need more than [`Convert`].

#![allow(unsafe_op_in_unsafe_fn, reason = "each body is the GL call that `functions` declares")]

use std::rc::Rc;
use std::sync::Arc;

use bytemuck::cast_slice;

use super::AdapterVariant;
use super::glow::{self, Context, HasContext};
use crate::backend::consts::ScalarQuery;
use crate::backend::functions::{ByteOffset, Convert, FunctionGroup};
use crate::backend::glow_interop::{GlowBuffer, GlowContext, GlowProgram, GlowVertexArray, Shared};
use crate::backend::reflection::{MAX_UNIFORM_WORDS, clamp_count};
use crate::backend::{
    ActiveVariable, Backend, BufferHandle, FenceHandle, ProgramHandle, RawFunctions, ShaderHandle,
    TextureHandle, UniformLocation, VertexArrayHandle,
};
use crate::format::{GlslType, Scalar};

const IS_WEB: bool = cfg!(all(target_family = "wasm", not(target_os = "emscripten")));

impl GlowContext for Arc<Context> {
    unsafe fn into_backend(self, raw: RawFunctions) -> Backend {
        Backend::new(AdapterVariant(Shared::Arc(self)), get_groups(), raw)
    }
}

impl GlowContext for Rc<Context> {
    unsafe fn into_backend(self, raw: RawFunctions) -> Backend {
        Backend::new(AdapterVariant(Shared::Rc(self)), get_groups(), raw)
    }
}

/// On the web, glow's other functions panic. It has no double uniforms anywhere.
fn get_groups() -> Vec<FunctionGroup> {
    use FunctionGroup::*;
    let mut groups = vec![Core, Textures2d];
    if !IS_WEB {
        groups.extend([BaseVertex, BaseInstance, BufferStorage, AttributeBinding]);
        groups.extend([DoubleAttributes, Tessellation, Compute]);
        groups.extend([StorageBlockBinding, BufferTextures]);
    }
    groups
}

/// Converts between each handle and glow's type, given the conversions from and to a `u64`.
macro_rules! handle_conversions {
    (|$bits:ident| $from_bits:expr, |$object:ident| $to_bits:expr; $($handle:ident $glow:ident $($public:ident)?,)*) => {$(
        impl Convert<glow::$glow> for $handle {
            #[inline]
            fn convert(self) -> glow::$glow {
                #[allow(unused_imports, reason = "only the native conversions name the type")]
                use glow::$glow as Object;
                let $bits = self.0;
                $from_bits
            }
        }

        impl Convert<Option<glow::$glow>> for Option<$handle> {
            #[inline]
            fn convert(self) -> Option<glow::$glow> {
                self.map(Convert::convert)
            }
        }

        impl Convert<Option<$handle>> for Result<glow::$glow, String> {
            fn convert(self) -> Option<$handle> {
                let $object = self.ok()?;
                std::num::NonZeroU64::new($to_bits).map($handle)
            }
        }

        $(impl $public for glow::$glow {
            fn from_handle(handle: $handle) -> Self {
                handle.convert()
            }

            fn into_handle(self) -> Option<$handle> {
                Ok::<_, String>(self).convert()
            }
        })?
    )*};
}

cfg_select! {
    all(target_family = "wasm", not(target_os = "emscripten")) => {
        handle_conversions! {
            |bits| slotmap::KeyData::from_ffi(bits.get()).into(),
            |object| slotmap::Key::data(&object).as_ffi();
            BufferHandle WebBufferKey GlowBuffer,
            VertexArrayHandle WebVertexArrayKey GlowVertexArray,
            ProgramHandle WebProgramKey GlowProgram,
            ShaderHandle WebShaderKey,
            TextureHandle WebTextureKey,
            FenceHandle WebFenceKey,
        }

        fn wrap_location(location: glow::UniformLocation) -> Option<UniformLocation> {
            Some(UniformLocation::Object(Rc::new(location)))
        }

        fn unwrap_location(location: &UniformLocation) -> Option<&glow::UniformLocation> {
            let UniformLocation::Object(object) = location else { return None };
            object.downcast_ref()
        }
    }
    _ => {
        handle_conversions! {
            |bits| Object(bits.try_into().unwrap_or(std::num::NonZeroU32::MAX)),
            |object| object.0.get().into();
            BufferHandle NativeBuffer GlowBuffer,
            VertexArrayHandle NativeVertexArray GlowVertexArray,
            ProgramHandle NativeProgram GlowProgram,
            ShaderHandle NativeShader,
            TextureHandle NativeTexture,
        }
        handle_conversions! {
            |bits| Object(std::ptr::with_exposed_provenance_mut(bits.get() as usize)),
            |object| object.0.expose_provenance() as u64;
            FenceHandle NativeFence,
        }

        fn wrap_location(location: glow::UniformLocation) -> Option<UniformLocation> {
            UniformLocation::from_index(location.0 as i32)
        }

        #[inline]
        fn unwrap_location(location: &UniformLocation) -> Option<glow::UniformLocation> {
            Some(glow::NativeUniformLocation(location.index() as u32))
        }
    }
}

/// Defines functions whose body is one expression of `gl`, the glow context.
macro_rules! functions {
    ($gl:ident; $(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $output:ty)? = $body:expr;)*) => {$(
        #[inline]
        pub(in crate::backend) unsafe fn $name($gl: &Context, $($argument: $ty),*) $(-> $output)? {
            $body
        }
    )*};
}

// glow panics on a name that contains a NUL byte, so those are filtered out.
functions! {
    gl;
    fn get_string(name: u32) -> String = gl.get_parameter_string(name);
    fn get_extensions() -> Vec<String> = gl.supported_extensions().iter().cloned().collect();
    fn get_integer(name: ScalarQuery) -> i32 = gl.get_parameter_i32(name.0);
    fn get_boolean(name: ScalarQuery) -> bool = gl.get_parameter_bool(name.0);
    fn get_integer_indexed(name: ScalarQuery, index: u32) -> i64 = gl.get_parameter_indexed_i64(name.0, index);

    fn gen_buffer() -> Option<BufferHandle> = gl.create_buffer().convert();
    fn delete_buffer(buffer: BufferHandle) = gl.delete_buffer(buffer.convert());
    fn buffer_data(target: u32, bytes: &[u8], usage: u32) = gl.buffer_data_u8_slice(target, bytes, usage);
    fn buffer_data_size(target: u32, size: i32, usage: u32) = gl.buffer_data_size(target, size, usage);
    fn buffer_sub_data(target: u32, offset: i32, bytes: &[u8]) = gl.buffer_sub_data_u8_slice(target, offset, bytes);
    fn buffer_storage(target: u32, size: i32, flags: u32) = gl.buffer_storage(target, size, None, flags);
    fn get_buffer_size(target: u32) -> i32 = gl.get_buffer_parameter_i32(target, glow::BUFFER_SIZE);

    fn gen_vertex_array() -> Option<VertexArrayHandle> = gl.create_vertex_array().convert();
    fn delete_vertex_array(array: VertexArrayHandle) = gl.delete_vertex_array(array.convert());
    fn vertex_attrib_l_format(location: u32, size: i32, ty: u32, offset: u32)
        = gl.vertex_attrib_format_f64(location, size, ty, offset);

    fn shader_source(shader: ShaderHandle, source: &str) = gl.shader_source(shader.convert(), source);
    fn get_compile_status(shader: ShaderHandle) -> bool = gl.get_shader_compile_status(shader.convert());
    fn get_shader_info_log(shader: ShaderHandle) -> String = gl.get_shader_info_log(shader.convert());
    fn bind_attrib_location(program: ProgramHandle, location: u32, name: &str)
        = gl.bind_attrib_location(program.convert(), location, name);
    fn transform_feedback_varyings(program: ProgramHandle, names: &[&str])
        = gl.transform_feedback_varyings(program.convert(), names, glow::INTERLEAVED_ATTRIBS);
    fn get_link_status(program: ProgramHandle) -> bool = gl.get_program_link_status(program.convert());
    fn get_program_info_log(program: ProgramHandle) -> String = gl.get_program_info_log(program.convert());
    fn get_program_integer(program: ProgramHandle, name: ScalarQuery) -> i32
        = gl.get_program_parameter_i32(program.convert(), name.0);
    fn get_attrib_location(program: ProgramHandle, name: &str) -> Option<u32>
        = gl.get_attrib_location(program.convert(), name);
    fn get_uniform_location(program: ProgramHandle, name: &str) -> Option<UniformLocation>
        = wrap_location((!name.contains('\0')).then(|| gl.get_uniform_location(program.convert(), name))??);
    fn get_uniform_block_index(program: ProgramHandle, name: &str) -> Option<u32>
        = (!name.contains('\0')).then(|| gl.get_uniform_block_index(program.convert(), name))?;
    fn get_uniform_block_integer(program: ProgramHandle, block: u32, name: ScalarQuery) -> i32
        = gl.get_active_uniform_block_parameter_i32(program.convert(), block, name.0);
    fn get_storage_block_index(program: ProgramHandle, name: &str) -> Option<u32>
        = (!name.contains('\0')).then(|| gl.get_shader_storage_block_index(program.convert(), name))?;

    fn gen_texture() -> Option<TextureHandle> = gl.create_texture().convert();
    fn delete_texture(texture: TextureHandle) = gl.delete_texture(texture.convert());
    fn unbind_sampler(unit: u32) = gl.bind_sampler(unit, None);
    fn get_tex_parameter(target: u32, name: ScalarQuery) -> i32 = gl.get_tex_parameter_i32(target, name.0);
    fn tex_sub_image_2d(row: i32, width: i32, height: i32, format: u32, ty: u32, offset: ByteOffset)
        = gl.tex_sub_image_2d(glow::TEXTURE_2D, 0, 0, row, width, height, format, ty, glow::PixelUnpackData::BufferOffset(offset.0));
}

/// WebGL cannot map a buffer, and ES has no `glGetBufferSubData`.
pub(in crate::backend) unsafe fn get_buffer_sub_data(
    gl: &Context,
    target: u32,
    output: &mut [u8],
) -> bool {
    if IS_WEB {
        gl.get_buffer_sub_data(target, 0, output);
        return true;
    }
    let mapping = gl.map_buffer_range(target, 0, output.len() as i32, glow::MAP_READ_BIT);
    if !mapping.is_null() {
        output.copy_from_slice(std::slice::from_raw_parts(mapping, output.len()));
        gl.unmap_buffer(target);
    }
    !mapping.is_null()
}

/// glow has neither `glGetAttachedShaders` nor `glGetShaderSource`.
pub(in crate::backend) unsafe fn get_attached_sources(
    _: &Context,
    _: ProgramHandle,
) -> Option<Vec<(u32, String)>> {
    None
}

pub(in crate::backend) unsafe fn get_active_attribs(
    gl: &Context,
    program: ProgramHandle,
) -> Vec<ActiveVariable> {
    let count = clamp_count(gl.get_active_attributes(program.convert()).cast_signed());
    (0..count)
        .filter_map(|index| gl.get_active_attribute(program.convert(), index))
        .map(|input| ActiveVariable::new(input.name, input.atype, input.size))
        .take_while(|input| !input.name.is_empty())
        .collect()
}

pub(in crate::backend) unsafe fn get_active_uniforms(
    gl: &Context,
    program: ProgramHandle,
) -> Vec<ActiveVariable> {
    let count = clamp_count(gl.get_active_uniforms(program.convert()).cast_signed());
    (0..count)
        .filter_map(|index| gl.get_active_uniform(program.convert(), index))
        .map(|uniform| ActiveVariable::new(uniform.name, uniform.utype, uniform.size))
        .take_while(|uniform| !uniform.name.is_empty())
        .collect()
}

/// `None` on the web, where glow's function panics.
pub(in crate::backend) unsafe fn get_active_uniform_integer(
    gl: &Context,
    program: ProgramHandle,
    uniform: u32,
    name: ScalarQuery,
) -> Option<i32> {
    (!IS_WEB).then(|| gl.get_active_uniforms_parameter(program.convert(), &[uniform], name.0)[0])
}

pub(in crate::backend) unsafe fn get_uniform_integer(
    gl: &Context,
    program: ProgramHandle,
    location: &UniformLocation,
) -> i32 {
    let mut values = [0; MAX_UNIFORM_WORDS];
    if let Some(location) = unwrap_location(location) {
        // On the web, glow panics unless the output has the length of the value.
        let output = if IS_WEB { &mut values[..1] } else { &mut values };
        gl.get_uniform_i32(program.convert(), std::borrow::Borrow::borrow(&location), output);
    }
    values[0]
}

/// `None` outside the web, where glow's function clears the user's `glGetError`.
pub(in crate::backend) unsafe fn get_uniform_block_name(
    gl: &Context,
    program: ProgramHandle,
    block: u32,
) -> Option<String> {
    IS_WEB.then(|| gl.get_active_uniform_block_name(program.convert(), block))
}

/// `GL_UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES` takes no output size, so it is safe only on the web.
pub(in crate::backend) unsafe fn get_uniform_block_members(
    gl: &Context,
    program: ProgramHandle,
    block: u32,
) -> Vec<u32> {
    if !IS_WEB {
        return Vec::new();
    }
    let count_query = ScalarQuery(glow::UNIFORM_BLOCK_ACTIVE_UNIFORMS);
    let count = clamp_count(get_uniform_block_integer(gl, program, block, count_query));
    let mut members = vec![0_u32; count as usize];
    gl.get_active_uniform_block_parameter_i32_slice(
        program.convert(),
        block,
        glow::UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES,
        bytemuck::cast_slice_mut(&mut members),
    );
    members
}

/// `None` on the web, where glow panics if no buffer is bound.
pub(in crate::backend) unsafe fn get_unpack_buffer(gl: &Context) -> Option<BufferHandle> {
    (!IS_WEB).then(|| gl.get_parameter_buffer(glow::PIXEL_UNPACK_BUFFER_BINDING))??.into_handle()
}

// Each caller's `ty` is a constant, so inlining leaves one GL call.
#[inline(always)]
pub(in crate::backend) unsafe fn uniform(
    gl: &Context,
    location: &UniformLocation,
    ty: GlslType,
    values: &[u8],
) {
    let location = unwrap_location(location);
    let location = location.as_ref().map(std::borrow::Borrow::<glow::UniformLocation>::borrow);
    // A browser takes one vector much faster as separate numbers than as an array.
    macro_rules! vector {
        ($($rows:literal $single:ident($($component:ident)*) $array:ident)*) => {
            match (ty.rows, cast_slice(values)) {
                $(
                    ($rows, &[$($component),*]) => gl.$single(location, $($component),*),
                    ($rows, values) => gl.$array(location, values),
                )*
                _ => unreachable!("a vector has 1 to 4 rows"),
            }
        };
    }
    macro_rules! matrix {
        ($function:ident) => {
            gl.$function(location, false, cast_slice(values))
        };
    }
    match (ty.scalar, ty.columns, ty.rows) {
        (Scalar::Int | Scalar::Bool, ..) => vector!(
            1 uniform_1_i32(x) uniform_1_i32_slice 2 uniform_2_i32(x y) uniform_2_i32_slice
            3 uniform_3_i32(x y z) uniform_3_i32_slice 4 uniform_4_i32(x y z w) uniform_4_i32_slice
        ),
        (Scalar::Uint, ..) => vector!(
            1 uniform_1_u32(x) uniform_1_u32_slice 2 uniform_2_u32(x y) uniform_2_u32_slice
            3 uniform_3_u32(x y z) uniform_3_u32_slice 4 uniform_4_u32(x y z w) uniform_4_u32_slice
        ),
        (Scalar::Float, 1, _) => vector!(
            1 uniform_1_f32(x) uniform_1_f32_slice 2 uniform_2_f32(x y) uniform_2_f32_slice
            3 uniform_3_f32(x y z) uniform_3_f32_slice 4 uniform_4_f32(x y z w) uniform_4_f32_slice
        ),
        (Scalar::Float, 2, 2) => matrix!(uniform_matrix_2_f32_slice),
        (Scalar::Float, 2, 3) => matrix!(uniform_matrix_2x3_f32_slice),
        (Scalar::Float, 2, _) => matrix!(uniform_matrix_2x4_f32_slice),
        (Scalar::Float, 3, 2) => matrix!(uniform_matrix_3x2_f32_slice),
        (Scalar::Float, 3, 3) => matrix!(uniform_matrix_3_f32_slice),
        (Scalar::Float, 3, _) => matrix!(uniform_matrix_3x4_f32_slice),
        (Scalar::Float, _, 2) => matrix!(uniform_matrix_4x2_f32_slice),
        (Scalar::Float, _, 3) => matrix!(uniform_matrix_4x3_f32_slice),
        (Scalar::Float, ..) => matrix!(uniform_matrix_4_f32_slice),
        (Scalar::Double, ..) => unreachable!("glow lacks `FunctionGroup::DoubleUniforms`"),
    }
}
