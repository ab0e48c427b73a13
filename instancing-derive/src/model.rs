//! The parsed struct, with its GLSL names, divisors and joins resolved.
//!
//! A struct with errors has a model too, and every model can be expanded.

use std::collections::BTreeMap;

use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Member, Type};

use crate::errors::Errors;
use crate::options::{Derive, Key, Options, Target};
use crate::tokens::{contains_ident, filter_attributes};

/// The maximum number of distinct divisors, which is the longest tuple that a vertex array takes.
pub(crate) const MAX_BUFFERS: usize = 16;

pub(crate) struct Struct<'a> {
    pub(crate) syntax: &'a DeriveInput,
    pub(crate) name: String,
    /// The start of an error message about the struct.
    pub(crate) subject: String,
    pub(crate) options: Options,
    pub(crate) fields: Vec<Field<'a>>,
}

pub(crate) struct Field<'a> {
    pub(crate) syntax: &'a syn::Field,
    pub(crate) member: Member,
    pub(crate) name: String,
    pub(crate) glsl_name: String,
    /// The start of an error message about the field.
    pub(crate) subject: String,
    pub(crate) options: Options,
    pub(crate) divisor: u32,
    pub(crate) join: Join,
    /// The attributes have an error, so the intended use of the field's type is unknown.
    pub(crate) has_option_errors: bool,
}

/// The position of a field among those with the same `#[layout(join = "..")]`.
#[derive(Clone, Copy)]
pub(crate) enum Join {
    NotJoined,
    /// The first of this many fields.
    First(usize),
    Subsequent,
    /// The group is invalid, and declares no input. One of its fields has the error.
    Invalid(Option<JoinError>),
}

#[derive(Clone, Copy)]
pub(crate) enum JoinError {
    FieldCount(usize),
    NotAdjacent,
    Divisor { expected: u32 },
    Conversion,
    Location,
}

/// The reason why a type cannot be split into records.
pub(crate) enum ShapeError {
    Enum,
    Union,
    NoInputs,
    GenericWithSeveralDivisors,
    DivisorCount(usize),
}

impl<'a> Struct<'a> {
    pub(crate) fn parse(syntax: &'a DeriveInput, derive: Derive, errors: &mut Errors) -> Self {
        let name = syntax.ident.unraw().to_string();
        let subject = format!("`{name}`");
        let options = Options::parse(&syntax.attrs, derive, Target::Struct, &subject, errors);
        let mut model = Self { syntax, name, subject, options, fields: Vec::new() };
        if let Data::Struct(data) = &syntax.data {
            for (field, member) in data.fields.iter().zip(data.fields.members()) {
                model.fields.push(model.parse_field(field, member, derive, errors));
            }
            model.assign_skipped_divisors();
            model.resolve_joins();
        }
        model
    }

