//! A program's active uniforms by name. GL is queried for them once.

use super::INT;
use crate::backend::{ActiveVariable, UniformLocation};
use crate::error::{Error, error};
use crate::format::GlslType;
use crate::glsl::preprocess::is_generated_name;
use crate::layout::identifier::is_identifier;
use crate::program::LinkedProgram;
use crate::program::suggest::{find_similar_name, format_names};

/// It is sorted by [`ActiveVariable::base_name`].
pub(in crate::program) struct UniformTable(Vec<ActiveVariable>);

/// The uniform, or the element of one, that a name refers to.
pub(super) struct ResolvedUniform<'a> {
    pub(super) variable: &'a ActiveVariable,
    pub(super) location: UniformLocation,
    /// Its type, or that of its elements. A sampler or an image is set as an `int`.
    pub(super) ty: GlslType,
    /// The element that the name selects, if it has an index.
    pub(super) element_index: Option<usize>,
    /// The active elements from `location` on. A driver may remove those after the last that is read.
    pub(super) active_len: usize,
    /// The declared elements from `location` on, if the source tells their number.
    pub(super) declared_len: Option<usize>,
}

impl UniformTable {
    pub(in crate::program) fn new(mut uniforms: Vec<ActiveVariable>) -> Self {
        sort_by_name(&mut uniforms);
        Self(uniforms)
    }

    pub(in crate::program) fn iter(&self) -> impl Iterator<Item = &ActiveVariable> {
        self.0.iter()
    }

    /// The uniforms whose names start with `prefix`.
    fn find_by_prefix(&self, prefix: &str) -> &[ActiveVariable] {
        let following = &self.0[self.0.partition_point(|uniform| uniform.base_name() < prefix)..];
        &following[..following.partition_point(|uniform| uniform.base_name().starts_with(prefix))]
    }

    /// Generated uniforms are hidden from the user.
    fn get(&self, name: &str) -> Option<&ActiveVariable> {
        let first = self.find_by_prefix(name).first();
        first.filter(|uniform| uniform.base_name() == name && !is_generated_name(name))
    }

    /// Returns `None` if the program has nothing active called `name`.
    pub(super) fn find(
        &self,
        program: &LinkedProgram,
        name: &str,
    ) -> Result<Option<ResolvedUniform<'_>>, Error> {
        let gl = program.device().checked_backend()?;
        let (array_name, index) = split_index(name);
        // In an array of arrays, `a[1]` is itself the name of an entry.
        let (variable, element_index) = match (self.get(name), self.get(array_name)) {
            (Some(uniform), _) => (uniform, None),
            (None, Some(array)) if array.is_array() && index < Some(array.len) => (array, index),
            (None, _) => return self.check_not_aggregate(program, name).map(|()| None),
        };
        let is_opaque = variable.is_sampler() || variable.is_image();
        let Some(ty) = variable.glsl_type().or(is_opaque.then_some(INT)) else {
            return Err(error!(
                Unsupported,
                "uniform `{name}` has the GL type {:#06X}, which no Rust type can set: set it with your own GL call, or change its type",
                variable.gl_type
            ));
        };
        let location = gl
            .get_uniform_location(program.object.handle, name)
            .ok_or_else(|| block_member_error(name))?;
        let first = element_index.unwrap_or(0);
        let declared_len =
            program.reflection.array_len(variable.base_name()).filter(|&len| len >= variable.len);
        Ok(Some(ResolvedUniform {
            variable,
            location,
            ty,
            element_index,
            active_len: variable.len - first,
            declared_len: declared_len.map(|len| len - first),
        }))
    }

    /// Rejects the name of a struct or a block, which exists but cannot be set as one value.
    fn check_not_aggregate(&self, program: &LinkedProgram, name: &str) -> Result<(), Error> {
        let gl = program.device().checked_backend()?;
        let root = name.split(['.', '[']).next().unwrap_or(name);
        // A browser raises an error for a name that is not valid GLSL.
        let is_valid_name = root.len() < 256 && is_identifier(root);
        let is_active_block = |name: &str| {
            is_valid_name && gl.get_uniform_block_index(program.object.handle, name).is_some()
        };
        let mut declared_blocks = program.reflection.uniform_blocks.iter();
        if declared_blocks
            .any(|block| block.name == root || block.instance_name.as_deref() == Some(root))
            || is_active_block(root)
            || is_active_block(&format!("{root}[0]"))
        {
            return Err(match name.contains('.') {
                true => block_member_error(name),
                false => error!(
                    Mismatch,
                    "`{name}` is a uniform block, not a plain uniform: `attach` a `Block` to it"
                ),
            });
        }
        let mut members = list_visible_names(self.find_by_prefix(&format!("{name}.")));
        members.append(&mut list_visible_names(self.find_by_prefix(&format!("{name}["))));
        members.is_empty().ok_or_else(|| {
            error!(
                Mismatch,
                "uniform `{name}` has members, which GL sets one by one: look up each of {}",
                format_names(&members)
            )
        })
    }

    /// The error for a name that `find` does not know.
    pub(in crate::program) fn inactive_error(&self, name: &str) -> Error {
        let array_name = split_index(name).0;
        if let Some(array) = self.get(array_name).filter(|array| array.is_array()) {
            return error!(
                Inactive,
                "uniform `{array_name}` has {} active elements, and no `{name}`: use a lower index",
                array.len
            );
        }
        let names = list_visible_names(&self.0);
        let hint = match find_similar_name(array_name, &names) {
            Some(similar) => format!("did you mean `{similar}`?"),
            None => format!("the active ones are {}", format_names(&names)),
        };
        error!(
            Inactive,
            "the program has no active uniform `{}`: {hint}\n\
             help: GL removes a uniform that does not affect the output, which `uniform_if_active` allows for",
            name.escape_debug()
        )
    }
}

/// The order in which GL reports variables differs between drivers.
pub(in crate::program) fn sort_by_name(variables: &mut [ActiveVariable]) {
    variables.sort_unstable_by(|a, b| a.base_name().cmp(b.base_name()));
}

fn list_visible_names(uniforms: &[ActiveVariable]) -> Vec<&str> {
    let mut names = Vec::new();
    for uniform in uniforms.iter().filter(|uniform| !is_generated_name(&uniform.name)) {
        names.push(uniform.base_name());
    }
    names
}

fn block_member_error(name: &str) -> Error {
    error!(
        Mismatch,
        "uniform `{name}` is in a block: `attach` a `Block` that holds it, or bind a buffer"
    )
}

/// Splits `bones[2]` into `bones` and 2. GL accepts no sign and no leading zero.
fn split_index(name: &str) -> (&str, Option<usize>) {
    let try_split = || {
        let (array_name, digits) = name.strip_suffix(']')?.rsplit_once('[')?;
        let index = digits.parse::<usize>().ok().filter(|index| index.to_string() == digits)?;
        Some((array_name, Some(index)))
    };
    try_split().unwrap_or((name, None))
}
