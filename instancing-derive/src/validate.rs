//! Reports the errors that the syntax alone shows. It does not change the model.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Data;

use crate::errors::Errors;
use crate::identifier::{Scope, check_identifier, check_spelling};
use crate::model::{Field, Join, JoinError, MAX_BUFFERS, ShapeError, Struct};
use crate::options::Key;

pub(crate) fn validate_layout(model: &Struct<'_>, errors: &mut Errors) {
    let is_prefix_valid = check_prefix(model, errors);
    for field in &model.fields {
        if let Some(syntax) = field.options.get_syntax(Key::Location)
            && model.is_fetched(field.divisor)
            && !field.is_skipped()
        {
            let message = "has a `#[location]`, but a fetched field has no location\n\
                help: remove `#[location]`, or remove `fetch` from the struct";
            errors.add(syntax, &field.subject, message);
        }
        match field.join {
            Join::NotJoined | Join::First(_) if field.get_input_type().is_some() => {
                check_field_name(field, Scope::Global, is_prefix_valid, errors);
            }
            Join::Invalid(Some(error)) => {
                let message = describe_join_error(field, error);
                errors.add(&field.options.get_syntax(Key::Join), &field.subject, &message);
            }
            _ => {}
        }
    }
    let divisors = model.list_divisors();
    if let (Some(syntax), [_]) = (model.options.get_syntax(Key::Derive), &divisors[..]) {
        let message = "has `derive`, which applies to generated records, but a struct with one divisor has none\n\
            help: use `#[derive(..)]` on the struct";
        errors.add(syntax, &model.subject, message);
    }
    if let (Some(syntax), [0]) = (model.options.get_syntax(Key::Fetch), &divisors[..]) {
        let message = "has `fetch`, but no per-instance field\n\
            help: add `#[per_instance]` to the struct or to a field, or remove `fetch`";
        errors.add(syntax, &model.subject, message);
    }
    match model.find_shape_error() {
        Some(error) => {
            errors.add(&model.syntax.ident, &model.subject, &describe_shape_error(&error))
        }
        None => check_skipped_divisors(model, errors),
    }
}

pub(crate) fn validate_block(model: &Struct<'_>, errors: &mut Errors) {
    let ident = &model.syntax.ident;
    if !matches!(model.syntax.data, Data::Struct(_)) {
        let message = "is not a struct; `UniformBlock` expects a struct\n\
            help: make it a field of a struct, with `#[layout(as = u32)]`";
        errors.add(ident, &model.subject, message);
    } else if model.fields.iter().all(Field::is_skipped) {
        let message = "has no members; expected a field without `#[layout(skip)]`";
        errors.add(ident, &model.subject, message);
    } else if let Err(reason) = check_identifier(&model.name, Scope::Global) {
        let message =
            format!("is not a valid name for a GLSL block: {reason}\nhelp: rename the struct");
        errors.add(ident, &model.subject, &message);
    }
    let is_prefix_valid = check_prefix(model, errors);
    let mut fields_by_glsl_name = HashMap::new();
    for field in model.fields.iter().filter(|field| field.get_input_type().is_some()) {
        check_field_name(field, Scope::Member, is_prefix_valid, errors);
        let name = &field.glsl_name;
        if let Some(other) = fields_by_glsl_name.insert(name, &field.name) {
            let message = format!(
                "duplicates the GLSL name `{name}` of `{}::{other}`\n\
                 help: change one name with `#[layout(rename = \"..\")]`",
                model.name
            );
            errors.add(&field.syntax.ident, &field.subject, &message);
        }
    }
}

