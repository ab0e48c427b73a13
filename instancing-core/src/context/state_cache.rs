//! The GL state that a pass sets, so that it skips redundant calls and resets the state at its end.

use std::cell::{Cell, RefCell};

use super::{Device, ObjectId, Owned};
use crate::backend::{Backend, BufferHandle, ProgramHandle, VertexArrayHandle, consts};
use crate::error::Error;

// All contexts of a thread share these, so a pass notices when another context's pass has run.
thread_local! {
    /// While it is set, that program's context is not abandoned. Draws rely on that.
    static CURRENT_PROGRAM: Cell<ObjectId> = const { Cell::new(ObjectId::NONE) };
    static CURRENT_VERTEX_ARRAY: Cell<ObjectId> = const { Cell::new(ObjectId::NONE) };
}

#[derive(Default)]
pub(super) struct StateCache {
    is_in_pass: Cell<bool>,
    /// The user's setting of `GL_PROGRAM_POINT_SIZE`, once a pass has needed to change it.
    saved_program_point_size: Cell<Option<bool>>,
    /// The target and the index of each binding point that was bound for the program in use.
    indexed_bindings: RefCell<Vec<(u32, u32)>>,
}

impl StateCache {
    pub(super) fn is_in_pass(&self) -> bool {
        self.is_in_pass.get()
    }

    pub(super) fn clear(&self) {
        CURRENT_PROGRAM.set(ObjectId::NONE);
        CURRENT_VERTEX_ARRAY.set(ObjectId::NONE);
        self.is_in_pass.set(false);
    }

    /// A buffer left at a binding point would be read or overwritten by another program whose block
    /// has that binding and nothing attached.
    fn unbind_indexed_buffers(&self, gl: &Backend) {
        for (target, index) in self.indexed_bindings.borrow_mut().drain(..) {
            gl.bind_buffer_base(target, index, None);
        }
    }

    /// Desktop GL ignores `gl_PointSize` unless `GL_PROGRAM_POINT_SIZE` is enabled.
    fn set_program_point_size(&self, gl: &Backend, is_needed: bool) {
        let saved = &self.saved_program_point_size;
        if is_needed && saved.get().is_none() {
            saved.set(Some(gl.is_enabled(consts::PROGRAM_POINT_SIZE)));
        }
        match (saved.get(), is_needed) {
            (Some(false), true) => gl.enable(consts::PROGRAM_POINT_SIZE),
            (Some(false), false) => gl.disable(consts::PROGRAM_POINT_SIZE),
            (Some(true) | None, _) => {}
        }
    }
}

impl Device {
    /// The back end, if `program` is in use.
    #[inline]
    pub(crate) fn backend_if_in_use(&self, program: ObjectId) -> Option<&Backend> {
        (CURRENT_PROGRAM.get() == program).then_some(&self.gl)
    }

    /// `needs_point_size` is for a desktop program that writes `gl_PointSize`.
    pub(crate) fn use_program(
        &self,
        program: &Owned<ProgramHandle>,
        needs_point_size: bool,
    ) -> Result<&Backend, Error> {
        let gl = self.checked_backend()?;
        gl.use_program(Some(program.handle));
        self.state.unbind_indexed_buffers(gl);
        self.state.set_program_point_size(gl, needs_point_size);
        CURRENT_PROGRAM.set(program.id);
        CURRENT_VERTEX_ARRAY.set(ObjectId::NONE);
        self.state.is_in_pass.set(true);
        Ok(gl)
    }

    /// Unbinds what a pass has bound.
    pub(crate) fn end_pass(&self) {
        self.state.clear();
        let Some(gl) = self.backend_unless_abandoned() else { return };
        gl.bind_vertex_array(None);
        gl.use_program(None);
        self.state.unbind_indexed_buffers(gl);
        self.state.set_program_point_size(gl, false);
        self.state.saved_program_point_size.set(None);
        self.unbind_buffer_on_web(consts::ARRAY_BUFFER);
    }

    /// Binds `array` during a pass, unless it is already bound.
    #[inline]
    pub(crate) fn bind_vertex_array(&self, gl: &Backend, array: &Owned<VertexArrayHandle>) {
        if CURRENT_VERTEX_ARRAY.get() != array.id {
            CURRENT_VERTEX_ARRAY.set(array.id);
            gl.bind_vertex_array(Some(array.handle));
        }
    }

    /// Records that the program in use binds this point, so that it is unbound afterwards.
    pub(crate) fn track_indexed_binding(&self, target: u32, index: u32) {
        self.state.indexed_bindings.borrow_mut().push((target, index));
    }

    /// Runs `edit` with `array` bound, and leaves no array bound.
    pub(crate) fn edit_vertex_array<T>(
        &self,
        array: VertexArrayHandle,
        edit: impl FnOnce(&Backend) -> T,
    ) -> Result<T, Error> {
        let gl = self.backend_for_write()?;
        gl.bind_vertex_array(Some(array));
        let result = edit(gl);
        gl.bind_vertex_array(None);
        CURRENT_VERTEX_ARRAY.set(ObjectId::NONE);
        Ok(result)
    }

    /// As `edit_vertex_array`, but restores the user's vertex array and `GL_ARRAY_BUFFER`. On the
    /// web it cannot, since glow cannot query them there.
    pub(crate) fn edit_vertex_array_and_restore(
        &self,
        array: VertexArrayHandle,
        edit: impl FnOnce(&Backend),
    ) -> Result<(), Error> {
        if self.is_web() {
            self.edit_vertex_array(array, edit)?;
            self.unbind_buffer_on_web(consts::ARRAY_BUFFER);
            return Ok(());
        }
        let gl = self.checked_backend()?;
        let [saved_array, saved_buffer] =
            [consts::VERTEX_ARRAY_BINDING, consts::ARRAY_BUFFER_BINDING]
                .map(|name| gl.get_integer(name).cast_unsigned());
        self.edit_vertex_array(array, edit)?;
        gl.bind_vertex_array(VertexArrayHandle::from_id(saved_array));
        gl.bind_buffer(consts::ARRAY_BUFFER, BufferHandle::from_id(saved_buffer));
        Ok(())
    }
}
