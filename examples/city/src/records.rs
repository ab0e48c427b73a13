//! The scene's record types, layers and materials. Lengths are in metres, and y is up.

use glam::{Vec2, Vec3};
use instancing_core::VertexLayout;
use instancing_scene::{Scene, SceneInstance, SceneVertex};

pub(crate) type CityScene = Scene<Vertex, Object>;

#[derive(Clone, Copy, VertexLayout)]
pub(crate) struct Vertex {
    pub(crate) position: Vec3,
    pub(crate) normal: Vec3,
    /// In window columns and floors on a side face, and in metres on a top face.
    pub(crate) uv: Vec2,
    /// In sRGB.
    #[normalized]
    pub(crate) color: [u8; 4],
    /// A [`Surface`].
    pub(crate) surface: u32,
}

impl SceneVertex for Vertex {
    fn position(&self) -> [f32; 3] {
        self.position.into()
    }
}

/// How the fragment shader colours a face.
#[derive(Clone, Copy)]
pub(crate) enum Surface {
    /// The vertex colour.
    Plain,
    /// The vertex colour times the object's tint.
    Tinted,
    /// As `Tinted`, with windows.
    Facade,
    /// The vertex colour, surrounded by pavement and half of each street.
    Ground,
    /// The vertex colour, unlit.
    Emissive,
}

/// A record need not store a matrix. This one takes 28 bytes, where a matrix alone takes 64.
#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
pub(crate) struct Object {
    pub(crate) translation: Vec3,
    /// The direction of the mesh's x axis in the xz plane, as a unit vector.
    pub(crate) heading: Vec2,
    pub(crate) scale: f32,
    /// An sRGB colour, and a random seed for the window pattern.
    #[normalized]
    pub(crate) tint: [u8; 4],
}

impl SceneInstance for Object {
    /// The matrix that object.vert applies.
    fn transform(&self) -> [[f32; 4]; 4] {
        let [cos, sin] = (self.heading * self.scale).into();
        [
            [cos, 0.0, sin, 0.0],
            [0.0, self.scale, 0.0, 0.0],
            [-sin, 0.0, cos, 0.0],
            self.translation.extend(1.0).into(),
        ]
    }
}

/// Each bit selects the objects of one cull or ray.
pub(crate) mod layer {
    pub(crate) const OPAQUE: u32 = 1 << 0;
    pub(crate) const GLASS: u32 = 1 << 1;
    pub(crate) const SHADOW_CASTER: u32 = 1 << 2;
    pub(crate) const REFLECTED: u32 = 1 << 3;
    pub(crate) const PICKABLE: u32 = 1 << 4;
}

pub(crate) mod material {
    pub(crate) const DEFAULT: u32 = 0;
    pub(crate) const HIGHLIGHTED: u32 = 1;
}
