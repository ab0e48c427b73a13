//! Computes the layout of a `buffer` block from its text, for back ends that cannot query it.
//!
//! The rules are those of "Standard Uniform Block Layout" in the OpenGL specification.

use super::declarations::{Aggregate, Packing, Variable};
use crate::format::{GlslType, Scalar};
use crate::glsl::ordered_map::OrderedMap;

/// A block with more variables, or with structs nested deeper, has no known layout.
const MAX_VARIABLE_COUNT: usize = 4096;
const MAX_NESTING_DEPTH: usize = 16;
/// std140 rounds the alignment of arrays, matrices and structs up to this.
const VEC4_ALIGNMENT: usize = 16;

/// One entry of GL's `BUFFER_VARIABLE` interface: a scalar, vector or matrix, or an array of those.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BufferVariable {
    /// Such as `spheres[0].center` or `values[0]`, without the block's name.
    pub(crate) name: String,
    pub(crate) ty: Option<GlslType>,
    pub(crate) offset: usize,
    /// It is 1 if the variable is not an array, and 0 if the array is unsized.
    pub(crate) array_len: usize,
    pub(crate) array_stride: usize,
    pub(crate) matrix_stride: usize,
    pub(crate) is_row_major: bool,
    /// As `array_len`, for the block member that contains the variable.
    pub(crate) top_level_array_len: usize,
    pub(crate) top_level_array_stride: usize,
}

impl BufferVariable {
    /// Returns the offset after its last scalar, with one element in an unsized array.
    pub(crate) fn get_end(&self) -> usize {
        let get_last_offset = |len: usize, stride| len.saturating_sub(1).saturating_mul(stride);
        let value_size = self.ty.map_or(1, |mut ty| {
            if self.is_row_major && ty.columns > 1 {
                (ty.columns, ty.rows) = (ty.rows, ty.columns);
            }
            get_last_offset(ty.columns.into(), self.matrix_stride).saturating_add(ty.column_size())
        });
        // The first element of a top-level array stands for all. In an array of a basic type, like
        // `v[0]`, the top-level properties may repeat its own.
        let subscripts = self.name.trim_suffix("[0]").split_once('[');
        let is_first_element = subscripts.is_some_and(|(_, rest)| rest.starts_with("0]"));
        let outer_len = if is_first_element { self.top_level_array_len } else { 1 };
        (self.offset.saturating_add(value_size))
            .saturating_add(get_last_offset(self.array_len, self.array_stride))
            .saturating_add(get_last_offset(outer_len, self.top_level_array_stride))
    }
}

/// Struct definitions by name. A name that is defined more than once maps to `None`.
pub(super) type StructIndex<'a> = OrderedMap<String, Option<&'a Aggregate>>;

pub(super) fn index_structs(structs: &[Aggregate]) -> StructIndex<'_> {
    let mut index = StructIndex::default();
    for definition in structs {
        let is_first = !index.keys().contains(&definition.name);
        index.insert(definition.name.clone(), is_first.then_some(definition));
    }
    index
}

/// Returns the variables of `block`, or `None` if the text does not determine their layout.
pub(super) fn compute_layout(
    block: &Aggregate,
    structs: &StructIndex<'_>,
) -> Option<Vec<BufferVariable>> {
    let rules = LayoutRules {
        structs,
        packing: block.qualifiers.packing?,
        is_row_major: block.qualifiers.is_row_major == Some(true),
        depth: 0,
    };
    Some(rules.lay_out_members(block)?.variables)
}

/// The layout of one type. Names and offsets in `variables` are relative to a value of that type.
struct TypeLayout {
    size: usize,
    alignment: usize,
    variables: Vec<BufferVariable>,
}

#[derive(Clone, Copy)]
struct LayoutRules<'a> {
    structs: &'a StructIndex<'a>,
    packing: Packing,
    is_row_major: bool,
    /// The number of structs around the type.
    depth: usize,
}