    fn parse_field(
        &self,
        syntax: &'a syn::Field,
        member: Member,
        derive: Derive,
        errors: &mut Errors,
    ) -> Field<'a> {
        let name = match &member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        let subject = format!("field `{name}` of `{}`", self.name);
        let previous_error_count = errors.count();
        let options = Options::parse(&syntax.attrs, derive, Target::Field, &subject, errors);
        let glsl_name = match options.get_string(Key::Join).or(options.get_string(Key::Rename)) {
            Some(explicit_name) => explicit_name.to_owned(),
            None => format!("{}{name}", self.options.get_string(Key::Prefix).unwrap_or_default()),
        };
        Field {
            divisor: options.get_divisor().or(self.options.get_divisor()).unwrap_or(0),
            join: Join::NotJoined,
            has_option_errors: errors.count() > previous_error_count,
            syntax,
            member,
            name,
            glsl_name,
            subject,
            options,
        }
    }

    /// A skipped field with no divisor inherits that of the previous field, or else of the next.
    fn assign_skipped_divisors(&mut self) {
        let inherits =
            |field: &Field<'_>| field.is_skipped() && field.options.get_divisor().is_none();
        let Some(first) = self.fields.iter().find(|field| !inherits(field)) else { return };
        let mut divisor = first.divisor;
        for field in &mut self.fields {
            if inherits(field) {
                field.divisor = divisor;
            }
            divisor = field.divisor;
        }
    }

    fn resolve_joins(&mut self) {
        let mut indices_by_name = BTreeMap::<_, Vec<_>>::new();
        for (index, field) in self.fields.iter().enumerate() {
            if field.options.contains(Key::Join) {
                indices_by_name.entry(field.glsl_name.clone()).or_default().push(index);
            }
        }
        // A field with a malformed option may belong to any group, so no group can be checked.
        let can_check = self.fields.iter().all(|field| !field.has_option_errors);
        for indices in indices_by_name.into_values() {
            let error = self.find_join_error(&indices).filter(|_| can_check);
            for (position, &index) in indices.iter().enumerate() {
                self.fields[index].join = match error {
                    Some((error_index, error)) if error_index == index => {
                        Join::Invalid(Some(error))
                    }
                    _ if error.is_some() || !can_check => Join::Invalid(None),
                    _ if position == 0 => Join::First(indices.len()),
                    _ => Join::Subsequent,
                };
            }
        }
    }

    /// The first error in a group of joined fields, and the index of the field that has it.
    fn find_join_error(&self, indices: &[usize]) -> Option<(usize, JoinError)> {
        if let [index] | [_, _, _, _, index, ..] = *indices {
            return Some((index, JoinError::FieldCount(indices.len())));
        }
        indices.array_windows().find_map(|&[previous_index, index]| {
            let (previous, field) = (&self.fields[previous_index], &self.fields[index]);
            let differs = |key| field.options.contains(key) != previous.options.contains(key);
            let error = if index != previous_index + 1 {
                JoinError::NotAdjacent
            } else if field.divisor != previous.divisor {
                JoinError::Divisor { expected: previous.divisor }
            } else if [Key::Normalized, Key::Scaled, Key::Bgra].into_iter().any(differs) {
                JoinError::Conversion
            } else if field.options.contains(Key::Location) {
                JoinError::Location
            } else {
                return None;
            };
            Some((index, error))
        })
    }

    /// The distinct divisors of the fields, in ascending order. The result is never empty.
    pub(crate) fn list_divisors(&self) -> Vec<u32> {
        let mut divisors: Vec<_> = self.fields.iter().map(|field| field.divisor).collect();
        divisors.sort_unstable();
        divisors.dedup();
        if divisors.is_empty() { vec![0] } else { divisors }
    }

    /// Whether the shader fetches the fields with `divisor` from a texture.
    pub(crate) fn is_fetched(&self, divisor: u32) -> bool {
        self.options.contains(Key::Fetch) && divisor > 0
    }

    pub(crate) fn is_generic(&self) -> bool {
        !self.syntax.generics.params.is_empty()
    }

    /// Whether a `#[repr(..)]` of the struct has `hint`, such as `C` or `packed`.
    pub(crate) fn has_repr(&self, hint: &str) -> bool {
        filter_attributes(&self.syntax.attrs, &["repr"])
            .flat_map(|attribute| attribute.meta.require_list())
            .any(|list| contains_ident(list.tokens.clone(), hint))
    }

    pub(crate) fn find_shape_error(&self) -> Option<ShapeError> {
        let divisor_count = self.list_divisors().len();
        Some(match self.syntax.data {
            Data::Enum(_) => ShapeError::Enum,
            Data::Union(_) => ShapeError::Union,
            _ if self.fields.iter().all(Field::is_skipped) => ShapeError::NoInputs,
            _ if divisor_count > 1 && self.is_generic() => ShapeError::GenericWithSeveralDivisors,
            _ if divisor_count > MAX_BUFFERS => ShapeError::DivisorCount(divisor_count),
            Data::Struct(_) => return None,
        })
    }
}

impl Field<'_> {
    pub(crate) fn is_skipped(&self) -> bool {
        self.options.contains(Key::Skip)
    }

    pub(crate) fn is_flattened(&self) -> bool {
        self.options.contains(Key::Flatten) && !self.has_option_errors
    }

    /// The type that the shader reads the field as. `None` if it is skipped, flattened or invalid.
    pub(crate) fn get_input_type(&self) -> Option<&Type> {
        let is_input = !self.is_skipped() && !self.is_flattened() && !self.has_option_errors;
        is_input.then(|| self.options.get_type(Key::As).unwrap_or(&self.syntax.ty))
    }
}
