//! The draws of a layout that has `#[layout(fetch)]`.
//!
//! The shader reads the per-instance records from textures. If the mesh is small, the draw is also
//! merged: it becomes a draw of many copies of the mesh, with fewer GL instances. In a browser,
//! the other draws of a list can share a multi-draw call, in which `gl_DrawID` selects the records.

use std::ops::Range;

use super::submission::{Submission, get_gl_type};
use crate::backend::{Backend, WEBGL_MULTI_DRAW_CAPACITY, consts};
use crate::buffer::{RawBuffer, TextureKind, ViewSource};
use crate::context::Api;
use crate::error::Error;
use crate::glsl::codegen::merge::compute_reciprocal;
use crate::program::{FetchSampler, LinkedProgram};
use crate::validate::{Draw, DrawCall};
use crate::vertex_array::{ProvokingVertex, RawVertexArray, ReplicatedMesh};

/// With fewer instances than this, copying the mesh costs more than merging gains.
const MIN_MERGED_INSTANCES: u32 = 64;
/// Starting a copy into a texture costs about as much as copying this many bytes.
const COPY_OVERHEAD_BYTES: u64 = 16 << 10;
/// Each skipped `gl_DrawID` is an empty draw. Beyond this step, a separate call is made instead.
const MAX_DRAW_ID_STEP: u32 = 16;
/// Keeps the multi-draw code out of native builds.
const IS_WEB: bool = cfg!(target_family = "wasm");

/// Draws `calls`.
///
/// # Safety
///
/// They come from the [`validate`](Submission::validate) of `submission`.
pub(super) unsafe fn submit_fetched(
    submission: &mut Submission<'_>,
    calls: &[DrawCall],
) -> Result<(), Error> {
    if calls.is_empty() {
        return Ok(());
    }
    let (gl, program, array) = (submission.gl, submission.program, submission.array);
    let mut textures = TextureBindings::reserve(gl, program, array, calls)?;
    let mut replicator = array.replicator.borrow_mut();
    // The calls before the next merged mesh, which are not yet drawn.
    let mut pending = 0..0;
    for mesh_calls in calls.chunk_by(has_same_mesh) {
        let end = pending.end + mesh_calls.len();
        let mut mesh = None;
        if program.fetch.batch_location.is_some() && should_merge(mesh_calls) {
            textures.unbind();
            mesh =
                replicator.replicate(array, &mesh_calls[0], || get_provoking_vertex(gl, program));
        }
        if let Some(mesh) = mesh {
            // SAFETY: the caller guarantees that the submission validated the calls.
            unsafe { submit_instanced(submission, &mut textures, &calls[pending.clone()]) }?;
            pending.start = end;
            // The replica has another index type, and so another restart index.
            submission.reset_state();
            let mut replica = Submission::begin(program, replicator.get_array(&mesh))?;
            gl.set_int_uniform(
                &program.fetch.mesh_location,
                [mesh.vertex_count, mesh.first_vertex],
            );
            for call in mesh_calls {
                textures.select_records(call)?;
                submit_merged(&mut replica, &mesh, call.instance_count)?;
            }
        }
        pending.end = end;
    }
    // SAFETY: as above.
    unsafe { submit_instanced(submission, &mut textures, &calls[pending]) }
}

/// Draws `calls` without merging.
///
/// # Safety
///
/// They come from the [`validate`](Submission::validate) of `submission`.
unsafe fn submit_instanced(
    submission: &mut Submission<'_>,
    textures: &mut TextureBindings<'_>,
    calls: &[DrawCall],
) -> Result<(), Error> {
    if calls.is_empty() {
        return Ok(());
    }
    let (gl, fetch) = (submission.gl, &submission.program.fetch);
    // The shader treats each GL instance as a batch of one copy.
    gl.set_int_uniform(&fetch.batch_location, [0, 1, 0]);
    gl.set_int_uniform(&fetch.mesh_location, [0, 0]);
    let allows_multi_draw = fetch.is_offset_by_draw_id && textures.are_all_records_loaded;
    for run in
        calls.chunk_by(|a, b| IS_WEB && allows_multi_draw && can_multi_draw(&fetch.samplers, a, b))
    {
        textures.select_records(&run[0])?;
        match run {
            [_, _, ..] if IS_WEB => submit_multi_draw(submission, run),
            // SAFETY: the caller guarantees that the submission validated the call.
            _ => unsafe { submission.submit(&run[0]) },
        }
    }
    Ok(())
}

