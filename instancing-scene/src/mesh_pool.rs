//! All meshes of a scene, in one vertex buffer and one index buffer.

use std::cell::OnceCell;

use instancing_core::{Buffer, BufferOf, Context, IndexBuffer, VertexArray};
use slab::Slab;
use smallvec::SmallVec;

use crate::error::{Error, check_non_negative};
use crate::ids::{MeshId, allocate_serial};
use crate::mesh::{Allocation, Level, Mesh, compute_bounds};
use crate::range_allocator::RangeAllocator;
use crate::{SceneInstance, SceneVertex};

/// Buffers of fewer bytes are not compacted.
const MIN_COMPACTION_BYTES: usize = 64 << 10;

pub(crate) struct Geometry<V> {
    pub(crate) vertices: Buffer<V>,
    pub(crate) indices: IndexBuffer<u32>,
    vertex_allocator: RangeAllocator,
    index_allocator: RangeAllocator,
}

impl<V: SceneVertex> Geometry<V> {
    fn new(gl: &Context) -> Result<Self, Error> {
        Ok(Self {
            vertices: Buffer::new(gl, &[])?,
            indices: IndexBuffer::new(gl, &[])?,
            vertex_allocator: RangeAllocator::default(),
            index_allocator: RangeAllocator::default(),
        })
    }

    pub(crate) fn create_array<I: SceneInstance>(
        &self,
        gl: &Context,
        instances: impl BufferOf<I>,
    ) -> Result<VertexArray<(V, I)>, instancing_core::Error> {
        VertexArray::indexed(gl, (&self.vertices, instances), &self.indices)
    }

    fn upload_level(&mut self, level: &Level<V>) -> Result<Allocation, Error> {
        let allocation = Allocation {
            vertices: self.vertex_allocator.allocate(level.vertices.len()),
            indices: self.index_allocator.allocate(6 * level.triangles.len()),
        };
        self.write_level(level, &allocation).inspect_err(|_| self.free_level(&allocation))?;
        Ok(allocation)
    }

    fn write_level(&mut self, level: &Level<V>, allocation: &Allocation) -> Result<(), Error> {
        let Allocation { vertices: vertex_range, indices: index_range } = allocation;
        if vertex_range.end <= self.vertices.len() {
            self.vertices.update(vertex_range.start, &level.vertices)?;
        } else {
            self.vertices.truncate(vertex_range.start);
            self.vertices.extend(&level.vertices)?;
        }
        // Swapping the first two vertices keeps the last one, which provides flat outputs.
        let reversed = level.triangles.iter().map(|&[a, b, c]| [b, a, c]);
        // Absolute indices need no base vertex, which WebGL2 would have to emulate in each draw.
        let triangles: Vec<_> = (level.triangles.iter().copied().chain(reversed))
            .map(|triangle| triangle.map(|index| index + vertex_range.start as u32))
            .collect();
        if index_range.end <= self.indices.len() {
            self.indices.update(index_range.start, triangles.as_flattened())?;
        } else {
            self.indices.truncate(index_range.start);
            self.indices.extend(triangles.as_flattened())?;
        }
        Ok(())
    }

    fn free_level(&mut self, allocation: &Allocation) {
        self.vertex_allocator.free(allocation.vertices.clone());
        self.index_allocator.free(allocation.indices.clone());
    }

    fn is_underused(&self) -> bool {
        let count_bytes = |vertex_count, index_count| {
            vertex_count * size_of::<V>() + index_count * size_of::<u32>()
        };
        let used_bytes = count_bytes(
            self.vertex_allocator.allocated_len(),
            self.index_allocator.allocated_len(),
        );
        count_bytes(self.vertices.len(), self.indices.len()) / 4
            > used_bytes.max(MIN_COMPACTION_BYTES / 4)
    }
}

pub(crate) struct MeshPool<V> {
    pub(crate) geometry: Geometry<V>,
    pub(crate) meshes: Slab<Mesh<V>>,
}

impl<V: SceneVertex> MeshPool<V> {
    pub(crate) fn new(gl: &Context) -> Result<Self, Error> {
        Ok(Self { geometry: Geometry::new(gl)?, meshes: Slab::new() })
    }

    pub(crate) fn find_mesh(&mut self, id: MeshId) -> Result<&mut Mesh<V>, Error> {
        let mesh = self.meshes.get_mut(id.slot as usize);
        mesh.filter(|mesh| mesh.serial == id.serial).ok_or(Error::UnknownMesh(id))
    }

    pub(crate) fn add_mesh(&mut self, vertices: &[V], indices: &[u32]) -> Result<MeshId, Error> {
        let mut level = Level::new(0.0, vertices, indices)?;
        level.allocation = self.geometry.upload_level(&level)?;
        let (levels, serial) = (SmallVec::from([level]), allocate_serial());
        let slot = self.meshes.insert(Mesh {
            serial,
            vertex_bounds: compute_bounds(&levels),
            levels,
            margin: 0.0,
            instance_count: 0,
            triangle_bvh: OnceCell::new(),
        });
        Ok(MeshId { serial, slot: slot as u32 })
    }

    pub(crate) fn add_level(&mut self, id: MeshId, mut level: Level<V>) -> Result<(), Error> {
        let min_distance = level.min_distance;
        check_non_negative("min_distance", min_distance)?;
        let levels = &self.find_mesh(id)?.levels;
        let position = levels.partition_point(|other| other.min_distance <= min_distance);
        if levels[position - 1].min_distance == min_distance {
            return Err(Error::DuplicateLevel { mesh: id, min_distance });
        }
        level.allocation = self.geometry.upload_level(&level)?;
        let mesh = &mut self.meshes[id.slot as usize];
        mesh.levels.insert(position, level);
        mesh.vertex_bounds = compute_bounds(&mesh.levels);
        Ok(())
    }

    pub(crate) fn remove_mesh(&mut self, id: MeshId) -> Result<(), Error> {
        if let instance_count @ 1.. = self.find_mesh(id)?.instance_count {
            return Err(Error::MeshInUse { mesh: id, instance_count });
        }
        for level in self.meshes.remove(id.slot as usize).levels {
            self.geometry.free_level(&level.allocation);
        }
        if self.meshes.is_empty() {
            self.meshes = Slab::new();
        }
        Ok(())
    }

    /// Replaces `geometry` with smaller buffers if less than a quarter of it is in use, and returns
    /// whether it did. A failure changes nothing.
    pub(crate) fn compact_if_underused(&mut self, gl: &Context) -> Result<bool, Error> {
        if !self.geometry.is_underused() {
            return Ok(false);
        }
        let mut geometry = Geometry::new(gl)?;
        let levels = self.meshes.iter().flat_map(|(_, mesh)| &mesh.levels);
        let allocations: Vec<_> =
            levels.map(|level| geometry.upload_level(level)).collect::<Result<_, _>>()?;
        let levels = self.meshes.iter_mut().flat_map(|(_, mesh)| &mut mesh.levels);
        levels.zip(allocations).for_each(|(level, allocation)| level.allocation = allocation);
        self.geometry = geometry;
        Ok(true)
    }
}
