//! Loads the `gl` crate, and implements the functions that need more than [`Convert`].
//!
//! No query can write past its output. Each call either passes the output's size, or has a
//! [`ScalarQuery`], or has an output as large as the largest possible result.

#![allow(unsafe_op_in_unsafe_fn, reason = "each body is the GL call that `functions` declares")]

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::num::NonZeroU64;
use std::ptr::{null, with_exposed_provenance, without_provenance};
use std::sync::{LazyLock, Mutex, PoisonError};

use gl::types::GLsync;

use super::consts::{self, ScalarQuery};
use super::functions::{ByteOffset, Convert, FunctionGroup, GROUP_FUNCTIONS};
use super::reflection::{MAX_NAME_SIZE, MAX_UNIFORM_WORDS, clamp_count, query_string, query_value};
use super::{
    ActiveVariable, Adapter, Backend, BufferHandle, FenceHandle, ProgramHandle, RawFunctions,
    ShaderHandle, TextureHandle, UniformLocation, VertexArrayHandle,
};
use crate::error::{Error, error};
use crate::format::{GlslType, Scalar};

/// Loads the `gl` crate, unless `loader` lacks a core function or `check_version` rejects `GL_VERSION`.
///
/// # Safety
///
/// `loader` returns a context's functions or null, and that context is current whenever the result
/// is used.
pub(crate) unsafe fn load_gl_crate(
    loader: &mut dyn FnMut(&CStr) -> *const c_void,
    check_version: impl FnOnce(&str) -> Result<(), Error>,
) -> Result<Backend, Error> {
    /// The `gl` crate's pointers are process-wide, so a later loader must not reset to null a
    /// function that an earlier context calls.
    static LOADED_ADDRESSES: LazyLock<Mutex<HashMap<&str, usize>>> = LazyLock::new(Mutex::default);

    let mut get_address = |name: &str| loader(&to_c_string(name));
    let mut groups = Vec::new();
    // ES has `glBufferStorage` only with the suffix `EXT`, which the `gl` crate falls back to.
    let mut is_missing = |name: &&&str| {
        get_address(&format!("gl{name}")).is_null()
            && (**name != "BufferStorage" || get_address("glBufferStorageEXT").is_null())
    };
    for &(group, functions) in GROUP_FUNCTIONS {
        match functions.iter().copied().flatten().find(&mut is_missing) {
            None => groups.push(group),
            Some(name) if group == FunctionGroup::Core => {
                return Err(error!(
                    Unsupported,
                    "the loader returned null for `gl{name}`: make a GL 3.3 or ES 3.0 context current, and pass its `get_proc_address`"
                ));
            }
            Some(_) => {}
        }
    }
    if !["Uniform1dv", "UniformMatrix2dv"].iter().any(|name| is_missing(&name)) {
        groups.push(FunctionGroup::DoubleUniforms);
    }

    type GetString = extern "system" fn(u32) -> *const u8;
    let get_string = std::mem::transmute::<*const c_void, GetString>(get_address("glGetString"));
    check_version(&copy_string(get_string(gl::VERSION)))?;

    let mut addresses = LOADED_ADDRESSES.lock().unwrap_or_else(PoisonError::into_inner);
    gl::load_with(|name| {
        let address = get_address(name);
        if !address.is_null() {
            addresses.insert(name, address.expose_provenance());
        }
        addresses.get(name).map_or(null(), |&address| with_exposed_provenance(address))
    });
    Ok(Backend::new(Adapter::Gl, groups, RawFunctions::load(loader)))
}

macro_rules! conversions {
    ($($from:ty => $to:ty: |$value:ident| $body:expr;)*) => {$(
        impl Convert<$to> for $from {
            #[inline]
            fn convert(self) -> $to {
                let $value = self;
                $body
            }
        }
    )*};
}

conversions! {
    i32 => isize: |value| value as isize;
    i32 => u64: |value| value as u64;
    bool => u8: |value| value.into();
    u8 => bool: |value| value != 0;
    *mut c_void => *mut u8: |pointer| pointer.cast();
    ByteOffset => *const c_void: |offset| without_provenance(offset.0 as usize);
    ShaderHandle => u32: |shader| shader.id();
    ProgramHandle => u32: |program| program.id();
    Option<BufferHandle> => u32: |buffer| buffer.map_or(0, BufferHandle::id);
    Option<VertexArrayHandle> => u32: |array| array.map_or(0, VertexArrayHandle::id);
    Option<TextureHandle> => u32: |texture| texture.map_or(0, TextureHandle::id);
    Option<ProgramHandle> => u32: |program| program.map_or(0, ProgramHandle::id);
    u32 => Option<ShaderHandle>: |id| ShaderHandle::from_id(id);
    u32 => Option<ProgramHandle>: |id| ProgramHandle::from_id(id);
    FenceHandle => GLsync: |fence| with_exposed_provenance(fence.0.get() as usize);
    GLsync => Option<FenceHandle>: |sync| NonZeroU64::new(sync.expose_provenance() as u64).map(FenceHandle);
}

