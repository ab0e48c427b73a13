#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![deny(missing_docs, missing_debug_implementations)]

mod bounds;
mod camera;
mod draw_list;
mod error;
mod groups;
mod ids;
mod index;
mod mesh;
mod mesh_pool;
mod paged_vec;
mod range_allocator;
mod ray;
mod scene;
mod selection;
mod simd;
mod sort;
mod triangle_bvh;
mod upload;

use instancing_core::Storable;

pub use camera::{CullOptions, DrawOrder};
pub use draw_list::{Batch, DrawList};
pub use error::Error;
pub use ids::{InstanceId, MeshId};
pub use ray::RayHit;
pub use scene::Scene;

/// The per-vertex record of a [`Scene`]'s meshes.
pub trait SceneVertex: Storable {
    /// The position in mesh space, from which the scene derives bounds and ray intersections.
    fn position(&self) -> [f32; 3];
}

/// The record of a [`Scene`]'s instances. Its struct has `#[per_instance]`.
pub trait SceneInstance: Storable {
    /// The column-major matrix from mesh space to world space that the vertex shader applies.
    ///
    /// It must depend on the record alone. An instance whose matrix has a non-finite element is
    /// neither drawn nor hit by rays.
    fn transform(&self) -> [[f32; 4]; 4];
}
