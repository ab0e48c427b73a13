//! Prepares a program's shaders for the driver.

use super::codegen::fetch::{has_fetched_buffer, offset_records_by_draw_id, wrap_main};
use super::codegen::merge::{can_merge, remap_ids};
use super::codegen::{READ_ONLY_MACRO, generate_inputs_header, get_inputs_min_version};
use super::defines::format_defines;
use super::preprocess::{
    IncludePaths, Line, LineNumbering, RootSource, Stage, TranslationUnit, Version,
    check_source_size, format_excerpt, generated_name, is_word_char, preprocess,
};
use super::reflect::{Builtin, Reflection, Resource, check_distinct_names};
use super::shaders::Shaders;
use crate::error::{Error, error};
use crate::layout::{Attribute, VertexLayout};

/// The `int` uniform that is added to `gl_VertexID` under [`Target::emulates_base_vertex`].
pub(crate) const BASE_VERTEX_UNIFORM: &str = generated_name!("base_vertex");

/// The context that shaders are prepared for.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// OpenGL ES or WebGL2.
    pub(crate) is_es: bool,
    pub(crate) version: (u32, u32),
    /// Draws move the attribute pointers instead of passing a base vertex to GL.
    pub(crate) emulates_base_vertex: bool,
    pub(crate) webgl_multi_draw: bool,
}

impl Target {
    /// Returns the highest GLSL version that the context compiles.
    fn glsl_version(self) -> Version {
        Version::new(self.version.0 * 100 + self.version.1 * 10, self.is_es)
    }
}

pub(crate) struct PreparedProgram {
    /// In pipeline order.
    pub(crate) stages: Vec<PreparedStage>,
    pub(crate) feedback_varyings: Vec<String>,
    pub(crate) reflection: Reflection,
    pub(super) inputs: &'static [Attribute],
}

pub(crate) struct PreparedStage {
    pub(crate) stage: Stage,
    pub(super) unit: TranslationUnit,
    /// The version that it states, or else the default for its program.
    pub(super) version: Version,
}

impl PreparedProgram {
    pub(crate) fn for_drawing<L: VertexLayout>(
        shaders: &Shaders,
        target: Target,
    ) -> Result<Self, Error> {
        check_pipeline(shaders, false)?;
        let units = preprocess_stages(shaders, target, &generate_inputs_header::<L>())?;
        // Transform feedback would capture a merged strip as a list, and ES forbids it with indices.
        let is_mergeable = const { has_fetched_buffer::<L>() }
            && shaders.feedback_varyings.is_empty()
            && can_merge(&units, L::BUFFERS);
        Self::new(shaders, target, units, L::ATTRIBUTES, is_mergeable)
    }

    pub(crate) fn for_compute(shaders: &Shaders, target: Target) -> Result<Self, Error> {
        check_pipeline(shaders, true)?;
        Self::new(shaders, target, preprocess_stages(shaders, target, "")?, &[], false)
    }

    fn new(
        shaders: &Shaders,
        target: Target,
        units: Vec<(Stage, TranslationUnit)>,
        inputs: &'static [Attribute],
        is_mergeable: bool,
    ) -> Result<Self, Error> {
        for name in &shaders.feedback_varyings {
            check_feedback_varying(name)?;
        }
        let reflection = Reflection::new(&units);
        let unconditional = reflection.resources.iter().filter(|included| !included.is_conditional);
        check_distinct_names(&Vec::from_iter(unconditional.map(|included| &included.resource)))?;
        let default_version = select_default_version(&units, inputs, target);
        let mut stages = Vec::new();
        for (stage, mut unit) in units {
            let mut declarations = String::new();
            let is_vertex = stage == Stage::Vertex;
            if is_vertex && target.emulates_base_vertex && unit.has_token("gl_VertexID") {
                let sum = format!("(gl_VertexID + {BASE_VERTEX_UNIFORM})");
                unit.replace_builtin("gl_VertexID", &sum);
                declarations += &format!("uniform int {BASE_VERTEX_UNIFORM};\n");
            }
            if is_vertex && is_mergeable {
                declarations += &remap_ids(&mut unit);
                if cfg!(target_family = "wasm") && target.webgl_multi_draw {
                    offset_records_by_draw_id(&mut unit);
                }
            }
            stages.push(PreparedStage::new(stage, unit, &default_version, declarations));
        }
        let feedback_varyings = shaders.feedback_varyings.clone();
        Ok(Self { stages, feedback_varyings, reflection, inputs })
    }

