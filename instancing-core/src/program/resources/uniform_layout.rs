//! Compares a uniform block in the shader with its Rust struct, member by member.

use std::fmt;

use super::inspector::{ActiveBlock, Inspector, UniformMember, trim_subscripts};
use crate::context::Api;
use crate::error::{Error, error};
use crate::format::GlslType;
use crate::glsl::ordered_map::{OrderedMap, OrderedSet};
use crate::glsl::reflect::{Aggregate, Reflection};
use crate::layout::std140::{Element, Struct, column_stride};

const MAX_REPORTED_DIFFERENCES: usize = 8;

/// A scalar, vector or matrix, or an array of them, at any depth of a block.
#[derive(Clone, Copy, PartialEq)]
struct Leaf {
    /// `None` for a type from an extension.
    ty: Option<GlslType>,
    array_len: Option<usize>,
    /// glow cannot query it in a browser.
    offset: Option<usize>,
    /// Its array and matrix strides are those of std140, and it is column-major.
    has_std140_strides: bool,
}

/// By the path that GL gives each leaf, such as `lights[1].on`.
type Leaves = OrderedMap<String, Leaf>;

/// `name` is the one that the user attaches `block` by.
pub(super) fn check_uniform_block(
    inspector: Inspector<'_>,
    name: &str,
    block: &ActiveBlock,
    layout: &Struct,
) -> Result<(), Error> {
    let reflection = inspector.reflection;
    let mut declarations = Vec::from_iter(reflection.uniform_blocks.iter());
    declarations.retain(|declaration| declaration.name == block.declared_name());
    let mut shader_leaves = Leaves::default();
    for member in &inspector.list_uniform_members(block) {
        shader_leaves.insert(member.variable.name.trim_suffix("[0]").to_owned(), Leaf::new(member));
    }
    let mut rust_leaves = Leaves::default();
    flatten_struct(layout, "", 0, &mut rust_leaves);

    let struct_name = layout.name;
    let mut differences = Vec::new();
    for (path, expected) in rust_leaves.iter() {
        match shader_leaves.get(path) {
            Some(actual) if actual.matches(*expected) => {}
            Some(actual) => differences.push(format!(
                "`{path}` is {actual} in the shader, and {expected} in `{struct_name}`"
            )),
            // Apple's and AMD's drivers omit unused members, although std140 makes them all active.
            None if is_declared(reflection, &declarations, path) => {}
            None => differences.push(format!(
                "`{path}` is {expected} in `{struct_name}`, and the shader lacks it"
            )),
        }
    }
    let mut surplus = Vec::new();
    for (path, actual) in shader_leaves.iter() {
        if !rust_leaves.keys().contains(path) {
            surplus
                .push(format!("`{path}` is {actual} in the shader, and `{struct_name}` lacks it"));
        }
    }
    surplus.sort();
    differences.append(&mut surplus);
    if differences.is_empty() && inspector.capabilities.api == Api::WebGl {
        differences.extend(compare_with_source(reflection, &declarations, layout));
    }
    differences.truncate(MAX_REPORTED_DIFFERENCES);
    differences.is_empty().ok_or_else(|| {
        error!(
            Mismatch,
            "uniform block `{name}` does not match the struct `{struct_name}`:\n  {}\n\
             help: declare the same members in the same order, under `layout(std140)`, or include a header from `Headers::add_block::<{struct_name}>`",
            differences.join("\n  ")
        )
    })
}

fn flatten_struct(layout: &Struct, prefix: &str, base_offset: usize, leaves: &mut Leaves) {
    for member in layout.members {
        let (path, offset) = (format!("{prefix}{}", member.name), base_offset + member.offset);
        match (member.ty.element, member.ty.len) {
            (Element::Value(ty), array_len) => {
                let (ty, offset) = (Some(ty), Some(offset));
                leaves.insert(path, Leaf { ty, array_len, offset, has_std140_strides: true });
            }
            (Element::Struct(nested), None) => {
                flatten_struct(nested, &format!("{path}."), offset, leaves)
            }
            (Element::Struct(nested), Some(len)) => {
                for index in 0..len {
                    let prefix = format!("{path}[{index}].");
                    flatten_struct(nested, &prefix, offset + index * nested.size, leaves);
                }
            }
        }
    }
}

