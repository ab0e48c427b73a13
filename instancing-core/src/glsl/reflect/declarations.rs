//! The global variables, structs and blocks of one stage, with their qualifiers.

use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::glsl::ordered_map::OrderedSet;
use crate::glsl::preprocess::Conditional;

/// The global declarations of one stage.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declarations {
    /// The variables that are outside any block, except constants.
    pub(crate) globals: Vec<Variable>,
    pub(crate) structs: Vec<Aggregate>,
    /// The `uniform` and `buffer` blocks.
    pub(crate) blocks: Vec<Aggregate>,
    /// One entry for each `layout(..) in;`.
    pub(super) local_sizes: Vec<Option<[u32; 3]>>,
}

/// A global variable, or a member of a struct or block.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) type_name: Rc<str>,
    /// The outermost dimension is first. An unsized one is `Some(0)`, and an unknown one is `None`.
    pub(super) array_lens: Vec<Option<usize>>,
    pub(crate) qualifiers: Qualifiers,
    /// The indices of its declaration's lines in the translation unit.
    pub(crate) lines: RangeInclusive<usize>,
}

/// A struct, or an interface block.
#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub(crate) name: String,
    pub(crate) instance_name: Option<String>,
    /// The members of every branch, in order.
    pub(crate) members: Vec<Variable>,
    /// Each conditional directive between its braces, with the number of members before it.
    pub(super) conditionals: Vec<(usize, Conditional)>,
    pub(in crate::glsl) qualifiers: Qualifiers,
    pub(in crate::glsl) lines: RangeInclusive<usize>,
    /// It is false only for a `buffer` block that the stage is certain not to use.
    pub(super) is_referenced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StorageQualifier {
    Const,
    In,
    Out,
    Uniform,
    Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Packing {
    Std140,
    Std430,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Qualifiers {
    pub(crate) storage: Option<StorageQualifier>,
    pub(super) is_readonly: bool,
    /// `None` for `shared` and `packed`, whose offsets the driver chooses.
    pub(super) packing: Option<Packing>,
    /// `None` where it is inherited. It is `Some(true)` if any branch may make it so.
    pub(super) is_row_major: Option<bool>,
    pub(super) binding: Option<u32>,
    pub(super) component: Option<usize>,
    pub(super) local_size: [Option<u32>; 3],
    /// The offsets may depend on a macro, a condition, or an `offset` or `align` qualifier.
    pub(super) has_unknown_layout: bool,
}

impl Aggregate {
    pub(crate) fn is_buffer_block(&self) -> bool {
        self.qualifiers.storage == Some(StorageQualifier::Buffer)
    }

    /// Whether every selection of its branches declares `names` in this order, or omits some.
    pub(crate) fn has_member_order(&self, names: &OrderedSet<String>) -> bool {
        let mut conditionals = self.conditionals.iter().peekable();
        // The highest index into `names` that may have been compiled so far.
        let mut max_index = 0;
        // For each open `#if`: `max_index` at its start, and at the end of its earlier branches.
        let mut open_conditionals = Vec::new();
        for (member_count, member) in self.members.iter().enumerate() {
            while let Some((_, conditional)) = conditionals.next_if(|it| it.0 == member_count) {
                let mut pop = || open_conditionals.pop().unwrap_or((max_index, max_index));
                match conditional {
                    Conditional::If => open_conditionals.push((max_index, max_index)),
                    Conditional::Else => {
                        let (start, end) = pop();
                        open_conditionals.push((start, end.max(max_index)));
                        max_index = start;
                    }
                    Conditional::EndIf => max_index = max_index.max(pop().1),
                }
            }
            match names.get_index(&member.name) {
                Some(index) if index < max_index => return false,
                Some(index) => max_index = index,
                None => {}
            }
        }
        true
    }

    pub(crate) fn has_member(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.name == name)
    }

    pub(crate) fn has_row_major_member(&self) -> bool {
        let is_row_major =
            |member: &Variable| member.qualifiers.is_row_major.or(self.qualifiers.is_row_major);
        self.members.iter().any(|member| is_row_major(member) == Some(true))
    }

    pub(super) fn is_readonly(&self) -> bool {
        self.qualifiers.is_readonly
            || self.members.iter().all(|member| member.qualifiers.is_readonly)
    }
}
