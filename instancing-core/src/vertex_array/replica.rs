//! Many copies of a small mesh in one buffer, so that a merged draw covers many instances with each
//! GL instance. The copies are in vertex arrays that are validated and drawn like any other.
//!
//! The vertices are copied again for each call of the library, since the user's own GL calls may
//! write any buffer.

use std::ops::Range;
use std::rc::Rc;

use super::RawVertexArray;
use super::unroll::{ProvokingVertex, RESTART_INDEX, unroll_primitives};
use crate::buffer::{ElementSource, IndexBuffer, RawBuffer, RawView, ViewSource, copy_bytes};
use crate::error::Error;
use crate::validate::{DrawCall, Primitive};

/// A mesh with more indices than this, as a list, gains nothing from merging. In a browser each
/// instance costs more, so larger meshes still gain.
const MAX_INDEX_COUNT: usize = 48;
const MAX_INDEX_COUNT_ON_WEB: usize = 192;
/// The limit on the distance from a mesh's lowest vertex to its highest.
const MAX_VERTEX_COUNT: u32 = 64;
/// The number of vertices and indices in all copies together. More gain nothing.
const TOTAL_VERTEX_COUNT: u32 = 512;
const TOTAL_INDEX_COUNT: u32 = 4096;
/// The indices of earlier meshes are cached until there are this many.
const MAX_CACHED_INDICES: usize = 1 << 15;

/// Describes the copies of one mesh.
#[derive(Clone, Copy)]
pub(crate) struct ReplicatedMesh {
    pub(crate) primitive: Primitive,
    /// The position of the first copy's first index, or `None` if the copies need no indices.
    pub(crate) first_index: Option<usize>,
    /// The number of indices, or else vertices, that one copy draws.
    pub(crate) element_count: usize,
    /// The mesh's lowest vertex in the user's array, and the number of vertices in one copy.
    pub(crate) first_vertex: u32,
    pub(crate) vertex_count: u32,
    pub(crate) copy_count: u32,
}

#[derive(Default)]
pub(crate) struct MeshReplicator {
    arrays: Option<Box<ReplicaArrays>>,
    /// Scratch memory: the mesh's indices relative to its lowest vertex, and the same as a list.
    indices: Vec<u16>,
    list_indices: Vec<u16>,
}

struct ReplicaArrays {
    buffers: Vec<ReplicatedBuffer>,
    unindexed: RawVertexArray,
    indexed: RawVertexArray,
    index_buffer: IndexBuffer<u16>,
    /// The contents of `index_buffer`. They depend on no buffer, so meshes can alternate with no upload.
    cached_patterns: Vec<IndexPattern>,
}

/// The part of each vertex that is in one GL buffer, and the buffer for its copies.
struct ReplicatedBuffer {
    view: RawView,
    source: ElementSource,
    /// The size of one element. The last one may end before a full stride.
    element_size: u32,
    destination: Rc<RawBuffer>,
}

struct IndexPattern {
    /// The indices of the first copy.
    list_indices: Vec<u16>,
    vertex_count: u32,
    first_index: usize,
}

impl MeshReplicator {
    /// Replicates the mesh that `call` draws from `array`. Returns `None` if it is too large, or an
    /// allocation fails; it can then still be drawn as instances.
    pub(crate) fn replicate(
        &mut self,
        array: &RawVertexArray,
        call: &DrawCall,
        get_provoking_vertex: impl FnOnce() -> ProvokingVertex,
    ) -> Option<ReplicatedMesh> {
        let Self { arrays, indices, list_indices } = self;
        let device = &array.object.device;
        let max_index_count =
            if device.is_web() { MAX_INDEX_COUNT_ON_WEB } else { MAX_INDEX_COUNT };
        if call.count as usize > max_index_count {
            return None;
        }
        let bounds = array.refresh_bounds(device).ok()?;
        let positions = call.first..call.first + call.count;
        let (mut lowest, mut highest) = (u32::MAX, 0);
        for vertex in positions.clone().filter_map(|position| bounds.get_vertex(position)) {
            (lowest, highest) = (lowest.min(vertex), highest.max(vertex));
        }
        let vertex_count = highest.checked_sub(lowest)? + 1;
        if vertex_count > MAX_VERTEX_COUNT {
            return None;
        }
        indices.clear();
        for position in positions {
            let vertex = bounds.get_vertex(position);
            indices.push(vertex.map_or(RESTART_INDEX, |vertex| (vertex - lowest) as u16));
        }
        list_indices.clear();
        let primitive =
            unroll_primitives(call.primitive, indices, get_provoking_vertex, list_indices)?;
        if !(1..=max_index_count).contains(&list_indices.len()) {
            return None;
        }

        if arrays.is_none() {
            *arrays = Some(Box::new(ReplicaArrays::new(array).ok()?));
        }
        let arrays = arrays.as_mut()?;
        // A built view's elements may overlap, and then their copies would overwrite each other.
        if arrays.buffers.iter().any(|buffer| buffer.element_size > buffer.source.stride) {
            return None;
        }
        let element_count = list_indices.len();
        let copy_count =
            (TOTAL_VERTEX_COUNT / vertex_count).min(TOTAL_INDEX_COUNT / element_count as u32);
        let first_index = match list_indices.iter().copied().eq(0..vertex_count as u16) {
            true => None,
            false => Some(arrays.replicate_indices(list_indices, vertex_count, copy_count).ok()?),
        };
        let first_vertex = call.base_vertex + call.emulated_base_vertex() + lowest;
        for buffer in &arrays.buffers {
            buffer.replicate(first_vertex..first_vertex + vertex_count, copy_count).ok()?;
        }
        Some(ReplicatedMesh {
            primitive,
            first_index,
            element_count,
            first_vertex,
            vertex_count,
            copy_count,
        })
    }

