//! Mocks of the faults of drivers that the suite cannot run on.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::rc::Rc;
use std::sync::mpsc;

use glow::HasContext;
use instancing_core::{
    Block, Draw, Program, Shaders, Stream, UniformBlock, VertexArray, Workaround,
};
use suite::probe::{COPY, Each, Fetched, ONE, Probe, SHOW, Vertex, counting, firsts, records};
use suite::{Outcome, Rig};

use crate::mocks::{LOADER, load_function, run_with_dropped_source};
use crate::spy;

suite::cases![
    no_buffer_is_modified_while_a_buffer_texture_is_bound if DESKTOP_GL,
    feedback_names_outlive_the_link if LOADER,
    inactive_block_members_are_accepted,
    inactive_declared_block_is_accepted,
    unpack_alignment_is_one_during_upload unless DESKTOP_GL,
    powervr_orphans_on_write,
];

/// Apple's desktop driver crashes otherwise.
fn no_buffer_is_modified_while_a_buffer_texture_is_bound(rig: &Rig) -> Outcome {
    let (sender, violations) = mpsc::channel();
    let (mut active_unit, mut textures_by_unit) = (0, BTreeMap::new());
    spy::set(move |call| {
        match (call.name, call.arguments) {
            // This limit sends the last records of the stream through a copy.
            ("GetIntegerv", &[_, output]) if call.has_argument(0, gl::MAX_TEXTURE_BUFFER_SIZE) => {
                unsafe { (output as *mut i32).write(4096) };
                return Some(0);
            }
            ("ActiveTexture", &[unit]) => active_unit = unit,
            ("BindTexture", &[_, texture]) if call.has_argument(0, gl::TEXTURE_BUFFER) => {
                textures_by_unit.insert(active_unit, texture as u32);
            }
            ("DeleteTextures", &[1, names]) => {
                textures_by_unit.retain(|_, name| *name != unsafe { *(names as *const u32) });
            }
            (
                "BufferData" | "BufferSubData" | "BufferStorage" | "MapBufferRange" | "UnmapBuffer",
                _,
            ) if textures_by_unit.values().any(|&name| name != 0) => _ = sender.send(call.name),
            _ => {}
        }
        None
    });
    let rig = &rig.twin();
    let (probe, mut stream) = (Probe::<(Vertex, Fetched)>::new(rig)?, Stream::new(&rig.gl)?);
    let mut mesh = counting(&rig.gl, 9)?;
    let array = VertexArray::new(&rig.gl, (&mesh, &stream))?;
    for len in [100, 100, 5000] {
        let last_instances = len as usize - 100..len as usize;
        let strips = [0..4, 4..9].map(|vertices| {
            Draw::triangle_strip().vertices(vertices).instances(last_instances.clone())
        });
        stream.write(&records(0..len))?;
        // Merging a strip uploads indices during the draw.
        probe.watch(|pass| pass.draw_many(&array, &strips))?;
        let reads = probe.watch(|pass| {
            pass.draw(&array, ONE.instances(last_instances))?;
            mesh.update(0, &records([0]))?;
            mesh.read().map(drop)
        })?;
        assert!(firsts(reads).into_iter().eq(len - 100..len));
    }
    spy::reset();
    assert_eq!(Vec::from_iter(violations), [""; 0]);
    Ok(())
}

/// NVIDIA's Windows driver keeps the pointers, and reads the strings in `glLinkProgram`.
fn feedback_names_outlive_the_link(rig: &Rig) -> Outcome {
    type SetVaryings = extern "system" fn(u32, i32, *const *const c_char, u32);
    let set_varyings: SetVaryings = unsafe { load_function(rig, c"glTransformFeedbackVaryings") };
    let mut pointers = Vec::<*const c_char>::with_capacity(2);
    spy::set(move |call| match (call.name, call.arguments) {
        ("TransformFeedbackVaryings", &[_, count, names, _]) => {
            let names = names as *const *const c_char;
            pointers.extend(unsafe { std::slice::from_raw_parts(names, count as usize) });
            Some(0)
        }
        ("LinkProgram", &[program]) => {
            // These reuse the memory of names that were freed.
            let _allocations = std::hint::black_box([(); 32].map(|()| c"overwritten".to_owned()));
            let count = pointers.len() as i32;
            set_varyings(program as u32, count, pointers.as_ptr(), gl::INTERLEAVED_ATTRIBS);
            None
        }
        _ => None,
    });
    let vertex = "out float next_height, next_speed;
        void main() { next_height = 1.0; next_speed = 2.0; gl_Position = vec4(0); }";
    let expected = ["next_height", "next_speed"];
    let program =
        Program::<()>::link(&rig.gl, &Shaders::new(vertex, "void main() {}").feedback(&expected))?;
    let names = [0, 1].map(|index| unsafe {
        rig.glow.get_transform_feedback_varying(program.glow_handle(), index).unwrap().name
    });
    assert_eq!(names, expected);
    Ok(())
}

