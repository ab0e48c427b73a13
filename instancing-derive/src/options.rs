//! The options of both derives. One table drives parsing, storage and the conflict checks.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, LitInt, LitStr, Meta, Path, Token, Type};

use crate::errors::Errors;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Derive {
    VertexLayout,
    UniformBlock,
}

/// The item that an attribute is on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Struct,
    Field,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// `#[name]` or `#[name(value)]`.
    Standalone,
    /// `#[layout(name)]`, `#[layout(name = value)]` or `#[layout(name(values))]`.
    InLayout,
}

#[derive(Clone, Copy)]
enum ValueType {
    Flag,
    Integer,
    PositiveInteger,
    String,
    Type,
    Path,
    PathList,
}

/// One row of the option table.
struct OptionSpec {
    key: Key,
    name: &'static str,
    position: Position,
    value_type: ValueType,
    layout_targets: &'static [Target],
    block_targets: &'static [Target],
    example: &'static str,
    /// The options that may not be on the same item, and the help text of that error.
    excludes: &'static [(&'static [Key], &'static str)],
    /// The options that a field with this option must have too, and the help text of that error.
    requires: &'static [(Key, &'static str)],
}

macro_rules! define_options {
    ($(
        $key:ident $name:literal $position:ident $value_type:ident
        [$($layout_target:ident)*] [$($block_target:ident)*] $example:literal
        $(excludes [$($excluded:ident)*] $exclusion_help:literal)?
        $(requires $required:ident $requirement_help:literal)?;
    )*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(crate) enum Key { $($key),* }

        const OPTIONS: &[OptionSpec] = &[$(OptionSpec {
            key: Key::$key,
            name: $name,
            position: Position::$position,
            value_type: ValueType::$value_type,
            layout_targets: &[$(Target::$layout_target),*],
            block_targets: &[$(Target::$block_target),*],
            example: $example,
            excludes: &[$((&[$(Key::$excluded),*], $exclusion_help))?],
            requires: &[$((Key::$required, $requirement_help))?],
        }),*];
    };
}

// If several options exclude another, the error names the first of them in this table.
define_options! {
    // key       name            position   value           VertexLayout   UniformBlock   example
    Skip         "skip"          InLayout   Flag            [Field]        [Field]        "#[layout(skip)]"
        excludes [Flatten Location Normalized Scaled Bgra Join Rename As Array Prefix]
        "the shader does not see a skipped field; remove one of the two options";
    Flatten      "flatten"       InLayout   Flag            [Field]        []             "#[layout(flatten)]"
        excludes [Normalized Scaled Bgra Join Rename As]
        "move that option to the fields of the nested struct";
    PerInstance  "per_instance"  Standalone Flag            [Struct Field] []             "#[per_instance]"
        excludes [Divisor]
        "`#[per_instance]` means `#[divisor(1)]`; keep one of them";
    Divisor      "divisor"       Standalone Integer         [Struct Field] []             "#[divisor(4)]";
    Location     "location"      Standalone Integer         [Field]        []             "#[location(2)]";
    Normalized   "normalized"    Standalone Flag            [Field]        []             "#[normalized]"
        excludes [Scaled]
        "`normalized` converts to 0..1 or -1..1, and `scaled` to floats of the same value; keep one of them";
    Scaled       "scaled"        InLayout   Flag            [Field]        []             "#[layout(scaled)]";
    Bgra         "bgra"          InLayout   Flag            [Field]        []             "#[layout(bgra)]"
        requires Normalized
        "GL reads BGRA only as normalized values; add `#[normalized]`";
    Join         "join"          InLayout   String          [Field]        []             "#[layout(join = \"position\")]"
        excludes [Rename]
        "`join` already names the input; remove `rename`";
    Rename       "rename"        InLayout   String          [Field]        [Field]        "#[layout(rename = \"aPos\")]";
    As           "as"            InLayout   Type            [Field]        [Field]        "#[layout(as = [f32; 3])]";
    Array        "array"         InLayout   Flag            []             [Field]        "#[layout(array)]";
    Prefix       "prefix"        InLayout   String          [Struct Field] [Struct]       "#[layout(prefix = \"a_\")]"
        requires Flatten
        "add `flatten` to prefix the inputs of a nested record, or move `prefix` to the struct";
    MaxLocations "max_locations" InLayout   PositiveInteger [Struct]       []             "#[layout(max_locations = 32)]";
    Fetch        "fetch"         InLayout   Flag            [Struct]       []             "#[layout(fetch)]";
    Derive       "derive"        InLayout   PathList        [Struct]       []             "#[layout(derive(Debug, Default))]";
    Crate        "crate"         InLayout   Path            [Struct]       [Struct]       "#[layout(crate = path::to::instancing_core)]";
}

impl OptionSpec {
    fn get_targets(&self, derive: Derive) -> &'static [Target] {
        match derive {
            Derive::VertexLayout => self.layout_targets,
            Derive::UniformBlock => self.block_targets,
        }
    }
}

fn get_spec(key: Key) -> &'static OptionSpec {
    &OPTIONS[key as usize]
}

