//! Converts a strip, fan or loop to a list, so that copies of it can be concatenated in one draw.

use crate::validate::Primitive::{self, *};

/// The vertex of each primitive whose `flat` outputs are used.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProvokingVertex {
    First,
    Last,
    /// GL cannot be queried for it.
    Unknown,
}

pub(super) const RESTART_INDEX: u16 = u16::MAX;

/// Appends to `output` indices that draw the same as `indices` do as `primitive`, and returns their
/// primitive type. Order, winding and provoking vertices are preserved, and incomplete primitives
/// are omitted. Returns `None` for patches and primitives with adjacency.
///
/// Primitive restart is slow, so a strip remains one only if its provoking vertex is unknown.
pub(super) fn unroll_primitives(
    primitive: Primitive,
    indices: &[u16],
    get_provoking_vertex: impl FnOnce() -> ProvokingVertex,
    output: &mut Vec<u16>,
) -> Option<Primitive> {
    let strips = indices.split(|&index| index == RESTART_INDEX);
    let mut copy_list = |vertices_per_primitive: usize| {
        output
            .extend_from_slice(&indices[..indices.len() - indices.len() % vertices_per_primitive]);
        Some(primitive)
    };
    match primitive {
        Points => copy_list(1),
        Lines => copy_list(2),
        Triangles => copy_list(3),
        LineStrip | LineLoop => {
            for strip in strips {
                strip.windows(2).for_each(|line| output.extend_from_slice(line));
                if let (LineLoop, &[first, .., last]) = (primitive, strip) {
                    output.extend_from_slice(&[last, first]);
                }
            }
            Some(Lines)
        }
        TriangleStrip | TriangleFan => {
            let provoking_vertex = get_provoking_vertex();
            if provoking_vertex == ProvokingVertex::Unknown {
                output.extend_from_slice(indices);
                output.push(RESTART_INDEX);
                return Some(primitive);
            }
            for strip in strips {
                for last in 2..strip.len() {
                    let [a, b, c] = match (primitive, provoking_vertex) {
                        (TriangleFan, ProvokingVertex::First) => [last - 1, last, 0],
                        (TriangleFan, _) => [0, last - 1, last],
                        _ if last % 2 == 0 => [last - 2, last - 1, last],
                        (_, ProvokingVertex::First) => [last - 2, last, last - 1],
                        _ => [last - 1, last - 2, last],
                    };
                    output.extend_from_slice(&[strip[a], strip[b], strip[c]]);
                }
            }
            Some(Triangles)
        }
        LinesAdjacency
        | LineStripAdjacency
        | TrianglesAdjacency
        | TriangleStripAdjacency
        | Patches(_) => None,
    }
}

/// No order of a triangle's vertices suits both provoking vertices.
#[test]
fn a_strip_remains_a_strip_if_its_provoking_vertex_is_unknown() {
    let mut output = Vec::new();
    let primitive =
        unroll_primitives(TriangleStrip, &[0, 1, 2, 3], || ProvokingVertex::Unknown, &mut output);
    assert_eq!(primitive, Some(TriangleStrip));
    assert_eq!(output, [0, 1, 2, 3, RESTART_INDEX]);
}
