//! GLSL versions and shader stages.

use std::fmt;

use super::lexer::{split_arguments, split_word, tokenize};
use super::translation_unit::Line;

/// In pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
}

impl Stage {
    pub(in crate::glsl) fn min_version(self) -> MinVersion {
        match self {
            Self::Vertex | Self::Fragment => MinVersion::BASELINE,
            Self::TessControl | Self::TessEvaluation => MinVersion { desktop: 400, es: 320 },
            Self::Geometry => MinVersion { desktop: 330, es: 320 },
            Self::Compute => MinVersion { desktop: 430, es: 310 },
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertex => "vertex",
            Self::TessControl => "tessellation control",
            Self::TessEvaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        })
    }
}

/// The lowest GLSL versions in which something compiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MinVersion {
    pub(crate) desktop: u32,
    pub(crate) es: u32,
}

impl MinVersion {
    /// What every supported context compiles.
    pub(crate) const BASELINE: Self = Self { desktop: 330, es: 300 };
    /// A generated header states its version in this pragma, which expansion keeps and other tools
    /// ignore.
    const PRAGMA: &str = "instancing_min_version";

    pub(crate) fn max(self, other: Self) -> Self {
        Self { desktop: self.desktop.max(other.desktop), es: self.es.max(other.es) }
    }

    /// Returns the pragma's line, which is empty for the baseline.
    pub(crate) fn to_pragma(self) -> String {
        if self == Self::BASELINE {
            return String::new();
        }
        format!("#pragma {} {} {}\n", Self::PRAGMA, self.desktop, self.es)
    }

    pub(super) fn from_pragma(line: &Line) -> Option<Self> {
        let [desktop, es] = line.parse_pragma(Self::PRAGMA)?[..] else { return None };
        Some(Self { desktop: desktop.parse().ok()?, es: es.parse().ok()? })
    }

    pub(crate) fn to_version(self, is_es: bool) -> Version {
        Version::new(if is_es { self.es } else { self.desktop }, is_es)
    }
}

/// The argument of a `#version` directive.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Version(String);

impl Version {
    pub(crate) fn new(number: u32, is_es: bool) -> Self {
        Self(format!("{number} {}", if is_es { "es" } else { "core" }))
    }

    pub(super) fn parse(argument: &str) -> Self {
        Self(split_arguments(argument).join(" "))
    }

    pub(crate) fn number(&self) -> u32 {
        split_word(&self.0).0.parse().unwrap_or(0)
    }

    pub(crate) fn is_es(&self) -> bool {
        self.0.ends_with("es") || self.number() == 100
    }

    /// Whether `other` is this version, or an earlier one of the same language.
    pub(crate) fn supports(&self, other: &Self) -> bool {
        self.is_es() == other.is_es() && self.number() >= other.number()
    }

    pub(crate) fn supports_min_version(&self, required: MinVersion) -> bool {
        self.supports(&required.to_version(self.is_es()))
    }

    /// Returns 1 before desktop GLSL 330, where the line after `#line 7` has the number 8.
    pub(super) fn line_bias(&self) -> usize {
        usize::from(!self.is_es() && self.number() < 330)
    }

    /// Returns one line that makes `highp` the default for each type of this GLSL ES version. Many
    /// types have no default precision otherwise.
    pub(crate) fn format_precision_statements(&self) -> String {
        // The version that adds them; single types; types that also have `i` and `u` forms.
        const TYPES: [(u32, &str, &str); 4] = [
            (100, "float int sampler2D samplerCube", ""),
            (
                300,
                "sampler2DShadow samplerCubeShadow sampler2DArrayShadow",
                "sampler2D sampler3D samplerCube sampler2DArray",
            ),
            (310, "", "sampler2DMS image2D image3D imageCube image2DArray"),
            (
                320,
                "samplerCubeArrayShadow",
                "samplerBuffer samplerCubeArray sampler2DMSArray imageBuffer imageCubeArray",
            ),
        ];
        let mut statements = String::new();
        for &(first_version, single, generic) in &TYPES {
            if first_version > self.number() {
                break;
            }
            for (prefix, types) in &[("", single), ("", generic), ("i", generic), ("u", generic)] {
                for ty in tokenize(types) {
                    statements += &format!("precision highp {prefix}{ty}; ");
                }
            }
        }
        statements + "\n"
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
