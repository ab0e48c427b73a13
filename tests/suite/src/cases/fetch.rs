//! Fetched instances: their shaders, their limits, and the state that they leave alone.

pub(super) mod formats;
pub(super) mod lists;
pub(super) mod pictures;

use glow::HasContext;
use instancing_core::glsl::Headers;
use instancing_core::{
    Api, Buffer, Bytes, Component, Draw, ErrorKind, IndexBuffer, Program, Shaders, VertexArray,
    VertexLayout, View,
};

use super::compute::mapping;
use crate::probe::{COPY, Each, Fetched, ONE, Pair, Probe, SHOW, Vertex, counting, firsts};
use crate::{Outcome, Rig, refused};

crate::cases![
    headers_serve_tuples_and_each_other,
    attributes_and_fetched_fields_mix,
    a_shader_that_reads_no_id_takes_a_base_vertex,
    a_shader_that_could_tell_sees_instances if DESKTOP_GL,
    globals_may_start_from_an_input,
    far_records_and_large_divisors_are_read,
    what_a_compute_shader_stored_is_fetched if COMPUTE,
    the_users_textures_and_unpack_state_stay,
    what_cannot_be_fetched_is_refused,
];

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
#[repr(C)]
#[divisor(3)]
#[layout(fetch)]
struct Triple {
    second: u32,
}

/// What the pixels from the first on show, up to one that nothing was drawn on.
fn shown(rig: &Rig, draw: impl FnOnce() -> Outcome) -> Outcome<Vec<[u32; 4]>> {
    Ok(rig.words(draw)?.into_iter().take_while(|&words| words != [0; 4]).collect())
}

fn headers_serve_tuples_and_each_other(rig: &Rig) -> Outcome {
    type Layout = (Triple, Fetched);
    let gl = &rig.gl;
    let array = VertexArray::<Layout>::new(gl, (&counting(gl, 400)?, &counting(gl, 1000)?))?;
    let headers =
        Headers::new().add::<Layout>("all").add::<Fetched>("first").add::<Triple>("second");
    for includes in [
        "#include <all>",
        "#include <first>\n#include <second>",
        "#include <second>\n#include <all>\n#pragma vertex_layout",
    ] {
        // The function comes before the header, and still gets the instance's own number.
        let vertex = format!(
            "int id() {{ return gl_InstanceID; }}\n{includes}\n{SHOW}
             void main(void) {{ show(uint(id()), uvec4(first, second, gl_VertexID, 1)); }}"
        );
        let program = Program::link(gl, &Shaders::new(vertex, COPY).headers(headers.clone()))?;
        let draw = Draw::points().vertices(7..8).instances(6..900);
        let expected: Vec<_> = (6..900).map(|i| [i, i / 3, 7, 1]).collect();
        assert_eq!(shown(rig, || program.bind().draw(&array, draw))?, expected, "{includes}");
    }
    Ok(())
}

fn attributes_and_fetched_fields_mix(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let (mesh, pairs) = (counting(gl, 3)?, counting(gl, 200)?);
    let plain = VertexArray::<(Vertex, Each, Pair)>::new(gl, (&mesh, &counting(gl, 300)?, &pairs))?;
    let mixed =
        VertexArray::<(Vertex, Fetched, Pair)>::new(gl, (&mesh, &counting(gl, 300)?, &pairs))?;
    let (theirs, ours) = (Probe::new(rig)?, Probe::new(rig)?);
    for draw in [Draw::points(), ONE.instances(10..250).base_instance(9), ONE.instances(5..6)] {
        assert_eq!(ours.reads(&mixed, draw)?, theirs.reads(&plain, draw)?, "{draw:?}");
    }
    Ok(())
}

fn a_shader_that_reads_no_id_takes_a_base_vertex(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Fetched)>::new(rig)?);
    let buffers = (&counting(gl, 9)?, &counting(gl, 100)?);
    let array = VertexArray::indexed(gl, buffers, &IndexBuffer::new(gl, &[2u32])?)?;
    for count in [1, 100] {
        let draw = ONE.base_vertex(5).instances(0..count);
        assert_eq!(probe.vertices(&array, draw)?, vec![7; count]);
    }
    Ok(())
}

