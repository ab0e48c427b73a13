//! Large and degenerate scenes, on one context. Growth is measured in allocated bytes and in calls
//! of `position` and `transform`, never in time. The suite's cases check what the shaders receive.

mod memory;
mod rays;
mod selection;

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use glam::camera::rh::proj::opengl;
use glam::{Mat4, Vec3};
use instancing_core::{Context, VertexLayout};
use instancing_scene::{CullOptions, InstanceId, MeshId, Scene, SceneInstance, SceneVertex};

thread_local! {
    /// The calls of `position` and `transform`.
    static ACCESS_COUNT: Cell<usize> = const { Cell::new(0) };
}

fn count_accesses(operation: impl FnOnce()) -> usize {
    ACCESS_COUNT.set(0);
    operation();
    ACCESS_COUNT.get()
}

#[derive(Clone, Copy, VertexLayout)]
struct Vertex {
    position: Vec3,
}

impl SceneVertex for Vertex {
    fn position(&self) -> [f32; 3] {
        ACCESS_COUNT.set(ACCESS_COUNT.get() + 1);
        self.position.into()
    }
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Record {
    model: Mat4,
}

impl Record {
    fn at(position: Vec3) -> Self {
        Self { model: Mat4::from_translation(position) }
    }
}

impl SceneInstance for Record {
    fn transform(&self) -> [[f32; 4]; 4] {
        ACCESS_COUNT.set(ACCESS_COUNT.get() + 1);
        self.model.to_cols_array_2d()
    }
}

type TestScene = Scene<Vertex, Record>;

/// Runs one test at a time, because the `gl` crate's function pointers are process-wide.
fn with_context(test: impl FnOnce(&Context)) {
    static LOCK: Mutex<()> = Mutex::new(());
    let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let (_display, gl) = stage::headless().unwrap();
    test(&gl);
}

/// Adds a square of side 0.5 in the plane z = 0. Triangle 0 is below the diagonal x = y.
fn add_square(scene: &mut TestScene) -> MeshId {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    let vertices = corners.map(|(x, y)| Vertex { position: Vec3::new(x, y, 0.0) * 0.25 });
    scene.add_mesh(&vertices, &[0, 1, 2, 0, 2, 3]).unwrap()
}

fn create_scene(gl: &Context) -> (TestScene, MeshId) {
    let mut scene = Scene::new(gl).unwrap();
    let mesh = add_square(&mut scene);
    (scene, mesh)
}

fn add_instances(
    scene: &mut TestScene,
    mesh: MeshId,
    positions: impl Iterator<Item = Vec3>,
) -> Vec<InstanceId> {
    positions.map(|position| scene.add_instance(mesh, Record::at(position)).unwrap()).collect()
}

/// The integer points of a square in the plane z = 0, row by row.
fn generate_grid(side: u32) -> impl Iterator<Item = Vec3> + Clone {
    (0..side * side).map(move |index| Vec3::new((index % side) as f32, (index / side) as f32, 0.0))
}

/// Looks along -z at the points of `generate_grid(side)`.
fn create_camera(side: u32) -> CullOptions {
    let end = side as f32 - 0.5;
    let projection = opengl::orthographic(-0.5, end, -0.5, end, -10.0, 10.0);
    CullOptions::new(projection.to_cols_array_2d(), [0.0, 0.0, 10.0])
}

fn count_visible(scene: &mut TestScene, options: &CullOptions) -> usize {
    scene.cull_instances(options).unwrap().instance_count()
}

fn pick_instance(scene: &TestScene, point: Vec3) -> Option<InstanceId> {
    scene.cast_ray(point.with_z(5.0).into(), [0.0, 0.0, -1.0], u32::MAX).map(|hit| hit.instance)
}