fn describe_join_error(field: &Field<'_>, error: JoinError) -> String {
    let name = field.glsl_name.escape_debug();
    match error {
        JoinError::FieldCount(1) => format!(
            "is the only field that joins `{name}`; expected 2 to 4\n\
             help: give the adjacent fields the same `join`, or use `rename`"
        ),
        JoinError::FieldCount(count) => format!(
            "is one of {count} fields that join `{name}`; expected 2 to 4\n\
             help: join the fields after the fourth under another name"
        ),
        JoinError::NotAdjacent => format!(
            "joins `{name}`, but is not adjacent to the other fields of `{name}`\n\
             help: declare them consecutively"
        ),
        JoinError::Divisor { expected } => format!(
            "joins `{name}` with divisor {}; expected {expected}, the divisor of the previous field",
            field.divisor
        ),
        JoinError::Conversion => format!(
            "joins `{name}` with a different conversion than the previous field\n\
             help: give all joined fields the same `normalized`, `scaled` and `bgra` options"
        ),
        JoinError::Location => format!(
            "joins `{name}` and has a `#[location]`, which only the first joined field may have"
        ),
    }
}

fn describe_shape_error(error: &ShapeError) -> String {
    let message = match error {
        ShapeError::Enum => {
            "is an enum; `VertexLayout` expects a struct\n\
             help: make it a field of a struct, with `#[layout(as = u32)]`"
        }
        ShapeError::Union => {
            "is a union; `VertexLayout` expects a struct\n\
             help: write one struct for each interpretation of the bytes"
        }
        ShapeError::NoInputs => "has no inputs; expected a field without `#[layout(skip)]`",
        ShapeError::GenericWithSeveralDivisors => {
            "is generic and has several divisors; expected one divisor in a generic struct\n\
             help: write one struct for each divisor, and use a tuple of them, like `(Vertex<T>, Instance)`"
        }
        ShapeError::DivisorCount(count) => &format!(
            "has {count} distinct divisors; expected at most {MAX_BUFFERS}\n\
             help: give some fields the same divisor"
        ),
    };
    message.to_owned()
}

fn check_skipped_divisors(model: &Struct<'_>, errors: &mut Errors) {
    let has_input =
        |divisor| model.fields.iter().any(|field| !field.is_skipped() && field.divisor == divisor);
    for field in model.fields.iter().filter(|field| field.is_skipped()) {
        if let Some(syntax) = find_syntax(field, [Key::PerInstance, Key::Divisor])
            && !has_input(field.divisor)
        {
            let message = format!(
                "is skipped and has divisor {}, which no input has, so its buffer would never be read\n\
                 help: remove the divisor or the field",
                field.divisor
            );
            errors.add(syntax, &field.subject, &message);
        }
    }
}

/// The syntax of the first of `keys` that `field` has.
fn find_syntax<'a>(field: &'a Field<'_>, keys: [Key; 2]) -> Option<&'a TokenStream> {
    keys.into_iter().find_map(|key| field.options.get_syntax(key))
}

/// Returns whether the struct's prefix, if it has one, can start a GLSL name.
fn check_prefix(model: &Struct<'_>, errors: &mut Errors) -> bool {
    let Struct { options, subject, .. } = model;
    let Some(prefix) = options.get_string(Key::Prefix) else { return true };
    let Err(reason) = check_spelling(&format!("{prefix}x")) else { return true };
    let message =
        format!("has the invalid prefix {prefix:?}: {reason}\nhelp: choose another prefix");
    errors.add(&options.get_syntax(Key::Prefix), subject, &message);
    false
}

/// A name that starts with an invalid prefix is not checked, since the prefix already has an error.
fn check_field_name(field: &Field<'_>, scope: Scope, is_prefix_valid: bool, errors: &mut Errors) {
    let explicit_name = find_syntax(field, [Key::Join, Key::Rename]);
    let (syntax, help): (&dyn ToTokens, _) = match (explicit_name, &field.syntax.ident) {
        (Some(syntax), _) => (syntax, "choose another name"),
        (None, _) if !is_prefix_valid => return,
        (None, Some(ident)) => (ident, "rename the field, or add `#[layout(rename = \"..\")]`"),
        (None, None) => {
            let message = "has no GLSL name\nhelp: add `#[layout(rename = \"..\")]`";
            return errors.add(&field.syntax.ty, &field.subject, message);
        }
    };
    if let Err(reason) = check_identifier(&field.glsl_name, scope) {
        let name = field.glsl_name.escape_debug();
        let message = format!("has the invalid GLSL name `{name}`: {reason}\nhelp: {help}");
        errors.add(syntax, &field.subject, &message);
    }
}
