//! Queries the buffer-backed blocks of a linked program, and their members.
//!
//! glow cannot call the program interface queries without `Options::glow_loader`. In that case the
//! names and bindings of storage blocks and atomic counters come from the shader's source.

use crate::backend::{ActiveVariable, Backend, FunctionGroup, ProgramHandle, clamp_count, consts};
use crate::context::{Api, Capabilities, Owned};
use crate::error::{Error, error};
use crate::glsl::ordered_map::OrderedSet;
use crate::glsl::preprocess::Stage;
use crate::glsl::reflect::{BufferVariable, Reflection};
use crate::program::stages::{ALL_STAGES, get_stage_enums};

/// A linked program, with what its source declares.
#[derive(Clone, Copy)]
pub(super) struct Inspector<'a> {
    pub(super) gl: &'a Backend,
    pub(super) handle: ProgramHandle,
    pub(super) capabilities: &'a Capabilities,
    pub(super) reflection: &'a Reflection,
}

/// A uniform block, a storage block, or the buffer of an atomic counter.
pub(super) struct ActiveBlock {
    /// An element of an array of blocks has its index, as in `Lights[1]`.
    pub(super) name: String,
    pub(super) index: u32,
    /// `None` if it comes from the source, and is an expression there.
    pub(super) binding: Option<u32>,
    /// The size that its buffer must have, or 0 if that is unknown.
    pub(super) size: usize,
    /// A driver may keep a block active that no stage uses.
    pub(super) is_referenced: bool,
}

pub(super) struct UniformMember {
    pub(super) variable: BufferVariable,
    /// glow cannot query the offset, the strides and the matrix order in a browser.
    pub(super) has_layout: bool,
}

impl ActiveBlock {
    /// All blocks of an array share one declaration.
    pub(super) fn declared_name(&self) -> &str {
        trim_subscripts(&self.name)
    }

    pub(super) fn get_known_binding(&self) -> Result<u32, Error> {
        self.binding.ok_or_else(|| error!(
            Unsupported,
            "glow cannot query the `binding` of the `buffer` block `{}`, and it is not a literal in the source: use a literal, or pass `Options::glow_loader`",
            self.name
        ))
    }

    /// GL prefixes a member's name with the block's, if the block has an instance name.
    fn to_member_name(&self, gl_name: &str) -> String {
        gl_name.trim_prefix(&*format!("{}.", self.declared_name())).to_owned()
    }
}

impl<'a> Inspector<'a> {
    pub(super) fn new(
        program: &'a Owned<ProgramHandle>,
        reflection: &'a Reflection,
    ) -> Result<Self, Error> {
        let (gl, capabilities) = (program.device.checked_backend()?, program.device.capabilities());
        Ok(Self { gl, handle: program.handle, capabilities, reflection })
    }

    pub(super) fn list_uniform_blocks(self) -> Vec<ActiveBlock> {
        let Self { gl, handle, .. } = self;
        let find_declared_name = |index| {
            self.reflection.uniform_blocks.iter().find_map(|block| {
                let elements =
                    find_elements(&block.name, &|it| gl.get_uniform_block_index(handle, it));
                Some(elements.iter().find(|(_, other)| *other == index)?.0.clone())
            })
        };
        let mut blocks = Vec::new();
        for index in 0..clamp_count(gl.get_program_integer(handle, consts::ACTIVE_UNIFORM_BLOCKS)) {
            let name =
                gl.get_uniform_block_name(handle, index).or_else(|| find_declared_name(index));
            let name = name.unwrap_or_else(|| format!("number {index}"));
            if name.is_empty() {
                break;
            }
            blocks.push(self.query_uniform_block(index, name));
        }
        blocks
    }