/// Whether the source has each member name in `path`. Without the block's source, it may have.
fn is_declared(reflection: &Reflection, declarations: &[&Aggregate], path: &str) -> bool {
    let mut names = path.split('.');
    let root = trim_subscripts(names.next().unwrap_or_default());
    declarations.is_empty()
        || declarations.iter().any(|block| block.has_member(root))
            && names.all(|name| reflection.has_struct_member(trim_subscripts(name)))
}

/// WebGL has only std140, so the members' order and `row_major` determine their offsets. Any of
/// `candidates` that has the members of `layout` may be the compiled one, so each must agree with
/// it. A program of the user's has no source, and so no candidates.
fn compare_with_source(
    reflection: &Reflection,
    candidates: &[&Aggregate],
    layout: &Struct,
) -> Option<String> {
    candidates.first()?;
    let mut names = OrderedSet::default();
    for member in layout.members {
        names.insert(member.name.to_owned());
    }
    let mut candidates = candidates.to_vec();
    candidates.retain(|candidate| names.as_slice().iter().all(|name| candidate.has_member(name)));
    if candidates.is_empty() || !candidates.iter().all(|it| it.has_member_order(&names)) {
        return Some(format!(
            "`{}` has the order {:?}, which WebGL requires in every `#if` branch of the shader",
            layout.name,
            names.as_slice()
        ));
    }
    if candidates.iter().any(|candidate| candidate.has_row_major_member()) {
        return Some("the shader has `row_major`, and Rust's matrices are column-major".to_owned());
    }
    layout.members.iter().find_map(|member| {
        let Element::Struct(nested) = member.ty.element else { return None };
        compare_with_source(
            reflection,
            &list_member_structs(reflection, &candidates, member.name),
            nested,
        )
    })
}

/// Returns the structs that may be the type of the member `name` of any of `owners`.
fn list_member_structs<'a>(
    reflection: &'a Reflection,
    owners: &[&Aggregate],
    name: &str,
) -> Vec<&'a Aggregate> {
    let mut type_names = OrderedSet::default();
    for owner in owners {
        for member in &owner.members {
            if member.name == name {
                type_names.insert(String::from(&*member.type_name));
            }
        }
    }
    let mut structs = Vec::from_iter(&reflection.structs);
    let is_struct = |type_name: &String| structs.iter().any(|it| it.name == *type_name);
    // A type that is a macro may be any struct.
    if type_names.as_slice().iter().all(is_struct) {
        structs.retain(|it| type_names.contains(&it.name));
    }
    structs
}

impl Leaf {
    fn new(&UniformMember { ref variable, has_layout }: &UniformMember) -> Self {
        let is_array = variable.array_len > 1 || variable.name.ends_with("[0]");
        let has_std140_strides = variable.ty.filter(|_| has_layout).is_none_or(|ty| {
            let stride = column_stride(ty);
            (!is_array || variable.array_stride == usize::from(ty.columns) * stride)
                && (ty.columns == 1 || variable.matrix_stride == stride && !variable.is_row_major)
        });
        let array_len = is_array.then_some(variable.array_len);
        let offset = has_layout.then_some(variable.offset);
        Self { ty: variable.ty, array_len, offset, has_std140_strides }
    }

    /// In std140 a matrix has the layout of an array of its columns, and Rust writes both alike.
    fn matches(self, rust: Self) -> bool {
        let rust = Self { offset: self.offset.and(rust.offset), ..rust };
        let as_columns =
            rust.ty.filter(|ty| ty.columns > 1 && rust.array_len.is_none()).map(|ty| Self {
                ty: Some(GlslType::new(ty.scalar, 1, ty.rows)),
                array_len: Some(ty.columns.into()),
                ..rust
            });
        self == rust || Some(self) == as_columns
    }
}

impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let array_suffix = self.array_len.map_or_default(|len| format!("[{len}]"));
        match self.ty {
            Some(ty) => write!(f, "a `{}{array_suffix}`", ty.name())?,
            None => f.write_str("of an extension's type")?,
        }
        if let Some(offset) = self.offset {
            write!(f, " at byte {offset}")?;
        }
        f.write_str(if self.has_std140_strides { "" } else { ", `row_major` or not std140," })
    }
}
