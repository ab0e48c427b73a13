//! The GPU side of `CountedDraws`.
//!
//! The user's shaders can reach only the counters, and could write anything there. After each
//! dispatch a shader of the library's clamps them into indirect commands, which only it can reach.

use std::rc::Rc;

use super::inspector::ActiveBlock;
use crate::backend::consts;
use crate::buffer::RawBuffer;
use crate::context::Device;
use crate::error::{Error, error};
use crate::glsl::codegen::Counter;
use crate::program::LinkedProgram;

/// An indirect command, followed by the draw's capacity.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct CountedCommand {
    pub(crate) count: u32,
    pub(crate) instance_count: u32,
    /// The first vertex or index, and the bases.
    pub(crate) offsets: [u32; 3],
    pub(crate) capacity: u32,
}

// SAFETY: it is `repr(C)`, and consists of `u32`s.
unsafe impl bytemuck::Pod for CountedCommand {}
// SAFETY: as above.
unsafe impl bytemuck::Zeroable for CountedCommand {}

pub(crate) struct DrawCounters {
    /// A [`Counter`] for each draw. This is the buffer that shaders claim instances in.
    pub(crate) counters: Rc<RawBuffer>,
    /// A [`CountedCommand`] for each draw.
    pub(crate) commands: RawBuffer,
    clamp: Rc<ClampProgram>,
}

/// `draw/compute/clamp.rs` has its source.
pub(crate) struct ClampProgram {
    pub(crate) program: LinkedProgram,
    /// The binding points of the counters and of the commands.
    pub(crate) bindings: [u32; 2],
}

impl DrawCounters {
    /// Both buffers start empty.
    pub(crate) fn new(device: &Rc<Device>, clamp: Rc<ClampProgram>) -> Result<Self, Error> {
        Ok(Self {
            counters: Rc::new(RawBuffer::new(device, "Draw", size_of::<Counter>())?),
            commands: RawBuffer::new(device, "Draw", size_of::<CountedCommand>())?,
            clamp,
        })
    }

    /// Checks that `update_commands` does not replace the buffer that the user has bound for `block`.
    pub(super) fn check_binding_is_free(&self, block: &ActiveBlock) -> Result<(), Error> {
        match block.binding.filter(|binding| self.clamp.bindings.contains(binding)) {
            None => Ok(()),
            Some(binding) => Err(error!(
                Mismatch,
                "the `buffer` block `{}` has binding {binding}, which `CountedDraws` rebinds after each dispatch: `attach` its buffer, or give it a lower `binding`",
                block.name
            )),
        }
    }

    /// Sets each command's instance count to its counter, up to its capacity. It changes the program in use.
    pub(super) fn update_commands(&self) -> Result<(), Error> {
        let (draw_count, ClampProgram { program, bindings }) = (self.commands.len(), &*self.clamp);
        if draw_count == 0 {
            return Ok(());
        }
        let gl = program.use_program()?;
        for (&binding, buffer) in bindings.iter().zip([&*self.counters, &self.commands]) {
            let (target, handle) = (consts::SHADER_STORAGE_BUFFER, buffer.address().handle);
            gl.bind_buffer_range(target, binding, Some(handle), 0, buffer.size() as i32);
            program.device().track_indexed_binding(target, binding);
        }
        gl.dispatch_compute(draw_count.div_ceil(ClampProgram::LOCAL_SIZE) as u32, 1, 1);
        gl.memory_barrier(consts::ALL_BARRIER_BITS);
        Ok(())
    }
}

impl ClampProgram {
    pub(crate) const LOCAL_SIZE: usize = 64;
}
