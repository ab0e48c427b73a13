//! The error builder of every `const` check. A panic during constant evaluation is a compile error.

use super::text::Arg::{self, Str};
use super::text::Text;

/// The maximum number of errors that one check reports in one build.
const MAX_ERRORS: usize = 20;
/// The capacity in bytes for all messages together.
const TEXT_CAPACITY: usize = 1024 * MAX_ERRORS;

/// Error messages, each with the index of the field that it is reported at.
#[derive(Debug)]
pub struct ErrorList {
    /// The messages, separated by newlines.
    text: Text<TEXT_CAPACITY>,
    entries: [Entry; MAX_ERRORS],
    len: usize,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    field_index: usize,
    /// The byte range of the message in `text`.
    start: usize,
    end: usize,
}

impl ErrorList {
    pub(crate) const fn new() -> Self {
        let entries = [Entry { field_index: 0, start: 0, end: 0 }; MAX_ERRORS];
        Self { text: Text::new(), entries, len: 0 }
    }

    /// Adds an error that [`report_all`](Self::report_all) reports.
    pub(crate) const fn add(&mut self, template: &str, args: &[Arg<'_>]) {
        self.add_at(0, None, template, args);
    }

    /// As `add`, for a message that starts with "field `field` of `record`".
    pub(crate) const fn add_field_error(
        &mut self,
        field: &str,
        record: &str,
        template: &str,
        args: &[Arg<'_>],
    ) {
        self.add_at(0, Some((field, record)), template, args);
    }

    /// Adds an error that [`report_field`](Self::report_field) reports for `field_index`.
    pub(crate) const fn add_at(
        &mut self,
        field_index: usize,
        field_and_record: Option<(&str, &str)>,
        template: &str,
        args: &[Arg<'_>],
    ) {
        if self.len == MAX_ERRORS || self.text.is_truncated() {
            return;
        }
        self.text.push(if self.len == 0 { "" } else { "\n" });
        let start = self.text.as_str().len();
        if let Some((field, record)) = field_and_record {
            self.text.format("field `{}` of `{}` ", &[Str(field), Str(record)]);
        }
        self.text.format(template, args);
        self.entries[self.len] = Entry { field_index, start, end: self.text.as_str().len() };
        self.len += 1;
    }

    pub(crate) const fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) const fn contains_field(&self, field_index: usize) -> bool {
        let mut index = 0;
        while index < self.len && self.entries[index].field_index != field_index {
            index += 1;
        }
        index < self.len
    }

    /// Panics with all messages, if there are any.
    #[track_caller]
    pub(crate) const fn report_all(&self) {
        assert!(self.is_empty(), "{}", self.text.as_str());
    }

    /// Panics with the messages of one field, if there are any. The derive calls this once for each
    /// field, from a constant that has the field's span.
    #[track_caller]
    pub const fn report_field(&self, field_index: usize) {
        if self.is_empty() || !self.contains_field(field_index) {
            return;
        }
        let mut messages = Self::new();
        let mut entries = self.entries.split_at(self.len).0;
        while let [entry, rest @ ..] = entries {
            if entry.field_index == field_index {
                messages.add(self.text.as_str().split_at(entry.end).0.split_at(entry.start).1, &[]);
            }
            entries = rest;
        }
        messages.report_all();
    }
}