/// Whether `next` can follow `previous` in one `WEBGL_multi_draw` call. Its `gl_DrawID` must
/// advance as its first record does, so that step must be the same in every buffer.
fn can_multi_draw(samplers: &[FetchSampler], previous: &DrawCall, next: &DrawCall) -> bool {
    let [sampler, others @ ..] = samplers else { return false };
    let get_step = |it| get_first_record(it, next).wrapping_sub(get_first_record(it, previous));
    // Splitting at multiples of the capacity bounds the length of a run.
    let get_chunk_index = |call| get_first_record(sampler, call) / WEBGL_MULTI_DRAW_CAPACITY;
    previous.primitive == next.primitive
        && previous.emulated_base_vertex() == next.emulated_base_vertex()
        && get_chunk_index(previous) == get_chunk_index(next)
        && (1..=MAX_DRAW_ID_STEP).contains(&get_step(sampler))
        && others.iter().all(|other| get_step(other) == get_step(sampler))
}

fn get_first_record(sampler: &FetchSampler, call: &DrawCall) -> u32 {
    call.instance_records(sampler.layout.divisor).start
}

/// Draws `calls`, which [`can_multi_draw`] accepts. The records of the first are selected.
fn submit_multi_draw(submission: &mut Submission<'_>, calls: &[DrawCall]) {
    submission.apply_state(&calls[0]);
    let (sampler, index_type) =
        (&submission.program.fetch.samplers[0], submission.bounds.index_type());
    let index_size = index_type.map_or(1, |ty| ty.size() as u32);
    let draws = calls.iter().map(|call| {
        let draw_id = get_first_record(sampler, call) - get_first_record(sampler, &calls[0]);
        (draw_id, [call.first * index_size, call.count, call.instance_count])
    });
    let extension = submission.gl.webgl_multi_draw.as_ref().expect("the capability requires it");
    extension.draw(calls[0].primitive.gl_mode(), index_type.map(get_gl_type), draws);
}

fn has_same_mesh(a: &DrawCall, b: &DrawCall) -> bool {
    let get_mesh = |call: &DrawCall| {
        (call.primitive, call.first, call.count, call.base_vertex, call.emulated_base_vertex())
    };
    get_mesh(a) == get_mesh(b)
}

/// Whether `calls`, which draw one mesh, have enough instances to amortize copying it.
fn should_merge(calls: &[DrawCall]) -> bool {
    let instance_counts = calls.iter().map(|call| call.instance_count);
    instance_counts.clone().any(|count| count > 1)
        && instance_counts.fold(0, u32::saturating_add) >= MIN_MERGED_INSTANCES
}

/// Draws `instance_count` copies of `mesh`: first in GL instances of all its copies, then the remainder.
fn submit_merged(
    replica: &mut Submission<'_>,
    mesh: &ReplicatedMesh,
    instance_count: u32,
) -> Result<(), Error> {
    let &ReplicatedMesh { primitive, element_count, vertex_count, copy_count, .. } = mesh;
    let (full_batches, remainder) = (instance_count / copy_count, instance_count % copy_count);
    let first = mesh.first_index.unwrap_or(0);
    for (first_instance, batch_count, copies) in
        [(0, full_batches, copy_count), (instance_count - remainder, 1, remainder)]
    {
        let elements = first..first + element_count * copies as usize;
        let draw = Draw::new(primitive).vertices(elements).instances(0..batch_count as usize);
        if let Some(call) = replica.validate::<()>(draw)? {
            let batch_uniform = [compute_reciprocal(vertex_count), copy_count, first_instance];
            replica.gl.set_int_uniform(&replica.program.fetch.batch_location, batch_uniform);
            // SAFETY: the call was just validated by this submission.
            unsafe { replica.submit(&call) };
        }
    }
    Ok(())
}

fn get_provoking_vertex(gl: &Backend, program: &LinkedProgram) -> ProvokingVertex {
    match (program.device().capabilities().api, program.fetch.has_provoking_vertex_extension) {
        (Api::Es | Api::WebGl, false) => ProvokingVertex::Last,
        // The query is an error there, unless the page has enabled the extension.
        (Api::WebGl, true) => ProvokingVertex::Unknown,
        _ if gl.get_integer(consts::PROVOKING_VERTEX) == consts::FIRST_VERTEX_CONVENTION => {
            ProvokingVertex::First
        }
        _ => ProvokingVertex::Last,
    }
}

