//! Packs a record's fields into its 32-bit words. It is the inverse of [`decode`](super::decode).

use super::add_include_guard;
use super::decode::{BitField, list_bit_fields};
use crate::format::Component::*;
use crate::format::{Conversion, Scalar};
use crate::layout::Attribute;

/// `round` may round a half either way, and `clamp` is undefined for NaN. From 2^23 on, every float
/// is an integer, and adding 0.5 would change some of them.
const CLAMP_AND_ROUND: &str = "\
highp float $clamp_and_round(highp float $value, highp float $min, highp float $max) {
    $value = isnan($value) ? 0.0 : clamp($value, $min, $max);
    return abs($value) < 8388608.0 ? trunc($value + 0.5 * sign($value)) : $value;
}
";

/// The bits of one word that belong to the record's fields.
pub(super) struct EncodedWord {
    /// Its index in the record.
    pub(super) index: usize,
    pub(super) mask: u32,
    terms: Vec<String>,
}

impl EncodedWord {
    /// Returns a `uint` expression that is zero outside `mask`.
    pub(super) fn to_expression(&self) -> String {
        self.terms.join("\n        | ")
    }
}

/// Defines the functions that [`encode_fields`] calls for `fields`.
pub(super) fn define_encode_functions(fields: &[Attribute]) -> String {
    let is_rounded = |field: &Attribute| {
        matches!(
            field.conversion,
            Conversion::Normalized | Conversion::NormalizedBgra | Conversion::Scaled
        )
    };
    if fields.iter().any(is_rounded) { add_include_guard(CLAMP_AND_ROUND) } else { String::new() }
}

/// Returns the words that hold the `fields` of the struct `$record`, in ascending order.
pub(super) fn encode_fields(fields: &[Attribute]) -> Vec<EncodedWord> {
    let mut words = Vec::new();
    for field in fields {
        let row_count = field.format.components();
        for (index, bits) in list_bit_fields(field).enumerate() {
            let subscript = match (field.format.columns(), row_count) {
                (1, 1) => String::new(),
                (1, _) => format!("[{index}]"),
                _ => format!("[{}][{}]", index / row_count, index % row_count),
            };
            let encoded =
                encode_component(field, &format!("$record.{}{subscript}", field.name), bits);
            let mask = bits.max_value(false);
            while words.len() <= bits.word {
                words.push(EncodedWord { index: words.len(), mask: 0, terms: Vec::new() });
            }
            let word = &mut words[bits.word];
            word.mask |= mask << bits.shift;
            word.terms.push(match bits.width {
                32 => encoded,
                _ => format!("({encoded} & {mask}u) << {}", bits.shift),
            });
        }
    }
    words.retain(|word| word.mask != 0);
    words
}

/// Returns a `uint` expression whose lowest `bits.width` bits encode the expression `value`.
fn encode_component(field: &Attribute, value: &str, bits: BitField) -> String {
    let component = field.format.component();
    let is_signed = component.scalar_type() == Scalar::Int;
    let max_value = bits.max_value(is_signed);
    match component {
        F32 => return format!("floatBitsToUint({value})"),
        F16 => return format!("packHalf2x16(vec2({value}, 0.0))"),
        F64 | F10_11_11 => unreachable!("`add_storage` rejects these component types"),
        I8 | U8 | I16 | U16 | I32 | U32 | I2_10_10_10 | U2_10_10_10 => {}
    }
    let (scaled, signed_min) = match field.conversion {
        Conversion::Normalized | Conversion::NormalizedBgra => {
            (format!("{value} * {max_value}.0"), -i64::from(max_value))
        }
        Conversion::Scaled => (value.to_owned(), -i64::from(max_value) - 1),
        Conversion::Integer | Conversion::Float | Conversion::Double => {
            return format!("uint({value})");
        }
    };
    let clamp_to = |limit: u32| match is_signed {
        true => format!("uint(int($clamp_and_round({scaled}, {signed_min}.0, {limit}.0)))"),
        false => format!("uint($clamp_and_round({scaled}, 0.0, {limit}.0))"),
    };
    if bits.width < 32 {
        return clamp_to(max_value);
    }
    // A float cannot represent `max_value`, and the nearest float would overflow the conversion.
    let max_float = max_value & !(max_value >> f32::MANTISSA_DIGITS);
    format!("({scaled} >= {max_value}.0 ? {max_value}u : {})", clamp_to(max_float))
}
