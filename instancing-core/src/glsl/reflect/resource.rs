//! The blocks, storage buffers and counters that generated headers declare.
//!
//! A header names its resource in a pragma, which expansion keeps and other tools ignore. So text
//! that a build script expanded needs no `Headers` at run time.

use std::fmt;

use crate::error::{Error, error};
use crate::glsl::ordered_map::OrderedSet;
use crate::glsl::preprocess::{Line, TranslationUnit, generated_name, hash_text};
use crate::layout::identifier::is_identifier;

const PRAGMA: &str = "instancing_resource";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resource {
    /// The name that `Program::attach` takes.
    pub(crate) name: String,
    pub(crate) kind: ResourceKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ResourceKind {
    UniformBlock { has_instance_name: bool },
    Storage { record_name: String, layout_hash: u64 },
    Counter,
}

impl ResourceKind {
    pub(crate) fn is_uniform_block(&self) -> bool {
        matches!(self, Self::UniformBlock { .. })
    }

    /// Whether both are storage for records with one name, which an error message cannot distinguish.
    pub(crate) fn has_same_record_name(&self, other: &Self) -> bool {
        let Self::Storage { record_name: name, .. } = self else { return false };
        matches!(other, Self::Storage { record_name, .. } if record_name == name)
    }
}

/// Names the Rust type that is attached to it.
impl fmt::Display for ResourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UniformBlock { .. } => f.write_str("a `Block`"),
            Self::Storage { record_name, .. } => {
                write!(f, "a `Buffer` or `Stream` of `{record_name}`")
            }
            Self::Counter => f.write_str("`CountedDraws`"),
        }
    }
}

impl Resource {
    /// Returns GL's name for its uniform block or storage block.
    pub(crate) fn block_name(&self) -> String {
        match self.kind {
            ResourceKind::UniformBlock { has_instance_name: false } => self.name.clone(),
            _ => self.format_private_name("block"),
        }
    }

    /// Returns the name of the `int` uniform that holds the number of records, or of counted draws.
    pub(crate) fn length_uniform(&self) -> String {
        self.format_private_name("length")
    }

    /// Returns the name of the macro that is the `binding` of its storage block.
    pub(in crate::glsl) fn binding_macro(&self) -> String {
        self.format_private_name("binding")
    }

    /// Returns a GLSL name that differs for each resource, and from every name of the user's.
    pub(in crate::glsl) fn format_private_name(&self, role: &str) -> String {
        format!("{}{role}_{:016x}", generated_name!(""), hash_text(&self.to_pragma()))
    }

    pub(in crate::glsl) fn to_pragma(&self) -> String {
        let kind = match &self.kind {
            ResourceKind::UniformBlock { has_instance_name: false } => "block".to_owned(),
            ResourceKind::UniformBlock { has_instance_name: true } => "named_block".to_owned(),
            // glslang rejects a long number even in a pragma, so the hash is part of a word.
            ResourceKind::Storage { record_name, layout_hash } => {
                format!("storage {record_name} layout_{layout_hash:016x}")
            }
            ResourceKind::Counter => "counter".to_owned(),
        };
        format!("#pragma {PRAGMA} {} {kind}\n", self.name)
    }

    fn from_pragma(line: &Line) -> Option<Self> {
        let arguments = line.parse_pragma(PRAGMA)?;
        let (&name, kind) = arguments.split_first()?;
        let kind = match *kind {
            ["block"] => ResourceKind::UniformBlock { has_instance_name: false },
            ["named_block"] => ResourceKind::UniformBlock { has_instance_name: true },
            ["storage", record_name, hash] => ResourceKind::Storage {
                record_name: record_name.to_owned(),
                layout_hash: u64::from_str_radix(hash.strip_prefix("layout_")?, 16).ok()?,
            },
            ["counter"] => ResourceKind::Counter,
            _ => return None,
        };
        is_identifier(name).then(|| Self { name: name.to_owned(), kind })
    }

    /// Returns the resource of each header in `unit`, with the line of its pragma.
    pub(in crate::glsl) fn find_all(unit: &TranslationUnit) -> Vec<(Self, &Line)> {
        unit.lines.iter().filter_map(|line| Some((Self::from_pragma(line)?, line))).collect()
    }
}

/// Returns an error if two of `resources`, which are distinct, have the same name.
pub(crate) fn check_distinct_names(resources: &[&Resource]) -> Result<(), Error> {
    let mut names = OrderedSet::<String>::default();
    for Resource { name, kind } in resources {
        if let Some(index) = names.get_index(name) {
            let first = &resources[index].kind;
            let detail = if first.has_same_record_name(kind) { " with other fields" } else { "" };
            return Err(error!(
                Mismatch,
                "two headers declare `{name}`, for {first} and for {kind}{detail}: rename one"
            ));
        }
        names.insert(name.clone());
    }
    Ok(())
}
