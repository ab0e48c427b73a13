//! What a program's text declares, for the facts that GL does not report on every context.
//!
//! It covers the declarations of every `#if` branch. A number is known only if it is a literal, or
//! one macro or constant that is a literal, and only if all declarations agree on it.

mod buffer_layout;
mod declarations;
mod resource;
mod scanner;

use std::ops::Range;

pub(crate) use buffer_layout::BufferVariable;
pub(crate) use declarations::Aggregate;
pub(super) use declarations::{Declarations, StorageQualifier};
pub(crate) use resource::{Resource, ResourceKind, check_distinct_names};

use self::declarations::Variable;
use super::ordered_map::OrderedMap;
use super::preprocess::{Line, Stage, TranslationUnit, is_generated_name, split_word, tokenize};

/// The declarations of each name, in all stages and branches.
type VariableIndex = OrderedMap<String, Vec<Variable>>;

/// What a linked program keeps of its text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reflection {
    /// In order of inclusion. Headers in different branches may declare the same name.
    pub(crate) resources: Vec<IncludedResource>,
    /// The `buffer` blocks that the user declared, by name and in source order.
    pub(crate) buffer_blocks: OrderedMap<String, BufferBlock>,
    /// Indexed by [`Builtin`].
    pub(super) is_builtin_used: [bool; Builtin::ALL.len()],
    /// The work group size of a compute shader.
    pub(crate) local_size: Option<[u32; 3]>,
    /// Each definition in each stage, so a name may repeat here and in `uniform_blocks`.
    pub(crate) structs: Vec<Aggregate>,
    pub(crate) uniform_blocks: Vec<Aggregate>,
    stages: Vec<StageScope>,
    vertex_inputs: VariableIndex,
    /// The uniforms that are outside any block.
    uniforms: VariableIndex,
    /// By the name of the struct.
    struct_members: OrderedMap<String, VariableIndex>,
}

/// A `buffer` block's layout depends on the structs of its own stage.
#[derive(Clone, Debug)]
struct StageScope {
    stage: Stage,
    buffer_blocks: Vec<Aggregate>,
    /// A range of [`Reflection::structs`].
    structs: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct IncludedResource {
    pub(crate) resource: Resource,
    pub(crate) stages: Vec<Stage>,
    /// Whether every inclusion of its header is under an `#if`.
    pub(crate) is_conditional: bool,
}

/// What all declarations of one `buffer` block have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferBlock {
    pub(crate) is_readonly: bool,
    /// It is `Some(0)` with no `binding` qualifier, and `None` if the value is unknown.
    pub(crate) binding: Option<u32>,
    /// Whether a stage may use it: its instance name, or a member's name, occurs elsewhere.
    pub(crate) is_referenced: bool,
}

/// A built-in variable whose use changes how the runtime draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Builtin {
    BaseInstance,
    BaseVertex,
    DrawId,
    /// It counts only in the last stage before the fragment shader.
    PointSize,
}

impl Builtin {
    pub(super) const ALL: [Self; 4] =
        [Self::BaseInstance, Self::BaseVertex, Self::DrawId, Self::PointSize];

    pub(super) fn is_used_on(self, line: &Line) -> bool {
        let name = match self {
            Self::BaseInstance => "gl_BaseInstance",
            Self::BaseVertex => "gl_BaseVertex",
            Self::DrawId => "gl_DrawID",
            Self::PointSize => "gl_PointSize",
        };
        if !line.text.contains(name) || !line.is_code_or_define() {
            return false;
        }
        let mut previous = "";
        for token in tokenize(&line.text) {
            // Neither a redeclaration nor a read of the previous stage's `gl_in[i].gl_PointSize` counts.
            if token.trim_suffix("ARB") == name && !matches!(previous, "float" | ".") {
                return true;
            }
            previous = token;
        }
        false
    }
}

impl Reflection {
    pub(super) fn new(units: &[(Stage, TranslationUnit)]) -> Self {
        let mut reflection = Self { resources: list_resources(units), ..Self::default() };
        for (stage, unit) in units {
            reflection.add_stage(*stage, Declarations::scan(unit));
        }
        for builtin in Builtin::ALL {
            let stage = reflection.find_builtin_stage(builtin);
            reflection.is_builtin_used[builtin as usize] = units.iter().any(|(other, unit)| {
                Some(*other) == stage && unit.lines.iter().any(|line| builtin.is_used_on(line))
            });
        }
        reflection
    }

