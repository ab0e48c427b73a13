//! What is known about each macro at a point in the text, whichever branches the driver takes.
//!
//! An include guard is not a condition: its body is compiled at this copy or at an earlier one. So
//! a guard that is nested in it stays defined after its `#endif`, and that file can be omitted.
//!
//! ```glsl
//! #ifdef X    // branch 1 is a condition: its `condition_id` is 1
//! #ifndef A   // branch 2 is a guard: `condition_id` 1. This guard is the `owner` of A
//! #define A
//! #ifndef B   // branch 3 is a guard: `condition_id` 1
//! #define B
//! #endif      // B is `Certain` until branch 2 ends
//! #endif      // A is `Certain`, and B is `Assumed`, until branch 1 ends
//! #endif      // both are `Unknown`, so the next `#include` repeats the files
//! ```

use std::rc::Rc;

use super::lexer::{Conditional, parse_directive, split_word};
use crate::glsl::ordered_map::OrderedMap;

/// Identifies an include guard: the index of its source, and of its `#ifndef` in that source.
pub(super) type GuardId = (usize, usize);
/// A position in the text, as the number of directives before it that may have changed a macro.
type ChangeCount = usize;

/// A branch of a conditional directive. Branches are numbered in order, and 0 is the whole text.
#[derive(Clone, Copy, Default)]
struct Branch {
    id: usize,
    /// The innermost branch around this one, or this one itself, that is not an include guard.
    condition_id: usize,
    /// The earliest other copy of any guard from `condition_id` to this branch.
    earliest_copy: Option<ChangeCount>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Definedness {
    Unknown,
    /// Defined, unless code outside this text defines the guard of a file that included it.
    Assumed,
    Certain,
}

struct Macro {
    /// The latest definition, unless an `#undef` may have removed it.
    latest: Option<Definition>,
    /// The replacement text, if all definitions that may be in effect agree on it.
    common_value: Option<Rc<str>>,
    /// The include guard that made all its definitions.
    owner: Option<GuardId>,
    first_defined_at: ChangeCount,
}

struct Definition {
    /// The macro is `Certain` while this branch is open.
    branch_id: usize,
    /// The macro is at least `Assumed` while this branch is open.
    assumed_branch_id: usize,
    /// `None` for a function-like macro.
    value: Option<Rc<str>>,
}

#[derive(Default)]
pub(crate) struct MacroTable {
    /// A macro is `None` after an unconditional `#undef`.
    macros: OrderedMap<String, Option<Macro>>,
    /// The latest `#undef` of each name.
    undefined_at: OrderedMap<String, ChangeCount>,
    /// From the outermost to the innermost, so the ids ascend.
    open_branches: Vec<Branch>,
    branch_count: usize,
    change_count: ChangeCount,
}

impl MacroTable {
    /// Applies `line`, if it is a conditional directive, a `#define` or an `#undef`.
    pub(crate) fn apply_line(&mut self, line: &str) {
        match (Conditional::parse(line), parse_directive(line)) {
            (Some(Conditional::If), _) => self.open_condition(),
            (Some(Conditional::Else), _) => {
                self.open_branches.pop();
                self.open_condition();
            }
            (Some(Conditional::EndIf), _) => _ = self.open_branches.pop(),
            (_, Some(("define", argument))) => {
                let (name, value) = split_word(argument);
                let value = (!value.starts_with('(')).then(|| value.trim().into());
                self.define(name, value, None, self.current_branch().id);
            }
            (_, Some(("undef", name))) => self.undefine(name),
            _ => {}
        }
    }

