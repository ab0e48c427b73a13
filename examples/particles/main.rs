//! Half a million particles flow along a strange attractor. One compute shader moves them, culls
//! them and sorts them into two levels of detail. The CPU never learns how many are drawn.

use glam::{Mat4, Vec3};
use instancing_core::glsl::Headers;
use instancing_core::{
    Block, Buffer, CountedDraws, Draw, IndexBuffer, Program, Shaders, UniformBlock, VertexArray,
    VertexLayout,
};

#[derive(Clone, Copy, VertexLayout)]
struct Corner {
    corner: Vec3,
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Particle {
    position: Vec3,
    #[normalized]
    tint: [u8; 3],
}

#[derive(Default, UniformBlock)]
struct World {
    view_projection: Mat4,
    steps: i32,
}

const COUNT: usize = 500_000;
/// The most that are drawn as solids.
const NEAR: usize = 50_000;
const STEPS_A_SECOND: f32 = 60.0;

const VERTEX: &str = "
    #pragma vertex_layout
    #include <world.glsl>
    out vec3 shade;
    void main() {
        gl_Position = view_projection * vec4(position + corner * 0.003, 1);
        shade = tint * (1.0 + dot(corner, vec3(0.2, 0.5, 0.3))) * (1.0 - smoothstep(2.0, 7.0, gl_Position.w));
    }
";
const FRAGMENT: &str = "in vec3 shade; out vec4 color; void main() { color = vec4(shade, 1); }";

fn main() {
    stage::run_on(
        stage::Profile::Compute,
        "particles",
        "Particles moved, culled and counted on the GPU",
        |gl| {
            let mut random = fastrand::Rng::with_seed(1);
            let mut particle = || Particle {
                position: Vec3::from_array([(); 3].map(|()| random.f32() - 0.5)),
                tint: [0; 3],
            };
            let particles = Buffer::new(gl, &Vec::from_iter((0..COUNT).map(|_| particle())))?;
            let seen = Buffer::<Particle>::zeroed(gl, NEAR + COUNT)?;

            // An octahedron for the near ones, and a point at its middle for the others.
            let corners = [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z, Vec3::ZERO];
            let corners = Buffer::new(gl, &corners.map(|corner| Corner { corner }))?;
            let indices =
                [0_u16, 1, 2, 2, 1, 3, 3, 1, 5, 5, 1, 0, 2, 4, 0, 3, 4, 2, 5, 4, 3, 0, 4, 5, 6];
            let swarm =
                VertexArray::indexed(gl, (&corners, &seen), &IndexBuffer::new(gl, &indices)?)?;
            let near = Draw::triangles().vertices(0..24).instances(0..NEAR);
            let far = Draw::points().vertices(24..25).instances(NEAR..NEAR + COUNT);
            let mut visible = CountedDraws::new(gl, &[near, far])?;

            let headers = Headers::new()
                .add_block::<World>("world.glsl")
                .add_storage::<Particle>("particles.glsl", "particles")
                .add_storage::<Particle>("seen.glsl", "seen")
                .add_counter("visible.glsl", "visible");
            let flow = Program::compute(
                gl,
                &Shaders::compute(include_str!("flow.comp")).headers(headers.clone()),
            )?;
            let program = Program::<(Corner, Particle)>::link(
                gl,
                &Shaders::new(VERTEX, FRAGMENT).headers(headers),
            )?;
            let mut world = Block::new(gl, &World::default())?;
            flow.attach("World", &world)?;
            flow.attach("particles", &particles)?;
            flow.attach("seen", &seen)?;
            flow.attach("visible", &visible)?;
            program.attach("World", &world)?;

            // The first frame takes many steps, to let the particles settle.
            let mut steps_taken = -500;
            Ok(Box::new(move |frame| {
                let steps = (frame.seconds * STEPS_A_SECOND) as i32 - steps_taken;
                steps_taken += steps;
                let view_projection = frame.camera(Vec3::new(0.0, 0.6, 0.0), 3.7, 0.45);
                world.write(&World { view_projection, steps: steps.min(1000) })?;
                visible.clear()?;
                flow.bind().dispatch_invocations([COUNT, 1, 1])?;
                Ok(program.bind().draw_counted(&swarm, &visible)?)
            }))
        },
    );
}
