//! A buffer that is rewritten often, without waiting for the draws that read its previous contents.
//!
//! A write reserves memory, fills it, and commits it. Draws read the old records until the commit.

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;

use super::raw::UPLOAD_TARGET;
use super::ring::{Ring, RingConfig};
use super::{BufferAddress, RawBuffer, ShrinkPolicy, copy_bytes};
use crate::backend::workarounds::Workaround;
use crate::backend::{BufferHandle, consts};
use crate::context::{Device, Owned};
use crate::error::{Error, error};
use crate::layout::bytes::WriteOnlyBytes;

pub(crate) const MAX_WRITE_SIZE: usize = 512 << 20;
/// Each write starts on its own cache line.
const CACHE_LINE_SIZE: usize = 64;
/// A segment holds this many small writes, so that they share a fence, if that fits in the size below.
const SMALL_WRITES_PER_SEGMENT: usize = 64;
const MAX_SMALL_WRITE_SEGMENT_SIZE: usize = 64 << 10;
/// If the next segment's fence is unsignaled, `reserve_range` doubles the segment size instead of
/// blocking, up to this many bytes.
const MAX_NON_BLOCKING_SEGMENT_SIZE: usize = 4 << 20;

pub(crate) struct StreamingBuffer {
    raw: Rc<RawBuffer>,
    memory: Memory,
    record_alignment: usize,
    /// Bytes that the GL buffer must have after the records.
    tail_padding: usize,
    /// Holds a write that cannot be made in mapped memory.
    staging: Vec<u8>,
    shrink_policy: ShrinkPolicy,
}

enum Memory {
    /// Writes go into a persistently mapped ring buffer.
    Mapped {
        /// It is allocated by the first write that is not empty.
        ring: Option<Ring>,
        /// The configuration of the next ring. Its segment size is a minimum.
        config: RingConfig,
        /// The user chose that size, so a write that fits blocks instead of growing the ring.
        has_fixed_size: bool,
    },
    /// Each write orphans the buffer with `glBufferData`.
    Orphaned {
        /// The largest size that GL has allocated. A larger one is tried on a scratch buffer first.
        verified_size: usize,
    },
}

/// Mapped memory that no draw reads.
struct MappedRange {
    start: NonNull<u8>,
    offsets: Range<usize>,
    /// The ring that it is in, if that replaces the current one on commit.
    new_ring: Option<Box<(Ring, Owned<BufferHandle>)>>,
}

/// Memory for one write. Dropping it without [`commit`](Self::commit) discards the write.
pub(crate) struct WriteReservation<'a> {
    buffer: &'a mut StreamingBuffer,
    /// The records start here, where the buffer is mapped.
    mapped: Option<MappedRange>,
    /// They continue in this range of the staging buffer, which is a whole number of records.
    staged: Range<usize>,
}

impl StreamingBuffer {
    /// Each write starts at a multiple of `write_alignment`. A `capacity` above 0 is the number of
    /// records in each segment.
    pub(crate) fn new(
        device: &Rc<Device>,
        record_name: &'static str,
        record: Layout,
        write_alignment: usize,
        capacity: usize,
    ) -> Result<Self, Error> {
        let mut buffer = Self {
            raw: Rc::new(RawBuffer::new(device, record_name, record.size())?),
            memory: Memory::Orphaned { verified_size: 0 },
            record_alignment: record.align(),
            tail_padding: 0,
            staging: Vec::new(),
            shrink_policy: ShrinkPolicy::default(),
        };
        let size = buffer.checked_size(capacity)?;
        if device.capabilities().persistent_mapping {
            let config = RingConfig {
                segment_size: size,
                write_alignment: CACHE_LINE_SIZE.next_multiple_of(write_alignment),
                address_alignment: record.align(),
                is_readable: false,
            };
            buffer.memory = Memory::Mapped { ring: None, config, has_fixed_size: capacity > 0 };
        }
        match buffer.reserve_range(size)? {
            Some(range) => buffer.commit_range(range, 0)?,
            None if size > 0 => drop(buffer.raw.allocate_scratch(size)?),
            None => {}
        }
        Ok(buffer)
    }

    pub(crate) fn raw(&self) -> &Rc<RawBuffer> {
        &self.raw
    }

    /// The size of `len` records, unless it exceeds the limit of one write.
    #[inline]
    fn checked_size(&self, len: usize) -> Result<usize, Error> {
        let RawBuffer { record_name, stride, .. } = *self.raw;
        len.checked_mul(stride).filter(|&size| size <= MAX_WRITE_SIZE).ok_or_else(|| {
            error!(
                Range,
                "{len} `{record_name}` records of {stride} bytes exceed the limit of {} MiB for one write: split it",
                MAX_WRITE_SIZE >> 20,
            )
        })
    }

