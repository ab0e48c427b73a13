//! The headers, include directories and defines that shaders are expanded with.

use std::path::{Component, Path, PathBuf};

use super::codegen::{generate_block_header, generate_inputs_header};
use super::defines::{DefineValue, Defines, format_defines};
use super::preprocess::{
    IncludePaths, LineNumbering, RootSource, TranslationUnit, check_source_size, format_excerpt,
    preprocess,
};
use crate::error::{Error, ErrorKind, error};
use crate::layout::identifier::{Scope, check_identifier};
use crate::layout::{UniformBlock, VertexLayout};

/// What shaders can `#include`: generated headers, your own texts, and directories to search.
///
/// Pass it to [`Shaders::headers`](super::Shaders::headers) for shaders in strings. In a `build.rs`,
/// it makes `cargo build` fail if a shader file disagrees with its struct:
///
/// ```no_run
/// # mod layouts { #[derive(instancing_core::VertexLayout)] pub struct Asteroid { position: [f32; 3] } }
/// use instancing_core::glsl::Headers;
///
/// let headers = Headers::new().add::<layouts::Asteroid>("asteroid.glsl").validate();
/// headers.build("shaders/rock.vert")?; // writes OUT_DIR/rock.vert
/// # Ok::<(), instancing_core::Error>(())
/// ```
///
/// `#include <name>` is the header of that name, or else a file in a search directory.
/// `#include "name"` also looks next to the including file, before those directories. Includes can
/// nest 64 levels deep, and expand to 16 MiB and 1,048,576 lines.
///
/// The `add` methods do not fail. An invalid name or header is reported when the headers are used.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Headers {
    pub(super) paths: IncludePaths,
    pub(super) defines: Defines,
    pub(super) validates_desktop: bool,
    pub(super) validates_es: bool,
    /// The first error from adding a header. An `Error` cannot be cloned.
    deferred_error: Option<(ErrorKind, String)>,
}

impl Headers {
    /// Starts with no headers and no validation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the header `name`, which declares the inputs of `L`.
    #[allow(clippy::should_implement_trait, reason = "it is not arithmetic")]
    pub fn add<L: VertexLayout>(self, name: impl Into<String>) -> Self {
        self.add_text(name, generate_inputs_header::<L>())
    }

    /// Adds the header `name`, which declares `B` as a std140 uniform block, and the structs that it
    /// contains. The block has the name of the Rust struct, and its members are global names.
    pub fn add_block<B: UniformBlock>(self, name: impl Into<String>) -> Self {
        const { B::STRUCT.check_global_names() };
        self.add_text(name, generate_block_header(B::STRUCT, None))
    }

    /// Adds the header `file`, which declares `B` as a std140 uniform block with the instance name
    /// `name`. The block is attached as `name`.
    ///
    /// Its members are not global, so two blocks can both have a `color`, and one struct can be
    /// added under several names:
    ///
    /// ```
    /// use instancing_core::UniformBlock;
    /// use instancing_core::glsl::Headers;
    ///
    /// #[derive(UniformBlock)]
    /// struct Light { color: [f32; 3] }
    ///
    /// // A shader that includes both reads `sun.color` and `lamp.color`.
    /// let headers = Headers::new()
    ///     .add_named_block::<Light>("sun.glsl", "sun")
    ///     .add_named_block::<Light>("lamp.glsl", "lamp");
    /// ```
    pub fn add_named_block<B: UniformBlock>(self, file: impl Into<String>, name: &str) -> Self {
        let header =
            check_instance_name(name).map(|()| generate_block_header(B::STRUCT, Some(name)));
        self.add_header(file.into(), header)
    }

    /// Adds the header `name` with your own `text`, of up to 16 MiB. It needs no file system.
    pub fn add_text(self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.add_header(name.into(), Ok(text.into()))
    }

    /// Adds a directory to search for included files, after those added before it. It must exist.
    pub fn search(mut self, dir: impl AsRef<Path>) -> Self {
        self.paths.directories.push(dir.as_ref().to_owned());
        self
    }

