//! The table of GL functions. Each entry becomes a method of [`Backend`].
//!
//! - `= (Name, name)` calls `gl::Name` or glow's `name`, and passes each value through [`Convert`].
//! - `= [Name, ..]` calls the function of the method's name in `gl_adapter` or `glow_adapter`. The
//!   list has the GL functions that the `gl` crate must have loaded for the entry's group.

#[cfg(feature = "glow-017")]
use glow017::HasContext as _;
#[cfg(feature = "glow-018")]
use glow018::HasContext as _;

use super::consts::ScalarQuery;
use super::{
    ActiveVariable, Adapter, Backend, BufferHandle, FenceHandle, ProgramHandle, ShaderHandle,
    TextureHandle, UniformLocation, VertexArrayHandle,
};
use crate::format::GlslType;

/// Functions that a loader or an adapter may lack, even where the context has them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FunctionGroup {
    /// What GL 3.3 and ES 3.0 both have. It is required.
    Core,
    BaseVertex,
    BaseInstance,
    BufferStorage,
    AttributeBinding,
    DoubleAttributes,
    DoubleUniforms,
    Tessellation,
    Compute,
    StorageBlockBinding,
    BufferTextures,
    Textures2d,
    // These three consist of `RawFunctions`.
    MultiDraw,
    RestartIndex,
    ProgramInterface,
}

/// Converts between the types in the table and those of the `gl` crate or glow.
pub(super) trait Convert<T> {
    fn convert(self) -> T;
}

impl<T> Convert<T> for T {
    fn convert(self) -> T {
        self
    }
}

impl Convert<u32> for ScalarQuery {
    fn convert(self) -> u32 {
        self.0
    }
}

/// An offset into a bound buffer, which GL's C API takes as a pointer.
#[derive(Clone, Copy)]
pub(crate) struct ByteOffset(pub(crate) u32);

macro_rules! dispatch {
    ($backend:ident, $name:ident($($argument:ident),*), ($gl_name:ident, $glow_name:ident)) => {
        match &$backend.adapter {
            #[cfg(feature = "gl")]
            Adapter::Gl => gl::$gl_name($($argument.convert()),*).convert(),
            #[cfg(feature = "glow-017")]
            Adapter::Glow017(context) => context.$glow_name($($argument.convert()),*).convert(),
            #[cfg(feature = "glow-018")]
            Adapter::Glow018(context) => context.$glow_name($($argument.convert()),*).convert(),
        }
    };
    ($backend:ident, $name:ident($($argument:ident),*), [$($gl_name:ident),*]) => {
        match &$backend.adapter {
            #[cfg(feature = "gl")]
            Adapter::Gl => super::gl_adapter::$name($($argument),*),
            #[cfg(feature = "glow-017")]
            Adapter::Glow017(context) => super::glow_017::adapter::$name(context, $($argument),*),
            #[cfg(feature = "glow-018")]
            Adapter::Glow018(context) => super::glow_018::adapter::$name(context, $($argument),*),
        }
    };
}

