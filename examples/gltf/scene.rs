//! Makes a view of each primitive and of each node's instances, and a vertex array of each pair.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use glam::{Mat4, Quat, Vec3, Vec4};
use gltf::mesh::Mode;
use gltf::{Document, Node, Semantic};
use instancing_core::{
    AttributeType, Context, IndexBuffer, Primitive, SingleRate, VertexArray, View, ViewBuilder,
};

use crate::file::{self, Buffers, Elements, INSTANCING};
use crate::framing::{Bounds, Sphere};
use crate::{Instance, Layout, Vertex};

#[derive(Default)]
pub(crate) struct Scene {
    pub(crate) batches: Vec<Batch>,
    /// One around each instance.
    pub(crate) spheres: Vec<Sphere>,
}

/// One draw: a primitive, at each instance of a node.
pub(crate) struct Batch {
    pub(crate) array: VertexArray<Layout>,
    pub(crate) style: Style,
    pub(crate) node: usize,
    pub(crate) transform: Mat4,
}

#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub(crate) primitive: Primitive,
    pub(crate) base_color: Vec3,
    /// Points and lines are lit only if they have normals.
    pub(crate) is_lit: bool,
}

pub(crate) fn load(gl: &Context, path: &Path) -> Result<Scene> {
    let (document, mut buffers) = file::open(gl, path)?;
    let mut meshes = Vec::new();
    for mesh in document.meshes() {
        let parts = mesh.primitives().map(|primitive| Part::new(gl, &primitive, &mut buffers));
        let parts = parts.collect::<Result<Vec<_>>>();
        meshes.push(parts.with_context(|| format!("mesh {}", mesh.index()))?);
    }
    let mut scene = Scene::default();
    for (node, transform) in placed_nodes(&document)? {
        let Some(mesh) = node.mesh() else { continue };
        let instances = Instances::new(gl, &document, &node, &mut buffers)
            .with_context(|| format!("node {}", node.index()))?;
        let parts = &meshes[mesh.index()];
        for part in parts {
            let views = (&part.vertices, &instances.view);
            let array = match &part.indices {
                Some(indices) => VertexArray::indexed(gl, views, indices)?,
                None => VertexArray::new(gl, views)?,
            };
            scene.batches.push(Batch { array, style: part.style, node: node.index(), transform });
        }
        let bounds = Bounds::of(parts.iter().flat_map(|part| part.bounds.ends()));
        scene.spheres.extend(instances.models().map(|model| bounds.sphere(transform * model)));
    }
    Ok(scene)
}

/// The scene's nodes, each with its transform to the world.
fn placed_nodes(document: &Document) -> Result<Vec<(Node<'_>, Mat4)>> {
    let scene = document.default_scene().or_else(|| document.scenes().next());
    let roots = scene.context("the file has no scene")?.nodes();
    let mut pending: Vec<_> = roots.map(|node| (node, Mat4::IDENTITY)).collect();
    let mut seen = vec![false; document.nodes().len()];
    let mut placed = Vec::new();
    while let Some((node, parent)) = pending.pop() {
        ensure!(
            !std::mem::replace(&mut seen[node.index()], true),
            "node {} has two parents, or is its own ancestor",
            node.index()
        );
        let transform = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        pending.extend(node.children().map(|child| (child, transform)));
        placed.push((node, transform));
    }
    Ok(placed)
}

/// Takes the input `name` from the file if that has it, and otherwise gives it the value `absent`.
fn input<R: SingleRate>(
    view: ViewBuilder<R>,
    name: &str,
    elements: &Option<Elements>,
    absent: impl AttributeType,
) -> ViewBuilder<R> {
    match elements {
        Some(elements) => view.field(name, elements.accessor()),
        None => view.constant(name, absent),
    }
}

/// A view is as long as its shortest accessor, but in glTF a difference is a broken file.
fn check_counts<R>(view: &View<R>, attributes: [&Option<Elements>; 3]) -> Result<()> {
    for elements in attributes.into_iter().flatten() {
        let (count, shortest) = (elements.count, view.len().unwrap_or(0));
        ensure!(count == shortest, "one attribute has {count} elements, and another {shortest}");
    }
    Ok(())
}