    /// Defines a macro in each shader, as [`Shaders::define`](super::Shaders::define) does.
    pub fn define(mut self, name: impl Into<String>, value: impl DefineValue) -> Self {
        self.defines.insert(name.into(), value.to_glsl());
        self
    }

    /// Makes [`build`](Self::build) check each shader with `glslangValidator`, which must be on the
    /// `PATH`.
    ///
    /// A shader with no `#version` is checked as the lowest version that its stage and headers need,
    /// from `330 core` up. The file name gives the stage, as in `sky.vert` or `sky-vs.glsl`.
    pub fn validate(self) -> Self {
        Self { validates_desktop: true, ..self }
    }

    /// As [`validate`](Self::validate), but from `300 es` up. Call both for shaders that run on the
    /// desktop and on the web.
    pub fn validate_es(self) -> Self {
        Self { validates_es: true, ..self }
    }

    /// Returns the text of the file `shader` with its defines and includes expanded, as
    /// [`build`](Self::build) writes it. Use it to reload a shader at run time. It does not validate.
    ///
    /// # Errors
    ///
    /// If a header, a define or a search directory is invalid, a file cannot be read, or the
    /// includes form a cycle or exceed the limits. The message has the file, the line and the chain
    /// of includes. An include that fails under an `#if` becomes an `#error` in that branch instead.
    pub fn expand(&self, shader: impl AsRef<Path>) -> Result<String, Error> {
        self.preprocess_file(shader.as_ref()).map(to_standalone_source)
    }

    pub(super) fn preprocess_file(&self, shader: &Path) -> Result<TranslationUnit, Error> {
        preprocess(
            RootSource::File(shader),
            self.get_checked_paths()?,
            &format_defines(&[&self.defines])?,
        )
    }

    /// Adds the header `name`, or keeps the error for when the headers are used.
    pub(super) fn add_header(mut self, name: String, text: Result<String, Error>) -> Self {
        let name = PathBuf::from(name.replace('\\', "/"));
        match text.and_then(|text| self.check_new_header(&name, &text).map(|()| text)) {
            Ok(text) => self.paths.headers.insert(name, text),
            Err(error) => {
                _ = self.deferred_error.get_or_insert_with(|| (error.kind(), error.to_string()))
            }
        }
        self
    }

    fn check_new_header(&self, name: &Path, text: &str) -> Result<(), Error> {
        if !is_contained_path(name) {
            return Err(error!(
                File,
                "invalid header name {name:?}: expected a relative path with no `..`, like \"asteroid.glsl\""
            ));
        }
        if self.paths.headers.keys().contains(name) {
            return Err(error!(File, "two headers are named {name:?}: rename one"));
        }
        check_source_size(format_args!("header {name:?}"), text.len() as u64)
            .map_err(|message| error!(File, "{message}"))
    }

    /// Returns the first error from adding a header.
    pub(super) fn check_headers(&self) -> Result<(), Error> {
        let error = self.deferred_error.as_ref();
        error.map_or(Ok(()), |(kind, message)| Err(Error::new(*kind, format_args!("{message}"))))
    }

    /// Returns the include paths, if every header is valid and every directory is readable.
    pub(super) fn get_checked_paths(&self) -> Result<&IncludePaths, Error> {
        self.check_headers()?;
        for directory in &self.paths.directories {
            // An empty path is the working directory.
            Path::new(".").join(directory).read_dir().map_err(|cause| {
                let directory = directory.display();
                error!(File, "cannot search {directory}: {cause}: give `Headers::search` a directory, absolute or relative to the working directory").caused_by(cause)
            })?;
        }
        Ok(&self.paths)
    }
}

fn check_instance_name(name: &str) -> Result<(), Error> {
    check_identifier(name, Scope::Global).map_err(|reason| {
        let name = format_excerpt(name, 0);
        error!(Shader, "invalid block name {name:?}: {reason}: use a name like \"light\"")
    })
}

/// Adds no `#version` to a shader that has none, so that one text serves every context.
pub(super) fn to_standalone_source(mut unit: TranslationUnit) -> String {
    unit.hoist_extensions("");
    unit.to_source(unit.version.as_ref(), LineNumbering::Original)
}

/// Whether joining `path` to a directory always names a file below that directory.
pub(super) fn is_contained_path(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}
