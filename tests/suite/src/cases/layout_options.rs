//! What the shader receives for `flatten` with `prefix`, and for `as` and `array` in a uniform block.

use instancing_core::glsl::Headers;
use instancing_core::{
    Block, Buffer, Draw, Program, Shaders, UniformBlock, VertexArray, VertexLayout,
};

use super::compute::kernel;
use crate::probe::{COPY, SHOW};
use crate::{Outcome, Rig};

crate::cases![
    a_record_is_flattened_twice_with_prefixes,
    prefixed_inputs_are_fetched,
    prefixed_inputs_are_loaded_and_stored if COMPUTE,
    a_prefixed_wrapper_views_a_buffer_of_its_record,
    as_reinterprets_a_block_member,
    array_makes_a_block_member_an_array,
];

/// It has no `#[repr(C)]`, and a name of each kind: default, renamed and joined.
#[derive(Clone, Copy, VertexLayout)]
struct Point {
    #[layout(rename = "id")]
    index: u16,
    weight: u32,
    #[layout(join = "flags")]
    low: u8,
    #[layout(join = "flags")]
    high: u8,
}

fn make_point(first: u8) -> Point {
    Point { index: first.into(), weight: u32::from(first) + 1, low: first + 2, high: first + 3 }
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Segment {
    #[layout(flatten, prefix = "start_")]
    start: Point,
    #[layout(flatten, prefix = "end_")]
    end: Point,
}

fn create_segments(rig: &Rig) -> Outcome<Buffer<Segment>> {
    let make_segment = |first| Segment { start: make_point(first), end: make_point(first + 10) };
    Buffer::new(&rig.gl, &[10, 30].map(make_segment))
}

/// Links a program whose vertex `v` of instance `i` writes `values[v]` to pixel `i * values.len() + v`.
fn link_program<L: VertexLayout>(
    rig: &Rig,
    headers: Headers,
    declarations: &str,
    values: &[&str],
) -> Outcome<Program<L>> {
    let (count, values) = (values.len(), values.join("), uvec4("));
    let vertex = format!(
        "{declarations}\n{SHOW} void main() {{
             show(uint(gl_InstanceID * {count} + gl_VertexID), uvec4[](uvec4({values}))[gl_VertexID]);
         }}"
    );
    Program::link(&rig.gl, &Shaders::new(vertex, COPY).headers(headers))
}

/// Checks the points that `create_segments` wrote, through the pragma and through a header.
fn check_segments<L: VertexLayout>(rig: &Rig, array: &VertexArray<L>, prefix: &str) -> Outcome {
    let values = ["start", "end"]
        .map(|name| format!("{prefix}{name}_id, {prefix}{name}_weight, {prefix}{name}_flags"));
    for declarations in ["#pragma vertex_layout", "#include <segment.glsl>"] {
        let headers = Headers::new().add::<L>("segment.glsl");
        let program = link_program(rig, headers, declarations, &[&values[0], &values[1]])?;
        let pixels = rig.words(|| program.bind().draw(array, Draw::points().vertices(0..2)))?;
        let expected = [10, 20, 30, 40].map(|first| [first, first + 1, first + 2, first + 3]);
        assert_eq!(pixels[..4], expected, "{declarations}");
    }
    Ok(())
}

fn a_record_is_flattened_twice_with_prefixes(rig: &Rig) -> Outcome {
    check_segments(rig, &VertexArray::<Segment>::new(&rig.gl, &create_segments(rig)?)?, "")
}

fn prefixed_inputs_are_fetched(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[per_instance]
    #[layout(fetch)]
    struct FetchedSegment {
        #[layout(flatten, prefix = "outer_")]
        segment: Segment,
    }
    let view = create_segments(rig)?.view::<FetchedSegment>();
    check_segments(rig, &VertexArray::<FetchedSegment>::new(&rig.gl, &view)?, "outer_")
}

