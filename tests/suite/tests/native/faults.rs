//! A slow GPU, a driver that fails, and closures that panic.

use std::cell::RefCell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use glow::HasContext;
use instancing_core::ErrorKind::{Allocation, Lost, Timeout, Unsupported};
use instancing_core::{Context, IndexBuffer, Stream, VertexArray, Workaround};
use suite::probe::{Each, ONE, Probe, Vertex, Wide, counting, firsts, record, records};
use suite::{Outcome, Rig, refused};

use crate::spy;
use crate::tiers::Functions;

suite::cases![
    nothing_is_overwritten_before_its_fence,
    a_failed_wait_keeps_the_old_records,
    a_failed_allocation_keeps_the_old_records,
    a_stream_does_without_a_mapping_that_fails,
    a_failed_constructor_changes_nothing,
    a_panic_keeps_the_old_records,
    write_with_never_shows_what_the_driver_left_in_a_mapping,
];

/// Makes each call of these functions do nothing but give `answer`.
fn break_calls(names: &'static [&str], answer: u32) {
    spy::set(move |call| names.contains(&call.name).then_some(answer.into()));
}

/// A GPU that finishes a draw only once a later fence has been waited for twice.
#[derive(Default)]
struct SlowGpu {
    /// The addresses that each draw reads, and how many of them it has finished.
    draws: Vec<Range<usize>>,
    finished: usize,
    /// For each fence, the draws before it and the waits so far. Its name is its position plus one.
    fences: Vec<(usize, u32)>,
}

impl SlowGpu {
    fn answer(&mut self, call: spy::Call<'_>) -> Option<u64> {
        match call.name {
            "FenceSync" => {
                self.fences.push((self.draws.len(), 0));
                Some(self.fences.len() as u64)
            }
            "ClientWaitSync" => {
                let (draws, waits) = &mut self.fences[call.arguments[0] as usize - 1];
                *waits += 1;
                if *waits < 2 {
                    return Some(gl::TIMEOUT_EXPIRED.into());
                }
                self.finished = self.finished.max(*draws);
                Some(gl::CONDITION_SATISFIED.into())
            }
            "DeleteSync" => Some(0),
            _ => None,
        }
    }
}

fn nothing_is_overwritten_before_its_fence(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Wide>::new(rig)?, Stream::with_capacity(&rig.gl, 260)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    let is_mapped = rig.gl.capabilities().persistent_mapping;
    let lends_mapping = is_mapped && !rig.gl.workarounds().contains(&Workaround::WriteOnlyMapping);
    let gpu = Rc::new(RefCell::new(SlowGpu::default()));
    let answering = Rc::clone(&gpu);
    let glow = Rc::clone(&rig.glow);
    spy::set(move |call| {
        // The fences are made up, so a driver whose queue runs behind must really catch up.
        if call.name == "ClientWaitSync" {
            unsafe { glow.finish() };
        }
        answering.borrow_mut().answer(call)
    });
    let mut present = 0..0;
    let reads = probe.watch(|pass| {
        (0..60).try_for_each(|write| {
            stream.write_with(30 + write as usize * 37 % 200, |out| {
                // A draw of the old records as late as it can be.
                pass.draw(&array, ONE.instances(0..write.min(1) as usize)).unwrap();
                let (gpu, room) = (&mut *gpu.borrow_mut(), out.as_ptr_range());
                gpu.draws.push(std::mem::replace(&mut present, room.start.addr()..room.end.addr()));
                let overlaps =
                    |read: &Range<usize>| read.start < present.end && present.start < read.end;
                assert!(
                    !lends_mapping || !gpu.draws[gpu.finished..].iter().any(overlaps),
                    "write {write}"
                );
                out.fill(record(write));
            })
        })
    })?;
    assert!(firsts(reads).into_iter().eq(0..59));
    assert_eq!(gpu.borrow().finished > 50, is_mapped);
    Ok(())
}

fn a_failed_wait_keeps_the_old_records(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Wide>::new(rig)?, Stream::with_capacity(&rig.gl, 260)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    (0..3).try_for_each(|write| stream.write(&[record(write); 200]))?;
    for (names, answer, kind, word) in [
        (&["ClientWaitSync"], gl::TIMEOUT_EXPIRED, Timeout, "10 seconds"),
        (&["ClientWaitSync"], gl::WAIT_FAILED, Lost, "`Wide`"),
        (&["FenceSync"], 0, Allocation, "fence"),
    ] {
        break_calls(names, answer);
        let outcome = stream.write(&[record(3); 200]);
        if rig.gl.capabilities().persistent_mapping {
            refused(outcome, kind, &[word]);
            assert_eq!(probe.firsts(&array, ONE.instances(0..1))?, [2]);
        } else {
            outcome?;
        }
    }
    spy::reset();
    stream.write(&[record(4); 200])?;
    assert_eq!(probe.firsts(&array, ONE.instances(0..1))?, [4]);
    Ok(())
}

