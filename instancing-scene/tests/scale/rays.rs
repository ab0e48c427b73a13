//! Rays against large meshes and degenerate transforms.

use glam::Quat;

use super::*;

/// A grid of unit squares in the plane z = 0, with two triangles each, row by row.
fn add_grid_mesh(scene: &mut TestScene, width: u32, height: u32) -> MeshId {
    let stride = width + 1;
    let vertices: Vec<_> = (0..stride * (height + 1))
        .map(|index| Vertex {
            position: Vec3::new((index % stride) as f32, (index / stride) as f32, 0.0),
        })
        .collect();
    let indices: Vec<_> = (0..width * height)
        .map(|square| square / width * stride + square % width)
        .flat_map(|first| [0, 1, stride + 1, 0, stride + 1, stride].map(|offset| first + offset))
        .collect();
    scene.add_mesh(&vertices, &indices).unwrap()
}

#[test]
fn a_ray_tests_few_of_a_million_triangles() {
    with_context(|gl| {
        for (width, height) in [(1000, 500), (500_000, 1)] {
            let mut scene = TestScene::new(gl).unwrap();
            let mesh = add_grid_mesh(&mut scene, width, height);
            let id = scene.add_instance(mesh, Record::at(Vec3::ZERO)).unwrap();
            assert_eq!(pick_instance(&scene, Vec3::splat(0.5)), Some(id));
            let mut rng = fastrand::Rng::with_seed(1);
            for _ in 0..200 {
                let (x, y) = (rng.u32(..width), rng.u32(..height));
                let origin = [x as f32 + 0.25 - 3.0, y as f32 + 0.75, -4.0];
                let mut hit = None;
                let access_count =
                    count_accesses(|| hit = scene.cast_ray(origin, [6.0, 0.0, 8.0], 1));
                let hit = hit.unwrap();
                assert_eq!(
                    (hit.distance, hit.triangle_index),
                    (5.0, 2 * (y * width + x) as usize + 1)
                );
                assert!(access_count < 200, "{access_count}");
            }
        }
    });
}

#[test]
fn no_ray_passes_between_adjacent_triangles() {
    with_context(|gl| {
        let mut scene = TestScene::new(gl).unwrap();
        let mesh = add_grid_mesh(&mut scene, 30, 30);
        let id = scene.add_instance(mesh, Record::at(Vec3::ZERO)).unwrap();
        for rotation in [Quat::IDENTITY, Quat::from_rotation_x(0.7) * Quat::from_rotation_y(0.3)] {
            let model = Mat4::from_quat(rotation);
            scene.set_instance(id, Record { model }).unwrap();
            // These are the vertices and the midpoints of the edges.
            for point in generate_grid(59)
                .map(|it| model.transform_point3(it * 0.5 + Vec3::new(0.5, 0.5, 0.0)))
            {
                for direction in [-Vec3::Z, Vec3::new(1.0, 2.0, 3.0)] {
                    assert!(
                        scene.cast_ray((point - direction).into(), direction.into(), 1).is_some(),
                        "{point}"
                    );
                }
            }
        }
    });
}

#[test]
fn flat_tiny_and_projective_transforms_are_hit() {
    with_context(|gl| {
        let mut projective = Mat4::from_diagonal(glam::Vec4::splat(2.0));
        projective.x_axis.w = 0.5;
        for model in [
            Mat4::from_scale(Vec3::new(1.0, 1.0, 0.0)),
            Mat4::from_scale(Vec3::splat(1e-12)),
            projective,
        ] {
            let (mut scene, mesh) = create_scene(gl);
            scene.add_instance(mesh, Record { model }).unwrap();
            let origin = model.project_point3(Vec3::new(0.2, 0.1, 0.0)).with_z(3.0);
            let hit = scene.cast_ray(origin.into(), [0.0, 0.0, -1e-30], 1).unwrap();
            assert_eq!((hit.distance, hit.triangle_index), (3.0, 0), "{model}");
            assert_eq!(scene.cast_ray(origin.into(), [0.0, 0.0, 1.0], 1), None);
        }
    });
}

#[test]
fn edge_on_and_collinear_triangles_give_no_false_hits() {
    with_context(|gl| {
        for (corners, origin, direction) in [
            (Vec3::AXES, [1.75, -1.25, 0.5], [-2.0, 3.0, -1.0]),
            ([0.0, 0.5, 1.0].map(Vec3::splat), [-1.25, -1.0, -1.0], [2.0, 1.0, 1.0]),
        ] {
            let mut scene = TestScene::new(gl).unwrap();
            let mesh =
                scene.add_mesh(&corners.map(|position| Vertex { position }), &[0, 1, 2]).unwrap();
            scene.add_instance(mesh, Record::at(Vec3::ZERO)).unwrap();
            assert_eq!(scene.cast_ray(origin, direction, 1), None);
        }
    });
}

#[test]
fn invalid_rays_and_empty_meshes_hit_nothing() {
    with_context(|gl| {
        let (mut scene, mesh) = create_scene(gl);
        assert_eq!(pick_instance(&scene, Vec3::ZERO), None);
        let empty_mesh = scene.add_mesh(&[], &[]).unwrap();
        scene.add_instance(empty_mesh, Record::at(Vec3::ZERO)).unwrap();
        assert_eq!(pick_instance(&scene, Vec3::ZERO), None);
        assert_eq!(count_visible(&mut scene, &create_camera(1)), 0);
        scene.add_instance(mesh, Record::at(Vec3::ZERO)).unwrap();
        for (origin, direction) in [
            (Vec3::ZERO, Vec3::ZERO),
            (Vec3::NAN, Vec3::Z),
            (Vec3::Z, Vec3::NAN),
            (Vec3::Z, Vec3::new(0.0, 0.0, f32::NEG_INFINITY)),
        ] {
            assert_eq!(scene.cast_ray(origin.into(), direction.into(), 1), None);
        }
    });
}
