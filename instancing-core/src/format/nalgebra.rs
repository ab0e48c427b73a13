//! Vertex formats and uniform types for nalgebra.

use bytemuck::Pod;
use nalgebra035::{
    Orthographic3, Perspective3, Point, Quaternion, Rotation, SMatrix, SVector, Scalar, Scale,
    TAffine, TGeneral, TProjective, Transform, Translation, Unit,
};

use super::{AttributeType, Format, UniformType};

macro_rules! impl_attribute_types {
    ($([$($generics:tt)*] $ty:ty => $stored:ty;)*) => {$(
        impl<T: AttributeType + Scalar, $($generics)*> AttributeType for $ty
        where
            Self: Pod,
        {
            const FORMAT: Format = <$stored>::FORMAT;
        }
    )*};
}

// nalgebra names a matrix rows by columns, the reverse of GLSL.
impl_attribute_types! {
    [const R: usize] SVector<T, R> => [T; R];
    [const R: usize] SMatrix<T, R, 2> => [[T; R]; 2];
    [const R: usize] SMatrix<T, R, 3> => [[T; R]; 3];
    [const R: usize] SMatrix<T, R, 4> => [[T; R]; 4];
    [const D: usize] Point<T, D> => [T; D];
    [const D: usize] Translation<T, D> => [T; D];
    [const D: usize] Scale<T, D> => [T; D];
    [const D: usize] Rotation<T, D> => [[T; D]; D];
    [] Quaternion<T> => [T; 4];
    [] Perspective3<T> => [[T; 4]; 4];
    [] Orthographic3<T> => [[T; 4]; 4];
}

impl<T: AttributeType> AttributeType for Unit<T> {
    const FORMAT: Format = T::FORMAT;
}

macro_rules! impl_transforms {
    ($category:ty) => {
        impl_transforms!($category, f32, 2);
        impl_transforms!($category, f32, 3);
        impl_transforms!($category, f64, 2);
        impl_transforms!($category, f64, 3);
    };
    ($category:ty, $scalar:ty, $dimensions:literal) => {
        impl AttributeType for Transform<$scalar, $category, $dimensions> {
            const FORMAT: Format = <[[$scalar; $dimensions + 1]; $dimensions + 1]>::FORMAT;
        }

        impl UniformType for Transform<$scalar, $category, $dimensions> {
            type Plain = [[$scalar; $dimensions + 1]; $dimensions + 1];

            #[inline]
            fn plain(self) -> Self::Plain {
                self.into_inner().into()
            }
        }
    };
}

impl_transforms!(TAffine);
impl_transforms!(TProjective);
impl_transforms!(TGeneral);

macro_rules! impl_uniform_types {
    ($([$($generics:tt)*] $ty:ty => $plain:ty, |$value:ident| $convert:expr;)*) => {$(
        impl<T: UniformType + Scalar, $($generics)*> UniformType for $ty {
            type Plain = <$plain as UniformType>::Plain;

            #[inline]
            fn plain(self) -> Self::Plain {
                let $value = self;
                <$plain>::plain($convert.into())
            }
        }
    )*};
}

impl_uniform_types! {
    [const R: usize] SVector<T, R> => [T; R], |vector| vector;
    [const R: usize] SMatrix<T, R, 2> => [[T; R]; 2], |matrix| matrix;
    [const R: usize] SMatrix<T, R, 3> => [[T; R]; 3], |matrix| matrix;
    [const R: usize] SMatrix<T, R, 4> => [[T; R]; 4], |matrix| matrix;
    [const D: usize] Point<T, D> => [T; D], |point| point.coords;
    [const D: usize] Rotation<T, D> => [[T; D]; D], |rotation| rotation.into_inner();
    [] Quaternion<T> => [T; 4], |quaternion| quaternion.coords;
}

impl<T: UniformType> UniformType for Unit<T> {
    type Plain = T::Plain;

    #[inline]
    fn plain(self) -> T::Plain {
        self.into_inner().plain()
    }
}
