//! A linked program without its layout's type, and what a draw requires of it.

use std::cell::{Cell, OnceCell, RefCell};

use super::fetch::FetchUniforms;
use super::resources::{self, Attachment, RequiredResource, Resources};
use super::stages::Stages;
use super::uniform::{SamplerUnits, UniformTable};
use crate::backend::{ActiveVariable, Backend, ProgramHandle, UniformLocation};
use crate::buffer::DrawListBuffers;
use crate::context::{Api, Device, Owned};
use crate::error::{Error, error};
use crate::glsl::codegen::merge::BATCH_UNIFORM;
use crate::glsl::prepare::BASE_VERTEX_UNIFORM;
use crate::glsl::reflect::{Builtin, Reflection};
use crate::validate::{ArrayBounds, DrawCall, Primitive, PrimitiveSet};

pub(crate) struct LinkedProgram {
    pub(crate) object: Owned<ProgramHandle>,
    /// What the source declares. It complements GL's reflection.
    pub(super) reflection: Reflection,
    pub(super) uniforms: UniformTable,
    pub(super) sampler_units: SamplerUnits,
    pub(crate) resources: Resources,
    pub(crate) fetch: FetchUniforms,
    stages: Stages,
    builtins: Builtins,
    /// Under base vertex emulation, the uniform that the shader adds to `gl_VertexID`.
    pub(crate) base_vertex_location: Option<UniformLocation>,
    /// Whether `validate_state` must run before the next draw or dispatch.
    is_dirty: Cell<bool>,
    /// Whether `validate_state` has ever succeeded. Its GL queries are made only until then.
    is_state_validated: Cell<bool>,
    has_buffer_blocks: bool,
    /// In a browser, the uniform blocks that may have no buffer, until a draw has been accepted.
    unverified_blocks: RefCell<Vec<String>>,
    /// The primitives for which `check_call` has nothing to check.
    unchecked_primitives: Cell<PrimitiveSet>,
    /// For a compute program: its local size, and the device's limit on the number of work groups.
    pub(crate) local_size: OnceCell<Option<[u32; 3]>>,
    pub(crate) max_group_counts: OnceCell<[u32; 3]>,
    pub(crate) draw_list_buffers: RefCell<DrawListBuffers>,
}

/// The built-in variables whose values depend on how a draw is submitted.
struct Builtins {
    /// The shader reads `gl_VertexID`, and the library could not make it add an emulated base.
    has_uncorrected_vertex_id: bool,
    reads_base_vertex: bool,
    reads_base_instance: bool,
    reads_draw_id: bool,
}

impl LinkedProgram {
    pub(super) fn new(
        object: Owned<ProgramHandle>,
        reflection: Reflection,
        required_resources: Vec<RequiredResource>,
        inputs: &[ActiveVariable],
    ) -> Result<Self, Error> {
        let device = &object.device;
        let gl = device.checked_backend()?;
        let locate = |name| gl.get_uniform_location(object.handle, name);
        let base_vertex_location =
            device.emulates_base_vertex().then(|| locate(BASE_VERTEX_UNIFORM)).flatten();
        let has_input = |prefix| inputs.iter().any(|input| input.name.starts_with(prefix));
        let has_draw_parameters = device.capabilities().shader_draw_parameters;
        let builtins = Builtins {
            // With `BATCH_UNIFORM`, it is the library's own code for merged draws that reads it.
            has_uncorrected_vertex_id: device.emulates_base_vertex()
                && has_input("gl_VertexID")
                && base_vertex_location.is_none()
                && locate(BATCH_UNIFORM).is_none(),
            reads_base_vertex: has_draw_parameters && reflection.uses_builtin(Builtin::BaseVertex),
            reads_base_instance: has_draw_parameters
                && reflection.uses_builtin(Builtin::BaseInstance),
            reads_draw_id: has_draw_parameters && reflection.uses_builtin(Builtin::DrawId),
        };
        let uniforms = UniformTable::new(gl.get_active_uniforms(object.handle));
        Ok(Self {
            sampler_units: SamplerUnits::new(gl, object.handle, &uniforms),
            stages: Stages::new(&object, &reflection)?,
            has_buffer_blocks: resources::has_buffer_blocks(&object, &reflection, &uniforms)?,
            resources: Resources::new(required_resources),
            fetch: FetchUniforms::default(),
            object,
            reflection,
            uniforms,
            builtins,
            base_vertex_location,
            is_dirty: Cell::new(true),
            is_state_validated: Cell::new(false),
            unverified_blocks: RefCell::default(),
            unchecked_primitives: Cell::default(),
            local_size: OnceCell::new(),
            max_group_counts: OnceCell::new(),
            draw_list_buffers: RefCell::default(),
        })
    }

    #[inline]
    pub(crate) fn device(&self) -> &Device {
        &self.object.device
    }

    /// Whether its draws may share a multi-draw call, which would change `gl_DrawID` from 0.
    pub(crate) fn allows_multi_draw(&self) -> bool {
        self.device().capabilities().multi_draw_indirect && !self.builtins.reads_draw_id
    }

