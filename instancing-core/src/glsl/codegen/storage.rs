//! The headers through which shaders load and store records, and claim instances.
//!
//! Each declares a storage block that is one array of words, and a uniform with the number of
//! records. The generated functions check every index against that number.

use std::mem::offset_of;

use super::decode::{decode_field, define_decode_functions};
use super::encode::{EncodedWord, define_encode_functions, encode_fields};
use super::{
    COUNTER_WORDS, Counter, READ_ONLY_MACRO, RecordType, declare_fields, define_struct,
    finish_resource_header,
};
use crate::glsl::preprocess::Stage;
use crate::glsl::reflect::{Resource, ResourceKind};
use crate::layout::Attribute;

const WORD_SIZE: usize = 4;

/// Declares the record's struct, and the functions `{name}_len`, `{name}_load` and `{name}_store`.
pub(crate) fn generate_storage_header(name: &str, record: RecordType) -> String {
    let RecordType { name: record_name, stride, fields } = record;
    let resource = Resource { name: name.to_owned(), kind: record.resource_kind() };
    let access = RecordAccess::new(resource.format_private_name("words"), stride);

    let block = declare_block(&resource, access.element_type());
    let definition = define_struct(record_name, &declare_fields(fields, "    "));
    let construct = |argument: &dyn Fn(&Attribute) -> String| {
        let arguments: Vec<_> = fields.iter().map(argument).collect();
        format!("{record_name}(\n        {})", arguments.join(",\n        "))
    };
    let zero_record = construct(&|field| format!("{}(0)", field.glsl_type()));
    let loaded_record =
        construct(&|field| decode_field(field, |word| access.format_loaded_word(word)));
    let (decode_functions, encode_functions) =
        (define_decode_functions(fields), define_encode_functions(fields));
    let (locate, mut loads, mut stores) = (access.locate_record(), String::new(), String::new());
    let get_element_index = |word: &EncodedWord| word.index / access.words_per_element;
    for words in encode_fields(fields).chunk_by(|a, b| get_element_index(a) == get_element_index(b))
    {
        let index = get_element_index(&words[0]);
        loads += &access.load_element(index);
        stores += &access.store_element(index, words);
    }
    let length = resource.length_uniform();
    let body = format!(
        "{block}{definition}{decode_functions}highp int {name}_len() {{ return {length}; }}
{record_name} {name}_load(highp int $index) {{
    if (uint($index) >= uint({length})) return {zero_record};
{locate}{loads}    return {loaded_record};
}}
#ifndef {READ_ONLY_MACRO}
{encode_functions}void {name}_store(highp int $index, {record_name} $record) {{
    if (uint($index) >= uint({length})) return;
{locate}{stores}}}
#endif
"
    );
    finish_resource_header(record_name, &resource, Stage::Compute.min_version(), &body)
}

/// Declares the functions `{name}_count` and `{name}_claim`.
pub(crate) fn generate_counter_header(name: &str) -> String {
    let resource = Resource { name: name.to_owned(), kind: ResourceKind::Counter };
    let block = declare_block(&resource, "uint");
    let (words, length) = (resource.format_private_name("words"), resource.length_uniform());
    let claim_count = offset_of!(Counter, claim_count) / WORD_SIZE;
    let first_instance = offset_of!(Counter, first_instance) / WORD_SIZE;
    let capacity = offset_of!(Counter, capacity) / WORD_SIZE;
    let instance_count = offset_of!(Counter, instance_count) / WORD_SIZE;
    let body = format!(
        "{block}highp int {name}_count(highp int $draw) {{
    if (uint($draw) >= uint({length})) return 0;
    return int({words}[$draw * {COUNTER_WORDS} + {instance_count}]);
}}
#ifndef {READ_ONLY_MACRO}
highp int {name}_claim(highp int $draw) {{
    if (uint($draw) >= uint({length})) return -1;
    highp int $first = $draw * {COUNTER_WORDS};
    highp uint $claim_index = atomicAdd({words}[$first + {claim_count}], 1u);
    if ($claim_index >= {words}[$first + {capacity}]) return -1;
    return int({words}[$first + {first_instance}] + $claim_index);
}}
#endif
"
    );
    finish_resource_header("CountedDraws", &resource, Stage::Compute.min_version(), &body)
}

/// ES cannot change a storage binding after linking, so `PreparedProgram::set_storage_binding`
/// rewrites the `#define` before the text is compiled.
fn declare_block(resource: &Resource, element_type: &str) -> String {
    let (binding, block) = (resource.binding_macro(), resource.block_name());
    let (words, length) = (resource.format_private_name("words"), resource.length_uniform());
    format!(
        "#define {binding} 0
layout(std430, binding = {binding})
#ifdef {READ_ONLY_MACRO}
readonly
#endif
buffer {block} {{ highp {element_type} {words}[]; }};
uniform highp int {length};
"
    )
}

