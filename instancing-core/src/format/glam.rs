//! Vertex formats and uniform types for glam.

use bytemuck::Pod;
use glam034::*;

use super::{AttributeType, Format, UniformType};

macro_rules! impl_attribute_types {
    ($($($ty:ty),* => $stored:ty;)*) => {$($(
        impl AttributeType for $ty {
            const FORMAT: Format = <$stored>::FORMAT;
        }
    )*)*};
}

impl_attribute_types! {
    Vec2 => [f32; 2]; Vec3, Vec3A => [f32; 3]; Vec4, Quat => [f32; 4];
    DVec2 => [f64; 2]; DVec3 => [f64; 3]; DVec4, DQuat => [f64; 4];
    I8Vec2 => [i8; 2]; I8Vec3 => [i8; 3]; I8Vec4 => [i8; 4];
    U8Vec2 => [u8; 2]; U8Vec3 => [u8; 3]; U8Vec4 => [u8; 4];
    I16Vec2 => [i16; 2]; I16Vec3 => [i16; 3]; I16Vec4 => [i16; 4];
    U16Vec2 => [u16; 2]; U16Vec3 => [u16; 3]; U16Vec4 => [u16; 4];
    IVec2 => [i32; 2]; IVec3 => [i32; 3]; IVec4 => [i32; 4];
    UVec2 => [u32; 2]; UVec3 => [u32; 3]; UVec4 => [u32; 4];
    Mat2 => [Vec2; 2]; Mat3 => [Vec3; 3]; Mat3A => [Vec3A; 3]; Mat4 => [Vec4; 4];
    DMat2 => [DVec2; 2]; DMat3 => [DVec3; 3]; DMat4 => [DVec4; 4];
    Affine3 => [Vec3; 4]; Affine3A => [Vec3A; 4]; DAffine2 => [DVec2; 3]; DAffine3 => [DVec3; 4];
}

macro_rules! impl_uniform_types {
    (|$value:ident| $convert:expr, $cast_slice:expr; $($($ty:ty),* => $plain:ty;)*) => {$($(
        impl UniformType for $ty {
            type Plain = <$plain as UniformType>::Plain;

            #[inline]
            fn plain(self) -> Self::Plain {
                let $value = self;
                <$plain>::plain($convert)
            }

            #[inline]
            fn as_plain(values: &[Self]) -> Option<&[Self::Plain]> {
                $cast_slice(values)
            }
        }
    )*)*};
}

/// Returns `None` if `T` is larger than `P`, as the SIMD-aligned types are.
#[inline]
fn cast_if_same_size<T: Pod, P: Pod>(values: &[T]) -> Option<&[P]> {
    (size_of::<T>() == size_of::<P>()).then(|| bytemuck::cast_slice(values))
}

impl_uniform_types! { |vector| vector.into(), cast_if_same_size;
    Vec2 => [f32; 2]; Vec3, Vec3A => [f32; 3]; Vec4, Quat => [f32; 4];
    DVec2 => [f64; 2]; DVec3 => [f64; 3]; DVec4, DQuat => [f64; 4];
    IVec2 => [i32; 2]; IVec3 => [i32; 3]; IVec4 => [i32; 4];
    UVec2 => [u32; 2]; UVec3 => [u32; 3]; UVec4 => [u32; 4];
}

impl_uniform_types! { |vector| vector.into(), |_| None;
    BVec2 => [bool; 2]; BVec3 => [bool; 3]; BVec4 => [bool; 4];
}

impl_uniform_types! { |matrix| matrix.to_cols_array_2d(), cast_if_same_size;
    Mat2 => [[f32; 2]; 2]; Mat3, Mat3A => [[f32; 3]; 3]; Mat4 => [[f32; 4]; 4];
    DMat2 => [[f64; 2]; 2]; DMat3 => [[f64; 3]; 3]; DMat4 => [[f64; 4]; 4];
    Affine3, Affine3A => [[f32; 3]; 4];
    DAffine2 => [[f64; 2]; 3]; DAffine3 => [[f64; 3]; 4];
}

impl_uniform_types! { |matrix| matrix.to_cols_array_2d(), |_| None;
    Affine2 => [[f32; 2]; 3];
}
