//! The GL calls, allocations and objects behind a frame.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use glow::HasContext;
use instancing_core::{
    Buffer, Draw, ErrorKind, IndexBuffer, Program, Stream, VertexArray, Workaround,
};
use suite::probe::{Each, ONE, Pair, Probe, Vertex, Wide, counting, firsts, record, records};
use suite::{Outcome, Rig, refused};

use crate::spy;

suite::cases![
    a_repeated_draw_is_one_call,
    restarts_alone_make_no_call,
    a_list_is_one_call_with_indirect_draws,
    a_steady_frame_neither_allocates_nor_asks,
    nothing_is_called_after_abandon,
    ten_thousand_frames_leave_nothing_behind,
    a_context_deletes_what_it_made,
    names_are_gls,
];

fn a_repeated_draw_is_one_call(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Each)>::new(rig)?);
    let (mut mesh, copies) = (counting(gl, 5)?, counting(gl, 3000)?);
    let plain = VertexArray::new(gl, (&mesh, &copies))?;
    let indexed = VertexArray::indexed(gl, (&mesh, &copies), &IndexBuffer::new(gl, &[0u8, 1, 2])?)?;
    for (array, call) in [(plain, "DrawArraysInstanced"), (indexed, "DrawElementsInstanced")] {
        probe.watch(|pass| {
            assert_eq!(
                spy::calls(|| pass.draw(&array, Draw::points()))?,
                ["BindVertexArray", call]
            );
            assert_eq!(spy::calls(|| pass.draw(&array, Draw::points()))?, [call]);
            assert_eq!(spy::calls(|| pass.draw(&array, ONE.instances(0..0)))?, [""; 0]);
            mesh.truncate(mesh.len() - 1);
            assert_eq!(spy::calls(|| pass.draw(&array, Draw::points()))?, [call]);
            Ok(())
        })?;
    }
    Ok(())
}

/// A driver need not notice that they read nothing, and this base is far past the buffer.
fn restarts_alone_make_no_call(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Vertex>::new(rig)?);
    let array = VertexArray::indexed(gl, &counting(gl, 3)?, &IndexBuffer::new(gl, &[u8::MAX; 3])?)?;
    let draw = || probe.program.bind().draw(&array, Draw::triangle_strip().base_vertex(1 << 30));
    let calls = spy::calls(|| {
        draw()
            .or_else(|error| if gl.capabilities().primitive_restart { Err(error) } else { Ok(()) })
    })?;
    assert!(!calls.iter().any(|name| name.contains("Draw")), "{calls:?}");
    Ok(())
}

fn a_list_is_one_call_with_indirect_draws(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Each, Pair)>::new(rig)?);
    let buffers = (&counting(gl, 99)?, &counting(gl, 99)?, &counting(gl, 99)?);
    let list: Vec<_> =
        (0..50).map(|i| ONE.base_vertex(i).base_instance(i).instances(0..i % 4)).collect();
    for array in [
        VertexArray::new(gl, buffers)?,
        VertexArray::indexed(gl, buffers, &IndexBuffer::new(gl, &[1u8])?)?,
    ] {
        let calls = spy::calls(|| probe.watch(|pass| pass.draw_many(&array, &list)).map(drop))?;
        let draws = calls.iter().filter(|name| name.contains("Draw")).count();
        assert_eq!(draws, if gl.capabilities().multi_draw_indirect { 1 } else { 37 });
    }
    Ok(())
}

fn a_steady_frame_neither_allocates_nor_asks(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let vertex = "#pragma vertex_layout\nuniform float x; void main() { gl_Position = vec4(x, vertex, first, 1); }";
    let program = Program::<(Vertex, Wide)>::new(
        gl,
        vertex,
        "out vec4 color; void main() { color = vec4(1); }",
    )?;
    let (x, mut mesh, mut stream) = (program.uniform("x")?, counting(gl, 3)?, Stream::new(gl)?);
    let indices: Vec<u16> = (0..300).map(|i| i / 100 * 2).collect();
    let array = VertexArray::indexed(gl, (&mesh, &stream), &IndexBuffer::new(gl, &indices)?)?;
    let some = Draw::points().vertices(90..110).instances(3..9);
    let mut frames = || {
        (0..12).try_for_each(|_| {
            mesh.update(1, &[record(1)])?;
            stream.write(&[record(1); 50])?;
            stream.write_with(400, |out| out.fill(record(2)))?;
            stream.write_iter((0..9000).filter(|i| i % 30 == 0).map(record))?;
            let pass = program.bind();
            pass.set(&x, 0.5f32)?;
            pass.draw(&array, some)?;
            pass.draw_many(&array, &[some.base_instance(5); 20])?;
            // A stream grows for as long as the GPU lags.
            unsafe { rig.glow.finish() };
            Outcome::Ok(())
        })
    };
    (0..3).try_for_each(|_| frames())?;
    assert_eq!(allocation_counter::measure(|| frames().unwrap()).count_total, 0);
    let calls = spy::omit_allocation_checks(spy::calls(frames)?);
    assert!(
        !calls
            .iter()
            .any(|name| ["Get", "Is", "Gen", "Map"].iter().any(|verb| name.starts_with(verb))),
        "{calls:?}"
    );
    Ok(())
}

