//! A GL buffer and the number of records in it, without their type.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::binding::DependentBindings;
use super::texture::FetchTextures;
use crate::backend::workarounds::Workaround;
use crate::backend::{Backend, BufferHandle, consts};
use crate::context::{Device, ObjectId, Owned};
use crate::error::{Error, error};
use crate::validate::GL_INT_MAX;

/// The target for uploads. Binding to it changes no vertex array.
pub(super) const UPLOAD_TARGET: u32 = consts::COPY_WRITE_BUFFER;
/// A storage block's `GL_BUFFER_DATA_SIZE` is at least this, so no non-empty buffer is smaller.
pub(crate) const MIN_BUFFER_SIZE: usize = 16;
/// A browser checks every access itself, and a size query waits for its GPU process. So only
/// allocations from this size on are verified there.
const MIN_VERIFIED_SIZE_ON_WEB: usize = 64 << 20;

/// A byte offset in a GL buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct BufferAddress {
    pub(crate) handle: BufferHandle,
    pub(crate) id: ObjectId,
    pub(crate) offset: u32,
}

impl BufferAddress {
    pub(super) fn start_of(object: &Owned<BufferHandle>) -> Self {
        Self { handle: object.handle, id: object.id, offset: 0 }
    }

    pub(crate) fn offset_by(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

pub(crate) struct RawBuffer {
    pub(crate) device: Rc<Device>,
    /// The name of the record type, for errors.
    pub(crate) record_name: &'static str,
    /// The size of a record, in bytes.
    pub(crate) stride: usize,
    is_index_buffer: bool,
    object: RefCell<Owned<BufferHandle>>,
    /// The size that `reallocate` last gave `object`, in bytes, or else 0.
    capacity: Cell<usize>,
    /// The address of the first record.
    address: Cell<BufferAddress>,
    len: Cell<u32>,
    /// Whether the user has its handle, and so may use it for transform feedback.
    is_exposed: Cell<bool>,
    /// Since the last write, a draw has read it as storage, or a copy has read it.
    has_pending_storage_read: Cell<bool>,
    has_pending_copy: Cell<bool>,
    pub(super) dependents: DependentBindings,
    pub(crate) fetch_textures: RefCell<FetchTextures>,
}

impl RawBuffer {
    /// An empty buffer, with no memory.
    pub(crate) fn new(
        device: &Rc<Device>,
        record_name: &'static str,
        stride: usize,
    ) -> Result<Self, Error> {
        let object = Owned::create(device, Backend::gen_buffer)?;
        Ok(Self {
            device: Rc::clone(device),
            record_name,
            stride,
            is_index_buffer: false,
            address: Cell::new(BufferAddress::start_of(&object)),
            object: RefCell::new(object),
            capacity: Cell::new(0),
            len: Cell::new(0),
            is_exposed: Cell::new(false),
            has_pending_storage_read: Cell::new(false),
            has_pending_copy: Cell::new(false),
            dependents: DependentBindings::default(),
            fetch_textures: RefCell::default(),
        })
    }

    pub(super) fn into_index_buffer(self) -> Self {
        Self { is_index_buffer: true, ..self }
    }

    pub(crate) fn address(&self) -> BufferAddress {
        self.address.get()
    }

    /// The number of records.
    pub(crate) fn len(&self) -> usize {
        self.len.get() as usize
    }

    /// The size of the records, in bytes.
    pub(crate) fn size(&self) -> usize {
        self.len() * self.stride
    }

    /// Returns the handle for the user's own GL calls.
    pub(super) fn expose_handle(&self) -> BufferHandle {
        if !self.is_exposed.replace(true) {
            self.device.unbind_buffer_on_web(UPLOAD_TARGET);
        }
        self.address().handle
    }

    #[inline]
    pub(crate) fn check_device(&self, device: &Rc<Device>) -> Result<(), Error> {
        Rc::ptr_eq(&self.device, device).ok_or_else(|| {
            error!(
                Foreign,
                "the buffer of `{}` belongs to another `Context`: create it with this one",
                self.record_name
            )
        })
    }

    /// The size of `len` records, unless it exceeds the limit of a buffer.
    pub(super) fn checked_size(&self, len: usize) -> Result<usize, Error> {
        let &Self { record_name, stride, .. } = self;
        len.checked_mul(stride).filter(|&size| size <= GL_INT_MAX as usize).ok_or_else(|| {
            error!(
                Range,
                "{len} `{record_name}` records of {stride} bytes exceed a buffer's limit of {GL_INT_MAX} bytes: use several buffers"
            )
        })
    }

    /// Checks that the buffer has `count` records from `start` on.
    #[inline]
    pub(super) fn check_range(&self, start: usize, count: usize) -> Result<(), Error> {
        let (record_name, len) = (self.record_name, self.len());
        (start.saturating_add(count) <= len).ok_or_else(|| {
            error!(
                Range,
                "cannot update {count} `{record_name}` records from {start} in a buffer of {len}: use `extend` or `write` to change its length"
            )
        })
    }

    /// Makes the `len` records at byte `offset` the ones that draws read.
    #[inline]
    pub(super) fn publish(&self, offset: usize, len: usize) {
        let address = BufferAddress { offset: offset as u32, ..self.address() };
        if (self.address.replace(address), self.len.replace(len as u32)) != (address, len as u32) {
            self.dependents.notify_moved(&self.device);
        }
    }

    /// As `publish`, for records in a new GL buffer. The old one is deleted.
    pub(super) fn publish_object(&self, object: Owned<BufferHandle>, offset: usize, len: usize) {
        self.address.set(BufferAddress::start_of(&object).offset_by(offset as u32));
        self.len.set(len as u32);
        self.object.replace(object);
        self.capacity.set(0);
        // GL frees a deleted buffer only when no texture or vertex array refers to it.
        self.fetch_textures.take();
        self.dependents.notify_replaced(&self.device);
    }

    pub(crate) fn truncate(&self, len: usize) {
        self.publish(0, len.min(self.len()));
    }

    /// Records whether a shader may have read the buffer as storage since the last memory barrier.
    pub(crate) fn set_pending_storage_read(&self, is_pending: bool) {
        self.has_pending_storage_read.set(is_pending);
    }

    /// Call it for each copy from the buffer on the GPU that `upload` may follow without orphaning.
    pub(crate) fn mark_copy_source(&self) {
        self.has_pending_copy.set(self.device.uses_workaround(Workaround::FlushBeforeWrite));
    }

    /// Runs `edit` with the buffer bound to the target that it is given, after earlier reads.
    #[inline]
    fn with_bound<T>(&self, edit: impl FnOnce(&Backend, u32) -> T) -> Result<T, Error> {
        let gl = self.device.backend_for_write()?;
        // GL does not order a shader's loads before later buffer updates by itself.
        if self.has_pending_storage_read.take() {
            gl.memory_barrier(consts::BUFFER_UPDATE_BARRIER_BIT);
        }
        if self.has_pending_copy.take() {
            gl.flush();
        }
        let handle = Some(self.address().handle);
        if let Some(array) = self.device.index_upload_array().filter(|_| self.is_index_buffer) {
            return self.device.edit_vertex_array(array, |gl| {
                gl.bind_buffer(consts::ELEMENT_ARRAY_BUFFER, handle);
                let result = edit(gl, consts::ELEMENT_ARRAY_BUFFER);
                // Otherwise the array would keep the buffer alive after its deletion.
                gl.bind_buffer(consts::ELEMENT_ARRAY_BUFFER, None);
                result
            });
        }
        gl.bind_buffer(UPLOAD_TARGET, handle);
        let result = edit(gl, UPLOAD_TARGET);
        if self.is_exposed.get() {
            self.device.unbind_buffer_on_web(UPLOAD_TARGET);
        }
        Ok(result)
    }

    /// Overwrites bytes within the capacity.
    #[inline]
    pub(crate) fn upload(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.with_bound(|gl, target| {
            if !bytes.is_empty() {
                gl.buffer_sub_data(target, offset as i32, bytes);
            }
        })
    }

    /// Fills `output` from the start of the buffer, which is at least as large.
    pub(crate) fn download(&self, output: &mut [u8]) -> Result<(), Error> {
        let is_read = self
            .with_bound(|gl, target| output.is_empty() || gl.get_buffer_sub_data(target, output))?;
        self.device.checked_backend()?;
        is_read.ok_or_else(|| {
            error!(
                Allocation,
                "`glMapBufferRange` could not map {} bytes of `{}` for reading: free some memory",
                output.len(),
                self.record_name
            )
        })
    }

    /// Replaces the records with those in `bytes`. The GL name stays the same.
    pub(crate) fn replace(&self, bytes: &[u8]) -> Result<(), Error> {
        let len = bytes.len() / self.stride;
        let capacity = self.capacity.get();
        let size = self.checked_size(len)?;
        if capacity == 0 || !(capacity / 4..=capacity).contains(&pad_size(size)) {
            if self.len() > 0 && size > 0 {
                self.allocate_scratch(size)?;
            }
            self.reallocate(size, bytes, consts::STATIC_DRAW)?;
        } else if self.device.uses_workaround(Workaround::OrphanOnWrite) {
            self.reallocate(capacity, bytes, consts::STATIC_DRAW)?;
        } else {
            self.upload(0, bytes)?;
        }
        self.publish(0, len);
        Ok(())
    }

    /// Replaces the records with `len` of zeros. The buffer has none yet.
    pub(crate) fn fill_with_zeros(&self, len: usize) -> Result<(), Error> {
        const CHUNK_SIZE: usize = 1 << 20;
        let size = self.checked_size(len)?;
        // WebGL zeroes new memory itself.
        let zeroed_size = if self.device.is_web() { 0 } else { size };
        let zeros = vec![0; zeroed_size.min(CHUNK_SIZE)];
        self.reallocate(size, &zeros, consts::STATIC_DRAW)?;
        for offset in (CHUNK_SIZE..zeroed_size).step_by(CHUNK_SIZE) {
            self.upload(offset, &zeros[..CHUNK_SIZE.min(size - offset)])?;
        }
        self.publish(0, len);
        Ok(())
    }

    /// Appends the records in `bytes`. `cpu_copy` is the existing records, if the caller has them.
    pub(super) fn append(&self, bytes: &[u8], cpu_copy: Option<&[u8]>) -> Result<(), Error> {
        let len = self.len() + bytes.len() / self.stride;
        self.reserve(self.checked_size(len)?, cpu_copy)?;
        self.upload(self.size(), bytes)?;
        self.publish(0, len);
        Ok(())
    }

    /// Grows the capacity to at least `required` bytes, and keeps the GL name and the records. They
    /// come from `cpu_copy`, or else pass through a scratch buffer on the GPU.
    pub(crate) fn reserve(&self, required: usize, cpu_copy: Option<&[u8]>) -> Result<(), Error> {
        let (capacity, len, size) = (self.capacity.get(), self.len(), self.size());
        if required <= capacity {
            return Ok(());
        }
        if size == 0 {
            return self.reallocate(required, &[], consts::STATIC_DRAW);
        }
        let doubled = required.max(capacity.saturating_mul(2)).min(GL_INT_MAX as usize);
        let (scratch, new_capacity) = self.allocate_scratch_between(required, doubled)?;
        let scratch_address = BufferAddress::start_of(&scratch);
        if cpu_copy.is_none() {
            copy_bytes(&self.device, self.address(), scratch_address, size)?;
        }
        let result = self.reallocate(new_capacity, &[], consts::STATIC_DRAW);
        if result.is_err() {
            self.reallocate(size, &[], consts::STATIC_DRAW)?;
        }
        match cpu_copy {
            Some(bytes) => self.upload(0, bytes)?,
            None => copy_bytes(&self.device, scratch_address, self.address(), size)?,
        }
        self.publish(0, len);
        result
    }

    /// Orphans the buffer: gives it `size` bytes of new memory that start with `bytes`. If that
    /// fails, GL may have freed the old memory, and then the buffer becomes empty.
    #[inline]
    pub(super) fn reallocate(&self, size: usize, bytes: &[u8], usage: u32) -> Result<(), Error> {
        let size = pad_size(size);
        let allocated_size = self.with_bound(|gl, target| {
            if bytes.len() == size {
                gl.buffer_data(target, bytes, usage);
            } else {
                gl.buffer_data_size(target, size as i32, usage);
            }
            let allocated_size = query_allocated_size(&self.device, gl, target, size);
            if allocated_size == size && (1..size).contains(&bytes.len()) {
                gl.buffer_sub_data(target, 0, bytes);
            }
            allocated_size
        })?;
        let old_capacity = self.capacity.replace(allocated_size);
        if allocated_size == size {
            return Ok(());
        }
        if allocated_size != old_capacity || allocated_size < self.size() {
            self.publish(0, 0);
        }
        Err(self.out_of_memory_error(size))
    }

    /// Allocates another GL buffer of `size` bytes, and leaves it bound to `UPLOAD_TARGET`. A failed
    /// `glBufferData` destroys a buffer's records, so a new size is first tried on one of these.
    pub(super) fn allocate_scratch(&self, size: usize) -> Result<Owned<BufferHandle>, Error> {
        let size = pad_size(size);
        let scratch = Owned::create(&self.device, Backend::gen_buffer)?;
        let gl = self.device.checked_backend()?;
        gl.bind_buffer(UPLOAD_TARGET, Some(scratch.handle));
        gl.buffer_data_size(UPLOAD_TARGET, size as i32, consts::STATIC_DRAW);
        let is_allocated = query_allocated_size(&self.device, gl, UPLOAD_TARGET, size) == size;
        is_allocated.then_some(scratch).ok_or_else(|| self.out_of_memory_error(size))
    }

    /// Returns a scratch buffer of `preferred` bytes, or else of `required`, with its size.
    pub(super) fn allocate_scratch_between(
        &self,
        required: usize,
        preferred: usize,
    ) -> Result<(Owned<BufferHandle>, usize), Error> {
        let allocate = |size| self.allocate_scratch(size).map(|scratch| (scratch, size));
        allocate(preferred).or_else(|_| allocate(required))
    }

    /// Grows `staging` with zeros to at least `size` bytes.
    pub(super) fn grow_staging(&self, staging: &mut Vec<u8>, size: usize) -> Result<(), Error> {
        if let Some(additional) = size.checked_sub(staging.len()) {
            staging.try_reserve(additional).map_err(|_| self.out_of_memory_error(size))?;
            staging.resize(size, 0);
        }
        Ok(())
    }

    pub(super) fn out_of_memory_error(&self, size: usize) -> Error {
        error!(
            Allocation,
            "could not allocate {size} bytes for `{}`: write fewer records, or free some memory",
            self.record_name
        )
    }
}

/// Shaders read storage in 32-bit words, so a buffer's last word must be complete.
fn pad_size(size: usize) -> usize {
    match size {
        0 => 0,
        _ => size.next_multiple_of(size_of::<u32>()).clamp(MIN_BUFFER_SIZE, GL_INT_MAX as usize),
    }
}

/// The size of the buffer bound to `target`, for which `requested` bytes were just allocated. This
/// detects `GL_OUT_OF_MEMORY` without clearing the user's `glGetError`.
pub(super) fn query_allocated_size(
    device: &Device,
    gl: &Backend,
    target: u32,
    requested: usize,
) -> usize {
    if device.is_web() && requested < MIN_VERIFIED_SIZE_ON_WEB {
        return requested;
    }
    gl.get_buffer_size(target).max(0) as usize
}

/// Copies `size` bytes on the GPU.
pub(crate) fn copy_bytes(
    device: &Device,
    source: BufferAddress,
    destination: BufferAddress,
    size: usize,
) -> Result<(), Error> {
    let gl = device.checked_backend()?;
    if size > 0 {
        gl.bind_buffer(consts::COPY_READ_BUFFER, Some(source.handle));
        gl.bind_buffer(UPLOAD_TARGET, Some(destination.handle));
        gl.copy_buffer_sub_data(
            consts::COPY_READ_BUFFER,
            UPLOAD_TARGET,
            source.offset as i32,
            destination.offset as i32,
            size as i32,
        );
        gl.bind_buffer(consts::COPY_READ_BUFFER, None);
        device.unbind_buffer_on_web(UPLOAD_TARGET);
    }
    Ok(())
}
