//! The CPU cost of submitting draws, against raw calls of the `gl` crate.

#[cfg(feature = "peers")]
mod with_glium;
#[cfg(feature = "peers")]
#[allow(unreachable_pub, reason = "luminance's derives need `pub` types")]
mod with_luminance;
#[cfg(feature = "peers")]
mod with_miniquad;

use std::rc::Rc;

use anyhow::Result;
use instancing_core::{Buffer, Context, Draw, FastPath, IndexBuffer, Options, VertexArray};

use crate::harness::{Constructor, Frame, Measure, Table, Target, box_frame};
use crate::quads::{
    self, CORNERS, Corner, INDICES, Quad, QuadMesh, generate_records, generate_seeds,
};
use crate::raw;

const DRAW_COUNT: usize = 10_000;
const INSTANCES_PER_DRAW: usize = 4;

/// A frame has `DRAW_COUNT` draws. Each sets a uniform, except in `List` and `MergedMeshes`.
#[derive(Clone, Copy, PartialEq)]
enum Workload {
    OneArray,
    /// The draws cycle through 100 vertex arrays.
    ManyArrays,
    /// Each draw has its own range of one instance buffer.
    SubRanges,
    /// `SubRanges` without a base instance or attribute bindings, as in WebGL2.
    RepointedSubRanges,
    /// The draws of `SubRanges`, as a list that is rebuilt in each frame.
    List,
    /// Random index ranges of one large buffer, each with its own base vertex.
    MergedMeshes,
}

const ROWS: &[(&str, Workload)] = &[
    ("one array", Workload::OneArray),
    ("100 arrays", Workload::ManyArrays),
    ("instance sub-ranges", Workload::SubRanges),
    ("sub-ranges without a base instance", Workload::RepointedSubRanges),
    ("a list of sub-ranges", Workload::List),
    ("merged meshes", Workload::MergedMeshes),
];

const COLUMNS: &[(&str, Constructor<Workload>)] = &[
    ("raw `gl`", create_raw_frame),
    ("library on `gl`", |target, workload| {
        let loader = |name: &_| target.display.proc_address(name);
        create_library_frame(
            &unsafe { Context::from_loader_with(loader, &workload.get_options()) }?,
            workload,
        )
    }),
    ("library on glow", |target, workload| unsafe {
        let loader = |name: &_| target.display.proc_address(name);
        let glow = Rc::new(glow::Context::from_loader_function_cstr(loader));
        let options = workload.get_options().glow_loader(loader);
        create_library_frame(&Context::from_glow_with(glow, &options)?, workload)
    }),
    #[cfg(feature = "peers")]
    ("glium", with_glium::create_frame),
    #[cfg(feature = "peers")]
    ("luminance", with_luminance::create_frame),
    #[cfg(feature = "peers")]
    ("miniquad", with_miniquad::create_frame),
];

pub(crate) fn create_table() -> Table {
    Table::new("draws", Measure::Submission, ROWS, COLUMNS)
}

impl Workload {
    fn get_options(self) -> Options {
        match self {
            Self::RepointedSubRanges => {
                Options::new().without(FastPath::BaseInstance).without(FastPath::AttributeBinding)
            }
            _ => Options::new(),
        }
    }

    /// The instances of each distinct draw, for an implementation that needs a buffer for each.
    fn generate_groups(self) -> Vec<Vec<Quad>> {
        let group_count = match self {
            Self::OneArray => 1,
            Self::ManyArrays => 100,
            _ => DRAW_COUNT,
        };
        let quads = generate_records(group_count * INSTANCES_PER_DRAW);
        quads.chunks(INSTANCES_PER_DRAW).map(<[Quad]>::to_vec).collect()
    }
}

/// The uniform value of each draw.
fn generate_shifts() -> Vec<[f32; 2]> {
    generate_seeds(DRAW_COUNT)
}

/// The first instance of each draw of a list.
fn generate_first_instances() -> Vec<usize> {
    (0..DRAW_COUNT).map(|index| index * INSTANCES_PER_DRAW).collect()
}

struct MergedMeshes {
    vertices: Vec<Corner>,
    indices: Vec<u32>,
    /// The first index, index count and base vertex of each draw.
    draws: Vec<[usize; 3]>,
}

/// About a million indices. The first mesh is large, so the buffer's maximum index is no bound for
/// the others.
fn generate_merged_meshes() -> MergedMeshes {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut vertices, mut indices, mut meshes) = (Vec::new(), Vec::new(), Vec::new());
    for mesh_index in 0..2000 {
        let quad_count = if mesh_index == 0 { 100_000 } else { random.u32(1..80) };
        meshes.push([indices.len(), quad_count as usize * 6, vertices.len()]);
        for quad_index in 0..quad_count {
            let (x, y) = (random.f32(), random.f32());
            vertices
                .extend(CORNERS.map(|Corner { corner: [u, v] }| Corner { corner: [x + u, y + v] }));
            indices.extend(INDICES.map(|index| quad_index * 4 + index));
        }
    }
    let draws = (0..DRAW_COUNT).map(|_| meshes[random.usize(1..meshes.len())]).collect();
    MergedMeshes { vertices, indices, draws }
}

