//! Compares a uniform's GLSL type with the Rust type that it is requested as.

use super::table::ResolvedUniform;
use crate::error::{Error, error};
use crate::format::{GlslType, PlainUniform};

/// The GLSL types that a Rust type can set. `[f32; 4]`, for example, is a `vec4` or a `float[4]`.
pub(super) struct RustType {
    name: &'static str,
    /// As one scalar, vector or matrix.
    single_type: Option<GlslType>,
    /// As an array: the element type, and the length unless it is a slice.
    array_type: Option<(GlslType, Option<usize>)>,
}

/// Which of those two a uniform takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueShape {
    Single,
    Array,
}

impl RustType {
    pub(super) fn of<T, P: PlainUniform>() -> Self {
        let array_type = P::ARRAY_TYPE.map(|(element_type, len)| (element_type, Some(len)));
        Self { name: std::any::type_name::<T>(), single_type: P::VALUE_TYPE, array_type }
    }

    pub(super) fn slice_of<T>(element_type: GlslType) -> Self {
        Self {
            name: std::any::type_name::<[T]>(),
            single_type: None,
            array_type: Some((element_type, None)),
        }
    }

    pub(super) fn check(
        &self,
        name: &str,
        uniform: &ResolvedUniform<'_>,
    ) -> Result<ValueShape, Error> {
        let &ResolvedUniform { variable, ty, active_len, declared_len, .. } = uniform;
        let (actual, capacity) = (self.name, declared_len.unwrap_or(active_len));
        // An array's plain name must be given a value for each active element.
        let min_len = if uniform.element_index.is_none() { active_len } else { 1 };
        let array_type =
            self.array_type.filter(|&(element_type, _)| variable.is_array() && element_type == ty);
        match array_type {
            Some((_, Some(len))) if declared_len.is_some() && len > capacity => {
                return Err(error!(
                    Mismatch,
                    "uniform `{name}` has {capacity} elements, and `{actual}` has {len}: use `[_; {capacity}]`, or make the shader's array longer"
                ));
            }
            Some((_, len)) if len.is_none_or(|len| len >= min_len) => return Ok(ValueShape::Array),
            None if self.single_type == Some(ty) && min_len == 1 => return Ok(ValueShape::Single),
            Some(_) | None => {}
        }
        let glsl_name = match variable {
            _ if variable.is_sampler() => "sampler",
            _ if variable.is_image() => "image",
            _ => ty.name(),
        };
        let expected = ty.rust_name();
        if min_len == 1 {
            return Err(error!(
                Mismatch,
                "uniform `{name}` is a `{glsl_name}`, and was requested as `{actual}`: use `{expected}`"
            ));
        }
        let expected = if array_type.is_some() { "_" } else { &expected };
        Err(error!(
            Mismatch,
            "uniform `{name}` is a `{glsl_name}[{capacity}]`, and was requested as `{actual}`: use `[{expected}; {capacity}]`, or `uniform_slice` to set any number"
        ))
    }
}
