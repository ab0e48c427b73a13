//! The attribute pointers from one vertex array into one buffer.
//!
//! The same mechanism serves a stream that moves, a buffer that is replaced, a view that skips
//! records, and an emulated base vertex or base instance.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::{BufferAddress, ElementSource, RawView};
use crate::backend::workarounds::Workaround;
use crate::backend::{AttributePointer, Backend, VertexArrayHandle, consts};
use crate::context::Device;
use crate::layout::Attribute;
use crate::validate::GL_INT_MAX;

/// The smallest value of `GL_MAX_VERTEX_ATTRIB_BINDINGS`.
const BINDING_POINT_COUNT: u32 = 16;

/// Attributes that share a buffer, a stride and a divisor.
pub(crate) struct VertexBinding {
    /// Which list of its buffer's [`DependentBindings`] it is in, and its index there.
    is_exposed: Cell<bool>,
    list_index: Cell<usize>,
    vertex_array: VertexArrayHandle,
    /// Determines the first record.
    view: RawView,
    source: ElementSource,
    /// The divisor in the layout.
    pub(crate) divisor: u32,
    pointers: Vec<AttributePointer>,
    /// The binding point that the attributes can share, where the context has `glBindVertexBuffer`.
    binding_point: Option<u32>,
    /// Whether they use it now. `glVertexAttribPointer` gives each attribute its own.
    is_binding_point_shared: Cell<bool>,
    /// The address of the view's first record, as of the last `refresh_address`.
    first_record: Cell<BufferAddress>,
    /// The address that GL has.
    bound_address: Cell<Option<BufferAddress>>,
}

impl VertexBinding {
    /// `inputs` are read from `source`, which is one of the sources of `view`.
    pub(crate) fn new(
        vertex_array: VertexArrayHandle,
        view: &RawView,
        source: &ElementSource,
        divisor: u32,
        inputs: &[Attribute],
    ) -> Rc<Self> {
        let &ElementSource { ref buffer, stride, .. } = source;
        let mut pointers = Vec::new();
        for input in inputs {
            for column in 0..input.format.columns() {
                pointers.push(AttributePointer::new(input, column));
            }
        }
        let device = &buffer.device;
        let can_share = device.capabilities().attribute_binding
            && (stride == 0
                || divisor <= 1
                || !device.uses_workaround(Workaround::PointersForDivisors));
        // The binding point of one of its own locations already has the right divisor.
        let mut locations = pointers.iter().map(|pointer| pointer.location);
        let binding_point = locations.find(|&location| can_share && location < BINDING_POINT_COUNT);
        let binding = Rc::new(Self {
            is_exposed: Cell::new(false),
            list_index: Cell::new(0),
            vertex_array,
            view: view.clone(),
            source: source.clone(),
            divisor,
            pointers,
            binding_point,
            is_binding_point_shared: Cell::new(false),
            first_record: Cell::new(buffer.address()),
            bound_address: Cell::new(None),
        });
        buffer.dependents.insert(&binding);
        binding.refresh_address();
        binding
    }

    /// `glVertexAttribPointer` reads a stride of 0 as tight packing. So without a binding point, a
    /// constant has a divisor that no instance reaches.
    fn gl_divisor(&self) -> u32 {
        match (self.source.stride, self.binding_point) {
            (1.., _) => self.divisor,
            (0, Some(_)) => 0,
            (0, None) => GL_INT_MAX,
        }
    }

    /// Whether it still reads the right record when GL adds a base instance to its index.
    pub(crate) fn supports_base_instance(&self) -> bool {
        self.source.stride > 0 || self.binding_point.is_some()
    }

    /// Enables its attributes in the bound vertex array.
    pub(crate) fn enable_attributes(&self, gl: &Backend) {
        for pointer in &self.pointers {
            gl.enable_vertex_attrib_array(pointer.location);
            gl.vertex_attrib_divisor(pointer.location, self.gl_divisor());
        }
    }

    /// Rereads the address and the length of its buffer.
    #[inline]
    pub(crate) fn refresh_address(&self) {
        self.first_record.set(self.source.get_address(self.view.first_record()));
    }

