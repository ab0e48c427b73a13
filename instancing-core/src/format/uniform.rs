//! The Rust types of uniform values.

use bytemuck::Pod;

use super::{GlslType, Scalar};

/// A value for a uniform.
///
/// | Rust | GLSL |
/// |---|---|
/// | `f32`, `i32`, `u32`, `bool`, `f64` | `float`, `int`, `uint`, `bool`, `double` |
/// | `i32` | any sampler: the index of its texture unit |
/// | `[f32; 3]`, and so on for each scalar | `vec3` |
/// | `[[f32; 3]; 4]` | `mat4x3`: four columns |
/// | `[T; N]` | an array of `N` |
/// | `&[T]`, through `Program::uniform_slice` | the first elements of an array |
///
/// If two rows apply, as `vec3` and `float[3]` do to `[f32; 3]`, the shader's declaration selects
/// one. The types of glam and nalgebra implement the trait under their features. A type of your own
/// names the array that it converts to:
///
/// ```
/// struct Rgb { r: f32, g: f32, b: f32 }
///
/// impl instancing_core::UniformType for Rgb {
///     type Plain = [f32; 3];
///
///     fn plain(self) -> [f32; 3] {
///         [self.r, self.g, self.b]
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the value of a uniform",
    note = "use `f32`, `i32`, `u32`, `bool` or `f64`, or arrays of them; the types of glam and nalgebra need the feature `glam-034` or `nalgebra-035`",
    note = "for a `Vec` or a slice, use `Program::uniform_slice` and `Pass::set_slice`"
)]
pub trait UniformType {
    /// The representation of the value as `f32`, `i32`, `u32` or `f64`, or as arrays of them.
    type Plain: PlainUniform;

    /// Converts the value to its [`Plain`](Self::Plain) representation.
    fn plain(self) -> Self::Plain;

    /// Casts the slice without copying, if each value already has the bytes that
    /// [`plain`](Self::plain) returns. `Pass::set_slice` then needs no temporary copy.
    #[inline]
    fn as_plain(_values: &[Self]) -> Option<&[Self::Plain]>
    where
        Self: Sized,
    {
        None
    }
}

/// Values in the representation that `glUniform*` reads: `f32`, `i32`, `u32`, `f64`, the
/// [`Plain`](UniformType::Plain) type of `bool`, and arrays of them. The trait is sealed.
///
/// ```compile_fail,E0277
/// use instancing_core::PlainUniform;
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(transparent)]
/// struct Byte(u8);
///
/// impl PlainUniform for Byte {}
/// ```
pub trait PlainUniform: Pod + Sealed {
    /// The GLSL type of `Self` as one scalar, vector or matrix, if it has one.
    #[doc(hidden)]
    const VALUE_TYPE: Option<GlslType> = None;
    /// The GLSL element type and the length of `Self` as an array, if it is one.
    #[doc(hidden)]
    const ARRAY_TYPE: Option<(GlslType, usize)> = None;
}

/// `glUniform*` reads as many bytes as the GLSL type has, so other crates may not choose that type.
pub trait Sealed {}

/// A `bool` as a 32-bit integer, which is how GL reads it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Bool32(i32);

// SAFETY: it is a transparent wrapper of an `i32`, which may be zero.
unsafe impl bytemuck::Zeroable for Bool32 {}
// SAFETY: it is a transparent wrapper of an `i32`, which has no padding and no invalid value.
unsafe impl Pod for Bool32 {}

impl Sealed for Bool32 {}

impl PlainUniform for Bool32 {
    const VALUE_TYPE: Option<GlslType> = Some(GlslType::new(Scalar::Bool, 1, 1));
}

impl UniformType for bool {
    type Plain = Bool32;

    #[inline]
    fn plain(self) -> Bool32 {
        Bool32(self.into())
    }
}

macro_rules! impl_scalars {
    ($($ty:ident $scalar:ident,)*) => {$(
        impl Sealed for $ty {}

        impl PlainUniform for $ty {
            const VALUE_TYPE: Option<GlslType> = Some(GlslType::new(Scalar::$scalar, 1, 1));
        }

        impl UniformType for $ty {
            type Plain = Self;

            #[inline]
            fn plain(self) -> Self {
                self
            }

            #[inline]
            fn as_plain(values: &[Self]) -> Option<&[Self]> {
                Some(values)
            }
        }
    )*};
}

impl_scalars!(f32 Float, f64 Double, i32 Int, u32 Uint,);

impl<T: Sealed, const N: usize> Sealed for [T; N] {}

impl<T: PlainUniform, const N: usize> PlainUniform for [T; N] {
    const VALUE_TYPE: Option<GlslType> = match T::VALUE_TYPE {
        Some(element) => element.repeated(N),
        None => None,
    };
    const ARRAY_TYPE: Option<(GlslType, usize)> = match T::VALUE_TYPE {
        Some(element) => Some((element, N)),
        None => None,
    };
}

impl<T: UniformType, const N: usize> UniformType for [T; N] {
    type Plain = [T::Plain; N];

    #[inline]
    fn plain(self) -> Self::Plain {
        self.map(T::plain)
    }

    #[inline]
    fn as_plain(values: &[Self]) -> Option<&[Self::Plain]> {
        bytemuck::try_cast_slice(T::as_plain(values.as_flattened())?).ok()
    }
}
