//! The CPU cost of buffer writes, against raw calls of the `gl` crate. Each frame also draws a few
//! of the written elements.

use std::ptr::null;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use instancing_core::{Buffer, Context, Draw, IndexBuffer, Stream, VertexArray, VertexLayout};

use crate::harness::{Constructor, Frame, Measure, Table, Target, box_frame};
use crate::quads::{
    self, Body, INDICES, Instance, Quad, QuadMesh, generate_records, generate_seeds,
};
use crate::raw;

const DRAWN_COUNT: usize = 4;
/// The length of the buffer in the workloads that update one.
const UPDATED_LEN: usize = 1_200_000;

/// A frame makes `call_count` calls of `len` elements each.
#[derive(Clone, Copy)]
struct Workload {
    operation: Operation,
    len: usize,
    call_count: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Stream(Source),
    /// Streams slices of [`PaddedSpark`]. The baseline streams [`FilledSpark`].
    StreamPadded,
    Update,
    /// Creates a buffer and extends it.
    Extend,
    UpdateIndices,
    ExtendIndices,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Slice,
    Iterator,
    /// An iterator of unknown length, which keeps 90% of the records.
    Filter,
}

const fn define_workload(operation: Operation, len: usize, call_count: usize) -> Workload {
    Workload { operation, len, call_count }
}

#[rustfmt::skip]
const ROWS: &[(&str, Workload)] = &[
    ("stream 4 records, 1,000 times", define_workload(Operation::Stream(Source::Slice), 4, 1000)),
    ("stream 100,000 from a slice", define_workload(Operation::Stream(Source::Slice), 100_000, 1)),
    ("stream 100,000 from a filter", define_workload(Operation::Stream(Source::Filter), 100_000, 1)),
    ("stream 1,000,000 from an iterator", define_workload(Operation::Stream(Source::Iterator), 1_000_000, 1)),
    ("stream 100 padded records, 1,000 times", define_workload(Operation::StreamPadded, 100, 1000)),
    ("stream 100,000 padded records", define_workload(Operation::StreamPadded, 100_000, 1)),
    ("`update` 4 records, 1,000 times", define_workload(Operation::Update, 4, 1000)),
    ("`update` 40,000 records", define_workload(Operation::Update, 40_000, 1)),
    ("`extend` by 4 records, 1,000 times", define_workload(Operation::Extend, 4, 1000)),
    ("`extend` by 10,000 records, 50 times", define_workload(Operation::Extend, 10_000, 50)),
    ("`update` 6 indices, 1,000 times", define_workload(Operation::UpdateIndices, 6, 1000)),
    ("`update` 600,000 indices", define_workload(Operation::UpdateIndices, 600_000, 1)),
    ("`extend` by 12,000 indices, 50 times", define_workload(Operation::ExtendIndices, 12_000, 50)),
];

const COLUMNS: &[(&str, Constructor<Workload>)] =
    &[("raw `gl`", create_raw_frame), ("library", create_library_frame)];

pub(crate) fn create_table() -> Table {
    Table::new("uploads", Measure::Upload, ROWS, COLUMNS)
}

/// 13 bytes of fields and 3 of padding.
#[derive(Clone, Copy, VertexLayout)]
#[repr(C)]
#[per_instance]
struct PaddedSpark {
    position: [f32; 3],
    #[normalized]
    heat: u8,
}

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
struct FilledSpark {
    position: [f32; 3],
    #[normalized]
    heat: [u8; 4],
}

impl Instance for PaddedSpark {
    const VERTEX_SHADER: &str = "
        layout(location = 0) in vec2 corner;
        layout(location = 1) in vec3 position;
        out vec3 shade;
        void main() { shade = position; gl_Position = vec4(corner + position.xy, 0, 1); }";
    const COMPONENT_COUNTS: &[i32] = &[3];

    fn from_seed(&position: &[f32; 3]) -> Self {
        Self { position, heat: 1 }
    }
}

impl Instance for FilledSpark {
    const VERTEX_SHADER: &str = PaddedSpark::VERTEX_SHADER;
    const COMPONENT_COUNTS: &[i32] = PaddedSpark::COMPONENT_COUNTS;

    fn from_seed(&position: &[f32; 3]) -> Self {
        Self { position, heat: [1, 0, 0, 0] }
    }
}

fn is_kept(seed: &&[f32; 3]) -> bool {
    seed[2] < 0.9
}

fn generate_indices(count: usize) -> Vec<u32> {
    INDICES.into_iter().cycle().take(count).collect()
}

