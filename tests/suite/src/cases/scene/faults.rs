//! The faults that instancing libraries commonly have, each as a small scene that is drawn.

use std::assert_matches;

use glam::camera::rh::proj::{directx, opengl};
use glam::{Mat4, Quat, Vec3};
use instancing_core::ErrorKind;
use instancing_scene::{
    CullOptions, DrawOrder, Error, InstanceId, MeshId, Scene, SceneInstance, SceneVertex,
};

use super::{Fragment, PIXEL_COUNT, Plain, SceneProbe, TestRecord, Vertex};
use crate::requirements::COMPUTE;
use crate::{Outcome, Rig};

crate::cases![
    bounds_follow_records_levels_and_margins,
    sheared_instances_are_not_culled,
    distant_instances_survive_infinite_projections,
    orthographic_cameras_sort_by_depth,
    mirroring_follows_each_change_of_a_record,
    bad_transforms_affect_no_other_instance,
    equal_keys_keep_their_order,
    removed_and_foreign_ids_are_errors,
    invalid_arguments_change_nothing,
    records_of_the_wrong_rate_are_refused,
    meshes_survive_compaction,
    lists_can_be_drawn_between_culls_in_one_pass,
    upload_path_follows_the_rate_of_change,
    abandoned_context_gives_errors,
];

/// Enough `Plain` records for the resident path.
const RESIDENT_COUNT: u32 = 1000;
const INDICES: [u32; 3] = [0, 1, 2];

fn create_triangle(size: f32, marker: u32) -> [Vertex; 3] {
    let positions = [Vec3::X, Vec3::Y, -Vec3::X];
    [0, 1, 2].map(|corner| Vertex { position: positions[corner as usize] * size, corner, marker })
}

fn translate_x(x: f32) -> Mat4 {
    Mat4::from_translation(Vec3::X * x)
}

/// Sees the cube from -10 to 10.
fn create_cube_camera() -> CullOptions {
    let projection = opengl::orthographic(-10.0, 10.0, -10.0, 10.0, -10.0, 10.0);
    CullOptions::new(projection.to_cols_array_2d(), [0.0; 3])
}

/// A scene with one triangle mesh. Each instance's serial is its index in `ids`.
struct Fixture<'a> {
    probe: SceneProbe<'a, Plain>,
    scene: Scene<Vertex, Plain>,
    mesh: MeshId,
    ids: Vec<InstanceId>,
}

impl<'a> Fixture<'a> {
    fn new(rig: &'a Rig, transforms: impl IntoIterator<Item = Mat4>) -> Outcome<Self> {
        let mut scene = Scene::new(&rig.gl).unwrap();
        let mesh = scene.add_mesh(&create_triangle(1.0, 0), &INDICES).unwrap();
        let ids = (transforms.into_iter().zip(0..))
            .map(|(transform, serial)| {
                scene.add_instance(mesh, Plain::new(transform, serial, 0)).unwrap()
            })
            .collect();
        Ok(Self { probe: SceneProbe::new(rig)?, scene, mesh, ids })
    }

    fn set_transform(&mut self, serial: u32, transform: Mat4) {
        self.scene
            .set_instance(self.ids[serial as usize], Plain::new(transform, serial, 0))
            .unwrap();
    }

    /// In ascending order of serial.
    fn draw_fragments(&mut self, options: &CullOptions) -> Outcome<Vec<Fragment>> {
        let list = self.scene.cull_instances(options).unwrap();
        Ok(self.probe.read_fragments(&list, PIXEL_COUNT, false)?.into_iter().flatten().collect())
    }

    fn draw_serials(&mut self, options: &CullOptions) -> Outcome<Vec<u32>> {
        Ok(self.draw_fragments(options)?.iter().map(|fragment| fragment.serial).collect())
    }

    fn list_ids(&mut self, options: &CullOptions) -> Vec<InstanceId> {
        self.scene.cull_instances(options).unwrap().instance_ids().collect()
    }
}

