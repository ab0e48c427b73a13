//! The baseline of the scene workloads: a loop that tests each instance's bounding sphere, groups
//! the visible ones by mesh and level, streams their records, and submits one list of draws.

use anyhow::Result;
use glam::{Mat4, Vec4, Vec4Swizzles};
use instancing_core::{Buffer, Context, Draw, IndexBuffer, Stream, VertexArray};

use crate::renderer::RockProgram;
use crate::world::{Camera, LOD_DISTANCES, Motion, Move, Rock, Vertex, Workload, generate_mesh};

const LEVEL_COUNT: usize = LOD_DISTANCES.len();

#[derive(Clone, Copy, Default)]
struct VisibleInstance {
    index: u32,
    /// `mesh_index * LEVEL_COUNT + level`.
    geometry_index: u32,
    squared_distance: f32,
}

pub struct CullingLoop {
    workload: Workload,
    records: Vec<Rock>,
    mesh_indices: Vec<u32>,
    /// If present, culling reads these 16 bytes for each instance instead of its record, and tests four
    /// planes at a time.
    cached_spheres: Option<Vec<Vec4>>,
    moves: Vec<(usize, Move)>,
    geometries: Vec<Draw>,
    visible: Vec<VisibleInstance>,
    grouped: Vec<VisibleInstance>,
    group_offsets: Vec<usize>,
    draws: Vec<Draw>,
    stream: Stream<Rock>,
    array: VertexArray<(Vertex, Rock)>,
    program: RockProgram,
}

/// Returns the center and radius. The workloads scale uniformly, and each mesh is inside the unit sphere.
#[inline]
fn compute_sphere(record: &Rock) -> Vec4 {
    record.model.w_axis.with_w(record.model.x_axis.length())
}

impl CullingLoop {
    pub fn new(gl: &Context, workload: Workload, is_tuned: bool) -> Result<Self> {
        let (mut vertices, mut indices, mut geometries) = (Vec::new(), Vec::new(), Vec::new());
        for level in (0..workload.mesh_count).flat_map(generate_mesh) {
            geometries.push(
                Draw::triangles().vertices(indices.len()..indices.len() + level.indices.len()),
            );
            indices.extend(level.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend(level.vertices);
        }
        let stream = Stream::new(gl)?;
        let array = VertexArray::indexed(
            gl,
            (&Buffer::new(gl, &vertices)?, &stream),
            &IndexBuffer::new(gl, &indices)?,
        )?;
        let (mesh_indices, records): (Vec<_>, Vec<_>) = workload
            .generate_instances()
            .map(|(mesh_index, record)| (mesh_index as u32, record))
            .unzip();
        Ok(Self {
            workload,
            cached_spheres: is_tuned.then(|| records.iter().map(compute_sphere).collect()),
            records,
            mesh_indices,
            group_offsets: vec![0; geometries.len()],
            geometries,
            moves: Vec::new(),
            visible: Vec::new(),
            grouped: Vec::new(),
            draws: Vec::new(),
            stream,
            array,
            program: RockProgram::new(gl)?,
        })
    }

    pub fn render_frame(&mut self, frame_index: u32) -> Result<()> {
        let camera = self.workload.get_camera(frame_index);
        self.move_instances(frame_index);
        self.cull_instances(&camera);
        if self.workload.is_sorted {
            self.visible.sort_unstable_by_key(|instance| !instance.squared_distance.to_bits());
        } else {
            self.group_by_geometry();
        }
        self.stream.write_iter(
            self.visible.iter().map(|instance| self.records[instance.index as usize]),
        )?;
        self.draws.clear();
        let mut start = 0;
        for run in self.visible.chunk_by(|left, right| left.geometry_index == right.geometry_index)
        {
            self.draws.push(
                self.geometries[run[0].geometry_index as usize].instances(start..start + run.len()),
            );
            start += run.len();
        }
        Ok(self.program.begin_pass(&camera)?.draw_many(&self.array, &self.draws)?)
    }

    fn move_instances(&mut self, frame_index: u32) {
        if self.workload.motion == Motion::All {
            for (index, record) in self.records.iter_mut().enumerate() {
                record.advance_position(frame_index);
                if let Some(spheres) = &mut self.cached_spheres {
                    spheres[index] = compute_sphere(record);
                }
            }
        }
        self.workload.generate_moves(frame_index, &mut self.moves);
        for &(index, movement) in &self.moves {
            self.records[index].apply_move(movement);
            if let Some(spheres) = &mut self.cached_spheres {
                spheres[index] = compute_sphere(&self.records[index]);
            }
        }
    }

    fn cull_instances(&mut self, camera: &Camera) {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| camera.view_projection.row(row));
        let planes =
            [w + x, w - x, w + y, w - y, w + z, w - z].map(|plane| plane / plane.xyz().length());
        self.visible.clear();
        let mut push_visible = |index: usize, sphere: Vec4| {
            let squared_distance = sphere.xyz().distance_squared(camera.eye);
            let level = LOD_DISTANCES[1..]
                .iter()
                .filter(|&&start| squared_distance >= start * start)
                .count();
            let geometry_index = self.mesh_indices[index] * LEVEL_COUNT as u32 + level as u32;
            self.visible.push(VisibleInstance {
                index: index as u32,
                geometry_index,
                squared_distance,
            });
        };
        // Each loop has one branch for all six planes: early exits mispredict on instances in random order.
        if let Some(spheres) = &self.cached_spheres {
            let [first, second] = [0, 2].map(|start| {
                Mat4::from_cols(
                    planes[start],
                    planes[start + 1],
                    planes[start + 2],
                    planes[start + 3],
                )
                .transpose()
            });
            for (index, &sphere) in spheres.iter().enumerate() {
                let center = sphere.with_w(1.0);
                if (first * center).min(second * center).cmpge(-sphere.wwww()).all() {
                    push_visible(index, sphere);
                }
            }
        } else {
            for (index, sphere) in self.records.iter().map(compute_sphere).enumerate() {
                let distances = planes.map(|plane| plane.xyz().dot(sphere.xyz()) + plane.w);
                if distances
                    .into_iter()
                    .fold(true, |is_inside, distance| is_inside & (distance >= -sphere.w))
                {
                    push_visible(index, sphere);
                }
            }
        }
    }

    /// A counting sort of `visible`.
    fn group_by_geometry(&mut self) {
        self.group_offsets.fill(0);
        for instance in &self.visible {
            self.group_offsets[instance.geometry_index as usize] += 1;
        }
        let mut total = 0;
        for offset in &mut self.group_offsets {
            (*offset, total) = (total, total + *offset);
        }
        self.grouped.resize(total, VisibleInstance::default());
        for &instance in &self.visible {
            let offset = &mut self.group_offsets[instance.geometry_index as usize];
            self.grouped[*offset] = instance;
            *offset += 1;
        }
        std::mem::swap(&mut self.visible, &mut self.grouped);
    }
}
