//! The memory that streams, blocks and lists take, and give back.

use std::cell::RefCell;
use std::rc::Rc;

use glow::HasContext;
use instancing_core::{Block, Draw, ErrorKind, Stream, UniformBlock, VertexArray, VertexLayout};
use suite::probe::{Each, ONE, Probe, record, records};
use suite::requirements::Requirement;
use suite::{Outcome, Rig, refused};

use crate::spy;

suite::cases![
    a_streams_memory_is_bounded,
    memory_comes_back_after_a_large_write,
    a_mapped_stream_frees_the_staging_of_its_first_write if PERSISTENT_MAPPING,
    one_large_write_a_frame_does_not_thrash,
    a_block_takes_no_ring_until_it_is_rewritten,
    a_long_lists_memory_comes_back,
    iterators_take_as_few_fences_as_slices,
    an_iterator_is_refused_at_its_first_record_over_the_limit if ES_3_0,
    no_write_touches_what_a_draw_may_be_reading,
];

fn size(rig: &Rig, stream: &Stream<Each>) -> usize {
    unsafe {
        rig.glow.bind_buffer(glow::COPY_READ_BUFFER, Some(stream.glow_handle()));
        let size = rig.glow.get_buffer_parameter_i32(glow::COPY_READ_BUFFER, glow::BUFFER_SIZE);
        rig.glow.bind_buffer(glow::COPY_READ_BUFFER, None);
        size as usize
    }
}

fn count(calls: &[&str], name: &str) -> usize {
    calls.iter().filter(|&&call| call == name).count()
}

fn a_streams_memory_is_bounded(rig: &Rig) -> Outcome {
    let mut stream = Stream::<Each>::new(&rig.gl)?;
    assert_eq!(size(rig, &stream), 0);
    for len in (0..200).map(|step| step * step * 10) {
        stream.write_with(len, |_| {})?;
        stream.write_iter((0..u32::MAX).take_while(|&i| i < 9).map(record))?;
        unsafe { rig.glow.finish() };
        // Each third is rounded up to the storage alignment, which is at most 256 bytes.
        let size = size(rig, &stream);
        assert!(size <= (len * 4 * 9 / 2 + 768).max(192 << 10), "{size} bytes for {len} records");
    }
    Ok(())
}

fn memory_comes_back_after_a_large_write(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let is_mapped = gl.capabilities().persistent_mapping;
    for capacity in [0, 100_000] {
        let mut stream = Stream::with_capacity(gl, capacity)?;
        let held = allocation_counter::measure(|| stream.write_with(4 << 20, |_| {}).unwrap());
        let idle = VertexArray::new(gl, &stream)?;
        let freed = allocation_counter::measure(|| {
            (0..1000).for_each(|write| stream.write(&records([write; 9])).unwrap());
        });
        assert!(held.bytes_current + freed.bytes_current < 4096);
        let least = if is_mapped { capacity * 4 * 3 } else { 0 };
        assert!((least..least + 20_000).contains(&size(rig, &stream)));
        // An array that still named the large buffer would keep it alive.
        unsafe { rig.glow.bind_vertex_array(None) };
        let calls = spy::calls(|| probe.firsts(&idle, ONE).map(|read| assert_eq!(read, [999; 9])))?;
        assert_eq!(count(&calls, "VertexAttribIPointer"), 0);
    }
    Ok(())
}

fn a_mapped_stream_frees_the_staging_of_its_first_write(rig: &Rig) -> Outcome {
    let mut stream = Stream::<Each>::new(&rig.gl)?;
    let unknown_length = (0..100_000).filter(|_| true).map(record);
    let allocations = allocation_counter::measure(|| stream.write_iter(unknown_length).unwrap());
    // With this workaround `write_with` needs the staging buffer for every write.
    let keeps_staging =
        rig.gl.workarounds().contains(&instancing_core::Workaround::WriteOnlyMapping);
    assert_eq!(allocations.bytes_current > 4096, keeps_staging, "{allocations:?}");
    Ok(())
}

fn one_large_write_a_frame_does_not_thrash(rig: &Rig) -> Outcome {
    let mut stream = Stream::<Each>::new(&rig.gl)?;
    let mut frame = || {
        stream.write_with(1 << 20, |_| {})?;
        (0..3000).try_for_each(|write| stream.write(&[record(write)]))
    };
    (0..2).try_for_each(|_| frame())?;
    let calls = spy::calls(|| (0..4).try_for_each(|_| frame()))?;
    assert_eq!(count(&calls, "GenBuffers"), 0);
    Ok(())
}

