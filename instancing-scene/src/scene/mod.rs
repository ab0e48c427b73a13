//! The scene, with its operations on meshes, its cull and its rays. Every public operation keeps
//! the records, ids, groups and index consistent.

mod instances;
mod maintenance;

use std::fmt;

use arrayvec::ArrayVec;
use glam::{Mat4, Vec3};
use instancing_core::{Context, Storable};

use crate::camera::CullOptions;
use crate::draw_list::DrawList;
use crate::error::{Error, check_non_negative};
use crate::groups::{GroupTable, split_tag};
use crate::ids::{IdTable, MeshId};
use crate::index::{BATCH_LEN, Entry, SpatialIndex};
use crate::mesh::Level;
use crate::mesh_pool::MeshPool;
use crate::paged_vec::PagedVec;
use crate::ray::{RayCast, RayHit};
use crate::selection::{CullInput, Selection};
use crate::upload::Uploader;
use crate::{SceneInstance, SceneVertex};

/// Meshes with vertices of type `V`, and instances of them with records of type `I`.
///
/// It grows as needed, and draws with any `Program<(V, I)>`. A method that returns an error has
/// changed nothing. Every method that takes an id fails if the id was removed or belongs to another
/// scene.
pub struct Scene<V, I> {
    gl: Context,
    pool: MeshPool<V>,
    /// `records`, `ids` and `index` are dense. An *item* is an instance's index in all three, which
    /// changes when another instance is removed.
    records: PagedVec<I>,
    ids: IdTable,
    index: SpatialIndex,
    groups: GroupTable,
    /// Items whose new records `index` does not reflect yet. A batch overlaps its cache misses.
    moved_items: ArrayVec<u32, BATCH_LEN>,
    /// Whether any sphere may be out of date, because `update_instances` panicked.
    has_stale_spheres: bool,
    /// Whether a mesh in use may have other bounds than its groups.
    has_stale_groups: bool,
    selection: Selection,
    /// `None` if it was released, until the next cull.
    uploader: Option<Uploader<V, I>>,
    /// The largest instance count since `selection` and `uploader` were last released.
    peak_instance_count: usize,
}

impl<V: SceneVertex, I: SceneInstance> Scene<V, I> {
    /// Creates an empty scene.
    ///
    /// # Errors
    ///
    /// If `V` is not per-vertex or `I` is not per-instance, or the context cannot read their fields
    /// or is lost.
    pub fn new(gl: &Context) -> Result<Self, Error> {
        check_divisor::<V>(0, "remove `#[per_instance]` and `#[divisor]` from the vertex struct")?;
        check_divisor::<I>(1, "put `#[per_instance]` on the instance struct")?;
        let pool = MeshPool::new(gl)?;
        Ok(Self {
            gl: gl.clone(),
            uploader: Some(Uploader::new(gl, &pool.geometry)?),
            pool,
            records: PagedVec::default(),
            ids: IdTable::new(),
            index: SpatialIndex::default(),
            groups: GroupTable::default(),
            moved_items: ArrayVec::new(),
            has_stale_spheres: false,
            has_stale_groups: false,
            selection: Selection::default(),
            peak_instance_count: 0,
        })
    }

    /// Adds a mesh from a triangle list.
    ///
    /// # Errors
    ///
    /// If an index is out of range, the last triangle is partial, a position is not finite, or the
    /// upload fails.
    pub fn add_mesh(&mut self, vertices: &[V], indices: &[u32]) -> Result<MeshId, Error> {
        self.pool.add_mesh(vertices, indices)
    }

    /// Adds a level of detail to `mesh`, for instances whose translation is at least `min_distance`
    /// from the eye. Levels may be added in any order. With empty slices, the level draws nothing.
    ///
    /// # Errors
    ///
    /// As [`add_mesh`](Self::add_mesh), and if `min_distance` is negative or not finite, or is that
    /// of another level. The level from `add_mesh` has 0.
    pub fn add_lod(
        &mut self,
        mesh: MeshId,
        min_distance: f32,
        vertices: &[V],
        indices: &[u32],
    ) -> Result<(), Error> {
        self.pool.add_level(mesh, Level::new(min_distance, vertices, indices)?)?;
        self.has_stale_groups |= self.pool.find_mesh(mesh)?.instance_count > 0;
        Ok(())
    }