enum Value {
    Flag,
    Integer(u32),
    String(String),
    Type(Box<Type>),
    Paths(Vec<Path>),
}

/// An option as it was given.
struct Entry {
    key: Key,
    value: Value,
    /// The tokens that an error about this option underlines.
    syntax: TokenStream,
}

/// The options of one struct or field, each at most once.
pub(crate) struct Options(Vec<Entry>);

impl Options {
    /// Parses the attributes of the item that `subject` names, and reports their conflicts.
    pub(crate) fn parse(
        attributes: &[Attribute],
        derive: Derive,
        target: Target,
        subject: &str,
        errors: &mut Errors,
    ) -> Self {
        let mut parser =
            OptionParser { options: Self(Vec::new()), derive, target, subject, errors };
        for attribute in attributes {
            parser.parse_attribute(attribute);
        }
        parser.check_conflicts();
        parser.options
    }

    fn get_entry(&self, key: Key) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.key == key)
    }

    pub(crate) fn contains(&self, key: Key) -> bool {
        self.get_entry(key).is_some()
    }

    pub(crate) fn get_syntax(&self, key: Key) -> Option<&TokenStream> {
        Some(&self.get_entry(key)?.syntax)
    }

    pub(crate) fn get_integer(&self, key: Key) -> Option<u32> {
        let Value::Integer(integer) = self.get_entry(key)?.value else { return None };
        Some(integer)
    }

    pub(crate) fn get_string(&self, key: Key) -> Option<&str> {
        let Value::String(string) = &self.get_entry(key)?.value else { return None };
        Some(string)
    }

    pub(crate) fn get_type(&self, key: Key) -> Option<&Type> {
        let Value::Type(ty) = &self.get_entry(key)?.value else { return None };
        Some(ty)
    }

    pub(crate) fn get_paths(&self, key: Key) -> &[Path] {
        match self.get_entry(key) {
            Some(Entry { value: Value::Paths(paths), .. }) => paths,
            _ => &[],
        }
    }

    /// The value of `#[per_instance]` or `#[divisor(n)]`.
    pub(crate) fn get_divisor(&self) -> Option<u32> {
        if self.contains(Key::PerInstance) { Some(1) } else { self.get_integer(Key::Divisor) }
    }
}

/// The tokens after an option's name.
enum Argument {
    None,
    Value(TokenStream),
    List(TokenStream),
    Malformed,
}

impl ValueType {
    /// Returns `None` if `argument` is malformed.
    fn parse_value(self, argument: Argument) -> Option<Value> {
        Some(match (self, argument) {
            (Self::Flag, Argument::None) => Value::Flag,
            (Self::Integer | Self::PositiveInteger, Argument::Value(tokens)) => {
                match (self, syn::parse2::<LitInt>(tokens).ok()?.base10_parse().ok()?) {
                    (Self::PositiveInteger, 0) => return None,
                    (_, integer) => Value::Integer(integer),
                }
            }
            (Self::String, Argument::Value(tokens)) => {
                Value::String(syn::parse2::<LitStr>(tokens).ok()?.value())
            }
            (Self::Type, Argument::Value(tokens)) => {
                Value::Type(Box::new(Type::parse.parse2(tokens).ok()?))
            }
            (Self::Path, Argument::Value(tokens)) => {
                Value::Paths(vec![Path::parse_mod_style.parse2(tokens).ok()?])
            }
            (Self::PathList, Argument::List(tokens)) => {
                let parse_list = |input: ParseStream<'_>| {
                    input.parse_terminated(Path::parse_mod_style, Token![,])
                };
                Value::Paths(parse_list.parse2(tokens).ok()?.into_iter().collect())
            }
            _ => return None,
        })
    }

    /// The valid range, as the end of an error message.
    fn describe_range(self) -> &'static str {
        match self {
            Self::Integer => ", with a literal from 0 to 4294967295",
            Self::PositiveInteger => ", with a literal of at least 1",
            _ => "",
        }
    }
}

struct OptionParser<'a> {
    options: Options,
    derive: Derive,
    target: Target,
    subject: &'a str,
    errors: &'a mut Errors,
}