    /// The size of the largest write that needs no allocation.
    pub(super) fn write_capacity(&self) -> usize {
        match &self.memory {
            Memory::Mapped { ring: Some(ring), .. } => ring.config.segment_size,
            _ => self.staging.len(),
        }
        .min(MAX_WRITE_SIZE)
    }

    /// Replaces the records with the `len` in `bytes`.
    #[inline]
    pub(super) fn write(&mut self, bytes: &[u8], len: usize) -> Result<(), Error> {
        self.checked_size(len)?;
        self.store_records(None, bytes, len)?;
        self.shrink_if_underused();
        Ok(())
    }

    /// Reserves memory for at least `len` records.
    #[inline]
    pub(crate) fn reserve(&mut self, len: usize) -> Result<WriteReservation<'_>, Error> {
        let size = self.checked_size(len)?;
        match self.reserve_range(size)? {
            None => self.reserve_staging(size),
            mapped => Ok(WriteReservation { buffer: self, mapped, staged: 0..0 }),
        }
    }

    /// Replaces the records with the `len` that `fill` writes into initialised, readable memory.
    #[inline]
    pub(super) fn write_readable(
        &mut self,
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<(), Error> {
        let size = self.checked_size(len)?;
        let reservation = match &mut self.memory {
            Memory::Mapped { config, .. }
                if !self.raw.device.uses_workaround(Workaround::WriteOnlyMapping) =>
            {
                config.is_readable = true;
                self.reserve(len)?
            }
            _ => {
                self.raw.device.backend_for_write()?;
                self.reserve_staging(size)?
            }
        };
        fill(match &reservation.mapped {
            // SAFETY: as in `MappedRange::bytes`, and `reserve` returned at least `size` bytes. The
            // ring is readable, so it was zeroed.
            Some(range) => unsafe { std::slice::from_raw_parts_mut(range.start.as_ptr(), size) },
            None => &mut reservation.buffer.staging[reservation.staged.clone()],
        });
        reservation.commit(len)
    }

    /// Makes the GL buffer extend at least `padding` bytes past the records, after every write.
    pub(crate) fn set_min_tail_padding(&mut self, padding: usize) -> Result<(), Error> {
        if padding > self.tail_padding {
            let old_padding = std::mem::replace(&mut self.tail_padding, padding);
            self.move_to_new_buffer(self.raw.size())
                .inspect_err(|_| self.tail_padding = old_padding)?;
        }
        Ok(())
    }

    fn reserve_staging(&mut self, size: usize) -> Result<WriteReservation<'_>, Error> {
        self.grow_staging(size + self.record_alignment)?;
        let start = self.staging.as_ptr().align_offset(self.record_alignment);
        Ok(WriteReservation { buffer: self, mapped: None, staged: start..start + size })
    }

    fn grow_staging(&mut self, size: usize) -> Result<(), Error> {
        if size > self.staging.len() {
            self.shrink_policy.record_allocation(size);
        }
        self.raw.grow_staging(&mut self.staging, size)
    }

    /// At least `size` bytes of mapped memory. Returns `None` if `size` is 0 or nothing can be mapped.
    #[inline]
    fn reserve_range(&mut self, size: usize) -> Result<Option<MappedRange>, Error> {
        self.raw.device.backend_for_write()?;
        match &self.memory {
            Memory::Mapped { ring: Some(ring), config, .. }
                if (1..=ring.free_range.len()).contains(&size)
                    && ring.config.is_readable == config.is_readable =>
            {
                Ok(Some(MappedRange::new(ring, ring.free_range.clone())))
            }
            Memory::Mapped { .. } if size > 0 => self.reserve_next_segment(size),
            _ => Ok(None),
        }
    }

    /// Reserves the next segment if it suits a write of `size` bytes, and otherwise a new ring.
    fn reserve_next_segment(&mut self, size: usize) -> Result<Option<MappedRange>, Error> {
        if let Memory::Mapped { ring: Some(ring), config, has_fixed_size } = &mut self.memory
            && let segment_size = ring.config.segment_size
            && ring.config.is_readable == config.is_readable
            && size <= segment_size
            && (*has_fixed_size || compute_segment_size(size) <= segment_size * 2)
        {
            let may_block = *has_fixed_size || segment_size >= MAX_NON_BLOCKING_SEGMENT_SIZE;
            if may_block || ring.poll_next_segment(&self.raw, 0)? {
                let offsets = ring.wait_for_next_segment(&self.raw)?;
                return Ok(Some(MappedRange::new(ring, offsets)));
            }
            config.segment_size = (segment_size * 2).min(MAX_NON_BLOCKING_SEGMENT_SIZE);
        }
        self.reserve_new_ring(size)
    }

    /// The first segment of a new ring that suits writes of `size` bytes.
    fn reserve_new_ring(&mut self, size: usize) -> Result<Option<MappedRange>, Error> {
        let Memory::Mapped { mut config, has_fixed_size, .. } = self.memory else {
            return Ok(None);
        };
        if !has_fixed_size || size > config.segment_size {
            config.segment_size = config.segment_size.max(compute_segment_size(size));
        }
        let Some((ring, object)) = Ring::allocate(&self.raw, config, self.tail_padding)? else {
            return Ok(None);
        };
        self.shrink_policy.record_allocation(size);
        let range = MappedRange::new(&ring, ring.free_range.clone());
        Ok(Some(MappedRange { new_ring: Some(Box::new((ring, object))), ..range }))
    }

    /// Makes the first `len` records of `range` the current ones.
    #[inline]
    fn commit_range(&mut self, range: MappedRange, len: usize) -> Result<(), Error> {
        // The user's code may have abandoned the context since the reservation.
        self.raw.device.backend_for_write()?;
        let Memory::Mapped { ring, .. } = &mut self.memory else { return Ok(()) };
        let start = range.offsets.start;
        let written = start..start + len * self.raw.stride;
        if let Some(new_ring) = range.new_ring {
            ring.insert(new_ring.0).commit_write(&self.raw, written)?;
            self.raw.publish_object(new_ring.1, start, len);
        } else if let Some(ring) = ring {
            ring.commit_write(&self.raw, written)?;
            self.raw.publish(start, len);
        }
        Ok(())
    }

    /// Replaces the records with `len` new ones: `head`, an address and a size on the GPU, followed
    /// by `tail`.
    #[inline]
    fn store_records(
        &mut self,
        head: Option<(BufferAddress, usize)>,
        tail: &[u8],
        len: usize,
    ) -> Result<(), Error> {
        let head_size = head.map_or(0, |(_, size)| size);
        let Some(mut range) = self.reserve_range(head_size + tail.len())? else {
            return self.store_unmapped(head, tail, len);
        };
        let mut output = range.bytes();
        output.split_off_front(head_size);
        output.write(tail);
        if let Some((source, size)) = head {
            copy_bytes(&self.raw.device, source, range.address(&self.raw), size)?;
        }
        self.commit_range(range, len)
    }

    fn store_unmapped(
        &mut self,
        head: Option<(BufferAddress, usize)>,
        tail: &[u8],
        len: usize,
    ) -> Result<(), Error> {
        let (raw, head_size) = (&*self.raw, head.map_or(0, |(_, size)| size));
        let size = head_size + tail.len() + self.tail_padding;
        match &mut self.memory {
            Memory::Mapped { .. } if len == 0 => raw.publish(raw.address().offset as usize, 0),
            Memory::Orphaned { verified_size } if head.is_none() => {
                if size > *verified_size {
                    // Verifying a larger size avoids a scratch allocation at the next growth.
                    *verified_size = raw.allocate_scratch_between(size, size + size / 2)?.1;
                }
                raw.reallocate(size, tail, consts::STREAM_DRAW)?;
                raw.publish(0, len);
            }
            // Mapping has failed, and a ring's buffer cannot be orphaned; or `head` would be lost.
            _ => {
                let object = raw.allocate_scratch(size)?;
                raw.device.checked_backend()?.buffer_sub_data(
                    UPLOAD_TARGET,
                    head_size as i32,
                    tail,
                );
                if let Some((source, size)) = head {
                    copy_bytes(&raw.device, source, BufferAddress::start_of(&object), size)?;
                }
                raw.publish_object(object, 0, len);
                self.memory = Memory::Orphaned { verified_size: size };
            }
        }
        Ok(())
    }

    /// Call it after each successful write.
    #[inline]
    fn shrink_if_underused(&mut self) {
        let Some(max_write_size) = self.shrink_policy.record_write(self.raw.size()) else { return };
        self.staging = Vec::new();
        if let Memory::Mapped { ring: Some(ring), config, .. } = &self.memory
            && ring.config.segment_size
                > 2 * config.segment_size.max(compute_segment_size(max_write_size))
        {
            // If nothing can be allocated, the larger ring stays.
            _ = self.move_to_new_buffer(max_write_size.max(1));
        }
    }

    /// Copies the current records to a new GL buffer that suits writes of `write_size` bytes.
    #[cold]
    fn move_to_new_buffer(&mut self, write_size: usize) -> Result<(), Error> {
        let (source, size, len) = (self.raw.address(), self.raw.size(), self.raw.len());
        let Some(range) = self.reserve_new_ring(write_size)? else {
            return self.store_unmapped(Some((source, size)), &[], len);
        };
        copy_bytes(&self.raw.device, source, range.address(&self.raw), size)?;
        self.commit_range(range, len)
    }
}

