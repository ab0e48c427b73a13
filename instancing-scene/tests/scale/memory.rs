//! Memory follows the live content, and a steady frame does not allocate.

use allocation_counter::measure;
use fastrand::Rng;
use instancing_core::Program;
use instancing_scene::DrawOrder;

use super::*;

/// What an empty scene may keep, in first pages and small scratch buffers.
const EMPTY_SCENE_BYTES: i64 = 400_000;

fn random_point(rng: &mut Rng, side: u32) -> Vec3 {
    Vec3::new(rng.u32(..side) as f32, rng.u32(..side) as f32, 0.0)
}

#[test]
fn an_instance_takes_at_most_64_bytes_beyond_its_record() {
    with_context(|gl| {
        for (side, is_coincident) in [(257, false), (316, false), (1000, false), (1000, true)] {
            let (mut scene, mesh) = create_scene(gl);
            let info = measure(|| {
                let positions =
                    generate_grid(side).map(|it| if is_coincident { -Vec3::ONE } else { it });
                add_instances(&mut scene, mesh, positions);
                (0..2).for_each(|_| _ = count_visible(&mut scene, &create_camera(side / 8)));
            });
            let bytes = info.bytes_current as usize / scene.instance_count() - size_of::<Record>();
            assert!(bytes <= 64, "{bytes} bytes with side {side}, coincident: {is_coincident}");
        }
    });
}

#[test]
fn a_million_rounds_of_churn_leave_memory_flat() {
    with_context(|gl| {
        let (mut scene, mesh) = create_scene(gl);
        let mut ids = add_instances(&mut scene, mesh, generate_grid(70));
        let mut rng = Rng::with_seed(1);
        let mut run_rounds = |rounds: std::ops::Range<u32>| {
            for round in rounds {
                // New instances drift away from the old ones, and each has a new material.
                let position = random_point(&mut rng, 70) + Vec3::X * (round / 100) as f32;
                let index = rng.usize(..ids.len());
                scene.remove_instance(ids[index]).unwrap();
                ids[index] = scene.add_instance(mesh, Record::at(position)).unwrap();
                scene.set_material(ids[index], round).unwrap();
                if round % 100 == 0 {
                    let temporary_mesh = add_square(&mut scene);
                    count_visible(&mut scene, &create_camera(10));
                    scene.remove_mesh(temporary_mesh).unwrap();
                }
            }
        };
        run_rounds(0..100_000);
        let growth = measure(|| run_rounds(100_000..1_100_000)).bytes_current;
        assert!(growth < 100_000, "{growth} bytes");
    });
}

#[test]
fn removal_releases_memory() {
    with_context(|gl| {
        let mut scene = TestScene::new(gl).unwrap();
        let (mut meshes, mut ids) = (Vec::with_capacity(2000), Vec::with_capacity(250_000));
        let peak_bytes = measure(|| {
            let vertices = [Vertex { position: Vec3::ZERO }; 300];
            let indices = Vec::from_iter(0..300);
            meshes.extend((0..2000).map(|_| scene.add_mesh(&vertices, &indices).unwrap()));
            for (position, material) in generate_grid(500).zip(0..) {
                ids.push(
                    scene
                        .add_instance(meshes[material as usize % 2000], Record::at(position))
                        .unwrap(),
                );
                scene.set_material(ids[material as usize], material % 20_000).unwrap();
            }
            let options = create_camera(500).with_order(DrawOrder::BackToFront);
            (0..2).for_each(|_| assert_eq!(count_visible(&mut scene, &options), 250_000));
        });
        let mut bytes = peak_bytes.bytes_current;
        Rng::with_seed(1).shuffle(&mut ids);
        bytes +=
            measure(|| ids[2500..].iter().for_each(|&id| _ = scene.remove_instance(id).unwrap()))
                .bytes_current;
        assert!(bytes < peak_bytes.bytes_current / 3, "{bytes} of {peak_bytes:?}");
        bytes += measure(|| {
            ids[..2500].iter().for_each(|&id| _ = scene.remove_instance(id).unwrap());
            meshes.iter().for_each(|&mesh| scene.remove_mesh(mesh).unwrap());
        })
        .bytes_current;
        assert!(bytes < EMPTY_SCENE_BYTES, "{bytes} bytes");
    });
}

