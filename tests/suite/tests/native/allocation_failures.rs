//! After a failed `glBufferData`, which leaves a buffer with no memory, no draw reads past its end.

use std::cell::Cell;
use std::rc::Rc;

use glow::HasContext;
use instancing_core::ErrorKind::Allocation;
use instancing_core::{
    Block, Buffer, Draw, IndexBuffer, Program, Stream, UniformBlock, VertexArray,
};
use suite::probe::{COPY, Each, ONE, Probe, SHOW, Vertex, counting, firsts, record, records};
use suite::{Outcome, Rig, refused};

use crate::mocks::{GL_BACKEND, run_with_faulty_driver};
use crate::spy;

suite::cases![
    stream_write_reports_failure,
    buffer_write_reports_failure,
    index_buffer_write_reports_failure,
    block_write_reports_failure,
    draw_list_reports_failure,
    read_reports_corrupt_mapping if GL_BACKEND,
];

/// A fault that `run` injects into the calls that allocate a buffer's memory.
struct AllocationFault<'a> {
    rig: &'a Rig,
    /// The index of the first call that fails. All later calls fail too.
    first_failure_index: u32,
    call_count: Rc<Cell<u32>>,
}

impl AllocationFault<'_> {
    /// Calls `check` with a fault at each call in turn, and last with one that is never reached.
    fn sweep(rig: &Rig, check: impl Fn(&AllocationFault<'_>) -> Outcome) -> Outcome {
        for first_failure_index in 0.. {
            let fault = AllocationFault { rig, first_failure_index, call_count: Rc::default() };
            check(&fault)?;
            if fault.call_count.get() <= first_failure_index {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether `operation` succeeded. Its only allowed error is `Allocation`.
    fn run(&self, operation: impl FnOnce() -> Outcome) -> bool {
        let (glow, call_count) = (Rc::clone(&self.rig.glow), Rc::clone(&self.call_count));
        let first_failure_index = self.first_failure_index;
        let mock = move |call: spy::Call<'_>| {
            let is_allocation = matches!(call.name, "BufferData" | "BufferStorage");
            let fails =
                is_allocation && call_count.replace(call_count.get() + 1) >= first_failure_index;
            fails.then(|| {
                unsafe { glow.buffer_data_size(call.arguments[0] as u32, 0, gl::STATIC_DRAW) };
                0
            })
        };
        let outcome = run_with_faulty_driver(self.rig, mock, operation);
        let is_ok = outcome.is_ok();
        if !is_ok {
            refused(outcome, Allocation, &[]);
        }
        is_ok
    }
}

const OLD_VALUES: std::ops::Range<u32> = 1..41;
/// Writes of the same length, a shorter one and a longer one.
const NEW_VALUES: [std::ops::Range<u32>; 3] = [101..141, 101..103, 101..201];

/// After a failure, a buffer has its old values, or none if GL has lost them.
#[track_caller]
fn assert_consistent(is_ok: bool, len: usize, drawn: &[u32], new_values: &[u32]) {
    assert_eq!(drawn.len(), len, "the length and the draw disagree");
    if is_ok {
        assert_eq!(drawn, new_values);
    } else if len > 0 {
        assert_eq!(drawn, Vec::from_iter(OLD_VALUES));
    }
}

type StreamWrite = fn(&mut Stream<Each>, &[Each]) -> Outcome;

fn stream_write_reports_failure(rig: &Rig) -> Outcome {
    let probe = Probe::<Each>::new(rig)?;
    let writes: [StreamWrite; 3] = [
        Stream::write,
        |stream, new| stream.write_iter(new.iter().copied()),
        |stream, new| stream.write_with(new.len(), |records| records.copy_from_slice(new)),
    ];
    for (write, new_values) in writes.iter().flat_map(|write| NEW_VALUES.map(|new| (write, new))) {
        let new_records = records(new_values.clone());
        AllocationFault::sweep(rig, |fault| {
            let mut stream = Stream::new(&rig.gl)?;
            let array = VertexArray::new(&rig.gl, &stream)?;
            stream.write(&records(OLD_VALUES))?;
            let is_ok = fault.run(|| write(&mut stream, &new_records));
            let drawn = probe.firsts(&array, ONE)?;
            assert_consistent(is_ok, stream.len(), &drawn, bytemuck::cast_slice(&new_records));
            write(&mut stream, &new_records)?;
            assert_eq!(probe.firsts(&array, ONE)?, Vec::from_iter(new_values.clone()));
            Ok(())
        })?;
    }
    Ok(())
}

/// The arguments of `write`, and then one of `extend`, each with the values that result.
fn list_buffer_writes() -> Vec<(bool, Vec<u32>, Vec<u32>)> {
    let replacements = NEW_VALUES.map(|new| (false, new.clone().collect(), new.collect()));
    let extension = (true, (41..60).collect(), (OLD_VALUES.start..60).collect());
    replacements.into_iter().chain([extension]).collect()
}

fn buffer_write_reports_failure(rig: &Rig) -> Outcome {
    let probe = Probe::<Each>::new(rig)?;
    list_buffer_writes().into_iter().try_for_each(|(extends, argument, expected)| {
        let write = if extends { Buffer::extend } else { Buffer::write };
        AllocationFault::sweep(rig, |fault| {
            let mut buffer = Buffer::new(&rig.gl, &records(OLD_VALUES))?;
            let array = VertexArray::new(&rig.gl, &buffer)?;
            let is_ok = fault.run(|| write(&mut buffer, bytemuck::cast_slice(&argument)));
            assert_consistent(is_ok, buffer.len(), &probe.firsts(&array, ONE)?, &expected);
            buffer.write(bytemuck::cast_slice(&expected))?;
            assert_eq!(probe.firsts(&array, ONE)?, expected);
            Ok(())
        })
    })
}

fn index_buffer_write_reports_failure(rig: &Rig) -> Outcome {
    let (probe, mesh) = (Probe::<Vertex>::new(rig)?, counting(&rig.gl, 300)?);
    list_buffer_writes().into_iter().try_for_each(|(extends, argument, expected)| {
        let write = if extends { IndexBuffer::extend } else { IndexBuffer::write };
        AllocationFault::sweep(rig, |fault| {
            let mut indices = IndexBuffer::new(&rig.gl, &Vec::from_iter(OLD_VALUES))?;
            let array = VertexArray::indexed(&rig.gl, &mesh, &indices)?;
            let is_ok = fault.run(|| write(&mut indices, &argument));
            let drawn = probe.vertices(&array, Draw::points())?;
            assert_consistent(is_ok, indices.len(), &drawn, &expected);
            indices.write(&expected)?;
            assert_eq!(probe.vertices(&array, Draw::points())?, expected);
            Ok(())
        })
    })
}

fn block_write_reports_failure(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Frame {
        time: u32,
    }
    let vertex = format!(
        "layout(std140) uniform Frame {{ uint time; }}; {SHOW}
         void main() {{ show(0u, uvec4(time)); }}"
    );
    let program = Program::<()>::new(&rig.gl, &vertex, COPY)?;
    let array = VertexArray::new(&rig.gl, ())?;
    let read_time = || rig.words(|| program.bind().draw(&array, ONE)).map(|pixels| pixels[0][0]);
    AllocationFault::sweep(rig, |fault| {
        let mut block = Block::new(&rig.gl, &Frame { time: 7 })?;
        program.attach("Frame", &block)?;
        assert_eq!(read_time()?, 7);
        if fault.run(|| block.write(&Frame { time: 9 })) {
            assert_eq!(read_time()?, 9);
        } else if let Ok(time) = read_time() {
            assert_eq!(time, 7);
        }
        block.write(&Frame { time: 11 })?;
        assert_eq!(read_time()?, 11);
        Ok(())
    })
}

/// With multi-draw indirect, a list's commands are written to a buffer.
fn draw_list_reports_failure(rig: &Rig) -> Outcome {
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 9)?)?;
    let create_list = |first: usize| [first, first + 1].map(|at| ONE.instances(at..at + 1));
    AllocationFault::sweep(rig, |fault| {
        let probe = Probe::<Each>::new(rig)?;
        probe.watch(|pass| pass.draw_many(&array, &create_list(1)))?;
        let mut is_ok = false;
        let reads = probe.watch(|pass| {
            is_ok = fault.run(|| pass.draw_many(&array, &create_list(5)));
            Ok(())
        })?;
        assert_eq!(firsts(reads), if is_ok { &[5, 6][..] } else { &[] });
        Ok(())
    })
}

/// `glUnmapBuffer` returns false if the contents were corrupted. glow discards that result.
fn read_reports_corrupt_mapping(rig: &Rig) -> Outcome {
    let buffer = Buffer::<Each>::new(&rig.gl, &[record(7)])?;
    spy::set(|call| {
        (call.name == "UnmapBuffer").then(|| {
            call.forward();
            gl::FALSE.into()
        })
    });
    let message = buffer.read().expect_err("the mapping was corrupt").to_string();
    assert!(message.contains("`Each`"), "{message}");
    Ok(())
}
