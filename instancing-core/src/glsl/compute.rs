//! The methods of [`Shaders`] and [`Headers`] that the feature `compute` adds.

use super::codegen::RecordType;
use super::codegen::storage::{generate_counter_header, generate_storage_header};
use super::headers::Headers;
use super::preprocess::{Stage, format_excerpt};
use super::shaders::Shaders;
use crate::error::{Error, error};
use crate::format::Component;
use crate::layout::identifier::check_spelling;
use crate::layout::{Attribute, Storable};

impl Shaders {
    /// Takes a compute shader of up to 16 MiB, for `Program::compute`. It needs GL 4.3 or ES 3.1.
    pub fn compute(source: impl AsRef<str>) -> Self {
        Self::from_stage(Stage::Compute, source.as_ref())
    }
}

impl Headers {
    /// Adds the header `file`, through which a shader loads and stores the `R` records that are
    /// attached as `name`. For `add_storage::<Tree>("trees.glsl", "trees")` it declares:
    ///
    /// ```glsl
    /// struct Tree { /* the record's inputs */ };
    /// int trees_len();
    /// Tree trees_load(int i);             // returns zeros if `i` is out of range
    /// void trees_store(int i, Tree tree); // ignores such an `i`; only in a compute shader
    /// ```
    ///
    /// A store keeps the bytes of skipped fields. It clamps and rounds normalized and scaled values,
    /// and wraps integers. A record with an `f64` or `F10_11_11` field is an error.
    pub fn add_storage<R: Storable>(self, file: impl Into<String>, name: &str) -> Self {
        let header = check_storage_formats(R::ATTRIBUTES)
            .and_then(|()| check_function_prefix(name))
            .map(|()| generate_storage_header(name, RecordType::of::<R>()));
        self.add_header(file.into(), header)
    }

    /// Adds the header `file`, through which a compute shader fills the `CountedDraws` that are
    /// attached as `name`. For `add_counter("visible.glsl", "visible")` it declares:
    ///
    /// ```glsl
    /// int visible_claim(int draw); // only in a compute shader
    /// int visible_count(int draw);
    /// ```
    ///
    /// `visible_claim` returns the next instance in the range of `draw`, or -1 if the range is full
    /// or there is no such draw. `visible_count` returns the number of instances that earlier
    /// dispatches claimed, which is at most the draw's capacity, or 0 if there is no such draw.
    pub fn add_counter(self, file: impl Into<String>, name: &str) -> Self {
        self.add_header(
            file.into(),
            check_function_prefix(name).map(|()| generate_counter_header(name)),
        )
    }
}

fn check_storage_formats(fields: &[Attribute]) -> Result<(), Error> {
    let is_unsupported = |field: &&Attribute| {
        matches!(field.format.component(), Component::F64 | Component::F10_11_11)
    };
    fields.iter().find(is_unsupported).map_or(Ok(()), |Attribute { field, record, format, .. }| {
        let component = format.component().rust_name();
        Err(error!(
            Unsupported,
            "field `{field}` of `{record}` has the component type `{component}`, which storage does not support: use `f32` or `f16`"
        ))
    })
}

fn check_function_prefix(name: &str) -> Result<(), Error> {
    let result = match name.len() {
        0 | 257.. => Err("its length must be from 1 to 256"),
        _ if name.starts_with('_') => Err("it starts with `_`"),
        _ => check_spelling(&format!("{name}_store")),
    };
    result.map_err(|reason| {
        let name = format_excerpt(name, 0);
        error!(
            Shader,
            "{name:?} cannot start the names of GLSL functions: {reason}: use a name like \"trees\""
        )
    })
}
