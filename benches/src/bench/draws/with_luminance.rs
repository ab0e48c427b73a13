//! The draws through luminance. It has no instance ranges, so each range is a `Tess`.

use anyhow::Result;
use luminance::context::GraphicsContext;
use luminance::framebuffer::Framebuffer;
use luminance::pipeline::{PipelineError, PipelineState};
use luminance::render_state::RenderState;
use luminance::shader::Uniform;
use luminance::shader::types::Vec2;
use luminance::tess::Mode;
use luminance::texture::Dim2;
use luminance::{Semantics, UniformInterface, Vertex};
use luminance_gl::GL33;

use super::{Workload, generate_shifts};
use crate::harness::{FRAMEBUFFER_SIZE, Frame, Target, box_frame};
use crate::quads::{CORNERS, FRAGMENT_SHADER, INDICES, Instance, Quad};

#[derive(Clone, Copy, Debug, PartialEq, Semantics)]
pub enum Input {
    #[sem(name = "corner", repr = "[f32; 2]", wrapper = "CornerInput")]
    Corner,
    #[sem(name = "offset", repr = "[f32; 2]", wrapper = "OffsetInput")]
    Offset,
    #[sem(name = "color", repr = "[f32; 3]", wrapper = "ColorInput")]
    Color,
}

#[derive(Clone, Copy, Vertex)]
#[repr(C)]
#[vertex(sem = "Input")]
struct PerVertex {
    corner: CornerInput,
}

#[derive(Clone, Copy, Vertex)]
#[repr(C)]
#[vertex(sem = "Input", instanced = "true")]
struct PerInstance {
    offset: OffsetInput,
    color: ColorInput,
}

#[derive(UniformInterface)]
struct Uniforms {
    shift: Uniform<Vec2<f32>>,
}

struct Context(GL33);

unsafe impl GraphicsContext for Context {
    type Backend = GL33;

    fn backend(&mut self) -> &mut GL33 {
        &mut self.0
    }
}

pub(super) fn create_frame(_: &Target, workload: Workload) -> Result<Option<Frame>> {
    if matches!(workload, Workload::RepointedSubRanges | Workload::MergedMeshes) {
        return Ok(None);
    }
    let mut gl = Context(GL33::new()?);
    let mut program = gl
        .new_shader_program::<Input, (), Uniforms>()
        .from_strings(Quad::VERTEX_SHADER, None, None, FRAGMENT_SHADER)?
        .ignore_warnings();
    let framebuffer = Framebuffer::<_, Dim2, (), ()>::back_buffer(&mut gl, FRAMEBUFFER_SIZE)?;
    let create_tess = |quads: Vec<Quad>| {
        let instances =
            quads.iter().map(|quad| PerInstance::new(quad.offset.into(), quad.color.into()));
        gl.new_tess()
            .set_mode(Mode::Triangle)
            .set_vertices(CORNERS.map(|vertex| PerVertex::new(vertex.corner.into())))
            .set_indices(INDICES)
            .set_instances(instances.collect::<Vec<_>>())
            .build()
    };
    let meshes =
        workload.generate_groups().into_iter().map(create_tess).collect::<Result<Vec<_>, _>>()?;
    let pipeline_state = PipelineState::default()
        .set_clear_color(None)
        .set_clear_depth(None)
        .set_clear_stencil(None);
    let (render_state, shifts) = (RenderState::default().set_depth_test(None), generate_shifts());
    box_frame(move |_| {
        let mut gate = gl.new_pipeline_gate();
        let render = gate.pipeline::<PipelineError, _, _, _, _>(
            &framebuffer,
            &pipeline_state,
            |_, mut gate| {
                gate.shade(&mut program, |mut interface, uniforms, mut gate| {
                    gate.render(&render_state, |mut gate| {
                        for (&shift, mesh) in shifts.iter().zip(meshes.iter().cycle()) {
                            if workload != Workload::List {
                                interface.set(&uniforms.shift, shift.into());
                            }
                            gate.render::<PipelineError, _, _, _, _, _>(mesh)?;
                        }
                        Ok(())
                    })
                })
            },
        );
        Ok(render.into_result()?)
    })
}
