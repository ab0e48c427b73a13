//! Whole frames whose records are all rewritten: `Stream`, against other ways to deliver them.

use std::ptr::null;

use anyhow::Result;
use instancing_core::{Draw, Stream, VertexArray};

use crate::harness::{Constructor, Frame, Measure, Table, Target, box_frame};
use crate::quads::{self, Body, QuadMesh, generate_records};
use crate::raw;

#[derive(Clone, Copy)]
struct Workload {
    record_count: usize,
    /// How often the records are drawn after each write, as by shadow passes.
    pass_count: usize,
}

const ROWS: &[(&str, Workload)] = &[
    ("2,000 records, one pass", Workload { record_count: 2000, pass_count: 1 }),
    ("2,000 records, four passes", Workload { record_count: 2000, pass_count: 4 }),
    ("25,000 records, one pass", Workload { record_count: 25_000, pass_count: 1 }),
    ("25,000 records, four passes", Workload { record_count: 25_000, pass_count: 4 }),
    ("250,000 records, one pass", Workload { record_count: 250_000, pass_count: 1 }),
    ("250,000 records, four passes", Workload { record_count: 250_000, pass_count: 4 }),
];

const COLUMNS: &[(&str, Constructor<Workload>)] = &[
    ("`Stream`", create_library_frame),
    ("a mapped ring", |_, workload| create_raw_frame(workload, Route::MappedRing)),
    ("`glBufferSubData`", |_, workload| create_raw_frame(workload, Route::BufferSubData)),
    ("`glBufferData`", |_, workload| create_raw_frame(workload, Route::BufferData)),
    ("a mapped ring, copied to device memory", |_, workload| {
        create_raw_frame(workload, Route::DeviceCopy)
    }),
];

pub(crate) fn create_table() -> Table {
    Table::new("streamed frames", Measure::WholeFrame, ROWS, COLUMNS).show_speedup()
}

#[derive(Clone, Copy)]
enum Route {
    MappedRing,
    BufferSubData,
    BufferData,
    DeviceCopy,
}

impl Workload {
    /// Returns a source of records that differ between consecutive frames.
    fn generate_source(self) -> impl Fn(u32) -> &'static [Body] {
        let records = &*generate_records::<Body>(self.record_count + 1).leak();
        move |frame_index| &records[frame_index as usize % 2..][..self.record_count]
    }

    fn draw_passes(self, mut draw: impl FnMut()) {
        for _ in 0..self.pass_count {
            unsafe { gl::Clear(gl::COLOR_BUFFER_BIT) };
            draw();
        }
    }
}

fn create_library_frame(target: &Target, workload: Workload) -> Result<Option<Frame>> {
    let gl = &target.gl;
    let (program, mesh, mut stream) =
        (quads::link_program::<Body>(gl)?, QuadMesh::new(gl)?, Stream::new(gl)?);
    let array = VertexArray::indexed(gl, (&mesh.corners, &stream), &mesh.indices)?;
    let get_records = workload.generate_source();
    box_frame(move |frame_index| {
        stream.write(get_records(frame_index))?;
        let pass = program.bind();
        workload.draw_passes(|| pass.draw(&array, Draw::triangles()).unwrap());
        Ok(())
    })
}

fn create_raw_frame(workload: Workload, route: Route) -> Result<Option<Frame>> {
    raw::link_program::<Body>();
    raw::create_quad_array();
    let (count, get_records) = (workload.record_count, workload.generate_source());
    let size = (count * size_of::<Body>()) as isize;
    let ring_target =
        if let Route::MappedRing = route { gl::ARRAY_BUFFER } else { gl::COPY_READ_BUFFER };
    let mut ring = raw::MappedRing::<Body>::new(ring_target, count);
    match route {
        Route::MappedRing => {}
        Route::BufferSubData | Route::BufferData => {
            _ = raw::create_buffer(gl::ARRAY_BUFFER, get_records(0), gl::STREAM_DRAW)
        }
        Route::DeviceCopy => {
            raw::bind_new_buffer(gl::ARRAY_BUFFER);
            // With no access flags, the driver may keep the store in device memory.
            unsafe { gl::BufferStorage(gl::ARRAY_BUFFER, size, null(), 0) };
        }
    }
    raw::attach_instances::<Body>();
    let draw_from = move |first| workload.draw_passes(|| raw::draw_quads_from(first, count));
    box_frame(move |frame_index| {
        let records = get_records(frame_index);
        match route {
            Route::MappedRing => ring.with_segment(|segment, start| {
                segment.copy_from_slice(records);
                draw_from(start);
            }),
            Route::BufferSubData => {
                raw::update_buffer(gl::ARRAY_BUFFER, 0, records);
                draw_from(0);
            }
            Route::BufferData => {
                unsafe {
                    gl::BufferData(gl::ARRAY_BUFFER, size, records.as_ptr().cast(), gl::STREAM_DRAW)
                };
                draw_from(0);
            }
            Route::DeviceCopy => ring.with_segment(|segment, start| {
                segment.copy_from_slice(records);
                let offset = (start * size_of::<Body>()) as isize;
                unsafe {
                    gl::CopyBufferSubData(gl::COPY_READ_BUFFER, gl::ARRAY_BUFFER, offset, 0, size)
                };
                draw_from(0);
            }),
        }
        Ok(())
    })
}
