//! The built-in variables of `GL_ARB_shader_draw_parameters` are right, or the draw is refused.

use glow::HasContext;
use instancing_core::ErrorKind::Unsupported;
use instancing_core::{Draw, IndexBuffer, Primitive, Program, VertexArray, VertexLayout, View};

use crate::fixtures::DrawPath;
use crate::probe::{COPY, Each, Fetched, ONE, SHOW, Vertex, counting};
use crate::requirements::Requirement;
use crate::{Outcome, Rig, refused};

crate::cases![
    base_instance_without_instance_buffer if DRAW_PARAMETERS,
    base_instance_with_instance_buffer if DRAW_PARAMETERS,
    base_instance_with_fetched_buffer if DRAW_PARAMETERS,
    base_instance_with_constant_view if DRAW_PARAMETERS,
    base_vertex_of_indexed_draw if DRAW_PARAMETERS,
    base_vertex_of_unindexed_draw if DRAW_PARAMETERS,
    draw_id_is_zero_in_each_draw_of_a_list if DRAW_PARAMETERS,
];

const DRAW_PARAMETERS: Requirement = Requirement {
    description: "GL_ARB_shader_draw_parameters",
    is_met: |rig| rig.glow.supported_extensions().contains("GL_ARB_shader_draw_parameters"),
};

/// Shows `value` at the pixel `pixel_index`.
fn link<L: VertexLayout>(rig: &Rig, pixel_index: &str, value: &str) -> Outcome<Program<L>> {
    let vertex = format!(
        "#extension GL_ARB_shader_draw_parameters : require
         #pragma vertex_layout
         {SHOW} void main() {{ show(uint({pixel_index}), uvec4({value}, 1, 0, 0)); }}"
    );
    Program::new(&rig.gl, &vertex, COPY)
}

fn read_shown_values(rig: &Rig, draw: impl FnOnce() -> Outcome) -> Outcome<Vec<u32>> {
    Ok(rig.words(draw)?.iter().filter(|pixel| pixel[1] == 1).map(|pixel| pixel[0]).collect())
}

/// A built-in variable, and an expression that shows it.
struct Base {
    name: &'static str,
    expression: &'static str,
    /// Whether the draw must succeed. Otherwise it may be refused.
    is_native: bool,
}

impl Base {
    fn instance(is_native: bool) -> Self {
        let expression = "gl_InstanceID + gl_BaseInstanceARB";
        Self { name: "gl_BaseInstance", expression, is_native }
    }

    fn vertex(is_native: bool) -> Self {
        Self { name: "gl_BaseVertex", expression: "gl_InstanceID + gl_BaseVertexARB", is_native }
    }

    /// Each of `draws` has a base of 3.
    fn check<L: VertexLayout>(&self, rig: &Rig, array: &VertexArray<L>, draws: &[Draw]) -> Outcome {
        let program = link::<L>(rig, "gl_InstanceID", self.expression)?;
        for path in DrawPath::list_supported::<L>(rig) {
            let read = |draw| read_shown_values(rig, || path.submit(rig, &program, array, draw));
            for &draw in draws {
                let instance_count = draw.instance_range().unwrap().len() as u32;
                match read(draw) {
                    Err(error) if !self.is_native => {
                        refused::<()>(Err(error), Unsupported, &[self.name]);
                    }
                    values => {
                        let expected = Vec::from_iter(3..3 + instance_count);
                        assert_eq!(values?, expected, "{path:?} {draw:?}");
                    }
                }
            }
            assert_eq!(read(ONE.instances(0..2))?, [0, 1], "{path:?} with no base");
        }
        Ok(())
    }
}

/// The last has enough instances to be merged.
const INSTANCE_DRAWS: &[Draw] = &[
    ONE.instances(0..2).base_instance(3),
    ONE.instances(3..5),
    ONE.instances(1..3).base_instance(2),
    ONE.instances(0..90).base_instance(3),
];

const VERTEX_DRAWS: &[Draw] =
    &[ONE.instances(0..2).base_vertex(3), ONE.instances(0..90).base_vertex(3)];

fn base_instance_without_instance_buffer(rig: &Rig) -> Outcome {
    let (gl, base) = (&rig.gl, Base::instance(rig.gl.capabilities().base_instance));
    let (mesh, indices) = (counting(gl, 1)?, IndexBuffer::new(gl, &[0_u16])?);
    base.check(rig, &VertexArray::<()>::new(gl, ())?, INSTANCE_DRAWS)?;
    base.check(rig, &VertexArray::<Vertex>::indexed(gl, &mesh, &indices)?, INSTANCE_DRAWS)
}

fn base_instance_with_instance_buffer(rig: &Rig) -> Outcome {
    let array = VertexArray::<Each>::new(&rig.gl, &counting(&rig.gl, 100)?)?;
    Base::instance(rig.gl.capabilities().base_instance).check(rig, &array, INSTANCE_DRAWS)
}

fn base_instance_with_fetched_buffer(rig: &Rig) -> Outcome {
    let array = VertexArray::<Fetched>::new(&rig.gl, &counting(&rig.gl, 100)?)?;
    Base::instance(rig.gl.capabilities().base_instance).check(rig, &array, INSTANCE_DRAWS)
}

fn base_instance_with_constant_view(rig: &Rig) -> Outcome {
    let view = View::<Each>::builder(&rig.gl).constant("first", 1_u32).build()?;
    let array = VertexArray::<Each>::new(&rig.gl, &view)?;
    Base::instance(false).check(rig, &array, INSTANCE_DRAWS)
}

fn base_vertex_of_indexed_draw(rig: &Rig) -> Outcome {
    let (gl, base) = (&rig.gl, Base::vertex(rig.gl.capabilities().base_vertex));
    let (mesh, indices) = (counting(gl, 4)?, IndexBuffer::new(gl, &[0_u16])?);
    base.check(rig, &VertexArray::<()>::indexed(gl, (), &indices)?, VERTEX_DRAWS)?;
    base.check(rig, &VertexArray::<Vertex>::indexed(gl, &mesh, &indices)?, VERTEX_DRAWS)?;
    let buffers = (&mesh, &counting(gl, 100)?);
    let fetched = VertexArray::<(Vertex, Fetched)>::indexed(gl, buffers, &indices)?;
    base.check(rig, &fetched, VERTEX_DRAWS)
}

/// GL's calls for unindexed draws have no base vertex.
fn base_vertex_of_unindexed_draw(rig: &Rig) -> Outcome {
    let array = VertexArray::<Vertex>::new(&rig.gl, &counting(&rig.gl, 4)?)?;
    Base::vertex(false).check(rig, &array, VERTEX_DRAWS)
}

fn draw_id_is_zero_in_each_draw_of_a_list(rig: &Rig) -> Outcome {
    let program = link::<Vertex>(rig, "vertex", "gl_DrawIDARB")?;
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 5)?)?;
    let mut draws = [0, 1, 2, 3, 4].map(|index| Draw::points().vertices(index..index + 1));
    // One vertex makes no line, and the change of primitive splits a multi-draw call.
    draws[2] = Draw::new(Primitive::Lines).vertices(2..3);
    assert_eq!(read_shown_values(rig, || program.bind().draw_many(&array, &draws))?, [0; 4]);
    Ok(())
}