fn bounds_follow_records_levels_and_margins(rig: &Rig) -> Outcome {
    let camera = create_cube_camera();
    let mut fixture = Fixture::new(rig, [500.0, 15.0, 30.0, 500.0].map(translate_x))?;
    assert_eq!(fixture.draw_serials(&camera)?, []);
    fixture.set_transform(0, translate_x(500.0) * Mat4::from_scale(Vec3::splat(495.0)));
    assert_eq!(fixture.draw_serials(&camera)?, [0]);
    fixture.scene.add_lod(fixture.mesh, 12.0, &create_triangle(6.0, 1), &INDICES).unwrap();
    assert_eq!(fixture.draw_serials(&camera)?, [0, 1]);
    fixture.scene.set_bounds_margin(fixture.mesh, 15.0).unwrap();
    assert_eq!(fixture.draw_serials(&camera)?, [0, 1, 2]);
    let large_mesh = fixture.scene.add_mesh(&create_triangle(495.0, 2), &INDICES).unwrap();
    fixture.scene.set_mesh(fixture.ids[3], large_mesh).unwrap();
    fixture.scene.set_bounds_margin(fixture.mesh, 0.0).unwrap();
    assert_eq!(fixture.draw_serials(&camera)?, [0, 1, 3]);
    Ok(())
}

/// Each column has length 10, and the vertex on the diagonal is stretched to 17.3.
fn sheared_instances_are_not_culled(rig: &Rig) -> Outcome {
    let columns = [Vec3::new(10.0, 0.1, 0.0), Vec3::new(10.0, 0.0, 0.1), Vec3::X * 10.0];
    let shear = Mat4::from_mat3(glam::Mat3::from_cols(columns[0], columns[1], columns[2]));
    let mut fixture = Fixture::new(rig, [-27.0, -28.0].map(|x| translate_x(x) * shear))?;
    let mut vertices = create_triangle(1.0, 0);
    vertices[0].position = Vec3::ONE.normalize();
    let mesh = fixture.scene.add_mesh(&vertices, &INDICES).unwrap();
    fixture.ids.iter().for_each(|&id| fixture.scene.set_mesh(id, mesh).unwrap());
    assert_eq!(fixture.draw_serials(&create_cube_camera())?, [0]);
    Ok(())
}

fn distant_instances_survive_infinite_projections(rig: &Rig) -> Outcome {
    let transforms = [-5.0, -1e4, -1e12, 5.0].map(|z| Mat4::from_translation(Vec3::Z * z));
    let mut fixture = Fixture::new(rig, transforms)?;
    let mut infinite = opengl::perspective(1.0, 1.0, 0.1, 100.0);
    (infinite.z_axis.z, infinite.w_axis.z) = (-1.0, -0.2);
    for projection in [
        infinite,
        Mat4::from_scale(Vec3::new(1.0, 1.0, -1.0)) * infinite,
        directx::perspective_infinite(1.0, 1.0, 0.1),
        directx::perspective_infinite_reverse(1.0, 1.0, 0.1),
    ] {
        assert_eq!(
            fixture.draw_serials(&CullOptions::new(projection.to_cols_array_2d(), [0.0; 3]))?,
            [0, 1, 2]
        );
    }
    Ok(())
}

fn orthographic_cameras_sort_by_depth(rig: &Rig) -> Outcome {
    // By distance from the origin, the order is the reverse.
    let positions =
        [Vec3::new(9.0, 0.0, -2.0), Vec3::new(6.0, 0.0, -3.0), Vec3::new(0.0, 0.0, -4.0)];
    let mut fixture = Fixture::new(rig, positions.map(Mat4::from_translation))?;
    for (projection, eye) in [
        (opengl::orthographic(-10.0, 10.0, -10.0, 10.0, 0.0, 10.0), [0.0; 3]),
        (opengl::orthographic(-10.0, 10.0, 10.0, -10.0, -10.0, 10.0), [0.0; 3]),
        (opengl::orthographic(-10.0, 10.0, -10.0, 10.0, 10.0, 0.0), [0.0; 3]),
        (directx::orthographic(-10.0, 10.0, -10.0, 10.0, 10.0, 1.0), [0.0; 3]),
        // A light's matrix, with the main camera beyond its far plane.
        (opengl::orthographic(-10.0, 10.0, -10.0, 10.0, 0.0, 10.0), [50.0, 0.0, -50.0]),
        (opengl::orthographic(-10.0, 10.0, -10.0, 10.0, 0.0, 10.0), [0.0, 0.0, -12.0]),
    ] {
        let options =
            CullOptions::new(projection.to_cols_array_2d(), eye).with_order(DrawOrder::FrontToBack);
        assert_eq!(fixture.list_ids(&options), fixture.ids, "{projection}");
    }
    // Reversed depth with a flipped y axis cannot be inferred.
    let projection = opengl::orthographic(-10.0, 10.0, 10.0, -10.0, 10.0, 0.0);
    let options =
        CullOptions::new(projection.to_cols_array_2d(), [0.0; 3]).with_reversed_depth(true);
    assert_eq!(fixture.list_ids(&options.with_order(DrawOrder::FrontToBack)), fixture.ids);
    Ok(())
}

