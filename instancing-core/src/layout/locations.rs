//! Location assignment, and the GLSL declarations of the result.

use super::descriptor::{Attribute, BufferLayout, FieldKind, JoinPosition, LayoutDescriptor};
use super::identifier::MAX_NAME_LEN;
use super::text::Arg::{Num, Str};
use super::text::Text;
use crate::format::{Component, Conversion, Format};

/// The maximum number of inputs in a layout. Devices have 16 to 32 locations.
pub const MAX_INPUTS: usize = 64;

/// The capacity for `MAX_INPUTS` declarations with names of the maximum length, and their comments.
pub(super) const MAX_DECLARATIONS_LEN: usize = MAX_INPUTS * (MAX_NAME_LEN + 128);

/// The first `N` inputs of a layout, with their locations.
pub(super) struct AttributeTable<const N: usize> {
    attributes: [Attribute; N],
    len: usize,
    /// For each input, the index of the field that declares it.
    pub(super) field_indices: [usize; N],
    /// The index of the first field with an input that exceeded the capacity.
    pub(super) overflow_field_index: Option<usize>,
}

const PLACEHOLDER: Attribute = Attribute {
    name: "",
    field: "",
    record: "",
    location: 0,
    buffer: 0,
    offset: 0,
    divisor: 0,
    fetched: false,
    format: Format::of(Component::F32),
    conversion: Conversion::Float,
    has_explicit_location: false,
};

impl<const N: usize> AttributeTable<N> {
    /// An input has its `#[location]`, or else the location after the previous input.
    pub(super) const fn new(layout: &LayoutDescriptor) -> Self {
        let mut table = Self {
            attributes: [PLACEHOLDER; N],
            len: 0,
            field_indices: [0; N],
            overflow_field_index: None,
        };
        let mut next_location = 0;
        let mut field_index = 0;
        while field_index < layout.fields.len() {
            let field = &layout.fields[field_index];
            let BufferLayout { divisor, fetched, .. } = layout.buffers[field.buffer];
            let mut has_explicit_location = field.location.is_some();
            if let (Some(location), false) = (field.location, fetched) {
                next_location = location;
            }
            match field.kind {
                FieldKind::Input { .. } if matches!(field.join, JoinPosition::Subsequent) => {}
                FieldKind::Input { format, .. } => {
                    let input = Attribute {
                        name: field.glsl_name,
                        field: field.name,
                        record: layout.name,
                        location: next_location,
                        buffer: field.buffer,
                        offset: field.offset,
                        divisor,
                        fetched,
                        format: field.input_format(format),
                        conversion: match field.conversion {
                            Some(conversion) => conversion,
                            None => Conversion::default_for(format.component()),
                        },
                        has_explicit_location,
                    };
                    table.push(input, field_index, &mut next_location);
                }
                FieldKind::Nested { mut attributes, .. } => {
                    while let [nested, rest @ ..] = attributes {
                        if nested.has_explicit_location && !fetched {
                            (next_location, has_explicit_location) = (nested.location, true);
                        }
                        let input = Attribute {
                            location: next_location,
                            buffer: field.buffer,
                            offset: field.offset + nested.offset,
                            divisor,
                            fetched,
                            has_explicit_location,
                            ..*nested
                        };
                        table.push(input, field_index, &mut next_location);
                        // The field's own `#[location]` applies to its first input only.
                        has_explicit_location = false;
                        attributes = rest;
                    }
                }
                // An invalid field uses one location, so that it causes no overlap errors after it.
                FieldKind::NotAttributeType | FieldKind::NotSingleRate => {
                    next_location = next_location.saturating_add(1);
                }
                FieldKind::Skipped => {}
            }
            field_index += 1;
        }
        table
    }

    /// Appends `input`, and advances `next_location` past the locations that it uses.
    const fn push(&mut self, mut input: Attribute, field_index: usize, next_location: &mut u32) {
        if input.fetched {
            input = Attribute { location: u32::MAX, has_explicit_location: false, ..input };
        } else {
            *next_location = input.end_location();
        }
        if self.len < N {
            self.attributes[self.len] = input;
            self.field_indices[self.len] = field_index;
            self.len += 1;
        } else if self.overflow_field_index.is_none() {
            self.overflow_field_index = Some(field_index);
        }
    }

    /// Renames the inputs to slices of `names`, which is the result of [`concat_prefixed_names`].
    pub(super) const fn with_prefixed_names(
        mut self,
        prefix: &str,
        mut names: &'static str,
    ) -> Self {
        let mut index = 0;
        while index < self.len {
            let name = &mut self.attributes[index].name;
            (*name, names) = names.split_at(prefix.len() + name.len());
            index += 1;
        }
        self
    }

    pub(super) const fn is_truncated(&self) -> bool {
        self.overflow_field_index.is_some()
    }

    pub(super) const fn as_slice(&self) -> &[Attribute] {
        self.attributes.split_at(self.len).0
    }
}

/// The name of each input with `prefix` before it, in one string with no separators.
pub(super) const fn concat_prefixed_names<const N: usize>(
    prefix: &str,
    mut inputs: &[Attribute],
) -> Text<N> {
    let mut text = Text::new();
    while let [input, rest @ ..] = inputs {
        text.push(prefix);
        text.push(input.name);
        inputs = rest;
    }
    text
}

/// The text of `VertexLayout::GLSL`.
pub(super) const fn format_declarations<const N: usize>(mut inputs: &[Attribute]) -> Text<N> {
    let mut text = Text::new();
    while let [input, rest @ ..] = inputs {
        inputs = rest;
        let (glsl_type, name) = (Str(input.glsl_type()), Str(input.name));
        if input.fetched {
            let template = "// {} {} is fetched: the pragma or a header declares it\n";
            text.format(template, &[glsl_type, name]);
            continue;
        }
        let location = Num(input.location as usize);
        text.format("layout(location = {}) in {} {};", &[location, glsl_type, name]);
        match input.divisor {
            0 => {}
            1 => text.push(" // per instance"),
            divisor => text.format(" // every {} instances", &[Num(divisor as usize)]),
        }
        if input.format.columns() > 1 {
            text.push(if input.divisor == 0 { " //" } else { "," });
            text.format(" locations {}-{}", &[location, Num(input.end_location() as usize - 1)]);
        }
        text.push("\n");
    }
    text
}
