//! The one validation step and the one submission step of every draw.

use crate::backend::{Backend, ByteOffset, consts};
use crate::buffer::{BufferAddress, DrawListBuffers};
use crate::context::Api;
use crate::error::Error;
use crate::glsl::codegen::fetch::has_fetched_buffer;
use crate::layout::VertexLayout;
use crate::program::LinkedProgram;
use crate::validate::{ArrayBounds, Draw, DrawCall, IndexType, PointerOffsets, Primitive};
use crate::vertex_array::RawVertexArray;

/// Draws one vertex array with one program. It lasts for one call of the library, during which none
/// of the user's code runs, so the array's buffers cannot change. Dropping it resets what it set.
pub(super) struct Submission<'a> {
    pub(super) gl: &'a Backend,
    pub(super) program: &'a LinkedProgram,
    pub(super) array: &'a RawVertexArray,
    pub(super) bounds: &'a ArrayBounds,
    /// The value of the uniform that is added to `gl_VertexID`. It is 0 between submissions.
    shader_base_vertex: u32,
    is_restart_enabled: bool,
}

impl<'a> Submission<'a> {
    #[inline(always)]
    pub(super) fn begin(
        program: &'a LinkedProgram,
        array: &'a RawVertexArray,
    ) -> Result<Self, Error> {
        let gl = program.prepare()?;
        let bounds = array.refresh_bounds(program.device())?;
        Ok(Self { gl, program, array, bounds, shader_base_vertex: 0, is_restart_enabled: false })
    }

    pub(super) fn is_indexed(&self) -> bool {
        self.bounds.index_type().is_some()
    }

    /// Whether calls can share a multi-draw, whose commands need both bases to be native.
    pub(super) fn can_use_indirect_commands(&self) -> bool {
        self.program.allows_multi_draw() && self.bounds.native_bases().base_instance
    }

    /// Checks `draw` against the array, whose layout is `L`, and against the program. Returns `None`
    /// if it draws nothing.
    #[inline(always)]
    pub(super) fn validate<L: VertexLayout>(&self, draw: Draw) -> Result<Option<DrawCall>, Error> {
        let Some(call) = self.bounds.validate(draw)? else { return Ok(None) };
        if self.program.needs_call_check(call.primitive) {
            self.program.device().bind_vertex_array(self.gl, &self.array.object);
            self.program.check_call(draw.vertex_base(), call, self.bounds)?;
        }
        if const { has_fetched_buffer::<L>() } {
            self.program.fetch.check_call(&call)?;
        }
        Ok(Some(call))
    }

    /// Fills `list` with the calls of the non-empty `draws`, and passes the index of each to `visit`.
    #[inline(always)]
    pub(super) fn validate_list<L: VertexLayout>(
        &self,
        draws: &[Draw],
        list: &mut DrawListBuffers,
        mut visit: impl FnMut(usize),
    ) -> Result<(), Error> {
        list.reset(draws.len())?;
        for (index, &draw) in draws.iter().enumerate() {
            let call = self.validate::<L>(draw).map_err(|error| error.with_draw_index(index))?;
            if let Some(call) = call {
                list.calls.push(call);
                visit(index);
            }
        }
        Ok(())
    }

    /// Sets the state that `call` needs beside its arguments.
    #[inline(always)]
    pub(super) fn apply_state(&mut self, call: &DrawCall) {
        let gl = self.gl;
        self.program.device().bind_vertex_array(gl, &self.array.object);
        self.array.set_pointer_offsets(gl, call.pointer_offsets);
        self.set_shader_base_vertex(call.emulated_base_vertex());
        if let Primitive::Patches(size) = call.primitive {
            gl.patch_parameter(consts::PATCH_VERTICES, size.into());
        }
        self.enable_restart_for(call);
    }

    #[inline(always)]
    fn set_shader_base_vertex(&mut self, base: u32) {
        if base != self.shader_base_vertex {
            self.shader_base_vertex = base;
            self.gl.set_int_uniform(&self.program.base_vertex_location, [base]);
        }
    }

    /// Restart stays enabled for later calls of this array. That is harmless, since no vertex has the restart index.
    #[inline(always)]
    fn enable_restart_for(&mut self, call: &DrawCall) {
        if call.needs_restart && !self.is_restart_enabled {
            self.is_restart_enabled = true;
            set_primitive_restart(self.gl, self.program, self.bounds.index_type());
        }
    }

    /// Leaves GL as the user's own calls and other submissions expect it.
    #[cold]
    #[inline(never)]
    pub(super) fn reset_state(&mut self) {
        self.set_shader_base_vertex(0);
        if std::mem::take(&mut self.is_restart_enabled) {
            set_primitive_restart(self.gl, self.program, None);
        }
        if self.program.resources.has_writable_storage() {
            self.gl.memory_barrier(consts::ALL_BARRIER_BITS);
        }
        if self.array.is_exposed() {
            self.program.device().bind_vertex_array(self.gl, &self.array.object);
            self.array.set_pointer_offsets(self.gl, PointerOffsets::default());
        }
    }