fn prefixed_inputs_are_loaded_and_stored(rig: &Rig) -> Outcome {
    let swapped = |start, end| Segment { start: make_point(end), end: make_point(start) };
    let buffer = Buffer::new(&rig.gl, &[swapped(10, 20), swapped(30, 40)])?;
    let swap = "Segment segment = segments_load(i), result = segment;
        result.start_id = segment.end_id; result.end_id = segment.start_id;
        result.start_weight = segment.end_weight; result.end_weight = segment.start_weight;
        result.start_flags = segment.end_flags; result.end_flags = segment.start_flags;
        segments_store(i, result)";
    let headers = Headers::new().add_storage::<Segment>("segments", "segments");
    let program = kernel(rig, headers, &["segments"], swap)?;
    program.attach("segments", &buffer)?;
    program.bind().dispatch([1, 1, 1])?;
    check_segments(rig, &VertexArray::<Segment>::new(&rig.gl, &buffer)?, "")
}

fn a_prefixed_wrapper_views_a_buffer_of_its_record(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[per_instance]
    struct Start(#[layout(flatten, prefix = "start_")] Point);
    #[derive(Clone, Copy, VertexLayout)]
    #[per_instance]
    struct End(#[layout(flatten, prefix = "end_")] Point);

    let starts = Buffer::new(&rig.gl, &[10, 30].map(make_point))?.view::<Start>();
    let ends = Buffer::new(&rig.gl, &[20, 40].map(make_point))?.view::<End>();
    check_segments(rig, &VertexArray::<(Start, End)>::new(&rig.gl, (&starts, &ends))?, "")
}

/// Checks `values` in a shader that includes the block's header, and in one that has `declaration`.
fn check_block<B: UniformBlock>(
    rig: &Rig,
    value: &B,
    declaration: &str,
    values: &[&str],
    expected: &[[u32; 4]],
) -> Outcome {
    let (block, array) = (Block::new(&rig.gl, value)?, VertexArray::new(&rig.gl, ())?);
    for declarations in ["#include <block.glsl>", declaration] {
        let headers = Headers::new().add_block::<B>("block.glsl");
        let program = link_program::<()>(rig, headers, declarations, values)?;
        program.attach("Settings", &block)?;
        let draw = Draw::points().vertices(0..values.len());
        let pixels = rig.words(|| program.bind().draw(&array, draw))?;
        assert_eq!(&pixels[..values.len()], expected, "{declarations}");
    }
    Ok(())
}

fn as_reinterprets_a_block_member(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, bytemuck::NoUninit)]
    #[repr(u32)]
    enum Mode {
        Day = 3,
        Night = 7,
    }
    #[derive(Clone, Copy, bytemuck::NoUninit)]
    #[repr(C)]
    struct Rgb(f32, f32, f32);
    #[derive(Clone, Copy, bytemuck::NoUninit)]
    #[repr(C)]
    struct Schedule(Mode, Mode);
    #[derive(UniformBlock)]
    struct Settings {
        #[layout(as = u32)]
        mode: Mode,
        #[layout(as = [f32; 3])]
        color: Rgb,
        #[layout(as = [u32; 2], array)]
        schedule: Schedule,
    }
    check_block(
        rig,
        &Settings {
            mode: Mode::Night,
            color: Rgb(4., 5., 6.),
            schedule: Schedule(Mode::Day, Mode::Night),
        },
        "layout(std140) uniform Settings { uint mode; vec3 color; uint schedule[2]; };",
        &["mode, color", "schedule[0], schedule[1], schedule.length(), 1"],
        &[[7, 4, 5, 6], [3, 7, 2, 1]],
    )
}

fn array_makes_a_block_member_an_array(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Settings {
        #[layout(array)]
        splits: [f32; 4],
        vector: [f32; 4],
        #[layout(array)]
        planes: [[f32; 4]; 4],
        #[layout(array)]
        flags: [bool; 2],
    }
    let make_vector = |first: u8| [first, first + 1, first + 2, first + 3].map(f32::from);
    let settings = Settings {
        splits: make_vector(1),
        vector: make_vector(5),
        planes: [10, 20, 30, 40].map(make_vector),
        flags: [false, true],
    };
    assert_eq!(Settings::STD140_SIZE, 64 + 16 + 64 + 32);
    check_block(
        rig,
        &settings,
        "layout(std140) uniform Settings { float splits[4]; vec4 vector; vec4 planes[4]; bool flags[2]; };",
        &[
            "splits[0], splits[1], splits[2], splits[3]",
            "vector",
            "planes[3]",
            "flags[0], flags[1], splits.length(), planes.length()",
        ],
        &[[1, 2, 3, 4], [5, 6, 7, 8], [40, 41, 42, 43], [0, 1, 4, 4]],
    )
}
