//! The GL calls behind fetched instances, and the limits that only a spy can reach.

use glow::HasContext;
use instancing_core::glsl::Headers;
use instancing_core::{Api, Draw, ErrorKind, IndexBuffer, Program, Shaders, Stream, VertexArray};
use suite::probe::{COPY, Fetched, ONE, Probe, SHOW, Vertex, counting, firsts, records};
use suite::{Outcome, Rig, refused};

use crate::spy;

suite::cases![
    small_meshes_merge_however_the_inputs_are_declared,
    a_program_of_the_users_fetches_without_merging,
    a_steady_fetch_neither_allocates_nor_creates,
    a_merged_draw_does_not_inherit_the_restart_index,
    a_large_texture_is_given_back,
    the_indices_of_earlier_meshes_do_not_pile_up,
    a_draw_past_the_largest_texture_is_refused,
    a_shortage_of_memory_draws_right_or_not_at_all,
];

type Layout = (Vertex, Fetched);

fn main_function() -> String {
    format!("{SHOW} void main() {{ show(first, uvec4(first, vertex, gl_InstanceID, 1)); }}")
}

/// The instances that GL was asked for, in each of its draw calls.
fn instance_counts(run: impl FnOnce() -> Outcome) -> Outcome<Vec<u64>> {
    let (sender, counts) = std::sync::mpsc::channel();
    spy::set(move |call| {
        let position = if call.name.contains("Arrays") { 3 } else { 4 };
        call.name.starts_with("Draw").then(|| sender.send(call.arguments[position])).and(None)
    });
    let outcome = run();
    spy::reset();
    outcome.map(|()| counts.iter().collect())
}

/// The shader as a build script would write it.
fn expanded(headers: &Headers) -> Outcome<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dot.vert");
    std::fs::write(&path, format!("#include <dot>\n{}", main_function())).unwrap();
    headers.expand(path)
}

fn small_meshes_merge_however_the_inputs_are_declared(rig: &Rig) -> Outcome {
    let (gl, headers) = (&rig.gl, Headers::new().add::<Layout>("dot"));
    let array = VertexArray::<Layout>::new(gl, (&counting(gl, 200)?, &counting(gl, 1000)?))?;
    let pragma = format!("#pragma vertex_layout\n{}", main_function());
    let include = format!("#include <dot>\n{}", main_function());
    let quads = Draw::triangle_strip().vertices(0..4);
    for vertex in [&pragma, &include, &expanded(&headers)?] {
        let program = Program::link(gl, &Shaders::new(vertex, COPY).headers(headers.clone()))?;
        let counts = |draws: &[Draw]| {
            instance_counts(|| rig.words(|| program.bind().draw_many(&array, draws)).map(drop))
        };
        assert_eq!(counts(&[quads])?, [1000 / 128, 1], "{vertex}");
        assert_eq!(counts(&[quads.instances(0..10); 20])?, [1; 20], "a list shares its copies");
        assert_eq!(counts(&[quads.instances(0..3)])?, [3]);
        assert_eq!(counts(&[Draw::triangles()])?.iter().sum::<u64>(), 1000, "it is too large");
    }
    let captured = Program::link(gl, &Shaders::new(pragma, COPY).feedback(&["seen"]))?;
    assert_eq!(
        instance_counts(|| rig.words(|| captured.bind().draw(&array, quads)).map(drop))?,
        [1000]
    );
    Ok(())
}

fn a_program_of_the_users_fetches_without_merging(rig: &Rig) -> Outcome {
    let (gl, glow) = (&rig.gl, &rig.glow);
    let array = VertexArray::<Layout>::indexed(
        gl,
        (&counting(gl, 9)?, &counting(gl, 200)?),
        &IndexBuffer::new(gl, &[1u8])?,
    )?;
    let vertex = expanded(&Headers::new().add::<Layout>("dot"))?;
    // Desktop GL takes ES shaders too, which read another kind of texture.
    let versions = match gl.capabilities().api {
        Api::Gl if gl.capabilities().version >= (4, 3) => &["330 core", "300 es", "330 core"][..],
        Api::Gl => &["330 core"],
        _ => &["300 es"],
    };
    for version in versions {
        let program = unsafe {
            let program = glow.create_program().unwrap();
            for (stage, text) in [(glow::VERTEX_SHADER, &*vertex), (glow::FRAGMENT_SHADER, COPY)] {
                let shader = glow.create_shader(stage).unwrap();
                glow.shader_source(
                    shader,
                    &format!("#version {version}\nprecision highp int;\n{text}"),
                );
                glow.compile_shader(shader);
                glow.attach_shader(program, shader);
            }
            glow.link_program(program);
            Program::from_glow(gl, program)?
        };
        let draw = Draw::points().base_vertex(4).instances(50..150);
        let words = rig.words(|| {
            assert_eq!(instance_counts(|| program.bind().draw(&array, draw))?, [100]);
            Ok(())
        })?;
        assert!((50..150).all(|i| words[i as usize] == [i, 5, i - 50, 1]), "{version}");
    }
    Ok(())
}

fn a_steady_fetch_neither_allocates_nor_creates(rig: &Rig) -> Outcome {
    let (gl, probe, mut stream) =
        (&rig.gl, Probe::<Layout>::new(rig)?, Stream::with_capacity(&rig.gl, 100)?);
    let array = VertexArray::new(gl, (&counting(gl, 9)?, &stream))?;
    let records = records(0..100);
    let meshes = [0..4, 4..9, 0..3].map(|mesh| Draw::triangle_strip().vertices(mesh));
    probe.watch(|pass| {
        let mut frame = || {
            stream.write(&records)?;
            pass.draw_many(&array, &meshes)?;
            meshes.iter().try_for_each(|&mesh| pass.draw(&array, mesh))
        };
        frame()?;
        let calls = spy::calls(&mut frame)?;
        assert!(
            !calls.iter().any(|name| name.starts_with("Gen") || name.contains("Storage")),
            "{calls:?}"
        );
        assert_eq!(allocation_counter::measure(|| frame().unwrap()).count_total, 0);
        Ok(())
    })?;
    Ok(())
}