impl LayoutRules<'_> {
    /// Returns the alignment of an array or a struct whose elements have `alignment`.
    fn get_aggregate_alignment(self, alignment: usize) -> usize {
        match self.packing {
            Packing::Std140 => alignment.max(VEC4_ALIGNMENT),
            Packing::Std430 => alignment,
        }
    }

    fn lay_out_members(self, aggregate: &Aggregate) -> Option<TypeLayout> {
        if aggregate.qualifiers.has_unknown_layout || aggregate.members.is_empty() {
            return None;
        }
        let mut layout = TypeLayout {
            size: 0,
            alignment: self.get_aggregate_alignment(1),
            variables: Vec::new(),
        };
        for member in &aggregate.members {
            let TypeLayout { size, alignment, variables } = self.lay_out_member(member)?;
            let offset = layout.size.checked_next_multiple_of(alignment)?;
            let separator = if self.depth == 0 { "" } else { "." };
            let prefix = format!("{separator}{}", member.name);
            append_variables(&mut layout.variables, &variables, &prefix, offset)?;
            layout.size = offset.checked_add(size)?;
            layout.alignment = layout.alignment.max(alignment);
        }
        layout.size = layout.size.checked_next_multiple_of(layout.alignment)?;
        Some(layout)
    }

    fn lay_out_member(mut self, member: &Variable) -> Option<TypeLayout> {
        if member.qualifiers.has_unknown_layout || self.depth > MAX_NESTING_DEPTH {
            return None;
        }
        self.is_row_major = member.qualifiers.is_row_major.unwrap_or(self.is_row_major);
        let basic_type = parse_type(&member.type_name);
        let mut layout = match basic_type {
            Some(ty) => self.lay_out_basic_type(ty),
            None => Self { depth: self.depth + 1, ..self }
                .lay_out_members((*self.structs.get(&*member.type_name)?)?)?,
        };
        for (dimension, &len) in member.array_lens.iter().enumerate().rev() {
            let len = len?;
            let alignment = self.get_aggregate_alignment(layout.alignment);
            let stride = layout.size.checked_next_multiple_of(alignment)?;
            let is_basic_array = basic_type.is_some() && dimension + 1 == member.array_lens.len();
            let is_top_level = self.depth == 0 && dimension == 0;
            // GL lists only the first element of these two kinds of array.
            let listed_len = if is_basic_array || is_top_level { 1 } else { len.max(1) };
            let mut variables = Vec::new();
            for index in 0..listed_len {
                let (prefix, offset) = (format!("[{index}]"), index.checked_mul(stride)?);
                append_variables(&mut variables, &layout.variables, &prefix, offset)?;
            }
            for variable in &mut variables {
                if is_basic_array {
                    (variable.array_len, variable.array_stride) = (len, stride);
                }
                if is_top_level {
                    (variable.top_level_array_len, variable.top_level_array_stride) = (len, stride);
                }
            }
            layout = TypeLayout { size: stride.checked_mul(len)?, alignment, variables };
        }
        Some(layout)
    }

    /// A matrix is laid out as an array of its columns, or of its rows if it is row-major.
    fn lay_out_basic_type(self, ty: GlslType) -> TypeLayout {
        let is_matrix = ty.columns > 1;
        let is_row_major = is_matrix && self.is_row_major;
        let (vector_count, vector_len) =
            if is_row_major { (ty.rows, ty.columns) } else { (ty.columns, ty.rows) };
        let vector_size = GlslType::new(ty.scalar, 1, vector_len).size();
        let vector_alignment = vector_size.next_power_of_two();
        let matrix_stride =
            if is_matrix { self.get_aggregate_alignment(vector_alignment) } else { 0 };
        let variable = BufferVariable {
            name: String::new(),
            ty: Some(ty),
            offset: 0,
            array_len: 1,
            array_stride: 0,
            matrix_stride,
            is_row_major,
            top_level_array_len: 1,
            top_level_array_stride: 0,
        };
        TypeLayout {
            size: vector_size.max(usize::from(vector_count) * matrix_stride),
            alignment: vector_alignment.max(matrix_stride),
            variables: vec![variable],
        }
    }
}

/// Appends `nested` to `variables`, with `prefix` before each name and `offset` added to each offset.
fn append_variables(
    variables: &mut Vec<BufferVariable>,
    nested: &[BufferVariable],
    prefix: &str,
    offset: usize,
) -> Option<()> {
    for variable in nested {
        let name = format!("{prefix}{}", variable.name);
        let offset = offset.checked_add(variable.offset)?;
        variables.push(BufferVariable { name, offset, ..*variable });
    }
    (variables.len() <= MAX_VARIABLE_COUNT).then_some(())
}

/// Returns the scalar, vector or matrix type that GLSL calls `name`.
fn parse_type(name: &str) -> Option<GlslType> {
    for &scalar in &[Scalar::Float, Scalar::Double, Scalar::Int, Scalar::Uint, Scalar::Bool] {
        let has_matrices = matches!(scalar, Scalar::Float | Scalar::Double);
        for rows in 1..=4 {
            let max_columns = if has_matrices && rows > 1 { 4 } else { 1 };
            for columns in 1..=max_columns {
                let ty = GlslType::new(scalar, columns, rows);
                // A square matrix has two spellings, such as `mat3` and `mat3x3`.
                let is_square = columns > 1 && columns == rows;
                if name == ty.name() || is_square && name == format!("{}x{rows}", ty.name()) {
                    return Some(ty);
                }
            }
        }
    }
    None
}