fn create_raw_frame(_: &Target, workload: Workload) -> Result<Option<Frame>> {
    let program = raw::link_program::<Quad>();
    let location = unsafe { gl::GetUniformLocation(program, c"shift".as_ptr()) };
    let set_shift = move |&[x, y]: &[f32; 2]| unsafe { gl::Uniform2f(location, x, y) };
    let create_array = |quads: &[Quad]| {
        let array = raw::create_quad_array();
        raw::create_buffer(gl::ARRAY_BUFFER, quads, gl::STATIC_DRAW);
        raw::attach_instances::<Quad>();
        array
    };
    let (groups, shifts) = (workload.generate_groups(), generate_shifts());
    create_array(&groups.concat());
    match workload {
        Workload::OneArray => box_frame(move |_| {
            for shift in &shifts {
                set_shift(shift);
                raw::draw_quads(INSTANCES_PER_DRAW);
            }
            Ok(())
        }),
        Workload::ManyArrays => {
            let arrays: Vec<_> = groups.iter().map(|quads| create_array(quads)).collect();
            box_frame(move |_| {
                for (shift, &array) in shifts.iter().zip(arrays.iter().cycle()) {
                    set_shift(shift);
                    unsafe { gl::BindVertexArray(array) };
                    raw::draw_quads(INSTANCES_PER_DRAW);
                }
                Ok(())
            })
        }
        Workload::SubRanges => box_frame(move |_| {
            for (index, shift) in shifts.iter().enumerate() {
                set_shift(shift);
                raw::draw_quads_from(index * INSTANCES_PER_DRAW, INSTANCES_PER_DRAW);
            }
            Ok(())
        }),
        Workload::RepointedSubRanges => box_frame(move |_| {
            for (index, shift) in shifts.iter().enumerate() {
                set_shift(shift);
                raw::set_instance_pointers::<Quad>(index * INSTANCES_PER_DRAW);
                raw::draw_quads(INSTANCES_PER_DRAW);
            }
            Ok(())
        }),
        Workload::List => {
            let mut ring = raw::MappedRing::<[u32; 5]>::new(gl::DRAW_INDIRECT_BUFFER, DRAW_COUNT);
            let first_instances = generate_first_instances();
            box_frame(move |_| {
                ring.with_segment(|commands, start| {
                    for (command, &first) in commands.iter_mut().zip(&first_instances) {
                        *command = [6, INSTANCES_PER_DRAW as u32, 0, 0, first as u32];
                    }
                    let (offset, count) = (start * size_of::<[u32; 5]>(), DRAW_COUNT as i32);
                    unsafe {
                        gl::MultiDrawElementsIndirect(
                            gl::TRIANGLES,
                            gl::UNSIGNED_INT,
                            offset as _,
                            count,
                            0,
                        )
                    };
                });
                Ok(())
            })
        }
        Workload::MergedMeshes => {
            let MergedMeshes { vertices, indices, draws } = generate_merged_meshes();
            raw::create_buffer(gl::ELEMENT_ARRAY_BUFFER, &indices, gl::STATIC_DRAW);
            raw::create_buffer(gl::ARRAY_BUFFER, &vertices, gl::STATIC_DRAW);
            raw::attach_corners();
            box_frame(move |_| {
                for &[first_index, count, base] in &draws {
                    let (count, offset, base) = (count as i32, first_index * 4, base as i32);
                    unsafe {
                        gl::DrawElementsInstancedBaseVertex(
                            gl::TRIANGLES,
                            count,
                            gl::UNSIGNED_INT,
                            offset as _,
                            1,
                            base,
                        );
                    }
                }
                Ok(())
            })
        }
    }
}

fn create_library_frame(gl: &Context, workload: Workload) -> Result<Option<Frame>> {
    let (program, mesh) = (quads::link_program::<Quad>(gl)?, QuadMesh::new(gl)?);
    let uniform = program.uniform("shift")?;
    let create_array = |quads: &[Quad]| mesh.create_array(gl, &Buffer::new(gl, quads)?);
    let (groups, shifts) = (workload.generate_groups(), generate_shifts());
    let array = create_array(&groups.concat())?;
    let select_instances = |first| Draw::triangles().instances(first..first + INSTANCES_PER_DRAW);
    match workload {
        Workload::OneArray => box_frame(move |_| {
            let pass = program.bind();
            for &shift in &shifts {
                pass.set(&uniform, shift)?;
                pass.draw(&array, Draw::triangles())?;
            }
            Ok(())
        }),
        Workload::ManyArrays => {
            let arrays =
                groups.iter().map(|quads| create_array(quads)).collect::<Result<Vec<_>>>()?;
            box_frame(move |_| {
                let pass = program.bind();
                for (&shift, array) in shifts.iter().zip(arrays.iter().cycle()) {
                    pass.set(&uniform, shift)?;
                    pass.draw(array, Draw::triangles())?;
                }
                Ok(())
            })
        }
        Workload::SubRanges | Workload::RepointedSubRanges => box_frame(move |_| {
            let pass = program.bind();
            for (index, &shift) in shifts.iter().enumerate() {
                pass.set(&uniform, shift)?;
                pass.draw(&array, select_instances(index * INSTANCES_PER_DRAW))?;
            }
            Ok(())
        }),
        Workload::List => {
            let (first_instances, mut draws) = (generate_first_instances(), Vec::new());
            box_frame(move |_| {
                draws.clear();
                draws.extend(first_instances.iter().copied().map(select_instances));
                Ok(program.bind().draw_many(&array, &draws)?)
            })
        }
        Workload::MergedMeshes => {
            let MergedMeshes { vertices, indices, draws } = generate_merged_meshes();
            let buffers = (&Buffer::new(gl, &vertices)?, &Buffer::new(gl, &groups[0][..1])?);
            let array = VertexArray::indexed(gl, buffers, &IndexBuffer::new(gl, &indices)?)?;
            box_frame(move |_| {
                let pass = program.bind();
                for &[first_index, count, base] in &draws {
                    let draw = Draw::triangles().vertices(first_index..first_index + count);
                    pass.draw(&array, draw.base_vertex(base))?;
                }
                Ok(())
            })
        }
    }
}
