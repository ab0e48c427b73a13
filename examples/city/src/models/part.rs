//! The one primitive that every model is built from: a prism that may taper and lean.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::records::{Surface, Vertex};

pub(super) const FLOOR_HEIGHT: f32 = 3.6;
const WINDOW_SPACING: f32 = 3.4;

#[derive(Clone)]
pub(super) struct Part {
    /// The centre of the bottom face.
    pub(super) base: Vec3,
    pub(super) size: Vec3,
    pub(super) side_count: u32,
    /// The size of the top face relative to the bottom face, in x and z.
    pub(super) top_scale: Vec2,
    /// The displacement of the top face, in x and z.
    pub(super) top_offset: Vec2,
    pub(super) surface: Surface,
    /// As 0xRRGGBB.
    pub(super) color: u32,
    /// The levels of detail that include the part. Level 0 is the finest.
    pub(super) levels: Range<usize>,
}

impl Part {
    /// Returns a box that is in all three levels.
    pub(super) fn new(base: Vec3, size: Vec3, surface: Surface, color: u32) -> Self {
        let (top_scale, top_offset) = (Vec2::ONE, Vec2::ZERO);
        Self { base, size, side_count: 4, top_scale, top_offset, surface, color, levels: 0..3 }
    }

    /// Returns a box on top of this part.
    pub(super) fn stack_box(&self, size: Vec3, surface: Surface, color: u32) -> Self {
        Self::new(self.base + Vec3::Y * self.size.y, size, surface, color)
    }

    pub(super) fn with_sides(self, side_count: u32) -> Self {
        Self { side_count, ..self }
    }

    pub(super) fn with_taper(self, x: f32, z: f32) -> Self {
        Self { top_scale: Vec2::new(x, z), ..self }
    }

    pub(super) fn with_offset(self, offset: Vec3) -> Self {
        Self { base: self.base + offset, ..self }
    }

    pub(super) fn with_levels(self, levels: Range<usize>) -> Self {
        Self { levels, ..self }
    }

    /// Appends the side faces and the top face.
    pub(super) fn append_triangles(&self, vertices: &mut Vec<Vertex>, indices: &mut Vec<u32>) {
        let [_, red, green, blue] = self.color.to_be_bytes();
        let (color, surface) = ([red, green, blue, 255], self.surface as u32);
        let mut append_polygon = |corners: &[(Vec3, Vec2)], normal| {
            let first = vertices.len() as u32;
            vertices.extend(corners.iter().map(|&(position, uv)| Vertex {
                position,
                normal,
                uv,
                color,
                surface,
            }));
            let fan = (first + 2..vertices.len() as u32).flat_map(|last| [first, last - 1, last]);
            indices.extend(fan);
        };
        let mut top_corners = Vec::new();
        for side in 0..self.side_count {
            let ([bottom_left, top_left], [bottom_right, top_right]) =
                (self.compute_edge(side), self.compute_edge(side + 1));
            let column_count = (bottom_left.distance(bottom_right) / WINDOW_SPACING).round();
            let corners = [
                (bottom_left, 0.0),
                (bottom_right, column_count),
                (top_right, column_count),
                (top_left, 0.0),
            ];
            append_polygon(
                &corners.map(|(corner, u)| (corner, Vec2::new(u, corner.y / FLOOR_HEIGHT))),
                (bottom_right - bottom_left).cross(top_left - bottom_left).normalize(),
            );
            top_corners.push((top_left, top_left.xz()));
        }
        if self.top_scale.min_element() > 0.0 {
            append_polygon(&top_corners, Vec3::Y);
        }
    }

    /// Returns the bottom and the top of the edge at `index`, counterclockwise from above.
    fn compute_edge(&self, index: u32) -> [Vec3; 2] {
        let side_count = self.side_count as f32;
        let direction = Vec2::from_angle(-TAU * (index as f32 + 0.5) / side_count);
        let bottom = direction / (PI / side_count).cos() * self.size.xz() / 2.0;
        let top = bottom * self.top_scale + self.top_offset;
        [bottom.extend(0.0), top.extend(self.size.y)].map(|corner| self.base + corner.xzy())
    }
}
