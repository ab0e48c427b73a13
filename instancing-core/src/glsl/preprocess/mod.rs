//! Joins a shader and its includes into one [`TranslationUnit`].
//!
//! `#if` is never evaluated here, because a second evaluator could disagree with the driver's.
//! Conditions pass through, includes expand in every branch, and a problem inside a branch becomes
//! an `#error` there.

mod hoist;
mod include;
mod lexer;
mod macros;
mod resolver;
mod source_file;
mod translation_unit;
mod version;

pub(super) use include::{RootSource, preprocess};
pub(crate) use lexer::is_generated_name;
pub(super) use lexer::{
    Conditional, check_source_size, format_excerpt, generated_name, has_token, hash_text,
    is_single_line, is_word_char, parse_integer, replace_tokens, split_word, tokenize,
};
pub(super) use macros::MacroTable;
pub(super) use resolver::IncludePaths;
pub(crate) use translation_unit::LineNumbering;
pub(super) use translation_unit::{Line, Origin, TranslationUnit};
pub(crate) use version::Stage;
pub(super) use version::{MinVersion, Version};
