//! Checks between inputs: their number, their locations and their names.

use super::Validator;
use crate::format::Shape;
use crate::layout::descriptor::{Attribute, FieldKind};
use crate::layout::locations::{AttributeTable, MAX_INPUTS};
use crate::layout::text::Arg::{Num, Str};
use crate::layout::text::{Text, str_eq};

impl Validator<'_> {
    pub(super) const fn check_inputs<const N: usize>(&mut self, table: &AttributeTable<N>) {
        // A truncated table would give the other checks wrong counts.
        if let Some(field_index) = table.overflow_field_index {
            let template = "exceeds the limit of {} inputs in a layout\nhelp: remove some inputs";
            self.reject_field(field_index, template, &[Num(MAX_INPUTS)]);
            return;
        }
        let inputs = table.as_slice();
        let max_locations = self.layout.max_locations;
        // Cached, since the inner loop is quadratic and calls are slow in constant evaluation.
        let mut end_locations = [0; N];
        let mut previous_end = 0;
        let mut index = 0;
        while index < inputs.len() {
            let (input, field_index) = (&inputs[index], table.field_indices[index]);
            let end = input.end_location();
            end_locations[index] = end;
            // An input that only follows another one past the limit is not a second error.
            if end > max_locations && (input.has_explicit_location || previous_end <= max_locations)
            {
                self.reject_location_count(field_index, inputs, index);
            }
            if !input.fetched {
                previous_end = end;
            }
            let (mut has_overlap, mut has_duplicate) = (false, false);
            let mut other_index = 0;
            while other_index < index {
                let other = &inputs[other_index];
                if !has_overlap
                    && input.location < end_locations[other_index]
                    && other.location < end
                {
                    has_overlap = true;
                    self.reject_overlap(field_index, input, other);
                }
                if !has_duplicate && str_eq(input.name, other.name) {
                    has_duplicate = true;
                    self.reject_duplicate_name(field_index, other);
                }
                other_index += 1;
            }
            index += 1;
        }
    }

    const fn reject_overlap(&mut self, field_index: usize, input: &Attribute, other: &Attribute) {
        let location =
            if input.location > other.location { input.location } else { other.location };
        self.reject_field(
            field_index,
            "assigns location {} to `{}`, but `{}::{}` already uses it (a {} at location {}, which uses {})\n\
             help: assign an unused location with `#[location(n)]`",
            &[
                Num(location as usize),
                Str(input.field),
                Str(other.record),
                Str(other.field),
                Str(other.glsl_type()),
                Num(other.location as usize),
                Num(other.format.columns()),
            ],
        );
    }

    const fn reject_duplicate_name(&mut self, field_index: usize, other: &Attribute) {
        let hint = match self.layout.fields[field_index].kind {
            FieldKind::Nested { .. } => {
                ", or flatten the record with `#[layout(flatten, prefix = \"..\")]`"
            }
            _ => "",
        };
        self.reject_field(
            field_index,
            "duplicates the GLSL name `{}` of `{}::{}`\n\
             help: change one name with `#[layout(rename = \"..\")]`{}",
            &[Str(other.name), Str(other.record), Str(other.field), Str(hint)],
        );
    }

    /// `inputs[input_index]` is the first input that ends after `max_locations`.
    const fn reject_location_count(
        &mut self,
        field_index: usize,
        inputs: &[Attribute],
        input_index: usize,
    ) {
        let mut location_count = 0;
        let mut can_fetch = false;
        let mut remaining = inputs;
        while let [input, rest @ ..] = remaining {
            can_fetch |= input.divisor > 0 && !input.fetched;
            if input.end_location() as usize > location_count {
                location_count = input.end_location() as usize;
            }
            remaining = rest;
        }
        let mut hints = Text::<256>::new();
        let joinable_count = count_joinable_scalars(inputs, input_index);
        if joinable_count > 0 {
            hints.format(
                "\nhelp: `#[layout(join = \"..\")]` gives 2 to 4 adjacent scalars one location, which would save {} here",
                &[Num(joinable_count)],
            );
        }
        if can_fetch {
            hints.push("\nhelp: with `#[layout(fetch)]` on the struct, per-instance fields use no locations");
        }
        self.reject_field(
            field_index,
            "exceeds `max_locations`: the layout uses {} locations; expected at most {}\n\
             help: a matrix uses one location per column; use fewer or smaller inputs, or `#[layout(max_locations = {})]` if your devices support it{}",
            &[
                Num(location_count),
                Num(self.layout.max_locations as usize),
                Num(location_count),
                Str(hints.as_str()),
            ],
        );
    }
}

/// The number of locations that joins would save between the explicit locations on either side of
/// `inputs[input_index]`. A join outside that range cannot move the input.
const fn count_joinable_scalars(inputs: &[Attribute], input_index: usize) -> usize {
    let mut saved_count = 0;
    let mut component_count = 1;
    let mut index = 1;
    while index < inputs.len() && (index <= input_index || !inputs[index].has_explicit_location) {
        if inputs[index].has_explicit_location {
            (saved_count, component_count) = (0, 1);
        } else if component_count < 4 && can_join(&inputs[index - 1], &inputs[index]) {
            saved_count += 1;
            component_count += 1;
        } else {
            component_count = 1;
        }
        index += 1;
    }
    saved_count
}

const fn can_join(first: &Attribute, second: &Attribute) -> bool {
    matches!((first.format.shape, second.format.shape), (Shape::Scalar, Shape::Scalar))
        && first.format.component as u8 == second.format.component as u8
        && first.conversion as u8 == second.conversion as u8
        && first.buffer == second.buffer
        && !first.fetched
        && str_eq(first.record, second.record)
}
