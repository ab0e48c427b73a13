//! What a draw's ranges and bases read, and which are refused.

use std::ops::Range;

use instancing_core::ErrorKind::Range as OutOfRange;
use instancing_core::{Buffer, Draw, IndexBuffer, Primitive, Record, VertexArray};

use crate::probe::{Each, ONE, Pair, Probe, Read, Triple, Vertex, counting, firsts, visible};
use crate::{Outcome, Rig, refused};

crate::cases![
    base_instance_is_added_after_the_division,
    a_sub_range_leaves_nothing_behind,
    a_sub_range_moves_every_location,
    the_conformance_suites_parameters,
    a_short_buffer_is_never_truncated,
    a_range_may_not_split_a_group,
    defaults,
    huge_and_reversed_numbers,
    the_limit_is_exact_for_any_mix_of_numbers,
    nothing_stays_enabled_from_another_array,
    a_list_reads_what_its_draws_would,
    one_bad_draw_refuses_the_list,
];

fn base_instance_is_added_after_the_division(rig: &Rig) -> Outcome {
    let (probe, draw) = (Probe::<Pair>::new(rig)?, ONE.base_instance(3).instances(0..4));
    let array = |len| VertexArray::new(&rig.gl, &counting::<Pair>(&rig.gl, len)?);
    assert_eq!(probe.seconds(&array(5)?, draw)?, [3, 3, 4, 4]);
    refused(probe.reads(&array(4)?, draw), OutOfRange, &["needs 5 `Pair`", "has 4"]);
    Ok(())
}

fn a_sub_range_leaves_nothing_behind(rig: &Rig) -> Outcome {
    let probe = Probe::<Each>::new(rig)?;
    let array = VertexArray::new(&rig.gl, &counting::<Each>(&rig.gl, 8)?)?;
    let reads = probe.watch(|pass| {
        pass.draw(&array, ONE.instances(5..7))?;
        pass.draw(&array, ONE.instances(0..1))
    })?;
    let reads: Vec<_> = reads.iter().map(|read| (read.instance_id, read.first)).collect();
    assert_eq!(reads, [(0, 0), (0, 5), (1, 6)]);
    Ok(())
}

/// Those of piglit, dEQP and the WebGL suite. Each buffer is exactly long enough, and then one short.
fn the_conformance_suites_parameters(rig: &Rig) -> Outcome {
    fn check<R: Record<Records = (R,)>>(rig: &Rig, divisor: u32) -> Outcome {
        let (probe, mut buffer) = (Probe::<R>::new(rig)?, Buffer::new(&rig.gl, &[])?);
        let array = VertexArray::new(&rig.gl, &buffer)?;
        let small = [1, 2, 4, 6, 8, 16, 17, 20]
            .into_iter()
            .flat_map(|count| (0..=6).map(move |base| (count, base)));
        for (count, base) in small.filter(|_| divisor <= 129).chain([(divisor + 2, 1)]) {
            let draw = ONE.instances(0..count as usize).base_instance(base as usize);
            let needed = base + count.div_ceil(divisor);
            buffer.write(&crate::probe::records(0..needed))?;
            let read = |i| Read { instance_id: i, first: base + i / divisor, second: 0, vertex: 0 };
            assert!(
                probe.reads(&array, draw)? == visible((0..count).map(read)),
                "divisor {divisor}: {draw:?}"
            );
            buffer.write(&crate::probe::records(1..needed))?;
            refused(
                probe.program.bind().draw(&array, draw),
                OutOfRange,
                &[&format!("needs {needed} ")],
            );
        }
        Ok(())
    }
    macro_rules! divisors {
        ($($divisor:tt)*) => {$({
            crate::numbers! { Rate { first } $divisor; }
            check::<Rate>(rig, $divisor)?;
        })*};
    }
    divisors!(1 2 3 4 5 6 7 8 129 256 65536 131072);
    Ok(())
}

