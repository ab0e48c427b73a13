//! The rules for names in GLSL 330 to 460 and GLSL ES 300 to 320.
//!
//! `declare_identifier_module!` compiles this file into `instancing-core` too, which calls it during
//! constant evaluation. It may therefore use only `core` and `const fn`s.

use core::cmp::Ordering;

/// The maximum length of an identifier in GLSL ES.
pub(crate) const MAX_NAME_LEN: usize = 1024;

/// Where the shader declares a name.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Global,
    /// In a struct, or in a block that has an instance name.
    Member,
}

/// Checks that a shader may declare `name` in `scope`. The error is the reason why it may not.
pub(crate) const fn check_identifier(name: &str, scope: Scope) -> Result<(), &'static str> {
    // Compilers parse `.length` as the array method, even after a struct.
    let can_hide_function = matches!(scope, Scope::Global) || matches!(name.as_bytes(), b"length");
    if contains_word(KEYWORDS, name) {
        Err("GLSL reserves that word")
    } else if can_hide_function && is_builtin_function(name) {
        Err("that is the name of a built-in GLSL function")
    } else if matches!(name.as_bytes(), b"main") {
        Err("that is the name of the shader's entry point")
    } else {
        check_spelling(name)
    }
}

/// The rules that also apply to the start of a name: its characters, reserved prefixes and length.
pub(crate) const fn check_spelling(name: &str) -> Result<(), &'static str> {
    let mut bytes = name.as_bytes();
    if !is_identifier(name) {
        return Err(
            "a GLSL name consists of ASCII letters, digits and `_`, and does not start with a digit",
        );
    }
    if starts_with_any(bytes, &[b"gl_", b"GL_", b"webgl_", b"_webgl_"]) {
        return Err("GLSL reserves names that start with `gl_`, `GL_`, `webgl_` or `_webgl_`");
    }
    if starts_with_any(bytes, &[b"instancing_private_"]) {
        return Err("generated GLSL reserves names that start with `instancing_private_`");
    }
    while let [first, rest @ ..] = bytes {
        if let (b'_', [b'_', ..]) = (*first, rest) {
            return Err("GLSL reserves names that contain `__`");
        }
        bytes = rest;
    }
    if name.len() > MAX_NAME_LEN { Err("a GLSL name has at most 1024 characters") } else { Ok(()) }
}

/// Whether `name` is one identifier token, which may be a reserved one.
pub(crate) const fn is_identifier(name: &str) -> bool {
    let mut bytes = name.as_bytes();
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', rest @ ..] = bytes {
        bytes = rest;
    }
    bytes.is_empty() && !matches!(name.as_bytes(), [] | [b'0'..=b'9', ..])
}

pub(crate) const fn is_builtin_function(name: &str) -> bool {
    contains_word(FUNCTIONS, name)
}

/// A binary search of `sorted_words`, which are in byte order.
pub(crate) const fn contains_word(sorted_words: &[&str], word: &str) -> bool {
    let (mut start, mut end) = (0, sorted_words.len());
    while start < end {
        let middle = start.midpoint(end);
        match compare_bytes(word.as_bytes(), sorted_words[middle].as_bytes()) {
            Ordering::Less => end = middle,
            Ordering::Equal => return true,
            Ordering::Greater => start = middle + 1,
        }
    }
    false
}

const fn starts_with_any(bytes: &[u8], mut prefixes: &[&[u8]]) -> bool {
    while let [prefix, rest @ ..] = prefixes {
        if let Some((start, _)) = bytes.split_at_checked(prefix.len())
            && compare_bytes(start, prefix).is_eq()
        {
            return true;
        }
        prefixes = rest;
    }
    false
}

const fn compare_bytes(mut left: &[u8], mut right: &[u8]) -> Ordering {
    loop {
        match (left, right) {
            ([a, left_rest @ ..], [b, right_rest @ ..]) if *a == *b => {
                (left, right) = (left_rest, right_rest);
            }
            ([a, ..], [b, ..]) if *a < *b => return Ordering::Less,
            ([], [_, ..]) => return Ordering::Less,
            ([], []) => return Ordering::Equal,
            _ => return Ordering::Greater,
        }
    }
}

