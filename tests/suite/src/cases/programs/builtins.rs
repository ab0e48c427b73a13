//! Built-in variables mean the same on every context.

use glow::HasContext;
use instancing_core::ErrorKind::{Inactive, Unsupported};
use instancing_core::{Draw, IndexBuffer, Program, VertexArray};

use super::primitives::link_by_hand;
use crate::probe::{COPY, SHOW, Vertex, counting};
use crate::{Outcome, Rig, refused};

crate::cases![
    vertex_id_includes_the_base,
    a_borrowed_vertex_id_is_right_or_refused,
    points_have_their_size,
    the_users_point_size_is_kept if DESKTOP_GL,
];

fn showing_ids() -> String {
    format!(
        "layout(location = 0) in uint vertex; {SHOW}
         void main() {{ show(vertex, uvec4(gl_VertexID, 1, 0, 0)); }}"
    )
}

fn ids(rig: &Rig, draw: impl FnOnce() -> Outcome) -> Outcome<Vec<u32>> {
    Ok(rig.words(draw)?.iter().filter(|words| words[1] == 1).map(|words| words[0]).collect())
}

fn three_indices(rig: &Rig) -> Outcome<VertexArray<Vertex>> {
    let indices = IndexBuffer::new(&rig.gl, &[0u8, 1, 2])?;
    VertexArray::indexed(&rig.gl, &counting(&rig.gl, 20)?, &indices)
}

fn vertex_id_includes_the_base(rig: &Rig) -> Outcome {
    let program = Program::new(&rig.gl, &showing_ids(), COPY)?;
    let (indexed, plain) =
        (three_indices(rig)?, VertexArray::new(&rig.gl, &counting(&rig.gl, 9)?)?);
    let (pass, from) = (program.bind(), |base| Draw::points().base_vertex(base));
    assert_eq!(ids(rig, || pass.draw(&indexed, from(4)))?, [4, 5, 6]);
    assert_eq!(ids(rig, || pass.draw(&indexed, from(0)))?, [0, 1, 2]);
    assert_eq!(ids(rig, || pass.draw(&plain, from(4).vertices(2..4)))?, [6, 7]);
    let list = [from(10), from(0), from(4)];
    assert_eq!(ids(rig, || pass.draw_many(&indexed, &list))?, [0, 1, 2, 4, 5, 6, 10, 11, 12]);
    assert_eq!(ids(rig, || pass.draw(&plain, from(0).vertices(0..2)))?, [0, 1]);
    // The uniform that does it is the library's own.
    refused(program.uniform::<i32>("instancing_base_vertex"), Inactive, &["are none"]);
    Ok(())
}

fn a_borrowed_vertex_id_is_right_or_refused(rig: &Rig) -> Outcome {
    let sources = [(glow::VERTEX_SHADER, &*showing_ids()), (glow::FRAGMENT_SHADER, COPY)];
    let program = unsafe { Program::from_glow(&rig.gl, link_by_hand(rig, 330, &sources)) }?;
    let (array, pass) = (three_indices(rig)?, program.bind());
    assert_eq!(ids(rig, || pass.draw(&array, Draw::points()))?, [0, 1, 2]);
    let shifted = Draw::points().base_vertex(4);
    for drawn in [
        ids(rig, || pass.draw(&array, shifted)),
        ids(rig, || pass.draw_many(&array, &[shifted; 2])),
    ] {
        if rig.gl.capabilities().base_vertex {
            assert_eq!(drawn?, [4, 5, 6]);
        } else {
            refused(drawn, Unsupported, &["`gl_VertexID`", "`Program::link`"]);
        }
    }
    Ok(())
}

/// A program that draws one point in the middle, after `statement`.
fn point(rig: &Rig, head: &str, statement: &str) -> Outcome<Program<Vertex>> {
    let vertex = format!(
        "{head} flat out uvec4 seen; void main() {{ seen = uvec4(1); gl_Position = vec4(vec2(1.0 / 64.0), 0, 1); {statement} }}"
    );
    Program::new(&rig.gl, &vertex, COPY)
}

fn pixels(rig: &Rig, pass: &instancing_core::Pass<'_, Vertex>) -> Outcome<usize> {
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 1)?)?;
    Ok(rig
        .words(|| pass.draw(&array, Draw::points()))?
        .iter()
        .filter(|words| words[0] == 1)
        .count())
}

fn points_have_their_size(rig: &Rig) -> Outcome {
    let five = point(rig, "", "gl_PointSize = 5.0;")?;
    assert_eq!(pixels(rig, &five.bind())?, 25);
    // A pass that ends takes nothing from one that is still open.
    let (first, second) = (five.bind(), five.bind());
    drop(first);
    assert_eq!(pixels(rig, &second)?, 25);
    Ok(())
}

fn the_users_point_size_is_kept(rig: &Rig) -> Outcome {
    let is_on = || unsafe { rig.glow.is_enabled(glow::PROGRAM_POINT_SIZE) };
    let five = point(rig, "", "gl_PointSize = 5.0;")?;
    let redeclared = "#version 330\n#extension GL_ARB_separate_shader_objects : enable
        out gl_PerVertex { vec4 gl_Position; float gl_PointSize; };";
    let fixed = point(rig, redeclared, "")?;
    let (sized, plain) = (five.bind(), fixed.bind());
    for _ in 0..2 {
        assert_eq!((pixels(rig, &sized)?, is_on()), (25, true));
        assert_eq!((pixels(rig, &plain)?, is_on()), (1, false));
    }
    pixels(rig, &sized)?;
    drop((sized, plain));
    assert!(!is_on());
    unsafe { rig.glow.enable(glow::PROGRAM_POINT_SIZE) };
    assert_eq!((pixels(rig, &five.bind())?, is_on()), (25, true));
    Ok(())
}
