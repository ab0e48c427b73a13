//! Streams and buffers that change under a vertex array.

use glow::HasContext;
use instancing_core::{Buffer, ErrorKind, Program, Stream, VertexArray, VertexLayout};

use crate::probe::{COPY, Each, ONE, Probe, SHOW, Vertex, Wide, counting, firsts, record, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    an_array_sees_its_buffers_grow,
    each_draw_reads_the_write_before_it,
    a_size_hint_may_be_wrong,
    a_draw_inside_a_write_reads_the_old_records,
    a_refused_write_changes_nothing,
    a_streams_position_never_shows_in_the_vertex_id,
    an_array_keeps_its_buffers_alive,
    an_iterator_may_outgrow_its_room,
    the_users_own_draws_read_the_latest_write,
    fields_of_one_group_keep_their_offsets,
    converted_formats_read_the_latest_write,
];

/// A driver may convert formats that its GPU lacks into a cached copy.
fn converted_formats_read_the_latest_write(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[per_instance]
    struct Converted {
        #[normalized]
        word: u32,
        #[normalized]
        bytes: [u8; 3],
    }
    let source = format!(
        "#pragma vertex_layout
         {SHOW}
         void main() {{ show(0u, uvec4(round(vec4(word, bytes) * 255.0))); }}"
    );
    let program = Program::<Converted>::new(&rig.gl, &source, COPY)?;
    let mut stream = Stream::new(&rig.gl)?;
    let array = VertexArray::new(&rig.gl, &stream)?;
    for value in 1..=12 {
        stream.write(&[Converted { word: u32::from_ne_bytes([value; 4]), bytes: [value; 3] }])?;
        assert_eq!(rig.words(|| program.bind().draw(&array, ONE))?[0], [u32::from(value); 4]);
    }
    Ok(())
}

fn an_array_sees_its_buffers_grow(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Wide>::new(rig)?);
    let (mut buffer, mut stream) = (Buffer::new(gl, &[])?, Stream::new(gl)?);
    let arrays = [VertexArray::new(gl, &buffer)?, VertexArray::new(gl, &stream)?];
    assert!(buffer.is_empty() && stream.is_empty());
    // A stream that grows twice between two draws may get its first GL name back.
    for writes in [&[2][..], &[100], &[300, 500], &[800, 1300, 2000], &[3], &[0]] {
        for &len in writes {
            buffer.write(&records(len..len * 2))?;
            stream.write(&records(len..len * 2))?;
        }
        let len = writes[writes.len() - 1];
        assert_eq!([buffer.len(), stream.len()], [len as usize; 2]);
        for array in &arrays {
            assert!(probe.firsts(array, ONE)?.into_iter().eq(len..len * 2), "{len} records");
        }
    }
    Ok(())
}

fn each_draw_reads_the_write_before_it(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Wide>::new(rig)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    // Five times round the ring, in one pass.
    let reads = probe.watch(|pass| {
        (0..100).try_for_each(|write| {
            stream.write(&[record(write); 40])?;
            pass.draw(&array, ONE.instances(39..40))
        })
    })?;
    assert!(firsts(reads).into_iter().eq(0..100));
    Ok(())
}