/// Binds the textures of the program's fetch samplers. Dropping it restores the active texture unit.
///
/// Apple's desktop driver crashes if any buffer is modified or mapped while a buffer texture is
/// bound (Magnum's `apple-buffer-texture-unbind-on-buffer-modify`). So they are unbound before each
/// copy, and after the last draw.
struct TextureBindings<'a> {
    gl: &'a Backend,
    samplers: &'a [FetchSampler],
    array: &'a RawVertexArray,
    saved_active_unit: u32,
    is_bound: bool,
    /// Whether the textures hold the records of every call at once.
    are_all_records_loaded: bool,
}

impl<'a> TextureBindings<'a> {
    /// Allocates what each of `calls` needs, so that a failure comes before the first draw.
    fn reserve(
        gl: &'a Backend,
        program: &'a LinkedProgram,
        array: &'a RawVertexArray,
        calls: &[DrawCall],
    ) -> Result<Self, Error> {
        let saved_active_unit = gl.get_integer(consts::ACTIVE_TEXTURE) as u32;
        let mut bindings = Self {
            gl,
            samplers: &program.fetch.samplers,
            array,
            saved_active_unit,
            is_bound: false,
            are_all_records_loaded: true,
        };
        for sampler in bindings.samplers {
            let mut union = Range { start: u32::MAX, end: 0 };
            let (mut max_size, mut separate_cost) = (0, 0);
            for Range { start, end } in
                calls.iter().map(|call| bindings.get_byte_range(sampler, call))
            {
                union = union.start.min(start)..union.end.max(end);
                max_size = max_size.max(end - start);
                separate_cost += COPY_OVERHEAD_BYTES + u64::from(end - start);
            }
            // One copy for all the calls includes the records between their ranges.
            let union_size = union.end - union.start;
            let is_one_copy =
                u64::from(union_size) <= separate_cost.min(sampler.texture.max_size());
            let buffer = bindings.get_buffer(sampler);
            let mut textures = buffer.fetch_textures.borrow_mut();
            let texture = textures.get_or_insert(sampler.texture);
            texture.reserve(buffer, if is_one_copy { union_size } else { max_size })?;
            bindings.are_all_records_loaded &= is_one_copy;
            if is_one_copy {
                texture.load(gl, buffer, union)?;
            }
        }
        Ok(bindings)
    }

    fn get_buffer(&self, sampler: &FetchSampler) -> &'a RawBuffer {
        match &self.array.views[sampler.buffer_index].1.source {
            ViewSource::Records(buffer) => buffer,
            ViewSource::Inputs { .. } => {
                unreachable!("`ViewBuilder::build` rejects a fetched record")
            }
        }
    }

    /// The bytes of its buffer's data that `sampler` reads in `call`.
    fn get_byte_range(&self, sampler: &FetchSampler, call: &DrawCall) -> Range<u32> {
        let skipped = self.array.views[sampler.buffer_index].1.first_record();
        let (records, stride) =
            (call.instance_records(sampler.layout.divisor), sampler.layout.stride as u32);
        (skipped + records.start) * stride..(skipped + records.end) * stride
    }

    /// Makes the shader read the records of `call`.
    fn select_records(&mut self, call: &DrawCall) -> Result<(), Error> {
        for sampler in self.samplers {
            let (buffer, range) = (self.get_buffer(sampler), self.get_byte_range(sampler, call));
            let mut textures = buffer.fetch_textures.borrow_mut();
            let texture = textures.get_or_insert(sampler.texture);
            let first_texel = match texture.find_texel(&range) {
                Some(texel) => texel,
                None => {
                    self.unbind();
                    texture.load(self.gl, buffer, range)?
                }
            };
            self.gl.set_int_uniform(&sampler.first_texel_location, [first_texel]);
        }
        if !std::mem::replace(&mut self.is_bound, true) {
            for sampler in self.samplers {
                self.get_buffer(sampler)
                    .fetch_textures
                    .borrow_mut()
                    .get_or_insert(sampler.texture)
                    .bind(self.gl);
            }
        }
        Ok(())
    }

    fn unbind(&mut self) {
        if std::mem::take(&mut self.is_bound) {
            for sampler in
                self.samplers.iter().filter(|sampler| sampler.texture.kind == TextureKind::Buffer)
            {
                self.gl.active_texture(consts::TEXTURE0 + sampler.texture.unit);
                self.gl.bind_texture(consts::TEXTURE_BUFFER, None);
            }
        }
    }
}

impl Drop for TextureBindings<'_> {
    fn drop(&mut self) {
        self.unbind();
        self.gl.active_texture(self.saved_active_unit);
    }
}
