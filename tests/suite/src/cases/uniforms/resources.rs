//! Samplers, images and uniform blocks, whose textures and buffers the user binds.

use glow::HasContext;
use instancing_core::ErrorKind::{Mismatch, Range, Unsupported};
use instancing_core::{Api, Draw, Program, VertexArray};

use super::{showing, shown};
use crate::probe::{COPY, SHOW, Vertex, counting};
use crate::{Outcome, Rig, refused};

crate::cases![
    samplers_of_two_types_need_two_units,
    the_user_may_set_samplers,
    an_image_has_units_of_its_own if COMPUTE,
    a_block_needs_a_buffer,
    a_block_needs_room_for_its_members,
    a_block_that_is_not_read_needs_nothing unless WEBGL,
];

/// It shows the width of a 2D texture on unit 1, which is 3, and of a cube on unit 2, which is 5.
fn with_samplers(rig: &Rig) -> Outcome<Program<Vertex>> {
    let gl = &rig.glow;
    for (unit, target, side) in [(1, glow::TEXTURE_2D, 3), (2, glow::TEXTURE_CUBE_MAP, 5)] {
        unsafe {
            gl.active_texture(glow::TEXTURE0 + unit);
            gl.bind_texture(target, gl.create_texture().ok());
            gl.tex_storage_2d(target, 1, glow::RGBA8, side, side);
        }
    }
    let parts = ["textureSize(maps[0], 0).x", "textureSize(maps[1], 0).x", "textureSize(sky, 0).x"];
    showing(rig, "uniform sampler2D maps[2]; uniform samplerCube sky", &parts.map(String::from))
}

fn samplers_of_two_types_need_two_units(rig: &Rig) -> Outcome {
    let program = with_samplers(rig)?;
    refused(shown(rig, &program, 3), Mismatch, &["`maps[0]`", "`sky`", "unit 0"]);
    let (maps, second) = (program.uniform("maps")?, program.uniform("maps[1]")?);
    let (sky, pass) = (program.uniform("sky")?, program.bind());
    pass.set(&maps, [1, 1])?;
    pass.set(&sky, 2)?;
    assert_eq!(shown(rig, &program, 3)?, [3, 3, 5]);

    pass.set(&second, 2)?;
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 3)?)?;
    refused(pass.draw(&array, Draw::points()), Mismatch, &["`maps[1]`", "`sky`", "unit 2"]);
    refused(pass.draw_many(&array, &[Draw::points(); 2]), Mismatch, &["`maps[1]`"]);
    pass.set_slice(&program.uniform_slice("maps")?, &[1, 1])?;
    assert_eq!(shown(rig, &program, 3)?, [3, 3, 5]);
    Ok(())
}

fn the_user_may_set_samplers(rig: &Rig) -> Outcome {
    let program = with_samplers(rig)?;
    let set = |name, unit| unsafe {
        let _pass = program.bind();
        let location = rig.glow.get_uniform_location(program.glow_handle(), name);
        rig.glow.uniform_1_i32(location.as_ref(), unit);
    };
    set("maps[0]", 1);
    set("maps[1]", 2);
    shown(rig, &program, 3)?;
    // The library last saw `maps[1]` on unit 2.
    set("maps[1]", 1);
    program.bind().set(&program.uniform("sky")?, 2)?;
    assert_eq!(shown(rig, &program, 3)?, [3, 3, 5]);
    Ok(())
}

