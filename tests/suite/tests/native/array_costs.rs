//! Vertex arrays cost nothing once dropped, and share their buffer's fetch texture.

use std::cell::Cell;
use std::rc::Rc;

use instancing_core::{Stream, VertexArray, VertexLayout};
use suite::probe::{Each, Fetched, ONE, Probe, counting, firsts, record, records};
use suite::{Outcome, Rig};

use crate::spy;

suite::cases![
    stream_forgets_dropped_arrays,
    fetched_arrays_share_one_texture unless DESKTOP_GL,
    shared_texture_serves_each_view,
    one_layout_fetches_two_views_of_a_buffer,
];

fn stream_forgets_dropped_arrays(rig: &Rig) -> Outcome {
    let (mut stream, values) = (Stream::<Each>::new(&rig.gl)?, records(0..4));
    stream.write(&values)?;
    let allocations = allocation_counter::measure(|| {
        let create_array = |_| VertexArray::<Each>::new(&rig.gl, &stream).unwrap();
        let arrays: Vec<_> = (0..5000).map(create_array).collect();
        arrays.iter().for_each(|array| _ = array.id());
        drop(arrays);
        stream.write(&values[..3]).unwrap();
    });
    // A write would have to visit each reference that keeps an array's allocation alive.
    assert!(allocations.count_current < 10, "{allocations:?}");
    Ok(())
}

fn fetched_arrays_share_one_texture(rig: &Rig) -> Outcome {
    let probe = Probe::<Fetched>::new(rig)?;
    let texture_count = Rc::new(Cell::new(0));
    let mock_texture_count = Rc::clone(&texture_count);
    spy::set(move |call| {
        match call.name {
            "GenTextures" => mock_texture_count.update(|count| count + call.arguments[0]),
            "DeleteTextures" => mock_texture_count.update(|count| count - call.arguments[0]),
            _ => {}
        }
        None
    });
    let buffer = counting(&rig.gl, 1000)?;
    let arrays = (0..100).map(|_| VertexArray::new(&rig.gl, &buffer));
    let arrays = arrays.collect::<Outcome<Vec<_>>>()?;
    let reads = probe.watch(|pass| {
        let mut indexed_arrays = arrays.iter().enumerate();
        indexed_arrays.try_for_each(|(at, array)| pass.draw(array, ONE.instances(at..at + 1)))
    })?;
    assert!(firsts(reads).into_iter().eq(0..100));
    assert_eq!(texture_count.get(), 1);
    drop((arrays, buffer));
    assert_eq!(texture_count.get(), 0);
    Ok(())
}

fn shared_texture_serves_each_view(rig: &Rig) -> Outcome {
    let (probe, mut buffer) = (Probe::<Fetched>::new(rig)?, counting::<Fetched>(&rig.gl, 9000)?);
    let near = VertexArray::new(&rig.gl, &buffer)?;
    let far = VertexArray::new(&rig.gl, &buffer.view::<Fetched>().skip(8000))?;
    let reads = probe.watch(|pass| {
        pass.draw(&near, ONE.instances(1..2))?;
        pass.draw(&far, ONE.instances(1..2))?;
        buffer.update(1, &[record(77)])?;
        pass.draw(&near, ONE.instances(1..2))
    })?;
    assert_eq!(firsts(reads), [1, 77, 8001]);
    Ok(())
}

/// Both textures are in use at once, with different ranges of the buffer.
fn one_layout_fetches_two_views_of_a_buffer(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[per_instance]
    #[layout(fetch)]
    struct Next {
        second: u32,
    }
    let probe = Probe::<(Fetched, Next)>::new(rig)?;
    let buffer = counting::<Fetched>(&rig.gl, 9000)?;
    let array = VertexArray::new(&rig.gl, (&buffer, &buffer.view::<Next>().skip(8000)))?;
    let reads = probe.reads(&array, ONE.instances(1..3))?;
    let pairs = Vec::from_iter(reads.iter().map(|read| (read.first, read.second)));
    assert_eq!(pairs, [(1, 8001), (2, 8002)]);
    Ok(())
}
