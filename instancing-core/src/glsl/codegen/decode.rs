//! Reads a record's fields from its 32-bit words, with the conversions of a vertex attribute.
//!
//! The code is valid in GLSL 330 and ES 300, except that doubles need 400.

use super::add_include_guard;
use crate::format::Component::*;
use crate::format::{Conversion, Scalar};
use crate::layout::Attribute;

/// GLSL 330 has no `unpackHalf2x16`, and on ES its result has only medium precision.
const UNPACK_HALF: &str = "\
highp float $unpack_half(highp uint $bits) {
    highp uint $magnitude = $bits & 0x7FFFu;
    $magnitude = $magnitude < 0x400u ? floatBitsToUint(float($magnitude) / 16777216.0)
        : ($magnitude << 13) + ($magnitude < 0x7C00u ? 0x38000000u : 0x70000000u);
    return uintBitsToFloat($magnitude | ($bits & 0x8000u) << 16);
}
";

/// The bits of one component in its record. Components are aligned, so only a double spans words.
#[derive(Clone, Copy)]
pub(super) struct BitField {
    /// Word `n` is the record's bytes from `4 * n` on, in little-endian order.
    pub(super) word: usize,
    pub(super) shift: usize,
    pub(super) width: usize,
}

impl BitField {
    /// Returns the largest integer that it holds. `width` is at most 32.
    pub(super) fn max_value(self, is_signed: bool) -> u32 {
        u32::MAX >> (32 - self.width) >> u32::from(is_signed)
    }
}

/// Yields the components of `field` in the shader's order, column by column.
pub(super) fn list_bit_fields(field: &Attribute) -> impl Iterator<Item = BitField> {
    let Attribute { format, offset, conversion, .. } = *field;
    let row_count = format.components();
    (0..format.columns() * row_count).map(move |index| {
        let row = match index % row_count {
            row @ (0 | 2) if conversion == Conversion::NormalizedBgra => 2 - row,
            row => row,
        };
        let (bit_in_column, width) = match format.component() {
            I2_10_10_10 | U2_10_10_10 => (10 * row, [10, 10, 10, 2][row]),
            F10_11_11 => (11 * row, [11, 11, 10][row]),
            unpacked @ (I8 | U8 | I16 | U16 | I32 | U32 | F16 | F32 | F64) => {
                (8 * unpacked.size() * row, 8 * unpacked.size())
            }
        };
        let bit = 8 * (offset + index / row_count * format.column_stride()) + bit_in_column;
        BitField { word: bit / 32, shift: bit % 32, width }
    })
}

/// Defines the functions that [`decode_field`] calls for `fields`.
pub(super) fn define_decode_functions(fields: &[Attribute]) -> String {
    let has_small_floats = |field: &Attribute| matches!(field.format.component(), F16 | F10_11_11);
    if fields.iter().any(has_small_floats) { add_include_guard(UNPACK_HALF) } else { String::new() }
}

/// Returns an expression for the value of `field`.
///
/// `word(n)` is a `highp uint` expression for the record's word `n`, and may be evaluated several
/// times. Words count from the start of the record, so the caller shifts those of an unaligned one.
/// Bytes past the end of the record are ignored.
pub(super) fn decode_field(field: &Attribute, word: impl Fn(usize) -> String) -> String {
    let components: Vec<_> =
        list_bit_fields(field).map(|bits| decode_component(field, bits, &word)).collect();
    format!("{}({})", field.glsl_type(), components.join(", "))
}

fn decode_component(field: &Attribute, bits: BitField, word: impl Fn(usize) -> String) -> String {
    let BitField { shift, width, .. } = bits;
    let component = field.format.component();
    let is_signed = component.scalar_type() == Scalar::Int;
    let low_word = word(bits.word);
    let integer = match (is_signed, width) {
        (true, 32) => format!("int({low_word})"),
        (true, _) => format!("(int({low_word} << {}) >> {})", 32 - width - shift, 32 - width),
        (false, 32..) => low_word,
        (false, _) => format!("({low_word} >> {shift} & {}u)", bits.max_value(false)),
    };
    let is_normalized =
        matches!(field.conversion, Conversion::Normalized | Conversion::NormalizedBgra);
    match component {
        F64 => format!("packDouble2x32(uvec2({integer}, {}))", word(bits.word + 1)),
        F32 => format!("uintBitsToFloat({integer})"),
        F16 => format!("$unpack_half({integer})"),
        // These are half floats with no sign bit and a shorter mantissa.
        F10_11_11 => format!("$unpack_half({integer} << {})", 15 - width),
        I8 | I16 | I32 | I2_10_10_10 if is_normalized => {
            format!("max(float({integer}) / {}.0, -1.0)", bits.max_value(true))
        }
        U8 | U16 | U32 | U2_10_10_10 if is_normalized => {
            format!("float({integer}) / {}.0", bits.max_value(false))
        }
        // The field's constructor converts a scaled integer to a float.
        I8 | U8 | I16 | U16 | I32 | U32 | I2_10_10_10 | U2_10_10_10 => integer,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::VertexLayout;
    use crate::format::{F10_11_11, I2_10_10_10};

    #[test]
    fn bit_fields_are_in_the_shaders_component_order() {
        #[derive(VertexLayout)]
        #[layout(crate = crate)]
        #[repr(C)]
        struct Record {
            byte: u8,
            bytes: [i8; 3],
            #[normalized]
            #[layout(bgra)]
            bgra: I2_10_10_10,
            small_floats: F10_11_11,
            #[normalized]
            matrix: [[u16; 3]; 2],
        }
        let get_bit_fields = |index: usize| -> Vec<_> {
            list_bit_fields(&Record::ATTRIBUTES[index])
                .map(|it| (it.word, it.shift, it.width))
                .collect()
        };
        assert_eq!(get_bit_fields(1), [(0, 8, 8), (0, 16, 8), (0, 24, 8)]);
        assert_eq!(get_bit_fields(2), [(1, 20, 10), (1, 10, 10), (1, 0, 10), (1, 30, 2)]);
        assert_eq!(get_bit_fields(3), [(2, 0, 11), (2, 11, 11), (2, 22, 10)]);
        assert_eq!(get_bit_fields(4)[2..4], [(4, 0, 16), (4, 16, 16)]);
    }
}
