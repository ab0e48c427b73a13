//! The meshes, instances, motion and camera of each scene workload. All are seeded.

use std::collections::HashMap;

use fastrand::Rng;
use glam::camera::rh::{proj::opengl::perspective, view::look_at_mat4};
use glam::{EulerRot, Mat4, Quat, Vec3, Vec4, vec3};
use instancing_core::VertexLayout;
use instancing_scene::{SceneInstance, SceneVertex};

/// The distance from which each level of detail is used. They have 128, 32 and 8 triangles.
pub const LOD_DISTANCES: [f32; 3] = [0.0, 60.0, 200.0];
/// The side of the square that a plane has for each instance.
const SPACING: f32 = 4.0;
pub const VERTICAL_FOV_DEGREES: f32 = 60.0;
pub const ASPECT_RATIO: f32 = 16.0 / 9.0;
pub const NEAR_DISTANCE: f32 = 1.0;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    pub albedo: Vec3,
}

/// 80 bytes.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
pub struct Rock {
    pub model: Mat4,
    pub tint: Vec4,
}

/// [`Rock`], fetched from a texture.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
#[layout(fetch)]
pub struct FetchedRock {
    model: Mat4,
    tint: Vec4,
}

impl SceneInstance for FetchedRock {
    fn transform(&self) -> [[f32; 4]; 4] {
        self.model.to_cols_array_2d()
    }
}

impl SceneVertex for Vertex {
    fn position(&self) -> [f32; 3] {
        self.position.into()
    }
}

