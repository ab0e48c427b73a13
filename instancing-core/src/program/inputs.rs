//! Compares a linked program's vertex inputs with its layout.

use super::suggest::{find_similar_name, format_names};
use crate::backend::{ActiveVariable, Backend, ProgramHandle, consts};
use crate::context::{Api, Owned};
use crate::error::{Error, error};
use crate::format::{Component, Conversion, GlslType, Scalar};
use crate::glsl::reflect::Reflection;
use crate::layout::Attribute;

/// Reports each of `sorted_inputs` that disagrees with the `fields` of the layout `layout_name`.
pub(super) fn check_inputs(
    program: &Owned<ProgramHandle>,
    reflection: &Reflection,
    sorted_inputs: &[ActiveVariable],
    layout_name: &str,
    fields: &[Attribute],
) -> Result<(), Error> {
    let gl = program.device.checked_backend()?;
    let check_input = |input| {
        let field = find_field(input, layout_name, fields)?;
        check_type(input, field)?;
        check_location(gl, program, reflection, input, field)
    };
    let mut messages = Vec::new();
    for input in sorted_inputs.iter().filter(|input| !input.name.starts_with("gl_")) {
        if let Err(message) = check_input(input) {
            messages.push(message);
        }
    }
    messages.is_empty().ok_or_else(|| error!(Mismatch, "{}", messages.join("\n")))
}

fn find_field<'a>(
    input: &ActiveVariable,
    layout_name: &str,
    fields: &'a [Attribute],
) -> Result<&'a Attribute, String> {
    let name = &input.name;
    fields.iter().find(|field| field.name == name).ok_or_else(|| {
        let input = describe_input(input);
        let field_names = Vec::from_iter(fields.iter().map(|field| field.name));
        match find_similar_name(name, &field_names) {
            Some(similar) => format!("{input} is not a field of `{layout_name}`: did you mean `{similar}`?"),
            None => format!(
                "{input} is not a field of `{layout_name}`, which has {}: add it, or give a field `#[layout(rename = \"{name}\")]`",
                format_names(&field_names),
            ),
        }
    })
}

fn check_type(input: &ActiveVariable, field: &Attribute) -> Result<(), String> {
    let (input_type, field_type) = (input.glsl_type(), field.shader_type());
    let is_float_input = input_type.is_some_and(|ty| ty.scalar == Scalar::Float);
    let is_packed_color = matches!(field.format.component(), Component::U32 | Component::I32)
        && (field_type.columns, field_type.rows) == (1, 1)
        && is_float_input
        && input_type.is_some_and(|ty| ty.columns == 1 && ty.rows > 2);
    let is_widened = input_type == Some(GlslType::new(Scalar::Float, 1, 4))
        && (field_type.scalar, field_type.columns) == (Scalar::Float, 1);
    let (subject, source, type_name) =
        (describe_input(input), describe_field(field), field_type.name());
    Err(if field.fetched {
        format!(
            "{subject} is an attribute, and {source} is fetched: let `#pragma vertex_layout` or a header of this layout declare it"
        )
    } else if input.len > 1 {
        format!("{subject} is an array, and {source} is one `{type_name}`: declare it as that")
    } else if is_packed_color {
        format!(
            "{subject} reads {source}, which is one number: to read its four bytes as channels, give it `#[layout(as = [u8; 4])]` and `#[normalized]`"
        )
    } else if input_type == Some(field_type) || is_widened {
        return Ok(());
    } else if is_float_input && field.conversion == Conversion::Integer {
        format!(
            "{subject} reads {source}, which is a `{type_name}`: give the field `#[normalized]` or `#[layout(scaled)]`, or change the shader"
        )
    } else {
        format!("{subject} reads {source}, which is a `{type_name}`: change one to match")
    })
}

fn check_location(
    gl: &Backend,
    program: &Owned<ProgramHandle>,
    reflection: &Reflection,
    input: &ActiveVariable,
    field: &Attribute,
) -> Result<(), String> {
    let (name, expected) = (&input.name, field.location);
    let (subject, source) = (describe_input(input), describe_field(field));
    let capabilities = program.device.capabilities();
    let query_component = || {
        let index = gl.get_resource_index(program.handle, consts::PROGRAM_INPUT, name)?;
        Some(gl.get_resource_integer(
            program.handle,
            consts::PROGRAM_INPUT,
            index,
            consts::LOCATION_COMPONENT,
        ) as usize)
    };
    let queried =
        (capabilities.api == Api::Gl && capabilities.version >= (4, 4)).then(query_component);
    if let Some(component @ 1..) = queried.flatten().or(reflection.input_component(name)) {
        return Err(format!(
            "{subject} starts at component {component} of its location, and {source} at component 0: remove `component` from its `layout`"
        ));
    }
    let Some(actual) =
        gl.get_attrib_location(program.handle, name).filter(|&actual| actual != expected)
    else {
        return Ok(());
    };
    let hint = if program.is_borrowed {
        format!(
            "call `glBindAttribLocation(program, {expected}, \"{name}\")` before linking, or declare it with `layout(location = {expected})`"
        )
    } else {
        format!(
            "give the field `#[location({actual})]`, or declare the inputs with `#pragma vertex_layout`"
        )
    };
    Err(format!("{subject} is at location {actual}, and {source} at location {expected}: {hint}"))
}

fn describe_input(input: &ActiveVariable) -> String {
    format!("the shader's input `{} {}`", input.glsl_type().map_or("?", GlslType::name), input.name)
}

fn describe_field(field: &Attribute) -> String {
    format!("field `{}` of `{}`", field.field, field.record)
}