    /// Sets how far a shader may displace the vertices of `mesh`, in mesh units. The default is 0.
    ///
    /// # Errors
    ///
    /// If `margin` is negative or not finite.
    pub fn set_bounds_margin(&mut self, mesh: MeshId, margin: f32) -> Result<(), Error> {
        check_non_negative("margin", margin)?;
        let mesh = self.pool.find_mesh(mesh)?;
        mesh.margin = margin;
        self.has_stale_groups |= mesh.instance_count > 0;
        Ok(())
    }

    /// Removes a mesh with all its levels. Later meshes reuse its space.
    ///
    /// # Errors
    ///
    /// If an instance uses it.
    pub fn remove_mesh(&mut self, mesh: MeshId) -> Result<(), Error> {
        self.pool.remove_mesh(mesh)?;
        // If compaction fails, the old buffers remain valid, and the mesh is still removed.
        if let Ok(true) = self.pool.compact_if_underused(&self.gl) {
            self.uploader = None;
        }
        Ok(())
    }

    /// Selects the instances in view and their levels of detail, sorts them, and uploads their
    /// records. A frame may cull any number of times.
    ///
    /// # Errors
    ///
    /// If `options` has a non-finite value or a negative `lod_scale`, or the upload fails.
    pub fn cull_instances(&mut self, options: &CullOptions) -> Result<DrawList<'_, V, I>, Error> {
        options.validate()?;
        self.refresh_spheres();
        self.index.advance_rebuild();
        self.selection.select_instances(&CullInput {
            options,
            index: &self.index,
            groups: &self.groups,
            meshes: &self.pool.meshes,
            records: &self.records,
            ids: &self.ids,
        });
        let (gl, geometry) = (&self.gl, &self.pool.geometry);
        let uploader = self.uploader.take().map_or_else(|| Uploader::recreate(gl, geometry), Ok)?;
        let uploader = self.uploader.insert(uploader);
        let upload = uploader.upload_records(gl, geometry, &self.records, &self.selection.items)?;
        Ok(DrawList { selection: &self.selection, ids: &self.ids, records: &self.records, upload })
    }

    /// Returns the nearest intersection of a ray with the visible instances whose layers share a
    /// bit with `layers`. It tests both sides of the triangles that `add_mesh` was given.
    ///
    /// `direction` may have any length. A zero or non-finite ray hits nothing.
    #[must_use]
    pub fn cast_ray(&self, origin: [f32; 3], direction: [f32; 3], layers: u32) -> Option<RayHit> {
        let mut cast = RayCast::new(origin.into(), direction.into())?;
        let direction = cast.direction.as_vec3a();
        let mut intersect_entry = |Entry { item, tag }| {
            let key = self.groups.groups[split_tag(tag).0].key;
            if key.matches_layers(layers) {
                let transform = Mat4::from_cols_array_2d(&self.records[item].transform());
                let mesh = &self.pool.meshes[key.mesh_slot as usize];
                cast.intersect_instance(self.ids.get_id(item), mesh, &transform);
            }
            cast.max_distance()
        };
        self.index.query_ray(Vec3::from(origin).into(), direction, &mut intersect_entry);
        // The index can miss the items whose spheres are out of date.
        let stale_count = if self.has_stale_spheres { self.records.len() as u32 } else { 0 };
        for item in self.moved_items.iter().copied().chain(0..stale_count) {
            intersect_entry(self.index.get_entry(item));
        }
        cast.hit
    }
}

fn check_divisor<R: Storable>(expected: u32, hint: &'static str) -> Result<(), Error> {
    let (record, divisor) = (R::BUFFERS[0].record, R::BUFFERS[0].divisor);
    (divisor == expected).ok_or(Error::WrongDivisor { record, divisor, expected, hint })
}

impl<V, I> fmt::Debug for Scene<V, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Scene"))
            .field("mesh_count", &self.pool.meshes.len())
            .field("instance_count", &self.records.len())
            .finish()
    }
}
