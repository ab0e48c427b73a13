//! Keeps the records on the GPU, where compute shaders copy the selected ones into draw order.
//!
//! A changed record is sent when it is next selected. A frame therefore never sends more records
//! than streaming would, however many have changed out of view.

use instancing_core::glsl::Headers;
use instancing_core::{
    Buffer, Component, Compute, Context, Conversion, Error, Program, Shaders, Stream, VertexArray,
    VertexLayout,
};

use crate::mesh_pool::Geometry;
use crate::paged_vec::PagedVec;
use crate::{SceneInstance, SceneVertex};

const LOCAL_SIZE: usize = 64;
/// Changed records are sent in chunks of this many bytes. The staging stream keeps memory for its
/// largest write, and a first frame sends every visible record.
const STAGING_CHUNK_SIZE: usize = 1 << 20;
/// The work group count that every device allows.
const MAX_GROUP_COUNT: usize = 65_535;

const COPY_SHADER: &str = "
    #include <source.glsl>
    #include <target.glsl>
    #include <items.glsl>
    layout(local_size_x = LOCAL_SIZE) in;
    void main() {
        int stride = int(gl_NumWorkGroups.x) * LOCAL_SIZE;
        for (int i = int(gl_GlobalInvocationID.x); i < scene_items_len(); i += stride) {
            int scene_item = int(scene_items_load(i).item);
            scene_target_store(IS_SCATTER ? scene_item : i, scene_source_load(IS_SCATTER ? i : scene_item));
        }
    }";

#[derive(Clone, Copy, VertexLayout)]
struct SceneItemIndex {
    item: u32,
}

/// The most records that can be resident. It is 0 if the context or the record type rules that out.
pub(super) fn get_max_record_count<I: SceneInstance>(gl: &Context) -> usize {
    if can_copy_exactly::<I>() { gl.capabilities().max_storage_size / size_of::<I>() } else { 0 }
}

/// Whether a storage load and store preserves what a vertex shader reads from an `I`.
fn can_copy_exactly<I: SceneInstance>() -> bool {
    I::ATTRIBUTES.iter().all(|attribute| match attribute.format.component() {
        Component::F64 | Component::F10_11_11 => false,
        // A conversion to `float` and back keeps only 24 bits.
        Component::I32 | Component::U32 => attribute.conversion == Conversion::Integer,
        _ => true,
    })
}

/// Copies records between two buffers, where a list of items indexes one of them.
struct IndexedCopy {
    program: Program<Compute>,
    items: Stream<SceneItemIndex>,
}

impl IndexedCopy {
    fn new<I: SceneInstance>(gl: &Context, is_scatter: bool) -> Result<Self, Error> {
        let headers = Headers::new()
            .add_storage::<I>("source.glsl", "scene_source")
            .add_storage::<I>("target.glsl", "scene_target")
            .add_storage::<SceneItemIndex>("items.glsl", "scene_items");
        let shaders = Shaders::compute(COPY_SHADER)
            .headers(headers)
            .define("LOCAL_SIZE", LOCAL_SIZE as i32)
            .define("IS_SCATTER", is_scatter);
        let (program, items) = (Program::compute(gl, &shaders)?, Stream::new(gl)?);
        program.attach("scene_items", &items)?;
        Ok(Self { program, items })
    }

    fn copy_records(&mut self, items: &[u32]) -> Result<(), Error> {
        self.items.write_iter(items.iter().map(|&item| SceneItemIndex { item }))?;
        let group_count = items.len().div_ceil(LOCAL_SIZE).min(MAX_GROUP_COUNT);
        self.program.bind().dispatch([group_count as u32, 1, 1])
    }
}

pub(super) struct ResidentRecords<V, I> {
    /// One chunk of changed records.
    staging: Stream<I>,
    /// Indexed by item.
    resident: Buffer<I>,
    /// In draw order.
    selected: Buffer<I>,
    selected_array: VertexArray<(V, I)>,
    scatter: IndexedCopy,
    gather: IndexedCopy,
    /// One bit for each record of `resident`, set if it is up to date.
    valid_bits: Vec<u64>,
    /// The items of `staging`.
    stale_items: Vec<u32>,
}

