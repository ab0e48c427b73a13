//! A workload's frames through `instancing-scene`.

use anyhow::Result;
use bytemuck::{Pod, cast, cast_mut};
use glam::Mat4;
use instancing_core::{Context, Pass, Program, Uniform};
use instancing_scene::{CullOptions, DrawOrder, InstanceId, MeshId, Scene, SceneInstance};

use crate::world::{Camera, LOD_DISTANCES, Motion, Move, Rock, Vertex, Workload, generate_mesh};

pub struct RockProgram<I = Rock> {
    program: Program<(Vertex, I)>,
    view_projection: Uniform<Mat4>,
}

impl<I: SceneInstance> RockProgram<I> {
    pub fn new(gl: &Context) -> Result<Self> {
        let vertex = "#pragma vertex_layout
            uniform mat4 view_projection;
            out vec3 shade;
            void main() {
                shade = albedo * tint.rgb;
                gl_Position = view_projection * (model * vec4(position, 1));
            }";
        let fragment = "in vec3 shade; out vec4 color; void main() { color = vec4(shade, 1); }";
        let program = Program::new(gl, vertex, fragment)?;
        Ok(Self { view_projection: program.uniform("view_projection")?, program })
    }

    pub fn begin_pass(&self, camera: &Camera) -> Result<Pass<'_, (Vertex, I)>> {
        let pass = self.program.bind();
        pass.set(&self.view_projection, camera.view_projection)?;
        Ok(pass)
    }
}

pub fn create_cull_options(camera: &Camera, is_sorted: bool) -> CullOptions {
    let order = if is_sorted { DrawOrder::BackToFront } else { DrawOrder::Unordered };
    CullOptions::new(camera.view_projection.to_cols_array_2d(), camera.eye.into()).with_order(order)
}

/// `I` has the fields of [`Rock`].
pub struct SceneRenderer<I: SceneInstance = Rock> {
    pub scene: Scene<Vertex, I>,
    pub mesh_ids: Vec<MeshId>,
    pub instance_ids: Vec<InstanceId>,
    /// The moves of the current frame.
    moves: Vec<(usize, Move)>,
    moved_ids: Vec<InstanceId>,
    workload: Workload,
    program: RockProgram<I>,
}

impl<I: SceneInstance + Pod> SceneRenderer<I> {
    pub fn new(gl: &Context, workload: Workload) -> Result<Self> {
        let mut scene = Scene::new(gl)?;
        let mut mesh_ids = Vec::new();
        for [finest, coarser @ ..] in (0..workload.mesh_count).map(generate_mesh) {
            let mesh = scene.add_mesh(&finest.vertices, &finest.indices)?;
            for (level, &distance) in coarser.iter().zip(&LOD_DISTANCES[1..]) {
                scene.add_lod(mesh, distance, &level.vertices, &level.indices)?;
            }
            mesh_ids.push(mesh);
        }
        let mut instance_ids = Vec::with_capacity(workload.instance_count);
        for (mesh_index, record) in workload.generate_instances() {
            instance_ids.push(scene.add_instance(mesh_ids[mesh_index], cast(record))?);
        }
        Ok(Self {
            scene,
            mesh_ids,
            instance_ids,
            moved_ids: Vec::new(),
            moves: Vec::new(),
            workload,
            program: RockProgram::new(gl)?,
        })
    }

    pub fn render_frame(&mut self, frame_index: u32) -> Result<()> {
        self.move_instances(frame_index)?;
        self.draw_instances(frame_index, 1.0)
    }

    pub fn move_instances(&mut self, frame_index: u32) -> Result<()> {
        let Self { scene, workload, instance_ids, moves, moved_ids, .. } = self;
        if workload.motion == Motion::All {
            scene.update_instances(|_, record| {
                cast_mut::<I, Rock>(record).advance_position(frame_index)
            });
        }
        workload.generate_moves(frame_index, moves);
        if workload.has_single_updates {
            for &(index, movement) in &*moves {
                scene.update_instance(instance_ids[index], |record| {
                    cast_mut::<I, Rock>(record).apply_move(movement)
                })?;
            }
            return Ok(());
        }
        moved_ids.clear();
        moved_ids.extend(moves.iter().map(|&(index, _)| instance_ids[index]));
        Ok(scene.update_instances_by_id(moved_ids, |position, record| {
            cast_mut::<I, Rock>(record).apply_move(moves[position].1)
        })?)
    }

    /// Frees the lists of moves, which are the application's memory and not the scene's.
    pub fn release_moves(&mut self) {
        (self.moves, self.moved_ids) = Default::default();
    }

    /// Culls, uploads and draws.
    pub fn draw_instances(&mut self, frame_index: u32, lod_scale: f32) -> Result<()> {
        let camera = self.workload.get_camera(frame_index);
        let options =
            create_cull_options(&camera, self.workload.is_sorted).with_lod_scale(lod_scale);
        let list = self.scene.cull_instances(&options)?;
        Ok(list.draw_all(&self.program.begin_pass(&camera)?)?)
    }
}
