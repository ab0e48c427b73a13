//! WGSL code generation, and the reserved words of WGSL.

use crate::format::{GlslType, Scalar};
use crate::layout::Attribute;
use crate::layout::identifier::contains_word;

/// The keywords and reserved words of WGSL, in byte order.
#[rustfmt::skip]
pub(super) const RESERVED_WORDS: &[&str] = &[
    "NULL", "Self", "_", "abstract", "active", "alias", "alignas", "alignof", "as", "asm",
    "asm_fragment", "async", "attribute", "auto", "await", "become", "break", "case", "cast",
    "catch", "class", "co_await", "co_return", "co_yield", "coherent", "column_major", "common",
    "compile", "compile_fragment", "concept", "const", "const_assert", "const_cast", "consteval",
    "constexpr", "constinit", "continue", "continuing", "crate", "debugger", "decltype", "default",
    "delete", "demote", "demote_to_helper", "diagnostic", "discard", "do", "dynamic_cast", "else",
    "enable", "enum", "explicit", "export", "extends", "extern", "external", "fallthrough", "false",
    "filter", "final", "finally", "fn", "for", "friend", "from", "fxgroup", "get", "goto",
    "groupshared", "highp", "if", "impl", "implements", "import", "inline", "instanceof",
    "interface", "layout", "let", "loop", "lowp", "macro", "macro_rules", "match", "mediump",
    "meta", "mod", "module", "move", "mut", "mutable", "namespace", "new", "nil", "noexcept",
    "noinline", "nointerpolation", "non_coherent", "noncoherent", "noperspective", "null",
    "nullptr", "of", "operator", "override", "package", "packoffset", "partition", "pass", "patch",
    "pixelfragment", "precise", "precision", "premerge", "priv", "protected", "pub", "public",
    "readonly", "ref", "regardless", "register", "reinterpret_cast", "require", "requires",
    "resource", "restrict", "return", "self", "set", "shared", "sizeof", "smooth", "snorm",
    "static", "static_assert", "static_cast", "std", "struct", "subroutine", "super", "switch",
    "target", "template", "this", "thread_local", "throw", "trait", "true", "try", "type",
    "typedef", "typeid", "typename", "typeof", "union", "unless", "unorm", "unsafe", "unsized",
    "use", "using", "var", "varying", "virtual", "volatile", "wgsl", "where", "while", "with",
    "writeonly", "yield",
];

pub(super) const fn is_reserved(name: &str) -> bool {
    contains_word(RESERVED_WORDS, name)
}

/// The text that [`wgsl`](super::wgsl()) returns.
pub(super) fn generate_declarations(inputs: &[Attribute], name: &str) -> String {
    if !is_wgsl_identifier(name) {
        // WGSL has no `#` token, so the shader compiler fails here and prints this line.
        return format!("#error: invalid struct name {name:?}; expected a WGSL identifier\n");
    }
    if inputs.is_empty() {
        return String::new();
    }
    // The parameter must not shadow the struct.
    let parameter = if name == "input" { "packed" } else { "input" };
    let mut input_members = String::new();
    let mut members = String::new();
    let mut arguments = String::new();
    for input in inputs {
        let input_type = input.shader_type();
        let input_type_name = format_type(input_type);
        let column_type_name = format_type(GlslType { columns: 1, ..input_type });
        let mut columns = Vec::new();
        for (index, location) in (input.location..input.end_location()).enumerate() {
            // An input's name cannot contain `__`, so it cannot collide with a column's name.
            let suffix = if input_type.columns > 1 { format!("__{index}") } else { String::new() };
            input_members +=
                &format!("    @location({location}) {}{suffix}: {column_type_name},\n", input.name);
            columns.push(format!("{parameter}.{}{suffix}", input.name));
        }
        members += &format!("    {}: {input_type_name},\n", input.name);
        arguments += &match &columns[..] {
            [vector] => format!("        {vector},\n"),
            _ => format!("        {input_type_name}({}),\n", columns.join(", ")),
        };
    }
    format!(
        "struct {name}Input {{\n{input_members}}}\n\n\
         struct {name} {{\n{members}}}\n\n\
         fn unpack_{name}({parameter}: {name}Input) -> {name} {{\n    return {name}(\n{arguments}    );\n}}\n"
    )
}

/// Unlike a GLSL identifier, it may contain letters that are not ASCII.
fn is_wgsl_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !name.starts_with("__")
        && !is_reserved(name)
}

fn format_type(GlslType { scalar, columns, rows }: GlslType) -> String {
    let scalar = match scalar {
        Scalar::Float => "f32",
        Scalar::Int => "i32",
        Scalar::Uint => "u32",
        Scalar::Double | Scalar::Bool => unreachable!("no WebGPU vertex format has this type"),
    };
    match (columns, rows) {
        (1, 1) => scalar.to_owned(),
        (1, _) => format!("vec{rows}<{scalar}>"),
        _ => format!("mat{columns}x{rows}<{scalar}>"),
    }
}
