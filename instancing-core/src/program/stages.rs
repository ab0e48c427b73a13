//! A program's shader stages, and the primitives that they accept.

use std::cell::OnceCell;

use crate::backend::consts::{self, ScalarQuery};
use crate::backend::{FunctionGroup, ProgramHandle};
use crate::context::{Device, Owned};
use crate::error::{Error, error};
use crate::glsl::preprocess::Stage;
use crate::glsl::reflect::Reflection;
use crate::validate::Primitive::{self, *};
use crate::validate::PrimitiveSet;

pub(super) const ALL_STAGES: [Stage; 6] = [
    Stage::Vertex,
    Stage::TessControl,
    Stage::TessEvaluation,
    Stage::Geometry,
    Stage::Fragment,
    Stage::Compute,
];

/// Each input type of a geometry shader, with the primitives that provide it. GL reports the input
/// type as the first of them.
const GEOMETRY_INPUTS: [(&str, &[Primitive]); 5] = [
    ("points", &[Points]),
    ("lines", &[Lines, LineStrip, LineLoop]),
    ("triangles", &[Triangles, TriangleStrip, TriangleFan]),
    ("lines_adjacency", &[LinesAdjacency, LineStripAdjacency]),
    ("triangles_adjacency", &[TrianglesAdjacency, TriangleStripAdjacency]),
];

/// The smallest value of `GL_MAX_PATCH_VERTICES`.
const MIN_PATCH_SIZE_LIMIT: u8 = 32;

/// GL's enum values that refer to one stage.
pub(super) struct StageEnums {
    pub(super) shader_type: u32,
    pub(super) references_uniform_block: ScalarQuery,
    pub(super) max_storage_blocks: ScalarQuery,
}

pub(super) fn get_stage_enums(stage: Stage) -> StageEnums {
    use consts::*;
    let (shader_type, references_uniform_block, max_storage_blocks) = match stage {
        Stage::Vertex => (
            VERTEX_SHADER,
            UNIFORM_BLOCK_REFERENCED_BY_VERTEX_SHADER,
            MAX_VERTEX_SHADER_STORAGE_BLOCKS,
        ),
        Stage::TessControl => (
            TESS_CONTROL_SHADER,
            UNIFORM_BLOCK_REFERENCED_BY_TESS_CONTROL_SHADER,
            MAX_TESS_CONTROL_SHADER_STORAGE_BLOCKS,
        ),
        Stage::TessEvaluation => (
            TESS_EVALUATION_SHADER,
            UNIFORM_BLOCK_REFERENCED_BY_TESS_EVALUATION_SHADER,
            MAX_TESS_EVALUATION_SHADER_STORAGE_BLOCKS,
        ),
        Stage::Geometry => (
            GEOMETRY_SHADER,
            UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER,
            MAX_GEOMETRY_SHADER_STORAGE_BLOCKS,
        ),
        Stage::Fragment => (
            FRAGMENT_SHADER,
            UNIFORM_BLOCK_REFERENCED_BY_FRAGMENT_SHADER,
            MAX_FRAGMENT_SHADER_STORAGE_BLOCKS,
        ),
        Stage::Compute => (
            COMPUTE_SHADER,
            UNIFORM_BLOCK_REFERENCED_BY_COMPUTE_SHADER,
            MAX_COMPUTE_SHADER_STORAGE_BLOCKS,
        ),
    };
    StageEnums { shader_type, references_uniform_block, max_storage_blocks }
}

/// The stage that follows the vertex shader.
enum NextStage {
    Fragment,
    Tessellation,
    /// With its entry of [`GEOMETRY_INPUTS`].
    Geometry(&'static str, &'static [Primitive]),
    /// The user linked the program, and detached its shaders.
    Unknown,
}

pub(super) struct Stages {
    next_stage: NextStage,
    /// It never contains patches, whose size must be checked too.
    pub(super) accepted_primitives: PrimitiveSet,
    max_patch_size: OnceCell<i32>,
}

impl Stages {
    /// Queries only the stages in `reflection`, since a query about any other raises a GL error.
    pub(super) fn new(
        program: &Owned<ProgramHandle>,
        reflection: &Reflection,
    ) -> Result<Self, Error> {
        let gl = program.device.checked_backend()?;
        let query = |name| gl.get_program_integer(program.handle, name) as u32;
        let has_geometry = reflection.has_stage(Stage::Geometry);
        let input_mode = (has_geometry && query(consts::GEOMETRY_VERTICES_OUT) > 0)
            .then(|| query(consts::GEOMETRY_INPUT_TYPE));
        let geometry_input = GEOMETRY_INPUTS
            .into_iter()
            .find(|(_, primitives)| Some(primitives[0].gl_mode()) == input_mode);
        let tessellation_mode =
            reflection.has_stage(Stage::TessEvaluation).then(|| query(consts::TESS_GEN_MODE));
        let next_stage = match (tessellation_mode, geometry_input) {
            (Some(mode @ 1..), _) => {
                let output = match (query(consts::TESS_GEN_POINT_MODE), mode) {
                    (1.., _) => "points",
                    (0, consts::ISOLINES) => "lines",
                    (0, _) => "triangles",
                };
                if let Some((input, _)) = geometry_input.filter(|&(input, _)| input != output) {
                    return Err(error!(
                        Shader,
                        "the tessellation stages output {output}, and the geometry shader takes {input}: give it `layout({output}) in`"
                    ));
                }
                NextStage::Tessellation
            }
            (_, Some((input, primitives))) => NextStage::Geometry(input, primitives),
            (None, None) if reflection.has_stage(Stage::Vertex) && !has_geometry => {
                NextStage::Fragment
            }
            _ => NextStage::Unknown,
        };
        let has_adjacency = program.device.capabilities().has_version((3, 2), (3, 2));
        let inputs = if has_adjacency { &GEOMETRY_INPUTS[..] } else { &GEOMETRY_INPUTS[..3] };
        let mut accepted_primitives = PrimitiveSet::default();
        for &(input, primitives) in inputs {
            let is_accepted = match next_stage {
                NextStage::Fragment | NextStage::Unknown => true,
                NextStage::Geometry(expected, _) => input == expected,
                NextStage::Tessellation => false,
            };
            if is_accepted {
                accepted_primitives.insert_all(primitives);
            }
        }
        Ok(Self { next_stage, accepted_primitives, max_patch_size: OnceCell::new() })
    }

