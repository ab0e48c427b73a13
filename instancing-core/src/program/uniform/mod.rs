//! Uniforms in the default block.

mod sampler_units;
mod table;
mod type_check;

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

pub(super) use sampler_units::SamplerUnits;
pub(super) use table::{UniformTable, sort_by_name};
use type_check::{RustType, ValueShape};

use super::LinkedProgram;
use crate::backend::{FunctionGroup, UniformLocation, consts};
use crate::context::{Api, ObjectId};
use crate::error::{Error, error};
use crate::format::{GlslType, PlainUniform, Scalar, UniformType};

const INT: GlslType = GlslType::new(Scalar::Int, 1, 1);

/// A uniform of one program that takes a `T`, from [`Program::uniform`](crate::Program::uniform).
pub struct Uniform<T> {
    raw: RawUniform,
    value_type: PhantomData<fn(T)>,
}

/// A uniform array of one program that takes a `&[T]`, from
/// [`Program::uniform_slice`](crate::Program::uniform_slice).
pub struct UniformSlice<T: UniformType> {
    raw: RawUniform,
    /// Reused for the converted values, so that a steady frame does not allocate.
    converted_values: Cell<Vec<T::Plain>>,
}

#[derive(Clone)]
struct RawUniform {
    program_id: ObjectId,
    name: Box<str>,
    location: UniformLocation,
    shape: ValueShape,
    /// The number of elements from `location` on: those that are active, and those that are declared.
    active_len: usize,
    declared_len: Option<usize>,
    /// For a sampler or an image, the number of units that it may use.
    unit_count: Option<u32>,
    /// Its first entry in the program's [`SamplerUnits`].
    sampler_index: Option<usize>,
}

impl<T: UniformType> Uniform<T> {
    pub(super) fn find(program: &LinkedProgram, name: &str) -> Result<Option<Self>, Error> {
        let raw = RawUniform::find(program, name, &RustType::of::<T, T::Plain>())?;
        Ok(raw.map(|raw| Self { raw, value_type: PhantomData }))
    }

    #[inline(always)]
    pub(crate) fn set(&self, program: &LinkedProgram, value: T) -> Result<(), Error> {
        let values = [value.plain()];
        // With a call in each arm, the GLSL type is a constant, which selects the GL function.
        match (T::Plain::VALUE_TYPE, T::Plain::ARRAY_TYPE, self.raw.shape) {
            (Some(ty), _, ValueShape::Single) => self.raw.set(program, ty, &values),
            (_, Some((element_type, _)), _) => self.raw.set(program, element_type, &values),
            (_, None, _) => unreachable!("`find` rejects such a type"),
        }
    }
}

impl<T: UniformType + Copy> UniformSlice<T> {
    const ELEMENT_TYPE: GlslType = T::Plain::VALUE_TYPE
        .expect("the elements of a uniform array are scalars, vectors or matrices");

    pub(super) fn find(program: &LinkedProgram, name: &str) -> Result<Option<Self>, Error> {
        let raw = RawUniform::find(program, name, &RustType::slice_of::<T>(Self::ELEMENT_TYPE))?;
        Ok(raw.map(|raw| Self { raw, converted_values: Cell::default() }))
    }

    pub(crate) fn set(&self, program: &LinkedProgram, values: &[T]) -> Result<(), Error> {
        if let Some(len) = self.raw.declared_len.filter(|&len| values.len() > len) {
            return Err(error!(
                Range,
                "uniform `{}` has {len} elements, and was given {}: pass fewer, or make the shader's array longer",
                self.raw.name,
                values.len()
            ));
        }
        if let Some(plain) = T::as_plain(values) {
            return self.raw.set(program, Self::ELEMENT_TYPE, plain);
        }
        let mut converted = self.converted_values.take();
        converted.clear();
        converted.extend(values.iter().map(|value| value.plain()));
        let result = self.raw.set(program, Self::ELEMENT_TYPE, &converted);
        self.converted_values.set(converted);
        result
    }
}

