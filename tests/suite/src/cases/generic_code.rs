//! Generic code whose only bound on a record type is `Storable`.

use instancing_core::{Buffer, Draw, Pass, Program, Storable, Stream, VertexArray};

use crate::probe::{Each, Probe, Vertex, records};
use crate::{Outcome, Rig};

crate::cases![storable_is_sufficient_for_one_record, storable_is_sufficient_for_a_tuple];

fn storable_is_sufficient_for_one_record(rig: &Rig) -> Outcome {
    fn read_vertices<R: Storable>(rig: &Rig, vertices: &[R]) -> Outcome<Vec<u32>> {
        let array = VertexArray::<R>::new(&rig.gl, &Buffer::new(&rig.gl, vertices)?)?;
        let probe = Probe::<R>::new(rig)?;
        let program: &Program<R> = &probe.program;
        let reads = probe.watch_all(|| {
            let pass: Pass<'_, R> = program.bind();
            pass.draw(&array, Draw::points())
        })?;
        Ok(reads.iter().map(|read| read.vertex).collect())
    }
    assert_eq!(read_vertices::<Vertex>(rig, &records([4, 7, 9]))?, [4, 7, 9]);
    Ok(())
}

fn storable_is_sufficient_for_a_tuple(rig: &Rig) -> Outcome {
    fn read_pairs<V: Storable, I: Storable>(
        rig: &Rig,
        vertices: &[V],
        instances: &[I],
    ) -> Outcome<Vec<(u32, u32)>> {
        let (mesh, mut stream) = (Buffer::new(&rig.gl, vertices)?, Stream::new(&rig.gl)?);
        stream.write(instances)?;
        let array = VertexArray::<(V, I)>::new(&rig.gl, (&mesh, &stream))?;
        let reads = Probe::<(V, I)>::new(rig)?.reads(&array, Draw::points())?;
        Ok(reads.iter().map(|read| (read.vertex, read.first)).collect())
    }
    let pairs = read_pairs::<Vertex, Each>(rig, &records([1, 2]), &records([5, 8]))?;
    assert_eq!(pairs, [(1, 5), (2, 5), (1, 8), (2, 8)]);
    Ok(())
}