/// One primitive of a mesh.
struct Part {
    vertices: View<Vertex>,
    indices: Option<IndexBuffer<u32>>,
    style: Style,
    bounds: Bounds,
}

impl Part {
    fn new(gl: &Context, primitive: &gltf::Primitive<'_>, buffers: &mut Buffers) -> Result<Self> {
        let mut find = |accessor: Option<gltf::Accessor<'_>>, components: &[usize]| {
            accessor.map(|accessor| buffers.elements(&accessor, components)).transpose()
        };
        let positions = find(primitive.get(&Semantic::Positions), &[3])?;
        let normals = find(primitive.get(&Semantic::Normals), &[3])?;
        let colors = find(primitive.get(&Semantic::Colors(0)), &[3, 4])?;
        let indices = find(primitive.indices(), &[1])?;

        let mut view = View::<Vertex>::builder(gl);
        view = input(view, "position", &positions, Vec3::ZERO);
        view = input(view, "normal", &normals, Vec3::ZERO);
        view = input(view, "tint", &colors, Vec3::ONE);
        let vertices = view.build()?;
        check_counts(&vertices, [&positions, &normals, &colors])?;

        let (mode, is_surface) = match primitive.mode() {
            Mode::Points => (Primitive::Points, false),
            Mode::Lines => (Primitive::Lines, false),
            Mode::LineLoop => (Primitive::LineLoop, false),
            Mode::LineStrip => (Primitive::LineStrip, false),
            Mode::Triangles => (Primitive::Triangles, true),
            Mode::TriangleStrip => (Primitive::TriangleStrip, true),
            Mode::TriangleFan => (Primitive::TriangleFan, true),
        };
        let base_color = primitive.material().pbr_metallic_roughness().base_color_factor();
        let corners = positions.iter().flat_map(|all| (0..all.count).map(|i| all.vector(i)));
        Ok(Self {
            vertices,
            // Indices have a buffer of their own, which checks their values at each draw.
            indices: match indices {
                Some(indices) => Some(IndexBuffer::new(gl, &indices.indices()?)?),
                None => None,
            },
            style: Style {
                primitive: mode,
                base_color: Vec3::from_slice(&base_color),
                is_lit: is_surface || normals.is_some(),
            },
            bounds: Bounds::of(corners.map(Vec4::truncate)),
        })
    }
}

/// A node without the extension has three constants, and so one instance.
struct Instances {
    view: View<Instance>,
    translations: Option<Elements>,
    rotations: Option<Elements>,
    scales: Option<Elements>,
}

impl Instances {
    fn new(
        gl: &Context,
        document: &Document,
        node: &Node<'_>,
        buffers: &mut Buffers,
    ) -> Result<Self> {
        let attributes = node.extension_value(INSTANCING).map(|value| &value["attributes"]);
        let mut find = |name: &str, components| {
            let Some(index) = attributes.and_then(|all| all.get(name)) else { return Ok(None) };
            let accessor = index.as_u64().and_then(|at| document.accessors().nth(at as usize));
            let accessor = accessor.with_context(|| format!("its {name} names no accessor"))?;
            buffers.elements(&accessor, &[components]).map(Some)
        };
        let translations = find("TRANSLATION", 3)?;
        let rotations = find("ROTATION", 4)?;
        let scales = find("SCALE", 3)?;

        let mut view = View::<Instance>::builder(gl);
        view = input(view, "translation", &translations, Vec3::ZERO);
        view = input(view, "rotation", &rotations, Quat::IDENTITY);
        view = input(view, "scale", &scales, Vec3::ONE);
        let view = view.build()?;
        check_counts(&view, [&translations, &rotations, &scales])?;
        Ok(Self { view, translations, rotations, scales })
    }

    fn models(&self) -> impl Iterator<Item = Mat4> {
        (0..self.view.len().unwrap_or(1)).map(|index| {
            let get = |all: &Option<Elements>, absent| {
                all.as_ref().map_or(absent, |all| all.vector(index))
            };
            Mat4::from_scale_rotation_translation(
                get(&self.scales, Vec4::ONE).truncate(),
                Quat::from_vec4(get(&self.rotations, Vec4::W).normalize_or(Vec4::W)),
                get(&self.translations, Vec4::ZERO).truncate(),
            )
        })
    }
}