fn mirroring_follows_each_change_of_a_record(rig: &Rig) -> Outcome {
    let mirror = Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0));
    let half_turn = Mat4::from_scale(Vec3::new(-1.0, -1.0, 1.0));
    let mut fixture = Fixture::new(rig, [Mat4::IDENTITY, mirror, half_turn, mirror * half_turn])?;
    for step in 0..3 {
        assert_eq!(fixture.draw_serials(&create_cube_camera())?, [0, 1, 2, 3]);
        match step {
            0 => fixture.scene.update_instances(|_, record| record.model *= mirror),
            _ => fixture.set_transform(0, Mat4::from_quat(Quat::from_rotation_x(2.0))),
        }
    }
    Ok(())
}

fn bad_transforms_affect_no_other_instance(rig: &Rig) -> Outcome {
    // The first 200 are in view.
    let transforms =
        (0..400).map(|index| translate_x(index as f32 / 20.0 + (index / 200 * 50) as f32));
    let mut fixture = Fixture::new(rig, transforms)?;
    let options = create_cube_camera().with_order(DrawOrder::BackToFront);
    let expected = Vec::from_iter(1..200);
    for (transform, is_drawn) in [
        (Mat4::NAN, false),
        (translate_x(f32::INFINITY), false),
        (translate_x(f32::MAX), true),
        (translate_x(-1e30), false),
        (Mat4::from_scale(Vec3::splat(1e30)), true),
        (Mat4::from_cols_array(&[f32::MAX; 16]), true),
        (Mat4::ZERO, false),
    ] {
        for is_bulk in [false, true] {
            fixture.set_transform(0, if is_bulk { Mat4::IDENTITY } else { transform });
            if is_bulk {
                let bad_record = Plain::new(transform, 0, 0);
                fixture
                    .scene
                    .update_instances(|_, it| *it = if it.serial == 0 { bad_record } else { *it });
            }
            let mut serials = fixture.draw_serials(&options)?;
            // A conservative test may keep a finite transform that draws nothing.
            serials.retain(|&serial| serial != 0 || !is_drawn);
            assert_eq!(serials, expected, "{transform}");
            let hit = fixture.scene.cast_ray([60.0, 0.99, 5.0], [0.0, 0.0, -1.0], 1).unwrap();
            assert_eq!(hit.distance, 5.0);
        }
    }
    Ok(())
}

fn equal_keys_keep_their_order(rig: &Rig) -> Outcome {
    let mut fixture =
        Fixture::new(rig, (0..1500).map(|index| translate_x([5.0, -5.0][index % 2])))?;
    let options = create_cube_camera().with_order(DrawOrder::BackToFront);
    let mut expected = fixture.list_ids(&options);
    for round in 0..4 {
        // Both change where the remaining instances are stored.
        for serial in (round * 100)..(round + 1) * 100 {
            fixture.scene.remove_instance(fixture.ids[serial as usize]).unwrap();
            fixture.set_transform(serial + 700, Mat4::from_translation(Vec3::Y * 5.0));
        }
        expected.retain(|&id| fixture.scene.get_instance(id).is_some());
        assert_eq!(fixture.list_ids(&options), expected);
    }
    Ok(())
}

fn removed_and_foreign_ids_are_errors(rig: &Rig) -> Outcome {
    let other = Fixture::new(rig, [Mat4::IDENTITY])?;
    let Fixture { mut scene, mesh: removed_mesh, ids, .. } = Fixture::new(rig, [Mat4::IDENTITY])?;
    let record = Plain::new(Mat4::IDENTITY, 7, 0);
    assert_eq!(scene.get_instance(other.ids[0]), None);
    scene.remove_instance(ids[0]).unwrap();
    scene.remove_mesh(removed_mesh).unwrap();
    // These reuse the slots.
    let live_mesh = scene.add_mesh(&create_triangle(1.0, 0), &INDICES).unwrap();
    let live_id = scene.add_instance(live_mesh, record).unwrap();
    for (id, mesh) in [(ids[0], removed_mesh), (other.ids[0], other.mesh)] {
        for result in [
            scene.set_instance(id, record),
            scene.update_instances_by_id(&[&[live_id; 100][..], &[id]].concat(), |position, _| {
                panic!("position {position} was updated before all ids were checked")
            }),
            scene.set_mesh(id, live_mesh),
            scene.set_material(id, 1),
            scene.set_layers(id, 0),
            scene.set_visible(id, false),
            scene.remove_instance(id).map(drop),
        ] {
            assert_matches!(result, Err(Error::UnknownInstance(reported)) if reported == id);
        }
        for result in [
            scene.add_lod(mesh, 1.0, &[], &[]),
            scene.set_bounds_margin(mesh, 1.0),
            scene.add_instance(mesh, record).map(drop),
            scene.set_mesh(live_id, mesh),
            scene.remove_mesh(mesh),
        ] {
            assert_matches!(result, Err(Error::UnknownMesh(reported)) if reported == mesh);
        }
    }
    assert!(scene.cull_instances(&create_cube_camera()).unwrap().instance_ids().eq([live_id]));
    Ok(())
}

