//! The draws through miniquad. It has no instance ranges, so each range is a buffer.

use std::ffi::{CString, c_void};

use anyhow::Result;
use miniquad::{
    BufferLayout, BufferSource, BufferType, BufferUsage, GlContext, PipelineParams,
    RenderingBackend, ShaderMeta, ShaderSource, UniformBlockLayout, UniformDesc, UniformType,
    UniformsSource, VertexAttribute, VertexFormat, VertexStep,
};

use super::{INSTANCES_PER_DRAW, Workload, generate_shifts};
use crate::harness::{Frame, Target, box_frame};
use crate::quads::{CORNERS, FRAGMENT_SHADER, INDICES, Instance, Quad};

pub(super) fn create_frame(target: &Target, workload: Workload) -> Result<Option<Frame>> {
    if matches!(workload, Workload::RepointedSubRanges | Workload::MergedMeshes) {
        return Ok(None);
    }
    miniquad::gl::load_gl_funcs(|name| {
        let address = target.display.proc_address(&CString::new(name).unwrap());
        unsafe { std::mem::transmute::<*const c_void, Option<unsafe extern "C" fn()>>(address) }
    });
    let mut gl = GlContext::new();
    let [vertex, fragment] =
        [Quad::VERTEX_SHADER, FRAGMENT_SHADER].map(|text| format!("#version 330 core\n{text}"));
    let uniforms =
        UniformBlockLayout { uniforms: vec![UniformDesc::new("shift", UniformType::Float2)] };
    let shader = gl.new_shader(
        ShaderSource::Glsl { vertex: &vertex, fragment: &fragment },
        ShaderMeta { uniforms, images: vec![] },
    )?;
    let pipeline = gl.new_pipeline(
        &[
            BufferLayout::default(),
            BufferLayout { step_func: VertexStep::PerInstance, ..Default::default() },
        ],
        &[
            VertexAttribute::with_buffer("corner", VertexFormat::Float2, 0),
            VertexAttribute::with_buffer("offset", VertexFormat::Float2, 1),
            VertexAttribute::with_buffer("color", VertexFormat::Float3, 1),
        ],
        shader,
        PipelineParams::default(),
    );
    let mut create_buffer =
        |kind, source: BufferSource<'_>| gl.new_buffer(kind, BufferUsage::Immutable, source);
    let corners = create_buffer(BufferType::VertexBuffer, BufferSource::slice(&CORNERS));
    let indices = create_buffer(BufferType::IndexBuffer, BufferSource::slice(&INDICES));
    let (groups, shifts) = (workload.generate_groups(), generate_shifts());
    let buffers: Vec<_> = groups
        .iter()
        .map(|quads| create_buffer(BufferType::VertexBuffer, BufferSource::slice(quads)))
        .collect();
    // Its default pass queries its own window. Without a pass it draws to the bound framebuffer.
    box_frame(move |_| {
        gl.apply_pipeline(&pipeline);
        gl.apply_bindings_from_slice(&[corners, buffers[0]], indices, &[]);
        for (shift, &instances) in shifts.iter().zip(buffers.iter().cycle()) {
            if workload != Workload::OneArray {
                gl.apply_bindings_from_slice(&[corners, instances], indices, &[]);
            }
            if workload != Workload::List {
                gl.apply_uniforms(UniformsSource::table(shift));
            }
            gl.draw(0, 6, INSTANCES_PER_DRAW as i32);
        }
        Ok(())
    })
}
