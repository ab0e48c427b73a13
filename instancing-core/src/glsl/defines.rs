//! Macros that are defined from Rust.

use std::borrow::Cow;

use super::ordered_map::{OrderedMap, OrderedSet};
use super::preprocess::{format_excerpt, is_generated_name, is_single_line};
use crate::error::{Error, error};
use crate::layout::identifier::is_identifier;

/// The value of a define: a number, a `bool`, or one line of text.
pub trait DefineValue {
    /// Returns the value as GLSL, or `None` if GLSL cannot represent it, such as an infinite float.
    fn to_glsl(&self) -> Option<String>;
}

macro_rules! impl_define_value {
    ($($($ty:ty),* => |$value:ident| $glsl:expr;)*) => {$($(
        impl DefineValue for $ty {
            fn to_glsl(&self) -> Option<String> {
                let $value = self;
                $glsl
            }
        }
    )*)*};
}

impl_define_value! {
    bool, str, String, Cow<'_, str>, i8, i16, u8, u16 => |value| Some(value.to_string());
    // Unlike `Display`, this format keeps the decimal point of `1.0`.
    f32, f64 => |value| value.is_finite().then(|| format!("{value:?}"));
    i32, i64, isize, u32, u64, usize => |value| format_integer(*value as i128);
}

impl<T: DefineValue + ?Sized> DefineValue for &T {
    fn to_glsl(&self) -> Option<String> {
        T::to_glsl(self)
    }
}

/// Prefers `int` to `uint`, because ES does not convert between them implicitly.
fn format_integer(value: i128) -> Option<String> {
    let signed = i32::try_from(value).map(|value| value.to_string());
    signed.or_else(|_| u32::try_from(value).map(|value| format!("{value}u"))).ok()
}

/// The result of [`DefineValue::to_glsl`] for each name.
pub(super) type Defines = OrderedMap<String, Option<String>>;

/// Returns a `#define` line for each name in `layers`, with its value in the first layer that has it.
pub(super) fn format_defines(layers: &[&Defines]) -> Result<String, Error> {
    let mut names = OrderedSet::default();
    let mut lines = Vec::new();
    for defines in layers {
        for (name, value) in defines.iter() {
            if names.insert(name.clone()) {
                lines.push(format_define(name, value.as_deref()).map_err(|reason| {
                    error!(Shader, "cannot define {:?}: {reason}", format_excerpt(name, 0))
                })?);
            }
        }
    }
    // The text must not depend on the order of the calls, which may iterate over a hash map.
    lines.sort();
    Ok(lines.concat())
}

fn format_define(name: &str, value: Option<&str>) -> Result<String, &'static str> {
    if !is_identifier(name) {
        return Err(
            "the name must be an identifier: use letters, digits and `_`, with no digit first",
        );
    }
    if name.starts_with("GL_")
        || matches!(name, "defined" | "__LINE__" | "__FILE__" | "__VERSION__")
    {
        return Err("GLSL reserves that name: choose another");
    }
    if is_generated_name(name) {
        return Err("generated code reserves that prefix: choose another name");
    }
    let value =
        value.ok_or("GLSL has no such number: give a finite float, or an integer of 32 bits")?;
    let directive = format!("#define {name} {value}");
    if !is_single_line(&directive) {
        return Err(
            "the value must be one line, with no open comment or final backslash: put longer text in a header",
        );
    }
    Ok(directive + "\n")
}
