//! Rejects the layouts that GL can read and WebGPU cannot.

use super::formats::{ColumnFormat, find_nearest_format};
use super::wgsl::is_reserved;
use crate::layout::errors::ErrorList;
use crate::layout::text::Arg::{self, Num, Str};
use crate::layout::{Attribute, BufferLayout};

/// The alignment of a stride, and of an offset unless the format is smaller.
const ALIGNMENT: usize = wgpu31::VERTEX_ALIGNMENT as usize;

/// Panics with all errors of the layout. Call it in a `const` block.
#[track_caller]
pub(super) const fn check_layout(mut inputs: &[Attribute], buffers: &[BufferLayout]) {
    let mut errors = ErrorList::new();
    while let [input, rest @ ..] = inputs {
        let mut validator = InputValidator { input, errors: &mut errors };
        validator.check_name_and_divisor();
        // Fixing a format or an offset changes the stride, so the stride is checked last.
        if validator.check_format() && validator.check_offset() && !uses_buffer(rest, input.buffer)
        {
            validator.check_stride(&buffers[input.buffer]);
        }
        inputs = rest;
    }
    errors.report_all();
}

const fn uses_buffer(mut inputs: &[Attribute], buffer: usize) -> bool {
    while let [input, rest @ ..] = inputs
        && input.buffer != buffer
    {
        inputs = rest;
    }
    !inputs.is_empty()
}

/// Its `check_*` methods that return a `bool` return whether the check passed.
struct InputValidator<'a> {
    input: &'a Attribute,
    errors: &'a mut ErrorList,
}

impl InputValidator<'_> {
    const fn reject_input(&mut self, template: &str, args: &[Arg<'_>]) -> bool {
        self.errors.add_field_error(self.input.field, self.input.record, template, args);
        false
    }

    const fn check_name_and_divisor(&mut self) {
        if is_reserved(self.input.name) {
            self.reject_input(
                "has the name `{}`, which is a reserved word in WGSL\n\
                 help: change the name with `#[layout(rename = \"..\")]`, or in its `join` or `prefix`",
                &[Str(self.input.name)],
            );
        }
        if self.input.fetched {
            self.reject_input(
                "is fetched from a texture, which only the GL runtime supports\n\
                 help: remove `#[layout(fetch)]`, or read the records from a storage buffer at `instance_index`",
                &[],
            );
        }
        if self.input.divisor > 1 {
            self.reject_input(
                "has divisor {}; WebGPU supports only 0 and 1\n\
                 help: use `#[per_instance]` and repeat each record {} times, or read it from a storage buffer at `instance_index / {}`",
                &[Num(self.input.divisor as usize); 3],
            );
        }
    }

    const fn check_format(&mut self) -> bool {
        let column = ColumnFormat::from_input(self.input);
        let nearest = find_nearest_format(self.input);
        column.covers(nearest.column)
            || self.reject_input(
                "has the {} `{}`, which is not a WebGPU vertex format; the nearest is {}\n\
                 help: use `{}`, and convert the value in the shader",
                &[
                    Str(if self.input.format.columns() > 1 { "column type" } else { "type" }),
                    Str(column.to_rust_syntax().as_str()),
                    Str(nearest.name),
                    Str(nearest.column.to_rust_syntax().as_str()),
                ],
            )
    }

    const fn check_offset(&mut self) -> bool {
        let Attribute { offset, format, .. } = *self.input;
        let alignment =
            if format.column_size() < ALIGNMENT { format.column_size() } else { ALIGNMENT };
        if !offset.is_multiple_of(alignment) {
            return self.reject_input(
                "has offset {}; WebGPU requires a multiple of {}\n\
                 help: with `#[repr(C)]`, move it before the smaller fields, or after a `#[layout(skip)]` field of `[u8; {}]`",
                &[Num(offset), Num(alignment), Num(alignment - offset % alignment)],
            );
        }
        format.column_stride().is_multiple_of(alignment)
            || self.reject_input(
                "has a column stride of {}; WebGPU requires a multiple of {}\n\
                 help: use an array of scalars for each column",
                &[Num(format.column_stride()), Num(alignment)],
            )
    }

    const fn check_stride(&mut self, buffer: &BufferLayout) {
        let remainder = buffer.stride % ALIGNMENT;
        if remainder != 0 {
            self.reject_input(
                "is the last input of `{}`, whose stride is {}; WebGPU requires a multiple of {}\n\
                 help: after it, add a `#[layout(skip)]` field of `[u8; {}]` with the same divisor",
                &[
                    Str(buffer.record),
                    Num(buffer.stride),
                    Num(ALIGNMENT),
                    Num(ALIGNMENT - remainder),
                ],
            );
        }
    }
}