fn a_shader_that_could_tell_sees_instances(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let array = VertexArray::<Fetched>::new(gl, &counting(gl, 200)?)?;
    let plain = VertexArray::<Each>::new(gl, &counting(gl, 200)?)?;
    let vertex = format!("#pragma vertex_layout\n{SHOW} void main() {{ show(first, uvec4(1)); }}");
    let fragment = "flat in uvec4 seen; out uvec4 words; void main() { words = seen + uint(ID); }";
    let geometry = "layout(points) in; layout(points, max_vertices = 1) out; flat out int id;
        void main() { id = gl_PrimitiveIDIn; gl_Position = gl_in[0].gl_Position; gl_PointSize = 1.0; EmitVertex(); }";
    let from_geometry = "flat in int id; out uvec4 words; void main() { words = uvec4(1 + id); }";
    let pasted = "#pragma vertex_layout\n#define ID(kind) gl_##kind\n";
    let pasted = format!("{pasted}{SHOW} void main() {{ show(first, uvec4(1 + ID(VertexID))); }}");
    for shaders in [
        Shaders::new(&vertex, fragment).define("ID", "gl_PrimitiveID"),
        Shaders::new(&vertex, from_geometry).geometry(geometry),
        Shaders::new(pasted, COPY),
    ] {
        let (ours, theirs) = (Program::link(gl, &shaders)?, Program::link(gl, &shaders)?);
        let instanced = rig.words(|| theirs.bind().draw(&plain, ONE))?;
        assert!(instanced[..200] == [[1; 4]; 200] || rig.is_on("softpipe"));
        assert!(rig.words(|| ours.bind().draw(&array, ONE))? == instanced);
    }
    Ok(())
}

fn globals_may_start_from_an_input(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let vertex = format!(
        "#pragma vertex_layout\n{SHOW} uint twice = 2u * first;
         void main() {{ show(uint(gl_InstanceID), uvec4(twice, 1, 1, 1)); }}"
    );
    match Program::new(gl, &vertex, COPY) {
        // GLSL ES forbids it, with attributes too.
        Err(error) if gl.capabilities().api != Api::Gl => {
            assert_eq!(error.kind(), ErrorKind::Shader)
        }
        program => {
            let array = VertexArray::<Fetched>::new(gl, &counting(gl, 100)?)?;
            let expected: Vec<_> = (0..100).map(|i| [2 * i, 1, 1, 1]).collect();
            assert_eq!(shown(rig, || program?.bind().draw(&array, ONE))?, expected);
        }
    }
    Ok(())
}

fn far_records_and_large_divisors_are_read(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
    #[repr(C)]
    #[divisor(4294967295)]
    #[layout(fetch)]
    struct Shared {
        second: u32,
    }
    let (gl, probe) = (&rig.gl, Probe::<(Fetched, Shared)>::new(rig)?);
    let array = VertexArray::new(gl, (&counting(gl, 60_000)?, &counting(gl, 9)?))?;
    // The draws of the second list are too far apart to be copied into a texture together.
    for starts in [[2040, 4000, 0], [59_900, 5, 30_000]] {
        let draws = starts.map(|start| ONE.instances(start..start + 3).base_instance(4));
        let reads = probe.watch(|pass| pass.draw_many(&array, &draws))?;
        assert!(reads.iter().all(|read| read.second == 4));
        let mut expected: Vec<_> = (4..7).flat_map(|i| starts.map(|at| at as u32 + i)).collect();
        let mut seen = firsts(reads);
        expected.sort();
        seen.sort();
        assert_eq!(seen, expected);
    }
    Ok(())
}

fn what_a_compute_shader_stored_is_fetched(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Fetched>::new(rig)?);
    let (from, to) = (counting::<Each>(gl, 128)?, Buffer::<Fetched>::zeroed(gl, 128)?);
    let array = VertexArray::new(gl, &to)?;
    assert_eq!(probe.firsts(&array, ONE)?, [0; 128]);
    let copy = mapping::<Each, Fetched>(rig, "to_store(i, Fetched(from_load(i).first))")?;
    copy.attach("from", &from)?;
    copy.attach("to", &to)?;
    copy.bind().dispatch([2, 1, 1])?;
    assert_eq!(probe.firsts(&array, ONE)?, Vec::from_iter(0..128));
    Ok(())
}