impl SceneInstance for Rock {
    fn transform(&self) -> [[f32; 4]; 4] {
        self.model.to_cols_array_2d()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Distribution {
    /// Uniform over a square.
    Plane,
    /// Uniform in a cube.
    Volume,
    /// 64 dense clusters on the plane.
    Clusters,
    /// `Plane`, with one instance in 100 scaled by up to 50.
    MixedSizes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Static,
    /// This fraction of the instances, chosen anew in each frame, moves by up to 1 unit on each
    /// horizontal axis.
    Walk(f32),
    /// This fraction jumps to a random position.
    Teleport(f32),
    /// Every instance moves with its own velocity.
    All,
}

#[derive(Clone, Copy)]
pub struct Workload {
    pub instance_count: usize,
    pub mesh_count: usize,
    pub distribution: Distribution,
    pub motion: Motion,
    /// Whether a scene gets one call for each moved instance, instead of one for all.
    pub has_single_updates: bool,
    /// Whether the camera sees the whole plane from above, instead of a part from its center.
    pub is_all_visible: bool,
    /// Whether instances are drawn back to front.
    pub is_sorted: bool,
}

/// The static plane of 102,400 instances, of which about 23,000 are visible.
pub const MEDIUM: Workload = Workload {
    instance_count: 102_400,
    mesh_count: 256,
    distribution: Distribution::Plane,
    motion: Motion::Static,
    has_single_updates: false,
    is_all_visible: false,
    is_sorted: false,
};
/// The same density and view, with ten times the instances.
pub const LARGE: Workload = Workload { instance_count: 1_024_000, ..MEDIUM };

pub const MAIN_ROWS: &[(&str, Workload)] = &[
    ("1,024,000 static", LARGE),
    ("1,024,000, 1% moved", Workload { motion: Motion::Walk(0.01), ..LARGE }),
    ("102,400, 1% moved", Workload { motion: Motion::Walk(0.01), ..MEDIUM }),
    ("102,400, all moved", Workload { motion: Motion::All, ..MEDIUM }),
    ("102,400, all visible", Workload { is_all_visible: true, ..MEDIUM }),
];

pub struct Camera {
    pub eye: Vec3,
    pub target: Vec3,
    pub far_distance: f32,
    pub view_projection: Mat4,
}

pub struct MeshLevel {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

fn generate_signed(random: &mut Rng) -> f32 {
    random.f32() * 2.0 - 1.0
}

impl Workload {
    fn get_half_side(self) -> f32 {
        (self.instance_count as f32).sqrt() * SPACING / 2.0
    }

    fn generate_position(self, random: &mut Rng) -> Vec3 {
        let point = Vec3::from(std::array::from_fn(|_| generate_signed(random)));
        let horizontal_extent = vec3(1.0, 0.0, 1.0) * self.get_half_side();
        match self.distribution {
            Distribution::Plane | Distribution::MixedSizes => point * (horizontal_extent + Vec3::Y),
            Distribution::Volume => point * self.get_half_side() / 2.0,
            Distribution::Clusters => {
                let mut cluster = Rng::with_seed(random.u64(..64));
                let center =
                    vec3(generate_signed(&mut cluster), 0.0, generate_signed(&mut cluster));
                (center + point * random.f32() / 20.0) * horizontal_extent
            }
        }
    }

    /// Returns a mesh index and a record.
    pub fn generate_instance(self, random: &mut Rng) -> (usize, Rock) {
        let [yaw, pitch, roll] = [(); 3].map(|()| random.f32() * std::f32::consts::TAU);
        let is_large = self.distribution == Distribution::MixedSizes && random.u32(..100) == 0;
        let scale = 0.6 + random.f32() * if is_large { 50.0 } else { 1.0 };
        let rotation = Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll);
        let model = Mat4::from_scale_rotation_translation(
            Vec3::splat(scale),
            rotation,
            self.generate_position(random),
        );
        let tint = vec3(random.f32(), random.f32(), random.f32()).extend(1.0);
        (random.u32(..self.mesh_count as u32) as usize, Rock { model, tint })
    }

    /// The order is unrelated to position and mesh.
    pub fn generate_instances(self) -> impl Iterator<Item = (usize, Rock)> {
        let mut random = Rng::with_seed(1);
        (0..self.instance_count).map(move |_| self.generate_instance(&mut random))
    }

    /// Fills `moves` with the index and move of each instance that moves singly in this frame. If they
    /// were applied as they are generated, the generator would keep their cache misses from overlapping.
    pub fn generate_moves(self, frame_index: u32, moves: &mut Vec<(usize, Move)>) {
        let fraction = match self.motion {
            Motion::Walk(fraction) | Motion::Teleport(fraction) => fraction,
            Motion::Static | Motion::All => 0.0,
        };
        let mut random = Rng::with_seed(frame_index.into());
        moves.clear();
        moves.resize_with((self.instance_count as f32 * fraction).round() as usize, || {
            let index = random.u32(..self.instance_count as u32) as usize;
            let movement = match self.motion {
                Motion::Teleport(_) => Move::To(self.generate_position(&mut random)),
                _ => {
                    Move::By(vec3(generate_signed(&mut random), 0.0, generate_signed(&mut random)))
                }
            };
            (index, movement)
        });
    }

    /// The camera moves and turns in every frame.
    pub fn get_camera(self, frame_index: u32) -> Camera {
        let sway = (frame_index as f32 / 40.0).sin();
        let (eye, target, far_distance) = if self.is_all_visible {
            let height = 2.2 * self.get_half_side();
            (vec3(sway, height, height / 50.0), Vec3::ZERO, 2.0 * height)
        } else {
            (vec3(sway * 5.0, 20.0, 0.0), vec3(sway * 10.0, 5.0, -100.0), 598.0)
        };
        let projection = perspective(
            VERTICAL_FOV_DEGREES.to_radians(),
            ASPECT_RATIO,
            NEAR_DISTANCE,
            far_distance,
        );
        Camera {
            eye,
            target,
            far_distance,
            view_projection: projection * look_at_mat4(eye, target, Vec3::Y),
        }
    }
}

/// A change of one instance's translation.
#[derive(Clone, Copy)]
pub enum Move {
    By(Vec3),
    To(Vec3),
}

impl Rock {
    #[inline]
    pub fn apply_move(&mut self, movement: Move) {
        self.model.w_axis = match movement {
            Move::By(offset) => self.model.w_axis + offset.extend(0.0),
            Move::To(position) => position.extend(1.0),
        };
    }

    /// The step of [`Motion::All`]. The tint sets the direction.
    #[inline]
    pub fn advance_position(&mut self, frame_index: u32) {
        let speed = get_common_speed(frame_index);
        self.model.w_axis += (self.tint - 0.5) * Vec4::new(speed, 0.0, speed, 0.0);
    }
}

/// The speed of [`Motion::All`], which reverses every 256 frames.
pub fn get_common_speed(frame_index: u32) -> f32 {
    if frame_index & 256 == 0 { 0.2 } else { -0.2 }
}

/// A subdivided octahedron with random radii of at most 1, finest level first.
pub fn generate_mesh(mesh_index: usize) -> [MeshLevel; 3] {
    let mut random = Rng::with_seed(mesh_index as u64);
    let mut create_vertex = |direction: Vec3| {
        let radius = 0.7 + 0.3 * random.f32();
        Vertex {
            position: direction.normalize() * radius,
            albedo: Vec3::splat(0.7 + 0.3 * direction.normalize().y),
        }
    };
    let mut vertices =
        [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z].map(&mut create_vertex).to_vec();
    let mut indices = vec![0, 1, 2, 1, 3, 2, 3, 4, 2, 4, 0, 2, 1, 0, 5, 3, 1, 5, 4, 3, 5, 0, 4, 5];
    let mut levels = [0, 1, 2].map(|subdivision_count| {
        if subdivision_count > 0 {
            let mut midpoints = HashMap::new();
            let mut split_edge = |start: u32, end: u32| {
                *midpoints.entry((start.min(end), start.max(end))).or_insert_with(|| {
                    vertices.push(create_vertex(
                        vertices[start as usize].position + vertices[end as usize].position,
                    ));
                    vertices.len() as u32 - 1
                })
            };
            let split_triangle = |&[a, b, c]: &[u32; 3]| {
                let [ab, bc, ca] = [split_edge(a, b), split_edge(b, c), split_edge(c, a)];
                [a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca]
            };
            indices = indices.as_chunks().0.iter().flat_map(split_triangle).collect();
        }
        MeshLevel { vertices: vertices.clone(), indices: indices.clone() }
    });
    levels.reverse();
    levels
}
