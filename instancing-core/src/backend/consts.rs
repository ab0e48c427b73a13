//! GL's constants, which are the same through every adapter.

use std::ops::RangeInclusive;

pub(crate) const VENDOR: u32 = 0x1F00;
pub(crate) const RENDERER: u32 = 0x1F01;
pub(crate) const VERSION: u32 = 0x1F02;
pub(crate) const INVALID_OPERATION: u32 = 0x0502;
pub(crate) const DITHER: u32 = 0x0BD0;

pub(crate) const ARRAY_BUFFER: u32 = 0x8892;
pub(crate) const ELEMENT_ARRAY_BUFFER: u32 = 0x8893;
pub(crate) const COPY_READ_BUFFER: u32 = 0x8F36;
pub(crate) const COPY_WRITE_BUFFER: u32 = 0x8F37;
pub(crate) const DRAW_INDIRECT_BUFFER: u32 = 0x8F3F;
pub(crate) const PIXEL_UNPACK_BUFFER: u32 = 0x88EC;
pub(crate) const STATIC_DRAW: u32 = 0x88E4;
pub(crate) const STREAM_DRAW: u32 = 0x88E0;
pub(crate) const MAP_READ_BIT: u32 = 0x01;
pub(crate) const MAP_WRITE_BIT: u32 = 0x02;
pub(crate) const MAP_PERSISTENT_BIT: u32 = 0x40;
pub(crate) const MAP_COHERENT_BIT: u32 = 0x80;

pub(crate) const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
pub(crate) const SYNC_FLUSH_COMMANDS_BIT: u32 = 0x01;
pub(crate) const ALREADY_SIGNALED: u32 = 0x911A;
pub(crate) const TIMEOUT_EXPIRED: u32 = 0x911B;
pub(crate) const CONDITION_SATISFIED: u32 = 0x911C;

pub(crate) const BYTE: u32 = 0x1400;
pub(crate) const UNSIGNED_BYTE: u32 = 0x1401;
pub(crate) const SHORT: u32 = 0x1402;
pub(crate) const UNSIGNED_SHORT: u32 = 0x1403;
pub(crate) const INT: u32 = 0x1404;
pub(crate) const UNSIGNED_INT: u32 = 0x1405;
pub(crate) const FLOAT: u32 = 0x1406;
pub(crate) const DOUBLE: u32 = 0x140A;
pub(crate) const HALF_FLOAT: u32 = 0x140B;
pub(crate) const INT_2_10_10_10_REV: u32 = 0x8D9F;
pub(crate) const UNSIGNED_INT_2_10_10_10_REV: u32 = 0x8368;
pub(crate) const UNSIGNED_INT_10F_11F_11F_REV: u32 = 0x8C3B;
pub(crate) const BGRA: i32 = 0x80E1;

pub(super) const FLOAT_VEC2: u32 = 0x8B50;
pub(super) const INT_VEC2: u32 = 0x8B53;
pub(super) const BOOL: u32 = 0x8B56;
pub(super) const BOOL_VEC2: u32 = 0x8B57;
pub(super) const UNSIGNED_INT_VEC2: u32 = 0x8DC6;
pub(super) const DOUBLE_VEC2: u32 = 0x8FFC;
pub(super) const FLOAT_MAT2: u32 = 0x8B5A;
pub(super) const FLOAT_MAT2X3: u32 = 0x8B65;
pub(super) const DOUBLE_MAT2: u32 = 0x8F46;
pub(super) const DOUBLE_MAT2X3: u32 = 0x8F49;
pub(super) const IMAGE_TYPES: RangeInclusive<u32> = 0x904C..=0x906C;
pub(super) const SAMPLER_TYPES: [RangeInclusive<u32>; 7] = [
    0x8B5D..=0x8B64, // 1D to 2D_RECT_SHADOW
    0x8D66..=0x8D66, // EXTERNAL_OES
    0x8BE7..=0x8BE7, // EXTERNAL_2D_Y2Y_EXT
    0x8DC0..=0x8DC5, // 1D_ARRAY to CUBE_SHADOW
    0x8DC9..=0x8DD8, // signed and unsigned integer samplers
    0x900C..=0x900F, // cube map arrays
    0x9108..=0x910D, // multisample
];
pub(super) const UNSIGNED_INT_ATOMIC_COUNTER: u32 = 0x92DB;