impl Workload {
    /// The start of each update. The first is 0, so the frame's draw reads what it wrote.
    fn generate_starts(self) -> Vec<usize> {
        let mut random = fastrand::Rng::with_seed(1);
        let later_starts =
            (1..self.call_count).map(|_| random.usize(self.len..UPDATED_LEN - self.len));
        [0].into_iter().chain(later_starts).collect()
    }

    /// The indices that even and odd frames write. Their maxima differ, and the odd ones are quads.
    fn generate_index_updates(self) -> [Vec<u32>; 2] {
        [vec![1; self.len], generate_indices(self.len)]
    }
}

fn create_raw_frame(_: &Target, workload: Workload) -> Result<Option<Frame>> {
    let Workload { operation, len, .. } = workload;
    raw::create_quad_array();
    let bind_quads = |quads: &[Quad]| {
        raw::link_program::<Quad>();
        raw::create_buffer(gl::ARRAY_BUFFER, quads, gl::DYNAMIC_DRAW);
        raw::attach_instances::<Quad>();
    };
    match operation {
        Operation::Stream(source) => create_raw_stream::<Body>(workload, source),
        Operation::StreamPadded => create_raw_stream::<FilledSpark>(workload, Source::Slice),
        Operation::Update => {
            bind_quads(&vec![Quad::zeroed(); UPDATED_LEN]);
            let (starts, quads) = (workload.generate_starts(), generate_records::<Quad>(len));
            box_frame(move |_| {
                starts
                    .iter()
                    .for_each(|&start| raw::update_buffer(gl::ARRAY_BUFFER, start, &quads));
                raw::draw_quads(DRAWN_COUNT);
                Ok(())
            })
        }
        Operation::UpdateIndices => {
            bind_quads(&generate_records(DRAWN_COUNT));
            raw::create_buffer(
                gl::ELEMENT_ARRAY_BUFFER,
                &vec![0u32; UPDATED_LEN],
                gl::DYNAMIC_DRAW,
            );
            let (starts, updates) = (workload.generate_starts(), workload.generate_index_updates());
            box_frame(move |frame_index| {
                let indices = &updates[frame_index as usize % 2];
                starts.iter().for_each(|&start| {
                    raw::update_buffer(gl::ELEMENT_ARRAY_BUFFER, start, indices)
                });
                raw::draw_quads(DRAWN_COUNT);
                Ok(())
            })
        }
        Operation::Extend => {
            bind_quads(&[]);
            let quads = generate_records::<Quad>(len);
            box_frame(move |_| {
                let buffer = grow_raw_buffer(gl::ARRAY_BUFFER, &quads, workload.call_count);
                raw::set_instance_pointers::<Quad>(0);
                raw::draw_quads(DRAWN_COUNT);
                unsafe { gl::DeleteBuffers(1, &buffer) };
                Ok(())
            })
        }
        Operation::ExtendIndices => {
            bind_quads(&generate_records(DRAWN_COUNT));
            let indices = generate_indices(len);
            box_frame(move |_| {
                let buffer =
                    grow_raw_buffer(gl::ELEMENT_ARRAY_BUFFER, &indices, workload.call_count);
                raw::draw_quads(DRAWN_COUNT);
                unsafe { gl::DeleteBuffers(1, &buffer) };
                Ok(())
            })
        }
    }
}

/// Appends `data` `call_count` times. A full buffer is copied to a new one of twice the capacity.
fn grow_raw_buffer<T: Pod>(target: u32, data: &[T], call_count: usize) -> u32 {
    let mut buffer = raw::create_buffer(target, data, gl::STATIC_DRAW);
    for call_index in 1..call_count {
        if call_index.is_power_of_two() {
            let used_size = (call_index * size_of_val(data)) as isize;
            let old_buffer = std::mem::replace(&mut buffer, raw::bind_new_buffer(target));
            unsafe {
                gl::BufferData(target, 2 * used_size, null(), gl::STATIC_DRAW);
                gl::BindBuffer(gl::COPY_READ_BUFFER, old_buffer);
                gl::CopyBufferSubData(gl::COPY_READ_BUFFER, target, 0, 0, used_size);
                gl::DeleteBuffers(1, &old_buffer);
            }
        }
        raw::update_buffer(target, call_index * data.len(), data);
    }
    buffer
}