impl RawUniform {
    fn find(
        program: &LinkedProgram,
        name: &str,
        rust_type: &RustType,
    ) -> Result<Option<Self>, Error> {
        let Some(uniform) = program.uniforms.find(program, name)? else { return Ok(None) };
        let shape = rust_type.check(name, &uniform)?;
        let gl = program.device().checked_backend()?;
        if uniform.ty.scalar == Scalar::Double && !gl.has_functions(FunctionGroup::DoubleUniforms) {
            return Err(error!(
                Unsupported,
                "uniform `{name}` is a `{}`, which this back end cannot set: use floats, or `Context::from_loader` on GL 4.0",
                uniform.ty.name()
            ));
        }
        let (is_sampler, is_image) = (uniform.variable.is_sampler(), uniform.variable.is_image());
        if is_image && program.device().capabilities().api != Api::Gl {
            return Err(error!(
                Unsupported,
                "uniform `{name}` is an image, whose unit ES fixes in the shader: write `layout(binding = n)` there"
            ));
        }
        let unit_count = match program.fetch.first_reserved_unit() {
            _ if is_image => Some(gl.get_integer(consts::MAX_IMAGE_UNITS) as u32),
            _ if !is_sampler => None,
            None => Some(gl.get_integer(consts::MAX_COMBINED_TEXTURE_IMAGE_UNITS) as u32),
            first_reserved_unit => first_reserved_unit,
        };
        Ok(Some(Self {
            program_id: program.object.id,
            name: name.into(),
            shape,
            active_len: uniform.active_len,
            declared_len: uniform.declared_len,
            unit_count,
            sampler_index: is_sampler.then(|| program.sampler_units.find_index(&uniform)).flatten(),
            location: uniform.location,
        }))
    }

    /// `values` consists of whole values of `ty`.
    #[inline(always)]
    fn set<P: PlainUniform>(
        &self,
        program: &LinkedProgram,
        ty: GlslType,
        values: &[P],
    ) -> Result<(), Error> {
        let gl = program.ensure_in_use()?;
        if self.program_id != program.object.id {
            return Err(error!(
                Foreign,
                "uniform `{}` was found in another program: look it up again in this one",
                self.name
            ));
        }
        if let Some(unit_count) = self.unit_count.filter(|_| ty == INT) {
            self.record_units(program, bytemuck::cast_slice(values), unit_count)?;
        }
        let mut bytes: &[u8] = bytemuck::cast_slice(values);
        // Some drivers treat an array with one active element as no array, and reject more values.
        if bytes.len() > ty.size() {
            bytes = &bytes[..bytes.len().min(self.active_len * ty.size())];
        }
        if !bytes.is_empty() {
            // SAFETY: `P` consists of the scalars of `ty`, and so has their alignment.
            unsafe { gl.uniform(&self.location, ty, bytes) };
        }
        Ok(())
    }

    fn record_units(
        &self,
        program: &LinkedProgram,
        units: &[i32],
        unit_count: u32,
    ) -> Result<(), Error> {
        if let Some(unit) = units.iter().find(|unit| unit.cast_unsigned() >= unit_count) {
            return Err(error!(
                Range,
                "sampler or image `{}` was given unit {unit}, and the program may use 0..{unit_count}: pass the unit's number, such as 0 for `GL_TEXTURE0`",
                self.name,
            ));
        }
        let active_units = &units[..units.len().min(self.active_len)];
        if self
            .sampler_index
            .is_some_and(|index| program.sampler_units.record_units(index, active_units))
        {
            program.mark_dirty();
        }
        Ok(())
    }
}

impl<T> Clone for Uniform<T> {
    fn clone(&self) -> Self {
        Self { raw: self.raw.clone(), value_type: PhantomData }
    }
}

impl<T: UniformType> Clone for UniformSlice<T> {
    fn clone(&self) -> Self {
        Self { raw: self.raw.clone(), converted_values: Cell::default() }
    }
}

impl<T> fmt::Debug for Uniform<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Uniform").field(&self.raw.name).finish()
    }
}

impl<T: UniformType> fmt::Debug for UniformSlice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UniformSlice").field(&self.raw.name).finish()
    }
}
