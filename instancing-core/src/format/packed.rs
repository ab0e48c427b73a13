//! Packed vertex formats: a vector in 32 bits.

use super::{AttributeType, Component, Format};

macro_rules! define_packed_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(
            /// The bits as GL reads them, with the first component in the least significant bits.
            pub u32,
        );

        // SAFETY: it is a transparent wrapper of a `u32`, which may be zero.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: it is a transparent wrapper of a `u32`, which has no padding and no invalid value.
        unsafe impl bytemuck::Pod for $name {}

        impl AttributeType for $name {
            const FORMAT: Format = Format::of(Component::$name);
        }
    )*};
}

define_packed_types! {
    /// A `vec4` as signed integers of 10, 10, 10 and 2 bits, which suits normals and tangents.
    ///
    /// ```
    /// use instancing_core::{I2_10_10_10, VertexLayout};
    ///
    /// #[derive(VertexLayout)]
    /// struct Vertex {
    ///     #[normalized]
    ///     normal: I2_10_10_10,
    /// }
    ///
    /// let up = Vertex { normal: I2_10_10_10::normalized([0.0, 1.0, 0.0, 0.0]) };
    /// assert_eq!(up.normal.0, 511 << 10);
    /// ```
    I2_10_10_10;
    /// A `vec4` as unsigned integers of 10, 10, 10 and 2 bits, which suits 10-bit colours.
    U2_10_10_10;
    /// A `vec3` as unsigned floats of 11, 11 and 10 bits, which suits HDR colours. It requires GL 4.4.
    F10_11_11;
}

impl I2_10_10_10 {
    /// For a `#[normalized]` field. Components are clamped to -1..=1, and NaN becomes 0.
    #[must_use]
    pub const fn normalized([x, y, z, w]: [f32; 4]) -> Self {
        Self(pack_integers([x * 511.0, y * 511.0, z * 511.0, w], (-511.0, 511.0), (-1.0, 1.0)))
    }

    /// For a `#[layout(scaled)]` field. Components are rounded and clamped to -512..=511, the last
    /// to -2..=1.
    #[must_use]
    pub const fn scaled(vector: [f32; 4]) -> Self {
        Self(pack_integers(vector, (-512.0, 511.0), (-2.0, 1.0)))
    }
}

impl U2_10_10_10 {
    /// For a `#[normalized]` field. Components are clamped to 0..=1, and NaN becomes 0.
    #[must_use]
    pub const fn normalized([x, y, z, w]: [f32; 4]) -> Self {
        Self::scaled([x * 1023.0, y * 1023.0, z * 1023.0, w * 3.0])
    }

    /// For a `#[layout(scaled)]` field. Components are rounded and clamped to 0..=1023, the last to
    /// 0..=3.
    #[must_use]
    pub const fn scaled(vector: [f32; 4]) -> Self {
        Self(pack_integers(vector, (0.0, 1023.0), (0.0, 3.0)))
    }
}

impl F10_11_11 {
    /// Rounds to the nearest representable value. Components are clamped to 0..=65024, the last
    /// to 0..=64512, and NaN becomes 0.
    #[must_use]
    pub const fn new([r, g, b]: [f32; 3]) -> Self {
        Self(pack_float(r, 6) | pack_float(g, 6) << 11 | pack_float(b, 5) << 22)
    }
}

/// Rounds and clamps each component to its `(min, max)` range, and packs them as 10, 10, 10, 2 bits.
const fn pack_integers([x, y, z, w]: [f32; 4], xyz_range: (f32, f32), w_range: (f32, f32)) -> u32 {
    const fn quantize(value: f32, (min, max): (f32, f32)) -> u32 {
        (value.clamp(min, max) as f64 + 0.5_f64.copysign(value as f64)) as i32 as u32 & 0x3ff
    }
    quantize(x, xyz_range)
        | quantize(y, xyz_range) << 10
        | quantize(z, xyz_range) << 20
        | quantize(w, w_range) << 30
}

/// Encodes `value` as an unsigned float with a 5-bit exponent, biased by 15.
const fn pack_float(value: f32, mantissa_bits: u32) -> u32 {
    const MIN_NORMAL: f32 = 1.0 / 16384.0;
    let max_finite = (31 << mantissa_bits) - 1;
    let bits = if value >= MIN_NORMAL {
        let shift = 23 - mantissa_bits;
        (value.to_bits() - ((127 - 15) << 23) + (1 << (shift - 1))) >> shift
    } else {
        // The cast saturates negative numbers and NaN to 0.
        (value / MIN_NORMAL * (1 << mantissa_bits) as f32 + 0.5) as u32
    };
    if bits < max_finite { bits } else { max_finite }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_round_and_clamp() {
        let unpack = |bits: u32| [bits & 0x3ff, bits >> 10 & 0x3ff, bits >> 20 & 0x3ff, bits >> 30];
        assert_eq!(
            unpack(I2_10_10_10::normalized([-9.0, 0.5, f32::NAN, -1.0]).0),
            [513, 256, 0, 3]
        );
        assert_eq!(unpack(I2_10_10_10::scaled([-600.0, 600.0, -1.5, -9.0]).0), [512, 511, 1022, 2]);
        assert_eq!(unpack(U2_10_10_10::normalized([-1.0, 2.0, 0.25, 0.7]).0), [0, 1023, 256, 2]);
    }

    #[test]
    fn floats_round_to_the_nearest_representable_value() {
        for mantissa in [5, 6] {
            let decode = |bits: u32| {
                let fraction = (bits % (1 << mantissa)) as f32 / (1 << mantissa) as f32;
                match bits >> mantissa {
                    0 => fraction / 16384.0,
                    exponent => (1.0 + fraction) * (1 << exponent) as f32 / 32768.0,
                }
            };
            let max_finite = (31 << mantissa) - 1;
            for bits in 0..max_finite {
                let value = decode(bits);
                let ulp = decode(bits + 1) - value;
                assert_eq!(pack_float(value + ulp * 0.49, mantissa), bits);
                assert_eq!(pack_float(value + ulp * 0.51, mantissa), bits + 1);
            }
            let extremes = [f32::INFINITY, -3.0, f32::NAN].map(|v| pack_float(v, mantissa));
            assert_eq!(extremes, [max_finite, 0, 0]);
        }
    }
}
