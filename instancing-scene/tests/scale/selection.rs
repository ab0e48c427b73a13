//! Culling in degenerate scenes, and after a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use instancing_scene::DrawOrder;

use super::*;

#[test]
fn outliers_and_a_million_coincident_instances_affect_no_other() {
    with_context(|gl| {
        let (mut scene, mesh) = create_scene(gl);
        let huge =
            Record { model: Mat4::from_translation(-Vec3::Z) * Mat4::from_scale(Vec3::splat(1e7)) };
        let huge_id = scene.add_instance(mesh, huge).unwrap();
        add_instances(&mut scene, mesh, (1..9).map(|index| Vec3::splat(10f32.powi(4 * index))));
        add_instances(
            &mut scene,
            mesh,
            std::iter::repeat_n(Vec3::new(-50.0, -50.0, 0.0), 1_000_000),
        );
        let ids = add_instances(&mut scene, mesh, generate_grid(300));

        let access_count = count_accesses(|| {
            assert_eq!(count_visible(&mut scene, &create_camera(20)), 20 * 20 + 1);
            assert_eq!(pick_instance(&scene, Vec3::new(7.0, 2.0, 0.0)), Some(ids[607]));
            assert_eq!(pick_instance(&scene, Vec3::new(7.5, 2.5, 0.0)), Some(huge_id));
        });
        assert!(access_count < 100, "{access_count}");

        let overview = opengl::orthographic(-60.0, -40.0, -60.0, -40.0, -10.0, 10.0);
        let options = CullOptions::new(overview.to_cols_array_2d(), [0.0; 3]);
        let list = scene.cull_instances(&options.with_order(DrawOrder::BackToFront)).unwrap();
        assert_eq!((list.instance_count(), list.instance_ids().next()), (1_000_001, Some(huge_id)));
    });
}

#[test]
fn a_frame_reads_only_the_records_that_moved() {
    with_context(|gl| {
        for side in [100, 316] {
            let (mut scene, mesh) = create_scene(gl);
            let ids = add_instances(&mut scene, mesh, generate_grid(side));
            let access_count = count_accesses(|| {
                for &id in &ids[..64] {
                    scene.set_instance(id, Record::at(Vec3::new(90.0, 90.0, 0.0))).unwrap();
                }
                assert_eq!(count_visible(&mut scene, &create_camera(50)), 49 * 50);
            });
            assert_eq!(access_count, 64);
        }
    });
}

/// The resident path would link its shaders and send every record in each of these frames.
#[test]
fn a_scene_that_is_refilled_in_every_frame_streams() {
    with_context(|gl| {
        for side in [30, 60] {
            let (mut scene, mesh) = create_scene(gl);
            for frame in 0..4 {
                let ids = add_instances(&mut scene, mesh, generate_grid(side));
                let bytes = scene.cull_instances(&create_camera(side)).unwrap().uploaded_bytes();
                assert!(frame == 0 || bytes == ids.len() * size_of::<Record>(), "{bytes} bytes");
                ids.into_iter().for_each(|id| _ = scene.remove_instance(id).unwrap());
            }
        }
    });
}

#[test]
fn culling_is_exact_in_every_frame_of_a_rebuild() {
    with_context(|gl| {
        let (mut scene, mesh) = create_scene(gl);
        add_instances(&mut scene, mesh, generate_grid(150).map(|_| Vec3::ZERO));
        let mut positions = Vec::from_iter(generate_grid(150));
        fastrand::Rng::with_seed(1).shuffle(&mut positions);
        scene.update_instances(|_, record| *record = Record::at(positions.pop().unwrap()));
        for frame in 0..300 {
            let side = 10 + frame % 20;
            assert_eq!(count_visible(&mut scene, &create_camera(side)), (side * side) as usize);
            assert!(pick_instance(&scene, Vec3::new(side as f32, 100.0, 0.0)).is_some());
        }
    });
}

/// Spheres are computed four at a time.
#[test]
fn update_instances_covers_every_instance_count() {
    with_context(|gl| {
        for instance_count in 0..10 {
            let (mut scene, mesh) = create_scene(gl);
            add_instances(&mut scene, mesh, std::iter::repeat_n(Vec3::X * 500.0, instance_count));
            scene.update_instances(|_, record| *record = Record::at(Vec3::ONE));
            let list = scene.cull_instances(&create_camera(30)).unwrap();
            assert_eq!(list.instance_count(), instance_count);
        }
    });
}

#[test]
fn changes_before_a_panic_in_update_instances_by_id_take_effect() {
    with_context(|gl| {
        let (mut scene, mesh) = create_scene(gl);
        let ids =
            add_instances(&mut scene, mesh, generate_grid(100).map(|it| it + Vec3::X * 500.0));
        let mut targets = generate_grid(30);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            scene.update_instances_by_id(&ids, |position, record| {
                *record = Record::at(targets.next().unwrap());
                assert!(position < 899, "the record of the panicking call has changed too");
            })
        }));
        assert!(outcome.is_err());
        assert_eq!(pick_instance(&scene, Vec3::new(29.0, 29.0, 0.0)), Some(ids[899]));

        let mut visible_ids =
            Vec::from_iter(scene.cull_instances(&create_camera(30)).unwrap().instance_ids());
        visible_ids.sort();
        assert_eq!(visible_ids, ids[..900]);
    });
}

#[test]
fn changes_before_a_panic_in_update_instances_take_effect() {
    with_context(|gl| {
        let (mut scene, mesh) = create_scene(gl);
        add_instances(&mut scene, mesh, generate_grid(100).map(|it| it + Vec3::X * 500.0));
        let (mut targets, mut moved_ids) = (generate_grid(30), Vec::new());
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            scene.update_instances(|id, record| {
                *record = Record::at(targets.next().unwrap());
                moved_ids.push(id);
                assert!(moved_ids.len() < 900, "the record of the panicking call has changed too");
            });
        }));
        assert!(outcome.is_err());
        assert_eq!(pick_instance(&scene, Vec3::new(29.0, 29.0, 0.0)), moved_ids.last().copied());
        scene.remove_instance(moved_ids.swap_remove(0)).unwrap();
        moved_ids.push(scene.add_instance(mesh, Record::at(Vec3::ZERO)).unwrap());

        let mut ids =
            Vec::from_iter(scene.cull_instances(&create_camera(30)).unwrap().instance_ids());
        ids.sort();
        moved_ids.sort();
        assert_eq!(ids, moved_ids);
    });
}