    /// The array that holds `mesh`, which is the last result of `replicate`.
    pub(crate) fn get_array(&self, mesh: &ReplicatedMesh) -> &RawVertexArray {
        let arrays = self.arrays.as_ref().expect("`replicate` has created the arrays");
        if mesh.first_index.is_some() { &arrays.indexed } else { &arrays.unindexed }
    }
}

impl ReplicaArrays {
    fn new(array: &RawVertexArray) -> Result<Self, Error> {
        let device = &array.object.device;
        let mut buffers = Vec::new();
        let mut views = Vec::new();
        for (index, view) in
            array.views.iter().filter(|(index, _)| array.layouts[*index].divisor == 0)
        {
            // Returns where the copies of `source` are.
            let mut add_buffer = |source: &ElementSource, element_size: u32| {
                let (name, stride) = (array.layouts[*index].record, source.stride);
                let destination = Rc::new(RawBuffer::new(device, name, stride as usize)?);
                let len = TOTAL_VERTEX_COUNT + element_size.div_ceil(stride);
                destination.fill_with_zeros(len as usize)?;
                let copies = ElementSource::of_records(&destination);
                let (view, source) = (view.clone(), source.clone());
                buffers.push(ReplicatedBuffer { view, source, element_size, destination });
                Ok::<_, Error>(copies)
            };
            let source = match &view.source {
                ViewSource::Records(buffer) => {
                    let records = ElementSource::of_records(buffer);
                    ViewSource::Records(add_buffer(&records, records.stride)?.buffer)
                }
                ViewSource::Inputs { inputs, .. } => {
                    let mut inputs = inputs.to_vec();
                    for input in inputs.iter_mut().filter(|input| input.elements.stride > 0) {
                        input.elements =
                            add_buffer(&input.elements, input.format.byte_extent() as u32)?;
                    }
                    ViewSource::Inputs { inputs: inputs.into(), len: Some(TOTAL_VERTEX_COUNT) }
                }
            };
            views.push((*index, RawView::new(source)));
        }
        let index_buffer = IndexBuffer::empty(device)?;
        let create_array = |indices| {
            RawVertexArray::new(device, array.attributes, array.layouts, views.clone(), indices)
        };
        let (unindexed, indexed) = (create_array(None)?, create_array(Some(&index_buffer.raw))?);
        Ok(Self { buffers, unindexed, indexed, index_buffer, cached_patterns: Vec::new() })
    }

    /// Returns the position in `index_buffer` of `copy_count` copies of `list_indices`, each offset
    /// by `vertex_count` more than the last. `copy_count` follows from the other two.
    fn replicate_indices(
        &mut self,
        list_indices: &[u16],
        vertex_count: u32,
        copy_count: u32,
    ) -> Result<usize, Error> {
        let is_match = |pattern: &&IndexPattern| {
            pattern.vertex_count == vertex_count && pattern.list_indices == list_indices
        };
        if let Some(pattern) = self.cached_patterns.iter().find(is_match) {
            return Ok(pattern.first_index);
        }
        if self.index_buffer.len() > MAX_CACHED_INDICES {
            self.cached_patterns.clear();
            self.index_buffer.write(&[])?;
        }
        let mut indices = Vec::new();
        for copy in 0..copy_count {
            for index in list_indices {
                // The addition saturates, so that the restart index is unchanged.
                indices.push(index.saturating_add((copy * vertex_count) as u16));
            }
        }
        let first_index = self.index_buffer.len();
        self.index_buffer.extend(&indices).inspect_err(|_| self.cached_patterns.clear())?;
        let list_indices = list_indices.to_vec();
        self.cached_patterns.push(IndexPattern { list_indices, vertex_count, first_index });
        Ok(first_index)
    }
}

impl ReplicatedBuffer {
    /// Copies `vertices` to the destination, and then doubles them there until there are `copy_count`.
    fn replicate(&self, vertices: Range<u32>, copy_count: u32) -> Result<(), Error> {
        let Self { source: ElementSource { ref buffer, stride, .. }, element_size, .. } = *self;
        let device = &buffer.device;
        let source = self.source.get_address(self.view.first_record() + vertices.start);
        let destination = self.destination.address();
        let mut filled_size = vertices.len() as u32 * stride;
        let total_size = filled_size * copy_count;
        buffer.mark_copy_source();
        copy_bytes(device, source, destination, (filled_size - stride + element_size) as usize)?;
        while filled_size < total_size {
            let size = filled_size.min(total_size - filled_size);
            copy_bytes(device, destination, destination.offset_by(filled_size), size as usize)?;
            filled_size += size;
        }
        Ok(())
    }
}
