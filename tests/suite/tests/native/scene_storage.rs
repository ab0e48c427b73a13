//! The GL memory of a scene's resident path.

use std::cell::Cell;
use std::rc::Rc;

use instancing_core::VertexLayout;
use instancing_scene::{CullOptions, MeshId, Scene, SceneInstance, SceneVertex};
use suite::{Outcome, Rig};

use crate::spy;

suite::cases![
    records_are_resident_up_to_the_storage_limit if COMPUTE,
    a_large_upload_leaves_no_large_staging_buffer if COMPUTE if PERSISTENT_MAPPING,
];

const IDENTITY: [[f32; 4]; 4] = glam::Mat4::IDENTITY.to_cols_array_2d();

#[derive(Clone, Copy, VertexLayout)]
struct Vertex {
    position: [f32; 3],
}

impl SceneVertex for Vertex {
    fn position(&self) -> [f32; 3] {
        self.position
    }
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Instance {
    model: [[f32; 4]; 4],
    #[layout(skip)]
    _padding: [u32; 48],
}

impl SceneInstance for Instance {
    fn transform(&self) -> [[f32; 4]; 4] {
        self.model
    }
}

const INSTANCE: Instance = Instance { model: IDENTITY, _padding: [0; _] };

fn create_scene(rig: &Rig, instance_count: usize) -> (Scene<Vertex, Instance>, MeshId) {
    let mut scene = Scene::new(&rig.gl).unwrap();
    let mesh = scene.add_mesh(&[Vertex { position: [0.5; 3] }], &[0; 3]).unwrap();
    for _ in 0..instance_count {
        scene.add_instance(mesh, INSTANCE).unwrap();
    }
    (scene, mesh)
}

/// Culls twice, and returns whether the second cull uploaded only an index for each instance.
fn is_resident(scene: &mut Scene<Vertex, Instance>) -> bool {
    let options = CullOptions::new(IDENTITY, [0.0; 3]);
    let mut get_uploaded_bytes = || scene.cull_instances(&options).unwrap().uploaded_bytes();
    get_uploaded_bytes();
    get_uploaded_bytes() == size_of::<u32>() * scene.instance_count()
}

fn records_are_resident_up_to_the_storage_limit(rig: &Rig) -> Outcome {
    const MAX_COUNT: usize = 500;
    spy::set(|call| {
        let ("GetIntegerv", &[name, result]) = (call.name, call.arguments) else { return None };
        (name as u32 == gl::MAX_SHADER_STORAGE_BLOCK_SIZE).then(|| {
            unsafe { (result as *mut i32).write((MAX_COUNT * size_of::<Instance>()) as i32) };
            0
        })
    });
    let rig = &rig.twin();
    let (mut scene, mesh) = create_scene(rig, MAX_COUNT);
    assert!(is_resident(&mut scene));
    let id = scene.add_instance(mesh, INSTANCE).unwrap();
    assert!(!is_resident(&mut scene));
    scene.remove_instance(id).unwrap();
    assert!(is_resident(&mut scene));
    Ok(())
}

fn a_large_upload_leaves_no_large_staging_buffer(rig: &Rig) -> Outcome {
    let (mut scene, _) = create_scene(rig, (8 << 20) / size_of::<Instance>());
    let max_size = Rc::new(Cell::new(0));
    let spied_size = Rc::clone(&max_size);
    spy::set(move |call| {
        if let ("BufferStorage", &[_, size, ..]) = (call.name, call.arguments) {
            spied_size.update(|max_size| max_size.max(size));
        }
        None
    });
    assert!(is_resident(&mut scene));
    assert!((1..13 << 20).contains(&max_size.get()), "{max_size:?}");
    Ok(())
}
