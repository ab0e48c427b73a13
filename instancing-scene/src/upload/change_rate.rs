//! Estimates from the rate of record changes how many bytes the resident path saves.

/// The most culls that a frame is assumed to have.
const MAX_CULLS_PER_FRAME: u32 = 8;

/// A bulk change is one of so many records that streaming moves fewer bytes.
pub(super) struct ChangeRate {
    /// The number of record changes since the last upload. New records do not count, since they are
    /// sent only once.
    change_count: usize,
    uploads_since_bulk_change: u32,
    /// The number of uploads between the last two bulk changes.
    bulk_change_interval: u32,
}

impl ChangeRate {
    pub(super) fn new() -> Self {
        Self {
            change_count: 0,
            uploads_since_bulk_change: u32::MAX,
            bulk_change_interval: u32::MAX,
        }
    }

    #[inline]
    pub(super) fn count_changes(&mut self, count: usize) {
        self.change_count = self.change_count.saturating_add(count);
    }

    /// Call it once for each upload. Returns the bytes that the resident path saves for each selected record.
    pub(super) fn finish_interval(&mut self, record_count: usize, record_size: usize) -> f32 {
        let (record_size, index_size) = (record_size as f32, size_of::<u32>() as f32);
        let changed_fraction = std::mem::take(&mut self.change_count) as f32 / record_count as f32;
        let saving = record_size - (index_size + changed_fraction * (record_size + index_size));
        self.uploads_since_bulk_change = self.uploads_since_bulk_change.saturating_add(1);
        if saving <= 0.0 {
            self.bulk_change_interval = std::mem::take(&mut self.uploads_since_bulk_change);
        }
        // With a bulk change in every frame, the frame's later culls count no change. They stream
        // too, because what they made resident would be stale again before it is reused.
        let is_bulk_change_expected = self.bulk_change_interval <= MAX_CULLS_PER_FRAME
            && self.uploads_since_bulk_change < self.bulk_change_interval;
        if is_bulk_change_expected { 0.0 } else { saving }
    }
}