    /// Draws `call` with the oldest GL function that takes its bases, since the context may have no other.
    ///
    /// # Safety
    ///
    /// `call` comes from this submission's [`validate`](Self::validate).
    #[inline(always)]
    pub(super) unsafe fn submit(&mut self, call: &DrawCall) {
        self.apply_state(call);
        let (gl, mode, base_instance) = (self.gl, call.primitive.gl_mode(), call.base_instance);
        let [first, count, instances, base_vertex] =
            [call.first, call.count, call.instance_count, call.base_vertex].map(u32::cast_signed);
        let indices = self
            .bounds
            .index_type()
            .map(|ty| (get_gl_type(ty), ByteOffset(call.first * ty.size() as u32)));
        // SAFETY: the call reads only inside the array's buffers, and the array is bound with the
        // pointer offsets that the call expects.
        unsafe {
            match (indices, base_vertex, base_instance) {
                (None, _, 0) => gl.draw_arrays_instanced(mode, first, count, instances),
                (None, ..) => gl.draw_arrays_instanced_base_instance(
                    mode,
                    first,
                    count,
                    instances,
                    base_instance,
                ),
                (Some((ty, offset)), 0, 0) => {
                    gl.draw_elements_instanced(mode, count, ty, offset, instances)
                }
                (Some((ty, offset)), _, 0) => {
                    gl.draw_elements_instanced_base_vertex(
                        mode,
                        count,
                        ty,
                        offset,
                        instances,
                        base_vertex,
                    );
                }
                (Some((ty, offset)), ..) => gl.draw_elements_instanced_base_vertex_base_instance(
                    mode,
                    count,
                    ty,
                    offset,
                    instances,
                    base_vertex,
                    base_instance,
                ),
            }
        }
    }

    /// Draws the indirect commands at `commands`, which are `stride` bytes apart. With multi-draw,
    /// consecutive calls that need the same state share a GL call.
    ///
    /// # Safety
    ///
    /// `calls` come from this submission's [`validate`](Self::validate). The buffer has a command
    /// for each, with its arguments and at most its instance count.
    pub(super) unsafe fn submit_indirect(
        &mut self,
        calls: &[DrawCall],
        commands: BufferAddress,
        stride: usize,
    ) {
        let (gl, is_multi_draw) = (self.gl, self.program.allows_multi_draw());
        let index_type = self.bounds.index_type().map(get_gl_type);
        gl.bind_buffer(consts::DRAW_INDIRECT_BUFFER, Some(commands.handle));
        let mut offset = ByteOffset(commands.offset);
        for batch in calls.chunk_by(|a, b| is_multi_draw && a.can_batch_with(b)) {
            self.apply_state(&batch[0]);
            if let Some(call) = batch.iter().find(|call| call.needs_restart) {
                self.enable_restart_for(call);
            }
            let mode = batch[0].primitive.gl_mode();
            // SAFETY: the caller guarantees the commands, and the state suits each call of the batch.
            unsafe {
                match index_type {
                    _ if is_multi_draw => gl.multi_draw_indirect(
                        mode,
                        index_type,
                        offset,
                        batch.len() as i32,
                        stride as i32,
                    ),
                    None => gl.draw_arrays_indirect(mode, offset),
                    Some(ty) => gl.draw_elements_indirect(mode, ty, offset),
                }
            }
            offset.0 += (batch.len() * stride) as u32;
        }
    }
}

impl Drop for Submission<'_> {
    #[inline]
    fn drop(&mut self) {
        if (self.shader_base_vertex != 0)
            | self.is_restart_enabled
            | self.program.resources.has_writable_storage()
            | self.array.is_exposed()
        {
            self.reset_state();
        }
    }
}

pub(super) fn get_gl_type(index_type: IndexType) -> u32 {
    // `UNSIGNED_SHORT` and `UNSIGNED_INT` are 2 and 4 higher. A `match` would compile to a jump table.
    consts::UNSIGNED_BYTE + (index_type.size() as u32 & !1)
}

/// Enables primitive restart at the largest value of `index_type`, or disables it for `None`.
#[cold]
fn set_primitive_restart(gl: &Backend, program: &LinkedProgram, index_type: Option<IndexType>) {
    let capabilities = program.device().capabilities();
    match (capabilities.fixed_index_restart, index_type) {
        // It is always enabled in WebGL.
        _ if capabilities.api == Api::WebGl => {}
        (true, Some(_)) => gl.enable(consts::PRIMITIVE_RESTART_FIXED_INDEX),
        (true, None) => gl.disable(consts::PRIMITIVE_RESTART_FIXED_INDEX),
        (false, Some(index_type)) => {
            gl.primitive_restart_index(index_type.restart_index());
            gl.enable(consts::PRIMITIVE_RESTART);
        }
        (false, None) => gl.disable(consts::PRIMITIVE_RESTART),
    }
}