pub(crate) const VERTEX_SHADER: u32 = 0x8B31;
pub(crate) const FRAGMENT_SHADER: u32 = 0x8B30;
pub(crate) const TESS_CONTROL_SHADER: u32 = 0x8E88;
pub(crate) const TESS_EVALUATION_SHADER: u32 = 0x8E87;
pub(crate) const GEOMETRY_SHADER: u32 = 0x8DD9;
pub(crate) const COMPUTE_SHADER: u32 = 0x91B9;
pub(crate) const PROGRAM_POINT_SIZE: u32 = 0x8642;
pub(crate) const PATCH_VERTICES: u32 = 0x8E72;
pub(super) const INTERLEAVED_ATTRIBS: u32 = 0x8C8C;
pub(crate) const ISOLINES: u32 = 0x8E7A;
pub(crate) const PRIMITIVE_RESTART: u32 = 0x8F9D;
pub(crate) const PRIMITIVE_RESTART_FIXED_INDEX: u32 = 0x8D69;

/// A query whose result is one value. GL would write past a one-value output for any other.
#[derive(Clone, Copy)]
pub(crate) struct ScalarQuery(pub(super) u32);

pub(crate) const ARRAY_BUFFER_BINDING: ScalarQuery = ScalarQuery(0x8894);
pub(crate) const VERTEX_ARRAY_BINDING: ScalarQuery = ScalarQuery(0x85B5);
pub(crate) const MAX_VERTEX_ATTRIBS: ScalarQuery = ScalarQuery(0x8869);
pub(crate) const MAX_COMBINED_TEXTURE_IMAGE_UNITS: ScalarQuery = ScalarQuery(0x8B4D);

pub(crate) const MAX_PATCH_VERTICES: ScalarQuery = ScalarQuery(0x8E7D);
pub(crate) const ATTACHED_SHADERS: ScalarQuery = ScalarQuery(0x8B85);
pub(crate) const ACTIVE_ATTRIBUTES: ScalarQuery = ScalarQuery(0x8B89);
pub(crate) const TRANSFORM_FEEDBACK_VARYINGS: ScalarQuery = ScalarQuery(0x8C83);
pub(crate) const GEOMETRY_VERTICES_OUT: ScalarQuery = ScalarQuery(0x8916);
pub(crate) const GEOMETRY_INPUT_TYPE: ScalarQuery = ScalarQuery(0x8917);
pub(crate) const TESS_GEN_MODE: ScalarQuery = ScalarQuery(0x8E76);
pub(crate) const TESS_GEN_POINT_MODE: ScalarQuery = ScalarQuery(0x8E79);
pub(crate) const MAX_IMAGE_UNITS: ScalarQuery = ScalarQuery(0x8F38);
pub(crate) const ACTIVE_UNIFORM_BLOCKS: ScalarQuery = ScalarQuery(0x8A36);
pub(crate) const UNIFORM_BLOCK_BINDING: ScalarQuery = ScalarQuery(0x8A3F);
pub(crate) const UNIFORM_BLOCK_DATA_SIZE: ScalarQuery = ScalarQuery(0x8A40);
pub(crate) const UNIFORM_BLOCK_REFERENCED_BY_VERTEX_SHADER: ScalarQuery = ScalarQuery(0x8A44);
pub(crate) const UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER: ScalarQuery = ScalarQuery(0x8A45);
pub(crate) const UNIFORM_BLOCK_REFERENCED_BY_FRAGMENT_SHADER: ScalarQuery = ScalarQuery(0x8A46);
pub(crate) const UNIFORM_BLOCK_REFERENCED_BY_TESS_CONTROL_SHADER: ScalarQuery = ScalarQuery(0x84F0);
pub(crate) const UNIFORM_BLOCK_REFERENCED_BY_TESS_EVALUATION_SHADER: ScalarQuery =
    ScalarQuery(0x84F1);
pub(crate) const UNIFORM_BLOCK_REFERENCED_BY_COMPUTE_SHADER: ScalarQuery = ScalarQuery(0x90EC);
pub(crate) const UNIFORM_BLOCK_INDEX: ScalarQuery = ScalarQuery(0x8A3A);
pub(crate) const UNIFORM_OFFSET: ScalarQuery = ScalarQuery(0x8A3B);
pub(crate) const UNIFORM_ARRAY_STRIDE: ScalarQuery = ScalarQuery(0x8A3C);
pub(crate) const UNIFORM_BUFFER_BINDING: ScalarQuery = ScalarQuery(0x8A28);
pub(crate) const UNIFORM_BUFFER_START: ScalarQuery = ScalarQuery(0x8A29);
pub(crate) const UNIFORM_BUFFER_SIZE: ScalarQuery = ScalarQuery(0x8A2A);

