//! The features and limits of a context.

use super::FastPath;
use crate::backend::{Backend, FunctionGroup, consts};
use crate::error::{Error, error};
use crate::format::{Component, Conversion};
use crate::layout::{Attribute, BufferLayout};
use crate::validate::GL_INT_MAX;

/// The kind of GL behind a [`Context`](crate::Context).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// Desktop OpenGL.
    Gl,
    /// OpenGL ES.
    Es,
    /// WebGL2.
    WebGl,
}

/// The fast paths, formats and limits of a [`Context`](crate::Context) with its back end. A draw
/// reads the same records with or without a fast path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The kind of GL.
    pub api: Api,
    /// Its major and minor version. WebGL2 counts as 3.0.
    pub version: (u32, u32),
    /// A base vertex is an argument of the draw call. Otherwise the attribute pointers are offset.
    pub base_vertex: bool,
    /// A base instance is an argument of the draw call. Otherwise the attribute pointers are offset.
    pub base_instance: bool,
    /// Offsetting the pointers takes one call for each buffer, instead of one for each location.
    pub attribute_binding: bool,
    /// [`draw_many`](crate::Pass::draw_many) is one GL call.
    pub multi_draw_indirect: bool,
    /// [`draw_many`](crate::Pass::draw_many) uses `WEBGL_multi_draw` for a layout with
    /// `#[layout(fetch)]`. It needs `Options::webgl_context`, which exists only on the web.
    pub webgl_multi_draw: bool,
    /// A [`Stream`](crate::Stream) writes directly into a persistently mapped buffer.
    pub persistent_mapping: bool,
    /// An index type's largest value can restart a strip, fan or loop.
    pub primitive_restart: bool,
    /// The context has `GL_PRIMITIVE_RESTART_FIXED_INDEX`.
    pub(crate) fixed_index_restart: bool,
    /// Shaders can read `gl_BaseVertex`, `gl_BaseInstance` and `gl_DrawID`.
    pub(crate) shader_draw_parameters: bool,
    /// Shaders can declare `buffer` blocks, perhaps through an extension.
    pub(crate) storage_blocks: bool,
    /// Fields can hold `f64`.
    pub doubles: bool,
    /// Fields can be `#[layout(bgra)]`.
    pub bgra: bool,
    /// Fields can hold [`F10_11_11`](crate::F10_11_11).
    pub packed_floats: bool,
    /// The context has compute shaders, storage blocks and indirect draws.
    pub compute: bool,
    /// The number of attribute locations.
    pub max_locations: u32,
    /// The size of the largest record, in bytes.
    pub max_stride: usize,
    /// The size of the largest buffer that can be attached as storage, in bytes. It is 0 without
    /// [`compute`](Self::compute).
    pub max_storage_size: usize,
    /// The offset of a range that is bound as storage must be a multiple of this.
    pub(crate) storage_alignment: usize,
}