fn a_size_hint_may_be_wrong(rig: &Rig) -> Outcome {
    struct Liar(std::ops::Range<u32>, usize);
    impl Iterator for Liar {
        type Item = Wide;
        fn next(&mut self) -> Option<Wide> {
            self.0.next().map(record)
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    let (probe, mut stream) = (Probe::<Wide>::new(rig)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    for (len, hint) in [(5, 0), (6, 5), (7, 5000), (900, 3), (0, 50), (1000, 1000)] {
        stream.write_iter(Liar(len..len * 2, hint))?;
        assert!(
            probe.firsts(&array, ONE)?.into_iter().eq(len..len * 2),
            "{len} records, hinted as {hint}"
        );
    }
    // A lower bound past the limit is refused before any record is made.
    let mut huge = Liar(0..9, 1_000_000_000);
    refused(stream.write_iter(&mut huge), ErrorKind::Range, &["512 MiB"]);
    assert_eq!(huge.0, 0..9);
    Ok(())
}

fn a_draw_inside_a_write_reads_the_old_records(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Wide>::new(rig)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    stream.write(&[record(0)])?;
    let latest = || probe.firsts(&array, ONE.instances(0..1)).unwrap();
    for (write, len) in (1..).zip([1, 160, 160, 160, 160, 900, 2]) {
        stream.write_with(len, |out| {
            out.fill(record(write));
            assert_eq!(latest(), [write - 1]);
        })?;
        assert_eq!(latest(), [write]);
    }
    stream.write_iter((0..3).map(|_| record(latest()[0] + 100)))?;
    assert_eq!(probe.firsts(&array, ONE)?, [107; 3]);
    Ok(())
}

fn a_refused_write_changes_nothing(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let (mut stream, mut buffer) = (Stream::new(gl)?, counting(gl, 2)?);
    stream.write(&records(0..2))?;
    for len in [usize::MAX, (128 << 20) + 1] {
        refused(
            stream.write_with(len, |_| unreachable!()),
            ErrorKind::Range,
            &["`Each`", "512 MiB"],
        );
        refused(Stream::<Each>::with_capacity(gl, len), ErrorKind::Range, &["512 MiB"]);
    }
    for start in [1, 3, usize::MAX] {
        refused(
            buffer.update(start, &records(7..9)),
            ErrorKind::Range,
            &["2 `Each`", "buffer of 2"],
        );
    }
    assert_eq!(probe.firsts(&VertexArray::new(gl, &stream)?, ONE)?, [0, 1]);
    assert_eq!(probe.firsts(&VertexArray::new(gl, &buffer)?, ONE)?, [0, 1]);
    Ok(())
}

fn a_streams_position_never_shows_in_the_vertex_id(rig: &Rig) -> Outcome {
    let source = format!(
        "#pragma vertex_layout\n{SHOW} void main() {{ show(uint(gl_VertexID), uvec4(vertex)); }}"
    );
    let (program, mut stream) =
        (instancing_core::Program::<Vertex>::new(&rig.gl, &source, COPY)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    stream.write(&records(0..50))?;
    stream.write(&records([7, 8]))?;
    assert_eq!(stream.byte_offset() > 0, rig.gl.capabilities().persistent_mapping);
    let words = rig.words(|| program.bind().draw(&array, instancing_core::Draw::points()))?;
    assert_eq!(words[..3], [[7; 4], [8; 4], [0; 4]]);
    Ok(())
}

fn an_array_keeps_its_buffers_alive(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let mut stream = Stream::new(gl)?;
    stream.write(&records(4..6))?;
    let array = VertexArray::new(gl, &stream)?;
    drop(stream);
    let _could_take_its_name = counting::<Each>(gl, 9)?;
    assert_eq!(probe.firsts(&array, ONE.instances(1..2))?, [5]);
    Ok(())
}

fn an_iterator_may_outgrow_its_room(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Wide>::new(rig)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    for (write, len) in (0..).zip([1, 200, 3, 900, 0, 800, 2, 700, 1, 1000, 4].repeat(3)) {
        stream.write_iter((write..).take_while(|&i| i < write + len).map(record))?;
        assert!(probe.firsts(&array, ONE)?.into_iter().eq(write..write + len), "write {write}");
    }
    Ok(())
}

fn the_users_own_draws_read_the_latest_write(rig: &Rig) -> Outcome {
    let (probe, mut stream) = (Probe::<Each>::new(rig)?, Stream::new(&rig.gl)?);
    let array = VertexArray::new(&rig.gl, &stream)?;
    stream.write(&records(0..3))?;
    let handle = array.glow_handle();
    let own_draw = |stream: &mut Stream<Each>, write: Option<&[Each]>| {
        probe.watch_all(|| unsafe {
            rig.glow.use_program(Some(probe.program.glow_handle()));
            rig.glow.bind_vertex_array(Some(handle));
            write.map_or(Ok(()), |records| stream.write(records))?;
            rig.glow.draw_arrays_instanced(glow::POINTS, 0, 1, 2);
            Ok(())
        })
    };
    assert_eq!(firsts(own_draw(&mut stream, None)?), [0, 1]);
    for numbers in [10..13, 20..5000, 30..33] {
        let first = numbers.start;
        assert_eq!(firsts(own_draw(&mut stream, Some(&records(numbers)))?), [first, first + 1]);
        // An emulated base moves the pointers.
        assert_eq!(probe.firsts(&array, ONE.instances(2..3))?, [first + 2]);
        assert_eq!(firsts(own_draw(&mut stream, None)?), [first, first + 1]);
    }
    Ok(())
}

fn fields_of_one_group_keep_their_offsets(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[divisor(4)]
    struct Two {
        first: u32,
        second: u32,
    }
    let records: Vec<_> = (0..9).map(|first| Two { first, second: 100 + first }).collect();
    let (probe, array) =
        (Probe::<Two>::new(rig)?, VertexArray::new(&rig.gl, &Buffer::new(&rig.gl, &records)?)?);
    assert_eq!(probe.seconds(&array, ONE.instances(8..13))?, [102, 102, 102, 102, 103]);
    assert_eq!(probe.seconds(&array, ONE.instances(3..4))?, [100]);
    Ok(())
}