pub(crate) const UNIFORM_BUFFER: u32 = 0x8A11;
pub(crate) const MAX_UNIFORM_BUFFER_BINDINGS: ScalarQuery = ScalarQuery(0x8A2F);
pub(crate) const MAX_UNIFORM_BLOCK_SIZE: ScalarQuery = ScalarQuery(0x8A30);
pub(crate) const UNIFORM_BUFFER_OFFSET_ALIGNMENT: ScalarQuery = ScalarQuery(0x8A34);
pub(crate) const UNIFORM_MATRIX_STRIDE: ScalarQuery = ScalarQuery(0x8A3D);
pub(crate) const UNIFORM_IS_ROW_MAJOR: ScalarQuery = ScalarQuery(0x8A3E);

pub(crate) const SHADER_STORAGE_BUFFER: u32 = 0x90D2;
pub(crate) const SHADER_STORAGE_BARRIER_BIT: u32 = 0x2000;
pub(crate) const BUFFER_UPDATE_BARRIER_BIT: u32 = 0x0200;
pub(crate) const ALL_BARRIER_BITS: u32 = u32::MAX;
pub(crate) const MAX_VERTEX_SHADER_STORAGE_BLOCKS: ScalarQuery = ScalarQuery(0x90D6);
pub(crate) const MAX_GEOMETRY_SHADER_STORAGE_BLOCKS: ScalarQuery = ScalarQuery(0x90D7);
pub(crate) const MAX_TESS_CONTROL_SHADER_STORAGE_BLOCKS: ScalarQuery = ScalarQuery(0x90D8);
pub(crate) const MAX_TESS_EVALUATION_SHADER_STORAGE_BLOCKS: ScalarQuery = ScalarQuery(0x90D9);
pub(crate) const MAX_FRAGMENT_SHADER_STORAGE_BLOCKS: ScalarQuery = ScalarQuery(0x90DA);
pub(crate) const MAX_COMPUTE_SHADER_STORAGE_BLOCKS: ScalarQuery = ScalarQuery(0x90DB);
pub(crate) const MAX_SHADER_STORAGE_BUFFER_BINDINGS: ScalarQuery = ScalarQuery(0x90DD);
pub(crate) const MAX_SHADER_STORAGE_BLOCK_SIZE: ScalarQuery = ScalarQuery(0x90DE);
pub(crate) const SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT: ScalarQuery = ScalarQuery(0x90DF);
pub(crate) const MAX_COMPUTE_WORK_GROUP_COUNT: ScalarQuery = ScalarQuery(0x91BE);
pub(crate) const SHADER_STORAGE_BUFFER_BINDING: ScalarQuery = ScalarQuery(0x90D3);
pub(crate) const SHADER_STORAGE_BUFFER_START: ScalarQuery = ScalarQuery(0x90D4);
pub(crate) const SHADER_STORAGE_BUFFER_SIZE: ScalarQuery = ScalarQuery(0x90D5);
pub(crate) const ATOMIC_COUNTER_BUFFER_BINDING: ScalarQuery = ScalarQuery(0x92C1);
pub(crate) const ATOMIC_COUNTER_BUFFER_START: ScalarQuery = ScalarQuery(0x92C2);
pub(crate) const ATOMIC_COUNTER_BUFFER_SIZE: ScalarQuery = ScalarQuery(0x92C3);
pub(crate) const COMPUTE_WORK_GROUP_SIZE: u32 = 0x8267;

