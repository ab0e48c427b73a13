//! A vertex array without its layout's type.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use super::replica::MeshReplicator;
use crate::backend::workarounds::Workaround;
use crate::backend::{Backend, VertexArrayHandle, consts};
use crate::buffer::{ElementSource, RawIndexBuffer, RawView, VertexBinding, ViewSource};
use crate::context::{Device, Owned};
use crate::error::{Error, error};
use crate::layout::{Attribute, BufferLayout};
use crate::validate::{ArrayBounds, BufferBounds, NativeBases, PointerOffsets};

pub(crate) struct RawVertexArray {
    pub(crate) object: Owned<VertexArrayHandle>,
    pub(super) attributes: &'static [Attribute],
    pub(super) layouts: &'static [BufferLayout],
    /// Each buffer, with its index in `layouts`.
    pub(crate) views: Vec<(usize, RawView)>,
    /// One for each buffer of records, and one for each input of a built view.
    bindings: Vec<Rc<VertexBinding>>,
    indices: Option<RawIndexBuffer>,
    bounds: ArrayBounds,
    /// The device's buffer generation when `bounds` and `bindings` last reread the buffers.
    generation: Cell<u64>,
    /// The offsets that the bindings were last set to, unless a buffer has changed since.
    pointer_offsets: Cell<Option<PointerOffsets>>,
    /// Whether the user has its handle. Its pointers then have no offsets between the library's calls.
    is_exposed: Cell<bool>,
    /// For merged draws of a layout with `#[layout(fetch)]`.
    pub(crate) replicator: RefCell<MeshReplicator>,
}

impl RawVertexArray {
    pub(super) fn new(
        device: &Rc<Device>,
        attributes: &'static [Attribute],
        layouts: &'static [BufferLayout],
        views: Vec<(usize, RawView)>,
        indices: Option<&RawIndexBuffer>,
    ) -> Result<Self, Error> {
        indices.map_or(Ok(()), |indices| indices.buffer.check_device(device))?;
        let object = Owned::create(device, Backend::gen_vertex_array)?;
        let mut bindings = Vec::with_capacity(views.len());
        for (index, view) in &views {
            let mut inputs = attributes.to_vec();
            inputs.retain(|input| input.buffer == *index && !input.fetched);
            let mut add_binding = |source: &ElementSource, inputs: &[Attribute]| {
                source.buffer.check_device(device)?;
                let divisor = layouts[*index].divisor;
                bindings.push(VertexBinding::new(object.handle, view, source, divisor, inputs));
                Ok::<_, Error>(())
            };
            match &view.source {
                ViewSource::Records(buffer) => {
                    add_binding(&ElementSource::of_records(buffer), &inputs)?
                }
                ViewSource::Inputs { inputs: sources, .. } => {
                    for (&input, source) in inputs.iter().zip(sources.iter()) {
                        add_binding(&source.elements, &[source.apply_format(input)])?;
                    }
                }
            }
        }

        let capabilities = device.capabilities();
        let native_bases = NativeBases {
            first: indices.is_some() || !device.uses_workaround(Workaround::EmulatedFirstVertex),
            base_vertex: capabilities.base_vertex,
            base_instance: capabilities.base_instance
                && bindings.iter().all(|binding| binding.supports_base_instance()),
        };
        let buffer_bounds = views.iter().map(|&(index, _)| BufferBounds {
            record_name: layouts[index].record,
            divisor: layouts[index].divisor,
            len: Cell::new(None),
        });
        let tree = indices.map(|indices| Rc::clone(&indices.tree));
        let array = Self {
            bounds: ArrayBounds::new(
                buffer_bounds.collect(),
                tree,
                native_bases,
                capabilities.primitive_restart,
            ),
            object,
            attributes,
            layouts,
            views,
            bindings,
            indices: indices.cloned(),
            generation: Cell::new(0),
            pointer_offsets: Cell::new(None),
            is_exposed: Cell::new(false),
            replicator: RefCell::default(),
        };
        array.refresh();
        device.edit_vertex_array(array.object.handle, |gl| {
            array.bindings.iter().for_each(|binding| binding.enable_attributes(gl));
            array.set_pointer_offsets(gl, PointerOffsets::default());
            if let Some(indices) = indices {
                gl.bind_buffer(consts::ELEMENT_ARRAY_BUFFER, Some(indices.buffer.address().handle));
            }
        })?;
        device.unbind_buffer_on_web(consts::ARRAY_BUFFER);
        Ok(array)
    }

    /// Returns the bounds of its buffers as they are now, if it belongs to `device`.
    #[inline]
    pub(crate) fn refresh_bounds(&self, device: &Device) -> Result<&ArrayBounds, Error> {
        if !std::ptr::eq(device, &*self.object.device) {
            return Err(error!(
                Foreign,
                "the vertex array and the program belong to different `Context`s: create both with one"
            ));
        }
        if self.generation.get() != device.buffer_generation() {
            self.refresh();
        }
        Ok(&self.bounds)
    }

    /// Rereads the address and the length of each buffer.
    fn refresh(&self) {
        self.bindings.iter().for_each(|binding| binding.refresh_address());
        let ranges = self.views.iter().map(|(_, view)| view.record_range());
        self.bounds.update(ranges.map(|range| range.map(|range| range.end - range.start)));
        self.pointer_offsets.set(None);
        self.generation.set(self.object.device.buffer_generation());
    }

    /// Offsets its attribute pointers. It is bound, and `refresh_bounds` was called since the last write.
    #[inline]
    pub(crate) fn set_pointer_offsets(&self, gl: &Backend, offsets: PointerOffsets) {
        if self.pointer_offsets.get() != Some(offsets) {
            self.pointer_offsets.set(Some(offsets));
            self.update_pointers(gl);
        }
    }

    fn update_pointers(&self, gl: &Backend) {
        let offsets = self.pointer_offsets.get().unwrap_or_default();
        for binding in &self.bindings {
            binding.set_pointers(gl, offsets.for_divisor(binding.divisor));
        }
    }

    pub(crate) fn is_exposed(&self) -> bool {
        self.is_exposed.get()
    }

    pub(super) fn expose_handle(&self) -> VertexArrayHandle {
        if !self.is_exposed.replace(true) {
            self.bindings.iter().for_each(VertexBinding::expose);
            self.pointer_offsets.set(None);
        }
        self.object.handle
    }
}

impl fmt::Debug for RawVertexArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let buffers = self.views.iter().map(|(index, view)| {
            (self.layouts[*index].record, view.record_range().map(|range| range.len()))
        });
        f.debug_struct("VertexArray")
            .field("buffers", &Vec::from_iter(buffers))
            .field("indices", &self.indices.as_ref().map(|indices| indices.buffer.len()))
            .finish()
    }
}