impl<V: SceneVertex, I: SceneInstance> ResidentRecords<V, I> {
    pub(super) fn new(gl: &Context, geometry: &Geometry<V>) -> Result<Self, Error> {
        let (staging, selected) = (Stream::new(gl)?, Buffer::new(gl, &[])?);
        let scatter = IndexedCopy::new::<I>(gl, true)?;
        scatter.program.attach("scene_source", &staging)?;
        Ok(Self {
            staging,
            resident: Buffer::new(gl, &[])?,
            selected_array: geometry.create_array(gl, &selected)?,
            selected,
            scatter,
            gather: IndexedCopy::new::<I>(gl, false)?,
            valid_bits: Vec::new(),
            stale_items: Vec::new(),
        })
    }

    pub(super) fn array(&self) -> &VertexArray<(V, I)> {
        &self.selected_array
    }

    #[inline]
    pub(super) fn invalidate_record(&mut self, item: u32) {
        if let Some(word) = self.valid_bits.get_mut(item as usize / 64) {
            *word &= !(1 << (item % 64));
        }
    }

    pub(super) fn invalidate_all_records(&mut self) {
        self.valid_bits.fill(0);
    }

    pub(super) fn reserve_records(
        &mut self,
        gl: &Context,
        record_count: usize,
    ) -> Result<(), Error> {
        if self.resident.len() < record_count {
            let capacity = (record_count + record_count / 4).min(get_max_record_count::<I>(gl));
            self.resident = Buffer::zeroed(gl, capacity)?;
            self.valid_bits = vec![0; self.resident.len().div_ceil(64)];
            self.scatter.program.attach("scene_target", &self.resident)?;
            self.gather.program.attach("scene_source", &self.resident)?;
        }
        Ok(())
    }

    /// Returns the number of bytes written. `records` must have been reserved. After an error, `self` must be discarded.
    pub(super) fn upload_records(
        &mut self,
        gl: &Context,
        geometry: &Geometry<V>,
        records: &PagedVec<I>,
        items: &[u32],
    ) -> Result<usize, Error> {
        if self.selected.len() < items.len() {
            self.selected = Buffer::zeroed(gl, (2 * items.len()).min(self.resident.len()))?;
            self.selected_array = geometry.create_array(gl, &self.selected)?;
            self.gather.program.attach("scene_target", &self.selected)?;
        }

        let chunk_len = STAGING_CHUNK_SIZE.div_ceil(size_of::<I>());
        let (mut remaining_items, mut stale_count) = (items, 0);
        while !remaining_items.is_empty() {
            self.take_stale_items(&mut remaining_items, chunk_len);
            if !self.stale_items.is_empty() {
                self.staging.write_iter(self.stale_items.iter().map(|&item| records[item]))?;
                self.scatter.copy_records(&self.stale_items)?;
                stale_count += self.stale_items.len();
            }
        }
        self.gather.copy_records(items)?;
        Ok(size_of_val(items) + stale_count * (size_of::<I>() + size_of::<u32>()))
    }

    /// Advances `items` until `stale_items` has `max_count` of its stale ones, and marks those as valid.
    fn take_stale_items(&mut self, items: &mut &[u32], max_count: usize) {
        self.stale_items.clear();
        self.stale_items.reserve(max_count.min(items.len()));
        let (valid_bits, mut remaining) = (&mut self.valid_bits[..], items.iter());
        while self.stale_items.len() < max_count
            && let Some(&item) =
                remaining.find(|&&item| valid_bits[item as usize / 64] >> (item % 64) & 1 == 0)
        {
            valid_bits[item as usize / 64] |= 1 << (item % 64);
            self.stale_items.push(item);
        }
        *items = remaining.as_slice();
    }
}
