//! Whole frames of small meshes: `#[layout(fetch)]` against instanced attributes.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use instancing_core::{Buffer, Draw, IndexBuffer, Program, Record, VertexArray, VertexLayout};

use crate::harness::{Constructor, FRAMEBUFFER_SIZE, Frame, Measure, Table, Target, box_frame};
use crate::quads::{Corner, FRAGMENT_SHADER, generate_seeds};

/// Instances of a regular polygon.
#[derive(Clone, Copy)]
struct Workload {
    instance_count: usize,
    vertex_count: u16,
    diameter_pixels: f32,
}

const fn define_workload(
    instance_count: usize,
    vertex_count: u16,
    diameter_pixels: f32,
) -> Workload {
    Workload { instance_count, vertex_count, diameter_pixels }
}

const ROWS: &[(&str, Workload)] = &[
    ("500,000 triangles of 3 pixels", define_workload(500_000, 3, 3.0)),
    ("500,000 quads of 3 pixels", define_workload(500_000, 4, 3.0)),
    ("100,000 quads of 16 pixels", define_workload(100_000, 4, 16.0)),
    ("100,000 meshes of 12 vertices", define_workload(100_000, 12, 6.0)),
    ("25,000 meshes of 48 vertices", define_workload(25_000, 48, 12.0)),
];

const COLUMNS: &[(&str, Constructor<Workload>)] =
    &[("attributes", create_frame::<AttributeSprite>), ("`fetch`", create_frame::<FetchedSprite>)];

pub(crate) fn create_table() -> Table {
    Table::new("fetched frames", Measure::WholeFrame, ROWS, COLUMNS).show_speedup()
}

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
struct AttributeSprite {
    placement: [f32; 4],
    color: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
#[layout(fetch)]
struct FetchedSprite {
    placement: [f32; 4],
    color: [f32; 4],
}

const VERTEX_SHADER: &str = "#pragma vertex_layout
    out vec3 shade;
    void main() {
        shade = color.rgb;
        gl_Position = vec4(placement.xy * 2.0 - 1.0 + corner * (0.5 + placement.zw), 0, 1);
    }";

fn create_frame<R: Record>(target: &Target, workload: Workload) -> Result<Option<Frame>> {
    let (gl, Workload { instance_count, vertex_count, diameter_pixels }) = (&target.gl, workload);
    let [x_radius, y_radius] = FRAMEBUFFER_SIZE.map(|side| diameter_pixels / side as f32);
    let corners = (0..vertex_count).map(|index| {
        let (sin, cos) =
            (f32::from(index) / f32::from(vertex_count) * std::f32::consts::TAU).sin_cos();
        Corner { corner: [cos * x_radius, sin * y_radius] }
    });
    let indices: Vec<_> = (2..vertex_count).flat_map(|index| [0, index - 1, index]).collect();
    let buffers = (
        &Buffer::new(gl, &corners.collect::<Vec<_>>())?,
        &Buffer::<R>::new(gl, bytemuck::cast_slice(&generate_seeds::<8>(instance_count)))?,
    );
    let array = VertexArray::<(Corner, R)>::indexed(gl, buffers, &IndexBuffer::new(gl, &indices)?)?;
    let program = Program::new(gl, VERTEX_SHADER, FRAGMENT_SHADER)?;
    box_frame(move |_| {
        unsafe { gl::Clear(gl::COLOR_BUFFER_BIT) };
        Ok(program.bind().draw(&array, Draw::triangles())?)
    })
}
