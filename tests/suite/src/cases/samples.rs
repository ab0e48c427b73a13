//! Values of each field type, and the numbers in them. The tests in `examples/wgpu` read these too.

use half::f16;
use instancing_core::{AttributeType, F10_11_11, I2_10_10_10, U2_10_10_10};

/// A type in GL's components, with values that tell them apart.
pub(crate) trait Sample: AttributeType {
    /// The next value from `counter`, and the numbers in it.
    fn sample(counter: &mut u8) -> (Self, Vec<Number>);
}

/// One component, and the value that normalizes to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    pub(crate) value: f64,
    pub(crate) one: f64,
}

macro_rules! scalars {
    ($($ty:ident: $first:expr, $second:expr, |$n:ident| $others:expr;)*) => {$(
        impl Sample for $ty {
            fn sample(counter: &mut u8) -> (Self, Vec<Number>) {
                let $n = *counter;
                *counter += 1;
                let value = match $n { 0 => $first, 1 => $second, _ => $others };
                (value, vec![Number { value: value.into(), one: Self::MAX.into() }])
            }
        }
    )*};
}

scalars! {
    i8: i8::MIN, i8::MAX, |n| (n as i8 - 25) * 5;
    u8: 0, u8::MAX, |n| n * 5;
    i16: i16::MIN, i16::MAX, |n| (i16::from(n) - 25) * 1301;
    u16: 0, u16::MAX, |n| u16::from(n) * 1301;
    i32: i32::MIN, i32::MAX, |n| (i32::from(n) - 25) * 85_899_341;
    u32: 0, u32::MAX, |n| u32::from(n) * 85_899_341;
    f16: f16::MIN, f16::MAX, |n| f16::from_f32(f32::from(n) / 3.0 - 5.5);
    f32: f32::MIN, f32::MAX, |n| f32::from(n) / 3.0 - 5.5;
    f64: f64::MIN, f64::MAX, |n| f64::from(n) / 3.0 - 5.5;
}

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn sample(counter: &mut u8) -> (Self, Vec<Number>) {
        let parts: [_; N] = std::array::from_fn(|_| T::sample(counter));
        (parts.each_ref().map(|part| part.0), parts.into_iter().flat_map(|part| part.1).collect())
    }
}

/// Implements `Sample` from three lists of numbers.
macro_rules! listed {
    ($($ty:ty: $make:expr, $ones:expr, $lists:expr;)*) => {$(
        impl Sample for $ty {
            fn sample(counter: &mut u8) -> (Self, Vec<Number>) {
                let list = $lists[usize::from(*counter)];
                *counter += 1;
                let numbers = list.into_iter().zip($ones).map(|(value, one): (f32, _)| Number { value: value.into(), one });
                ($make(list), numbers.collect())
            }
        }
    )*};
}

listed! {
    I2_10_10_10: I2_10_10_10::scaled, [511.0, 511.0, 511.0, 1.0],
        [[-512.0, 511.0, 3.0, -2.0], [100.0, -200.0, 300.0, 1.0], [-1.0, 0.0, -511.0, -1.0]];
    U2_10_10_10: U2_10_10_10::scaled, [1023.0, 1023.0, 1023.0, 3.0],
        [[0.0, 1023.0, 5.0, 3.0], [100.0, 200.0, 900.0, 1.0], [1.0, 512.0, 511.0, 2.0]];
    F10_11_11: F10_11_11::new, [1.0; 3], [[0.0, 65024.0, 64512.0], [1.5, 0.25, 3.0], [1.015625, 100.0, 1.03125]];
    glam::Mat3A: |list| glam::Mat3A::from_cols_array(&list), [1.0; 9], counted::<9>();
    glam::Affine3A: |list| glam::Affine3A::from_cols_array(&list), [1.0; 12], counted::<12>();
}

fn counted<const N: usize>() -> [[f32; N]; 3] {
    [0, 20, 40].map(|start| std::array::from_fn(|i| (start + i) as f32))
}