    pub(super) fn query_uniform_block(self, index: u32, name: String) -> ActiveBlock {
        let query = |property| self.gl.get_uniform_block_integer(self.handle, index, property);
        let is_referenced_by = |&stage: &Stage| {
            let is_reported = || query(get_stage_enums(stage).references_uniform_block) != 0;
            match (self.capabilities.api, stage) {
                // WebGL requires a buffer for every active block.
                (Api::WebGl, _) => true,
                // A borrowed program's stages may be unknown, but these two can always be queried.
                (_, Stage::Vertex | Stage::Fragment) => is_reported(),
                // ES does not report the others.
                (api, _) => self.reflection.has_stage(stage) && (api == Api::Es || is_reported()),
            }
        };
        let binding = Some(query(consts::UNIFORM_BLOCK_BINDING) as u32);
        let size = query(consts::UNIFORM_BLOCK_DATA_SIZE).max(0) as usize;
        let is_referenced = ALL_STAGES.iter().any(is_referenced_by);
        ActiveBlock { name, index, binding, size, is_referenced }
    }

    pub(super) fn list_uniform_members(self, block: &ActiveBlock) -> Vec<UniformMember> {
        let uniforms = self.gl.get_active_uniforms(self.handle);
        // A browser lists the members, and elsewhere each uniform reports its block.
        let listed = self.gl.get_uniform_block_members(self.handle, block.index);
        let mut members = Vec::new();
        for (uniform, index) in uniforms.iter().zip(0..) {
            let try_query = |name| self.gl.get_active_uniform_integer(self.handle, index, name);
            let is_member = try_query(consts::UNIFORM_BLOCK_INDEX)
                .map_or_else(|| listed.contains(&index), |owner| owner == block.index as i32);
            if !is_member {
                continue;
            }
            let query = |name| try_query(name).unwrap_or(0).max(0) as usize;
            let variable = BufferVariable {
                name: block.to_member_name(&uniform.name),
                ty: uniform.glsl_type(),
                offset: query(consts::UNIFORM_OFFSET),
                array_len: uniform.len,
                array_stride: query(consts::UNIFORM_ARRAY_STRIDE),
                matrix_stride: query(consts::UNIFORM_MATRIX_STRIDE),
                is_row_major: query(consts::UNIFORM_IS_ROW_MAJOR) != 0,
                // GL lists every element of a uniform block's arrays of structs.
                top_level_array_len: 1,
                top_level_array_stride: 0,
            };
            let has_layout = try_query(consts::UNIFORM_OFFSET).is_some();
            members.push(UniformMember { variable, has_layout });
        }
        members
    }

    pub(super) fn list_storage_blocks(self) -> Vec<ActiveBlock> {
        const INTERFACE: u32 = consts::SHADER_STORAGE_BLOCK;
        let Self { gl, handle, reflection, .. } = self;
        let mut blocks = Vec::new();
        if self.can_query_resources() {
            for index in 0..gl.get_resource_count(handle, INTERFACE) {
                let name = gl.get_resource_name(handle, INTERFACE, index);
                if name.is_empty() {
                    break;
                }
                let block = blocks.push_mut(self.query_resource(INTERFACE, index, name));
                // Mesa reports `GL_REFERENCED_BY_*_SHADER` as false for some blocks that are in use.
                let declared = reflection.buffer_blocks.get(block.declared_name());
                block.is_referenced = declared.is_none_or(|declared| declared.is_referenced);
            }
        } else if self.capabilities.storage_blocks && gl.has_functions(FunctionGroup::Compute) {
            let find_index = |name: &str| gl.get_storage_block_index(handle, name);
            for (name, declared) in reflection.buffer_blocks.iter() {
                let (mut binding, is_referenced) = (declared.binding, declared.is_referenced);
                for (name, index) in find_elements(name, &find_index) {
                    blocks.push(ActiveBlock { name, index, binding, size: 0, is_referenced });
                    binding = binding.map(|previous| previous.saturating_add(1));
                }
            }
        }
        blocks
    }

    /// Returns the variables in order of offset. The source adds those that the driver has removed
    /// as unused, or that glow cannot query.
    pub(super) fn list_storage_members(self, block: &ActiveBlock) -> Vec<BufferVariable> {
        let mut members = self.query_storage_members(block);
        let declared = self.reflection.compute_buffer_layout(block.declared_name());
        members.append(&mut declared.unwrap_or_default());
        let mut names = OrderedSet::default();
        members.retain(|member| names.insert(member.name.clone()));
        members.sort_unstable_by_key(|member| member.offset);
        members
    }