fn invalid_arguments_change_nothing(rig: &Rig) -> Outcome {
    let mut fixture = Fixture::new(rig, [translate_x(5.0)])?;
    let camera = create_cube_camera();
    let expected = fixture.draw_fragments(&camera)?;
    let (scene, mesh, vertices) = (&mut fixture.scene, fixture.mesh, create_triangle(1.0, 9));
    let identity = Mat4::IDENTITY.to_cols_array_2d();
    for (result, message) in [
        (scene.add_mesh(&vertices, &[0, 1, 3]).map(drop), "`indices[2]` is 3"),
        (scene.add_mesh(&[], &[u32::MAX; 3]).map(drop), "`indices[0]` is 4294967295"),
        (scene.add_lod(mesh, 1.0, &vertices, &[0, 1, 2, 0]), "`indices` has length 4"),
        (scene.add_lod(mesh, 1.0, &create_triangle(f32::NAN, 9), &INDICES), "`vertices[0]`"),
        (scene.add_lod(mesh, -1.0, &vertices, &INDICES), "`min_distance` is -1"),
        (scene.add_lod(mesh, f32::NAN, &vertices, &INDICES), "`min_distance` is NaN"),
        (scene.add_lod(mesh, 0.0, &vertices, &INDICES), "already has a level"),
        (scene.set_bounds_margin(mesh, f32::INFINITY), "`margin` is inf"),
        (scene.remove_mesh(mesh), "instance count of 1"),
        (scene.cull_instances(&camera.with_lod_scale(f32::NAN)).map(drop), "`lod_scale` is NaN"),
        (scene.cull_instances(&CullOptions::new(identity, [f32::NAN; 3])).map(drop), "`eye`"),
        (
            scene.cull_instances(&CullOptions::new([[f32::INFINITY; 4]; 4], [0.0; 3])).map(drop),
            "`view_projection`",
        ),
    ] {
        let actual = result.unwrap_err().to_string();
        assert!(actual.contains(message), "expected {message:?} in: {actual}");
    }
    assert_eq!(fixture.draw_fragments(&camera)?, expected);
    Ok(())
}

fn records_of_the_wrong_rate_are_refused(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, instancing_core::VertexLayout)]
    struct Offset {
        offset: Vec3,
    }
    impl SceneInstance for Offset {
        fn transform(&self) -> [[f32; 4]; 4] {
            Mat4::from_translation(self.offset).to_cols_array_2d()
        }
    }
    #[derive(Clone, Copy, instancing_core::VertexLayout)]
    #[per_instance]
    struct Point {
        point: Vec3,
    }
    impl SceneVertex for Point {
        fn position(&self) -> [f32; 3] {
            self.point.into()
        }
    }
    assert_matches!(
        Scene::<Vertex, Offset>::new(&rig.gl),
        Err(Error::WrongDivisor { record: "Offset", .. })
    );
    assert_matches!(
        Scene::<Point, Plain>::new(&rig.gl),
        Err(Error::WrongDivisor { record: "Point", .. })
    );
    Ok(())
}

fn meshes_survive_compaction(rig: &Rig) -> Outcome {
    let mut fixture = Fixture::new(rig, (0..RESIDENT_COUNT).map(|_| Mat4::IDENTITY))?;
    let mut large_meshes = Vec::new();
    for marker in 0..8 {
        let vertices = [create_triangle(1.0, 99); 500].concat();
        large_meshes.push(fixture.scene.add_mesh(&vertices, &INDICES).unwrap());
        let mesh = fixture.scene.add_mesh(&create_triangle(1.0, marker), &INDICES).unwrap();
        fixture.scene.set_mesh(fixture.ids[marker as usize], mesh).unwrap();
    }
    fixture.draw_fragments(&create_cube_camera())?;
    large_meshes.into_iter().for_each(|mesh| fixture.scene.remove_mesh(mesh).unwrap());
    let fragments = fixture.draw_fragments(&create_cube_camera())?;
    assert!(fragments[..9].iter().map(|fragment| fragment.marker).eq((0..8).chain([0])));
    Ok(())
}

