//! Puts the selected records on the GPU in draw order, by whichever path moves fewer bytes.
//!
//! The streaming path writes every selected record. The [resident](resident) path needs compute
//! shaders, and writes an index for each, with only the records that have changed.

mod change_rate;
mod resident;

use instancing_core::{Context, Error, Stream, VertexArray};

use crate::mesh_pool::Geometry;
use crate::paged_vec::PagedVec;
use crate::{SceneInstance, SceneVertex};
use change_rate::ChangeRate;
use resident::ResidentRecords;

/// The fixed cost of the resident path's dispatches and barriers, in bytes of streaming.
const DISPATCH_COST_BYTES: f32 = 32768.0;

/// A completed upload.
pub(crate) struct Upload<'a, V, I> {
    /// Its instance `n` is the record of the `n`th selected item.
    pub(crate) array: &'a VertexArray<(V, I)>,
    pub(crate) byte_count: usize,
}

pub(crate) struct Uploader<V, I> {
    stream: Stream<I>,
    stream_array: VertexArray<(V, I)>,
    /// A scene with more records streams.
    max_resident_count: usize,
    /// Created when the scene is first large enough for it.
    resident: Option<ResidentRecords<V, I>>,
    change_rate: ChangeRate,
}

impl<V: SceneVertex, I: SceneInstance> Uploader<V, I> {
    pub(crate) fn new(gl: &Context, geometry: &Geometry<V>) -> Result<Self, Error> {
        let stream = Stream::new(gl)?;
        Ok(Self {
            stream_array: geometry.create_array(gl, &stream)?,
            stream,
            max_resident_count: resident::get_max_record_count::<I>(gl),
            resident: None,
            change_rate: ChangeRate::new(),
        })
    }

    /// Replaces an uploader that was released. Its first upload streams, so that a scene that is
    /// emptied and refilled in every frame does not link compute shaders in every frame.
    pub(crate) fn recreate(gl: &Context, geometry: &Geometry<V>) -> Result<Self, Error> {
        let mut uploader = Self::new(gl, geometry)?;
        uploader.invalidate_all_records();
        Ok(uploader)
    }

    #[inline]
    pub(crate) fn invalidate_record(&mut self, item: u32) {
        self.change_rate.count_changes(1);
        if let Some(resident) = &mut self.resident {
            resident.invalidate_record(item);
        }
    }

    pub(crate) fn invalidate_all_records(&mut self) {
        self.change_rate.count_changes(usize::MAX);
        if let Some(resident) = &mut self.resident {
            resident.invalidate_all_records();
        }
    }

    pub(crate) fn upload_records(
        &mut self,
        gl: &Context,
        geometry: &Geometry<V>,
        records: &PagedVec<I>,
        items: &[u32],
    ) -> Result<Upload<'_, V, I>, Error> {
        let saving = self.change_rate.finish_interval(records.len(), size_of::<I>());
        let mut resident_bytes = None;
        // Setting up the resident path links shaders. It is done as soon as selecting every record
        // would use the path, normally in the first frame, so that no later frame stalls on it.
        if records.len() <= self.max_resident_count
            && saving * records.len() as f32 > DISPATCH_COST_BYTES
        {
            let is_cheaper = saving * items.len() as f32 > DISPATCH_COST_BYTES;
            let result = self.reserve_resident(gl, geometry, records.len()).and_then(|resident| {
                is_cheaper
                    .then(|| resident.upload_records(gl, geometry, records, items))
                    .transpose()
            });
            match result {
                Ok(byte_count) => resident_bytes = byte_count,
                // Streaming needs neither the memory nor the shaders, and draws the same. Any other
                // cause, such as a lost context, fails again below.
                Err(_) => (self.max_resident_count, self.resident) = (0, None),
            }
        }
        if let (Some(byte_count), Some(resident)) = (resident_bytes, &self.resident) {
            return Ok(Upload { array: resident.array(), byte_count });
        }
        self.stream.write_iter(items.iter().map(|&item| records[item]))?;
        Ok(Upload { array: &self.stream_array, byte_count: items.len() * size_of::<I>() })
    }

    fn reserve_resident(
        &mut self,
        gl: &Context,
        geometry: &Geometry<V>,
        record_count: usize,
    ) -> Result<&mut ResidentRecords<V, I>, Error> {
        if self.resident.is_none() {
            self.resident = Some(ResidentRecords::new(gl, geometry)?);
        }
        let resident = self.resident.as_mut().expect("it was just created");
        resident.reserve_records(gl, record_count)?;
        Ok(resident)
    }
}
