//! Every vertex format against wgpu's format table and naga's WGSL front end.

use std::collections::{BTreeSet, HashSet};
use std::panic::catch_unwind;

use wgpu31::naga;

use super::formats::{ColumnFormat, find_nearest_format};
use super::wgsl::{RESERVED_WORDS, generate_declarations};
use super::*;
use crate::format::Component::{self, *};
use crate::format::Conversion::{self, *};
use crate::format::Format;

#[derive(instancing_derive::VertexLayout)]
#[layout(crate = crate)]
#[allow(dead_code)]
struct Matrix {
    value: [[f32; 4]; 4],
}

/// The validation error of `input`, if it has one.
fn get_error(input: Attribute) -> Option<String> {
    let panic = catch_unwind(|| validate::check_layout(&[input], Matrix::BUFFERS)).err()?;
    Some(*panic.downcast().unwrap())
}

fn make_input(
    component: Component,
    conversion: Conversion,
    rows: usize,
    columns: usize,
) -> Attribute {
    let mut input = Matrix::ATTRIBUTES[0];
    input.conversion = conversion;
    input.format = Format::of(component);
    if component.packed_count().is_none() {
        input.format = input.format.repeated(rows, component.size());
    }
    if columns > 1 {
        input.format = input.format.repeated(columns, input.format.column_size());
    }
    input
}

/// Each format and conversion that the derive accepts.
fn list_valid_inputs() -> Vec<Attribute> {
    let mut kinds = vec![(F16, Float), (F32, Float), (F64, Double), (F10_11_11, Float)];
    for integer in [I8, U8, I16, U16, I32, U32] {
        kinds.extend([Integer, Normalized, Scaled].map(|conversion| (integer, conversion)));
    }
    let mut inputs = vec![make_input(U8, NormalizedBgra, 4, 1)];
    for packed in [I2_10_10_10, U2_10_10_10] {
        kinds.extend([(packed, Normalized), (packed, Scaled)]);
        inputs.push(make_input(packed, NormalizedBgra, 4, 1));
    }
    for (component, conversion) in kinds {
        for rows in component.packed_count().map_or(1..=4, |rows| rows..=rows) {
            let max_columns = if rows == 1 || conversion == Integer { 1 } else { 4 };
            inputs.extend(
                (1..=max_columns).map(|columns| make_input(component, conversion, rows, columns)),
            );
        }
    }
    inputs
}

#[test]
fn each_format_is_mapped_or_rejected_with_a_mapped_suggestion() {
    let inputs = list_valid_inputs();
    let (accepted, rejected): (Vec<_>, Vec<_>) =
        inputs.into_iter().partition(|input| get_error(*input).is_none());
    for input in &accepted {
        assert_eq!(
            find_nearest_format(input).format.size(),
            input.format.column_size() as u64,
            "{input:?}"
        );
    }
    let formats: HashSet<_> =
        accepted.iter().map(|input| find_nearest_format(input).format as u32).collect();
    let doubles = VertexFormat::Float64 as u32..=VertexFormat::Float64x4 as u32;
    let all = 0..=VertexFormat::Snorm10_10_10_2 as u32;
    assert_eq!(formats, all.filter(|format| !doubles.contains(format)).collect());

    assert!(rejected.len() > accepted.len());
    for input in rejected {
        let message = get_error(input).unwrap();
        let is_suggested = |other: &Attribute| {
            other.format.columns() == input.format.columns()
                && other.format.components() >= input.format.components()
                && message.contains(&format!(
                    "use `{}`",
                    ColumnFormat::from_input(other).to_rust_syntax().as_str()
                ))
                && message.contains(&format!("is {:?}\n", find_nearest_format(other).format))
        };
        assert!(message.starts_with("field `value` of `Matrix`"), "{message}");
        assert!(accepted.iter().any(is_suggested), "{message}");
    }
}

#[test]
fn naga_gives_each_input_the_type_that_glsl_does() {
    for input in list_valid_inputs().into_iter().filter(|input| get_error(*input).is_none()) {
        let text = generate_declarations(&[input], "A")
            + "@vertex fn main(a: AInput) -> @builtin(position) vec4f { _ = unpack_A(a); return vec4f(); }";
        let module = naga::front::wgsl::parse_str(&text).expect(&text);
        let mut validator =
            naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::empty());
        validator.validate(&module).expect(&text);

        let unpacked =
            module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("A")).unwrap().1;
        let naga::TypeInner::Struct { members, .. } = &unpacked.inner else { panic!("{text}") };
        let (columns, rows, scalar) = match module.types[members[0].ty].inner {
            naga::TypeInner::Scalar(scalar) => (1, 1, scalar),
            naga::TypeInner::Vector { size, scalar } => (1, size as usize, scalar),
            naga::TypeInner::Matrix { columns, rows, scalar } => (columns as _, rows as _, scalar),
            _ => panic!("{text}"),
        };
        let expected = match &input.glsl_type()[..1] {
            "i" => naga::Scalar::I32,
            "u" => naga::Scalar::U32,
            _ => naga::Scalar::F32,
        };
        let format = input.format;
        assert_eq!((columns, rows, scalar), (format.columns(), format.components(), expected));
    }
}

#[test]
fn an_offset_is_a_multiple_of_the_formats_size_up_to_4() {
    for (rows, component, accepted) in [
        (1, U8, &[0, 1, 2, 3, 4, 5, 6, 7][..]),
        (2, U8, &[0, 2, 4, 6]),
        (4, U8, &[0, 4]),
        (4, U16, &[0, 4]),
    ] {
        let is_accepted = |&offset: &usize| {
            let mut input = make_input(component, Integer, rows, 1);
            input.offset = offset;
            get_error(input).is_none()
        };
        assert_eq!((0..8).filter(is_accepted).collect::<Vec<_>>(), accepted);
    }
    let mut spaced = make_input(U16, Normalized, 2, 1);
    spaced.format = spaced.format.repeated(2, 6);
    assert!(get_error(spaced).unwrap().contains("has a column stride of 6"));
}

#[test]
fn the_reserved_words_are_those_that_naga_rejects() {
    let expected = naga::keywords::wgsl::RESERVED.iter().chain(&["_"]);
    assert_eq!(BTreeSet::from_iter(RESERVED_WORDS), expected.collect());
    for word in RESERVED_WORDS {
        let mut input = Matrix::ATTRIBUTES[0];
        input.name = word;
        assert!(get_error(input).unwrap().contains(&format!("has the name `{word}`")));
    }
}