    pub(super) fn check_primitive(
        &self,
        device: &Device,
        primitive: Primitive,
    ) -> Result<(), Error> {
        if self.accepted_primitives.contains(primitive) {
            return Ok(());
        }
        let (gl, capabilities) = (device.checked_backend()?, device.capabilities());
        let missing_version = match primitive {
            Patches(_) => (!capabilities.has_version((4, 0), (3, 2))
                || !gl.has_functions(FunctionGroup::Tessellation))
            .then_some("GL 4.0 or ES 3.2"),
            LinesAdjacency | LineStripAdjacency | TrianglesAdjacency | TriangleStripAdjacency => {
                (!capabilities.has_version((3, 2), (3, 2))).then_some("desktop GL or ES 3.2")
            }
            _ => None,
        };
        if let Some(version) = missing_version {
            return Err(error!(
                Unsupported,
                "`{primitive:?}` needs {version}, and the context is {}: request that version, or draw another primitive",
                capabilities.format_version()
            ));
        }
        match (&self.next_stage, primitive) {
            (NextStage::Tessellation | NextStage::Unknown, Patches(1..=MIN_PATCH_SIZE_LIMIT)) => {
                Ok(())
            }
            (NextStage::Tessellation | NextStage::Unknown, Patches(size)) => {
                let limit =
                    *self.max_patch_size.get_or_init(|| gl.get_integer(consts::MAX_PATCH_VERTICES));
                (1..=limit).contains(&size.into()).ok_or_else(|| {
                    error!(
                        Range,
                        "`Patches({size})` is out of range: give each patch 1 to {limit} vertices"
                    )
                })
            }
            (NextStage::Tessellation, _) => Err(error!(
                Mismatch,
                "the program has tessellation stages, which cannot take `{primitive:?}`: draw `Primitive::Patches(n)`"
            )),
            (NextStage::Geometry(input, primitives), _) => Err(error!(
                Mismatch,
                "the geometry shader has `layout({input}) in`, and cannot take `{primitive:?}`: draw one of {primitives:?}"
            )),
            (NextStage::Fragment | NextStage::Unknown, _) => Err(error!(
                Mismatch,
                "the program has no tessellation stages to take `{primitive:?}`: add them with `Shaders::tessellation`, or draw another primitive"
            )),
        }
    }
}

/// The shaders that are still attached to a program of the user's, with their sources.
pub(super) fn get_attached_stages(
    device: &Device,
    program: ProgramHandle,
) -> Result<Vec<(Stage, String)>, Error> {
    use Stage::{Compute, Fragment, Geometry, TessControl, TessEvaluation, Vertex};
    let (gl, capabilities) = (device.checked_backend()?, device.capabilities());
    let mut stages = Vec::new();
    if let Some(shaders) = gl.get_attached_sources(program) {
        for (ty, source) in shaders {
            let stage = ALL_STAGES.iter().find(|&&stage| get_stage_enums(stage).shader_type == ty);
            if let Some(&stage) = stage {
                stages.push((stage, source));
            }
        }
        return Ok(stages);
    }
    // glow can only count the shaders. With one for each stage, as ES requires, the count determines
    // the stages, and `Stages::new` confirms them.
    let query = |name| gl.get_program_integer(program, name);
    let has_vertex_interface =
        || query(consts::ACTIVE_ATTRIBUTES) > 0 || query(consts::TRANSFORM_FEEDBACK_VARYINGS) > 0;
    let has_tessellation = capabilities.has_version((4, 0), (3, 2));
    let inferred: &[Stage] = match query(consts::ATTACHED_SHADERS) {
        1 if capabilities.has_version((4, 3), (3, 1)) && !has_vertex_interface() => &[Compute],
        2 => &[Vertex, Fragment],
        3 if capabilities.has_version((3, 2), (3, 2)) => &[Vertex, Geometry, Fragment],
        4 if has_tessellation => &[Vertex, TessControl, TessEvaluation, Fragment],
        5 if has_tessellation => &[Vertex, TessControl, TessEvaluation, Geometry, Fragment],
        _ => &[],
    };
    inferred.iter().for_each(|&stage| stages.push((stage, String::new())));
    Ok(stages)
}