/// Each cull overwrites the buffers that the draws before it read, and may run a compute pass.
fn lists_can_be_drawn_between_culls_in_one_pass(rig: &Rig) -> Outcome {
    let Fixture { probe, mut scene, ids, .. } =
        Fixture::new(rig, (0..3 * RESIDENT_COUNT).map(|_| Mat4::IDENTITY))?;
    for (&id, index) in ids.iter().zip(0..) {
        scene.set_layers(id, 1 << (index % 3)).unwrap();
    }
    scene.cull_instances(&create_cube_camera()).map(drop).unwrap();
    let pixels = rig.words(|| {
        let pass = probe.program.bind();
        pass.set(&probe.pixel_count, PIXEL_COUNT)?;
        for layer in 0..3 {
            pass.set(&probe.material, layer)?;
            let list = scene.cull_instances(&create_cube_camera().with_layers(1 << layer)).unwrap();
            (0..2).for_each(|_| list.draw_all(&pass).unwrap());
        }
        Ok(())
    })?;
    for (pixel, serial) in pixels.iter().zip(0..3 * RESIDENT_COUNT) {
        assert_eq!((pixel[0] >> 8, pixel[3]), (serial + 1, serial % 3));
    }
    Ok(())
}

fn upload_path_follows_the_rate_of_change(rig: &Rig) -> Outcome {
    let mut fixture = Fixture::new(rig, (0..RESIDENT_COUNT).map(|_| Mat4::IDENTITY))?;
    let (count, record_size) = (RESIDENT_COUNT as usize, size_of::<Plain>());
    // `changed_count` is `None` if the cull is expected to stream.
    let check_upload = |fixture: &mut Fixture<'_>, changed_count: Option<usize>| {
        let list = fixture.scene.cull_instances(&create_cube_camera()).unwrap();
        let resident_bytes = changed_count.map(|changed| 4 * count + changed * (record_size + 4));
        let expected = resident_bytes.filter(|_| (COMPUTE.is_met)(rig));
        assert_eq!(list.uploaded_bytes(), expected.unwrap_or(count * record_size));
        fixture.probe.read_fragments(&list, PIXEL_COUNT, false)
    };
    fixture.scene.update_instances(|_, _| {});
    let streamed = check_upload(&mut fixture, None)?;
    assert_eq!(check_upload(&mut fixture, Some(count))?, streamed);
    assert_eq!(check_upload(&mut fixture, Some(0))?, streamed);
    (0..10).for_each(|serial| fixture.set_transform(serial % 5, translate_x(1.0)));
    assert_ne!(check_upload(&mut fixture, Some(5))?, streamed);
    fixture.scene.update_instances(|_, record| record.model = Mat4::IDENTITY);
    // The last interval between changes of every record was four culls.
    for _ in 0..4 {
        assert_eq!(check_upload(&mut fixture, None)?, streamed);
    }
    assert_eq!(check_upload(&mut fixture, Some(count))?, streamed);
    Ok(())
}

fn abandoned_context_gives_errors(rig: &Rig) -> Outcome {
    let twin = rig.twin();
    let mut fixture = Fixture::new(&twin, (0..RESIDENT_COUNT).map(|_| Mat4::IDENTITY))?;
    let camera = create_cube_camera();
    fixture.draw_serials(&camera)?;
    let (scene, vertices) = (&mut fixture.scene, create_triangle(1.0, 0));
    let list = scene.cull_instances(&camera).unwrap();
    twin.gl.abandon();
    for result in [
        list.draw_all(&fixture.probe.program.bind()),
        scene.cull_instances(&camera).map(drop),
        scene.add_mesh(&vertices, &INDICES).map(drop),
        scene.add_lod(fixture.mesh, 1.0, &vertices, &INDICES),
        Scene::<Vertex, Plain>::new(&twin.gl).map(drop),
    ] {
        assert_matches!(result, Err(Error::Core(error)) if error.kind() == ErrorKind::Lost);
    }
    // The records stay available, for a new scene on a restored context.
    assert!(scene.cast_ray([0.0, 0.5, 1.0], [0.0, 0.0, -1.0], 1).is_some());
    for (&id, serial) in fixture.ids.iter().zip(0..) {
        assert_eq!(scene.remove_instance(id).unwrap().serial, serial);
    }
    scene.remove_mesh(fixture.mesh).unwrap();
    Ok(())
}
