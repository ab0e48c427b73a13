//! The draws through glium, with its context checks and debug output off.

use std::ffi::{CString, c_void};
use std::rc::Rc;

use anyhow::Result;
use glium::backend::{Backend, Context};
use glium::debug::DebugCallbackBehavior;
use glium::index::{DrawCommandIndices, DrawCommandsIndicesBuffer, PrimitiveType};
use glium::uniforms::EmptyUniforms;
use glium::{
    DrawParameters, IndexBuffer, Program, Surface, VertexBuffer, implement_vertex, uniform,
};
use stage::Headless;

use super::{DRAW_COUNT, INSTANCES_PER_DRAW, Workload, generate_first_instances, generate_shifts};
use crate::harness::{FRAMEBUFFER_SIZE, Frame, Target, box_frame};
use crate::quads::{CORNERS, Corner, FRAGMENT_SHADER, INDICES, Instance, Quad};

implement_vertex!(Corner, corner);
implement_vertex!(Quad, offset, color);

struct HeadlessBackend(Rc<Headless>);

unsafe impl Backend for HeadlessBackend {
    fn swap_buffers(&self) -> Result<(), glium::SwapBuffersError> {
        Ok(())
    }
    unsafe fn get_proc_address(&self, name: &str) -> *const c_void {
        self.0.proc_address(&CString::new(name).unwrap())
    }
    fn get_framebuffer_dimensions(&self) -> (u32, u32) {
        FRAMEBUFFER_SIZE.into()
    }
    fn resize(&self, _: (u32, u32)) {}
    fn is_current(&self) -> bool {
        true
    }
    unsafe fn make_current(&self) {}
}

pub(super) fn create_frame(target: &Target, workload: Workload) -> Result<Option<Frame>> {
    if matches!(workload, Workload::RepointedSubRanges | Workload::MergedMeshes) {
        return Ok(None);
    }
    let backend = HeadlessBackend(Rc::clone(&target.display));
    let gl = unsafe { Context::new(backend, false, DebugCallbackBehavior::Ignore) }?;
    let [vertex, fragment] =
        [Quad::VERTEX_SHADER, FRAGMENT_SHADER].map(|text| format!("#version 330 core\n{text}"));
    let program = Program::from_source(&gl, &vertex, &fragment, None)?;
    let corners = VertexBuffer::immutable(&gl, &CORNERS)?;
    let indices = IndexBuffer::immutable(&gl, PrimitiveType::TrianglesList, &INDICES)?;
    let mut groups = workload.generate_groups();
    if workload != Workload::ManyArrays {
        groups = vec![groups.concat()];
    }
    let buffers = groups.iter().map(|quads| VertexBuffer::immutable(&gl, quads));
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    let command_buffer = DrawCommandsIndicesBuffer::empty_dynamic(&gl, DRAW_COUNT)?;
    let (shifts, first_instances, mut commands) =
        (generate_shifts(), generate_first_instances(), Vec::new());
    let parameters = DrawParameters::default();

    box_frame(move |_| {
        let mut frame = glium::Frame::new(Rc::clone(&gl), FRAMEBUFFER_SIZE.into());
        if workload == Workload::List {
            commands.clear();
            commands.extend(first_instances.iter().map(|&first| DrawCommandIndices {
                count: 6,
                instance_count: INSTANCES_PER_DRAW as u32,
                first_index: 0,
                base_vertex: 0,
                base_instance: first as u32,
            }));
            command_buffer.write(&commands);
            let vertices = (&corners, buffers[0].per_instance().unwrap());
            let indices = command_buffer.with_index_buffer(&indices);
            frame.draw(vertices, indices, &program, &EmptyUniforms, &parameters)?;
        } else {
            for (index, (&shift, buffer)) in shifts.iter().zip(buffers.iter().cycle()).enumerate() {
                let first =
                    if workload == Workload::SubRanges { index * INSTANCES_PER_DRAW } else { 0 };
                let instances = buffer.slice(first..first + INSTANCES_PER_DRAW).unwrap();
                let vertices = (&corners, instances.per_instance().unwrap());
                frame.draw(
                    vertices,
                    &indices,
                    &program,
                    &uniform! { shift: shift },
                    &parameters,
                )?;
            }
        }
        Ok(frame.finish()?)
    })
}