fn create_raw_stream<R: Instance + Pod>(
    workload: Workload,
    source: Source,
) -> Result<Option<Frame>> {
    let Workload { len, call_count, .. } = workload;
    raw::link_program::<R>();
    let mut ring = raw::MappedRing::<R>::new(gl::ARRAY_BUFFER, len * call_count);
    raw::attach_instances::<R>();
    let (seeds, records) =
        (generate_seeds(len * call_count), generate_records::<R>(len * call_count));
    box_frame(move |_| {
        ring.with_segment(|segment, segment_start| {
            for start in (0..len * call_count).step_by(len) {
                let (output, seeds) =
                    (&mut segment[start..start + len], &seeds[start..start + len]);
                let store = |(record, seed): (&mut R, _)| *record = R::from_seed(seed);
                match source {
                    Source::Slice => output.copy_from_slice(&records[start..start + len]),
                    Source::Iterator => output.iter_mut().zip(seeds).for_each(store),
                    Source::Filter => {
                        output.iter_mut().zip(seeds.iter().filter(is_kept)).for_each(store)
                    }
                }
                if workload.draws_after(start) {
                    raw::draw_quads_from(segment_start + start, DRAWN_COUNT);
                }
            }
        });
        Ok(())
    })
}

impl Workload {
    /// Whether a draw follows the stream write of the records from `start` on. Padded records are
    /// drawn once, since 1,000 draws would hide the cost of removing their padding.
    fn draws_after(self, start: usize) -> bool {
        self.operation != Operation::StreamPadded || start == 0
    }
}

fn create_library_frame(target: &Target, workload: Workload) -> Result<Option<Frame>> {
    let (gl, Workload { operation, len, call_count }) = (target.gl.clone(), workload);
    let (program, mut mesh) = (quads::link_program::<Quad>(&gl)?, QuadMesh::new(&gl)?);
    let draw = Draw::triangles().vertices(0..6).instances(0..DRAWN_COUNT);
    let drawn_quads = Buffer::new(&gl, &generate_records(DRAWN_COUNT))?;
    match operation {
        Operation::Stream(source) => create_library_stream::<Body>(&gl, workload, source),
        Operation::StreamPadded => {
            create_library_stream::<PaddedSpark>(&gl, workload, Source::Slice)
        }
        Operation::Update => {
            let mut buffer = Buffer::zeroed(&gl, UPDATED_LEN)?;
            let array = mesh.create_array(&gl, &buffer)?;
            let (starts, quads) = (workload.generate_starts(), generate_records(len));
            box_frame(move |_| {
                starts.iter().try_for_each(|&start| buffer.update(start, &quads))?;
                Ok(program.bind().draw(&array, draw)?)
            })
        }
        Operation::UpdateIndices => {
            mesh.indices = IndexBuffer::new(&gl, &vec![0; UPDATED_LEN])?;
            let array = mesh.create_array(&gl, &drawn_quads)?;
            let (starts, updates) = (workload.generate_starts(), workload.generate_index_updates());
            box_frame(move |frame_index| {
                let indices = &updates[frame_index as usize % 2];
                starts.iter().try_for_each(|&start| mesh.indices.update(start, indices))?;
                Ok(program.bind().draw(&array, draw)?)
            })
        }
        Operation::Extend => {
            let quads = generate_records(len);
            box_frame(move |_| {
                let mut buffer = Buffer::new(&gl, &quads)?;
                (1..call_count).try_for_each(|_| buffer.extend(&quads))?;
                Ok(program.bind().draw(&mesh.create_array(&gl, &buffer)?, draw)?)
            })
        }
        Operation::ExtendIndices => {
            let indices = generate_indices(len);
            box_frame(move |_| {
                let mut buffer = IndexBuffer::new(&gl, &indices)?;
                (1..call_count).try_for_each(|_| buffer.extend(&indices))?;
                let array = VertexArray::indexed(&gl, (&mesh.corners, &drawn_quads), &buffer)?;
                Ok(program.bind().draw(&array, draw)?)
            })
        }
    }
}

fn create_library_stream<R: Instance>(
    gl: &Context,
    workload: Workload,
    source: Source,
) -> Result<Option<Frame>> {
    let Workload { len, call_count, .. } = workload;
    let (program, mesh, mut stream) =
        (quads::link_program::<R>(gl)?, QuadMesh::new(gl)?, Stream::<R>::new(gl)?);
    let array = VertexArray::indexed(gl, (&mesh.corners, &stream), &mesh.indices)?;
    let (seeds, records) =
        (generate_seeds(len * call_count), generate_records::<R>(len * call_count));
    box_frame(move |_| {
        let pass = program.bind();
        for start in (0..len * call_count).step_by(len) {
            let seeds = &seeds[start..start + len];
            match source {
                Source::Slice => stream.write(&records[start..start + len]),
                Source::Iterator => stream.write_iter(seeds.iter().map(R::from_seed)),
                Source::Filter => stream.write_iter(seeds.iter().filter(is_kept).map(R::from_seed)),
            }?;
            if workload.draws_after(start) {
                pass.draw(&array, Draw::triangles().instances(0..DRAWN_COUNT))?;
            }
        }
        Ok(())
    })
}
