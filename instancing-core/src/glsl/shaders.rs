//! The sources of one program.

use super::defines::{DefineValue, Defines};
use super::headers::Headers;
use super::preprocess::Stage;

/// A program's sources, with their defines and headers. It is a plain value and owns no GL object.
///
/// ```
/// use instancing_core::Shaders;
/// use instancing_core::glsl::Headers;
///
/// let vertex = "#pragma vertex_layout
///               #include <wave.glsl>
///               void main() { gl_Position = vec4(position.x, wave(position.x), 0, 1); }";
/// let shaders = Shaders::new(vertex, "out vec4 color; void main() { color = vec4(1); }")
///     .define("HEIGHT", 0.5)
///     .headers(Headers::new().add_text("wave.glsl", "float wave(float x) { return HEIGHT * sin(x); }"));
/// ```
///
/// Its methods do not fail: `Program::link` reports any invalid source, define or header.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shaders {
    /// In pipeline order, with one source for each stage.
    pub(super) sources: Vec<(Stage, String)>,
    pub(super) defines: Defines,
    pub(super) headers: Headers,
    pub(super) feedback_varyings: Vec<String>,
}

impl Shaders {
    /// Takes a vertex shader and a fragment shader, of up to 16 MiB each.
    pub fn new(vertex: impl AsRef<str>, fragment: impl AsRef<str>) -> Self {
        Self::from_stage(Stage::Vertex, vertex.as_ref())
            .with_stage(Stage::Fragment, fragment.as_ref())
    }

    /// Adds the two tessellation stages, which need GL 4.0 or ES 3.2.
    pub fn tessellation(self, control: impl AsRef<str>, evaluation: impl AsRef<str>) -> Self {
        self.with_stage(Stage::TessControl, control.as_ref())
            .with_stage(Stage::TessEvaluation, evaluation.as_ref())
    }

    /// Adds a geometry stage, which needs desktop GL or ES 3.2.
    pub fn geometry(self, source: impl AsRef<str>) -> Self {
        self.with_stage(Stage::Geometry, source.as_ref())
    }

    /// Defines the macro `name` in every stage, replacing any earlier value.
    ///
    /// `name` must be an identifier. A float keeps its decimal point, and an integer is an `int` if
    /// it fits. A `bool` works in both `if (NAME)` and `#if NAME`. Text must be one line of GLSL.
    pub fn define(mut self, name: impl Into<String>, value: impl DefineValue) -> Self {
        self.defines.insert(name.into(), value.to_glsl());
        self
    }

    /// Sets what `#include` can name. The defines of `headers` apply too, unless
    /// [`define`](Self::define) gives the same name a value.
    pub fn headers(self, headers: Headers) -> Self {
        Self { headers, ..self }
    }

    /// Names the `outputs` that your own transform feedback captures, interleaved in this order.
    pub fn feedback(self, outputs: &[&str]) -> Self {
        Self { feedback_varyings: outputs.iter().map(|&name| name.to_owned()).collect(), ..self }
    }

    pub(super) fn from_stage(stage: Stage, source: &str) -> Self {
        Self {
            sources: vec![(stage, source.to_owned())],
            defines: Defines::default(),
            headers: Headers::new(),
            feedback_varyings: Vec::new(),
        }
    }

    fn with_stage(mut self, stage: Stage, source: &str) -> Self {
        let index = self.sources.partition_point(|(other, _)| *other < stage);
        match self.sources.get_mut(index) {
            Some((other, previous)) if *other == stage => *previous = source.to_owned(),
            _ => self.sources.insert(index, (stage, source.to_owned())),
        }
        self
    }
}