    fn query_storage_members(self, block: &ActiveBlock) -> Vec<BufferVariable> {
        const INTERFACE: u32 = consts::BUFFER_VARIABLE;
        let Self { gl, handle, .. } = self;
        let mut members = Vec::new();
        if !self.can_query_resources() {
            return members;
        }
        // The members of an array of blocks belong to its first element.
        let first_block = gl.get_storage_block_index(handle, block.declared_name());
        for index in 0..gl.get_resource_count(handle, INTERFACE) {
            let query =
                |name| gl.get_resource_integer(handle, INTERFACE, index, name).max(0) as usize;
            if query(consts::BLOCK_INDEX) != first_block.unwrap_or(block.index) as usize {
                continue;
            }
            let name = block.to_member_name(&gl.get_resource_name(handle, INTERFACE, index));
            if name.is_empty() {
                break;
            }
            members.push(BufferVariable {
                name,
                ty: ActiveVariable::decode_type(query(consts::TYPE) as u32),
                offset: query(consts::OFFSET),
                array_len: query(consts::ARRAY_SIZE),
                array_stride: query(consts::ARRAY_STRIDE),
                matrix_stride: query(consts::MATRIX_STRIDE),
                is_row_major: query(consts::IS_ROW_MAJOR) != 0,
                top_level_array_len: query(consts::TOP_LEVEL_ARRAY_SIZE),
                top_level_array_stride: query(consts::TOP_LEVEL_ARRAY_STRIDE),
            });
        }
        members
    }

    /// One item for each atomic counter, under the name of its uniform.
    pub(super) fn list_atomic_counter_buffers(self) -> Vec<ActiveBlock> {
        let Self { gl, handle, .. } = self;
        let mut buffers = Vec::new();
        for (index, counter) in gl.get_active_uniforms(handle).iter().enumerate() {
            if !counter.is_atomic_counter() {
                continue;
            }
            let (name, index) = (counter.base_name().to_owned(), index as u32);
            if self.can_query_resources()
                && let Some(uniform) = gl.get_resource_index(handle, consts::UNIFORM, &name)
            {
                let property = consts::ATOMIC_COUNTER_BUFFER_INDEX;
                let index = gl.get_resource_integer(handle, consts::UNIFORM, uniform, property);
                buffers.push(self.query_resource(
                    consts::ATOMIC_COUNTER_BUFFER,
                    index as u32,
                    name,
                ));
            } else {
                let binding = self.reflection.uniform_binding(&name);
                let offset = gl.get_active_uniform_integer(handle, index, consts::UNIFORM_OFFSET);
                let size = offset.unwrap_or(0).max(0) as usize + counter.len * size_of::<u32>();
                buffers.push(ActiveBlock { name, index, binding, size, is_referenced: true });
            }
        }
        buffers
    }

    fn can_query_resources(self) -> bool {
        self.capabilities.storage_blocks && self.gl.has_functions(FunctionGroup::ProgramInterface)
    }

    fn query_resource(self, interface: u32, index: u32, name: String) -> ActiveBlock {
        let query =
            |property| self.gl.get_resource_integer(self.handle, interface, index, property);
        let binding = Some(query(consts::BUFFER_BINDING) as u32);
        let size = query(consts::BUFFER_DATA_SIZE).max(0) as usize;
        ActiveBlock { name, index, binding, size, is_referenced: true }
    }
}

pub(super) fn trim_subscripts(name: &str) -> &str {
    name.split_once('[').map_or(name, |(name, _)| name)
}

/// The name and the index of each element of the array of blocks `name`, or of the single block.
fn find_elements(name: &str, find_index: &dyn Fn(&str) -> Option<u32>) -> Vec<(String, u32)> {
    // Mesa ignores a subscript on the name of a single block.
    if find_index(&format!("{name}[1]")).is_none_or(|second| Some(second) == find_index(name)) {
        return find_index(name).map_or_default(|index| vec![(name.to_owned(), index)]);
    }
    let find = |name: String| find_index(&name).map(|index| (name, index));
    (0..=u16::MAX).map_while(|element| find(format!("{name}[{element}]"))).collect()
}
