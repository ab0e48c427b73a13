//! Applies seeded random sequences of every operation to a scene and to a brute-force model, and
//! compares what they select, what the shaders receive and what rays hit.

mod reference;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use glam::camera::rh::proj::{directx, opengl};
use glam::camera::rh::view::look_at_mat4;
use glam::{EulerRot, Mat4, Quat, Vec3};
use instancing_scene::{CullOptions, DrawOrder, Error, InstanceId, MeshId, Scene};

use super::{
    Fetched, Fragment, Inexact, PIXEL_COUNT, Padded, Plain, SceneProbe, TestRecord, Vertex,
    hash_matrix,
};
use crate::requirements::COMPUTE;
use crate::{Outcome, Rig};
use reference::{Camera, Instance, Level, Mesh};

crate::cases![small_scenes, plain_records, padded_records, fetched_records, inexact_records];

/// Scenes of this size upload by streaming on every context.
const SMALL_COUNT: usize = 120;
/// Scenes of this size also take the resident path, where the context and the record allow it.
const LARGE_COUNT: usize = 1300;

fn small_scenes(rig: &Rig) -> Outcome {
    let probe = SceneProbe::<Plain>::new(rig)?;
    for seed in 0..3 {
        assert_eq!(run_sequence(&probe, seed, SMALL_COUNT, 12)?, [true, false]);
    }
    Ok(())
}

fn plain_records(rig: &Rig) -> Outcome {
    run_large_sequence::<Plain>(rig, 10, true)
}

fn padded_records(rig: &Rig) -> Outcome {
    run_large_sequence::<Padded>(rig, 11, true)
}

fn fetched_records(rig: &Rig) -> Outcome {
    run_large_sequence::<Fetched>(rig, 12, true)
}

fn inexact_records(rig: &Rig) -> Outcome {
    run_large_sequence::<Inexact>(rig, 13, false)
}

fn run_large_sequence<I: TestRecord>(rig: &Rig, seed: u64, can_be_resident: bool) -> Outcome {
    let paths = run_sequence(&SceneProbe::<I>::new(rig)?, seed, LARGE_COUNT, 8)?;
    assert_eq!(paths, [true, can_be_resident && (COMPUTE.is_met)(rig)]);
    Ok(())
}

/// Returns whether any cull streamed, and whether any took the resident path.
fn run_sequence<I: TestRecord>(
    probe: &SceneProbe<'_, I>,
    seed: u64,
    instance_count: usize,
    round_count: usize,
) -> Outcome<[bool; 2]> {
    let mut model = Model::<I> {
        rng: Rng::with_seed(seed),
        scene: Scene::new(&probe.rig.gl).unwrap(),
        meshes: BTreeMap::new(),
        instances: BTreeMap::new(),
        removed_meshes: Vec::new(),
        removed_instances: Vec::new(),
        next_serial: 0,
        next_marker: 0,
    };
    let mut paths = [false; 2];
    (0..6).for_each(|_| model.add_mesh());
    for round in 0..round_count {
        // The dip makes the scene release its memory and grow again.
        let target_count =
            if round == round_count / 2 { instance_count / 10 } else { instance_count };
        while model.instances.len() < target_count {
            model.add_instance();
        }
        while model.instances.len() > target_count {
            model.remove_instance();
        }
        if round % 4 == 2 {
            model.update_instances();
        }
        (0..60).for_each(|_| model.apply_random_operation());
        model.check_ids();
        model.check_rays();
        // The overview has every instance in its frustum.
        for is_overview in [false, true] {
            let camera = model.create_camera(is_overview);
            paths[usize::from(model.check_cull(probe, &camera)?)] = true;
        }
    }
    Ok(paths)
}

struct Model<I> {
    rng: Rng,
    scene: Scene<Vertex, I>,
    meshes: BTreeMap<MeshId, Mesh>,
    instances: BTreeMap<InstanceId, Instance>,
    removed_meshes: Vec<MeshId>,
    removed_instances: Vec<InstanceId>,
    next_serial: u32,
    next_marker: u32,
}

