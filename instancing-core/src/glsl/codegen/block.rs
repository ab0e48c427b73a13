//! The header that declares a uniform block.

use super::{define_struct, finish_resource_header, format_highp_type};
use crate::glsl::preprocess::MinVersion;
use crate::glsl::reflect::{Resource, ResourceKind};
use crate::layout::std140::{Element, Struct};

/// Without an `instance_name` the members are global, and the block is attached by `block.name`.
pub(crate) fn generate_block_header(block: &Struct, instance_name: Option<&str>) -> String {
    let resource = Resource {
        name: instance_name.unwrap_or(block.name).to_owned(),
        kind: ResourceKind::UniformBlock { has_instance_name: instance_name.is_some() },
    };
    let mut struct_definitions = Vec::new();
    let members = declare_members(block, &mut struct_definitions);
    // `column_major` is explicit because the shader may have changed the default.
    let body = format!(
        "{}layout(std140, column_major) uniform {} {{\n{members}}}{};\n",
        struct_definitions.concat(),
        resource.block_name(),
        instance_name.map_or_default(|name| format!(" {name}")),
    );
    let version =
        MinVersion { desktop: if block.has_doubles { 400 } else { 330 }, ..MinVersion::BASELINE };
    finish_resource_header(block.name, &resource, version, &body)
}

/// Appends the structs that the members use to `struct_definitions`, in dependency order.
fn declare_members(owner: &Struct, struct_definitions: &mut Vec<String>) -> String {
    let mut declarations = String::new();
    for member in owner.members {
        let element_type = match member.ty.element {
            Element::Value(ty) => format_highp_type(ty),
            Element::Struct(nested) => {
                let members = declare_members(nested, struct_definitions);
                let definition = define_struct(nested.name, &members);
                if !struct_definitions.contains(&definition) {
                    struct_definitions.push(definition);
                }
                nested.name.to_owned()
            }
        };
        let dimension = member.ty.len.map_or_default(|len| format!("[{len}]"));
        declarations += &format!("    {element_type} {}{dimension};\n", member.name);
    }
    declarations
}