fn compute_segment_size(write_size: usize) -> usize {
    let small_writes_size =
        write_size.next_multiple_of(CACHE_LINE_SIZE).saturating_mul(SMALL_WRITES_PER_SEGMENT);
    (write_size + write_size / 2).max(small_writes_size.min(MAX_SMALL_WRITE_SEGMENT_SIZE))
}

impl MappedRange {
    /// `offsets` is the free range of `ring`, or a segment whose fence is signaled.
    fn new(ring: &Ring, offsets: Range<usize>) -> Self {
        let offsets = offsets.start..offsets.end.min(offsets.start + MAX_WRITE_SIZE);
        Self { start: ring.get_pointer(offsets.start), offsets, new_ring: None }
    }

    #[inline]
    fn bytes(&mut self) -> WriteOnlyBytes<'_> {
        // SAFETY: the range is inside a mapping, and no draw reads it until the commit consumes
        // `self`. Its GL buffer belongs to `new_ring` or to the mutably borrowed streaming buffer,
        // and the user guarantees not to destroy the context during a write.
        unsafe { WriteOnlyBytes::from_raw_parts(self.start, self.offsets.len()) }
    }

    fn address(&self, raw: &RawBuffer) -> BufferAddress {
        let buffer =
            self.new_ring.as_ref().map_or(raw.address(), |new| BufferAddress::start_of(&new.1));
        BufferAddress { offset: self.offsets.start as u32, ..buffer }
    }
}

