//! Layout validation that depends on types, sizes and offsets. The derive validates the syntax.

mod fields;
mod inputs;

use super::descriptor::LayoutDescriptor;
use super::errors::ErrorList;
use super::locations::{AttributeTable, MAX_INPUTS};
use super::text::Arg;

/// The error template for `as` in either derive. Its arguments are the two sizes.
pub(super) const AS_SIZE_ERROR: &str = "has {} bytes, but the type in its `#[layout(as = ..)]` has {}\n\
    help: name a type of the same size as the field";

/// Returns the errors of a layout that has at most `N` inputs.
pub const fn validate_layout<const N: usize>(layout: &LayoutDescriptor) -> ErrorList {
    let mut validator = Validator { layout, errors: ErrorList::new() };
    validator.check_fields();
    validator.check_inputs(&AttributeTable::<N>::new(layout));
    validator.errors
}

/// Panics with the errors of a layout that the derive cannot validate at its definition: a tuple, a
/// generic struct or a generated record.
#[track_caller]
pub(super) const fn report_errors_at_use(layout: &LayoutDescriptor) {
    if !layout.is_validated_by_derive {
        validate_layout::<MAX_INPUTS>(layout).report_all();
    }
}

/// Its `check_*` methods that return a `bool` return whether the check passed.
struct Validator<'a> {
    layout: &'a LayoutDescriptor,
    errors: ErrorList,
}

impl Validator<'_> {
    /// Adds an error about the field at `index`. Returns `false`, as the result of a failed check.
    const fn reject_field(&mut self, index: usize, template: &str, args: &[Arg<'_>]) -> bool {
        let (field, record) = (self.layout.fields[index].name, self.layout.type_name());
        self.errors.add_at(index, Some((field, record.as_str())), template, args);
        false
    }
}
