//! Lists of fetched draws. Each is compared with single draws of the same records as attributes,
//! with and without `WEBGL_multi_draw`, and its calls of that extension are counted.

use glow::HasContext;
use instancing_core::{Context, Draw, IndexBuffer, Program, Record, Shaders, VertexArray};

use super::Triple as FetchedTriple;
use crate::probe::{COPY, Each, Fetched, ONE, SHOW, Triple, Vertex, counting};
use crate::{Outcome, Rig};

crate::cases![
    consecutive_records_share_a_call,
    instance_counts_and_gaps_share_a_call,
    state_changes_split_a_call,
    merged_draws_keep_their_order,
    every_buffer_must_advance_equally,
    an_instanced_attribute_prevents_multi_draw,
    distant_records_prevent_multi_draw,
    the_users_extensions_are_kept,
    the_users_draw_id_is_zero if WEBGL_MULTI_DRAW,
    a_borrowed_program_gets_no_multi_draw,
];

const VERTEX_COUNT: u32 = 12;
const RECORD_COUNT: u32 = 20_000;

type Array<A, B> = VertexArray<(Vertex, A, B)>;

/// The pixel does not depend on `gl_InstanceID`, so a record that is drawn twice shows the order.
fn create_shaders(preamble: &str) -> Shaders {
    let vertex = format!(
        "{preamble}\n#ifndef FIRST_WORD\n#define FIRST_WORD 1\n#endif\n#pragma vertex_layout\n{SHOW}
         void main() {{
             uvec4 words = uvec4(FIRST_WORD + gl_InstanceID, first, second, 100u * vertex + uint(gl_VertexID));
             show((vertex + 67u * first) % 4093u, words);
         }}"
    );
    Shaders::new(vertex, COPY)
}

/// Returns an array without indices, and one with the indices in reverse.
fn create_arrays<A: Record, B: Record>(gl: &Context) -> Outcome<[Array<A, B>; 2]> {
    let (vertices, firsts, seconds) =
        (counting(gl, 2 * VERTEX_COUNT)?, counting(gl, RECORD_COUNT)?, counting(gl, RECORD_COUNT)?);
    let indices = IndexBuffer::new(gl, &Vec::from_iter((0..VERTEX_COUNT as u16).rev()))?;
    Ok([
        VertexArray::new(gl, (&vertices, &firsts, &seconds))?,
        VertexArray::indexed(gl, (&vertices, &firsts, &seconds), &indices)?,
    ])
}

/// Checks the pixels of `draws`, where `second` is read from a `B`. With the extension, the arrays
/// of [`create_arrays`] must take `call_counts` multi-draw calls.
fn check_list<B: Record>(
    rig: &Rig,
    preamble: &str,
    draws: &[Draw],
    call_counts: [u32; 2],
) -> Outcome {
    let shaders = create_shaders(preamble);
    let reference = Program::link(&rig.gl, &shaders)?;
    let mut expected_pixels = Vec::new();
    for array in create_arrays::<Each, Triple>(&rig.gl)? {
        let pass = reference.bind();
        expected_pixels
            .push(rig.words(|| draws.iter().try_for_each(|&draw| pass.draw(&array, draw)))?);
    }
    let has_extension = rig.glow.supported_extensions().contains("WEBGL_multi_draw");
    let without_extension = rig.platform.wrap_without_multi_draw(&rig.glow);
    for (gl, is_enabled) in [(&rig.gl, has_extension), (&without_extension, false)] {
        assert_eq!(gl.capabilities().webgl_multi_draw, is_enabled);
        let program = Program::link(gl, &shaders)?;
        for (index, array) in create_arrays::<Fetched, B>(gl)?.iter().enumerate() {
            let initial_count = rig.platform.get_multi_draw_count();
            let pixels = rig.words(|| program.bind().draw_many(array, draws))?;
            assert!(pixels.iter().any(|words| words[0] > 0));
            assert!(pixels == expected_pixels[index], "array {index}, extension {is_enabled}");
            let call_count = rig.platform.get_multi_draw_count() - initial_count;
            assert_eq!(call_count, if is_enabled { call_counts[index] } else { 0 });
        }
    }
    Ok(())
}

/// Draws `instance_count` instances from `record` of each buffer. Nearby records get different meshes.
fn draw_from(record: usize, instance_count: usize) -> Draw {
    let first = record % 7;
    Draw::points()
        .vertices(first..first + 1 + record % 3)
        .instances(0..instance_count)
        .base_instance(record)
}

