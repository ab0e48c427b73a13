//! Rewrites a vertex shader so that one GL instance can draw many copies of a small mesh.
//!
//! The copies are consecutive in one replicated mesh, so GL's `gl_VertexID` identifies the copy. The
//! shader's own `gl_VertexID` and `gl_InstanceID` are computed from it.

use super::expand_private_names;
use crate::glsl::preprocess::{Stage, TranslationUnit, generated_name};
use crate::layout::BufferLayout;

/// An `ivec3`: [`compute_reciprocal`] of the mesh's vertex count, the number of copies in each GL
/// instance, and the instance that the first copy stands for.
pub(crate) const BATCH_UNIFORM: &str = generated_name!("batch");
/// An `ivec2`: the mesh's vertex count, and the `gl_VertexID` of its first vertex.
pub(crate) const MESH_UNIFORM: &str = generated_name!("mesh");

const FRACTION_BITS: u32 = 19;

/// Prefixes of the tokens whose meaning merging would change. `##` could form any token.
const MERGE_BLOCKING_TOKENS: [&str; 7] =
    ["gl_PrimitiveID", "gl_InstanceIDARB", "gl_DrawID", "gl_Base", "gl_BaryCoord", "xfb_", "##"];

/// Returns the fixed-point reciprocal of `vertex_count`, which replaces a slow integer division.
/// The quotient is exact for up to 128 vertices and dividends below 4096.
pub(crate) const fn compute_reciprocal(vertex_count: u32) -> u32 {
    (1_u32 << FRACTION_BITS).div_ceil(vertex_count)
}

/// Whether merged draws of these stages and buffers give the same result as instanced draws.
pub(in crate::glsl) fn can_merge(
    units: &[(Stage, TranslationUnit)],
    buffers: &[BufferLayout],
) -> bool {
    let blocks_merging = |(stage, unit): &(Stage, TranslationUnit)| {
        !matches!(stage, Stage::Vertex | Stage::Fragment)
            || unit
                .lines
                .iter()
                .any(|line| MERGE_BLOCKING_TOKENS.iter().any(|token| line.text.contains(token)))
    };
    let mut per_instance = buffers.iter().filter(|buffer| buffer.divisor > 0).peekable();
    per_instance.peek().is_some()
        && per_instance.all(|buffer| buffer.fetched)
        && !units.iter().any(blocks_merging)
}

/// Replaces the vertex and instance IDs in `unit`, and returns the declarations that it then needs.
pub(in crate::glsl) fn remap_ids(unit: &mut TranslationUnit) -> String {
    unit.replace_builtin("gl_VertexID", generated_name!("vertex_id()"));
    unit.replace_builtin("gl_InstanceID", generated_name!("instance_id()"));
    let copy_index = format!("(gl_VertexID * {BATCH_UNIFORM}[0] >> {FRACTION_BITS})");
    expand_private_names(&format!(
        "uniform highp ivec3 {BATCH_UNIFORM}; uniform highp ivec2 {MESH_UNIFORM};
highp int $instance_id() {{ return gl_InstanceID * {BATCH_UNIFORM}[1] + {copy_index} + {BATCH_UNIFORM}[2]; }}
highp int $vertex_id() {{ return gl_VertexID - {copy_index} * {MESH_UNIFORM}[0] + {MESH_UNIFORM}[1]; }}
"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocal_divides_exactly() {
        for (vertex_count, id) in (1..=128).flat_map(|count| (0..4096).map(move |id| (count, id))) {
            let product = i32::try_from(id * compute_reciprocal(vertex_count)).unwrap();
            assert_eq!(product.cast_unsigned() >> FRACTION_BITS, id / vertex_count);
        }
    }
}