macro_rules! method {
    (safe fn $name:ident($($argument:ident: $ty:ty),*) $(-> $output:ty)? = $binding:tt) => {
        #[inline]
        pub(crate) fn $name(&self, $($argument: $ty),*) $(-> $output)? {
            // SAFETY: the context is current. The arguments are numbers, handles and slices with
            // their lengths, and GL answers an invalid one with an error. What a shader accesses is
            // outside this guarantee.
            unsafe { dispatch!(self, $name($($argument),*), $binding) }
        }
    };
    ($(#[$precondition:meta])+ unsafe fn $name:ident($($argument:ident: $ty:ty),*) $(-> $output:ty)? = $binding:tt) => {
        /// # Safety
        ///
        $(#[$precondition])+
        #[inline(always)]
        pub(crate) unsafe fn $name(&self, $($argument: $ty),*) $(-> $output)? {
            // SAFETY: the context is current, and the caller meets the precondition.
            unsafe { dispatch!(self, $name($($argument),*), $binding) }
        }
    };
}

#[cfg(feature = "gl")]
macro_rules! gl_names {
    (($gl_name:ident, $glow_name:ident)) => { &[stringify!($gl_name)] };
    ([$($gl_name:ident),*]) => { &[$(stringify!($gl_name)),*] };
}

macro_rules! functions {
    ($($group:ident {$(
        $(#[$precondition:meta])* $safety:ident fn $name:ident $arguments:tt $(-> $output:ty)? = $binding:tt;
    )*})*) => {
        #[allow(clippy::too_many_arguments, reason = "the signatures are GL's")]
        impl Backend {
            $($(method!($(#[$precondition])* $safety fn $name $arguments $(-> $output)? = $binding);)*)*
        }

        /// The functions that a loader must provide for each group, without the prefix `gl`.
        #[cfg(feature = "gl")]
        pub(super) const GROUP_FUNCTIONS: &[(FunctionGroup, &[&[&str]])] =
            &[$((FunctionGroup::$group, &[$(gl_names!($binding)),*])),*];
    };
}

functions! {
    Core {
        safe fn get_string(name: u32) -> String = [GetString];
        safe fn get_extensions() -> Vec<String> = [GetStringi];
        safe fn get_integer(name: ScalarQuery) -> i32 = [GetIntegerv];
        safe fn get_boolean(name: ScalarQuery) -> bool = [GetIntegerv];
        safe fn get_integer_indexed(name: ScalarQuery, index: u32) -> i64 = [GetInteger64i_v];
        safe fn get_error() -> u32 = (GetError, get_error);
        safe fn flush() = (Flush, flush);
        safe fn enable(capability: u32) = (Enable, enable);
        safe fn disable(capability: u32) = (Disable, disable);
        safe fn is_enabled(capability: u32) -> bool = (IsEnabled, is_enabled);

        safe fn gen_buffer() -> Option<BufferHandle> = [GenBuffers];
        safe fn delete_buffer(buffer: BufferHandle) = [DeleteBuffers];
        safe fn bind_buffer(target: u32, buffer: Option<BufferHandle>) = (BindBuffer, bind_buffer);
        safe fn bind_buffer_base(target: u32, index: u32, buffer: Option<BufferHandle>)
            = (BindBufferBase, bind_buffer_base);
        safe fn bind_buffer_range(target: u32, index: u32, buffer: Option<BufferHandle>, offset: i32, size: i32)
            = (BindBufferRange, bind_buffer_range);
        safe fn buffer_data(target: u32, bytes: &[u8], usage: u32) = [BufferData];
        safe fn buffer_data_size(target: u32, size: i32, usage: u32) = [BufferData];
        safe fn buffer_sub_data(target: u32, offset: i32, bytes: &[u8]) = [BufferSubData];
        safe fn copy_buffer_sub_data(source: u32, destination: u32, source_offset: i32, destination_offset: i32, size: i32)
            = (CopyBufferSubData, copy_buffer_sub_data);
        safe fn get_buffer_size(target: u32) -> i32 = [GetBufferParameteriv];
        safe fn get_buffer_sub_data(target: u32, output: &mut [u8]) -> bool = [MapBufferRange, UnmapBuffer];

        safe fn gen_vertex_array() -> Option<VertexArrayHandle> = [GenVertexArrays];
        safe fn delete_vertex_array(array: VertexArrayHandle) = [DeleteVertexArrays];
        safe fn bind_vertex_array(array: Option<VertexArrayHandle>) = (BindVertexArray, bind_vertex_array);
        safe fn enable_vertex_attrib_array(location: u32) = (EnableVertexAttribArray, enable_vertex_attrib_array);
        safe fn vertex_attrib_divisor(location: u32, divisor: u32) = (VertexAttribDivisor, vertex_attrib_divisor);
        /// A buffer is bound to `GL_ARRAY_BUFFER`. Otherwise GL may take `offset` as an address.
        unsafe fn vertex_attrib_pointer(location: u32, size: i32, ty: u32, normalized: bool, stride: i32, offset: ByteOffset)
            = (VertexAttribPointer, vertex_attrib_pointer_f32);
        /// As `vertex_attrib_pointer`.
        unsafe fn vertex_attrib_i_pointer(location: u32, size: i32, ty: u32, stride: i32, offset: ByteOffset)
            = (VertexAttribIPointer, vertex_attrib_pointer_i32);

        safe fn create_shader(stage: u32) -> Option<ShaderHandle> = (CreateShader, create_shader);
        safe fn delete_shader(shader: ShaderHandle) = (DeleteShader, delete_shader);
        safe fn shader_source(shader: ShaderHandle, source: &str) = [ShaderSource];
        safe fn compile_shader(shader: ShaderHandle) = (CompileShader, compile_shader);
        safe fn get_compile_status(shader: ShaderHandle) -> bool = [GetShaderiv];
        safe fn get_shader_info_log(shader: ShaderHandle) -> String = [GetShaderInfoLog];
        safe fn create_program() -> Option<ProgramHandle> = (CreateProgram, create_program);
        safe fn delete_program(program: ProgramHandle) = (DeleteProgram, delete_program);
        safe fn is_program(program: ProgramHandle) -> bool = (IsProgram, is_program);
        safe fn attach_shader(program: ProgramHandle, shader: ShaderHandle) = (AttachShader, attach_shader);
        safe fn detach_shader(program: ProgramHandle, shader: ShaderHandle) = (DetachShader, detach_shader);
        safe fn bind_attrib_location(program: ProgramHandle, location: u32, name: &str) = [BindAttribLocation];
        safe fn transform_feedback_varyings(program: ProgramHandle, names: &[&str]) = [TransformFeedbackVaryings];
        safe fn link_program(program: ProgramHandle) = (LinkProgram, link_program);
        safe fn get_link_status(program: ProgramHandle) -> bool = [GetProgramiv];
        safe fn get_program_info_log(program: ProgramHandle) -> String = [GetProgramInfoLog];
        safe fn use_program(program: Option<ProgramHandle>) = (UseProgram, use_program);

        safe fn get_program_integer(program: ProgramHandle, name: ScalarQuery) -> i32 = [GetProgramiv];
        safe fn get_attached_sources(program: ProgramHandle) -> Option<Vec<(u32, String)>>
            = [GetAttachedShaders, GetShaderSource];
        safe fn get_active_attribs(program: ProgramHandle) -> Vec<ActiveVariable> = [GetActiveAttrib];
        safe fn get_attrib_location(program: ProgramHandle, name: &str) -> Option<u32> = [GetAttribLocation];
        safe fn get_active_uniforms(program: ProgramHandle) -> Vec<ActiveVariable> = [GetActiveUniform];
        safe fn get_active_uniform_integer(program: ProgramHandle, uniform: u32, name: ScalarQuery) -> Option<i32>
            = [GetActiveUniformsiv];
        safe fn get_uniform_location(program: ProgramHandle, name: &str) -> Option<UniformLocation>
            = [GetUniformLocation];
        safe fn get_uniform_integer(program: ProgramHandle, location: &UniformLocation) -> i32 = [GetUniformiv];
        safe fn get_uniform_block_index(program: ProgramHandle, name: &str) -> Option<u32> = [GetUniformBlockIndex];
        safe fn get_uniform_block_name(program: ProgramHandle, block: u32) -> Option<String>
            = [GetActiveUniformBlockName];
        safe fn get_uniform_block_integer(program: ProgramHandle, block: u32, name: ScalarQuery) -> i32
            = [GetActiveUniformBlockiv];
        safe fn get_uniform_block_members(program: ProgramHandle, block: u32) -> Vec<u32> = [];
        safe fn uniform_block_binding(program: ProgramHandle, block: u32, binding: u32)
            = (UniformBlockBinding, uniform_block_binding);
        /// `values` is aligned for the scalars of `ty`.
        unsafe fn uniform(location: &UniformLocation, ty: GlslType, values: &[u8])
            = [Uniform1fv, Uniform1iv, Uniform1uiv, UniformMatrix2fv, UniformMatrix2x3fv];

        /// Every index and record that the draw reads is inside its buffer.
        unsafe fn draw_arrays_instanced(mode: u32, first: i32, count: i32, instances: i32)
            = (DrawArraysInstanced, draw_arrays_instanced);
        /// As `draw_arrays_instanced`.
        unsafe fn draw_elements_instanced(mode: u32, count: i32, ty: u32, offset: ByteOffset, instances: i32)
            = (DrawElementsInstanced, draw_elements_instanced);
    }
    BaseVertex {
        /// As `draw_arrays_instanced`.
        unsafe fn draw_elements_instanced_base_vertex(mode: u32, count: i32, ty: u32, offset: ByteOffset, instances: i32, base_vertex: i32)
            = (DrawElementsInstancedBaseVertex, draw_elements_instanced_base_vertex);
    }
    BaseInstance {
        /// As `draw_arrays_instanced`.
        unsafe fn draw_arrays_instanced_base_instance(mode: u32, first: i32, count: i32, instances: i32, base_instance: u32)
            = (DrawArraysInstancedBaseInstance, draw_arrays_instanced_base_instance);
        /// As `draw_arrays_instanced`.
        unsafe fn draw_elements_instanced_base_vertex_base_instance(mode: u32, count: i32, ty: u32, offset: ByteOffset, instances: i32, base_vertex: i32, base_instance: u32)
            = (DrawElementsInstancedBaseVertexBaseInstance, draw_elements_instanced_base_vertex_base_instance);
    }
    BufferStorage {
        safe fn buffer_storage(target: u32, size: i32, flags: u32) = [BufferStorage];
        safe fn map_buffer_range(target: u32, offset: i32, size: i32, access: u32) -> *mut u8
            = (MapBufferRange, map_buffer_range);
        safe fn fence_sync(condition: u32, flags: u32) -> Option<FenceHandle> = (FenceSync, fence_sync);
        /// `fence`, which is a pointer, has not been deleted.
        unsafe fn delete_sync(fence: FenceHandle) = (DeleteSync, delete_sync);
        /// As `delete_sync`.
        unsafe fn client_wait_sync(fence: FenceHandle, flags: u32, timeout_nanoseconds: i32) -> u32
            = (ClientWaitSync, client_wait_sync);
    }
    AttributeBinding {
        safe fn vertex_attrib_format(location: u32, size: i32, ty: u32, normalized: bool, offset: u32)
            = (VertexAttribFormat, vertex_attrib_format_f32);
        safe fn vertex_attrib_i_format(location: u32, size: i32, ty: u32, offset: u32)
            = (VertexAttribIFormat, vertex_attrib_format_i32);
        safe fn vertex_attrib_binding(location: u32, binding: u32) = (VertexAttribBinding, vertex_attrib_binding);
        safe fn bind_vertex_buffer(binding: u32, buffer: Option<BufferHandle>, offset: i32, stride: i32)
            = (BindVertexBuffer, bind_vertex_buffer);
    }
    DoubleAttributes {
        /// As `vertex_attrib_pointer`.
        unsafe fn vertex_attrib_l_pointer(location: u32, size: i32, ty: u32, stride: i32, offset: ByteOffset)
            = (VertexAttribLPointer, vertex_attrib_pointer_f64);
        // A context that has both this group and `AttributeBinding` has `glVertexAttribLFormat`.
        safe fn vertex_attrib_l_format(location: u32, size: i32, ty: u32, offset: u32) = [];
    }
    Tessellation {
        safe fn patch_parameter(name: u32, value: i32) = (PatchParameteri, patch_parameter_i32);
    }
    Compute {
        safe fn dispatch_compute(x: u32, y: u32, z: u32) = (DispatchCompute, dispatch_compute);
        safe fn memory_barrier(barriers: u32) = (MemoryBarrier, memory_barrier);
        safe fn get_storage_block_index(program: ProgramHandle, name: &str) -> Option<u32> = [GetProgramResourceIndex];
        /// The command is inside the bound indirect buffer, and reads only inside the array's buffers.
        unsafe fn draw_arrays_indirect(mode: u32, offset: ByteOffset) = (DrawArraysIndirect, draw_arrays_indirect_offset);
        /// As `draw_arrays_indirect`.
        unsafe fn draw_elements_indirect(mode: u32, ty: u32, offset: ByteOffset)
            = (DrawElementsIndirect, draw_elements_indirect_offset);
    }
    StorageBlockBinding {
        safe fn shader_storage_block_binding(program: ProgramHandle, block: u32, binding: u32)
            = (ShaderStorageBlockBinding, shader_storage_block_binding);
    }
    BufferTextures {
        safe fn gen_texture() -> Option<TextureHandle> = [GenTextures];
        safe fn delete_texture(texture: TextureHandle) = [DeleteTextures];
        safe fn active_texture(unit: u32) = (ActiveTexture, active_texture);
        safe fn bind_texture(target: u32, texture: Option<TextureHandle>) = (BindTexture, bind_texture);
        safe fn unbind_sampler(unit: u32) = [BindSampler];
        safe fn tex_buffer(target: u32, format: u32, buffer: Option<BufferHandle>) = (TexBuffer, tex_buffer);
    }
    // This group also uses the first five functions of the previous one, which ES 3.0 has.
    Textures2d {
        safe fn tex_storage_2d(target: u32, levels: i32, format: u32, width: i32, height: i32)
            = (TexStorage2D, tex_storage_2d);
        safe fn tex_parameter(target: u32, name: u32, value: i32) = (TexParameteri, tex_parameter_i32);
        safe fn get_tex_parameter(target: u32, name: ScalarQuery) -> i32 = [GetTexParameteriv];
        safe fn pixel_store(name: ScalarQuery, value: i32) = (PixelStorei, pixel_store_i32);
        safe fn get_unpack_buffer() -> Option<BufferHandle> = [GetIntegerv];
        /// A buffer is bound to `GL_PIXEL_UNPACK_BUFFER`. Otherwise GL takes `offset` as an address.
        unsafe fn tex_sub_image_2d(row: i32, width: i32, height: i32, format: u32, ty: u32, offset: ByteOffset)
            = [TexSubImage2D, GenTextures, DeleteTextures, ActiveTexture, BindTexture, BindSampler];
    }
}

impl Backend {
    /// Sets an `int` or `ivec` uniform of the program in use, if the shader has it.
    pub(crate) fn set_int_uniform<const N: usize>(
        &self,
        location: &Option<UniformLocation>,
        values: [u32; N],
    ) {
        if let Some(location) = location {
            let ty = GlslType::new(crate::format::Scalar::Int, 1, N as u8);
            // SAFETY: a `u32` has the alignment of an `int`.
            unsafe { self.uniform(location, ty, bytemuck::cast_slice(&values)) };
        }
    }
}