    /// Sets the binding point of a storage or counter `resource` in the text. The default is 0.
    pub(crate) fn set_storage_binding(&mut self, resource: &Resource, binding: u32) {
        let prefix = format!("#define {} ", resource.binding_macro());
        for stage in &mut self.stages {
            for line in &mut stage.unit.lines {
                if line.text.starts_with(&*prefix) {
                    line.text = format!("{prefix}{binding}").into();
                }
            }
        }
    }

    /// Corrects `reflection` for built-in variables that are used only in skipped branches.
    ///
    /// `compiles(stage, source)` returns the driver's compile status. It is called only for a
    /// built-in whose every use is conditional.
    pub(crate) fn resolve_conditional_builtins(
        &mut self,
        mut compiles: impl FnMut(Stage, &str) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        for builtin in Builtin::ALL {
            let stage = self.reflection.find_builtin_stage(builtin);
            let is_certain_use = |line: &Line| !line.is_conditional && builtin.is_used_on(line);
            if self.reflection.uses_builtin(builtin)
                && let Some(prepared) = self.stages.iter().find(|it| Some(it.stage) == stage)
                && !prepared.unit.lines.iter().any(is_certain_use)
                && compiles(prepared.stage, &prepared.to_probe_source(builtin))?
            {
                self.reflection.is_builtin_used[builtin as usize] = false;
            }
        }
        Ok(())
    }
}

impl PreparedStage {
    /// Completes `unit`. `declarations` go after its extensions and before its code.
    pub(super) fn new(
        stage: Stage,
        mut unit: TranslationUnit,
        default_version: &Version,
        mut declarations: String,
    ) -> Self {
        let version = unit.version.as_ref().unwrap_or(default_version).clone();
        if version.is_es() && stage == Stage::Vertex {
            wrap_main(&mut unit);
        }
        if version.is_es() && unit.version.is_none() {
            declarations.insert_str(0, &version.format_precision_statements());
        }
        if stage != Stage::Compute
            && Resource::find_all(&unit).iter().any(|(it, _)| !it.kind.is_uniform_block())
        {
            declarations += &format!("#define {READ_ONLY_MACRO}\n");
        }
        unit.hoist_extensions(&declarations);
        Self { stage, unit, version }
    }

    pub(crate) fn to_source(&self, numbering: LineNumbering) -> String {
        self.unit.to_source(Some(&self.version), numbering)
    }

    /// Returns an empty shader with this one's conditions, and an `#error` for each use of `builtin`.
    fn to_probe_source(&self, builtin: Builtin) -> String {
        let mut directives = String::new();
        for line in &self.unit.lines {
            if builtin.is_used_on(line) {
                directives += "#error\n";
            } else if line.affects_preprocessing() {
                directives += &format!("{}\n", line.text);
            }
        }
        format!("#version {}\n{directives}#undef main\nvoid main() {{}}\n", self.version)
    }
}