impl OptionParser<'_> {
    fn find_spec(&self, name: &str) -> Option<&'static OptionSpec> {
        OPTIONS.iter().find(|spec| spec.name == name && !spec.get_targets(self.derive).is_empty())
    }

    fn parse_attribute(&mut self, attribute: &Attribute) {
        let Some(name) = attribute.path().get_ident().map(ToString::to_string) else { return };
        if name == "layout" {
            self.parse_layout_list(attribute);
        } else if let Some(spec) = self.find_spec(&name)
            && spec.position == Position::Standalone
        {
            let argument = match &attribute.meta {
                Meta::Path(_) => Argument::None,
                Meta::List(list) => Argument::Value(list.tokens.clone()),
                Meta::NameValue(_) => Argument::Malformed,
            };
            self.add_option(spec, Position::Standalone, argument, attribute.to_token_stream());
        }
    }

    fn parse_layout_list(&mut self, attribute: &Attribute) {
        let items = attribute.parse_args_with(|input: ParseStream<'_>| {
            input.parse_terminated(parse_item, Token![,])
        });
        let items: Vec<_> = items.into_iter().flatten().filter(|item| !item.is_empty()).collect();
        if items.is_empty() {
            let message =
                format!("has a `#[layout]` with no option; expected {}", self.list_names());
            self.errors.add(attribute, self.subject, &message);
        }
        for tokens in items {
            let argument = match &tokens[1..] {
                [] => Argument::None,
                [TokenTree::Punct(punct), rest @ ..] if punct.as_char() == '=' => {
                    Argument::Value(rest.iter().cloned().collect())
                }
                [TokenTree::Group(group)] => Argument::List(group.stream()),
                _ => Argument::Malformed,
            };
            let name = tokens[0].to_string();
            let syntax = tokens.into_iter().collect();
            if let Some(spec) = self.find_spec(&name) {
                self.add_option(spec, Position::InLayout, argument, syntax);
            } else {
                let message =
                    format!("has the unknown option `{name}`; expected {}", self.list_names());
                self.errors.add(&syntax, self.subject, &message);
            }
        }
    }

    /// The options that `#[layout(..)]` accepts on this item, for an error message.
    fn list_names(&self) -> String {
        let specs = OPTIONS.iter().filter(|spec| {
            spec.position == Position::InLayout
                && spec.get_targets(self.derive).contains(&self.target)
        });
        let names: Vec<_> = specs.map(|spec| spec.name).collect();
        format!("one of `{}`", names.join("`, `"))
    }

    fn add_option(
        &mut self,
        spec: &OptionSpec,
        position: Position,
        argument: Argument,
        syntax: TokenStream,
    ) {
        let OptionSpec { key, name, example, value_type, .. } = *spec;
        let is_valid_target = spec.get_targets(self.derive).contains(&self.target);
        let is_duplicate = self.options.contains(key);
        let value = value_type.parse_value(argument);
        let message = if !is_valid_target {
            let other = if self.target == Target::Field { "the struct" } else { "a field" };
            Some(format!("cannot have `{name}`\nhelp: put `{example}` on {other}"))
        } else if position == Position::InLayout && spec.position == Position::Standalone {
            Some(format!(
                "has `{name}` inside `#[layout(..)]`; expected a separate attribute, like `{example}`"
            ))
        } else if is_duplicate {
            Some(format!("has `{name}` twice\nhelp: remove one"))
        } else if value.is_none() {
            let range = value_type.describe_range();
            Some(format!("has a malformed `{name}`; expected the form `{example}`{range}"))
        } else {
            None
        };
        if let Some(message) = message {
            self.errors.add(&syntax, self.subject, &message);
        }
        if let Some(value) = value.or_else(|| recover_value(key, &syntax))
            && is_valid_target
            && !is_duplicate
        {
            self.options.0.push(Entry { key, value, syntax });
        }
    }

    fn check_conflicts(&mut self) {
        for Entry { key, syntax, .. } in &self.options.0 {
            if let Some(message) = self.find_conflict(get_spec(*key)) {
                self.errors.add(syntax, self.subject, &message);
            }
        }
    }

    /// The error message for `spec`, if another option excludes it or a required one is missing.
    fn find_conflict(&self, spec: &OptionSpec) -> Option<String> {
        let name = spec.name;
        for other in OPTIONS.iter().filter(|other| self.options.contains(other.key)) {
            for (excluded_keys, help) in other.excludes {
                if excluded_keys.contains(&spec.key) {
                    return Some(format!(
                        "cannot have `{name}` with `{}`\nhelp: {help}",
                        other.name
                    ));
                }
            }
        }
        let is_missing = |key| self.target == Target::Field && !self.options.contains(key);
        let (required, help) = spec.requires.iter().find(|(key, _)| is_missing(*key))?;
        Some(format!("cannot have `{name}` without `{}`\nhelp: {help}", get_spec(*required).name))
    }
}

/// The probable value of a malformed divisor. The divisor is part of a generated record's name, so
/// this avoids an error at each use of that record.
fn recover_value(key: Key, syntax: &TokenStream) -> Option<Value> {
    match key {
        Key::PerInstance => Some(Value::Flag),
        Key::Divisor => {
            let mut digits = syntax.to_string();
            digits.retain(|character| character.is_ascii_digit());
            Some(Value::Integer(digits.parse().unwrap_or(1)))
        }
        _ => None,
    }
}

/// Parses the tokens up to the next comma that is outside angle brackets.
fn parse_item(input: ParseStream<'_>) -> syn::Result<Vec<TokenTree>> {
    let mut tokens = Vec::new();
    let mut depth = 0;
    while !input.is_empty() && (depth > 0 || !input.peek(Token![,])) {
        let token = input.parse()?;
        if let TokenTree::Punct(punct) = &token {
            depth += i32::from(punct.as_char() == '<') - i32::from(punct.as_char() == '>');
        }
        tokens.push(token);
    }
    Ok(tokens)
}
