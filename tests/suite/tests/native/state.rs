//! Compares the documented list of changed GL state with snapshots.

use std::collections::{BTreeMap, BTreeSet};

use glow::HasContext;
use instancing_core::{Api, Draw, IndexBuffer, Primitive, Program, Shaders, Stream, VertexArray};
use suite::probe::{Each, ONE, Probe, Vertex, counting, records};
use suite::{Outcome, Rig};

suite::cases![only_the_documented_state_changes];

const DOCUMENTED: &str = include_str!("../../../../instancing-core/src/state.md");
const COLOR: &str = "out vec4 color; void main() { color = vec4(1); }";

macro_rules! named {
    ($($name:ident)*) => { [$((concat!("GL_", stringify!($name)), glow::$name)),*] };
}

/// Every value that `glGetIntegerv` gives, by trying each number in the ranges that GL 4.5 uses.
fn snapshot(rig: &Rig) -> BTreeMap<u32, [i32; 16]> {
    let (glow, mut room) = (&rig.glow, [0; 1024]);
    let mut get = |name| unsafe {
        room[..16].fill(0);
        glow.get_parameter_i32_slice(name, &mut room);
        (glow.get_error() == glow::NO_ERROR).then(|| (name, room[..16].try_into().unwrap()))
    };
    // A clock, NVIDIA's second names for restart, and NVIDIA's and AMD's counts of free memory.
    let is_steady = |name: &u32| !matches!(*name, gl::TIMESTAMP | 0x8558 | 0x8559 | 0x9047..=0x904B | 0x87FB..=0x87FD);
    unsafe { glow.disable(glow::DEBUG_OUTPUT) };
    let values = (0x0B00..0x0E00)
        .chain(0x2A00..0x3010)
        .chain(0x8000..0x9400)
        .filter(is_steady)
        .filter_map(&mut get)
        .collect();
    unsafe { glow.enable(glow::DEBUG_OUTPUT) };
    values
}

fn only_the_documented_state_changes(rig: &Rig) -> Outcome {
    let (gl, glow, has) = (&rig.gl, &rig.glow, rig.gl.capabilities());
    let is_old = has.api == Api::Gl
        && has.version < (4, 3)
        && !glow.supported_extensions().contains("GL_ARB_ES3_compatibility");
    let theirs = Probe::<Vertex>::new(rig)?;
    unsafe {
        glow.use_program(Some(theirs.program.glow_handle()));
        glow.bind_vertex_array(glow.create_vertex_array().ok());
        glow.bind_buffer(glow::ARRAY_BUFFER, glow.create_buffer().ok());
        glow.bind_buffer(glow::COPY_READ_BUFFER, glow.create_buffer().ok());
        if has.compute {
            glow.bind_buffer(glow::UNIFORM_BUFFER, glow.create_buffer().ok());
            glow.bind_buffer(glow::SHADER_STORAGE_BUFFER, glow.create_buffer().ok());
        }
        glow.enable(if is_old {
            glow::PRIMITIVE_RESTART
        } else {
            glow::PRIMITIVE_RESTART_FIXED_INDEX
        });
    }
    let before = snapshot(rig);
    assert!(before.len() > 150);

    let (probe, mut stream, mut mesh) =
        (Probe::<(Vertex, Each)>::new(rig)?, Stream::new(gl)?, counting(gl, 2)?);
    let array =
        VertexArray::indexed(gl, (&mesh, &stream), &IndexBuffer::new(gl, &[0u8, 1, 255, 1, 0])?)?;
    mesh.extend(&records(0..9))?;
    stream.write(&records(0..20_000))?;
    let pass = probe.program.bind();
    pass.draw_many(&array, &[ONE.instances(1..2).base_vertex(1); 2])?;
    assert_eq!(
        pass.draw(&array, Draw::new(Primitive::LineStrip).instances(0..1)).is_ok(),
        has.primitive_restart
    );
    drop(pass);
    // Softpipe claims the version that it is told to, and cannot tessellate.
    let needed = if has.api == Api::Gl { (4, 0) } else { (3, 2) };
    let tessellates = has.version >= needed && !rig.is_on("softpipe");
    if tessellates {
        let shaders = Shaders::new("void main() {}", COLOR).tessellation(
            "layout(vertices = 1) out; void main() {}",
            "layout(quads) in; void main() {}",
        );
        Program::link(gl, &shaders)?
            .bind()
            .draw(&array, Draw::new(Primitive::Patches(2)).vertices(0..2))?;
    }
    let mut culling = has.compute.then(|| crate::compute::Culling::new(rig, 0)).transpose()?;
    if let Some(culling) = &mut culling {
        culling.cull(&records(0..2), 1)?;
        culling.draw(&Probe::new(rig)?)?;
    }

    let after = snapshot(rig);
    let names = named!(
        CURRENT_PROGRAM VERTEX_ARRAY_BINDING ARRAY_BUFFER_BINDING COPY_READ_BUFFER_BINDING COPY_WRITE_BUFFER_BINDING DRAW_INDIRECT_BUFFER_BINDING
        PRIMITIVE_RESTART_FIXED_INDEX PRIMITIVE_RESTART PRIMITIVE_RESTART_INDEX PATCH_VERTICES
        UNIFORM_BUFFER_BINDING SHADER_STORAGE_BUFFER_BINDING
    );
    let named = |value: u32| {
        names
            .iter()
            .find(|name| name.1 == value)
            .map_or(format!("{value:#X}"), |name| name.0.into())
    };
    let changed: BTreeSet<_> =
        before.keys().filter(|name| before[name] != after[name]).map(|&name| named(name)).collect();

    let rows = DOCUMENTED.lines().filter(|line| line.starts_with("| `GL_"));
    let applies = |row: &&str| {
        let restarts = has.primitive_restart && row.contains("on older GL") == is_old;
        (restarts || !row.contains("restarts"))
            && (tessellates || !row.contains("patches"))
            && (has.multi_draw_indirect || has.compute || !row.contains("multi-draw indirect"))
            && (has.compute || !row.contains("attached"))
    };
    // With its newer extensions removed, Mesa's ES draws indirectly but does not tell the binding.
    let is_told = |row: &&str| {
        before.contains_key(&glow::DRAW_INDIRECT_BUFFER_BINDING) || !row.contains("DRAW_INDIRECT")
    };
    let documented: BTreeSet<_> = rows
        .filter(applies)
        .filter(is_told)
        .map(|row| row.split('`').nth(1).unwrap().to_owned())
        .collect();
    assert_eq!(changed, documented);
    assert_eq!([after[&gl::CURRENT_PROGRAM][0], after[&gl::VERTEX_ARRAY_BINDING][0]], [0, 0]);
    Ok(())
}