    /// Makes `record` element 0 of its attributes in the bound vertex array, unless it already is.
    #[inline]
    pub(crate) fn set_pointers(&self, gl: &Backend, record: u32) {
        let address = self.first_record.get().offset_by(record * self.source.stride);
        let previous = self.bound_address.replace(Some(address));
        if previous == Some(address) || self.pointers.is_empty() {
            return;
        }
        // This is `Workaround::PointersForNewBuffers`. A constant needs the binding point's stride.
        let is_new_buffer = previous.is_none_or(|previous| previous.id != address.id);
        let Some(point) = self.binding_point.filter(|_| !is_new_buffer || self.source.stride == 0)
        else {
            gl.bind_buffer(consts::ARRAY_BUFFER, Some(address.handle));
            for pointer in &self.pointers {
                // SAFETY: the buffer was just bound.
                unsafe { pointer.set_pointer(gl, self.source.stride, address.offset) };
            }
            return self.is_binding_point_shared.set(false);
        };
        if !self.is_binding_point_shared.replace(true) {
            for pointer in &self.pointers {
                pointer.set_format(gl);
                gl.vertex_attrib_binding(pointer.location, point);
            }
        }
        gl.bind_vertex_buffer(
            point,
            Some(address.handle),
            address.offset as i32,
            self.source.stride as i32,
        );
    }

    /// From now on, each write to its buffer updates the pointers at once, for the user's own draws.
    pub(crate) fn expose(self: &Rc<Self>) {
        self.source.buffer.dependents.remove(self);
        self.is_exposed.set(true);
        self.source.buffer.dependents.insert(self);
        self.update_outside_draw();
    }

    fn update_outside_draw(&self) {
        self.refresh_address();
        if !self.pointers.is_empty() && self.bound_address.get() != Some(self.first_record.get()) {
            let set_pointers = |gl: &Backend| self.set_pointers(gl, 0);
            // If the context is lost, there is nothing to update.
            _ = self
                .source
                .buffer
                .device
                .edit_vertex_array_and_restore(self.vertex_array, set_pointers);
        }
    }
}

impl Drop for VertexBinding {
    fn drop(&mut self) {
        self.source.buffer.dependents.remove(self);
    }
}

/// The bindings that read a buffer. The private ones notice a write at their array's next draw,
/// from the device's buffer generation.
#[derive(Default)]
pub(super) struct DependentBindings {
    private: BindingList,
    exposed: BindingList,
}

type BindingList = RefCell<Vec<Weak<VertexBinding>>>;

impl DependentBindings {
    fn get_list(&self, binding: &VertexBinding) -> &BindingList {
        if binding.is_exposed.get() { &self.exposed } else { &self.private }
    }

    fn insert(&self, binding: &Rc<VertexBinding>) {
        let mut list = self.get_list(binding).borrow_mut();
        binding.list_index.set(list.len());
        list.push(Rc::downgrade(binding));
    }

    fn remove(&self, binding: &VertexBinding) {
        let (mut list, index) = (self.get_list(binding).borrow_mut(), binding.list_index.get());
        list.swap_remove(index);
        if let Some(moved) = list.get(index).and_then(Weak::upgrade) {
            moved.list_index.set(index);
        }
    }

    /// The records have another offset or length in the same GL buffer.
    #[inline]
    pub(super) fn notify_moved(&self, device: &Device) {
        if !self.exposed.borrow().is_empty() {
            device.advance_buffer_generation();
            update_bindings(&self.exposed);
        } else if !self.private.borrow().is_empty() {
            device.advance_buffer_generation();
        }
    }

    /// The records are in a new GL buffer. An array that is never drawn again must release the old.
    pub(super) fn notify_replaced(&self, device: &Device) {
        device.advance_buffer_generation();
        update_bindings(&self.exposed);
        update_bindings(&self.private);
    }
}

fn update_bindings(list: &BindingList) {
    for binding in list.borrow().iter().filter_map(Weak::upgrade) {
        binding.update_outside_draw();
    }
}