#[derive(UniformBlock)]
struct Frame {
    time: u32,
    unused: u32,
    tint: [u32; 4],
}

const FRAME: Frame = Frame { time: 7, unused: 8, tint: [9; 4] };
const FRAME_DECLARATION: &str =
    "layout(std140) uniform Frame { uint time; uint unused; uvec4 tint; };";

/// Attaches `FRAME` to a program that declares its block, and returns its `value`.
fn draw_with_frame(rig: &Rig, value: &str) -> Outcome<u32> {
    let vertex = format!("{FRAME_DECLARATION}\n{SHOW} void main() {{ show(0u, uvec4({value})); }}");
    let program = Program::<()>::new(&rig.gl, &vertex, COPY)?;
    program.attach("Frame", &Block::new(&rig.gl, &FRAME)?)?;
    let array = VertexArray::new(&rig.gl, ())?;
    Ok(rig.words(|| program.bind().draw(&array, ONE))?[0][0])
}

/// Apple's and AMD's drivers do not report the std140 members that a shader does not read.
fn inactive_block_members_are_accepted(rig: &Rig) -> Outcome {
    let draw = |value| move || draw_with_frame(rig, value);
    assert_eq!(run_with_dropped_source(rig, ["uint unused", ";"], draw("time + tint.w"))?, 16);
    assert_eq!(run_with_dropped_source(rig, ["uvec4 tint", ";"], draw("time"))?, 7);
    Ok(())
}

fn inactive_declared_block_is_accepted(rig: &Rig) -> Outcome {
    let draw = || draw_with_frame(rig, "5");
    assert_eq!(run_with_dropped_source(rig, ["layout(std140)", "};"], draw)?, 5);
    Ok(())
}

/// NVIDIA's and Apple's drivers count the last row's padding against the unpack buffer's size.
fn unpack_alignment_is_one_during_upload(rig: &Rig) -> Outcome {
    let probe = Probe::<Fetched>::new(rig)?;
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 3)?)?;
    for user_alignment in [4, 8, 1] {
        unsafe { rig.glow.pixel_store_i32(gl::UNPACK_ALIGNMENT, user_alignment) };
        let (glow, (sender, alignments)) = (Rc::clone(&rig.glow), mpsc::channel());
        spy::set(move |call| {
            if call.name == "TexSubImage2D" {
                _ = sender.send(unsafe { glow.get_parameter_i32(gl::UNPACK_ALIGNMENT) });
            }
            None
        });
        assert_eq!(probe.firsts(&array, ONE)?, [0, 1, 2]);
        spy::reset();
        assert_eq!(Vec::from_iter(alignments), [1]);
        assert_eq!(unsafe { rig.glow.get_parameter_i32(gl::UNPACK_ALIGNMENT) }, user_alignment);
    }
    Ok(())
}

/// PowerVR's `glBufferSubData` stalls on a buffer that is in use.
fn powervr_orphans_on_write(rig: &Rig) -> Outcome {
    spy::set(|call| {
        let string = match (call.name, call.arguments.first().map(|&name| name as u32)) {
            ("GetString", Some(gl::VENDOR)) => c"Imagination Technologies",
            ("GetString", Some(gl::RENDERER)) => c"PowerVR Rogue GE8320",
            _ => return None,
        };
        Some(string.as_ptr() as u64)
    });
    let rig = &rig.twin();
    assert!(rig.gl.workarounds().contains(&Workaround::OrphanOnWrite));
    let mut buffer = counting::<Each>(&rig.gl, 4)?;
    let calls = spy::calls(|| buffer.write(&records(4..8)))?;
    let first_upload = calls.iter().find(|name| matches!(**name, "BufferData" | "BufferSubData"));
    assert_eq!(first_upload, Some(&"BufferData"));
    let array = VertexArray::new(&rig.gl, &buffer)?;
    assert_eq!(Probe::<Each>::new(rig)?.firsts(&array, ONE)?, [4, 5, 6, 7]);
    Ok(())
}
