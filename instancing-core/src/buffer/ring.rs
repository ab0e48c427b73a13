//! A persistently mapped ring buffer.
//!
//! One GL buffer has three segments, and consecutive writes fill a segment. When the current records
//! move to the next segment, the previous one gets a fence, and it is reused once that is signaled.

use std::ops::Range;
use std::ptr::NonNull;

use super::RawBuffer;
use super::raw::{UPLOAD_TARGET, query_allocated_size};
use crate::backend::{Backend, BufferHandle, FenceHandle, consts};
use crate::context::Owned;
use crate::error::{Error, error};
use crate::validate::GL_INT_MAX;

const SEGMENT_COUNT: usize = 3;
const FENCE_TIMEOUT_SECONDS: i32 = 10;
/// Any driver may return from `glClientWaitSync` before its timeout, so a long wait is made of many
/// short ones.
const WAIT_STEP_NANOSECONDS: i32 = 10_000_000;

#[derive(Clone, Copy)]
pub(super) struct RingConfig {
    pub(super) segment_size: usize,
    /// Each write starts at a multiple of this offset.
    pub(super) write_alignment: usize,
    /// The mapping's address must be a multiple of this. GL guarantees 64, but drivers may give less.
    pub(super) address_alignment: usize,
    pub(super) is_readable: bool,
}

pub(super) struct Ring {
    pub(super) config: RingConfig,
    mapping: NonNull<u8>,
    fences: [Option<Owned<FenceHandle>>; SEGMENT_COUNT],
    /// The index of the segment that holds the current records.
    segment: usize,
    /// The unwritten rest of that segment, as offsets in the buffer.
    pub(super) free_range: Range<usize>,
}

impl Ring {
    /// Creates a ring and its GL buffer, which has `tail_padding` bytes after the last segment.
    /// Returns `None` if GL cannot allocate or map it.
    pub(super) fn allocate(
        buffer: &RawBuffer,
        mut config: RingConfig,
        tail_padding: usize,
    ) -> Result<Option<(Self, Owned<BufferHandle>)>, Error> {
        let alignment = config.write_alignment;
        let max_segment_size = GL_INT_MAX as usize / SEGMENT_COUNT / alignment * alignment;
        config.segment_size = config.segment_size.next_multiple_of(alignment).min(max_segment_size);
        let size = config.segment_size * SEGMENT_COUNT + tail_padding;
        let read_bit = if config.is_readable { consts::MAP_READ_BIT } else { 0 };
        let flags = read_bit
            | consts::MAP_WRITE_BIT
            | consts::MAP_PERSISTENT_BIT
            | consts::MAP_COHERENT_BIT;

        let gl = buffer.device.checked_backend()?;
        let object = Owned::create(&buffer.device, Backend::gen_buffer)?;
        gl.bind_buffer(UPLOAD_TARGET, Some(object.handle));
        gl.buffer_storage(UPLOAD_TARGET, size as i32, flags);
        if query_allocated_size(&buffer.device, gl, UPLOAD_TARGET, size) != size {
            return Ok(None);
        }
        let is_aligned =
            |start: &NonNull<u8>| start.addr().get().is_multiple_of(config.address_alignment);
        let mapping = NonNull::new(gl.map_buffer_range(UPLOAD_TARGET, 0, size as i32, flags));
        let Some(mapping) = mapping.filter(is_aligned) else { return Ok(None) };
        if config.is_readable {
            // SAFETY: GL has just mapped `size` bytes. They may be uninitialised, and the user's
            // code can read them.
            unsafe { mapping.write_bytes(0, size) };
        }
        let free_range = 0..config.segment_size;
        Ok(Some((
            Self { config, mapping, fences: Default::default(), segment: 0, free_range },
            object,
        )))
    }

    /// The address of byte `offset` of the mapping, which stays valid while the GL buffer exists.
    pub(super) fn get_pointer(&self, offset: usize) -> NonNull<u8> {
        self.mapping.map_addr(|address| address.saturating_add(offset))
    }

    fn segment_range(&self, segment: usize) -> Range<usize> {
        segment * self.config.segment_size..(segment + 1) * self.config.segment_size
    }

    /// Whether the GPU has finished reading the next segment, after at most `timeout_nanoseconds`.
    pub(super) fn poll_next_segment(
        &self,
        buffer: &RawBuffer,
        timeout_nanoseconds: i32,
    ) -> Result<bool, Error> {
        let Some(fence) = &self.fences[(self.segment + 1) % SEGMENT_COUNT] else { return Ok(true) };
        let gl = buffer.device.checked_backend()?;
        let flags = consts::SYNC_FLUSH_COMMANDS_BIT;
        // SAFETY: the fence is deleted only when its owner is dropped.
        match unsafe { gl.client_wait_sync(fence.handle, flags, timeout_nanoseconds) } {
            consts::ALREADY_SIGNALED | consts::CONDITION_SATISFIED => Ok(true),
            consts::TIMEOUT_EXPIRED => Ok(false),
            _ => Err(error!(
                Lost,
                "`glClientWaitSync` failed for the draws that read `{}`: if the context is lost, `abandon` it",
                buffer.record_name
            )),
        }
    }

    /// Returns the range of the next segment, once the GPU has finished reading it.
    pub(super) fn wait_for_next_segment(
        &mut self,
        buffer: &RawBuffer,
    ) -> Result<Range<usize>, Error> {
        let next = (self.segment + 1) % SEGMENT_COUNT;
        for _ in 0..FENCE_TIMEOUT_SECONDS * (1_000_000_000 / WAIT_STEP_NANOSECONDS) {
            if self.poll_next_segment(buffer, WAIT_STEP_NANOSECONDS)? {
                self.fences[next] = None;
                return Ok(self.segment_range(next));
            }
        }
        Err(error!(
            Timeout,
            "after {FENCE_TIMEOUT_SECONDS} seconds the GPU is still reading earlier `{}` records: write again later, or draw less",
            buffer.record_name
        ))
    }

    /// Marks `written` as the current records. It starts at `free_range` or at the next segment.
    #[inline]
    pub(super) fn commit_write(
        &mut self,
        buffer: &RawBuffer,
        written: Range<usize>,
    ) -> Result<(), Error> {
        if !self.free_range.contains(&written.start) {
            // A draw may read the old records until this point, so the fence cannot come earlier.
            let create_fence = |gl: &Backend| gl.fence_sync(consts::SYNC_GPU_COMMANDS_COMPLETE, 0);
            self.fences[self.segment] = Some(Owned::create(&buffer.device, create_fence)?);
            self.segment = (self.segment + 1) % SEGMENT_COUNT;
            self.free_range = self.segment_range(self.segment);
        }
        self.free_range.start = written.end.next_multiple_of(self.config.write_alignment);
        Ok(())
    }
}