/// Reflects shaders that the user compiled. A source that cannot be parsed contributes only its stage.
pub(crate) fn reflect_sources(sources: &[(Stage, String)]) -> Reflection {
    // Desktop GL allows several shader objects for one stage.
    let mut units: Vec<(Stage, TranslationUnit)> = Vec::new();
    for &(stage, ref text) in sources {
        let root = RootSource::String { stage, text, inputs: "", context_version: None };
        let mut unit = preprocess(root, &IncludePaths::default(), "").unwrap_or_default();
        match units.iter_mut().find(|(other, _)| *other == stage) {
            Some((_, earlier)) => earlier.lines.append(&mut unit.lines),
            None => units.push((stage, unit)),
        }
    }
    let mut reflection = Reflection::new(&units);
    // The user binds whatever their own program declares.
    reflection.resources.clear();
    reflection
}

/// `inputs` replaces `#pragma vertex_layout` in the vertex shader.
fn preprocess_stages(
    shaders: &Shaders,
    target: Target,
    inputs: &str,
) -> Result<Vec<(Stage, TranslationUnit)>, Error> {
    let paths = shaders.headers.get_checked_paths()?;
    let defines = format_defines(&[&shaders.defines, &shaders.headers.defines])?;
    let context_version = Some(&target.glsl_version());
    let mut units = Vec::new();
    for &(stage, ref text) in &shaders.sources {
        check_stage(stage, text, target)?;
        let inputs = if stage == Stage::Vertex { inputs } else { "" };
        let root = RootSource::String { stage, text, inputs, context_version };
        units.push((stage, preprocess(root, paths, &defines)?));
    }
    Ok(units)
}

/// Returns the version for the stages that state none.
fn select_default_version(
    units: &[(Stage, TranslationUnit)],
    inputs: &[Attribute],
    target: Target,
) -> Version {
    let context_version = target.glsl_version();
    let mut min_version = get_inputs_min_version(inputs);
    // ES links only stages of the same version, so the highest stated one applies to the others.
    let mut stated_es_version: Option<&Version> = None;
    for (stage, unit) in units {
        let header_version = unit.get_min_version(Some(&context_version));
        min_version = min_version.max(stage.min_version()).max(header_version);
        if let Some(version) = &unit.version
            && target.is_es
            && version.is_es()
            && stated_es_version.is_none_or(|other| version.supports(other))
        {
            stated_es_version = Some(version);
        }
    }
    stated_es_version.cloned().unwrap_or_else(|| min_version.to_version(target.is_es))
}

fn check_pipeline(shaders: &Shaders, is_compute: bool) -> Result<(), Error> {
    let function = if is_compute { "Program::compute" } else { "Program::link" };
    let is_invalid = |(stage, _): &&(Stage, String)| (*stage == Stage::Compute) != is_compute;
    let Some((stage, _)) = shaders.sources.iter().find(is_invalid) else { return Ok(()) };
    Err(error!(
        Mismatch,
        "`{function}` cannot take a {stage} shader: pass only `Shaders::compute` to `Program::compute`, and the other stages to `Program::link`"
    ))
}

fn check_stage(stage: Stage, text: &str, target: Target) -> Result<(), Error> {
    if !target.glsl_version().supports_min_version(stage.min_version()) {
        let api = if target.is_es { "ES" } else { "GL" };
        let required = stage.min_version().to_version(target.is_es).number();
        let ((major, minor), (required_major, required_minor)) =
            (target.version, (required / 100, required / 10 % 10));
        return Err(error!(
            Unsupported,
            "a {stage} shader needs {api} {required_major}.{required_minor}, and the context has {api} {major}.{minor}: request that version, or remove the stage"
        ));
    }
    check_source_size(format_args!("the {stage} shader"), text.len() as u64)
        .map_err(|message| error!(Shader, "{message}"))
}

/// A varying can be a member or an element, such as `Out.position` or `weights[1]`.
fn check_feedback_varying(name: &str) -> Result<(), Error> {
    if (1..=1024).contains(&name.len())
        && name.chars().all(|c| is_word_char(c) || ".[]".contains(c))
    {
        return Ok(());
    }
    Err(error!(
        Shader,
        "invalid feedback output {:?}: give one name in each string, like \"velocity\"",
        format_excerpt(name, 0)
    ))
}