#[test]
fn steady_frames_do_not_allocate() {
    with_context(|gl| {
        let vertex_shader =
            "#pragma vertex_layout\nvoid main() { gl_Position = model * vec4(position, 1); }";
        let program = Program::new(gl, vertex_shader, "void main() {}").unwrap();
        let (mut scene, mesh) = create_scene(gl);
        let mut ids = add_instances(&mut scene, mesh, generate_grid(200));
        let mut rng = Rng::with_seed(1);
        let mut run_frame = |frame: u32| {
            for _ in 0..1000 {
                let record = Record::at(random_point(&mut rng, 200));
                scene.set_instance(ids[rng.usize(..ids.len())], record).unwrap();
            }
            let raise_record = |_, record: &mut Record| record.model.w_axis.z = 1.0;
            scene.update_instances_by_id(&ids[..100], raise_record).unwrap();
            let index = rng.usize(..ids.len());
            let record = scene.remove_instance(ids[index]).unwrap();
            ids[index] = scene.add_instance(mesh, record).unwrap();
            scene.set_visible(ids[0], frame.is_multiple_of(2)).unwrap();
            if frame.is_multiple_of(4) {
                scene.update_instances(|_, record| record.model.w_axis.z = frame as f32 % 3.0);
            }
            // The warm-up frames see slightly more than any later one.
            let camera = create_camera(if frame < 8 { 50 } else { 45 });
            for order in [DrawOrder::Unordered, DrawOrder::BackToFront] {
                let list = scene.cull_instances(&camera.with_order(order)).unwrap();
                list.draw_all(&program.bind()).unwrap();
                // A stream grows, which allocates, if the driver falls behind.
                // SAFETY: the context is current.
                unsafe { gl::Finish() };
            }
            pick_instance(&scene, Vec3::ONE);
        };
        (0..8).for_each(&mut run_frame);
        assert_eq!(measure(|| (8..150).for_each(&mut run_frame)).count_total, 0);
    });
}

/// Moves leave a tree in a volume with more inner nodes than one on a plane.
#[test]
fn random_moves_in_a_volume_do_not_allocate() {
    with_context(|gl| {
        let mut rng = Rng::with_seed(3);
        let generate_point = |rng: &mut Rng| Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 158.0;
        let (mut scene, mesh) = create_scene(gl);
        let ids = add_instances(&mut scene, mesh, (0..100_000).map(|_| generate_point(&mut rng)));
        let info = measure(|| {
            for _ in 0..700_000 {
                let id = ids[rng.usize(..ids.len())];
                scene.set_instance(id, Record::at(generate_point(&mut rng))).unwrap();
            }
        });
        assert_eq!(info.count_total, 0);
    });
}

#[test]
fn allocation_is_proportional_to_the_counts_of_meshes_and_materials() {
    with_context(|gl| {
        let [small, large] = [(1000, 100), (10_000, 1000)].map(|(mesh_count, material_count)| {
            let mut scene = TestScene::new(gl).unwrap();
            let mut build_and_cull = || {
                for (index, position) in (0..mesh_count).zip(generate_grid(100)) {
                    let mesh = add_square(&mut scene);
                    let id = scene.add_instance(mesh, Record::at(position)).unwrap();
                    scene.set_material(id, index % material_count).unwrap();
                    scene.set_bounds_margin(mesh, 0.1).unwrap();
                }
                let list = scene.cull_instances(&create_camera(100)).unwrap();
                assert_eq!(list.instance_count(), mesh_count as usize);
                assert!(list.batches().map(|batch| batch.material()).eq(0..material_count));
            };
            let mut access_count = 0;
            let bytes = measure(|| access_count = count_accesses(&mut build_and_cull)).bytes_total;
            (bytes as usize, access_count)
        });
        // Doubling can make a capacity 16 times larger for 10 times the length.
        assert!(large.0 <= 16 * small.0 && large.1 <= 11 * small.1, "{small:?}, {large:?}");
    });
}