pub(crate) const UNIFORM: u32 = 0x92E1;
pub(crate) const PROGRAM_INPUT: u32 = 0x92E3;
pub(crate) const BUFFER_VARIABLE: u32 = 0x92E5;
pub(crate) const SHADER_STORAGE_BLOCK: u32 = 0x92E6;
pub(crate) const ATOMIC_COUNTER_BUFFER: u32 = 0x92C0;
pub(crate) const ACTIVE_RESOURCES: u32 = 0x92F5;
pub(super) const INVALID_INDEX: u32 = u32::MAX;
pub(crate) const NAME_LENGTH: ScalarQuery = ScalarQuery(0x92F9);
pub(crate) const TYPE: ScalarQuery = ScalarQuery(0x92FA);
pub(crate) const ARRAY_SIZE: ScalarQuery = ScalarQuery(0x92FB);
pub(crate) const OFFSET: ScalarQuery = ScalarQuery(0x92FC);
pub(crate) const BLOCK_INDEX: ScalarQuery = ScalarQuery(0x92FD);
pub(crate) const ARRAY_STRIDE: ScalarQuery = ScalarQuery(0x92FE);
pub(crate) const MATRIX_STRIDE: ScalarQuery = ScalarQuery(0x92FF);
pub(crate) const IS_ROW_MAJOR: ScalarQuery = ScalarQuery(0x9300);
pub(crate) const ATOMIC_COUNTER_BUFFER_INDEX: ScalarQuery = ScalarQuery(0x9301);
pub(crate) const BUFFER_BINDING: ScalarQuery = ScalarQuery(0x9302);
pub(crate) const BUFFER_DATA_SIZE: ScalarQuery = ScalarQuery(0x9303);
pub(crate) const TOP_LEVEL_ARRAY_SIZE: ScalarQuery = ScalarQuery(0x930C);
pub(crate) const TOP_LEVEL_ARRAY_STRIDE: ScalarQuery = ScalarQuery(0x930D);
pub(crate) const LOCATION_COMPONENT: ScalarQuery = ScalarQuery(0x934A);

pub(crate) const TEXTURE0: u32 = 0x84C0;
pub(crate) const TEXTURE_2D: u32 = 0x0DE1;
pub(crate) const TEXTURE_BUFFER: u32 = 0x8C2A;
pub(crate) const TEXTURE_MAG_FILTER: u32 = 0x2800;
pub(crate) const TEXTURE_MIN_FILTER: u32 = 0x2801;
pub(crate) const NEAREST: i32 = 0x2600;
pub(crate) const UNSIGNED_INT_SAMPLER_2D: u32 = 0x8DD2;
pub(crate) const FIRST_VERTEX_CONVENTION: i32 = 0x8E4D;
pub(crate) const PROVOKING_VERTEX: ScalarQuery = ScalarQuery(0x8E4F);
pub(crate) const ACTIVE_TEXTURE: ScalarQuery = ScalarQuery(0x84E0);
pub(crate) const MAX_TEXTURE_SIZE: ScalarQuery = ScalarQuery(0x0D33);
pub(crate) const MAX_TEXTURE_BUFFER_SIZE: ScalarQuery = ScalarQuery(0x8C2B);
pub(crate) const TEXTURE_IMMUTABLE_FORMAT: ScalarQuery = ScalarQuery(0x912F);
pub(crate) const TEXTURE_IMMUTABLE_LEVELS: ScalarQuery = ScalarQuery(0x82DF);
pub(crate) const UNPACK_SWAP_BYTES: ScalarQuery = ScalarQuery(0x0CF0);
pub(crate) const UNPACK_ROW_LENGTH: ScalarQuery = ScalarQuery(0x0CF2);
pub(crate) const UNPACK_SKIP_ROWS: ScalarQuery = ScalarQuery(0x0CF3);
pub(crate) const UNPACK_SKIP_PIXELS: ScalarQuery = ScalarQuery(0x0CF4);
pub(crate) const UNPACK_ALIGNMENT: ScalarQuery = ScalarQuery(0x0CF5);
pub(crate) const UNPACK_FLIP_Y_WEBGL: ScalarQuery = ScalarQuery(0x9240);
pub(crate) const UNPACK_PREMULTIPLY_ALPHA_WEBGL: ScalarQuery = ScalarQuery(0x9241);

pub(crate) const R8UI: u32 = 0x8232;
pub(crate) const R16UI: u32 = 0x8234;
pub(crate) const R32UI: u32 = 0x8236;
pub(crate) const RG32UI: u32 = 0x823C;
pub(crate) const RGBA32UI: u32 = 0x8D70;
pub(crate) const RED_INTEGER: u32 = 0x8D94;
pub(crate) const RG_INTEGER: u32 = 0x8228;
pub(crate) const RGBA_INTEGER: u32 = 0x8D99;
