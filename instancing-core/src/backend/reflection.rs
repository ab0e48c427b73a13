//! What GL reports about a linked program, and the helpers that bound the output of each query.

use std::ffi::c_char;

use super::consts::*;
use crate::format::{GlslType, Scalar};

/// `glGetUniformiv` takes no output size. No GLSL type has more than 16 components of 64 bits.
pub(super) const MAX_UNIFORM_WORDS: usize = 32;
/// Bounds on the counts and string sizes that a driver reports, far above those of real programs.
const MAX_COUNT: i32 = 1 << 16;
const MAX_STRING_SIZE: i32 = 32 << 20;
pub(super) const MAX_NAME_SIZE: i32 = 4096;

pub(crate) fn clamp_count(count: i32) -> u32 {
    count.clamp(0, MAX_COUNT) as u32
}

/// Returns the value that `query` writes.
pub(super) fn query_value<T: Default>(query: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    query(&mut value);
    value
}

/// Returns the string that `query` writes, given the output's size, the length output and the output.
pub(super) fn query_string(size: i32, query: impl FnOnce(i32, &mut i32, *mut c_char)) -> String {
    let size = size.clamp(1, MAX_STRING_SIZE);
    let mut bytes = vec![0_u8; size as usize];
    let len = query_value(|len| query(size, len, bytes.as_mut_ptr().cast()));
    String::from_utf8_lossy(&bytes[..len.clamp(0, size) as usize]).into_owned()
}

/// An active input or uniform.
pub(crate) struct ActiveVariable {
    pub(crate) name: String,
    /// GL's enum value for its type.
    pub(crate) gl_type: u32,
    /// The number of active elements, which is 1 for anything but an array.
    pub(crate) len: usize,
}

impl ActiveVariable {
    pub(super) fn new(name: String, gl_type: u32, len: i32) -> Self {
        Self { name, gl_type, len: clamp_count(len).max(1) as usize }
    }

    /// Its name without the `[0]` that GL appends to an array.
    pub(crate) fn base_name(&self) -> &str {
        self.name.trim_suffix("[0]")
    }

    pub(crate) fn is_array(&self) -> bool {
        self.len > 1 || self.name.ends_with("[0]")
    }

    pub(crate) fn is_image(&self) -> bool {
        IMAGE_TYPES.contains(&self.gl_type)
    }

    pub(crate) fn is_sampler(&self) -> bool {
        SAMPLER_TYPES.iter().any(|range| range.contains(&self.gl_type))
    }

    pub(crate) fn is_atomic_counter(&self) -> bool {
        self.gl_type == UNSIGNED_INT_ATOMIC_COUNTER
    }

    /// Its type, unless it is opaque or comes from an extension, as `u64vec4` does.
    pub(crate) fn glsl_type(&self) -> Option<GlslType> {
        Self::decode_type(self.gl_type)
    }

    pub(crate) fn decode_type(gl_type: u32) -> Option<GlslType> {
        // GL numbers the types of each list consecutively. An entry is (columns, rows).
        const SCALAR: &[(u8, u8)] = &[(1, 1)];
        const VECTORS: &[(u8, u8)] = &[(1, 2), (1, 3), (1, 4)];
        const SQUARE: &[(u8, u8)] = &[(2, 2), (3, 3), (4, 4)];
        const NON_SQUARE: &[(u8, u8)] = &[(2, 3), (2, 4), (3, 2), (3, 4), (4, 2), (4, 3)];
        let lists = [
            (Scalar::Float, FLOAT, SCALAR),
            (Scalar::Float, FLOAT_VEC2, VECTORS),
            (Scalar::Float, FLOAT_MAT2, SQUARE),
            (Scalar::Float, FLOAT_MAT2X3, NON_SQUARE),
            (Scalar::Double, DOUBLE, SCALAR),
            (Scalar::Double, DOUBLE_VEC2, VECTORS),
            (Scalar::Double, DOUBLE_MAT2, SQUARE),
            (Scalar::Double, DOUBLE_MAT2X3, NON_SQUARE),
            (Scalar::Int, INT, SCALAR),
            (Scalar::Int, INT_VEC2, VECTORS),
            (Scalar::Uint, UNSIGNED_INT, SCALAR),
            (Scalar::Uint, UNSIGNED_INT_VEC2, VECTORS),
            (Scalar::Bool, BOOL, SCALAR),
            (Scalar::Bool, BOOL_VEC2, VECTORS),
        ];
        lists.into_iter().find_map(|(scalar, first_type, shapes)| {
            let &(columns, rows) = shapes.get(gl_type.checked_sub(first_type)? as usize)?;
            Some(GlslType::new(scalar, columns, rows))
        })
    }
}
