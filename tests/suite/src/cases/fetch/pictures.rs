//! The same draws with and without `fetch` give the same picture.
//!
//! Primitives overlap, so their order shows. Each pixel holds the IDs and the fields of the
//! provoking vertex, and culling shows the winding.

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use glow::HasContext;
use instancing_core::{
    Buffer, BufferOf, Bytes, Component, Draw, IndexBuffer, Primitive, Program, Stream, VertexArray,
    VertexLayout, View,
};

use crate::probe::COPY;
use crate::{Outcome, Rig};

crate::cases![random_draws, many_meshes_in_turn, each_kind_of_write, meshes_from_built_views];

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
struct Corner {
    corner: [f32; 2],
    mark: u32,
}

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
struct Place {
    place: [f32; 2],
    #[layout(scaled)]
    scale: [i8; 2],
    number: u16,
}

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[divisor(3)]
struct Team {
    team: u8,
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
#[layout(fetch)]
struct FetchedPlace(#[layout(flatten)] Place);

#[derive(Clone, Copy, VertexLayout)]
#[divisor(3)]
#[layout(fetch)]
struct FetchedTeam(#[layout(flatten)] Team);

type Plain = (Corner, Place, Team);
type Fetched = (Corner, FetchedPlace, FetchedTeam);

const VERTEX: &str = "#pragma vertex_layout
    flat out uvec4 seen;
    void main() {
        seen = uvec4(gl_VertexID, gl_InstanceID, mark, number << 8 | team);
        gl_PointSize = 1.0;
        gl_Position = vec4(place + corner * scale, 0, 1);
    }";

const CORNERS: usize = 120;
const PLACES: usize = 1500;

/// These make exact sums, and keep each vertex inside the picture and off the edges of its pixel.
fn corners(random: &mut Rng, len: usize) -> Vec<Corner> {
    let corner = |_| Corner {
        corner: [(); 2]
            .map(|()| random.i8(-2..=2) as f32 / 32.0 + random.i8(-2..=2) as f32 / 512.0),
        mark: random.u32(..),
    };
    (0..len).map(corner).collect()
}

/// Corners whose first few triangles are sure to cover some pixels.
fn strip(random: &mut Rng, len: usize) -> Vec<Corner> {
    let corner = |at: usize| [at % 2, at / 2 % 3].map(|steps| steps as f32 / 32.0);
    (0..len).map(|at| Corner { corner: corner(at), mark: random.u32(..) }).collect()
}

fn places(random: &mut Rng, len: usize) -> Vec<Place> {
    let place = |_| Place {
        place: [(); 2].map(|()| (random.i8(-26..26) as f32 + 0.515625) / 32.0),
        scale: [(); 2].map(|()| [-2, -1, 1, 2][random.usize(..4)]),
        number: random.u16(..),
    };
    (0..len).map(place).collect()
}

/// A program and an array of each kind.
struct Both<'a> {
    rig: &'a Rig,
    programs: (Program<Plain>, Program<Fetched>),
}

type Arrays = (VertexArray<Plain>, VertexArray<Fetched>);

impl<'a> Both<'a> {
    fn new(rig: &'a Rig) -> Outcome<Self> {
        let gl = &rig.gl;
        Ok(Self {
            rig,
            programs: (Program::new(gl, VERTEX, COPY)?, Program::new(gl, VERTEX, COPY)?),
        })
    }

    fn arrays(
        &self,
        mesh: impl BufferOf<Corner> + Copy,
        (plain, fetched): (&View<Place>, &View<FetchedPlace>),
        indices: Option<&IndexBuffer<u8>>,
    ) -> Outcome<Arrays> {
        let gl = &self.rig.gl;
        let teams: Vec<_> = (0..20_000).map(|team| Team { team: team as u8 }).collect();
        let teams = Buffer::new(gl, &teams)?;
        let (plain, fetched) =
            ((mesh, plain, &teams), (mesh, fetched, &teams.view::<FetchedTeam>()));
        Ok(match indices {
            Some(indices) => (
                VertexArray::indexed(gl, plain, indices)?,
                VertexArray::indexed(gl, fetched, indices)?,
            ),
            None => (VertexArray::new(gl, plain)?, VertexArray::new(gl, fetched)?),
        })
    }

    /// Gives the number of pixels that the draws cover. Both kinds may refuse them alike.
    #[track_caller]
    fn compare(&self, arrays: &Arrays, draws: &[Draw], as_list: bool) -> usize {
        // Without a flush between them, Zink mixes up the order of neighbouring instanced draws.
        let plain = self.rig.words(|| {
            draws.iter().try_for_each(|&draw| {
                unsafe { self.rig.glow.flush() };
                self.programs.0.bind().draw(&arrays.0, draw)
            })
        });
        let fetched = self.rig.words(|| {
            let pass = self.programs.1.bind();
            match as_list {
                true => pass.draw_many(&arrays.1, draws),
                false => draws.iter().try_for_each(|&draw| pass.draw(&arrays.1, draw)),
            }
        });
        match (plain, fetched) {
            (Ok(plain), Ok(fetched)) => {
                let difference =
                    plain.iter().zip(&fetched).find(|(plain, fetched)| plain != fetched);
                assert_eq!(difference, None, "{draws:?}, as a list: {as_list}");
                plain.iter().filter(|&&words| words != [0; 4]).count()
            }
            (plain, fetched) => {
                assert_eq!(
                    plain.err().map(|it| it.kind()),
                    fetched.err().map(|it| it.kind()),
                    "{draws:?}"
                );
                0
            }
        }
    }
}

fn random_draws(rig: &Rig) -> Outcome {
    use Primitive::*;
    let (gl, both, random) = (&rig.gl, Both::new(rig)?, &mut Rng::with_seed(17));
    let mesh = Buffer::new(gl, &corners(random, CORNERS))?;
    let records = Buffer::new(gl, &places(random, PLACES))?;
    // The second half has restarts, and the last tenth is spread over too many vertices to merge.
    let index = |at| match at {
        100.. if random.u8(..6) == 0 => u8::MAX,
        180.. => random.u8(..100),
        _ => random.u8(3..12),
    };
    let indices = IndexBuffer::new(gl, &(0..200).map(index).collect::<Vec<_>>())?;
    let views = (&records.view().skip(2), &records.view().skip(2));
    let mesh = &mesh.view::<Corner>().skip(1);
    let arrays = [both.arrays(mesh, views, None)?, both.arrays(mesh, views, Some(&indices))?];
    let primitives = [Points, Lines, LineStrip, LineLoop, Triangles, TriangleStrip, TriangleFan];
    let mut drawn = 0;
    for round in 0..280 {
        let is_indexed = random.bool();
        let draw = |random: &mut Rng| {
            let primitive = primitives[(round + usize::from(random.u8(..9) == 0)) % 7];
            let restarts = is_indexed && !matches!(primitive, Points | Lines | Triangles);
            let len = if random.u8(..12) == 0 { random.usize(12..70) } else { random.usize(1..12) };
            let first = random.usize(..if restarts { 200 - len } else { 100 - len });
            let start = 3 * random.usize(..40);
            let most = [4, 90, 90, 300, 1200][random.usize(..5)].min(5000 / len);
            Draw::new(primitive)
                .vertices(first..first + len)
                .base_vertex(random.usize(..3) * 7)
                .instances(start..start + random.usize(..most))
                .base_instance(random.usize(..2) * 50)
        };
        let mut draws = vec![draw(random)];
        for _ in 0..random.usize(..4) {
            let again = draws[draws.len() - 1].base_instance(random.usize(..99));
            draws.push(if random.bool() { again } else { draw(random) });
        }
        rig.platform.provoke_first(random.bool());
        unsafe {
            if random.bool() {
                rig.glow.enable(glow::CULL_FACE)
            } else {
                rig.glow.disable(glow::CULL_FACE)
            }
        }
        drawn +=
            usize::from(both.compare(&arrays[usize::from(is_indexed)], &draws, random.bool()) > 0);
    }
    assert!(drawn > 200, "{drawn}");
    Ok(())
}

/// An array keeps the indices of only so many meshes.
fn many_meshes_in_turn(rig: &Rig) -> Outcome {
    let (gl, both, random) = (&rig.gl, Both::new(rig)?, &mut Rng::with_seed(18));
    let mesh = Buffer::new(gl, &strip(random, 6))?;
    let records = Buffer::new(gl, &places(random, 80))?;
    let indices = IndexBuffer::new(gl, &(0..99).map(|_| random.u8(..6)).collect::<Vec<_>>())?;
    let arrays = both.arrays(&mesh, (&records.view(), &records.view()), Some(&indices))?;
    let draws = (0..80).chain(0..3).map(|first| Draw::triangles().vertices(first..first + 18));
    for draws in draws.collect::<Vec<_>>().chunks(10) {
        assert!(both.compare(&arrays, draws, false) > 0);
    }
    Ok(())
}

fn each_kind_of_write(rig: &Rig) -> Outcome {
    let (gl, both, random) = (&rig.gl, Both::new(rig)?, &mut Rng::with_seed(19));
    let mut mesh = Buffer::new(gl, &strip(random, 5))?;
    let mut indices = IndexBuffer::new(gl, &[0u8, 1, 2, 3])?;
    let mut buffer = Buffer::new(gl, &places(random, 100))?;
    let mut stream = Stream::new(gl)?;
    let mut streamed_mesh = Stream::new(gl)?;
    stream.write(&places(random, 100))?;
    streamed_mesh.write(&strip(random, 4))?;
    let arrays = [
        both.arrays(&mesh, (&buffer.view(), &buffer.view()), Some(&indices))?,
        both.arrays(&streamed_mesh, (&stream.view(), &stream.view()), None)?,
    ];
    let overwrite = |name, bytes: &[u8]| unsafe {
        rig.glow.bind_buffer(glow::COPY_WRITE_BUFFER, Some(name));
        rig.glow.buffer_sub_data_u8_slice(glow::COPY_WRITE_BUFFER, 0, bytes);
    };
    // The user's own writes come last, after the library has had the buffers to itself.
    for step in (0..36).map(|step| step % 12).chain([12, 13, 1, 12, 12, 13]) {
        let len = [70, 200, 3000, 7000][random.usize(..4)];
        match step {
            0 => buffer.write(&places(random, len))?,
            1 => buffer.update(buffer.len() - 30, &places(random, 30))?,
            2 => buffer.extend(&places(random, len))?,
            3 => buffer.truncate(80),
            4 => buffer.write(&places(random, buffer.len()))?,
            5 => mesh.update(1, &strip(random, 3)[1..])?,
            6 => mesh.write(&strip(random, 5 + len % 9))?,
            7 => indices.update(0, &[random.u8(3..5)])?,
            8 => stream.write(&places(random, len))?,
            9 => stream.write_iter(places(random, stream.len()))?,
            10 => stream.write_with(len, |room| room.copy_from_slice(&places(random, len)))?,
            11 => streamed_mesh.write(&strip(random, 4))?,
            12 => overwrite(buffer.glow_handle(), bytemuck::cast_slice(&places(random, 70))),
            _ => overwrite(mesh.glow_handle(), bytemuck::cast_slice(&strip(random, 5))),
        }
        let arrays = &arrays[usize::from((8..12).contains(&step))];
        assert!(both.compare(arrays, &[Draw::triangle_strip()], false) > 0, "step {step}");
    }
    Ok(())
}

fn meshes_from_built_views(rig: &Rig) -> Outcome {
    let (gl, both, random) = (&rig.gl, Both::new(rig)?, &mut Rng::with_seed(20));
    let records = Buffer::new(gl, &places(random, 300))?;
    // The last vertex lacks its mark.
    let bytes = Bytes::new(gl, &bytemuck::cast_slice(&strip(random, 7))[..7 * 12 - 4])?;
    let corner = || bytes.accessor(Component::F32, 2, 6).offset(12).stride(12);
    let marks = bytes.accessor(Component::U16, 1, 6).offset(2);
    let view = || View::<Corner>::builder(gl);
    let floats =
        Bytes::new(gl, bytemuck::cast_slice(&[0.0f32, 0.06, -0.05, 0.02, 0.07, -0.03, 0.04]))?;
    let overlapping = floats.accessor(Component::F32, 2, 6).stride(4);
    for mesh in [
        view().field("corner", corner()).field("mark", marks).build()?,
        view().field("corner", corner()).constant("mark", 9u32).build()?.skip(1),
        view().field("corner", overlapping).constant("mark", 9u32).build()?,
    ] {
        let arrays = both.arrays(&mesh, (&records.view(), &records.view()), None)?;
        assert!(both.compare(&arrays, &[Draw::triangle_strip().base_vertex(1)], false) > 0);
    }
    Ok(())
}
