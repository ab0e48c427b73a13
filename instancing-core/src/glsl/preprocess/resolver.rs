//! Finds the source that an `#include` names, and reads each source once.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::lexer::{MAX_SOURCE_BYTES, SyntaxError, check_source_size, format_excerpt};
use super::source_file::{SourceFile, SourceId};
use crate::glsl::ordered_map::OrderedMap;

/// Everything that `#include` can name, besides the files next to the including file.
#[derive(Clone, Debug, Default)]
pub(crate) struct IncludePaths {
    /// The text of each header, by name.
    pub(crate) headers: OrderedMap<PathBuf, String>,
    pub(crate) directories: Vec<PathBuf>,
}

impl IncludePaths {
    /// Lists what `name` may refer to, in search order. `includer` is given for a quoted name.
    fn list_candidates(&self, name: &Path, includer: Option<&SourceId>) -> Vec<SourceId> {
        let mut candidates = Vec::new();
        let mut add_header = |name: PathBuf| {
            if self.headers.keys().contains(&name) {
                candidates.push(SourceId::Header(name));
            }
        };
        match includer {
            Some(SourceId::Header(includer)) => {
                add_header(normalize_path(&get_sibling_path(includer, name)));
                add_header(normalize_path(name));
            }
            // Not normalized, so that `./name` selects the file where a header has the same name.
            Some(SourceId::File(includer)) => {
                add_header(name.to_owned());
                candidates.push(SourceId::File(get_sibling_path(includer, name)));
            }
            Some(SourceId::String(_) | SourceId::Generated) | None => {
                add_header(normalize_path(name));
            }
        }
        for directory in &self.directories {
            candidates.push(SourceId::File(directory.join(name)));
        }
        candidates
    }
}

#[derive(Clone)]
pub(super) enum IncludeError {
    /// The argument is neither `"name"` nor `<name>`.
    Malformed,
    /// No candidate could be read. It holds each file that was tried.
    Unreadable(Vec<ReadFailure>),
    Syntax(SourceId, SyntaxError),
    /// The source is already open, and no macro has changed since, or the depth limit is reached.
    Cycle,
    TooDeep,
}

/// A file with the parts of its `io::Error`, which cannot be cloned.
#[derive(Clone)]
pub(super) struct ReadFailure {
    path: PathBuf,
    pub(super) kind: io::ErrorKind,
    pub(super) message: String,
}

impl fmt::Display for ReadFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = format_excerpt(&self.path.to_string_lossy(), usize::MAX);
        write!(f, "{path} cannot be read: {}", self.message)
    }
}

pub(super) struct IncludeResolver<'a> {
    pub(super) paths: &'a IncludePaths,
    /// The shader is the first. An index is the source string number in `#line` directives.
    pub(super) sources: Vec<Rc<SourceFile>>,
    /// The files that were tried for an include that failed.
    pub(super) failed_files: Vec<PathBuf>,
    /// Keyed by a file's canonical path, which is absolute, or by a header's name, which is relative.
    index_by_path: OrderedMap<PathBuf, usize>,
    /// Keyed by the includer's index and the directive's argument.
    result_by_include: OrderedMap<String, Result<usize, IncludeError>>,
}

impl<'a> IncludeResolver<'a> {
    pub(super) fn new(paths: &'a IncludePaths) -> Self {
        Self {
            paths,
            sources: Vec::new(),
            failed_files: Vec::new(),
            index_by_path: OrderedMap::default(),
            result_by_include: OrderedMap::default(),
        }
    }

    /// Parses `text` as a new source, and returns its index.
    pub(super) fn add_source(
        &mut self,
        id: SourceId,
        label: &str,
        text: String,
    ) -> Result<usize, IncludeError> {
        let source = SourceFile::parse(id.clone(), sanitize_label(label), text)
            .map_err(|error| IncludeError::Syntax(id, error))?;
        self.sources.push(Rc::new(source));
        Ok(self.sources.len() - 1)
    }

