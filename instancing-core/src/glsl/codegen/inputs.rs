//! The header that declares a layout's vertex inputs.

use super::fetch::{FetchedBuffer, has_fetched_buffer};
use super::{add_include_guard, finish_header};
use crate::format::Conversion;
use crate::glsl::preprocess::MinVersion;
use crate::layout::{Attribute, VertexLayout};

pub(crate) fn generate_inputs_header<L: VertexLayout>() -> String {
    let mut body = declare_attributes(L::GLSL, L::ATTRIBUTES);
    if const { has_fetched_buffer::<L>() } {
        body.extend(FetchedBuffer::list_all::<L>().map(|buffer| buffer.to_template()));
    }
    finish_header(L::DESCRIPTOR.type_name().as_str(), &body)
}

/// Returns the version that the declarations of `inputs` need.
pub(crate) fn get_inputs_min_version(inputs: &[Attribute]) -> MinVersion {
    let has_doubles = inputs.iter().any(|input| input.conversion == Conversion::Double);
    MinVersion { desktop: if has_doubles { 410 } else { 330 }, ..MinVersion::BASELINE }
}

/// Older versions have no `location` qualifier. Linking binds their locations by name.
fn declare_attributes(with_locations: &str, inputs: &[Attribute]) -> String {
    let declare_as = |qualifier: &str| -> String {
        let attributes = inputs.iter().filter(|input| !input.fetched);
        attributes
            .map(|input| format!("{qualifier} {} {};\n", input.glsl_type(), input.name))
            .collect()
    };
    add_include_guard(&format!(
        "{}#if __VERSION__ >= 300\n{with_locations}#elif __VERSION__ >= 130\n{}#else\n{}#endif\n",
        get_inputs_min_version(inputs).to_pragma(),
        declare_as("in"),
        declare_as("attribute"),
    ))
}