fn consecutive_records_share_a_call(rig: &Rig) -> Outcome {
    // The calls end at records 1024, 2048 and 2500.
    let draws = Vec::from_iter((5..2500).map(|record| draw_from(record, 1)));
    check_list::<FetchedTriple>(rig, "", &draws, [3; 2])
}

fn instance_counts_and_gaps_share_a_call(rig: &Rig) -> Outcome {
    let ranges = [(3, 2), (5, 7), (12, 1), (28, 40), (30, 1)];
    check_list::<FetchedTriple>(
        rig,
        "",
        &ranges.map(|(record, count)| draw_from(record, count)),
        [1; 2],
    )?;
    // A step of 17, of 0 or below 0 ends a call. The last draw is an ordinary one.
    let records = [1, 2, 19, 20, 20, 21, 8, 9, 100];
    check_list::<FetchedTriple>(rig, "", &records.map(|record| draw_from(record, 2)), [4; 2])
}

fn state_changes_split_a_call(rig: &Rig) -> Outcome {
    let draw_lines = |record| Draw::lines().vertices(0..8).instances(0..1).base_instance(record);
    let draws = [draw_from(1, 1), draw_from(2, 1), draw_lines(3), draw_lines(4)];
    check_list::<FetchedTriple>(rig, "", &draws, [2; 2])?;
    // Only an indexed draw emulates its base vertex.
    let draws =
        Vec::from_iter((0..6).map(|record| draw_from(record, 1).base_vertex(record / 2 * 5)));
    check_list::<FetchedTriple>(rig, "", &draws, [1, 3])
}

fn merged_draws_keep_their_order(rig: &Rig) -> Outcome {
    let merged = Draw::points().vertices(0..9).instances(0..100);
    let [a, b, c, d] = [10, 11, 20, 21].map(|record| draw_from(record, 1));
    check_list::<FetchedTriple>(rig, "", &[a, b, merged, c, d, merged.base_instance(50)], [2; 2])
}

fn every_buffer_must_advance_equally(rig: &Rig) -> Outcome {
    // Only instances 2 and 3, and 5 and 6, are one record apart with divisor 3 too.
    let draws = Vec::from_iter((0..8).map(|instance| ONE.instances(instance..instance + 1)));
    check_list::<FetchedTriple>(rig, "", &draws, [2; 2])
}

fn an_instanced_attribute_prevents_multi_draw(rig: &Rig) -> Outcome {
    check_list::<Triple>(rig, "", &[1, 2, 3].map(|record| draw_from(record, 1)), [0; 2])
}

fn distant_records_prevent_multi_draw(rig: &Rig) -> Outcome {
    // The texture holds the records of one draw at a time.
    check_list::<FetchedTriple>(rig, "", &[1, 2, 19_999].map(|record| draw_from(record, 1)), [0; 2])
}

fn the_users_extensions_are_kept(rig: &Rig) -> Outcome {
    let preamble =
        "#extension all : disable\n#ifdef UNDEFINED\n#extension GL_EXT_absent : require\n#endif";
    check_list::<FetchedTriple>(
        rig,
        preamble,
        &[1, 2, 3].map(|record| draw_from(record, 1)),
        [1; 2],
    )
}

fn the_users_draw_id_is_zero(rig: &Rig) -> Outcome {
    // The reference, which makes single draws, sees 0.
    let preamble = "#extension GL_ANGLE_multi_draw : require\n#define FIRST_WORD 1 + gl_DrawID";
    check_list::<FetchedTriple>(
        rig,
        preamble,
        &[1, 2, 3].map(|record| draw_from(record, 1)),
        [0; 2],
    )
}

fn a_borrowed_program_gets_no_multi_draw(rig: &Rig) -> Outcome {
    let owner_context = rig.platform.wrap_without_multi_draw(&rig.glow);
    let owner =
        Program::<(Vertex, Fetched, FetchedTriple)>::link(&owner_context, &create_shaders(""))?;
    let program = unsafe { Program::from_glow(&rig.gl, owner.glow_handle::<glow::Program>()) }?;
    let [array, _] = create_arrays::<Fetched, FetchedTriple>(&rig.gl)?;
    let draws = [1, 2, 3].map(|record| ONE.instances(0..1).base_instance(record));
    let pixels = rig.words(|| program.bind().draw_many(&array, &draws))?;
    assert_eq!([67, 134, 201].map(|pixel| pixels[pixel]), [1, 2, 3].map(|it| [1, it, it, 0]));
    Ok(())
}
