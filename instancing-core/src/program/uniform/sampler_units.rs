//! Detects samplers of different types on one texture unit, with which GL draws nothing.

use std::cell::Cell;

use super::table::{ResolvedUniform, UniformTable};
use crate::backend::{Backend, ProgramHandle, UniformLocation};
use crate::error::{Error, error};
use crate::glsl::preprocess::is_generated_name;

/// A program's samplers, with one entry for each element of an array.
pub(in crate::program) struct SamplerUnits {
    samplers: Vec<Sampler>,
    /// Without this, no two can conflict, and their units are not tracked.
    has_several_types: bool,
}

struct Sampler {
    name: String,
    gl_type: u32,
    location: UniformLocation,
    /// What the library last set, or GL last reported. The user's own calls may have changed it.
    unit: Cell<i32>,
}

impl SamplerUnits {
    pub(in crate::program) fn new(
        gl: &Backend,
        program: ProgramHandle,
        uniforms: &UniformTable,
    ) -> Self {
        let mut samplers = Vec::<Sampler>::new();
        for uniform in uniforms.iter().filter(|uniform| uniform.is_sampler()) {
            for index in 0..uniform.len {
                let name = match uniform.is_array() {
                    true => format!("{}[{index}]", uniform.base_name()),
                    false => uniform.name.clone(),
                };
                let Some(location) = gl.get_uniform_location(program, &name) else { break };
                samplers.push(Sampler {
                    name,
                    gl_type: uniform.gl_type,
                    location,
                    unit: Cell::new(0),
                });
            }
        }
        let has_several_types =
            samplers.iter().any(|sampler| sampler.gl_type != samplers[0].gl_type);
        Self { samplers, has_several_types }
    }

    /// The entry at which `uniform` starts, if its units are tracked.
    pub(super) fn find_index(&self, uniform: &ResolvedUniform<'_>) -> Option<usize> {
        let base_name = uniform.variable.base_name();
        let first = self
            .samplers
            .iter()
            .position(|sampler| sampler.name.trim_suffix("[0]") == base_name)?;
        self.has_several_types.then(|| first + uniform.element_index.unwrap_or(0))
    }

    /// Records the `units` that were set from entry `first` on. Returns whether any has changed.
    pub(super) fn record_units(&self, first: usize, units: &[i32]) -> bool {
        let samplers = self.samplers.iter().skip(first).zip(units);
        samplers.fold(false, |is_changed, (sampler, &unit)| {
            is_changed | (sampler.unit.replace(unit) != unit)
        })
    }

    /// Queries GL for the units on the first draw, and otherwise only to confirm a conflict.
    pub(in crate::program) fn check_conflicts(
        &self,
        gl: &Backend,
        program: ProgramHandle,
        is_first_draw: bool,
    ) -> Result<(), Error> {
        if !self.has_several_types || !is_first_draw && self.find_conflict().is_none() {
            return Ok(());
        }
        for sampler in &self.samplers {
            sampler.unit.set(gl.get_uniform_integer(program, &sampler.location));
        }
        let Some([first, second]) = self.find_conflict() else { return Ok(()) };
        Err(error!(
            Mismatch,
            "samplers `{}` and `{}` have different types, and both read texture unit {}, so GL would draw nothing: \
             set each to a unit of its own, since all start at 0",
            first.name,
            second.name,
            first.unit.get()
        ))
    }

    fn find_conflict(&self) -> Option<[&Sampler; 2]> {
        self.samplers.iter().enumerate().find_map(|(index, first)| {
            let conflicts =
                |second: &&Sampler| second.unit == first.unit && second.gl_type != first.gl_type;
            Some([first, self.samplers[index + 1..].iter().find(conflicts)?])
        })
    }

    /// Checks that none of the user's samplers has `unit`, from which `record_name` is fetched.
    pub(in crate::program) fn check_unit_is_free(
        &self,
        gl: &Backend,
        program: ProgramHandle,
        unit: u32,
        record_name: &str,
    ) -> Result<(), Error> {
        let mut samplers = self.samplers.iter().filter(|sampler| !is_generated_name(&sampler.name));
        match samplers
            .find(|sampler| gl.get_uniform_integer(program, &sampler.location) == unit as i32)
        {
            None => Ok(()),
            Some(Sampler { name, .. }) => Err(error!(
                Mismatch,
                "sampler `{name}` has texture unit {unit}, which is reserved for fetching `{record_name}`: give it a lower `binding`"
            )),
        }
    }
}
