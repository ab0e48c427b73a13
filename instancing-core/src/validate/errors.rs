//! The errors of draw validation. They are cold functions, so a valid draw carries no formatting code.
//! They take plain numbers, since passing a `Draw` would force it from registers into memory.

use std::ops::Range;

use super::{ArrayBounds, BufferBounds, GL_INT_MAX, IndexType, Primitive};
use crate::error::{Error, error};

/// A range bound or a base exceeds `GL_INT_MAX`, or a range is reversed.
#[cold]
pub(super) fn invalid_argument(
    vertices: (u32, u32),
    instances: (u32, u32),
    base_vertex: u32,
    base_instance: u32,
) -> Error {
    let arguments = [
        ("vertices", vertices.0.max(vertices.1)),
        ("instances", instances.0.max(instances.1)),
        ("base_vertex", base_vertex),
        ("base_instance", base_instance),
    ];
    if let Some((method, value)) = arguments.into_iter().find(|&(_, value)| value > GL_INT_MAX) {
        let or_more = if value == u32::MAX { " or more" } else { "" };
        return error!(
            Range,
            "`.{method}` was given {value}{or_more}; expected at most {GL_INT_MAX}: check for a subtraction that wrapped"
        );
    }
    let (method, (start, end)) =
        if vertices.0 > vertices.1 { ("vertices", vertices) } else { ("instances", instances) };
    error!(
        Range,
        "`.{method}({start}..{end})` is reversed; expected start <= end: pass the start and the end, not the start and a count"
    )
}

#[cold]
pub(super) fn missing_vertex_count() -> Error {
    error!(
        Range,
        "the vertex count is unknown, because the array has no per-vertex buffer and no index buffer: add `.vertices(0..n)` to the draw"
    )
}

/// `divisor` and `len` identify the buffer that determines the default range.
#[cold]
pub(super) fn base_out_of_bounds(bounds: &ArrayBounds, divisor: u32, len: u32, base: u32) -> Error {
    let method = if divisor == 0 { "base_vertex" } else { "base_instance" };
    let mut buffers = bounds.buffers.iter();
    let buffer = buffers.find(|buffer| buffer.divisor == divisor && buffer.len.get() == Some(len));
    error!(
        Range,
        "`.{method}({base})` is past the end of the buffer of `{}`, which has {len} records: pass at most {len}",
        buffer.map_or("", |buffer| buffer.record_name)
    )
}

#[cold]
pub(super) fn too_many_instances(count: u64) -> Error {
    error!(
        Range,
        "the buffers cover {count} instances; expected at most {GL_INT_MAX}: select a range with `.instances(0..n)`"
    )
}

#[cold]
pub(super) fn too_few_instances(
    &BufferBounds { record_name, divisor, .. }: &BufferBounds,
    len: u32,
    instances: Range<u32>,
    base: u32,
) -> Error {
    let required = base + instances.end.div_ceil(divisor);
    let details = match (divisor, base) {
        (1, 0) => String::new(),
        _ => format!(" at divisor {divisor} from base instance {base}"),
    };
    error!(
        Range,
        "drawing instances {instances:?}{details} needs {required} `{record_name}` records, and the buffer has {len}: write more, or draw fewer with `.instances`"
    )
}

#[cold]
pub(super) fn unaligned_instances(
    &BufferBounds { record_name, divisor, .. }: &BufferBounds,
    Range { start, end }: Range<u32>,
) -> Error {
    let boundary = start.next_multiple_of(divisor);
    error!(
        Range,
        "instances {start}..{end} start between two multiples of {divisor}, the divisor of `{record_name}`, and cross {boundary}, which no GL call can draw: \
         start at a multiple of {divisor}, or draw {start}..{boundary} and {boundary}..{end} separately"
    )
}

#[cold]
pub(super) fn too_few_indices(range: Range<u32>, index_count: u32) -> Error {
    error!(
        Range,
        "`.vertices({range:?})` needs {} indices, and the index buffer has {index_count}: write more, or draw fewer",
        range.end
    )
}

#[cold]
pub(super) fn too_few_vertices(bounds: &ArrayBounds, vertices: Range<u32>, base: u32) -> Error {
    vertex_out_of_bounds(bounds, &format!("drawing vertices {vertices:?}"), vertices.end, base)
}

#[cold]
pub(super) fn index_out_of_bounds(bounds: &ArrayBounds, index: u32, base: u32) -> Error {
    vertex_out_of_bounds(bounds, &format!("index {index}"), index + 1, base)
}

fn vertex_out_of_bounds(bounds: &ArrayBounds, subject: &str, end: u32, base: u32) -> Error {
    let required = u64::from(base) + u64::from(end);
    let (details, alternative) = match base {
        0 => (String::new(), "draw other `.vertices`"),
        _ => (format!(" from base vertex {base}"), "lower `.base_vertex`"),
    };
    let per_vertex = bounds.buffers.iter().filter(|buffer| buffer.divisor == 0);
    let lengths = per_vertex.filter_map(|buffer| Some((buffer.len.get()?, buffer.record_name)));
    let (Some((len, shortest)), Some((longest_len, longest))) =
        (lengths.clone().min(), lengths.max())
    else {
        return error!(
            Range,
            "{subject}{details} reaches vertex {required}; expected at most {GL_INT_MAX}: use lower values"
        );
    };
    let divisor_hint = if longest_len > len {
        format!(
            "\nhelp: `{shortest}` ({len} records) and `{longest}` ({longest_len} records) are both per-vertex: if one holds instances, add `#[per_instance]` to it"
        )
    } else {
        String::new()
    };
    error!(
        Range,
        "{subject}{details} needs {required} `{shortest}` records, and the buffer has {len}: write more, or {alternative}{divisor_hint}"
    )
}

#[cold]
pub(super) fn invalid_restart(primitive: Primitive, index_type: IndexType) -> Error {
    let index = index_type.restart_index();
    if !primitive.is_list() {
        return error!(
            Unsupported,
            "index {index} restarts the {primitive:?}, which glow cannot do on this context: request GL 4.3, or pass `Options::glow_loader`"
        );
    }
    let alternative =
        if index == u32::MAX { "" } else { ", or use `u32` indices if it is a vertex" };
    error!(
        Range,
        "index {index} is its type's largest value, which is the primitive restart index and cannot be a vertex of {primitive:?}: remove it{alternative}"
    )
}
