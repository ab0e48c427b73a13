//! An asteroid belt: lit, tumbling rocks in one draw call, with a streamed matrix for each and a
//! tint for every four.

mod belt;

use anyhow::Result;
use clap::Parser;
use glam::{Mat4, Vec3};
use instancing_core::glsl::Headers;
use instancing_core::{
    Block, Buffer, Context, Draw, IndexBuffer, Program, Shaders, Stream, UniformBlock, VertexArray,
    VertexLayout,
};

#[derive(VertexLayout)]
struct Asteroid {
    position: Vec3,
    normal: Vec3,
    #[per_instance]
    model: Mat4,
    #[divisor(4)]
    #[normalized]
    tint: [u8; 4],
}

/// All four shaders read this.
#[derive(Default, UniformBlock)]
struct Camera {
    view_projection: Mat4,
    sun: Vec3,
}

/// One triangle that covers the screen, for the planet and the stars.
#[derive(Clone, Copy, VertexLayout)]
struct Backdrop {
    corner: [f32; 2],
}

/// An asteroid belt in one draw call. Drag to orbit, and press Esc to quit.
#[derive(Parser)]
#[command(name = "asteroids")]
struct Args {
    /// The number of rocks
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(..=8_000_000))]
    count: u32,
    #[command(flatten)]
    output: stage::Output,
}

fn main() {
    let args = Args::parse();
    args.output.show("asteroids", |gl| scene(gl, args.count as usize));
}

fn scene(gl: &Context, count: usize) -> Result<stage::Scene> {
    let mut random = fastrand::Rng::with_seed(7);
    let corners = belt::rock(&mut random)
        .map(|position| AsteroidPerVertex { position, normal: position.normalize() });
    let orbits: Vec<_> = (0..count).map(|_| belt::Orbit::new(&mut random)).collect();
    let tints: Vec<_> = (0..count.div_ceil(4))
        .map(|_| AsteroidPer4Instances { tint: belt::tint(&mut random) })
        .collect();

    let (mesh, indices) =
        (Buffer::new(gl, &corners)?, IndexBuffer::new(gl, belt::FACES.as_flattened())?);
    let mut models = Stream::new(gl)?;
    let rocks = VertexArray::<Asteroid>::indexed(
        gl,
        (&mesh, &models, &Buffer::new(gl, &tints)?),
        &indices,
    )?;
    let shaders = |vertex, fragment| {
        Shaders::new(vertex, fragment).headers(Headers::new().add_block::<Camera>("camera.glsl"))
    };
    let program = Program::<Asteroid>::link(
        gl,
        &shaders(include_str!("rock.vert"), include_str!("rock.frag")),
    )?;

    let screen = Buffer::new(
        gl,
        &[[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|corner| Backdrop { corner }),
    )?;
    let screen = VertexArray::<Backdrop>::new(gl, &screen)?;
    let sky = Program::<Backdrop>::link(
        gl,
        &shaders(include_str!("sky.vert"), include_str!("sky.frag")),
    )?;

    let sun = Vec3::new(-0.78, 0.3, 0.55).normalize();
    let mut camera = Block::new(gl, &Camera::default())?;
    program.attach("Camera", &camera)?;
    sky.attach("Camera", &camera)?;
    // SAFETY: the context is current.
    unsafe { gl::Enable(gl::CULL_FACE) };

    Ok(Box::new(move |frame| {
        let view_projection =
            frame.camera(Vec3::new(0.35, -0.1, 0.0), 4.1, 0.2) * Mat4::from_rotation_z(0.2);
        camera.write(&Camera { view_projection, sun })?;
        models.write_iter(
            orbits.iter().map(|orbit| AsteroidPerInstance { model: orbit.at(frame.seconds) }),
        )?;
        program.bind().draw(&rocks, Draw::triangles())?;
        Ok(sky.bind().draw(&screen, Draw::triangles())?)
    }))
}