fn a_short_buffer_is_never_truncated(rig: &Rig) -> Outcome {
    crate::numbers! { Colour { second } 1; }
    let gl = &rig.gl;
    let array = VertexArray::new(gl, (&counting(gl, 10)?, &counting(gl, 5)?))?;
    refused(
        Probe::<(Each, Colour)>::new(rig)?.reads(&array, ONE),
        OutOfRange,
        &["needs 10 `Colour`", "has 5"],
    );

    let probe = Probe::<(Each, Pair)>::new(rig)?;
    let array = VertexArray::new(gl, (&counting(gl, 11)?, &counting(gl, 5)?))?;
    assert_eq!(probe.seconds(&array, ONE.instances(0..10))?, [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]);
    refused(probe.reads(&array, ONE), OutOfRange, &["needs 6 `Pair`", "has 5"]);

    crate::numbers! { Normal { first } 0; }
    let array = VertexArray::new(gl, (&counting(gl, 2)?, &counting(gl, 3)?))?;
    let probe = Probe::<(Vertex, Normal)>::new(rig)?;
    refused(probe.reads(&array, Draw::points()), OutOfRange, &["needs 3 `Vertex`", "has 2"]);
    let moved = Draw::points().vertices(1..2).base_vertex(1);
    refused(
        probe.reads(&array, moved),
        OutOfRange,
        &["vertices 1..2 from base vertex 1", "lower `.base_vertex`"],
    );
    Ok(())
}

fn a_range_may_not_split_a_group(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Each, Triple)>::new(rig)?);
    let array = VertexArray::new(gl, (&counting(gl, 12)?, &counting(gl, 4)?))?;
    assert_eq!(probe.seconds(&array, ONE.instances(4..6))?, [1, 1]);
    assert_eq!(probe.firsts(&array, ONE.instances(4..6))?, [4, 5]);
    assert_eq!(probe.seconds(&array, ONE.instances(6..10))?, [2, 2, 2, 3]);
    refused(probe.reads(&array, ONE.instances(4..7)), OutOfRange, &["4..6 and 6..7", "`Triple`"]);
    Ok(())
}

fn defaults(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let (probe, array) = (Probe::<Vertex>::new(rig)?, VertexArray::new(gl, &counting(gl, 4)?)?);
    assert_eq!(probe.vertices(&array, Draw::points())?, [0, 1, 2, 3], "one instance");
    assert_eq!(probe.vertices(&array, Draw::points().base_vertex(2))?, [2, 3]);
    assert_eq!(probe.vertices(&array, ONE.instances(7..9))?, [0, 0]);
    assert_eq!(probe.vertices(&array, Draw::points().base_vertex(4))?, []);
    assert_eq!(probe.vertices(&array, Draw::points().vertices(9..9))?, []);
    refused(
        probe.reads(&array, Draw::points().base_vertex(5)),
        OutOfRange,
        &["`.base_vertex(5)`", "has 4"],
    );

    let (probe, array) = (Probe::<Triple>::new(rig)?, VertexArray::new(gl, &counting(gl, 3)?)?);
    assert_eq!(probe.seconds(&array, ONE.base_instance(1))?, [1, 1, 1, 2, 2, 2]);
    refused(probe.reads(&array, Draw::points()), OutOfRange, &["add `.vertices"]);
    refused(
        probe.reads(&array, ONE.base_instance(4)),
        OutOfRange,
        &["`.base_instance(4)`", "has 3"],
    );
    assert_eq!(probe.reads(&VertexArray::new(gl, &counting(gl, 0)?)?, ONE)?, []);
    Ok(())
}

fn huge_and_reversed_numbers(rig: &Rig) -> Outcome {
    const LIMIT: usize = i32::MAX as usize;
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Pair)>::new(rig)?);
    let (vertices, pairs) = (counting(gl, 4)?, counting(gl, 4)?);
    let indices = IndexBuffer::new(gl, &[0, u32::MAX - 1])?;
    for array in [
        VertexArray::new(gl, (&vertices, &pairs))?,
        VertexArray::indexed(gl, (&vertices, &pairs), &indices)?,
    ] {
        // The last of these is 0 when cut to 32 bits.
        for huge in
            [LIMIT, LIMIT + 1, u32::MAX as usize, usize::MAX, usize::MAX << (usize::BITS / 2)]
        {
            for draw in [
                ONE.vertices(0..huge),
                ONE.vertices(huge - 1..huge).base_vertex(huge),
                ONE.instances(0..huge),
                ONE.instances(huge - 1..huge).base_instance(huge),
                ONE.base_vertex(huge),
                ONE.base_instance(huge),
            ] {
                refused(probe.reads(&array, draw), OutOfRange, &[]);
            }
        }
        let reversed = Range { start: 3, end: 1 };
        refused(
            probe.reads(&array, ONE.vertices(reversed.clone())),
            OutOfRange,
            &["`.vertices(3..1)` is reversed"],
        );
        refused(
            probe.reads(&array, ONE.instances(reversed)),
            OutOfRange,
            &["`.instances(3..1)` is reversed"],
        );
        refused(
            probe.reads(&array, ONE.base_vertex(LIMIT + 1)),
            OutOfRange,
            &["`.base_vertex` was given 2147483648;"],
        );
    }
    crate::numbers! { Once { first } 4294967295; }
    let (probe, array) = (Probe::<Once>::new(rig)?, VertexArray::new(gl, &counting(gl, 2)?)?);
    refused(probe.reads(&array, ONE), OutOfRange, &["8589934590 instances"]);
    assert_eq!(probe.firsts(&array, ONE.instances(0..2).base_instance(1))?, [1, 1]);
    Ok(())
}