/// The keywords and reserved words, in byte order.
#[rustfmt::skip]
pub(crate) const KEYWORDS: &[&str] = &[
    "active", "asm", "atomic_uint", "attribute", "bool", "break", "buffer", "bvec2", "bvec3",
    "bvec4", "case", "cast", "centroid", "class", "coherent", "common", "const", "continue",
    "default", "discard", "dmat2", "dmat2x2", "dmat2x3", "dmat2x4", "dmat3", "dmat3x2", "dmat3x3",
    "dmat3x4", "dmat4", "dmat4x2", "dmat4x3", "dmat4x4", "do", "double", "dvec2", "dvec3", "dvec4",
    "else", "enum", "extern", "external", "false", "filter", "fixed", "flat", "float", "for",
    "fvec2", "fvec3", "fvec4", "goto", "half", "highp", "hvec2", "hvec3", "hvec4", "if", "iimage1D",
    "iimage1DArray", "iimage2D", "iimage2DArray", "iimage2DMS", "iimage2DMSArray", "iimage2DRect",
    "iimage3D", "iimageBuffer", "iimageCube", "iimageCubeArray", "image1D", "image1DArray",
    "image1DArrayShadow", "image1DShadow", "image2D", "image2DArray", "image2DArrayShadow",
    "image2DMS", "image2DMSArray", "image2DRect", "image2DShadow", "image3D", "imageBuffer",
    "imageCube", "imageCubeArray", "in", "inline", "inout", "input", "int", "interface",
    "invariant", "isampler1D", "isampler1DArray", "isampler2D", "isampler2DArray", "isampler2DMS",
    "isampler2DMSArray", "isampler2DRect", "isampler3D", "isamplerBuffer", "isamplerCube",
    "isamplerCubeArray", "ivec2", "ivec3", "ivec4", "layout", "long", "lowp", "mat2", "mat2x2",
    "mat2x3", "mat2x4", "mat3", "mat3x2", "mat3x3", "mat3x4", "mat4", "mat4x2", "mat4x3", "mat4x4",
    "mediump", "namespace", "noinline", "noperspective", "out", "output", "packed", "partition",
    "patch", "precise", "precision", "public", "readonly", "resource", "restrict", "return",
    "row_major", "sample", "sampler1D", "sampler1DArray", "sampler1DArrayShadow", "sampler1DShadow",
    "sampler2D", "sampler2DArray", "sampler2DArrayShadow", "sampler2DMS", "sampler2DMSArray",
    "sampler2DRect", "sampler2DRectShadow", "sampler2DShadow", "sampler3D", "sampler3DRect",
    "samplerBuffer", "samplerCube", "samplerCubeArray", "samplerCubeArrayShadow",
    "samplerCubeShadow", "shared", "short", "sizeof", "smooth", "static", "struct", "subroutine",
    "superp", "switch", "template", "this", "true", "typedef", "uimage1D", "uimage1DArray",
    "uimage2D", "uimage2DArray", "uimage2DMS", "uimage2DMSArray", "uimage2DRect", "uimage3D",
    "uimageBuffer", "uimageCube", "uimageCubeArray", "uint", "uniform", "union", "unsigned",
    "usampler1D", "usampler1DArray", "usampler2D", "usampler2DArray", "usampler2DMS",
    "usampler2DMSArray", "usampler2DRect", "usampler3D", "usamplerBuffer", "usamplerCube",
    "usamplerCubeArray", "using", "uvec2", "uvec3", "uvec4", "varying", "vec2", "vec3", "vec4",
    "void", "volatile", "while", "writeonly",
];

/// The built-in functions that a vertex shader can call, in byte order. A global variable of such a
/// name is an error in ES, and hides the function in desktop GL.
#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[&str] = &[
    "abs", "acos", "acosh", "all", "allInvocations", "allInvocationsEqual", "any", "anyInvocation",
    "asin", "asinh", "atan", "atanh", "atomicAdd", "atomicAnd", "atomicCompSwap", "atomicCounter",
    "atomicCounterAdd", "atomicCounterAnd", "atomicCounterCompSwap", "atomicCounterDecrement",
    "atomicCounterExchange", "atomicCounterIncrement", "atomicCounterMax", "atomicCounterMin",
    "atomicCounterOr", "atomicCounterSubtract", "atomicCounterXor", "atomicExchange", "atomicMax",
    "atomicMin", "atomicOr", "atomicXor", "bitCount", "bitfieldExtract", "bitfieldInsert",
    "bitfieldReverse", "ceil", "clamp", "cos", "cosh", "cross", "degrees", "determinant",
    "distance", "dot", "equal", "exp", "exp2", "faceforward", "findLSB", "findMSB",
    "floatBitsToInt", "floatBitsToUint", "floor", "fma", "fract", "frexp", "greaterThan",
    "greaterThanEqual", "imageAtomicAdd", "imageAtomicAnd", "imageAtomicCompSwap",
    "imageAtomicExchange", "imageAtomicMax", "imageAtomicMin", "imageAtomicOr", "imageAtomicXor",
    "imageLoad", "imageSamples", "imageSize", "imageStore", "imulExtended", "intBitsToFloat",
    "inverse", "inversesqrt", "isinf", "isnan", "ldexp", "length", "lessThan", "lessThanEqual",
    "log", "log2", "matrixCompMult", "max", "memoryBarrier", "memoryBarrierAtomicCounter",
    "memoryBarrierBuffer", "memoryBarrierImage", "min", "mix", "mod", "modf", "noise1", "noise2",
    "noise3", "noise4", "normalize", "not", "notEqual", "outerProduct", "packDouble2x32",
    "packHalf2x16", "packSnorm2x16", "packSnorm4x8", "packUnorm2x16", "packUnorm4x8", "pow",
    "radians", "reflect", "refract", "round", "roundEven", "shadow1D", "shadow1DLod",
    "shadow1DProj", "shadow1DProjLod", "shadow2D", "shadow2DLod", "shadow2DProj", "shadow2DProjLod",
    "sign", "sin", "sinh", "smoothstep", "sqrt", "step", "tan", "tanh", "texelFetch",
    "texelFetchOffset", "texture", "texture1D", "texture1DLod", "texture1DProj", "texture1DProjLod",
    "texture2D", "texture2DLod", "texture2DProj", "texture2DProjLod", "texture3D", "texture3DLod",
    "texture3DProj", "texture3DProjLod", "textureCube", "textureCubeLod", "textureGather",
    "textureGatherOffset", "textureGatherOffsets", "textureGrad", "textureGradOffset", "textureLod",
    "textureLodOffset", "textureOffset", "textureProj", "textureProjGrad", "textureProjGradOffset",
    "textureProjLod", "textureProjLodOffset", "textureProjOffset", "textureQueryLevels",
    "textureSamples", "textureSize", "transpose", "trunc", "uaddCarry", "uintBitsToFloat",
    "umulExtended", "unpackDouble2x32", "unpackHalf2x16", "unpackSnorm2x16", "unpackSnorm4x8",
    "unpackUnorm2x16", "unpackUnorm4x8", "usubBorrow",
];