    /// The local size of a compute program, unless neither GL nor the source can tell it.
    pub(crate) fn get_local_size(&self, gl: &Backend) -> Option<[u32; 3]> {
        let query = || gl.get_work_group_size(self.object.handle).or(self.reflection.local_size);
        self.local_size.get_or_init(query).filter(|size| !size.contains(&0))
    }

    pub(super) fn mark_dirty(&self) {
        self.is_dirty.set(true);
    }

    pub(super) fn attach(&self, name: &str, attachment: Attachment<'_>) -> Result<(), Error> {
        self.device().backend_for_write()?;
        attachment.buffer.check_device(&self.object.device)?;
        if !self.resources.replace_same_type(name, &attachment)? {
            self.resources.attach(self, name, &attachment)?;
            self.mark_dirty();
        }
        Ok(())
    }

    /// Calls `glUseProgram`, and binds the attachments for the user's own draws in the pass.
    pub(crate) fn use_program(&self) -> Result<&Backend, Error> {
        let is_desktop = self.device().capabilities().api == Api::Gl;
        self.resources.mark_unbound();
        let gl = self.device().use_program(
            &self.object,
            is_desktop && self.reflection.uses_builtin(Builtin::PointSize),
        )?;
        // If this fails, `prepare` returns the error.
        _ = self.resources.bind(gl);
        Ok(gl)
    }

    /// Returns the back end with this program in use. Another pass may have replaced it.
    #[inline]
    pub(crate) fn ensure_in_use(&self) -> Result<&Backend, Error> {
        match self.device().backend_if_in_use(self.object.id) {
            Some(gl) => Ok(gl),
            None => {
                std::hint::cold_path();
                self.use_program()
            }
        }
    }

    /// Returns the back end with this program in use, its attachments bound and its state validated.
    #[inline]
    pub(crate) fn prepare(&self) -> Result<&Backend, Error> {
        let gl = self.ensure_in_use()?;
        self.resources.bind(gl)?;
        if self.is_dirty.get() {
            self.validate_state(gl)?;
        }
        Ok(gl)
    }

    /// Checks the state with which GL would silently draw nothing, or read undefined values.
    #[cold]
    fn validate_state(&self, gl: &Backend) -> Result<(), Error> {
        self.resources.check_all_attached()?;
        self.sampler_units.check_conflicts(
            gl,
            self.object.handle,
            !self.is_state_validated.get(),
        )?;
        if !self.is_state_validated.get() {
            if self.has_buffer_blocks {
                self.unverified_blocks.replace(resources::check_unattached_blocks(self)?);
            }
            self.is_state_validated.set(true);
            self.update_unchecked_primitives();
        }
        self.is_dirty.set(false);
        Ok(())
    }

    fn update_unchecked_primitives(&self) {
        let Builtins { has_uncorrected_vertex_id, reads_base_vertex, reads_base_instance, .. } =
            self.builtins;
        let checks_bases = has_uncorrected_vertex_id || reads_base_vertex || reads_base_instance;
        if !checks_bases && self.unverified_blocks.borrow().is_empty() {
            self.unchecked_primitives.set(self.stages.accepted_primitives);
        }
    }

    /// Whether [`check_call`](Self::check_call) can fail for this primitive. It is false for most.
    #[inline]
    pub(crate) fn needs_call_check(&self, primitive: Primitive) -> bool {
        !self.unchecked_primitives.get().contains(primitive)
    }

    /// Checks the primitive of `call`, and the built-in variables that emulation would falsify.
    /// `base_vertex` is what the user requested. The call's vertex array, which has these `bounds`, is bound.
    #[cold]
    pub(crate) fn check_call(
        &self,
        base_vertex: usize,
        call: DrawCall,
        bounds: &ArrayBounds,
    ) -> Result<(), Error> {
        let gl = self.ensure_in_use()?;
        self.stages.check_primitive(self.device(), call.primitive)?;
        if !self.unverified_blocks.borrow().is_empty() {
            resources::probe_blocks_in_browser(
                gl,
                call.primitive,
                &self.unverified_blocks.borrow(),
            )?;
            self.unverified_blocks.take();
            self.update_unchecked_primitives();
        }
        let base = call.emulated_base_vertex();
        if self.builtins.has_uncorrected_vertex_id && base > 0 {
            return Err(error!(
                Unsupported,
                "the shader reads `gl_VertexID`, which would omit the draw's base of {base} on this context: link it with `Program::link`, which adds the base, or draw from vertex 0"
            ));
        }
        if self.builtins.reads_base_vertex && base_vertex != call.base_vertex as usize {
            return Err(error!(
                Unsupported,
                "the shader reads `gl_BaseVertex`, which would be 0 instead of {base_vertex}, because the draw has no indices or the base vertex is emulated: pass the base in a uniform"
            ));
        }
        let base = bounds.emulated_base_instance(&call);
        if self.builtins.reads_base_instance && base > 0 {
            return Err(error!(
                Unsupported,
                "the shader reads `gl_BaseInstance`, which would be 0 instead of {base}, because the base instance is emulated for this context or vertex array: pass the base in a uniform"
            ));
        }
        Ok(())
    }
}
