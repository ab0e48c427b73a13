//! Chooses the binding points of the headers' storage blocks, which are written into the source.

use super::inspector::Inspector;
use super::{RequiredResource, find_free_binding};
use crate::backend::{ProgramHandle, consts};
use crate::context::{Device, Owned};
use crate::error::{Error, error};
use crate::glsl::prepare::PreparedProgram;
use crate::glsl::preprocess::is_generated_name;
use crate::glsl::reflect::{IncludedResource, Reflection, check_distinct_names};
use crate::program::stages::{ALL_STAGES, get_stage_enums};

pub(in crate::program) struct StorageBindings {
    /// The resources of the included headers. `resolve_conflicts` removes the inactive ones.
    resources: Vec<RequiredResource>,
    binding_point_count: i32,
}

impl StorageBindings {
    /// Assigns the highest binding points to the storage and counters that `prepared` includes.
    pub(in crate::program) fn assign(
        device: &Device,
        prepared: &mut PreparedProgram,
    ) -> Result<Self, Error> {
        let binding_point_count = check_storage_limits(device, &prepared.reflection)?;
        let mut resources = Vec::new();
        for IncludedResource { resource, .. } in &prepared.reflection.resources {
            resources.push(RequiredResource { resource: resource.clone(), storage_binding: None });
        }
        // Conditional includes may outnumber the points. `resolve_conflicts` separates the active ones.
        let mut points = (0..binding_point_count as u32).rev().cycle();
        for RequiredResource { resource, storage_binding } in &mut resources {
            if !resource.kind.is_uniform_block()
                && let Some(point) = points.next()
            {
                prepared.set_storage_binding(resource, point);
                *storage_binding = Some(point);
            }
        }
        Ok(Self { resources, binding_point_count })
    }

    /// Moves each active block whose binding point another block of `program` has. Returns whether
    /// any was moved, in which case `prepared` must be linked again.
    pub(in crate::program) fn resolve_conflicts(
        &mut self,
        program: &Owned<ProgramHandle>,
        prepared: &mut PreparedProgram,
    ) -> Result<bool, Error> {
        let inspector = Inspector::new(program, &prepared.reflection)?;
        self.resources.retain(|required| is_active(inspector, required));
        if self.resources.iter().all(|required| required.storage_binding.is_none()) {
            return Ok(false);
        }
        let mut used = Vec::new();
        for block in &inspector.list_storage_blocks() {
            if !is_generated_name(&block.name) {
                used.push(block.get_known_binding()?);
            }
        }
        let mut is_changed = false;
        for RequiredResource { resource, storage_binding } in &mut self.resources {
            let Some(binding) = storage_binding else { continue };
            if used.contains(binding) {
                *binding = find_free_binding(&resource.name, self.binding_point_count, &used)?;
                prepared.set_storage_binding(resource, *binding);
                is_changed = true;
            }
            used.push(*binding);
        }
        Ok(is_changed)
    }

    /// The resources of the headers that are active. It follows `resolve_conflicts`.
    pub(in crate::program) fn into_required_resources(
        self,
    ) -> Result<Vec<RequiredResource>, Error> {
        check_distinct_names(&Vec::from_iter(self.resources.iter().map(|it| &it.resource)))?;
        Ok(self.resources)
    }
}

/// Checks the number of storage blocks and counters that the program includes. Returns the number of
/// binding points, or 0 if the program includes none or the context has no compute shaders.
fn check_storage_limits(device: &Device, reflection: &Reflection) -> Result<i32, Error> {
    let mut has_storage = false;
    let (mut program_count, mut stage_counts) = (0, [0; ALL_STAGES.len()]);
    for IncludedResource { resource, stages, is_conditional } in &reflection.resources {
        if resource.kind.is_uniform_block() {
            continue;
        }
        has_storage = true;
        // An include under an `#if` may be skipped, which only the compiler knows.
        if !is_conditional {
            device.capabilities().check_compute(&format!("the storage `{}`", resource.name))?;
            program_count += 1;
            for &stage in stages {
                stage_counts[stage as usize] += 1;
            }
        }
    }
    if !has_storage || !device.capabilities().compute {
        return Ok(0);
    }
    let gl = device.checked_backend()?;
    let check_count = |owner: &str, count: usize, limit_query| {
        let limit = gl.get_integer(limit_query);
        if count <= limit as usize {
            return Ok(limit);
        }
        Err(error!(
            Unsupported,
            "the {owner} includes {count} storage blocks and counters, and the device allows it {limit}: \
             merge records, split the work, or pass the data as attributes or in a block"
        ))
    };
    for &stage in &ALL_STAGES {
        if let count @ 1.. = stage_counts[stage as usize] {
            let limit_query = get_stage_enums(stage).max_storage_blocks;
            check_count(&format!("{stage} shader"), count, limit_query)?;
        }
    }
    check_count("program", program_count, consts::MAX_SHADER_STORAGE_BUFFER_BINDINGS)
}

fn is_active(Inspector { gl, handle, .. }: Inspector<'_>, required: &RequiredResource) -> bool {
    let RequiredResource { resource, storage_binding } = required;
    if resource.kind.is_uniform_block() {
        return gl.get_uniform_block_index(handle, &resource.block_name()).is_some();
    }
    // A shader that reads only the length leaves the block inactive.
    storage_binding.is_some()
        && (gl.get_storage_block_index(handle, &resource.block_name()).is_some()
            || gl.get_uniform_location(handle, &resource.length_uniform()).is_some())
}