    /// Applies the `#ifndef` of an include guard, in place of [`apply_line`](Self::apply_line).
    pub(super) fn open_guard(&mut self, name: &str, guard: GuardId) {
        let Branch { id: outer_id, condition_id, earliest_copy } = self.current_branch();
        // The driver may skip an enclosing guard because of its earlier copy. After an `#undef`
        // since that copy, nothing then defines `name`.
        let is_undefined_since_copy = (self.undefined_at.get(name).zip(earliest_copy))
            .is_some_and(|(&undefined_at, copy)| undefined_at > copy);
        let existing = self.get_macro(name);
        // The driver defines names with this prefix.
        let has_other_owner =
            existing.map_or(name.starts_with("GL_"), |it| it.owner != Some(guard));
        let own_copy = existing.map(|it| it.first_defined_at);
        // The macro is defined after the `#endif` either way, so it is the enclosing branch's.
        let assumed_branch_id = if is_undefined_since_copy { outer_id } else { condition_id };
        self.define(name, None, Some(guard), assumed_branch_id);
        if is_undefined_since_copy || has_other_owner {
            return self.open_condition();
        }
        self.branch_count += 1;
        let earliest_copy = earliest_copy.into_iter().chain(own_copy).min();
        self.open_branches.push(Branch { id: self.branch_count, condition_id, earliest_copy });
    }

    /// Whether the driver may skip the current line. Include guards do not count.
    pub(super) fn is_conditional(&self) -> bool {
        self.current_branch().condition_id != 0
    }

    pub(super) fn change_count(&self) -> ChangeCount {
        self.change_count
    }

    pub(super) fn get_definedness(&self, name: &str) -> Definedness {
        match self.get_macro(name).and_then(|entry| entry.latest.as_ref()) {
            Some(latest) if self.is_open(latest.branch_id) => Definedness::Certain,
            Some(latest) if self.is_open(latest.assumed_branch_id) => Definedness::Assumed,
            _ => Definedness::Unknown,
        }
    }

    /// Whether the text may have defined `name`.
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.get_macro(name).is_some()
    }

    /// Returns the replacement text of `name`, unless that depends on a condition.
    pub(crate) fn get_value(&self, name: &str) -> Option<&str> {
        let entry = self.get_macro(name)?;
        match &entry.latest {
            Some(latest) if self.is_open(latest.branch_id) => latest.value.as_deref(),
            _ => entry.common_value.as_deref(),
        }
    }

    fn define(
        &mut self,
        name: &str,
        value: Option<Rc<str>>,
        guard: Option<GuardId>,
        assumed_branch_id: usize,
    ) {
        // A different redefinition is an error, so this one is identical or the driver skips it.
        if self.get_definedness(name) == Definedness::Certain {
            return;
        }
        self.change_count += 1;
        let branch_id = self.current_branch().id;
        let entry = self.macros.get_or_insert(name.to_owned(), None).get_or_insert_with(|| Macro {
            latest: None,
            common_value: value.clone(),
            owner: guard,
            first_defined_at: self.change_count,
        });
        entry.common_value.take_if(|common| Some(&*common) != value.as_ref());
        entry.owner.take_if(|owner| Some(*owner) != guard);
        entry.latest = Some(Definition { branch_id, assumed_branch_id, value });
    }

    fn undefine(&mut self, name: &str) {
        self.change_count += 1;
        self.undefined_at.insert(name.to_owned(), self.change_count);
        match self.macros.get_or_insert(name.to_owned(), None) {
            Some(entry) if !self.open_branches.is_empty() => entry.latest = None,
            entry => *entry = None,
        }
    }

    fn get_macro(&self, name: &str) -> Option<&Macro> {
        self.macros.get(name)?.as_ref()
    }

    fn open_condition(&mut self) {
        self.branch_count += 1;
        let id = self.branch_count;
        self.open_branches.push(Branch { id, condition_id: id, earliest_copy: None });
    }

    fn current_branch(&self) -> Branch {
        self.open_branches.last().copied().unwrap_or_default()
    }

    fn is_open(&self, id: usize) -> bool {
        id == 0 || self.open_branches.binary_search_by_key(&id, |branch| branch.id).is_ok()
    }
}