fn a_block_takes_no_ring_until_it_is_rewritten(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Material {
        gloss: f32,
    }
    for writes in [0, 2, 9] {
        let calls = spy::calls(|| {
            let mut block = Block::new(&rig.gl, &Material { gloss: 0.0 })?;
            (0..writes).try_for_each(|_| block.write(&Material { gloss: 1.0 }))
        })?;
        let has_ring = writes > 0 && rig.gl.capabilities().persistent_mapping;
        assert_eq!(count(&calls, "MapBufferRange"), usize::from(has_ring));
        assert_eq!(count(&calls, "FenceSync"), 0, "small writes share a segment");
    }
    Ok(())
}

fn a_long_lists_memory_comes_back(rig: &Rig) -> Outcome {
    let probe = Probe::<Each>::new(rig)?;
    let array = VertexArray::new(&rig.gl, &suite::probe::counting(&rig.gl, 1)?)?;
    let (long, pass) = (vec![ONE; 200_000], probe.program.bind());
    let sizes = Rc::new(RefCell::new(Vec::with_capacity(4096)));
    let seen = Rc::clone(&sizes);
    spy::set(move |call| {
        let allocates = matches!(call.name, "BufferStorage" | "BufferData");
        seen.borrow_mut().extend(allocates.then(|| call.arguments[1]));
        // The draws themselves would only take time.
        call.name.contains("Draw").then_some(0)
    });
    let held = allocation_counter::measure(|| {
        pass.draw_many(&array, &long).unwrap();
        (0..1001).for_each(|_| pass.draw_many(&array, &[ONE; 2]).unwrap());
    });
    assert!(held.bytes_current < 20_000, "{held:?}");
    // Only indirect draws keep their commands in a buffer.
    if rig.gl.capabilities().multi_draw_indirect {
        let sizes = sizes.borrow();
        assert!(sizes.iter().any(|&size| size >= 200_000 * 16), "{sizes:?}");
        assert!(sizes.last().is_some_and(|&size| size < 20_000), "{sizes:?}");
    }
    Ok(())
}

fn iterators_take_as_few_fences_as_slices(rig: &Rig) -> Outcome {
    let mut stream = Stream::<Each>::new(&rig.gl)?;
    stream.write_with(100_000, |_| {})?;
    let unbounded = || (0..).take_while(|&i| i < 9).map(record);
    let calls = spy::calls(|| (0..900).try_for_each(|_| stream.write_iter(unbounded())))?;
    assert!(count(&calls, "FenceSync") <= 1);
    Ok(())
}

/// The case below allocates 512 MiB and makes no GL call, so one tier is enough.
const ES_3_0: Requirement = Requirement {
    description: "ES 3.0 exactly",
    is_met: |rig| rig.gl.capabilities().version == (3, 0),
};

fn an_iterator_is_refused_at_its_first_record_over_the_limit(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    struct Large {
        first: u32,
        #[layout(skip)]
        _notes: [u32; 499],
    }
    let mut made = 0;
    let endless = std::iter::from_fn(|| {
        made += 1;
        Some(Large { first: 0, _notes: [0; 499] })
    });
    let over = (512 << 20) / size_of::<Large>() + 1;
    let written = Stream::new(&rig.gl)?.write_iter(endless);
    refused(written, ErrorKind::Range, &[&format!("{over} `Large`"), "512 MiB"]);
    assert_eq!(made, over);
    Ok(())
}

fn no_write_touches_what_a_draw_may_be_reading(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Each>::new(rig)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    let reads_mapping = Rc::new(RefCell::new(false));
    let seen = Rc::clone(&reads_mapping);
    spy::set(move |call| {
        assert_ne!(call.name, "BufferSubData");
        *seen.borrow_mut() |=
            call.name == "MapBufferRange" && call.arguments[3] & u64::from(gl::MAP_READ_BIT) != 0;
        None
    });
    let reads = probe.watch(|pass| {
        (0..300).try_for_each(|write| {
            stream.write(&records([write; 500]))?;
            pass.draw(&array, Draw::points().vertices(0..1).instances(499..500))?;
            stream.write_iter((0..700).map(|_| record(write + 300)))?;
            pass.draw(&array, ONE.instances(0..1))
        })
    })?;
    assert!(reads.iter().map(|read| read.first).eq(0..600));
    assert!(!*reads_mapping.borrow());
    Ok(())
}
