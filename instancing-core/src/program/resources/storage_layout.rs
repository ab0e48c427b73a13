//! Compares a `buffer` block that the user has declared with a record type.
//!
//! The block must be one unsized array, with the record's size as its stride. Members and fields are
//! matched by offset and type. Their names may differ.

use crate::error::{Error, error};
use crate::format::{Component, GlslType, Scalar};
use crate::glsl::codegen::RecordType;
use crate::glsl::reflect::BufferVariable;
use crate::layout::Attribute;

pub(super) fn check_storage_block(
    name: &str,
    members: &[BufferVariable],
    record: RecordType,
) -> Result<(), Error> {
    if members.is_empty() {
        return Err(error!(
            Unsupported,
            "glow cannot query the layout of the `buffer` block `{name}`, and its source does not determine it: declare it as `std430`, not `shared` or `packed`, with no `#if` inside, or pass `Options::glow_loader`"
        ));
    }
    let Err(difference) = compare_layouts(members, record) else { return Ok(()) };

    let (mut shader_lines, mut record_lines) = (String::new(), String::new());
    for member in members {
        shader_lines += &format!("\n    {}", describe_member(member));
    }
    for field in record.fields {
        record_lines += &format!("\n    {}", describe_field(field));
    }
    let shader_stride = members.iter().find_map(get_element_stride);
    let RecordType { name: record_name, stride, .. } = record;
    Err(error!(
        Mismatch,
        "the `buffer` block `{name}` does not match the record `{record_name}`: {difference}\n  \
         the shader has{}:{shader_lines}\n  `{record_name}` has a stride of {stride}:{record_lines}\n\
         help: declare one unsized `std430` array with the same offsets and types, or include a header from `Headers::add_storage::<{record_name}>`",
        shader_stride.map_or_default(|stride| format!(" a stride of {stride}")),
    ))
}

/// The error is the first difference. A member that covers only padding or skipped fields is allowed.
fn compare_layouts(members: &[BufferVariable], record: RecordType) -> Result<(), String> {
    if let Some(member) = members.iter().find(|member| get_element_stride(member).is_none()) {
        return Err(format!("`{}` is not in an unsized array", member.name));
    }
    let expected = record.stride;
    if let Some(stride) =
        members.iter().find_map(|it| get_element_stride(it).filter(|&it| it != expected))
    {
        return Err(format!(
            "the array's stride is {stride} bytes, and the record's is {expected}"
        ));
    }
    for field in record.fields {
        let Attribute { field: name, offset, format, .. } = *field;
        let overlaps = |member: &BufferVariable| {
            member.offset < offset + format.byte_extent() && offset < member.get_end()
        };
        if let Some(member) = members.iter().find(|it| overlaps(it) && !is_match(it, field)) {
            return Err(format!("`{}` differs from the field `{name}`", member.name));
        }
        if !members.iter().any(|member| is_match(member, field)) {
            return Err(format!(
                "the shader has no member at byte {offset} for the field `{name}`"
            ));
        }
    }
    Ok(())
}

/// The stride of the unsized array that `member` is in, if it is in one.
fn get_element_stride(member: &BufferVariable) -> Option<usize> {
    // Drivers disagree on the top-level properties of an array of a basic type, like `vec4 v[]`.
    if member.array_len == 0 {
        return Some(member.array_stride);
    }
    (member.top_level_array_len == 0).then_some(member.top_level_array_stride)
}

/// An array of scalars or vectors counts as the vector or the matrix that has the same layout.
fn is_match(member: &BufferVariable, field: &Attribute) -> bool {
    let BufferVariable { ty, array_len, array_stride, matrix_stride, .. } = *member;
    let Some(GlslType { scalar, columns, rows }) = ty else { return false };
    let (rows, columns, column_stride) = match (array_len, columns, rows) {
        (0 | 1, ..) => (rows.into(), columns.into(), matrix_stride),
        (_, 1, 1) if array_stride == GlslType::new(scalar, 1, 1).size() => (array_len, 1, 0),
        (_, 1, _) => (rows.into(), array_len, array_stride),
        _ => return false,
    };
    let format = field.format;
    member.offset == field.offset
        && is_stored_as_in_glsl(field)
        && (scalar, rows, columns)
            == (field.shader_type().scalar, format.components(), format.columns())
        && (columns == 1 || column_stride == format.column_stride() && !member.is_row_major)
}

/// A compact, normalized or scaled field needs the conversion that only a header's functions have.
fn is_stored_as_in_glsl(field: &Attribute) -> bool {
    matches!(
        (field.format.component(), field.shader_type().scalar),
        (Component::F32 | Component::F64, _)
            | (Component::I32, Scalar::Int)
            | (Component::U32, Scalar::Uint)
    )
}

fn describe_member(member: &BufferVariable) -> String {
    let BufferVariable { name, ty, offset, array_len, array_stride, matrix_stride, .. } = member;
    let mut text = format!("byte {offset}: `{} {name}`", ty.map_or("?", GlslType::name));
    if *array_len > 1 {
        text += &format!(", {array_len} elements {array_stride} bytes apart");
    }
    if ty.is_some_and(|ty| ty.columns > 1) {
        let vectors = if member.is_row_major { "`row_major`, rows" } else { "columns" };
        text += &format!(", {vectors} {matrix_stride} bytes apart");
    }
    text
}

fn describe_field(field: &Attribute) -> String {
    let format = field.format;
    let mut text = format!("byte {}: `{} {}`", field.offset, field.glsl_type(), field.field);
    if !is_stored_as_in_glsl(field) {
        text += &format!(", stored as `{:?}`", format.component());
    }
    if format.columns() > 1 {
        text += &format!(", columns {} bytes apart", format.column_stride());
    }
    text
}