/// A name with a NUL byte becomes the empty string, which GL does not find.
fn to_c_string(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

unsafe fn copy_string(pointer: *const u8) -> String {
    let text = if pointer.is_null() { c"" } else { CStr::from_ptr(pointer.cast()) };
    text.to_string_lossy().into_owned()
}

pub(super) unsafe fn get_string(name: u32) -> String {
    copy_string(gl::GetString(name))
}

pub(super) unsafe fn get_extensions() -> Vec<String> {
    let count = clamp_count(get_integer(ScalarQuery(gl::NUM_EXTENSIONS)));
    (0..count).map(|index| copy_string(gl::GetStringi(gl::EXTENSIONS, index))).collect()
}

pub(super) unsafe fn get_integer(name: ScalarQuery) -> i32 {
    query_value(|value| gl::GetIntegerv(name.0, value))
}

pub(super) unsafe fn get_boolean(name: ScalarQuery) -> bool {
    get_integer(name) != 0
}

pub(super) unsafe fn get_integer_indexed(name: ScalarQuery, index: u32) -> i64 {
    query_value(|value| gl::GetInteger64i_v(name.0, index, value))
}

pub(super) unsafe fn gen_buffer() -> Option<BufferHandle> {
    BufferHandle::from_id(query_value(|id| gl::GenBuffers(1, id)))
}

pub(super) unsafe fn delete_buffer(buffer: BufferHandle) {
    gl::DeleteBuffers(1, &buffer.id());
}

pub(super) unsafe fn buffer_data(target: u32, bytes: &[u8], usage: u32) {
    gl::BufferData(target, bytes.len() as isize, bytes.as_ptr().cast(), usage);
}

pub(super) unsafe fn buffer_data_size(target: u32, size: i32, usage: u32) {
    gl::BufferData(target, size as isize, null(), usage);
}

#[inline]
pub(super) unsafe fn buffer_sub_data(target: u32, offset: i32, bytes: &[u8]) {
    gl::BufferSubData(target, offset as isize, bytes.len() as isize, bytes.as_ptr().cast());
}

pub(super) unsafe fn buffer_storage(target: u32, size: i32, flags: u32) {
    gl::BufferStorage(target, size as isize, null(), flags);
}

pub(super) unsafe fn get_buffer_size(target: u32) -> i32 {
    query_value(|size| gl::GetBufferParameteriv(target, gl::BUFFER_SIZE, size))
}

/// ES has no `glGetBufferSubData`, so this maps the buffer.
pub(super) unsafe fn get_buffer_sub_data(target: u32, output: &mut [u8]) -> bool {
    let mapping = gl::MapBufferRange(target, 0, output.len() as isize, gl::MAP_READ_BIT);
    !mapping.is_null() && {
        output.copy_from_slice(std::slice::from_raw_parts(mapping.cast(), output.len()));
        gl::UnmapBuffer(target) == gl::TRUE
    }
}

pub(super) unsafe fn gen_vertex_array() -> Option<VertexArrayHandle> {
    VertexArrayHandle::from_id(query_value(|id| gl::GenVertexArrays(1, id)))
}

pub(super) unsafe fn delete_vertex_array(array: VertexArrayHandle) {
    gl::DeleteVertexArrays(1, &array.id());
}

pub(super) unsafe fn vertex_attrib_l_format(location: u32, size: i32, ty: u32, offset: u32) {
    gl::VertexAttribLFormat(location, size, ty, offset);
}

pub(super) unsafe fn shader_source(shader: ShaderHandle, source: &str) {
    gl::ShaderSource(shader.id(), 1, &source.as_ptr().cast(), &(source.len() as i32));
}

unsafe fn get_shader_integer(shader: u32, name: u32) -> i32 {
    query_value(|value| gl::GetShaderiv(shader, name, value))
}

pub(super) unsafe fn get_compile_status(shader: ShaderHandle) -> bool {
    get_shader_integer(shader.id(), gl::COMPILE_STATUS) != 0
}

pub(super) unsafe fn get_shader_info_log(shader: ShaderHandle) -> String {
    let size = get_shader_integer(shader.id(), gl::INFO_LOG_LENGTH);
    query_string(size, |size, len, log| gl::GetShaderInfoLog(shader.id(), size, len, log))
}

pub(super) unsafe fn bind_attrib_location(program: ProgramHandle, location: u32, name: &str) {
    gl::BindAttribLocation(program.id(), location, to_c_string(name).as_ptr());
}

pub(super) unsafe fn transform_feedback_varyings(_: ProgramHandle, _: &[&str]) {
    unreachable!("`link_with_feedback` calls the raw function, which `load_gl_crate` requires");
}

pub(super) unsafe fn get_program_integer(program: ProgramHandle, name: ScalarQuery) -> i32 {
    query_value(|value| gl::GetProgramiv(program.id(), name.0, value))
}

pub(super) unsafe fn get_link_status(program: ProgramHandle) -> bool {
    get_program_integer(program, ScalarQuery(gl::LINK_STATUS)) != 0
}

pub(super) unsafe fn get_program_info_log(program: ProgramHandle) -> String {
    let size = get_program_integer(program, ScalarQuery(gl::INFO_LOG_LENGTH));
    query_string(size, |size, len, log| gl::GetProgramInfoLog(program.id(), size, len, log))
}

/// The type and the source of each attached shader.
pub(super) unsafe fn get_attached_sources(program: ProgramHandle) -> Option<Vec<(u32, String)>> {
    let capacity = clamp_count(get_program_integer(program, consts::ATTACHED_SHADERS));
    let mut shaders = vec![0; capacity as usize];
    let count = query_value(|count| {
        gl::GetAttachedShaders(program.id(), capacity as i32, count, shaders.as_mut_ptr());
    });
    shaders.truncate(clamp_count(count) as usize);
    let get_source = |shader| {
        let size = get_shader_integer(shader, gl::SHADER_SOURCE_LENGTH);
        let text =
            query_string(size, |size, len, text| gl::GetShaderSource(shader, size, len, text));
        (get_shader_integer(shader, gl::SHADER_TYPE) as u32, text)
    };
    Some(shaders.into_iter().map(get_source).collect())
}

type GetActive = unsafe fn(u32, u32, i32, *mut i32, *mut i32, *mut u32, *mut c_char);

unsafe fn get_active_variables(
    program: ProgramHandle,
    [count_query, name_size_query]: [u32; 2],
    get_active: GetActive,
) -> Vec<ActiveVariable> {
    let name_size = get_program_integer(program, ScalarQuery(name_size_query)).min(MAX_NAME_SIZE);
    let get_variable = |index| {
        let (mut len, mut gl_type) = (0, 0);
        let name = query_string(name_size, |size, written, name| {
            get_active(program.id(), index, size, written, &mut len, &mut gl_type, name);
        });
        ActiveVariable::new(name, gl_type, len)
    };
    let count = clamp_count(get_program_integer(program, ScalarQuery(count_query)));
    // An index past the real count yields no name.
    (0..count).map(get_variable).take_while(|variable| !variable.name.is_empty()).collect()
}

pub(super) unsafe fn get_active_attribs(program: ProgramHandle) -> Vec<ActiveVariable> {
    let queries = [gl::ACTIVE_ATTRIBUTES, gl::ACTIVE_ATTRIBUTE_MAX_LENGTH];
    get_active_variables(program, queries, gl::GetActiveAttrib)
}

pub(super) unsafe fn get_attrib_location(program: ProgramHandle, name: &str) -> Option<u32> {
    gl::GetAttribLocation(program.id(), to_c_string(name).as_ptr()).try_into().ok()
}

pub(super) unsafe fn get_active_uniforms(program: ProgramHandle) -> Vec<ActiveVariable> {
    let queries = [gl::ACTIVE_UNIFORMS, gl::ACTIVE_UNIFORM_MAX_LENGTH];
    get_active_variables(program, queries, gl::GetActiveUniform)
}

pub(super) unsafe fn get_active_uniform_integer(
    program: ProgramHandle,
    uniform: u32,
    name: ScalarQuery,
) -> Option<i32> {
    Some(query_value(|value| gl::GetActiveUniformsiv(program.id(), 1, &uniform, name.0, value)))
}

pub(super) unsafe fn get_uniform_location(
    program: ProgramHandle,
    name: &str,
) -> Option<UniformLocation> {
    let location = gl::GetUniformLocation(program.id(), to_c_string(name).as_ptr());
    UniformLocation::from_index(location)
}

pub(super) unsafe fn get_uniform_integer(
    program: ProgramHandle,
    location: &UniformLocation,
) -> i32 {
    let mut values = [0; MAX_UNIFORM_WORDS];
    gl::GetUniformiv(program.id(), location.index(), values.as_mut_ptr());
    values[0]
}

pub(super) unsafe fn get_uniform_block_index(program: ProgramHandle, name: &str) -> Option<u32> {
    let index = gl::GetUniformBlockIndex(program.id(), to_c_string(name).as_ptr());
    (index != gl::INVALID_INDEX).then_some(index)
}

pub(super) unsafe fn get_uniform_block_name(program: ProgramHandle, block: u32) -> Option<String> {
    let size =
        get_uniform_block_integer(program, block, ScalarQuery(gl::UNIFORM_BLOCK_NAME_LENGTH));
    Some(query_string(size.min(MAX_NAME_SIZE), |size, len, name| {
        gl::GetActiveUniformBlockName(program.id(), block, size, len, name);
    }))
}

pub(super) unsafe fn get_uniform_block_integer(
    program: ProgramHandle,
    block: u32,
    name: ScalarQuery,
) -> i32 {
    query_value(|value| gl::GetActiveUniformBlockiv(program.id(), block, name.0, value))
}

/// `GL_UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES` takes no output size, so only a browser lists them.
pub(super) unsafe fn get_uniform_block_members(_: ProgramHandle, _: u32) -> Vec<u32> {
    Vec::new()
}

pub(super) unsafe fn get_storage_block_index(program: ProgramHandle, name: &str) -> Option<u32> {
    let name = to_c_string(name);
    let index = gl::GetProgramResourceIndex(program.id(), gl::SHADER_STORAGE_BLOCK, name.as_ptr());
    (index != gl::INVALID_INDEX).then_some(index)
}

// Each caller's `ty` is a constant, so inlining leaves one GL call.
#[inline(always)]
pub(super) unsafe fn uniform(location: &UniformLocation, ty: GlslType, values: &[u8]) {
    let (location, count) = (location.index(), (values.len() / ty.size()) as i32);
    macro_rules! vector {
        ($($function:ident)*) => {
            [$(gl::$function),*][usize::from(ty.rows - 1)](location, count, values.as_ptr().cast())
        };
    }
    macro_rules! matrix {
        ($($function:ident)*) => {{
            let function = [$(gl::$function),*][usize::from((ty.columns - 2) * 3 + ty.rows - 2)];
            function(location, count, gl::FALSE, values.as_ptr().cast())
        }};
    }
    match (ty.scalar, ty.columns) {
        (Scalar::Int | Scalar::Bool, _) => vector!(Uniform1iv Uniform2iv Uniform3iv Uniform4iv),
        (Scalar::Uint, _) => vector!(Uniform1uiv Uniform2uiv Uniform3uiv Uniform4uiv),
        (Scalar::Float, 1) => vector!(Uniform1fv Uniform2fv Uniform3fv Uniform4fv),
        (Scalar::Double, 1) => vector!(Uniform1dv Uniform2dv Uniform3dv Uniform4dv),
        (Scalar::Float, _) => matrix!(
            UniformMatrix2fv UniformMatrix2x3fv UniformMatrix2x4fv
            UniformMatrix3x2fv UniformMatrix3fv UniformMatrix3x4fv
            UniformMatrix4x2fv UniformMatrix4x3fv UniformMatrix4fv
        ),
        (Scalar::Double, _) => matrix!(
            UniformMatrix2dv UniformMatrix2x3dv UniformMatrix2x4dv
            UniformMatrix3x2dv UniformMatrix3dv UniformMatrix3x4dv
            UniformMatrix4x2dv UniformMatrix4x3dv UniformMatrix4dv
        ),
    }
}

pub(super) unsafe fn gen_texture() -> Option<TextureHandle> {
    TextureHandle::from_id(query_value(|id| gl::GenTextures(1, id)))
}

pub(super) unsafe fn delete_texture(texture: TextureHandle) {
    gl::DeleteTextures(1, &texture.id());
}

pub(super) unsafe fn unbind_sampler(unit: u32) {
    gl::BindSampler(unit, 0);
}

pub(super) unsafe fn get_tex_parameter(target: u32, name: ScalarQuery) -> i32 {
    query_value(|value| gl::GetTexParameteriv(target, name.0, value))
}

pub(super) unsafe fn get_unpack_buffer() -> Option<BufferHandle> {
    BufferHandle::from_id(get_integer(ScalarQuery(gl::PIXEL_UNPACK_BUFFER_BINDING)) as u32)
}

pub(super) unsafe fn tex_sub_image_2d(
    row: i32,
    width: i32,
    height: i32,
    format: u32,
    ty: u32,
    offset: ByteOffset,
) {
    gl::TexSubImage2D(gl::TEXTURE_2D, 0, 0, row, width, height, format, ty, offset.convert());
}
