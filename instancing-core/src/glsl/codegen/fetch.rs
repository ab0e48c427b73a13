//! The code that reads per-instance records from a texture, and the names of its uniforms.

use super::decode::{decode_field, define_decode_functions, list_bit_fields};
use super::{declare_fields, hash_layout};
use crate::glsl::preprocess::{Line, TranslationUnit, generated_name, hash_text, replace_tokens};
use crate::layout::{Attribute, BufferLayout, VertexLayout};

/// The start of the name of each fetched buffer's sampler uniform.
pub(crate) const SAMPLER_PREFIX: &str = generated_name!("sampler_");
/// The width in texels of a 2D record texture. Every device supports it.
pub(crate) const TEXTURE_WIDTH: u32 = 2048;

/// On ES, a macro for the function that fetches the records of every header so far.
const FETCH_ALL_MACRO: &str = generated_name!("fetch_all");
/// On ES, the new name of the user's `main`.
const USER_MAIN: &str = generated_name!("main");
/// If it is defined, a macro for the number of records to skip in each fetched buffer.
const RECORD_OFFSET_MACRO: &str = generated_name!("record_offset");

/// Returns the size in bytes of the largest texel that divides `stride`.
pub(crate) const fn get_texel_size(stride: usize) -> usize {
    1 << (stride | 16).trailing_zeros()
}

/// Whether any buffer of `L` is fetched. Call it in a `const` block, so that other layouts link
/// none of the fetch code.
pub(crate) const fn has_fetched_buffer<L: VertexLayout>() -> bool {
    let mut buffers = L::BUFFERS;
    while let [first, rest @ ..] = buffers
        && !first.fetched
    {
        buffers = rest;
    }
    !buffers.is_empty()
}

pub(crate) struct FetchedBuffer {
    /// Its index in the layout's buffers.
    pub(crate) index: usize,
    pub(crate) layout: BufferLayout,
    fields: Vec<Attribute>,
    /// A hash of all that its code depends on, which ends each of its GLSL names. So a record's
    /// header also serves a tuple with that record, and another record's header is detected.
    suffix: String,
}

impl FetchedBuffer {
    pub(crate) fn list_all<L: VertexLayout>() -> impl Iterator<Item = Self> {
        let fetched = L::BUFFERS.iter().enumerate().filter(|(_, layout)| layout.fetched);
        fetched.map(|(index, &layout)| Self::new(index, layout, L::ATTRIBUTES))
    }

    fn new(index: usize, layout: BufferLayout, inputs: &[Attribute]) -> Self {
        let fields: Vec<_> = inputs.iter().filter(|input| input.buffer == index).copied().collect();
        let hash =
            hash_text(&format!("{} {}", hash_layout(layout.stride, &fields), layout.divisor));
        Self { index, layout, fields, suffix: format!("{hash:016x}") }
    }

    /// Names a `usamplerBuffer`, or in GLSL ES a `usampler2D` whose texels are in row-major order.
    pub(crate) fn sampler_uniform(&self) -> String {
        format!("{SAMPLER_PREFIX}{}", self.suffix)
    }

    /// Names an `int`: the texel at which the record of instance 0 starts.
    pub(crate) fn first_texel_uniform(&self) -> String {
        format!("{}{}", generated_name!("first_texel_"), self.suffix)
    }

    /// Declares the fields as globals, and assigns them before any of the user's code runs.
    ///
    /// On the desktop a global initializer does that. ES allows only constant initializers, so it
    /// needs a `main` that calls the user's. When the library compiles the text, [`wrap_main`]
    /// appends one. The `main` macro is for text that the user compiles.
    pub(super) fn to_template(&self) -> String {
        let Self { suffix, fields, layout, .. } = self;
        let (sampler, first_texel) = (self.sampler_uniform(), self.first_texel_uniform());
        let declarations = declare_fields(fields, "");
        let decode_functions = define_decode_functions(fields);
        let (column_mask, row_shift) = (TEXTURE_WIDTH - 1, TEXTURE_WIDTH.ilog2());
        let texels_per_record = layout.stride / get_texel_size(layout.stride);
        // The divisor may exceed the range of `int`.
        let record_index = format!("int(uint(gl_InstanceID) / {}u)", layout.divisor);
        let assignments = self.assign_fields();
        format!(
            "#ifndef $guard_{suffix}
#define $guard_{suffix}
#if __VERSION__ < 300
#error fetched inputs need GLSL 330 or ES 300, so raise the version
#endif
{declarations}{decode_functions}uniform highp int {first_texel};
#ifdef GL_ES
uniform highp usampler2D {sampler};
#define $read_texel($n) texelFetch({sampler}, ivec2(($n) & {column_mask}, ($n) >> {row_shift}), 0)
#else
uniform usamplerBuffer {sampler};
#define $read_texel($n) texelFetch({sampler}, $n)
#endif
bool $fetch_{suffix}() {{
#ifdef {FETCH_ALL_MACRO}
    {FETCH_ALL_MACRO}();
#endif
    highp int $first = {first_texel} + {record_index} * {texels_per_record};
#ifdef {RECORD_OFFSET_MACRO}
    $first += {RECORD_OFFSET_MACRO} * {texels_per_record};
#endif
{assignments}    return true;
}}
#undef $read_texel
#ifdef GL_ES
#undef {FETCH_ALL_MACRO}
#define {FETCH_ALL_MACRO} $fetch_{suffix}
#undef main
#define main {USER_MAIN}(); void main() {{ {FETCH_ALL_MACRO}(); {USER_MAIN}(); }} void {USER_MAIN}
#else
bool $fetched_{suffix} = $fetch_{suffix}();
#endif
#endif
"
        )
    }

