//! A mesh's levels of detail, as the CPU keeps them for bounds, rays and compaction.

use std::cell::OnceCell;
use std::ops::Range;

use glam::Vec3;
use smallvec::SmallVec;

use crate::SceneVertex;
use crate::bounds::MeshBounds;
use crate::error::Error;
use crate::triangle_bvh::TriangleBvh;

/// Where a level is in the pool's buffers.
#[derive(Clone, Default)]
pub(crate) struct Allocation {
    pub(crate) vertices: Range<usize>,
    /// The triangles, followed by the same triangles with reversed winding.
    pub(crate) indices: Range<usize>,
}

impl Allocation {
    /// Returns the index ranges for instances that are not mirrored, and for those that are.
    pub(crate) fn get_index_ranges(&self) -> [Range<usize>; 2] {
        let Range { start, end } = self.indices;
        [start..start.midpoint(end), start.midpoint(end)..end]
    }
}

pub(crate) struct Level<V> {
    pub(crate) min_distance: f32,
    pub(crate) vertices: Box<[V]>,
    pub(crate) triangles: Box<[[u32; 3]]>,
    pub(crate) allocation: Allocation,
}

impl<V: SceneVertex> Level<V> {
    /// Validates and copies a triangle list.
    pub(crate) fn new(min_distance: f32, vertices: &[V], indices: &[u32]) -> Result<Self, Error> {
        let (triangles, []) = indices.as_chunks() else {
            return Err(Error::PartialTriangle { index_count: indices.len() });
        };
        let vertex_count = vertices.len();
        if let Some(position) = indices.iter().position(|&index| index as usize >= vertex_count) {
            return Err(Error::IndexOutOfRange {
                position,
                index: indices[position],
                vertex_count,
            });
        }
        let mut positions = vertices.iter().map(V::position).enumerate();
        if let Some((vertex_index, position)) =
            positions.find(|&(_, position)| !Vec3::from(position).is_finite())
        {
            return Err(Error::NonFinitePosition { vertex_index, position });
        }
        let (vertices, triangles) = (vertices.into(), triangles.into());
        Ok(Self { min_distance, vertices, triangles, allocation: Allocation::default() })
    }

    #[inline]
    pub(crate) fn get_triangle(&self, triangle_index: usize) -> [Vec3; 3] {
        self.triangles[triangle_index].map(|index| self.vertices[index as usize].position().into())
    }
}

pub(crate) struct Mesh<V> {
    pub(crate) serial: u64,
    /// In ascending order of `min_distance`. The first has 0. They are inline, since each cull reads
    /// those of every mesh.
    pub(crate) levels: SmallVec<Level<V>, 4>,
    pub(crate) margin: f32,
    /// The bounds of all levels, without the margin.
    pub(crate) vertex_bounds: MeshBounds,
    pub(crate) instance_count: usize,
    /// Over the first level's triangles. The first ray that reaches the mesh builds it.
    pub(crate) triangle_bvh: OnceCell<TriangleBvh>,
}

impl<V> Mesh<V> {
    pub(crate) fn bounds(&self) -> MeshBounds {
        self.vertex_bounds.with_margin(self.margin)
    }
}

pub(crate) fn compute_bounds<V: SceneVertex>(levels: &[Level<V>]) -> MeshBounds {
    let vertices = levels.iter().flat_map(|level| &level.vertices);
    MeshBounds::new(vertices.map(|vertex| vertex.position().into()))
}