/// Generates the statements that read and write the words of record `$index`.
///
/// The array's elements are the widest vectors that divide the stride. If the stride is not a
/// multiple of 4, a record may start inside a word and share it with a neighbour. Each of the
/// record's words then spans two words of the array.
struct RecordAccess {
    array_name: String,
    stride: usize,
    words_per_element: usize,
}

impl RecordAccess {
    fn new(array_name: String, stride: usize) -> Self {
        let divides_stride = |word_count: &usize| stride.is_multiple_of(WORD_SIZE * word_count);
        Self {
            array_name,
            stride,
            words_per_element: [4, 2].into_iter().find(divides_stride).unwrap_or(1),
        }
    }

    fn element_type(&self) -> &'static str {
        ["uint", "uvec2", "uvec4"][self.words_per_element / 2]
    }

    fn is_word_aligned(&self) -> bool {
        self.stride.is_multiple_of(WORD_SIZE)
    }

    /// Declares `$first`, the index of the record's first element. For an unaligned record, it also
    /// declares `$shift`, its bit offset in that element, and `$last`, the index of its last.
    fn locate_record(&self) -> String {
        let stride = self.stride;
        if self.is_word_aligned() {
            let element_count = stride / WORD_SIZE / self.words_per_element;
            return format!("    highp int $first = $index * {element_count};\n");
        }
        format!(
            "    highp int $first = $index * {stride} >> 2;
    highp int $shift = ($index * {stride} & 3) * 8;
    highp int $last = $first + ($shift / 8 + {stride} - 1 >> 2);\n"
        )
    }

    /// Returns the array elements in which the record's element `index` starts and, if unaligned, ends.
    fn format_array_elements(&self, index: usize) -> [String; 2] {
        [format!("$first + {index}"), format!("min($first + {}, $last)", index + 1)]
            .map(|subscript| format!("{}[{subscript}]", self.array_name))
    }

    /// Returns the subscript that selects the record's `word` in its element.
    fn format_subscript(&self, word: usize) -> String {
        match self.words_per_element {
            1 => String::new(),
            word_count => format!("[{}]", word % word_count),
        }
    }

    fn load_element(&self, index: usize) -> String {
        let [low, high] = self.format_array_elements(index);
        // A shift by 32 is undefined, so it takes two steps.
        let value = match self.is_word_aligned() {
            true => low,
            false => format!("{low} >> $shift | {high} << 1 << 31 - $shift"),
        };
        format!("    highp {} $element{index} = {value};\n", self.element_type())
    }

    /// Returns an expression for the record's `word`, valid after [`Self::load_element`].
    fn format_loaded_word(&self, word: usize) -> String {
        format!("$element{}{}", word / self.words_per_element, self.format_subscript(word))
    }

    /// Stores `words`, which are those of the record's element `index` that hold a field.
    fn store_element(&self, index: usize, words: &[EncodedWord]) -> String {
        let covers_element =
            words.len() == self.words_per_element && words.iter().all(|word| word.mask == u32::MAX);
        if !covers_element || !self.is_word_aligned() {
            return words.iter().map(|word| self.store_word(word)).collect();
        }
        let [element, _] = self.format_array_elements(index);
        let values =
            Vec::from_iter(words.iter().map(EncodedWord::to_expression)).join(",\n        ");
        format!("    {element} = {}(\n        {values});\n", self.element_type())
    }

    /// Stores one word, and keeps the bits of skipped fields and of neighbouring records.
    fn store_word(&self, encoded: &EncodedWord) -> String {
        let (word, value, mask) = (encoded.index, encoded.to_expression(), encoded.mask);
        let [low, high] = (self.format_array_elements(word / self.words_per_element))
            .map(|element| element + &self.format_subscript(word));
        // Another invocation may be storing the neighbour that shares the word.
        let store_atomically = |target: &str, shift: &str| {
            format!(
                "    atomicAnd({target}, ~({mask}u {shift}));\n    atomicOr({target}, $word{word} {shift});\n"
            )
        };
        match (self.is_word_aligned(), !mask) {
            (true, 0) => format!("    {low} = {value};\n"),
            (true, kept_bits) => format!("    {low} = {low} & {kept_bits}u | {value};\n"),
            (false, _) => format!(
                "    highp uint $word{word} = {value};\n{}{}",
                store_atomically(&low, "<< $shift"),
                store_atomically(&high, ">> 1 >> 31 - $shift"),
            ),
        }
    }
}