fn random_vector(rng: &mut Rng, range: f32) -> Vec3 {
    Vec3::from([(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * range))
}

/// Translations are on a coarse grid, which makes equal sort keys common.
fn random_transform(rng: &mut Rng) -> Mat4 {
    let translation = (random_vector(rng, 1.0) * Vec3::new(10.0, 2.0, 10.0)).round() * 4.0;
    let mut random_rotation = || {
        let Vec3 { x, y, z } = random_vector(rng, 3.0);
        Quat::from_euler(EulerRot::XYZ, x, y, z)
    };
    let [outer, inner] = [random_rotation(), random_rotation()];
    let scale = random_vector(rng, 2.0).map(|factor| factor + 0.2f32.copysign(factor));
    let transform = Mat4::from_scale_rotation_translation(scale, outer, translation);
    match rng.u32(..40) {
        0 => transform * Mat4::from_translation(Vec3::NAN),
        // A scale after a rotation shears.
        1..15 => transform * Mat4::from_quat(inner),
        _ => transform,
    }
}

fn create_record<I: TestRecord>(instance: &Instance) -> I {
    I::new(instance.transform, instance.serial, instance.payload)
}

impl<I: TestRecord> Model<I> {
    fn choose_mesh(&mut self) -> MeshId {
        *self.rng.choice(self.meshes.keys()).unwrap()
    }

    fn choose_instance(&mut self) -> InstanceId {
        *self.rng.choice(self.instances.keys()).unwrap()
    }

    /// Each triangle has its own three vertices, and the triangles are in shuffled order.
    fn create_level(&mut self, min_distance: f32, triangle_count: u32, center: Vec3) -> Level {
        let vertices = (0..3 * triangle_count).map(|index| Vertex {
            position: center + random_vector(&mut self.rng, 1.0),
            corner: index % 3,
            marker: self.next_marker + index,
        });
        let vertices = vertices.collect();
        self.next_marker += 3 * triangle_count;
        let mut triangles: Vec<_> =
            (0..triangle_count).map(|it| [3 * it, 3 * it + 1, 3 * it + 2]).collect();
        self.rng.shuffle(&mut triangles);
        Level { min_distance, vertices, indices: triangles.concat() }
    }

    fn add_mesh(&mut self) {
        let center = if self.rng.u32(..3) == 0 { Vec3::new(6.0, -2.0, 3.0) } else { Vec3::ZERO };
        let triangle_count = [1, 2, 3, 4, 19][self.rng.usize(..5)];
        let level = self.create_level(0.0, triangle_count, center);
        let id = self.scene.add_mesh(&level.vertices, &level.indices).unwrap();
        assert!(self.meshes.insert(id, Mesh { levels: vec![level], margin: 0.0 }).is_none());
        for _ in 0..[0, 1, 2, 6][self.rng.usize(..4)] {
            self.add_lod(id);
        }
    }

    fn add_lod(&mut self, mesh: MeshId) {
        let min_distance = self.rng.u32(..30) as f32 * 4.0;
        let triangle_count = [0, 1, 1, 1, 2, 2, 2, 3][self.rng.usize(..8)];
        let center = self.meshes[&mesh].levels[0].vertices[0].position * (self.rng.f32() + 0.5);
        let level = self.create_level(min_distance, triangle_count, center);
        let result = self.scene.add_lod(mesh, min_distance, &level.vertices, &level.indices);
        let levels = &mut self.meshes.get_mut(&mesh).unwrap().levels;
        if levels.iter().any(|other| other.min_distance == min_distance) {
            std::assert_matches!(result, Err(Error::DuplicateLevel { .. }));
        } else {
            result.unwrap();
            levels.push(level);
        }
    }

    /// Fails while the mesh is in use, and then moves its instances to a new one.
    fn replace_mesh(&mut self) {
        let old_mesh = self.choose_mesh();
        self.add_mesh();
        let new_mesh = *self.meshes.keys().next_back().unwrap();
        for (&id, instance) in self.instances.iter_mut().filter(|(_, it)| it.mesh == old_mesh) {
            std::assert_matches!(self.scene.remove_mesh(old_mesh), Err(Error::MeshInUse { .. }));
            self.scene.set_mesh(id, new_mesh).unwrap();
            instance.mesh = new_mesh;
        }
        self.scene.remove_mesh(old_mesh).unwrap();
        self.meshes.remove(&old_mesh);
        self.removed_meshes.push(old_mesh);
    }

    fn add_instance(&mut self) {
        let instance = Instance {
            serial: self.next_serial,
            payload: self.rng.u8(..),
            transform: random_transform(&mut self.rng),
            mesh: self.choose_mesh(),
            material: 0,
            layers: 1,
            is_visible: true,
        };
        self.next_serial += 1;
        assert!(self.next_serial <= PIXEL_COUNT);
        let id = self.scene.add_instance(instance.mesh, create_record(&instance)).unwrap();
        assert!(self.instances.insert(id, instance).is_none());
    }

    fn remove_instance(&mut self) {
        let id = self.choose_instance();
        let expected = create_record(&self.instances.remove(&id).unwrap());
        assert_eq!(self.scene.remove_instance(id).unwrap(), expected);
        self.removed_instances.push(id);
    }

    fn update_instances(&mut self) {
        let mut unvisited: BTreeSet<_> = self.instances.keys().copied().collect();
        let seed = self.rng.u64(..);
        self.scene.update_instances(|id, record| {
            let instance = self.instances.get_mut(&id).unwrap();
            assert!(unvisited.remove(&id) && *record == create_record(instance));
            instance.transform =
                random_transform(&mut Rng::with_seed(seed ^ u64::from(instance.serial)));
            instance.payload = instance.payload.wrapping_add(1);
            *record = create_record(instance);
        });
        assert!(unvisited.is_empty());
    }

    /// The list may be empty, span several batches, and repeat an id.
    fn update_instances_by_id(&mut self) {
        let ids: Vec<_> = (0..self.rng.usize(..80)).map(|_| self.choose_instance()).collect();
        let mut positions = Vec::new();
        let result = self.scene.update_instances_by_id(&ids, |position, record| {
            let instance = self.instances.get_mut(&ids[position]).unwrap();
            assert_eq!(*record, create_record(instance));
            instance.transform = random_transform(&mut self.rng);
            *record = create_record(instance);
            positions.push(position);
        });
        result.unwrap();
        assert!(positions.into_iter().eq(0..ids.len()));
    }

    fn apply_random_operation(&mut self) {
        let (id, mesh) = (self.choose_instance(), self.choose_mesh());
        let Self { rng, scene, instances, meshes, .. } = self;
        let instance = instances.get_mut(&id).unwrap();
        match rng.u32(..100) {
            0 => self.replace_mesh(),
            1..3 => self.add_lod(mesh),
            3..5 => {
                let margin = rng.u32(..3) as f32;
                meshes.get_mut(&mesh).unwrap().margin = margin;
                scene.set_bounds_margin(mesh, margin).unwrap();
            }
            5..15 => {
                self.remove_instance();
                self.add_instance();
            }
            15..17 => self.update_instances_by_id(),
            17..22 => {
                instance.mesh = mesh;
                scene.set_mesh(id, mesh).unwrap();
            }
            22..40 => {
                instance.material = [0, 1, 7, u32::MAX][rng.usize(..4)];
                scene.set_material(id, instance.material).unwrap();
            }
            40..50 => {
                instance.layers = [0, 1, 2, 3, 1 << 31][rng.usize(..5)];
                scene.set_layers(id, instance.layers).unwrap();
            }
            50..58 => {
                instance.is_visible = rng.bool();
                scene.set_visible(id, instance.is_visible).unwrap();
            }
            choice => {
                instance.payload = rng.u8(..);
                instance.transform = match choice {
                    ..80 => random_transform(rng),
                    _ => Mat4::from_translation(Vec3::X * 4.0) * instance.transform,
                };
                let record = create_record(instance);
                if choice % 2 == 0 {
                    scene.set_instance(id, record).unwrap();
                } else {
                    // One batch of moves then has the instance twice.
                    scene.set_instance(id, I::new(random_transform(rng), 0, 0)).unwrap();
                    scene.update_instance(id, |stored| *stored = record).unwrap();
                }
            }
        }
    }

    fn check_ids(&mut self) {
        assert_eq!(self.scene.instance_count(), self.instances.len());
        for (&id, instance) in &self.instances {
            assert_eq!(self.scene.get_instance(id), Some(&create_record(instance)));
            assert_eq!(self.scene.get_mesh(id), Some(instance.mesh));
            assert_eq!(self.scene.get_material(id), Some(instance.material));
            assert_eq!(self.scene.get_layers(id), Some(instance.layers));
            assert_eq!(self.scene.is_visible(id), Some(instance.is_visible));
        }
        let listed = BTreeMap::from_iter(self.scene.instances().map(|(id, &record)| (id, record)));
        let expected = self.instances.iter().map(|(&id, instance)| (id, create_record(instance)));
        assert_eq!(listed, expected.collect());
        for &id in &self.removed_instances {
            assert_eq!(self.scene.get_instance(id), None);
            assert_eq!(self.scene.get_mesh(id), None);
            std::assert_matches!(self.scene.remove_instance(id), Err(Error::UnknownInstance(_)));
        }
        for &mesh in &self.removed_meshes {
            std::assert_matches!(self.scene.remove_mesh(mesh), Err(Error::UnknownMesh(_)));
        }
    }

    /// Most rays aim at a triangle, so that they hit something.
    fn check_rays(&mut self) {
        for _ in 0..6 {
            let id = self.choose_instance();
            let target = &self.instances[&id];
            let vertices = &self.meshes[&target.mesh].levels[0].vertices[..3];
            let centroid = vertices.iter().map(|vertex| vertex.position).sum::<Vec3>() / 3.0;
            let origin = random_vector(&mut self.rng, 50.0);
            let direction = (target.transform.transform_point3(centroid) - origin) * 0.37;
            let layers = [u32::MAX, u32::MAX, 1, 2][self.rng.usize(..4)];
            let hits = (self.instances.iter())
                .filter(|(_, instance)| instance.is_selectable(layers))
                .filter_map(|(&id, instance)| {
                    let hit = instance.cast_ray(&self.meshes[&instance.mesh], origin, direction)?;
                    Some((id, hit))
                });
            let expected = hits.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance));
            let actual = self.scene.cast_ray(origin.into(), direction.into(), layers);
            assert_eq!(
                actual.map(|hit| (hit.instance, hit.triangle_index)),
                expected.map(|(id, hit)| (id, hit.triangle_index))
            );
            if let Some((actual, (_, expected))) = actual.zip(expected) {
                assert!((f64::from(actual.distance) - expected.distance).abs() < 1e-4);
            }
        }
    }

    fn create_camera(&mut self, is_overview: bool) -> Camera {
        let rng = &mut self.rng;
        let (eye, target) = match is_overview {
            true => (Vec3::new(4.0, 120.0, 8.0), Vec3::ZERO),
            false => (random_vector(rng, 10.0).round() * 4.0, random_vector(rng, 20.0)),
        };
        let (fov, size, far) = if is_overview { (1.5, 90.0, 300.0) } else { (0.9, 15.0, 50.0) };
        let (projection, is_orthographic) = match rng.u32(..6) {
            0 => (opengl::orthographic(-size, size, -size, size, 1.0, far), true),
            1 => (directx::orthographic(-size, size, -size, size, far, 1.0), true),
            2 => (directx::perspective_infinite(fov, 1.5, 0.5), false),
            3 => (directx::perspective_infinite_reverse(fov, 1.5, 0.5), false),
            _ => (opengl::perspective(fov, 1.5, 0.5, far), false),
        };
        let orders = [DrawOrder::Unordered, DrawOrder::FrontToBack, DrawOrder::BackToFront];
        Camera {
            view_projection: projection * look_at_mat4(eye, target, Vec3::Y),
            eye,
            depth_axis: is_orthographic.then(|| (target - eye).normalize()),
            layers: if is_overview {
                u32::MAX
            } else {
                [u32::MAX, 1, 2, 1 << 31 | 1][rng.usize(..4)]
            },
            order: orders[rng.usize(..3)],
            lod_scale: [0.25, 0.5, 1.0, 2.0][rng.usize(..if is_overview { 2 } else { 4 })],
        }
    }

    /// Returns whether the cull took the resident path.
    fn check_cull(&mut self, probe: &SceneProbe<'_, I>, camera: &Camera) -> Outcome<bool> {
        let options =
            CullOptions::new(camera.view_projection.to_cols_array_2d(), camera.eye.into())
                .with_layers(camera.layers)
                .with_order(camera.order)
                .with_lod_scale(camera.lod_scale);
        let list = self.scene.cull_instances(&options).unwrap();
        let selected: BTreeSet<_> = list.instance_ids().collect();
        assert_eq!(selected.len(), list.instance_count());
        for (id, instance) in &self.instances {
            if let Some(expected) = instance.is_in_view(&self.meshes[&instance.mesh], camera) {
                assert_eq!(selected.contains(id), expected, "{instance:?} in {camera:?}");
            }
        }

        let drawn: Vec<_> = list.instance_ids().map(|id| &self.instances[&id]).collect();
        let expected = list.instance_ids().zip(drawn.iter().map(|it| create_record::<I>(it)));
        assert!(list.instances().map(|(id, &record)| (id, record)).eq(expected));
        let mut materials: Vec<_> = drawn.iter().map(|instance| instance.material).collect();
        materials.dedup();
        assert!(list.batches().map(|batch| batch.material()).eq(materials.iter().copied()));
        match camera.order {
            DrawOrder::Unordered => assert!(materials.is_sorted_by(|a, b| a < b)),
            _ => assert!(drawn.is_sorted_by(|a, b| camera.is_in_order(a, b)), "{camera:?}"),
        }

        // First each instance has its own pixel. Then they share pixels, which shows their order.
        for (pixel_count, by_batch) in [(PIXEL_COUNT, true), (drawn.len() as u32 / 3 + 1, false)] {
            let mut expected = vec![None; PIXEL_COUNT as usize];
            for instance in &drawn {
                let level = instance.select_level(&self.meshes[&instance.mesh], camera);
                expected[(instance.serial % pixel_count) as usize] = Some(Fragment {
                    serial: instance.serial,
                    payload: instance.payload.into(),
                    model_hash: hash_matrix(&instance.transform),
                    marker: level.vertices[*level.indices.last().unwrap() as usize].marker,
                    material: if by_batch { instance.material } else { 0 },
                });
            }
            let actual = probe.read_fragments(&list, pixel_count, by_batch)?;
            assert_eq!(actual.iter().zip(&expected).find(|(a, b)| a != b), None);
        }
        Ok(list.uploaded_bytes() != list.instance_count() * size_of::<I>())
    }
}
