//! Vertex buffer layouts and WGSL declarations for wgpu, from a [`VertexLayout`].
//!
//! This module only describes a layout. You create the device and the buffers and record the draws
//! with wgpu. [`record_bytes`](crate::record_bytes) returns the bytes to upload.
//!
//! ```
//! use instancing_core::VertexLayout;
//! use instancing_core::wgpu::{buffers, wgsl};
//!
//! #[derive(VertexLayout)]
//! struct Rock {
//!     position: [f32; 3],
//!     #[per_instance]
//!     model: [[f32; 4]; 4],
//! }
//!
//! let [Some(mesh), Some(instances)] = buffers::<Rock>() else { unreachable!() };
//! assert_eq!((mesh.array_stride, mesh.attributes.len()), (12, 1));
//! assert_eq!((instances.array_stride, instances.attributes.len()), (64, 4));
//!
//! let shader = wgsl::<Rock>("Rock") + "
//!     @vertex fn main(input: RockInput) -> @builtin(position) vec4f {
//!         let rock = unpack_Rock(input);
//!         return rock.model * vec4f(rock.position, 1);
//!     }";
//! ```
//!
//! With either function, `cargo build` fails and names the field if WebGPU cannot read the layout: a
//! divisor above 1, `#[layout(fetch)]`, an unsupported format, a misaligned stride or offset, or a
//! name that WGSL reserves.
//!
//! ```compile_fail,E0080
//! #[derive(instancing_core::VertexLayout)]
//! struct Rock {
//!     #[divisor(4)]
//!     size: f32,
//! }
//!
//! instancing_core::wgpu::wgsl::<Rock>("Rock");
//! ```

mod formats;
#[cfg(test)]
mod tests;
mod validate;
mod wgsl;

use wgpu31::{VertexAttribute, VertexBufferLayout, VertexFormat, VertexStepMode};

use crate::layout::locations::MAX_INPUTS;
use crate::layout::{Attribute, BufferLayout, VertexLayout};

/// A generic constant cannot be an array length, so this allows for every input being a matrix.
const MAX_COLUMNS: usize = 4 * MAX_INPUTS;

/// The `buffers` of a `wgpu::VertexState` that reads `L`. No element is `None`.
///
/// The slots are in the order of [`L::BUFFERS`](VertexLayout::BUFFERS): the order of a tuple's
/// fields, or a struct's per-vertex record and then its per-instance record.
#[must_use]
pub const fn buffers<L: VertexLayout>() -> &'static [Option<VertexBufferLayout<'static>>] {
    const { validate::check_layout(L::ATTRIBUTES, L::BUFFERS) };
    let slots = &const {
        build_slots(L::ATTRIBUTES, L::BUFFERS, &const { build_attributes(L::ATTRIBUTES) })
    };
    slots.split_at(L::BUFFERS.len()).0
}

/// The WGSL to put before a vertex shader that reads `L`. If `name` is `"Rock"`, it declares:
///
/// - `RockInput`, the entry point's parameter, with a location for each vector and matrix column;
/// - `Rock`, with one member for each input, including matrices;
/// - `unpack_Rock`, which converts a `RockInput` to a `Rock`.
///
/// WGSL has no empty struct, so the text for `()` is empty. If `name` is not a WGSL identifier, the
/// text is one line that states the error and does not parse.
#[must_use]
pub fn wgsl<L: VertexLayout>(name: &str) -> String {
    const { validate::check_layout(L::ATTRIBUTES, L::BUFFERS) };
    wgsl::generate_declarations(L::ATTRIBUTES, name)
}

/// The number of columns in all buffers whose index is below `buffer`.
const fn count_columns_before(mut inputs: &[Attribute], buffer: usize) -> usize {
    let mut count = 0;
    while let [input, rest @ ..] = inputs {
        if input.buffer < buffer {
            count += input.format.columns();
        }
        inputs = rest;
    }
    count
}

/// One attribute for each vector and each matrix column, sorted by buffer.
const fn build_attributes(inputs: &[Attribute]) -> [VertexAttribute; MAX_COLUMNS] {
    let unused = VertexAttribute { format: VertexFormat::Float32, offset: 0, shader_location: 0 };
    let mut attributes = [unused; MAX_COLUMNS];
    let mut counts_by_buffer = [0; MAX_INPUTS];
    let mut remaining = inputs;
    while let [input, rest @ ..] = remaining {
        let start = count_columns_before(inputs, input.buffer) + counts_by_buffer[input.buffer];
        let format = formats::find_nearest_format(input).format;
        let mut column = 0;
        while column < input.format.columns() {
            attributes[start + column] = VertexAttribute {
                format,
                offset: (input.offset + column * input.format.column_stride()) as u64,
                // A fetched input has the location `u32::MAX`. An overflow would be a second error.
                shader_location: input.location.saturating_add(column as u32),
            };
            column += 1;
        }
        counts_by_buffer[input.buffer] += column;
        remaining = rest;
    }
    attributes
}

/// Partitions `attributes` by buffer. Each buffer has an input, so `MAX_INPUTS` slots are enough.
const fn build_slots<'a>(
    inputs: &[Attribute],
    buffers: &[BufferLayout],
    attributes: &'a [VertexAttribute],
) -> [Option<VertexBufferLayout<'a>>; MAX_INPUTS] {
    let mut slots = [const { None }; MAX_INPUTS];
    let mut slot = 0;
    while slot < buffers.len() {
        let (start, end) =
            (count_columns_before(inputs, slot), count_columns_before(inputs, slot + 1));
        slots[slot] = Some(VertexBufferLayout {
            array_stride: buffers[slot].stride as u64,
            step_mode: match buffers[slot].divisor {
                0 => VertexStepMode::Vertex,
                _ => VertexStepMode::Instance,
            },
            attributes: attributes.split_at(end).0.split_at(start).1,
        });
        slot += 1;
    }
    slots
}