impl Capabilities {
    pub(super) fn detect(
        gl: &Backend,
        version_string: &str,
        disabled: &[FastPath],
    ) -> Result<Self, Error> {
        let (api, version) = parse_version(version_string)?;
        let extensions = gl.get_extensions();
        let has_extension = |name: &str| extensions.iter().any(|extension| extension == name);
        let has_gl = |minimum| api == Api::Gl && version >= minimum;
        let has_es = |minimum| api == Api::Es && version >= minimum;
        // Many drivers report exactly the requested version, and offer later features as extensions.
        let has_gl_or = |minimum, name| has_gl(minimum) || api == Api::Gl && has_extension(name);
        let is_usable = |path, group| !disabled.contains(&path) && gl.has_functions(group);

        let base_vertex = (has_gl((3, 2)) || has_es((3, 2)))
            && is_usable(FastPath::BaseVertex, FunctionGroup::BaseVertex);
        let base_instance = has_gl_or((4, 2), "GL_ARB_base_instance")
            && is_usable(FastPath::BaseInstance, FunctionGroup::BaseInstance);
        let multi_draw = has_gl_or((4, 3), "GL_ARB_multi_draw_indirect")
            && is_usable(FastPath::MultiDrawIndirect, FunctionGroup::MultiDraw);
        let attribute_binding = has_gl_or((4, 3), "GL_ARB_vertex_attrib_binding") || has_es((3, 1));
        let buffer_storage = has_gl_or((4, 4), "GL_ARB_buffer_storage")
            || api == Api::Es && has_extension("GL_EXT_buffer_storage");
        let fixed_index_restart = api != Api::Gl || has_gl_or((4, 3), "GL_ARB_ES3_compatibility");
        let compute =
            (has_gl((4, 3)) || has_es((3, 1))) && gl.has_functions(FunctionGroup::Compute);
        let get_storage_limit = |name| match compute {
            true => gl.get_integer(name).cast_unsigned().min(GL_INT_MAX) as usize,
            false => 0,
        };
        Ok(Self {
            api,
            version,
            base_vertex,
            base_instance,
            attribute_binding: attribute_binding
                && is_usable(FastPath::AttributeBinding, FunctionGroup::AttributeBinding),
            multi_draw_indirect: multi_draw && base_vertex && base_instance,
            webgl_multi_draw: gl.webgl_multi_draw.is_some()
                && !disabled.contains(&FastPath::WebglMultiDraw),
            persistent_mapping: buffer_storage
                && is_usable(FastPath::PersistentMapping, FunctionGroup::BufferStorage),
            primitive_restart: fixed_index_restart || gl.has_functions(FunctionGroup::RestartIndex),
            fixed_index_restart,
            shader_draw_parameters: has_gl_or((4, 6), "GL_ARB_shader_draw_parameters"),
            storage_blocks: has_gl_or((4, 3), "GL_ARB_shader_storage_buffer_object")
                || has_es((3, 1)),
            doubles: has_gl((4, 1)) && gl.has_functions(FunctionGroup::DoubleAttributes),
            bgra: api == Api::Gl,
            packed_floats: has_gl_or((4, 4), "GL_ARB_vertex_type_10f_11f_11f_rev"),
            compute,
            max_locations: gl.get_integer(consts::MAX_VERTEX_ATTRIBS) as u32,
            max_stride: if api == Api::WebGl { 255 } else { 2048 },
            max_storage_size: get_storage_limit(consts::MAX_SHADER_STORAGE_BLOCK_SIZE),
            storage_alignment: get_storage_limit(consts::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT)
                .max(1),
        })
    }

    /// Whether the context has at least the version `desktop` of GL, or `es` of ES.
    pub(crate) fn has_version(&self, desktop: (u32, u32), es: (u32, u32)) -> bool {
        self.version >= if self.api == Api::Gl { desktop } else { es }
    }

    pub(crate) fn format_version(&self) -> String {
        let (major, minor) = self.version;
        match self.api {
            Api::Gl => format!("GL {major}.{minor}"),
            Api::Es => format!("ES {major}.{minor}"),
            Api::WebGl => "WebGL2".to_owned(),
        }
    }

    /// `feature` names what needs compute support, for the error.
    pub(crate) fn check_compute(&self, feature: &str) -> Result<(), Error> {
        let hint = match self.api {
            _ if self.compute => return Ok(()),
            Api::WebGl => "do the work on the CPU there",
            Api::Gl | Api::Es => "request that version",
        };
        let context = self.format_version();
        Err(error!(
            Unsupported,
            "{feature} needs GL 4.3 or ES 3.1, and the context is {context}: {hint}"
        ))
    }

    /// Checks that the context can read each input of a layout.
    pub(crate) fn check_layout(
        &self,
        inputs: &[Attribute],
        buffers: &[BufferLayout],
    ) -> Result<(), Error> {
        // The highest location is checked first, so that the error gives the full location count.
        let last = inputs.iter().max_by_key(|input| input.end_location());
        let past_limit = last.filter(|last| last.end_location() > self.max_locations);
        let mut inputs = past_limit.into_iter().chain(inputs);
        inputs.try_for_each(|input| self.check_input(input, &buffers[input.buffer]))
    }