fn the_limit_is_exact_for_any_mix_of_numbers(rig: &Rig) -> Outcome {
    const LIMIT: usize = i32::MAX as usize;
    crate::numbers! { Last { first } 2147483647; }
    let probe = Probe::<Last>::new(rig)?;
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 1)?)?;
    for mix in 1..16 {
        let draw = |huge| {
            let [a, b, c, d] = [1, 2, 4, 8].map(|bit| if mix & bit == 0 { 0 } else { huge });
            ONE.vertices(a..a).instances(b..b).base_vertex(c).base_instance(d)
        };
        assert_eq!(probe.reads(&array, draw(LIMIT))?, []);
        refused(probe.reads(&array, draw(LIMIT + 1)), OutOfRange, &["was given 2147483648;"]);
    }
    assert_eq!(probe.reads(&array, ONE.vertices(0..0))?, [], "one record covers the limit exactly");
    Ok(())
}

fn nothing_stays_enabled_from_another_array(rig: &Rig) -> Outcome {
    crate::numbers! { Extra { first } 0; }
    let gl = &rig.gl;
    let both = VertexArray::new(gl, (&counting(gl, 3)?, &counting(gl, 3)?))?;
    assert_eq!(Probe::<(Vertex, Extra)>::new(rig)?.firsts(&both, Draw::points())?, [0, 1, 2]);
    let one = VertexArray::new(gl, &counting(gl, 300)?)?;
    assert!(Probe::<Vertex>::new(rig)?.vertices(&one, Draw::points())?.into_iter().eq(0..300));
    Ok(())
}

fn a_sub_range_moves_every_location(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, instancing_core::VertexLayout)]
    #[repr(C)]
    #[per_instance]
    struct Long {
        before: [[f32; 4]; 4],
        after: [[f32; 4]; 4],
        first: u32,
        second: u32,
    }
    let long = |first| Long { first, second: first + 10, ..bytemuck::Zeroable::zeroed() };
    let array = VertexArray::new(&rig.gl, &Buffer::new(&rig.gl, &[0, 1, 2].map(long))?)?;
    let probe = Probe::<Long>::new(rig)?;
    for first in [2, 0, 1] {
        let reads = probe.reads(&array, ONE.instances(first as usize..first as usize + 1))?;
        assert_eq!(reads, [Read { instance_id: 0, first, second: first + 10, vertex: 0 }]);
    }
    Ok(())
}

fn a_list_reads_what_its_draws_would(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let array = VertexArray::new(gl, &counting(gl, 4000)?)?;
    // More than the commands' first buffer holds.
    let long: Vec<_> = (0..4000).map(|i| ONE.instances(i..i + 1)).collect();
    assert!(firsts(probe.watch(|pass| pass.draw_many(&array, &long))?).into_iter().eq(0..4000));
    // A line of one vertex is nothing, unless it is mistaken for a point.
    let (line, empty) = (Draw::new(Primitive::Lines).vertices(0..1), ONE.instances(0..0));
    let mixed = [
        empty,
        long[1],
        empty,
        long[2],
        line.instances(3..4),
        line.instances(4..5),
        long[5],
        empty,
    ];
    assert_eq!(firsts(probe.watch(|pass| pass.draw_many(&array, &mixed))?), [1, 2, 5]);
    assert_eq!(probe.watch(|pass| pass.draw_many(&array, &[empty; 3]))?, []);
    assert_eq!(probe.watch(|pass| pass.draw_many(&array, &[]))?, []);
    Ok(())
}

fn one_bad_draw_refuses_the_list(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let array = VertexArray::new(gl, &counting(gl, 4)?)?;
    let reads = probe.watch(|pass| {
        refused(
            pass.draw_many(&array, &[ONE, ONE, ONE.instances(0..5)]),
            OutOfRange,
            &["draw 2 of the list", "has 4"],
        );
        refused(
            pass.draw_many(&array, &[ONE.instances(0..0), Draw::points()]),
            OutOfRange,
            &["draw 1 of the list"],
        );
        Ok(())
    })?;
    assert_eq!(reads, []);
    Ok(())
}