fn the_users_textures_and_unpack_state_stay(rig: &Rig) -> Outcome {
    use glow::{
        ACTIVE_TEXTURE, MAX_COMBINED_TEXTURE_IMAGE_UNITS, PIXEL_UNPACK_BUFFER,
        PIXEL_UNPACK_BUFFER_BINDING, PixelUnpackData, RGBA, RGBA8, TEXTURE_2D, TEXTURE_BINDING_2D,
        TEXTURE3, UNPACK_ALIGNMENT, UNPACK_ROW_LENGTH, UNPACK_SKIP_PIXELS, UNPACK_SKIP_ROWS,
        UNPACK_SWAP_BYTES, UNSIGNED_BYTE,
    };
    let (gl, glow, api) = (&rig.gl, &rig.glow, rig.gl.capabilities().api);
    let vertex = format!(
        "#pragma vertex_layout\n{SHOW} uniform sampler2D mine;
         void main() {{ show(uint(gl_InstanceID), uvec4(first, round(texelFetch(mine, ivec2(0), 0).rgb * 255.0))); }}"
    );
    let program = Program::new(gl, &vertex, COPY)?;
    let array = VertexArray::<Fetched>::new(gl, &counting(gl, 4000)?)?;
    let numbers = [
        (UNPACK_ROW_LENGTH, 7),
        (UNPACK_SKIP_ROWS, 2),
        (UNPACK_SKIP_PIXELS, 3),
        (UNPACK_ALIGNMENT, 8),
    ];
    let switches = match api {
        Api::Gl => &[UNPACK_SWAP_BYTES][..],
        Api::WebGl => &[0x9240, 0x9241],
        _ => &[],
    };
    unsafe {
        let texture = glow.create_texture().ok();
        glow.bind_texture(TEXTURE_2D, texture);
        let texel = PixelUnpackData::Slice(Some(&[5, 6, 7, 8]));
        glow.tex_image_2d(TEXTURE_2D, 0, RGBA8 as i32, 1, 1, 0, RGBA, UNSIGNED_BYTE, texel);
        // A sampler's first filters would make an integer texture read as zeros.
        let last_unit = glow.get_parameter_i32(MAX_COMBINED_TEXTURE_IMAGE_UNITS) as u32 - 1;
        glow.bind_sampler(last_unit, glow.create_sampler().ok());
        let buffer = glow.create_buffer().ok();
        glow.bind_buffer(PIXEL_UNPACK_BUFFER, buffer);
        numbers.iter().for_each(|&(name, value)| glow.pixel_store_i32(name, value));
        switches.iter().for_each(|&name| glow.pixel_store_i32(name, 1));
        glow.active_texture(TEXTURE3);
        glow.bind_texture(TEXTURE_2D, texture);

        let expected: Vec<_> = (0..4000).map(|i| [i, 5, 6, 7]).collect();
        assert_eq!(shown(rig, || program.bind().draw(&array, ONE))?, expected);

        assert_eq!(numbers.map(|(name, _)| (name, glow.get_parameter_i32(name))), numbers);
        assert!(switches.iter().all(|&name| glow.get_parameter_bool(name)));
        if api == Api::WebGl {
            // This raises an error if any unpack buffer is bound.
            glow.tex_image_2d(
                TEXTURE_2D,
                0,
                RGBA8 as i32,
                0,
                0,
                0,
                RGBA,
                UNSIGNED_BYTE,
                PixelUnpackData::Slice(None),
            );
        } else {
            assert_eq!(glow.get_parameter_buffer(PIXEL_UNPACK_BUFFER_BINDING), buffer);
        }
        assert_eq!(glow.get_parameter_i32(ACTIVE_TEXTURE) as u32, TEXTURE3);
        assert_eq!(glow.get_parameter_texture(TEXTURE_BINDING_2D), texture);
    }
    Ok(())
}

fn what_cannot_be_fetched_is_refused(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let main = format!("{SHOW} void main() {{ show(0u, uvec4(first)); }}");
    let by_hand = Program::<Fetched>::new(gl, &format!("in uint first; {main}"), COPY);
    refused(by_hand, ErrorKind::Mismatch, &["`uint first`", "is fetched", "#pragma vertex_layout"]);

    let shaders = |headers| Shaders::new(format!("#include <a>\n{main}"), COPY).headers(headers);
    let stale = shaders(Headers::new().add::<Fetched>("a"));
    refused(Program::<Each>::link(gl, &stale), ErrorKind::Mismatch, &["header", "`Each`"]);
    refused(Program::<Triple>::link(gl, &stale), ErrorKind::Mismatch, &["header", "`Triple`"]);
    let plain = shaders(Headers::new().add::<Each>("a"));
    refused(Program::<Fetched>::link(gl, &plain), ErrorKind::Mismatch, &["is fetched"]);
    if gl.capabilities().api == Api::Gl {
        let old = Program::<Fetched>::new(
            gl,
            &format!("#version 150\n#pragma vertex_layout\n{main}"),
            COPY,
        );
        refused(old, ErrorKind::Shader, &["need GLSL 330"]);
    }

    let pointed = unsafe { gl.set_pointers::<(Vertex, Fetched)>(1, 0) };
    refused(pointed, ErrorKind::Unsupported, &["`Fetched`", "no pointers"]);
    let bytes = Bytes::new(gl, &[0; 8])?;
    let built =
        View::<Fetched>::builder(gl).field("first", bytes.accessor(Component::U32, 1, 2)).build();
    let joined = built.and_then(|view| VertexArray::<Fetched>::new(gl, &view));
    refused(joined, ErrorKind::Unsupported, &["`Fetched`", "built view"]);

    let probe = Probe::<Fetched>::new(rig)?;
    let short = VertexArray::new(gl, &Buffer::new(gl, &[bytemuck::Zeroable::zeroed(); 100])?)?;
    let drawn = probe.watch(|pass| {
        refused(pass.draw(&short, ONE.instances(0..101)), ErrorKind::Range, &["101 `Fetched`"]);
        let list = pass.draw_many(&short, &[ONE, ONE.base_instance(101)]);
        assert_eq!(list.unwrap_err().draw_position(), Some(1));
        pass.draw_many(&short, &[ONE.instances(0..0)])
    })?;
    assert_eq!(drawn, []);
    Ok(())
}
