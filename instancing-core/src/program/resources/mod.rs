//! The buffers that are attached to a program's uniform and storage blocks.
//!
//! An attachment is checked once against the shader's declaration. It is bound again whenever its
//! data has moved, or another program has been in use.

mod attach;
mod counters;
mod inspector;
mod storage_bindings;
mod storage_layout;
mod unattached;
mod uniform_layout;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub(crate) use counters::{ClampProgram, CountedCommand, DrawCounters};
pub(super) use storage_bindings::StorageBindings;
pub(super) use unattached::{check_unattached_blocks, has_buffer_blocks, probe_blocks_in_browser};

use crate::backend::{Backend, UniformLocation, consts};
use crate::buffer::{Block, BufferAddress, MIN_BUFFER_SIZE, RawBuffer, StreamingBuffer};
use crate::error::{Error, error};
use crate::glsl::codegen::RecordType;
use crate::glsl::reflect::Resource;
use crate::layout::UniformBlock;
use crate::layout::std140::Struct;

/// What [`Program::attach`](crate::Program::attach) takes: a [`Block`], and with the feature
/// `compute` a `Buffer`, a `Stream` or `CountedDraws`. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be attached to a program",
    note = "attach a `&Block`; a `&Buffer`, a `&Stream` and `&CountedDraws` need the feature `compute`"
)]
pub trait Attach {
    #[doc(hidden)]
    fn attachment(&self) -> Attachment<'_>;
}

#[allow(missing_debug_implementations, reason = "other crates cannot name it")]
pub struct Attachment<'a> {
    pub(crate) buffer: &'a Rc<RawBuffer>,
    pub(crate) attachment_type: AttachmentType,
    /// The owner of a `Block`'s buffer, which can pad it to the size that the driver reports.
    pub(crate) block_owner: Option<&'a RefCell<StreamingBuffer>>,
}

#[derive(Clone)]
pub(crate) enum AttachmentType {
    Block(&'static Struct),
    Records(RecordType),
    Counters(Rc<DrawCounters>),
}

impl<B: UniformBlock> Attach for Block<B> {
    fn attachment(&self) -> Attachment<'_> {
        Attachment {
            buffer: &self.raw,
            attachment_type: AttachmentType::Block(B::STRUCT),
            block_owner: Some(&self.buffer),
        }
    }
}

/// An active resource of an included header. A draw fails until something is attached to it.
pub(super) struct RequiredResource {
    resource: Resource,
    /// The binding point that was written into the source, for storage and counters.
    storage_binding: Option<u32>,
}

pub(crate) struct Resources {
    required: Vec<RequiredResource>,
    slots: RefCell<Vec<AttachmentSlot>>,
    /// These two are cached from `slots`, so that a draw need not borrow it.
    has_slots: Cell<bool>,
    has_writable_storage: Cell<bool>,
}

struct AttachmentSlot {
    name: String,
    buffer: Rc<RawBuffer>,
    attachment_type: AttachmentType,
    /// `None` if the driver has removed the block as unused.
    point: Option<BindingPoint>,
    /// The address and the length that are bound.
    bound: Option<(BufferAddress, usize)>,
}

struct BindingPoint {
    index: u32,
    kind: BlockKind,
}

enum BlockKind {
    UniformBlock {
        block_index: u32,
        /// `GL_UNIFORM_BLOCK_DATA_SIZE`, which may exceed the struct's size.
        size: usize,
    },
    /// A header's block, whose functions take the length from a uniform.
    GeneratedStorage { length_location: Option<UniformLocation>, placeholder: Box<RawBuffer> },
    /// The user's own block, whose `.length()` follows from the size of the bound range.
    DeclaredStorage { is_readonly: bool, placeholder: Box<RawBuffer> },
}

impl Resources {
    pub(super) fn new(required: Vec<RequiredResource>) -> Self {
        Self {
            required,
            slots: RefCell::default(),
            has_slots: Cell::new(false),
            has_writable_storage: Cell::new(false),
        }
    }

    /// Replaces the attachment `name` if it has the same type, which needs no check. Returns whether it did.
    pub(super) fn replace_same_type(
        &self,
        name: &str,
        attachment: &Attachment<'_>,
    ) -> Result<bool, Error> {
        let mut slots = self.slots.borrow_mut();
        let is_match = |slot: &&mut AttachmentSlot| {
            slot.name == name && slot.attachment_type.has_type_of(&attachment.attachment_type)
        };
        let Some(slot) = slots.iter_mut().find(is_match) else { return Ok(false) };
        attachment.pad_for(&slot.point)?;
        (slot.buffer, slot.attachment_type) =
            (Rc::clone(attachment.buffer), attachment.attachment_type.clone());
        Ok(true)
    }

    pub(super) fn check_all_attached(&self) -> Result<(), Error> {
        let slots = self.slots.borrow();
        let mut resources = self.required.iter().map(|required| &required.resource);
        match resources.find(|resource| slots.iter().all(|slot| slot.name != resource.name)) {
            None => Ok(()),
            Some(Resource { name, kind }) => Err(error!(
                Mismatch,
                "nothing is attached as `{name}`, which takes {kind}: call `program.attach(\"{name}\", ..)` first"
            )),
        }
    }

    /// Whether a draw may write an attached buffer. A header's storage is read-only in draws.
    #[inline]
    pub(crate) fn has_writable_storage(&self) -> bool {
        self.has_writable_storage.get()
    }