    /// Reads each texel that holds a field. The compiler removes the reads that are not used.
    fn assign_fields(&self) -> String {
        let stride = self.layout.stride;
        let texel_size = get_texel_size(stride);
        // A word is one component of a texel, or is made of several 1-byte or 2-byte texels.
        let texels_of_word =
            |word: usize| 4 * word / texel_size..(4 * word + 4).min(stride).div_ceil(texel_size);
        let word_expression = |word: usize| {
            let term = |texel: usize| match (texel * texel_size).checked_sub(4 * word) {
                Some(byte_offset @ 1..) => format!("$texel{texel}[0] << {}", 8 * byte_offset),
                _ => format!("$texel{texel}[{}]", 4 * word % texel_size / 4),
            };
            format!("({})", texels_of_word(word).map(term).collect::<Vec<_>>().join(" | "))
        };
        let components = self.fields.iter().flat_map(list_bit_fields);
        let words = components.flat_map(|bits| bits.word..bits.word + bits.width.div_ceil(32));
        let mut texels: Vec<_> = words.flat_map(texels_of_word).collect();
        texels.sort_unstable();
        texels.dedup();
        let read =
            |texel| format!("    highp uvec4 $texel{texel} = $read_texel($first + {texel});\n");
        let assign = |field: &Attribute| {
            format!("    {} = {};\n", field.name, decode_field(field, word_expression))
        };
        texels.into_iter().map(read).chain(self.fields.iter().map(assign)).collect()
    }
}

/// Adds `gl_DrawID` to the index of each fetched record. It is 0 outside a `WEBGL_multi_draw` call.
pub(in crate::glsl) fn offset_records_by_draw_id(unit: &mut TranslationUnit) {
    unit.lines.insert(0, Line::added(&format!("#define {RECORD_OFFSET_MACRO} gl_DrawID")));
    // Hoisting keeps it last, so the user's `#extension all : disable` does not apply to it.
    unit.lines.push(Line::added("#extension GL_ANGLE_multi_draw : require"));
}

/// In a GLSL ES vertex shader with a fetch header, renames `main` and appends one that fetches first.
///
/// Unlike the header's macro, this is not affected by a prototype, an `#undef`, or another use of
/// the word. The new `main` is last because Firefox starts it by clearing every output variable.
pub(in crate::glsl) fn wrap_main(unit: &mut TranslationUnit) {
    let line_count = unit.lines.len();
    // Removes each header's `#define main`, which is the only line that has both of these names.
    unit.lines.retain(|line| !line.has_token(USER_MAIN) || !line.has_token(FETCH_ALL_MACRO));
    let had_main_macro = unit.lines.len() < line_count;
    let is_renamed = |line: &Line| line.is_code_or_define() && line.has_token("main");
    if !had_main_macro || !unit.lines.iter().any(is_renamed) {
        return;
    }
    for line in unit.lines.iter_mut().filter(|line| is_renamed(line)) {
        let text = replace_tokens(&line.text, |tokens| match tokens {
            ["define" | ".", ..] => None,
            [_, "main", "(" | ""] | ["void", "main", _] => Some(USER_MAIN),
            _ => None,
        });
        line.text = text.into();
    }
    let main = format!(
        "#undef main\nvoid main() {{\n#ifdef {FETCH_ALL_MACRO}\n{FETCH_ALL_MACRO}();\n#endif\n{USER_MAIN}();\n}}"
    );
    unit.lines.extend(main.lines().map(Line::added));
}