    /// Returns the index of the file or header `id`, which is read on first use.
    pub(super) fn load_source(&mut self, id: SourceId, label: &str) -> Result<usize, IncludeError> {
        let unreadable = |path: &Path, cause: io::Error| {
            let (path, kind, message) = (path.to_owned(), cause.kind(), cause.to_string());
            IncludeError::Unreadable(vec![ReadFailure { path, kind, message }])
        };
        let key = match &id {
            SourceId::File(path) => path.canonicalize().map_err(|cause| unreadable(path, cause))?,
            SourceId::Header(name) => name.clone(),
            SourceId::String(_) | SourceId::Generated => unreachable!("`#include` cannot name it"),
        };
        if let Some(&index) = self.index_by_path.get(&key) {
            return Ok(index);
        }
        let text = match id.path() {
            Some(path) => read_file(path).map_err(|cause| unreadable(path, cause))?,
            None => self.paths.headers.get(&key).expect("a candidate header exists").clone(),
        };
        let index = self.add_source(id, label, text)?;
        self.index_by_path.insert(key, index);
        Ok(index)
    }

    /// Returns the index of the source that `#include argument` names in the source `includer`.
    pub(super) fn resolve_include(
        &mut self,
        argument: &str,
        includer: usize,
    ) -> Result<usize, IncludeError> {
        let key = format!("{includer} {argument}");
        if let Some(result) = self.result_by_include.get(&key) {
            return result.clone();
        }
        let result = self.search_include(argument, includer);
        self.result_by_include.insert(key, result.clone());
        result
    }

    fn search_include(&mut self, argument: &str, includer: usize) -> Result<usize, IncludeError> {
        let name = parse_include_name(argument).ok_or(IncludeError::Malformed)?;
        let includer = Rc::clone(&self.sources[includer]);
        let quoted_in = argument.starts_with('"').then_some(&includer.id);
        let mut failures = Vec::new();
        for candidate in self.paths.list_candidates(&name, quoted_in) {
            let label = match (&candidate, &includer.id) {
                (SourceId::Header(header_name), _) => header_name.clone(),
                (SourceId::File(path), SourceId::File(includer_path))
                    if *path == get_sibling_path(includer_path, &name) =>
                {
                    get_sibling_path(Path::new(&*includer.label), &name)
                }
                _ => name.clone(),
            };
            match self.load_source(candidate.clone(), &normalize_path(&label).to_string_lossy()) {
                Ok(index) => return Ok(index),
                Err(IncludeError::Unreadable(mut failure)) => failures.append(&mut failure),
                Err(error) => {
                    if let SourceId::File(path) = candidate {
                        self.failed_files.push(path);
                    }
                    return Err(error);
                }
            }
            // A later directory's file must not silently replace one that exists but is unreadable.
            if candidate.path().is_some_and(Path::is_file) {
                break;
            }
        }
        for failure in &failures {
            self.failed_files.push(failure.path.clone());
        }
        Err(IncludeError::Unreadable(failures))
    }
}

fn parse_include_name(argument: &str) -> Option<PathBuf> {
    let strip_delimiters = |open, close| {
        argument
            .strip_circumfix(open, close)
            .filter(|name| !name.is_empty() && !name.contains(close))
    };
    let name = strip_delimiters('"', '"').or_else(|| strip_delimiters('<', '>'))?;
    Some(name.replace('\\', "/").into())
}

/// Removes from `label` whatever would end a `//` comment, or continue it on the next line.
pub(super) fn sanitize_label(label: &str) -> Rc<str> {
    format_excerpt(label, usize::MAX).replace('\\', "/").replace(char::is_control, "?").into()
}

/// Only comments may hold non-ASCII bytes, so lossy decoding is right for every 8-bit encoding.
fn read_file(path: &Path) -> io::Result<String> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    // The metadata of a pipe or a device has no size.
    let size = file.metadata()?.len().max(bytes.len() as u64);
    check_source_size("it", size).map_err(io::Error::other)?;
    Ok(String::from_utf8_lossy_owned(bytes))
}

fn get_sibling_path(file: &Path, name: &Path) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(name)
}

/// Resolves `.` and `..` lexically, without the file system.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => _ = normalized.pop(),
            _ => normalized.push(component),
        }
    }
    normalized
}