impl WriteReservation<'_> {
    /// The reserved memory, which may hold more records than were requested.
    #[inline]
    pub(crate) fn bytes(&mut self) -> WriteOnlyBytes<'_> {
        match &mut self.mapped {
            Some(range) => range.bytes(),
            None => (&mut self.buffer.staging[self.staged.clone()]).into(),
        }
    }

    /// Returns memory for at least one more record, once `len` records have filled what was reserved.
    #[cold]
    pub(super) fn grow(&mut self, len: usize) -> Result<WriteOnlyBytes<'_>, Error> {
        const MIN_GROWTH: usize = 4096;
        let Self { buffer, staged, .. } = self;
        let stride = buffer.raw.stride;
        // An infinite iterator fails here, at `MAX_WRITE_SIZE`.
        let required = buffer.checked_size(len + 1).inspect_err(|_| buffer.staging = Vec::new())?;
        let growth =
            staged.len().max(MIN_GROWTH).max(stride).min(MAX_WRITE_SIZE - required + stride);
        let added = staged.end..staged.end + growth / stride * stride;
        buffer.grow_staging(added.end)?;
        staged.end = added.end;
        Ok((&mut buffer.staging[added]).into())
    }

    /// Makes the first `len` records the current ones.
    #[inline]
    pub(crate) fn commit(self, len: usize) -> Result<(), Error> {
        let Self { buffer, mapped, staged } = self;
        match mapped {
            Some(range) if staged.is_empty() => buffer.commit_range(range, len)?,
            mapped => {
                // Mapped memory may be unreadable, so the GPU copies the part that is there.
                let stride = buffer.raw.stride;
                let head = mapped.as_ref().map(|range| {
                    (range.address(&buffer.raw), range.offsets.len() / stride * stride)
                });
                let tail_size = len * stride - head.map_or(0, |(_, size)| size);
                let previous_id = buffer.raw.address().id;
                let staging = std::mem::take(&mut buffer.staging);
                let result = buffer.store_records(head, &staging[staged.start..][..tail_size], len);
                // A new ring holds writes of this size, so they need no staging from now on.
                let is_in_new_ring = matches!(buffer.memory, Memory::Mapped { .. })
                    && buffer.raw.address().id != previous_id
                    && !buffer.raw.device.uses_workaround(Workaround::WriteOnlyMapping);
                if !is_in_new_ring {
                    buffer.staging = staging;
                }
                result?;
            }
        }
        buffer.shrink_if_underused();
        Ok(())
    }
}
