//! Draws a glTF scene from its own bytes. The file's buffers are uploaded as they are, and views
//! tell one program how each mesh is stored: interleaved or not, as floats or quantized. What a mesh
//! or a node lacks is a constant.

mod file;
mod framing;
mod scene;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Parser;
use glam::{Mat4, Quat, Vec3};
use instancing_core::{Context, Draw, Program, VertexLayout};

// No buffer holds these two. They only say what the shader reads.
#[derive(VertexLayout)]
struct Vertex {
    position: Vec3,
    /// Zero where the mesh has none.
    normal: Vec3,
    tint: Vec3,
}

/// A copy of a mesh, from `EXT_mesh_gpu_instancing`.
#[derive(VertexLayout)]
#[per_instance]
struct Instance {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

type Layout = (Vertex, Instance);

const VERTEX: &str = "
    #pragma vertex_layout
    uniform mat4 view_projection, node;
    uniform vec3 base_color;
    out vec3 world, smooth_normal, paint;
    vec3 turned(vec3 v) {
        vec4 q = normalize(rotation);
        return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
    }
    void main() {
        world = (node * vec4(translation + turned(scale * position), 1)).xyz;
        smooth_normal = transpose(inverse(mat3(node))) * turned(normal / scale);
        paint = base_color * tint;
        gl_Position = view_projection * vec4(world, 1);
        gl_PointSize = 1.0;
    }
";
const FRAGMENT: &str = "
    uniform bool is_lit;
    in vec3 world, smooth_normal, paint;
    out vec4 color;
    void main() {
        vec3 facet = cross(normalize(dFdx(world)), normalize(dFdy(world)));
        vec3 normal = normalize(length(smooth_normal) > 0.0 ? smooth_normal : facet);
        float light = 0.85 * max(dot(normal, vec3(0.48, 0.64, 0.6)), 0.0) + 0.15 + 0.1 * normal.y;
        color = vec4(pow(is_lit ? paint * light : paint, vec3(1.0 / 2.2)), 1);
    }
";

/// Draws a .gltf or .glb scene, with EXT_mesh_gpu_instancing and KHR_mesh_quantization, in its base
/// and vertex colours. Textures, skins, morph targets and animations are left out.
#[derive(Parser)]
#[command(name = "gltf")]
struct Args {
    /// The scene
    scene: PathBuf,
    #[command(flatten)]
    output: stage::Output,
}

fn main() {
    let args = Args::parse();
    args.output
        .show("gltf", |gl| show(gl, &args.scene).with_context(|| args.scene.display().to_string()));
}

fn show(gl: &Context, path: &Path) -> Result<stage::Scene> {
    let scene = scene::load(gl, path)?;
    println!("{} instances in {} draw calls", scene.spheres.len(), scene.batches.len());
    let sphere = framing::worth_seeing(scene.spheres);

    let program = Program::<Layout>::new(gl, VERTEX, FRAGMENT)?;
    let camera = program.uniform::<Mat4>("view_projection")?;
    let node = program.uniform::<Mat4>("node")?;
    let base_color = program.uniform::<Vec3>("base_color")?;
    let is_lit = program.uniform::<bool>("is_lit")?;
    let name = path.display().to_string();
    Ok(Box::new(move |frame| {
        let pass = program.bind();
        pass.set(&camera, frame.camera(sphere.middle, sphere.radius * 2.6, 0.5))?;
        for batch in &scene.batches {
            pass.set(&node, batch.transform)?;
            pass.set(&base_color, batch.style.base_color)?;
            pass.set(&is_lit, batch.style.is_lit)?;
            // An index past the end of its mesh is an error here, and never a read.
            pass.draw(&batch.array, Draw::new(batch.style.primitive))
                .with_context(|| format!("{name}: node {}", batch.node))?;
        }
        Ok(())
    }))
}