fn an_image_has_units_of_its_own(rig: &Rig) -> Outcome {
    let has = rig.gl.capabilities();
    let version = if has.api == Api::Gl { "430" } else { "310 es" };
    let vertex = format!("{SHOW} void main() {{ show(0u, uvec4(0)); }}");
    let fragment = format!(
        "#version {version}
         layout(r32ui) readonly uniform highp uimage2D counts; uniform highp sampler2D map; out highp uvec4 words;
         void main() {{ words = uvec4(1, imageSize(counts).x, textureSize(map, 0)); }}"
    );
    let program = Program::<Vertex>::new(&rig.gl, &vertex, &fragment)?;
    // SwiftShader crashes on an image unit that has no texture.
    unsafe {
        let image = rig.glow.create_texture().ok();
        rig.glow.bind_texture(glow::TEXTURE_2D, image);
        rig.glow.tex_storage_2d(glow::TEXTURE_2D, 1, glow::R32UI, 1, 1);
        rig.glow.bind_texture(glow::TEXTURE_2D, None);
        rig.glow.bind_image_texture(0, image, 0, false, 0, glow::READ_ONLY, glow::R32UI);
    }
    assert_eq!(shown(rig, &program, 1)?, [1]);
    let counts = program.uniform::<i32>("counts");
    if has.api == Api::Es {
        refused(counts, Unsupported, &["is an image", "`layout(binding = n)`"]);
    } else {
        let units = unsafe { rig.glow.get_parameter_i32(glow::MAX_IMAGE_UNITS) };
        refused(program.bind().set(&counts?, units), Range, &["`counts`"]);
    }
    Ok(())
}

/// A buffer whose words count from 1, bound to `binding` as a whole or from its start for `range` bytes.
fn bind_words(rig: &Rig, binding: u32, words: u32, range: Option<i32>) {
    let (gl, target) = (&rig.glow, glow::UNIFORM_BUFFER);
    let words: Vec<_> = (1..=words).collect();
    unsafe {
        let buffer = gl.create_buffer().ok();
        gl.bind_buffer(target, buffer);
        gl.buffer_data_u8_slice(target, bytemuck::cast_slice(&words), glow::STATIC_DRAW);
        match range {
            Some(size) => gl.bind_buffer_range(target, binding, buffer, 0, size),
            None => gl.bind_buffer_base(target, binding, buffer),
        }
        gl.bind_buffer(target, None);
    }
}

/// Its block has 5 words, and is at binding point 3.
fn with_block(rig: &Rig) -> Outcome<Program<Vertex>> {
    let block = "layout(std140) uniform Frame { uvec4 head; uint tail; }";
    let program = showing(rig, block, &["head.y", "tail"].map(String::from))?;
    unsafe { rig.glow.uniform_block_binding(program.glow_handle(), 0, 3) };
    Ok(program)
}

fn a_block_needs_a_buffer(rig: &Rig) -> Outcome {
    let program = with_block(rig)?;
    bind_words(rig, 0, 8, None);
    for _ in 0..2 {
        refused(shown(rig, &program, 2), Mismatch, &["block `Frame`", "point, 3, has no buffer"]);
    }
    bind_words(rig, 3, 8, None);
    assert_eq!(shown(rig, &program, 2)?, [2, 5]);
    Ok(())
}

fn a_block_needs_room_for_its_members(rig: &Rig) -> Outcome {
    let (program, is_web) = (with_block(rig)?, rig.gl.capabilities().api == Api::WebGl);
    bind_words(rig, 3, 8, Some(16));
    refused(shown(rig, &program, 2), Mismatch, &["block `Frame`", "has only 16"]);
    bind_words(rig, 3, 4, None);
    refused(shown(rig, &program, 2), Mismatch, &[if is_web { "too small" } else { "has only 16" }]);
    if !is_web {
        bind_words(rig, 3, 4, Some(32));
        refused(shown(rig, &program, 2), Mismatch, &["has only 16"]);
    }
    // Only a browser wants the padding after the last member.
    bind_words(rig, 3, if is_web { 8 } else { 5 }, None);
    assert_eq!(shown(rig, &program, 2)?[0], 2);
    Ok(())
}

fn a_block_that_is_not_read_needs_nothing(rig: &Rig) -> Outcome {
    let vertex = format!(
        "layout(std140) uniform Idle {{ uint idle; }}; {SHOW} void main() {{ show(0u, uvec4(7)); }}"
    );
    assert_eq!(shown(rig, &Program::new(&rig.gl, &vertex, COPY)?, 1)?, [7]);
    Ok(())
}