    pub(super) fn mark_unbound(&self) {
        self.slots.borrow_mut().iter_mut().for_each(|slot| slot.bound = None);
    }

    /// Binds each attachment that has moved since it was last bound. The program is in use.
    #[inline]
    pub(super) fn bind(&self, gl: &Backend) -> Result<(), Error> {
        if self.has_slots.get() { self.bind_slots(gl) } else { Ok(()) }
    }

    fn bind_slots(&self, gl: &Backend) -> Result<(), Error> {
        self.slots.borrow_mut().iter_mut().try_for_each(|slot| slot.bind(gl))
    }

    /// Call it after each dispatch, which may have changed the attached counters.
    pub(crate) fn finish_dispatch(&self) -> Result<(), Error> {
        self.slots.borrow().iter().try_for_each(|slot| {
            // The dispatch ends with a barrier.
            slot.buffer.set_pending_storage_read(false);
            match &slot.attachment_type {
                AttachmentType::Counters(counters) if slot.point.is_some() => {
                    counters.update_commands()
                }
                _ => Ok(()),
            }
        })
    }
}

impl AttachmentSlot {
    fn has_binding_point(&self, target: u32, index: u32) -> bool {
        self.point.as_ref().is_some_and(|point| point.gl_target() == target && point.index == index)
    }

    /// The first block of an array has two names.
    fn has_block_name(&self, name: &str) -> bool {
        self.name.trim_suffix("[0]") == name.trim_suffix("[0]")
    }

    #[inline]
    fn bind(&mut self, gl: &Backend) -> Result<(), Error> {
        let (Some(point), buffer) = (&self.point, &*self.buffer) else { return Ok(()) };
        let target = point.gl_target();
        buffer.set_pending_storage_read(target == consts::SHADER_STORAGE_BUFFER);
        let current = Some((buffer.address(), buffer.len()));
        if self.bound == current {
            return Ok(());
        }
        let (address, size) = point.kind.get_range(&self.name, buffer)?;
        let offset = address.offset as i32;
        gl.bind_buffer_range(target, point.index, Some(address.handle), offset, size as i32);
        if let BlockKind::GeneratedStorage { length_location, .. } = &point.kind {
            gl.set_int_uniform(length_location, [buffer.len() as u32]);
        }
        if std::mem::replace(&mut self.bound, current).is_none() {
            buffer.device.track_indexed_binding(target, point.index);
        }
        Ok(())
    }
}

impl BindingPoint {
    fn gl_target(&self) -> u32 {
        match self.kind {
            BlockKind::UniformBlock { .. } => consts::UNIFORM_BUFFER,
            _ => consts::SHADER_STORAGE_BUFFER,
        }
    }
}

impl BlockKind {
    /// The address and the size to bind for `buffer`, which is attached as `name`.
    #[inline]
    fn get_range(&self, name: &str, buffer: &RawBuffer) -> Result<(BufferAddress, usize), Error> {
        let (len, size) = (buffer.len(), buffer.size());
        let limit = buffer.device.capabilities().max_storage_size;
        match (self, len) {
            (Self::UniformBlock { .. }, 0) => Err(error!(
                Allocation,
                "the `Block` attached as `{name}` lost its value in a failed write: write it again"
            )),
            (Self::UniformBlock { size, .. }, _) => Ok((buffer.address(), *size)),
            _ if size > limit => Err(error!(
                Range,
                "{len} `{}` records take {size} bytes, and the device lets a shader access {limit}: split them between buffers",
                buffer.record_name
            )),
            // GL requires a buffer even where nothing is read, and cannot bind an empty range.
            (Self::GeneratedStorage { placeholder, .. }, 0) => {
                Ok((placeholder.address(), placeholder.size()))
            }
            // One byte is less than any element, so `.length()` is 0.
            (Self::DeclaredStorage { placeholder, .. }, 0) => Ok((placeholder.address(), 1)),
            // Every buffer is padded to this size.
            (Self::GeneratedStorage { .. }, _) => {
                Ok((buffer.address(), size.next_multiple_of(size_of::<u32>()).max(MIN_BUFFER_SIZE)))
            }
            (Self::DeclaredStorage { .. }, _) => Ok((buffer.address(), size)),
        }
    }
}

impl Attachment<'_> {
    /// Makes a `Block`'s buffer as large as the uniform block at `point`.
    #[inline]
    fn pad_for(&self, point: &Option<BindingPoint>) -> Result<(), Error> {
        match (point, self.block_owner) {
            (
                Some(BindingPoint { kind: BlockKind::UniformBlock { size, .. }, .. }),
                Some(owner),
            ) if *size > self.buffer.stride => {
                owner.borrow_mut().set_min_tail_padding(size - self.buffer.stride)
            }
            _ => Ok(()),
        }
    }
}

impl AttachmentType {
    fn has_type_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Block(a), Self::Block(b)) => std::ptr::eq(*a, *b) || a == b,
            (Self::Records(a), Self::Records(b)) => a == b,
            (Self::Counters(_), Self::Counters(_)) => true,
            _ => false,
        }
    }
}

/// The highest of the device's `point_count` binding points that is not `used`, for the block `name`.
fn find_free_binding(name: &str, point_count: i32, used: &[u32]) -> Result<u32, Error> {
    (0..point_count.max(0) as u32).rfind(|point| !used.contains(point)).ok_or_else(|| {
        error!(
            Unsupported,
            "`{name}` needs a binding point, and the program's other blocks use all {point_count}: merge some blocks"
        )
    })
}