/// The replicated mesh has `u16` indices, among them 255, which restarts the first draw's strip.
fn a_merged_draw_does_not_inherit_the_restart_index(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Layout>::new(rig)?);
    let indices = IndexBuffer::new(gl, &[0, u8::MAX, 0, 3, 2, 1, 0])?;
    let array = VertexArray::indexed(gl, (&counting(gl, 4)?, &counting(gl, 64)?), &indices)?;
    let strip = Draw::triangle_strip().vertices(0..3).instances(0..1);
    let points = Draw::points().vertices(3..7);
    match probe.watch(|pass| pass.draw_many(&array, &[strip, points])) {
        result if gl.capabilities().primitive_restart => {
            assert_eq!(result?, probe.reads(&array, points)?)
        }
        result => refused(result, ErrorKind::Unsupported, &["restarts"]),
    }
    Ok(())
}

fn a_large_texture_is_given_back(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Fetched>::new(rig)?);
    let array = VertexArray::new(gl, &counting(gl, 20_480)?)?;
    let (sender, sizes) = std::sync::mpsc::channel();
    spy::set(move |call| {
        let texels = || call.arguments[3] * call.arguments[4];
        (call.name == "TexStorage2D").then(|| sender.send(texels())).and(None)
    });
    probe.reads(&array, ONE.instances(0..10))?;
    probe.reads(&array, ONE)?;
    let last =
        probe.watch(|pass| (0..1100).try_for_each(|_| pass.draw(&array, ONE.instances(7..9))))?;
    spy::reset();
    assert_eq!(firsts(last), [7, 8]);
    let expected = if gl.capabilities().api == Api::Gl { &[][..] } else { &[15, 30_720, 3] };
    assert_eq!(Vec::from_iter(sizes), expected);
    Ok(())
}

fn the_indices_of_earlier_meshes_do_not_pile_up(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Layout>::new(rig)?);
    let mut indices = IndexBuffer::new(gl, &[0u8; 48])?;
    let array = VertexArray::indexed(gl, (&counting(gl, 10)?, &counting(gl, 64)?), &indices)?;
    let (sender, sizes) = std::sync::mpsc::channel();
    spy::set(move |call| {
        (call.name == "BufferData").then(|| sender.send(call.arguments[1])).and(None)
    });
    probe.watch(|pass| {
        (0..100).try_for_each(|mesh| {
            indices.update(0, &[mesh / 10, mesh % 10])?;
            pass.draw(&array, Draw::points())
        })
    })?;
    spy::reset();
    let largest = sizes.iter().max().unwrap();
    assert!((64 << 10..256 << 10).contains(&largest), "{largest}");
    Ok(())
}

fn a_draw_past_the_largest_texture_is_refused(rig: &Rig) -> Outcome {
    spy::set(|call| {
        let limit = match (call.name, call.arguments) {
            ("GetIntegerv", &[name, _]) if name == gl::MAX_TEXTURE_SIZE.into() => 2,
            ("GetIntegerv", &[name, _]) if name == gl::MAX_TEXTURE_BUFFER_SIZE.into() => 4092,
            _ => return None,
        };
        unsafe { *(call.arguments[1] as *mut i32) = limit };
        Some(0)
    });
    let (gl, probe) = (&rig.gl, Probe::<Fetched>::new(rig)?);
    let array = VertexArray::new(gl, &counting(gl, 9000)?)?;
    refused(
        probe.reads(&array, ONE.instances(0..4093)),
        ErrorKind::Range,
        &["4093 `Fetched`", "hold 4092"],
    );
    let drawn = probe.watch(|pass| {
        let list = pass.draw_many(&array, &[ONE.instances(0..1), ONE]);
        assert_eq!(list.unwrap_err().draw_position(), Some(1));
        Ok(())
    })?;
    assert_eq!(drawn, []);
    assert!(probe.firsts(&array, ONE.instances(4004..8096))?.contains(&8095));
    let far_apart = [8000, 7, 5000].map(|at| ONE.instances(at..at + 1));
    assert_eq!(firsts(probe.watch(|pass| pass.draw_many(&array, &far_apart))?), [7, 5000, 8000]);
    Ok(())
}

fn a_shortage_of_memory_draws_right_or_not_at_all(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Layout>::new(rig)?);
    let mesh = counting(gl, 1)?;
    for broken in ["TexStorage2D", "GenTextures", "BufferData", "GenBuffers", "GenVertexArrays"] {
        let array = VertexArray::new(gl, (&mesh, &counting(gl, 100)?))?;
        spy::set(move |call| (call.name == broken).then_some(0));
        let outcome = probe.reads(&array, ONE).map(firsts);
        spy::reset();
        let expected = Vec::from_iter(0..100);
        if broken == "GenTextures" || broken == "TexStorage2D" && gl.capabilities().api != Api::Gl {
            refused(outcome, ErrorKind::Allocation, &["texture"]);
        } else {
            assert_eq!(outcome?, expected, "{broken}");
        }
        assert_eq!(probe.firsts(&array, ONE)?, expected, "after {broken}");
    }
    Ok(())
}
