//! The public API of the feature `compute`: compute programs, records as storage, and counted draws.

mod clamp;
mod counted;

use std::rc::Rc;

pub use counted::CountedDraws;

use super::Pass;
use crate::backend::consts;
use crate::buffer::{Buffer, RawBuffer, Stream};
use crate::context::Context;
use crate::error::{Error, error};
use crate::glsl::Shaders;
use crate::glsl::codegen::RecordType;
use crate::layout::Storable;
use crate::program::{Attach, Attachment, AttachmentType, LinkedProgram, Program};

/// The smallest value of `GL_MAX_COMPUTE_WORK_GROUP_COUNT`.
const MIN_GROUP_COUNT_LIMIT: usize = 65_535;

/// Takes the place of the layout in a compute [`Program`], which has no inputs and cannot draw.
///
/// ```
/// use instancing_core::glsl::Headers;
/// use instancing_core::{Buffer, Context, Error, Program, Shaders, VertexLayout};
///
/// #[derive(Clone, Copy, VertexLayout, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Spark {
///     height: f32,
/// }
///
/// fn raise_sparks(gl: &Context) -> Result<(), Error> {
///     let rise = "#include <sparks.glsl>
///         layout(local_size_x = 64) in;
///         void main() {
///             int i = int(gl_GlobalInvocationID.x);
///             sparks_store(i, Spark(sparks_load(i).height + 1.0));
///         }";
///     let headers = Headers::new().add_storage::<Spark>("sparks.glsl", "sparks");
///     let rise = Program::compute(gl, &Shaders::compute(rise).headers(headers))?;
///     let sparks = Buffer::new(gl, &[Spark { height: 2.0 }; 100])?;
///     rise.attach("sparks", &sparks)?;
///     rise.bind().dispatch_invocations([sparks.len(), 1, 1])?;
///     assert_eq!(sparks.read()?[99].height, 3.0);
///     Ok(())
/// }
/// # raise_sparks(&stage::headless().unwrap().1).unwrap();
/// ```
#[derive(Debug)]
pub enum Compute {}

impl Program<Compute> {
    /// Compiles and links the shader of [`Shaders::compute`]. With no `#version` it gets `430 core`
    /// or `310 es`.
    ///
    /// # Errors
    ///
    /// If the context is older than GL 4.3 or ES 3.1, or the device allows fewer storage blocks than
    /// the shader includes. Otherwise as [`link`](Program::link).
    pub fn compute(gl: &Context, shaders: &Shaders) -> Result<Self, Error> {
        LinkedProgram::link_compute(gl.device(), shaders).map(Self::from_linked)
    }
}

impl Pass<'_, Compute> {
    /// Runs `groups` work groups along each axis. Any later draw, dispatch, read or write sees what
    /// they stored, so you need no memory barrier.
    ///
    /// # Errors
    ///
    /// If the device allows fewer groups, a block has nothing attached or bound, an attached buffer
    /// exceeds `GL_MAX_SHADER_STORAGE_BLOCK_SIZE`, or the context is lost. Nothing runs then.
    pub fn dispatch(&self, groups: [u32; 3]) -> Result<(), Error> {
        self.dispatch_groups(groups.map(|count| count as usize), None)
    }

    /// As [`dispatch`](Self::dispatch), with at least `invocations` along each axis. Each count is
    /// rounded up to a multiple of the shader's local size, so the shader must ignore the surplus.
    ///
    /// # Errors
    ///
    /// As [`dispatch`](Self::dispatch). glow cannot query the local size without
    /// `Options::glow_loader`, so there it must be a literal, or one macro or constant that is.
    pub fn dispatch_invocations(&self, invocations: [usize; 3]) -> Result<(), Error> {
        let program = &self.program.linked;
        let local_size = program.get_local_size(program.ensure_in_use()?).ok_or_else(|| {
            error!(
                Unsupported,
                "the shader's local size cannot be queried, and is not a literal in its source: use literals, pass `Options::glow_loader`, or call `dispatch`"
            )
        })?;
        self.dispatch_groups(
            std::array::from_fn(|axis| invocations[axis].div_ceil(local_size[axis] as usize)),
            Some(invocations),
        )
    }

    /// `invocations` is what the user requested, if not `groups`.
    fn dispatch_groups(
        &self,
        groups: [usize; 3],
        invocations: Option<[usize; 3]>,
    ) -> Result<(), Error> {
        let program = &self.program.linked;
        let gl = program.prepare()?;
        if groups.iter().any(|&count| count > MIN_GROUP_COUNT_LIMIT) {
            let query_limit =
                |axis| gl.get_integer_indexed(consts::MAX_COMPUTE_WORK_GROUP_COUNT, axis) as u32;
            let limits = program.max_group_counts.get_or_init(|| [0, 1, 2].map(query_limit));
            if groups.iter().zip(limits).any(|(&count, &limit)| count > limit as usize) {
                let details =
                    invocations.map_or_default(|counts| format!(" for {counts:?} invocations"));
                return Err(error!(
                    Range,
                    "a dispatch of {groups:?} groups{details} exceeds the device's limit of {limits:?}: use larger groups, or more axes"
                ));
            }
        }
        if groups.contains(&0) {
            return Ok(());
        }
        let [x, y, z] = groups.map(|count| count as u32);
        // Stores must wait for earlier draws that read the same records.
        gl.memory_barrier(consts::SHADER_STORAGE_BARRIER_BIT);
        gl.dispatch_compute(x, y, z);
        // The next reader may be the user's own call, of any kind.
        gl.memory_barrier(consts::ALL_BARRIER_BITS);
        program.resources.finish_dispatch()?;
        // That may have used another program, and the user's own calls rely on the pass's.
        program.ensure_in_use().map(drop)
    }
}

fn attach_records<R: Storable>(buffer: &Rc<RawBuffer>) -> Attachment<'_> {
    Attachment {
        buffer,
        attachment_type: AttachmentType::Records(RecordType::of::<R>()),
        block_owner: None,
    }
}

impl<R: Storable> Attach for Buffer<R> {
    fn attachment(&self) -> Attachment<'_> {
        attach_records::<R>(&self.raw)
    }
}

impl<R: Storable> Attach for Stream<R> {
    fn attachment(&self) -> Attachment<'_> {
        attach_records::<R>(self.raw())
    }
}
