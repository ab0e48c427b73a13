//! Random writes and draws, against the formulas for what a draw reads.

use std::collections::HashSet;
use std::ops::Range;

use instancing_core::{
    Buffer, Bytes, Component, Draw, IndexBuffer, Pass, Stream, VertexArray, View,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use proptest::{option, prop_oneof};

use crate::probe::{Pair, Probe, Read, Vertex, Wide, record, records, visible};
use crate::{Outcome, Rig};

crate::cases![draws_read_what_the_model_reads];

crate::numbers! { Six { second } 6; }

/// Stands for the length of a constant, whose numbers are all alike.
const ENDLESS: usize = 4000;

#[derive(Clone, Debug)]
struct Request {
    vertices: Option<Range<usize>>,
    instances: Option<Range<usize>>,
    base_vertex: usize,
    base_instance: usize,
}

impl Request {
    fn draw(&self) -> Draw {
        let draw = Draw::points().base_vertex(self.base_vertex).base_instance(self.base_instance);
        let draw = self.vertices.clone().map_or(draw, |range| draw.vertices(range));
        self.instances.clone().map_or(draw, |range| draw.instances(range))
    }
}

/// The numbers in each buffer that an array has, with the divisors of the per-instance ones.
struct Model<'a> {
    vertices: &'a [u32],
    indices: Option<&'a [u8]>,
    first: Option<(&'a [u32], usize)>,
    second: (&'a [u32], usize),
}

impl Model<'_> {
    /// `None` for a draw that must be refused.
    fn reads(&self, request: &Request) -> Option<Vec<Read>> {
        let Request { base_vertex, base_instance, .. } = *request;
        let vertices = match (&request.vertices, self.indices) {
            (Some(range), _) => range.clone(),
            (None, Some(indices)) => 0..indices.len(),
            (None, None) => 0..self.vertices.len().checked_sub(base_vertex)?,
        };
        let (finest, divisor) = self.first.unwrap_or(self.second);
        let instances = match &request.instances {
            Some(range) => range.clone(),
            None => 0..finest.len().checked_sub(base_instance)? * divisor,
        };
        if vertices.start > vertices.end || instances.start > instances.end {
            return None;
        }
        let mut reads = Vec::new();
        for (instance_id, instance) in instances.enumerate() {
            let fetch = |(numbers, divisor): (&[u32], usize)| {
                // GL counts from the draw's first instance, so its groups must be the same ones.
                let start = instance - instance_id;
                let expressible = numbers.len() == ENDLESS
                    || start / divisor + instance_id / divisor == instance / divisor;
                numbers.get(base_instance + instance / divisor).copied().filter(|_| expressible)
            };
            for position in vertices.clone() {
                let index = match self.indices {
                    Some(indices) => {
                        usize::from(*indices.get(position).filter(|&&index| index != u8::MAX)?)
                    }
                    None => position,
                };
                reads.push(Read {
                    instance_id: instance_id as u32,
                    first: self.first.map_or(Some(0), fetch)?,
                    second: fetch(self.second)?,
                    vertex: *self.vertices.get(base_vertex + index)?,
                });
            }
        }
        Some(reads)
    }
}

#[derive(Clone, Debug)]
enum Step {
    Vertices(u32),
    UpdateVertices { start: usize, len: u32 },
    ExtendVertices(u32),
    TruncateVertices(usize),
    Indices(Vec<u8>),
    UpdateIndices(usize, Vec<u8>),
    ExtendIndices(Vec<u8>),
    Wides { len: u32, method: u8 },
    Pairs(u32),
    Sixes(u32),
    Draw { layout: Layout, is_indexed: bool, list: Vec<Request> },
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    TwoRates,
    OneRate,
    /// As `TwoRates`: a view of a buffer, a view of a stream, and a built view.
    Views,
    /// As `TwoRates`, with a constant for the coarser rate.
    Constant,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let range = |starts: Range<usize>| {
        let length = prop_oneof![30 => 0..7isize, 1 => Just(-1), 1 => 7..90isize];
        option::weighted(
            0.75,
            (starts, length).prop_map(|(start, len)| start..start.saturating_add_signed(len)),
        )
    };
    let base = || prop_oneof![2 => Just(0), 2 => 0..5usize, 1 => 0..14usize];
    let request = (range(0..9), range(0..14), base(), base()).prop_map(
        |(vertices, instances, base_vertex, base_instance)| Request {
            vertices,
            instances,
            base_vertex,
            base_instance,
        },
    );
    let index = || prop_oneof![60 => 0..8u8, 2 => 8..30u8, 1 => Just(u8::MAX)];
    let layout = proptest::sample::select(
        &[Layout::TwoRates, Layout::OneRate, Layout::Views, Layout::Constant][..],
    );
    let step = prop_oneof![
        1 => (0..40u32).prop_map(Step::Vertices),
        1 => (0..30usize, 0..9u32).prop_map(|(start, len)| Step::UpdateVertices { start, len }),
        1 => (0..20u32).prop_map(Step::ExtendVertices),
        1 => (5..60usize).prop_map(Step::TruncateVertices),
        1 => vec(index(), 0..100).prop_map(Step::Indices),
        1 => (0..20usize, vec(index(), 0..9)).prop_map(|(start, new)| Step::UpdateIndices(start, new)),
        1 => vec(index(), 0..70).prop_map(Step::ExtendIndices),
        3 => (prop_oneof![4 => 0..60u32, 2 => 150..260u32, 1 => 260..700u32], 0..3u8).prop_map(|(len, method)| Step::Wides { len, method }),
        1 => (0..40u32).prop_map(Step::Pairs),
        1 => (0..40u32).prop_map(Step::Sixes),
        20 => (layout, any::<bool>(), vec(request, 1..4))
            .prop_map(|(layout, is_indexed, list)| Step::Draw { layout, is_indexed, list }),
    ];
    vec(step, 1..60)
}

type TwoRates = (Vertex, Wide, Six);
type OneRate = (Pair, Vertex);

fn submit<L: instancing_core::VertexLayout>(
    pass: &Pass<'_, L>,
    array: &VertexArray<L>,
    list: &[Request],
) -> bool {
    match list {
        [request] => pass.draw(array, request.draw()),
        _ => pass.draw_many(array, &list.iter().map(Request::draw).collect::<Vec<_>>()),
    }
    .is_ok()
}

/// Returns how many lists drew something, and how many were refused.
fn replay(
    rig: &Rig,
    two: &Probe<'_, TwoRates>,
    one: &Probe<'_, OneRate>,
    steps: Vec<Step>,
) -> Outcome<[u32; 2]> {
    let gl = &rig.gl;
    // No number is written twice, so a stale record shows.
    let mut numbers = 0..;
    let mut fresh = |len: u32| numbers.by_ref().take(len as usize).collect::<Vec<u32>>();
    let (mut vertices, mut wides, mut pairs, mut sixes) =
        (fresh(20), fresh(30), fresh(20), fresh(20));
    let mut indices = vec![3, 1, 4, 1, 5, 2, 6, 5, 3, 5, 0, 7];
    let (mut vertex_buffer, mut six_buffer) =
        (Buffer::new(gl, &records(vertices.clone()))?, Buffer::new(gl, &records(sixes.clone()))?);
    let (mut wide_stream, mut pair_stream, mut index_buffer) =
        (Stream::new(gl)?, Stream::new(gl)?, IndexBuffer::new(gl, &indices)?);
    wide_stream.write(&records(wides.clone()))?;
    pair_stream.write(&records(pairs.clone()))?;
    let (of_two, of_one) =
        ((&vertex_buffer, &wide_stream, &six_buffer), (&pair_stream, &vertex_buffer));
    let arrays_of_two =
        [VertexArray::new(gl, of_two)?, VertexArray::indexed(gl, of_two, &index_buffer)?];
    let arrays_of_one =
        [VertexArray::new(gl, of_one)?, VertexArray::indexed(gl, of_one, &index_buffer)?];

    let stored = fresh(9);
    let shorts: Vec<_> = stored.iter().flat_map(|&number| [0, number as u16, 0]).collect();
    let accessor = Bytes::new(gl, bytemuck::cast_slice(&shorts))?.accessor(Component::U16, 1, 9);
    let built =
        View::<Six>::builder(gl).field("second", accessor.offset(2).stride(6)).build()?.skip(1);
    let constant = View::<Six>::builder(gl).constant("second", 77u32).build()?;
    let views = (
        &vertex_buffer.view::<Vertex>().skip(2).skip_last(1),
        &wide_stream.view::<Wide>().skip(3),
        &built,
    );
    let with_constant = (&vertex_buffer, &wide_stream, &constant);
    let arrays_of_views =
        [VertexArray::new(gl, views)?, VertexArray::indexed(gl, views, &index_buffer)?];
    let arrays_with_constant = [
        VertexArray::new(gl, with_constant)?,
        VertexArray::indexed(gl, with_constant, &index_buffer)?,
    ];

    let (pass_of_two, pass_of_one) = (two.program.bind(), one.program.bind());
    let mut tally = [0; 2];
    for step in steps {
        match step {
            Step::Vertices(len) => {
                vertices = fresh(len);
                vertex_buffer.write(&records(vertices.clone()))?;
            }
            Step::UpdateVertices { start, len } => {
                let new = fresh(len);
                let fits =
                    vertices.get_mut(start..start + new.len()).map(|old| old.copy_from_slice(&new));
                assert_eq!(vertex_buffer.update(start, &records(new)).is_ok(), fits.is_some());
            }
            Step::ExtendVertices(len) => {
                let new = fresh(len);
                vertices.extend(&new);
                vertex_buffer.extend(&records(new))?;
            }
            Step::TruncateVertices(len) => {
                vertices.truncate(len);
                vertex_buffer.truncate(len);
            }
            Step::UpdateIndices(start, new) => {
                let fits =
                    indices.get_mut(start..start + new.len()).map(|old| old.copy_from_slice(&new));
                assert_eq!(index_buffer.update(start, &new).is_ok(), fits.is_some());
            }
            Step::ExtendIndices(new) => {
                indices.extend(&new);
                index_buffer.extend(&new)?;
            }
            Step::Indices(new) => {
                indices = new;
                index_buffer.write(&indices)?;
            }
            Step::Wides { len, method } => {
                wides = fresh(len);
                match method {
                    0 => wide_stream.write(&records(wides.clone())),
                    1 => wide_stream.write_iter(wides.iter().copied().filter(|_| true).map(record)),
                    _ => wide_stream.write_with(wides.len(), |out| {
                        out.copy_from_slice(&records(wides.clone()))
                    }),
                }?;
            }
            Step::Pairs(len) => {
                pairs = fresh(len);
                pair_stream.write(&records(pairs.clone()))?;
            }
            Step::Sixes(len) => {
                sixes = fresh(len);
                six_buffer.write(&records(sixes.clone()))?;
            }
            Step::Draw { layout, is_indexed, list } => {
                let plain = Model {
                    vertices: &vertices,
                    indices: is_indexed.then_some(&indices),
                    first: Some((&wides, 1)),
                    second: (&sixes, 6),
                };
                let model = match layout {
                    Layout::TwoRates => plain,
                    Layout::OneRate => Model { first: None, second: (&pairs, 2), ..plain },
                    Layout::Views => Model {
                        vertices: vertices
                            .get(2..vertices.len().saturating_sub(1))
                            .unwrap_or_default(),
                        first: Some((wides.get(3..).unwrap_or_default(), 1)),
                        second: (&stored[1..], 6),
                        ..plain
                    },
                    Layout::Constant => Model { second: (&[77; ENDLESS], 6), ..plain },
                };
                let expected: Option<Vec<_>> =
                    list.iter().map(|request| model.reads(request)).collect();
                let reads = two.watch_all(|| {
                    let which = usize::from(is_indexed);
                    let accepted = match layout {
                        Layout::TwoRates => submit(&pass_of_two, &arrays_of_two[which], &list),
                        Layout::OneRate => submit(&pass_of_one, &arrays_of_one[which], &list),
                        Layout::Views => submit(&pass_of_two, &arrays_of_views[which], &list),
                        Layout::Constant => {
                            submit(&pass_of_two, &arrays_with_constant[which], &list)
                        }
                    };
                    assert_eq!(accepted, expected.is_some(), "{list:?}");
                    Ok(())
                })?;
                tally = [
                    tally[0] + u32::from(!reads.is_empty()),
                    tally[1] + u32::from(expected.is_none()),
                ];
                let expected: Vec<_> = expected.into_iter().flatten().flatten().collect();
                if rig.is_on("zink") {
                    // Zink's thread merges neighbouring draws, and lavapipe then interleaves their
                    // instances. So of the reads that share a pixel, any may be the last.
                    let all: HashSet<_> = expected.iter().collect();
                    assert!(reads.iter().all(|read| all.contains(read)), "{list:?}");
                    assert_eq!(reads.len(), visible(expected).len(), "{list:?}");
                } else {
                    assert_eq!(reads, visible(expected), "{list:?}");
                }
            }
        }
    }
    Ok(tally)
}

fn draws_read_what_the_model_reads(rig: &Rig) -> Outcome {
    let (two, one, tally) = (Probe::new(rig)?, Probe::new(rig)?, std::cell::Cell::new([0; 2]));
    let config = Config { cases: 80, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
    let run = runner.run(&steps(), |steps| {
        let [drawn, refused] = replay(rig, &two, &one, steps).unwrap();
        tally.update(|before| [before[0] + drawn, before[1] + refused]);
        Ok(())
    });
    run.unwrap();
    assert!(tally.get().iter().all(|&lists| lists > 150), "too few drawn or refused: {tally:?}");
    Ok(())
}