    fn add_stage(&mut self, stage: Stage, mut declarations: Declarations) {
        let insert = |index: &mut VariableIndex, variable: &Variable| {
            index.get_or_insert(variable.name.clone(), Vec::new()).push(variable.clone());
        };
        for global in &declarations.globals {
            match (global.qualifiers.storage, stage) {
                (Some(StorageQualifier::Uniform), _) => insert(&mut self.uniforms, global),
                (Some(StorageQualifier::In), Stage::Vertex) => {
                    insert(&mut self.vertex_inputs, global)
                }
                _ => {}
            }
        }
        for Aggregate { name, members, .. } in &declarations.structs {
            let index = self.struct_members.get_or_insert(name.clone(), VariableIndex::default());
            members.iter().for_each(|member| insert(index, member));
        }
        if stage == Stage::Compute {
            self.local_size = find_common_value(&declarations.local_sizes, |size| *size);
        }
        let mut buffer_blocks = Vec::new();
        for block in declarations.blocks {
            if !block.is_buffer_block() {
                self.uniform_blocks.push(block);
            } else if !is_generated_name(&block.name) {
                let binding = block.qualifiers.binding;
                let first = BufferBlock { is_readonly: true, binding, is_referenced: false };
                let common = self.buffer_blocks.get_or_insert(block.name.clone(), first);
                common.is_readonly &= block.is_readonly();
                common.is_referenced |= block.is_referenced;
                common.binding.take_if(|common| Some(*common) != binding);
                buffer_blocks.push(block);
            }
        }
        let start = self.structs.len();
        self.structs.append(&mut declarations.structs);
        self.stages.push(StageScope { stage, buffer_blocks, structs: start..self.structs.len() });
    }

    /// Returns the one stage in which a use of `builtin` affects a draw.
    pub(super) fn find_builtin_stage(&self, builtin: Builtin) -> Option<Stage> {
        let last = if builtin == Builtin::PointSize { Stage::Geometry } else { Stage::Vertex };
        self.stages.iter().map(|scope| scope.stage).filter(|&stage| stage <= last).max()
    }

    pub(crate) fn uses_builtin(&self, builtin: Builtin) -> bool {
        self.is_builtin_used[builtin as usize]
    }

    pub(crate) fn has_stage(&self, stage: Stage) -> bool {
        self.stages.iter().any(|scope| scope.stage == stage)
    }

    /// Returns the declared length of a uniform array. `gl_name` is spelled as GL reports it, such
    /// as `weights` or `lights[2].cascades`.
    pub(crate) fn array_len(&self, gl_name: &str) -> Option<usize> {
        let mut parts = gl_name.split('.');
        let mut last_part = parts.next()?;
        let mut variables = self.uniforms.get(split_word(last_part).0)?;
        for part in parts {
            let type_name = find_common_value(variables, |variable| Some(&variable.type_name))?;
            variables = self.struct_members.get(&**type_name)?.get(split_word(part).0)?;
            last_part = part;
        }
        let dimension = last_part.matches('[').count();
        find_common_value(variables, |variable| *variable.array_lens.get(dimension)?)
            .filter(|&len| len > 0)
    }

    /// Returns the `component` qualifier of a vertex shader input, which defaults to 0.
    pub(crate) fn input_component(&self, input: &str) -> Option<usize> {
        find_common_value(self.vertex_inputs.get(input)?, |input| input.qualifiers.component)
    }

    /// Returns the `binding` qualifier of a uniform outside any block, which defaults to 0.
    pub(crate) fn uniform_binding(&self, name: &str) -> Option<u32> {
        find_common_value(self.uniforms.get(name)?, |uniform| uniform.qualifiers.binding)
    }

    /// Whether any struct has a member called `name`.
    pub(crate) fn has_struct_member(&self, name: &str) -> bool {
        self.struct_members.values().iter().any(|members| members.keys().contains(name))
    }

    /// Returns the variables of the `buffer` block `name`, if the text determines their layout.
    pub(crate) fn compute_buffer_layout(&self, name: &str) -> Option<Vec<BufferVariable>> {
        let mut layouts = Vec::new();
        for scope in &self.stages {
            let structs = buffer_layout::index_structs(&self.structs[scope.structs.clone()]);
            for block in &scope.buffer_blocks {
                if block.name == name {
                    layouts.push(buffer_layout::compute_layout(block, &structs));
                }
            }
        }
        find_common_value(&layouts, Option::as_ref).cloned()
    }
}

fn list_resources(units: &[(Stage, TranslationUnit)]) -> Vec<IncludedResource> {
    let mut included_by_pragma = OrderedMap::default();
    for (stage, unit) in units {
        for (resource, line) in &Resource::find_all(unit) {
            let first = IncludedResource {
                resource: resource.clone(),
                stages: Vec::new(),
                is_conditional: true,
            };
            let included = included_by_pragma.get_or_insert(resource.to_pragma(), first);
            if included.stages.last() != Some(stage) {
                included.stages.push(*stage);
            }
            included.is_conditional &= line.is_conditional;
        }
    }
    included_by_pragma.into_values()
}

/// Returns the result of `get_value`, if there are `declarations` and it is the same for all.
fn find_common_value<'a, D, T: PartialEq>(
    declarations: &'a [D],
    get_value: impl Fn(&'a D) -> Option<T>,
) -> Option<T> {
    let first = get_value(declarations.first()?);
    declarations.iter().all(|other| get_value(other) == first).then_some(first)?
}
