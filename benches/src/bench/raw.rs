//! The hand-written GL of the baselines. Every function needs a current GL 4.4 context, with the
//! `gl` crate loaded.

use std::ffi::CString;
use std::ptr::null;

use bytemuck::Pod;
use gl::types::GLsync;

use crate::quads::{CORNERS, FRAGMENT_SHADER, INDICES, Instance};

/// Links `R`'s program and leaves it in use.
pub(crate) fn link_program<R: Instance>() -> u32 {
    unsafe {
        let program = gl::CreateProgram();
        for (stage, text) in
            [(gl::VERTEX_SHADER, R::VERTEX_SHADER), (gl::FRAGMENT_SHADER, FRAGMENT_SHADER)]
        {
            let source = CString::new(format!("#version 330 core\n{text}")).unwrap();
            let shader = gl::CreateShader(stage);
            gl::ShaderSource(shader, 1, &source.as_ptr(), null());
            gl::CompileShader(shader);
            gl::AttachShader(program, shader);
        }
        gl::LinkProgram(program);
        gl::UseProgram(program);
        program
    }
}

/// Returns a new buffer with no data store, bound to `target`.
pub(crate) fn bind_new_buffer(target: u32) -> u32 {
    let mut buffer = 0;
    unsafe {
        gl::GenBuffers(1, &raw mut buffer);
        gl::BindBuffer(target, buffer);
    }
    buffer
}

/// Leaves it bound to `target`.
pub(crate) fn create_buffer<T: Pod>(target: u32, data: &[T], usage: u32) -> u32 {
    let buffer = bind_new_buffer(target);
    unsafe { gl::BufferData(target, size_of_val(data) as isize, data.as_ptr().cast(), usage) };
    buffer
}

/// Overwrites elements of the buffer bound to `target`, from index `start` on.
pub(crate) fn update_buffer<T: Pod>(target: u32, start: usize, data: &[T]) {
    let offset = (start * size_of::<T>()) as isize;
    unsafe { gl::BufferSubData(target, offset, size_of_val(data) as isize, data.as_ptr().cast()) };
}

/// Returns a bound vertex array with the quad's corners and indices.
pub(crate) fn create_quad_array() -> u32 {
    let mut array = 0;
    unsafe {
        gl::GenVertexArrays(1, &raw mut array);
        gl::BindVertexArray(array);
    }
    create_buffer(gl::ELEMENT_ARRAY_BUFFER, &INDICES, gl::STATIC_DRAW);
    create_buffer(gl::ARRAY_BUFFER, &CORNERS, gl::STATIC_DRAW);
    attach_corners();
    array
}

/// Sources location 0 from the bound array buffer.
pub(crate) fn attach_corners() {
    unsafe {
        gl::EnableVertexAttribArray(0);
        gl::VertexAttribPointer(0, 2, gl::FLOAT, gl::FALSE, 8, null());
    }
}

/// Sources `R`'s locations from the bound array buffer.
pub(crate) fn attach_instances<R: Instance>() {
    for location in 1..=R::COMPONENT_COUNTS.len() as u32 {
        unsafe {
            gl::EnableVertexAttribArray(location);
            gl::VertexAttribDivisor(location, 1);
        }
    }
    set_instance_pointers::<R>(0);
}

pub(crate) fn set_instance_pointers<R: Instance>(first_record: usize) {
    let (stride, mut offset) = (size_of::<R>() as i32, first_record * size_of::<R>());
    for (location, &count) in (1..).zip(R::COMPONENT_COUNTS) {
        unsafe {
            gl::VertexAttribPointer(location, count, gl::FLOAT, gl::FALSE, stride, offset as _)
        };
        offset += count as usize * 4;
    }
}

pub(crate) fn draw_quads(instance_count: usize) {
    unsafe {
        gl::DrawElementsInstanced(gl::TRIANGLES, 6, gl::UNSIGNED_INT, null(), instance_count as i32)
    };
}

pub(crate) fn draw_quads_from(base_instance: usize, instance_count: usize) {
    let (count, base) = (instance_count as i32, base_instance as u32);
    unsafe {
        gl::DrawElementsInstancedBaseInstance(
            gl::TRIANGLES,
            6,
            gl::UNSIGNED_INT,
            null(),
            count,
            base,
        )
    };
}

/// A persistently mapped buffer of three fenced segments, one for each frame in flight.
pub(crate) struct MappedRing<T> {
    mapping: *mut T,
    segment_len: usize,
    segment_index: usize,
    fences: [Option<GLsync>; 3],
}

impl<T: Pod> MappedRing<T> {
    /// Leaves the buffer bound to `target`.
    pub(crate) fn new(target: u32, segment_len: usize) -> Self {
        const FLAGS: u32 = gl::MAP_WRITE_BIT | gl::MAP_PERSISTENT_BIT | gl::MAP_COHERENT_BIT;
        let size = (3 * segment_len * size_of::<T>()) as isize;
        bind_new_buffer(target);
        let mapping = unsafe {
            gl::BufferStorage(target, size, null(), FLAGS);
            gl::MapBufferRange(target, 0, size, FLAGS).cast::<T>()
        };
        assert!(!mapping.is_null(), "cannot map {size} bytes");
        Self { mapping, segment_len, segment_index: 0, fences: [None; 3] }
    }

    /// Calls `submit` with the next segment and the index of its first element, then fences it.
    pub(crate) fn with_segment(&mut self, submit: impl FnOnce(&mut [T], usize)) {
        self.segment_index = (self.segment_index + 1) % 3;
        let (fence, start) =
            (&mut self.fences[self.segment_index], self.segment_index * self.segment_len);
        unsafe {
            if let Some(fence) = *fence {
                gl::ClientWaitSync(fence, gl::SYNC_FLUSH_COMMANDS_BIT, u64::MAX);
                gl::DeleteSync(fence);
            }
            submit(
                std::slice::from_raw_parts_mut(self.mapping.add(start), self.segment_len),
                start,
            );
            *fence = Some(gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0));
        }
    }
}