    pub(crate) fn check_input(
        &self,
        input: &Attribute,
        buffer: &BufferLayout,
    ) -> Result<(), Error> {
        let (field, record) = (input.field, input.record);
        let unsupported_format_error = |requirement, hint| {
            let context = self.format_version();
            Err(error!(
                Unsupported,
                "field `{field}` of `{record}` {requirement}, and the context is {context}: {hint}"
            ))
        };
        match (input.conversion, input.format.component()) {
            (Conversion::Double, _) if !self.doubles => unsupported_format_error(
                "holds `f64`, which needs GL 4.1",
                "request that version, or use `f32`",
            ),
            // The shader decodes a fetched input, so the remaining limits do not apply.
            _ if input.fetched => Ok(()),
            (Conversion::NormalizedBgra, _) if !self.bgra => unsupported_format_error(
                "is BGRA, which needs desktop GL",
                "remove `bgra`, and read it with `.bgra` in the shader",
            ),
            (_, Component::F10_11_11) if !self.packed_floats => unsupported_format_error(
                "holds `F10_11_11`, which needs GL 4.4",
                "use `[half::f16; 3]` or `[f32; 3]`",
            ),
            _ if input.end_location() > self.max_locations => Err(error!(
                Unsupported,
                "field `{field}` of `{record}` needs {} locations, and the device has {}: use fewer or smaller inputs",
                input.end_location(),
                self.max_locations,
            )),
            _ if buffer.stride > self.max_stride => Err(error!(
                Unsupported,
                "`{}` has {} bytes, and {} allows a stride of {}: split it into two records",
                buffer.record,
                buffer.stride,
                self.format_version(),
                self.max_stride,
            )),
            _ => Ok(()),
        }
    }
}

/// `text` is `GL_VERSION`, which is empty if no context is current.
pub(super) fn parse_version(text: &str) -> Result<(Api, (u32, u32)), Error> {
    if text.is_empty() {
        return Err(error!(
            Lost,
            "`GL_VERSION` is empty: make the context current first, or restore it if it is lost"
        ));
    }
    parse_supported_version(text).ok_or_else(|| {
        error!(Unsupported, "the context is \"{text}\": request GL 3.3, ES 3.0, WebGL2 or later")
    })
}

fn parse_supported_version(text: &str) -> Option<(Api, (u32, u32))> {
    if text.contains("WebGL") {
        return text.contains("WebGL 2").then_some((Api::WebGl, (3, 0)));
    }
    let (api, text, minimum) = match text.strip_prefix("OpenGL ES ") {
        Some(rest) => (Api::Es, rest, (3, 0)),
        None => (Api::Gl, text, (3, 3)),
    };
    let mut numbers =
        text.split(|c: char| !c.is_ascii_digit()).map_while(|digits| digits.parse().ok());
    let version = (numbers.next()?, numbers.next()?);
    (version >= minimum).then_some((api, version))
}

#[test]
fn parses_each_vendors_version_string() {
    for (text, expected) in [
        ("4.6.0 NVIDIA 550.54", Some((Api::Gl, (4, 6)))),
        ("4.1 Metal - 88", Some((Api::Gl, (4, 1)))),
        ("3.3 (Core Profile) Mesa 22.3.6", Some((Api::Gl, (3, 3)))),
        ("OpenGL ES 3.0 V@415.0", Some((Api::Es, (3, 0)))),
        ("WebGL 2.0 (OpenGL ES 3.0 Chromium)", Some((Api::WebGl, (3, 0)))),
        ("OpenGL ES 3.0 (WebGL 2.0)", Some((Api::WebGl, (3, 0)))),
        ("3.2 Mesa", None),
        ("OpenGL ES 2.0", None),
        ("OpenGL ES-CM 1.1", None),
        ("WebGL 1.0", None),
    ] {
        assert_eq!(parse_supported_version(text), expected, "{text}");
    }
}