fn a_failed_allocation_keeps_the_old_records(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Each)>::new(rig)?);
    let (mut buffer, mut stream, mut indices) =
        (counting(gl, 2)?, Stream::new(gl)?, IndexBuffer::new(gl, &[1u8])?);
    stream.write(&[record(7)])?;
    let array = VertexArray::indexed(gl, (&buffer, &stream), &indices)?;
    let before = probe.reads(&array, instancing_core::Draw::points())?;
    assert_eq!((before.len(), before[0].vertex, before[0].first), (1, 1, 7));
    for names in [&["BufferData", "BufferStorage"][..], &["GenBuffers"]] {
        break_calls(names, 0);
        refused(buffer.write(&records(0..9)), Allocation, &[]);
        refused(indices.write(&[0; 99]), Allocation, &[]);
        refused(stream.write(&records(0..20_000)), Allocation, &[]);
        refused(stream.write_iter((0..20_000).map(record)), Allocation, &[]);
        refused(counting::<Vertex>(gl, 1), Allocation, &[]);
        refused(Stream::<Each>::with_capacity(gl, 9), Allocation, &[]);
        refused(buffer.extend(&records(0..9)), Allocation, &[]);
        refused(indices.extend(&[0; 99]), Allocation, &[]);
        spy::reset();
        assert_eq!(probe.reads(&array, instancing_core::Draw::points())?, before);
    }
    Ok(())
}

fn a_stream_does_without_a_mapping_that_fails(rig: &Rig) -> Outcome {
    let probe = Probe::<Each>::new(rig)?;
    for (first_write, outgrows_midway) in [(0, false), (9, false), (9, true)] {
        let mut stream = Stream::new(&rig.gl)?;
        let array = VertexArray::new(&rig.gl, &stream)?;
        stream.write(&records(0..first_write))?;
        break_calls(&["MapBufferRange"], 0);
        for numbers in [0..3000, 5..8] {
            match outgrows_midway {
                true => stream.write_iter(numbers.clone().filter(|_| true).map(record))?,
                false => stream.write(&records(numbers.clone()))?,
            }
            let len = numbers.len();
            let read = |range| probe.firsts(&array, ONE.instances(range));
            assert_eq!([read(0..1)?, read(len - 1..len)?], [[numbers.start], [numbers.end - 1]]);
        }
        spy::reset();
    }
    Ok(())
}

fn a_failed_constructor_changes_nothing(rig: &Rig) -> Outcome {
    let probe = Probe::<Each>::new(rig)?;
    refused(unsafe { Context::from_loader(|_| std::ptr::null()) }, Unsupported, &["`glGetString`"]);
    let loader =
        |name: &std::ffi::CStr| spy::wrap(name, rig.platform.function(name), Functions::Es30);
    let spied = Rc::new(unsafe { glow::Context::from_loader_function_cstr(loader) });
    // This is how GL answers where no context is current.
    break_calls(&["GetString", "GetIntegerv"], 0);
    refused(unsafe { Context::from_glow(spied) }, Lost, &["make the context current"]);
    spy::reset();
    assert_eq!(probe.firsts(&VertexArray::new(&rig.gl, &counting(&rig.gl, 2)?)?, ONE)?, [0, 1]);
    Ok(())
}

fn a_panic_keeps_the_old_records(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Each>::new(rig)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    stream.write(&records(0..3))?;
    for len in [3, 16_380, 90_000] {
        let spoil = |out: &mut [Each]| {
            out.fill(record(9));
            resume_unwind(Box::new(()))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| stream.write_with(len, spoil))).is_err());
        let spoiled =
            (0..=len).map(|i| if i < len { record(9) } else { resume_unwind(Box::new(())) });
        assert!(catch_unwind(AssertUnwindSafe(|| stream.write_iter(spoiled))).is_err());
        assert_eq!(probe.firsts(&array, ONE)?, [0, 1, 2]);
    }
    Ok(())
}

fn write_with_never_shows_what_the_driver_left_in_a_mapping(rig: &Rig) -> Outcome {
    let mut used_memory = Vec::new();
    spy::set(move |call| {
        let size = (call.name == "MapBufferRange").then(|| call.arguments[2] as usize)?;
        used_memory.push(vec![u32::MAX; size / 4]);
        used_memory.last_mut().map(|memory| memory.as_mut_ptr() as u64)
    });
    let mut stream = Stream::<Each>::new(&rig.gl)?;
    for len in [1, 1000, 1000, 1000, 1000, 100_000] {
        stream.write_with(len, |records| {
            assert!(bytemuck::cast_slice::<_, u32>(records).iter().all(|&word| word == 0))
        })?;
    }
    drop(stream);
    spy::reset();
    Ok(())
}
