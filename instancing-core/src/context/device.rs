//! The state that all objects of a context share.

use std::cell::Cell;
use std::rc::Rc;

use super::object::creation_error;
use super::state_cache::StateCache;
use super::{Api, Capabilities, FastPath, Options};
use crate::backend::workarounds::{DriverInfo, Workaround};
use crate::backend::{Backend, VertexArrayHandle, consts};
use crate::error::{Error, error};

pub(crate) struct Device {
    pub(super) gl: Backend,
    capabilities: Capabilities,
    /// One bit for each enabled workaround.
    workaround_bits: u32,
    pub(super) state: StateCache,
    /// Under `IndicesThroughElementTarget`, the vertex array that is bound during index uploads.
    index_upload_array: Option<VertexArrayHandle>,
    buffer_generation: Cell<u64>,
    is_abandoned: Cell<bool>,
}

impl Device {
    pub(super) fn new(gl: Backend, options: &Options) -> Result<Rc<Self>, Error> {
        // With no current context, glow panics on a string query.
        let is_current = gl.get_integer(consts::MAX_VERTEX_ATTRIBS) > 0;
        let [vendor, renderer, version] = [consts::VENDOR, consts::RENDERER, consts::VERSION]
            .map(|name| if is_current { gl.get_string(name) } else { String::new() });
        let driver = DriverInfo { vendor, renderer, version };

        let mut disabled = options.disabled.clone();
        let mut workaround_bits = 0;
        let mut index_upload_array = None;
        for &workaround in Workaround::ALL {
            if !workaround.is_needed_by(&driver) && !options.forced.contains(&workaround) {
                continue;
            }
            workaround_bits |= 1 << workaround as u32;
            match workaround {
                Workaround::EmulatedBaseVertex => disabled.push(FastPath::BaseVertex),
                Workaround::EmulatedFirstVertex => disabled.push(FastPath::MultiDrawIndirect),
                Workaround::UnmappedStreams => disabled.push(FastPath::PersistentMapping),
                _ => {}
            }
        }
        let capabilities = Capabilities::detect(&gl, &driver.version, &disabled)?;
        if workaround_bits & 1 << Workaround::IndicesThroughElementTarget as u32 != 0 {
            let array = gl.gen_vertex_array().ok_or_else(creation_error::<VertexArrayHandle>)?;
            index_upload_array = Some(array);
        }
        Ok(Rc::new(Self {
            gl,
            capabilities,
            workaround_bits,
            state: StateCache::default(),
            index_upload_array,
            buffer_generation: Cell::new(0),
            is_abandoned: Cell::new(false),
        }))
    }

    pub(crate) fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    pub(crate) fn uses_workaround(&self, workaround: Workaround) -> bool {
        self.workaround_bits & 1 << workaround as u32 != 0
    }

    /// Whether some draws reach their first vertex by offsetting the attribute pointers.
    pub(crate) fn emulates_base_vertex(&self) -> bool {
        !self.capabilities.base_vertex || self.uses_workaround(Workaround::EmulatedFirstVertex)
    }

    pub(crate) fn index_upload_array(&self) -> Option<VertexArrayHandle> {
        self.index_upload_array
    }

    pub(crate) fn is_web(&self) -> bool {
        cfg!(target_family = "wasm") && self.capabilities.api == Api::WebGl
    }

    pub(super) fn abandon(&self) {
        self.is_abandoned.set(true);
        self.state.clear();
    }

    /// The back end, unless the context is already known to be unusable.
    #[inline]
    pub(crate) fn backend_unless_abandoned(&self) -> Option<&Backend> {
        (!self.is_abandoned.get()).then_some(&self.gl)
    }

    /// The back end, unless the context is lost or abandoned.
    #[inline]
    pub(crate) fn checked_backend(&self) -> Result<&Backend, Error> {
        // A browser loses a context without notice, and then answers every query with 0. These two
        // need no round trip to its GPU process. The first is cheaper, and is true by default.
        let is_lost = |gl: &Backend| {
            !gl.is_enabled(consts::DITHER) && gl.get_integer(consts::MAX_VERTEX_ATTRIBS) == 0
        };
        if self.is_web() && self.backend_unless_abandoned().is_some_and(is_lost) {
            self.abandon();
        }
        self.backend_unless_abandoned().ok_or_else(|| {
            error!(
                Lost,
                "the GL context was lost or abandoned: create a new `Context`, and create the objects again"
            )
        })
    }

    /// As `checked_backend`, but during a pass it does not query a browser, just as a draw does not.
    #[inline]
    pub(crate) fn backend_for_write(&self) -> Result<&Backend, Error> {
        match self.backend_unless_abandoned() {
            Some(gl) if !self.is_web() || self.state.is_in_pass() => Ok(gl),
            _ => self.checked_backend(),
        }
    }

    /// Changes whenever a buffer that a vertex array reads changes its address, its length or its
    /// index values. An array that has seen the current generation is up to date.
    pub(crate) fn buffer_generation(&self) -> u64 {
        self.buffer_generation.get()
    }

    pub(crate) fn advance_buffer_generation(&self) {
        self.buffer_generation.update(|generation| generation + 1);
    }

    /// WebGL rejects transform feedback into a buffer that is also bound to another target.
    #[inline]
    pub(crate) fn unbind_buffer_on_web(&self, target: u32) {
        if let Some(gl) = self.backend_unless_abandoned().filter(|_| self.is_web()) {
            gl.bind_buffer(target, None);
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if let Some((gl, array)) = self.backend_unless_abandoned().zip(self.index_upload_array) {
            gl.delete_vertex_array(array);
        }
    }
}