fn nothing_is_called_after_abandon(rig: &Rig) -> Outcome {
    let (gl, probe, mut stream) = (&rig.gl, Probe::<Wide>::new(rig)?, Stream::new(&rig.gl)?);
    (0..5).try_for_each(|_| stream.write(&[record(0); 200]))?;
    let (buffer, indices) = (counting::<Wide>(gl, 1)?, IndexBuffer::new(gl, &[0u8])?);
    let array = VertexArray::indexed(gl, &stream, &indices)?;
    probe.watch(|pass| pass.draw_many(&array, &[ONE; 2]))?;
    let calls = spy::calls(|| {
        gl.abandon();
        assert!(probe.program.bind().draw(&array, ONE).is_err() && stream.write(&[]).is_err());
        drop((probe, stream, buffer, indices, array));
        Ok(())
    })?;
    assert_eq!(calls, [""; 0]);
    Ok(())
}

fn ten_thousand_frames_leave_nothing_behind(rig: &Rig) -> Outcome {
    let counts = Rc::new(RefCell::new(HashMap::new()));
    let counted = Rc::clone(&counts);
    spy::set(move |call| {
        *counted.borrow_mut().entry(call.name).or_insert(0) += 1;
        None
    });
    let gl = &rig.gl;
    for _ in 0..10 {
        let (probe, mut stream) = (Probe::<(Vertex, Wide)>::new(rig)?, Stream::new(gl)?);
        assert!(Program::<Vertex>::new(gl, "void main() {}", "typo").is_err());
        assert!(
            Program::<Vertex>::new(
                gl,
                "in vec4 a; void main() { gl_Position = a; }",
                "void main() {}"
            )
            .is_err()
        );
        probe.watch(|pass| {
            (0..1000).try_for_each(|frame| {
                let mut mesh = counting(gl, 1)?;
                let array =
                    VertexArray::indexed(gl, (&mesh, &stream), &IndexBuffer::new(gl, &[0u8])?)?;
                mesh.write(&records(0..2 + frame % 5))?;
                stream.write_with(1 + frame as usize, |out| out[0] = record(0))?;
                pass.draw_many(&array, &[ONE.instances(0..1); 2])
            })
        })?;
    }
    let count = |name| counts.borrow().get(name).copied().unwrap_or(0);
    assert!(count("GenVertexArrays") >= 10_000);
    assert_eq!(count("FenceSync") > 0, gl.capabilities().persistent_mapping);
    for (create, delete) in [
        ("GenBuffers", "DeleteBuffers"),
        ("GenVertexArrays", "DeleteVertexArrays"),
        ("FenceSync", "DeleteSync"),
        ("CreateShader", "DeleteShader"),
        ("CreateProgram", "DeleteProgram"),
    ] {
        assert_eq!(count(create), count(delete), "{create}");
    }
    Ok(())
}

fn a_context_deletes_what_it_made(rig: &Rig) -> Outcome {
    let calls = spy::calls(|| {
        let gl = rig.platform.wrap(&rig.glow);
        (0..3).try_for_each(|_| IndexBuffer::new(&gl, &[0u8]).map(drop))
    })?;
    let count = |name| calls.iter().filter(|&&call| call == name).count();
    let arrays: usize =
        rig.gl.workarounds().contains(&Workaround::IndicesThroughElementTarget).into();
    assert_eq!([count("GenVertexArrays"), count("DeleteVertexArrays")], [arrays; 2]);
    Ok(())
}

fn names_are_gls(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let buffer: Buffer<Each> = counting(gl, 2)?;
    let array = VertexArray::new(gl, &buffer)?;
    assert_eq!(buffer.id(), buffer.glow_handle::<glow::Buffer>().0.get());
    let borrowed = unsafe { Program::<Each>::from_raw(gl, probe.program.id()) }?;
    let reads = probe.watch_all(|| {
        let pass = borrowed.bind();
        pass.draw(&array, ONE)?;
        assert_eq!(
            unsafe { rig.glow.get_parameter_i32(glow::VERTEX_ARRAY_BINDING) } as u32,
            array.id()
        );
        Ok(())
    })?;
    assert_eq!(firsts(reads), [0, 1]);
    for id in [0, 12345] {
        refused(
            unsafe { Program::<Each>::from_raw(gl, id) },
            ErrorKind::Foreign,
            &[&format!("{id} is not a linked program")],
        );
    }
    Ok(())
}
