//! Programs, buffers and draws that several modules of cases share.

use glow::HasContext;
use instancing_core::glsl::Headers;
use instancing_core::{
    Api, Buffer, Compute, CountedDraws, Draw, Program, Shaders, VertexArray, VertexLayout,
};

use crate::probe::{Each, records};
use crate::requirements::{COMPUTE, Requirement};
use crate::{Outcome, Rig};

pub const FRAGMENT_STORAGE: Requirement = Requirement {
    description: "storage blocks in the fragment stage",
    is_met: |rig| {
        (COMPUTE.is_met)(rig) && get_limit(rig, glow::MAX_FRAGMENT_SHADER_STORAGE_BLOCKS) > 0
    },
};

pub fn get_limit(rig: &Rig, parameter: u32) -> u32 {
    unsafe { rig.glow.get_parameter_i32(parameter) }.cast_unsigned()
}

/// Prefixes `source` with the lowest GLSL version that has `buffer` blocks and `binding`.
pub fn add_storage_version(rig: &Rig, source: &str) -> String {
    let version = if rig.gl.capabilities().api == Api::Gl { "430 core" } else { "310 es" };
    format!("#version {version}\nprecision highp float; precision highp int;\n{source}")
}

/// Links a compute shader that has one invocation per work group, with its index in `index`.
pub fn link_compute(
    rig: &Rig,
    headers: Headers,
    declarations: &str,
    body: &str,
) -> Outcome<Program<Compute>> {
    let source = format!(
        "{declarations}
         layout(local_size_x = 1) in;
         void main() {{ int index = int(gl_GlobalInvocationID.x); {body}; }}"
    );
    Program::compute(&rig.gl, &Shaders::compute(source).headers(headers))
}

pub fn create_buffer(rig: &Rig, values: &[u32]) -> Outcome<Buffer<Each>> {
    Buffer::new(&rig.gl, &records(values.iter().copied()))
}

pub fn read_values(buffer: &Buffer<Each>) -> Outcome<Vec<u32>> {
    Ok(bytemuck::cast_slice(&buffer.read()?).to_vec())
}

/// Creates a buffer of `values`, and binds it to an indexed `target` with the user's own GL call.
pub fn bind_user_buffer(
    rig: &Rig,
    target: u32,
    binding: u32,
    values: &[u32],
) -> Outcome<Buffer<Each>> {
    let buffer = create_buffer(rig, values)?;
    let size = size_of_val(values) as i32;
    unsafe { rig.glow.bind_buffer_range(target, binding, Some(buffer.glow_handle()), 0, size) };
    Ok(buffer)
}

/// The method of `Pass` that submits a draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DrawPath {
    Single,
    List,
    Counted,
}

impl DrawPath {
    /// The paths that the context has for the layout `L`.
    pub fn list_supported<L: VertexLayout>(rig: &Rig) -> &'static [Self] {
        if rig.gl.capabilities().compute && !L::BUFFERS.iter().any(|buffer| buffer.fetched) {
            &[Self::Single, Self::List, Self::Counted]
        } else {
            &[Self::Single, Self::List]
        }
    }

    /// Submits `draw` in a new pass. A list has it twice, which makes a multi-draw call.
    pub fn submit<L: VertexLayout>(
        self,
        rig: &Rig,
        program: &Program<L>,
        array: &VertexArray<L>,
        draw: Draw,
    ) -> Outcome {
        match self {
            Self::Single => program.bind().draw(array, draw),
            Self::List => program.bind().draw_many(array, &[draw; 2]),
            Self::Counted => {
                let counted = claim_all_instances(rig, draw)?;
                program.bind().draw_counted(array, &counted)
            }
        }
    }
}

/// A counted draw that has all the instances of `draw`, with its base folded into its range.
fn claim_all_instances(rig: &Rig, draw: Draw) -> Outcome<CountedDraws> {
    let (range, base) = (draw.instance_range().unwrap_or(0..1), draw.instance_base());
    let draw = draw.base_instance(0).instances(base + range.start..base + range.end);
    let counted = CountedDraws::new(&rig.gl, &[draw])?;
    let headers = Headers::new().add_counter("all", "all");
    let program = link_compute(rig, headers, "#include <all>", "all_claim(0)")?;
    program.attach("all", &counted)?;
    program.bind().dispatch([range.len() as u32, 1, 1])?;
    Ok(counted)
}
